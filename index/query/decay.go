package query

import (
	"cmp"
	"math"
	"strconv"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	for _, shape := range []string{"gauss", "exp", "linear"} {
		functionParsers[shape] = func(o *jsonx.Object) function { return parseDecay(o, shape) }
	}
}

// decay is a function that falls from 1 with the distance of a field's value from an origin. It is 1 without a value.
type decay struct {
	shape, field  string
	origin        origin
	scale, offset string
	atScale       float64
	mode          combination // of the distances of several values
}

func parseDecay(outer *jsonx.Object, shape string) function {
	d := &decay{shape: shape, mode: combinations[outer.Choice("multi_value_mode", "min", "max", "avg", "sum")]}
	field, body := onlyField(outer, shape)
	o := jsonx.NewObject(shape, body)
	d.field, d.origin = field, readOrigin(o.Value("origin"))
	d.scale, d.offset, d.atScale = o.RequiredString("scale"), o.String("offset", "0"), o.Float("decay", 0.5)
	if d.atScale <= 0 || d.atScale >= 1 {
		o.Fail(apierr.IllegalArgument("function_score : decay must be in the range [0..1]."))
	}
	outer.Fail(o.Finish())
	return d
}

// An origin is a number, a date or a point, as the field's type will decide.
type origin struct {
	text     string
	point    geo.Point
	notPoint error
}

func readOrigin(v *jsonx.Value) (o origin) {
	if v == nil {
		return origin{notPoint: apierr.Parsing("[origin] must be set for geo fields")}
	}
	o.text, _ = jsonx.Scalar(v)
	o.point, o.notPoint = geo.Parse(v)
	return o
}

// A ruler measures a field's values from an origin: in metres, in milliseconds, or in plain numbers.
type ruler struct {
	distance func(stored int64) float64
	length   func(text string) (float64, error)
	within   func(distance float64) kernel.Sieve // passes at least the stored values that are so near
}

func (s *scope) ruler(f *mapping.Field, from origin, roundUp bool) (ruler, error) {
	if f.Type == mapping.GeoPoint {
		return ruler{
			func(stored int64) float64 { return geo.Distance(from.point, geo.Decode(stored)) },
			func(text string) (float64, error) { return geo.ParseDistance(text, 1) },
			from.point.Within,
		}, cmp.Or(from.notPoint, f.CheckColumn())
	}
	if _, err := s.numberColumn(f.Name, "origin"); err != nil {
		return ruler{}, err
	}
	if f.Type == mapping.Date || f.Type == mapping.DateNanos {
		origin := cmp.Or(from.text, "now")
		s.Scripts.Taint.AddIfNow(origin)
		millis, err := f.Format.ParseMath(origin, s.Now, nil, roundUp)
		perMilli := 1.0
		if f.Type != mapping.Date {
			perMilli = 1e6
		}
		return ruler{
			func(stored int64) float64 { return math.Abs(float64(stored)/perMilli - float64(millis)) }, parseMillis,
			func(distance float64) kernel.Sieve {
				return kernel.Sieve{Lo: f.FromFloat((float64(millis) - distance - 1) * perMilli), Hi: f.FromFloat((float64(millis) + distance + 1) * perMilli)}
			},
		}, err
	}
	centre, err := parseNumber(from.text)
	return ruler{
		func(stored int64) float64 { return math.Abs(f.Float(stored) - centre) }, parseNumber,
		func(distance float64) kernel.Sieve {
			distance += (distance + math.Abs(centre)) * 1e-9 // for rounding
			return kernel.Sieve{Lo: f.FromFloat(centre - distance), Hi: f.FromFloat(centre + distance)}
		},
	}, err
}

func parseMillis(text string) (float64, error) {
	d, err := dates.ParseDuration("scale or offset", text)
	return d.Seconds() * 1000, err
}

func parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, apierr.IllegalArgument("[origin], [scale] and [offset] must be numbers on a numeric field, but one is [%.100s]", text)
	}
	return n, nil
}

func (d *decay) compile(s *scope) (compiledFunction, error) {
	f := s.Mapping.Field(d.field)
	if f == nil {
		return compiledFunction{}, apierr.Parsing("unknown field [%s]", d.field)
	}
	r, err := s.ruler(f, d.origin, false)
	if err != nil {
		return compiledFunction{}, err
	}
	scale, errScale := r.length(d.scale)
	offset, errOffset := r.length(d.offset)
	if err = cmp.Or(errScale, errOffset); err == nil && (scale <= 0 || offset < 0) {
		err = apierr.IllegalArgument("function_score : scale must be > 0.0, and offset must not be negative.")
	}
	curve, inverse := d.curve()
	rivals := func(_ match.Leaf, share float64) (string, kernel.Sieve) {
		return f.Name, r.within(offset + scale*inverse(share))
	}
	return compiledFunction{most: atMostOne, rivals: rivals, bind: func(l match.Leaf) computation {
		column := openColumn(l, f)
		return func(doc uint32, _ float32) (float64, error) {
			values, total := column.values(doc), 0.0
			for i, stored := range values {
				if distance := max(0, r.distance(stored)-offset); i == 0 {
					total = distance
				} else {
					total = d.mode.add(total, distance)
				}
			}
			if d.mode == average && len(values) > 0 {
				total /= float64(len(values))
			}
			return curve(total / scale), nil
		}
	}}, err
}

// curve returns the function of a distance that is measured in scales, and the distance at which that has a value.
func (d *decay) curve() (curve, inverse func(float64) float64) {
	rate := math.Log(d.atScale)
	switch d.shape {
	case "gauss":
		return func(x float64) float64 { return math.Exp(rate * x * x) }, func(y float64) float64 { return math.Sqrt(math.Log(y) / rate) }
	case "exp":
		return func(x float64) float64 { return math.Exp(rate * x) }, func(y float64) float64 { return math.Log(y) / rate }
	default:
		return func(x float64) float64 { return max(0, 1-x*(1-d.atScale)) }, func(y float64) float64 { return (1 - y) / (1 - d.atScale) }
	}
}
