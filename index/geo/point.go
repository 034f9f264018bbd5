// Package geo reads, stores and measures points on the Earth as Elasticsearch does.
//
// point.go has the stored form, parse.go the ways that users write a point, distance.go lengths and their units,
// shape.go and polygon.go areas, sieve.go quick tests of stored points, and cells.go the geohash and map-tile grids.
// Errors are apierr errors.
package geo

import "math"

// A Point is a place, in degrees.
type Point struct{ Lat, Lon float64 }

// The degrees in one step of a stored coordinate, about a centimetre.
const (
	latStep = 180.0 / (1 << 32)
	lonStep = 360.0 / (1 << 32)
)

func clamp32(steps float64) int32 { return int32(min(max(steps, math.MinInt32), math.MaxInt32)) }

// Encode returns the number that a geo_point field stores: both coordinates rounded down to 32 bits, the latitude in
// the high half. So the points of a band of latitudes are one range of numbers.
func (p Point) Encode() int64 {
	return int64(clamp32(math.Floor(p.Lat/latStep)))<<32 | int64(uint32(clamp32(math.Floor(p.Lon/lonStep))))
}

// Decode returns the point that a stored number stands for.
func Decode(stored int64) Point {
	return Point{Lat: float64(stored>>32) * latStep, Lon: float64(int32(stored)) * lonStep}
}

// Normalize brings a point that is past a pole or the date line back onto the map.
func (p Point) Normalize() Point {
	if math.Abs(p.Lat) > 90 {
		if p.Lat = math.Remainder(p.Lat, 360); math.Abs(p.Lat) > 90 {
			p.Lat, p.Lon = math.Copysign(180, p.Lat)-p.Lat, p.Lon+180
		}
	}
	if math.Abs(p.Lon) > 180 {
		if p.Lon = math.Remainder(p.Lon, 360); p.Lon == -180 {
			p.Lon = 180
		}
	}
	return p
}
