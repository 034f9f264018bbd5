package replica

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/translog"
)

// TestMain runs more tests at once than there may be cores, for they mostly wait on failovers.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A world is a cluster in one process, on real sockets and disk, with an index of one shard.
type world struct {
	testing.TB
	ctx   context.Context
	nodes []*node
	id    state.ShardID
	cut   sync.Map // names of the nodes whose TCP bytes vanish
	// refusing makes the ports behind a cut refuse connections, as if their processes had ended.
	refusing atomic.Bool
	names    sync.Map // transport address to name
}

type node struct {
	*Manager
	cfg cluster.Config
}

type cuttable struct {
	net.Conn
	cut func() bool
}

func (c cuttable) Write(p []byte) (int, error) {
	if c.cut() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func newWorld(t testing.TB, size int, settings state.Settings, mapping string) *world {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 45*time.Second)
	w := &world{TB: t, ctx: ctx}
	dir := t.TempDir()
	t.Cleanup(func() {
		cancel()
		for _, n := range w.nodes {
			w.crash(n)
		}
	})
	for i := range size {
		name := fmt.Sprint("n", i)
		n := &node{cfg: cluster.Config{DataDir: filepath.Join(dir, name), Name: name, Transport: "127.0.0.1:0", BootstrapExpect: size}}
		w.nodes = append(w.nodes, n)
		w.start(n)
	}
	for _, n := range w.nodes {
		w.awaitState(n, "the others", func(s *state.State) bool { return s.Master != "" && len(s.PresentNodes()) == size })
	}
	w.until("the voters", func() bool { return len(w.nodes[0].cluster.Voters()) == size })
	x, err := w.nodes[0].cluster.CreateIndex(ctx, "i", settings, []byte(mapping))
	w.must(err)
	w.id = x.ShardID(0)
	w.green()
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) start(n *node) {
	w.Helper()
	cfg := n.cfg
	for _, other := range w.up() {
		cfg.Seeds = append(cfg.Seeds, other.cluster.Self().Transport)
	}
	if testing.Verbose() {
		cfg.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil)).With("test", w.Name(), "on", cfg.Name)
	}
	cfg.Dial = func(ctx context.Context, addr string) (net.Conn, error) {
		cut := func() bool {
			other, _ := w.names.Load(addr)
			_, from := w.cut.Load(cfg.Name)
			_, to := w.cut.Load(other)
			return from || to
		}
		if w.refusing.Load() && cut() {
			return nil, syscall.ECONNREFUSED
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		return cuttable{conn, cut}, err
	}
	c, err := cluster.Start(cfg)
	w.must(err)
	w.names.Store(c.Self().Transport, cfg.Name)
	n.Manager, err = Start(Config{Dir: filepath.Join(cfg.DataDir, "indices"), Cluster: c, Logger: cfg.Logger})
	w.must(err)
}

// crash stops a node without a word or a flush.
func (w *world) crash(n *node) {
	if n.ctx.Err() != nil {
		return
	}
	n.mu.Lock()
	n.stop()
	n.mu.Unlock()
	w.must(n.cluster.Close())
	n.tasks.Wait()
	for _, s := range n.slots {
		w.must(s.closeCopy(false))
	}
}

func (w *world) up() []*node {
	return slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n.Manager == nil || n.ctx.Err() != nil })
}

func (w *world) awaitState(n *node, what string, ok func(*state.State) bool) {
	w.Helper()
	if s, err := n.cluster.Wait(w.ctx, ok); err != nil {
		_, shard := s.Shard(w.id)
		w.Fatalf("%s waited in vain for %s: %+v", n.cfg.Name, what, shard)
	}
}

func (w *world) awaitShard(n *node, what string, ok func(*state.Shard) bool) {
	w.Helper()
	w.awaitState(n, what, func(s *state.State) bool { _, shard := s.Shard(w.id); return shard != nil && ok(shard) })
}

func (w *world) until(what string, ok func() bool) {
	w.Helper()
	for !ok() {
		if pause(w.ctx, 2*time.Millisecond, nil); w.ctx.Err() != nil {
			w.Fatal("waited in vain for " + what)
		}
	}
}

// green waits until every running node has one state, in which every copy has started.
func (w *world) green() {
	w.Helper()
	w.until("green", func() bool {
		first := w.up()[0].cluster.State()
		return first.Indices["i"] != nil && first.Health().Status == state.Green &&
			!slices.ContainsFunc(w.up(), func(n *node) bool {
				return n.cluster.State().Version != first.Version || !w.settled(n) || !first.Present(n.cluster.ID()) || !n.cluster.HasLease()
			})
	})
}

// settled reports whether a primary on n has taken in the node's state.
func (w *world) settled(n *node) bool {
	c, err := n.enter(w.id)
	if err != nil {
		return true
	}
	defer c.leave()
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.primary.Load()
	return p == nil || p.shard == w.shard(n)
}

func (w *world) shard(n *node) *state.Shard {
	_, shard := n.cluster.State().Shard(w.id)
	return shard
}

