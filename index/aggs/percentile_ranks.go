package aggs

import (
	"math"
	"slices"
	"strconv"

	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerMetric("percentile_ranks", func(r *Request, n *node, o *jsonx.Object) kind {
		a := &percentileRanks{source: r.parseSource(n.typ, o, needsNumbers), keyed: o.Bool("keyed", true)}
		a.hdr = parseDigest(n, o)
		for _, text := range o.Strings("values") {
			f, err := parseFloat(text)
			a.values = append(a.values, f)
			o.Fail(err)
		}
		if len(a.values) == 0 {
			badOption(o, "[values] must not be empty: [%s]", n.name)
		}
		slices.Sort(a.values)
		a.values = slices.Compact(a.values)
		return a
	})
}

// percentileRanks is the percentage of a field's values that lie below given ones; those that are equal count half.
// Its Sums are how many lie below each, and last how many there are.
type percentileRanks struct {
	source *source
	values []float64 // ascending
	keyed  bool
	hdr    *hdr // if set, those that are equal count in full
}

func (a *percentileRanks) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	return func(s *scope) []result {
		v, results := source.open(s), make([]result, s.slots)
		s.reserve(8 * s.slots * len(a.values))
		g := s.group(v.keyer(a.bins(v), false))
		defer g.free()
		for slot := range results {
			sums := make([]float64, len(a.values)+1)
			g.each(slot, new(uint32(1)), func(c cell) {
				if at, n := c.key/2, float64(c.count); c.key%2 == 1 && a.hdr == nil {
					sums[at] += n / 2
					sums[at+1] += n / 2
				} else {
					sums[at] += n
				}
			})
			for i := range a.values {
				sums[i+1] += sums[i]
			}
			results[slot].Sums = sums
		}
		return results
	}, err
}

// bins puts the numbers that equal the i-th value in bin 2i+1, and those between it and the one before in bin 2i.
func (a *percentileRanks) bins(v *values) *bins {
	edges := make([]int64, 0, 2*len(a.values))
	for _, value := range a.values {
		for _, bound := range [2]float64{value, math.Nextafter(value, math.Inf(1))} {
			if v.field.Float(v.hi) >= bound {
				edges = append(edges, firstWhere(v.lo, v.hi, func(n int64) bool { return v.field.Float(n) >= bound }))
			}
		}
	}
	return edgeBins(edges)
}

func (a *percentileRanks) rank(parts []*result, i int) float64 {
	if total := sumOf(parts, len(a.values)); total > 0 {
		return sumOf(parts, i) / total * 100
	}
	return math.NaN()
}

func (a *percentileRanks) measure(name string) measure {
	value, err := strconv.ParseFloat(name, 64)
	if name == "" && len(a.values) == 1 {
		value, err = a.values[0], nil
	}
	i := slices.Index(a.values, value)
	if err != nil || i < 0 {
		return nil
	}
	return func(parts []*result) float64 { return a.rank(parts, i) }
}

func (a *percentileRanks) typedName(*writer) string { return a.hdr.method() + "_percentile_ranks" }

func (a *percentileRanks) write(w *writer, parts []*result) error {
	ranks := make([]float64, len(a.values))
	for i := range ranks {
		ranks[i] = a.rank(parts, i)
	}
	w.table(&layout{decimal: w.layouts[a.source.id].decimal}, a.keyed, a.values, ranks)
	return nil
}
