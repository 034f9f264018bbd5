package node

import (
	"context"
	"net/http"

	"github.com/sinan-search/sinan/index/aggs"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/node/pipeline"
	"github.com/sinan-search/sinan/node/replica"
	"github.com/sinan-search/sinan/node/stats"
)

// A Report is all that one node says of itself.
type Report struct {
	Info   *Info
	Stats  stats.Node
	Ingest pipeline.Stats
	Copies []CopyStats // if they were asked for
}

// Meters returns the counters that the node's callers keep.
func (n *Node) Meters() *stats.Meters { return &n.meters }

// LocalReport takes this node's figures.
func (n *Node) LocalReport(ctx context.Context, withCopies bool) (r *Report, err error) {
	copies, work := n.shards.LocalStats()
	searches, searched := n.searcher.LocalStats()
	r = &Report{Stats: stats.Node{Indices: work.Sum}, Ingest: n.IngestStats()}
	if withCopies {
		r.Copies = withSearches(copies, searches, false)
	}
	s := &r.Stats
	searched.AddTo(&s.Indices)
	s.Statuses = stats.Statuses{Writes: n.meters.Writes.Read(), Searches: n.meters.Searches.Read()}
	if r.Info, err = n.info(ctx); err != nil {
		return nil, err
	}
	if err := s.ReadHost(ctx, n.config.DataDir, n.started); err != nil {
		return nil, err
	}
	s.Pools, s.Breakers, s.Pressure = n.pools(&s.Indices, &work, r.Info.Threads), n.breakers(&s.Runtime), n.pressure(&work)
	s.HTTP.Open, s.HTTP.Opened = n.meters.Connections.Read()
	s.HTTP.Requests = stats.Total(n.meters.Requests.Load())
	t := n.cluster.Transport().Traffic()
	s.Transport = stats.Transport{
		Open: t.Open, Dialled: stats.Total(t.Dialled), Received: stats.Total(t.Received), ReceivedBytes: stats.Total(t.ReceivedBytes),
		Sent: stats.Total(t.Sent), SentBytes: stats.Total(t.SentBytes),
	}
	log, queue, published := n.cluster.LogStats(), &s.Discovery.Queue, &s.Discovery.Published
	queue.Pending, queue.Committed, queue.Total = log.Uncommitted, log.Unapplied, log.Uncommitted+log.Unapplied
	published.Snapshots, published.Skipped, published.Applied = stats.Total(log.Restored), stats.Total(log.Skipped), stats.Total(log.Applied)
	return r, nil
}

func (n *Node) pools(s *stats.Shard, work *replica.Work, threads int) map[string]stats.Pool {
	waiting, rejected := n.searcher.Queue()
	for _, pool := range []*memory.Pool{memory.Bodies, memory.Work, memory.Forwarded} {
		u := pool.Usage()
		work.Writes.Queue, work.Writes.Rejected = work.Writes.Queue+u.Waiting, work.Writes.Rejected+stats.Total(u.Tripped)
	}
	pools := map[string]stats.Pool{
		"search": {
			Active: s.Search.QueryCurrent + s.Search.FetchCurrent, Completed: s.Search.QueryTotal + s.Search.FetchTotal,
			Queue: waiting + memory.Searches.Usage().Waiting, Rejected: stats.Total(rejected),
		},
		"get":   {Active: s.Get.Current, Completed: s.Get.Total},
		"merge": {Active: s.Merges.Current, Completed: s.Merges.Total},
		"write": work.Writes, "refresh": work.Refreshes, "flush": work.Flushes,
	}
	for name, pool := range pools {
		pool.Threads = int64(threads)
		pools[name] = pool
	}
	return pools
}

func (n *Node) breakers(runtime *stats.Runtime) map[string]stats.Breaker {
	ordinals := aggs.ReadMemory()
	breakers := map[string]stats.Breaker{
		"parent":    {Limit: memory.Heap.Bytes(), Estimated: runtime.Memory.HeapUsed, Overhead: 1, Tripped: stats.Total(memory.HeapTrips())},
		"fielddata": {Limit: ordinals.CacheLimit, Estimated: ordinals.Cached, Overhead: 1},
	}
	for _, pool := range memory.Pools {
		u := pool.Usage()
		if pool == memory.Searches {
			u.Tripped += n.meters.TooLarge.Load()
		}
		breakers[pool.Name] = stats.Breaker{Limit: u.Limit, Estimated: u.Used, Overhead: 1, Tripped: stats.Total(u.Tripped)}
	}
	return breakers
}

func (n *Node) pressure(work *replica.Work) (p stats.Pressure) {
	current, total := n.meters.Written.Read()
	p.Memory.Current = stats.NewStages(current, work.Waiting[0], work.Waiting[1])
	p.Memory.Total.Stages = stats.NewStages(total, work.Applied[0], work.Applied[1])
	p.Memory.Limit = work.BufferLimit
	p.Memory.Total.CoordinatingRejections = stats.Total(memory.Bodies.Usage().Tripped + memory.Work.Usage().Tripped)
	p.Memory.Total.PrimaryRejections = stats.Total(memory.Forwarded.Usage().Tripped)
	return p
}

// beginWrites counts a batch as in progress, and returns its bytes for endWrites.
func (n *Node) beginWrites(writes []Write) (bytes int) {
	for i := range writes {
		bytes += len(writes[i].Source)
	}
	n.meters.Written.Enter(bytes)
	return bytes
}

func (n *Node) endWrites(writes []Write, bytes int) {
	n.meters.Written.Leave(bytes)
	succeeded := len(writes)
	for i := range writes {
		if e := writes[i].Result.Err; e != nil {
			n.meters.Writes.Count(e.Status, 1)
			succeeded--
		}
	}
	n.meters.Writes.Count(http.StatusOK, succeeded)
}

func (n *Node) countSearch(err error) {
	status := http.StatusOK
	if err != nil {
		status = apierr.From(err).Status
	}
	n.meters.Searches.Count(status, 1)
}
