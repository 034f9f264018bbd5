package suggest

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/analysis"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query/pattern"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

const maxWords = 256

// A corrector finds indexed terms that are spelled nearly like a word.
type corrector struct {
	order                        suggestion
	mode                         string
	edits, prefix, shortest      int
	hanPrefix, hanShortest       int
	accuracy, maxFreq, leastFreq float64
}

func readCorrector(o *jsonx.Object) corrector {
	o.Choice("string_distance", "internal")
	between(o, "max_inspections", 5, 0, math.MaxInt32) // every term is inspected
	return corrector{
		order: suggestion{byFrequency: o.Choice("sort", "score", "frequency") == "frequency"},
		mode:  o.Choice("suggest_mode", "missing", "popular", "always"), edits: between(o, "max_edits", 2, 1, 2),
		prefix: between(o, "prefix_length", 1, 0, math.MaxInt32), shortest: between(o, "min_word_length", 4, 1, math.MaxInt32),
		hanPrefix: o.Int("prefix_length", 0), hanShortest: o.Int("min_word_length", 2),
		accuracy: o.Float("accuracy", 0.5), maxFreq: o.Float("max_term_freq", 0.01), leastFreq: o.Float("min_doc_freq", 0),
	}
}

// similar returns the n best corrections of a word.
func (c corrector) similar(j *job, field, word string, n int) (options []Option) {
	docs := 0.0
	for _, v := range j.Views {
		docs += float64(v.Live)
	}
	run, freq := []rune(word), float64(j.count(field, word, false))
	han := j.hanField(field, word)
	if han != nil {
		freq, c.shortest = float64(j.docsWith(han, run)), c.hanShortest
	}
	most, above := c.maxFreq, c.leastFreq
	if most < 1 {
		most = math.Ceil(most * docs)
	}
	if above < 1 {
		above = math.Floor(above*docs) - 1
	}
	if c.mode == "popular" {
		above = max(above, freq)
	}
	if len(run) < c.shortest || c.mode == "missing" && freq > 0 || freq > most || j.ctx.Err() != nil {
		return nil
	}
	if han != nil {
		return c.order.best(slices.DeleteFunc(c.similarHan(j, han, run), func(o Option) bool { return float64(o.Freq) <= above }), n)
	}
	near := pattern.NewFuzzy(word, c.edits, c.prefix, true)
	terms := match.Prefix(field, near.Prefix())
	terms.Accept = near
	for term, docFreq := range match.NewShard(j.Views).Keeping(j.Filters).Terms(terms) {
		if score := near.Similarity(term); string(term) != word && score >= float32(c.accuracy) {
			options = append(options, Option{Text: string(term), Score: score, Freq: int(docFreq)})
		}
	}
	return c.order.best(slices.DeleteFunc(options, func(o Option) bool { return float64(o.Freq) <= max(above, 0) }), n)
}

func (j *job) analyse(text string) (*analysis.Stream, error) {
	s, read := new(analysis.Stream), analysis.Words
	if j.inRuns() {
		read = analysis.Runs
	}
	if read(j.analyzer, []byte(text), s); len(s.Tokens) > maxWords {
		return nil, apierr.IllegalArgument("the text of a suggestion has more than %d tokens", maxWords)
	}
	return s, s.Err
}

func readTerm(s *suggestion, o *jsonx.Object) {
	c := readCorrector(o)
	s.byFrequency = c.order.byFrequency
	s.run = func(j *job) (entries []Entry, err error) {
		tokens, err := j.analyse(s.text)
		if err != nil {
			return nil, err
		}
		for _, t := range tokens.Tokens {
			word := string(tokens.Term(t))
			entries = append(entries, Entry{
				Text: word, Offset: analysis.Units([]byte(s.text[:t.Start])), Length: analysis.Units([]byte(s.text[t.Start:t.End])),
				Options: c.similar(j, j.field.Name, word, s.shardSize), Held: c.mode == "missing" && j.holdsHan(word),
			})
		}
		return entries, nil
	}
}
