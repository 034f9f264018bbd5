package aggs

import (
	"math/bits"
	"slices"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerBuckets("nested", func(_ *Request, n *node, o *jsonx.Object) kind {
		return &nested{single{n}, o.RequiredString("path")}
	})
	registerBuckets("reverse_nested", func(_ *Request, n *node, o *jsonx.Object) kind {
		above := n.parent
		for above != nil && above.typ != "nested" {
			above = above.parent
		}
		if above == nil {
			o.Fail(apierr.IllegalArgument("Reverse nested aggregation [%s] can only be used inside a [nested] aggregation", n.name))
		}
		return &nested{single{n}, o.String("path", "")}
	})
}

// nested has one bucket: the objects at a path, or the whole documents, that hold its parent's or are held by them.
type nested struct {
	single
	path string
}

func (a *nested) bind(c *Collector) (pass, error) {
	var chain []string
	outer := c.nested
	if c.nested = ""; a.path != "" {
		if chain = c.Mapping.NestedChain(a.path); chain != nil {
			c.nested = a.path
		}
	}
	subs, err := c.bind(a.subs)
	c.nested = outer
	return func(s *scope) []result {
		if chain == nil && a.path != "" {
			return s.narrow(nil).addBucket(nil, subs)
		}
		for len(s.chain) > len(chain) || !slices.Equal(s.chain, chain[:len(s.chain)]) {
			s = s.ascend()
		}
		for len(s.chain) < len(chain) {
			s = s.descend(chain[:len(s.chain)+1])
		}
		return s.addBucket(nil, subs)
	}, err
}

// viewsOf returns the shard's objects at the end of a chain of nested paths.
func (c *Collector) viewsOf(chain []string) []segment.View {
	views := c.Views
	for _, path := range chain {
		views = match.NestedViews(views, path)
	}
	return views
}

// links returns, for each view, what ties the objects at the end of a chain to their parents.
func (c *Collector) links(chain []string) []*segment.Nested {
	links := make([]*segment.Nested, len(c.Views))
	for i, view := range c.viewsOf(chain[:len(chain)-1]) {
		links[i] = view.Nested(chain[len(chain)-1])
	}
	return links
}

func (s *scope) descend(chain []string) *scope {
	links := s.links(chain)
	if s.slots == 1 {
		return s.descendInRuns(chain, links)
	}
	return s.move(chain, func(view int, doc uint32) (first, end uint32) {
		if links[view] == nil {
			return 0, 0
		}
		return links[view].Children(doc)
	})
}

func (s *scope) ascend() *scope {
	links := s.links(s.chain)
	if sub := s.ascendByMasks(links); sub != nil {
		return sub
	}
	return s.move(s.chain[:len(s.chain)-1], func(view int, doc uint32) (first, end uint32) {
		parent := links[view].Parent(doc)
		return parent, parent + 1
	})
}

// descendInRuns is descend for one slot: the objects of neighbouring documents are one run.
func (s *scope) descendInRuns(chain []string, links []*segment.Nested) *scope {
	views := s.viewsOf(chain)
	set := newDocSet(views)
	s.scan(false, func(*worker) stage {
		return func(b *batch) {
			link, base := links[b.view], b.block*blockRows
			for i := 0; link != nil && i < len(b.rows); i++ {
				first := link.First(base + b.rows[i])
				for i+1 < len(b.rows) && b.rows[i+1] == b.rows[i]+1 {
					i++
				}
				set.addRun(s.Collector, b.view, first, link.First(base+b.rows[i]+1))
			}
		}
	})
	sub := s.newScope(views, chain, set.windows())
	sub.sure = s.sure
	return sub
}

