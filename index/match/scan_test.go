package match

import (
	"bytes"
	"math"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/proximity"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
)

// A scan is the plain twin of Search: it scores every document from its plain values.
type scan struct {
	docs    []segmenttest.Doc
	docFreq map[[2]string]uint64
	places  map[[2]string][]int // the document of each occurrence of a field's term
	stats   map[string]*fieldStats
	lengths map[string][]uint32
	totals  map[string]uint64
	below   *scan
}

// newScan scores docs by the statistics of the live ones.
func newScan(docs, live []segmenttest.Doc) *scan {
	s := &scan{
		docs: docs, docFreq: map[[2]string]uint64{}, places: map[[2]string][]int{},
		stats: map[string]*fieldStats{}, lengths: map[string][]uint32{}, totals: map[string]uint64{},
	}
	for _, field := range slices.Concat(segmenttest.Texts, segmenttest.Keywords, []string{"part.text", "part.bit.text"}) {
		stats, total := &fieldStats{}, uint64(0)
		termsOf := func(d segmenttest.Doc) []string {
			return slices.DeleteFunc(slices.Sorted(slices.Values(d.Terms[field])), func(t string) bool { return t == "" })
		}
		for i, d := range docs {
			terms := termsOf(d)
			for _, term := range terms {
				s.places[[2]string{field, term}] = append(s.places[[2]string{field, term}], i)
			}
			s.lengths[field] = append(s.lengths[field], uint32(len(terms)))
			if slices.Contains(segmenttest.Keywords, field) {
				s.lengths[field][len(s.lengths[field])-1] = 1
			}
		}
		for _, d := range live {
			terms := termsOf(d)
			stats.docs, total = stats.docs+uint64(min(1, len(terms))), total+uint64(len(terms))
			for _, term := range slices.Compact(terms) {
				s.docFreq[[2]string{field, term}]++
			}
		}
		stats.averageLength = segment.AverageLength(total, stats.docs)
		s.stats[field], s.totals[field] = stats, total
	}
	if len(docs) > 0 {
		s.below = newScan(segmenttest.Objects(docs), segmenttest.Objects(live))
	}
	return s
}

// occurrences returns how often each document holds some terms.
func (s *scan) occurrences(field string, terms ...[]byte) []float32 {
	counts := make([]float32, len(s.docs))
	for _, term := range terms {
		for _, i := range s.places[[2]string{field, string(term)}] {
			counts[i]++
		}
	}
	return counts
}

// among replaces each count that is not zero with a frequency in that document's words.
func (s *scan) among(counts []float32, field string, freq func(words []string) float32) []float32 {
	for i, n := range counts {
		if n > 0 {
			counts[i] = freq(s.docs[i].Terms[field])
		}
	}
	return counts
}

func (s *scan) bm25(field string, terms []PhraseTerm, boost float32, freqs []float32) []float32 {
	idf := 0.0
	for _, t := range terms {
		for _, term := range append([][]byte{t.Term}, t.Or...) {
			if docFreq := s.docFreq[[2]string{field, string(term)}]; docFreq > 0 {
				idf += float64(s.stats[field].idf(docFreq))
			}
		}
	}
	return s.each(func(i int, _ segmenttest.Doc) float32 {
		if freqs[i] == 0 {
			return miss
		}
		return kernel.BM25(boost*float32(idf), freqs[i], segment.InverseNorm(segment.EncodeNorm(s.lengths[field][i]), s.stats[field].averageLength))
	})
}

func (s *scan) combined(q Combined, boost float32) []float32 {
	stats, total, docFreq, freqs := &fieldStats{}, 0.0, uint64(0), make([]float32, len(s.docs))
	for k, field := range q.Fields {
		stats.docs, total = max(stats.docs, s.stats[field].docs), total+float64(q.Weights[k])*float64(s.totals[field])
		for _, term := range q.Terms {
			for i, n := range s.occurrences(field, term) {
				freqs[i] += q.Weights[k] * n
			}
			docFreq = max(docFreq, s.docFreq[[2]string{field, string(term)}])
		}
	}
	return s.each(func(i int, _ segmenttest.Doc) float32 {
		if freqs[i] == 0 {
			return miss
		}
		var length float32
		for k, field := range q.Fields {
			length += q.Weights[k] * float32(segment.DecodeNorm(segment.EncodeNorm(s.lengths[field][i])))
		}
		average := segment.AverageLength(uint64(total), stats.docs)
		return kernel.BM25(boost*stats.idf(docFreq), freqs[i], segment.InverseNorm(segment.EncodeNorm(uint32(length+0.5)), average))
	})
}

func (s *scan) each(score func(i int, d segmenttest.Doc) float32) []float32 {
	scores := make([]float32, len(s.docs))
	for i, d := range s.docs {
		scores[i] = score(i, d)
	}
	return scores
}

