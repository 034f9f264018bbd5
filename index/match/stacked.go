package match

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/proximity"
	"github.com/sinan-search/sinan/index/segment"
)

// Synonym matches any of the terms, and scores them as one term that is as common as the commonest of them.
type Synonym struct {
	Field string
	Terms [][]byte
}

// A stack is some terms that stand for each other, with their info in each segment.
type stack [][]segment.TermInfo

func (s *scope) lookupAll(field string, terms [][]byte) (st stack, docFreqs []uint64) {
	for _, term := range terms {
		if infos, docFreq := s.lookup(field, term); docFreq > 0 {
			st, docFreqs = append(st, infos), append(docFreqs, docFreq)
		}
	}
	return st, docFreqs
}

// open returns the cursors of the terms that the leaf's segment has.
func (st stack) open(l *leaf, field string) (clauses []clause) {
	for _, infos := range st {
		if info := infos[l.index]; info.DocFreq > 0 {
			c := l.open(l.Field(field), info)
			clauses = append(clauses, clause{scorer: newConstant(l, c, 0), est: c.estimate(), cursor: c})
		}
	}
	return clauses
}

func (q Synonym) weigh(s *scope, boost float32) weight {
	st, docFreqs := s.lookupAll(q.Field, q.Terms)
	if boost == 0 || len(st) == 0 {
		return Terms(q).weigh(s, 0)
	}
	stats := s.stats(q.Field)
	boost *= stats.idf(slices.Max(docFreqs))
	return weightFunc(func(l *leaf) scorer {
		terms := st.open(l, q.Field)
		if len(terms) == 0 {
			return nil
		}
		return newWindowed(l, &stacked{leaf: l, field: l.Field(q.Field), stats: stats, weight: boost, places: [][]clause{terms}}, float64(boost))
	})
}

// weighStacked weighs a phrase that has a choice of terms at some position.
func (q Phrase) weighStacked(s *scope, boost float32) weight {
	stats, idf := s.stats(q.Field), 0.0
	stacks := make([]stack, len(q.Terms))
	for i, t := range q.Terms {
		var docFreqs []uint64
		stacks[i], docFreqs = s.lookupAll(q.Field, append([][]byte{t.Term}, t.Or...))
		for _, docFreq := range docFreqs {
			idf += float64(stats.idf(docFreq))
		}
	}
	return weightFunc(func(l *leaf) scorer {
		f := &stacked{leaf: l, field: l.Field(q.Field), stats: stats, weight: boost * float32(idf), phrase: newSloppy(q)}
		if !f.open(q.Field, stacks) {
			return nil
		}
		return newWindowed(l, f, float64(f.weight))
	})
}

// stacked finds a synonym, which has one place, or a phrase with a choice of terms at each of several.
type stacked struct {
	leaf   *leaf
	field  *segment.Field
	stats  *fieldStats
	weight float32
	places [][]clause
	phrase *sloppy
	held   [][]heldTerm // by place, the terms that the window's candidates hold
}

// open sets the places of a phrase. It reports false if the segment cannot hold it.
func (f *stacked) open(field string, stacks []stack) bool {
	for _, st := range stacks {
		terms := st.open(f.leaf, field)
		if len(terms) == 0 || f.field.Kind != document.Text {
			return false
		}
		f.places = append(f.places, terms)
	}
	return true
}

// list keeps the candidates that have a term for each place, puts them in b, and readies frequency for them.
func (f *stacked) list(base uint32, candidates *kernel.Bits, b *batch) {
	for _, terms := range f.places {
		f.leaf.narrowByAny(terms, base, candidates, true)
	}
	if b.list(base, candidates); b.n > 0 && len(f.places) > 1 {
		f.sift(b.docs[:b.n], candidates)
		b.list(base, candidates)
	}
	if b.n > 0 {
		f.hold(base, candidates)
	}
}

// sift makes a set of those of the documents where a phrase could start at some place, modulo 64.
func (f *stacked) sift(docs []uint32, set *kernel.Bits) {
	places := f.leaf.places[:len(docs)]
	for i := range places {
		places[i] = math.MaxUint64
	}
	slop := min(f.phrase.slop, 64)
	for k := range f.places {
		for i := 0; k > 0 && i < len(places); i++ {
			places[i] = proximity.Smear(bits.RotateLeft64(places[i], f.phrase.terms[k].offset-f.phrase.terms[k-1].offset-slop), 2*slop)
		}
		f.keep(k, math.MaxUint32, docs, places)
	}
	setOf(set, docs, places)
}

