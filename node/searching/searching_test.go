package searching

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/node/replica"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !ok(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A member is a real node whose copies can be made to fail.
type member struct {
	*Service
	*replica.Manager
	broken atomic.Bool
	held   atomic.Pointer[chan struct{}] // the next to get a reader waits for it
}

func (m *member) Acquire(id state.ShardID) (*engine.Reader, error) {
	if m.broken.Load() {
		return nil, apierr.New(500, "exception", "the disk is broken")
	}
	r, err := m.Manager.Acquire(id)
	if gate := m.held.Swap(nil); gate != nil {
		<-*gate
	}
	return r, err
}

func (m *member) pinned() int {
	m.pins.mu.Lock()
	defer m.pins.mu.Unlock()
	return len(m.pins.held)
}

func startCluster(t testing.TB, size int) (members []*member) {
	var seeds []string
	for i := range size {
		dir := t.TempDir()
		c, err := cluster.Start(cluster.Config{DataDir: dir, Name: fmt.Sprint("n", i), Transport: "127.0.0.1:0", Seeds: seeds})
		must(t, err)
		seeds = []string{c.Self().Transport}
		m := &member{}
		m.Manager, err = replica.Start(replica.Config{Dir: filepath.Join(dir, "indices"), Cluster: c})
		must(t, err)
		m.Service = New(c, m, nil, func(context.Context, ScrollRequest, []*state.Index) error { return nil })
		t.Cleanup(func() {
			m.Service.Close()
			must(t, m.Manager.Close())
			must(t, c.Close())
		})
		members = append(members, m)
	}
	for _, m := range members {
		m.await(t, func(s *state.State) bool { return len(s.PresentNodes()) == size })
	}
	return members
}

func (m *member) await(t testing.TB, ok func(*state.State) bool) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := m.cluster.Wait(ctx, ok)
	must(t, err)
}

const docs = 100

// load makes an index whose documents have the ids and values 0 to 99.
func load(t testing.TB, members []*member, name string, shards, replicas int) *state.Index {
	first := members[0]
	index, err := first.cluster.CreateIndex(t.Context(), name,
		state.Settings{state.SettingShards: fmt.Sprint(shards), state.SettingReplicas: fmt.Sprint(replicas)},
		[]byte(`{"properties":{"n":{"type":"long"},"t":{"type":"text"},"g":{"type":"long"}}}`))
	must(t, err)
	for _, m := range members {
		m.await(t, func(s *state.State) bool { return s.Indices[name] != nil && s.Health().Status == state.Green })
	}
	items := make([][]replica.Item, shards)
	for i := range docs {
		id := fmt.Append(nil, i)
		n := index.ShardFor(id)
		items[n] = append(items[n], replica.Item{ID: id, Source: fmt.Appendf(nil, `{"n":%d,"t":"word%d","g":%d}`, i, i%2, i/40)})
	}
	for n := range items {
		_, err := first.Write(t.Context(), index.ShardID(n), items[n], replica.WriteOptions{Refresh: replica.RefreshTrue})
		must(t, err)
	}
	return first.cluster.State().Indices[name]
}

type reply struct {
	Shards struct {
		Total, Failed int
		Failures      []struct{ Reason struct{ Reason string } }
	} `json:"_shards"`
	Count    int
	ScrollID string `json:"_scroll_id"`
	Hits     struct {
		Total struct{ Value int }
		Hits  []struct {
			Source struct{ N int } `json:"_source"`
			Score  float32         `json:"_score"`
			Sort   json.RawMessage
			Inner  map[string]reply `json:"inner_hits"`
		}
	}
	Aggregations struct{ Sum struct{ Value float64 } }
}

func (m *member) search(t testing.TB, body, query string, indices ...*state.Index) (a reply, err error) {
	params, err := url.ParseQuery(query)
	must(t, err)
	ask := m.Search
	if body == "count" {
		ask, body = m.Count, ""
	}
	text, err := ask(t.Context(), nil, Request{Indices: indices, Body: []byte(body), Params: params})
	if err == nil {
		must(t, json.Unmarshal(text, &a))
	}
	return a, err
}

