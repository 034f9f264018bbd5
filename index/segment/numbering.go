package segment

import (
	"math"
	"slices"
)

// Dropped is the new number of a document that a merge leaves out.
const Dropped = math.MaxUint64

// dropped is Dropped within a merge.
const dropped = math.MaxUint32

// A numbering gives the documents of a merge's input their new numbers.
type numbering struct {
	first uint32
	each  []uint32 // nil if all stay, in a row from first
}

func (n *numbering) of(doc uint32) uint32 {
	if n.each == nil {
		return n.first + doc
	}
	return n.each[doc]
}

// number numbers the documents of the runs in order.
func (m *merger) number() {
	m.numberings = make([]numbering, len(m.inputs))
	for i, in := range m.inputs {
		if !slices.Contains(m.runs, run{i, 0, in.docs}) {
			m.numberings[i].each = slices.Repeat([]uint32{dropped}, int(in.docs))
		}
	}
	for _, r := range m.runs {
		n := &m.numberings[r.input]
		for doc := r.first; n.each != nil && doc < r.end; doc++ {
			n.each[doc] = m.docs + doc - r.first
		}
		n.first = m.docs
		m.docs += r.end - r.first
	}
}

// newDocs spells the numberings out.
func (m *merger) newDocs() [][]uint64 {
	all := make([][]uint64, len(m.inputs))
	for i, in := range m.inputs {
		all[i] = make([]uint64, in.docs)
		for doc := range in.docs {
			if all[i][doc] = uint64(m.numberings[i].of(doc)); all[i][doc] == dropped {
				all[i][doc] = Dropped
			}
		}
	}
	return all
}
