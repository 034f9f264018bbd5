package segment

import (
	"bytes"
	"iter"
	"slices"

	"github.com/sinan-search/sinan/index/document"
)

// A fieldMerger merges one field. Its slices go by input, and fields holds nil where an input lacks the field.
type fieldMerger struct {
	*merger
	fields   []*Field
	ordinals [][]uint32 // each term's new ordinal
}

// mergeField reports false if no live document has the field.
func (m *merger) mergeField(name string, kind document.Kind) (fieldMeta, bool) {
	f := fieldMerger{merger: m, ordinals: make([][]uint32, len(m.inputs))}
	multi := false
	for _, in := range m.inputs {
		field := in.fields[name]
		f.fields = append(f.fields, field)
		multi = multi || field != nil && field.Column != nil && field.Column.Multi()
	}
	meta, found := fieldMeta{Name: name, Nested: m.path, Kind: kind}, false
	for range f.docsWithField() {
		found = true
		break
	}
	if !found {
		return meta, false
	}
	if kind == document.Text {
		lengths := newLengthsWriter(m.docs)
		for input, doc := range f.docsWithField() {
			meta.NoNorms = f.fields[input].noNorms
			lengths.add(m.numberings[input].of(doc), f.fields[input].lengths.at(doc))
		}
		meta.Terms = f.mergeTerms(lengths.finish(m.sink, &meta))
		return meta, true
	}
	if kind != document.Number {
		if meta.Terms = f.mergeTerms(nil); m.sink.err != nil {
			return meta, false
		}
	}
	column := newColumnWriter(m.docs, multi)
	column.values.to = m.sink
	var values []int64
	for input, doc := range f.docsWithField() {
		values = f.fields[input].Column.Values(doc, values[:0])
		if kind == document.Keyword {
			for i, ord := range values {
				values[i] = int64(f.ordinals[input][ord])
			}
		}
		column.add(m.numberings[input].of(doc), values)
	}
	column.finish(m.sink, &meta)
	return meta, true
}

// docsWithField yields, in their new order, the input and old number of the live documents that have the field.
func (f *fieldMerger) docsWithField() iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		for _, r := range f.runs {
			field := f.fields[r.input]
			for doc := r.first; field != nil && doc < r.end; doc++ {
				if field.has(doc) && !yield(r.input, doc) {
					return
				}
			}
		}
	}
}

// A termCursor walks one input's terms and, within the current term, its live postings.
type termCursor struct {
	input int
	terms *TermIter
	key   uint64 // the current term's sortKey
	numbering

	postings          Postings
	block             int      // the next to load
	docs, freqs, gaps []uint32 // what is left of the loaded block
	buffer            []uint32
}

func (c *termCursor) nextTerm() bool {
	ok := c.terms.Next()
	c.key = sortKey(c.terms.term)
	return ok
}

func (f *fieldMerger) mergeTerms(impacts *impacts) dictionaryMeta {
	w := newTermsWriter(f.sink, f.docs, impacts)
	var cursors, least, open []*termCursor
	for i, field := range f.fields {
		if field != nil {
			if c := (&termCursor{input: i, terms: field.Terms.Iter(0), numbering: f.numberings[i]}); c.nextTerm() {
				cursors = append(cursors, c)
			}
		}
	}
	for len(cursors) > 0 && f.sink.err == nil {
		least = append(least[:0], cursors[0])
		for _, c := range cursors[1:] {
			if c.key > least[0].key {
				continue
			}
			if order := bytes.Compare(c.terms.term, least[0].terms.term); order < 0 {
				least = append(least[:0], c)
			} else if order == 0 {
				least = append(least, c)
			}
		}
		open = open[:0]
		postings := 0
		for _, c := range least {
			c.postings.Open(c.terms.d, c.terms.info)
			postings += int(c.postings.docFreq)
			if c.block, c.docs = 0, nil; c.skipDropped() {
				open = append(open, c)
			}
			if impacts == nil {
				f.ordinals[c.input] = append(f.ordinals[c.input], w.terms)
			}
		}
		if w.docs = slices.Grow(w.docs, postings); impacts != nil {
			w.freqs = slices.Grow(w.freqs, postings)
		}
		mergePostings(&w.postingsWriter, open)
		w.endTerm(least[0].terms.term)
		for _, c := range least {
			if !c.nextTerm() {
				cursors = slices.DeleteFunc(cursors, func(other *termCursor) bool { return other == c })
			}
		}
	}
	return w.finish()
}

// mergePostings copies from the cursor that comes first until another does. Inputs seldom interleave, so that is
// usually a whole list at once.
func mergePostings(w *postingsWriter, cursors []*termCursor) {
	for len(cursors) > 0 {
		least, leastDoc, limit := 0, uint32(dropped), uint32(dropped)
		for i, c := range cursors {
			if doc := c.of(c.docs[0]); doc < leastDoc {
				least, leastDoc, limit = i, doc, leastDoc
			} else {
				limit = min(limit, doc)
			}
		}
		if !cursors[least].copyBelow(w, limit) {
			cursors = slices.Delete(cursors, least, least+1)
		}
	}
}

// copyBelow copies the postings whose new number is below limit, and reports whether any are left.
func (c *termCursor) copyBelow(w *postingsWriter, limit uint32) bool {
	for c.of(c.docs[0]) < limit {
		docs, before := w.docs, len(w.docs)
		for _, doc := range c.docs {
			if doc = c.of(doc); doc >= limit { // or dropped
				break
			}
			docs = append(docs, doc)
		}
		w.docs = docs
		if freqs, gaps := c.take(len(docs) - before); c.postings.text {
			w.freqs, w.gaps = append(w.freqs, freqs...), append(w.gaps, gaps...)
			w.pack(false)
		}
		if !c.skipDropped() {
			return false
		}
	}
	return true
}

// take moves past n postings of the loaded block.
func (c *termCursor) take(n int) (freqs, gaps []uint32) {
	if c.docs = c.docs[n:]; !c.postings.text {
		return nil, nil
	}
	count := len(c.gaps)
	if freqs, c.freqs = c.freqs[:n], c.freqs[n:]; len(c.freqs) > 0 {
		count = 0
		for _, freq := range freqs {
			count += int(freq)
		}
	}
	gaps, c.gaps = c.gaps[:count], c.gaps[count:]
	return freqs, gaps
}

// skipDropped moves to a live posting, and reports whether there is one.
func (c *termCursor) skipDropped() bool {
	for {
		switch p := &c.postings; {
		case len(c.docs) > 0 && c.of(c.docs[0]) != dropped:
			return true
		case len(c.docs) > 0:
			c.take(1)
		case c.block == len(p.Last):
			return false
		default:
			if c.docs = p.Docs(c.block); p.text {
				c.buffer = p.gaps(c.block, c.buffer)
				c.freqs, c.gaps = p.Freqs(c.block), c.buffer
			}
			c.block++
		}
	}
}
