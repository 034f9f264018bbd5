package faults

import (
	"bytes"
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
	"time"
)

// A Link is what happens to the traffic from one machine to another. The zero value is a sound link.
type Link struct {
	// Cut drops packets and holds a connection's bytes, which arrive once it is mended, even if the sender has hung up.
	Cut   bool
	Delay time.Duration // the longest that a connection's bytes are on their way
	Loss  float64       // the share of packets that are dropped, and of writes that reset their connection
	// Refuse resets connections and refuses new ones, as a firewall may, so that a live process seems to have ended.
	Refuse bool
}

// A Network joins numbered machines. It lets nothing through to an address that none of them listens on.
type Network struct {
	mu      sync.Mutex
	changed chan struct{}
	links   map[[2]int]Link
	hosts   map[string]*Host // by address
}

// A Host is one process on a machine.
type Host struct {
	net     *Network
	machine int
	addr    string
	dark    bool
	ctx     context.Context
	exit    context.CancelFunc
}

// NewNetwork returns a network whose links are sound.
func NewNetwork() *Network {
	return &Network{changed: make(chan struct{}), links: map[[2]int]Link{}, hosts: map[string]*Host{}}
}

func (n *Network) change(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
	close(n.changed)
	n.changed = make(chan struct{})
}

// Set changes one direction between two machines.
func (n *Network) Set(from, to int, l Link) { n.change(func() { n.links[[2]int{from, to}] = l }) }

// Mend makes every link sound.
func (n *Network) Mend() { n.change(func() { clear(n.links) }) }

// NewHost starts a process on a machine.
func (n *Network) NewHost(machine int) *Host {
	h := &Host{net: n, machine: machine}
	h.ctx, h.exit = context.WithCancel(context.Background())
	return h
}

// Listen tells the network the host's real address, and another by which it can be dialled.
func (h *Host) Listen(addr, alias string) {
	h.net.change(func() { h.addr, h.net.hosts[addr], h.net.hosts[alias] = addr, h, h })
}

// Darken silences the host, as a power cut does: its peers notice nothing but that.
func (h *Host) Darken() { h.net.change(func() { h.dark = true }) }

// Exit silences the host, resets its connections and refuses new ones.
func (h *Host) Exit() {
	h.Darken()
	h.exit()
}

func (n *Network) host(addr string) *Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hosts[addr]
}

func (n *Network) link(from, to *Host) (l Link, changed <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l = n.links[[2]int{from.machine, to.machine}]
	l.Cut = l.Cut || from.dark || to.dark
	return l, n.changed
}

// await reports whether a link came to be open before ctx ended.
func (n *Network) await(ctx context.Context, from, to *Host) bool {
	for {
		l, changed := n.link(from, to)
		if !l.Cut {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// Reaches reports whether a packet from the host gets to an address.
func (h *Host) Reaches(addr string) bool {
	to := h.net.host(addr)
	if to == nil || to.addr != addr {
		return false
	}
	l, _ := h.net.link(h, to)
	return !l.Cut && !l.Refuse && rand.Float64() >= l.Loss
}

// Dial opens a connection from the host.
func (h *Host) Dial(ctx context.Context, addr string) (net.Conn, error) {
	to := h.net.host(addr)
	if to == nil {
		return nil, syscall.ECONNREFUSED
	}
	if l, _ := h.net.link(h, to); l.Refuse {
		return nil, syscall.ECONNREFUSED
	}
	life, reset := context.WithCancel(h.ctx)
	unwatch := context.AfterFunc(to.ctx, reset)
	context.AfterFunc(life, func() { unwatch() })
	defer context.AfterFunc(ctx, reset)()
	if !h.net.await(life, h, to) || !h.net.await(life, to, h) {
		return nil, cmp.Or[error](ctx.Err(), syscall.ECONNREFUSED)
	}
	socket, err := new(net.Dialer).DialContext(life, "tcp", to.addr)
	if err != nil {
		reset()
		return nil, err
	}
	conn, inner := net.Pipe()
	context.AfterFunc(life, func() { _, _ = socket.Close(), inner.Close() })
	go func() {
		defer reset()
		var both sync.WaitGroup
		both.Go(func() { h.net.carry(life, reset, h, to, inner, socket) })
		h.net.carry(life, reset, to, h, socket, inner)
		both.Wait()
	}()
	return conn, nil
}

// carry passes on one direction of a connection, in order, and then its end.
func (n *Network) carry(ctx context.Context, reset func(), from, to *Host, src, dst net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	queue := make(chan chunk, 32)
	go func() {
		defer close(queue)
		for buf := make([]byte, 4<<10); ; {
			size, err := src.Read(buf)
			l, _ := n.link(from, to)
			if l.Refuse || rand.Float64() < l.Loss {
				reset()
			}
			if err != nil {
				return
			}
			select {
			case queue <- chunk{bytes.Clone(buf[:size]), time.Now().Add(rand.N(l.Delay + 1))}:
			case <-ctx.Done():
				return
			}
		}
	}()
	defer dst.Close()
	for c := range queue {
		if time.Sleep(time.Until(c.due)); !n.await(ctx, from, to) {
			return
		}
		_, _ = dst.Write(c.data) // a broken connection also ends the other direction's read
	}
	n.await(ctx, from, to)
}
