// Package httpd serves HTTP/1.1, plain or over TLS, to an http.Handler.
//
// net/http parses the requests, but does not run the connections: its server wakes a second thread for every request,
// only to learn whether the client has gone, and that costs as much as a simple search. Here a request is read, handled
// and answered by one goroutine in one write, and only a slow one is watched. Answers are never streamed.
//
// It bounds the number of connections, and drops clients that send or read too slowly. Start reading at conn.go.
package httpd

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// leastIdle is how long a connection must have waited for a request before it makes way for a new one.
const leastIdle = time.Second

// A Server must have all of its fields set, TLS aside, before it serves.
type Server struct {
	Handler http.Handler
	// Refuse answers what does not reach Handler: a malformed request, or a connection too many.
	Refuse func(w http.ResponseWriter, status int, reason string)
	TLS    *tls.Config
	Log    *slog.Logger
	// Connections is told of each that opens and closes.
	Connections interface {
		Enter(int)
		Leave(int)
	}
	// At MaxConnections a new one replaces the longest idle, or else is refused.
	MaxConnections int
	// Stall is how long a client may take over a request's headers, or fall behind LeastPace with a body or an answer.
	Stall time.Duration
	// Idle is how long a connection may wait for its next request.
	Idle time.Duration

	stopping atomic.Bool
	running  sync.WaitGroup

	mu       sync.Mutex
	listener net.Listener
	open     map[*conn]struct{}
}

// Serve answers on l, and closes it. After Shutdown it returns nil.
func (s *Server) Serve(l net.Listener) error {
	defer l.Close()
	s.mu.Lock()
	s.listener, s.open = l, map[*conn]struct{}{}
	s.mu.Unlock()
	for !s.stopping.Load() {
		accepted, err := l.Accept()
		switch {
		case err == nil:
			s.admit(newConn(s, accepted))
		case s.stopping.Load():
		case errors.Is(err, net.ErrClosed):
			return err
		default: // out of files, as a rule
			s.Log.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
	return nil
}

func (s *Server) admit(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stopping.Load():
		c.drop()
	case len(s.open) >= s.MaxConnections && !s.dropIdlest():
		go c.turnAway()
	default:
		s.open[c] = struct{}{}
		s.Connections.Enter(1)
		s.running.Go(func() {
			defer s.forget(c)
			c.serve()
		})
	}
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, c)
	s.Connections.Leave(1)
}

func (s *Server) dropIdlest() bool {
	var idlest *conn
	earliest := time.Now().Add(-leastIdle).UnixNano()
	for c := range s.open {
		if since := c.idleSince.Load(); since != busy && since < earliest {
			idlest, earliest = c, since
		}
	}
	if idlest == nil || !idlest.dropIfIdle() {
		return false
	}
	delete(s.open, idlest)
	return true
}

// Shutdown stops listening, and waits for the requests in progress to be answered. Once ctx ends it cancels them and
// returns without waiting.
func (s *Server) Shutdown(ctx context.Context) {
	s.stopping.Store(true)
	s.mu.Lock()
	if s.listener != nil {
		_ = s.listener.Close()
	}
	for c := range s.open {
		c.dropIfIdle()
	}
	s.mu.Unlock()
	ended := make(chan struct{})
	go func() {
		s.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		for c := range s.open {
			c.drop()
		}
	}
}
