package aggs

import (
	"math"

	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerMetric("geo_bounds", func(r *Request, n *node, o *jsonx.Object) kind {
		return &geoBounds{source: r.parseSource(n.typ, o, needsPoints), wrap: o.Bool("wrap_longitude", true)}
	})
	registerMetric("geo_centroid", func(r *Request, n *node, o *jsonx.Object) kind {
		return &geoCentroid{source: r.parseSource(n.typ, o, needsPoints)}
	})
}

// bindPoints returns a pass that folds each slot's points into its Sums, which start as start makes them.
func bindPoints(c *Collector, from *source, start func() []float64, add func(sums []float64, p geo.Point)) (pass, error) {
	source, err := from.bind(c)
	return func(s *scope) []result {
		results := make([]result, s.slots)
		source.open(s).each(s, func(slot uint32, n int64) {
			if results[slot].Sums == nil {
				results[slot].Sums = start()
			}
			add(results[slot].Sums, geo.Decode(n))
		})
		return results
	}, err
}

func (w *writer) point(name string, lat, lon float64) {
	w.key(name)
	w.raw("{")
	w.value("lat", nil, fraction(lat))
	w.value("lon", nil, fraction(lon))
	w.raw("}")
}

// geoCentroid is the average of points. Its Sums are of latitudes, of longitudes and of ones.
type geoCentroid struct{ source *source }

func (a *geoCentroid) bind(c *Collector) (pass, error) {
	return bindPoints(c, a.source, func() []float64 { return make([]float64, 3) }, func(sums []float64, p geo.Point) {
		sums[0], sums[1], sums[2] = sums[0]+p.Lat, sums[1]+p.Lon, sums[2]+1
	})
}

func (a *geoCentroid) typedName(*writer) string { return "geo_centroid" }

func (a *geoCentroid) write(w *writer, parts []*result) error {
	count := sumOf(parts, 2)
	if count > 0 {
		w.point("location", sumOf(parts, 0)/count, sumOf(parts, 1)/count)
	}
	w.integer("count", int64(count))
	return nil
}

// geoBounds is the smallest box around points. Its Sums are the least and greatest of three ranges.
type geoBounds struct {
	source *source
	wrap   bool
}

// The places of those ranges.
const (
	latitudes = 2 * iota
	western
	eastern
)

func emptyBox() []float64 {
	inf := math.Inf(1)
	return []float64{inf, -inf, inf, -inf, inf, -inf}
}

func stretch(ends []float64, lo, hi float64) { ends[0], ends[1] = min(ends[0], lo), max(ends[1], hi) }

func (a *geoBounds) bind(c *Collector) (pass, error) {
	return bindPoints(c, a.source, emptyBox, func(box []float64, p geo.Point) {
		if stretch(box[latitudes:], p.Lat, p.Lat); p.Lon < 0 {
			stretch(box[western:], p.Lon, p.Lon)
		} else {
			stretch(box[eastern:], p.Lon, p.Lon)
		}
	})
}

func (a *geoBounds) typedName(*writer) string { return "geo_bounds" }

func (a *geoBounds) write(w *writer, parts []*result) error {
	box := emptyBox()
	for _, p := range parts {
		for i := 0; i < len(p.Sums); i += 2 {
			stretch(box[i:], p.Sums[i], p.Sums[i+1])
		}
	}
	if math.IsInf(box[latitudes], 0) {
		return nil
	}
	left, right := min(box[western], box[eastern]), max(box[western+1], box[eastern+1])
	if across := 360 - box[eastern] + box[western+1]; a.wrap && !math.IsInf(across, 0) && across < right-left {
		left, right = box[eastern], box[western+1]
	}
	w.key("bounds")
	w.raw("{")
	w.point("top_left", box[latitudes+1], left)
	w.point("bottom_right", box[latitudes], right)
	w.raw("}")
	return nil
}

// each shows every value in the scope.
func (v *values) each(s *scope, show func(slot uint32, n int64)) {
	s.scan(false, func(w *worker) stage {
		return v.stage(w, nil, false, func(b *batch, numbers *vector) {
			for i, slot := range b.slots {
				show(slot, numbers.at(i))
			}
		})
	})
}
