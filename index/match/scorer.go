// Package match finds, scores, counts and ranks the documents of one shard's segments.
//
// A Query is weighed once for the shard, which fixes its statistics, and gives a scorer for each segment. Scorers work
// on a window of documents at a time and in any order of windows, so a sort can start at its best end and idle cores
// can take a share. Scores are Lucene's on the live documents alone. Start reading at scorer.go, then search.go.
package match

import (
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// miss is the score, and the bound, of what does not match. Real scores are never negative.
const miss = -1

// A matcher says which documents of one segment match. It knows nothing of deletions.
type matcher interface {
	// estimate is cheap, and does not change.
	estimate() estimate
	// next returns a document that no match from doc on comes before; kernel.End if there is none.
	next(doc uint32) uint32
	// narrow keeps the matches among docs.
	narrow(base uint32, docs *kernel.Bits)
	// probe gives each of some ascending documents of one window, at least one, its score or miss.
	probe(docs []uint32, scores []float32)
}

// An estimate is what a matcher knows of its matches before it looks for them.
type estimate struct {
	least, most uint32 // bounds on their number
	instant     bool   // narrow costs next to nothing
	costly      bool   // each document takes real work
}

// A scorer is a matcher that can pass over documents which score too little.
type scorer interface {
	matcher
	// bound returns a score that no match in the window exceeds. It may return miss if there is no match.
	bound(base uint32) float64
	// collect sets out to the window's matches among mask, which is nil for all. A match that scores less than floor
	// may be left out, or be given less than its score.
	collect(base uint32, mask *kernel.Bits, floor float64, out *batch)
}

// An assurer is a scorer that can cheaply name a score which at least k live documents reach, so that pruning need
// not start from nothing. It returns known unless it finds a higher one.
type assurer interface {
	assured(k int, known float32) float32
}

func assuredByAny(clauses []clause, k int, known float32) float32 {
	for _, c := range clauses {
		if a, ok := c.scorer.(assurer); ok {
			known = a.assured(k, known)
		}
	}
	return known
}

// A weight is a query with its shard's statistics. It is safe for concurrent use.
type weight interface {
	// scorer returns nil if nothing in the leaf's segment matches.
	scorer(l *leaf) scorer
}

// weightFunc is a weight that keeps its state in a closure.
type weightFunc func(l *leaf) scorer

func (f weightFunc) scorer(l *leaf) scorer { return f(l) }

var nothing weight = weightFunc(func(*leaf) scorer { return nil })

// A batch is some ascending documents of one window, with their scores. Its arrays have room for what kernels overrun.
type batch struct {
	n      int
	docs   [kernel.Window + kernel.Lanes]uint32
	scores [kernel.Window + kernel.Lanes]float32
}

// list makes the batch hold the documents of a set.
func (b *batch) list(base uint32, docs *kernel.Bits) { b.n = len(docs.Docs(base, b.docs[:0])) }

// prune drops the misses, and what scores less than floor.
func (b *batch) prune(floor float64) {
	b.n = kernel.Select(b.docs[:], b.scores[:], b.docs[:b.n], b.scores[:], float32(max(floor, 0)))
}

// btoi compiles to a flag read, for loops whose branches would be taken at random.
func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// A stock hands out values that are dear to allocate, and takes them back, last first.
type stock[T any] struct {
	items []*T
	used  int
}

func (s *stock[T]) take() *T {
	if s.used == len(s.items) {
		s.items = append(s.items, new(T))
	}
	s.used++
	return s.items[s.used-1]
}

func (s *stock[T]) giveBack() { s.used-- }

// A leaf is one goroutine's place in one segment, with the buffers that its scorers borrow.
type leaf struct {
	segment.View
	index   int  // into scope.views
	erratic bool // some scorer may not give a document the same score twice

	opened       []opened
	below        stock[leaf] // in nested objects
	windows      stock[windowed]
	cursors      stock[cursor]
	batches      stock[batch]
	tallies      stock[tally]
	accumulators stock[accumulator]
	sets         stock[kernel.Bits]
	ranks        [256]int32
	masks        [256]uint64
	has          [256]bool
	starts       starts                // of a phrase
	parents      [kernel.Window]uint32 // of nested objects
	places       [kernel.Window]uint64
	united       [kernel.Window]uint64 // all zero between uses
}

// enter moves to another segment, which ends the life of the last one's scorers.
func (l *leaf) enter(view segment.View, index int) {
	for _, c := range l.cursors.items[:l.cursors.used] {
		c.Release()
		c.norms = nil
	}
	for _, w := range l.windows.items[:l.windows.used] {
		w.finder = nil
	}
	for _, below := range l.below.items[:l.below.used] {
		below.enter(segment.View{}, 0)
	}
	l.View, l.index, l.erratic, l.opened = view, index, false, nil
	l.cursors.used, l.windows.used, l.below.used = 0, 0, 0
}

func (l *leaf) release() {
	l.enter(segment.View{}, 0)
	leaves.Put(l)
}

// start borrows a set that holds mask, or the whole window if mask is nil.
func (l *leaf) start(base uint32, mask *kernel.Bits) *kernel.Bits {
	docs := l.sets.take()
	if mask != nil {
		*docs = *mask
	} else {
		docs.Fill(l.Count() - base)
	}
	return docs
}

// empty borrows an empty set.
func (l *leaf) empty() *kernel.Bits {
	docs := l.sets.take()
	*docs = kernel.Bits{}
	return docs
}

// lacking borrows the set of those of docs that have no value in a field, which may be nil.
func (l *leaf) lacking(f *segment.Field, base uint32, docs *kernel.Bits) *kernel.Bits {
	if f != nil && f.Present() == nil {
		return l.empty()
	}
	lacking := l.start(base, docs)
	if f != nil {
		lacking.AndNot(&f.Present()[base/kernel.Window])
	}
	return lacking
}

// narrowByProbing is narrow for a matcher that has to look at each document.
func (l *leaf) narrowByProbing(m matcher, base uint32, docs *kernel.Bits) {
	b := l.batches.take()
	defer l.batches.giveBack()
	if b.list(base, docs); b.n == 0 {
		return
	}
	m.probe(b.docs[:b.n], b.scores[:b.n])
	for i, doc := range b.docs[:b.n] {
		docs[doc/64%kernel.Words] &^= uint64(btoi(b.scores[i] == miss)) << (doc % 64)
	}
}

func windowOf(doc uint32) uint32 { return doc &^ (kernel.Window - 1) }
