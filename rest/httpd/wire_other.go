//go:build !linux || race

package httpd

import (
	"io"
	"net"
)

func wireOf(c net.Conn) io.ReadWriter { return c }
