package geo

import (
	"math/rand/v2"
	"testing"
)

func TestTheGridChangesNoAnswer(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	some := func() Point { return Point{Lat: float64(rng.IntN(41)-20) / 2, Lon: float64(rng.IntN(41)-20) / 2} }
	for range 300 {
		corners := make([]Point, 3+rng.IntN(1+rng.IntN(30)))
		for i := range corners {
			corners[i] = some()
		}
		corners = append(corners, corners[0])
		banded, whole := NewPolygon(corners), Polygon{bands: make([]band, 1)}
		for i, b := range corners[1:] {
			whole.bands[0].edges = append(whole.bands[0].edges, edge{corners[i], b, min(corners[i].Lat, b.Lat), max(corners[i].Lat, b.Lat)})
		}
		for i := range 2000 {
			p := some()
			if i%2 == 0 {
				p = Point{Lat: p.Lat + rng.NormFloat64(), Lon: p.Lon + rng.NormFloat64()}
			}
			if banded.Holds(p) != whole.Holds(p) {
				t.Fatalf("%v in %v: %v", p, corners, banded.Holds(p))
			}
		}
	}
}
