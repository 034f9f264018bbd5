package aggs

import (
	"math"
	"sort"

	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerBuckets("geo_distance", func(r *Request, n *node, o *jsonx.Object) kind {
		a := &rings{ranges: parseRanges(n, o, r.parseSource(n.typ, o, needsPoints)), distance: geo.Distance}
		var err error
		if v := o.Required("origin"); v != nil {
			a.origin, err = geo.Parse(v)
			o.Fail(err)
			o.Fail(a.origin.Check())
		}
		a.unit, err = geo.Unit(o.String("unit", "m"))
		if o.Fail(err); o.Choice("distance_type", "arc", "plane") == "plane" {
			a.distance, a.plane = geo.PlaneDistance, true
		}
		for i, b := range a.bounds {
			end := [2]float64{0, math.Inf(1)}[i%2]
			if b != nil {
				end, err = parseFloat(b.text)
				o.Fail(err)
			}
			a.ends = append(a.ends, end)
		}
		return a
	})
}

// rings is ranges of the distance from a point.
type rings struct {
	*ranges
	origin   geo.Point
	unit     float64
	plane    bool
	distance func(a, b geo.Point) float64
	ends     []float64
}

func (a *rings) bind(c *Collector) (pass, error) {
	source, err := a.source.bind(c)
	if err != nil {
		return nil, err
	}
	*source.layout = layout{Type: mapping.Double, Bounds: a.ends}
	subs, err := c.bind(a.subs)
	return func(s *scope) []result {
		v := source.open(s)
		return s.inLayers(a.ends, func(layer []int) []result {
			var edges []float64
			for _, r := range layer {
				edges = append(edges, a.ends[2*r], max(a.ends[2*r], a.ends[2*r+1]))
			}
			return countLayer(s, v.keyer(nil, true).rekey(int64(len(edges)), a.binner(edges)), layer, subs)
		})
	}, err
}

// binner returns what counts the ascending edges that a stored point is at or beyond. It only measures those near one.
func (a *rings) binner(edges []float64) func(stored int64) int64 {
	measure := func(stored int64) int64 {
		d := a.distance(a.origin, geo.Decode(stored)) / a.unit
		return int64(sort.Search(len(edges), func(i int) bool { return edges[i] > d }))
	}
	if a.plane {
		return measure
	}
	gauge, near, far := a.origin.Gauge(), make([]float64, len(edges)), make([]float64, len(edges))
	for i, edge := range edges {
		near[i], far[i] = geo.Marks(edge * a.unit)
	}
	return func(stored int64) int64 {
		reading := gauge.Read(stored)
		if bin := sort.SearchFloat64s(far, reading); bin == len(edges) || reading < near[bin] {
			return int64(bin)
		}
		return measure(stored)
	}
}
