package geo

import (
	"math/rand/v2"
	"testing"
)

func TestBandsLoseNoEdge(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	some := func() Point { return Point{Lat: float64(rng.IntN(41)-20) / 2, Lon: float64(rng.IntN(41)-20) / 2} }
	for range 300 {
		corners := make([]Point, 3+rng.IntN(30))
		for i := range corners {
			corners[i] = some()
		}
		corners = append(corners, corners[0])
		banded, whole := NewPolygon(corners), Polygon{bands: make([][]edge, 1)}
		for i, b := range corners[1:] {
			whole.bands[0] = append(whole.bands[0], edge{corners[i], b, min(corners[i].Lat, b.Lat), max(corners[i].Lat, b.Lat)})
		}
		for range 300 {
			if p := some(); banded.Holds(p) != whole.Holds(p) {
				t.Fatalf("%v in %v: %v", p, corners, banded.Holds(p))
			}
		}
	}
}
