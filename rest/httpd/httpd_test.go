package httpd

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

type tally struct{ atomic.Int64 }

func (t *tally) Enter(n int) { t.Add(int64(n)) }
func (t *tally) Leave(n int) { t.Add(-int64(n)) }

type fixture struct {
	*Server
	t              testing.TB
	address        string
	trust          *tls.Config
	open           tally
	waiting, ended chan struct{} // told by /wait
	release        chan struct{}
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/echo":
		if _, err := io.Copy(w, r.Body); err != nil {
			panic(err)
		}
	case "/sized":
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Length", r.URL.RawQuery)
		_, _ = w.Write(digits(min(max(size, 0), 8<<20)))
	case "/unchanged":
		w.WriteHeader(http.StatusNotModified)
	case "/header":
		w.Header().Set("X-Sent", r.URL.Query().Get("value"))
	case "/wait":
		_, _ = io.Copy(io.Discard, r.Body)
		f.waiting <- struct{}{}
		select {
		case <-r.Context().Done():
			f.ended <- struct{}{}
		case <-f.release:
			_, _ = io.WriteString(w, "released")
		}
	case "/slow":
		time.Sleep(3 * watchAfter)
		_, _ = fmt.Fprint(w, r.Context().Err())
	case "/pausing":
		size, _ := r.Body.Read(make([]byte, 1))
		f.waiting <- struct{}{}
		time.Sleep(f.Stall + f.Stall/4)
		rest, err := io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, size+int(rest), err)
	case "/whole":
		size, err := io.ReadFull(r.Body, make([]byte, 1<<20))
		_, _ = fmt.Fprint(w, size, err)
	case "/panic":
		panic("in a handler")
	default:
		_, _ = io.WriteString(w, "ignored")
	}
}

func digits(size int) []byte { return bytes.Repeat([]byte("0123456789"), size/10+1)[:size] }

func start(t testing.TB, adjust ...func(*fixture)) *fixture {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, address: l.Addr().String(), waiting: make(chan struct{}, 9), ended: make(chan struct{}, 9), release: make(chan struct{})}
	f.Server = &Server{
		Handler: f, Refuse: func(w http.ResponseWriter, status int, reason string) { http.Error(w, reason, status) },
		Log: slog.New(slog.DiscardHandler), Connections: &f.open, MaxConnections: 100, Stall: time.Minute, Idle: time.Minute,
	}
	for _, change := range adjust {
		change(f)
	}
	served := make(chan error)
	go func() { served <- f.Serve(l) }()
	t.Cleanup(func() {
		f.Shutdown(context.Background())
		if err := <-served; err != nil || f.open.Load() != 0 {
			t.Errorf("ended with %v and %d connections", err, f.open.Load())
		}
	})
	return f
}

func secured(f *fixture) {
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	defer lender.Close()
	f.TLS = &tls.Config{Certificates: lender.TLS.Certificates}
	f.trust = lender.Client().Transport.(*http.Transport).TLSClientConfig
}

// both runs a test on a plain server and on one with TLS.
func both(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("plain", func(t *testing.T) { test(t, start(t)) })
	t.Run("tls", func(t *testing.T) { test(t, start(t, secured)) })
}

type client struct {
	net.Conn
	t  testing.TB
	in *bufio.Reader
}

func (f *fixture) dial(text string) *client {
	c, err := net.Dial("tcp", f.address)
	if err != nil {
		f.t.Fatal(err)
	}
	_ = c.SetDeadline(time.Now().Add(30 * time.Second))
	if f.trust != nil {
		c = tls.Client(c, &tls.Config{RootCAs: f.trust.RootCAs, ServerName: "127.0.0.1"})
	}
	f.t.Cleanup(func() { c.Close() })
	return (&client{c, f.t, bufio.NewReader(c)}).send(text)
}

func (c *client) send(text string) *client {
	_, _ = io.WriteString(c, text)
	return c
}

// expect reads an answer, whose status, sorted headers and body must each hold their part of want: "200|Connection: close|text".
func (c *client) expect(want string) *client {
	c.t.Helper()
	r, err := http.ReadResponse(c.in, nil)
	if err != nil {
		c.t.Fatalf("want %.100q, got %v", want, err)
	}
	defer r.Body.Close()
	var headers strings.Builder
	_ = r.Header.Write(&headers)
	body, err := io.ReadAll(r.Body)
	got := []string{r.Status, headers.String() + map[bool]string{true: "closing", false: "staying"}[r.Close], string(body)}
	for i, part := range strings.Split(want, "|") {
		if err != nil || !strings.Contains(got[i], part) {
			c.t.Fatalf("want %.100q, got %.200q, %v", want, got, err)
		}
	}
	return c
}

