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

	paced  bool
	credit time.Duration // how far a paced client may yet fall behind

	writeDeadline time.Time
}

func newSocket(c net.Conn, stall time.Duration) *socket {
	return &socket{Conn: c, wire: wireOf(c), stall: stall}
}

// allow gives the client so long from now to send.
func (s *socket) allow(patience time.Duration) { s.due, s.paced = time.Now().Add(patience), false }

// pace holds the client to LeastPace, until allow. Only the time spent in Read counts against it.
func (s *socket) pace() { s.paced, s.credit = true, s.stall }

func (s *socket) Read(p []byte) (int, error) {
	if !s.paced {
		return s.readUntilDue(p)
	}
	s.due = time.Now().Add(s.credit)
	n, err := s.readUntilDue(p)
	s.credit = min(time.Until(s.due)+timeToMove(n), s.stall)
	return n, err
}

func (s *socket) readUntilDue(p []byte) (n int, _ error) {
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
