package match

import (
	"iter"
	"sync"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// set matches the documents of a bitmap.
type set struct {
	docs  kernel.Bitmap
	count uint32
}

// bitmapMatcher returns nil for an empty bitmap.
func bitmapMatcher(docs kernel.Bitmap) matcher {
	s := &set{docs: docs}
	for i := range docs {
		s.count += uint32(docs[i].Count())
	}
	if s.count == 0 {
		return nil
	}
	return s
}

func (s *set) estimate() estimate { return estimate{least: s.count, most: s.count, instant: true} }

func (s *set) next(doc uint32) uint32 {
	if window := int(doc / kernel.Window); window < len(s.docs) && s.docs[window].Empty() {
		return windowOf(doc) + kernel.Window
	}
	return doc
}

func (s *set) narrow(base uint32, docs *kernel.Bits) { docs.And(&s.docs[base/kernel.Window]) }

func (s *set) probe(docs []uint32, scores []float32) {
	for i, doc := range docs {
		scores[i] = found(s.docs.Has(doc))
	}
}

// gathered is a weight that lists each segment's matches once, for all the goroutines that search it.
func gathered(s *scope, boost float32, gather func(l *leaf, into *gathering)) weight {
	segments := make([]struct {
		once sync.Once
		docs matcher
	}, len(s.views))
	return weightFunc(func(l *leaf) scorer {
		at := &segments[l.index]
		at.once.Do(func() {
			found := &gathering{segmentDocs: l.Count()}
			gather(l, found)
			at.docs = found.matcher()
		})
		return newConstant(l, at.docs, boost)
	})
}

// Listed is a Constant whose matches in a segment are all found first. As a filter it is then cheap, and may lead.
type Listed struct{ Query Query }

func (q Listed) weigh(s *scope, boost float32) weight {
	inner := q.Query.weigh(s, 0)
	return gathered(s, boost, func(l *leaf, into *gathering) {
		var all set
		s.list(l, inner.scorer(l), &all)
		into.all = all.docs
	})
}

// anyTerm is a weight for the documents that hold any of the terms that choose yields.
func anyTerm(s *scope, field string, boost float32, choose func(*segment.View, *segment.Field) iter.Seq[segment.TermInfo]) weight {
	return gathered(s, boost, func(l *leaf, into *gathering) {
		f := l.Field(field)
		if f == nil || f.Terms == nil {
			return
		}
		p := &l.cursors.take().Postings
		for info := range choose(&l.View, f) {
			p.Open(f.Terms, info)
			for window := range p.Dense {
				into.bitmap()[window].Or(&p.Dense[window])
			}
			for block := 0; p.Dense == nil && block < len(p.Last); block++ {
				into.add(p.Docs(block)...)
			}
		}
	})
}

func (q IDs) weigh(s *scope, boost float32) weight {
	return gathered(s, boost, func(l *leaf, into *gathering) {
		for _, id := range q.IDs {
			if doc, ok := l.Find(id, segment.HashID(id)); ok {
				into.add(doc)
			}
		}
	})
}

func (q Terms) weigh(s *scope, boost float32) weight {
	const fewTerms = 8
	if len(q.Terms) <= fewTerms {
		var either Bool
		for _, term := range q.Terms {
			either.Should = append(either.Should, Term{Field: q.Field, Term: term})
		}
		return Constant{either}.weigh(s, boost)
	}
	listed := anyTerm(s, q.Field, boost, func(_ *segment.View, f *segment.Field) iter.Seq[segment.TermInfo] {
		return func(yield func(segment.TermInfo) bool) {
			for _, term := range q.Terms {
				if info := f.Terms.Lookup(term); info.DocFreq > 0 && !yield(info) {
					return
				}
			}
		}
	})
	return s.remembered(listed, boost, nil, func() []byte { return appendTerms(descriptionOf('t', q.Field), q.Terms) })
}

// ordinals returns the ordinals of the first term of the range and of the first after it.
func (q TermRange) ordinals(d *segment.Dictionary) (first, end int) {
	first, _ = d.Seek(q.From)
	if end = d.Len(); q.To != nil {
		end, _ = d.Seek(q.To)
	}
	return first, end
}

func (q TermRange) weigh(s *scope, boost float32) weight {
	byPostings := anyTerm(s, q.Field, boost, func(v *segment.View, f *segment.Field) iter.Seq[segment.TermInfo] {
		return func(yield func(segment.TermInfo) bool) {
			for w := s.walk(q, v, f); w.next(); {
				if !yield(w.Info()) {
					return
				}
			}
		}
	})
	scan := weightFunc(func(l *leaf) scorer {
		// Many terms of a keyword are found sooner as a range of its column.
		const docsPerTerm = 1024
		if f := l.Field(q.Field); f != nil && f.Kind == document.Keyword && q.Accept == nil {
			if first, end := q.ordinals(f.Terms); end-first > int(l.Count()/docsPerTerm) {
				return newColumnRange(l, f.Column, int64(first), int64(end-1), boost)
			}
		}
		return byPostings.scorer(l)
	})
	accept, described := q.Accept.(Describer)
	if q.Accept != nil && !described {
		return scan
	}
	return s.remembered(scan, boost, nil, func() []byte {
		text := appendSized(appendSized(append(descriptionOf('w', q.Field), byte(btoi(q.To == nil))), q.From), q.To)
		if described {
			return accept.AppendDescription(text)
		}
		return text
	})
}
