package segment

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// dictionaryMeta locates a field's terms, sorted and front-coded in groups. A group opens with the offset of its first
// term's postings; each term is followed by its document frequency and the size of its postings. Keys holds the first
// eight bytes of each group's first term, so that most steps of a search compare numbers in one small array.
type dictionaryMeta struct {
	Terms                        uint32
	Keys, Groups, Data, Postings span
}

// A Dictionary holds a field's terms in order. A term's ordinal is its place in that order.
type Dictionary struct {
	terms          int
	keys, groups   []uint64
	data, postings []byte
	docs           uint32
	text           bool
}

func (m *dictionaryMeta) load(p part, docs uint32, text bool) *Dictionary {
	return &Dictionary{
		terms: int(m.Terms), keys: asSlice[uint64](p.exact(m.Keys)), groups: asSlice[uint64](p.exact(m.Groups)),
		data: p.exact(m.Data), postings: p.from(m.Postings), docs: docs, text: text,
	}
}

// sortKey returns a number that orders terms as their first eight bytes do.
func sortKey(term []byte) uint64 {
	if len(term) >= 8 {
		return binary.BigEndian.Uint64(term)
	}
	var key uint64
	for i, c := range term {
		key |= uint64(c) << ((56 - 8*i) & 63)
	}
	return key
}

// A TermInfo leads to a term's postings.
type TermInfo struct {
	DocFreq uint32 // deleted documents too; zero for an absent term
	offset  uint64
}

// Len returns the number of terms.
func (d *Dictionary) Len() int { return d.terms }

// An entryReader walks the entries of the dictionary.
type entryReader struct {
	ord, at int    // the next entry
	offset  uint64 // of its postings
}

func (d *Dictionary) group(g int) entryReader {
	return entryReader{ord: g * groupSize, at: int(d.groups[g])}
}

func (r *entryReader) read(data []byte) (shared int, rest []byte, info TermInfo) {
	if r.ord%groupSize == 0 {
		r.offset, r.at = uvarint(data, r.at)
	}
	shared, rest, at := readCoded(data, r.at)
	docFreq, at := uvarint(data, at)
	size, at := uvarint(data, at)
	info = TermInfo{DocFreq: uint32(docFreq), offset: r.offset}
	r.ord, r.at, r.offset = r.ord+1, at, r.offset+size
	return shared, rest, info
}

// find returns the ordinal of the first term at or after term, and its info if it is that very term.
func (d *Dictionary) find(term []byte) (int, TermInfo) {
	key := sortKey(term)
	g := sort.Search(len(d.keys), func(g int) bool {
		if d.keys[g] != key {
			return d.keys[g] > key
		}
		r := d.group(g)
		_, first, _ := r.read(d.data)
		return bytes.Compare(first, term) > 0
	}) - 1
	if g < 0 {
		return 0, TermInfo{}
	}
	r, end := d.group(g), min(d.terms, (g+1)*groupSize)
	switch shared, rest, info := r.reach(d.data, end, term, 0); {
	case info.DocFreq == 0:
		return end, TermInfo{}
	case bytes.Equal(rest, term[shared:]):
		return r.ord - 1, info
	}
	return r.ord - 1, TermInfo{}
}

// Seek returns the ordinal of the first term at or after term, which is Len if there is none.
func (d *Dictionary) Seek(term []byte) (ord int, exact bool) {
	ord, info := d.find(term)
	return ord, info.DocFreq > 0
}

// Lookup returns a term's info.
func (d *Dictionary) Lookup(term []byte) TermInfo {
	_, info := d.find(term)
	return info
}

// Frequencies yields each ordinal with its term's DocFreq.
func (d *Dictionary) Frequencies(yield func(ord int, docs uint32) bool) {
	for g := 0; g*groupSize < d.terms; g++ {
		for r, end := d.group(g), min(d.terms, (g+1)*groupSize); r.ord < end; {
			if _, _, info := r.read(d.data); !yield(r.ord-1, info.DocFreq) {
				return
			}
		}
	}
}

// AppendTerm appends the term with an ordinal.
func (d *Dictionary) AppendTerm(dst []byte, ord int) []byte {
	begin := len(dst)
	for r := d.group(ord / groupSize); r.ord <= ord; {
		shared, rest, _ := r.read(d.data)
		dst = append(dst[:begin+shared], rest...)
	}
	return dst
}

// A TermIter walks a dictionary's terms in order.
type TermIter struct {
	d    *Dictionary
	next entryReader
	term []byte
	info TermInfo
}

// Iter returns an iterator whose first Next moves to the term with an ordinal.
func (d *Dictionary) Iter(ord int) *TermIter {
	it := &TermIter{d: d, next: entryReader{ord: d.terms}}
	if ord < d.terms {
		for it.next = d.group(ord / groupSize); it.next.ord < ord; {
			it.Next()
		}
	}
	return it
}

// Next moves to the next term, and reports whether there is one.
func (it *TermIter) Next() bool {
	if it.next.ord >= it.d.terms {
		return false
	}
	shared, rest, info := it.next.read(it.d.data)
	it.term, it.info = append(it.term[:shared], rest...), info
	return true
}

// Term returns the current term. The bytes are valid until Next.
func (it *TermIter) Term() []byte { return it.term }

// Ord returns the current term's ordinal.
func (it *TermIter) Ord() int { return it.next.ord - 1 }

// DocFreq returns how many documents hold the current term, deleted ones too.
func (it *TermIter) DocFreq() uint32 { return it.info.DocFreq }

// Info returns the current term's info.
func (it *TermIter) Info() TermInfo { return it.info }

// A termsWriter takes a field's terms in order, each after its postings. Nothing else may write to its sink meanwhile.
type termsWriter struct {
	postingsWriter
	sink           *sink
	begin          uint64
	terms          uint32
	keys, groups   []uint64
	data, previous []byte
}

// newTermsWriter starts a field of a segment of docs documents. Only a Text has impacts.
func newTermsWriter(s *sink, docs uint32, impacts *impacts) *termsWriter {
	return &termsWriter{postingsWriter: postingsWriter{segmentDocs: docs, impacts: impacts}, sink: s, begin: s.align()}
}

// endTerm names the postings added since the last term. It reports false, and drops the term, if there were none.
func (w *termsWriter) endTerm(term []byte) bool {
	docFreq, offset := len(w.docs), w.sink.offset()
	if docFreq == 0 {
		return false
	}
	w.sink.buf = w.appendPostings(w.sink.buf)
	if w.terms%groupSize == 0 {
		w.keys, w.groups = append(w.keys, sortKey(term)), append(w.groups, uint64(len(w.data)))
		w.data, w.previous = binary.AppendUvarint(w.data, offset-w.begin), w.previous[:0]
	}
	w.data = appendCoded(roomFor(w.data, len(term)+32), w.previous, term)
	w.data = binary.AppendUvarint(w.data, uint64(docFreq))
	w.data = binary.AppendUvarint(w.data, w.sink.offset()-offset)
	w.previous = append(w.previous[:0], term...)
	w.terms++
	w.sink.spill()
	return true
}

func (w *termsWriter) finish() dictionaryMeta {
	m := dictionaryMeta{Terms: w.terms, Postings: w.sink.since(w.begin)}
	m.Keys, m.Groups, m.Data = w.sink.put(asBytes(w.keys)), w.sink.put(asBytes(w.groups)), w.sink.put(w.data)
	return m
}
