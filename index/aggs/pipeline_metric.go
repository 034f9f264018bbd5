package aggs

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/internal/jsonx"
)

// These pipelines sum up the buckets of a sibling.
func init() {
	for _, name := range []string{"avg", "sum"} {
		registerSibling(name, "simple_value", func(_ *node, _ *jsonx.Object) siblingWriter {
			return func(w *writer, l *layout, s *sample) { w.finite("value", l, statisticOf(name).of(&s.summary)) }
		})
	}
	for _, name := range []string{"min", "max"} {
		registerSibling(name, "bucket_metric_value", func(_ *node, _ *jsonx.Object) siblingWriter {
			return func(w *writer, l *layout, s *sample) {
				best := statisticOf(name).of(&s.summary)
				w.finite("value", l, best)
				w.raw(`,"keys":[`)
				for i, f := range s.values {
					if f == best {
						w.out = jsonx.AppendString(jsonx.Comma(w.out), s.buckets[i].key())
					}
				}
				w.raw("]")
			}
		})
	}
	registerSibling("stats", "stats_bucket", func(_ *node, _ *jsonx.Object) siblingWriter {
		return func(w *writer, l *layout, s *sample) { w.stats(l, s.summary) }
	})
	registerSibling("extended_stats", "extended_stats_bucket", func(n *node, o *jsonx.Object) siblingWriter {
		sigma := parseSigma(n, o)
		return func(w *writer, l *layout, s *sample) { w.spread(l, s.summary, s.squares, sigma) }
	})
	registerSibling("percentiles", "percentiles_bucket", func(n *node, o *jsonx.Object) siblingWriter {
		percents, keyed := defaultPercents, o.Bool("keyed", true)
		if o.Value("percents") != nil {
			percents = parsePercents(o, n)
		}
		return func(w *writer, l *layout, s *sample) {
			slices.Sort(s.values)
			values := slices.Repeat([]float64{math.NaN()}, len(percents))
			for i := 0; i < len(values) && s.Count > 0; i++ {
				values[i] = s.values[int(math.Round(percents[i]/100*float64(s.Count-1)))]
			}
			w.table(l, keyed, percents, values)
		}
	})
}

// A sample is the buckets that have a value, and those values.
type sample struct {
	summary
	squares float64
	buckets []item
	values  []float64
}

type siblingWriter func(w *writer, l *layout, s *sample)

func registerSibling(name, typedName string, parse func(n *node, o *jsonx.Object) siblingWriter) {
	pipelineRegistry[name+"_bucket"] = func(_ *Request, n *node, o *jsonx.Object) step {
		parseOnePath(n, o)
		l, write := parseNumberFormat(o), parse(n, o)
		return step{typedName: typedName, gaps: parseGaps(o), beside: func(p *piping, buckets []item) {
			s := &sample{summary: mergeSummaries(nil)}
			for _, b := range buckets {
				if f, _ := n.step.readers[0](p, b.Value); !math.IsNaN(f) {
					s.summary = summary{Count: s.Count + 1, Min: min(s.Min, f), Max: max(s.Max, f), Sum: s.Sum + f}
					s.squares, s.buckets, s.values = s.squares+float64(f*f), append(s.buckets, b), append(s.values, f)
				}
			}
			write(p.writer, l, s)
		}}
	}
}
