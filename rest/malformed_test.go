package rest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestNoInputIsAServerError sends odd bodies and parameter values to every endpoint that takes them.
func TestNoInputIsAServerError(t *testing.T) {
	t.Parallel()
	n := startCluster(t, 1)[0]
	n.expect("PUT /books/_doc/1?refresh", `{"n":1}`, 201, "")
	values := []string{`null`, `-1`, `1e999`, `""`, `"x"`, `[]`, `[null]`, `[[1]]`, `{}`, `{"":null}`, "\"\xff\"", `{`, strings.Repeat("[", 400) + strings.Repeat("]", 400)}
	bodies := values
	for key := range strings.FieldsSeq("settings mappings aliases properties index delete doc upsert docs ids _source text query aggs sort highlight") {
		for _, value := range values {
			bodies = append(bodies[:len(bodies):len(bodies)], fmt.Sprintf("{%q:%s}\n", key, value))
		}
	}
	try := func(request, body string) {
		if status, header, answer := n.send(request, strings.NewReader(body)); status >= 500 ||
			header.Get("Content-Type") == jsonType[0] && len(answer) > 0 && !json.Valid(answer) {
			t.Errorf("%s %.60s: %d %.300s", request, body, status, answer)
		}
	}
	for _, r := range routes {
		method, paths := strings.Fields(r.methods)[0], strings.Fields(r.paths)
		path := strings.NewReplacer(":index", "books", ":id", "1", ":name", "*", ":metric", "docs").Replace(paths[len(paths)-1])
		if r.endpoint.body != noBody {
			for _, body := range bodies {
				try(method+" "+path, body)
			}
		}
		for name := range everywhere.and(r.endpoint.params) {
			for _, value := range []string{"", "-2", "%FF", ",", "*", "99999999999999999999"} {
				if method != http.MethodDelete {
					try(fmt.Sprintf("%s %s?%s=%s", method, path, name, value), strings.Repeat("{}", min(int(r.endpoint.body), 1)))
				}
			}
		}
	}
	n.expect("GET /_cluster/health", "", 200, `{"status":"green"}`)
}

// TestAbandonedRequestsLeaveWholeDocuments guards the reuse of request buffers when clients hang up in mid-call.
func TestAbandonedRequestsLeaveWholeDocuments(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t, 3)
	nodes[0].expect("PUT /books?wait_for_active_shards=all", `{"settings":{"number_of_shards":3},"mappings":{"properties":{"id":{"type":"keyword"}}}}`, 200, "")
	var wg sync.WaitGroup
	for _, n := range nodes {
		wg.Go(func() {
			for round := range 40 {
				var body strings.Builder
				for i := range 20 {
					fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%s-%d-%d\"}}\n{\"id\":\"%[1]s-%d-%d\"}\n", n.config.Name, round, i)
				}
				patience := time.Duration(round*round) * 20 * time.Microsecond
				n.abandon("/books/_bulk", body.String(), patience)
				n.abandon("/books/_search", fmt.Sprintf(`{"size":%d}`, round), patience/10)
			}
		})
	}
	wg.Wait()
	nodes[0].expect("PUT /books/_doc/last", `{"id":"last"}`, 201, "")
	nodes[1].expect("POST /books/_refresh", "", 200, `{"_shards":{"failed":0}}`)
	answer := decode(t, nodes[2].expect("GET /books/_search?size=3000", "", 200, ""))
	hits := answer.(object)["hits"].(object)["hits"].([]any)
	for _, hit := range hits {
		if !fits(hit, object{"_source": object{"id": hit.(object)["_id"]}}) {
			t.Errorf("a document has another's bytes: %v", hit)
		}
	}
	if len(hits) == 0 {
		t.Error("nothing was written")
	}
}

// abandon posts a request and hangs up if the answer takes too long.
func (n *testNode) abandon(path, body string, patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, n.server.URL+path, strings.NewReader(body))
	if response, err := n.server.Client.Do(r); err == nil {
		response.Body.Close()
	}
}
