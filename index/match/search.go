package match

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/sched"
)

// chunkDocs is how much of a segment a goroutine takes at a time.
const chunkDocs = 8 * kernel.Window

// worthSharing is how much work has to be left for another core to be woken.
var worthSharing = 250 * time.Microsecond

// busy counts the goroutines that are searching, in all searches.
var busy atomic.Int32

var leaves = sync.Pool{New: func() any { return new(leaf) }}

type chunk struct {
	view       int
	first, end uint32
	lo, hi     int64 // bounds on the first sort key's column
}

// A search is what the goroutines that serve one request share.
type search struct {
	*Request
	ctx     context.Context
	turn    *sched.Turn
	views   []segment.View
	weight  weight
	chunks  []chunk
	counted []bool // for each view, whether its matches were counted without looking at them

	scoring bool    // scores are needed
	pruning bool    // and the best scores win
	ladder  *ladder // if many of them are wanted

	taken       atomic.Int64 // chunks
	total       atomic.Int64
	sharedFloor atomic.Uint32 // the bits of a score that enough hits reach

	mu      sync.Mutex
	closed  bool // no helper may start any more
	helpers sync.WaitGroup
	result  Result
	err     error
}

// Search runs a request on the segments of one shard.
func Search(ctx context.Context, views []segment.View, r *Request) (Result, error) {
	s := &search{Request: r, ctx: ctx, turn: sched.Of(ctx)}
	s.views = slices.DeleteFunc(slices.Clone(views), func(v segment.View) bool { return v.Live == 0 })
	if len(s.views) == 0 {
		return Result{}, ctx.Err()
	}
	busy.Add(1)
	s.work(true)
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.helpers.Wait()
	if s.err != nil {
		return Result{}, s.err
	}
	pile := s.result.Hits
	if s.ladder != nil {
		pile = sweep(pile, math.Float32frombits(s.sharedFloor.Load()))
	}
	s.result.Hits, s.result.Total = r.best(pile), s.total.Load()
	if r.borrowsPiles() {
		s.result.Hits = slices.Clone(s.result.Hits)
		r.returnPile(pile)
	}
	return s.result, nil
}

// prepare weighs the query, counts what can be counted for free, and cuts the segments into chunks.
func (s *search) prepare(l *leaf) {
	slices.SortFunc(s.views, func(a, b segment.View) int { return cmp.Compare(a.SeqNo(0), b.SeqNo(0)) })
	s.pruning = len(s.Sort) == 0 || s.Sort[0].By == ByScore && s.Sort[0].Desc || s.Size == 0
	s.scoring = s.Scores || s.Size > 0 && (s.pruning || slices.ContainsFunc(s.Sort, func(k SortKey) bool { return k.By == ByScore || k.NeedsScore }))
	if s.pruning && s.After == nil && s.Size > mostInHeap {
		s.ladder = &ladder{size: s.Size}
	}
	shard := &scope{views: s.views, given: s.Stats, ctx: s.ctx}
	if slices.ContainsFunc(s.views, func(v segment.View) bool { return v.Count() >= leastCachedDocs }) {
		shard.filters = s.Filters
	}
	s.weight = s.Query.weigh(shard, float32(btoi(s.scoring)))

	s.counted = make([]bool, len(s.views))
	var exact, least int64
	for i, v := range s.views {
		if least > s.CountUpTo && s.NewVisitor == nil {
			s.cut(i)
			continue
		}
		l.enter(v, i)
		if scorer := s.weight.scorer(l); scorer != nil {
			e, deleted := scorer.estimate(), v.Count()-v.Live
			if e.least < e.most {
				if count, ok := s.countByCensus(v); ok {
					e.least, e.most = count, count
				}
			}
			alive := int64(e.least - min(e.least, deleted))
			least += alive
			if s.counted[i] = e.least == e.most && (deleted == 0 || e.least == v.Count()); s.counted[i] {
				exact += alive
			}
			s.cut(i)
		}
	}
	if s.total.Store(exact); least > s.CountUpTo {
		s.total.Store(least)
		for i := range s.counted {
			s.counted[i] = true
		}
	}
	if !s.pruning {
		s.orderChunks()
	}
	l.enter(segment.View{}, 0)
}

func (s *search) cut(view int) {
	for first, docs := uint32(0), s.views[view].Count(); first < docs; first += chunkDocs {
		s.chunks = append(s.chunks, chunk{view: view, first: first, end: min(first+chunkDocs, docs)})
	}
}

// work takes chunks until none is left, and adds what it found to the result. The caller has counted it as busy.
func (s *search) work(first bool) {
	w := &worker{search: s, leaf: leaves.Get().(*leaf), top: top{Request: s.Request, hits: s.borrowPile()}}
	err := guarded(func() { w.takeChunks(first) })
	busy.Add(-1)
	if err == nil {
		w.leaf.release()
	} else {
		s.taken.Store(int64(len(s.chunks)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err, s.result.MaxScore = cmp.Or(s.err, err), max(s.result.MaxScore, w.maxScore)
	if s.result.Hits == nil {
		s.result.Hits = w.top.hits
	} else {
		s.result.Hits = append(s.result.Hits, w.top.hits...)
		s.returnPile(w.top.hits)
	}
}

func (w *worker) takeChunks(first bool) {
	if first {
		w.prepare(w.leaf)
	}
	if w.ladder != nil {
		w.top.floor = &w.sharedFloor
	}
	w.visitor = w.newVisitor()
	for lap := time.Now(); ; {
		i := int(w.taken.Add(1)) - 1
		if check(w.ctx.Err()); i >= len(w.chunks) {
			return
		}
		if check(w.run(w.chunks[i])); first {
			// The first chunk is slow for having a low floor to prune by, so the latest says more of what is left.
			took := time.Since(lap)
			lap = lap.Add(took)
			left := len(w.chunks) - int(w.taken.Load())
			if (i > 0 || took > worthSharing) && left > 1 && took*time.Duration(left) > worthSharing {
				w.recruit()
			}
		}
	}
}

func (s *search) newVisitor() Visitor {
	if s.NewVisitor == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.NewVisitor()
}

// recruit starts a helper if a core is idle. The search does not wait for one that wakes too late.
func (s *search) recruit() {
	if int(busy.Add(1)) > runtime.GOMAXPROCS(0) {
		busy.Add(-1)
		return
	}
	go func() {
		s.mu.Lock()
		late := s.closed || s.taken.Load() >= int64(len(s.chunks))
		if !late {
			s.helpers.Add(1)
			defer s.helpers.Done()
		}
		s.mu.Unlock()
		if late {
			busy.Add(-1)
		} else {
			s.work(false)
		}
	}()
}

// raise sets a to v unless it is higher already.
func raise(a *atomic.Uint32, v uint32) {
	for old := a.Load(); old < v && !a.CompareAndSwap(old, v); {
		old = a.Load()
	}
}
