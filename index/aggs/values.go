package aggs

import (
	"math"
	"sort"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/segment"
)

// A vector has a number from lo to hi for each entry of a batch: lo+offs[i], or wide[i] if offs is nil.
type vector struct {
	lo, hi int64
	offs   []uint32
	wide   []int64
}

func (v *vector) at(i int) int64 {
	if v.offs != nil {
		return v.lo + int64(v.offs[i])
	}
	return v.wide[i]
}

func (u *buffer) constant(value int64, n int) *vector {
	u.vector = vector{lo: value, hi: value, offs: zeros[:n]}
	return &u.vector
}

// A sink consumes batches with their vectors. It neither changes nor keeps them.
type sink func(b *batch, v *vector)

// A keyer gives the documents of a batch their keys: numbers from lo to hi, ordered as what they stand for.
// It repeats an entry that has several keys, and drops one that has none.
type keyer struct {
	lo, hi int64
	stage  func(w *worker, out sink) stage
	// name returns the key that a number stands for.
	name func(n int64) key
	// source is set if the keys are its numbers, or else their bins if by is set too.
	source *values
	by     *bins
}

// seek returns the first number whose key is not below k, or else hi, and how k compares to that number's key.
func (r *keyer) seek(k key) (n int64, sign int) {
	n = firstWhere(r.lo, r.hi, func(n int64) bool { return compareKeys(new(r.name(n)), &k) >= 0 })
	return n, compareKeys(&k, new(r.name(n)))
}

// values reads a source's columns as numbers: stored numbers, or for terms their ordinals among all the segments.
type values struct {
	*boundSource
	c       *Collector
	views   []segment.View
	fields  []*segment.Field // by view; nil where there are no values
	lo, hi  int64
	absent  bool      // some document may have no value
	terms   *ordinals // for terms
	convert *bins     // from what a column holds, if the missing value changes the numbering
	// fill stands for the missing value, and ownTerm says that no document has that term.
	fill    int64
	ownTerm bool
}

// columns finds the source's columns in the segments that have matches.
func (b *boundSource) columns(s *scope) *values {
	v := &values{boundSource: b, c: s.Collector, views: s.Views, fields: make([]*segment.Field, len(s.Views)), fill: b.number}
	if b.derived != nil {
		v.fields = b.derived.run(s, b.mapped)
	}
	for i, view := range s.Views {
		if s.perView[i] == 0 {
			continue
		}
		if f := view.Field(b.name); b.derived == nil && b.mapped != nil && f != nil && f.Column != nil && f.Docs > 0 {
			v.fields[i] = f
		}
		v.absent = v.absent || v.fields[i] == nil || v.fields[i].Docs < view.Count()
	}
	return v
}

// open prepares to read the source for any scope of the same matches as s.
func (b *boundSource) open(s *scope) *values {
	v := b.columns(s)
	if b.field.Kind == document.Keyword {
		v.openTerms(s)
		return v
	}
	v.lo, v.hi = math.MaxInt64, math.MinInt64
	for _, w := range s.windows {
		if f := v.fields[w.view]; f != nil {
			lo, hi := f.Column.WindowRange(w.base)
			v.lo, v.hi = min(v.lo, lo), max(v.hi, hi)
		}
	}
	if b.mapped != b.field && v.lo <= v.hi {
		v.convert = &bins{of: func(n int64) int64 { return b.field.FromFloat(b.mapped.Float(n)) }}
		v.lo, v.hi = v.convert.of(v.lo), v.convert.of(v.hi)
	}
	if b.anyValue && v.lo <= v.hi {
		v.fill = v.lo
	}
	if v.absent && b.substitute || v.lo > v.hi {
		v.lo, v.hi = min(v.lo, v.fill), max(v.hi, v.fill)
	}
	return v
}

func (v *values) openTerms(s *scope) {
	v.terms = s.ordinalsOf(v)
	size := v.terms.size
	if v.absent && v.substitute && !v.anyValue || size == 0 {
		var term []byte
		at := sort.Search(size, func(i int) bool {
			term = v.terms.appendTerm(term[:0], i)
			return string(term) >= string(v.term)
		})
		v.fill, v.ownTerm = int64(at), at == size || string(v.terms.appendTerm(term[:0], at)) != string(v.term)
	}
	if v.ownTerm {
		size++
		v.convert = gapBins(v.fill)
	}
	v.hi = int64(size) - 1
}

