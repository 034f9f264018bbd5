package aggs

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

const (
	blockRows  = segment.BlockRows
	blockWords = blockRows / 64
	stride     = 2 // the windows that a goroutine takes at a time
)

// docsPerWorker is the least work that repays waking another goroutine. Tests lower it.
var docsPerWorker = 200_000

// matches are the documents that a shard aggregates.
type matches struct {
	Views    []segment.View // the shard's segments, or their objects of one nested path
	chain    []string       // the nested paths down to those
	windows  []window
	perView  []uint32 // how many there are in each segment
	total    int
	ordinals map[string]*ordinals // by field
	weights  []*segment.Field     // see weightsOf
	pieces   []piece              // see cut
}

// A scope is some of the matches, divided into slots. A document may be in several.
type scope struct {
	*Collector
	*matches
	slots int
	sizes []uint32 // the documents in each slot
	docs  int      // their sum
	sure  bool     // every slot is a bucket of the final answer
	// route returns the stage that turns batches of matches into batches of the scope. It is nil at the root.
	route func(w *worker, out stage) stage
}

// rootScope returns a scope with one slot, of other documents in the same space.
func (s *scope) rootScope(windows []window) *scope { return s.newScope(s.Views, s.chain, windows) }

func (c *Collector) newScope(views []segment.View, chain []string, windows []window) *scope {
	m := &matches{Views: views, chain: chain, windows: windows, perView: make([]uint32, len(c.Views)), weights: weightsOf(views)}
	for _, w := range windows {
		m.perView[w.view] += w.count
		m.total += int(w.count)
	}
	return &scope{Collector: c, matches: m, slots: 1, sizes: []uint32{uint32(m.total)}, docs: m.total, sure: true}
}

// A batch is from 1 to blockRows entries, in the order of their documents: each a document and a slot that it is in.
// They are from one block of a segment, or if matches are sparse from one window, whose first block is then named.
type batch struct {
	view   int
	block  uint32
	rows   []uint32 // the documents, counted from the block's first
	slots  []uint32
	prefix bool // rows is 0, 1, 2 and so on
	alike  bool // all the slots are the same
}

// spans reports whether the entries reach beyond the block.
func (b *batch) spans() bool { return b.rows[len(b.rows)-1] >= blockRows }

// extent returns the first document that the batch could hold, and the one after its last.
func (b *batch) extent() (first, end uint32) {
	return b.block * blockRows, b.block*blockRows + b.rows[len(b.rows)-1] + 1
}

// byBlock cuts batches up for a stage that takes one block at a time.
func byBlock(w *worker, out stage) stage {
	u := w.buffer()
	return func(b *batch) {
		if !b.spans() {
			out(b)
			return
		}
		for i := 0; i < len(b.rows); {
			block, n := b.rows[i]/blockRows, 0
			for ; i < len(b.rows) && b.rows[i]/blockRows == block; i, n = i+1, n+1 {
				u.rows[n], u.slots[n] = b.rows[i]%blockRows, b.slots[i]
			}
			part := u.entries(b, n)
			part.block += block
			out(part)
		}
	}
}

// A stage consumes batches. It neither changes nor keeps them.
type stage func(b *batch)

var (
	zeros     [blockRows]uint32
	firstRows = func() (rows [blockRows]uint32) {
		for i := range rows {
			rows[i] = uint32(i)
		}
		return rows
	}()
)

// A buffer is the room in which one stage builds what it passes on.
type buffer struct {
	batch             batch
	vector            vector
	rows, slots, offs [blockRows]uint32
	wide              [blockRows]int64
}

// entries returns the first n of the buffer's rows and slots, which were taken from b.
func (u *buffer) entries(b *batch, n int) *batch {
	u.batch = batch{view: b.view, block: b.block, rows: u.rows[:n], slots: u.slots[:n], alike: b.alike}
	return &u.batch
}

