package aggs

import (
	"math/bits"
	"sync"
)

// pools keep arrays for reuse, by their capacity, which is a power of two.
type pools[T any] [32]sync.Pool

// get returns n items, which hold anything.
func (p *pools[T]) get(n int) []T {
	class := bits.Len(uint(max(n, 1) - 1))
	if pooled, ok := p[class].Get().(*[]T); ok {
		return (*pooled)[:n]
	}
	return make([]T, n, 1<<class)
}

// put takes an array that nothing uses any more.
func (p *pools[T]) put(items []T) {
	if cap(items) > 0 {
		p[bits.Len(uint(cap(items)))-1].Put(&items)
	}
}

var (
	counterPools pools[uint32]
	cellPools    pools[cell]
	floatPools   pools[float64]
)

// newCounters returns n zeros, which freeCounters takes back.
func newCounters(n int) []uint32 {
	counters := counterPools.get(n)
	clear(counters)
	return counters
}

func freeCounters(counters []uint32) { counterPools.put(counters) }
