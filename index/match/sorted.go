package match

import (
	"math/bits"
	"sort"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// This file is how a sort by field prunes: only some values of the first key can still get a document among the best,
// and the column finds those by its blocks' bounds.

// A Narrower drops documents of the window at base that are sure to sort later than a value, or to have none.
type Narrower func(base uint32, docs *kernel.Bits, v SortValue) error

// A contest says which documents of a window can still be among the best.
type contest struct {
	column  *segment.Column // nil if no document has a value
	lo, hi  int64           // the values that can
	missing bool            // whether a document without a value can
	rivals  bool            // the key's Narrower decides
	open    bool            // every document can
	passed  int             // but for those in so many words at the start, which earlier pages have covered
}

// contest looks at the worst hit, and at the place to search after, for the window at base. With outright, a document has
// to beat that hit by the first key.
func (t *top) contest(base uint32, outright bool) contest {
	key, worst := &t.Sort[0], t.worst()
	if key.By == ByOrder {
		best, last := SortValue{Num: t.segment.SeqNo(base)}, SortValue{Num: t.segment.SeqNo(min(base+kernel.Window, t.segment.Count()) - 1)}
		if key.Desc {
			best, last = last, best
		}
		c := contest{open: (worst == nil || key.Compare(best, worst.Sort[0]) < 0) && (t.After == nil || key.Compare(last, t.After[0]) >= 0)}
		if c.open && t.After != nil && !key.Desc {
			docs := int(min(kernel.Window, t.segment.Count()-base))
			c.passed = sort.Search(docs, func(i int) bool { return t.segment.SeqNo(base+uint32(i)) >= t.After[0].Num }) / 64
		}
		return c
	}
	f := t.fields[0]
	if t.narrower != nil && worst != nil && key.Compare(key.Missing, worst.Sort[0]) > 0 {
		return contest{rivals: true}
	}
	if key.By < ByNumber || key.Compute != nil || worst == nil && t.After == nil || f != nil && key.Reduce != nil && f.Column.Multi() {
		return contest{open: true}
	}
	c := contest{lo: lowest, hi: highest, missing: f == nil || f.Present() != nil}
	if f != nil {
		c.column = f.Column
	}
	if worst != nil {
		strict := outright || t.losesTies(base)
		c.missing = c.missing && key.Compare(key.Missing, worst.Sort[0]) < btoi(!strict)
		c.limit(f, key, worst.Sort[0], true, strict)
	}
	if t.After != nil {
		c.missing = c.missing && key.Compare(key.Missing, t.After[0]) >= 0
		passed := t.thenByOrder() && t.segment.SeqNo(min(base+kernel.Window, t.segment.Count())-1) <= t.After[1].Num
		c.limit(f, key, t.After[0], false, len(t.Sort) == 1 || passed)
	}
	return c
}

// limit keeps the values that sort before v, or else after it; v itself too unless strict.
func (c *contest) limit(f *segment.Field, key *SortKey, v SortValue, before, strict bool) {
	if f == nil {
		return
	}
	if v.Absent {
		if key.MissingFirst == before {
			c.column = nil
		}
		return
	}
	at, exact := key.stored(f, v)
	switch below := before != key.Desc; {
	case below && (strict || !exact) && at == lowest, !below && strict && exact && at == highest:
		c.column = nil
	case below:
		c.hi = min(c.hi, at-int64(btoi(strict || !exact)))
	default:
		c.lo = max(c.lo, at+int64(btoi(strict && exact)))
	}
}

// lost reports whether the bounds alone rule out the whole window.
func (c *contest) lost(base uint32) bool {
	return c.lostWithin(func() (lo, hi int64) { return c.column.WindowRange(base) })
}

func (c *contest) lostWithin(bounds func() (lo, hi int64)) bool {
	if c.open || c.rivals || c.missing {
		return false
	}
	if c.column == nil {
		return true
	}
	lo, hi := bounds()
	return lo > c.hi || hi < c.lo
}

// narrowToContest keeps the documents that can still be among the best.
func (w *worker) narrowToContest(c *contest, base uint32, docs *kernel.Bits) {
	if c.open {
		clear(docs[:c.passed])
		return
	}
	if c.rivals {
		if !docs.Empty() {
			check(w.top.narrower(base, docs, w.top.worst().Sort[0]))
		}
		return
	}
	if w.scorer.estimate().instant { // the fewer documents, the less of the column is read
		w.scorer.narrow(base, docs)
	}
	if c.missing {
		defer w.leaf.sets.giveBack()
		defer docs.Or(w.leaf.lacking(w.top.fields[0], base, docs))
	}
	if c.column == nil {
		*docs = kernel.Bits{}
	} else {
		w.leaf.narrowTo(w.top.fields[0], base, docs, c.lo, c.hi)
	}
	const worthBreaking = 8
	if len(w.Sort) > 1 && docs.Count() >= worthBreaking {
		if worst := w.top.worst(); worst != nil {
			w.breakTies(base, docs, worst.Sort, true)
		}
		if w.After != nil {
			w.breakTies(base, docs, w.After, false)
		}
	}
}

// fewOffers cost less than narrowing them, or choosing their order.
const fewOffers = 16

// rankByField offers a window's matches, and narrows the rest of them again each time the best have changed much.
func (w *worker) rankByField(base uint32, docs *kernel.Bits) {
	if docs.Empty() {
		return
	}
	offered, allowance, backwards := 0, max(w.top.Size, fewOffers), w.bestAtEnd(base, docs)
	for i := range kernel.Words {
		if backwards {
			i = kernel.Words - 1 - i
		}
		for docs[i] != 0 {
			bit := bits.TrailingZeros64(docs[i])
			if backwards {
				bit = bits.Len64(docs[i]) - 1
			}
			docs[i] &^= 1 << bit
			doc := base + uint32(i*64+bit)
			if w.top.offer(doc, 0); w.Sort[0].By == ByOrder && w.top.worst() != nil && w.top.worst().SeqNo == w.leaf.SeqNo(doc) {
				return // it is the worst of the best, and the rest come later still
			}
			if offered++; offered == allowance {
				c := w.top.contest(base, false)
				w.narrowToContest(&c, base, docs)
				allowance *= 2
			}
		}
	}
}

// rankByFieldWithScores scores only what can matter: the best score of all, and the documents that are in the contest.
func (w *worker) rankByFieldWithScores(base uint32, matches *kernel.Bits) {
	if matches == nil {
		matches = w.live(base)
	}
	if w.Scores && w.scorer.bound(base) > float64(w.maxScore) {
		b := w.leaf.batches.take()
		w.scorer.collect(base, matches, float64(w.maxScore), b)
		for _, score := range b.scores[:b.n] {
			w.maxScore = max(w.maxScore, score)
		}
		w.leaf.batches.giveBack()
	}
	c := w.top.contest(base, false)
	if w.narrowToContest(&c, base, matches); matches.Empty() {
		return
	}
	floor := float32(0)
	if worst := w.top.worst(); worst != nil && len(w.Sort) > 1 && w.Sort[1].By == ByScore && w.Sort[1].Desc {
		c, better := w.top.contest(base, true), w.leaf.start(base, matches)
		if w.narrowToContest(&c, base, better); better.Empty() { // all tie, so the score decides
			floor = worst.Score
		}
	}
	w.rankScored(base, matches, floor)
}
