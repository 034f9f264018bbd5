package rest

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sinan-search/sinan/internal/answer"
)

// allocated returns how many bytes the process allocates during work.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAnswersPastTheLimitAreRefused(t *testing.T) {
	nodes := startCluster(t, 2)
	n := nodes[0]
	n.expect("PUT /big", `{"settings":{"number_of_replicas":0,"number_of_shards":1},"mappings":{"dynamic":false,"properties":{"k":{"type":"keyword"},"t":{"type":"text"}}}}`, 200, "")
	n.expect("PUT /big/_doc/1?refresh", `{"k":"a","t":"`+strings.Repeat("a ", 400_000)+`","x":"`+strings.Repeat("x", 6<<20)+`"}`, 201, "")
	var lists []string
	for i := range 1000 {
		lists = append(lists, fmt.Sprintf(`{"name":"%d"}`, i))
	}
	for _, c := range [][2]string{
		{"_msearch", strings.Repeat("{}\n{}\n", 1000)},
		{"_search", `{"collapse":{"field":"k","inner_hits":[` + strings.Join(lists, ",") + `]}}`},
		{"_search", `{"query":{"match":{"t":"a"}},"highlight":{"number_of_fragments":0,"pre_tags":["` +
			strings.Repeat("b", 1000) + `"],"post_tags":["` + strings.Repeat("b", 1000) + `"],"fields":{"t":{}}}}`},
	} {
		refuse := func(n *testNode) uint64 {
			return allocated(func() { n.expect("POST /big/"+c[0], c[1], 429, "~the answer to one request comes to more than") })
		}
		// The node without the shard also allocates for each message.
		if bytes := min(refuse(nodes[0]), refuse(nodes[1])); bytes > 2*uint64(answer.MaxBytes()) {
			t.Errorf("refusing %s %.40s allocated %d MB", c[0], c[1], bytes>>20)
		}
	}
	n.expect("POST /big/_msearch?filter_path=responses.status", "{}\n{}\n{}\n{}\n", 200, `{"responses":[{"status":200},{"status":200}]}`)
	n.expect("POST /big/_msearch", strings.Repeat("{}\n{}\n", maxSearches+1), 413, "~more than 10000 searches")
}

func TestALongPageKeepsItsHitsInOrder(t *testing.T) {
	n := startCluster(t, 1)[0]
	n.expect("PUT /long", `{"mappings":{"dynamic":false,"properties":{"n":{"type":"long"}}}}`, 200, "")
	var body strings.Builder
	var want []string
	for i := range 96 {
		fmt.Fprintf(&body, "{\"index\":{}}\n{\"n\":%d,\"x\":%q}\n", i, strings.Repeat("x", 1000+i/8%2*200_000))
		want = append(want, fmt.Sprintf(`{"_source":{"n":%d}}`, i))
	}
	n.expect("POST /long/_bulk?refresh", body.String(), 200, `{"errors":false}`)
	n.expect("GET /long/_search?size=96&sort=n", "", 200, `{"hits":{"hits":[`+strings.Join(want, ",")+`]}}`)
}

func TestFailedBulkItemsCostLittle(t *testing.T) {
	n := startCluster(t, 1)[0]
	n.expect("PUT /bad", "", 200, "")
	const items = 100_000
	body := strings.Repeat("{\"index\":{}}\n{\n", items)
	each := allocated(func() { post(t.Context(), n, "/bad/_bulk", body) }) / items
	if each > 2000 {
		t.Errorf("a failed item allocated %d bytes", each)
	}
	n.expect("POST /bad/_bulk", body[:len(body)/items], 200, `{"errors":true,"items":[{"index":{"status":400}}]}`)
	n.expect("POST /"+strings.Repeat("x", 60_000)+"/_bulk", body, 429, `{"error":{"type":"circuit_breaking_exception"}}`)
}

// post sends a request and returns its status, or 0 if it has none. It does not read the answer.
func post(ctx context.Context, n *testNode, path, body string) int {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, n.server.URL+path, strings.NewReader(body))
	response, err := n.server.Client.Do(r)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func TestWaitForEndsWithARefreshOrWithItsRequest(t *testing.T) {
	nodes := startCluster(t, 2)
	nodes[0].expect("PUT /waits", `{"settings":{"refresh_interval":0,"number_of_replicas":1}}`, 200, "")
	awaitGreen(nodes)
	stacks := make([]byte, 4<<20)
	awaitWaiters := func(want int) {
		t.Helper()
		for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			all := string(stacks[:runtime.Stack(stacks, true)])
			got := strings.Count(all, "replica.(*shardCopy).perform(")
			if got == want && (want > 0 || !strings.Contains(all, "replica.(*Manager).Write(")) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("%d copies wait, want %d", got, want)
			}
		}
	}
	for _, n := range nodes {
		for _, want := range []int{0, http.StatusCreated} {
			ctx, hangUp := context.WithCancel(t.Context())
			status := make(chan int, 1)
			go func() { status <- post(ctx, n, "/waits/_doc?refresh=wait_for", "{}") }()
			if awaitWaiters(2); want == 0 {
				hangUp()
			} else {
				n.expect("POST /waits/_refresh", "", 200, "")
			}
			if got := <-status; got != want {
				t.Errorf("status %d, want %d", got, want)
			}
			awaitWaiters(0)
			hangUp()
		}
	}
}
