package cluster

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster/allocate"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
)

// maxBatch is the most requests that share a log entry.
const maxBatch = 1024

// A master is this node's time in office. It takes requests in batches: it applies a batch to the state, places the
// shards, and commits the difference as one entry of the raft log.
type master struct {
	c        *Cluster
	term     uint64
	ctx      context.Context // ends with the term
	requests chan request
	roll     *rollCall
	// wake is when allocation next has something to do unasked, in milliseconds since the epoch, or 0.
	wake int64
	// tick fires when the roll is next to be called.
	tick *time.Timer
}

type request struct {
	apply func(*state.Builder) error
	done  chan verdict
}

func errNotMaster() error {
	return apierr.New(http.StatusServiceUnavailable, "not_master_exception", "this node is not the master")
}

// lead serves as master whenever raft makes this node the leader.
func (c *Cluster) lead() {
	for c.ctx.Err() == nil {
		if term, ok := c.raft.leading(); ok {
			if err := c.serveTerm(term); err != nil && c.ctx.Err() == nil && !c.lease.renounced.Load() {
				c.log.Warn("no longer the master", "error", err)
			}
			pause(c.ctx, retryInterval)
			continue
		}
		select {
		case <-c.raft.node.LeaderCh():
		case <-c.ctx.Done():
		}
	}
}

func (c *Cluster) serveTerm(term uint64) error {
	ctx, cancel := context.WithCancel(c.ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cancel()
	m := &master{c: c, term: term, ctx: ctx, requests: make(chan request), roll: newRollCall(c.lease.grant.Load()), wake: 1}
	if err := c.raft.barrier(ctx); err != nil {
		return err
	}
	c.master.Store(m)
	defer c.master.Store(nil)
	c.lease.hurry()
	helpers.Go(m.keepVoters)
	return m.run()
}

func (m *master) run() error {
	m.tick = time.NewTimer(tickInterval)
	defer m.tick.Stop()
	for {
		var batch []request
		select {
		case r := <-m.requests:
			batch = m.gather(r)
		case <-m.tick.C:
		case <-m.ctx.Done():
			return nil
		}
		if !m.inOffice() {
			return errNotMaster()
		}
		if err := m.step(batch); err != nil {
			return err
		}
	}
}

func (m *master) inOffice() bool {
	term, ok := m.c.raft.leading()
	return ok && term == m.term
}

func (m *master) gather(first request) []request {
	batch := []request{first}
	for len(batch) < maxBatch {
		select {
		case r := <-m.requests:
			batch = append(batch, r)
		default:
			return batch
		}
	}
	return batch
}

func (m *master) step(batch []request) error {
	base, now := m.c.raft.fsm.state(), time.Now().UnixMilli()
	absent, soon := m.roll.expel(base, m.c.ID(), m.c.book.entry)
	m.tick.Reset(soon)
	if len(batch) == 0 && len(absent) == 0 && (m.wake == 0 || now < m.wake) {
		return nil
	}
	b := state.NewBuilder(base, now)
	for _, n := range absent {
		b.Leave(n.ID, n.Incarnation)
	}
	refusals := make([]error, len(batch))
	for i, r := range batch {
		refusals[i] = r.apply(b)
	}
	m.wake = allocate.Reroute(b, now)
	var err error
	if delta := b.Delta(); delta != nil {
		err = m.c.raft.commit(m.ctx, delta)
	} else if len(batch) > 0 {
		// A deposed master's state may be old: "already so" and "refused" are rulings too.
		err = m.c.raft.confirm(m.ctx, m.term)
	}
	if err != nil {
		return err
	}
	m.roll.settle()
	next := m.c.raft.fsm.state()
	m.report(base, next)
	for i, r := range batch {
		r.done <- verdict{Version: next.Version, Refusal: apierr.From(refusals[i])}
	}
	return nil
}

// report logs the comings and goings of other nodes.
func (m *master) report(before, after *state.State) {
	for id, n := range after.Nodes {
		switch {
		case n == before.Nodes[id] || id == m.c.ID():
		case n.Present:
			m.c.log.Info("a node joined", "node", n.Name, "address", n.Transport)
			for _, other := range after.Nodes {
				if other.Present && other.Name == n.Name && other.Transport != n.Transport {
					m.c.log.Warn("two nodes have one name, so one may be taken to replace the other; give each its own --name",
						"node", n.Name, "address", n.Transport, "other", other.Transport)
				}
			}
		default:
			m.c.log.Warn("a node is away", "node", n.Name, "address", n.Transport)
		}
	}
}

// submit has a change applied. An error leaves its outcome unknown.
func (m *master) submit(ctx context.Context, apply func(*state.Builder) error) (verdict, error) {
	r := request{apply, make(chan verdict, 1)}
	for requests := m.requests; ; requests = nil {
		select {
		case requests <- r:
		case v := <-r.done:
			return v, nil
		case <-m.ctx.Done():
			return verdict{}, errNotMaster()
		case <-ctx.Done():
			return verdict{}, ctx.Err()
		}
	}
}

// muster waits until each other node has either been heard from or been marked as away.
func (m *master) muster(ctx context.Context) error {
	for asked := time.Now(); !m.roll.heardSince(asked, m.c.raft.fsm.state(), m.c.ID()); pause(ctx, tickInterval) {
		if m.ctx.Err() != nil {
			return errNotMaster()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// grant gives a node a lease, after making it a present member if it is not one.
func (m *master) grant(ctx context.Context, n state.Node) (leaseReply, error) {
	joined, err := m.roll.hear(m.c.raft.fsm.state, n)
	if err == nil && joined == 0 {
		_, err = m.submit(ctx, func(b *state.Builder) error {
			b.Join(m.c.net.Cluster(), n)
			return nil
		})
		if err == nil {
			joined, err = m.roll.hear(m.c.raft.fsm.state, n)
		}
	}
	if err != nil {
		return leaseReply{}, err
	}
	// A successor outwaits leaseDuration from its election, which cannot precede this master's last confirmation.
	duration := leaseDuration - time.Since(m.c.raft.confirmed(m.term))
	if joined == 0 || duration <= 0 {
		return leaseReply{}, errNotMaster()
	}
	return leaseReply{Duration: duration, Joined: joined}, nil
}

// release marks as away, without delay, a node that has renounced its lease.
func (m *master) release(ctx context.Context, n state.Node) (verdict, error) {
	m.roll.depart(n)
	return m.submit(ctx, func(b *state.Builder) error {
		b.Leave(n.ID, n.Incarnation)
		return nil
	})
}
