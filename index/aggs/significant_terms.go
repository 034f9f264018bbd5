package aggs

import (
	"cmp"
	"slices"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerBuckets("significant_terms", func(r *Request, n *node, o *jsonx.Object) kind {
		o.Choice("execution_hint", "global_ordinals", "map")
		return parseSignificant(r, n, o)
	})
}

func parseSignificant(r *Request, n *node, o *jsonx.Object) *significant {
	a := &significant{terms: terms{
		node: n, source: r.parseSource(n.typ, o, needsKeys), filter: parseTermFilter(o), size: atLeast(o, n, "size", 1, 10),
		minCount: atLeast(o, n, "min_doc_count", 0, 3), shardMinCount: atLeast(o, n, "shard_min_doc_count", 0, 0),
	}}
	a.shardSize = max(a.size, atLeast(o, n, "shard_size", 1, 3*a.size+20))
	a.background, a.score = r.parseQuery(o, o.Value("background_filter")), parseHeuristic(o)
	return a
}

// significant keeps the values that are much more common in its documents than in the background. A result's Sums are
// the sizes of the two, and after a bucket's Subs comes one whose Other is its count in the background.
type significant struct {
	terms
	background query.Query
	score      heuristic
}

func (a *significant) bind(c *Collector) (pass, error) {
	source, accepts, err := a.bindSource(c)
	if err != nil {
		return nil, err
	}
	if source.Type == mapping.Double {
		return nil, apierr.IllegalArgument("[significant_terms] does not support the floating point field [%s]", a.source.field)
	}
	background, err := a.background.Compile(c.queryContext())
	if err != nil {
		return nil, err
	}
	subs, err := c.bind(a.subs)
	return func(s *scope) []result { return a.collect(s, source, accepts, background, subs) }, err
}

func (a *significant) collect(s *scope, source *boundSource, accepts func(key) bool, background match.Query, subs []pass) []result {
	live := s.liveScope().unweighted()
	k := source.open(live).distinctValues()
	all := live
	if _, unfiltered := background.(match.All); !unfiltered {
		all = live.narrow(s.matching(background).sift(live.windows, true))
	}
	everywhere, g := all.group(k), s.group(k)
	defer everywhere.free()
	defer g.free()
	usual := everywhere.lookup(s.Collector)
	var cells []cell
	type scored struct {
		cell
		score float64
	}
	for slot, size := range s.sizes {
		best := shortlist[scored]{size: a.shardSize, compare: func(x, y scored) int { return cmp.Or(cmp.Compare(y.score, x.score), cmp.Compare(x.key, y.key)) }}
		g.each(slot, new(uint32(max(a.shardMinCount, 1))), func(c cell) {
			if accepts == nil || accepts(k.name(c.key)) {
				best.offer(scored{c, a.score(float64(c.count), float64(size), float64(usual(c.key)), float64(all.total))})
			}
		})
		s.keep(len(best.sorted()), false)
		for _, c := range best.sorted() {
			cells = append(cells, c.cell)
		}
	}
	results := s.buckets(k, cells, subs, false)
	for slot := range results {
		r := &results[slot]
		r.Sums = []float64{float64(s.sizes[slot]), float64(all.total)}
		for i := range r.Buckets {
			r.Buckets[i].Subs, cells = append(slices.Clip(r.Buckets[i].Subs), result{Other: int64(usual(cells[0].key))}), cells[1:]
		}
	}
	return results
}

func (a *significant) typedName(w *writer) string { return "sig" + a.terms.typedName(w) }

func (a *significant) write(w *writer, parts []*result) error {
	l, size, total := &w.layouts[a.source.id], sumOf(parts, 0), sumOf(parts, 1)
	var buckets []merged
	for _, b := range mergeBuckets(parts, compareKeys) {
		var everywhere float64
		for _, part := range b.parts {
			everywhere += float64(part.Subs[len(a.subs)].Other)
		}
		if score := a.score(float64(b.count), size, everywhere, total); score > 0 && b.count >= int64(a.minCount) {
			b.measures = []float64{score, everywhere}
			buckets = append(buckets, b)
		}
	}
	slices.SortStableFunc(buckets, func(x, y merged) int { return cmp.Compare(y.measures[0], x.measures[0]) })
	w.integer("doc_count", int64(size))
	w.integer("bg_count", int64(total))
	return w.list(a.node, buckets[:min(len(buckets), a.size)], false, func(i int) {
		w.openItem()
		w.termKey(l, *buckets[i].key)
		w.value("score", l, fraction(buckets[i].measures[0]))
		w.integer("bg_count", int64(buckets[i].measures[1]))
	})
}
