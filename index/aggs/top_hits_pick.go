package aggs

import (
	"cmp"
	"slices"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
)

// A podium keeps the best hits of each slot of a scope.
type podium struct {
	*scope
	keys   []match.SortKey
	size   int
	best   [][]match.Hit
	ranked []bool // by slot: the first size hits are in order
	// columns has, by view, the column that gives each document its value for the first key, if there is one.
	columns []*segment.Column

	bar     *match.SortValue // once known, no slot wants a hit whose first value comes after it
	offered int              // documents since the bar was last looked for
}

// leadersPerHit of the best matches are sought for each hit that is wanted, if there are docsPerLeader documents for
// each of them.
const leadersPerHit, docsPerLeader = 4, 64

// pick returns each slot's best hits in order, and notes its highest score.
func (a *topHits) pick(s *scope, keys []match.SortKey, scoring match.Query, tops []top) [][]match.Hit {
	wanted := leadersPerHit * s.slots * a.Window()
	if len(keys) > 0 || len(s.chain) > 0 || wanted == 0 || s.docs < wanted*docsPerLeader {
		return a.pickAmong(s, keys, scoring, tops)
	}
	// A search finds the best of all the matches without scoring most. A slot that has enough of those needs no others.
	leaders := newDocSet(s.Views)
	for _, d := range s.bestBy(scoring, wanted) {
		leaders.add(s.Collector, d.view, d.doc)
	}
	best := a.pickAmong(s.narrow(leaders.sift(s.windows, true)), nil, scoring, tops)
	var open []cell
	for slot, size := range s.sizes {
		if len(best[slot]) < min(a.Window(), int(size)) {
			open = append(open, cell{slot: uint32(slot), count: size})
		}
	}
	if len(open) > 0 {
		rest, done := s.only(open)
		defer done()
		own := make([]top, len(open))
		for i, hits := range a.pickAmong(rest, nil, scoring, own) {
			best[open[i].slot], tops[open[i].slot] = hits, own[i]
		}
	}
	return best
}

// pickAmong is pick by a look at each document.
func (a *topHits) pickAmong(s *scope, keys []match.SortKey, scoring match.Query, tops []top) [][]match.Hit {
	p := &podium{
		scope: s, keys: keys, size: a.Window(),
		best: make([][]match.Hit, s.slots), ranked: make([]bool, s.slots), columns: make([]*segment.Column, len(s.Views)),
	}
	if len(keys) > 0 && keys[0].By == match.ByNumber && keys[0].Compute == nil && p.size > 0 {
		for i, view := range s.Views {
			if f := view.Field(keys[0].Field); f != nil && f.Column != nil && f.Docs == view.Count() && !f.Column.Multi() {
				p.columns[i] = f.Column
			}
		}
		s = p.bestFirst(scoring == nil)
	}
	scorer := s.prober(scoring)
	defer scorer.close()
	s.scan(false, func(*worker) stage {
		return func(b *batch) {
			scores := scorer.of(b.view, b.block, b.rows)
			for i := 0; i < len(scores) && scoring != nil; i++ {
				if t := &tops[b.slots[i]]; scores[i] > t.MaxScore {
					t.MaxScore = scores[i]
				}
			}
			if p.size > 0 {
				p.offer(b, scores)
			}
		}
	})
	for slot := range p.best {
		p.trim(slot)
	}
	return p.best
}

// bestOf returns the end of a range that sorts first.
func (p *podium) bestOf(lo, hi int64) match.SortValue {
	if p.keys[0].Desc {
		return match.SortValue{Num: hi}
	}
	return match.SortValue{Num: lo}
}

// bestFirst returns the scope with the windows that promise most in front. With skip, it passes over the blocks that
// cannot reach the bar, before their documents are given slots.
func (p *podium) bestFirst(skip bool) *scope {
	type promise struct {
		window
		best match.SortValue
	}
	promises := make([]promise, len(p.windows))
	for i, w := range p.windows {
		if promises[i] = (promise{w, match.SortValue{Absent: true}}); p.columns[w.view] != nil {
			promises[i].best = p.bestOf(p.columns[w.view].WindowRange(w.base))
		}
	}
	slices.SortFunc(promises, func(x, y promise) int {
		return cmp.Or(p.keys[0].Compare(x.best, y.best), x.view-y.view, cmp.Compare(x.base, y.base))
	})
	windows := make([]window, len(promises))
	for i := range promises {
		windows[i] = promises[i].window
	}
	s := *p.scope
	if s.matches = p.rootScope(windows).matches; skip {
		s.route = func(w *worker, out stage) stage {
			if p.route != nil {
				out = p.route(w, out)
			}
			return func(b *batch) {
				if !p.beaten(b) {
					out(b)
				}
			}
		}
	}
	return &s
}

// beaten reports whether no document of a batch's block is wanted in any slot.
func (p *podium) beaten(b *batch) bool {
	if p.offered >= 4*p.slots*p.size {
		p.offered, p.bar = 0, p.findBar()
	}
	if p.bar == nil || p.columns[b.view] == nil {
		return false
	}
	return p.keys[0].Compare(p.bestOf(p.columns[b.view].RangeOf(b.extent())), *p.bar) > 0
}

// findBar returns the worst of the values that the slots ask for, or nil if one would take any.
func (p *podium) findBar() (bar *match.SortValue) {
	for slot, best := range p.best {
		if len(best) < p.size {
			if len(best) < int(p.sizes[slot]) {
				return nil
			}
			continue // it has seen all its documents
		}
		if !p.ranked[slot] || len(best) > p.size {
			p.trim(slot)
		}
		if last := &p.best[slot][p.size-1].Sort[0]; bar == nil || p.keys[0].Compare(*last, *bar) > 0 {
			bar = last
		}
	}
	return bar
}

func (p *podium) trim(slot int) {
	check(match.Rank(p.best[slot], p.keys))
	p.ranked[slot] = len(p.best[slot]) >= p.size
	p.best[slot] = p.best[slot][:min(p.size, len(p.best[slot]))]
}

// offer considers a batch. Where a column or the score decides, a hit is passed over by that alone.
func (p *podium) offer(b *batch, scores []float32) {
	column, n := p.columns[b.view], len(b.rows)
	p.offered += n
	i, step := 0, 1
	if column != nil && p.keys[0].Desc { // large values tend to come last
		i, step = n-1, -1
	}
	for ; 0 <= i && i < n; i += step {
		doc, slot := b.block*blockRows+b.rows[i], b.slots[i]
		if p.ranked[slot] {
			last, order := &p.best[slot][p.size-1], -1
			if len(p.keys) == 0 {
				if scores[i] < last.Score {
					continue
				}
				order = cmp.Compare(last.Score, scores[i])
			} else if column != nil {
				order = cmp.Compare(column.Value(doc), last.Sort[0].Num) * step
			}
			if order > 0 || order == 0 && len(p.keys) <= 1 && p.orderOf(b.view, doc) > last.SeqNo {
				continue
			}
		}
		hit := match.Hit{Segment: p.Views[b.view].Segment, Doc: doc, Score: scores[i], SeqNo: p.orderOf(b.view, doc)}
		if p.best[slot] = append(p.best[slot], hit); len(p.best[slot]) >= 2*p.size+4 {
			p.trim(int(slot))
		} else if !p.ranked[slot] {
			p.reserve(128)
		}
	}
}
