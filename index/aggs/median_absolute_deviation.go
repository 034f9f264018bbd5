package aggs

import (
	"cmp"
	"math"
	"slices"

	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerMetric("median_absolute_deviation", func(r *Request, n *node, o *jsonx.Object) kind {
		compression := o.Float("compression", 1000)
		if compression <= 0 {
			badOption(o, "[compression] must be greater than 0. Found [%s] in [%s]", appendDouble(nil, compression), n.name)
		}
		o.Choice("execution_hint", "default", "high_accuracy")
		return &deviation{source: r.parseSource(n.typ, o, needsNumbers), points: int(min(max(compression, 1000), 1<<20))}
	})
}

// deviation is the median distance of a field's values from their median. The sketch of percentiles would not do: its
// error is relative to the values, which may dwarf their distances. So each point stands for an equal share of them.
type deviation struct {
	source *source
	points int
}

func (a *deviation) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	return func(s *scope) []result {
		v, results := source.open(s), make([]result, s.slots)
		g := s.group(v.keyer(nil, false))
		defer g.free()
		var cells []cell
		for slot := range results {
			cells = g.appendSorted(cells[:0], slot)
			p, share := &points{}, uint32(0)
			if len(cells) > a.points {
				share = s.sizes[slot] / uint32(a.points)
			}
			for _, c := range cells {
				if f, last := v.field.Float(c.key), len(p.Counts)-1; last >= 0 && p.Counts[last]+c.count <= share {
					p.Counts[last] += c.count
					p.Values[last] += (f - p.Values[last]) * float64(c.count) / float64(p.Counts[last])
				} else {
					p.Values, p.Counts = append(p.Values, f), append(p.Counts, c.count)
				}
			}
			s.reserve(12 * len(p.Values))
			results[slot].Points = p
		}
		return results
	}, err
}

func medianDeviation(parts []*result) float64 {
	all, median := poolPoints(parts), quantiles(parts, []float64{50})[0]
	nearest, distances := make([]int, len(all.Values)), &points{}
	for i := range nearest {
		nearest[i] = i
	}
	distance := func(i int) float64 { return math.Abs(all.Values[i] - median) }
	slices.SortFunc(nearest, func(i, j int) int { return cmp.Compare(distance(i), distance(j)) })
	for _, i := range nearest {
		distances.Values, distances.Counts = append(distances.Values, distance(i)), append(distances.Counts, all.Counts[i])
	}
	return quantiles([]*result{{Points: distances}}, []float64{50})[0]
}

func (a *deviation) measure(name string) measure {
	if name != "" && name != "value" {
		return nil
	}
	return medianDeviation
}

func (a *deviation) typedName(*writer) string { return "median_absolute_deviation" }

func (a *deviation) write(w *writer, parts []*result) error {
	w.metric("value", &w.layouts[a.source.id], medianDeviation(parts))
	return nil
}
