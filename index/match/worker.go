package match

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/sinan-search/sinan/index/kernel"
)

// A worker is one goroutine's share of a search.
type worker struct {
	*search
	leaf     *leaf
	scorer   scorer // nil if nothing in the segment matches
	visitor  Visitor
	top      top
	maxScore float32
}

func (w *worker) enter(view int) error {
	w.leaf.enter(w.views[view], view)
	if w.scorer = w.weight.scorer(w.leaf); w.scorer == nil {
		return nil
	}
	if a, ok := w.scorer.(assurer); ok && w.pruning && w.Size > 0 && w.After == nil && w.leaf.Count() > kernel.Window {
		raise(&w.sharedFloor, math.Float32bits(a.assured(w.Size, math.Float32frombits(w.sharedFloor.Load()))))
	}
	w.top.enter(w.leaf.Segment)
	if w.visitor != nil {
		return w.visitor.Enter(w.leaf.Segment)
	}
	return nil
}

// counting reports whether every match of the segment still has to be found.
func (w *worker) counting() bool {
	return w.visitor != nil || !w.counted[w.leaf.index] && w.total.Load() <= w.CountUpTo
}

func (w *worker) run(c chunk) error {
	if w.leaf.Segment == nil || w.leaf.index != c.view {
		if err := w.enter(c.view); err != nil {
			return err
		}
	}
	if w.scorer == nil {
		return nil
	}
	var from, next uint32 // no match comes between these
	for _, base := range w.windowsOf(c, make([]uint32, 0, chunkDocs/kernel.Window)) {
		if w.Size == 0 && !w.Scores && !w.counting() {
			break
		}
		if from <= base && next >= base+kernel.Window {
			continue
		}
		if from, next = base, w.scorer.next(base); next < base+kernel.Window {
			w.turn.Yield()
			if err := cmp.Or(w.window(base), w.ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// live borrows the window's set of documents that are not deleted.
func (w *worker) live(base uint32) *kernel.Bits {
	docs := w.leaf.start(base, nil)
	if w.leaf.Deleted != nil {
		docs.AndNot(&w.leaf.Deleted[base/kernel.Window])
	}
	return docs
}

func (w *worker) window(base uint32) error {
	defer func(used int) { w.leaf.sets.used = used }(w.leaf.sets.used)
	var matches *kernel.Bits // nil unless they were all found
	if w.counting() {
		matches = w.live(base)
		w.scorer.narrow(base, matches)
		count := matches.Count()
		if count == 0 {
			return nil
		}
		if !w.counted[w.leaf.index] {
			w.total.Add(int64(count))
		}
		if w.visitor != nil {
			if err := w.visitor.Visit(base, matches, count); err != nil {
				return err
			}
		}
	}
	switch {
	case w.scoring && w.pruning:
		w.rankByScore(base, matches)
	case w.scoring:
		w.rankByFieldWithScores(base, matches)
	case w.Size > 0:
		c := w.top.contest(base, false)
		if c.lost(base) {
			return nil
		}
		docs := matches
		if matches == nil {
			docs = w.live(base)
			if c.rivals && !w.scorer.estimate().costly { // the query is the cheaper test
				w.scorer.narrow(base, docs)
				matches = docs
			}
		}
		if w.narrowToContest(&c, base, docs); matches == nil && !docs.Empty() {
			w.scorer.narrow(base, docs)
		}
		w.rankByField(base, docs)
	}
	return nil
}

// floor returns the least score with which a document of the window can matter.
func (w *worker) floor(base uint32) float32 {
	if w.Size == 0 {
		return w.maxScore
	}
	floor := math.Float32frombits(w.sharedFloor.Load())
	if worst := w.top.worst(); worst != nil && worst.Score >= floor {
		if floor = worst.Score; w.top.losesTies(base) {
			floor = math.Nextafter32(floor, math.MaxFloat32)
		}
	}
	return floor
}

func (w *worker) rankByScore(base uint32, matches *kernel.Bits) {
	floor := w.floor(base)
	if w.scorer.bound(base) < float64(floor) {
		return
	}
	mask := matches
	if c, ok := w.scorer.(*constant); ok && len(w.Sort) == 0 {
		if matches == nil {
			mask = w.live(base)
			c.narrow(base, mask)
		}
		w.rankEqual(base, mask, c.score)
		return
	}
	if matches == nil && w.leaf.Deleted != nil {
		mask = w.live(base)
	}
	if c, ok := w.scorer.(*custom); ok && c.rivals != nil {
		w.rankRivals(c, base, mask)
	} else {
		w.rankScored(base, mask, floor)
	}
}

// rankScored offers those of the mask's matches that reach the floor.
func (w *worker) rankScored(base uint32, mask *kernel.Bits, floor float32) {
	b := w.leaf.batches.take()
	defer w.leaf.batches.giveBack()
	w.scorer.collect(base, mask, float64(floor), b)
	w.rankBatch(b, floor)
}

func (w *worker) rankBatch(b *batch, floor float32) {
	if w.ladder != nil && b.n > 0 {
		reached := w.ladder.add(b.scores[:b.n], floor)
		raise(&w.sharedFloor, math.Float32bits(reached))
		floor = max(floor, reached)
	}
	for i, score := range b.scores[:b.n] {
		if score < floor {
			continue
		}
		w.maxScore = max(w.maxScore, score)
		if w.Size > 0 && w.top.offer(b.docs[i], score) && w.pruning && w.top.worst() != nil {
			floor = max(floor, w.top.worst().Score)
		}
	}
	if w.Size > 0 && w.pruning && w.top.worst() != nil {
		raise(&w.sharedFloor, math.Float32bits(w.top.worst().Score))
	}
}

// rankEqual offers documents of one score in order, until one is not kept.
func (w *worker) rankEqual(base uint32, docs *kernel.Bits, score float32) {
	for i, word := range docs {
		for ; word != 0; word &= word - 1 {
			if w.maxScore = max(w.maxScore, score); w.Size == 0 || !w.top.offer(base+uint32(i*64+bits.TrailingZeros64(word)), score) {
				return
			}
		}
	}
}
