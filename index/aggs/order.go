package aggs

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A measure merges an aggregation's results into the one number that orders its parent's buckets. NaN sorts last.
// It leaves the results as they are.
type measure func(parts []*result) float64

// A measurable aggregation can order its parent's buckets.
type measurable interface {
	// measure returns the named number, or the only one if name is empty. It returns nil if there is no such number.
	measure(name string) measure
}

// A gauge shows a measure of each slot of a scope, without making results.
type gauge func(s *scope, each func(slot int, value float64))

// A gauged aggregation may have a gauge for a measure, given the rest of its path; if not, that is nil.
type gauged interface {
	gauge(c *Collector, name string) (gauge, error)
}

type orderBy uint8

const (
	byKey orderBy = iota
	byCount
	bySub
)

type criterion struct {
	by      orderBy
	desc    bool
	sub     int // which sub-aggregation measure reads
	measure measure
	gauge   func(c *Collector) (gauge, error) // nil unless the sub-aggregation is gauged
}

// An order sorts buckets. Its last criterion, and no other, is the key.
type order []criterion

// parseOrder reads the option "order" of n.
func parseOrder(n *node, o *jsonx.Object, fallback ...criterion) order {
	var list order
	for _, item := range jsonx.List(o.Value("order")) {
		paths := newOptions("order", item)
		for path := range paths.Rest() {
			c := criterion{desc: paths.Choice(path, "asc", "desc") == "desc"}
			switch path {
			case "_key", "_term", "_time":
			case "_count":
				c.by = byCount
			default:
				c.by = bySub
				if c.sub, c.measure = findMeasure(n, path); c.measure == nil {
					o.Fail(apierr.IllegalArgument("Invalid aggregation order path [%s] in [%s]. It must name a sub-aggregation "+
						"that has one value or one bucket, or one value of a metric such as [stats.avg]", path, n.name))
				} else if sub, ok := n.subs[c.sub].kind.(gauged); ok {
					name := strings.Trim(strings.TrimPrefix(path, n.subs[c.sub].name), ".[]")
					c.gauge = func(c *Collector) (gauge, error) { return sub.gauge(c, name) }
				}
			}
			list = append(list, c)
		}
		o.Fail(paths.Finish())
	}
	if len(list) == 0 {
		list = fallback
	}
	list = append(list, criterion{by: byKey})
	return list[:1+slices.IndexFunc(list, func(c criterion) bool { return c.by == byKey })]
}

// findMeasure follows a path such as a>b.avg or p[99.9] down from n. It returns nil if that leads nowhere.
func findMeasure(n *node, path string) (sub int, m measure) {
	if i := slices.IndexFunc(n.subs, func(child *node) bool { return child.name == path }); i >= 0 {
		return i, measureOf(n.subs[i], "")
	}
	for i, child := range n.subs {
		rest, ok := strings.CutPrefix(path, child.name)
		if !ok {
			continue
		}
		switch {
		case rest[0] == '.':
			m = measureOf(child, rest[1:])
		case rest[0] == '[' && strings.HasSuffix(rest, "]"):
			m = measureOf(child, rest[1:len(rest)-1])
		case rest[0] == '>' && child.isSingle():
			m = measureWithin(child, rest[1:])
		}
		if m != nil {
			return i, m
		}
	}
	return 0, nil
}

func measureOf(n *node, name string) measure {
	if m, ok := n.kind.(measurable); ok {
		return m.measure(name)
	}
	return nil
}

// measureWithin follows a path down from an aggregation that has one bucket.
func measureWithin(n *node, path string) measure {
	sub, inner := findMeasure(n, path)
	if inner == nil {
		return nil
	}
	return func(parts []*result) float64 { return inner(appendSubs(nil, onlyBucket(parts).parts, sub)) }
}

// bindGauges returns the gauge of each criterion that is a sub-aggregation, given the passes of those.
func (o order) bindGauges(c *Collector, subs []pass) (gauges []gauge, err error) {
	if !o.usesSubs() {
		return nil, nil
	}
	gauges = make([]gauge, len(o))
	for i := 0; i < len(o) && err == nil; i++ {
		by := &o[i]
		if by.gauge != nil {
			gauges[i], err = by.gauge(c)
		}
		if by.by == bySub && gauges[i] == nil {
			gauges[i] = func(s *scope, each func(int, float64)) {
				results, part := subs[by.sub](s), make([]*result, 1)
				for slot := range results {
					part[0] = &results[slot]
					each(slot, by.measure(part))
				}
			}
		}
	}
	return gauges, err
}

func (o order) usesSubs() bool {
	return slices.ContainsFunc(o, func(c criterion) bool { return c.by == bySub })
}

func (o order) mostFirst() bool { return o[0].by == byCount && o[0].desc }

// compare orders two buckets, given how their keys and counts compare, and their measures for each criterion.
func (o order) compare(keys, counts int, a, b []float64) int {
	for i, c := range o {
		sign := keys
		switch c.by {
		case byCount:
			sign = counts
		case bySub:
			if sign = cmp.Compare(a[i], b[i]); sign != 0 && (math.IsNaN(a[i]) || math.IsNaN(b[i])) {
				return -sign
			}
		}
		if sign != 0 && c.desc {
			return -sign
		}
		if sign != 0 {
			return sign
		}
	}
	return 0
}

// sort puts buckets, which come in the order of their keys, in this order.
func (o order) sort(buckets []merged) {
	if o[0].by == byKey {
		if o[0].desc {
			slices.Reverse(buckets)
		}
		return
	}
	if o.usesSubs() {
		var parts []*result
		for i := range buckets {
			b := &buckets[i]
			b.measures = make([]float64, len(o))
			for j, c := range o {
				if c.by == bySub {
					parts = appendSubs(parts[:0], b.parts, c.sub)
					b.measures[j] = c.measure(parts)
				}
			}
		}
	}
	slices.SortFunc(buckets, func(a, b merged) int {
		return o.compare(compareKeys(a.key, b.key), cmp.Compare(a.count, b.count), a.measures, b.measures)
	})
}
