package aggs

import (
	"slices"

	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerMetric("boxplot", func(r *Request, n *node, o *jsonx.Object) kind {
		o.Float("compression", 0) // the sketch needs no tuning
		o.Choice("execution_hint", "default", "high_accuracy")
		return boxplot{&percentiles{source: r.parseSource(n.typ, o, needsNumbers), percents: []float64{0, 25, 50, 75, 100}}}
	})
}

// boxplot is the quartiles, and the farthest values within one and a half times their distance from them.
type boxplot struct{ *percentiles }

var boxFigures = []string{"min", "q1", "q2", "q3", "max", "lower", "upper"}

func (a boxplot) figures(parts []*result) []float64 {
	f := a.values(parts, a.percents)
	reach, lower, upper := 1.5*(f[3]-f[1]), f[1], f[3]
	for _, value := range append([]float64{f[0], f[4]}, poolPoints(parts).Values...) {
		if value >= max(f[0], f[1]-reach) && value <= min(f[4], f[3]+reach) {
			lower, upper = min(lower, value), max(upper, value)
		}
	}
	return append(f, lower, upper)
}

func (a boxplot) measure(name string) measure {
	i := slices.Index(boxFigures, name)
	if i < 0 {
		return nil
	}
	return func(parts []*result) float64 { return a.figures(parts)[i] }
}

func (boxplot) typedName(*writer) string { return "boxplot" }

func (a boxplot) write(w *writer, parts []*result) error {
	for i, f := range a.figures(parts) {
		w.metric(boxFigures[i], &w.layouts[a.source.id], f)
	}
	return nil
}