// roles returns the nodes in the order of the shard's copies, and then those without one.
func (w *world) roles() []*node {
	shard := w.shard(w.up()[0])
	place := func(n *node) uint {
		return uint(slices.IndexFunc(shard.Copies, func(c state.Copy) bool { return c.Node == n.cluster.ID() }))
	}
	return slices.SortedFunc(slices.Values(w.up()), func(a, b *node) int { return int(min(place(a), 99)) - int(min(place(b), 99)) })
}

func (w *world) copyOn(n *node) *shardCopy { return n.slot(w.id).copy.Load() }

func (w *world) indices(n *node) []*state.Index { return n.cluster.State().SortedIndices() }

// stall keeps a replica from taking batches until the function that it returns is called.
func (w *world) stall(n *node) (resume func()) {
	c := w.copyOn(n)
	c.writeMu.Lock()
	resume = sync.OnceFunc(c.writeMu.Unlock)
	w.Cleanup(resume)
	return resume
}

func put(id, source string) Item { return Item{ID: []byte(id), Source: []byte(source)} }

func as(action Action, item Item) Item {
	item.Action = action
	return item
}

func describe(results []Result) (text string) {
	for _, r := range results {
		if r.Err != nil {
			text += fmt.Sprintf("|%d %s", r.Err.Status, r.Err.Type)
		} else {
			text += fmt.Sprintf("|%s s%d v%d%s", r.Outcome, r.SeqNo, r.Version, r.Source)
		}
	}
	return text[1:]
}

func (w *world) expect(got, want string) {
	w.Helper()
	if got != want {
		w.Fatalf("\n got %s\nwant %s", got, want)
	}
}

func (w *world) write(n *node, items ...Item) string {
	w.Helper()
	written, err := n.Write(w.ctx, w.id, items, WriteOptions{})
	w.must(err)
	return describe(written.Results)
}

// writeLater starts a write, and returns where its outcome will appear.
func (w *world) writeLater(n *node, items ...Item) <-chan string {
	m, done := n.Manager, make(chan string, 1)
	go func() {
		if written, err := m.Write(w.ctx, w.id, items, WriteOptions{}); err != nil {
			done <- err.Error()
		} else {
			done <- describe(written.Results)
		}
	}()
	return done
}

// send gives the primary on n a request under a chosen name, as a coordinating node's retry does.
func (w *world) send(n *node, request translog.Request, items ...Item) (text string) {
	w.Helper()
	w.must(n.retry(w.ctx, w.id, time.Minute, func(to route, _ *state.Shard) error {
		written, err := n.writeHere(w.ctx, &writeRequest{To: to, Request: request}, items)
		if err == nil {
			text = describe(written.Results)
		}
		return err
	}))
	return text
}

// get reads documents from the copy on n, if it has one.
func (w *world) get(n *node, o GetOptions, ids ...string) (text string) {
	w.Helper()
	var keys [][]byte
	for _, id := range ids {
		keys = append(keys, []byte(id))
	}
	o.Node = n.cluster.ID()
	docs, err := n.Get(w.ctx, w.id, keys, o)
	w.must(err)
	for _, doc := range docs {
		if doc.Found {
			text += fmt.Sprintf("|v%d%s%s", doc.Version, doc.Routing, doc.Source)
		} else {
			text += "|-"
		}
	}
	return text[1:]
}

// everywhere checks what a get through each running node finds.
func (w *world) everywhere(want string, ids ...string) {
	w.Helper()
	for _, n := range w.up() {
		w.expect(w.get(n, GetOptions{}, ids...), want)
	}
}

// searchable returns the number of documents that a search of n's copy sees.
func (w *world) searchable(n *node) (count int64) {
	w.Helper()
	r, err := n.Acquire(w.id)
	w.must(err)
	defer r.Release()
	for _, view := range r.Views {
		count += int64(view.Live)
	}
	return count
}

// load creates documents through n until stop, which returns how many. Each must be told that it was created.
func (w *world) load(n *node, prefix string) (stop func() int64) {
	var all sync.WaitGroup
	var count atomic.Int64
	var stopped atomic.Bool
	for range 3 {
		all.Go(func() {
			for !stopped.Load() {
				item := as(Create, put(fmt.Sprint(prefix, count.Add(1)), `{"n":1}`))
				written, err := n.Write(w.ctx, w.id, []Item{item}, WriteOptions{})
				if err != nil || written.Results[0].Outcome != Created {
					w.Errorf("%s: %+v %v", item.ID, written.Results, err)
					return
				}
				pause(w.ctx, 2*time.Millisecond, nil)
			}
		})
	}
	stop = func() int64 { stopped.Store(true); all.Wait(); return count.Load() }
	w.Cleanup(func() { stop() })
	w.until("the load to begin", func() bool { return count.Load() > 10 })
	return stop
}

// holdAll checks that every copy shows so many documents after a refresh.
func (w *world) holdAll(want int64) {
	w.Helper()
	w.green()
	copies := w.up()[0].Refresh(w.ctx, w.indices(w.up()[0]))
	if copies.Successful != copies.Total {
		w.Fatalf("refresh: %+v", copies)
	}
	for _, n := range w.roles()[:copies.Total] {
		if got := w.searchable(n); got != want {
			w.Fatalf("%s has %d documents, want %d", n.cfg.Name, got, want)
		}
	}
}
