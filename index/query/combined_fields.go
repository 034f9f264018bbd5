package query

import (
	"github.com/sinan-search/sinan/analysis"
	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("combined_fields", parseCombinedFields) }

// combinedFields looks for a text in several text fields, and scores as if they were one.
type combinedFields struct {
	text   value
	fields []weightedField
	textOptions
}

func parseCombinedFields(o *jsonx.Object, _ *reader) clause {
	q := &combinedFields{readValue(o, "combined_fields", o.Required("query")), readFields(o, "combined_fields").named, textOptions{
		all: o.Choice("operator", "or", "and") == "and", minShould: readMinShould(o),
		emptyIsAll: o.Choice("zero_terms_query", "none", "all") == "all", loosePaths: !o.Bool("auto_generate_synonyms_phrase_query", true),
	}}
	if len(q.fields) == 0 {
		o.Fail(apierr.IllegalArgument("In [combined_fields] query, at least one field must be provided"))
	}
	for _, f := range q.fields {
		if f.boost < 1 {
			o.Fail(apierr.IllegalArgument("[combined_fields] requires field boosts to be >= 1.0"))
		}
	}
	return withCommon(o, q)
}

func (q *combinedFields) compile(s *scope) (match.Query, error) {
	sp := &combiner{}
	for _, w := range s.expand(q.fields) {
		switch f, err := s.field(w.name); {
		case err != nil:
			return nil, err
		case f == nil:
		case f.Kind != document.Text || f.Declared == mapping.MatchOnlyText:
			return nil, apierr.IllegalArgument("Field [%s] of type [%s] does not support [combined_fields] queries", f.Name, f.Declared)
		case sp.analyzer != nil && sp.analyzer != f.SearchAnalyzer:
			return nil, apierr.IllegalArgument("All fields in [combined_fields] query must have the same search analyzer")
		default:
			sp.analyzer, sp.names = f.SearchAnalyzer, append(sp.names, f.Name)
			sp.fields, sp.boosts = append(sp.fields, fieldSpeller{&q.textOptions, s, f}), append(sp.boosts, w.boost)
		}
	}
	if sp.analyzer == nil {
		return match.None{}, nil
	}
	compiled, err := q.read(s, sp.analyzer, sp, q.text)
	return orNone(q.settle(s, compiled, err))
}

// A combiner spells terms in the sum of some fields. It leaves phrases to the best of them.
type combiner struct {
	blend
	names []string
}

func (c *combiner) word(w analysis.Word, slop int, unfinished bool) (match.Query, error) {
	if len(w) > 1 {
		return c.blend.word(w, slop, unfinished)
	}
	terms := stacked(w[0])
	return match.Combined{Fields: c.names, Weights: c.boosts, Terms: terms}, c.fields[0].scope.count(len(c.names)*len(terms) - 1)
}

func (c *combiner) extra(term []byte) match.Query {
	return match.Combined{Fields: c.names, Weights: c.boosts, Terms: [][]byte{term}}
}
