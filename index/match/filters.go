package match

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/internal/cache"
)

// This file remembers the matches of costly filters in each segment. They include deleted documents, so they hold for
// as long as the segment does.

const (
	// A segment smaller than this is searched in less time than a cache would save.
	leastCachedDocs = kernel.Window
	// A filter's matches are listed once searches have tried it on as many documents as so many passes would.
	passesBeforeCaching = 2
	// One window in so many is metered, and stands for the rest.
	meterEvery = 8
)

// A Describer is an automaton that can append what tells it from any other.
type Describer interface{ AppendDescription(dst []byte) []byte }

// descriptionOf starts the description of a filter.
func descriptionOf(kind byte, field string) []byte {
	return appendSized(append(make([]byte, 0, 128), kind), []byte(field))
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func appendTerms(dst []byte, terms [][]byte) []byte {
	dst = appendNumbers(dst, int64(len(terms)))
	for _, term := range terms {
		dst = appendSized(dst, term)
	}
	return dst
}

func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// key returns the key of a description. Nested objects share the id of their segment, so it names their path too.
func (s *scope) key(description []byte) cache.Key {
	return s.filters.Key(append(appendSized(make([]byte, 0, len(s.path)+len(description)+16), []byte(s.path)), description...))
}

// remembered returns a weight that matches as inner does, which must give all its matches the score boost.
// Segments for which easy, if set, reports true are left to inner.
func (s *scope) remembered(inner weight, boost float32, easy func(*leaf) bool, description func() []byte) weight {
	if s.filters == nil {
		return inner
	}
	filter := s.key(description())
	segments := make([]struct {
		once    sync.Once
		kept    *set
		charged atomic.Bool
	}, len(s.views))
	return weightFunc(func(l *leaf) scorer {
		if l.Count() < leastCachedDocs || easy != nil && easy(l) {
			return inner.scorer(l)
		}
		at, key := &segments[l.index], filter.In(l.UID(), [16]byte{})
		if at.once.Do(func() { at.kept = s.recall(l, key, inner) }); at.kept != nil {
			if at.kept.count == 0 {
				return nil
			}
			return newConstant(l, at.kept, boost)
		}
		own := inner.scorer(l)
		if own == nil || own.estimate().instant { // its pass is over already
			if !at.charged.Swap(true) {
				s.filters.Spend(key, l.Count())
			}
			return own
		}
		return newConstant(l, &metered{own, s.filters, key, min(meterEvery, l.Count()/kernel.Window)}, boost)
	})
}

// recall returns a filter's matches if they are kept, or are now worth keeping.
func (s *scope) recall(l *leaf, key cache.Key, inner weight) *set {
	if kept, ok := s.filters.Get(key).(*set); ok {
		return kept
	}
	bytes := int(l.Count()+kernel.Window) / 8
	if s.filters.Spend(key, 0)/passesBeforeCaching < l.Count() || !s.filters.Cache.Fits(bytes) {
		return nil
	}
	all, own := new(set), leaves.Get().(*leaf)
	own.enter(l.View, l.index)
	if guarded(func() { s.list(own, inner.scorer(own), all) }) != nil {
		// A script may fail on documents that the search's other filters keep from it.
		s.filters.Forget(key)
		return nil
	}
	own.release()
	s.filters.Put(key, l.UID(), all, len(all.docs)*kernel.Window/8)
	return all
}

func (s *scope) list(l *leaf, matches scorer, into *set) {
	if matches == nil {
		return
	}
	into.docs = kernel.NewBitmap(l.Count())
	for base := uint32(0); base < l.Count(); base += kernel.Window {
		if check(s.ctx.Err()); matches.next(base) < base+kernel.Window {
			docs := &into.docs[base/kernel.Window]
			docs.Fill(l.Count() - base)
			matches.narrow(base, docs)
			into.count += uint32(docs.Count())
		}
	}
}

// metered counts the documents that a filter is tried on.
type metered struct {
	matcher
	shelf  *cache.Shelf
	key    cache.Key
	factor uint32
}

func (m *metered) narrow(base uint32, docs *kernel.Bits) {
	if base/kernel.Window%meterEvery == 0 {
		m.shelf.Spend(m.key, m.factor*uint32(docs.Count()))
	}
	m.matcher.narrow(base, docs)
}

func (m *metered) probe(docs []uint32, scores []float32) {
	if docs[0]/kernel.Window%meterEvery == 0 {
		m.shelf.Spend(m.key, m.factor*uint32(len(docs)))
	}
	m.matcher.probe(docs, scores)
}

// Steady reports whether it is known that what a query matches in a segment depends on no other segment.
func Steady(queries ...Query) bool {
	for _, q := range queries {
		steady := false
		switch q := q.(type) {
		case All, None, Term, Terms, Synonym, Phrase, Alternatives, TermRange, NumberRange, Numbers, Exists, IDs:
			steady = true
		case Bool:
			steady = Steady(q.Must...) && Steady(q.Filter...) && Steady(q.Should...) && Steady(q.MustNot...)
		case DisMax:
			steady = Steady(q.Queries...)
		case Boost:
			steady = Steady(q.Query)
		case Constant:
			steady = Steady(q.Query)
		case Nested:
			steady = Steady(q.Query)
		case Wrapper:
			steady = Steady(q.Unwrap())
		case Custom:
			steady = q.Description != ""
		}
		if !steady {
			return false
		}
	}
	return true
}
