//go:build !amd64

package kernel

import "unsafe"

func unpack(dst []uint32, src []byte, width uint8, add uint32) { unpackGo(dst, src, width, add) }

func prefixSum(values []uint32, base uint32) { prefixSumGo(values, base) }

func keepRange(words []uint64, src []byte, width uint8, lo, span uint32) {
	keepRangeGo(words, src, width, lo, span)
}

func keepWide(w uint64, src []byte, lo, span uint64, gapFrom, gap uint32) uint64 {
	return keepWideGo(w, src, lo, span, gapFrom, gap)
}

func intersect(at []int32, docs, wanted []uint32) { intersectGo(at, docs, wanted) }

func score(scores []float32, docs, freqs []uint32, norms []byte, inverse *[256]float32, weight float32) {
	scoreGo(scores, docs, freqs, norms, inverse, weight)
}

func and(b, o *Bits)    { andGo(b, o) }
func andNot(b, o *Bits) { andNotGo(b, o) }
func or(b, o *Bits)     { orGo(b, o) }

func expand(dst []uint32, words []uint64, base uint32) int { return expandGo(dst, words, base) }

func selectAbove(toDocs []uint32, toScores []float32, docs []uint32, scores []float32, floor float32) int {
	return selectAboveGo(toDocs, toScores, docs, scores, floor)
}

func prefetch(unsafe.Pointer, uintptr) {}

func findPhrases(found []uint32, codes, entries, text []byte) (size, furthest int) {
	return findPhrasesGo(found, codes, entries, text)
}

func copyPhrases(dst []byte, found []uint32, text []byte) { copyPhrasesGo(dst, found, text) }
