package httpd

import (
	"context"
	"sync"
	"time"
)

const (
	// watchAfter is the longest that a request runs before it would notice that its client has gone.
	watchAfter = 20 * time.Millisecond
	forever    = 100 * 365 * 24 * time.Hour
)

// A watch cancels a request whose client has gone. It learns that by reading the first byte of the next request, which
// it may do once this one's body is read. Its timer is not stopped between requests, so a quick one sets none.
type watch struct {
	conn *conn

	mu      sync.Mutex
	cancel  context.CancelFunc // of the request in progress
	allowed bool               // that request is read
	timed   bool               // look is due
	reading chan error         // not nil from when it takes the connection's reader, until join
}

func (w *watch) begin(cancel context.CancelFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancel = cancel
}

// allow gives up the connection's reader until join.
func (w *watch) allow() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.allowed = true; !w.timed {
		w.timed = true
		time.AfterFunc(watchAfter, w.look)
	}
}

func (w *watch) look() {
	w.mu.Lock()
	if w.timed = false; !w.allowed {
		w.mu.Unlock()
		return
	}
	reading := make(chan error, 1)
	w.reading, w.allowed = reading, false
	w.mu.Unlock()
	w.conn.socket.allow(forever)
	_, err := w.conn.in.Peek(1)
	if err != nil {
		w.cancelRequest()
	}
	reading <- err
}

func (w *watch) cancelRequest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
}

func (w *watch) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancel, w.allowed = nil, false
}

// join takes the connection's reader back after end. It reports false if the client has gone, or sent nothing in time.
func (w *watch) join(patience time.Duration) bool {
	reading := w.reading
	if reading == nil {
		return true
	}
	w.reading = nil
	select {
	case err := <-reading:
		return err == nil
	case <-time.After(patience):
		return false
	}
}
