package segment

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sinan-search/sinan/index/kernel"
)

// BlockRows is the number of values in a block of a column.
const BlockRows = 512

// wide is the width of a block whose values are too far apart for 32 bits.
const wide = 64

// packedMeta locates a sequence of int64s. Each block holds BlockRows distances from its minimum, bit-packed.
type packedMeta struct {
	Heads, Data span
	Min, Max    int64
}

type blockHead struct {
	min, max int64
	where    uint64 // offset<<8 | width
}

type packed struct {
	heads    []blockHead
	data     []byte
	min, max int64
}

func (m *packedMeta) load(p part) packed {
	return packed{heads: asSlice[blockHead](p.exact(m.Heads)), data: p.from(m.Data), min: m.Min, max: m.Max}
}

func (p *packed) at(i uint32) int64 {
	h := &p.heads[i/BlockRows]
	width := uint8(h.where)
	bit := uint64(i%BlockRows) * uint64(width)
	return h.min + int64(binary.LittleEndian.Uint64(p.data[h.where>>8+bit/8:])>>(bit%8)&(1<<width-1))
}

func (p *packed) block(i uint32) Block {
	h := &p.heads[i]
	return Block{Min: h.min, Max: h.max, data: p.data[h.where>>8:], width: uint8(h.where)}
}

// A Block is BlockRows consecutive values of a column, with their bounds.
// Rows beyond the segment's last document read as anything.
type Block struct {
	Min, Max int64
	data     []byte
	width    uint8
}

func (b *Block) at(row uint32) int64 {
	if b.width == wide {
		return b.Min + int64(binary.LittleEndian.Uint64(b.data[row*8:]))
	}
	return b.Min + int64(kernel.At(b.data, b.width, row))
}

// Unpack gives each row's value less Min. It reports false, and does nothing, if those do not fit 32 bits.
func (b Block) Unpack(dst *[BlockRows]uint32) bool {
	if b.width != wide {
		kernel.Unpack(dst[:], b.data, b.width, 0)
	}
	return b.width != wide
}

// narrow keeps the rows whose value is from lo to hi.
func (b *Block) narrow(rows []uint64, lo, hi int64) {
	const fewRows = 8 // are quicker read one by one
	lo, hi = max(lo, b.Min), min(hi, b.Max)
	switch {
	case lo > hi:
		clear(rows)
	case lo == b.Min && hi == b.Max:
	case b.width != wide && rows[0] != math.MaxUint64 && kernel.Count(rows) <= fewRows:
		for i, w := range rows {
			for ; w != 0; w &= w - 1 {
				bit := bits.TrailingZeros64(w) % 64
				outside := (uint64(hi-lo) - uint64(kernel.At(b.data, b.width, uint32(i*64+bit))-uint32(lo-b.Min))) >> 63
				rows[i] &^= outside << bit
			}
		}
	case b.width != wide:
		kernel.KeepRange(rows, b.data, b.width, uint32(lo-b.Min), uint32(hi-lo))
	default:
		(&kernel.Sieve{Lo: lo, Hi: hi}).KeepWide(rows, b.data, b.Min)
	}
}

// A packedWriter writes a sequence of int64s, some of which may be gaps that nobody will read.
type packedWriter struct {
	rows     [BlockRows]int64
	n        int
	hasValue bool // in this block
	heads    []blockHead
	outflow
}

func (w *packedWriter) add(v int64) {
	if !w.hasValue {
		w.hasValue = true
		for i := range w.n {
			w.rows[i] = v
		}
	}
	w.rows[w.n] = v
	if w.n++; w.n == BlockRows {
		w.flush()
	}
}

// skip leaves gaps. They repeat a neighbour, so that they do not widen the block.
func (w *packedWriter) skip(gaps uint32) {
	for gaps > 0 {
		take := min(int(gaps), BlockRows-w.n)
		if w.hasValue {
			for i := range take {
				w.rows[w.n+i] = w.rows[w.n-1]
			}
		}
		gaps -= uint32(take)
		if w.n += take; w.n == BlockRows {
			w.flush()
		}
	}
}

func (w *packedWriter) flush() {
	head := blockHead{min: math.MaxInt64, max: math.MinInt64, where: w.size() << 8}
	if w.hasValue {
		rows := w.rows[:w.n]
		w.data = roomFor(w.data, 8*BlockRows)
		for _, v := range rows {
			head.min, head.max = min(head.min, v), max(head.max, v)
		}
		if spread := uint64(head.max - head.min); spread > math.MaxUint32 {
			head.where |= wide
			room := w.data[len(w.data):][:8*len(rows)]
			for i, v := range rows {
				binary.LittleEndian.PutUint64(room[8*i:], uint64(v-head.min))
			}
			w.data = w.data[:len(w.data)+len(room)]
		} else {
			var distances [BlockRows]uint32
			for i, v := range rows {
				distances[i] = uint32(v - head.min)
			}
			width := kernel.Width(uint32(spread))
			head.where |= uint64(width)
			w.data = kernel.Pack(w.data, distances[:], width) // whole, for kernels read whole blocks
		}
	}
	w.heads, w.n, w.hasValue = append(w.heads, head), 0, false
	w.spill()
}

func (w *packedWriter) finish(s *sink) packedMeta {
	if w.n > 0 {
		w.flush()
	}
	p := packed{heads: w.heads}
	p.bound()
	return packedMeta{Min: p.min, Max: p.max, Data: w.outflow.finish(s), Heads: s.put(asBytes(w.heads))}
}

// bound finds the least and the greatest value, and gives the least to the blocks that have nothing but gaps.
func (p *packed) bound() {
	p.min, p.max = math.MaxInt64, math.MinInt64
	for _, h := range p.heads {
		p.min, p.max = min(p.min, h.min), max(p.max, h.max)
	}
	for i := range p.heads {
		if h := &p.heads[i]; h.min > h.max {
			h.min, h.max = p.min, p.min
		}
	}
}
