package match

import (
	"math"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/proximity"
)

// Positional matches the documents in which a rule about the positions of words finds something.
type Positional struct {
	Rule proximity.Rule
	// Words has, for each of the rule's words, the terms that stand for it. Their fields must be text.
	Words []Terms
	// Candidates matches at least what the rule does.
	Candidates Query
	// Field, if set, gives the lengths for a score by BM25 on the terms of Scored, as that of Lucene's spans. Otherwise
	// the score rises towards 1 with the number of matches and their closeness.
	Field  string
	Scored []Terms
}

func (q Positional) weigh(s *scope, boost float32) weight {
	candidates, stacks := q.Candidates.weigh(s, 0), make([]stack, len(q.Words))
	for i, w := range q.Words {
		stacks[i], _ = s.lookupAll(w.Field, w.Terms)
	}
	var stats *fieldStats
	if q.Field != "" {
		idf, counted := 0.0, map[string]bool{}
		stats = s.stats(q.Field)
		for _, w := range q.Scored {
			for _, term := range w.Terms {
				if _, docFreq := s.lookup(w.Field, term); docFreq > 0 && !counted[w.Field+"\x00"+string(term)] {
					idf, counted[w.Field+"\x00"+string(term)] = idf+float64(stats.idf(docFreq)), true
				}
			}
		}
		boost *= float32(idf)
	}
	extent, leads, bounded := proximity.Extent(q.Rule), proximity.Leads(nil, q.Rule), proximity.IsBounded(q.Rule)
	return weightFunc(func(l *leaf) scorer {
		p := &positional{Positional: &q, matcher: candidates.scorer(l), words: stacked{leaf: l, field: l.Field(q.Field), stats: stats, weight: boost}, extent: extent, leads: leads}
		if p.matcher == nil {
			return nil
		}
		for i, st := range stacks {
			p.words.places = append(p.words.places, st.open(l, q.Words[i].Field))
		}
		p.text.Positions = func(word int, dst []uint32) []uint32 { return p.words.positions(word, p.docs[0], dst) }
		if bounded {
			p.screen = &proximity.Screen{Keep: p.keep}
		}
		return newWindowed(l, p, float64(boost))
	})
}

type positional struct {
	*Positional
	matcher // of the candidates
	words   stacked
	text    proximity.Text
	screen  *proximity.Screen // nil if it would rule out nothing
	docs    []uint32          // those at hand
	extent  int
	leads   []proximity.Word
}

func (p *positional) estimate() estimate {
	return estimate{most: p.matcher.estimate().most, costly: true}
}

func (p *positional) find(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32) {
	matches.Fill(p.words.leaf.Count() - base)
	p.findAmong(base, matches, scores)
}

func (p *positional) findAmong(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32) {
	p.narrow(base, matches)
	b := p.words.leaf.batches.take()
	defer p.words.leaf.batches.giveBack()
	if b.list(base, matches); b.n > 0 && p.screen != nil {
		p.docs = b.docs[:b.n]
		places := p.words.leaf.places[:b.n]
		p.screen.Sift(p.Rule, places)
		setOf(matches, p.docs, places)
		b.list(base, matches)
	}
	if b.n > 0 {
		p.words.hold(base, matches)
	}
	for i, doc := range b.docs[:b.n] {
		p.docs = b.docs[i : i+1]
		if found := p.text.Find(p.Rule); len(found) == 0 {
			matches.Clear(doc)
		} else {
			scores[doc%kernel.Window] = p.score(doc, found)
		}
	}
}

// thin rests on each match adding at most one to the frequency.
func (p *positional) thin(base uint32, docs *kernel.Bits, floor float64) {
	l := p.words.leaf
	defer func(used int) { l.batches.used = used }(l.batches.used)
	b, counted := l.batches.take(), l.batches.take()
	p.narrow(base, docs)
	if b.list(base, docs); b.n == 0 {
		return
	}
	freqs := counted.docs[:b.n]
	clear(freqs)
	for _, word := range p.leads {
		for _, t := range p.words.places[word] {
			t.cursor.addFreqs(b.docs[:b.n], freqs)
		}
	}
	for i, doc := range b.docs[:b.n] {
		if float64(p.scoreOf(doc, float32(freqs[i]))) < floor {
			docs.Clear(doc)
		}
	}
}

func (p *positional) keep(word, end int, places []uint64) {
	p.words.keep(word, uint32(min(max(end, 0), math.MaxUint32)), p.docs, places)
}

func (p *positional) score(doc uint32, found []proximity.Span) float32 {
	w, freq := &p.words, float32(0)
	if w.stats == nil {
		for _, s := range found {
			freq = float32(float64(freq) + 1/float64(max(s.End-s.Start+2-p.extent, 1)))
		}
		return p.scoreOf(doc, freq)
	}
	for _, s := range found {
		freq = float32(float64(freq) + 1/float64(1+s.Gaps))
	}
	return p.scoreOf(doc, freq)
}

func (p *positional) scoreOf(doc uint32, freq float32) float32 {
	w := &p.words
	if w.stats == nil {
		return w.weight * (1 - 1/(1+freq))
	}
	norm := byte(1)
	if w.field != nil && w.field.Kind == document.Text {
		norm = w.field.Norms[doc]
	}
	return kernel.BM25(w.weight, freq, w.stats.inverse[norm])
}