// ascendByMasks is ascend with a bit for each parent and slot. It returns nil if those would be mostly unused.
func (s *scope) ascendByMasks(links []*segment.Nested) *scope {
	chain, words, all := s.chain[:len(s.chain)-1], (s.slots+63)/64, 0
	views := s.viewsOf(chain)
	for _, view := range views {
		all += int(view.Count()) * words
	}
	if all == 0 || all > 2*s.docs {
		return nil
	}
	s.reserve(8 * all)
	masks := make([][]uint64, len(views))
	for i, view := range views {
		masks[i] = make([]uint64, int(view.Count())*words)
	}
	s.scan(false, func(w *worker) stage {
		parents := &w.buffer().offs
		return byBlock(w, func(b *batch) {
			own := masks[b.view][int(links[b.view].Parents(b.block, parents))*words:]
			for i, row := range b.rows {
				own[int(parents[row])*words+int(b.slots[i]/64)] |= 1 << (b.slots[i] % 64)
			}
		})
	})
	set, sizes, docs := newDocSet(views), make([]uint32, s.slots), 0
	for view, own := range masks {
		for doc := range views[view].Count() {
			before := docs
			for i, mask := range own[int(doc)*words:][:words] {
				for ; mask != 0; mask &= mask - 1 {
					sizes[i*64+bits.TrailingZeros64(mask)]++
					docs++
				}
			}
			if docs > before {
				set.add(s.Collector, view, doc)
			}
		}
	}
	sub := s.newScope(views, chain, set.windows())
	if sub.sure = s.sure; s.slots == 1 {
		return sub
	}
	sub.slots, sub.sizes, sub.docs = s.slots, sizes, docs
	sub.route = func(w *worker, out stage) stage {
		u := w.buffer()
		var entries []uint64
		return func(b *batch) {
			entries = entries[:0]
			for _, row := range b.rows {
				for i, mask := range masks[b.view][int(b.block*blockRows+row)*words:][:words] {
					for ; mask != 0; mask &= mask - 1 {
						entries = append(entries, uint64(row)<<32|uint64(i*64+bits.TrailingZeros64(mask)))
					}
				}
			}
			replay(u, b, entries, out)
		}
	}
	return sub
}

// move returns a scope at another chain, whose slots hold the documents that their own lead to, once each.
func (s *scope) move(chain []string, to func(view int, doc uint32) (first, end uint32)) *scope {
	return s.gather(chain, func(add func(view int, doc, slot uint32)) {
		s.eachDoc(func(view int, from, slot uint32) {
			for doc, end := to(view, from); doc < end; doc++ {
				add(view, doc, slot)
			}
		})
	})
}

// gather returns a scope at a chain, with as many slots as s, which hold the documents that fill adds to them.
func (s *scope) gather(chain []string, fill func(add func(view int, doc, slot uint32))) *scope {
	views := s.viewsOf(chain)
	set, entries := newDocSet(views), make([][][]uint64, len(views)) // by view and block: a row, and below it a slot
	for i, view := range views {
		entries[i] = make([][]uint64, view.Count()/blockRows+1)
	}
	fill(func(view int, doc, slot uint32) {
		if set.add(s.Collector, view, doc); s.slots > 1 {
			s.reserve(8)
			block := &entries[view][doc/blockRows]
			*block = append(*block, uint64(doc%blockRows)<<32|uint64(slot))
		}
	})
	sub := s.newScope(views, chain, set.windows())
	if sub.sure = s.sure; s.slots == 1 {
		return sub
	}
	sub.slots, sub.sizes, sub.docs = s.slots, make([]uint32, s.slots), 0
	for _, blocks := range entries {
		for i := range blocks {
			slices.Sort(blocks[i])
			blocks[i] = slices.Compact(blocks[i])
			sub.docs += len(blocks[i])
			for _, entry := range blocks[i] {
				sub.sizes[uint32(entry)]++
			}
		}
	}
	sub.route = func(w *worker, out stage) stage {
		u := w.buffer()
		return byBlock(w, func(b *batch) { replay(u, b, entries[b.view][b.block], out) })
	}
	return sub
}

// replay passes on those of a block's entries whose rows are in a batch of matches.
func replay(u *buffer, b *batch, entries []uint64, out stage) {
	rows, n := b.rows, 0
	flush := func() {
		moved := u.entries(b, n)
		moved.alike, n = false, 0
		out(moved)
	}
	for _, entry := range entries {
		row := uint32(entry >> 32)
		for len(rows) > 0 && rows[0] < row {
			rows = rows[1:]
		}
		if len(rows) > 0 && rows[0] == row {
			u.rows[n], u.slots[n] = row, uint32(entry)
			if n++; n == blockRows {
				flush()
			}
		}
	}
	if n > 0 {
		flush()
	}
}
