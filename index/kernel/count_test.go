package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestCountBelowCounts(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for range 2000 {
		bits := rng.IntN(33)
		values, width := randomKeys(rng, Lanes*rng.IntN(65), bits), Width(1<<bits-1)
		src := append(Pack(nil, values, width), make([]byte, Slack)...)
		edges := [EdgesAtOnce]uint32(append(randomKeys(rng, EdgesAtOnce-1, bits), rng.Uint32()))
		var want, twin [EdgesAtOnce]uint32
		for _, v := range values {
			for i, edge := range edges {
				if v < edge {
					want[i]++
				}
			}
		}
		got := CountBelow(src, width, len(values), edges)
		countBelowGo(&twin, src, width, len(values), &edges)
		equal(t, "CountBelow", got[:], want[:])
		equal(t, "its twin", twin[:], want[:])
	}
}
