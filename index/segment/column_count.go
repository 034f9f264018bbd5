package segment

import "github.com/sinan-search/sinan/index/kernel"

// CountBelow adds to counts[i] how many documents of the window at base have a value below edges[i]. The column is
// Full, the edges ascend, and docs is nil for all the window's documents.
func (c *Column) CountBelow(base uint32, docs *kernel.Bits, edges []int64, counts []uint32) {
	if docs == nil && c.docs-base < kernel.Window {
		docs = new(kernel.Bits)
		docs.Fill(c.docs - base)
	}
	for i := range c.blocksOf(base) {
		var rows []uint64
		b, n := c.values.block(base/BlockRows+i), BlockRows
		if docs != nil {
			rows = docs[i*blockWords:][:blockWords]
			n = kernel.Count(rows)
		}
		first, end := 0, len(edges)
		for first < end && edges[first] <= b.Min {
			first++
		}
		for ; first < end && edges[end-1] > b.Max; end-- {
			counts[end-1] += uint32(n)
		}
		if n == BlockRows && b.width != wide {
			b.countAllBelow(edges[first:end], counts[first:end])
		} else if n > 0 {
			b.countBelow(rows, edges[first:end], counts[first:end])
		}
	}
}

// countAllBelow takes edges that are above the block's least value, and not above its greatest.
func (b *Block) countAllBelow(edges []int64, counts []uint32) {
	for at := 0; at < len(edges); at += kernel.EdgesAtOnce {
		var distances [kernel.EdgesAtOnce]uint32
		some := edges[at:min(at+kernel.EdgesAtOnce, len(edges))]
		for i, edge := range some {
			distances[i] = uint32(edge - b.Min)
		}
		below := kernel.CountBelow(b.data, b.width, BlockRows, distances)
		for i := range some {
			counts[at+i] += below[i]
		}
	}
}

// countBelow is countAllBelow for some rows, or for all if rows is nil.
func (b *Block) countBelow(rows []uint64, edges []int64, counts []uint32) {
	var left [blockWords]uint64
	for i := copy(left[:], rows); i < blockWords; i++ {
		left[i] = ^uint64(0)
	}
	for i := len(edges) - 1; i >= 0; i-- {
		b.narrow(left[:], b.Min, edges[i]-1)
		counts[i] += uint32(kernel.Count(left[:]))
	}
}
