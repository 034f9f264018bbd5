package aggs

import (
	"math"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// These pipelines run along the buckets of a histogram.
func init() {
	pipelineRegistry["derivative"] = parseDerivative
	pipelineRegistry["cumulative_sum"] = parseCumulativeSum
	pipelineRegistry["serial_diff"] = parseSerialDiff
	pipelineRegistry["moving_fn"] = parseMovingFunction
	pipelineRegistry["moving_avg"] = parseMovingAverage
}

// series returns a step that is given each bucket's value, which is NaN in a gap, and whether it has one at all.
func series(n *node, o *jsonx.Object, gaps string, run func(p *piping, buckets []item, values []float64, present []bool)) step {
	parseOnePath(n, o)
	return step{typedName: "simple_value", gaps: gaps, ordered: true, across: func(p *piping, buckets []item) ([]item, error) {
		values, present := make([]float64, len(buckets)), make([]bool, len(buckets))
		for i, b := range buckets {
			values[i], present[i] = n.step.readers[0](p, b.Value)
		}
		run(p, buckets, values, present)
		return buckets, nil
	}}
}

// unitMillis has the lengths of the calendar's units, on average.
var unitMillis = map[string]float64{
	"second": 1e3, "minute": 6e4, "hour": 36e5, "day": 864e5, "week": 6048e5, "1w": 6048e5,
	"month": 2629746e3, "1M": 2629746e3, "quarter": 7889238e3, "1q": 7889238e3, "year": 31556952e3, "1y": 31556952e3,
}

func parseDerivative(_ *Request, n *node, o *jsonx.Object) step {
	l, name := parseNumberFormat(o), o.String("unit", "")
	unit := unitMillis[name]
	if name != "" && unit == 0 {
		length, err := dates.ParseDuration("unit", name)
		o.Fail(err)
		unit = float64(length.Milliseconds())
	}
	s := series(n, o, parseGaps(o), func(p *piping, buckets []item, values []float64, present []bool) {
		for i := 1; i < len(buckets); i++ {
			if present[i] && present[i-1] {
				p.put(n, buckets[i], func() {
					change := values[i] - values[i-1]
					if p.finite("value", l, change); unit > 0 {
						p.finite("normalized_value", l, change/((buckets[i].GetFloat64("key")-buckets[i-1].GetFloat64("key"))/unit))
					}
				})
			}
		}
	})
	s.typedName = "derivative"
	return s
}

func parseCumulativeSum(_ *Request, n *node, o *jsonx.Object) step {
	l := parseNumberFormat(o)
	return series(n, o, "insert_zeros", func(p *piping, buckets []item, values []float64, present []bool) {
		sum := 0.0
		for i, b := range buckets {
			if present[i] {
				sum += values[i]
			}
			p.putValue(n, b, l, sum)
		}
	})
}

func parseSerialDiff(_ *Request, n *node, o *jsonx.Object) step {
	l, lag := parseNumberFormat(o), atLeast(o, n, "lag", 1, 1)
	return series(n, o, parseGaps(o), func(p *piping, buckets []item, values []float64, _ []bool) {
		for i := lag; i < len(buckets); i++ {
			if change := values[i] - values[i-lag]; !math.IsNaN(change) {
				p.putValue(n, buckets[i], l, change)
			}
		}
	})
}

func parseMovingFunction(r *Request, n *node, o *jsonx.Object) step {
	return moving(n, o, r.parseBucketScript(o), o.Int("window", 0), o.Int("shift", 0), 0)
}

// parseMovingAverage reads the older spelling of moving_fn, which names its function.
func parseMovingAverage(_ *Request, n *node, o *jsonx.Object) step {
	settings := newOptions("settings", o.Value("settings"))
	rate := func(name string, fallback float64) string {
		return ", " + string(appendDouble(nil, settings.Float(name, fallback)))
	}
	call := "unweightedAvg(values"
	switch o.Choice("model", "simple", "linear", "ewma", "holt") {
	case "linear":
		call = "linearWeightedAvg(values"
	case "ewma":
		call = "ewma(values" + rate("alpha", 0.3)
	case "holt":
		call = "holt(values" + rate("alpha", 0.3) + rate("beta", 0.1)
	}
	if o.Fail(settings.Finish()); o.Bool("minimize", false) || o.Int("predict", 0) != 0 {
		o.Fail(apierr.IllegalArgument("[moving_avg] supports neither [minimize] nor [predict]"))
	}
	s, err := script.Parse(new(fastjson.Arena).NewString("MovingFunctions." + call + ")"))
	o.Fail(err)
	return moving(n, o, &bucketScript{Script: s}, o.Int("window", 5), 0, 1)
}

// moving returns the step that runs a script on each window, from the bucket that has least before it.
func moving(n *node, o *jsonx.Object, s *bucketScript, window, shift, least int) step {
	l := parseNumberFormat(o)
	if window <= 0 {
		badOption(o, "[window] must be a positive, non-zero integer.")
	}
	return series(n, o, parseGaps(o), func(p *piping, buckets []item, values []float64, _ []bool) {
		var known []script.Value
		var owners []item
		for i, f := range values {
			if !math.IsNaN(f) {
				known, owners = append(known, script.DoubleValue(f)), append(owners, buckets[i])
			}
		}
		runner, clamp := s.runner(p.writer, script.Window), func(i int) int { return min(max(i, 0), len(known)) }
		for i := least; i < len(owners); i++ {
			runner.SetValue(script.ListValue(append([]script.Value{}, known[clamp(i-window+shift):clamp(i+shift)]...)))
			f, err := runner.Float(0, 0)
			check(err)
			p.putValue(n, owners[i], l, f)
		}
	})
}
