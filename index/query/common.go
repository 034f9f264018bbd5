package query

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerOnField("common", []string{"query"}, func(field string, v value, o *jsonx.Object) clause {
		c := &cutoff{
			frequency: o.Float("cutoff_frequency", 0.01),
			all:       [2]bool{o.Choice("low_freq_operator", "or", "and") == "and", o.Choice("high_freq_operator", "or", "and") == "and"},
		}
		if both := o.Value("minimum_should_match"); both.GetObject() != nil {
			each := jsonx.NewObject("minimum_should_match", both)
			c.minShould = [2]minShould{readMinShouldAt(each, "low_freq"), readMinShouldAt(each, "high_freq")}
			o.Fail(each.Finish())
		} else {
			c.minShould[0] = readMinShould(o)
		}
		return &fullText{field, v, textOptions{analyzer: o.String("analyzer", ""), cutoff: c}}
	})
}

// A cutoff divides a text's terms into rare ones, which decide what matches, and common ones, which only add score.
type cutoff struct {
	frequency float64 // a number of documents, or below 1 a share of them
	all       [2]bool // for the rare terms and the common ones
	minShould [2]minShould
	plain     bool // it leaves a text with synonyms or phrases undivided
}

// readCutoff reads the cutoff_frequency of the match family, after its other options.
func (t *textOptions) readCutoff(o *jsonx.Object) {
	if o.Value("cutoff_frequency") != nil {
		t.cutoff = &cutoff{frequency: o.Float("cutoff_frequency", 0), all: [2]bool{t.all, t.all}, minShould: [2]minShould{t.minShould}, plain: true}
		if t.blended || t.fuzzy || t.unfinished {
			o.Fail(apierr.Parsing("[cutoff_frequency] is not supported with fuzziness, prefixes or [cross_fields]"))
		}
	}
}

// applies reports whether a text's words are to be divided. c may be nil.
func (c *cutoff) applies(words []match.Query) bool {
	return c != nil && len(words) > 1 && (!c.plain || !slices.ContainsFunc(words, func(q match.Query) bool { _, term := q.(match.Term); return !term }))
}

// divide makes the query of a text's words. Each synonym counts as a term of its own.
func (c *cutoff) divide(words []match.Query) match.Query {
	var terms []match.Query
	for _, word := range words {
		if stack, ok := word.(match.Synonym); ok {
			for _, term := range stack.Terms {
				terms = append(terms, match.Term{Field: stack.Field, Term: term})
			}
		} else {
			terms = append(terms, word)
		}
	}
	return Expansion{Outline: match.Bool{Should: terms}, Query: match.Rewrite(func(shard *match.Shard) (match.Query, error) {
		most := c.frequency
		if most < 1 {
			most = math.Ceil(most * float64(shard.Count()))
		}
		var rare, common []match.Query
		for _, q := range terms {
			if t, ok := q.(match.Term); ok && float64(shard.DocFreq(t.Field, t.Term)) > most {
				common = append(common, q)
			} else {
				rare = append(rare, q)
			}
		}
		switch {
		case rare == nil && c.minShould[1].of(len(common)) == 0:
			return match.Bool{Must: common}, nil
		case rare == nil:
			return c.join(1, common), nil
		}
		return match.Bool{Must: []match.Query{c.join(0, rare)}, Should: []match.Query{c.join(1, common)}}, nil
	})}
}

func (c *cutoff) join(group int, terms []match.Query) match.Query {
	if c.all[group] {
		return match.Bool{Must: terms}
	}
	return match.Bool{Should: terms, MinShould: c.minShould[group].of(len(terms))}
}
