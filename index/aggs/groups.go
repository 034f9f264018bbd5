package aggs

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

const (
	// An array serves for up to maxDense cells, and only if there are at most densePerDoc for each document.
	maxDense    = 1 << 24
	densePerDoc = 16
	// With up to maxStriped cells, each has several counters, so that a run of one key does not wait on itself.
	maxStriped = 2048
	stripes    = 4
	// Up to fewKeys, comparing a batch with each key is quicker than a counter for each entry.
	fewKeys = 32
	// A hash table starts with room for a cell for each document, up to roomyCells.
	roomyCells = 1 << 14
)

// denseWidth returns the number of keys if an array of them for each slot is worth having, and else zero.
func (s *scope) denseWidth(k *keyer) int {
	if span := uint64(k.hi - k.lo); span < uint64(min(maxDense, 256+s.docs*densePerDoc)/max(1, s.slots)) {
		return int(span) + 1
	}
	return 0
}

// groups are the number of documents that have each key, in each slot of a scope.
type groups struct {
	lo     int64
	width  int      // if not zero, counts has so many counters for each slot, for the keys from lo
	counts []uint32 // else where each slot ends in cells
	cells  []cell
}

// group counts the scope's documents by key. Free the result.
func (s *scope) group(k *keyer) *groups { return s.groupUpTo(k, math.MaxInt) }

// groupUpTo is group for cells that will all be buckets. It may give up as soon as there are more than limit.
func (s *scope) groupUpTo(k *keyer, limit int) *groups {
	if width := s.denseWidth(k); width > 0 {
		return &groups{lo: k.lo, width: width, counts: s.countDense(k, width)}
	}
	t := newRoomyTable(s.Collector, min(s.docs, roomyCells))
	defer t.free()
	if s.weights == nil {
		s = s.countNumbers(k, func(key int64, n uint32) { t.add(0, key, n) })
	}
	s.scan(false, func(w *worker) stage {
		return k.stage(w, func(b *batch, v *vector) {
			for i, slot := range b.slots {
				t.add(slot, v.at(i), s.weight(b, i))
			}
			if len(t.cells) > limit {
				panic(abort{errTooManyBuckets(s.MaxBuckets)})
			}
		})
	})
	g := &groups{counts: newCounters(s.slots), cells: t.cells}
	if s.slots == 1 {
		g.counts[0] = uint32(len(t.cells))
		return g
	}
	for _, c := range t.cells {
		g.counts[c.slot]++
	}
	start := uint32(0)
	for slot, n := range g.counts {
		g.counts[slot], start = start, start+n
	}
	g.cells = make([]cell, len(t.cells))
	for _, c := range t.cells {
		g.cells[g.counts[c.slot]] = c
		g.counts[c.slot]++
	}
	cellPools.put(t.cells)
	return g
}

func (s *scope) countDense(k *keyer, width int) []uint32 {
	size := s.slots * width
	counts := newCounters(size)
	if s.weights != nil {
		return s.countWeighted(k, counts, width)
	}
	s = s.countNumbers(k, func(key int64, n uint32) { counts[key-k.lo] += n })
	if s = s.countTerms(k, counts); s.docs == 0 {
		return counts
	}
	spread := 1
	if size <= maxStriped && s.docs >= size*stripes {
		spread = stripes
	}
	var own [][]uint32
	s.walk(size <= s.docs/4, func(w *worker) func(*window) {
		mine := counts
		if spread > 1 || len(own) > 0 {
			mine = newCounters(size * spread)
		}
		own = append(own, mine)
		u := w.buffer()
		feed := s.feeder(w, k.stage(w, func(b *batch, v *vector) {
			few := [fewKeys]uint32{uint32(len(b.rows))}
			first, step := int(b.slots[0])*width+int(v.lo-k.lo), 1
			counted := few[:1]
			switch span := v.hi - v.lo; {
			case b.alike && span == 0:
			case b.alike && span < fewKeys:
				few[0], counted = 0, few[:span+1]
				kernel.CountFew(counted, v.offs)
			case span == 0 && s.slots <= fewKeys:
				few[0], counted, first, step = 0, few[:s.slots], int(v.lo-k.lo), width
				kernel.CountFew(counted, b.slots)
			case spread > 1:
				from, at := cellsOf(u, b, v, k.lo, width)
				countStriped(mine[from*stripes:], at)
				return
			default:
				from, at := cellsOf(u, b, v, k.lo, width)
				countPlain(mine[from:], at)
				return
			}
			for i, n := range counted {
				mine[(first+i*step)*spread] += n
			}
		}))
		return s.byEdges(k, func(key int64, n uint32) { mine[int(key-k.lo)*spread] += n }, feed)
	})
	for i, mine := range own {
		switch {
		case spread > 1:
			for c := range counts {
				counts[c] += mine[c*stripes] + mine[c*stripes+1] + mine[c*stripes+2] + mine[c*stripes+3]
			}
		case i > 0:
			for c, n := range mine {
				counts[c] += n
			}
		default:
			continue
		}
		freeCounters(mine)
	}
	return counts
}

