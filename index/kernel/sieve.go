package kernel

import (
	"encoding/binary"
	"math/bits"
)

// A Sieve passes some numbers. Its tests go from the cheapest to the dearest.
type Sieve struct {
	Lo, Hi int64
	// A number fails if its low 32 bits are among the Gap from GapFrom on, which may wrap around.
	GapFrom, Gap uint32
	// Test, if set, decides on the numbers that are left.
	Test func(n int64) bool
}

// Passes reports whether a number passes.
func (s *Sieve) Passes(n int64) bool {
	return n >= s.Lo && n <= s.Hi && uint32(n)-s.GapFrom >= s.Gap && (s.Test == nil || s.Test(n))
}

// KeepWide clears each bit of words whose number, plus add, fails the range, which is not empty, or the gap. Bit i
// stands for the i-th eight bytes of src, which may end after the last set bit's.
func (s *Sieve) KeepWide(words []uint64, src []byte, add int64) {
	const worthScanning = 12
	lo, span, gapFrom := uint64(s.Lo-add), uint64(s.Hi-s.Lo), s.GapFrom-uint32(add)
	for i, w := range words {
		if w == 0 {
			continue
		}
		if src := src[i*64*8:]; bits.OnesCount64(w) >= worthScanning && len(src) >= 64*8 {
			words[i] = keepWide(w, src, lo, span, gapFrom, s.Gap)
		} else {
			words[i] = keepWideGo(w, src, lo, span, gapFrom, s.Gap)
		}
	}
}

func keepWideGo(w uint64, src []byte, lo, span uint64, gapFrom, gap uint32) uint64 {
	var failed uint64
	for rest := w; rest != 0; rest &= rest - 1 {
		bit := bits.TrailingZeros64(rest) % 64
		v := binary.LittleEndian.Uint64(src[bit*8:])
		_, outside := bits.Sub64(span, v-lo, 0)
		failed |= (outside | (uint64(uint32(v)-gapFrom)-uint64(gap))>>63) << bit
	}
	return w &^ failed
}
