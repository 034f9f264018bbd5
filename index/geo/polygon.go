package geo

import "math"

// A Polygon has straight edges on the flat map. They are filed in a grid, so a point meets few of them, and often none.
type Polygon struct {
	corner         Point   // the south-western one of the grid
	perLat, perLon float64 // bands and columns to a degree
	bands          []band
}

// A band is a row of the grid. Its sets have a bit for each column.
type band struct {
	edges         []edge
	plain, inside uint64 // the cells that no edge comes near, and those of them that are in the polygon
}

const columns = 64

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
	// An edge is in about so many bands, on average, whatever the shape. A tiny polygon has one cell.
	const repeats, tiny = 12, 1e-6
	g := &Polygon{corner: Point{Lat: bounds.South, Lon: bounds.West}, bands: make([]band, 1)}
	if height, width := bounds.North-bounds.South, bounds.East-bounds.West; min(height, width) > tiny {
		g.perLat, g.perLon = repeats*float64(len(corners))/climbed, columns/width
		g.bands = make([]band, 1+int(height*g.perLat))
	}
	for i, b := range corners[1:] {
		a := corners[i]
		e := edge{a, b, min(a.Lat, b.Lat), max(a.Lat, b.Lat)}
		for row, last := g.row(e.south), g.row(e.north); row <= last; row++ {
			g.bands[row].edges = append(g.bands[row].edges, e)
		}
	}
	for row := 1; row < len(g.bands)-1; row++ { // the first and the last reach past the polygon
		g.settle(row)
	}
	return g
}

func (g *Polygon) row(lat float64) int {
	return min(max(int((lat-g.corner.Lat)*g.perLat), 0), len(g.bands)-1)
}

func (g *Polygon) column(lon float64) int {
	return min(max(int((lon-g.corner.Lon)*g.perLon), 0), columns-1)
}

// settle finds a band's plain cells, and tries one point for each run of them.
func (g *Polygon) settle(row int) {
	const slack = 1e-10 // degrees, for rounding
	latOf := func(part float64) float64 { return g.corner.Lat + (float64(row)+part)/g.perLat }
	crossed, inside := uint64(1|1<<(columns-1)), uint64(0) // the outer columns reach past the polygon
	for _, e := range g.bands[row].edges {
		from, to := e.a.Lon, e.b.Lon
		if e.south < e.north {
			lonAt := func(lat float64) float64 {
				return e.a.Lon + (e.b.Lon-e.a.Lon)*((min(max(lat, e.south), e.north)-e.a.Lat)/(e.b.Lat-e.a.Lat))
			}
			from, to = lonAt(latOf(0)-slack), lonAt(latOf(1)+slack)
		}
		crossed |= uint64(2)<<g.column(max(from, to)+slack) - uint64(1)<<g.column(min(from, to)-slack)
	}
	for c, in := 0, false; c < columns; c++ {
		if crossed>>c&1 == 1 {
			continue
		}
		if crossed>>(c-1)&1 == 1 {
			in = g.Holds(Point{Lat: latOf(0.5), Lon: g.corner.Lon + (float64(c)+0.5)/g.perLon})
		}
		if in {
			inside |= 1 << c
		}
	}
	g.bands[row].plain, g.bands[row].inside = ^crossed, inside
}

// Holds reports whether p is on an edge, or a line eastwards from it crosses an odd number of them.
func (g *Polygon) Holds(p Point) bool {
	inside, onEdge := g.locate(p)
	return inside || onEdge
}

func (g *Polygon) locate(p Point) (inside, onEdge bool) {
	own, cell := &g.bands[g.row(p.Lat)], uint64(1)<<g.column(p.Lon)
	if own.plain&cell != 0 {
		return own.inside&cell != 0, false
	}
	for _, e := range own.edges {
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
