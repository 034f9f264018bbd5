package cluster

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/sinan-search/sinan/cluster/transport"
)

const (
	raftCallTimeout = 5 * time.Second
	// electionStagger parts the moments at which voters stand. It is well over retryInterval.
	electionStagger = 130 * time.Millisecond
)

// A raftNet is raft's network transport, on the node's one port. It notes when each follower last accepted the leader.
type raftNet struct {
	*raft.NetworkTransport
	node atomic.Pointer[raft.Raft]

	mu   sync.Mutex
	acks map[string]ack
}

// An ack says that a follower was still in a term at some time after sent.
type ack struct {
	term uint64
	sent time.Time
}

var _ raft.WithPreVote = (*raftNet)(nil)

func newRaftNet(t *transport.Transport, self string, onHangUp func(), log hclog.Logger) *raftNet {
	lane := &raftLane{t: t, self: self, onHangUp: onHangUp, own: make(chan net.Conn)}
	lane.ctx, lane.cancel = context.WithCancel(context.Background())
	return &raftNet{
		acks: map[string]ack{},
		NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream: lane, Logger: log, Timeout: raftCallTimeout, MaxPool: 3,
			MaxRPCsInFlight: 1, // no pipeline, so that everything passes through AppendEntries
		}),
	}
}

// AppendEntries keeps trying to deliver entries. Were it to fail, raft would back off for up to ten seconds, and a
// node that returns would wait that long for the state. Heartbeats fail at once: raft needs to know.
func (n *raftNet) AppendEntries(id raft.ServerID, addr raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse) error {
	for {
		sent := time.Now()
		err := n.NetworkTransport.AppendEntries(id, addr, req, resp)
		if err == nil && resp.Term <= req.Term {
			n.note(string(id), ack{req.Term, sent})
		}
		heartbeat := req.PrevLogEntry == 0 && len(req.Entries) == 0
		if err == nil || heartbeat || !n.wanted(string(id), req.Term) {
			return err
		}
		time.Sleep(tickInterval)
	}
}

// RequestPreVote sees to it that the first round of an election has a winner, for a second comes one to two timeouts
// later. It asks again while it is refused, as the other voter may be about to give up on the old leader too. And it
// holds a grant back by this node's place among the voters, so that two do not stand at once and split the vote.
// A pre-vote binds no one, so neither can do harm.
func (n *raftNet) RequestPreVote(id raft.ServerID, addr raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse) error {
	for began := time.Now(); ; time.Sleep(retryInterval) {
		err := n.NetworkTransport.RequestPreVote(id, addr, req, resp)
		node := n.node.Load()
		if node == nil || node.State() != raft.Candidate {
			return err
		}
		if err == nil && resp.Granted {
			time.Sleep(time.Duration(slices.Index(votersOf(node), string(req.ID))) * electionStagger)
			return nil
		}
		if resp.Term > req.Term || time.Since(began) > electionTimeout {
			return err
		}
	}
}

func (n *raftNet) wanted(id string, term uint64) bool {
	node := n.node.Load()
	return node != nil && node.State() == raft.Leader && node.CurrentTerm() == term && seatsOf(node)[id] != noSeat
}

func (n *raftNet) note(id string, a ack) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if old := n.acks[id]; a.term > old.term || a.term == old.term && a.sent.After(old.sent) {
		n.acks[id] = a
	}
}

// acknowledged returns when the last call that a follower accepted in this term was sent, or the zero time.
func (n *raftNet) acknowledged(id string, term uint64) time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	if a := n.acks[id]; a.term == term {
		return a.sent
	}
	return time.Time{}
}

// A raftLane is a raft.StreamLayer whose addresses are node ids.
type raftLane struct {
	t        *transport.Transport
	self     string
	ctx      context.Context
	cancel   context.CancelFunc
	onHangUp func()
	own      chan net.Conn // the node's connections to itself, which may not be able to reach its advertised address
}

// A watchedConn tells of its end. Raft closes a connection that it has accepted as soon as a read fails.
type watchedConn struct {
	net.Conn
	closed func()
}

func (c watchedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func (l *raftLane) Dial(node raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(l.ctx, timeout)
	defer cancel()
	if string(node) != l.self {
		return l.t.Dial(ctx, string(node), transport.Raft)
	}
	near, far := net.Pipe()
	select {
	case l.own <- far:
		context.AfterFunc(l.ctx, func() { _ = near.Close() })
		return near, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *raftLane) Accept() (net.Conn, error) {
	select {
	case conn := <-l.t.Accepted(transport.Raft):
		return watchedConn{conn, l.onHangUp}, nil
	case conn := <-l.own:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *raftLane) Close() error {
	l.cancel()
	return nil
}

func (l *raftLane) Addr() net.Addr { return nodeAddr(l.self) }

type nodeAddr string

func (nodeAddr) Network() string  { return "sinan" }
func (a nodeAddr) String() string { return string(a) }
