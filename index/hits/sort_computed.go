package hits

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// This file has the sorts whose values do not stand ready in a column of the hits.

// A nesting says which nested objects give a document its sort values.
type nesting struct {
	path   string
	filter query.Query
	most   int // of the objects, from the first
	inner  *nesting
}

func parseNesting(v *jsonx.Value) (*nesting, error) {
	o := jsonx.NewObject("nested", v)
	n := &nesting{path: o.RequiredString("path"), most: o.Int("max_children", math.MaxInt32), inner: Option(o, "nested", parseNesting)}
	var err error
	n.filter, err = query.Parse(o.Value("filter"))
	o.Fail(err)
	return n, o.Finish()
}

// A walk calls visit with each document of a segment, or object below it, that gives one document its values.
type walk func(doc uint32, visit func(uint32)) error

// bind returns the nested path that n ends at, and what gives a segment's objects of that path and a walk over them.
func (n *nesting) bind(c query.Context) (string, func(*segment.Segment) (*segment.Segment, walk, error), error) {
	if n == nil {
		return c.Nested, func(s *segment.Segment) (*segment.Segment, walk, error) {
			return s, func(doc uint32, visit func(uint32)) error { visit(doc); return nil }, nil
		}, nil
	}
	chain, above := c.Mapping.NestedChain(n.path), c.Mapping.NestedChain(c.Nested)
	if chain == nil || len(chain) < len(above) || !slices.Equal(chain[:len(above)], above) {
		return "", nil, errQueryShard(c.Index, "[nested] failed to find nested object under path [%s]", n.path)
	}
	c.Nested, chain = n.path, chain[len(above):]
	filter, badFilter := n.filter.Compile(&c)
	path, deeper, err := n.inner.bind(c)
	return path, func(s *segment.Segment) (*segment.Segment, walk, error) {
		objects, _, _ := descend(s, chain, 0, 0)
		prober, badProber := match.NewProber([]segment.View{{Segment: objects, Live: objects.Count()}}, match.Constant{Query: filter}, nil)
		last, next, err := deeper(objects)
		return last, func(doc uint32, visit func(uint32)) (err error) {
			_, object, end := descend(s, chain, doc, doc+1)
			for taken, ok := 0, false; object < end && taken < n.most && err == nil; object++ {
				if ok, err = prober.Holds(objects, object); ok {
					taken, err = taken+1, next(object, visit)
				}
			}
			return err
		}, cmp.Or(badProber, err)
	}, cmp.Or(badFilter, err)
}

// gathered returns the Compute of a sort whose values are a field's, from nested objects or through cast.
func (k sortKey) gathered(c *query.Context, f *mapping.Field, cast func(int64) int64) (func(*segment.Segment) (match.Computer, error), error) {
	path, enter, err := k.nested.bind(*c)
	if err == nil && k.nested == nil && !k.Lenient && f != k.unmapped && f.Nested != path {
		err = errQueryShard(c.Index, "it is mandatory to set the [nested] option on the nested sort field: [%s].", k.Field)
	}
	return func(s *segment.Segment) (match.Computer, error) {
		objects, each, err := enter(s)
		held := objects.Field(f.Name)
		var values []int64
		var term []byte
		gather := func(doc uint32) { values = valuesOf(held, doc, values) }
		return func(doc uint32, _ float32) (match.SortValue, error) {
			values = values[:0]
			if err := each(doc, gather); err != nil || len(values) == 0 {
				return match.SortValue{Absent: true}, err
			}
			for i := 0; cast != nil && i < len(values); i++ {
				values[i] = cast(values[i])
			}
			if slices.Sort(values); k.typ.Terms() {
				term = held.Terms.AppendTerm(term[:0], int(k.pick(values)))
				return match.SortValue{Term: term}, nil
			}
			return match.SortValue{Num: k.pick(values)}, nil
		}, err
	}, err
}

// pick makes one of a document's ascending values, by the mode.
func (k sortKey) pick(values []int64) int64 {
	switch {
	case k.largest():
		return values[len(values)-1]
	case k.reduces():
		return k.reduce(values)
	default:
		return values[0]
	}
}

func computeID(s *segment.Segment) (match.Computer, error) {
	var id []byte
	return func(doc uint32, _ float32) (match.SortValue, error) {
		id = s.AppendID(id[:0], doc)
		return match.SortValue{Term: id}, nil
	}, nil
}

func compileScript(c *query.Context, s *script.Script, use script.Context) (*script.Program, error) {
	env := c.Scripts
	env.Mapping = c.Mapping
	return s.Compile(use, env)
}

func (s *Sort) readScript(o *jsonx.Object) {
	o.Required("script")
	s.script = Option(o, "script", script.Parse)
	switch typ := strings.ToLower(o.RequiredString("type")); typ {
	case "number":
		s.as = sortDouble
	case "string":
		s.as = sortString
	default:
		o.Fail(apierr.IllegalArgument("Unknown ScriptSortType [%s]", typ))
	}
}

