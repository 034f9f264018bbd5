package query

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/sinan-search/sinan/analysis"
	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// maxTextBytes bounds what one clause analyses. More than this is nearly always more than maxClauses words.
const maxTextBytes = 1 << 20

// textOptions say how the full-text queries read their text.
type textOptions struct {
	analyzer   string // empty for each field's own
	all        bool   // every word is required
	minShould  minShould
	phrase     bool
	unfinished bool // the last word is a prefix
	blended    bool // the fields that share an analyzer count as one
	slop       int
	fuzzy      bool
	fuzzyOptions
	loosePaths bool // a synonym of several words need not be a phrase
	lenient    bool
	emptyIsAll bool // what a text without terms matches
	zone       *time.Location
	cutoff     *cutoff
}

// readTextOptions reads what the whole match family shares.
func readTextOptions(o *jsonx.Object) textOptions {
	return textOptions{analyzer: o.String("analyzer", ""), emptyIsAll: o.Choice("zero_terms_query", "none", "all") == "all"}
}

// readWordOptions adds what match, match_bool_prefix and multi_match share.
func (t *textOptions) readWordOptions(o *jsonx.Object) {
	t.all = o.Choice("operator", "or", "and") == "and"
	t.minShould = readMinShould(o)
	t.lenient = o.Bool("lenient", false)
	t.fuzzy = o.Value("fuzziness") != nil
	t.fuzzyOptions = readFuzzyOptions(o, fuzzyKeys{"prefix_length", "max_expansions", "fuzzy_transpositions", "fuzzy_rewrite"})
	t.loosePaths = !o.Bool("auto_generate_synonyms_phrase_query", true)
}

// analyzer returns the analyzer of a name, or nil for an empty one.
func (s *scope) analyzer(name string) (analysis.Analyzer, error) {
	if name == "" {
		return nil, nil
	}
	registry := s.Mapping.Analysis()
	a, ok := registry.Analyzer(name)
	if !ok {
		s.refused = apierr.BadRequest(shardError, "analyzer [%.100s] not found; the analyzers are %s", name, strings.Join(registry.Names(), ", "))
	}
	return a, s.refused
}

// analyzerFor returns what reads the text for a field, or nil if the text is a single value.
func (t *textOptions) analyzerFor(s *scope, f *mapping.Field) (analysis.Analyzer, error) {
	a, err := s.analyzer(t.analyzer)
	switch a = analysis.Searching(f.Analyzer, a); {
	case f.Kind == document.Text && t.phrase:
		return cmp.Or(a, f.QuoteAnalyzer), err
	case f.Kind == document.Text:
		return cmp.Or(a, f.SearchAnalyzer), err
	case f.SplitQueries && !t.phrase:
		return cmp.Or(a, analysis.Whitespace), err
	}
	return a, err
}

func (s *scope) checkLength(text string) error {
	if len(text) > maxTextBytes {
		s.refused = apierr.IllegalArgument("the text of a query is longer than %d bytes", maxTextBytes)
	}
	return s.refused
}

// search matches a text in a field. It returns nil if the text has no terms.
func (t *textOptions) search(s *scope, f *mapping.Field, v value) (match.Query, error) {
	analyzer, err := t.analyzerFor(s, f)
	if err != nil {
		return nil, err
	}
	if f.Declared == mapping.SearchAsYouType && t.phrase && t.slop == 0 && t.analyzer == "" && s.checkLength(v.text) == nil {
		if phrases, _ := analysis.ReadPhrases(analyzer, []byte(v.text)); len(phrases) == 1 && !t.unfinished {
			f = s.shingled(f, phrases[0])
			analyzer = f.QuoteAnalyzer
		}
	}
	return t.read(s, analyzer, &fieldSpeller{t, s, f}, v)
}

// shingled returns the sub-field of a search_as_you_type field whose shingles score a phrase: the longest that fit it.
func (s *scope) shingled(f *mapping.Field, phrase analysis.Word) *mapping.Field {
	if len(phrase) == 0 || phrase[len(phrase)-1].Pos-phrase[0].Pos != len(phrase)-1 { // no shingle spans a gap
		return f
	}
	for size := min(len(phrase), 4); size > 1; size-- {
		if sub := s.Mapping.Field(f.Name + "._" + strconv.Itoa(size) + "gram"); sub != nil {
			return sub
		}
	}
	return f
}

// A speller makes the queries for the parts of an analysed text, in one field or across several.
type speller interface {
	// value matches text that is not analysed.
	value(v value, unfinished bool) (match.Query, error)
	// word matches a term with its synonyms, or a phrase. If it is unfinished, its last term is a prefix.
	word(w analysis.Word, slop int, unfinished bool) (match.Query, error)
	// extra matches a term that only adds score. It may return nil.
	extra(term []byte) match.Query
}

func (t *textOptions) read(s *scope, analyzer analysis.Analyzer, sp speller, v value) (match.Query, error) {
	if analyzer == nil {
		return sp.value(v, t.unfinished)
	}
	if err := s.checkLength(v.text); err != nil {
		return nil, err
	}
	text := []byte(v.text)
	if t.phrase {
		return t.readPhrase(s, analyzer, sp, text)
	}
	reading := analysis.ReadMatch(analyzer, text)
	if reading.Overflow {
		return nil, s.count(maxClauses)
	}
	if err := s.count(max(len(reading.Words)-1, 0)); err != nil { // the field has counted one
		return nil, err
	}
	words := make([]match.Query, len(reading.Words))
	for i, word := range reading.Words {
		unfinished := t.unfinished && i == len(words)-1 && endsInToken(analyzer, text)
		var err error
		if reading.Paths != nil && reading.Paths[i] != nil {
			words[i], err = t.readPaths(s, sp, reading.Paths[i], unfinished)
		} else {
			words[i], err = sp.word(word, 0, unfinished)
		}
		if err != nil {
			return nil, err
		}
	}
	if one, ok := sp.(*fieldSpeller); ok && t.fuzzy && (t.all || t.minShould != nil) {
		if err := t.forgivePieces(s, one.field, string(analysis.Normalize(analyzer, text)), reading.Words, words); err != nil {
			return nil, err
		}
	}
	var hints []match.Query
	for _, extra := range reading.Extras {
		if q := sp.extra(extra.Term); q != nil {
			hints = append(hints, match.Hint{Query: boost(q, extra.Weight)})
		}
	}
	if t.cutoff.applies(words) {
		return withHints(t.cutoff.divide(words), hints), nil
	}
	q := t.combine(words)
	if reading.Paths != nil && len(words) == 1 { // its paths are not words for minimum_should_match to count
		q = t.join(words)
	}
	return t.minShould.apply(withHints(q, hints)), nil
}

