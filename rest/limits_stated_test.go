package rest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/rest/httpd"
)

// joined fills a format with each number below count.
func joined(format string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func TestStatedLimitsJustUnderAndFarOver(t *testing.T) {
	n := startCluster(t, 1)[0]
	n.expect("PUT /a", `{"mappings":{"properties":{"k":{"type":"keyword"},"raw":{"type":"object","enabled":false}}}}`, 200, "")
	n.expect("PUT /a/_doc/1?refresh", `{"k":"a","n":1}`, 201, "")
	for _, c := range []struct {
		request     string
		body        func(size int) string
		under, over int
		refusal     string
	}{
		{"PUT /a/_doc/1", func(n int) string { return `{"raw":{"a":` + strings.Repeat("[", n-2) + strings.Repeat("]", n-2) + "}}" }, 256, 300_000, "deep|depth"},
		{"POST /a/_search", func(n int) string {
			return `{"aggs":{"a":{"max":{"field":"n"},"meta":` + strings.Repeat(`{"a":`, n-4) + "1" + strings.Repeat("}", n-1)
		}, 299, 300_000, "deep|depth"},
		{"PUT /wide/_doc/1", func(n int) string { return "{" + joined(`"f%d":1`, n) + "}" }, 1000, 100_000, "total fields"},
		{"POST /a/_search", func(n int) string { return `{"query":{"bool":{"should":[` + joined(`{"term":{"k":"%d"}}`, n) + "]}}}" }, 8191, 200_000, "clauses"},
		{"POST /a/_search", func(n int) string {
			return fmt.Sprintf(`{"aggs":{"h":{"histogram":{"field":"n","interval":1,"extended_bounds":{"min":1,"max":%d}}}}}`, n)
		}, 65_536, 2_000_000_000, "too_many_buckets"},
		{"POST /a/_search", func(n int) string { return `{"query":{"regexp":{"k":"` + strings.Repeat("a", n) + `"}}}` }, 1000, 1_000_000, "max_regex_length"},
		{"POST /a/_search", func(n int) string { return fmt.Sprintf(`{"size":%d}`, n) }, 10_000, 1_000_000_000, "max_result_window"},
		{"POST /a/_update/1", func(n int) string { return `{"doc":{"raw":[` + strings.Repeat("1,", n-4) + "1]}}" }, 2_000_000, 8_000_000, "2000000 values"},
	} {
		if status, _, answer := n.send(c.request, strings.NewReader(c.body(c.under))); status/100 != 2 {
			t.Errorf("%s at %d: %d %.300s", c.refusal, c.under, status, answer)
		}
		n.expect(c.request, c.body(c.over), 400, "~"+c.refusal)
	}
	n.expect("POST /a/_msearch?filter_path=took", strings.Repeat("{}\n{}\n", 10_000), 200, "")
	n.expect("POST /a/_msearch", strings.Repeat("{}\n{}\n", 1_000_000), 413, "~more than 10000 searches")
	for range 2000 {
		n.expect("POST /a/_pit?keep_alive=5m", "", 200, "")
	}
	n.expect("POST /a/_pit?keep_alive=5m", "", 429, "~too many Point In Time contexts")
	for i := range 600 {
		if i < 500 {
			n.expect("GET /a/_search?scroll=5m", "", 200, "")
		} else {
			n.expect("GET /a/_search?scroll=5m", "", 429, "~too many scroll contexts")
		}
	}
}

// shrinkPools leaves the process so little memory that the pools are small, and lets the test's own heap be.
func shrinkPools(t *testing.T, total int64) {
	heap := memory.Heap
	memory.SetTotal(total)
	memory.Heap = memory.Share{Percent: 1e6}
	t.Cleanup(func() {
		memory.SetTotal(0)
		memory.Heap = heap
	})
}

func TestBodiesAreHeldToTheNodesMemory(t *testing.T) {
	shrinkPools(t, 20<<20)
	n := startCluster(t, 1)[0]
	limit := int(bodyLimit())
	padded := func(size int) []byte { return append([]byte("{}"), bytes.Repeat([]byte{' '}, size-2)...) }
	for size, want := range map[int]int{limit: 200, limit + 1: 413, 50 * limit: 413} {
		if status, _, answer := n.send("POST /_search", bytes.NewReader(compress(padded(size))), "Content-Encoding", "gzip"); status != want {
			t.Errorf("%d bytes once decompressed: %d %.200s", size, status, answer)
		}
	}
	n.expect("POST /_search", string(padded(limit)), 200, "")
	n.expect("POST /a/_bulk", strings.Repeat(`{"index":{}}`+"\n{}\n", 60_000), 413, "~of memory")

	others := memory.Hold{Pool: memory.Bodies}
	others.Count(memory.Bodies.Bytes())
	status, header, answer := n.send("PUT /a/_doc/1", bytes.NewReader(padded(limit)))
	if status != 429 || header.Get("Retry-After") != "1" || !bytes.Contains(answer, []byte(memory.RejectedType)) {
		t.Errorf("with the pool full: %d %v %s", status, header, answer)
	}
	n.expect("PUT /a/_doc/1", "{}", 201, `{"_version":1}`)
	others.Release()
	n.expect("GET /_nodes/stats/breaker", "", 200, `~"inflight_requests":\{[^}]*"estimated_size_in_bytes":0,[^}]*"tripped":[1-9]`)
}

func TestAggregationsAndAnswersAreHeldToTheNodesMemory(t *testing.T) {
	n := startCluster(t, 1)[0]
	var bulk strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&bulk, `{"index":{}}`+"\n"+`{"n":%d}`+"\n", i)
	}
	n.expect("POST /a/_bulk?refresh", bulk.String(), 200, "")
	const request, heavy = "POST /a/_search?request_cache=false", `{"aggs":{"a":{"terms":{"field":"n","size":10000},"aggs":{"h":{"top_hits":{}}}}}}`
	n.expect(request, heavy, 200, "")
	shrinkPools(t, 10<<20)
	n.expect(request, heavy, 429, "~PERMANENT")
	others := memory.Hold{Pool: memory.Answers}
	others.Count(memory.Answers.Bytes())
	n.expect(request, `{"size":5000}`, 429, "~TRANSIENT")
	others.Release()
	n.expect(request, `{"size":5000}`, 200, "")
	if used := memory.Searches.Usage().Used; used != 0 {
		t.Errorf("searches still hold %d bytes", used)
	}
}

