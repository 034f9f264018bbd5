package aggs

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	pipelineRegistry["normalize"] = func(_ *Request, n *node, o *jsonx.Object) step {
		o.Required("method")
		l, method := parseNumberFormat(o), o.Choice("method", "rescale_0_1", "rescale_0_100", "percent_of_sum", "mean", "z-score", "softmax")
		s := series(n, o, "skip", func(p *piping, buckets []item, values []float64, _ []bool) {
			scale := normalizer(method, slices.DeleteFunc(slices.Clone(values), math.IsNaN))
			for i, b := range buckets {
				p.putValue(n, b, l, scale(values[i]))
			}
		})
		s.ordered = false
		return s
	}
}

// normalizer returns what puts one of some values in proportion to the rest.
func normalizer(method string, values []float64) func(float64) float64 {
	sum := func(of func(float64) float64) (total float64) {
		for _, f := range values {
			total += of(f)
		}
		return total
	}
	lo, hi := slices.Min(append(values, math.Inf(1))), slices.Max(append(values, math.Inf(-1)))
	total := sum(func(f float64) float64 { return f })
	mean := total / float64(len(values))
	from, unit := lo, hi-lo
	switch method {
	case "rescale_0_100":
		unit /= 100
	case "percent_of_sum":
		from, unit = 0, total
	case "mean":
		from = mean
	case "z-score":
		from, unit = mean, math.Sqrt(sum(func(f float64) float64 { return (f - mean) * (f - mean) })/float64(len(values)))
	case "softmax":
		raise := func(f float64) float64 { return math.Exp(f - hi) }
		unit = sum(raise)
		return func(f float64) float64 { return raise(f) / unit }
	}
	return func(f float64) float64 { return (f - from) / unit }
}
