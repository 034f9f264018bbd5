//go:build !race

package httpd

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// A wire makes short reads and writes, which never block, without telling the runtime. Told, that would wake its
// monitor thread for each request that finds the process idle. The race detector needs telling.
type wire struct {
	net.Conn
	raw         syscall.RawConn
	read, write transfer
}

func wireOf(c net.Conn) io.ReadWriter {
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return c
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return c
	}
	w := &wire{Conn: c, raw: raw, read: transfer{call: syscall.SYS_READ}, write: transfer{call: syscall.SYS_WRITE}}
	w.read.try, w.write.try = w.read.attempt, w.write.attempt
	return w
}

// A transfer is one system call's arguments and results.
type transfer struct {
	call  uintptr
	try   func(fd uintptr) bool // attempt, bound once
	bytes []byte
	moved int
	errno syscall.Errno
}

func (t *transfer) attempt(fd uintptr) (done bool) {
	moved, _, errno := syscall.RawSyscall(t.call, fd, uintptr(unsafe.Pointer(&t.bytes[0])), uintptr(len(t.bytes)))
	t.moved, t.errno = int(moved), errno
	return errno != syscall.EAGAIN
}

// run waits until some of p can be moved. It returns 0 if the net package has to make the call: for a long one, or to
// word an error.
func (t *transfer) run(when func(func(uintptr) bool) error, p []byte) (int, error) {
	if len(p) == 0 || len(p) > maxGathered {
		return 0, nil
	}
	t.bytes = p
	err := when(t.try)
	if t.bytes = nil; err != nil || t.errno != 0 {
		return 0, err
	}
	return t.moved, nil
}

func (w *wire) Read(p []byte) (int, error) {
	if n, err := w.read.run(w.raw.Read, p); n > 0 || err != nil {
		return n, err
	}
	return w.Conn.Read(p)
}

func (w *wire) Write(p []byte) (int, error) {
	n, err := w.write.run(w.raw.Write, p)
	if n == len(p) || err != nil {
		return n, err
	}
	more, err := w.Conn.Write(p[n:])
	return n + more, err
}
