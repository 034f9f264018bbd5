package aggs

import (
	"math"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// unpackFrom is the number of entries from which unpacking their whole block is quicker than reading each.
const unpackFrom = 40

// A reader turns batches of documents that have values into keys, for one goroutine.
type reader struct {
	*values
	by   *bins
	once bool
	out  sink

	read, converted, binned *buffer
	several                 []int64
}

func (r *reader) bin(n int64) int64 {
	if r.by == nil {
		return n
	}
	return r.by.of(n)
}

// keyOf returns the key for one of a column's values.
func (r *reader) keyOf(view int, n int64) int64 { return r.bin(r.numberOf(view, n)) }

func (r *reader) present(b *batch) {
	column := r.fields[b.view].Column
	if column.Multi() {
		r.expand(b, column)
		return
	}
	lo, hi := column.RangeOf(b.extent())
	if lo == hi || r.by != nil && r.terms == nil {
		if first := r.keyOf(b.view, lo); first == r.keyOf(b.view, hi) {
			r.out(b, r.read.constant(first, len(b.rows)))
			return
		}
	}
	v := r.unpack(b, column, lo, hi)
	if r.terms != nil {
		r.terms.renumber(b.view, v)
	}
	if r.convert != nil {
		v = r.convert.apply(r.converted, v, len(b.rows))
	}
	if r.by != nil {
		v = r.by.apply(r.binned, v, len(b.rows))
	}
	r.out(b, v)
}

// unpack reads the one value of each entry, given their bounds.
func (r *reader) unpack(b *batch, column *segment.Column, lo, hi int64) *vector {
	u, n, first := r.read, len(b.rows), b.block*blockRows
	u.vector = vector{lo: lo, hi: hi, offs: u.offs[:n]}
	switch {
	case uint64(hi-lo) > math.MaxUint32:
		u.vector.offs, u.vector.wide = nil, u.wide[:n]
		for i, row := range b.rows {
			u.vector.wide[i] = column.Value(first + row)
		}
	case b.prefix:
		column.Block(b.block).Unpack(&u.offs)
	case n >= unpackFrom && !b.spans():
		column.Block(b.block).Unpack(&u.rows)
		kernel.Lookup(u.offs[:], b.rows, u.rows[:], 0)
	default:
		column.Distances(u.vector.offs, first, b.rows, lo)
	}
	return &u.vector
}

// expand repeats each entry for each of its keys, in as many batches as that takes.
func (r *reader) expand(b *batch, column *segment.Column) {
	u, n := r.read, 0
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	flush := func() {
		u.vector = vector{lo: lo, hi: hi, wide: u.wide[:n]}
		if uint64(hi-lo) <= math.MaxUint32 {
			for i, k := range u.vector.wide {
				u.offs[i] = uint32(k - lo)
			}
			u.vector.offs, u.vector.wide = u.offs[:n], nil
		}
		r.out(u.entries(b, n), &u.vector)
		n, lo, hi = 0, math.MaxInt64, math.MinInt64
	}
	for i, row := range b.rows {
		r.several = column.Values(b.block*blockRows+row, r.several[:0])
		var last int64
		for j, value := range r.several {
			k := r.keyOf(b.view, value)
			if r.once && j > 0 && k == last {
				continue
			}
			last, lo, hi = k, min(lo, k), max(hi, k)
			u.rows[n], u.slots[n], u.wide[n] = row, b.slots[i], k
			if n++; n == blockRows {
				r.c.checkCancelled()
				flush()
			}
		}
	}
	if n > 0 {
		flush()
	}
}
