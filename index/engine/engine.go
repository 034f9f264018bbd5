// Package engine holds the documents of one shard copy, on bleve's scorch with our segment format as its plugin.
//
// Apply puts operations in a buffer. A refresh, or a full buffer, seals it; sealed buffers are built into segments
// side by side and introduced to scorch in order, and scorch persists and merges them. Lookups and real-time gets see
// everything applied. Searches see a Reader, whose documents change only at a refresh. What a Flush covered survives a
// power cut; anything later may or may not, and the caller replays it from its log.
//
// An Engine is safe for concurrent use. Start reading here and in write.go; plugin.go and store.go face scorch,
// reader.go faces searches, policy.go decides merges, and snapshot.go and install.go copy an engine to another node.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/vfs"
)

// NoSeqNo is the sequence number of an engine that has seen no operation.
const NoSeqNo = -1

var (
	// ErrClosed is returned by an engine that has been closed.
	ErrClosed = errors.New("the shard is closed")
	// ErrCorrupt is wrapped by every error that reports damaged or missing files.
	ErrCorrupt = segment.ErrCorrupt
)

// Options say where an engine lives and whom it tells.
type Options struct {
	// Dir is the engine's own folder.
	Dir string
	// Disk takes the writes of every file but scorch's own.
	Disk vfs.Disk
	// Budget is shared by a node's engines. If it is nil, the engine has one of its own.
	Budget *Budget
	// OnFailure is called at most once, on a goroutine of its own, when background work fails.
	// The engine then refuses writes and searches, and only Close is left to do.
	OnFailure func(error)
	// BeforeCommit is called before operations up to seqNo can reach the engine's files, so that the log gets there first.
	BeforeCommit func(seqNo int64) error
	// Installed says that an Installer has just committed, and so verified, the files.
	Installed bool
	// Quiet is how long after the last write the shard is compacted. Zero means a second.
	Quiet time.Duration
}

// An Engine is one shard copy's documents.
type Engine struct {
	opts  Options
	store *store
	// ctx ends, with the reason as its cause, when the engine fails or closes.
	ctx     context.Context
	stop    context.CancelCauseFunc
	failed  sync.Once
	closed  func() error
	builds  sync.WaitGroup
	merging sync.WaitGroup

	mu      sync.RWMutex
	active  *buffer       // takes new operations; nil until there is one
	sealed  []*buffer     // oldest first, on their way into latest
	latest  *Reader       // all that scorch holds; nil once closed
	applied int64         // the highest sequence number seen
	cut     int64         // the highest sequence number sealed
	tail    chan struct{} // closed once the last sealed buffer is on disk

	publishMu sync.Mutex // held to replace latest or visible
	visible   atomic.Pointer[Reader]
	refreshMu sync.Mutex
	refreshed atomic.Int64
	persisted atomic.Int64

	flushMu    sync.Mutex
	checkpoint atomic.Int64

	buffered  atomic.Int64 // the weight of active
	unsettled atomic.Int64 // sealed buffers that are not yet on disk
	lastWrite atomic.Int64 // by the clock function
	thorough  atomic.Bool  // the running merge saves space however busy the node is
	changed   chan struct{}
	forced    chan forcedMerge
	counters  counters
}

var epoch = time.Now()

// clock reads the monotonic clock, in nanoseconds.
func clock() int64 { return int64(time.Since(epoch)) }

// Open verifies every file of the engine in opts.Dir and opens it, or creates one there.
// It leaves damaged files as they are, and its error then wraps ErrCorrupt.
func Open(opts Options) (*Engine, error) {
	if opts.Budget == nil {
		opts.Budget = NewBudget(0)
	}
	if opts.Quiet == 0 {
		opts.Quiet = time.Second
	}
	checkpoint, err := prepare(opts)
	if err != nil {
		return nil, err
	}
	e := &Engine{opts: opts, tail: make(chan struct{}), changed: make(chan struct{}, 1), forced: make(chan forcedMerge)}
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	e.closed = sync.OnceValue(e.close)
	if e.store, err = openStore(opts, e.atLeisure, e.fail); err != nil {
		return nil, err
	}
	if e.latest, err = e.store.read(nil); err != nil {
		return nil, errors.Join(err, e.store.close())
	}
	if err = e.latest.commit.reaches(checkpoint, opts.Dir); err != nil { // scorch passes over what it now fails to open
		e.latest.Release()
		return nil, errors.Join(err, e.store.close())
	}
	close(e.tail)
	e.applied, e.cut = e.latest.commit.SeqNo, e.latest.commit.SeqNo
	e.refreshed.Store(e.applied)
	e.persisted.Store(e.applied)
	e.checkpoint.Store(checkpoint)
	e.lastWrite.Store(clock())
	e.show(e.latest.retain())
	opts.Budget.join(e)
	e.merging.Go(e.mergeLoop)
	return e, nil
}

// Close stops all work and releases the files. It does not flush. Readers that are still held stay usable.
func (e *Engine) Close() error { return e.closed() }

func (e *Engine) close() error {
	e.mu.Lock() // so that no buffer is being sealed as we start to wait
	e.stop(ErrClosed)
	e.mu.Unlock()
	e.opts.Budget.leave(e)
	err := e.store.close()
	e.builds.Wait()
	e.merging.Wait()

	e.publishMu.Lock()
	defer e.publishMu.Unlock()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.latest.Release()
	e.show(nil)
	e.opts.Budget.release(e.buffered.Swap(0), 0)
	e.latest, e.active, e.sealed = nil, nil, nil
	return err
}

// Err returns why the engine has stopped, or nil while it works.
func (e *Engine) Err() error {
	if e.ctx.Err() == nil {
		return nil
	}
	return context.Cause(e.ctx)
}

func (e *Engine) fail(err error) {
	if e.ctx.Err() != nil {
		return
	}
	e.failed.Do(func() {
		err = fmt.Errorf("the shard in %s has failed: %w", e.opts.Dir, err)
		e.stop(err)
		if e.opts.OnFailure != nil {
			go e.opts.OnFailure(err)
		}
	})
}

// guard runs background work, and fails the engine if that returns an error or panics.
func (e *Engine) guard(work func() error) {
	if err := catch(work); err != nil {
		e.fail(err)
	}
}

func catch(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	return work()
}

// await waits until done is closed or the engine stops.
func (e *Engine) await(done <-chan struct{}) error {
	select {
	case <-done:
	case <-e.ctx.Done():
	}
	return e.Err()
}

// Applied returns the highest sequence number that the engine has seen.
func (e *Engine) Applied() int64 {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.applied
}

// Persisted returns the sequence number up to which every operation is in the engine's files.
// Open insists only on those that a Flush covered, so a caller that trims its log by this checks Applied after Open.
func (e *Engine) Persisted() int64 { return e.persisted.Load() }
