package engine

import (
	"bytes"
	"slices"
	"sync"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/segment"
)

// findBuffered returns the last buffered operation on id, or nil. The caller holds mu.
func (e *Engine) findBuffered(id []byte, hash uint64) *Op {
	if op := e.active.find(id, hash); op != nil {
		return op
	}
	for _, b := range slices.Backward(e.sealed) {
		if op := b.find(id, hash); op != nil {
			return op
		}
	}
	return nil
}

// Lookup returns the stamp of the live document with that id, refreshed or not. It does not allocate.
// A closed engine finds nothing, so look at Err before acting on a miss.
func (e *Engine) Lookup(id []byte, c Clearance) (stamp document.Stamp, live bool) {
	hash := segment.HashID(id)
	e.mu.RLock()
	defer e.mu.RUnlock()
	if op := e.findBuffered(id, hash); op != nil {
		if op.Delete {
			return stamp, false
		}
		return op.Doc.Stamp, true
	}
	if e.latest != nil {
		if s, doc := e.latest.find(id, hash, c); s != nil {
			return s.Stamp(doc), true
		}
	}
	return stamp, false
}

var sourceReaders = sync.Pool{New: func() any { return new(segment.SourceReader) }}

// Get returns the id, routing, source and stamp of the live document with that id, or nil if there is none.
// Without realtime it sees what searches see. The result must not be changed.
func (e *Engine) Get(id []byte, realtime bool) (*document.Doc, error) {
	hash := segment.HashID(id)
	acquire := e.Acquire
	if realtime {
		var buffered Op
		e.mu.RLock()
		if op := e.findBuffered(id, hash); op != nil {
			buffered = *op
		}
		e.mu.RUnlock()
		if buffered.Delete {
			return nil, e.Err()
		} else if buffered.Doc != nil {
			return buffered.Doc, e.Err()
		}
		acquire = e.acquireLatest
	}
	r, err := acquire()
	if err != nil {
		return nil, err
	}
	defer r.Release()
	s, doc := r.find(id, hash, Clearance{})
	if s == nil {
		return nil, nil
	}
	sources := sourceReaders.Get().(*segment.SourceReader)
	defer sourceReaders.Put(sources)
	source, err := sources.Read(s, doc)
	if err != nil {
		e.fail(err)
		return nil, err
	}
	return &document.Doc{ID: id, Routing: s.AppendRouting(nil, doc), Source: bytes.Clone(source), Stamp: s.Stamp(doc)}, nil
}
