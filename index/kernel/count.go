package kernel

// EdgesAtOnce is how many edges CountBelow takes.
const EdgesAtOnce = 4

// CountBelow returns, for each edge, how many of n packed values are below it. n is a multiple of Lanes.
func CountBelow(src []byte, width uint8, n int, edges [EdgesAtOnce]uint32) (counts [EdgesAtOnce]uint32) {
	if n > 0 {
		countBelow(&counts, src[:n/Lanes*int(width)+16], width, n, &edges)
	}
	return counts
}

func countBelowGo(counts *[EdgesAtOnce]uint32, src []byte, width uint8, n int, edges *[EdgesAtOnce]uint32) {
	for i := range uint32(n) {
		v := uint64(At(src, width, i))
		for j, edge := range edges {
			counts[j] += uint32((v - uint64(edge)) >> 63)
		}
	}
}
