package aggs

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A ruler cuts a field's values into intervals, each named by where it starts.
type ruler interface {
	// bins returns the intervals of v's numbers, and the key of each, for a pass over so many documents.
	bins(v *values, docs int) (*bins, func(bin int64) key)
	// next returns the key after k.
	next(k key) key
	// bound reads one of extended_bounds or hard_bounds.
	bound(b *bound, source *boundSource, c *Collector) (float64, error)
	// extend returns the key that an extended bound calls for.
	extend(bound float64) key
	// outside returns -1 or 1 if the hard bounds rule out a key for being too low or too high, and else 0.
	outside(k key, lo, hi float64) int
}

// A bound is one end of a range as the user wrote it.
type bound struct {
	text   string
	number bool // it was a JSON number
}

func parseBound(o *jsonx.Object, key string) *bound {
	v := o.Value(key)
	if v == nil {
		return nil
	}
	_, err := v.Float64()
	return &bound{text: o.String(key, ""), number: err == nil}
}

// The places of an interval aggregation's bounds in its layout. Those that are not given are infinite.
const (
	extendedMin = iota
	extendedMax
	hardMin
	hardMax
)

// intervals is what histogram and date_histogram share: a bucket for each interval of a ruler.
type intervals struct {
	*node
	source   *source
	ruler    ruler
	order    order
	minCount int
	keyed    bool
	bounds   [4]*bound
}

func parseIntervals(n *node, o *jsonx.Object, source *source, ruler ruler) kind {
	source.ruler = ruler
	h := &intervals{
		node: n, source: source, ruler: ruler, order: parseOrder(n, o),
		minCount: atLeast(o, n, "min_doc_count", 0, 0), keyed: o.Bool("keyed", false),
	}
	for i, name := range []string{"extended_bounds", "hard_bounds"} {
		ends := newOptions(name, o.Value(name))
		h.bounds[2*i], h.bounds[2*i+1] = parseBound(ends, "min"), parseBound(ends, "max")
		o.Fail(ends.Finish())
	}
	return h
}

func (h *intervals) bind(c *Collector) (pass, error) {
	source, err := h.source.bind(c)
	if err != nil {
		return nil, err
	}
	if source.Bounds, err = h.bindBounds(c, source); err != nil {
		return nil, err
	}
	if _, ranged := source.derived.(*spanned); ranged && h.typ == "date_histogram" {
		source.Bounds[hardMax]++ // for ranges alone, Elasticsearch keeps the interval that starts at the bound
	}
	subs, err := c.bind(h.subs)
	return func(s *scope) []result { return h.collect(s, source, subs) }, err
}

func (h *intervals) bindBounds(c *Collector, source *boundSource) (bounds []float64, err error) {
	bounds = []float64{math.Inf(-1), math.Inf(1), math.Inf(-1), math.Inf(1)}
	for i, b := range h.bounds {
		if b == nil {
			continue
		}
		before := source.taint.Count()
		if bounds[i], err = h.ruler.bound(b, source, c); err != nil {
			return nil, err
		}
		if i <= extendedMax { // these change nothing that a shard finds
			c.unsteady -= source.taint.Count() - before
		}
	}
	switch {
	case bounds[extendedMin] > bounds[extendedMax]:
		err = apierr.IllegalArgument("[extended_bounds.min] cannot be greater than [extended_bounds.max] in [%s]", h.name)
	case bounds[hardMin] > bounds[hardMax]:
		err = apierr.IllegalArgument("[hard_bounds.min] cannot be greater than [hard_bounds.max] in [%s]", h.name)
	case h.bounds[extendedMin] != nil && bounds[extendedMin] < bounds[hardMin],
		h.bounds[extendedMax] != nil && bounds[extendedMax] > bounds[hardMax]:
		err = apierr.IllegalArgument("Extended bounds have to be inside hard bounds in [%s]", h.name)
	}
	return bounds, err
}

