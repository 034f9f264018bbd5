package match

import "github.com/sinan-search/sinan/index/kernel"

// Alternatives matches any of some phrases in one field, such as the ways to spell a text that has a synonym of several
// words. It scores as Lucene's spans do: by how often they occur in all, and the sum of the weights of all their terms.
type Alternatives struct{ Phrases []Phrase }

func (q Alternatives) weigh(s *scope, boost float32) weight {
	field := q.Phrases[0].Field
	stats, idf, counted := s.stats(field), 0.0, map[string]bool{}
	stacks := make([][]stack, len(q.Phrases))
	for i, p := range q.Phrases {
		for _, t := range p.Terms {
			terms := append([][]byte{t.Term}, t.Or...)
			st, _ := s.lookupAll(field, terms)
			stacks[i] = append(stacks[i], st)
			for _, term := range terms {
				if _, docFreq := s.lookup(field, term); docFreq > 0 && !counted[string(term)] {
					idf, counted[string(term)] = idf+float64(stats.idf(docFreq)), true
				}
			}
		}
	}
	return weightFunc(func(l *leaf) scorer {
		a := &alternatives{leaf: l, stats: stats, weight: boost * float32(idf)}
		for i, p := range q.Phrases {
			if f := (&stacked{leaf: l, field: l.Field(field), phrase: newSloppy(p)}); f.open(field, stacks[i]) {
				a.phrases = append(a.phrases, f)
			}
		}
		if len(a.phrases) == 0 {
			return nil
		}
		return newWindowed(l, a, float64(a.weight))
	})
}

type alternatives struct {
	leaf    *leaf
	stats   *fieldStats
	weight  float32
	phrases []*stacked
}

func (a *alternatives) estimate() estimate {
	e := estimate{costly: true}
	for _, f := range a.phrases {
		e.most = min(a.leaf.Count(), e.most+f.estimate().most)
	}
	return e
}

func (a *alternatives) next(doc uint32) uint32 {
	first := uint32(kernel.End)
	for _, f := range a.phrases {
		first = min(first, f.next(doc))
	}
	return first
}

func (a *alternatives) find(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32) {
	b := a.leaf.batches.take()
	defer a.leaf.batches.giveBack()
	clear(scores[:]) // they hold the frequencies at first
	for _, f := range a.phrases {
		candidates := a.leaf.start(base, nil)
		f.list(base, candidates, b)
		a.leaf.sets.giveBack()
		for _, doc := range b.docs[:b.n] {
			if freq := f.frequency(doc); freq > 0 {
				scores[doc%kernel.Window] += freq
				matches.Set(doc)
			}
		}
	}
	b.list(base, matches)
	for _, doc := range b.docs[:b.n] {
		score := &scores[doc%kernel.Window]
		*score = kernel.BM25(a.weight, *score, a.stats.inverse[a.phrases[0].field.Norms[doc]])
	}
}
