package aggs

import (
	"cmp"
	"math"
	"slices"
)

// maxUncounted is the most combinations that are passed on to the next level without first counting which occur.
const maxUncounted = 512

// A level is one column of a composite's order: a source's values, or before them whether a document has any.
type level struct {
	*keyer
	part     int
	presence bool
	desc     bool
	// The page starts at the number from, or just past it if sign is positive; sign is zero if "after" has that very key.
	from int64
	sign int
}

// levels returns the columns of the order, and the tests that a document must pass to reach the last.
func (a *composite) levels(s *scope, parts []boundPart) (levels []level, required []*keyer) {
	for i, p := range parts {
		source := *p.values
		if p.missingBucket && !source.substitute {
			source.substitute, source.anyValue = true, true
		}
		v := source.open(s)
		if v.absent && !source.substitute && i > 0 {
			required = append(required, v.presence())
		}
		l, fill := level{keyer: v.distinctValues(), part: i, desc: p.desc}, v.fill
		if p.ruler != nil {
			by, name := p.ruler.bins(v, s.docs)
			l.keyer, fill = v.keyer(by, true), by.of(fill)
			l.name = name
		}
		if source.anyValue && (v.absent || a.paged && p.after == nil) {
			first := level{keyer: v.presence(), part: i, presence: true, desc: p.missingLast}
			if p.after != nil {
				first.from = 1
			}
			levels = append(levels, first)
		}
		if l.from = fill; p.after != nil && source.Known {
			if l.from, l.sign = l.seek(p.afterKey); l.desc {
				l.sign = -l.sign
			}
		}
		levels = append(levels, l)
	}
	return levels, required
}

func (a *composite) collect(s *scope, parts []boundPart, subs []pass) []bucket {
	levels, required := a.levels(s, parts)
	last := len(levels) - 1
	if levels[last].sign == 0 {
		levels[last].sign = 1
	}
	p := a.earlyPage(s, levels, required)
	if p == nil {
		p = a.page(s, levels, required)
	}
	defer p.free()
	s.keep(len(p.path[last]), true)
	buckets := p.fill(levels[last].keyer, p.path[last], subs, s.Only)
	nameBuckets(buckets, levels, p.path, len(parts))
	return buckets
}

// A page is the first combinations of a scope, as the cells of each level, and the scope that the last of those divide.
type page struct {
	*scope
	path [][]cell
	done []func()
}

func (p *page) descend(k *keyer, cells []cell) {
	sub, done := p.split(k, cells, false)
	p.scope, p.done = sub, append(p.done, done)
}

func (p *page) free() {
	for _, done := range p.done {
		done()
	}
}

// page works one level at a time. Each keeps the first combinations so far, enough to fill the page.
func (a *composite) page(s *scope, levels []level, required []*keyer) *page {
	p := &page{scope: s, path: make([][]cell, len(levels))}
	for _, k := range required {
		p.descend(k, []cell{{key: 1, count: uint32(p.docs)}})
	}
	// While tied, the first slot is the start of "after", and what comes before that in it is on earlier pages.
	tied, last := a.paged, len(levels)-1
	for i, l := range levels[:last] {
		var cells []cell
		if width := uint64(l.hi - l.lo); width < maxUncounted && p.slots*int(width+1) <= min(maxUncounted, p.docs) {
			cells = l.everyCell(p.scope, tied)
		} else {
			cells = l.firstCells(p.scope, tied, a.size+1) // the tied one may have nothing left
		}
		if p.path[i] = cells; len(cells) == 0 {
			return p
		}
		tied = tied && l.sign == 0 && cells[0].slot == 0 && cells[0].key == l.from
		p.descend(l.keyer, cells)
	}
	p.path[last] = levels[last].firstCells(p.scope, tied, a.size)
	return p
}