func (s *scan) where(boost float32, holds func(i int, d segmenttest.Doc) bool) []float32 {
	return s.each(func(i int, d segmenttest.Doc) float32 { return []float32{miss, boost}[btoi(holds(i, d))] })
}

func (s *scan) whereTerm(field string, boost float32, holds func([]byte) bool) []float32 {
	var terms [][]byte
	for key := range s.places {
		if key[0] == field && holds([]byte(key[1])) {
			terms = append(terms, []byte(key[1]))
		}
	}
	counts := s.occurrences(field, terms...)
	return s.where(boost, func(i int, _ segmenttest.Doc) bool { return counts[i] > 0 })
}

func (s *scan) whereNumber(field string, boost float32, holds func(int64) bool) []float32 {
	return s.where(boost, func(_ int, d segmenttest.Doc) bool { return slices.ContainsFunc(d.Numbers[field], holds) })
}

// sum returns how many of the queries match each document, the sum of their scores, and the best.
func (s *scan) sum(queries []Query, boost float32) (counts []int, sums, best []float64) {
	counts, sums, best = make([]int, len(s.docs)), make([]float64, len(s.docs)), make([]float64, len(s.docs))
	for _, q := range queries {
		for i, score := range s.scores(q, boost) {
			if score != miss {
				counts[i], sums[i], best[i] = counts[i]+1, sums[i]+float64(score), max(best[i], float64(score))
			}
		}
	}
	return counts, sums, best
}

func (t PhraseTerm) is(word string) bool {
	return word == string(t.Term) || slices.ContainsFunc(t.Or, func(term []byte) bool { return word == string(term) })
}

func (s *scan) nested(q Nested, boost float32) []float32 {
	if len(s.docs) == 0 {
		return nil
	}
	rest := s.below.scores(q.inner(), boost)
	return s.each(func(_ int, d segmenttest.Doc) float32 {
		own := slices.DeleteFunc(slices.Clone(rest[:len(d.Objects)]), func(score float32) bool { return score == miss })
		if rest = rest[len(d.Objects):]; len(own) == 0 {
			return miss
		}
		sum := 0.0
		for _, score := range own {
			sum += float64(score)
		}
		return []float32{float32(sum / float64(len(own))), slices.Max(own), slices.Min(own), float32(sum), 0}[q.Mode]
	})
}

func (s *scan) positional(q Positional, boost float32) []float32 {
	var words []string
	text := proximity.Text{Positions: func(word int, dst []uint32) []uint32 {
		for at, own := range words {
			for _, term := range q.Words[word].Terms {
				if own == string(term) {
					dst = append(dst, uint32(at))
				}
			}
		}
		return dst
	}}
	frequency := func(own []string) (freq float32) {
		words = own
		for _, span := range text.Find(q.Rule) {
			freq = float32(float64(freq) + 1/float64([]int{1 + span.Gaps, max(span.End-span.Start+2-proximity.Extent(q.Rule), 1)}[btoi(q.Field == "")]))
		}
		return freq
	}
	field := q.Words[0].Field
	freqs := s.among(s.occurrences(field, slices.Concat(q.Words[0].Terms, q.Words[1].Terms, q.Words[2].Terms)...), field, frequency)
	if q.Field != "" {
		terms := slices.CompactFunc(slices.SortedFunc(slices.Values(q.Scored[0].Terms), bytes.Compare), bytes.Equal)
		return s.bm25(q.Field, []PhraseTerm{{Term: terms[0], Or: terms[1:]}}, boost, freqs)
	}
	return s.each(func(i int, _ segmenttest.Doc) float32 {
		return []float32{miss, boost * (1 - 1/(1+freqs[i]))}[btoi(freqs[i] > 0)]
	})
}

// halve is the Judge of the random Custom queries.
func halve(_ uint32, score float32) (float32, bool, error) { return score/2 + 1, score != 1, nil }

func phraseFrequency(q Phrase, words []string) (freq float32) {
	if q.Slop > 0 {
		if slices.ContainsFunc(q.Terms, func(t PhraseTerm) bool { return !slices.ContainsFunc(words, t.is) }) {
			return 0
		}
		near := newSloppy(q)
		for i, t := range q.Terms {
			for position, word := range words {
				if t.is(word) {
					near.terms[i].positions = append(near.terms[i].positions, uint32(position))
				}
			}
		}
		return near.frequency()
	}
	for start := range words {
		freq += float32(btoi(!slices.ContainsFunc(q.Terms, func(t PhraseTerm) bool {
			return start+t.Pos >= len(words) || !t.is(words[start+t.Pos])
		})))
	}
	return freq
}

