package engine

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/internal/gate"
	"github.com/sinan-search/sinan/internal/memory"
)

// A node is at leisure until its writes are slack ahead of easyPace, which is weight a second for each merge that may run.
const (
	easyPace = 4 << 20
	slack    = 400 * time.Millisecond
)

// A Budget bounds what all of a node's engines use between them: the memory of operations that are not yet on disk,
// and the number of builds and merges that run at once.
type Budget struct {
	limit          int64
	builds, merges chan struct{} // one token for each that runs
	mergeMemory    gate.Gate
	busyUntil      atomic.Int64 // by the clock function: when the writes so far would end, at an easy pace

	mu      sync.Mutex
	engines map[*Engine]struct{}
	open    int64         // the weight of buffers that take operations; only sealing frees it
	sealed  int64         // the weight that is on its way to disk
	freed   chan struct{} // closed when weight is released; nil if nobody waits
}

// NewBudget returns a budget of that many bytes, or for zero a default that grows with the cores and the memory.
func NewBudget(bytes int64) *Budget {
	cores := runtime.GOMAXPROCS(0)
	builds := min(max(2, cores/2), 8)
	if bytes <= 0 {
		bytes = min(int64(builds+1)*fullWeight, memory.Buffers.Bytes())
	}
	return &Budget{
		limit:       bytes,
		builds:      make(chan struct{}, builds),
		merges:      make(chan struct{}, max(2, cores/2)),
		mergeMemory: gate.Gate{Size: memory.Merges.Bytes},
		engines:     map[*Engine]struct{}{},
	}
}

func (b *Budget) join(e *Engine) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.engines[e] = struct{}{}
}

func (b *Budget) leave(e *Engine) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.engines, e)
}

// charge adds to the open and sealed weights; either may go down.
func (b *Budget) charge(open, sealed int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open += open
	b.sealed += sealed
	if now := clock(); open > 0 {
		takes := open * int64(time.Second) / (easyPace * int64(cap(b.merges)))
		b.busyUntil.Store(min(max(b.busyUntil.Load(), now)+takes, now+int64(2*slack)))
	}
	if open+sealed < 0 && b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// atLeisure reports whether the node's writes leave time for merges that save space.
func (b *Budget) atLeisure() bool { return b.busyUntil.Load()-clock() < int64(slack) }

func (b *Budget) release(open, sealed int64) { b.charge(-open, -sealed) }

// admit waits until there is room for more operations. While open buffers hold over half of the budget it seals the
// largest, whichever engine has it, so that building overlaps with writing and an idle shard blocks nobody.
func (b *Budget) admit(writer *Engine) error {
	for writer.Err() == nil {
		b.mu.Lock()
		var largest *Engine
		if b.open > b.limit/2 {
			largest = b.largest()
		}
		wait := largest == nil && b.sealed > 0 && b.open+b.sealed >= b.limit
		if wait && b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()

		switch {
		case largest != nil:
			largest.seal(false)
		case wait:
			start := time.Now()
			writer.counters.throttled.Add(1)
			_ = writer.await(freed) // the loop looks at the error
			writer.counters.throttled.Add(-1)
			writer.counters.throttles.add(start)
		default:
			return nil
		}
	}
	return writer.Err()
}

func (b *Budget) largest() (largest *Engine) {
	var most int64
	for e := range b.engines {
		if weight := e.buffered.Load(); weight > most && e.Err() == nil {
			largest, most = e, weight
		}
	}
	return largest
}

// merge runs work once there is memory and a token for merging these segments.
func (b *Budget) merge(ctx context.Context, segments []candidate, work func() error) error {
	var heap, bytes int64
	for _, s := range segments {
		heap, bytes = heap+mergeHeap(s.bytes, s.live), bytes+s.bytes
	}
	heap += min(2*bytes, phrasebookHeap)
	if !b.mergeMemory.Enter(ctx, heap, 0) {
		return context.Cause(ctx)
	}
	defer b.mergeMemory.Leave(heap)
	return withToken(ctx, b.merges, work)
}

// withToken runs work while it holds one of the tokens.
func withToken(ctx context.Context, tokens chan struct{}, work func() error) error {
	select {
	case tokens <- struct{}{}:
		defer func() { <-tokens }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
