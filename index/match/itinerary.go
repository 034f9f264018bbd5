package match

import (
	"cmp"
	"slices"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// This file chooses the order in which a sort by field meets documents: those with the best bounds first. Met worst
// first, as "newest first" would meet a log, each document would be among the best so far.

// field returns the field whose column the key reads in a segment, or nil.
func (k *SortKey) field(s *segment.Segment) *segment.Field {
	if f := s.Field(k.Field); f != nil && f.Column != nil && k.By >= ByNumber && k.Compute == nil && (f.Kind == document.Keyword) == (k.By == ByTerm) {
		return f
	}
	return nil
}

func (k *SortKey) column(s *segment.Segment) *segment.Column {
	if f := k.field(s); f != nil {
		return f.Column
	}
	return nil
}

// promise turns a column's bounds into a number that is lower the better they are for the key.
func (k *SortKey) promise(lo, hi int64) int64 {
	if k.Desc {
		return ^hi
	}
	return lo
}

// orderChunks keeps each segment's chunks together, for entering a segment takes work.
func (s *search) orderChunks() {
	key := &s.Sort[0]
	if key.Desc && (key.By == ByOrder || key.By == ByTerm) { // ordinals say nothing across segments, but codes often rise
		slices.Reverse(s.chunks)
	}
	if key.By < ByNumber || key.Compute != nil {
		return
	}
	ofView := make([]int64, len(s.views))
	for i := range s.chunks {
		c := &s.chunks[i]
		column := key.column(s.views[c.view].Segment)
		if column == nil {
			ofView[c.view] = highest
			continue
		}
		c.lo, c.hi = column.RangeOf(c.first, c.end)
		if ofView[c.view] = key.promise(column.Range()); key.By == ByTerm {
			ofView[c.view] = int64(c.view) * int64(1-2*btoi(key.Desc))
		}
	}
	slices.SortFunc(s.chunks, func(a, b chunk) int {
		return cmp.Or(cmp.Compare(ofView[a.view], ofView[b.view]), a.view-b.view,
			cmp.Compare(key.promise(a.lo, a.hi), key.promise(b.lo, b.hi)), cmp.Compare(a.first, b.first))
	})
}

// windowsOf appends the chunk's windows in the order to take them, and none if its bounds leave nothing to do.
func (w *worker) windowsOf(c chunk, bases []uint32) []uint32 {
	var column *segment.Column
	if !w.pruning {
		column = w.Sort[0].column(w.leaf.Segment)
	}
	if column != nil && w.After == nil && !w.Scores && !w.counting() {
		if contest := w.top.contest(c.first, false); contest.lostWithin(func() (lo, hi int64) { return c.lo, c.hi }) {
			return nil
		}
	}
	var promises [chunkDocs / kernel.Window]int64
	for base := c.first; base < c.end; base += kernel.Window {
		at := len(bases)
		if column != nil {
			promises[at] = w.Sort[0].promise(column.WindowRange(base))
		} else if !w.pruning && w.Sort[0].By == ByOrder && w.Sort[0].Desc {
			promises[at] = -int64(base)
		}
		for bases = append(bases, base); at > 0 && promises[at] < promises[at-1]; at-- {
			promises[at], promises[at-1], bases[at], bases[at-1] = promises[at-1], promises[at], bases[at-1], bases[at]
		}
	}
	return bases
}

// bestAtEnd reports whether a window is better taken from its last document to its first.
func (w *worker) bestAtEnd(base uint32, docs *kernel.Bits) bool {
	key := &w.Sort[0]
	column := key.column(w.leaf.Segment)
	if column == nil {
		return key.By == ByOrder && key.Desc
	}
	return docs.Count() > fewOffers && improves(column, base, min(base+kernel.Window, w.leaf.Count()), key.Desc)
}

// improves reports whether the values of some documents mostly rise, or else fall. It takes long and short steps in turn,
// because bulks that are sent at once land out of order, though each is in order.
func improves(column *segment.Column, first, end uint32, rising bool) bool {
	const stops = 8
	values, stride := make([]int64, 0, 4*stops), (end-first)/stops
	for i := range uint32(2 * stops) {
		n := len(values)
		values = column.Values(first+i/2*stride+i%2*stride/8, values)
		values = values[:min(len(values), n+1)]
	}
	if !rising {
		slices.Reverse(values)
	}
	better, worse := 0, 0
	for i := 1; i < len(values); i++ {
		better, worse = better+btoi(values[i] > values[i-1]), worse+btoi(values[i] < values[i-1])
	}
	return better >= 3 && better >= 2*worse
}
