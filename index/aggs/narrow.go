package aggs

import (
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
)

// A docSet holds documents of some views: for each view its windows, which are nil where they would be empty.
type docSet [][]*kernel.Bits

func newDocSet(views []segment.View) docSet {
	set := make(docSet, len(views))
	for i, view := range views {
		set[i] = make([]*kernel.Bits, (view.Count()+kernel.Window-1)/kernel.Window)
	}
	return set
}

func (set docSet) add(c *Collector, view int, doc uint32) {
	docs := &set[view][doc/kernel.Window]
	if *docs == nil {
		c.reserve(kernel.Window / 8)
		*docs = new(kernel.Bits)
	}
	(*docs).Set(doc)
}

// addRun adds the documents from first up to end.
func (set docSet) addRun(c *Collector, view int, first, end uint32) {
	for first < end {
		n := min(end-first, 64-first%64)
		set.add(c, view, first)
		set[view][first/kernel.Window][first/64%kernel.Words] |= (1<<n - 1) << (first % 64)
		first += n
	}
}

// windows lists the set in ascending order.
func (set docSet) windows() (windows []window) {
	for view, all := range set {
		for i, docs := range all {
			if docs != nil {
				windows = append(windows, window{view: view, base: uint32(i) * kernel.Window, count: uint32(docs.Count()), docs: docs})
			}
		}
	}
	return windows
}

// matching returns all the documents of the scope's views that a query matches.
func (s *scope) matching(q match.Query) docSet {
	found := &Collector{Shard: Shard{Views: s.Views}}
	wanted := &match.Request{Query: q, NewVisitor: found.NewVisitor, Stats: s.Hits.Stats}
	if s.chain == nil {
		wanted.Filters = s.Filters
	}
	_, err := match.Search(s.ctx, s.Views, wanted)
	check(err)
	set := newDocSet(s.Views)
	for _, v := range found.visitors {
		for _, w := range v.windows {
			set[w.view][w.base/kernel.Window] = w.bits()
		}
	}
	return set
}

// probeShare is how many times more documents the views need than the scope, for its own to be tried one by one.
const probeShare = 16

// matchingOwn is matching for a caller that only asks about the scope's documents. It may leave out the others.
func (s *scope) matchingOwn(q match.Query) docSet {
	const worthThinning = 8
	if int64(s.total)*probeShare > int64(match.NewShard(s.Views).Count()) {
		return s.matching(q)
	}
	p, err := match.NewProber(s.Views, match.Bool{Filter: []match.Query{q}}, s.Hits.Stats)
	check(err)
	defer p.Close()
	set := newDocSet(s.Views)
	s.walk(false, func(own *worker) func(*window) {
		return func(w *window) {
			docs, in := *w.bits(), s.Views[w.view].Segment
			if w.count >= worthThinning {
				check(p.Thin(in, w.base, &docs))
			}
			for _, doc := range docs.Docs(w.base, own.listed[:0]) {
				holds, err := p.Holds(in, doc)
				if check(err); holds {
					set.add(s.Collector, w.view, doc)
				}
			}
		}
	})
	return set
}

// bits returns the window's documents, which must not be changed.
func (w *window) bits() *kernel.Bits {
	if w.docs != nil {
		return w.docs
	}
	docs := new(kernel.Bits)
	docs.Fill(w.count)
	return docs
}

// sift returns the parts of the windows that are in the set, or with in false those that are not.
func (set docSet) sift(windows []window, in bool) (kept []window) {
	for _, w := range windows {
		if other := set[w.view][w.base/kernel.Window]; other != nil && in && w.docs == nil {
			if n := uint32(other.Count()); n != w.count {
				w.docs, w.count = other, n
			}
		} else if other != nil {
			docs := *w.bits()
			if in {
				docs.And(other)
			} else {
				docs.AndNot(other)
			}
			if n := uint32(docs.Count()); n != w.count {
				w.docs, w.count = &docs, n
			}
		} else if in {
			continue
		}
		if w.count > 0 {
			kept = append(kept, w)
		}
	}
	return kept
}

// narrow returns the scope with just some of its matches, each in the slots that it was in.
func (s *scope) narrow(windows []window) *scope {
	sub := s.rootScope(windows)
	if sub.sure, sub.weights = s.sure, s.weights; s.route == nil {
		return sub
	}
	sub.slots, sub.route = s.slots, s.route
	sub.sizes, sub.docs = sub.countDense(&keyer{stage: sameKey}, 1), 0
	for _, n := range sub.sizes {
		sub.docs += int(n)
	}
	return sub
}

// sameKey is the stage of a keyer that gives every document the key 0.
func sameKey(w *worker, out sink) stage {
	u := w.buffer()
	return func(b *batch) { out(b, u.constant(0, len(b.rows))) }
}

// eachDoc shows every document of the scope, once for each slot that it is in.
func (s *scope) eachDoc(show func(view int, doc, slot uint32)) {
	s.scan(false, func(*worker) stage {
		return func(b *batch) {
			for i, row := range b.rows {
				show(b.view, b.block*blockRows+row, b.slots[i])
			}
		}
	})
}
