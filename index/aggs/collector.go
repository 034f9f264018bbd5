package aggs

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/cache"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/internal/sched"
)

const (
	// MaxBuckets is the most buckets that one answer may hold, unless search.max_buckets says otherwise.
	MaxBuckets = 65536
	// spareFactor times as many bound a shard's result, which may hold spare buckets that the merge drops.
	spareFactor = 16
)

// maxBytes bounds the tables and results of one search on one shard, and the text of the answer.
func maxBytes() int { return int(min(512<<20, memory.Searches.Bytes())) }

// A Shard is what a Request needs to know of the shard that it runs on.
type Shard struct {
	Views   []segment.View // the same that match.Search is given
	Mapping *mapping.Mapping
	Index   string    // the index's name
	Now     time.Time // for date math; the same on every shard of a search
	// Only says that the search covers no other shard, so the Partial need not be fit to merge with another.
	Only       bool
	MaxBuckets int    // the default if zero
	Demands    []byte // from Proof.Next, in a further round

	Context *query.Context // the search's, for filters, scripts and hits
	Query   match.Query    // the search's, for scores and highlights
	Within  match.Query    // what a global aggregation sees, unless nil
	Hits    hits.Shard     // with the same Views
	Parts   query.Parts    // what hits report on
	Limits  hits.Limits
	Place   int // among the shards of the search

	// Shelf, if set, keeps results for pieces of segments, and Filters the matches of filters. Either needs a Taint in Context.
	Shelf, Filters *cache.Shelf
}

// A Collector runs a Request on one shard, once.
type Collector struct {
	Shard
	ctx      context.Context
	turn     *sched.Turn
	top      []topLevel
	demands  map[int]demand // by node
	layouts  []layout
	visitors []*visitor
	stored   script.Store // the stored scripts that pipelines run
	// While an aggregation is bound, nested is the path that it stands under, and global whether it ignores the query.
	nested string
	global bool
	// unsteady corrects the Taint's count to that of what keeps pieces from being cached.
	unsteady int64
	whole    *scope // the root, while a pass runs on a piece of it

	sureBuckets, heldBuckets int
	bytes                    atomic.Int64
}

// Collect binds the request to a shard. It fails if a field's type does not suit its aggregation.
func (r *Request) Collect(ctx context.Context, s Shard) (*Collector, error) {
	c := &Collector{Shard: s, ctx: ctx, turn: sched.Of(ctx), layouts: make([]layout, len(r.sources))}
	c.MaxBuckets = cmp.Or(s.MaxBuckets, MaxBuckets)
	if s.Context == nil {
		c.Context = &query.Context{Mapping: s.Mapping, Index: s.Index, Now: s.Now.UnixMilli()}
	}
	c.stored = r.storedScripts(c.Context.Scripts.Stored)
	var err error
	if c.demands, err = decodeDemands(s.Demands); err != nil {
		return nil, err
	}
	if err := c.bindTop(r); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Collector) bind(nodes []*node) ([]pass, error) {
	passes := make([]pass, len(nodes))
	for i, n := range nodes {
		run, err := n.kind.bind(c)
		if err != nil {
			return nil, err
		}
		passes[i] = func(s *scope) []result {
			c.checkCancelled()
			c.reserve(s.slots * int(unsafe.Sizeof(result{})+unsafe.Sizeof(summary{})))
			if !registry[n.typ].buckets || strings.HasPrefix(n.typ, "significant") {
				s = s.unweighted()
			}
			return run(s)
		}
	}
	return passes, nil
}

// NewVisitor is the match.Request's NewVisitor.
func (c *Collector) NewVisitor() match.Visitor {
	v := &visitor{views: c.Views}
	c.visitors = append(c.visitors, v)
	return v
}

// Finish returns what the visitors saw, which may be nothing. Call it after match.Search has returned without an error,
// and while the segments are still open: most of the work happens here. It recovers its own panics.
// A Collector that is never finished needs no cleaning up.
func (c *Collector) Finish() (p *Partial, err error) {
	defer catch(&err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file that cannot be read fails the search alone
	var windows []window
	for _, v := range c.visitors {
		if windows == nil {
			windows = v.windows
		} else {
			windows = append(windows, v.windows...)
		}
	}
	c.visitors = nil
	root := c.newScope(c.Views, nil, windows)
	results := make([]result, len(c.top))
	for i, t := range c.top {
		results[i] = root.resultOf(t)
	}
	for _, w := range windows {
		if w.docs != nil {
			windowPool.Put(w.docs)
		}
	}
	return &Partial{layouts: c.layouts, results: results, stored: c.stored}, nil
}

// abort carries an error out of the callbacks of a pass, as a panic that catch turns back into the error.
type abort struct{ err error }

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case abort:
		*err = cause.err
	default:
		*err = fmt.Errorf("aggregation failed: %v\n%s", cause, debug.Stack())
	}
}

