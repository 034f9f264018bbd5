package segment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/index/document"
)

// ErrCancelled is what a cancelled merge returns.
var ErrCancelled = errors.New("the merge was cancelled")

// A run is consecutive live documents of one input that stay consecutive.
type run struct {
	input      int
	first, end uint32
}

type merger struct {
	sink       *sink
	path       string // of the nested objects that it merges; empty for the documents themselves
	inputs     []View
	runs       []run
	numberings []numbering
	docs       uint32
}

// Merge writes one segment with the live documents of the inputs, in sequence-number order. It returns each input
// document's new number, and the size written. Closing cancel stops it. For as long as leisure
// reports true it works about three times as hard, to make the sources smaller and quicker to read.
func Merge(w io.Writer, inputs []View, leisure func() bool, cancel <-chan struct{}) (newDocs [][]uint64, size uint64, err error) {
	for _, in := range inputs {
		if err := in.Verify(); err != nil { // else the damage would be copied under a fresh checksum
			return nil, 0, err
		}
	}
	m := &merger{sink: &sink{w: w, hash: xxh3.New(), cancel: cancel}, inputs: inputs}
	m.interleave()
	m.number()
	c := &contents{Docs: m.docs, Keys: m.mergeKeys()}
	if c.Source, err = m.mergeSource(leisure); err != nil {
		return nil, 0, err
	}
	if err := m.mergeFields(c); err != nil {
		return nil, 0, err
	}
	m.sink.finish(c)
	return m.newDocs(), m.sink.offset(), m.sink.err
}

func (m *merger) mergeFields(c *contents) error {
	kinds := map[string]document.Kind{}
	for _, in := range m.inputs {
		for name, f := range in.fields {
			if cmp.Or(kinds[name], f.Kind) != f.Kind {
				return fmt.Errorf("the segments store field [%s] in different ways", name)
			}
			kinds[name] = f.Kind
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		start := m.sink.offset()
		meta, ok := m.mergeField(name, kinds[name])
		meta.Size = m.sink.offset() - start
		if m.sink.err != nil {
			return m.sink.err
		}
		if ok {
			c.Fields = append(c.Fields, meta)
		}
	}
	return m.mergeNested(c)
}

// interleave orders the live documents by sequence number.
func (m *merger) interleave() {
	next := make([]uint32, len(m.inputs))
	for {
		least, leastSeqNo, limit := -1, int64(math.MaxInt64), int64(math.MaxInt64)
		for i, in := range m.inputs {
			if next[i] == in.docs {
				continue
			}
			if seqNo := in.SeqNo(next[i]); seqNo < leastSeqNo {
				least, leastSeqNo, limit = i, seqNo, leastSeqNo
			} else {
				limit = min(limit, seqNo)
			}
		}
		if least < 0 {
			return
		}
		in, doc := m.inputs[least], next[least]
		for ; doc < in.docs && in.SeqNo(doc) <= limit; doc++ {
			if in.Deleted != nil && in.Deleted.Has(doc) {
				continue
			}
			if n := len(m.runs) - 1; n >= 0 && m.runs[n].input == least && m.runs[n].end == doc {
				m.runs[n].end++
			} else {
				m.runs = append(m.runs, run{least, doc, doc + 1})
			}
		}
		next[least] = doc
	}
}

func (m *merger) mergeKeys() keysMeta {
	w := newKeysWriter(m.sink, m.docs)
	cursors := make([]struct{ ids, routing listCursor }, len(m.inputs))
	for i, in := range m.inputs {
		cursors[i].ids.list, cursors[i].routing.list = &in.ids, &in.routing
	}
	for _, r := range m.runs {
		c := &cursors[r.input]
		for doc := r.first; doc < r.end; doc++ {
			w.add(c.ids.seek(doc), c.routing.seek(doc), m.inputs[r.input].Stamp(doc))
		}
	}
	return w.finish(m.sink)
}