func TestJobsAndLargeReadsAreHeldToTheNodesMemory(t *testing.T) {
	nodes := startCluster(t, 2)
	n := nodes[0]
	n.expect("PUT /a", `{"settings":{"number_of_shards":2,"number_of_replicas":0},"mappings":{"dynamic":false,"properties":{"n":{"type":"long"}}}}`, 200, "")
	n.expect("PUT /b", `{"mappings":{"dynamic":false,"properties":{"n":{"type":"long"}}}}`, 200, "")
	var bulk strings.Builder
	for i := range 200 {
		fmt.Fprintf(&bulk, `{"index":{"_id":"%d"}}`+"\n"+`{"n":%[1]d,"x":%q}`+"\n", i, strings.Repeat("x", i%2*80_000))
	}
	n.expect("POST /a/_bulk?refresh", bulk.String(), 200, `{"errors":false}`)
	shrinkPools(t, 40<<20) // so one shard's documents are more than an answer may hold

	others := memory.Hold{Pool: memory.Batches}
	others.Count(memory.Batches.Bytes())
	id := n.startTask("POST /_reindex?refresh", `{"source":{"index":"a"},"dest":{"index":"b"}}`)
	eventually(t, "the job waits for memory", func() bool { return memory.Batches.Usage().Waiting == 1 })
	others.Release()
	n.pollUntil("GET /_tasks/"+id, `{"completed":true,"response":{"created":200,"updated":0,"failures":[]}}`)
	n.expect("POST /b/_update_by_query?slices=30&refresh&sort=n:desc", `{"script":"ctx._source.n++"}`, 200, `{"updated":200,"failures":[]}`)
	n.expect("POST /b/_search?size=0", `{"aggs":{"n":{"sum":{"field":"n"}}}}`, 200, `~"value":20100\b`)
	n.expect("POST /b/_delete_by_query?slices=1000", `{"query":{"terms":{"n":[`+joined("%d", 1000)+`]}}}`, 400, "~slices. of so large a query")

	id = n.startTask("POST /b/_update_by_query?requests_per_second=0.0001", "")
	n.pollUntil("GET /_tasks/"+id, `{"task":{"status":{"throttled_until_millis":"~^[1-9]"}}}`)
	if used := memory.Batches.Usage().Used; used != 0 {
		t.Errorf("jobs that rest or have ended hold %d bytes", used)
	}

	others = memory.Hold{Pool: memory.Answers}
	others.Count(memory.Answers.Bytes())
	reads := [][2]string{{"GET /a/_changes?size=20"}, {"POST /a/_mget", `{"ids":["1","3","5","7","9"]}`}}
	for _, r := range reads {
		n.expect(r[0], r[1], 429, "~TRANSIENT")
	}
	others.Release()
	for _, r := range reads {
		n.expect(r[0], r[1], 200, "")
	}
	n.expect("GET /a/_changes", "", 200, `{"more":true}`)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatal("never: ", what)
		}
	}
}

