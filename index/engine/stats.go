package engine

import (
	"sync/atomic"
	"time"
)

// Stats describe an engine. Counts of work are since it was opened.
type Stats struct {
	// Docs, Deleted and Segments are of what searches see.
	Docs, Deleted, Segments int64
	// StoreBytes is the size of the engine's files.
	StoreBytes int64
	// BufferBytes is the memory of the operations that wait for a refresh.
	BufferBytes int64

	Refreshes, Flushes, Merges        int64
	RefreshTime, FlushTime, MergeTime time.Duration
	// MergesCurrent is 1 while a merge runs, or will once the shard is quiet.
	MergesCurrent           int64
	MergedDocs, MergedBytes int64
	// Refreshing and Flushing count the calls under way.
	Refreshing, Flushing int64
	// Throttled says that a write waits for room in the node's buffers, and ThrottleTime how long writes have.
	Throttled    bool
	ThrottleTime time.Duration
	// Checkpoint is the sequence number of the last flush.
	Checkpoint int64
}

type counters struct {
	refreshes, flushes, merges       timer
	throttles                        timer
	refreshing, flushing, throttled  atomic.Int64
	merging, mergedDocs, mergedBytes atomic.Int64
}

type timer struct{ count, nanos atomic.Int64 }

func (t *timer) add(start time.Time) {
	t.count.Add(1)
	t.nanos.Add(int64(time.Since(start)))
}

func (t *timer) load() (int64, time.Duration) { return t.count.Load(), time.Duration(t.nanos.Load()) }

// Stats returns the engine's figures. One that has stopped shows no documents.
func (e *Engine) Stats() Stats {
	c := &e.counters
	s := Stats{BufferBytes: e.buffered.Load(), MergedDocs: c.mergedDocs.Load(), MergedBytes: c.mergedBytes.Load()}
	if e.mergeDue() || c.merging.Load() > 0 {
		s.MergesCurrent = 1
	}
	s.Refreshes, s.RefreshTime = c.refreshes.load()
	s.Flushes, s.FlushTime = c.flushes.load()
	s.Merges, s.MergeTime = c.merges.load()
	_, s.ThrottleTime = c.throttles.load()
	s.Refreshing, s.Flushing, s.Throttled, s.Checkpoint = c.refreshing.Load(), c.flushing.Load(), c.throttled.Load() > 0, e.checkpoint.Load()
	s.StoreBytes, _ = diskUse(e.opts.Dir)
	if r, err := e.Acquire(); err == nil {
		defer r.Release()
		for _, v := range r.Views {
			s.Docs += int64(v.Live)
			s.Deleted += int64(v.Count() - v.Live)
			s.Segments++
		}
	}
	return s
}

func (e *Engine) mergeDue() bool {
	r, err := e.acquireLatest()
	if err != nil {
		return false
	}
	defer r.Release()
	ranked := make([]candidate, len(r.parts))
	for i, p := range r.parts {
		ranked[i] = newCandidate(uint64(i), p, int64(r.Views[i].Live))
	}
	rank(ranked)
	return due(ranked, true, e.opts.Budget.atLeisure()).count > 0
}
