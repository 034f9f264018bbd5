package segment

import (
	"math/bits"

	"github.com/sinan-search/sinan/index/kernel"
)

// Sift keeps the documents of the window at base that have a value which passes.
func (c *Column) Sift(base uint32, docs *kernel.Bits, s *kernel.Sieve) {
	if c.present != nil {
		docs.And(&c.present[base/kernel.Window])
	}
	if c.Multi() {
		for i, w := range docs {
			for ; w != 0; w &= w - 1 {
				if doc := base + uint32(i*64+bits.TrailingZeros64(w)); !c.Passes(doc, s) {
					docs.Clear(doc)
				}
			}
		}
		return
	}
	for i := range c.blocksOf(base) {
		b := c.values.block(base/BlockRows + i)
		b.sift(docs[i*blockWords:][:blockWords], s)
	}
}

// Passes reports whether a document has a value which passes.
func (c *Column) Passes(doc uint32, s *kernel.Sieve) bool {
	for row, end := c.rows(doc); row < end; row++ {
		if s.Passes(c.values.at(row)) {
			return true
		}
	}
	return false
}

func (b *Block) sift(rows []uint64, s *kernel.Sieve) {
	if b.width == wide && max(s.Lo, b.Min) <= min(s.Hi, b.Max) {
		s.KeepWide(rows, b.data, b.Min)
	} else {
		b.narrow(rows, s.Lo, s.Hi)
	}
	if s.Test == nil && (b.width == wide || s.Gap == 0) {
		return
	}
	for i, w := range rows {
		for rest := w; rest != 0; rest &= rest - 1 {
			bit, failed := bits.TrailingZeros64(rest), uint64(1)
			if s.Passes(b.at(uint32(i*64 + bit))) {
				failed = 0
			}
			w &^= failed << bit
		}
		rows[i] = w
	}
}
