package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/rest/httpd"
)

// A testNode is a real node behind a real socket.
type testNode struct {
	t      testing.TB
	config node.Config
	node   *node.Node
	server *testServer

	authorization string // sent with each request, unless empty
}

func (n *testNode) start() {
	n.t.Helper()
	var err error
	if n.node, err = node.Start(n.config); err != nil {
		n.t.Fatal(err)
	}
	n.config.Transport = n.node.Self().Transport
	n.server = n.serve(New(n.node))
}

// A testServer is the server that the binary runs, with a client of its own.
type testServer struct {
	*httpd.Server
	Address, URL string
	Client       *http.Client
}

func (n *testNode) serve(handler http.Handler, adjust ...func(*httpd.Server)) *testServer {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		n.t.Fatal(err)
	}
	s := &testServer{Server(n.node, handler, nil), l.Addr().String(), "http://" + l.Addr().String(), &http.Client{Transport: &http.Transport{}}}
	for _, change := range adjust {
		change(s.Server)
	}
	go func() { _ = s.Serve(l) }()
	return s
}

func (s *testServer) Close() { s.Shutdown(context.Background()) }

func (n *testNode) stop() {
	n.server.Close()
	if err := n.node.Close(); err != nil {
		n.t.Error(err)
	}
}

func stopAll(nodes []*testNode) {
	var wg sync.WaitGroup
	for _, n := range nodes {
		wg.Go(n.stop)
	}
	wg.Wait()
}

// startCluster starts nodes named n1, n2 and so on, and waits until each sees them all.
func startCluster(t testing.TB, size int, adjust ...func(*testNode)) (nodes []*testNode) {
	t.Helper()
	var seeds []string
	dir := t.TempDir()
	t.Cleanup(func() { stopAll(nodes) })
	for i := 1; i <= size; i++ {
		n := &testNode{t: t, config: node.Config{
			DataDir: fmt.Sprint(dir, "/", i), Name: fmt.Sprint("n", i), Transport: "127.0.0.1:0",
			Seeds: seeds, BootstrapExpect: size, Logger: slog.New(slog.DiscardHandler),
		}}
		n.config.Snapshots.Roots = []string{dir + "/repo"}
		for _, f := range adjust {
			f(n)
		}
		n.start()
		nodes, seeds = append(nodes, n), append(seeds, n.config.Transport)
	}
	awaitGreen(nodes)
	return nodes
}

func awaitGreen(nodes []*testNode) {
	for _, n := range nodes {
		n.t.Helper()
		n.expect(fmt.Sprint("GET /_cluster/health?wait_for_status=green&wait_for_nodes=", len(nodes)), "", 200, "")
	}
}

// send sends a request such as "GET /", with headers given as names and values in turn.
func (n *testNode) send(request string, body io.Reader, headers ...string) (status int, header http.Header, answer []byte) {
	n.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequest(method, n.server.URL+path, body)
	if err != nil {
		n.t.Fatal(err)
	}
	if n.authorization != "" {
		r.Header.Set("Authorization", n.authorization)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := n.server.Client.Do(r)
	if err != nil {
		n.t.Fatal(err)
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(response.Body); err != nil {
		n.t.Fatal(err)
	}
	return response.StatusCode, response.Header, answer
}

// expect checks an answer's status, and that its body fits want: JSON for fits, or ~ and a regular expression.
func (n *testNode) expect(request, body string, status int, want string, headers ...string) []byte {
	n.t.Helper()
	got, _, answer := n.send(request, strings.NewReader(body), headers...)
	ok := got == status
	if strings.HasPrefix(want, "~") {
		ok = ok && fits(string(answer), want)
	} else if want != "" {
		ok = ok && fits(decode(n.t, answer), decode(n.t, []byte(want)))
	}
	if !ok {
		n.t.Errorf("%s on %s\n got %d %.2000s\nwant %d %s", request, n.config.Name, got, answer, status, want)
	}
	return answer
}

func decode(t testing.TB, text []byte) (v any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil || !json.Valid(text) {
		t.Errorf("not JSON: %s", text)
	}
	return v
}

// fits reports whether got has all that want has. A null stands for a null or absent value, and a string that starts
// with ~ is a regular expression.
func fits(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, ok := got.(map[string]any)
		for key := range want {
			ok = ok && fits(members[key], want[key])
		}
		return ok
	case []any:
		items, ok := got.([]any)
		ok = ok && len(items) == len(want)
		for i := range want {
			ok = ok && fits(items[i], want[i])
		}
		return ok
	case string:
		if pattern, ok := strings.CutPrefix(want, "~"); ok {
			return got != nil && regexp.MustCompile(pattern).MatchString(fmt.Sprint(got))
		}
	}
	return got == want
}
