//go:build !amd64

package kernel

func sumSquaresSteps(*[Lanes]float64, []uint32, uint32, bool) int { return 0 }
