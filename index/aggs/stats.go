package aggs

import (
	"math"
	"slices"
	"unsafe"

	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	for _, typ := range []string{"min", "max", "sum", "avg", "stats"} {
		registerMetric(typ, func(r *Request, _ *node, o *jsonx.Object) kind {
			return &stats{typ: typ, source: r.parseSource(typ, o, needsNumbers)}
		})
	}
}

// stats is the count, minimum, maximum, average and sum of a field's values, or one of them.
type stats struct {
	typ    string
	source *source
}

type summary struct {
	_             struct{} `cbor:",toarray"`
	Count         int64
	Min, Max, Sum float64
	rest          float64 // what rounding took from Sum
}

func (a *stats) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	return func(s *scope) []result {
		var summaries []summary
		if v := source.open(s); a.typ == "min" || a.typ == "max" {
			summaries = extremes(s, v, a.typ == "max")
		} else {
			summaries = summarise(s, v)
		}
		results := make([]result, s.slots)
		for slot := range results {
			results[slot].Summary = &summaries[slot]
		}
		return results
	}, err
}

func mergeSummaries(parts []*result) summary {
	all := summary{Min: math.Inf(1), Max: math.Inf(-1)}
	for _, p := range parts {
		if s := p.Summary; s != nil && s.Count > 0 {
			all = summary{Count: all.Count + s.Count, Min: min(all.Min, s.Min), Max: max(all.Max, s.Max), Sum: all.Sum + s.Sum}
		}
	}
	return all
}

// A statistic is one of the numbers of stats, by its place in statistics.
type statistic int

var statistics = []string{"count", "min", "max", "avg", "sum"}

// statisticOf returns a negative number for an unknown name.
func statisticOf(name string) statistic { return statistic(slices.Index(statistics, name)) }

func (which statistic) of(s *summary) float64 {
	return [...]float64{float64(s.Count), s.Min, s.Max, s.Sum / float64(s.Count), s.Sum}[which]
}

func (a *stats) measure(name string) measure {
	if a.typ != "stats" {
		if name != "" && name != "value" {
			return nil
		}
		name = a.typ
	}
	pick := statisticOf(name)
	if pick < 0 {
		return nil
	}
	return func(parts []*result) float64 { return pick.of(new(mergeSummaries(parts))) }
}

func (a *stats) gauge(c *Collector, name string) (gauge, error) {
	if a.typ != "stats" {
		name = a.typ
	}
	source, err := a.source.bind(c)
	return func(s *scope, each func(slot int, value float64)) {
		v, pick := source.open(s), statisticOf(name)
		s.reserve(s.slots * int(unsafe.Sizeof(tally{})))
		tallies := tallyUp(s, v, nil)
		defer freeTallies(tallies)
		var own summary
		for slot := range tallies {
			tallies[slot].sumUp(&own, v.field)
			each(slot, pick.of(&own))
		}
	}, err
}

func (a *stats) typedName(*writer) string { return a.typ }

func (a *stats) write(w *writer, parts []*result) error {
	l, s := &w.layouts[a.source.id], mergeSummaries(parts)
	switch {
	case a.typ == "stats":
		w.stats(l, s)
	case a.typ != "sum" && s.Count == 0:
		w.metric("value", l, math.NaN())
	default:
		w.metric("value", l, statisticOf(a.typ).of(&s))
	}
	return nil
}

func (w *writer) stats(l *layout, s summary) {
	if w.integer("count", s.Count); s.Count == 0 {
		w.raw(`,"min":null,"max":null,"avg":null,"sum":0.0`)
		return
	}
	for i, name := range statistics[1:] {
		w.metric(name, l, statistic(i+1).of(&s))
	}
}
