package rest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/sinan-search/sinan/node"
)

// basic returns the Authorization of a user whose password is the name and "-password".
func basic(user string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+user+"-password"))
}

// as returns the node as seen by one who sends an Authorization.
func (n *testNode) as(authorization string) *testNode {
	seen := *n
	seen.authorization = authorization
	return &seen
}

// startGuarded starts a cluster with login and a key, plays setup.txt, and returns the nodes as the admin sees them.
func startGuarded(t testing.TB, size int) []*testNode {
	nodes := startCluster(t, size, func(n *testNode) {
		n.config.Security, n.authorization = node.Security{AdminPassword: "admin-password", ClusterKey: "the cluster's key"}, basic("admin")
	})
	playSteps(t, nodes, readScript(t, "testdata/login/setup.txt"))
	return nodes
}

// field returns a string member of an answer.
func field(answer []byte, key string) string {
	var members map[string]any
	_ = json.Unmarshal(answer, &members)
	return fmt.Sprint(members[key])
}

func TestLogin(t *testing.T) {
	t.Parallel()
	nodes := startGuarded(t, 2)
	for _, step := range []struct {
		name string
		run  func(t *testing.T, first, second *testNode)
	}{{"paging", pagingIsTheOwners}, {"tasks", tasksAreTheOwners}, {"keys", apiKeys}, {"sessions", sessions}} {
		t.Run(step.name, func(t *testing.T) {
			first, second := *nodes[0], *nodes[1]
			first.t, second.t = t, t
			step.run(t, &first, &second)
		})
	}
	t.Run("roles", func(t *testing.T) { playSteps(t, nodes, readScript(t, "testdata/login/roles.txt")) })
}

func TestRolesHoldInOtherFeatures(t *testing.T) {
	t.Parallel()
	nodes := startGuarded(t, 2)
	playSteps(t, nodes, readScript(t, "testdata/login/features.txt"))

	admin := nodes[0].as(basic("admin"))
	admin.expect("PUT /_limits/each", `{"match":{"actions":"search"},"per":"index","rate":10,"period":"366d"}`, 200, "")
	admin.expect("GET /hush,mine/_count", "", 200, "")
	admin.expect("GET /_limits", "", 200, `{"limits":{"each":{"use":[{"key":"hush"},{"key":"mine"}]}}}`)
	admin.as(basic("max")).expect("GET /_limits", "", 200, `{"limits":{"each":{"use":[{"key":"mine"}]}}}`)
}

func pagingIsTheOwners(t *testing.T, admin, second *testNode) {
	mia, other := second.as(basic("mia")), second.as(basic("max"))
	scroll := fmt.Sprintf(`{"scroll_id":%q}`, field(admin.as(basic("mia")).expect("POST /mine/_search?scroll=1m&size=1", "", 200, ""), "_scroll_id"))
	other.expect("POST /_search/scroll", scroll, 404, "")
	other.expect("DELETE /_search/scroll", scroll, 404, "")
	other.expect("DELETE /_search/scroll/_all", "", 200, `{"num_freed":0}`)
	mia.expect("POST /_search/scroll", scroll, 200, `{"hits":{"hits":[{"_id":"2"}]}}`)
	mia.expect("DELETE /_search/scroll", scroll, 200, `{"num_freed":1}`)

	admin.expect("PUT /hush/_alias/mine-none", `{"filter":{"term":{"tag":"z"}}}`, 200, "")
	id := field(mia.expect("POST /mine-none/_pit?keep_alive=1m", "", 200, ""), "id")
	search := func(id string) string { return fmt.Sprintf(`{"pit":{"id":%q}}`, id) }
	mia.expect("POST /_search", search(id), 200, `{"hits":{"total":{"value":0}}}`)
	other.expect("POST /_search", search(id), 404, "")
	other.expect("GET /_search/point_in_time/_all", "", 200, `{"pits":[]}`)
	other.expect("DELETE /_pit", fmt.Sprintf(`{"id":%q}`, id), 404, "")
	var parts []any
	raw, _ := base64.RawURLEncoding.DecodeString(id)
	if err := cbor.Unmarshal(raw, &parts); err != nil {
		t.Fatal(err)
	}
	parts[3] = nil // the alias's filter
	raw, _ = cbor.Marshal(parts)
	mia.expect("POST /_search", search(base64.RawURLEncoding.EncodeToString(raw)), 404, "")
	admin.expect("DELETE /hush/_alias/mine-none", "", 200, "")
	mia.expect("POST /_search", search(id), 403, "")
}

