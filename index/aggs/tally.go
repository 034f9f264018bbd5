package aggs

import (
	"math"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
)

// A tally is a summary in the making. The minimum and maximum are stored numbers.
type tally struct {
	count, lo, hi int64
	whole         int64   // the sum of integers, for as long as it fits
	sum, lost     float64 // the sum of the rest, and what rounding has taken from it
}

func (t *tally) addFloat(f float64) {
	sum := t.sum + f
	added := sum - t.sum
	t.lost += (t.sum - (sum - added)) + (f - added)
	t.sum = sum
}

func (t *tally) addWhole(n int64) {
	sum := t.whole + n
	if (sum^t.whole)&(sum^n) < 0 {
		t.spill()
		sum = n
	}
	t.whole = sum
}

// spill moves the sum of the integers into that of the rest, in two halves that each fit a float.
func (t *tally) spill() {
	if t.whole == 0 {
		return
	}
	t.addFloat(float64(t.whole &^ math.MaxUint32))
	t.addFloat(float64(t.whole & math.MaxUint32))
	t.whole = 0
}

func (t *tally) see(n int64) {
	t.count, t.lo, t.hi = t.count+1, min(t.lo, n), max(t.hi, n)
}

func (t *tally) merge(o *tally) {
	t.count, t.lo, t.hi = t.count+o.count, min(t.lo, o.lo), max(t.hi, o.hi)
	t.addWhole(o.whole)
	t.addFloat(o.sum)
	t.lost += o.lost
}

// sumUp turns the tally into a summary.
func (t *tally) sumUp(s *summary, field *mapping.Field) {
	if t.count == 0 {
		*s = summary{Min: math.Inf(1), Max: math.Inf(-1)}
		return
	}
	s.Count, s.Min, s.Max, s.Sum, s.rest = t.count, field.Float(t.lo), field.Float(t.hi), float64(t.whole), 0
	if t.sum != 0 || t.lost != 0 || t.whole > 1<<53 || t.whole < -1<<53 {
		t.spill()
		s.Sum, s.rest = t.total(), t.rest()
	}
}

// summarise returns the summary of each slot's values.
func summarise(s *scope, v *values) []summary { return summariesOf(tallyUp(s, v, nil), v.field) }

// summariesOf frees the tallies.
func summariesOf(tallies []tally, field *mapping.Field) []summary {
	defer freeTallies(tallies)
	summaries := make([]summary, len(tallies))
	for slot := range tallies {
		if tallies[slot].count > 0 {
			tallies[slot].sumUp(&summaries[slot], field)
		}
	}
	return summaries
}

var (
	noTally    = tally{lo: math.MaxInt64, hi: math.MinInt64}
	tallyPools pools[tally]
)

func freeTallies(tallies []tally) { tallyPools.put(tallies) }

// tallyUp returns the tally of each slot's values. If also is set, each goroutine calls it for one more sink of them.
func tallyUp(s *scope, v *values, also func() sink) []tally {
	var all [][]tally
	field, floating := v.field, v.field.Floating()
	s.scan(s.slots <= s.docs/16, func(w *worker) stage {
		tallies := tallyPools.get(s.slots)
		for i := range tallies {
			tallies[i] = noTally
		}
		all = append(all, tallies)
		var other sink
		if also != nil {
			other = also()
		}
		return v.stage(w, nil, false, func(b *batch, numbers *vector) {
			if other != nil {
				other(b, numbers)
			}
			switch near := numbers.near(); {
			case near && b.alike && (!floating || field.Type == mapping.Float):
				tallies[b.slots[0]].addOffsets(numbers.lo, numbers.offs, floating)
			case floating:
				for i, slot := range b.slots {
					t, n := &tallies[slot], numbers.at(i)
					t.see(n)
					t.addFloat(field.Float(n))
				}
			case near && !v.mayOverflow():
				tallySmall(tallies, b.slots, numbers.lo, numbers.offs)
			default:
				for i, slot := range b.slots {
					t, n := &tallies[slot], numbers.at(i)
					t.see(n)
					t.addWhole(n)
				}
			}
		})
	})
	for _, other := range all[1:] {
		for slot := range other {
			all[0][slot].merge(&other[slot])
		}
		freeTallies(other)
	}
	return all[0]
}

// near reports whether the numbers are offsets from one that a float holds exactly.
func (v *vector) near() bool { return v.offs != nil && v.lo > -1<<53 && v.lo < 1<<53 }

// addOffsets adds integers of up to 53 bits, or else floats of 32.
func (t *tally) addOffsets(base int64, offs []uint32, floats bool) {
	total, n := kernel.Total(offs), int64(len(offs))
	t.count, t.lo, t.hi = t.count+n, min(t.lo, base+int64(total.Min)), max(t.hi, base+int64(total.Max))
	if floats {
		t.addFloat(kernel.SumFloats(offs, uint32(base)))
	} else {
		t.addWhole(base*n + int64(total.Sum))
	}
}

// mayOverflow reports whether as many integers as a shard can hold could add up to more than 63 bits.
func (v *values) mayOverflow() bool { return v.lo < -1<<30 || v.hi > 1<<30 }

func tallySmall(tallies []tally, slots []uint32, base int64, offs []uint32) {
	for i, slot := range slots[:len(offs)] {
		t, n := &tallies[slot], base+int64(offs[i])
		t.see(n)
		t.whole += n
	}
}
