package query

import (
	"fmt"
	"math"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerArea("geo_bounding_box", readBox) }

func readBox(q *inArea, outer *jsonx.Object, shape func() *jsonx.Value) {
	outer.Choice("type", "memory", "indexed")
	o := jsonx.NewObject("geo_bounding_box", shape())
	unset := math.NaN()
	top, bottom, left, right := o.Float("top", unset), o.Float("bottom", unset), o.Float("left", unset), o.Float("right", unset)
	if wkt := o.String("wkt", ""); wkt != "" {
		if _, err := fmt.Sscanf(strings.ToLower(strings.Join(strings.Fields(wkt), "")), "bbox(%g,%g,%g,%g)", &left, &right, &top, &bottom); err != nil {
			o.Fail(apierr.Parsing("failed to parse WKT bounding box [%.100s]; it is written BBOX (left, right, top, bottom)", wkt))
		}
	}
	readCorner(o, "top_left", &top, &left)
	readCorner(o, "top_right", &top, &right)
	readCorner(o, "bottom_left", &bottom, &left)
	readCorner(o, "bottom_right", &bottom, &right)
	outer.Fail(o.Finish())
	switch total := top + bottom + left + right; {
	case math.IsNaN(total) || math.IsInf(total, 0):
		outer.Fail(apierr.Parsing("failed to parse [geo_bounding_box] query: it needs a top, a bottom, a left and a right"))
		return
	case top < bottom:
		outer.Fail(apierr.IllegalArgument("top is below bottom corner: %g vs. %g", top, bottom))
	case q.validation != "strict" && right-left >= 360:
		left, right = -180, 180
	}
	northWest, southEast := q.checked(outer, geo.Point{Lat: top, Lon: left}, nil), q.checked(outer, geo.Point{Lat: bottom, Lon: right}, nil)
	q.sieve = geo.Box{South: southEast.Lat, North: northWest.Lat, West: northWest.Lon, East: southEast.Lon}.Sieve()
}

// readCorner reads a corner, if the box gives it. A geohash stands for the same corner of its cell.
func readCorner(o *jsonx.Object, corner string, lat, lon *float64) {
	v := o.Value(corner)
	if v == nil {
		return
	}
	p, err := geo.Parse(v)
	if o.Fail(err); v.Type() == fastjson.TypeString {
		if _, northEast, err := geo.GeohashCell(string(v.GetStringBytes())); err == nil {
			if strings.HasPrefix(corner, "top") {
				p.Lat = northEast.Lat
			}
			if strings.HasSuffix(corner, "right") {
				p.Lon = northEast.Lon
			}
		}
	}
	*lat, *lon = p.Lat, p.Lon
}
