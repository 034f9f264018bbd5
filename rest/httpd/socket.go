package httpd

import (
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// LeastPace is how many bytes a second a client must send or read.
const LeastPace = 16 << 10

func timeToMove(bytes int) time.Duration { return time.Duration(bytes) * time.Second / LeastPace }

// A socket fails when its client is too slow. To move a deadline can wake a thread, so it leaves one that is early in
// place until that passes.
type socket struct {
	net.Conn
	wire  io.ReadWriter
	stall time.Duration

	due          time.Time // for reading
	readDeadline time.Time // no later than due, while it reads
	failure      error     // of the last read

	writeDeadline time.Time
}

func newSocket(c net.Conn, stall time.Duration) *socket {
	return &socket{Conn: c, wire: wireOf(c), stall: stall}
}

// allow gives the client so long from now to send.
func (s *socket) allow(patience time.Duration) { s.due = time.Now().Add(patience) }

// earn gives the client more time for bytes that it has sent.
func (s *socket) earn(bytes int) { s.allow(min(time.Until(s.due)+timeToMove(bytes), s.stall)) }

func (s *socket) Read(p []byte) (n int, _ error) {
	for move := s.readDeadline.IsZero() || s.readDeadline.After(s.due); ; move = true {
		if move {
			s.readDeadline = s.due
			_ = s.SetReadDeadline(s.due) // the read fails too
		}
		n, s.failure = s.wire.Read(p)
		if !errors.Is(s.failure, os.ErrDeadlineExceeded) || !s.readDeadline.Before(s.due) {
			return n, s.failure
		}
	}
}

// Write goes on for as long as the client keeps reading.
func (s *socket) Write(p []byte) (written int, _ error) {
	for {
		if time.Until(s.writeDeadline) < s.stall {
			s.writeDeadline = time.Now().Add(s.stall + s.stall/32)
			_ = s.SetWriteDeadline(s.writeDeadline) // the write fails too
		}
		n, err := s.wire.Write(p[written:])
		if written += n; !errors.Is(err, os.ErrDeadlineExceeded) || timeToMove(n) < s.stall {
			return written, err
		}
	}
}