func (c *client) expectEnd() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.in); len(rest) > 0 || err != nil {
		c.t.Fatalf("want the connection's end, got %.100q, %v", rest, err)
	}
}

func request(line, body string, headers ...string) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n%s\r\n%s", line, len(body), strings.Join(append(headers, ""), "\r\n"), body)
}

func TestEverySizeGoesBothWaysOnOneConnection(t *testing.T) {
	both(t, func(_ *testing.T, f *fixture) {
		c := f.dial("")
		for _, size := range []int{0, 1, 4096, maxGathered, maxGathered + 1, 5 << 20, 10} {
			text := string(digits(size))
			want := fmt.Sprintf("200|Content-Length: %d\r|%s", size, text)
			c.send(request("POST /echo", text)).expect(want).send(request(fmt.Sprint("GET /sized?", size), "")).expect(want)
		}
	})
}

func TestRequestsSentTogetherAreAnsweredInOrder(t *testing.T) {
	both(t, func(_ *testing.T, f *fixture) {
		chunked := "POST /echo HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2\r\ntw\r\n1\r\no\r\n0\r\nTrailer: x\r\n\r\n"
		f.dial(request("POST /echo", "one") + "\r\n" + request("GET /slow", "") + chunked + request("POST /", request("GET /panic", "")) +
			request("GET /unchanged", "") + request("POST /echo", "last", "Connection: close")).
			expect("200||one").expect("200||<nil>").expect("200||two").expect("200|staying|ignored").expect("304").expect("200|closing|last").expectEnd()
	})
}

func TestASlowRequestLeavesItsConnectionUsable(t *testing.T) {
	both(t, func(_ *testing.T, f *fixture) {
		c := f.dial("")
		for range 3 {
			c.send(request("GET /slow", "")).expect("200||<nil>").send(request("POST /echo", "next")).expect("200||next")
		}
	})
}

