package query

import (
	"math"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("terms_set", parseTermsSet) }

// termsSet matches documents whose field holds enough of some values. Each document may say how many are enough.
type termsSet struct {
	field       string
	values      []value
	minShould   minShould
	countField  string
	countScript *script.Script
}

func parseTermsSet(outer *jsonx.Object, _ *reader) clause {
	field, body := onlyField(outer, "terms_set")
	o := jsonx.NewObject("terms_set", body)
	q := &termsSet{field: field, minShould: readMinShould(o), countField: o.String("minimum_should_match_field", "")}
	for _, v := range jsonx.List(o.Required("terms")) {
		q.values = append(q.values, readValue(o, "terms_set", v))
	}
	if o.Value("minimum_should_match_script") != nil {
		q.countScript = readScript(o, "minimum_should_match_script")
	}
	if byField, byScript := q.countField != "", q.countScript != nil; byField && byScript || (byField || byScript) == (q.minShould != nil) {
		o.Fail(apierr.IllegalArgument("[terms_set] needs exactly one of [minimum_should_match], [minimum_should_match_field] " +
			"and [minimum_should_match_script]"))
	}
	c := withCommon(o, q)
	outer.Fail(o.Finish())
	return c
}

func (q *termsSet) compile(s *scope) (match.Query, error) {
	return s.onField(q.field, func(f *mapping.Field) (match.Query, error) {
		either := match.Bool{Should: make([]match.Query, len(q.values))}
		counting := match.Bool{Should: make([]match.Query, len(q.values))} // its score is the number of values held
		err := s.count(len(q.values))
		for i := 0; i < len(q.values) && err == nil; i++ {
			either.Should[i], err = s.equal(f, q.values[i], nil)
			counting.Should[i] = match.Constant{Query: either.Should[i]}
		}
		if err != nil || q.minShould != nil {
			return q.minShould.apply(either), err
		}
		bindNeeded, invariant, err := q.needed(s)
		if invariant { // a script that fails does so below, if a document matches
			if least, err := bindNeeded(match.Leaf{})(0, 0); err == nil && !math.IsNaN(least) {
				either.MinShould = int(min(max(least, 1), float64(len(q.values)+1)))
				return either, nil
			}
		}
		return match.Custom{Query: either, Also: []match.Query{counting}, NeedsScore: true, Rejects: true, Bind: func(l match.Leaf) (match.Judge, error) {
			needed := bindNeeded(l)
			return func(doc uint32, score float32) (float32, bool, error) {
				held, _ := l.Probe(0, doc)
				least, err := needed(doc, 0)
				return score, float64(held) >= math.Trunc(least), err
			}, nil
		}}, err
	})
}

// needed returns the function that says how many values a document must hold, and whether all get one answer.
func (q *termsSet) needed(s *scope) (_ func(l match.Leaf) computation, invariant bool, _ error) {
	if q.countScript != nil {
		program, err := s.program(q.countScript, script.Filter)
		return func(l match.Leaf) computation {
			runner := runnerIn(l, program)
			runner.SetParam("num_terms", script.LongValue(int64(len(q.values))))
			return runner.Float
		}, err == nil && program.Invariant(), err
	}
	f, err := s.numberColumn(q.countField, "terms_set")
	if f == nil && err == nil {
		err = apierr.BadRequest(shardError, "failed to find minimum_should_match field [%s]", q.countField)
	}
	return func(l match.Leaf) computation {
		column := openColumn(l, f)
		return func(doc uint32, _ float32) (float64, error) {
			if values := column.values(doc); len(values) > 0 {
				return f.Float(values[0]), nil
			}
			return math.Inf(1), nil
		}
	}, false, err
}
