package rest

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var cacheSeeds = flag.Int("cache.seeds", 1, "how many random histories to test the caches on")

const cachedIndex = `{"settings":{"number_of_shards":%d,"number_of_replicas":0,"refresh_interval":-1,"analysis":{
	"filter":{"same":{"type":"synonym_graph","synonyms_set":"same","updateable":true}},
	"analyzer":{"wide":{"tokenizer":"standard","filter":["same"]}}}},
	"mappings":{"properties":{"k":{"type":"keyword"},"n":{"type":"long"},"f":{"type":"double"},"at":{"type":"date"},
		"t":{"type":"text","analyzer":"standard","search_analyzer":"wide"},"zh":{"type":"text","analyzer":"chinese"}}}}`

// cachedSearches each depend on something that the history changes.
var cachedSearches = []struct{ path, body string }{
	{"_search?q=t:red", ``},
	{"_search?q=t:red&size=1&routing=a", ``},
	{"_search?q=k1", ``},
	{"_count", `{"query":{"match":{"zh":"奥利给"}}}`},
	{"_count", `{"query":{"range":{"late":{"gte":50}}}}`},
	{"_search?search_type=dfs_query_then_fetch", `{"query":{"match":{"t":"red green"}},"highlight":{"fields":{"t":{}}}}`},
	{"_search", `{"size":40,"sort":["n","f"],"version":true}`},
	{"_search", `{"indices_boost":[{"some":3}],"size":3}`},
	{"_search", `{"query":{"terms":{"k":{"index":"c-b","id":"0","path":"k"}}},"sort":"f"}`},
	{"_search", `{"query":{"script":{"script":{"id":"pick"}}},"sort":"f","size":2}`},
	{"_search", `{"collapse":{"field":"k","inner_hits":{"name":"i","size":1,"sort":"f"}},"sort":"f"}`},
	{"_search", `{"size":0,"query":{"range":{"n":{"gte":5}}},"aggs":{"k":{"terms":{"field":"k","size":4},"aggs":{"s":{"stats":{"field":"f"}}}}}}`},
	{"_search", `{"size":0,"query":{"range":{"at":{"lte":"now"}}},"aggs":{"h":{"histogram":{"field":"n","interval":25}},"p":{"percentiles":{"field":"f"}},
		"r":{"filter":{"match":{"t":"red"}}},"s":{"filter":{"script":{"script":{"id":"pick"}}}}}}`},
}

// A history makes random changes to a cluster.
type history struct {
	*rand.Rand
	nodes      []*testNode
	fewBuckets bool
}

func drawn[T any](h *history, choices ...T) T { return choices[h.IntN(len(choices))] }

func (h *history) do(request, format string, args ...any) {
	n, body := drawn(h, h.nodes...), fmt.Sprintf(format, args...)
	if status, _, answer := n.send(request, strings.NewReader(body)); status >= 400 && status != 404 {
		n.t.Fatalf("%s %.200s: %s", request, body, answer)
	}
}

func (h *history) write(index string, docs, ids int) {
	var bulk strings.Builder
	for i := range docs {
		if docs < ids {
			i = h.IntN(ids)
		}
		if docs < ids && h.IntN(3) == 0 {
			fmt.Fprintf(&bulk, "{\"delete\":{\"_id\":\"%d\"}}\n", i)
			continue
		}
		fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n{\"k\":\"k%d\",\"n\":%d,\"f\":%v,\"at\":\"2020-01-01\",\"t\":%q,\"zh\":%q}\n", i, h.IntN(6), h.IntN(100), h.Float64(),
			drawn(h, "red", "green k1", "blue", "red blue"), drawn(h, "奥利给", "给你", "奥运"))
	}
	h.do("POST /"+index+"/_bulk", "%s", bulk.String())
}

func (h *history) create(index string) {
	h.do("DELETE /"+index, "")
	if index == "c-a" { // large enough for the caches of segments
		h.do("PUT /c-a", cachedIndex, 1)
		h.write(index, 4500, 4500)
	} else {
		h.do("PUT /c-b", cachedIndex, 3)
		h.write(index, 30, 30)
	}
	h.do("POST /"+index+"/_refresh", "")
	h.do("PUT /"+index+"/_alias/view", `{"filter":{"term":{"k":"k1"}}}`)
	h.do("PUT /"+index+"/_alias/other", `{"filter":{"term":{"k":"k2"}}}`)
}

