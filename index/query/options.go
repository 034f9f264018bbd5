package query

import (
	"time"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// boosted multiplies a clause's scores.
type boosted struct {
	clause
	factor float32
}

func (b boosted) compile(s *scope) (match.Query, error) {
	inner := s.reach
	if !inner.filter {
		inner.boost = min(inner.boost*b.factor, maxBoost)
	}
	q, err := s.under(inner, b.clause)
	return boost(q, b.factor), err
}

// A reach says how the clauses around one bear on its scores. Only a min_score can tell.
type reach struct {
	boost  float32 // the product of their boosts
	filter bool    // nothing asks for its score, so boosts are dropped
}

var unboosted, filtering = reach{boost: 1}, reach{boost: 1, filter: true}

func (s *scope) under(r reach, c clause) (match.Query, error) {
	outer := s.reach
	s.reach = r
	q, err := c.compile(s)
	s.reach = outer
	return q, err
}

// boost leaves nil as it is.
func boost(q match.Query, factor float32) match.Query {
	if factor == 1 || q == nil {
		return q
	}
	return match.Boost{Query: q, Factor: factor}
}

// withCommon reads the options that every query has.
func withCommon(o *jsonx.Object, c clause) clause {
	factor := o.Float("boost", 1)
	if factor < 0 || factor > maxBoost {
		o.Fail(apierr.IllegalArgument("negative [boost] are not allowed, nor those above %g: use a value between 0 and 1 to deboost", maxBoost))
	}
	if factor != 1 {
		c = boosted{c, float32(factor)}
	}
	if name := o.String("_name", ""); name != "" {
		c = named{c, name}
	}
	return c
}

const maxBoost = 3.4e38

// A value is a string, number or boolean that a query looks for.
type value struct {
	text   string
	number bool
}

func readValue(o *jsonx.Object, kind string, v *jsonx.Value) value {
	if v == nil {
		return value{}
	}
	text, ok := jsonx.Scalar(v)
	if !ok {
		o.Fail(apierr.Parsing("[%s] query does not support %s as a value", kind, jsonx.Describe(v)))
	}
	return value{text, v.Type() == fastjson.TypeNumber}
}

// onlyField returns the one key of o that has not been read, and its value, which is nil after a fault.
func onlyField(o *jsonx.Object, kind string) (field string, body *jsonx.Value) {
	for name, v := range o.Rest() {
		if body != nil {
			o.Fail(apierr.Parsing("[%s] query doesn't support multiple fields, found [%s] and [%s]", kind, field, name))
			return "", nil
		}
		field, body = name, v
	}
	if field == "" {
		o.Fail(apierr.IllegalArgument("[%s] query: field name is null or empty", kind))
		return "", nil
	}
	return field, body
}

// registerOnField registers a query that is written {FIELD: VALUE} or {FIELD: {KEY: VALUE, ...options}}.
// The first of keys is the usual one.
func registerOnField(kind string, keys []string, parse func(field string, v value, options *jsonx.Object) clause) {
	register(kind, func(o *jsonx.Object, _ *reader) clause {
		field, body := onlyField(o, kind)
		if body == nil {
			return nil
		}
		var long *jsonx.Value
		if body.Type() == fastjson.TypeObject {
			long, body = body, nil
		}
		options := jsonx.NewObject(kind, long)
		for i := len(keys) - 1; i > 0 && body == nil; i-- {
			body = options.Value(keys[i])
		}
		if body == nil {
			body = options.Required(keys[0])
		}
		c := withCommon(options, parse(field, readValue(options, kind, body), options))
		o.Fail(options.Finish())
		return c
	})
}

// withoutEffect accepts options that only tune a feature that the query cannot have asked for. Client libraries send them.
func withoutEffect(o *jsonx.Object, keys ...string) {
	for _, key := range keys {
		o.String(key, "")
	}
}

func readZone(o *jsonx.Object) *time.Location {
	zone, err := dates.Zone(o.String("time_zone", ""))
	o.Fail(err)
	return zone
}

func readSlop(o *jsonx.Object, key string) int {
	slop := o.Int(key, 0)
	if slop < 0 {
		o.Fail(apierr.IllegalArgument("No negative slop allowed."))
	}
	return slop
}

func readTieBreaker(o *jsonx.Object, fallback float64) float32 {
	tie := o.Float("tie_breaker", fallback)
	if tie < 0 || tie > 1 {
		o.Fail(apierr.IllegalArgument("[tie_breaker] must be in [0, 1], but is [%g]", tie))
	}
	return float32(tie)
}
