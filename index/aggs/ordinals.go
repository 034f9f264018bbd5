package aggs

import (
	"bytes"
	"container/heap"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// An ordinalMap numbers the terms of several dictionaries in one order. It holds no reference to them.
type ordinalMap struct {
	global [][]uint32 // for each dictionary, each term's number; nil if that is its own ordinal
	homes  []home     // for each number, one place where its term is
}

type home struct{ dictionary, ord uint32 }

// ordinals are the numbers of one field's terms on one shard.
type ordinals struct {
	size     int
	complete bool // every term has a number; otherwise just those of the matches
	field    string
	segments []*segment.Segment // those that have the field; none for a script's terms, which are not cached
	terms    []*segment.Dictionary
	byView   [][]uint32
	homes    []home              // nil if there is one dictionary
	readers  []*segment.TermIter // for each dictionary, where term last read
}

// ordinalsOf numbers the terms that v can come across.
func (s *scope) ordinalsOf(v *values) *ordinals {
	if v.derived != nil {
		return scriptOrdinals(s, v)
	}
	if o := s.ordinals[v.name]; o != nil {
		return o
	}
	o := &ordinals{complete: true, field: strings.Join(append(slices.Clip(s.chain), v.name), ">"), byView: make([][]uint32, len(s.Views))}
	var views []int
	matched := len(slices.DeleteFunc(slices.Clone(v.fields), func(f *segment.Field) bool { return f == nil }))
	for i, view := range s.Views {
		// Several segments share a map of the whole shard, so that it serves whichever of them a query matches.
		if f := view.Field(v.name); v.fields[i] != nil || matched > 1 && f != nil && f.Terms != nil {
			views, o.segments, o.terms = append(views, i), append(o.segments, view.Holder(v.name)), append(o.terms, f.Terms)
			o.size += f.Terms.Len()
		}
	}
	if matched > 1 {
		m, _ := structures.get(s.Collector, "ordinals of "+o.field, o.segments, o.size, s.total, func() (any, int) {
			m := mergeTerms(s.Collector, o.terms, nil)
			return m, 4*o.size + 8*len(m.homes)
		}).(*ordinalMap)
		if m == nil {
			m, o.complete = mergeTerms(s.Collector, o.terms, s.usedTerms(v, views)), false
		}
		o.size, o.homes = len(m.homes), m.homes
		for i, view := range views {
			o.byView[view] = m.global[i]
		}
	}
	if s.ordinals == nil {
		s.ordinals = map[string]*ordinals{}
	}
	s.ordinals[v.name] = o
	return o
}

// usedTerms returns the ordinals that the matches have in each of the views, ascending.
func (s *scope) usedTerms(v *values, views []int) [][]uint32 {
	byView := make([][]uint32, len(s.Views))
	raw := &values{boundSource: &boundSource{}, c: v.c, views: v.views, fields: v.fields, absent: v.absent}
	s.rootScope(s.windows).scan(false, func(w *worker) stage {
		return raw.stage(w, nil, true, func(b *batch, ords *vector) {
			s.reserve(4 * len(b.rows))
			for i := range b.rows {
				byView[b.view] = append(byView[b.view], uint32(ords.at(i)))
			}
		})
	})
	used := make([][]uint32, len(views))
	for i, view := range views {
		slices.Sort(byView[view])
		used[i] = slices.Compact(byView[view])
	}
	return used
}

func (o *ordinals) global(view int, ord int64) int64 {
	if numbers := o.byView[view]; numbers != nil {
		return int64(numbers[ord])
	}
	return ord
}

// renumber turns a vector of one segment's ordinals into the shard's.
func (o *ordinals) renumber(view int, v *vector) {
	numbers := o.byView[view]
	if numbers == nil {
		return
	}
	kernel.Lookup(v.offs, v.offs, numbers[v.lo:v.hi+1], 0)
	v.lo, v.hi = 0, int64(o.size)-1
}

func (o *ordinals) home(n int) home {
	if o.homes == nil {
		return home{ord: uint32(n)}
	}
	return o.homes[n]
}

func (o *ordinals) appendTerm(dst []byte, n int) []byte {
	at := o.home(n)
	return o.terms[at.dictionary].AppendTerm(dst, int(at.ord))
}

// term is quick for numbers that ascend. It is not for the stages of a scan, which run side by side.
func (o *ordinals) term(n int) string {
	if o.readers == nil {
		o.readers = make([]*segment.TermIter, len(o.terms))
	}
	at := o.home(n)
	it := o.readers[at.dictionary]
	if it == nil {
		it = o.terms[at.dictionary].Iter(0)
		o.readers[at.dictionary] = it
	}
	it.SkipTo(int(at.ord))
	return string(it.Term())
}

// hasher returns a function that hashes a term given its number, and will be called about so many times.
func (o *ordinals) hasher(c *Collector, calls int) func(n int) uint64 {
	hashes := make([][]uint64, len(o.terms))
	for i := range o.segments {
		terms := o.terms[i]
		hashes[i], _ = structures.get(c, "hashes of "+o.field, o.segments[i:i+1], terms.Len(), calls, func() (any, int) {
			all := make([]uint64, 0, terms.Len())
			for it := terms.Iter(0); it.Next(); {
				all = append(all, xxh3.Hash(it.Term()))
			}
			return all, 8 * len(all)
		}).([]uint64)
	}
	var term []byte
	return func(n int) uint64 {
		if at := o.home(n); hashes[at.dictionary] != nil {
			return hashes[at.dictionary][at.ord]
		}
		term = o.appendTerm(term[:0], n)
		return xxh3.Hash(term)
	}
}

// A cursor walks some terms of one dictionary in order.
type cursor struct {
	home
	term []byte
	next func(c *cursor) bool
}

type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return bytes.Compare(h[i].term, h[j].term) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }

