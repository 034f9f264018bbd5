package engine

import (
	"slices"
	"time"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/segment"
)

// An Op is one change to one document.
type Op struct {
	// Doc is the new version. For a delete, only its ID and Stamp are read. The ID is never empty.
	Doc    *document.Doc
	Delete bool
	// New promises that no live document has this id, which saves looking for one. False is always safe.
	New bool
}

// Apply takes operations in ascending order of sequence number, and skips those that the engine has already seen.
// It keeps their documents, but not the slice. It blocks while the node's buffers are full.
func (e *Engine) Apply(ops []Op) error {
	for len(ops) > 0 {
		if err := e.opts.Budget.admit(e); err != nil {
			return err
		}
		ops = e.fill(ops)
	}
	return e.Err()
}

// fill adds operations until the active buffer is full, and returns the rest.
func (e *Engine) fill(ops []Op) []Op {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.Err() != nil {
		return nil
	}
	if e.active == nil {
		e.active = &buffer{}
	}
	b, before := e.active, e.active.weight
	for ; len(ops) > 0 && !b.full(); ops = ops[1:] {
		if seqNo := ops[0].Doc.SeqNo; seqNo > e.applied {
			b.add(ops[0])
			e.applied = seqNo
		}
	}
	e.lastWrite.Store(clock())
	e.buffered.Store(b.weight)
	e.opts.Budget.charge(b.weight-before, 0)
	if b.full() {
		e.sealLocked(false)
	}
	return ops
}

// A progress tells when everything that had been applied at some moment has got further.
type progress struct {
	seqNo                 int64
	introduced, persisted <-chan struct{}
}

// seal sends the active buffer on its way. If it is empty and exact is set, the sequence number goes alone.
func (e *Engine) seal(exact bool) progress {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sealLocked(exact)
}

func (e *Engine) sealLocked(exact bool) progress {
	p := progress{seqNo: e.applied, introduced: alreadyDone, persisted: e.tail}
	if n := len(e.sealed); n > 0 {
		p.introduced = e.sealed[n-1].introduced
	}
	b := e.active
	if b == nil {
		b = &buffer{}
	}
	if e.Err() != nil || len(b.entries) == 0 && (!exact || e.cut == e.applied) {
		return p
	}
	b.seqNo, b.introduced, b.persisted = e.applied, make(chan struct{}), make(chan struct{})
	e.active, e.sealed, e.cut, e.tail = nil, append(e.sealed, b), e.applied, b.persisted
	e.buffered.Store(0)
	e.unsettled.Add(1)
	e.opts.Budget.charge(-b.weight, b.weight)
	previous := p.introduced
	e.builds.Go(func() { e.settle(b, previous) })
	return progress{seqNo: b.seqNo, introduced: b.introduced, persisted: b.persisted}
}

var alreadyDone = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// settle takes a sealed buffer all the way to disk. Its turn with scorch comes when previous is closed.
func (e *Engine) settle(b *buffer, previous <-chan struct{}) {
	held, seqNo, persisted := b.weight, b.seqNo, b.persisted
	defer func() { e.opts.Budget.release(0, held) }()
	e.guard(func() error {
		size, onDisk, err := e.introduce(b, previous)
		if err != nil {
			return err
		}
		b = nil // the documents can go; the segment's image stays on the heap until it is mapped
		e.opts.Budget.release(0, held-size)
		held = size
		if err := e.await(onDisk); err != nil {
			return err
		}
		for old := e.persisted.Load(); old < seqNo && !e.persisted.CompareAndSwap(old, seqNo); {
			old = e.persisted.Load()
		}
		if err := e.publish(nil); err != nil {
			return err
		}
		e.unsettled.Add(-1)
		close(persisted)
		e.wakeMerger()
		return nil
	})
}