// expectPage checks a page of the documents by descending value, and an aggregation of all.
func (m *member) expectPage(t *testing.T, index *state.Index, from, size int, query string) {
	t.Helper()
	a, err := m.search(t, fmt.Sprintf(`{"sort":{"n":"desc"},"from":%d,"size":%d,"aggs":{"sum":{"sum":{"field":"n"}}}}`, from, size), query, index)
	must(t, err)
	if a.Hits.Total.Value != docs || a.Aggregations.Sum.Value != 4950 || len(a.Hits.Hits) != max(0, min(size, docs-from)) {
		t.Fatalf("from %d: %+v", from, a)
	}
	for i, hit := range a.Hits.Hits {
		if hit.Source.N != docs-1-from-i {
			t.Fatalf("from %d: hit %d is %d", from, i, hit.Source.N)
		}
	}
}

func expectError(t *testing.T, err error, status int, text string) {
	t.Helper()
	if err == nil || apierr.From(err).Status != status || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %d with %q", err, status, text)
	}
}

func TestThreeNodes(t *testing.T) {
	members := startCluster(t, 3)
	spread, doubled := load(t, members, "spread", 5, 0), load(t, members, "doubled", 3, 1)

	t.Run("every node gives every page", func(t *testing.T) {
		for _, m := range members {
			for _, page := range [][2]int{{0, 10}, {0, 0}, {5, 20}, {0, 70}, {60, 1}, {95, 10}, {200, 5}} {
				m.expectPage(t, spread, page[0], page[1], "")
				m.expectPage(t, doubled, page[0], page[1], "preference=session-7")
			}
			if a, err := m.search(t, "count", "q=t:word1", spread, doubled); err != nil || a.Count != docs || a.Shards.Total != 8 {
				t.Errorf("counted %+v, %v", a, err)
			}
			if a, err := m.search(t, "", ""); err != nil || a.Shards.Total != 0 {
				t.Errorf("no index gives %+v, %v", a, err)
			}
		}
		eventually(t, "no reader is pinned", func() bool {
			return !slices.ContainsFunc(members, func(m *member) bool { return m.pinned() > 0 })
		})
	})

	t.Run("routing and preference narrow the shards", func(t *testing.T) {
		n := doubled.ShardFor([]byte("7"))
		routed, err := members[0].search(t, "count", "routing=7", doubled)
		if err != nil || routed.Shards.Total != 1 || routed.Count == 0 || routed.Count == docs {
			t.Fatalf("routed: %+v, %v", routed, err)
		}
		for _, m := range members {
			a, err := members[0].search(t, "count", fmt.Sprintf("preference=_shards:%d|_only_nodes:%s", n, m.cluster.Self().Name), doubled)
			if doubled.Shards[n].On(m.cluster.ID()) == nil {
				expectError(t, err, 400, "no data nodes with criteria")
			} else if err != nil || a.Count != routed.Count {
				t.Errorf("got %+v, %v", a, err)
			}
		}
	})

	t.Run("scrolls and slices show each document once, from any node", func(t *testing.T) { testScrolls(t, members, spread) })
	t.Run("a point in time pages by shard_doc", func(t *testing.T) { testPoint(t, members, doubled) })
	t.Run("groups and statistics span nodes", func(t *testing.T) { testSpanning(t, members, spread) })

	t.Run("counters follow the copies", func(t *testing.T) {
		total := func() (queries, fetches int64) {
			stats, err := members[1].Service.Stats(t.Context(), []*state.Index{spread})
			must(t, err)
			for _, s := range stats {
				queries, fetches = queries+int64(s.Search.QueryTotal)+s.Search.QueryCurrent, fetches+int64(s.Search.FetchTotal)
			}
			return queries, fetches
		}
		queries, fetches := total()
		members[0].expectPage(t, spread, 50, 1, "")
		if q, f := total(); q != queries+5 || f != fetches+1 {
			t.Errorf("%d more queries and %d more fetches", q-queries, f-fetches)
		}
	})

	t.Run("a failing copy is passed over, and a failing shard is not", func(t *testing.T) {
		members[1].broken.Store(true)
		defer members[1].broken.Store(false)
		for _, m := range members {
			m.expectPage(t, doubled, 0, 10, "preference=_prefer_nodes:n1")
			m.expectPage(t, doubled, 40, 10, "")
			_, err := m.search(t, "", "", spread)
			expectError(t, err, 500, "search_phase_execution_exception: Partial shards failure")
			a, err := m.search(t, "", "allow_partial_search_results=true", spread)
			if err != nil || a.Shards.Failed == 0 || a.Hits.Total.Value == docs || a.Shards.Failures[0].Reason.Reason != "the disk is broken" {
				t.Errorf("partial: %+v, %v", a, err)
			}
		}
	})

	t.Run("readers wait for a fetch for the default keep-alive", func(t *testing.T) {
		m := members[1]
		var keep atomic.Int64
		fetchCall.Handle(m.cluster.Transport(), func(ctx context.Context, call fetchRequest) ([][]byte, error) {
			if pin, held := m.pins.list()[call.Pin]; held {
				keep.Store(int64(pin.keep))
			}
			return m.serveFetch(ctx, call)
		})
		defer fetchCall.Handle(m.cluster.Transport(), m.serveFetch)
		must(t, m.cluster.Configure(t.Context(), state.Configure{Transient: state.SettingsChange{Set: state.Settings{"search.default_keep_alive": "7m"}}}))
		eventually(t, "the node has the setting", func() bool { return len(m.cluster.State().Transient) > 0 })
		if members[0].expectPage(t, doubled, 40, 30, "preference=_prefer_nodes:n1"); time.Duration(keep.Load()) != 7*time.Minute {
			t.Errorf("they wait for %v", time.Duration(keep.Load()))
		}
	})

	t.Run("a lost fetch starts over on another copy", func(t *testing.T) {
		m := members[1]
		fetchCall.Handle(m.cluster.Transport(), func(ctx context.Context, call fetchRequest) ([][]byte, error) {
			m.pins.drop(call.Pin) // as if it had expired
			return m.serveFetch(ctx, call)
		})
		defer fetchCall.Handle(m.cluster.Transport(), m.serveFetch)
		members[0].expectPage(t, doubled, 40, 30, "preference=_prefer_nodes:n1,n2")
		members[0].expectPage(t, doubled, 40, 30, "preference=_prefer_nodes:n1")
		_, err := members[0].search(t, `{"from":1,"size":90}`, "", spread)
		expectError(t, err, 404, "search_context_missing_exception")
	})

	t.Run("bad requests are refused", func(t *testing.T) {
		for query, text := range map[string]string{
			"sort=none":             "all shards failed: query_shard_exception: No mapping found for [none]",
			"size=10001":            "Result window is too large",
			"preference=_nearest":   "no Preference for [_nearest]",
			"batched_reduce_size=1": "must be >= 2",
		} {
			_, err := members[2].search(t, "", query, spread)
			expectError(t, err, 400, text)
		}
		_, err := members[2].search(t, "", "timeout=1nanos&allow_partial_search_results=false", spread)
		expectError(t, err, 504, "Time exceeded")
	})
}

func TestPinsExpire(t *testing.T) {
	m, key := &member{Service: &Service{}}, newKey()
	_, err := m.pins.add(key, &session{}, time.Millisecond)
	must(t, err)
	eventually(t, "the pin has expired", func() bool { return m.pinned() == 0 })
	_, err = m.serveFetch(t.Context(), fetchRequest{Pin: key})
	expectError(t, err, 404, "No search context found")
}

func BenchmarkSearch(b *testing.B) {
	members := startCluster(b, 2)
	index := load(b, members, "bench", 1, 1)
	for _, where := range [][2]string{{"local", "_only_nodes:n0"}, {"remote", "_only_nodes:n1"}} {
		b.Run(where[0], func(b *testing.B) {
			r := Request{Indices: []*state.Index{index}, Body: []byte(`{"query":{"match":{"t":"word1"}}}`), Params: url.Values{"preference": {where[1]}}}
			var dst []byte
			b.ReportAllocs()
			for b.Loop() {
				var err error
				dst, err = members[0].Search(b.Context(), dst[:0], r)
				must(b, err)
			}
		})
	}
}
