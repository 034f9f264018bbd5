package rest

import (
	"crypto/tls"
	"net/http"
	"syscall"
	"time"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/rest/httpd"
)

const (
	maxConnections = 10_000
	// memoryPerConnection is how much of the node's memory allows for one: a few times what it may hold uncounted.
	memoryPerConnection = 256 << 10
)

// Server returns a server with the node's limits, for the handler that New returns or one that stands before it.
// With https, which may be nil, it serves HTTPS.
func Server(n *node.Node, handler http.Handler, https *tls.Config) *httpd.Server {
	return &httpd.Server{
		Handler: handler, Refuse: refuse, TLS: https, Log: n.Logger(),
		Connections: &n.Meters().Connections, MaxConnections: connectionLimit(),
		Stall: 30 * time.Second,
		Idle:  time.Hour, // clients' pools expect a connection to stay open
	}
}

// connectionLimit leaves half of the process's files to its shards.
func connectionLimit() int {
	limit := uint64(min(maxConnections, memory.Total()/memoryPerConnection))
	if files := new(syscall.Rlimit); syscall.Getrlimit(syscall.RLIMIT_NOFILE, files) == nil {
		limit = min(limit, files.Cur/2)
	}
	return int(limit)
}

// refuse answers in the API's form what did not become a request.
func refuse(w http.ResponseWriter, status int, reason string) {
	kind := "illegal_argument_exception"
	switch status {
	case http.StatusTooManyRequests:
		kind = memory.RejectedType
		w.Header().Set("Retry-After", "1")
	case http.StatusRequestTimeout:
		kind = "timeout_exception"
	}
	c := call{request: new(http.Request)}
	c.failWith(apierr.New(status, kind, "%s", reason))
	c.send(w)
}