// A worker lends buffers to the stages of one goroutine's pass.
type worker struct {
	buffers []*buffer
	lent    int
	listed  [kernel.Window + kernel.Lanes]uint32 // the rows of the matches that are being fed
}

var workerPool = sync.Pool{New: func() any { return new(worker) }}

func (w *worker) buffer() *buffer {
	if w.lent == len(w.buffers) {
		w.buffers = append(w.buffers, new(buffer))
	}
	w.lent++
	return w.buffers[w.lent-1]
}

// scanning counts the goroutines of the process that are in a pass.
var scanning atomic.Int32

// scan shows every batch of the scope to a stage that start makes. With share, idle cores may each call start and take
// some of the batches; the calls do not overlap, and the first is made even if there are no documents.
func (s *scope) scan(share bool, start func(w *worker) stage) {
	s.walk(share, func(w *worker) func(*window) { return s.feeder(w, start(w)) })
}

// feeder returns what shows out the scope's batches from a window.
func (s *scope) feeder(w *worker, out stage) func(*window) {
	if s.route != nil {
		out = s.route(w, out)
	}
	b := &w.buffer().batch
	return func(matches *window) { matches.feed(b, w.listed[:], out) }
}

// walk is scan for whole windows of matches, which know nothing of slots.
func (s *scope) walk(share bool, start func(w *worker) func(*window)) {
	var (
		next     atomic.Int32
		starting sync.Mutex
	)
	work := func() {
		scanning.Add(1)
		defer scanning.Add(-1)
		w := workerPool.Get().(*worker)
		visit := func() func(*window) {
			starting.Lock()
			defer starting.Unlock()
			return start(w)
		}()
		for end := int(next.Add(stride)); end-stride < len(s.windows) && s.docs > 0; end = int(next.Add(stride)) {
			s.checkCancelled()
			for i := end - stride; i < min(end, len(s.windows)); i++ {
				visit(&s.windows[i])
			}
		}
		w.lent = 0
		workerPool.Put(w)
	}
	helpers := 0
	if share && s.total >= 2*docsPerWorker {
		helpers = min(s.total/docsPerWorker, runtime.GOMAXPROCS(0)-int(scanning.Load())) - 1
	}
	if helpers <= 0 {
		work()
		return
	}
	// A helper holds the read lock while it works, so taking the write lock waits only for those that began in time.
	var busy sync.RWMutex
	errs := make([]error, helpers+1)
	guarded := func(i int) {
		defer next.Store(int32(len(s.windows)))
		defer catch(&errs[i])
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		work()
	}
	for i := range helpers {
		go func() {
			if busy.TryRLock() {
				defer busy.RUnlock()
				guarded(i + 1)
			}
		}()
	}
	guarded(0)
	busy.Lock()
	for _, err := range errs {
		if err != nil {
			panic(abort{err})
		}
	}
}

// feed shows the window's matches to out, in b: all at once if they are few, and else block by block.
func (w *window) feed(b *batch, listed []uint32, out stage) {
	b.view, b.alike = w.view, true
	if w.docs != nil && w.count <= blockRows {
		if n := kernel.Expand(listed, w.docs[:], 0); n > 0 {
			b.block, b.rows, b.slots, b.prefix = w.base/blockRows, listed[:n], zeros[:n], false
			out(b)
		}
		return
	}
	for at := uint32(0); at < kernel.Window; at += blockRows {
		var n int
		if w.docs == nil {
			n = min(blockRows, int(w.count)-int(at))
			b.rows, b.prefix = firstRows[:], true
		} else {
			words := w.docs[at/64:][:blockWords]
			n = kernel.Count(words)
			b.rows, b.prefix = firstRows[:], true
			if 0 < n && n < blockRows {
				kernel.Expand(listed, words, 0)
				b.rows, b.prefix = listed, false
			}
		}
		if n > 0 {
			b.block, b.rows, b.slots = (w.base+at)/blockRows, b.rows[:n], zeros[:n]
			out(b)
		}
	}
}
