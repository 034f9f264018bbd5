package segment

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

const (
	blockWords   = BlockRows / 64
	windowBlocks = kernel.Window / BlockRows
)

// A Column holds a field's numbers, or its terms' ordinals, by document.
//
// Where no document has two values, row i is document i. Else the values follow each other, and starts says where
// each document's begin.
type Column struct {
	values, starts packed
	present        kernel.Bitmap
	docs           uint32
}

// Full reports whether every document has exactly one value.
func (c *Column) Full() bool { return c.present == nil && !c.Multi() }

// Multi reports whether a document may have several values. They ascend; ordinals are distinct, numbers may repeat.
func (c *Column) Multi() bool { return c.starts.heads != nil }

// Range returns the least and the greatest value.
func (c *Column) Range() (lo, hi int64) { return c.values.min, c.values.max }

// WindowRange returns bounds on the values of the window at base.
func (c *Column) WindowRange(base uint32) (lo, hi int64) {
	return c.RangeOf(base, min(base+kernel.Window, c.docs))
}

// RangeOf returns bounds on the values of the documents from first up to end.
func (c *Column) RangeOf(first, end uint32) (lo, hi int64) {
	if c.Multi() {
		if first, end = uint32(c.starts.at(first)), uint32(c.starts.at(end)); first == end {
			return c.values.min, c.values.min
		}
	}
	lo, hi = math.MaxInt64, math.MinInt64
	for _, h := range c.values.heads[first/BlockRows : (end+BlockRows-1)/BlockRows] {
		lo, hi = min(lo, h.min), max(hi, h.max)
	}
	return lo, hi
}

// rows returns where a document's values are.
func (c *Column) rows(doc uint32) (first, end uint32) {
	switch {
	case c.present != nil && !c.present.Has(doc):
		return 0, 0
	case c.Multi():
		return uint32(c.starts.at(doc)), uint32(c.starts.at(doc + 1))
	default:
		return doc, doc + 1
	}
}

// Values appends a document's values.
func (c *Column) Values(doc uint32, dst []int64) []int64 {
	for row, end := c.rows(doc); row < end; row++ {
		dst = append(dst, c.values.at(row))
	}
	return dst
}

// Holds reports whether a document has a value from lo to hi.
func (c *Column) Holds(doc uint32, lo, hi int64) bool {
	for row, end := c.rows(doc); row < end; row++ {
		if v := c.values.at(row); v >= lo {
			return v <= hi
		}
	}
	return false
}

// Narrow keeps the documents of the window at base that have a value from lo to hi.
func (c *Column) Narrow(base uint32, docs *kernel.Bits, lo, hi int64) {
	if c.present != nil {
		docs.And(&c.present[base/kernel.Window])
	}
	if c.Multi() {
		for i, w := range docs {
			for ; w != 0; w &= w - 1 {
				if doc := base + uint32(i*64+bits.TrailingZeros64(w)); !c.Holds(doc, lo, hi) {
					docs.Clear(doc)
				}
			}
		}
		return
	}
	var b Block
	for i, h := range c.values.heads[base/BlockRows:][:c.blocksOf(base)] {
		b.Min, b.Max, b.data, b.width = h.min, h.max, c.values.data[h.where>>8:], uint8(h.where) // in place, as a copy stalls
		b.narrow(docs[i*blockWords:][:blockWords], lo, hi)
	}
}

func (c *Column) blocksOf(base uint32) uint32 {
	return min(windowBlocks, uint32(len(c.values.heads))-base/BlockRows)
}

// Value returns the value of a document in a column that is not Multi. Without one it is some value in Range.
func (c *Column) Value(doc uint32) int64 { return c.values.at(doc) }

// Block returns the rows from i*BlockRows on, of a column that is not Multi.
func (c *Column) Block(i uint32) Block { return c.values.block(i) }

// Distances sets dst to the Value, less lo, of some documents that ascend. They are counted from first, which starts a
// block, and lie within a window of it. All the values of their blocks are within 32 bits above lo.
func (c *Column) Distances(dst []uint32, first uint32, rows []uint32, lo int64) {
	var blocks [windowBlocks]struct {
		bit, width uint64
		mask, add  uint32
	}
	for i := range rows[len(rows)-1]/BlockRows + 1 {
		h, b := &c.values.heads[first/BlockRows+i], &blocks[i]
		b.width = uint64(uint8(h.where))
		b.bit, b.mask, b.add = h.where>>8*8-uint64(i)*BlockRows*b.width, 1<<b.width-1, uint32(h.min-lo)
	}
	data := c.values.data
	for i, row := range rows[:len(dst)] {
		b := &blocks[row/BlockRows%windowBlocks]
		bit := b.bit + uint64(row)*b.width
		dst[i] = uint32(binary.LittleEndian.Uint64(data[bit/8:bit/8+8])>>(bit%8))&b.mask + b.add
	}
}

// Gather appends the Value of each document of the window at base, in order.
func (c *Column) Gather(base uint32, docs *kernel.Bits, dst []int64) []int64 {
	const worthUnpacking = 48
	var distances [BlockRows]uint32
	for i := range c.blocksOf(base) {
		words := docs[i*blockWords:][:blockWords]
		count := kernel.Count(words)
		if count == 0 {
			continue
		}
		b := c.values.block(base/BlockRows + i)
		dst = slices.Grow(dst, count)
		out := dst[len(dst) : len(dst)+count]
		dst = dst[:len(dst)+count]
		unpacked := count >= worthUnpacking && b.Unpack(&distances)
		if unpacked && count == BlockRows {
			for row := range out[:BlockRows] {
				out[row] = b.Min + int64(distances[row])
			}
			continue
		}
		n := 0
		for k, w := range words {
			for ; w != 0; w &= w - 1 {
				if row := uint32(k*64+bits.TrailingZeros64(w)) % BlockRows; unpacked {
					out[n] = b.Min + int64(distances[row])
				} else {
					out[n] = b.at(row)
				}
				n++
			}
		}
	}
	return dst
}

// A presence gathers the documents that have a value.
type presence struct {
	set   kernel.Bitmap
	count uint32
}

func (p *presence) add(doc uint32) {
	p.set.Set(doc)
	p.count++
}

func (p *presence) finish(s *sink, docs uint32) span {
	if p.count == docs {
		return span{}
	}
	return s.put(asBytes(p.set))
}

// A columnWriter takes documents in order.
type columnWriter struct {
	values, starts packedWriter
	present        presence
	multi          bool
	docs, next     uint32
	rows           int64
}

func newColumnWriter(docs uint32, multi bool) *columnWriter {
	return &columnWriter{docs: docs, multi: multi, present: presence{set: kernel.NewBitmap(docs)}}
}

// add takes a document's values, at least one, in ascending order.
func (w *columnWriter) add(doc uint32, values []int64) {
	w.reach(doc)
	w.present.add(doc)
	for _, v := range values {
		w.values.add(v)
	}
	w.rows += int64(len(values))
}

func (w *columnWriter) reach(doc uint32) {
	if w.multi {
		for range doc - w.next + 1 {
			w.starts.add(w.rows)
		}
	} else if doc > w.next {
		w.values.skip(doc - w.next)
	}
	w.next = doc + 1
}

func (w *columnWriter) finish(s *sink, m *fieldMeta) {
	w.reach(w.docs)
	m.Docs, m.TotalLength = w.present.count, uint64(w.rows)
	m.Values, m.Present = w.values.finish(s), w.present.finish(s, w.docs)
	if w.multi {
		m.Starts = w.starts.finish(s)
	}
}
