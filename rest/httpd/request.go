package httpd

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	// maxHeaderBytes bounds a request's line and headers.
	maxHeaderBytes = 64 << 10
	// maxDiscarded is how much of a body that its handler left is read, to keep the connection.
	maxDiscarded = 256 << 10
)

type refusal struct {
	status int
	reason string
}

func refusef(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// readRequest reads a request's headers, and makes the checks that http.ReadRequest leaves to a server.
func (c *conn) readRequest() (*http.Request, *refusal) {
	r, err := http.ReadRequest(c.in)
	switch {
	case err != nil && c.head.N <= 0:
		return nil, refusef(http.StatusRequestHeaderFieldsTooLarge, "the request's line and headers are over the limit of %dkb", maxHeaderBytes>>10)
	case err != nil && errors.Is(c.socket.failure, os.ErrDeadlineExceeded):
		return nil, refusef(http.StatusRequestTimeout, "the request's headers took over %s to come", c.server.Stall)
	case err != nil:
		return nil, refusef(http.StatusBadRequest, "the request is not valid HTTP: %.200s", err)
	case r.ProtoMajor != 1:
		return nil, refusef(http.StatusHTTPVersionNotSupported, "%s is not supported; use HTTP/1.1", r.Proto)
	case !httpguts.ValidHostHeader(r.Host) || r.Host == "" && r.ProtoMinor > 0:
		return nil, refusef(http.StatusBadRequest, "the Host header must name a host, but is [%.100s]", r.Host)
	}
	for name := range r.Header { // a proxy might read "Content-Length : 5" otherwise than we do
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, refusef(http.StatusBadRequest, "[%.100s] is not a valid name for a header", name)
		}
	}
	if expect := r.Header.Get("Expect"); expect != "" && !strings.EqualFold(expect, "100-continue") {
		return nil, refusef(http.StatusExpectationFailed, "the Expect header must be 100-continue, but is [%.100s]", expect)
	}
	r.RemoteAddr, r.TLS = c.remote, c.secured
	return r, nil
}

// A body is that of a request. It must keep up LeastPace while it is read, and fails with
// os.ErrDeadlineExceeded if not.
type body struct {
	conn     *conn
	sent     io.Reader
	withheld bool // the client waits to be told to send it
	begun    bool
	err      error
}

// attachBody returns nil if the request has none.
func (c *conn) attachBody(r *http.Request) *body {
	if r.Body == http.NoBody {
		c.watch.allow()
		return nil
	}
	b := &body{conn: c, sent: r.Body, withheld: r.ProtoMinor > 0 && r.Header.Get("Expect") != ""}
	r.Body = b
	return b
}

func (b *body) Read(p []byte) (n int, _ error) {
	if b.err == nil && !b.begun {
		b.begin()
	}
	if b.err != nil {
		return 0, b.err
	}
	if n, b.err = b.sent.Read(p); errors.Is(b.err, io.EOF) {
		b.conn.watch.allow()
	}
	return n, b.err
}

func (b *body) begin() {
	if b.withheld {
		_, b.err = io.WriteString(b.conn.stream, "HTTP/1.1 100 Continue\r\n\r\n")
	}
	b.begun, b.withheld = true, false
	b.conn.socket.pace()
}

func (*body) Close() error { return nil }

// unread reports whether the connection is anywhere but at the start of the next request.
func (b *body) unread() bool { return b != nil && !errors.Is(b.err, io.EOF) }

// discard reads what the handler left, if that is little.
func (b *body) discard(length int64) {
	if b.unread() && !b.withheld && length <= maxDiscarded {
		_, _ = io.CopyN(io.Discard, b, maxDiscarded+1)
	}
}
