package match

import (
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// breakTies drops documents that equal a hit in its first keys, and by the next one are not before it, or else not after.
// Without it, a first key with few values would leave most documents to be offered one by one.
func (w *worker) breakTies(base uint32, docs *kernel.Bits, hit []SortValue, before bool) {
	l := w.leaf
	defer func(used int) { l.sets.used = used }(l.sets.used)
	tied, rivals := l.start(base, docs), l.sets.take()
	for i := 1; i < len(w.Sort); i++ {
		last, f := w.top.plainField(i-1), w.top.plainField(i)
		if last == nil || f == nil || hit[i-1].Absent {
			return
		}
		at, exact := w.Sort[i-1].stored(last, hit[i-1])
		if !exact {
			return
		}
		if l.narrowTo(last, base, tied, at, at); tied.Empty() {
			return
		}
		c := contest{column: f.Column, lo: lowest, hi: highest}
		c.limit(f, &w.Sort[i], hit[i], before, i == len(w.Sort)-1 && (!before || l.SeqNo(base) > w.top.worst().SeqNo))
		if *rivals = *tied; c.column == nil {
			*rivals = kernel.Bits{}
		} else {
			l.narrowTo(f, base, rivals, c.lo, c.hi)
		}
		if f.Present() != nil { // the rest are left to be offered
			tied.And(&f.Present()[base/kernel.Window])
		}
		tied.AndNot(rivals)
		docs.AndNot(tied)
		tied, rivals = rivals, tied
	}
}

// plainField returns the field that a key reads, if no document has several values there.
func (t *top) plainField(key int) *segment.Field {
	if f := t.fields[key]; f != nil && !f.Column.Multi() {
		return f
	}
	return nil
}

// stored returns what a column holds for a value, or if it can hold no such thing, for the next greater one.
func (k *SortKey) stored(f *segment.Field, v SortValue) (at int64, exact bool) {
	if k.By != ByTerm {
		return v.Num, true
	}
	ord, exact := f.Terms.Seek(v.Term)
	return int64(ord), exact
}