// check ends a pass if there is an error.
func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func (c *Collector) checkCancelled() {
	c.turn.Yield()
	check(c.ctx.Err())
}

// queryContext returns what the aggregation that is being bound compiles its queries and scripts against.
func (c *Collector) queryContext() *query.Context {
	own := *c.Context
	own.Nested, own.Scripts.Mapping, own.Scripts.Done = c.nested, c.Mapping, c.ctx.Done()
	return &own
}

// reserve accounts for memory that is about to be allocated.
func (c *Collector) reserve(bytes int) { check(c.tryReserve(bytes)) }

func (c *Collector) tryReserve(bytes int) error {
	if c.bytes.Load()+int64(bytes) > int64(maxBytes()) || c.turn.Reserved()+int64(bytes) > memory.Searches.Bytes() {
		return errTooLarge()
	}
	c.bytes.Add(int64(bytes))
	return c.turn.Reserve(bytes)
}

// forgetSince takes back all that was reserved since bytes had this value.
func (c *Collector) forgetSince(bytes int64) { c.turn.Forget(c.bytes.Swap(bytes) - bytes) }

// addBuckets accounts for n buckets, of which sure are certain to be in the answer.
func (c *Collector) addBuckets(n, sure int) {
	c.heldBuckets += n
	c.sureBuckets += sure
	if c.whole != nil && c.heldBuckets > maxPieceBuckets {
		check(errUnfit)
	}
	if c.heldBuckets > spareFactor*max(c.MaxBuckets, MaxBuckets) || c.sureBuckets > c.MaxBuckets {
		panic(abort{errTooManyBuckets(c.MaxBuckets)})
	}
}

func errTooManyBuckets(limit int) error {
	return apierr.BadRequest("too_many_buckets_exception",
		"Trying to create too many buckets. Must be less than or equal to: [%d]. "+
			"Use a larger interval or a smaller size, page through a composite aggregation, or raise [search.max_buckets].", limit).
		With("max_buckets", fmt.Sprint(limit))
}

func errTooLarge() error {
	return apierr.New(http.StatusTooManyRequests, "circuit_breaking_exception",
		"[request] Data too large: the aggregations need more than [%dmb]. "+
			"Narrow the query, or page through a composite aggregation.", maxBytes()>>20).With("durability", "PERMANENT")
}

// A window is the matches among kernel.Window documents of one segment.
type window struct {
	view        int // index into Shard.Views
	base, count uint32
	docs        *kernel.Bits // nil if they are the window's first count documents
}

var windowPool = sync.Pool{New: func() any { return new(kernel.Bits) }}

// A visitor only notes the matches. What is best done with them depends on all of them.
type visitor struct {
	views   []segment.View
	view    int
	windows []window
}

func (v *visitor) Enter(s *segment.Segment) error {
	if v.view = slices.IndexFunc(v.views, func(view segment.View) bool { return view.Segment == s }); v.view < 0 {
		return fmt.Errorf("aggs: segment %x is not among the shard's views", s.UID())
	}
	return nil
}

func (v *visitor) Visit(base uint32, docs *kernel.Bits, count int) error {
	w := window{view: v.view, base: base, count: uint32(count)}
	if w.count != min(kernel.Window, v.views[v.view].Count()-base) {
		w.docs = windowPool.Get().(*kernel.Bits)
		*w.docs = *docs
	}
	if len(v.windows) == cap(v.windows) { // the windows after a match often match too
		v.windows = slices.Grow(v.windows, min(int(v.views[v.view].Count()-base)/kernel.Window+len(v.views), 256))
	}
	v.windows = append(v.windows, w)
	return nil
}

// liveScope returns every document of the scope's space, whatever the query.
func (s *scope) liveScope() *scope {
	var windows []window
	for i, view := range s.Views {
		for base := uint32(0); base < view.Count(); base += kernel.Window {
			w := window{view: i, base: base, count: min(kernel.Window, view.Count()-base)}
			if view.Deleted != nil {
				w.docs = new(kernel.Bits)
				w.docs.Fill(w.count)
				w.docs.AndNot(&view.Deleted[base/kernel.Window])
				w.count = uint32(w.docs.Count())
			}
			if w.count > 0 {
				windows = append(windows, w)
			}
		}
	}
	return s.rootScope(windows)
}