// endsInToken reports whether nothing, not even a space, follows the last token of a text.
func endsInToken(analyzer analysis.Analyzer, text []byte) bool {
	var stream analysis.Stream
	analyzer.Index(text, &stream)
	return len(stream.Tokens) > 0 && int(stream.Tokens[len(stream.Tokens)-1].End) == len(text)
}

// readPaths matches any of the ways to spell one word.
func (t *textOptions) readPaths(s *scope, sp speller, paths []analysis.Word, unfinished bool) (match.Query, error) {
	unfinished = unfinished && !t.loosePaths
	if one, ok := sp.(*fieldSpeller); ok && unfinished { // even a path of one term ends as a phrase does
		options := *t
		options.phrase, sp = true, &fieldSpeller{&options, s, one.field}
	}
	either := make([]match.Query, len(paths))
	err := s.count(len(paths) - 1)
	for i := 0; i < len(paths) && err == nil; i++ {
		path := paths[i]
		if !t.loosePaths || len(path) == 1 {
			either[i], err = sp.word(path, 0, unfinished)
			continue
		}
		all := make([]match.Query, len(path))
		err = s.count(len(path) - 1)
		for k := 0; k < len(path) && err == nil; k++ {
			all[k], err = sp.word(path[k:k+1], 0, false)
		}
		either[i] = match.Bool{Must: all}
	}
	return match.Bool{Should: either}, err
}

func (t *textOptions) readPhrase(s *scope, analyzer analysis.Analyzer, sp speller, text []byte) (match.Query, error) {
	if t.slop > 0 {
		analyzer = analysis.Sloppy(analyzer)
	}
	phrases, ok := analysis.ReadPhrases(analyzer, text)
	switch {
	case !ok:
		return nil, s.count(maxClauses)
	case len(phrases) == 0:
		return nil, nil
	case len(phrases) == 1:
		return sp.word(phrases[0], t.slop, t.unfinished)
	}
	either := make([]match.Query, len(phrases))
	err := s.count(len(phrases) - 1)
	for i := 0; i < len(phrases) && err == nil; i++ {
		either[i], err = sp.word(phrases[i], t.slop, t.unfinished)
	}
	alternatives, ok := asAlternatives(either)
	switch {
	case !ok || t.slop > 0:
		return match.Boost{Query: match.Bool{Should: either}, Factor: 1}, err // it stays one clause
	case t.unfinished:
		return openAlternatives(alternatives, match.Bool{Should: either}, t.expansions), err
	}
	return alternatives, err
}

// asAlternatives joins plain terms and phrases of one field. It reports false if there is anything else.
func asAlternatives(either []match.Query) (a match.Alternatives, ok bool) {
	for _, q := range either {
		switch q := q.(type) {
		case match.Term:
			a.Phrases = append(a.Phrases, match.Phrase{Field: q.Field, Terms: []match.PhraseTerm{{Term: q.Term}}})
		case match.Phrase:
			a.Phrases = append(a.Phrases, q)
		case OpenPhrase:
			a.Phrases = append(a.Phrases, q.Phrase)
		default:
			return a, false
		}
	}
	return a, true
}

// combine joins words by the operator. It returns nil for none.
func (t *textOptions) combine(words []match.Query) match.Query {
	switch len(words) {
	case 0:
		return nil
	case 1:
		return words[0]
	}
	return t.join(words)
}

func (t *textOptions) join(words []match.Query) match.Query {
	if t.all {
		return match.Bool{Must: words}
	}
	return match.Bool{Should: words}
}

// searchField is search for a field by name, with the options for faults and empty texts applied.
func (t *textOptions) searchField(s *scope, field string, v value) (match.Query, error) {
	q, err := s.onField(field, func(f *mapping.Field) (match.Query, error) { return t.search(s, f, v) })
	return t.settle(s, q, err)
}

func (t *textOptions) settle(s *scope, q match.Query, err error) (match.Query, error) {
	if q == nil && err == nil && t.emptyIsAll {
		return match.All{}, nil
	}
	return s.forgive(t.lenient, q, err)
}

// orNone makes a query without terms match nothing.
func orNone(q match.Query, err error) (match.Query, error) {
	if q == nil {
		return match.None{}, err
	}
	return q, err
}

// withHints adds queries that only raise the scores of what q matches.
func withHints(q match.Query, hints []match.Query) match.Query {
	if len(hints) == 0 || q == nil {
		return q
	}
	return match.Bool{Must: []match.Query{q}, Should: hints}
}

// splitHints undoes withHints.
func splitHints(q match.Query) (core match.Query, hints []match.Query) {
	if b, ok := q.(match.Bool); ok && len(b.Should) > 0 {
		if _, ok := b.Should[0].(match.Hint); ok {
			return b.Must[0], b.Should
		}
	}
	return q, nil
}
