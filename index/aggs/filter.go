package aggs

import (
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerBuckets("filter", func(r *Request, n *node, o *jsonx.Object) kind {
		for range o.Rest() { // the whole body is the query
			continue
		}
		return &filter{single{n}, r.parseQuery(o, n.body)}
	})
	registerBuckets("filters", parseFilters)
	registerBuckets("global", func(_ *Request, n *node, o *jsonx.Object) kind {
		if n.parent != nil {
			o.Fail(apierr.BadRequest(faultType, "Aggregation [%s] cannot have a global sub-aggregation [%s]. "+
				"Global aggregations can only be defined as top level aggregations", n.parent.name, n.name))
		}
		return global{single{n}}
	})
}

func (r *Request) parseQuery(o *jsonx.Object, v *jsonx.Value) query.Query {
	q, err := query.Parse(v)
	if o.Fail(err); err == nil {
		r.lookups = append(r.lookups, q.Lookups()...)
	}
	return q
}

// filter has one bucket: the documents that match a query.
type filter struct {
	single
	query query.Query
}

func (a *filter) bind(c *Collector) (pass, error) {
	return bindFilters(c, []query.Query{a.query}, false, a.subs)
}

func (a *filter) gauge(c *Collector, name string) (gauge, error) {
	if a.measure(name) == nil {
		return nil, nil
	}
	q, err := a.query.Compile(c.queryContext())
	return func(s *scope, each func(int, float64)) {
		for slot, n := range s.narrow(s.matchingOwn(q).sift(s.windows, true)).sizes {
			each(slot, float64(n))
		}
	}, err
}

func (c *Collector) compile(queries []query.Query) (compiled []match.Query, err error) {
	compiled = make([]match.Query, len(queries))
	for i := 0; i < len(queries) && err == nil; i++ {
		compiled[i], err = queries[i].Compile(c.queryContext())
	}
	return compiled, err
}

// bindFilters makes a bucket for each query, and with other one more for the documents that match none.
func bindFilters(c *Collector, queries []query.Query, other bool, nodes []*node) (pass, error) {
	compiled, err := c.compile(queries)
	if err != nil {
		return nil, err
	}
	if c.Shelf != nil && !match.Steady(compiled...) {
		c.unsteady++
	}
	subs, err := c.bind(nodes)
	return func(s *scope) (results []result) {
		rest := s.windows
		for _, q := range compiled {
			if s.docs == 0 {
				results = s.addBucket(results, subs)
				continue
			}
			set := s.matchingOwn(q)
			if results = s.narrow(set.sift(s.windows, true)).addBucket(results, subs); other {
				rest = set.sift(rest, false)
			}
		}
		if other {
			results = s.narrow(rest).addBucket(results, subs)
		}
		return results
	}, err
}

// filters has a bucket for each of its queries. A bucket's key is its place in names.
type filters struct {
	*node
	queries             []query.Query
	names               []string // the other bucket's is last
	named, keyed, other bool
}

func (r *Request) readFilters(n *node, o *jsonx.Object) *filters {
	a, v := &filters{node: n}, o.Value("filters")
	items := jsonx.List(v)
	if a.named = v != nil && v.Type() == fastjson.TypeObject; a.named {
		members, byName := newOptions("filters", v), map[string]*jsonx.Value{}
		for name, item := range members.Rest() {
			a.names, byName[name] = append(a.names, name), item
		}
		o.Fail(members.Finish())
		slices.SortFunc(a.names, strings.Compare)
		items = nil
		for _, name := range a.names {
			items = append(items, byName[name])
		}
	} else {
		a.names = make([]string, len(items))
	}
	for _, item := range items {
		a.queries = append(a.queries, r.parseQuery(o, item))
	}
	if len(items) == 0 {
		o.Fail(apierr.IllegalArgument("[filters] cannot be empty."))
	}
	return a
}

func parseFilters(r *Request, n *node, o *jsonx.Object) kind {
	a := r.readFilters(n, o)
	a.keyed, a.other = o.Bool("keyed", true) && a.named, o.Bool("other_bucket", o.Value("other_bucket_key") != nil)
	if name := o.String("other_bucket_key", "_other_"); a.other {
		a.names = append(a.names, name)
	}
	return a
}

func (a *filters) bind(c *Collector) (pass, error) { return bindFilters(c, a.queries, a.other, a.subs) }

func (a *filters) typedName(*writer) string { return a.typ }

func (a *filters) write(w *writer, parts []*result) error {
	return w.listed(a.node, parts, len(a.names), a.keyed, func(i int) {
		if w.openNamed(a.keyed, []byte(a.names[i])); a.named && !a.keyed {
			w.string("key", []byte(a.names[i]))
		}
	})
}

// global has one bucket: every document, whatever the query.
type global struct{ single }

func (a global) bind(c *Collector) (pass, error) {
	c.global = true
	subs, err := c.bind(a.subs)
	c.global = false
	return func(s *scope) []result {
		all := s.liveScope()
		if c.Within != nil {
			all = all.narrow(all.matching(c.Within).sift(all.windows, true))
		}
		return all.addBucket(nil, subs)
	}, err
}
