package query

import (
	"cmp"
	"math"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	register("script_score", func(o *jsonx.Object, r *reader) clause {
		return withCommon(o, scriptScore{r.inner(o, o.Required("query")), readScript(o, "script"), readMinScore(o)})
	})
	functionParsers["script_score"] = func(o *jsonx.Object) function { return scriptFunction{readScript(o, "script")} }
}

// scriptScore matches what its query matches, and scores by a script.
type scriptScore struct {
	query    clause
	script   *script.Script
	minScore float32
}

func readMinScore(o *jsonx.Object) float32 { return float32(o.Float("min_score", math.Inf(-1))) }

func (q scriptScore) compile(s *scope) (match.Query, error) {
	inner, err := s.under(unboosted, q.query)
	if err = cmp.Or(err, s.expensive("[script score] queries")); err != nil {
		return nil, err
	}
	f, err := scriptFunction{q.script}.compile(s)
	if err != nil {
		return nil, err
	}
	factor := s.boost // min_score applies to the boosted score
	return match.Custom{Query: inner, NeedsScore: f.needsScore, Rejects: q.minScore > 0, Bind: func(l match.Leaf) (match.Judge, error) {
		compute := f.bind(l)
		return func(doc uint32, score float32) (float32, bool, error) {
			value, err := compute(doc, score)
			score = float32(min(value, math.MaxFloat32))
			return score, score*factor >= q.minScore, err
		}, nil
	}}, nil
}

// scriptFunction is the function of function_score that runs a script.
type scriptFunction struct{ script *script.Script }

func (f scriptFunction) compile(s *scope) (compiledFunction, error) {
	program, err := s.program(f.script, script.Score)
	if err != nil {
		return compiledFunction{}, err
	}
	return compiledFunction{needsScore: program.NeedsScore(), bind: func(l match.Leaf) computation {
		runner := runnerIn(l, program)
		l.Ahead(runner.Ahead)
		return func(doc uint32, score float32) (float64, error) {
			value, err := runner.Float(doc, score)
			if err == nil && !(value >= 0) {
				err = apierr.IllegalArgument("script_score script returned an invalid score [%s] for doc [%d]. Must be a non-negative score!",
					script.DoubleValue(value), doc)
			}
			return value, err
		}
	}}, nil
}
