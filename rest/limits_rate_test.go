package rest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// field returns a string of an answer.
func (n *testNode) field(request, body, key string) string {
	n.t.Helper()
	text, _ := decode(n.t, n.expect(request, body, 200, "")).(map[string]any)[key].(string)
	return text
}

// awaitUse waits until each node knows that a rule's fullest key has spent so much.
func awaitUse(nodes []*testNode, rule string, used int) {
	want := fmt.Sprintf(`"used":%d,`, used)
	for _, n := range nodes {
		for began := time.Now(); !strings.Contains(string(n.expect("GET /_limits/"+rule, "", 200, "")), want); time.Sleep(5 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				n.t.Fatalf("%s never heard of %d spent", n.config.Name, used)
			}
		}
	}
}

func TestThereIsNoWayRoundALimit(t *testing.T) {
	nodes := startCluster(t, 3)
	a, b := nodes[0], nodes[1]
	a.expect("PUT /logs-1", `{"aliases":{"other":{}}}`, 200, "")
	a.expect("PUT /_index_template/t", `{"index_patterns":["logs-stream"],"data_stream":{}}`, 200, "")
	a.expect("PUT /_data_stream/logs-stream", "", 200, "")
	a.expect("PUT /_ingest/pipeline/divert", `{"processors":[{"set":{"field":"_index","value":"logs-new"}}]}`, 200, "")
	a.expect("PUT /free/_doc/1?refresh", `{}`, 201, "")
	a.expect("PUT /logs-1/_doc/1?refresh", `{}`, 201, "")
	awaitGreen(nodes)
	scroll, point := a.field("GET /logs-1/_search?scroll=5m", "", "_scroll_id"), a.field("POST /logs-1/_pit?keep_alive=5m", "", "id")
	a.expect("PUT /_limits/logs", `{"match":{"indices":["logs-*"]},"rate":2,"period":"1d"}`, 200, "")
	a.expect("POST /_msearch", strings.Repeat(`{"index":"other"}`+"\n{}\n", 3), 413, `{"error":{"rule":"logs"}}`)
	a.expect("POST /_msearch", strings.Repeat(`{"index":"other"}`+"\n{}\n", 2), 200, `{"responses":[{"status":200},{"status":200}]}`)
	awaitUse(nodes, "logs", 2)

	pit := `{"pit":{"id":"` + point + `"}}`
	attempts := [][2]string{
		{"GET /logs-1/_search"}, {"GET /other/_count"}, {"GET /*/_search"}, {"GET /_search"}, {"GET /free,lo*/_search"},
		{"GET /logs-stream/_search"}, {"GET /.ds-*/_search"}, {"GET /%3Clogs-1%3E/_search"}, {"GET /_cat/count"},
		{"GET /other/_explain/1?q=a"}, {"GET /other/_validate/query"}, {"POST /other/_pit?keep_alive=1m"},
		{"POST /_search", pit}, {"POST /_search/scroll", `{"scroll_id":"` + scroll + `"}`},
		{"POST /_msearch", `{"index":"free"}` + "\n{}\n" + `{"index":"other"}` + "\n{}\n"}, {"POST /_msearch", "{}\n" + pit + "\n"},
		{"POST /other/_search/template", `{"source":{}}`}, {"POST /_msearch/template", "{}\n" + `{"source":` + pit + "}\n"},
		{"POST /free/_search", `{"query":{"terms":{"a":{"index":"other","id":"1","path":"a"}}}}`},
		{"GET /other/_doc/1"}, {"GET /other/_source/1"}, {"GET /other/_termvectors/1"}, {"POST /other/_termvectors", `{"doc":{}}`},
		{"POST /_mget", `{"docs":[{"_index":"free","_id":"1"},{"_index":"other","_id":"1"}]}`}, {"GET /other/_field_caps?fields=*"},
		{"GET /other/_changes"}, {"POST /other/_rebuild"}, {"POST /other/_clone/copy"}, {"POST /other/_terms_enum", `{"field":"a"}`},
		{"POST /free/_search", `{"query":{"more_like_this":{"fields":["a"],"like":{"_index":"other","_id":"1"}}}}`},
		{"PUT /other/_doc/2", "{}"}, {"DELETE /other/_doc/1"}, {"POST /other/_update/1", `{"doc":{}}`},
		{"POST /logs-stream/_doc", `{"@timestamp":1}`}, {"POST /%3Clogs-%7Bnow%7D%3E/_doc", "{}"}, {"PUT /free/_doc/2?pipeline=divert", "{}"},
		{"POST /free/_bulk", `{"index":{"_id":"2"}}` + "\n{}\n" + `{"index":{"_index":"logs-new"}}` + "\n{}\n"},
		{"POST /_reindex", `{"source":{"index":"other"},"dest":{"index":"copy"}}`}, {"POST /other/_delete_by_query?q=*"},
		{"PUT /logs-new"}, {"POST /other/_refresh"}, {"GET /_stats"},
	}
	for _, attempt := range attempts {
		status, header, answer := b.send(attempt[0], strings.NewReader(attempt[1]))
		if after := header.Get("Retry-After"); status != 429 || len(after) != len("43200") || !strings.Contains(string(answer), `"rule":"logs"`) {
			t.Errorf("%s: %d, Retry-After %q, %.300s", attempt, status, after, answer)
		}
	}
	b.expect("GET /free/_doc/2", "", 404, "")
	nodes[2].expect("GET /_limits/logs", "", 200, fmt.Sprintf(`{"limits":{"logs":{"stats":{"units":2,"refused":%d}}}}`, len(attempts)+1))

	nodes[2].stop()
	nodes[2].start()
	awaitUse(nodes, "logs", 2)

	a.expect("PUT /_limits/all", `{"rate":1,"period":"1d"}`, 200, "")
	a.expect("GET /_cat/nodes", "", 200, "")
	a.expect("GET /_cat/nodes", "", 429, "")
	for _, request := range []string{"GET /", "GET /_cluster/health", "GET /_cat/health", "GET /_live", "GET /_metrics", "GET /_limits", "DELETE /_limits/all", "DELETE /_limits/logs"} {
		a.expect(request, "", 200, "")
	}
	a.expect("HEAD /logs-new", "", 404, "")
	a.expect("GET /logs-*/_count", "", 200, `{"count":1}`)
}

