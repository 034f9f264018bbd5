package kernel

//go:noescape
func countBelowAVX2(counts *[EdgesAtOnce]uint32, src *byte, l *layout, n int, edges *[EdgesAtOnce]uint32)

func countBelow(counts *[EdgesAtOnce]uint32, src []byte, width uint8, n int, edges *[EdgesAtOnce]uint32) {
	if hasAVX2 {
		countBelowAVX2(counts, &src[0], &layouts[width], n, edges)
	} else {
		countBelowGo(counts, src, width, n, edges)
	}
}
