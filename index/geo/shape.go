package geo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A Box lies between two latitudes and two longitudes. It crosses the date line if West is above East.
type Box struct{ South, North, West, East float64 }

// Holds reports whether p is in the box or on its edge.
func (b Box) Holds(p Point) bool {
	if b.West > b.East {
		return p.Lat >= b.South && p.Lat <= b.North && (p.Lon >= b.West || p.Lon <= b.East)
	}
	return p.Lat >= b.South && p.Lat <= b.North && p.Lon >= b.West && p.Lon <= b.East
}

// Nowhere holds no point, until it is made to Cover one.
var Nowhere = Box{South: 90, North: -90, West: 180, East: -180}

// Cover grows a box that does not cross the date line so that it holds p.
func (b *Box) Cover(p Point) {
	*b = Box{South: min(b.South, p.Lat), North: max(b.North, p.Lat), West: min(b.West, p.Lon), East: max(b.East, p.Lon)}
}

// MaxCorners is the most points that a shape may have.
const MaxCorners = 10000

// A Shape is any number of points, boxes, circles and polygons.
type Shape struct {
	Bounds  Box
	parts   []func(Point) bool
	corners int
}

// Holds reports whether a stored point is in any part.
func (s *Shape) Holds(p Point) bool {
	return slices.ContainsFunc(s.parts, func(holds func(Point) bool) bool { return holds(p) })
}

// ParseShape reads GeoJSON or well-known text.
func ParseShape(v *jsonx.Value) (s *Shape, err error) {
	if v.Type() == fastjson.TypeString {
		if v, err = fromWKT(string(v.GetStringBytes())); err != nil {
			return nil, err
		}
	}
	s = &Shape{Bounds: Nowhere}
	return s, s.read(v)
}

func (s *Shape) read(v *jsonx.Value) error {
	o := jsonx.NewObject("shape", v)
	typ := strings.ToLower(o.RequiredString("type"))
	if typ == "geometrycollection" {
		for _, part := range jsonx.List(o.Required("geometries")) {
			o.Fail(s.read(part))
		}
		return o.Finish()
	}
	items := []*jsonx.Value{o.Required("coordinates")}
	if one, many := strings.CutPrefix(typ, "multi"); many {
		typ, items = one, items[0].GetArray()
	}
	for _, item := range items {
		switch typ {
		case "point":
			at := s.point(o, item).Encode()
			s.parts = append(s.parts, func(p Point) bool { return p == Decode(at) })
			s.Bounds.Cover(Decode(at))
		case "circle":
			centre := s.point(o, item)
			radius, err := ParseDistance(o.RequiredString("radius"), 1)
			o.Fail(err)
			belt := centre.belt(radius)
			s.Bounds.Cover(Point{belt.South, belt.West})
			s.Bounds.Cover(Point{belt.North, belt.East})
			s.parts = append(s.parts, func(p Point) bool { return Distance(centre, p) <= radius })
		case "envelope":
			if ends := s.points(o, item); len(ends) == 2 && ends[0].Lat >= ends[1].Lat {
				if ends[0].Lon > ends[1].Lon {
					s.Bounds.West, s.Bounds.East = -180, 180
				}
				s.parts = append(s.parts, Box{South: ends[1].Lat, North: ends[0].Lat, West: ends[0].Lon, East: ends[1].Lon}.Holds)
			} else {
				o.Fail(apierr.Parsing("an envelope has two points: its top left, and its bottom right"))
			}
		case "polygon":
			s.addPolygon(o, item)
		default:
			o.Fail(apierr.IllegalArgument("a shape of type [%.100s] is not supported on a geo_point field", typ))
		}
	}
	if s.corners > MaxCorners {
		o.Fail(apierr.IllegalArgument("a shape may have at most %d points", MaxCorners))
	}
	return o.Finish()
}

func (s *Shape) point(o *jsonx.Object, v *jsonx.Value) Point {
	p, err := Parse(v)
	o.Fail(cmp.Or(err, p.Check()))
	s.Bounds.Cover(p)
	s.corners++
	return p
}

func (s *Shape) points(o *jsonx.Object, v *jsonx.Value) (all []Point) {
	for _, item := range v.GetArray() {
		all = append(all, s.point(o, item))
	}
	return all
}

// addPolygon adds a ring less the rings after it. As in Elasticsearch, one that is over half the map wide and runs
// against its orientation is the one across the date line.
func (s *Shape) addPolygon(o *jsonx.Object, v *jsonx.Value) {
	var rings [][]Point
	for _, item := range v.GetArray() {
		ring := s.points(o, item)
		if rings = append(rings, ring); len(ring) < 4 || ring[0] != ring[len(ring)-1] {
			rings = nil
			break
		}
	}
	if rings == nil {
		o.Fail(apierr.Parsing("each ring of a polygon must have at least four points, of which the last is the first"))
		return
	}
	clockwise := slices.Contains([]string{"left", "cw", "clockwise"}, strings.ToLower(o.String("orientation", "right")))
	area, west, east := 0.0, 180.0, -180.0
	for i, b := range rings[0][1:] {
		area, west, east = area+rings[0][i].Lon*b.Lat-b.Lon*rings[0][i].Lat, min(west, b.Lon), max(east, b.Lon)
	}
	across := east-west > 180 && east-west < 360 && (area < 0) != clockwise
	if across {
		s.Bounds.West, s.Bounds.East = -180, 180
	}
	unwrap := func(p Point) Point {
		if across && p.Lon < 0 {
			p.Lon += 360
		}
		return p
	}
	var polygons []*Polygon
	for _, ring := range rings {
		for i := range ring {
			ring[i] = unwrap(ring[i])
		}
		polygons = append(polygons, NewPolygon(ring))
	}
	if len(polygons) == 1 && !across {
		s.parts = append(s.parts, polygons[0].Holds)
		return
	}
	s.parts = append(s.parts, func(p Point) bool {
		p = unwrap(p)
		return polygons[0].Holds(p) && !slices.ContainsFunc(polygons[1:], func(hole *Polygon) bool { inside, _ := hole.locate(p); return inside })
	})
}
