package engine

import (
	"slices"

	"github.com/sinan-search/sinan/index/segment"
)

// A Clearance says that no segment with operations up to some point has a live document with an id. It stays true whatever
// is written later. The zero value says nothing.
type Clearance struct{ below int64 } // the first sequence number that it does not cover

// covers reports whether the id need not be looked for in operations up to that one.
func (c Clearance) covers(seqNo int64) bool { return c.below > 0 && seqNo < c.below }

// Screen looks for many ids in the segments, which is several times quicker than one at a time, and gives each its
// Clearance for Lookup. An empty id gets none.
func (e *Engine) Screen(ids [][]byte) []Clearance {
	cleared := make([]Clearance, len(ids))
	if !slices.ContainsFunc(ids, func(id []byte) bool { return len(id) > 0 }) {
		return cleared
	}
	r, err := e.acquireLatest()
	if err != nil {
		return cleared
	}
	defer r.Release()
	wanted := segment.NewWanted(ids)
	for i := len(r.Views) - 1; i >= 0; i-- {
		wanted.DropFound(&r.Views[i])
	}
	for _, i := range wanted.Left() {
		cleared[i].below = r.commit.SeqNo + 1
	}
	return cleared
}
