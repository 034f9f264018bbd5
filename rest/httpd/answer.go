package httpd

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
	"sync"
)

// maxGathered is the largest body that is copied behind its headers; beyond it a second write costs less.
const maxGathered = 64 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// An answer is an http.ResponseWriter. A Write of all that Content-Length declares is sent at once, and anything else
// when the handler returns.
type answer struct {
	conn    *conn
	request *http.Request
	body    *body // of the request
	header  http.Header
	status  int
	held    []byte
	sent    bool
	last    bool // the connection ends with it
}

func (a *answer) reset(r *http.Request, b *body) {
	clear(a.header)
	*a = answer{conn: a.conn, header: a.header, request: r, body: b}
}

func (a *answer) Header() http.Header { return a.header }

func (a *answer) WriteHeader(status int) { a.status = cmp.Or(a.status, status) }

func (a *answer) Write(p []byte) (int, error) {
	a.WriteHeader(http.StatusOK)
	switch {
	case a.sent:
		return 0, http.ErrContentLength
	case len(a.held) == 0 && a.declares(len(p)):
		return len(p), a.send(p)
	}
	a.held = append(a.held, p...)
	return len(p), nil
}

func (a *answer) declares(length int) bool {
	declared := a.header["Content-Length"]
	return len(declared) == 1 && declared[0] == strconv.Itoa(length)
}

// finish sends what is not yet sent, and lets go of the request.
func (a *answer) finish() {
	if a.WriteHeader(http.StatusOK); !a.sent {
		if a.request.Method != http.MethodHead || len(a.held) > 0 {
			a.header.Set("Content-Length", strconv.Itoa(len(a.held)))
		}
		_ = a.send(a.held) // fails only when the client has gone
	}
	a.request, a.held = nil, nil
}

func (a *answer) send(content []byte) error {
	r := a.request
	a.body.discard(r.ContentLength)
	a.sent, a.last = true, r.Close || a.body.unread() || a.conn.server.stopping.Load()
	if a.last {
		a.header.Set("Connection", "close")
	} else if r.ProtoMinor == 0 {
		a.header.Set("Connection", "keep-alive")
	}
	if a.status == http.StatusNoContent || a.status == http.StatusNotModified {
		a.header.Del("Content-Length")
		content = nil
	} else if r.Method == http.MethodHead {
		content = nil
	}
	out := buffers.Get().(*bytes.Buffer)
	out.Reset()
	line := strconv.AppendInt(append(out.AvailableBuffer(), "HTTP/1.1 "...), int64(a.status), 10)
	out.Write(append(append(append(line, ' '), http.StatusText(a.status)...), "\r\n"...))
	_ = a.header.Write(out) // a Buffer takes everything
	out.WriteString("\r\n")
	if len(content) <= maxGathered {
		out.Write(content)
		content = nil
	}
	_, err := a.conn.stream.Write(out.Bytes())
	if buffers.Put(out); err == nil && content != nil {
		_, err = a.conn.stream.Write(content)
	}
	a.last = a.last || err != nil
	return err
}