// cellsOf locates a batch's entries in an array that has width keys, from lo, for each slot: entry i is at from+at[i].
func cellsOf(u *buffer, b *batch, v *vector, lo int64, width int) (from int, at []uint32) {
	// Keys that fit an array are close enough together to have come as offsets.
	if b.alike {
		return int(b.slots[0])*width + int(v.lo-lo), v.offs
	}
	kernel.Combine(u.offs[:], b.slots, v.offs, uint32(width))
	return int(v.lo - lo), u.offs[:len(b.slots)]
}

func countPlain(counts, at []uint32) {
	for _, c := range at {
		counts[c]++
	}
}

func countStriped(counts, at []uint32) {
	for ; len(at) >= stripes; at = at[stripes:] {
		counts[at[0]*stripes]++
		counts[at[1]*stripes+1]++
		counts[at[2]*stripes+2]++
		counts[at[3]*stripes+3]++
	}
	for _, c := range at {
		counts[c*stripes]++
	}
}

func (g *groups) free() {
	freeCounters(g.counts)
	cellPools.put(g.cells)
}

// each shows the slot's cells that have at least *floor documents; show may raise that, and it is never zero.
// They come in the order of their keys if the groups are dense. It returns the sum of all the slot's counts.
func (g *groups) each(slot int, floor *uint32, show func(cell)) (total int64) {
	least := *floor
	if g.width > 0 {
		for i, n := range g.counts[slot*g.width:][:g.width] {
			if total += int64(n); n >= least {
				show(cell{key: g.lo + int64(i), slot: uint32(slot), count: n})
				least = *floor
			}
		}
		return total
	}
	start := uint32(0)
	if slot > 0 {
		start = g.counts[slot-1]
	}
	for _, c := range g.cells[start:g.counts[slot]] {
		if total += int64(c.count); c.count >= *floor {
			show(c)
		}
	}
	return total
}

// lookup returns what finds a key's count, in groups of one slot.
func (g *groups) lookup(c *Collector) func(key int64) uint32 {
	if g.width > 0 {
		return func(key int64) uint32 { return g.counts[key-g.lo] }
	}
	t := newTable(c, g.cells)
	return func(key int64) uint32 {
		if at := *t.find(0, key); at > 0 {
			return t.cells[at-1].count
		}
		return 0
	}
}

// appendAll appends the cells that each would show, and returns what it would.
func (g *groups) appendAll(cells []cell, slot int) (_ []cell, total int64) {
	if g.width == 0 {
		total = g.each(slot, new(uint32(1)), func(c cell) { cells = append(cells, c) })
		return cells, total
	}
	// Whether a key has documents is hard to predict, so each is written down, and then kept or not.
	var some [256]cell
	key := g.lo
	for counts := range slices.Chunk(g.counts[slot*g.width:][:g.width], len(some)) {
		kept := uint64(0)
		for _, n := range counts {
			some[uint8(kept)] = cell{key: key, slot: uint32(slot), count: n}
			key, total, kept = key+1, total+int64(n), kept+(-uint64(n))>>63
		}
		cells = append(cells, some[:kept]...)
	}
	return cells, total
}

// appendSorted appends the slot's cells in the order of their keys.
func (g *groups) appendSorted(cells []cell, slot int) []cell {
	start := len(cells)
	cells, _ = g.appendAll(cells, slot)
	if g.width == 0 {
		sortByKey(cells[start:])
	}
	return cells
}
