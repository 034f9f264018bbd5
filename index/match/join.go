package match

import (
	"iter"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// join finds the parents of matching objects.
type join struct {
	objects *segment.Nested
	above   *leaf // in the parents
	leaf    *leaf // in the objects
	scorer  scorer
	mode    ScoreMode
	scoring bool
}

func (j *join) estimate() estimate {
	return estimate{most: min(j.above.Count(), j.scorer.estimate().most), costly: true}
}

func (j *join) next(doc uint32) uint32 {
	if doc < j.above.Count() {
		if child := j.objects.First(doc); child < j.objects.Count() {
			if child = j.scorer.next(child); child < j.objects.Count() {
				return j.objects.Parent(child)
			}
		}
	}
	return kernel.End
}

// below yields windows of objects, each with a set that holds at least the objects of some parents, and none from
// another window of parents. The caller may change that set, but not the parents.
func (j *join) below(base uint32, parents *kernel.Bits) iter.Seq2[uint32, *kernel.Bits] {
	const worthPicking = kernel.Window / 16
	return func(yield func(uint32, *kernel.Bits) bool) {
		b, children, window := j.above.batches.take(), j.leaf.empty(), uint32(kernel.End)
		defer j.above.batches.giveBack()
		defer j.leaf.sets.giveBack()
		add := func(first, end uint32) bool {
			for ; first < end; first = window + kernel.Window {
				if windowOf(first) != window {
					if window != kernel.End && !yield(window, children) {
						return false
					}
					window, *children = windowOf(first), kernel.Bits{}
				}
				if first == window && end-first >= kernel.Window {
					children.Fill(kernel.Window)
				} else {
					children.SetRange(first-window, min(end-window, kernel.Window))
				}
			}
			return true
		}
		count, more := parents.Count(), true
		if all := min(kernel.Window, j.above.Count()-base); count == int(all) || count > worthPicking && !j.scorer.estimate().costly {
			more = add(j.objects.First(base), j.objects.First(base+all))
		} else {
			b.list(base, parents)
			for i := 0; i < b.n && more; i++ {
				more = add(j.objects.Children(b.docs[i]))
			}
		}
		if more && window != kernel.End {
			yield(window, children)
		}
	}
}

// keepReaching keeps the parents with a matching object, but may drop those whose objects all score less than floor.
func (j *join) keepReaching(base uint32, parents *kernel.Bits, floor float64) {
	found, b := j.above.empty(), j.leaf.batches.take()
	defer j.above.sets.giveBack()
	defer j.leaf.batches.giveBack()
	for window, children := range j.below(base, parents) {
		if floor > 0 {
			j.collectObjects(window, children, floor, b)
		} else {
			j.scorer.narrow(window, children)
			b.list(window, children)
		}
		for _, parent := range j.objects.ParentsOf(b.docs[:b.n], j.leaf.parents[:]) {
			found.Set(parent)
		}
	}
	parents.And(found)
}

func (j *join) collectObjects(window uint32, children *kernel.Bits, floor float64, out *batch) {
	if out.n = 0; j.scorer.bound(window) < floor {
		return
	}
	if children.Count() == kernel.Window {
		children = nil
	}
	j.scorer.collect(window, children, floor, out)
	out.prune(floor)
}

func (j *join) find(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32) {
	matches.Fill(j.above.Count() - base)
	j.findAmong(base, matches, scores)
}

func (j *join) findAmong(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32) {
	if j.scoring {
		j.score(base, matches, 0, scores)
	} else {
		j.keepReaching(base, matches, 0)
		clear(scores[:])
	}
}

// score keeps the parents with an object that reaches floor, and makes their scores of those objects' scores.
func (j *join) score(base uint32, parents *kernel.Bits, floor float64, scores *[kernel.Window]float32) {
	found, b := j.above.empty(), j.leaf.batches.take()
	defer j.above.sets.giveBack()
	defer j.leaf.batches.giveBack()
	var total, count float64
	for window, children := range j.below(base, parents) {
		j.collectObjects(window, children, floor, b)
		for i, parent := range j.objects.ParentsOf(b.docs[:b.n], j.leaf.parents[:]) {
			score := float64(b.scores[i])
			switch count++; {
			case !found.Has(parent):
				total, count = score, 1
			case j.mode == ScoreMax:
				total = max(total, score)
			case j.mode == ScoreMin:
				total = min(total, score)
			default:
				total += score
			}
			if scores[parent%kernel.Window] = float32(total); j.mode == ScoreAvg {
				scores[parent%kernel.Window] = float32(total / count)
			}
			found.Set(parent)
		}
	}
	parents.And(found)
}

// joined is the scorer of a join. A parent scores no more than its best object, or for a sum so many times that as it
// has objects, so the objects' own pruning serves it.
type joined struct {
	*windowed
	join *join
}

// gain returns the most by which a score in the window exceeds that of its best object.
func (j *join) gain(base uint32) float64 {
	if j.mode != ScoreSum {
		return 1
	}
	return rounding * float64(max(1, j.objects.MostChildren(base, min(base+kernel.Window, j.above.Count()))))
}

func (s joined) bound(base uint32) float64 {
	j, best := s.join, float64(miss)
	first, end := j.objects.First(base), j.objects.First(min(base+kernel.Window, j.above.Count()))
	for window := windowOf(first); window < end; window += kernel.Window {
		best = max(best, j.scorer.bound(window))
	}
	if best == miss {
		return miss
	}
	return best * j.gain(base)
}

func (s joined) narrow(base uint32, docs *kernel.Bits) { s.join.keepReaching(base, docs, 0) }

func (s joined) collect(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	j, docs := s.join, s.leaf.start(base, mask)
	defer s.leaf.sets.giveBack()
	if j.mode != ScoreMax && floor > 0 { // the lesser objects of the parents that are left count too
		j.keepReaching(base, docs, floor/j.gain(base))
		floor = 0
	}
	s.base = kernel.End // the scores that it knew are written over
	j.score(base, docs, max(floor, 0), &s.scores)
	s.list(base, docs, out)
}