func TestLimitsForEachIndexAndOnJobs(t *testing.T) {
	n := startCluster(t, 1)[0]
	n.expect("PUT /a", `{"aliases":{"first":{}}}`, 200, "")
	n.expect("PUT /_limits/each", `{"match":{"actions":"write"},"per":"index","unit":"bytes","rate":10,"period":"1d"}`, 200, "")
	n.expect("PUT /first/_doc/1", `{"n":1}`, 201, "")
	n.expect("PUT /a/_doc/2", `{"n":1}`, 429, "~for the index .a.")
	n.expect("PUT /b/_doc/1", `{"n":1}`, 201, "")
	n.expect("DELETE /_limits/each", "", 200, "")

	n.expect("POST /a/_bulk?refresh", strings.Repeat(`{"index":{}}`+"\n{}\n", 59), 200, "")
	n.expect("PUT /_limits/slow", `{"match":{"indices":"copy"},"unit":"documents","rate":100,"burst":5}`, 200, "")
	began := time.Now()
	n.expect("POST /_reindex", `{"source":{"index":"a","size":20},"dest":{"index":"copy"}}`, 200, `{"created":60,"failures":[]}`)
	if took := time.Since(began); took < 400*time.Millisecond {
		t.Errorf("two batches of 20 were paid for in %v", took)
	}

	n.expect("PUT /_limits/documents", `{"match":{"actions":"read"},"unit":"documents","rate":30,"period":"1d"}`, 200, "")
	n.expect("PUT /_limits/requests", `{"match":{"actions":"read"},"rate":30,"period":"1d"}`, 200, "")
	n.expect("GET /a/_changes?size=30", "", 200, "")
	n.expect("GET /_limits", "", 200, `{"limits":{"documents":{"stats":{"units":30}},"requests":{"stats":{"units":1}}}}`)
	n.expect("GET /a/_doc/1", "", 429, "")
}
