package aggs

import (
	"slices"
	"strconv"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerBuckets("auto_date_histogram", func(r *Request, n *node, o *jsonx.Object) kind {
		a := &autoDates{node: n, source: r.parseSource(n.typ, o, needsNumbers|needsDates|needsZone), target: atLeast(o, n, "buckets", 1, 10)}
		if a.target > MaxBuckets/30 {
			badOption(o, "buckets must be less than %d", MaxBuckets/30)
		}
		var units []string
		for _, s := range scales {
			units = append(units, s.unit)
		}
		a.finest = slices.Index(units, o.Choice("minimum_interval", units...))
		return a
	})
}

// scales are the calendar's units, each with the numbers of them that a bucket may span.
var scales = []struct {
	unit, letter string
	spans        []int
}{
	{"second", "s", []int{1, 5, 10, 30}}, {"minute", "m", []int{1, 5, 10, 30}}, {"hour", "h", []int{1, 3, 12}},
	{"day", "d", []int{1, 7}}, {"month", "M", []int{1, 3}}, {"year", "y", []int{1, 5, 10, 20, 50, 100}},
}

// autoDates is a date histogram with the shortest interval that gives no more than so many buckets.
// A shard makes buckets of single units, and its Sums hold their scale. The merge joins them.
type autoDates struct {
	*node
	source         *source
	target, finest int
}

func (a *autoDates) ruler(scale int) dateRuler {
	unit, _ := dates.ParseUnit(scales[scale].unit)
	return dateRuler{dates.Rounding{Unit: unit, Zone: a.source.zone}}
}

// fit returns the first scale from a given one that has few enough units from lo to hi, and their starts.
func (a *autoDates) fit(scale int, lo, hi int64) (int, []int64) {
	for ; ; scale++ {
		r, limit, last := a.ruler(scale), a.target*slices.Max(scales[scale].spans), scale == len(scales)-1
		if last {
			limit = MaxBuckets
		}
		var starts []int64
		for at := r.Round(instant(lo)); at <= hi && len(starts) <= limit; at = r.Next(at) {
			starts = append(starts, at)
		}
		if len(starts) <= limit {
			return scale, starts
		}
		if last {
			check(errTooManyBuckets(MaxBuckets))
		}
	}
}

func (a *autoDates) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	if err != nil {
		return nil, err
	}
	subs, err := c.bind(a.subs)
	return func(s *scope) []result {
		defer func(only bool) { c.Only = only }(c.Only)
		c.Only = false // even one shard's buckets are merged
		v, results, bySlot := source.open(s), make([]result, s.slots), make([][]cell, len(scales))
		spans := extremes(s, v, false)
		if s.route == nil {
			spans[0].Max = extremes(s, v, true)[0].Max
		}
		for slot, span := range spans {
			if span.Count > 0 {
				scale, _ := a.fit(a.finest, truncate(span.Min), truncate(span.Max))
				bySlot[scale] = append(bySlot[scale], cell{slot: uint32(slot), count: s.sizes[slot]})
			}
		}
		for scale, slots := range bySlot {
			if len(slots) == 0 {
				continue
			}
			sub, done := s.only(slots)
			h := &intervals{ruler: a.ruler(scale), minCount: 1}
			for i, r := range h.collect(sub, source, subs) {
				results[slots[i].slot] = result{Buckets: r.Buckets, Sums: []float64{float64(scale)}}
			}
			done()
		}
		return results
	}, err
}

func (a *autoDates) typedName(*writer) string { return a.typ }

func (a *autoDates) write(w *writer, parts []*result) error {
	scale, span, units := a.finest, 1, mergeBuckets(parts, compareKeys)
	for _, p := range parts {
		if p.Sums != nil {
			scale = max(scale, int(p.Sums[0]))
		}
	}
	var buckets []merged
	if len(units) > 0 {
		var starts []int64
		scale, starts = a.fit(scale, units[0].key.Num, units[len(units)-1].key.Num)
		for _, span = range scales[scale].spans {
			if len(starts) <= span*a.target {
				break
			}
		}
		for i := 0; i < len(starts); i += span {
			b := merged{key: new(integer(starts[i]))}
			for ; len(units) > 0 && (i+span >= len(starts) || units[0].key.Num < starts[i+span]); units = units[1:] {
				b.count, b.parts = b.count+units[0].count, append(b.parts, units[0].parts...)
			}
			buckets = append(buckets, b)
		}
	}
	l := &w.layouts[a.source.id]
	err := w.list(a.node, buckets, false, func(i int) {
		if w.openItem(); l.formatted() {
			w.string("key_as_string", w.format(l, *buckets[i].key))
		}
		w.value("key", l, *buckets[i].key)
	})
	w.string("interval", []byte(strconv.Itoa(span)+scales[scale].letter))
	return err
}