// ordinal returns the ordinal of the term that a number stands for, or -1 for a missing value that no document has.
func (v *values) ordinal(n int64) int {
	switch {
	case !v.ownTerm || n < v.fill:
		return int(n)
	case n == v.fill:
		return -1
	}
	return int(n) - 1
}

func (v *values) key(n int64) key {
	switch {
	case v.terms != nil:
		if ord := v.ordinal(n); ord >= 0 {
			return key{Kind: termKey, Term: v.terms.term(ord)}
		}
		return key{Kind: termKey, Term: string(v.term)}
	case v.field.Type == mapping.UnsignedLong:
		return key{Kind: unsignedKey, Num: n}
	case v.field.Floating():
		return fraction(v.field.Float(n))
	}
	return integer(n)
}

// of appends the numbers of one document, in ascending order.
func (v *values) of(view int, doc uint32, dst []int64) []int64 {
	start := len(dst)
	if f := v.fields[view]; f != nil {
		dst = f.Column.Values(doc, dst)
	}
	for i := start; i < len(dst); i++ {
		dst[i] = v.numberOf(view, dst[i])
	}
	if len(dst) == start && v.substitute {
		dst = append(dst, v.fill)
	}
	return dst
}

// numberOf returns the number for one of a column's values.
func (v *values) numberOf(view int, n int64) int64 {
	if v.terms != nil {
		n = v.terms.global(view, n)
	}
	if v.convert != nil {
		n = v.convert.of(n)
	}
	return n
}

// distinctValues keys each document by its values, once each.
func (v *values) distinctValues() *keyer {
	k := v.keyer(nil, true)
	k.name = v.key
	return k
}

// keyer keys documents by the bins of their values, or by the values if by is nil. With once, a document's equal keys
// count as one.
func (v *values) keyer(by *bins, once bool) *keyer {
	k := &keyer{lo: v.lo, hi: v.hi, source: v, by: by, stage: func(w *worker, out sink) stage { return v.stage(w, by, once, out) }}
	if by != nil {
		k.lo, k.hi = by.of(v.lo), by.of(v.hi)
	}
	return k
}

// stored reports whether the numbers are just those of the segments' own columns, none added or changed.
func (v *values) stored() bool {
	return v.derived == nil && v.convert == nil && (!v.absent || !v.substitute) && (v.terms == nil || v.terms.complete)
}

func (v *values) stage(w *worker, by *bins, once bool, out sink) stage {
	r := &reader{values: v, by: by, once: once, out: out, read: w.buffer(), binned: w.buffer()}
	if v.convert != nil {
		r.converted = w.buffer()
	}
	if !v.absent {
		return r.present
	}
	var absent stage
	if v.substitute {
		fill := r.bin(v.fill)
		absent = func(b *batch) { out(b, r.read.constant(fill, len(b.rows))) }
	}
	return v.divide(w, r.present, absent)
}

// presence keys each document by 1 if it has a value of its own, and else by 0.
func (v *values) presence() *keyer {
	return &keyer{hi: 1, name: integer, stage: func(w *worker, out sink) stage {
		u := w.buffer()
		return v.divide(w,
			func(b *batch) { out(b, u.constant(1, len(b.rows))) },
			func(b *batch) { out(b, u.constant(0, len(b.rows))) })
	}}
}

// divide passes on the entries that have a value to present, and the rest to absent unless that is nil.
func (v *values) divide(w *worker, present, absent stage) stage {
	var (
		u    = w.buffer()
		has  kernel.Bits
		view = -1
		base uint32
	)
	pick := func(b *batch, want uint64, out stage) {
		first, n := b.block*blockRows, uint64(0)
		for i, row := range b.rows {
			u.rows[n%blockRows], u.slots[n%blockRows] = row, b.slots[i]
			n += (has[(first+row)/64%kernel.Words]>>(row%64) ^ want ^ 1) & 1
		}
		if int(n) == len(b.rows) {
			out(b)
		} else if n > 0 {
			out(u.entries(b, int(n)))
		}
	}
	return func(b *batch) {
		f, count := v.fields[b.view], v.views[b.view].Count()
		switch {
		case f == nil:
			if absent != nil {
				absent(b)
			}
		case f.Docs == count:
			present(b)
		default:
			if at := b.block * blockRows / kernel.Window * kernel.Window; view != b.view || base != at {
				view, base = b.view, at
				has.Fill(count - base)
				f.NarrowPresent(base, &has)
			}
			pick(b, 1, present)
			if absent != nil {
				pick(b, 0, absent)
			}
		}
	}
}
