// Package cluster makes nodes into a cluster: it finds them, elects a master and keeps the state that they agree on.
// It knows no documents.
//
// Gossip tells who is there, raft holds the state, and raft's leader is the master. Every node keeps asking the master
// for a lease. That is how it joins, and a node whose requests stop is marked as away once its lease has run out.
//
// The methods that change the state work from any node. Each is retried across a change of master until its context
// ends, and returns once the local State shows its outcome. An error of type ErrNoMaster leaves the outcome unknown;
// any other is a definite refusal.
//
// Start at cluster.go. view.go and update.go are what other packages use, and master.go is what the master does.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/cluster/choose"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
)

// The timings. A silent master is replaced after about electionTimeout, and its primaries a leaseDuration later. Any
// other node's primaries are replaced after awayAfter at most. A node whose port refuses connections gets only
// firmDuration, and no electionTimeout: see succession.go.
const (
	electionTimeout = time.Second
	leaseDuration   = 1500 * time.Millisecond
	firmDuration    = 400 * time.Millisecond
	renewInterval   = 250 * time.Millisecond
	awayAfter       = 2500 * time.Millisecond
	tickInterval    = 100 * time.Millisecond
	retryInterval   = 50 * time.Millisecond
	// soloStartLimit is how long Start waits for a node that needs no other to elect itself.
	soloStartLimit = time.Minute
)

// ErrClosed ends the waits on a node that has been closed.
var ErrClosed = errors.New("the node is closed")

// A Cluster is this node's membership of a cluster. It is safe for concurrent use.
type Cluster struct {
	cfg      Config
	log      *slog.Logger
	self     state.Node
	folder   *folder
	net      *transport.Transport
	keys     *transport.Keys // nil without a cluster key
	book     *addressBook
	gossip   *gossip
	raft     *consensus
	view     view
	lease    lease
	master   atomic.Pointer[master] // set while this node is the master
	reads    *choose.Chooser
	pending  pendingList
	leaving  atomic.Bool
	caughtUp atomic.Bool // see Ready

	vacancies chan struct{} // some node's port has refused a connection

	ctx     context.Context // ends at Close, with the cause ErrClosed
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	close   func() error
}

// Start locks the data folder, listens, and joins or founds a cluster in the background. A node that is the only
// voter has joined when Start returns; any other shows an empty State (Version 0) until it has.
func Start(cfg Config) (*Cluster, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	c := &Cluster{cfg: cfg, log: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.close = sync.OnceValue(c.shutDown)
	c.vacancies = make(chan struct{}, 1)
	c.view.init()
	c.lease.init()
	if err := c.start(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start() (err error) {
	if c.folder, err = openFolder(c.cfg.Disk, c.cfg.DataDir); err != nil {
		return err
	}
	id := c.folder.identity
	if id.Rescuing {
		return errors.New("`sinan rescue` did not finish on this data folder; run it again")
	}
	if err := c.secure(); err != nil {
		return err
	}
	c.reads = choose.New(id.Node)
	c.book = newAddressBook(id.Peers)
	c.net, err = transport.Listen(transport.Config{
		Bind: c.cfg.Transport, Node: id.Node, Resolve: c.book.resolve, Dial: c.cfg.Dial, Reaches: c.cfg.Reaches, Logger: c.log,
		Keys: c.keys, Login: c.cfg.Login, Vacant: c.onVacant,
	})
	if err != nil {
		return err
	}
	c.net.SetCluster(id.Cluster)
	advertise, err := advertised(c.cfg.Advertise, c.cfg.Seeds, c.net.Addr())
	if err != nil {
		return err
	}
	c.self = state.Node{
		ID: id.Node, Name: cmp.Or(c.cfg.Name, "node-"+id.Node[:7]), Incarnation: id.Incarnation, Protocol: transport.Protocol,
		Transport: advertise.String(), HTTP: c.cfg.HTTP, Attributes: c.cfg.Attributes,
	}
	c.log.Info("starting", "name", c.self.Name, "id", id.Node, "transport", c.self.Transport)
	if c.raft, err = openConsensus(c.folder, id.Node, c.net, c.onApply, c.lease.hurry, c.log); err != nil {
		return err
	}
	if c.gossip, err = startGossip(c, advertise); err != nil {
		return err
	}
	c.handleUpdates()
	c.handleLeases()
	c.handleLeaving()
	c.handleWitnesses()
	alone := len(c.cfg.Seeds) == 0 && c.cfg.BootstrapExpect <= 1
	if id.Cluster == "" && (alone || len(c.raft.servers()) > 0) {
		if err := c.found([]string{id.Node}); err != nil {
			return err
		}
	}
	c.raft.hasten()
	for _, loop := range []func(){c.discover, c.lead, c.keepLease, c.tend, c.succeed, c.watchDisk} {
		c.running.Go(loop)
	}
	if voters := c.Voters(); len(voters) == 1 && voters[0] == id.Node {
		ctx, cancel := context.WithTimeout(c.ctx, soloStartLimit)
		defer cancel()
		if _, err := c.Wait(ctx, func(s *state.State) bool { return s.Master != "" }); err != nil {
			return errors.New("the node could not make itself master; the log tells why")
		}
	}
	return nil
}

// tend does the chores that go by the clock or follow a change of leader or state.
func (c *Cluster) tend() {
	tick := time.NewTicker(tickInterval)
	defer tick.Stop()
	for {
		_, superseded := c.Watch()
		c.checkMaster()
		select {
		case <-c.ctx.Done():
			return
		case <-superseded:
		case <-c.raft.leaderChanges:
			c.lease.hurry()
		case <-tick.C:
			c.raft.watchLeader()
		}
	}
}

// Close stops the node without a word to the others, as a crash would, and unlocks the data folder.
func (c *Cluster) Close() error { return c.close() }

func (c *Cluster) shutDown() error {
	c.cancel(ErrClosed)
	c.lease.renounce()
	var errs []error
	if c.gossip != nil {
		errs = append(errs, c.gossip.list.Shutdown())
	}
	if c.net != nil {
		errs = append(errs, c.net.Close())
	}
	if c.raft != nil {
		errs = append(errs, c.raft.close())
	}
	c.running.Wait()
	if c.folder != nil {
		errs = append(errs, c.folder.lock.Close())
	}
	return errors.Join(errs...)
}

// ID returns this node's id.
func (c *Cluster) ID() string { return c.self.ID }

// Self returns this node's id, name, addresses and incarnation. The State has the rest.
func (c *Cluster) Self() state.Node { return c.self }

// Transport returns the transport, on which other packages handle and make calls.
func (c *Cluster) Transport() *transport.Transport { return c.net }

// Reads returns what decides which copy of a shard this node's reads try first.
func (c *Cluster) Reads() *choose.Chooser { return c.reads }

// Voters returns the ids of the nodes that elect the master.
func (c *Cluster) Voters() []string { return c.raft.voters() }
