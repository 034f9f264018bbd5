package aggs

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
)

// A page covers few of its first level's keys. This file finds where those end, and leaves out the documents beyond.

// That pays from earlyFrom matches on, and a second sample is closerSample times the first. Tests lower them.
var earlyFrom, closerSample = 8 * kernel.Window, 16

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
	// within returns the page of the documents that have a first key up to end.
	within := func(s *scope, end int64) *page {
		lo, hi := max(l.lo, min(start, end)), min(l.hi, max(start, end))
		own := slices.Clone(levels)
		own[0].keyer = l.confined(lo, hi)
		return a.page(l.between(s, lo, hi), own, required)
	}
	// upTo returns the page if it ends by that key.
	upTo := func(end int64) *page {
		p := within(s, end)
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
		if sample.free(); !full {
			continue
		}
		// With several levels a larger sample ends much sooner, and now it costs little.
		if len(levels) > 1 && take*closerSample <= len(promises)/sampleShare {
			sample = within(s.among(promises[:take*closerSample]), end)
			end, _ = sample.end(a.size)
			sample.free()
		}
		return upTo(end)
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

// confined returns the keyer for documents that have a key from lo to hi. If that is their only key, it has just that range.
func (k *keyer) confined(lo, hi int64) *keyer {
	if uint64(hi-lo) > math.MaxUint32 || slices.ContainsFunc(k.source.fields, func(f *segment.Field) bool { return f != nil && f.Column.Multi() }) {
		return k
	}
	return &keyer{lo: lo, hi: hi, name: k.name, stage: func(w *worker, out sink) stage {
		u := w.buffer()
		return k.stage(w, func(b *batch, v *vector) {
			u.vector = vector{lo: lo, hi: hi, offs: u.offs[:len(b.rows)]}
			for i, key := range v.wide {
				u.offs[i] = uint32(key - lo)
			}
			kernel.Scale(u.offs[:], v.offs, uint32(v.lo-lo), 1, 0)
			out(b, &u.vector)
		})
	}}
}

// between returns the documents of a root scope that have a key from lo to hi, given that the keyer's source is stored.
func (k *keyer) between(s *scope, lo, hi int64) *scope {
	v := k.source
	if v.terms != nil && v.mapped.Indexed && hi-lo < int64(postedTerms*len(s.windows)) && sampleShare*s.total >= int(match.NewShard(s.Views).Count()) {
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
			to = firstWhere(from, most, func(n int64) bool { return k.keyOf(w.view, n) > hi })
			if first := k.keyOf(view, from); first < lo || first > hi {
				from, to = math.MaxInt64, math.MinInt64
			} else if k.keyOf(view, to) > hi {
				to--
			}
		}
		if least, most := f.Column.WindowRange(w.base); from > to || most < from || least > to {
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