func TestHeadHasALengthAndNoBody(t *testing.T) {
	got, _ := io.ReadAll(start(t).dial(request("HEAD /sized?7", "") + request("HEAD /", "", "Connection: close")))
	if want := "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nHTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 7\r\n\r\n"; string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestOldClientsStayOnlyIfTheyAsk(t *testing.T) {
	start(t).dial("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").expect("200|Connection: keep-alive").
		send("GET / HTTP/1.0\r\n\r\n").expect("200|closing").expectEnd()
}

func TestABodyIsInvitedOnlyWhenItIsRead(t *testing.T) {
	f := start(t)
	head := func(path string) string {
		return strings.TrimSuffix(request("POST "+path, "body", "Expect: 100-Continue"), "body")
	}
	f.dial(head("/echo")).expect("100").send("body").expect("200|staying|body")
	f.dial(head("/")).expect("200|closing|ignored").expectEnd()
}

func TestALargeUnreadBodyEndsTheConnectionAfterTheAnswer(t *testing.T) {
	both(t, func(_ *testing.T, f *fixture) {
		f.dial(request("POST /", string(digits(4*maxDiscarded)))).expect("200|closing|ignored").expectEnd()
	})
}

// drip sends a megabyte in the course of a second.
func (c *client) drip() *client {
	c.t.Helper()
	for range 64 {
		time.Sleep(time.Second / 64)
		if _, err := c.Write(digits(16 << 10)); err != nil {
			c.t.Fatal(err)
		}
	}
	return c
}

func TestAClientThatReadsOnlyAfterSendingGetsAnEarlyAnswer(t *testing.T) {
	both(t, func(_ *testing.T, f *fixture) {
		f.dial("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1048576\r\n\r\n").drip().expect("200|closing|ignored").expectEnd()
	})
}

func TestOneLongChunkNeedOnlyKeepThePace(t *testing.T) {
	f := start(t, func(f *fixture) { f.Stall = 700 * time.Millisecond })
	f.dial("POST /whole HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n100000\r\n").drip().
		send("\r\n0\r\n\r\n").expect("200|staying|1048576 <nil>")
}

func TestAHandlersPauseDoesNotCountAgainstTheBody(t *testing.T) {
	f := start(t, func(f *fixture) { f.Stall = 700 * time.Millisecond })
	c := f.dial(strings.TrimSuffix(request("POST /pausing", "body"), "ody"))
	<-f.waiting
	c.send("ody").expect("200|staying|4 <nil>")
}

func TestAnEmptyExpectHeaderAsksForNothing(t *testing.T) {
	start(t).dial(request("POST /echo", "body", "Expect:")).expect("200|staying|body")
}

func TestAHeaderCannotSplitAnAnswer(t *testing.T) {
	start(t).dial(request("GET /header?value=a%0d%0aX-Other:+b", "")).expect("200|X-Sent: a  X-Other: b\r")
}

func TestMalformedRequestsAreRefusedWithTheCause(t *testing.T) {
	f := start(t)
	for text, want := range map[string]string{
		"hello\r\n\r\n":                                      "400||malformed HTTP request",
		"GET /%zz HTTP/1.1\r\nHost: a\r\n\r\n":               "400||invalid URL escape",
		"GET / HTTP/1.1\r\n\r\n":                             "400||Host",
		"GET / HTTP/1.1\r\nHost: a b\r\n\r\n":                "400||Host",
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n":                   "505||use HTTP/1.1",
		request("GET /", "", "Host: b"):                      "400||Host",
		request("POST /", "x", "Content-Length: 2"):          "400||Content-Length",
		request("POST /", "", "Transfer-Encoding : chunked"): "400||[Transfer-Encoding ]",
		request("POST /", "", "Transfer-Encoding: gzip"):     "400||transfer encoding",
		request("GET /", "", "X: a\x00b"):                    "400||malformed MIME header",
		request("GET /", "", "Expect: more"):                 "417||[more]",
		request("GET /"+strings.Repeat("a", 1<<20), ""):      "431||64kb",
	} {
		f.dial(text).expect(want).expectEnd()
	}
	f.dial(request("GET /"+strings.Repeat("a", maxHeaderBytes-100), "")).expect("200")
}

func TestPlainTextToATLSPortIsToldSo(t *testing.T) {
	f := start(t, secured)
	f.trust = nil
	f.dial(request("GET /", "")).expect("400||https://").expectEnd()
}

func TestHangingUpCancelsTheRequest(t *testing.T) {
	both(t, func(_ *testing.T, f *fixture) {
		for _, body := range []string{"", "some"} {
			c := f.dial(request("GET /", "")).expect("200").send(request("POST /wait", body))
			<-f.waiting
			c.Close()
			<-f.ended
		}
	})
}

func TestOnlyIdleTimeEndsAConnection(t *testing.T) {
	const stall = 300 * time.Millisecond
	f := start(t, func(f *fixture) { f.Stall, f.Idle = stall, 5*stall })
	waiting, idle, silent := f.dial(request("GET /wait", "")), f.dial(request("GET /", "")).expect("200"), f.dial("")
	silent.expectEnd()
	time.Sleep(stall / 2)
	idle.send(request("GET /", "")).expect("200").expectEnd()
	close(f.release)
	waiting.expect("200||released").expectEnd()
}

func TestAPanicEndsOnlyItsConnection(t *testing.T) {
	f := start(t)
	f.dial(request("GET /panic", "")).expectEnd()
	f.dial(request("GET /", "")).expect("200")
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	f := start(t)
	idle, waiting := f.dial(request("GET /slow", "")).expect("200"), f.dial(request("GET /wait", ""))
	<-f.waiting
	go f.Shutdown(context.Background())
	idle.expectEnd()
	close(f.release)
	waiting.expect("200|closing|released").expectEnd()
}

func TestShutdownCancelsWhatOutlastsIt(t *testing.T) {
	f := start(t)
	waiting := f.dial(request("GET /wait", ""))
	<-f.waiting
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	f.Shutdown(ctx)
	<-f.ended
	waiting.expectEnd()
}

// Whatever a client sends, it gets whole answers and then the connection's end.
func FuzzConnection(f *testing.F) {
	f.Add(request("POST /echo", "one") + request("GET /sized?10", "", "Expect: 100-continue") + "GET / HTTP/1.0\r\n\r\n")
	f.Add("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n\r\nGET")
	address := start(f).address
	f.Fuzz(func(t *testing.T, text string) {
		c := (&fixture{t: t, address: address}).dial(strings.NewReplacer("HEAD", "GET", "wait", "").Replace(text))
		_ = c.Conn.(*net.TCPConn).CloseWrite()
		for _, err := c.in.Peek(1); err == nil; _, err = c.in.Peek(1) {
			c.expect("")
		}
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	f := start(b)
	standard := httptest.NewServer(f)
	defer standard.Close()
	for name, url := range map[string]string{"httpd": "http://" + f.address, "standard": standard.URL} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r, err := http.Get(url + "/sized?6000")
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, r.Body)
				r.Body.Close()
			}
		})
	}
}
