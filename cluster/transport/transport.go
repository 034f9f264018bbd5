// Package transport carries all traffic between nodes on one port: calls, raft and gossip over TCP, and gossip's
// packets over UDP.
//
// Each connection opens by checking the protocol version, the cluster id and the id of the node that it meant to reach.
// A call has a pooled connection to itself while it lasts. So nothing queues behind a large transfer, a payload goes
// from the caller's slices to the socket uncopied, and hanging up cancels the handler.
//
// Start at transport.go. call.go and serve.go are the two ends of a call, frame.go and hello.go the bytes, and key.go
// their encryption.
package transport

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
)

// Config describes the local end.
type Config struct {
	// Bind is the host:port to listen on. Port 0 picks a free one.
	Bind string
	// Node is this node's id.
	Node string
	// Keys, if set, encrypt each connection and keep out the nodes that lack them. Packets are memberlist's to encrypt.
	Keys *Keys
	// Login says whether this node's users must log in. Nodes that differ in it refuse each other, so that no member
	// is a way round the login of the others.
	Login bool
	// Resolve returns the address of the node with an id, or "".
	Resolve func(node string) string
	// Vacant, if set, is told of each connection to a node that is refused as if nothing listened on its port.
	Vacant func(node string)
	// Dial, if set, opens connections in place of the operating system, so that tests can break the network.
	Dial func(ctx context.Context, addr string) (net.Conn, error)
	// Reaches, if set, says whether a UDP packet to an address gets through, for the same purpose.
	Reaches func(addr string) bool
	Logger  *slog.Logger
}

// A Transport is one node's end of the network. It is safe for concurrent use.
type Transport struct {
	cfg      Config
	tcp      net.Listener
	udp      *net.UDPConn
	cluster  atomic.Pointer[string]
	handlers sync.Map // name to Handler
	traffic  traffic
	streams  map[Lane]chan net.Conn

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	peers map[string]*peer
}

// Listen binds the TCP and UDP ports and starts to accept connections.
func Listen(cfg Config) (*Transport, error) {
	tcp, udp, err := bind(cfg.Bind)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for other nodes: %w", err)
	}
	if cfg.Dial == nil {
		cfg.Dial = func(ctx context.Context, addr string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", addr)
		}
	}
	t := &Transport{
		cfg: cfg, tcp: tcp, udp: udp, peers: map[string]*peer{},
		streams: map[Lane]chan net.Conn{Raft: make(chan net.Conn), Gossip: make(chan net.Conn)},
	}
	t.SetCluster("")
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.running.Go(t.accept)
	return t, nil
}

func bind(addr string) (net.Listener, *net.UDPConn, error) {
	_, port, _ := net.SplitHostPort(addr)
	for attempt := 0; ; attempt++ {
		tcp, err := net.Listen("tcp", addr)
		if err != nil {
			return nil, nil, err
		}
		udp, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(addrOf(tcp)))
		if err == nil {
			return tcp, udp, nil
		}
		_ = tcp.Close()
		if port != "0" || attempt == 10 { // a port that is free for TCP may be taken for UDP
			return nil, nil, err
		}
	}
}

func addrOf(l net.Listener) netip.AddrPort {
	addr := l.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

// Addr returns the address that is bound.
func (t *Transport) Addr() netip.AddrPort { return addrOf(t.tcp) }

// Cluster returns the id of this node's cluster, or "" if it has none yet.
func (t *Transport) Cluster() string { return *t.cluster.Load() }

// SetCluster binds this node to a cluster. Until then it can only gossip and probe.
func (t *Transport) SetCluster(id string) { t.cluster.Store(&id) }

// Close ends all connections, cancels the handlers of remote calls and waits for them.
func (t *Transport) Close() error {
	t.cancel()
	err := errors.Join(t.tcp.Close(), t.udp.Close())
	t.running.Wait()
	return err
}
