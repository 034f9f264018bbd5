package aggs

import (
	"cmp"
	"math"
	"slices"
)

// A termsRun is a terms aggregation at work on one scope.
type termsRun struct {
	*terms
	*scope
	subs    []pass
	gauges  []gauge // by criterion
	keyer   *keyer
	accepts func(n int64) bool // nil if all values are wanted
	// everyKey has each wanted value of the shard if empty buckets are wanted, in the order in which they are.
	everyKey []cell
}

func (r *termsRun) open(keys func(*scope) *keyer, accepts func(key) bool) {
	over := r.scope
	if r.minCount == 0 {
		over = r.liveScope()
	}
	r.keyer = keys(over)
	if accepts != nil {
		r.accepts = func(n int64) bool { return accepts(r.keyer.name(n)) }
		if r.slots > 1 {
			r.accepts = remember(r.accepts)
		}
		if screen, named := r.filter.screen(r.keyer, r.Now), r.accepts; screen != nil {
			r.accepts = func(n int64) bool { return screen(n) && named(n) }
		}
	}
	if r.minCount == 0 {
		g := over.group(r.keyer)
		defer g.free()
		r.everyKey = slices.DeleteFunc(g.appendSorted(nil, 0), func(c cell) bool { return accepts != nil && !r.accepts(c.key) })
		if r.order[len(r.order)-1].desc {
			slices.Reverse(r.everyKey)
		}
	}
}

func remember(f func(int64) bool) func(int64) bool {
	known := map[int64]bool{}
	return func(n int64) bool {
		answer, ok := known[n]
		if !ok {
			answer = f(n)
			known[n] = answer
		}
		return answer
	}
}

func (r *termsRun) collect() []result {
	g := r.group(r.keyer)
	defer g.free()
	totals := make([]int64, r.slots)
	size, compare := r.shardSize, func(a, b cell) int {
		return r.order.compare(cmp.Compare(a.key, b.key), cmp.Compare(a.count, b.count), nil, nil)
	}
	if r.order.usesSubs() {
		size, compare = math.MaxInt/4, nil
	}
	var cells, own []cell
	if compare == nil {
		room := cellPools.get(min(r.docs, max(len(g.counts), len(g.cells))))
		defer cellPools.put(room)
		cells = room[:0]
	}
	for slot := range totals {
		if compare == nil && r.accepts == nil && r.everyKey == nil && r.shardMinCount <= 1 && r.leastWanted(r.Only) == 0 {
			start := len(cells)
			cells, totals[slot] = g.appendAll(cells, slot)
			own = cells[start:]
		} else {
			own, totals[slot] = r.candidates(own, g, slot, size, compare)
			cells = append(cells, own...)
		}
		r.reserve(len(own) * (64 + 8*len(r.order)))
	}
	if compare == nil {
		cells = r.sortBySubs(cells)
	} else if len(cells) >= size && r.isLevel(r.Only, int64(cells[r.size-1].count), int64(cells[size-1].count), totals[0]) {
		r.terms = r.widened()
		r.reserve(64 * r.shardSize)
		cells, _ = r.candidates(cells, g, 0, r.shardSize, compare)
	}

	keep, final := r.keeping(r.Only)
	errs, kept := make([]int64, r.slots), cells[:0]
	for len(cells) > 0 {
		slot, n := cells[0].slot, 1
		for n < len(cells) && cells[n].slot == slot {
			n++
		}
		if n >= r.shardSize {
			errs[slot] = r.errorAfter(cells[r.shardSize-1])
		}
		if r.sure && r.minCount <= 1 {
			r.addBuckets(min(n, keep), min(n, r.size))
		} else {
			r.addBuckets(min(n, keep), 0)
		}
		kept, cells = append(kept, cells[:min(n, keep)]...), cells[n:]
	}
	var more surplus
	if d, ok := r.demands[r.id]; ok && r.exact {
		kept, more = r.meet(d, g, kept)
	}
	results := r.buckets(r.keyer, kept, r.subs, r.sure && final)
	for slot := range results {
		results[slot].Other, results[slot].Error = totals[slot], errs[slot]
	}
	for _, c := range kept {
		results[c.slot].Other -= int64(c.count)
	}
	more.addTo(results, r.keyer)
	return results
}

