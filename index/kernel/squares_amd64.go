package kernel

//go:noescape
func sumSquaresAVX2(lanes *[Lanes]float64, values *uint32, n int, add uint32, floats bool)

func sumSquaresSteps(lanes *[Lanes]float64, values []uint32, add uint32, floats bool) (n int) {
	if n = inSteps(values, Lanes); n > 0 {
		sumSquaresAVX2(lanes, &values[0], n, add, floats)
	}
	return n
}
