package match

import (
	"slices"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// An opened is a cursor on a keyword's term, which a leaf keeps for a sort.
type opened struct {
	field  *segment.Field
	ord    int64
	cursor *cursor
}

// narrowTo keeps the documents with a value from lo to hi in a field's column. Once a sort by a keyword has its hits, it
// mostly wants a term or two, whose postings are quicker than the column.
func (l *leaf) narrowTo(f *segment.Field, base uint32, docs *kernel.Bits, lo, hi int64) {
	const fewTerms, mostOpened = 4, 16
	least, greatest := f.Column.Range()
	if lo, hi = max(lo, least), min(hi, greatest); f.Kind != document.Keyword || f.Terms == nil || hi-lo >= fewTerms || len(l.opened) >= mostOpened {
		f.Column.Narrow(base, docs, lo, hi)
		return
	}
	holders := l.empty()
	defer l.sets.giveBack()
	for ord := lo; ord <= hi; ord++ {
		at := slices.IndexFunc(l.opened, func(o opened) bool { return o.field == f && o.ord == ord })
		if at < 0 {
			it := f.Terms.Iter(int(ord))
			it.Next()
			at, l.opened = len(l.opened), append(l.opened, opened{f, ord, l.open(f, it.Info())})
		}
		l.opened[at].cursor.addTo(base, holders)
	}
	docs.And(holders)
}
