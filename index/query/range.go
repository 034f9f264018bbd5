package query

import (
	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("range", parseRange) }

// valueRange matches documents whose field holds a value in an interval.
type valueRange struct {
	field string
	interval
}

func parseRange(outer *jsonx.Object, _ *reader) clause {
	field, body := onlyField(outer, "range")
	o := jsonx.NewObject("range", body)
	q := &valueRange{field: field}
	q.lower.inclusive, q.upper.inclusive = o.Bool("include_lower", true), o.Bool("include_upper", true)
	// Where two keys give the same end, the later one stands.
	body.GetObject().Visit(func(key []byte, v *jsonx.Value) {
		var b *bound
		switch string(key) {
		case "gt", "gte", "from":
			b = &q.lower
		case "lt", "lte", "to":
			b = &q.upper
		default:
			return
		}
		if key[1] == 't' {
			b.inclusive = len(key) == 3
		}
		b.value, b.set = readValue(o, "range", o.Value(string(key))), v.Type() != fastjson.TypeNull
	})
	if spec := o.String("format", ""); spec != "" {
		var err error
		q.format, err = dates.ParseFormat(spec)
		o.Fail(err)
	}
	q.zone = readZone(o)
	q.relation = o.Choice("relation", "intersects", "within", "contains")
	c := withCommon(o, q)
	outer.Fail(o.Finish())
	return c
}

func (q *valueRange) compile(s *scope) (match.Query, error) {
	return s.onField(q.field, func(f *mapping.Field) (match.Query, error) { return s.between(f, q.interval) })
}
