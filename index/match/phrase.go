package match

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/proximity"
	"github.com/sinan-search/sinan/index/segment"
)

func (q Phrase) weigh(s *scope, boost float32) weight {
	if boost > 0 || len(q.Terms) < 2 {
		return q.weighAfresh(s, boost)
	}
	return s.remembered(q.weighAfresh(s, 0), 0, nil, func() []byte {
		text := appendNumbers(descriptionOf('p', q.Field), int64(q.Slop))
		for _, t := range q.Terms {
			text = appendTerms(appendSized(appendNumbers(text, int64(t.Pos)), t.Term), t.Or)
		}
		return text
	})
}

func (q Phrase) weighAfresh(s *scope, boost float32) weight {
	if slices.ContainsFunc(q.Terms, func(t PhraseTerm) bool { return len(t.Or) > 0 }) {
		return q.weighStacked(s, boost)
	}
	switch len(q.Terms) {
	case 0:
		return nothing
	case 1:
		return Term{Field: q.Field, Term: q.Terms[0].Term}.weigh(s, boost)
	}
	stats, idf := s.stats(q.Field), 0.0
	var words []phraseWord
	known := map[string]int{}
	for i, t := range q.Terms {
		at, ok := known[string(t.Term)]
		if !ok {
			at, words = len(words), append(words, phraseWord{})
			known[string(t.Term)] = at
			words[at].infos, words[at].docFreq = s.lookupFor(boost > 0, q.Field, t.Term)
		}
		w := &words[at]
		if w.indices = append(w.indices, i); !ok || w.offsets[len(w.offsets)-1] != t.Pos {
			w.offsets = append(w.offsets, t.Pos)
		}
		idf += float64(stats.idf(w.docFreq))
	}
	return weightFunc(func(l *leaf) scorer {
		f := l.Field(q.Field)
		if f == nil || f.Kind != document.Text || slices.ContainsFunc(words, func(w phraseWord) bool { return w.infos[l.index].DocFreq == 0 }) {
			return nil
		}
		p := &phrase{leaf: l, slop: q.Slop, terms: make([]phraseTerm, len(words))}
		for i := range words {
			p.terms[i] = phraseTerm{cursor: l.open(f, words[i].infos[l.index]), phraseWord: &words[i]}
			p.terms[i].weigh(f, stats, boost*float32(idf))
		}
		slices.SortStableFunc(p.terms, func(a, b phraseTerm) int { return cmp.Compare(a.DocFreq(), b.DocFreq()) })
		if q.Slop > 0 {
			p.sloppy = newSloppy(q)
		}
		if boost == 0 {
			return newConstant(l, p, 0)
		}
		return p
	})
}

// A phraseWord is one of a phrase's distinct terms.
type phraseWord struct {
	indices, offsets []int // where the query has it, and its distinct positions there
	infos            []segment.TermInfo
	docFreq          uint64
}

type phraseTerm struct {
	*cursor
	*phraseWord
}

// phrase finds the documents that hold all its terms, and then looks at their positions.
type phrase struct {
	leaf   *leaf
	terms  []phraseTerm // rarest first
	slop   int
	sloppy *sloppy

	found  []uint32 // by the last narrow, as a search that counts asks for their scores next
	scores []float32
}

func (p *phrase) estimate() estimate { return estimate{most: p.terms[0].DocFreq(), costly: true} }

func (p *phrase) next(doc uint32) uint32 {
	for _, t := range p.terms {
		doc = t.next(doc)
	}
	return doc
}

// bound rests on an exact phrase being no more frequent than any of its terms.
func (p *phrase) bound(base uint32) float64 {
	if p.next(base) >= base+kernel.Window {
		return miss
	}
	limit := float64(p.terms[0].weight)
	for i := 0; p.slop == 0 && i < len(p.terms); i++ {
		limit = min(limit, p.terms[i].impactBound(base))
	}
	return limit
}

// candidates lists the documents among mask that hold the rarest term, and the other terms as far as that is cheap.
func (p *phrase) candidates(base uint32, mask *kernel.Bits, out *batch) {
	docs := p.leaf.start(base, mask)
	defer p.leaf.sets.giveBack()
	for _, t := range p.terms {
		if p.narrows(t) {
			t.narrow(base, docs)
		}
	}
	out.list(base, docs)
}

func (p *phrase) narrows(t phraseTerm) bool {
	return t.Dense != nil || t.DocFreq()/4 < p.terms[0].DocFreq()
}

func (p *phrase) narrow(base uint32, docs *kernel.Bits) {
	b := p.leaf.batches.take()
	defer p.leaf.batches.giveBack()
	p.candidates(base, docs, b)
	p.verify(b, true)
	*docs = kernel.Bits{}
	for _, doc := range b.docs[:b.n] {
		docs.Set(doc)
	}
	p.found, p.scores = append(p.found[:0], b.docs[:b.n]...), append(p.scores[:0], b.scores[:b.n]...)
}

// recall scores the documents, and reports true, if narrow has just found them all.
func (p *phrase) recall(docs []uint32, scores []float32) bool {
	n := 0
	for i := 0; i < len(p.found) && n < len(docs) && p.found[i] <= docs[n]; i++ {
		scores[n] = p.scores[i]
		n += btoi(p.found[i] == docs[n])
	}
	return n == len(docs)
}

