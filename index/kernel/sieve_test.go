package kernel

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKeepWideKeepsWhatPasses(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		values, add := make([]int64, 1+rng.IntN(300)), int64(rng.Uint64())
		var src []byte
		for i := range values {
			values[i] = int64(rng.Uint64())
			src = binary.LittleEndian.AppendUint64(src, uint64(values[i]-add))
		}
		some := func() int64 { return values[rng.IntN(len(values))] + rng.Int64N(3) - 1 }
		a, b, from := some(), some(), uint32(some())
		s := Sieve{Lo: min(a, b), Hi: max(a, b), GapFrom: from, Gap: (uint32(some()) - from) * rng.Uint32N(2)}
		var got, want Bits
		first := rng.IntN(len(values))
		got.SetRange(uint32(first), uint32(len(values)))
		for i, v := range values {
			if i >= first && s.Passes(v) {
				want.Set(uint32(i))
			}
		}
		s.KeepWide(got[:], slices.Clip(src), add)
		equal(t, "KeepWide", got[:], want[:])
	}
}
