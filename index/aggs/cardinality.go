package aggs

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerMetric("cardinality", parseCardinality) }

const (
	defaultThreshold = 3000
	maxThreshold     = 40000
	// A bit serves for each key of each slot up to maxMarks, and only if there are at most marksPerDoc for each document.
	maxMarks    = 1 << 28
	marksPerDoc = 512
)

// cardinality is the number of distinct values: exact up to a threshold, and estimated beyond it.
type cardinality struct {
	source    *source
	threshold int
}

func parseCardinality(r *Request, n *node, o *jsonx.Object) kind {
	a := &cardinality{source: r.parseSource(n.typ, o, 0)}
	threshold := o.Int64("precision_threshold", defaultThreshold)
	if threshold < 0 {
		badOption(o, "[precisionThreshold] must be greater than or equal to 0. Found [%d] in [%s]", threshold, n.name)
	}
	a.threshold = int(min(max(threshold, defaultThreshold), maxThreshold))
	o.Choice("execution_hint", "direct", "ordinals", "global_ordinals", "segment_ordinals", "save_memory_heuristic",
		"save_time_heuristic")
	return a
}

func (a *cardinality) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	return func(s *scope) []result {
		v, sets, results := source.open(s), make([]distinct, s.slots), make([]result, s.slots)
		if span := uint64(v.hi - v.lo); span < uint64(min(maxMarks, 4096+s.docs*marksPerDoc)/s.slots/32*32) {
			a.collectMarks(s, v, int(span/32)+1, sets)
		} else {
			a.collectHashes(s, v, sets)
		}
		for slot := range results {
			results[slot].Distinct = &sets[slot]
		}
		return results
	}, err
}

// collectMarks sets a bit for each value, in so many words for each slot, and then looks at each distinct value once.
func (a *cardinality) collectMarks(s *scope, v *values, words int, sets []distinct) {
	marks := newCounters(s.slots * words)
	defer freeCounters(marks)
	rest, k := markTerms(s, v, marks), v.keyer(nil, false)
	if width := rest.denseWidth(k); width > 0 && s.slots*width <= maxStriped { // bits so close would wait on each other
		markCounted(rest, k, width, marks)
	} else if rest.docs > 0 {
		markEach(rest, v, marks)
	}
	total := 0
	for slot := range sets {
		for _, word := range marks[slot*words:][:words] {
			sets[slot].Count += bits.OnesCount32(word)
		}
		total += sets[slot].Count
	}
	if s.Only {
		return
	}
	hash := v.hasher(total)
	for slot := range sets {
		set := &sets[slot]
		s.reserve(set.prepare(a.threshold))
		for i, word := range marks[slot*words:][:words] {
			for ; word != 0; word &= word - 1 {
				set.add(hash(v.lo + int64(i*32+bits.TrailingZeros32(word))))
			}
		}
	}
}

// markTerms marks the terms of the segments that match whole, and returns the rest of the scope.
func markTerms(s *scope, v *values, marks []uint32) *scope {
	if v.terms == nil || !v.stored() {
		return s
	}
	return s.without(func(view int) bool {
		f := v.fields[view]
		switch {
		case f == nil || !s.hasAll(view):
			return false
		case v.terms.byView[view] != nil:
			mark(marks, 0, v.terms.byView[view])
		default:
			for ord := 0; ord < f.Terms.Len(); ord += 32 {
				marks[ord/32] |= 1<<min(f.Terms.Len()-ord, 32) - 1
			}
		}
		return true
	})
}

// markCounted marks the keys that have documents. A root scope's first windows often have them all.
func markCounted(s *scope, k *keyer, width int, marks []uint32) {
	const firstWindows = 4
	words := len(marks) / s.slots
	count := func(s *scope) (all bool) {
		counts := s.countDense(k, width)
		defer freeCounters(counts)
		for at, n := range counts {
			marks[at/width*words+at%width/32] |= min(n, 1) << (at % width % 32)
		}
		return !slices.Contains(counts, 0)
	}
	if s.route != nil || len(s.windows) <= 2*firstWindows {
		count(s)
	} else if !count(s.narrow(s.windows[:firstWindows])) {
		count(s.narrow(s.windows[firstWindows:]))
	}
}

func markEach(s *scope, v *values, marks []uint32) {
	var all [][]uint32
	s.scan(len(marks) <= s.docs/4, func(w *worker) stage {
		mine, u := marks, w.buffer()
		if len(all) > 0 {
			mine = newCounters(len(marks))
		}
		all = append(all, mine)
		return v.stage(w, nil, false, func(b *batch, numbers *vector) {
			from, at := cellsOf(u, b, numbers, v.lo, len(marks)/s.slots*32)
			mark(mine, uint32(from), at)
		})
	})
	for _, other := range all[1:] {
		for i, word := range other {
			marks[i] |= word
		}
		freeCounters(other)
	}
}

func mark(marks []uint32, from uint32, at []uint32) {
	for _, c := range at {
		c += from
		marks[c/32] |= 1 << (c % 32)
	}
}

// collectHashes hashes every value, for those that are too far apart to have a bit each.
func (a *cardinality) collectHashes(s *scope, v *values, sets []distinct) {
	s.reserve(8 * min(s.docs, s.slots*a.threshold))
	hash, listed := v.hasher(s.docs), newRoomyTable(s.Collector, min(s.docs, 2*defaultThreshold))
	defer func() { cellPools.put(listed.cells) }()
	defer listed.free()
	s.scan(false, func(w *worker) stage {
		return v.stage(w, nil, false, func(b *batch, numbers *vector) {
			for i, slot := range b.slots {
				set, n, before := &sets[slot], numbers.at(i), len(listed.cells)
				if set.Registers == nil {
					if listed.add(slot, n, 0); len(listed.cells) == before {
						continue
					}
				}
				if set.add(hash(n)); len(set.Hashes) > a.threshold {
					set.useRegisters()
				}
			}
		})
	})
}

// hasher returns a function that hashes the value of a number alike on every shard, for about so many calls.
func (v *values) hasher(calls int) func(n int64) uint64 {
	const salt = 0x9e3779b97f4a7c15
	switch {
	case v.terms != nil:
		hash := v.terms.hasher(v.c, calls)
		return func(n int64) uint64 {
			if ord := v.ordinal(n); ord >= 0 {
				return hash(ord)
			}
			return xxh3.Hash(v.term)
		}
	case v.field.Floating() && v.Type != mapping.UnsignedLong:
		return func(n int64) uint64 { return mix(uint64(orderedBits(v.field.Float(n))) * salt) }
	}
	return func(n int64) uint64 { return mix(uint64(n) * salt) }
}

func (a *cardinality) count(parts []*result) int64 {
	if len(parts) == 1 && parts[0].Distinct != nil {
		return parts[0].Distinct.estimate()
	}
	var all distinct
	for _, p := range parts {
		if p.Distinct != nil {
			all.merge(p.Distinct, a.threshold)
		}
	}
	all.settle(a.threshold)
	return all.estimate()
}

func (a *cardinality) measure(name string) measure {
	if name != "" && name != "value" {
		return nil
	}
	return func(parts []*result) float64 { return float64(a.count(parts)) }
}

func (a *cardinality) typedName(*writer) string { return "cardinality" }

func (a *cardinality) write(w *writer, parts []*result) error {
	w.integer("value", a.count(parts))
	return nil
}