// setOf makes a set of the documents that have places left.
func setOf(set *kernel.Bits, docs []uint32, places []uint64) {
	*set = kernel.Bits{}
	for i, doc := range docs {
		set[doc/64%kernel.Words] |= uint64(btoi(places[i] != 0)) << (doc % 64)
	}
}

// keep is proximity.Screen's Keep, for the terms of a place and some documents of one window.
func (f *stacked) keep(place int, end uint32, docs []uint32, places []uint64) {
	l, base := f.leaf, windowOf(docs[0])
	defer func(used int) { l.sets.used = used }(l.sets.used)
	left, holders, b := l.sets.take(), l.sets.take(), l.batches.take()
	defer l.batches.giveBack()
	setOf(left, docs, places)
	for _, t := range f.places[place] {
		if t.cursor.next(base) >= base+kernel.Window {
			continue
		}
		*holders = *left
		t.cursor.narrow(base, holders)
		b.list(base, holders)
		t.cursor.masks(b.docs[:b.n], end, func(from int, masks []uint64) {
			for i, mask := range masks {
				l.united[b.docs[from+i]%kernel.Window] |= mask
			}
		})
	}
	for i, doc := range docs {
		places[i] &= l.united[doc%kernel.Window]
		l.united[doc%kernel.Window] = 0
	}
}

type heldTerm struct {
	cursor *cursor
	docs   kernel.Bits
}

// hold notes which of a window's candidates hold each term.
func (f *stacked) hold(base uint32, candidates *kernel.Bits) {
	if f.held == nil {
		f.held = make([][]heldTerm, len(f.places))
	}
	for i, terms := range f.places {
		held := f.held[i][:0]
		for _, t := range terms {
			if t.cursor.next(base) >= base+kernel.Window {
				continue
			}
			held = append(held, heldTerm{cursor: t.cursor})
			docs := &held[len(held)-1].docs
			t.cursor.addTo(base, docs)
			if docs.And(candidates); docs.Empty() {
				held = held[:len(held)-1]
			}
		}
		f.held[i] = held
	}
}

func (f *stacked) estimate() estimate {
	e := estimate{most: f.leaf.Count(), costly: true}
	for _, terms := range f.places {
		e.most = min(e.most, unionEstimate(terms, f.leaf.Count()).most)
	}
	return e
}

func (f *stacked) next(doc uint32) uint32 {
	for _, terms := range f.places {
		doc = nextOfAny(terms, doc)
	}
	return doc
}

func (f *stacked) find(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32) {
	matches.Fill(f.leaf.Count() - base)
	f.findAmong(base, matches, scores)
}

func (f *stacked) findAmong(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32) {
	b := f.leaf.batches.take()
	defer f.leaf.batches.giveBack()
	f.list(base, matches, b)
	for _, doc := range b.docs[:b.n] {
		freq, norm := f.frequency(doc), byte(1)
		if f.field.Kind == document.Text {
			norm = f.field.Norms[doc]
		}
		if scores[doc%kernel.Window] = kernel.BM25(f.weight, freq, f.stats.inverse[norm]); freq == 0 {
			matches.Clear(doc)
		}
	}
}

// frequency counts the occurrences in one of the candidates.
func (f *stacked) frequency(doc uint32) (freq float32) {
	if f.phrase != nil {
		for i := range f.held {
			f.phrase.terms[i].positions = f.positions(i, doc, f.phrase.terms[i].positions[:0])
		}
		return f.phrase.frequency()
	}
	for k := range f.held[0] {
		switch t := &f.held[0][k]; {
		case !t.docs.Has(doc):
		case f.field.Kind == document.Text:
			freq += float32(t.cursor.Freq(t.cursor.rank(doc)))
		default:
			freq++
		}
	}
	return freq
}

// positions appends, in order, where the terms of a place stand in one of the candidates.
func (f *stacked) positions(place int, doc uint32, dst []uint32) []uint32 {
	for k := range f.held[place] {
		if t := &f.held[place][k]; t.docs.Has(doc) {
			dst = t.cursor.AppendPositions(dst, t.cursor.rank(doc))
		}
	}
	if len(f.held[place]) > 1 {
		slices.Sort(dst)
	}
	return dst
}
