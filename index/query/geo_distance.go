package query

import (
	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerArea("geo_distance", readCircle) }

func readCircle(q *inArea, o *jsonx.Object, shape func() *jsonx.Value) {
	o.Choice("distance_type", "arc", "plane") // Elasticsearch too filters by the arc under both
	unit, err := geo.Unit(o.String("unit", "m"))
	o.Fail(err)
	radius, err := geo.ParseDistance(o.RequiredString("distance"), unit)
	if o.Fail(err); radius <= 0 {
		o.Fail(apierr.IllegalArgument("distance must be greater than zero"))
	}
	v := shape()
	if v == nil {
		return
	}
	centre, err := geo.Parse(v)
	q.sieve = q.checked(o, centre, err).Within(radius)
}
