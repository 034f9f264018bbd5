package query

import (
	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerArea("geo_shape", readShape) }

func readShape(q *inArea, outer *jsonx.Object, body func() *jsonx.Value) {
	o := jsonx.NewObject("geo_shape", body())
	relation := o.Choice("relation", "intersects", "within", "disjoint")
	if o.Value("indexed_shape") != nil {
		o.Fail(apierr.IllegalArgument("[indexed_shape] is not supported; give the [shape] itself"))
	} else if v := o.Required("shape"); v != nil {
		shape, err := geo.ParseShape(v)
		switch o.Fail(err); {
		case err != nil:
		case relation == "disjoint":
			q.enclose(geo.Box{South: -90, North: 90, West: -180, East: 180}, func(p geo.Point) bool { return !shape.Holds(p) })
		default:
			q.enclose(shape.Bounds, shape.Holds)
		}
	}
	q.every = relation != "intersects"
	outer.Fail(o.Finish())
}