func (h *intervals) collect(s *scope, source *boundSource, subs []pass) []result {
	v := source.open(s)
	by, name := h.ruler.bins(v, s.docs)
	first, last := by.of(v.lo), by.of(v.hi)
	if h.bounds[hardMin] != nil || h.bounds[hardMax] != nil {
		side := func(bin int64) int { return h.ruler.outside(name(bin), source.Bounds[hardMin], source.Bounds[hardMax]) }
		lowest, highest := first, last
		first = firstWhere(lowest, highest, func(bin int64) bool { return side(bin) >= 0 })
		if last = firstWhere(first, highest, func(bin int64) bool { return side(bin) > 0 }); side(last) > 0 {
			last--
		}
		if side(first) != 0 {
			return make([]result, s.slots)
		}
		// All that is out of bounds falls into one bin on each side.
		by = by.clamp(max(first, lowest+1)-1, min(last, highest-1)+1)
	}
	k := v.keyer(by, true)
	k.name = name
	sure, limit := s.sure && h.minCount <= 1, math.MaxInt
	if sure {
		limit = s.MaxBuckets + 2*s.slots
	}
	g := s.groupUpTo(k, limit)
	defer g.free()
	var cells []cell
	for slot := range s.slots {
		start := len(cells)
		cells = g.appendSorted(cells, slot)
		cells = cells[:start+len(slices.DeleteFunc(cells[start:], func(c cell) bool {
			return c.key < first || c.key > last || s.Only && int(c.count) < h.minCount
		}))]
		s.keep(len(cells)-start, sure)
	}
	return s.buckets(k, cells, subs, sure)
}

// firstWhere returns the first number from lo to hi that passes a test which all later ones pass too, or else hi.
func firstWhere(lo, hi int64, test func(int64) bool) int64 {
	for lo < hi {
		if mid := lo + int64(uint64(hi-lo)/2); test(mid) {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo
}

func (h *intervals) typedName(*writer) string { return h.typ }

func (h *intervals) write(w *writer, parts []*result) error {
	l := &w.layouts[h.source.id]
	buckets := mergeBuckets(parts, compareKeys)
	if h.minCount == 0 {
		buckets = h.withEmpty(buckets, l.Bounds, w.MaxBuckets-w.buckets)
	} else {
		buckets = slices.DeleteFunc(buckets, func(b merged) bool { return b.count < int64(h.minCount) })
	}
	if err := w.addBuckets(len(buckets)); err != nil {
		return err
	}
	h.order.sort(buckets)
	end := w.openBuckets(h.keyed)
	for _, b := range buckets {
		var text []byte
		if h.keyed || l.formatted() {
			text = w.format(l, *b.key)
		}
		if w.openNamed(h.keyed, text); l.formatted() {
			w.string("key_as_string", text)
		}
		w.value("key", l, *b.key)
		w.integer("doc_count", b.count)
		if err := w.closeBucket(h.subs, b.parts); err != nil {
			return err
		}
	}
	w.raw(end)
	return nil
}

// withEmpty adds the empty buckets between the others and out to the extended bounds. It stops once past room.
func (h *intervals) withEmpty(buckets []merged, bounds []float64, room int) []merged {
	var from, to *key
	if len(buckets) > 0 {
		from, to = buckets[0].key, buckets[len(buckets)-1].key
	}
	if h.bounds[extendedMin] != nil {
		if k := h.ruler.extend(bounds[extendedMin]); from == nil || compareKeys(&k, from) < 0 {
			from = &k
		}
	}
	if h.bounds[extendedMax] != nil {
		if k := h.ruler.extend(bounds[extendedMax]); to == nil || compareKeys(&k, to) > 0 {
			to = &k
		}
	}
	if from == nil || to == nil {
		return nil
	}
	at, next := new(*from), new(h.ruler.next(*from))
	expected := len(buckets)
	if about := (to.float()-at.float())/(next.float()-at.float()) + 2; about > 0 {
		expected = max(expected, int(min(about, float64(room))))
	}
	all, keys := make([]merged, 0, expected), make([]key, 0, expected-len(buckets))
	for compareKeys(at, to) <= 0 && len(all) <= room {
		if len(buckets) > 0 && compareKeys(buckets[0].key, at) <= 0 {
			*at, all, buckets = *buckets[0].key, append(all, buckets[0]), buckets[1:]
		} else {
			keys = append(keys, *at)
			all = append(all, merged{key: &keys[len(keys)-1]})
		}
		if *next = h.ruler.next(*at); compareKeys(next, at) <= 0 { // the numbers here are too large to tell intervals apart
			if len(buckets) == 0 {
				break
			}
			*next = *buckets[0].key
		}
		at, next = next, at
	}
	return append(all, buckets...)
}
