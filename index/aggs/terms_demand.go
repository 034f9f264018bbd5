package aggs

import (
	"cmp"
	"slices"
	"unsafe"
)

// This file is a shard's part in the further rounds of terms_proof.go.

// levelKeys is how many more counts a shard sends unasked, where that is likely to save a round.
const levelKeys = 256

// isLevel reports whether a shard has few keys, and so alike in count that its best will prove nothing. It takes the counts
// of the last that would be in the answer, of the last that it would send, and of all.
func (t *terms) isLevel(only bool, shown, sent, total int64) bool {
	return t.exact && !only && t.parent == nil && len(t.subs) == 0 && t.order.mostFirst() &&
		4*sent > 3*shown && total <= sent*int64(t.shardSize+levelKeys)
}

func (t *terms) widened() *terms {
	wide := *t
	wide.shardSize += levelKeys
	return &wide
}

// A surplus is what a shard sends beyond its best buckets.
type surplus struct {
	counted []cell  // by slot; they go without sub-aggregations
	errs    []int64 // for each slot, the most documents of a key that is still left out
}

// meet adds the cells that are demanded whole to the best ones, keeping them by slot, and finds what else to send.
func (r *termsRun) meet(d demand, g *groups, best []cell) (whole []cell, more surplus) {
	var rest []cell
	for slot, own := 0, best; slot < r.slots; slot++ {
		var kept []int64
		for ; len(own) > 0 && int(own[0].slot) == slot; own = own[1:] {
			kept = append(kept, own[0].key)
		}
		slices.Sort(kept)
		before := len(rest)
		g.each(slot, new(uint32(1)), func(c cell) {
			if _, found := slices.BinarySearch(kept, c.key); !found && (r.accepts == nil || r.accepts(c.key)) {
				rest = append(rest, c)
			}
		})
		if r.emptyFirst() {
			rest = r.appendEmpty(rest, slot, kept, rest[before:])
		}
		r.reserve((len(rest) - before) * 2 * int(unsafe.Sizeof(cell{})))
	}
	wanted, floor := r.numbersOf(d.Keys, rest), d.floorFor(rest)
	whole, more.errs = best, make([]int64, r.slots)
	for _, c := range rest {
		if _, found := slices.BinarySearch(wanted, c.key); found {
			whole = append(whole, c)
		} else if d.Floor > 0 && c.count >= floor {
			more.counted = append(more.counted, c)
		} else if more.errs[c.slot] = max(more.errs[c.slot], int64(c.count)); !r.order.mostFirst() {
			more.errs[c.slot] = -1
		}
	}
	r.addBuckets(len(whole)-len(best), 0)
	r.reserve((len(whole) - len(best) + len(more.counted)) * 2 * int(unsafe.Sizeof(bucket{})))
	slices.SortStableFunc(whole, func(a, b cell) int { return cmp.Compare(a.slot, b.slot) })
	return whole, more
}

// appendEmpty appends a cell for each of the shard's keys that is neither among the sorted kept ones nor in the slot's others.
func (r *termsRun) appendEmpty(dst []cell, slot int, kept []int64, others []cell) []cell {
	for _, c := range others {
		kept = append(kept, c.key)
	}
	slices.Sort(kept)
	for _, c := range r.everyKey {
		if _, found := slices.BinarySearch(kept, c.key); !found {
			dst = append(dst, cell{key: c.key, slot: uint32(slot)})
		}
	}
	return dst
}

// floorFor returns the lowest floor from the demand's on that leaves room for the cells which reach it. A demand for
// every key takes in the empty ones, if there is room.
func (d *demand) floorFor(cells []cell) uint32 {
	if d.Floor == 1 && len(cells) <= d.Room {
		return 0
	}
	if d.Floor == 0 || len(cells) <= d.Room {
		return d.Floor
	}
	var counts []uint32
	for _, c := range cells {
		if c.count >= d.Floor {
			counts = append(counts, c.count)
		}
	}
	if len(counts) <= d.Room {
		return d.Floor
	}
	slices.Sort(counts)
	return counts[len(counts)-d.Room-1] + 1
}

// numbersOf returns, in order, the numbers that some sorted keys have in the cells. Numbers rise with their keys.
func (r *termsRun) numbersOf(keys []key, cells []cell) (numbers []int64) {
	if len(keys) == 0 {
		return nil
	}
	all := make([]int64, len(cells))
	for i, c := range cells {
		all[i] = c.key
	}
	slices.Sort(all)
	all = slices.Compact(all)
	for i := range keys {
		at, found := slices.BinarySearchFunc(all, &keys[i], func(n int64, k *key) int { return compareKeys(new(r.keyer.name(n)), k) })
		if found {
			numbers = append(numbers, all[at])
		}
	}
	return numbers
}

// addTo completes the results of the whole cells.
func (s surplus) addTo(results []result, k *keyer) {
	for slot, most := range s.errs {
		results[slot].Error, results[slot].Buckets = most, slices.Clip(results[slot].Buckets)
	}
	for _, c := range s.counted {
		r := &results[c.slot]
		r.Buckets, r.Other = append(r.Buckets, bucket{Key: k.name(c.key), Count: int64(c.count)}), r.Other-int64(c.count)
	}
}
