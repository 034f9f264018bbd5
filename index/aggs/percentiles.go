package aggs

import (
	"slices"
	"strconv"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerMetric("percentiles", parsePercentiles) }

// percentiles estimates the values at given ranks.
type percentiles struct {
	source   *source
	percents []float64 // ascending
	keyed    bool
	hdr      *hdr // nil for the usual sketch
}

var defaultPercents = []float64{1, 5, 25, 50, 75, 95, 99}

func parsePercentiles(r *Request, n *node, o *jsonx.Object) kind {
	a := &percentiles{source: r.parseSource(n.typ, o, needsNumbers), keyed: o.Bool("keyed", true)}
	a.hdr = parseDigest(n, o)
	// Only Rest tells a null, which is a fault here, from a key that is absent.
	a.percents = defaultPercents
	for name := range o.Rest() {
		if name != "percents" {
			o.Fail(apierr.BadRequest(o.ErrorType, "[percentiles] unknown field [%s]", name))
			break
		}
		a.percents = parsePercents(o, n)
	}
	return a
}

// parseDigest returns the histogram that is asked for in place of the sketch, or nil.
func parseDigest(n *node, o *jsonx.Object) *hdr {
	// The sketch is not a t-digest, and needs no tuning to be as accurate as one.
	digest := newOptions("tdigest", o.Value("tdigest"))
	if compression := digest.Float("compression", 100); compression < 0 {
		badOption(o, "[compression] must be greater than or equal to 0. Found [%s] in [%s]", appendDouble(nil, compression), n.name)
	}
	digest.Choice("execution_hint", "default", "high_accuracy")
	o.Fail(digest.Finish())
	return parseHDR(n, o)
}

func parsePercents(o *jsonx.Object, n *node) (percents []float64) {
	for _, text := range o.Strings("percents") {
		p, err := parseFloat(text)
		if err != nil || p < 0 || p > 100 {
			badOption(o, "percent must be in [0,100], got [%.100s]: [%s]", text, n.name)
		}
		percents = append(percents, p)
	}
	if len(percents) == 0 {
		badOption(o, "[percents] must not be empty: [%s]", n.name)
	}
	slices.Sort(percents)
	return slices.Compact(percents)
}

func (a *percentiles) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	return func(s *scope) []result {
		v, results := source.open(s), make([]result, s.slots)
		if a.hdr != nil {
			a.hdr.collect(s, v, results)
			return results
		}
		if s.whole != nil { // a piece has the bins of the whole
			all := source.open(s.whole)
			v.lo, v.hi = all.lo, all.hi
		}
		sketch(s, v, results)
		if a.percents[0] == 0 || a.percents[len(a.percents)-1] == 100 {
			summaries := summarise(s, v)
			for slot := range results {
				results[slot].Summary = &summaries[slot]
			}
		}
		return results
	}, err
}

// values returns the value at each of the ascending percents, or NaN if there are none.
func (a *percentiles) values(parts []*result, percents []float64) []float64 {
	if a.hdr != nil {
		return a.hdr.quantiles(parts, percents)
	}
	values := quantiles(parts, percents)
	if s := mergeSummaries(parts); s.Count > 0 {
		for i, p := range percents {
			switch values[i] = min(max(values[i], s.Min), s.Max); p {
			case 0:
				values[i] = s.Min
			case 100:
				values[i] = s.Max
			}
		}
	}
	return values
}

func (a *percentiles) measure(name string) measure {
	percent, err := strconv.ParseFloat(name, 64)
	if name == "" && len(a.percents) == 1 {
		percent, err = a.percents[0], nil
	}
	if err != nil || !(percent >= 0 && percent <= 100) {
		return nil
	}
	return func(parts []*result) float64 { return a.values(parts, []float64{percent})[0] }
}

func (a *percentiles) typedName(*writer) string { return a.hdr.method() + "_percentiles" }

func (a *percentiles) write(w *writer, parts []*result) error {
	w.table(&w.layouts[a.source.id], a.keyed, a.percents, a.values(parts, a.percents))
	return nil
}

// table writes the member "values": a number for each of the keys.
func (w *writer) table(l *layout, keyed bool, keys, values []float64) {
	brackets := "[]"
	if keyed {
		brackets = "{}"
	}
	w.key("values")
	w.raw(brackets[:1])
	for i, value := range values {
		if keyed {
			w.metric(string(appendDouble(nil, keys[i])), l, value)
			continue
		}
		w.openItem()
		w.value("key", l, fraction(keys[i]))
		w.metric("value", l, value)
		w.raw("}")
	}
	w.raw(brackets[1:])
}
