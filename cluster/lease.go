package cluster

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
)

const (
	renewLease transport.Method[state.Node, leaseReply] = "cluster/renew-lease"
	askLeader  transport.Method[struct{}, string]       = "cluster/leader"
)

// A leaseReply is a lease as the master grants it.
type leaseReply struct {
	// Duration counts from when the node asked. The lease holds only with a state of version Joined or later, which
	// shows all that the node lost when it was last away.
	Duration time.Duration
	Joined   uint64
}

// A lease is this node's side of the master's promise to replace none of its primaries for a while. Its first
// firmDuration holds whatever happens, and the rest only while the node's port takes the master's connections.
type lease struct {
	grant     atomic.Pointer[grant]
	renounced atomic.Bool
	wake      chan struct{}
}

type grant struct {
	master   string
	asked    time.Time // by the monotonic clock
	duration time.Duration
	joined   uint64
}

// fresh reports whether the master would still count this node as present.
func (g *grant) fresh() bool { return time.Since(g.asked) < awayAfter }

func (l *lease) init()     { l.wake = make(chan struct{}, 1) }
func (l *lease) renounce() { l.renounced.Store(true) }

// hurry cuts short the wait for the next renewal.
func (l *lease) hurry() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// HasFirmLease reports whether this node holds the firm part of the master's lease. If it does, each primary that a
// State taken after this call assigns to the node was still the primary at the time of the call. So a fresh read is:
// read, then HasFirmLease, then check the term in State.
func (c *Cluster) HasFirmLease() bool { return c.leaseLeft() > leaseDuration-firmDuration }

// HasLease reports whether this node holds any of the master's lease. If it is not firm, the node's state is recent,
// but only a shard's other copies can tell that none of them has been promoted.
func (c *Cluster) HasLease() bool { return c.leaseLeft() > 0 }

func (c *Cluster) leaseLeft() time.Duration {
	g := c.lease.grant.Load()
	if g == nil || g.joined > c.State().Version || c.lease.renounced.Load() {
		return 0
	}
	return g.duration - time.Since(g.asked)
}

// keepLease asks for the lease over and over. The first grant is the node's joining.
func (c *Cluster) keepLease() {
	for c.ctx.Err() == nil && !c.lease.renounced.Load() {
		wait := retryInterval
		if leader := c.raft.leader(); c.renew(leader) || c.renew(c.findLeader(leader)) {
			wait = renewInterval
		}
		select {
		case <-time.After(wait):
		case <-c.lease.wake:
		case <-c.ctx.Done():
		}
	}
}

// findLeader is for a node that raft does not reach yet: it returns the leader that some other node follows.
func (c *Cluster) findLeader(known string) string {
	peer := c.book.anyAlive(c.ID())
	if known != "" || peer == "" || c.net.Cluster() == "" {
		return ""
	}
	limit := renewInterval // the peer may be a frozen master, and must not delay a renewal
	if c.lease.grant.Load() == nil {
		limit = 2 * leaseDuration // there is none to delay, and a slow link needs time to connect
	}
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	leader, _ := askLeader.Call(ctx, c.net, peer, struct{}{})
	return leader
}

func (c *Cluster) renew(leader string) bool {
	if leader == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(c.ctx, leaseDuration)
	defer cancel()
	// A frozen master must not keep this node from asking its successor in time.
	go func() {
		for pause(ctx, tickInterval); ctx.Err() == nil; pause(ctx, tickInterval) {
			if now := c.raft.leader(); now != "" && now != leader {
				cancel()
			}
		}
	}()
	asked := time.Now()
	reply, err := renewLease.Call(ctx, c.net, leader, c.self)
	if err != nil {
		c.log.Debug("no lease", "error", err)
		return false
	}
	c.lease.grant.Store(&grant{master: leader, asked: asked, duration: reply.Duration, joined: reply.Joined})
	c.checkMaster()
	return true
}

func (c *Cluster) handleLeases() {
	askLeader.Handle(c.net, func(context.Context, struct{}) (string, error) { return c.raft.leader(), nil })
	renewLease.Handle(c.net, func(ctx context.Context, n state.Node) (leaseReply, error) {
		if m := c.master.Load(); m != nil {
			return m.grant(ctx, n)
		}
		return leaseReply{}, errNotMaster()
	})
}