func (p *phrase) collect(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	if mask != nil && len(p.found) > 0 && windowOf(p.found[0]) == base && mask.Count() <= len(p.found) {
		if out.list(base, mask); p.recall(out.docs[:out.n], out.scores[:]) {
			return
		}
	}
	p.candidates(base, mask, out)
	if floor > 0 && p.slop == 0 && out.n > 0 {
		(*term)(p.terms[0].cursor).probe(out.docs[:out.n], out.scores[:out.n])
		out.prune(floor)
	}
	p.verify(out, true)
}

func (p *phrase) probe(docs []uint32, scores []float32) {
	if len(p.found) > 0 && windowOf(p.found[0]) == windowOf(docs[0]) && p.recall(docs, scores) {
		return
	}
	b := p.leaf.batches.take()
	defer p.leaf.batches.giveBack()
	b.n = copy(b.docs[:], docs)
	p.verify(b, false)
	scatter(docs, scores, b.docs[:b.n], b.scores[:])
}

// scatter answers a probe of docs, given those of them that match and their scores.
func scatter[S float32 | float64](docs []uint32, scores []float32, matches []uint32, theirs []S) {
	n := 0
	for i, doc := range docs {
		if scores[i] = miss; n < len(matches) && matches[n] == doc {
			scores[i] = float32(theirs[n])
			n++
		}
	}
}

// verify keeps the documents that hold the phrase, and scores them. They are narrowed if candidates has listed them.
func (p *phrase) verify(b *batch, narrowed bool) {
	if p.keepHolders(b, narrowed); p.sloppy == nil {
		p.countExact(b)
	} else {
		p.countSloppy(b)
	}
	for i, doc := range b.docs[:b.n] {
		b.scores[i] = p.terms[0].score(doc, b.scores[i])
	}
}

// keepHolders drops, a term at a time, the documents that have too few of a term.
func (p *phrase) keepHolders(b *batch, narrowed bool) {
	for _, t := range p.terms {
		if b.n == 0 {
			return
		}
		if narrowed && p.narrows(t) && len(t.offsets) == 1 {
			continue
		}
		t.probe(b.docs[:b.n], b.scores[:b.n])
		for i := 0; len(t.offsets) > 1 && i < b.n; i++ {
			b.scores[i] = found(b.scores[i] != miss && int(t.Freq(t.rank(b.docs[i]))) >= len(t.offsets))
		}
		b.prune(0)
	}
}

// countExact keeps the documents that hold the phrase, with its frequency for a score. Each position of the rarest term
// is a start, which stays for as long as the other terms are where it wants them.
func (p *phrase) countExact(b *batch) {
	n, lead, s := 0, p.terms[0], &p.leaf.starts
	lead.inChunks(b.docs[:b.n], func(from int, ranks []int32) {
		s.docs, s.at = s.docs[:0], s.at[:0]
		for i, rank := range ranks {
			for s.at = lead.AppendPositions(s.at, uint32(rank)); len(s.docs) < len(s.at); {
				s.docs = append(s.docs, b.docs[from+i])
			}
		}
		for i, t := range p.terms {
			for _, offset := range t.offsets[btoi(i == 0):] {
				s.keepFollowed(t.cursor, offset-lead.offsets[0])
			}
		}
		for i, doc := range s.docs {
			if i == 0 || doc != s.docs[i-1] {
				b.docs[n], b.scores[n] = doc, 0
				n++
			}
			b.scores[n-1]++
		}
	})
	if b.n = n; cap(s.docs) > 16*kernel.Window { // a pooled leaf lets go of what huge documents took
		*s = starts{}
	}
}

// starts are places where a phrase may be, in order.
type starts struct{ docs, at []uint32 }

// keepFollowed keeps those that have a term at a distance.
func (s *starts) keepFollowed(c *cursor, distance int) {
	n := 0
	c.inChunks(s.docs, func(from int, ranks []int32) {
		has := c.leaf.has[:len(ranks)]
		c.HasPositions(has, ranks, s.at[from:], distance)
		for i, ok := range has {
			s.docs[n], s.at[n] = s.docs[from+i], s.at[from+i]
			n += btoi(ok)
		}
	})
	s.docs, s.at = s.docs[:n], s.at[:n]
}

// countSloppy is countExact for a phrase with slop.
func (p *phrase) countSloppy(b *batch) {
	p.sift(b)
	for i, doc := range b.docs[:b.n] {
		for _, t := range p.terms {
			positions := t.AppendPositions(p.sloppy.terms[t.indices[0]].positions[:0], t.rank(doc))
			for _, at := range t.indices {
				p.sloppy.terms[at].positions = positions
			}
		}
		b.scores[i] = p.sloppy.frequency()
	}
	b.prune(math.SmallestNonzeroFloat32)
}

// sift drops most of the documents where the phrase cannot be: it keeps for each the places, modulo 64, where the phrase
// could still start.
func (p *phrase) sift(b *batch) {
	places := &p.leaf.places
	for i := range b.n {
		places[i] = ^uint64(0)
	}
	for _, t := range p.terms {
		n := 0
		t.masks(b.docs[:b.n], math.MaxUint32, func(from int, masks []uint64) {
			for i, own := range masks {
				left := places[from+i]
				own = proximity.Smear(own, p.slop)
				for _, offset := range t.offsets {
					left &= bits.RotateLeft64(own, -offset)
				}
				b.docs[n], places[n] = b.docs[from+i], left
				n += btoi(left != 0)
			}
		})
		b.n = n
	}
}
