package httpd

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// busy is the idleSince of a connection that has a request, or has been dropped.
const busy = 0

// linger is how long a connection that is closing waits for more to read. To close with bytes unread would reset it, and
// the client could lose the answer.
const linger = 500 * time.Millisecond

// A conn is one client's connection. Only drop and dropIfIdle are for other goroutines.
type conn struct {
	server    *Server
	socket    *socket
	stream    net.Conn // socket, or TLS over it
	remote    string
	secured   *tls.ConnectionState
	head      io.LimitedReader // of stream; bounded while headers are read
	in        *bufio.Reader    // of head
	idleSince atomic.Int64     // in nanoseconds since the epoch
	watch     watch
	answer    answer
}

func newConn(s *Server, accepted net.Conn) *conn {
	c := &conn{server: s, socket: newSocket(accepted, s.Stall), remote: accepted.RemoteAddr().String()}
	c.stream, c.watch.conn, c.answer = c.socket, c, answer{conn: c, header: http.Header{}}
	c.idleSince.Store(time.Now().UnixNano())
	return c
}

// drop closes the connection and cancels its request.
func (c *conn) drop() {
	_ = c.socket.Close()
	c.watch.cancelRequest()
}

func (c *conn) dropIfIdle() bool {
	since := c.idleSince.Load()
	if since == busy || !c.idleSince.CompareAndSwap(since, busy) {
		return false
	}
	c.drop()
	return true
}

func (c *conn) turnAway() {
	defer c.drop()
	c.socket.allow(linger)
	if c.secure() {
		c.refuse(http.StatusTooManyRequests,
			fmt.Sprintf("the node has %d busy connections, which is its limit; try again later", c.server.MaxConnections))
	}
}

func (c *conn) serve() {
	defer func() {
		if cause := recover(); cause != nil {
			c.server.Log.Error("a request panicked", "client", c.remote, "cause", cause, "stack", string(debug.Stack()))
		}
		c.drop()
	}()
	c.socket.allow(c.server.Stall)
	if !c.secure() {
		return
	}
	c.head.R, c.in = c.stream, bufio.NewReader(&c.head)
	for patience := c.server.Stall; c.await(patience) && c.exchange(); patience = c.server.Idle {
		c.idleSince.Store(time.Now().UnixNano())
	}
}

// secure shakes hands, if the server has TLS.
func (c *conn) secure() bool {
	if c.server.TLS == nil {
		return true
	}
	secured := tls.Server(c.socket, c.server.TLS)
	err := secured.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		c.refuse(http.StatusBadRequest, "this port speaks HTTPS; begin the URL with https://")
	} else if err == nil {
		c.stream, c.secured = secured, new(secured.ConnectionState())
	} else if !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) {
		c.server.Log.Warn("a TLS handshake failed", "client", c.remote, "error", err)
	}
	return err == nil
}

// await reports whether a request has begun.
func (c *conn) await(patience time.Duration) bool {
	if c.server.stopping.Load() || !c.watch.join(patience) {
		return false
	}
	c.socket.allow(patience)
	c.head.N = maxHeaderBytes - int64(c.in.Buffered())
	for { // some clients end a body with a line break that they do not count
		first, err := c.in.ReadByte()
		if err != nil {
			return false
		}
		if first != '\r' && first != '\n' {
			return c.in.UnreadByte() == nil && c.idleSince.Swap(busy) != busy
		}
	}
}

// exchange answers one request, and reports whether the connection can take another.
func (c *conn) exchange() bool {
	c.socket.allow(c.server.Stall)
	r, refused := c.readRequest()
	if refused != nil {
		c.refuse(refused.status, refused.reason)
		return false
	}
	c.head.N = math.MaxInt64
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	r = r.WithContext(ctx)
	c.watch.begin(cancel)
	defer c.watch.end()
	c.answer.reset(r, c.attachBody(r))
	c.server.Handler.ServeHTTP(&c.answer, r)
	c.answer.finish()
	if c.answer.body.unread() {
		c.hangUp(c.server.Stall) // many clients read nothing until they have sent all
	} else if c.answer.last {
		c.hangUp(0)
	}
	return !c.answer.last
}

// refuse sends the connection's last answer.
func (c *conn) refuse(status int, reason string) {
	c.answer.reset(&http.Request{Close: true}, nil)
	c.server.Refuse(&c.answer, status, reason)
	c.answer.finish()
	c.hangUp(linger)
}

// hangUp tells the client that no more will come. It discards what that still sends, for about patience at most.
func (c *conn) hangUp(patience time.Duration) {
	if secured, ok := c.stream.(*tls.Conn); ok {
		_ = secured.CloseWrite()
	}
	if tcp, ok := c.socket.Conn.(*net.TCPConn); !ok || patience == 0 || tcp.CloseWrite() != nil {
		return
	}
	discarded := make([]byte, 32<<10)
	for end := time.Now().Add(patience); time.Now().Before(end); {
		c.socket.allow(linger)
		if _, err := c.socket.Read(discarded); err != nil {
			return
		}
	}
}
