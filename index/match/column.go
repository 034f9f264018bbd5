package match

import (
	"math"
	"slices"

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
	scan := weightFunc(func(l *leaf) scorer { return newColumnRange(l, numbers(l.Segment, q.Field), q.Min, q.Max, boost) })
	return s.remembered(scan, boost, q.settledByBounds, func() []byte { return appendNumbers(descriptionOf('r', q.Field), q.Min, q.Max) })
}

// settledByBounds reports whether bounds leave little to scan: the range has all values or none, or they are roughly in
// order, as times are.
func (q NumberRange) settledByBounds(l *leaf) bool {
	column := numbers(l.Segment, q.Field)
	if column == nil {
		return true
	}
	least, greatest := column.Range()
	firstLo, firstHi := column.WindowRange(0)
	lastLo, lastHi := column.WindowRange(windowOf(l.Count() - 1))
	return max(q.Min, least) > min(q.Max, greatest) || q.Min <= least && q.Max >= greatest || firstHi < lastLo || lastHi < firstLo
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
	for i, doc := range docs {
		scores[i] = found(r.column.Holds(doc, r.lo, r.hi))
	}
}

func (q Numbers) weigh(s *scope, boost float32) weight {
	values := slices.Compact(slices.Sorted(slices.Values(q.Values)))
	const fewRanges = 8
	if len(values) <= fewRanges {
		var either Bool
		for _, v := range values {
			either.Should = append(either.Should, NumberRange{Field: q.Field, Min: v, Max: v})
		}
		return Constant{either}.weigh(s, boost)
	}
	scan := weightFunc(func(l *leaf) scorer {
		column := numbers(l.Segment, q.Field)
		if column == nil {
			return nil
		}
		within := columnRange{column: column, docs: l.Count(), lo: values[0], hi: values[len(values)-1]}
		return newConstant(l, &columnSet{columnRange: within, leaf: l, values: values}, boost)
	})
	return s.remembered(scan, boost, nil, func() []byte { return appendNumbers(descriptionOf('n', q.Field), values...) })
}

// columnSet matches the documents with one of many values, which lie within its range.
type columnSet struct {
	columnRange
	leaf        *leaf
	values, own []int64
}

func (s *columnSet) estimate() estimate { return estimate{most: s.docs, costly: true} }

func (s *columnSet) narrow(base uint32, docs *kernel.Bits) {
	s.columnRange.narrow(base, docs)
	s.leaf.narrowByProbing(s, base, docs)
}

func (s *columnSet) probe(docs []uint32, scores []float32) {
	for i, doc := range docs {
		s.own = s.column.Values(doc, s.own[:0])
		scores[i] = found(slices.ContainsFunc(s.own, func(v int64) bool {
			_, ok := slices.BinarySearch(s.values, v)
			return ok
		}))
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
			return newSet(l, f.Present(), boost)
		}
	})
}

// The bounds of a range that leaves nothing out.
const lowest, highest = math.MinInt64, math.MaxInt64
