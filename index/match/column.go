package match

import (
	"math"
	"slices"
	"sync"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// numbers returns the column of a field that stores numbers, or nil.
func numbers(s *segment.Segment, field string) *segment.Column {
	if f := s.Field(field); f != nil && f.Kind != document.Keyword {
		return f.Column
	}
	return nil
}

func (q NumberRange) weigh(s *scope, boost float32) weight {
	if q.Min == q.Max {
		return s.lookedUp(scanned(q).weigh(s, boost), boost, q.Field, []int64{q.Min})
	}
	return scanned(q).weigh(s, boost)
}

// scanned is a NumberRange that no directory serves.
type scanned NumberRange

func (q scanned) weigh(s *scope, boost float32) weight {
	scan := weightFunc(func(l *leaf) scorer { return newColumnRange(l, numbers(l.Segment, q.Field), q.Min, q.Max, boost) })
	return s.remembered(scan, boost, q.settledByBounds, func() []byte { return appendNumbers(descriptionOf('r', q.Field), q.Min, q.Max) })
}

// settledByBounds reports whether bounds leave little to scan: the range has all values or none, or they are in order.
func (q scanned) settledByBounds(l *leaf) bool {
	column := numbers(l.Segment, q.Field)
	if column == nil {
		return true
	}
	least, greatest := column.Range()
	return max(q.Min, least) > min(q.Max, greatest) || q.Min <= least && q.Max >= greatest || inOrder(column, l.Count())
}

// inOrder reports whether a column's values roughly rise or fall, as times do.
func inOrder(column *segment.Column, docs uint32) bool {
	firstLo, firstHi := column.WindowRange(0)
	lastLo, lastHi := column.WindowRange(windowOf(docs - 1))
	return firstHi < lastLo || lastHi < firstLo
}

// columnRange matches the documents with a value from lo to hi.
type columnRange struct {
	column *segment.Column
	docs   uint32
	lo, hi int64

	clear, found uint32 // no window from clear up to found has a match
	whole        bool   // every document of the window at found is one
}

func newColumnRange(l *leaf, column *segment.Column, lo, hi int64, score float32) scorer {
	if column == nil {
		return nil
	}
	least, greatest := column.Range()
	switch {
	case max(lo, least) > min(hi, greatest):
		return nil
	case lo <= least && hi >= greatest && column.Full():
		return newConstant(l, everything(l.Count()), score)
	}
	return newConstant(l, &columnRange{column: column, docs: l.Count(), lo: lo, hi: hi}, score)
}

func (r *columnRange) estimate() estimate { return estimate{most: r.docs} }

func (r *columnRange) next(doc uint32) uint32 {
	if doc < r.clear || doc >= r.found {
		for r.clear, r.found = windowOf(doc), windowOf(doc); r.found < r.docs; r.found += kernel.Window {
			lo, hi := r.column.WindowRange(r.found)
			if r.whole = lo >= r.lo && hi <= r.hi && r.column.Full(); lo <= r.hi && hi >= r.lo {
				break
			}
		}
	}
	if r.found >= r.docs {
		return kernel.End
	}
	return max(doc, r.found)
}

func (r *columnRange) narrow(base uint32, docs *kernel.Bits) {
	if base != r.found || !r.whole {
		r.column.Narrow(base, docs, r.lo, r.hi)
	}
}

func (r *columnRange) probe(docs []uint32, scores []float32) {
	const worthScanning = 128
	if len(docs) >= worthScanning && !r.column.Multi() {
		var matches kernel.Bits
		matches.Fill(r.docs - windowOf(docs[0]))
		r.column.Narrow(windowOf(docs[0]), &matches, r.lo, r.hi)
		for i, doc := range docs {
			scores[i] = found(matches.Has(doc))
		}
		return
	}
	for i, doc := range docs {
		scores[i] = found(r.column.Holds(doc, r.lo, r.hi))
	}
}

// fewRanges is how many scans for a range cost what one for a set does.
const fewRanges = 5

func (q Numbers) weigh(s *scope, boost float32) weight {
	values := slices.Compact(slices.Sorted(slices.Values(q.Values)))
	if len(values) == 0 {
		return nothing
	}
	var runs Bool
	for first, i := 0, 1; i <= len(values) && len(runs.Should) <= fewRanges; i++ {
		if i == len(values) || values[i] != values[i-1]+1 {
			first, runs.Should = i, append(runs.Should, scanned{q.Field, values[first], values[i-1]})
		}
	}
	if len(runs.Should) <= fewRanges {
		return s.lookedUp(Constant{runs}.weigh(s, boost), boost, q.Field, values)
	}
	set := sync.OnceValue(func() *kernel.Set { return kernel.NewSet(values) })
	scan := weightFunc(func(l *leaf) scorer {
		column := numbers(l.Segment, q.Field)
		if column == nil {
			return nil
		}
		within := columnRange{column: column, docs: l.Count(), lo: values[0], hi: values[len(values)-1]}
		return newConstant(l, &columnSet{columnRange: within, set: set()}, boost)
	})
	return s.lookedUp(s.remembered(scan, boost, nil, func() []byte { return appendNumbers(descriptionOf('n', q.Field), values...) }), boost, q.Field, values)
}

// columnSet matches the documents with one of many values, which lie within its range.
type columnSet struct {
	columnRange
	set *kernel.Set
	own []int64
}

func (s *columnSet) narrow(base uint32, docs *kernel.Bits) {
	if lo, hi := s.column.WindowRange(base); len(kernel.Within(s.set.Numbers(), lo, hi)) == 0 {
		*docs = kernel.Bits{}
	} else {
		s.column.Among(base, docs, s.set)
	}
}

func (s *columnSet) probe(docs []uint32, scores []float32) {
	for i, doc := range docs {
		s.own = s.column.Values(doc, s.own[:0])
		scores[i] = found(slices.ContainsFunc(s.own, s.set.Has))
	}
}

func (q Exists) weigh(_ *scope, boost float32) weight {
	return weightFunc(func(l *leaf) scorer {
		switch f := l.Field(q.Field); {
		case f == nil:
			return nil
		case f.Present() == nil:
			return newConstant(l, everything(l.Count()), boost)
		default:
			return newConstant(l, bitmapMatcher(f.Present()), boost)
		}
	})
}

// The bounds of a range that leaves nothing out.
const lowest, highest = math.MinInt64, math.MaxInt64
