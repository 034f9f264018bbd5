package rest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func zipped(t *testing.T, r io.Reader) string {
	var buffer bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	if _, err := io.Copy(w, r); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

// raw sends bytes as they are, which an http.Client would not, and returns the status and body.
func (n *testNode) raw(request string) string {
	conn, err := net.Dial("tcp", n.server.Address)
	if err != nil {
		n.t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, request)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		n.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestBodiesAndHeaders(t *testing.T) {
	n := startCluster(t, 1)[0]
	if _, header, _ := n.send("HEAD /", nil); header.Get("X-Elastic-Product") != "Elasticsearch" || header.Get("Content-Type") != "application/json" {
		t.Errorf("headers: %v", header)
	}
	document := zipped(t, strings.NewReader("\uFEFF{\"n\":1}\r\n"))
	n.expect("PUT /a/_doc/1", document, 201, "", "Content-Encoding", "gzip", "Content-Type", "application/x-www-form-urlencoded")
	n.expect("GET /a/_source/1", "", 200, `{"n":1}`)
	n.expect("PUT /a/_doc/2", document[:len(document)-4], 400, "~failed to read", "Content-Encoding", "gzip")
	n.expect("PUT /a/_doc/2", "{}", 400, "~not gzip", "Content-Encoding", "gzip")
	n.expect("PUT /a/_doc/2", "{}", 415, "~br", "Content-Encoding", "br")
	n.expect("POST /a/_bulk", zipped(t, io.LimitReader(zeros{}, MaxBodyBytes+1)), 413, "~100mb", "Content-Encoding", "gzip")

	for request, want := range map[string]string{
		"POST /_bulk HTTP/1.1\r\nHost: localhost\r\nContent-Length: 104857601\r\n\r\n":                            "413 ", // with no byte of the body sent
		"PUT /a/_doc/书%2F1 HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n": `201 {"_index":"a","_id":"书/1"`,
	} {
		if got := n.raw(request); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s", request, got)
		}
	}

	n.expect("PUT /a/_doc/2", "{}", 403, "~another origin", "Sec-Fetch-Site", "cross-site")
	n.expect("POST /a/_doc/2", "{}", 403, "", "Origin", "http://elsewhere.invalid")
	n.expect("PUT /a/_doc/2", "{}", 201, "", "Origin", n.server.URL)
}

func TestRouting(t *testing.T) {
	n := startCluster(t, 1)[0]
	echo := []route{{"GET", "/_panic", anyUser, endpoint{handle: func(*call) error { panic("on purpose") }}}}
	for _, r := range routes {
		for path := range strings.FieldsSeq(r.paths) {
			echo = append(echo, route{"GET", path, anyUser, endpoint{handle: func(c *call) error { return c.answer([]string{path, c.path.get("index")}) }}})
		}
	}
	n.server.Close()
	n.server = n.serve(newServer(n.node, echo))
	n.expect("GET /_panic", "", 500, `{"error":{"reason":"~on purpose"}}`)

	// Names that share a beginning with a fixed part of some path must still reach their own route.
	for _, index := range []string{"a", "_all", "_", "_s", "_searching", "_cats", "_c", "_cluster2", "_mappingsx"} {
		for _, r := range echo[1:] {
			want := fmt.Sprintf(`[%q,%q]`, r.paths, index)
			if !strings.Contains(r.paths+"/", ":index/") {
				want = fmt.Sprintf(`[%q,""]`, r.paths)
			}
			n.expect("GET "+strings.NewReplacer(":index", index, ":id", "_doc", ":name", "_s", ":metric", "docs").Replace(r.paths), "", 200, want)
		}
	}
}

func FuzzParams(f *testing.F) {
	f.Add("wait_for_nodes=ge(3)&timeout=1s&timeout=-1&pretty&x=%zz")
	f.Add("level=shards&&wait_for_active_shards=all")
	f.Fuzz(func(t *testing.T, query string) {
		c := call{request: httptest.NewRequest(http.MethodGet, "/", nil)}
		c.request.URL.RawQuery = query
		_ = c.readParams(healthParams)
		for _, p := range c.params {
			if check := healthParams[p.name]; check == nil || check(p.name, p.value) != nil {
				t.Errorf("kept %v", p)
			}
		}
		if c.timeouts().Nodes <= 0 {
			t.Errorf("the timeout is %v", c.timeouts().Nodes)
		}
	})
}

func TestErrorTypeFollowsTheClient(t *testing.T) {
	n := startCluster(t, 1)[0]
	n.expect("PUT /typed", `{"mappings":{"properties":{"n":{"type":"long"}}}}`, 200, "")
	const vendor = "application/vnd.elasticsearch+json; compatible-with="
	for _, c := range []struct{ header, value, want string }{
		{"Accept", "application/json", "mapper"}, {"Accept", vendor + "7", "mapper"},
		{"Accept", vendor + "8", "document"}, {"Content-Type", vendor + "9", "document"},
	} {
		want := `{"error":{"type":"` + c.want + `_parsing_exception"}}`
		n.expect("PUT /typed/_doc/1", `{"n":"x"}`, 400, want, c.header, c.value)
		n.expect("POST /typed/_bulk", "{\"index\":{}}\n{\"n\":\"x\"}\n", 200, `{"items":[{"index":`+want+`}]}`, c.header, c.value)
	}
}