func allTerms(terms *segment.Dictionary) func(*cursor) bool {
	it := terms.Iter(0)
	return func(c *cursor) bool {
		if !it.Next() {
			return false
		}
		c.ord, c.term = uint32(it.Ord()), it.Term()
		return true
	}
}

func someTerms(terms *segment.Dictionary, ords []uint32) func(*cursor) bool {
	return func(c *cursor) bool {
		if len(ords) == 0 {
			return false
		}
		c.ord, c.term, ords = ords[0], terms.AppendTerm(c.term[:0], int(ords[0])), ords[1:]
		return true
	}
}

// mergeTerms numbers the terms of the dictionaries: all of them, or if only is set those that it lists for each.
func mergeTerms(c *Collector, dictionaries []*segment.Dictionary, only [][]uint32) *ordinalMap {
	m := &ordinalMap{global: make([][]uint32, len(dictionaries)), homes: []home{}}
	var open cursors
	for i, terms := range dictionaries {
		m.global[i] = make([]uint32, terms.Len())
		at := &cursor{home: home{dictionary: uint32(i)}}
		if only == nil {
			at.next = allTerms(terms)
		} else {
			at.next = someTerms(terms, only[i])
		}
		if at.next(at) {
			heap.Push(&open, at)
		}
	}
	var last []byte
	for len(open) > 0 {
		at := open[0]
		if len(m.homes) == 0 || !bytes.Equal(at.term, last) {
			if len(m.homes)%4096 == 0 {
				c.checkCancelled()
			}
			last, m.homes = append(last[:0], at.term...), append(m.homes, at.home)
		}
		m.global[at.dictionary][at.ord] = uint32(len(m.homes) - 1)
		if at.next(at) {
			heap.Fix(&open, 0)
		} else {
			heap.Pop(&open)
		}
	}
	for i, terms := range dictionaries {
		if only == nil && terms.Len() == len(m.homes) {
			m.global[i] = nil
		}
	}
	m.homes = slices.Clone(m.homes)
	return m
}