func tasksAreTheOwners(_ *testing.T, admin, second *testNode) {
	mia, other := second.as(basic("mia")), second.as(basic("max"))
	task := field(admin.expect("POST /hush,mine/_update_by_query?wait_for_completion=false&scroll_size=1&requests_per_second=0.001",
		`{"script":"ctx.op='noop'"}`, 200, ""), "task")
	other.expect("GET /_tasks?detailed&group_by=none&actions=*byquery", "", 200, `{"tasks":[{"owner":"admin","description":""}]}`)
	other.expect("GET /_tasks/"+task, "", 403, "")
	other.expect("POST /_tasks/"+task+"/_cancel", "", 403, "")
	admin.expect("POST /_tasks/"+task+"/_cancel?wait_for_completion", "", 200, "")
	other.expect("GET /_tasks/"+task, "", 403, "")

	task = field(mia.expect("POST /_reindex?wait_for_completion=false",
		`{"source":{"index":"mine"},"dest":{"index":"mine-x"},"script":"ctx._index='hush'"}`, 200, ""), "task")
	admin.as(basic("mia")).expect("GET /_tasks/"+task+"?wait_for_completion", "", 200, `{"response":{"failures":[{"status":403},{"status":403}]}}`)
}

func apiKeys(_ *testing.T, admin, second *testNode) {
	admin.expect("PUT /_security/role/keys", `{"cluster":["manage_own_api_key"],"indices":[{"names":"mine*","privileges":["read","write"]}]}`, 200, "")
	admin.expect("PUT /_security/user/kim", `{"password":"kim-password","roles":["keys"]}`, 200, "")
	kim := admin.as(basic("kim"))
	create := func(by *testNode, body string) (*testNode, string) {
		made := by.expect("POST /_security/api_key", body, 200, "")
		return second.as("ApiKey " + field(made, "encoded")), field(made, "id")
	}
	whole, wholeID := create(kim, `{"name":"whole"}`)
	reader, _ := create(kim, `{"name":"reader","expiration":"1d","role_descriptors":{"r":{"cluster":["all"],"index":[{"names":"*","privileges":"read"}]}}}`)
	expired, _ := create(kim, `{"name":"expired","expiration":"0s"}`)
	admins, adminsID := create(admin, `{"name":"admin's","role_descriptors":{"r":{"indices":[{"names":"*","privileges":"read"}]}}}`)

	expired.expect("GET /", "", 401, "")
	second.as("ApiKey "+base64.StdEncoding.EncodeToString([]byte(wholeID+":guess"))).expect("GET /", "", 401, "")
	whole.expect("GET /_security/_authenticate", "", 200, `{"username":"kim","authentication_type":"api_key","api_key":{"name":"whole"}}`)
	whole.expect("DELETE /mine/_doc/absent", "", 404, "")
	whole.expect("POST /_security/api_key", `{"name":"child"}`, 400, "")
	whole.expect("PUT /_security/user/_password", `{"password":"taken over"}`, 403, "")
	whole.expect("GET /_security/api_key", "", 200, `{"api_keys":[{"name":"whole"}]}`)
	reader.expect("GET /mine/_count", "", 200, "")
	reader.expect("DELETE /mine/_doc/absent", "", 403, "")
	reader.expect("GET /hush/_count", "", 403, "")
	reader.expect("GET /_cluster/health", "", 403, "")
	admins.expect("GET /hush/_count", "", 200, "")
	admins.expect("GET /.tasks/_count", "", 403, "")
	admins.expect("DELETE /hush", "", 403, "")

	// A key loses what its owner loses, and does not gain what its owner gains.
	admin.expect("PUT /_security/role/keys", `{"cluster":["manage_own_api_key"],"indices":[{"names":["mine*","hush"],"privileges":"read"}]}`, 200, "")
	whole.expect("DELETE /mine/_doc/absent", "", 403, "")
	whole.expect("GET /hush/_count", "", 403, "")

	kim.expect("GET /_security/api_key?active_only", "", 200, `{"api_keys":[{"name":"whole","hash":null},{"name":"reader","expiration":"~."}]}`)
	kim.expect("GET /_security/api_key?username=admin", "", 403, "")
	kim.expect("DELETE /_security/api_key", fmt.Sprintf(`{"ids":[%q,%q]}`, wholeID, adminsID), 200, fmt.Sprintf(`{"invalidated_api_keys":[%q]}`, wholeID))
	whole.expect("GET /", "", 401, "")
	admin.expect("DELETE /_security/user/kim", "", 200, "")
	admin.expect("PUT /_security/user/kim", `{"password":"kim-password","roles":["keys"]}`, 200, "")
	reader.expect("GET /", "", 401, "")
}

