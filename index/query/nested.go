package query

import (
	"cmp"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("nested", parseNested) }

// nested matches documents that have a nested object which matches a query.
type nested struct {
	path           string
	query          clause
	mode           match.ScoreMode
	ignoreUnmapped bool
	innerHits      *InnerHits // its Name and Options
}

var nestedModes = map[string]match.ScoreMode{
	"avg": match.ScoreAvg, "sum": match.ScoreSum, "max": match.ScoreMax, "min": match.ScoreMin, "none": match.ScoreNone,
}

func parseNested(o *jsonx.Object, r *reader) clause {
	q := &nested{
		path: o.RequiredString("path"), query: r.inner(o, o.Required("query")), ignoreUnmapped: o.Bool("ignore_unmapped", false),
		mode: nestedModes[o.Choice("score_mode", "avg", "sum", "max", "min", "none")],
	}
	if v := o.Value("inner_hits"); v != nil {
		options := jsonx.NewObject("inner_hits", v)
		q.innerHits = &InnerHits{Name: cmp.Or(options.String("name", ""), q.path)}
		options.Bool("ignore_unmapped", false) // the query's own decides
		var arena fastjson.Arena
		rest := arena.NewObject()
		for key, v := range options.Rest() {
			rest.Set(key, v)
		}
		q.innerHits.Options = rest.MarshalTo(nil)
		o.Fail(options.Finish())
	}
	return withCommon(o, q)
}

func (q *nested) compile(s *scope) (match.Query, error) {
	if err := s.expensive("[joining] queries"); err != nil {
		return nil, err
	}
	chain, err := s.chainTo(q.path)
	if chain == nil {
		if q.ignoreUnmapped && !s.Mapping.IsObject(q.path) {
			return match.None{}, nil
		}
		return nil, err
	}
	outer, outerParts := s.Context, s.parts
	inner := *outer
	inner.Nested, s.Context, s.parts = q.path, &inner, Parts{}
	err = s.compileWhole(q.query)
	found := s.parts
	if s.Context, s.parts = outer, outerParts; err != nil {
		return nil, err
	}
	if q.innerHits != nil {
		err = s.addInnerHits(InnerHits{Name: q.innerHits.Name, Options: q.innerHits.Options, Path: q.path, Chain: chain, Parts: found})
	}
	for i := 0; i < len(found.InnerHits) && q.innerHits == nil && err == nil; i++ { // they are shown on the enclosing hit
		deeper := found.InnerHits[i]
		deeper.Chain = slices.Concat(chain, deeper.Chain)
		err = s.addInnerHits(deeper)
	}
	return match.Nested{Path: chain, Query: found.Query, Mode: q.mode}, err
}

func (s *scope) addInnerHits(hits InnerHits) error {
	if slices.ContainsFunc(s.parts.InnerHits, func(earlier InnerHits) bool { return earlier.Name == hits.Name }) {
		return apierr.IllegalArgument("[inner_hits] already contains an entry for key [%s]", hits.Name)
	}
	s.parts.InnerHits = append(s.parts.InnerHits, hits)
	return nil
}

// chainTo returns the nested paths that lead from the documents in scope down to path.
func (s *scope) chainTo(path string) ([]string, error) {
	chain := s.Mapping.NestedChain(path)
	switch {
	case !s.Mapping.IsObject(path):
		return nil, apierr.IllegalArgument("[nested] failed to find nested object under path [%.200s]", path)
	case len(chain) == 0 || chain[len(chain)-1] != path:
		return nil, apierr.IllegalArgument("[nested] nested object under path [%s] is not of nested type", path)
	}
	from := slices.Index(chain[:len(chain)-1], s.Nested) + 1
	if from == 0 && s.Nested != "" {
		return nil, apierr.IllegalArgument("[nested] path [%s] is not inside [%s], which the query is already within", path, s.Nested)
	}
	return chain[from:], nil
}
