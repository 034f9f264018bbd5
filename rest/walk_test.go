package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A visit is one request to a route.
type visit struct {
	needs             privilege
	method, url, body string
}

// walkBodies name the index hush in each way that some route reads. A route refuses those that are not for it.
var walkBodies = []string{
	`{}`,
	`{"query":{"match_all":{}}}`,
	`{"query":{"terms":{"tag":{"index":"hush","id":"1","path":"tag"}}},"explain":true}`,
	`{"source":"{}"}`,
	`{"field":"classified"}`,
	`{"doc":{"tag":"changed"}}`,
	`{"properties":{"added":{"type":"long"}}}`,
	`{"index":{"refresh_interval":"7s"}}`,
	`{"docs":[{"_index":"hush","_id":"1"}]}`,
	`{"index":"hush","shard":0,"primary":true}`,
	`{"index":"hush","alias":"mine-alias"}`,
	`{"source":{"index":"hush"},"dest":{"index":"mine-copy"}}`,
	`{"source":{"index":"mine"},"dest":{"index":"hush"}}`,
	`{"actions":[{"add":{"index":"hush","alias":"mine-alias"}}]}`,
	`{"actions":[{"remove_index":{"index":"hush"}}]}`,
	"{\"index\":\"hush\"}\n{}\n",
	"{\"index\":\"hush\"}\n{\"source\":\"{}\"}\n",
	"{\"delete\":{\"_index\":\"hush\",\"_id\":\"1\"}}\n",
}

// visits returns requests for each method and path of each route that is registered. Reads come first and deletes last,
// so that the user's own indices last for most of the walk.
func visits() (all []visit) {
	variable := regexp.MustCompile(`[:*]\w+`)
	values := map[string]string{":id": "1", ":name": "mine-alias", ":metric": "_all", ":nodes": "_all", ":fields": "*", ":block": "write"}
	for _, r := range routes {
		bodies, queries := []string{""}, []string{""}
		if r.endpoint.body != noBody {
			bodies = append(bodies, walkBodies...)
		}
		for name, value := range map[string]string{"expand_wildcards": "all", "level": "shards", "ignore_unavailable": "true", "detailed": "true"} {
			if r.endpoint.params[name] != nil {
				queries = append(queries, "?"+name+"="+value)
			}
		}
		for path := range strings.FieldsSeq(r.paths) {
			for _, index := range []string{"hush", "hush-alias", "hush-stream", "hush-new", "%3Chush%3E", ".ds-hush*", "h*", "mine,hush", "mine", "_all"} {
				url := variable.ReplaceAllStringFunc(path, func(name string) string {
					if name == ":index" {
						return index
					}
					return cmp.Or(values[name], "hush-new")
				})
				for method := range strings.FieldsSeq(r.methods) {
					for _, query := range queries {
						all = append(all, visit{r.needs, method, url + query, ""})
					}
					for _, body := range bodies {
						all = append(all, visit{r.needs, method, url, body})
					}
				}
			}
		}
	}
	rank := map[string]int{"GET": -1, "HEAD": -1, "DELETE": 1}
	slices.SortFunc(all, func(a, b visit) int {
		return cmp.Or(cmp.Compare(rank[a.method], rank[b.method]), cmp.Compare(a.url, b.url), cmp.Compare(a.method, b.method), cmp.Compare(a.body, b.body))
	})
	return slices.Compact(all)
}

// pay makes a visit, and hangs up on a route that streams or waits.
func (n *testNode) pay(v visit) (int, string) {
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	r, w := httptest.NewRequestWithContext(ctx, v.method, "http://localhost"+v.url, strings.NewReader(v.body)), httptest.NewRecorder()
	if n.authorization != "" {
		r.Header.Set("Authorization", n.authorization)
	}
	n.server.Handler.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

// others describes all in the cluster that is not mia's.
func others(admin *testNode) string {
	s, all := admin.node.State(), []any{}
	for _, x := range s.SortedIndices() {
		if x.Name == ".tasks" { // the node makes it for her tasks
			continue
		}
		if !strings.HasPrefix(cmp.Or(x.StandsFor, x.Owner()), "mine") {
			all = append(all, x.Name, x.UUID, x.Closed, x.Settings, x.Aliases, x.Notes, x.Stream, string(x.Mapping))
		} else if slices.ContainsFunc(slices.Collect(maps.Keys(x.Aliases)), func(name string) bool { return strings.HasPrefix(name, "hush") }) {
			all = append(all, x.Aliases)
		}
	}
	admin.expect("POST /hush,hush-stream/_refresh", "", 200, "")
	documents := admin.expect("GET /hush,hush-stream/_search?seq_no_primary_term&sort=_index&filter_path=hits", "", 200, "")
	records := map[string]string{}
	for kind := range s.Tables {
		for name, record := range s.Records(kind) {
			if kind != "rebuilds" || name != "mine" {
				records[string(kind)+"/"+name] = record
			}
		}
	}
	described, _ := json.Marshal(append(all, records, s.Persistent, s.Transient, string(documents)))
	return string(described)
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	admin := startGuarded(t, 1)[0]
	nobody, mia, monitor := admin.as(""), admin.as(basic("mia")), admin.as(basic("max"))
	mia.expect("GET /", "", 200, "")
	monitor.expect("GET /", "", 200, "")
	key := field(admin.expect("POST /_security/api_key", `{"name":"k"}`, 200, ""), "api_key")
	secrets := regexp.MustCompile(`-password|\$2a\$|"hash":"[^"]{43}=|the cluster's key|` + key)
	before := others(admin)
	for _, v := range visits() {
		request := fmt.Sprintf("%s %s %s", v.method, v.url, v.body)
		leaks := func(answer string) bool {
			return strings.Contains(answer, "classified") && !strings.Contains(request, "classified") ||
				strings.Contains(answer, "hush") && !strings.Contains(request, "hush")
		}
		if v.needs == (privilege{}) {
			t.Fatalf("%s declares no privilege", request)
		}
		if status, answer := nobody.pay(v); status != http.StatusUnauthorized && !v.needs.noLogin || leaks(answer) {
			t.Errorf("with no login, %s: %d %.300s", request, status, answer)
		}
		status, answer := mia.pay(v)
		named := v.needs.indices != "" && strings.HasPrefix(v.url, "/hush") && !strings.Contains(v.url, "ignore_unavailable")
		if leaks(answer) || v.needs.cluster != "" && status != http.StatusForbidden || named && status < 300 && strings.Contains(answer, `"hush`) &&
			!strings.Contains(answer, `"error"`) {
			t.Errorf("as a user of other indices, %s: %d %.300s", request, status, answer)
		}
		if v.method != http.MethodGet || v.needs.cluster == "" || v.body != "" || strings.Contains(v.url, "hot_threads") {
			continue
		}
		if status, answer := monitor.pay(v); leaks(answer) {
			t.Errorf("as a monitor, %s: %d %.300s", request, status, answer)
		}
		if _, answer := admin.pay(v); secrets.MatchString(answer) {
			t.Errorf("%s shows a secret: %s", request, secrets.FindString(answer))
		}
	}
	if after := others(admin); after != before {
		t.Errorf("the walk changed what is not the user's\nfrom %s\n  to %s", before, after)
	}
}

func TestARouteWithoutAPrivilegeIsDenied(t *testing.T) {
	n := startCluster(t, 1)[0]
	n.server.Close()
	n.server = n.serve(newServer(n.node, []route{{methods: "GET", paths: "/", endpoint: info}}))
	n.expect("GET /", "", 403, "~declares no privilege")
}