func sessions(t *testing.T, admin, second *testNode) {
	nobody := second.as("")
	for script, want := range map[string]bool{"X-Requested-With": false, "X-Other": true} {
		if status, header, _ := nobody.send("GET /", nil, script, "1"); status != 401 || strings.HasPrefix(header.Get("WWW-Authenticate"), "Basic") != want {
			t.Error(script, status, header)
		}
	}
	nobody.expect("POST /_security/session", `{"username":"mia","password":"a guess"}`, 401, "")
	nobody.expect("POST /_security/session", strings.Repeat(" ", maxOpenBody+1), 413, "")
	open := func() string {
		_, header, _ := admin.as("").send("POST /_security/session", strings.NewReader(`{"username":"mia","password":"mia-password"}`))
		cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
		if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode {
			t.Fatal(header, err)
		}
		return cookie.Name + "=" + cookie.Value
	}
	one, two := open(), open()
	nobody.expect("GET /mine/_count", "", 200, "", "Cookie", one)
	nobody.expect("GET /hush/_count", "", 403, "", "Cookie", one)
	nobody.expect("GET /mine/_count", "", 403, "~another origin", "Cookie", one, "Sec-Fetch-Site", "same-site")
	nobody.expect("GET /", "", 401, "", "Cookie", one+"x")
	nobody.expect("DELETE /_security/session", "", 200, "", "Cookie", one)
	nobody.expect("GET /", "", 401, "", "Cookie", one)
	nobody.expect("GET /", "", 200, "", "Cookie", two)
	admin.expect("PUT /_security/user/mia/_password", `{"password":"mia-password"}`, 200, "")
	nobody.expect("GET /", "", 401, "", "Cookie", two)
}

func TestWithoutLoginOtherSitesAreRefused(t *testing.T) {
	n := startCluster(t, 1, func(n *testNode) { n.config.Security.Hosts = []string{"*.lan.test"} })[0]
	for host, want := range map[string]int{
		"localhost:9200": 200, "LOCALHOST.": 200, "127.0.0.1": 200, "[::1]:9200": 200, "a.lan.test:1": 200,
		"rebound.test:9200": 403, "localhost.rebound.test": 403, "127.0.0.1.rebound.test": 403,
	} {
		w := httptest.NewRecorder()
		if n.server.Handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://"+host+"/_search", nil)); w.Code != want {
			t.Error(host, w.Code, w.Body)
		}
	}
	n.expect("GET /_search", "", 403, "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "image")
	n.expect("GET /_search", "", 200, "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	n.expect("POST /_search", "", 403, "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	n.expect("GET /_security/_authenticate", "", 200, `{"authentication_type":"anonymous"}`)
	n.expect("PUT /_security/role/a", "{}", 400, "~SINAN_ADMIN_PASSWORD")
}

// BenchmarkLogin times a small search through the handler, and its admission alone, with no login and with each sort of credential.
func BenchmarkLogin(b *testing.B) {
	open, guarded := startCluster(b, 1)[0], startGuarded(b, 1)[0]
	open.expect("POST /_bulk?refresh", "{\"index\":{\"_index\":\"mine\"}}\n{\"tag\":\"a\"}\n{\"index\":{\"_index\":\"mine\"}}\n{\"tag\":\"b\"}\n", 200, "")
	key := "ApiKey " + field(guarded.expect("POST /_security/api_key", `{"name":"k"}`, 200, ""), "encoded")
	ruled := startGuarded(b, 1)[0]
	for _, per := range []string{"user", "address", "index"} {
		ruled.expect("PUT /_limits/"+per, `{"match":{"indices":"min*"},"per":"`+per+`","rate":1e9}`, 200, "")
	}
	for _, c := range []struct {
		name string
		n    *testNode
	}{{"none", open}, {"admin", guarded}, {"user", guarded.as(basic("mia"))}, {"key", guarded.as(key)}, {"rules", ruled.as(basic("mia"))}} {
		c.n.expect("GET /mine/_search?q=tag:a", "", 200, "")
		r, w := httptest.NewRequest(http.MethodGet, "http://localhost/mine/_search?q=tag:a", nil), discard{http.Header{}}
		r.Header.Set("Authorization", c.n.authorization)
		s := c.n.server.Handler.(*server)
		b.Run("search/"+c.name, func(b *testing.B) {
			for b.Loop() {
				s.ServeHTTP(w, r)
			}
		})
		b.Run("admit/"+c.name, func(b *testing.B) {
			for b.Loop() {
				each := call{node: s.node, request: r}
				if s.admit(&each, onIndices("read")) != nil || !each.caller().CanOn("read", "mine") {
					b.Fatal("refused")
				}
			}
		})
	}
}