func TestAHangUpCancelsTheSearchOnOtherNodes(t *testing.T) {
	nodes := startCluster(t, 2)
	nodes[0].expect("PUT /a", `{"settings":{"number_of_replicas":0,"routing.allocation.require._name":"n2"}}`, 200, "")
	nodes[0].expect("POST /a/_bulk?refresh", strings.Repeat(`{"index":{}}`+"\n"+`{"n":1}`+"\n", 20_000), 200, "")
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	go post(ctx, nodes[0], "/a/_search", `{"track_total_hits":true,"query":{"script":{"script":`+
		`"long x = 0; for (int i = 0; i < 900000; i++) { x += i % 7 } return x > Math.random()"}}}`)
	running := func(count string) func() bool {
		return func() bool {
			return bytes.Contains(nodes[1].expect("GET /_nodes/_local/stats/indices/search", "", 200, ""), []byte(`"query_current":`+count))
		}
	}
	eventually(t, "the search begins", running("1"))
	hangUp()
	eventually(t, "the search ends", running("0"))
}

// serveBounded serves a node with few connections and little patience, and returns a function that dials it and sends some text.
func serveBounded(t *testing.T, n *testNode, connections int, stall time.Duration) func(text string) net.Conn {
	server := n.serve(New(n.node), func(s *httpd.Server) { s.MaxConnections, s.Stall = connections, stall })
	t.Cleanup(server.Close)
	return func(text string) net.Conn {
		c, err := net.Dial("tcp", server.Address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { c.Close() })
		_ = c.SetDeadline(time.Now().Add(30 * time.Second))
		_, _ = io.WriteString(c, text)
		return c
	}
}

func opening(request string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: %d\r\n\r\n", request, length)
}

func expectOn(t *testing.T, c net.Conn, want string) {
	t.Helper()
	if got, err := io.ReadAll(c); !strings.Contains(string(got), want) {
		t.Errorf("got %.200q, %v; want %q", got, err, want)
	}
}

func TestSlowClientsAreDropped(t *testing.T) {
	const stall = time.Second
	n := startCluster(t, 1)[0]
	n.expect("PUT /a", `{"mappings":{"dynamic":false}}`, 200, "")
	n.expect("PUT /a/_doc/1", `{"a":"`+strings.Repeat("a", 16<<20)+`"}`, 201, "")
	dial := serveBounded(t, n, 10, stall)
	dial(opening("GET /a/_doc/1", 0)) // and never reads
	header, small, large := dial("GET / HT"), dial(opening("POST /_search", 100)), dial(opening("POST /_search", 1<<20)+"{")
	const pieces = 30
	steady := dial(opening("POST /a/_count", pieces*httpd.LeastPace))
	for range pieces {
		time.Sleep(stall / 20)
		_, _ = steady.Write(bytes.Repeat([]byte{' '}, httpd.LeastPace))
	}
	expectOn(t, steady, " 200 ")
	expectOn(t, header, " 408 ")
	expectOn(t, small, " 408 ")
	expectOn(t, large, " 408 ")
	eventually(t, "all memory is given back", func() bool { return memory.Answers.Usage().Used+memory.Bodies.Usage().Used == 0 })
}

func TestConnectionsAreBounded(t *testing.T) {
	n := startCluster(t, 1)[0]
	dial := serveBounded(t, n, 3, time.Minute)
	var busy []net.Conn
	for range 3 {
		busy = append(busy, dial(strings.Replace(opening("POST /_search", 2), "close", "keep-alive", 1)))
	}
	eventually(t, "the requests begin", func() bool { return n.node.Meters().Requests.Load() >= 4 })
	refused := make([]net.Conn, 30)
	for i := range refused {
		refused[i] = dial("")
	}
	for _, c := range refused {
		expectOn(t, c, " 429 ")
	}
	_, _ = io.WriteString(busy[0], "{}")
	eventually(t, "an idle connection makes way", func() bool {
		answer, _ := io.ReadAll(dial(opening("GET /", 0)))
		return bytes.Contains(answer, []byte(" 200 "))
	})
	expectOn(t, busy[0], " 200 ")
}
