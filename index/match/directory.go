package match

import (
	"math/bits"
	"sync"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// A directory lists a column's documents by a hash of their numbers. It is the inverted index that numbers lack, and is
// made only for columns in which searches keep looking up single values.
type directory struct {
	hash   kernel.Hash
	starts []uint32 // in docs, of each slot and of the end
	docs   []uint32
}

func newDirectory(column *segment.Column, docs uint32) *directory {
	const docsPerSlot = 4 // at least
	lo, hi := column.Range()
	d := &directory{hash: kernel.NewHash(lo, hi, bits.Len32(docs/docsPerSlot)-1)}
	ends := make([]uint32, d.hash.Slots()+2)
	for _, values := range windowsOfNumbers(column, docs) {
		for _, v := range values {
			ends[d.hash.Slot(v)+2]++
		}
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	d.docs, d.starts = make([]uint32, ends[len(ends)-1]), ends[:len(ends)-1]
	for owners, values := range windowsOfNumbers(column, docs) {
		for i, v := range values {
			end := &ends[d.hash.Slot(v)+1]
			d.docs[*end] = owners[i]
			*end++
		}
	}
	return d
}

// candidates lists the documents that may hold a number within the column's range.
func (d *directory) candidates(n int64) []uint32 {
	slot := d.hash.Slot(n)
	return d.docs[d.starts[slot]:d.starts[slot+1]]
}

// find returns the documents that hold any of the numbers, or nil if so many may that a scan is better.
func (d *directory) find(column *segment.Column, docs uint32, numbers []int64) *gathering {
	budget, found := int(docs/8), &gathering{segmentDocs: docs}
	if !d.hash.Exact { // each candidate is then read from the column
		budget /= 4
	}
	for _, n := range numbers {
		if budget -= len(d.candidates(n)); budget < 0 {
			return nil
		}
	}
	for _, n := range numbers {
		if d.hash.Exact {
			found.add(d.candidates(n)...)
			continue
		}
		for _, doc := range d.candidates(n) {
			if column.Holds(doc, n, n) {
				found.add(doc)
			}
		}
	}
	return found
}

// lookedUp returns a weight that matches as scan does, the documents with any of some ascending numbers, at least one.
func (s *scope) lookedUp(scan weight, boost float32, field string, wanted []int64) weight {
	if s.filters == nil {
		return scan
	}
	segments := make([]struct {
		once  sync.Once
		found matcher
		known bool
	}, len(s.views))
	return weightFunc(func(l *leaf) scorer {
		at := &segments[l.index]
		at.once.Do(func() {
			if d := s.directoryOf(l, field, wanted); d != nil {
				column := numbers(l.Segment, field)
				lo, hi := column.Range()
				if found := d.find(column, l.Count(), kernel.Within(wanted, lo, hi)); found != nil {
					at.found, at.known = found.matcher(), true
				}
			}
		})
		if !at.known {
			return scan.scorer(l)
		}
		return newConstant(l, at.found, boost)
	})
}

// directoryOf returns the directory of a field if it is kept, or is now worth keeping.
func (s *scope) directoryOf(l *leaf, field string, wanted []int64) *directory {
	const leastSpread = 1024 // fewer values are each held by too many documents
	column := numbers(l.Segment, field)
	if !worthDeriving(column, l.Count()) {
		return nil
	}
	if lo, hi := column.Range(); uint64(hi-lo) < leastSpread || len(kernel.Within(wanted, lo, hi)) == 0 {
		return nil
	}
	bytes := 4*int(l.Field(field).TotalLength) + int(l.Count())
	return derived(s, l.Segment, descriptionOf('d', field), uint32(min(len(wanted), fewRanges)), bytes, func() (*directory, int) {
		made := newDirectory(column, l.Count())
		return made, 4 * (len(made.docs) + len(made.starts))
	})
}
