package kernel

import (
	"math/bits"
	"slices"
)

// Window is the number of documents that filters, scorers and aggregations take at a time.
// A window starts at a multiple of Window, its base.
const Window = 4096

// Words is the number of words in a Bits.
const Words = Window / 64

// Bits is a set of the documents of one window: bit i stands for document base+i.
type Bits [Words]uint64

// Fill makes the set hold the first n documents, or all if n is Window or more.
func (b *Bits) Fill(n uint32) {
	if n >= Window {
		*b = full
		return
	}
	*b = Bits{}
	copy(b[:n/64], full[:])
	b[n/64] = 1<<(n%64) - 1
}

var full = func() (b Bits) {
	for i := range b {
		b[i] = ^uint64(0)
	}
	return b
}()

// Set adds the document, given by its number in the segment or in the window.
func (b *Bits) Set(doc uint32) { b[doc/64%Words] |= 1 << (doc % 64) }

// SetRange adds the documents from first up to end, given by their numbers in the window.
func (b *Bits) SetRange(first, end uint32) {
	for ; first < end; first = first/64*64 + 64 {
		b[first/64] |= (1<<min(end-first, 64) - 1) << (first % 64)
	}
}

// Clear removes the document, given by its number in the segment or in the window.
func (b *Bits) Clear(doc uint32) { b[doc/64%Words] &^= 1 << (doc % 64) }

// Has reports whether the set holds the document, given by its number in the segment or in the window.
func (b *Bits) Has(doc uint32) bool { return b[doc/64%Words]>>(doc%64)&1 != 0 }

// Empty reports whether the set holds nothing.
func (b *Bits) Empty() bool { return *b == Bits{} }

// Count returns the size of the set.
func (b *Bits) Count() int { return Count(b[:]) }

// And keeps the documents that o holds too.
func (b *Bits) And(o *Bits) { and(b, o) }

// AndNot removes the documents that o holds.
func (b *Bits) AndNot(o *Bits) { andNot(b, o) }

// Or adds the documents that o holds.
func (b *Bits) Or(o *Bits) { or(b, o) }

// Docs appends the set's documents to dst in order. It allocates unless dst has room for Window+Lanes more.
func (b *Bits) Docs(base uint32, dst []uint32) []uint32 {
	dst = slices.Grow(dst, Window+Lanes)
	return dst[:len(dst)+Expand(dst[len(dst):], b[:], base)]
}

// Count returns the number of set bits in words.
func Count(words []uint64) int {
	n := 0
	for _, w := range words {
		n += bits.OnesCount64(w)
	}
	return n
}

// A Bitmap is a set of the documents of a whole segment, one Bits for each window.
type Bitmap []Bits

// NewBitmap returns an empty set for a segment of n documents.
func NewBitmap(n uint32) Bitmap { return make(Bitmap, (n+Window-1)/Window) }

// Set adds a document.
func (m Bitmap) Set(doc uint32) { m[doc/Window].Set(doc) }

// Has reports whether the set holds a document.
func (m Bitmap) Has(doc uint32) bool { return m[doc/Window].Has(doc) }