// keeping returns how many buckets a shard keeps, and whether they are those of the answer.
func (t *terms) keeping(only bool) (n int, final bool) {
	if only && t.minCount <= 1 {
		return t.size, true
	}
	return t.shardSize, false
}

// errorAfter returns the most documents that a bucket can have if it sorts after last.
func (t *terms) errorAfter(last cell) int64 {
	switch {
	case t.order[0].by == byKey:
		return 0
	case t.order.mostFirst():
		return int64(last.count)
	}
	return -1
}

// candidates returns the slot's wanted cells, in the room of buffer: the best so many, in order if compare is set.
// It also returns the sum of the counts of all of them.
func (r *termsRun) candidates(buffer []cell, g *groups, slot, size int, compare func(a, b cell) int) (_ []cell, total int64) {
	best, floor := shortlist[cell]{items: buffer[:0], size: size, compare: compare}, uint32(1)
	// While nothing needs to see the losers, groups can skip those whose count is too low.
	skipping := r.accepts == nil && r.everyKey == nil && r.order.mostFirst()
	offer := func(c cell) {
		if int(c.count) >= r.shardMinCount {
			if best.offer(c); best.full && skipping {
				floor = best.items[size-1].count
			}
		}
	}
	unwanted, least := int64(0), r.leastWanted(r.Only)
	var seen map[int64]bool
	if r.everyKey != nil {
		seen = map[int64]bool{}
	}
	total = g.each(slot, &floor, func(c cell) {
		if int64(c.count) < least || r.accepts != nil && !r.accepts(c.key) {
			unwanted += int64(c.count)
			return
		}
		if seen != nil {
			seen[c.key] = true
		}
		offer(c)
	})
	// Only their keys tell empty buckets apart, so the first shardSize are the best.
	for i, empty := 0, 0; i < len(r.everyKey) && empty < r.shardSize; i++ {
		if k := r.everyKey[i].key; !seen[k] {
			offer(cell{key: k, slot: uint32(slot)})
			empty++
		}
	}
	if compare == nil {
		return best.items, total - unwanted
	}
	return best.sorted(), total - unwanted
}

// sortBySubs runs the sub-aggregations that the order names in every cell, and keeps each slot's best, in order.
func (r *termsRun) sortBySubs(cells []cell) []cell {
	if len(cells) == 0 {
		return nil
	}
	width := len(r.order)
	measures := floatPools.get(len(cells) * width)
	defer floatPools.put(measures)
	sub, done := r.split(r.keyer, cells, false)
	defer done()
	held := r.heldBuckets
	for j, g := range r.gauges {
		if g != nil {
			g(sub, func(slot int, value float64) { measures[slot*width+j] = value })
		}
	}
	r.heldBuckets = held
	best := shortlist[int]{size: r.shardSize, compare: func(a, b int) int {
		return r.order.compare(cmp.Compare(cells[a].key, cells[b].key), cmp.Compare(cells[a].count, cells[b].count), measures[a*width:], measures[b*width:])
	}}
	var kept []cell
	first := r.order[0]
	for i := 0; i < len(cells); best.items, best.full = best.items[:0], false {
		for slot := cells[i].slot; i < len(cells) && cells[i].slot == slot; i++ {
			if best.full && first.by == bySub { // most lose by the first measure alone
				if own, bar := measures[i*width], measures[best.items[best.size-1]*width]; first.desc && own < bar || !first.desc && own > bar {
					continue
				}
			}
			best.offer(i)
		}
		for _, at := range best.sorted() {
			kept = append(kept, cells[at])
		}
	}
	return kept
}

// A shortlist keeps the first size of the items that it is offered.
type shortlist[T any] struct {
	items   []T
	size    int
	compare func(a, b T) int
	full    bool // items[:size] are in order, and nothing after the last of them is wanted
}

func (s *shortlist[T]) offer(item T) {
	if s.full && s.compare(item, s.items[s.size-1]) > 0 {
		return
	}
	if s.items = append(s.items, item); len(s.items) >= 2*s.size+32 {
		s.items, s.full = s.sorted(), true
	}
}

func (s *shortlist[T]) sorted() []T {
	slices.SortFunc(s.items, s.compare)
	return s.items[:min(len(s.items), s.size)]
}
