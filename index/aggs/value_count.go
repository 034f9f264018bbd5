package aggs

import "github.com/sinan-search/sinan/internal/jsonx"

func init() {
	registerMetric("value_count", func(r *Request, n *node, o *jsonx.Object) kind {
		return &valueCount{source: r.parseSource(n.typ, o, 0)}
	})
}

// valueCount is the number of a field's values.
type valueCount struct{ source *source }

func (a *valueCount) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	return func(s *scope) []result {
		summaries, results := make([]summary, s.slots), make([]result, s.slots)
		countValues(s, source, func(slot int, n float64) {
			summaries[slot].Count, results[slot].Summary = int64(n), &summaries[slot]
		})
		return results
	}, err
}

func (a *valueCount) gauge(c *Collector, _ string) (gauge, error) {
	source, err := a.source.bind(c)
	return func(s *scope, each func(int, float64)) { countValues(s.unweighted(), source, each) }, err
}

func countValues(s *scope, source *boundSource, each func(slot int, n float64)) {
	// With every value in one bin, a column of single values is never unpacked.
	counts := s.countDense(source.columns(s).keyer(&bins{of: func(int64) int64 { return 0 }}, false), 1)
	defer freeCounters(counts)
	for slot, n := range counts {
		each(slot, float64(n))
	}
}

func (a *valueCount) measure(name string) measure {
	if name != "" && name != "value" {
		return nil
	}
	return func(parts []*result) float64 { return float64(mergeSummaries(parts).Count) }
}

func (a *valueCount) typedName(*writer) string { return "value_count" }

func (a *valueCount) write(w *writer, parts []*result) error {
	w.integer("value", mergeSummaries(parts).Count)
	return nil
}
