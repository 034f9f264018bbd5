package query

import (
	"cmp"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	register("script", func(o *jsonx.Object, _ *reader) clause { return withCommon(o, scripted{readScript(o, "script")}) })
}

// scripted matches the documents for which a script gives true.
type scripted struct{ script *script.Script }

// readScript reads a script that must be there.
func readScript(o *jsonx.Object, key string) *script.Script {
	v := o.Required(key)
	if v == nil {
		return nil
	}
	parsed, err := script.Parse(v)
	o.Fail(err)
	return parsed
}

func (s *scope) program(source *script.Script, use script.Context) (*script.Program, error) {
	if err := s.count(1); err != nil {
		return nil, err
	}
	env := s.Scripts
	env.Mapping = s.Mapping
	return source.Compile(use, env)
}

// runnerIn binds a script to the segment that a Judge works on.
func runnerIn(l match.Leaf, program *script.Program) *script.Runner {
	if program.Erratic() {
		l.MarkErratic()
	}
	return program.Bind(l.Segment)
}

func (q scripted) compile(s *scope) (match.Query, error) {
	program, err := s.program(q.script, script.Filter)
	return satisfying(match.All{}, func(l match.Leaf) func(doc uint32) (bool, error) {
		runner := runnerIn(l, program)
		l.Ahead(runner.Ahead)
		return runner.Bool
	}), cmp.Or(s.expensive("[script] queries"), err)
}

// satisfying matches the documents among candidates that pass a test, with a score of 1.
func satisfying(candidates match.Query, bind func(l match.Leaf) func(doc uint32) (bool, error)) match.Query {
	return match.Constant{Query: match.Custom{Query: candidates, Rejects: true, Bind: func(l match.Leaf) (match.Judge, error) {
		test := bind(l)
		return func(doc uint32, _ float32) (float32, bool, error) {
			ok, err := test(doc)
			return 1, ok, err
		}, nil
	}}}
}
