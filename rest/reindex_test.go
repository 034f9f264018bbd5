package rest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// loadNumbered fills an index with documents whose id and n count from 0.
func (n *testNode) loadNumbered(index string, shards, documents int) {
	n.t.Helper()
	n.expect("PUT /"+index, fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0}}`, shards), 200, "")
	var body strings.Builder
	for i := range documents {
		fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\"}}\n{\"n\":%d,\"pad\":\"%0200d\"}\n", i, i, i)
	}
	n.expect("POST /"+index+"/_bulk?refresh", body.String(), 200, `{"errors":false}`)
}

// member returns the text at a path in a JSON answer.
func (n *testNode) member(answer []byte, path ...string) string {
	v := decode(n.t, answer)
	for _, key := range path {
		members, _ := v.(map[string]any)
		v = members[key]
	}
	return fmt.Sprint(v)
}

func (n *testNode) startTask(request, body string, headers ...string) string {
	n.t.Helper()
	return n.member(n.expect(request+"&wait_for_completion=false", body, 200, "", headers...), "task")
}

// pollUntil repeats a request until its answer fits.
func (n *testNode) pollUntil(request, want string) {
	n.t.Helper()
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if _, _, answer := n.send(request, nil); fits(decode(n.t, answer), decode(n.t, []byte(want))) {
			return
		} else if time.Since(start) > time.Minute {
			n.t.Fatalf("%s\n got %s\nwant %s", request, answer, want)
		}
	}
}

func TestTasksThroughAnyNode(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t, 3)
	a, b, c := nodes[0], nodes[1], nodes[2]
	a.loadNumbered("src", 4, 200)
	const slow = "requests_per_second=0.0001"

	// A job sees its source as it was at the start, in every slice.
	id := a.startTask("POST /_reindex?refresh&slices=2&"+slow, `{"source":{"index":"src","size":10},"dest":{"index":"copy"}}`, "X-Opaque-Id", "me")
	b.pollUntil("GET /_tasks/"+id, `{"completed":false,"task":{"description":"reindex from [src] to [copy]",
		"status":{"total":200,"created":20,"throttled_until_millis":"~\\d{6}"}}}`)
	child := `{"parent_task_id":"` + id + `","headers":{"X-Opaque-Id":"me"}}`
	c.expect("GET /_tasks?group_by=parents&actions=*reindex", "", 200, `{"tasks":{"`+id+`":{"children":[`+child+`,`+child+`]}}}`)
	c.expect("GET /_tasks?group_by=none&parent_task_id="+id, "", 200, `{"tasks":[{},{}]}`)
	c.expect("GET /_tasks?group_by=none&actions=*reindex&nodes=n2,n3", "", 200, `{"tasks":[]}`)
	c.expect("GET /_tasks/"+id+"?wait_for_completion&timeout=1ms", "", 408, `{"error":{"type":"timeout_exception"}}`)
	b.expect("POST /src/_delete_by_query?refresh&q=n:[100+TO+*]", "", 200, `{"deleted":100}`)
	b.expect("POST /_reindex/"+id+"/_rethrottle?requests_per_second=-1&group_by=none", "", 200, `{"tasks":[{"status":{"requests_per_second":-1.0}}]}`)
	finished := `{"completed":true,"response":{"created":200,"failures":[],"canceled":null}}`
	c.expect("GET /_tasks/"+id+"?wait_for_completion", "", 200, finished)
	c.expect("GET /copy/_count", "", 200, `{"count":200}`)

	// A document that changes meanwhile is a conflict, and keeps the change.
	update := b.startTask("POST /src/_update_by_query?conflicts=proceed&scroll_size=10&sort=n&"+slow, `{"script":"ctx._source.n = -1"}`)
	a.pollUntil("GET /_tasks/"+update, `{"task":{"status":{"updated":10}}}`)
	a.expect("PUT /src/_doc/99", `{"n":1000}`, 200, "")
	a.expect("POST /_update_by_query/"+update+"/_rethrottle?requests_per_second=1e9", "", 200, "")
	a.expect("GET /_tasks/"+update+"?wait_for_completion", "", 200, `{"response":{"updated":99,"version_conflicts":1}}`)
	a.expect("GET /src/_source/99", "", 200, `{"n":1000}`)

	cancelled := c.startTask("POST /copy/_delete_by_query?refresh&q=*&scroll_size=7&slices=2&"+slow, "")
	a.pollUntil("GET /_tasks/"+cancelled, `{"task":{"status":{"deleted":14}}}`)
	a.expect("POST /_tasks/"+cancelled+"/_cancel?wait_for_completion&group_by=none", "", 200, `{"tasks":[{"cancelled":true}]}`)
	b.expect("GET /_tasks/"+cancelled, "", 200, `{"completed":true,"response":{"deleted":14,"canceled":"by user request"}}`)
	b.expect("GET /copy/_count", "", 200, `{"count":186}`)
	b.expect("DELETE /_search/scroll/_all", "", 200, `{"num_freed":0}`)

	// Results outlast their node, and a job that its node cut short does not pass for finished.
	cut := a.startTask("POST /copy/_update_by_query?scroll_size=5&"+slow, "")
	b.pollUntil("GET /_tasks/"+cut, `{"task":{"status":{"updated":5}}}`)
	awaitGreen(nodes)
	a.stop()
	b.pollUntil("GET /_tasks/"+id, finished)
	a.start()
	awaitGreen(nodes)
	a.expect("GET /_tasks/"+cut, "", 200, `{"completed":true,"response":null,"task":{"status":{"updated":5}},"error":{"reason":"~shutting down"}}`)
}

func TestTaskResults(t *testing.T) {
	t.Parallel()
	n := startCluster(t, 1)[0]
	n.loadNumbered("src", 1, 1)
	id := n.startTask("POST /src/_update_by_query?refresh", `{"script":"ctx._source.none.x = 1"}`)
	n.expect("GET /_tasks/"+id+"?wait_for_completion", "", 200, `{"completed":true,"error":{"type":"script_exception"}}`)
	n.expect("GET /_count", "", 200, `{"count":1}`)

	// This is what a node leaves when it is killed.
	n.expect("PUT /.tasks/_doc/"+id, `{"completed":false,"task":{"id":1}}`, 200, "")
	n.expect("GET /_tasks/"+id, "", 200, `{"completed":true,"task":{"id":1},"error":{"type":"node_closed_exception"}}`)
	n.expect("DELETE /.tasks/_doc/"+id, "", 200, "")
	n.expect("GET /_tasks/"+id, "", 404, "~isn't running")

	// An archive that takes no result loses none.
	n.expect("PUT /.tasks/_mapping", `{"dynamic":"strict"}`, 200, "")
	id = n.startTask("POST /src/_update_by_query?refresh", "")
	n.expect("GET /_tasks/"+id+"?wait_for_completion", "", 200, `{"completed":true,"response":{"updated":1}}`)
}

func TestCancelSearch(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t, 2)
	nodes[0].loadNumbered("src", 2, 20000)
	done := make(chan struct{})
	go func() {
		defer close(done)
		nodes[0].expect("POST /src/_search", `{"query":{"script":{"script":"long x = 0; for (int i = 0; i < 100000; i++) x += i; x < 0"}}}`,
			400, `{"error":{"type":"task_cancelled_exception"}}`, "X-Opaque-Id", "slow")
	}()
	nodes[1].pollUntil("GET /_tasks?actions=*search&detailed&group_by=none", `{"tasks":[{"description":"~^indices.src.*100000","headers":{"X-Opaque-Id":"slow"}}]}`)
	nodes[1].expect("POST /_tasks/_cancel?actions=*search&wait_for_completion&group_by=none", "", 200, `{"tasks":[{"cancelled":true}]}`)
	<-done
}

// Pages this large are made before they are asked for.
func TestScrollReadsAhead(t *testing.T) {
	t.Parallel()
	n := startCluster(t, 1)[0]
	n.loadNumbered("src", 2, 2000)
	page := n.expect("POST /src/_search?scroll=1m&size=200&sort=n", "", 200, "")
	next := "POST /_search/scroll?scroll_id=" + n.member(page, "_scroll_id")
	for i := 1; i < 10; i++ {
		request, total := next, `{"value":2000}`
		if i%4 == 0 {
			request, total = next+"&rest_total_hits_as_int", "2000"
		}
		n.expect(request, "", 200, fmt.Sprintf(`{"hits":{"total":%s,"hits":[{"_id":"%d"}%s]}}`, total, 200*i, strings.Repeat(",{}", 199)))
	}
	n.expect(next, "", 200, `{"hits":{"hits":[]}}`)
}

func TestReindexFromRemote(t *testing.T) {
	t.Parallel()
	far, near := startCluster(t, 1)[0], startCluster(t, 1)[0]
	far.loadNumbered("src", 2, 25)
	far.expect("PUT /src/_doc/r?routing=x&version=9&version_type=external&refresh", `{"n":1.50}`, 201, "")
	var calls, strayed atomic.Int64
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer unlisted.Close()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch prefix := strings.Split(r.URL.Path, "/")[1]; {
		case prefix == "moved":
			http.Redirect(w, r, unlisted.URL, http.StatusTemporaryRedirect)
		case prefix == "partial":
			fmt.Fprint(w, `{"_shards":{"failed":1},"hits":{"total":0,"hits":[]}}`)
		case prefix == "short":
			fmt.Fprint(w, `{"hits":{"total":3,"hits":[]}}`)
		case prefix == "html":
			fmt.Fprint(w, `<html>`)
		case user+password+r.Header.Get("X-Team") != "upt":
			w.WriteHeader(http.StatusUnauthorized)
		case calls.Add(1) == 2:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			http.StripPrefix("/es", far.server.Handler).ServeHTTP(w, r)
		}
	}))
	defer gateway.Close()
	near.stop()
	near.config.RemoteWhitelist = []string{gateway.Listener.Addr().String(), far.server.Address}
	near.start()
	from := func(host, more string) string {
		return `{"source":{"index":"src","size":10,"remote":{"host":"` + host + `"` + more + `}},"dest":{"index":"src","version_type":"external_gte"}}`
	}
	near.expect("POST /_reindex", from(far.server.URL, ""), 200, `{"total":26,"created":26,"batches":3}`)
	near.expect("GET /src/_doc/r?routing=x", "", 200, `{"_version":9,"_routing":"x","_source":{"n":1.50}}`)
	near.expect("POST /_reindex", from(gateway.URL+"/es/", `,"username":"u","password":"p","headers":{"X-Team":"t"}`), 200, `{"updated":26,"retries":{"search":1}}`)
	far.expect("DELETE /_search/scroll/_all", "", 200, `{"num_freed":0}`)
	near.expect("POST /_reindex", from(gateway.URL+"/es", ""), 401, "")
	for path, want := range map[string]string{"moved": "redirect", "partial": "lost shards", "short": "0 of 3", "html": "did not answer as"} {
		near.expect("POST /_reindex", from(gateway.URL+"/"+path, ""), 502, "~"+want)
	}
	near.expect("POST /_reindex", from(unlisted.URL, ""), 400, "~not whitelisted")
	near.expect("POST /_reindex", from("http://"+near.config.RemoteWhitelist[0]+"@"+unlisted.Listener.Addr().String(), ""), 400, "~must be of the form")
	if strayed.Load() > 0 {
		t.Error("an address that is not listed was called")
	}
}