// nameBuckets gives each bucket the keys of the cells that lead to it.
func nameBuckets(buckets []bucket, levels []level, path [][]cell, parts int) {
	keys := make([]key, len(buckets)*parts)
	for b := range buckets {
		buckets[b].Key = key{Kind: tupleKey, Tuple: keys[b*parts:][:parts]}
	}
	at := make([]uint32, len(buckets))
	for b := range at {
		at[b] = uint32(b)
	}
	for i, l := range slices.Backward(levels) {
		names := map[int64]key{}
		for b := range buckets {
			c, k := path[i][at[b]], &buckets[b].Key.Tuple[l.part]
			at[b] = c.slot
			var known bool
			if l.presence {
				if c.key == 0 {
					*k = key{}
				}
			} else if *k, known = names[c.key]; !known {
				*k = l.name(c.key)
				names[c.key] = *k
			}
		}
	}
}

// compare orders cells as the page does.
func (l *level) compare(a, b cell) int {
	switch {
	case a.slot != b.slot:
		return cmp.Compare(a.slot, b.slot)
	case l.desc:
		return cmp.Compare(b.key, a.key)
	}
	return cmp.Compare(a.key, b.key)
}

// passed reports whether a cell of the tied slot belongs to earlier pages.
func (l *level) passed(c cell) bool {
	if c.slot != 0 || c.key == l.from {
		return c.slot == 0 && l.sign > 0
	}
	return c.key < l.from != l.desc
}

// everyCell lists the cells that could have documents, in order. Their counts are a guess that adds up to enough.
func (l *level) everyCell(s *scope, tied bool) []cell {
	width := int(l.hi-l.lo) + 1
	cells := make([]cell, 0, s.slots*width)
	for slot := range s.slots {
		for i := range width {
			c := cell{key: l.lo + int64(i), slot: uint32(slot), count: uint32(s.docs/cap(cells) + 1)}
			if l.desc {
				c.key = l.hi - int64(i)
			}
			if !tied || !l.passed(c) {
				cells = append(cells, c)
			}
		}
	}
	return cells
}

// firstCells returns the first n cells that have documents, in order.
func (l *level) firstCells(s *scope, tied bool, n int) []cell {
	width := s.denseWidth(l.keyer)
	if width == 0 || s.slots*width > 256+8*s.docs && n < s.docs/8 {
		return l.firstSparseCells(s, tied, n)
	}
	counts := s.countDense(l.keyer, width)
	defer freeCounters(counts)
	var cells []cell
	for slot := range s.slots {
		for i := 0; i < width && len(cells) < n; i++ {
			at := i
			if l.desc {
				at = width - 1 - i
			}
			c := cell{key: l.lo + int64(at), slot: uint32(slot), count: counts[slot*width+at]}
			if c.count > 0 && (!tied || !l.passed(c)) {
				cells = append(cells, c)
			}
		}
	}
	return cells
}

// firstSparseCells is firstCells in memory that grows with n alone.
func (l *level) firstSparseCells(s *scope, tied bool, n int) []cell {
	t, limit := newTable(s.Collector, nil), cell{slot: math.MaxUint32}
	defer t.free()
	trim := func() []cell {
		if s.slots > 1 {
			slices.SortFunc(t.cells, l.compare)
		} else if sortByKey(t.cells); l.desc {
			slices.Reverse(t.cells)
		}
		return t.cells[:min(n, len(t.cells))]
	}
	s.scan(false, func(w *worker) stage {
		return l.stage(w, func(b *batch, v *vector) {
			for i, slot := range b.slots {
				c := cell{key: v.at(i), slot: slot}
				if slot > limit.slot || slot == limit.slot && c.key != limit.key && c.key > limit.key != l.desc || tied && l.passed(c) {
					continue
				}
				t.add(slot, c.key, s.weight(b, i))
			}
			if len(t.cells) >= 2*n {
				t.reset(trim())
				limit = t.cells[n-1]
			}
		})
	})
	return trim()
}
