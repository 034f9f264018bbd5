package segment

import (
	"math"

	"github.com/sinan-search/sinan/index/kernel"
)

// Among keeps the documents of the window at base that have a value in a set.
func (c *Column) Among(base uint32, docs *kernel.Bits, set *kernel.Set) {
	const worthUnpacking = BlockRows / 4
	sieve := kernel.Sieve{Lo: math.MinInt64, Hi: math.MaxInt64, Test: set.Has}
	if c.Multi() {
		c.Sift(base, docs, &sieve)
		return
	}
	if c.present != nil {
		docs.And(&c.present[base/kernel.Window])
	}
	var distances [BlockRows]uint32
	for i := range c.blocksOf(base) {
		b, rows := c.values.block(base/BlockRows+i), docs[i*blockWords:][:blockWords]
		possible := kernel.Within(set.Numbers(), b.Min, b.Max)
		if len(possible) == 0 {
			clear(rows)
			continue
		}
		b.narrow(rows, possible[0], possible[len(possible)-1])
		switch {
		case len(possible) == 1:
		case kernel.Count(rows) >= worthUnpacking && b.Unpack(&distances):
			set.Keep(rows, distances[:], b.Min)
		default:
			b.sift(rows, &sieve)
		}
	}
}
