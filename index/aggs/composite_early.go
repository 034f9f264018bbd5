package aggs

import (
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
)

// A page covers few of its first level's keys. This file finds where those end, and leaves out the documents beyond.

// earlyFrom is the number of matches from which that pays. Tests lower it.
var earlyFrom = 8 * kernel.Window

const (
	// A sample is at most one in sampleShare of the windows.
	sampleShare = 4
	// Up to postedTerms terms for each window are quicker to read from their postings than to find in a column.
	postedTerms = 2
	// With over manyTerms terms for each bucket of the page, it is worth a try that the very next ones fill it.
	manyTerms = 32
)

// earlyPage is page from the documents that can be on it alone. It returns nil if it cannot tell which those are.
func (a *composite) earlyPage(s *scope, levels []level, required []*keyer) *page {
	l := &levels[0]
	v := l.source
	if s.route != nil || s.total < earlyFrom || v == nil || !v.stored() {
		return nil
	}
	start, step := l.lo, int64(1)
	if l.desc {
		start, step = l.hi, -1
	}
	if a.paged {
		start = l.from
	}
	// upTo returns the page if it ends by a key of the first level.
	upTo := func(end int64) *page {
		p := a.page(l.between(s, min(start, end), max(start, end)), levels, required)
		if last, full := p.end(a.size); full && (last == end || last < end != l.desc) {
			return p
		}
		p.free()
		return nil
	}
	if v.terms != nil && v.terms.size > manyTerms*a.size && s.total > v.terms.size {
		if p := upTo(start + step*int64(2*a.size)); p != nil {
			return p
		}
	}
	// The page of some documents ends no sooner than that of all.
	promises := slices.DeleteFunc(s.promising(v, l.desc), func(p promise) bool {
		lo, hi := v.fields[p.view].Column.WindowRange(p.base)
		return l.desc && l.keyOf(p.view, lo) > start || !l.desc && l.keyOf(p.view, hi) < start
	})
	for take := 1; take <= max(1, len(s.windows)/sampleShare); take *= 4 {
		sample := a.page(s.among(promises[:min(take, len(promises))]), levels, required)
		end, full := sample.end(a.size)
		if sample.free(); full {
			return upTo(end)
		}
	}
	return nil
}

// end returns the first level's key in the last bucket, if the page has so many.
func (p *page) end(size int) (key int64, full bool) {
	if len(p.path[len(p.path)-1]) < size {
		return 0, false
	}
	c := cell{slot: uint32(size - 1)}
	for _, cells := range slices.Backward(p.path) {
		c = cells[c.slot]
	}
	return c.key, true
}

// keyOf returns the key for one of a column's values, given that the keyer has a source.
func (k *keyer) keyOf(view int, n int64) int64 {
	if n = k.source.numberOf(view, n); k.by != nil {
		return k.by.of(n)
	}
	return n
}

// between returns the documents of a root scope that have a key from lo to hi, given that the keyer's source is stored.
func (k *keyer) between(s *scope, lo, hi int64) *scope {
	v := k.source
	if lo, hi = max(lo, k.lo), min(hi, k.hi); v.terms != nil && v.mapped.Indexed && hi-lo < int64(postedTerms*len(s.windows)) {
		terms := match.TermRange{Field: v.name, From: []byte(k.name(lo).Term), To: append([]byte(k.name(hi).Term), 0)}
		return s.narrow(s.matching(terms).sift(s.windows, true))
	}
	var windows []window
	var from, to int64
	view := -1
	for _, w := range s.windows {
		f := v.fields[w.view]
		if f == nil {
			continue
		}
		if w.view != view {
			least, most := f.Column.Range()
			view, from = w.view, firstWhere(least, most, func(n int64) bool { return k.keyOf(w.view, n) >= lo })
			if to = firstWhere(from, most, func(n int64) bool { return k.keyOf(w.view, n) > hi }); to > from && k.keyOf(view, to) > hi {
				to--
			}
		}
		if least, most := f.Column.WindowRange(w.base); most < from || least > to {
			continue
		}
		docs := *w.bits()
		if f.Column.Narrow(w.base, &docs, from, to); !docs.Empty() {
			w.docs, w.count = new(docs), uint32(docs.Count())
			windows = append(windows, w)
		}
	}
	return s.narrow(windows)
}
