package aggs

import (
	"slices"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
)

// sampleCell returns a document's cell, whose count is 0 if it has no value.
func sampleCell(v *values, slot uint32, view int, doc uint32, numbers *[]int64) cell {
	switch *numbers = slices.Compact(v.of(view, doc, (*numbers)[:0])); len(*numbers) {
	case 0:
		return cell{slot: slot}
	case 1:
		return cell{slot: slot, key: (*numbers)[0], count: 1}
	}
	check(apierr.IllegalArgument("Sample diversifying key must be a single valued-field"))
	return cell{}
}

// A quota holds the best documents of one cell. No other can join one that is settled.
type quota struct {
	shortlist[sampled]
	settled bool
}

// quotas gathers the best documents for each slot and value, as far as they can be in the sample.
type quotas struct {
	*sampler
	scope  *scope
	byCell map[cell]*quota
	recent [256]struct { // spares most lookups in the map
		cell  cell
		quota *quota
	}

	n    int // the rows of a batch whose quotas are not settled, and those quotas
	rows [blockRows]uint32
	open [blockRows]*quota
}

func (q *quotas) of(c cell) *quota {
	r := &q.recent[uint8(c.key)+uint8(c.slot)*37]
	if r.quota == nil || r.cell != c {
		if r.cell, r.quota = c, q.byCell[c]; r.quota == nil {
			r.quota = &quota{shortlist: shortlist[sampled]{size: q.perValue, compare: compareSampled}}
			q.byCell[c] = r.quota
			q.scope.reserve(256)
		}
	}
	return r.quota
}

// settle fills the quotas of the values that the best few matches hold enough of. It reports true if those matches make the
// whole sample, and then it fills the other quotas too.
func (q *quotas) settle(v *values, scoring match.Query) bool {
	const crowd = 64 // with fewer matches than this for each that is wanted, a search saves nothing
	if q.parent != nil || q.scope.docs/crowd < q.size || slices.ContainsFunc(v.fields, func(f *segment.Field) bool { return f != nil && f.Column.Multi() }) {
		return false
	}
	var numbers []int64
	taken := 0
	for _, d := range q.scope.bestBy(scoring, 2*q.size) {
		if own := q.of(sampleCell(v, 0, d.view, d.doc, &numbers)); !own.settled {
			own.offer(d)
			own.settled, taken = len(own.items) == q.perValue, taken+1
		}
	}
	for _, own := range q.byCell {
		if !own.settled && taken < q.size {
			own.items = own.items[:0] // the scan will find them again
		}
	}
	return taken >= q.size
}

func (q *quotas) note(row uint32, own *quota) {
	n := q.n
	if q.rows[n], q.open[n] = row, own; !own.settled {
		n++
	}
	q.n = n
}

// noteKeyed notes the rows of a batch that have one key each.
func (q *quotas) noteKeyed(b *batch, keys *vector) {
	var table [64]*quota
	if span := uint64(keys.hi - keys.lo); b.alike && span < uint64(min(len(table), len(b.rows))) {
		for i := range table[:span+1] {
			table[i] = q.of(cell{slot: b.slots[0], key: keys.lo + int64(i), count: 1})
		}
		for i, row := range b.rows {
			q.note(row, table[keys.at(i)-keys.lo])
		}
		return
	}
	for i, row := range b.rows {
		q.note(row, q.of(cell{slot: b.slots[i], key: keys.at(i), count: 1}))
	}
}

func (q *quotas) scan(v *values, scoring match.Query) {
	s := q.scope
	scorer := s.prober(scoring)
	defer scorer.close()
	var numbers []int64
	s.scan(false, func(w *worker) stage {
		oneEach := v.stage(w, nil, true, q.noteKeyed)
		return func(b *batch) {
			q.n = 0
			if f := v.fields[b.view]; f != nil && f.Docs == s.Views[b.view].Count() && !f.Column.Multi() {
				oneEach(b)
			} else {
				for i, row := range b.rows {
					q.note(row, q.of(sampleCell(v, b.slots[i], b.view, b.block*blockRows+row, &numbers)))
				}
			}
			for i, score := range scorer.of(b.view, b.block, q.rows[:q.n]) {
				if own := &q.open[i].shortlist; !outscored(own, score) {
					own.offer(s.sampled(b, q.rows[i], score))
				}
			}
		}
	})
}
