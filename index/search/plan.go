package search

import (
	"cmp"
	"slices"

	"github.com/sinan-search/sinan/index/derived"
	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/apierr"
)

// A Scope is what all shards of one search have in common, beside the request. It is plain data.
type Scope struct {
	Now       int64              `cbor:"1,keyasint"`            // milliseconds since 1970
	OneShard  bool               `cbor:"2,keyasint,omitempty"`  // whether the search covers a single shard
	SortTypes []hits.SortType    `cbor:"3,keyasint,omitempty"`  // see Request.Widen
	Fetched   query.Fetched      `cbor:"4,keyasint,omitempty"`  // the request's Lookups, each with its index named
	Boosts    map[string]float32 `cbor:"5,keyasint,omitempty"`  // by index
	Stats     *Stats             `cbor:"6,keyasint,omitempty"`  // of all shards, to score by
	Subject   string             `cbor:"7,keyasint,omitempty"`  // the id of the document to explain
	Filters   []Filter           `cbor:"20,keyasint,omitempty"` // in order of index
	Form      hits.Form          `cbor:"22,keyasint,omitempty"` // of the hits that Fetch writes
	MaySkip   bool               `cbor:"40,keyasint,omitempty"` // a shard that cannot match need not be searched

	MaxBuckets int  `cbor:"30,keyasint,omitempty"` // search.max_buckets; the default if zero
	Frugal     bool `cbor:"31,keyasint,omitempty"` // search.allow_expensive_queries is false

	Census *Census `cbor:"32,keyasint,omitempty"` // what to find in place of hits

	Demands []byte `cbor:"57,keyasint,omitempty"` // what aggregations must add in a further round: see Request.Aggregate

	// The rest change the request: see Request.Vary.
	Survey     bool    `cbor:"8,keyasint,omitempty"`  // find only each shard's Stats
	TotalOrder bool    `cbor:"9,keyasint,omitempty"`  // end the sort with _shard_doc
	Cursor     *Cursor `cbor:"10,keyasint,omitempty"` // find a later page of a scroll
	Group      *Group  `cbor:"11,keyasint,omitempty"` // find inner hits of a collapse
	MaxSize    int     `cbor:"23,keyasint,omitempty"` // unless zero, find no more hits than this
}

// Widen makes the scope's sort types fit one more index. A search of several indices calls it for each.
func (r *Request) Widen(scope *Scope, m *mapping.Mapping) (err error) {
	if m, err = m.WithRuntime(r.runtime); err == nil {
		scope.SortTypes, err = r.Spec.Widen(scope.SortTypes, m)
	}
	return err
}

// Vary returns the request that shards are to run under a scope.
func (r *Request) Vary(scope *Scope) (*Request, error) {
	if !scope.Survey && !scope.TotalOrder && scope.Cursor == nil && scope.Group == nil && scope.MaxSize == 0 {
		return r, r.checkAfter()
	}
	v := *r
	if scope.MaxSize > 0 {
		v.Size = min(v.Size, scope.MaxSize)
	}
	switch {
	case scope.Survey:
		v.aggs, v.Timeout = nil, 0
	case scope.Group != nil:
		return r.within(scope.Group), nil
	case scope.Cursor != nil:
		v.aggs = nil
	}
	if n := len(r.Sort); scope.TotalOrder && n > 0 && r.collapse == nil && r.Sort[n-1].Field != hits.ShardDoc && len(r.after) != n {
		v.Sort = append(r.Sort[:n:n], hits.NewSort(hits.ShardDoc))
	}
	return &v, v.checkAfter()
}

// Settings are the index settings that a search depends on. The zero value holds the defaults.
type Settings struct {
	MaxWindow, MaxRescoreWindow, MaxSlices int
	Hits                                   hits.Limits
	Order                                  []hits.Sort // index.sort
	Query                                  query.Settings
}

// An Index is what a search needs to know of an index.
type Index struct {
	Name    string
	Mapping *mapping.Mapping
	Aliases func(pattern string) bool // see query.Context
	Shards  int
	Scripts script.Env
	Settings
}

// A Plan is a request compiled for one index. Its shards may share it.
type Plan struct {
	request *Request
	scope   Scope
	context query.Context
	shards  int
	runtime *derived.Fields

	within    match.Query // what the index's Filter lets the search see, or nil
	matches   match.Query // what aggregations see
	filter    match.Query // what narrows that to the hits, or nil
	after     []match.SortValue
	hits      *hits.Plan
	grouping  *hits.Grouping
	rescorers []match.Query
	ties      []match.SortKey // see inIndexOrder
}

