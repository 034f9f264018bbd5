package engine

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// A Reader is an unchanging view of a shard. Its segments stay mapped until it is released, even if their files go.
type Reader struct {
	// Views holds the segments that have live documents, oldest first. It must not be changed.
	Views []segment.View

	parts  []*part // the owner of each view's segment
	commit commit
	refs   atomic.Int64
}

// Acquire returns the documents that searches see now. The caller releases the reader.
func (e *Engine) Acquire() (*Reader, error) {
	for e.Err() == nil {
		if r := e.visible.Load(); r != nil {
			if refs := r.refs.Load(); refs > 0 && r.refs.CompareAndSwap(refs, refs+1) {
				return r, nil
			}
		}
	}
	return nil, e.Err()
}

func (e *Engine) acquireLatest() (*Reader, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if err := e.Err(); err != nil {
		return nil, err
	}
	return e.latest.retain(), nil
}

func newReader(c commit, room int) *Reader {
	return (&Reader{commit: c, Views: make([]segment.View, 0, room), parts: make([]*part, 0, room)}).retain()
}

func (r *Reader) retain() *Reader {
	r.refs.Add(1)
	return r
}

// Release gives the reader back. Nothing read from its segments may be used afterwards.
func (r *Reader) Release() {
	if r.refs.Add(-1) == 0 {
		for _, p := range r.parts {
			_ = p.DecRef() // unmapping our own mapping does not fail
		}
	}
}

func (r *Reader) add(p *part, v segment.View) {
	p.AddRef()
	r.parts = append(r.parts, p)
	r.Views = append(r.Views, v)
}

// position returns where the reader has p's segment, on the heap or mapped, or -1.
func (r *Reader) position(p *part) int {
	i, found := slices.BinarySearchFunc(r.parts, p.first, func(q *part, first int64) int { return cmp.Compare(q.first, first) })
	if !found || r.parts[i].seg.UID() != p.seg.UID() {
		return -1
	}
	return i
}

// viewOf returns p with scorch's deletions, as searches see it. Deletions only grow, so if the reader has p with as many
// live documents, its view is the same and is shared. The reader may be nil.
func (r *Reader) viewOf(p *part, deleted *roaring.Bitmap, live uint32) segment.View {
	if r != nil && deleted != nil {
		if i := r.position(p); i >= 0 && r.Views[i].Live == live {
			return r.Views[i].On(p.seg)
		}
	}
	return segment.NewView(p.seg, toBitmap(p.seg, deleted), live)
}

func toBitmap(s *segment.Segment, deleted *roaring.Bitmap) kernel.Bitmap {
	if deleted == nil || deleted.IsEmpty() {
		return nil
	}
	bitmap := kernel.NewBitmap(s.Count())
	deleted.Iterate(func(doc uint32) bool {
		bitmap.Set(doc)
		return true
	})
	return bitmap
}

// mappedLike returns a reader of the same documents that uses newer's files in place of segments on the heap,
// or nil if there are none to use.
func (r *Reader) mappedLike(newer *Reader) *Reader {
	parts := slices.Clone(r.parts)
	for i, p := range parts {
		if p.path == "" {
			if j := newer.position(p); j >= 0 {
				parts[i] = newer.parts[j]
			}
		}
	}
	if slices.Equal(parts, r.parts) {
		return nil
	}
	mapped := newReader(r.commit, len(parts))
	for i, p := range parts {
		mapped.add(p, r.Views[i].On(p.seg))
	}
	return mapped
}

// find returns the live document with that id, or a nil segment.
func (r *Reader) find(id []byte, hash uint64, c Clearance) (*segment.Segment, uint32) {
	for i := len(r.Views) - 1; i >= 0 && !c.covers(r.commit.SeqNo); i-- {
		v := &r.Views[i]
		if c.covers(r.parts[i].last) {
			continue
		}
		if doc, ok := v.FindLive(id, hash); ok {
			return v.Segment, doc
		}
	}
	return nil, 0
}
