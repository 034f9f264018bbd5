package query

import (
	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerArea("geo_polygon", readPolygon) }

func readPolygon(q *inArea, outer *jsonx.Object, shape func() *jsonx.Value) {
	o := jsonx.NewObject("geo_polygon", shape())
	var corners []geo.Point
	bounds := geo.Nowhere
	for _, v := range jsonx.List(o.Required("points")) {
		p, err := geo.Parse(v)
		p = q.checked(o, p, err)
		corners = append(corners, p)
		bounds.Cover(p)
	}
	if len(corners) > 0 && corners[0] != corners[len(corners)-1] {
		corners = append(corners, corners[0])
	}
	if len(corners) < 4 {
		o.Fail(apierr.IllegalArgument("too few points defined for geo_polygon query"))
	} else if len(corners) > geo.MaxCorners+1 {
		o.Fail(apierr.IllegalArgument("a geo_polygon query may have at most %d points", geo.MaxCorners))
	} else {
		q.enclose(bounds, geo.NewPolygon(corners).Holds)
	}
	outer.Fail(o.Finish())
}
