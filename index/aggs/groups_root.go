package aggs

import (
	"slices"

	"github.com/sinan-search/sinan/index/match"
)

// This file has the ways to count the keys of a root scope without listing its documents.

const (
	// docsPerTerm is about how many documents can be counted in the time that reading one term's frequency takes.
	docsPerTerm = 16
	// A window's matches are compared with up to wholeEdges edges if they are all its documents, and else with partEdges,
	// provided that there are matchesPerEdge of them for each.
	wholeEdges, partEdges = 16, 4
	matchesPerEdge        = 64
)

// hasAll reports whether every document of a segment is in the one slot of a root scope.
func (s *scope) hasAll(view int) bool {
	return s.route == nil && s.perView[view] == s.Views[view].Count()
}

// without returns the root scope less the segments that skip picks.
func (s *scope) without(skip func(view int) bool) *scope {
	skipped := make([]bool, len(s.Views))
	for view := range skipped {
		skipped[view] = skip(view)
	}
	if !slices.Contains(skipped, true) {
		return s
	}
	return s.narrow(slices.DeleteFunc(slices.Clone(s.windows), func(w window) bool { return skipped[w.view] }))
}

// countTerms takes the counts of segments that match whole from their dictionaries, and returns the rest of the scope.
func (s *scope) countTerms(k *keyer, counts []uint32) *scope {
	v := k.source
	if v == nil || v.terms == nil || k.by != nil || !v.stored() {
		return s
	}
	return s.without(func(view int) bool {
		f := v.fields[view]
		if f == nil || !s.hasAll(view) || f.Terms.Len() > int(f.Docs)/docsPerTerm {
			return false
		}
		for ord, n := range f.Terms.Frequencies {
			counts[v.terms.global(view, int64(ord))] += n
		}
		return true
	})
}

// countNumbers is countTerms for numbers, or their bins, which it takes from a census.
func (s *scope) countNumbers(k *keyer, add func(key int64, n uint32)) *scope {
	v := k.source
	if v == nil || v.terms != nil || k.lo == k.hi || !v.stored() || s.chain != nil || s.Filters == nil {
		return s
	}
	return s.without(func(view int) bool {
		if v.fields[view] == nil || !s.hasAll(view) {
			return false
		}
		census := match.CensusOf(s.Filters, s.Views[view].Segment, v.name)
		if census == nil {
			return false
		}
		for first := 0; first < len(census.Numbers); {
			key, n := census.Numbers[first], 1
			if k.by != nil {
				key, n = k.by.first(census.Numbers[first:])
			}
			add(key, census.Below[first+n]-census.Below[first])
			first += n
		}
		return true
	})
}

// byEdges returns what counts a window whose values fall into few bins, by comparing its packed column with their
// edges, and leaves any other window to feed.
func (s *scope) byEdges(k *keyer, add func(key int64, n uint32), feed func(*window)) func(*window) {
	v, by := k.source, k.by
	if s.route != nil || by == nil || v.terms != nil || v.convert != nil {
		return feed
	}
	count := func(w *window) bool {
		f := v.fields[w.view]
		if f == nil || !f.Column.Full() {
			return false
		}
		lo, hi := f.Column.WindowRange(w.base)
		first, last := by.of(lo), by.of(hi)
		if first != last && (by.start == nil || uint64(last-first) > 2*wholeEdges) {
			return false
		}
		var (
			edges, keys [2 * wholeEdges]int64 // each edge ends the bin of its key
			below       [2 * wholeEdges]uint32
			n           int
		)
		for bin := first; bin < last; bin++ {
			if edge := by.start(bin + 1); n == 0 || edge > edges[n-1] {
				edges[n], keys[n] = edge, bin
				n++
			}
		}
		if n > wholeEdges || w.docs != nil && n > min(partEdges, int(w.count)/matchesPerEdge) {
			return false
		}
		if n > 0 {
			f.Column.CountBelow(w.base, w.docs, edges[:n], below[:n])
		}
		var before uint32
		for i, key := range keys[:n] {
			add(key, below[i]-before)
			before = below[i]
		}
		add(last, w.count-before)
		return true
	}
	return func(w *window) {
		if !count(w) {
			feed(w)
		}
	}
}