func (s *scan) scores(q Query, boost float32) []float32 {
	switch q := q.(type) {
	case All, None:
		return s.where(boost, func(int, segmenttest.Doc) bool { return q == All{} })
	case Boost:
		return s.scores(q.Query, boost*q.Factor)
	case Hint:
		return s.scores(q.Query, boost)
	case Constant:
		inner := s.scores(q.Query, 1)
		return s.where(boost, func(i int, _ segmenttest.Doc) bool { return inner[i] != miss })
	case Term:
		return s.bm25(q.Field, []PhraseTerm{{Term: q.Term}}, boost, s.occurrences(q.Field, q.Term))
	case Nested:
		return s.nested(q, boost)
	case Custom:
		inner := s.scores(q.Query, 1)
		return s.each(func(i int, _ segmenttest.Doc) float32 {
			score, ok, _ := halve(0, inner[i])
			return []float32{miss, score * boost}[btoi(ok && inner[i] != miss)]
		})
	case Synonym:
		commonest := slices.MaxFunc(q.Terms, func(a, b []byte) int {
			return int(s.docFreq[[2]string{q.Field, string(a)}]) - int(s.docFreq[[2]string{q.Field, string(b)}])
		})
		return s.bm25(q.Field, []PhraseTerm{{Term: commonest}}, boost, s.occurrences(q.Field, q.Terms...))
	case Positional:
		return s.positional(q, boost)
	case Combined:
		return s.combined(q, boost)
	case Phrase:
		holders := s.where(1, func(int, segmenttest.Doc) bool { return true })
		for _, t := range q.Terms {
			for i, n := range s.occurrences(q.Field, append([][]byte{t.Term}, t.Or...)...) {
				holders[i] *= n
			}
		}
		return s.bm25(q.Field, q.Terms, boost, s.among(holders, q.Field, func(words []string) float32 { return phraseFrequency(q, words) }))
	case Terms:
		return s.whereTerm(q.Field, boost, func(t []byte) bool {
			return slices.ContainsFunc(q.Terms, func(u []byte) bool { return bytes.Equal(t, u) })
		})
	case TermRange:
		return s.whereTerm(q.Field, boost, func(t []byte) bool { return Accepts(q, t) })
	case NumberRange:
		return s.whereNumber(q.Field, boost, func(v int64) bool { return v >= q.Min && v <= q.Max })
	case Numbers:
		return s.whereNumber(q.Field, boost, func(v int64) bool { return slices.Contains(q.Values, v) })
	case Exists:
		return s.where(boost, func(_ int, d segmenttest.Doc) bool { return d.Terms[q.Field] != nil || d.Numbers[q.Field] != nil })
	case IDs:
		return s.where(boost, func(_ int, d segmenttest.Doc) bool {
			return slices.ContainsFunc(q.IDs, func(id []byte) bool { return bytes.Equal(id, d.ID) })
		})
	case DisMax:
		counts, sums, best := s.sum(q.Queries, boost)
		return s.each(func(i int, _ segmenttest.Doc) float32 {
			return []float32{miss, float32(best[i] + float64(float64(q.TieBreaker)*(sums[i]-best[i])))}[min(1, counts[i])]
		})
	case Bool:
		must, mustSum, _ := s.sum(q.Must, boost)
		should, shouldSum, _ := s.sum(q.Should, boost)
		filter, _, _ := s.sum(q.Filter, boost)
		mustNot, _, _ := s.sum(q.MustNot, boost)
		required := len(q.Must) + len(q.Filter)
		if core, ok := q.hintedCore(); ok { // its sum is rounded only with the hints'
			_, mustSum, _ = s.sum(append(core.Must[:len(core.Must):len(core.Must)], core.Should...), boost)
		}
		return s.each(func(i int, _ segmenttest.Doc) float32 {
			if must[i]+filter[i] < required || mustNot[i] > 0 || should[i] < q.MinShould || required+should[i] == 0 {
				return miss
			}
			return float32(mustSum[i] + shouldSum[i])
		})
	}
	panic(q)
}

func sortValue(key SortKey, d segmenttest.Doc, score float32) SortValue {
	numbers, terms := d.Numbers[key.Field], d.Terms[key.Field]
	switch {
	case key.By == ByScore:
		return SortValue{Num: int64(math.Float32bits(score))}
	case key.By == ByOrder:
		return SortValue{Num: d.SeqNo}
	case len(numbers) > 1 && key.Reduce != nil:
		return SortValue{Num: key.Reduce(numbers)}
	case len(numbers) > 0:
		return SortValue{Num: numbers[btoi(key.Max)*(len(numbers)-1)]}
	case len(terms) > 0:
		return SortValue{Term: []byte(terms[btoi(key.Max)*(len(terms)-1)])}
	}
	return key.Missing
}

// search returns every live match, in the request's order.
func (s *scan) search(r *Request, deleted func(segmenttest.Doc) bool) (hits []Hit) {
	for i, score := range s.scores(r.Query, 1) {
		if d := s.docs[i]; score != miss && !deleted(d) {
			h := Hit{SeqNo: d.SeqNo, Score: score}
			for _, key := range r.Sort {
				h.Sort = append(h.Sort, sortValue(key, d, score))
			}
			hits = append(hits, h)
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int { return r.compare(&a, &b) })
	return hits
}
