package kernel

import "math"

// SumSquares adds up the squares of numbers as float64s. Each is values[i]+add as an int32, or with floats as SumFloats
// reads it.
func SumSquares(values []uint32, add uint32, floats bool) float64 {
	var lanes [Lanes]float64
	return sumSquaresGo(&lanes, values[sumSquaresSteps(&lanes, values, add, floats):], add, floats)
}

func sumSquaresGo(lanes *[Lanes]float64, values []uint32, add uint32, floats bool) float64 {
	for i, v := range values {
		f := float64(int32(v + add))
		if floats {
			f = float64(math.Float32frombits((v + add) ^ uint32(int32(v+add)>>31))) // its magnitude
		}
		lanes[i%Lanes] += float64(f * f)
	}
	return sumFloatsGo(lanes, nil, 0)
}
