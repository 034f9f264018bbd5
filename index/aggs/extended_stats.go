package aggs

import (
	"math"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerMetric("extended_stats", func(r *Request, n *node, o *jsonx.Object) kind {
		return &extendedStats{source: r.parseSource(n.typ, o, needsNumbers), sigma: parseSigma(n, o)}
	})
}

// extendedStats is stats with the spread of the values. Its Sums hold that of their squares, and what rounding took from it.
type extendedStats struct {
	source *source
	sigma  float64
}

func parseSigma(n *node, o *jsonx.Object) float64 {
	sigma := o.Float("sigma", 2)
	if sigma < 0 {
		badOption(o, "[sigma] must be greater than or equal to 0. Found [%s] in [%s]", appendDouble(nil, sigma), n.name)
	}
	return sigma
}

func (a *extendedStats) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	return func(s *scope) []result {
		v, results := source.open(s), make([]result, s.slots)
		var all [][]tally
		summaries := summariesOf(tallyUp(s, v, func() sink {
			squares := make([]tally, s.slots)
			all = append(all, squares)
			return func(b *batch, numbers *vector) { addSquares(squares, v.field, b, numbers) }
		}), v.field)
		for slot := range results {
			squares := &all[0][slot]
			for _, other := range all[1:] {
				squares.merge(&other[slot])
			}
			results[slot] = result{Summary: &summaries[slot], Sums: []float64{squares.total(), squares.rest()}}
		}
		return results
	}, err
}

// addSquares adds the square of each value to its slot's sum.
func addSquares(sums []tally, field *mapping.Field, b *batch, numbers *vector) {
	const exactTo = 1 << 22 // a block's squares of such integers add up without rounding
	switch quick := b.alike && numbers.near(); {
	case quick && field.Type == mapping.Float:
		sums[b.slots[0]].addFloat(kernel.SumSquares(numbers.offs, uint32(numbers.lo), true))
	case quick && !field.Floating() && numbers.lo > -exactTo && numbers.hi < exactTo:
		sums[b.slots[0]].addFloat(kernel.SumSquares(numbers.offs, uint32(numbers.lo), false))
	default:
		for i, slot := range b.slots {
			f := field.Float(numbers.at(i))
			sums[slot].addFloat(float64(f * f))
		}
	}
}

// total returns the sum of the floats.
func (t *tally) total() float64 {
	if math.IsNaN(t.lost) { // it is NaN once the sum has overflowed
		return t.sum
	}
	return t.sum + t.lost
}

// sumOf adds up the i-th of the parts' Sums.
func sumOf(parts []*result, i int) (sum float64) {
	for _, p := range parts {
		if p.Sums != nil {
			sum += p.Sums[i]
		}
	}
	return sum
}

// A figure is a named number.
type figure struct {
	name  string
	value float64
}

// spread returns the figures of extended_stats after the count, and those of its std_deviation_bounds.
func spread(s summary, squares, sigma float64) (figures, bounds []figure) {
	n := float64(s.Count)
	avg, around := s.Sum/n, squares-s.Sum*s.Sum/n
	population, sample := max(0, around/n), max(0, around/(n-1))
	if s.Count == 0 {
		s.Min, s.Max, squares = math.NaN(), math.NaN(), math.NaN()
	}
	wide, wider := float64(math.Sqrt(population)*sigma), float64(math.Sqrt(sample)*sigma)
	figures = []figure{
		{"min", s.Min}, {"max", s.Max}, {"avg", avg}, {"sum", s.Sum}, {"sum_of_squares", squares},
		{"variance", population}, {"variance_population", population}, {"variance_sampling", sample},
		{"std_deviation", math.Sqrt(population)}, {"std_deviation_population", math.Sqrt(population)}, {"std_deviation_sampling", math.Sqrt(sample)},
	}
	return figures, []figure{
		{"upper", avg + wide}, {"lower", avg - wide}, {"upper_population", avg + wide}, {"lower_population", avg - wide},
		{"upper_sampling", avg + wider}, {"lower_sampling", avg - wider},
	}
}

// spreadFigure returns one number of extended_stats by the name that it has in a path.
func spreadFigure(s summary, squares, sigma float64, name string) (float64, bool) {
	figures, bounds := spread(s, squares, sigma)
	for _, f := range bounds {
		figures = append(figures, figure{"std_" + f.name, f.value})
	}
	for _, f := range append(figures, figure{"count", float64(s.Count)}) {
		if f.name == name {
			return f.value, true
		}
	}
	return 0, false
}

func (a *extendedStats) measure(name string) measure {
	if _, ok := spreadFigure(summary{}, 0, 0, name); !ok {
		return nil
	}
	return func(parts []*result) float64 {
		f, _ := spreadFigure(mergeSummaries(parts), sumOf(parts, 0), a.sigma, name)
		return f
	}
}

func (a *extendedStats) typedName(*writer) string { return "extended_stats" }

func (a *extendedStats) write(w *writer, parts []*result) error {
	w.spread(&w.layouts[a.source.id], mergeSummaries(parts), sumOf(parts, 0), a.sigma)
	return nil
}

func (w *writer) spread(l *layout, s summary, squares, sigma float64) {
	figures, bounds := spread(s, squares, sigma)
	write := func(figures []figure, text bool) {
		for _, f := range figures {
			switch {
			case text:
				w.string(f.name, w.format(l, fraction(f.value)))
			case s.Count == 0:
				w.metric(f.name, &layout{}, f.value)
			default:
				w.value(f.name, l, fraction(f.value))
			}
		}
	}
	w.integer("count", s.Count)
	write(figures, false)
	w.raw(`,"std_deviation_bounds":{`)
	write(bounds, false)
	if w.raw("}"); s.Count > 0 && l.formatted() {
		for i := range figures {
			figures[i].name += "_as_string"
		}
		write(figures, true)
		w.raw(`,"std_deviation_bounds_as_string":{`)
		write(bounds, true)
		w.raw("}")
	}
}
