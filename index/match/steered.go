package match

import (
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// This file is for scores that favour one stretch of a column whose values are in order, as a boost for recency does. Met
// from the start, each document would be among the best so far.

// steering returns the ordered column that the function favours some values of, or nil.
func (c *custom) steering() (column *segment.Column, best kernel.Sieve) {
	if c.rivals == nil {
		return nil, best
	}
	field, best := c.rivals(1 / rounding)
	if column = numbers(c.leaf.Segment, field); column == nil || !inOrder(column, c.leaf.Count()) {
		return nil, best
	}
	return column, best
}

func (c *custom) assured(k int, known float32) float32 { return c.assuredBy(c, k, known) }

// assuredBy takes the k-th best score of a query that c is part of, in the windows that are nearest to what c favours.
func (c *custom) assuredBy(whole scorer, k int, known float32) float32 {
	const mostWindows = 4
	l := c.leaf
	column, best := c.steering()
	if column == nil || l.erratic || k > mostInHeap {
		return known
	}
	var bases [mostWindows]uint32
	var distances [mostWindows + 1]uint64
	n := 0
	for base := uint32(0); base < l.Count(); base += kernel.Window {
		lo, hi := column.WindowRange(base)
		distance := max(uint64(max(lo, best.Hi)-best.Hi), uint64(best.Lo-min(hi, best.Lo)))
		if at, _ := slices.BinarySearch(distances[:n], distance); at < mostWindows {
			copy(distances[at+1:], distances[at:])
			copy(bases[at+1:], bases[at:])
			distances[at], bases[at], n = distance, base, min(n+1, mostWindows)
		}
	}
	b := l.batches.take()
	defer l.batches.giveBack()
	var scores []float32 // the best so far, ascending
	for i := 0; i < n && len(scores) < k; i++ {
		live := l.start(bases[i], nil)
		if l.Deleted != nil {
			live.AndNot(&l.Deleted[bases[i]/kernel.Window])
		}
		whole.collect(bases[i], live, float64(known), b)
		l.sets.giveBack()
		for j := range b.n {
			const stride = 7919 // a prime above any count, so that scores which rise are not met in order
			if score := b.scores[j*stride%b.n]; score > known && (len(scores) < k || score > scores[0]) {
				at, _ := slices.BinarySearch(scores, score)
				scores = slices.Insert(scores, at, score)
				scores = scores[max(0, len(scores)-k):]
			}
		}
	}
	if len(scores) < k {
		return known
	}
	return scores[0]
}

// steered is a boolean with such a function among its clauses. It lets the function's column narrow each window first.
type steered struct {
	*boolean
	by *custom
}

// steer returns a steered boolean, or nil if no clause suits.
func (b *boolean) steer() scorer {
	for _, clauses := range [...][]clause{b.required, b.optional} {
		for _, clause := range clauses {
			if c, ok := clause.scorer.(*custom); ok {
				if column, _ := c.steering(); column != nil {
					return steered{b, c}
				}
			}
		}
	}
	return nil
}

func (s steered) assured(k int, known float32) float32 {
	return s.by.assuredBy(s, k, s.boolean.assured(k, known))
}

func (s steered) collect(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	if others := s.bound(base)*rounding - s.by.bound(base); others > 0 && floor > others {
		mask = s.leaf.start(base, mask)
		defer s.leaf.sets.giveBack()
		if s.by.keepRivals(base, mask, floor-others); mask.Empty() {
			out.n = 0
			return
		}
	}
	s.boolean.collect(base, mask, floor, out)
}
