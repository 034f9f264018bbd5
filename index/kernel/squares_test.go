package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSumSquares(t *testing.T) {
	minusThree := math.Float32bits(-3) ^ math.MaxInt32
	equal(t, "floats", []float64{SumSquares([]uint32{minusThree, math.Float32bits(0.5)}, 0, true)}, []float64{9.25})
	equal(t, "integers", []float64{SumSquares([]uint32{0, 5}, math.MaxUint32-2, false)}, []float64{13})
	rng := rand.New(rand.NewPCG(10, 10))
	for i := range 1000 {
		values, add, floats := randomKeys(rng, rng.IntN(513), rng.IntN(31)), uint32(rng.Int32N(1<<30)-1<<30), i%2 == 0
		equal(t, "SumSquares", []float64{SumSquares(values, add, floats)}, []float64{sumSquaresGo(new([Lanes]float64), values, add, floats)})
	}
}
