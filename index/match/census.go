package match

import (
	"maps"
	"slices"

	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/cache"
)

// A Census says how many of a segment's documents, deleted ones too, hold each of a column's numbers. It is made only
// for columns that searches keep counting whole.
type Census struct {
	Numbers []int64  // distinct, ascending
	Below   []uint32 // the documents with a lower number than each, and then all that have one
}

// mostNumbers keeps a census small, and much shorter than its column.
func mostNumbers(docs uint32) int { return int(min(1<<18, docs/3)) }

// newCensus returns one without numbers if there are too many.
func newCensus(column *segment.Column, docs uint32) *Census {
	counts := map[int64]uint32{}
	for _, values := range windowsOfNumbers(column, docs) {
		for _, v := range values {
			counts[v]++
		}
		if len(counts) > mostNumbers(docs) {
			return new(Census)
		}
	}
	c := &Census{Numbers: slices.AppendSeq(make([]int64, 0, len(counts)), maps.Keys(counts)), Below: make([]uint32, len(counts)+1)}
	slices.Sort(c.Numbers)
	for i, n := range c.Numbers {
		c.Below[i+1] = c.Below[i] + counts[n]
	}
	return c
}

// between counts the documents with a number from lo to hi.
func (c *Census) between(lo, hi int64) uint32 {
	first, _ := slices.BinarySearch(c.Numbers, lo)
	last, held := slices.BinarySearch(c.Numbers, hi)
	return c.Below[max(first, last+btoi(held))] - c.Below[first]
}

// CensusOf returns the census of a field if it is kept, or is now worth keeping. Otherwise it takes it that the caller
// will scan the whole column. The segment must not be one of nested objects; filters may be nil.
func CensusOf(filters *cache.Shelf, s *segment.Segment, field string) *Census {
	column := numbers(s, field)
	if filters == nil || !worthDeriving(column, s.Count()) || column.Multi() {
		return nil
	}
	c := derived(&scope{filters: filters}, s, descriptionOf('#', field), 1, 12*mostNumbers(s.Count()), func() (*Census, int) {
		made := newCensus(column, s.Count())
		return made, 12 * len(made.Numbers)
	})
	if c == nil || c.Numbers == nil {
		return nil
	}
	return c
}

// countByCensus counts a segment's matches if the query is nothing but a range, and the search would count them all.
func (s *search) countByCensus(v segment.View) (count uint32, ok bool) {
	q, ok := soleRange(s.Query)
	if !ok || s.NewVisitor != nil || s.CountUpTo < int64(v.Count()) || v.Live < v.Count() {
		return 0, false
	}
	if c := CensusOf(s.Filters, v.Segment, q.Field); c != nil {
		return c.between(q.Min, q.Max), true
	}
	return 0, false
}

// soleRange looks through what changes only scores.
func soleRange(q Query) (NumberRange, bool) {
	switch q := q.(type) {
	case NumberRange:
		return q, true
	case Constant:
		return soleRange(q.Query)
	case Boost:
		return soleRange(q.Query)
	case Bool:
		if len(q.Must)+len(q.Filter) == 1 && len(q.MustNot) == 0 && q.MinShould == 0 {
			return soleRange(slices.Concat(q.Must, q.Filter)[0])
		}
	}
	return NumberRange{}, false
}