func (k sortKey) bindScript(c *query.Context, key *match.SortKey) error {
	program, badScript := compileScript(c, k.script, script.Sort)
	_, enter, err := k.nested.bind(*c)
	if err := cmp.Or(badScript, err); err != nil {
		return err
	}
	if key.NeedsScore = program.NeedsScore(); !key.NeedsScore && k.nested == nil && !k.typ.Terms() {
		key.Rivals = func(s *segment.Segment) (match.Narrower, error) {
			runner := program.Bind(s)
			return func(base uint32, docs *kernel.Bits, v match.SortValue) error {
				if worst := k.mapped.Float(v.Num); k.Desc {
					runner.Sift(base, docs, worst, math.Inf(1))
				} else {
					runner.Sift(base, docs, math.Inf(-1), worst)
				}
				return nil
			}, nil
		}
	}
	key.Compute = func(s *segment.Segment) (match.Computer, error) {
		objects, each, err := enter(s)
		runner := program.Bind(objects)
		if k.nested == nil && !k.typ.Terms() {
			return func(doc uint32, score float32) (match.SortValue, error) {
				return k.scriptNumber(runner.Run(doc, score))
			}, nil
		}
		var docs []uint32
		var numbers []int64
		note := func(doc uint32) { docs = append(docs, doc) }
		return func(doc uint32, score float32) (v match.SortValue, _ error) {
			docs, numbers = docs[:0], numbers[:0]
			if err := each(doc, note); err != nil || len(docs) == 0 {
				return match.SortValue{Absent: true}, err
			}
			for i, doc := range docs {
				result, err := runner.Run(doc, score)
				switch {
				case err != nil:
					return v, err
				case !k.typ.Terms():
					if v, err = k.scriptNumber(result, nil); err != nil {
						return v, err
					}
					numbers = append(numbers, v.Num)
				case i == 0 || (result.String() > string(v.Term)) == k.largest():
					v.Term = []byte(result.String())
				}
			}
			if slices.Sort(numbers); len(numbers) > 0 {
				v.Num = k.pick(numbers)
			}
			return v, nil
		}, err
	}
	return nil
}

func (k *sortKey) scriptNumber(result script.Value, err error) (match.SortValue, error) {
	if result.Kind() == script.String {
		err = apierr.IllegalArgument("a [_script] sort of type [number] gave the string [%.100s]", result.String())
	}
	return match.SortValue{Num: k.mapped.FromFloat(result.Float())}, err
}

// A distance is what _geo_distance measures.
type distance struct {
	field   string
	origins []geo.Point
	unit    float64 // in metres
	measure func(a, b geo.Point) float64
	near    func(p geo.Point, metres float64) kernel.Sieve // passes at least the points that measure no more
	lenient bool
}

func (s *Sort) readDistance(o *jsonx.Object) {
	d := &distance{measure: geo.Distance, near: geo.Point.Within, lenient: o.Bool("ignore_unmapped", false)}
	var err error
	d.unit, err = geo.Unit(o.String("unit", "m"))
	o.Fail(err)
	switch typ := strings.ToLower(o.String("distance_type", "arc")); typ {
	case "plane":
		d.measure, d.near = geo.PlaneDistance, geo.Point.Belt
	case "arc":
	default:
		o.Fail(apierr.IllegalArgument("No geo distance for [%s]", typ))
	}
	strict := strings.EqualFold(o.String("validation_method", "strict"), "strict")
	for field, v := range o.Rest() {
		if d.field != "" {
			o.Fail(apierr.Parsing("[_geo_distance] takes one field, but has [%s] and [%s]", d.field, field))
		}
		d.field = field
		points := jsonx.List(v)
		if len(points) > 0 && points[0].Type() == fastjson.TypeNumber {
			points = []*jsonx.Value{v}
		}
		for _, v := range points {
			point, err := geo.Parse(v)
			if o.Fail(err); strict {
				o.Fail(point.Check())
			}
			d.origins = append(d.origins, point.Normalize())
		}
	}
	if len(d.origins) == 0 {
		o.Fail(apierr.Parsing("[_geo_distance] needs a field with at least one point"))
	}
	if s.mode == "sum" {
		o.Fail(apierr.IllegalArgument("sort_mode [sum] isn't supported for sorting by geo distance"))
	}
	s.distance, s.as = d, sortDouble
}

func (k sortKey) bindDistance(c *query.Context, key *match.SortKey) error {
	d, f := k.distance, c.Mapping.Field(k.distance.field)
	key.Missing = match.SortValue{Num: k.mapped.FromFloat(math.Inf(1))}
	switch {
	case f == nil && d.lenient:
		return nil
	case f == nil || f.Type != mapping.GeoPoint:
		return apierr.IllegalArgument("failed to find mapper for [%s] for geo distance based sort: it must be a geo_point", d.field)
	}
	if !k.Desc && k.nested == nil && len(d.origins) == 1 {
		key.Field, key.Rivals = f.Name, func(s *segment.Segment) (match.Narrower, error) {
			held := s.Field(f.Name)
			if held == nil || held.Column == nil {
				return nil, nil
			}
			return func(base uint32, docs *kernel.Bits, v match.SortValue) error {
				const rounding = 1 + 1e-9
				held.Column.Sift(base, docs, new(d.near(d.origins[0], k.mapped.Float(v.Num)*d.unit*rounding)))
				return nil
			}, nil
		}
	}
	_, enter, err := k.nested.bind(*c)
	key.Compute = func(s *segment.Segment) (match.Computer, error) {
		objects, each, err := enter(s)
		held := objects.Field(f.Name)
		var points, lengths []int64
		gather := func(doc uint32) { points = valuesOf(held, doc, points) }
		return func(doc uint32, _ float32) (match.SortValue, error) {
			points, lengths = points[:0], lengths[:0]
			if err := each(doc, gather); err != nil || len(points) == 0 {
				return match.SortValue{Absent: true}, err
			}
			for _, point := range points {
				for _, origin := range d.origins {
					lengths = append(lengths, k.mapped.FromFloat(d.measure(origin, geo.Decode(point))/d.unit))
				}
			}
			slices.Sort(lengths)
			return match.SortValue{Num: k.pick(lengths)}, nil
		}, err
	}
	return cmp.Or(err, f.CheckColumn())
}