// introduce builds a buffer's segment and hands it to scorch, with the ids that it replaces or deletes.
func (e *Engine) introduce(b *buffer, previous <-chan struct{}) (size int64, onDisk <-chan struct{}, err error) {
	var built *segment.Segment
	docs := b.survivors()
	if len(docs) > 0 {
		err := withToken(e.ctx, e.opts.Budget.builds, func() error {
			built = segment.Build(docs)
			size = int64(len(built.Bytes()))
			return nil
		})
		if err != nil {
			return 0, nil, err
		}
	}
	if e.opts.BeforeCommit != nil {
		if err := e.opts.BeforeCommit(b.seqNo); err != nil {
			return 0, nil, err
		}
	}
	if err := e.await(previous); err != nil {
		return 0, nil, err
	}

	before, err := e.acquireLatest()
	if err != nil {
		return 0, nil, err
	}
	defer before.Release()
	next := before.commit
	next.SeqNo = b.seqNo
	var obsolete []string
	for i := range b.entries {
		if entry := &b.entries[i]; !entry.superseded && !entry.New {
			if s, doc := before.find(entry.Doc.ID, entry.hash, Clearance{}); s != nil {
				obsolete = append(obsolete, string(entry.Doc.ID))
				next.Digest -= scramble(s.SeqNo(doc))
			}
		}
	}
	for _, doc := range docs {
		next.Digest += scramble(doc.SeqNo)
	}
	if len(docs)+len(obsolete) > 0 {
		next.Changes++
	}
	if onDisk, err = e.store.introduce(built, obsolete, &next); err != nil {
		return 0, nil, err
	}
	if err := e.publish(b); err != nil {
		return 0, nil, err
	}
	close(b.introduced)
	return size, onDisk, nil
}

// publish brings latest up to date with scorch, which now holds the introduced buffer if there is one.
// Searches move on too, as far as they can without seeing other documents.
func (e *Engine) publish(introduced *buffer) error {
	e.publishMu.Lock()
	defer e.publishMu.Unlock()
	old := e.latest
	latest, err := e.store.read(old)
	if err != nil {
		return err
	}
	e.mu.Lock()
	e.latest = latest
	if introduced != nil {
		e.sealed = slices.Delete(e.sealed, 0, 1)
	}
	e.mu.Unlock()
	old.Release()

	if visible := e.visible.Load(); visible.commit.Changes == latest.commit.Changes {
		e.show(latest.retain())
	} else if mapped := visible.mappedLike(latest); mapped != nil {
		e.show(mapped)
	}
	return nil
}

// show makes r, whose reference it takes over, what searches see.
func (e *Engine) show(r *Reader) {
	if old := e.visible.Swap(r); old != nil {
		old.Release()
	}
}

// Refresh makes everything applied so far visible to searches. It costs next to nothing if that is so already.
func (e *Engine) Refresh() error {
	start, wanted := time.Now(), e.Applied()
	defer e.counters.refreshes.add(start)
	e.refreshMu.Lock() // so that the callers who queue up behind one refresh share the next
	defer e.refreshMu.Unlock()
	e.counters.refreshing.Add(1)
	defer e.counters.refreshing.Add(-1)
	if e.refreshed.Load() >= wanted {
		return e.Err()
	}
	if err := e.pace(); err != nil {
		return err
	}
	p := e.seal(false)
	if err := e.await(p.introduced); err != nil {
		return err
	}
	e.publishMu.Lock()
	defer e.publishMu.Unlock()
	if e.latest == nil {
		return e.Err()
	}
	e.show(e.latest.retain())
	e.refreshed.Store(p.seqNo)
	return nil
}

// Refreshes can make segments faster than they are persisted and merged. Past these numbers they are slowed.
const (
	maxUnsettled  = 8
	manySegments  = 2 * crowded
	pausePerExtra = 100 * time.Microsecond
)

// pace holds a refresh back while the disk or the merges are behind. For merges it only pauses, the longer the more
// segments there are, since one large merge can keep the small ones waiting for a long time.
func (e *Engine) pace() error {
	e.mu.RLock()
	tail, extra := e.tail, 0
	if e.latest != nil {
		extra = len(e.latest.parts) - manySegments
	}
	e.mu.RUnlock()
	if extra > 0 && e.counters.merging.Load() > 0 {
		time.Sleep(time.Duration(extra) * pausePerExtra)
	}
	if e.unsettled.Load() >= maxUnsettled {
		return e.await(tail)
	}
	return nil
}

// Flush makes everything applied so far durable, and has Open insist on finding it. It does not refresh.
func (e *Engine) Flush() error {
	defer e.counters.flushes.add(time.Now())
	e.flushMu.Lock()
	defer e.flushMu.Unlock()
	e.counters.flushing.Add(1)
	defer e.counters.flushing.Add(-1)
	p := e.seal(true)
	if err := e.await(p.persisted); err != nil || p.seqNo == e.checkpoint.Load() {
		return err
	}
	if err := e.store.whileOpen(func() error { return writeCheckpoint(e.opts.Disk, e.opts.Dir, p.seqNo) }); err != nil {
		e.fail(err)
		return e.Err()
	}
	e.checkpoint.Store(p.seqNo)
	return nil
}
