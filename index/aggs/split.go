package aggs

import (
	"math"

	"github.com/sinan-search/sinan/index/kernel"
)

// nowhere is the slot of an entry whose bucket was not kept.
const nowhere = math.MaxUint32

// split returns a scope with a slot for each of the cells, which are distinct. Call done when it is no longer needed.
func (s *scope) split(k *keyer, cells []cell, sure bool) (sub *scope, done func()) {
	sub = &scope{Collector: s.Collector, matches: s.matches, slots: len(cells), sizes: make([]uint32, len(cells)), sure: sure}
	for i, c := range cells {
		sub.sizes[i] = c.count
		sub.docs += int(c.count)
	}
	// place sets u.slots to the new slot of each of the first n entries, or to nowhere.
	var place func(u *buffer, b *batch, v *vector, n int)
	if width := s.denseWidth(k); width > 0 {
		dense := newCounters(s.slots * width) // one more than the slot
		for i, c := range cells {
			dense[int(c.slot)*width+int(c.key-k.lo)] = uint32(i + 1)
		}
		done = func() { freeCounters(dense) }
		place = func(u *buffer, b *batch, v *vector, n int) {
			from, at := cellsOf(u, b, v, k.lo, width)
			table := dense[from:]
			if b.alike {
				table = table[:v.hi-v.lo+1]
			}
			kernel.Lookup(u.slots[:], at[:n], table, nowhere)
		}
	} else {
		t := newTable(s.Collector, cells)
		done = t.free
		place = func(u *buffer, b *batch, v *vector, n int) {
			for i, slot := range b.slots[:n] {
				u.slots[i] = *t.find(slot, v.at(i)) - 1
			}
		}
	}
	sub.route = func(w *worker, out stage) stage {
		u := w.buffer()
		first := k.stage(w, func(b *batch, v *vector) {
			n, alike := len(b.rows), b.alike && v.lo == v.hi
			if alike {
				if place(u, b, v, 1); u.slots[0] == nowhere {
					return
				}
				kernel.Scale(u.slots[:], zeros[:n], u.slots[0], 1, 0)
			} else {
				place(u, b, v, n)
				if n = kernel.Keep(u.rows[:], b.rows, u.slots[:n]); n == 0 {
					return
				}
			}
			moved := u.entries(b, n)
			if moved.alike = alike || sub.slots == 1; n == len(b.rows) {
				moved.rows, moved.prefix = b.rows, b.prefix
			}
			out(moved)
		})
		if s.route != nil {
			return s.route(w, first)
		}
		return first
	}
	return sub, done
}

// only is split for some whole slots, which are in order and whose keys are zero.
func (s *scope) only(slots []cell) (sub *scope, done func()) {
	if len(slots) < s.slots {
		return s.split(&keyer{stage: sameKey}, slots, false)
	}
	all := *s
	all.sure = false
	return &all, func() {}
}

// buckets makes a bucket of each cell, runs the sub-aggregations in them, and returns them by the slot that they are
// in. The cells of a slot are next to each other. With sure, they are all certain to be in the answer.
func (s *scope) buckets(k *keyer, cells []cell, subs []pass, sure bool) []result {
	buckets := s.fill(k, cells, subs, sure)
	results := make([]result, s.slots)
	for i, c := range cells {
		buckets[i].Key = k.name(c.key)
		r := &results[c.slot]
		r.Buckets = buckets[i-len(r.Buckets) : i+1]
	}
	return results
}

// fill returns a bucket for each cell, with all but its key.
func (s *scope) fill(k *keyer, cells []cell, subs []pass, sure bool) []bucket {
	buckets := make([]bucket, len(cells))
	for i, c := range cells {
		buckets[i].Count = int64(c.count)
	}
	if len(subs) == 0 || len(cells) == 0 {
		return buckets
	}
	sub, done := s.split(k, cells, sure)
	defer done()
	columns := make([][]result, len(subs))
	for j, run := range subs {
		columns[j] = run(sub)
	}
	results := make([]result, len(cells)*len(subs))
	for i := range buckets {
		buckets[i].Subs = results[i*len(subs):][:len(subs)]
		for j, column := range columns {
			buckets[i].Subs[j] = column[i]
		}
	}
	return buckets
}

// keep accounts for n buckets, which are all in the answer if sure.
func (s *scope) keep(n int, sure bool) {
	if sure {
		s.addBuckets(n, n)
	} else {
		s.addBuckets(n, 0)
	}
}
