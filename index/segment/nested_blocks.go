package segment

import "github.com/sinan-search/sinan/index/kernel"

// Parents gives the Parent of each object from block*BlockRows on, less the number that it returns.
func (n *Nested) Parents(block uint32, dst *[BlockRows]uint32) uint32 {
	b := n.parents.block(block)
	b.Unpack(dst)
	return uint32(b.Min)
}

// ParentsOf returns the Parent of each of some ascending objects, in dst, which may be the same slice.
func (n *Nested) ParentsOf(children, dst []uint32) []uint32 {
	for i := 0; i < len(children); {
		block := children[i] / BlockRows
		b := n.parents.block(block)
		for ; i < len(children) && children[i]/BlockRows == block; i++ {
			dst[i] = uint32(b.Min) + kernel.At(b.data, b.width, children[i]%BlockRows)
		}
	}
	return dst[:len(children)]
}

// MostChildren returns the most objects that one document has, of those from first, which starts a block, up to end.
func (n *Nested) MostChildren(first, end uint32) (most uint32) {
	var starts [BlockRows]uint32
	for ; first < end; first += BlockRows {
		rows := min(BlockRows, end-first)
		b := n.starts.block(first / BlockRows)
		kernel.Unpack(starts[:], b.data, b.width, uint32(b.Min))
		for i := range rows - 1 {
			most = max(most, starts[i+1]-starts[i])
		}
		most = max(most, n.First(first+rows)-starts[rows-1])
	}
	return most
}
