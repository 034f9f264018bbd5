package aggs

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortByKeyOrdersKeysOfEveryWidth(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for shift := range 64 {
		cells, want := make([]cell, 1000), make([]int64, 1000)
		for i := range cells {
			want[i] = int64(rng.Uint64())>>shift + int64(shift%2)<<40
			cells[i].key = want[i]
		}
		sortByKey(cells)
		if slices.Sort(want); !slices.EqualFunc(cells, want, func(c cell, key int64) bool { return c.key == key }) {
			t.Errorf("keys of %d bits are out of order", 64-shift)
		}
	}
}