// Bind compiles the request for an index.
func (r *Request) Bind(index Index, scope Scope) (*Plan, error) {
	if err := r.checkLimits(&index.Settings); err != nil {
		return nil, err
	}
	m, err := index.Mapping.WithRuntime(r.runtime)
	if err != nil {
		return nil, err
	}
	runtime, err := derived.CompileIn(m, index.Scripts)
	if err != nil {
		return nil, err
	}
	p := &Plan{request: r, scope: scope, shards: index.Shards, runtime: runtime, context: query.Context{
		Mapping: m, Index: index.Name, Aliased: index.Aliases, Now: scope.Now, Scripts: index.Scripts, Settings: index.Query,
		Fetched: fetchedFor(index.Name, scope.Fetched), Frugal: scope.Frugal,
	}}
	parts, err := p.bindQueries()
	if err != nil {
		return nil, err
	}
	if scope.Group != nil {
		scope.SortTypes = scope.Group.SortTypes
	}
	if p.hits, err = r.Spec.Bind(&p.context, parts, index.Hits, scope.SortTypes); err != nil {
		return nil, err
	}
	if r.rescore != nil {
		p.hits.Rescored = p.explainRescoring
	}
	if r.collapse != nil {
		if p.grouping, err = p.hits.Group(r.collapse.field); err != nil {
			return nil, err
		}
	}
	if p.ties, err = hits.Keys(index.Order, &p.context); err != nil {
		return nil, err
	}
	p.after, err = p.hits.After(r.after)
	return p, err
}

// fetchedFor adds the documents of an index under the lookups that name none.
func fetchedFor(index string, all query.Fetched) query.Fetched {
	if len(all) == 0 {
		return nil
	}
	fetched := query.Fetched{}
	for lookup, source := range all {
		if fetched[lookup] = source; lookup.Index == index {
			lookup.Index = ""
			fetched[lookup] = source
		}
	}
	return fetched
}

// bindQueries compiles the request's queries, and returns what the hits report on.
func (p *Plan) bindQueries() (parts query.Parts, err error) {
	r := p.request
	if parts, err = r.query.CompileParts(&p.context); err != nil {
		return parts, err
	}
	if boost, ok := p.scope.Boosts[p.context.Index]; ok {
		parts.Query = match.Boost{Query: parts.Query, Factor: boost}
	}
	if p.within, err = p.bindFilter(); err != nil {
		return parts, err
	}
	if p.matches = filtered(parts.Query, p.within); p.scope.Subject != "" {
		parts.Query = p.matches // only there, so that a filter's terms are not highlighted
	}
	if r.minScore != nil {
		least := *r.minScore
		judge := func(_ uint32, score float32) (float32, bool, error) { return score, score >= least, nil }
		p.matches = match.Custom{
			Query: p.matches, NeedsScore: true, Rejects: true, Least: float64(least), Ceiling: func(match.Leaf) float64 { return 1 },
			Bind: func(match.Leaf) (match.Judge, error) { return judge, nil },
		}
	}
	also := func(q query.Query) match.Query {
		more, fault := q.CompileParts(&p.context)
		parts.Named, parts.InnerHits, err = appendNew(parts.Named, more.Named), append(parts.InnerHits, more.InnerHits...), cmp.Or(err, fault)
		return more.Query
	}
	if r.postFilter != nil {
		p.filter = also(r.postFilter)
	}
	for _, rescore := range r.rescore {
		p.rescorers = append(p.rescorers, also(rescore.query))
	}
	if group := p.scope.Group; group != nil && err == nil {
		grouping, fault := hits.NewGrouping(p.context.Mapping, group.Field)
		if err = fault; err == nil {
			p.matches = filtered(p.matches, grouping.Members([]string{group.Key}))
		}
	}
	return parts, err
}

func appendNew(named, more []query.Named) []query.Named {
	for _, n := range more {
		if !slices.ContainsFunc(named, func(old query.Named) bool { return old.Name == n.Name }) {
			named = append(named, n)
		}
	}
	return named
}

// filtered narrows a query by a filter, which may be nil.
func filtered(q, filter match.Query) match.Query {
	if filter == nil {
		return q
	}
	return match.Bool{Must: []match.Query{q}, Filter: []match.Query{filter}}
}

func (r *Request) checkLimits(s *Settings) error {
	switch limit := cmp.Or(s.MaxWindow, 10000); {
	case r.From+r.Size <= limit:
	case r.Scroll != "":
		return apierr.IllegalArgument("Batch size is too large, size must be less than or equal to: [%d] but was [%d]. Scroll batch sizes cost "+
			"as much memory as result windows so they are controlled by the [index.max_result_window] index level setting.", limit, r.Size)
	default:
		return apierr.IllegalArgument("Result window is too large, from + size must be less than or equal to: [%d] but was [%d]. "+
			"See the scroll api for a more efficient way to request large data sets. "+
			"Or page with [search_after], or raise the [index.max_result_window] setting.", limit, r.From+r.Size)
	}
	for _, rescore := range r.rescore {
		if limit := cmp.Or(s.MaxRescoreWindow, s.MaxWindow, 10000); rescore.window > limit {
			return apierr.IllegalArgument("Rescore window [%d] is too large. It must be less than [%d]. "+
				"This limit can be set by changing the [index.max_rescore_window] index level setting.", rescore.window, limit)
		}
	}
	if r.collapse != nil {
		for _, inner := range r.collapse.inner {
			if err := inner.CheckInner(inner.name, s.Hits); err != nil {
				return err
			}
		}
	}
	if r.slice != nil {
		return hits.CheckLimit("The number of slices is too large. It must", r.slice.max, cmp.Or(s.MaxSlices, 1024), "index.max_slices_per_scroll")
	}
	return nil
}

// Describe returns the compiled query as text.
func (p *Plan) Describe() string { return match.Describe(p.matches) }
