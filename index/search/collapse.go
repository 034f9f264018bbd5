package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A collapse keeps the best hit for each value of a field.
type collapse struct {
	field string
	inner []groupHits
}

// groupHits is a list of inner hits to show of each group.
type groupHits struct {
	hits.Spec
	name     string
	collapse *collapse
}

func parseCollapse(v *jsonx.Value) (*collapse, error) {
	o := jsonx.NewObject("collapse", v)
	c := &collapse{field: o.RequiredString("field")}
	o.Int("max_concurrent_group_searches", 0) // it never changes an answer
	for _, item := range jsonx.List(o.Value("inner_hits")) {
		options := jsonx.NewObject("inner_hits", item)
		inner := groupHits{name: options.String("name", c.field)}
		inner.Read(options, 3)
		inner.DropScoreSort()
		options.Bool("ignore_unmapped", false) // only a nested path can be unmapped
		if v := options.Value("collapse"); v != nil {
			second := jsonx.NewObject("collapse", v)
			second.ErrorType = "x_content_parse_exception"
			inner.collapse = &collapse{field: second.RequiredString("field")}
			options.Fail(second.Finish())
		}
		if o.Fail(cmp.Or(options.Finish(), inner.Check())); slices.ContainsFunc(c.inner, func(other groupHits) bool { return other.name == inner.name }) {
			o.Fail(apierr.IllegalArgument("[inner_hits] already contains an entry for key [%s]", inner.name))
		}
		c.inner = append(c.inner, inner)
	}
	return c, o.Finish()
}

// collapsed finds the best hit of each of the best groups. It takes the best hits, and while those hold too few groups
// it asks again without the groups that it has, so the search can prune as any other does.
func (p *Plan) collapsed(ctx context.Context, r *match.Request, result *Result) error {
	want, all, seen := r.Size, r.Query, map[string]bool{}
	for r.Size *= 4; ; r.Size = max(r.Size, min(4*r.Size, 1<<15)) {
		found, err := match.Search(ctx, result.shard.Views, r)
		if err != nil {
			return err
		}
		before := len(seen)
		if before == 0 {
			result.Total, result.MaxScore = found.Total, found.MaxScore
		}
		for i := 0; i < len(found.Hits) && len(seen) < want; i++ {
			key, err := p.grouping.Key(&found.Hits[i])
			if err != nil {
				return err
			}
			if !seen[key] {
				seen[key], result.Hits, result.Groups = true, append(result.Hits, found.Hits[i]), append(result.Groups, key)
			}
		}
		if len(seen) == want || len(seen) == before || len(found.Hits) < r.Size {
			return nil
		}
		others := match.Bool{Must: []match.Query{match.All{}}, MustNot: []match.Query{p.grouping.Members(result.Groups)}}
		r.Query = filtered(all, match.Listed{Query: others})
		r.NewVisitor, r.CountUpTo = nil, 0
	}
}

// A Group is one list of inner hits of one collapsed hit.
type Group struct {
	Field, Key string
	List       int
	SortTypes  []hits.SortType
}

// Groups returns the inner hits that a page needs, hit by hit. mappings are those of the indices, if there are several.
func (r *Request) Groups(o *Outcome, mappings []*mapping.Mapping) (groups []Group, err error) {
	if r.collapse == nil {
		return nil, nil
	}
	types := make([][]hits.SortType, len(r.collapse.inner))
	for list := range types {
		for _, m := range mappings {
			if types[list], err = r.collapse.inner[list].Widen(types[list], m); err != nil {
				return nil, err
			}
		}
	}
	for _, pick := range o.Page {
		for list := range types {
			groups = append(groups, Group{r.collapse.field, o.Results[pick.Shard].Groups[pick.Hit], list, types[list]})
		}
	}
	return groups, nil
}

// within returns the search for a group's inner hits.
func (r *Request) within(g *Group) *Request {
	inner := &r.collapse.inner[g.List]
	return &Request{
		Spec: inner.Spec, collapse: inner.collapse, query: r.query, postFilter: r.postFilter, minScore: r.minScore,
		countUpTo: countAll, totalAsInt: r.totalAsInt,
	}
}

// addCollapsed adds the page's hits, each with its groups.
func (r *Request) addCollapsed(t *text, o *Outcome) error {
	groups := o.Groups
	for i, pick := range o.Page {
		if err := t.addHits(o, o.Page[i:i+1]); err != nil {
			return err
		}
		dst := t.last
		if o.Results[pick.Shard].HasInner {
			dst = dst[:len(dst)-len("}}")]
		} else {
			dst = append(dst[:len(dst)-len("}")], `,"inner_hits":{`...)
		}
		for list := range r.collapse.inner {
			dst = append(jsonx.Key(dst, r.collapse.inner[list].name), `{"hits":`...)
			dst, groups = append(append(dst, groups[0]...), '}'), groups[1:]
		}
		t.last = append(dst, "}}"...)
	}
	return nil
}