func (h *history) change(kind int) {
	switch index := drawn(h, "c-a", "c-b"); kind {
	case 0:
		h.write(index, 1+h.IntN(20), 30)
	case 1:
		h.do("POST /c-*/_refresh", "")
	case 2:
		h.write(index, 3, 30)
		h.do("POST /"+index+"/"+drawn(h, "_refresh", "_flush", "_forcemerge?max_num_segments=1"), "")
	case 3:
		h.do("PUT /c-b/_mapping", `{"runtime":{"late":%s}}`, drawn(h, `null`, `{"type":"long","script":"emit(doc['n'].value)"}`, `{"type":"long","script":"emit(60)"}`))
	case 4:
		h.do("PUT /"+index+"/_alias/view", `{"filter":{"term":{"k":"k%d"}}%s}`, h.IntN(6), drawn(h, "", `,"search_routing":"a"`, `,"search_routing":"b"`))
	case 5:
		h.do(drawn(h, "PUT", "DELETE")+" /"+index+"/_alias/some", "")
	case 6:
		h.do(drawn(h, "PUT", "DELETE")+" /_dictionaries/default/words/奥利给", "")
	case 7:
		h.do("PUT /_synonyms/same/rule", `{"synonyms":"red, %s"}`, drawn(h, "green", "blue", "pink"))
	case 8:
		h.do("PUT /_scripts/pick", `{"script":{"lang":"painless","source":"doc['n'].value > %d"}}`, h.IntN(100))
	case 9:
		h.do("PUT /"+index+"/_settings", `{"max_result_window":%d,"query.default_field":%q}`, drawn(h, 20, 100), drawn(h, "k", "t"))
	case 10:
		h.do("PUT /_cluster/settings", `{"transient":{%s}}`, drawn(h,
			`"search.allow_expensive_queries":false`, `"search.allow_expensive_queries":null`, `"indices.cache.size":"200kb"`, `"indices.cache.size":null`,
			`"indices.cache.policy":"`+drawn(h, "lru", "2q", "fifo", "w-tinylfu")+`"`))
	case 11:
		h.do("PUT /_security/role/ann", `{"indices":[{"names":[%s],"privileges":["read"]}]}`, drawn(h, `"c-a"`, `"c-b"`, `"c-*"`, `"view"`))
	case 12:
		h.create("c-b")
	case 13: // which changes no segment
		h.do(fmt.Sprintf("DELETE /c-a/_doc/%d?refresh", h.IntN(4500)), "")
	case 14: // which a lookup sees at once
		h.do("PUT /c-b/_doc/0", `{"k":"k%d","n":1}`, h.IntN(6))
	case 15:
		h.fewBuckets = !h.fewBuckets
		h.do("PUT /_cluster/settings", `{"transient":{"search.max_buckets":%d}}`, map[bool]int{true: 3, false: 1000}[h.fewBuckets])
	case 16: // the same documents under the same name
		h.do("POST /c-b/_rebuild?wait_for_completion=true", `{"mappings":{"properties":{"n":{"type":%q}}}}`, drawn(h, "long", "double"))
	}
}

var took = regexp.MustCompile(`^\{"took":\d+,`)

func TestCachedAnswersEqualUncached(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*cacheSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := &history{Rand: rand.New(rand.NewPCG(seed, 7)), nodes: startGuarded(t, 2)}
			h.do("PUT /_synonyms/same", `{"synonyms_set":[]}`)
			h.create("c-a")
			h.create("c-b")
			h.change(8)
			h.change(11)
			h.do("PUT /_security/user/ann", `{"password":"ann-password","roles":["ann"]}`)
			for round := range 3 {
				// The same few ways to ask are tried after each change, so that most meet what the last time left.
				targets := []string{"c-a", []string{"view", "other", "c-*"}[round], []string{"c-b", "view", "view"}[round]}
				n := h.nodes[round%2] // one of which has no copy of c-a
				for _, kind := range h.Perm(17) {
					h.change(kind)
					for _, s := range cachedSearches {
						for _, target := range targets {
							compareWithUncached(n.as(basic(drawn(h, "admin", "admin", "ann"))), "POST /"+target+"/"+s.path, s.body, kind)
						}
					}
				}
			}
			var stats struct {
				All struct {
					Total map[string]struct {
						Hits int `json:"hit_count"`
					}
				} `json:"_all"`
			}
			err := json.Unmarshal(h.nodes[0].expect("GET /c-a/_stats/request_cache,query_cache", "", 200, ""), &stats)
			if total := stats.All.Total; err != nil || total["request_cache"].Hits < 50 || total["query_cache"].Hits < 10 {
				t.Errorf("the caches were hardly used: %v %v", total, err)
			}
		})
	}
}

func compareWithUncached(n *testNode, request, body string, change int) {
	ask := func(cached string) string {
		status, _, answer := n.send(request+map[bool]string{true: "&", false: "?"}[strings.Contains(request, "?")]+cached, strings.NewReader(body))
		return fmt.Sprint(status, took.ReplaceAllString(string(answer), "{"))
	}
	// A merge in the background may change scores between any two searches.
	before, got := ask("request_cache=false"), ask("")
	if got != before && ask("request_cache=false") == before {
		n.t.Fatalf("after change %d, %s %s\n got %.1500s\nwant %.1500s", change, request, body, got, before)
	}
}
