package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

var hasAVX512 = hasAVX2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2

// A layout says how to spread eight packed values over the lanes of a vector. The assembly knows its offsets.
type layout struct {
	shuffle [32]byte  // each lane's four bytes, within its half
	shift   [8]uint32 // each value's first bit within those bytes
	width   uint64    // also the bytes that eight values take
	half    uint64    // where the upper half's bytes start
	mask    uint32
}

var layouts = func() (all [33]layout) {
	for w := range all {
		l := &all[w]
		l.width, l.half, l.mask = uint64(w), uint64(w/2), uint32(uint64(1)<<w-1)
		for lane := range Lanes {
			bit := lane*w - lane/4*(w/2)*8
			l.shift[lane] = uint32(bit % 8)
			for b := range 4 {
				l.shuffle[lane*4+b] = byte(bit/8 + b)
			}
		}
	}
	return all
}()

//go:noescape
func unpackAVX2(dst []uint32, src *byte, l *layout, add uint32)

//go:noescape
func prefixSumAVX2(values []uint32, base uint32)

//go:noescape
func keepRangeAVX2(words []uint64, src *byte, l *layout, lo, span uint32)

//go:noescape
func failWideAVX2(src *byte, lo, span uint64, gapFrom, gap uint32) uint64

//go:noescape
func intersectAVX2(at *int32, docs *uint32, wanted []uint32)

//go:noescape
func scoreAVX2(scores []float32, docs, freqs *uint32, norms *byte, inverse *[256]float32, last uint32, weight float32)

//go:noescape
func expandAVX2(dst *uint32, words []uint64, table *[256]uint64, base uint32) int

//go:noescape
func expandAVX512(dst *uint32, words []uint64, places *[64]byte, base uint32) int

var places = func() (all [64]byte) {
	for i := range all {
		all[i] = byte(i)
	}
	return all
}()

//go:noescape
func selectAboveAVX2(toDocs *uint32, toScores *float32, docs []uint32, scores *float32, table *[256]uint64, floor float32) int

//go:noescape
func andAVX2(b, o *Bits)

//go:noescape
func andNotAVX2(b, o *Bits)

//go:noescape
func orAVX2(b, o *Bits)

func unpack(dst []uint32, src []byte, width uint8, add uint32) {
	if hasAVX2 {
		unpackAVX2(dst, &src[0], &layouts[width], add)
	} else {
		unpackGo(dst, src, width, add)
	}
}

func prefixSum(values []uint32, base uint32) {
	if hasAVX2 {
		prefixSumAVX2(values, base)
	} else {
		prefixSumGo(values, base)
	}
}

func keepRange(words []uint64, src []byte, width uint8, lo, span uint32) {
	if hasAVX2 {
		keepRangeAVX2(words, &src[0], &layouts[width], lo, span)
	} else {
		keepRangeGo(words, src, width, lo, span)
	}
}

func keepWide(w uint64, src []byte, lo, span uint64, gapFrom, gap uint32) uint64 {
	if hasAVX2 { // it compares with signs, so each bound is moved by half of all numbers
		return w &^ failWideAVX2(&src[0], lo^1<<63, span^1<<63, gapFrom^1<<31, gap^1<<31)
	}
	return keepWideGo(w, src, lo, span, gapFrom, gap)
}

func intersect(at []int32, docs, wanted []uint32) {
	if hasAVX2 {
		intersectAVX2(&at[0], &docs[0], wanted)
	} else {
		intersectGo(at, docs, wanted)
	}
}

func score(scores []float32, docs, freqs []uint32, norms []byte, inverse *[256]float32, weight float32) {
	if hasAVX2 {
		scoreAVX2(scores, &docs[0], &freqs[0], &norms[0], inverse, uint32(len(norms)-1), weight)
	} else {
		scoreGo(scores, docs, freqs, norms, inverse, weight)
	}
}

func and(b, o *Bits) {
	if hasAVX2 {
		andAVX2(b, o)
	} else {
		andGo(b, o)
	}
}

func andNot(b, o *Bits) {
	if hasAVX2 {
		andNotAVX2(b, o)
	} else {
		andNotGo(b, o)
	}
}

func or(b, o *Bits) {
	if hasAVX2 {
		orAVX2(b, o)
	} else {
		orGo(b, o)
	}
}

func expand(dst []uint32, words []uint64, base uint32) int {
	if hasAVX512 {
		return expandAVX512(&dst[0], words, &places, base)
	}
	if hasAVX2 {
		return expandAVX2(&dst[0], words, &setBits, base)
	}
	return expandGo(dst, words, base)
}

func selectAbove(toDocs []uint32, toScores []float32, docs []uint32, scores []float32, floor float32) int {
	if hasAVX2 {
		return selectAboveAVX2(&toDocs[0], &toScores[0], docs, &scores[0], &setBits, floor)
	}
	return selectAboveGo(toDocs, toScores, docs, scores, floor)
}

// These need nothing that any amd64 lacks.

//go:noescape
func prefetch(first unsafe.Pointer, bytes uintptr)

//go:noescape
func findPhrases(found []uint32, codes, entries, text []byte) (size, furthest int)

//go:noescape
func copyPhrases(dst []byte, found []uint32, text []byte)
