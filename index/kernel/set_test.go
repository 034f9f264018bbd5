package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestASetKeepsItsOwnNumbers(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for range 2000 {
		values, _, _ := randomPacked(rng, 512)
		add, numbers := int64(rng.Uint64())>>(1+rng.IntN(63)), []int64{}
		for range 1 + rng.IntN(60) {
			numbers = append(numbers, add+int64(values[rng.IntN(len(values))])+rng.Int64N(2)<<rng.IntN(1+rng.IntN(2)*62))
		}
		slices.Sort(numbers)
		set := NewSet(slices.Compact(slices.Clone(numbers)))
		var got, want Bits
		first := rng.IntN(len(values))
		got.SetRange(uint32(first), uint32(len(values)))
		for i, v := range values {
			if i >= first && slices.Contains(numbers, add+int64(v)) {
				want.Set(uint32(i))
			}
		}
		set.Keep(got[:len(values)/64], values, add)
		equal(t, "Keep", got[:], want[:])
	}
}
