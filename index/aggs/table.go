package aggs

import (
	"cmp"
	"math/bits"
	"slices"
	"unsafe"
)

// A cell is the documents of one slot that have one key.
type cell struct {
	key   int64
	slot  uint32
	count uint32
}

// sortByKey sorts many cells a byte of their keys at a time, passing over the bytes in which they all agree.
func sortByKey(cells []cell) {
	const few = 96
	if len(cells) <= few {
		slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.key, b.key) })
		return
	}
	var differ uint64
	for _, c := range cells {
		differ |= uint64(c.key ^ cells[0].key)
	}
	from, to := cells, cellPools.get(len(cells))
	defer cellPools.put(to)
	for shift := 0; shift < 64; shift += 8 {
		if uint8(differ>>shift) == 0 {
			continue
		}
		digit := func(c cell) uint8 { return uint8((uint64(c.key) ^ 1<<63) >> shift) }
		var next [256]int
		for _, c := range from {
			next[digit(c)]++
		}
		for d, start := 0, 0; d < len(next); d++ {
			next[d], start = start, start+next[d]
		}
		for _, c := range from {
			to[next[digit(c)]] = c
			next[digit(c)]++
		}
		from, to = to, from
	}
	copy(cells, from)
}

// A table is a hash table of cells, for keys that are too far apart to index an array.
type table struct {
	c     *Collector
	cells []cell   // in order of arrival
	index []uint32 // open addressing; one more than a position in cells
	shift uint
}

func newTable(c *Collector, cells []cell) *table {
	t := &table{c: c}
	t.reset(cells)
	return t
}

// newRoomyTable returns an empty table that need not grow for so many cells, which come from cellPools.
func newRoomyTable(c *Collector, room int) *table {
	t := &table{c: c, cells: cellPools.get(room)[:0]}
	t.empty(room)
	return t
}

// free ends the table's use. Its cells stay.
func (t *table) free() { freeCounters(t.index) }

// empty clears the index, and gives it room for so many cells.
func (t *table) empty(room int) {
	size := max(256, 2<<bits.Len(uint(room)))
	if size <= len(t.index) {
		clear(t.index)
		return
	}
	t.c.reserve((size - len(t.index)) * int(4+unsafe.Sizeof(cell{})/2))
	t.free()
	t.index, t.shift = newCounters(size), uint(64-bits.TrailingZeros(uint(size)))
}

// reset makes the table hold these cells, which are distinct, with room for as many again.
func (t *table) reset(cells []cell) {
	t.empty(len(cells))
	t.cells = cells
	for i, c := range cells {
		*t.find(c.slot, c.key) = uint32(i + 1)
	}
}

// find returns the place in the index that holds the cell, or else the empty one where it belongs.
func (t *table) find(slot uint32, key int64) *uint32 {
	hi, lo := bits.Mul64(uint64(key)^0x2545f4914f6cdd1d, uint64(slot)<<1^0x9e3779b97f4a7c15)
	for at := (hi ^ lo) * 0xbf58476d1ce4e5b9 >> (t.shift % 64); ; at = (at + 1) & uint64(len(t.index)-1) {
		place := &t.index[at]
		if *place == 0 {
			return place
		}
		if c := &t.cells[*place-1]; c.key == key && c.slot == slot {
			return place
		}
	}
}

func (t *table) add(slot uint32, key int64, n uint32) {
	place := t.find(slot, key)
	if *place != 0 {
		c := &t.cells[*place-1]
		c.count = addCounts(c.count, n)
		return
	}
	t.cells = append(t.cells, cell{key: key, slot: slot, count: n})
	if *place = uint32(len(t.cells)); 2*len(t.cells) >= len(t.index) {
		t.reset(t.cells)
	}
}
