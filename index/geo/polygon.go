package geo

import "math"

// A Polygon has straight edges on the flat map. They are filed in bands of latitude, so a point meets few of them.
type Polygon struct {
	south, perDegree float64
	bands            [][]edge
}

type edge struct {
	a, b         Point
	south, north float64
}

// NewPolygon returns the polygon with at least two corners, of which the last is the first.
func NewPolygon(corners []Point) *Polygon {
	bounds, climbed := Nowhere, 0.0
	for i, b := range corners[1:] {
		bounds.Cover(b)
		climbed += math.Abs(b.Lat - corners[i].Lat)
	}
	// An edge is in about so many bands, on average, whatever the shape.
	const repeats = 4
	g := &Polygon{south: bounds.South, bands: make([][]edge, 1)}
	if perDegree := repeats * float64(len(corners)) / climbed; perDegree > 0 && perDegree < math.MaxFloat32 {
		g.perDegree, g.bands = perDegree, make([][]edge, 1+int((bounds.North-bounds.South)*perDegree))
	}
	for i, b := range corners[1:] {
		a := corners[i]
		e := edge{a, b, min(a.Lat, b.Lat), max(a.Lat, b.Lat)}
		for band, last := g.band(e.south), g.band(e.north); band <= last; band++ {
			g.bands[band] = append(g.bands[band], e)
		}
	}
	return g
}

func (g *Polygon) band(lat float64) int {
	return min(max(int((lat-g.south)*g.perDegree), 0), len(g.bands)-1)
}

// Holds reports whether p is on an edge, or a line eastwards from it crosses an odd number of them.
func (g *Polygon) Holds(p Point) bool {
	inside, onEdge := g.locate(p)
	return inside || onEdge
}

func (g *Polygon) locate(p Point) (inside, onEdge bool) {
	for _, e := range g.bands[g.band(p.Lat)] {
		a, b := e.a, e.b
		if p.Lat < e.south || p.Lat > e.north {
			continue
		}
		side := (b.Lon-a.Lon)*(p.Lat-a.Lat) - (p.Lon-a.Lon)*(b.Lat-a.Lat)
		if side == 0 && p.Lon >= min(a.Lon, b.Lon) && p.Lon <= max(a.Lon, b.Lon) {
			return false, true
		}
		if p.Lat < e.north {
			inside = inside != ((side > 0) == (b.Lat > a.Lat))
		}
	}
	return inside, false
}
