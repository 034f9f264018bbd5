package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/cluster/transport"
)

const (
	// seekInterval is how often a node without a master tries its seeds, and mendInterval how often one with a master
	// tries the members that gossip has lost.
	seekInterval = 200 * time.Millisecond
	mendInterval = time.Second
	lookUpLimit  = 5 * time.Second
	// patience is how long a node seeks a cluster before it says so, and then between reminders.
	patience = 10 * time.Second
)

// A seeker brings other nodes into this node's gossip.
type seeker struct {
	c       *Cluster
	trying  sync.Map              // the seeds and addresses that are being tried
	refused sync.Map              // the refusals that have been logged
	failure atomic.Pointer[error] // why the latest try failed, for the next reminder
}

// discover finds the other nodes, gives this one a cluster if it has none, and remembers the members' addresses.
func (c *Cluster) discover() {
	s := &seeker{c: c}
	peers, lastWord := c.folder.identity.Peers, time.Now()
	for c.ctx.Err() == nil {
		peers = c.rememberPeers(peers)
		var targets []string
		for id := range peers {
			if !c.book.alive(id) {
				targets = append(targets, c.book.resolve(id))
			}
		}
		current, interval := c.State(), mendInterval
		if current.Master == "" || len(targets) > 0 {
			targets = append(targets, c.cfg.Seeds...)
		}
		for _, target := range targets {
			s.try(target)
		}
		if current.Master != "" {
			lastWord = time.Now()
		} else if interval = seekInterval; time.Since(lastWord) > patience {
			lastWord = time.Now()
			s.remind()
		}
		if c.net.Cluster() == "" {
			if err := c.findCluster(); err != nil {
				c.log.Error("cannot record the cluster's id", "error", err)
			}
		}
		pause(c.ctx, interval)
	}
}

// remind logs that there is no master, with what may tell why.
func (s *seeker) remind() {
	c, log := s.c, s.c.log
	if err := s.failure.Swap(nil); err != nil {
		log = log.With("last_error", *err)
	}
	log.Warn("no master yet", "nodes_found", len(c.book.living()), "voters", len(c.Voters()),
		"bootstrap_expect", c.cfg.BootstrapExpect, "seeds", c.cfg.Seeds)
}

// rememberPeers stores the members' addresses if they have changed. They serve as seeds at the next start.
func (c *Cluster) rememberPeers(stored map[string]string) map[string]string {
	s, peers := c.State(), map[string]string{}
	for id, n := range s.Nodes {
		if id != c.ID() {
			peers[id] = n.Transport
		}
	}
	if s.Version == 0 || maps.Equal(peers, stored) {
		return stored
	}
	if err := c.folder.update(func(id *identity) { id.Peers = peers }); err != nil {
		c.log.Error("cannot record the other nodes' addresses", "error", err)
	}
	return peers
}

// once runs job in the background, unless one with this key is still running.
func (s *seeker) once(key any, job func()) {
	if _, busy := s.trying.LoadOrStore(key, true); !busy {
		s.c.running.Go(func() {
			defer s.trying.Delete(key)
			job()
		})
	}
}

// try gossips with each node behind a name or an address.
func (s *seeker) try(target string) {
	s.once(target, func() {
		ctx, cancel := context.WithTimeout(s.c.ctx, lookUpLimit)
		defer cancel()
		addrs, err := lookUp(ctx, target, DefaultPort)
		if err != nil {
			s.failure.Store(&err)
			s.c.log.Debug("cannot look up a seed", "error", err)
		}
		for _, addr := range addrs {
			s.once(addr, func() { s.meet(addr.String()) })
		}
	})
}

func (s *seeker) meet(addr string) {
	node, _, err := s.c.net.Probe(s.c.ctx, addr)
	if errors.Is(err, transport.ErrRefused) {
		if _, said := s.refused.LoadOrStore(err.Error(), true); !said {
			s.c.log.Error("cannot join a node", "error", err)
		}
	}
	if err == nil && node != s.c.ID() {
		_, err = s.c.gossip.list.Join([]string{addr})
	}
	if err != nil {
		s.failure.Store(&err)
		s.c.log.Debug("cannot reach a node", "error", err)
	}
}

// findCluster adopts the cluster of any node that has one. Failing that, if enough nodes have each just said that they
// have none, the one with the least id founds it.
func (c *Cluster) findCluster() error {
	nodes := c.book.living()
	blank := 0
	for _, id := range nodes {
		node, cluster, err := id, "", error(nil)
		if id != c.ID() {
			node, cluster, err = c.net.Probe(c.ctx, c.book.resolve(id))
		}
		if cluster != "" {
			return c.adopt(cluster)
		}
		if err == nil && node == id {
			blank++
		}
	}
	expect := c.cfg.BootstrapExpect
	if expect == 0 || blank < expect || blank < len(nodes) || slices.Index(nodes, c.ID()) != 0 {
		return nil
	}
	if expect == 1 && len(nodes) == 1 && c.seedAnswers() {
		return nil
	}
	return c.found(nodes[:quorumSize(len(nodes))])
}

// seedAnswers reports whether another node runs at any seed. A node that may found one alone
// must ask, as gossip may not have reached the seeds yet.
func (c *Cluster) seedAnswers() bool {
	for _, seed := range c.cfg.Seeds {
		addrs, _ := lookUp(c.ctx, seed, DefaultPort) // a name that does not resolve has no node behind it
		for _, addr := range addrs {
			if node, _, err := c.net.Probe(c.ctx, addr.String()); err == nil && node != c.ID() {
				return true
			}
		}
	}
	return false
}

// found starts a new cluster. Raft's configuration comes first: after a crash in between, Start finishes the job.
func (c *Cluster) found(voters []string) error {
	if err := c.raft.bootstrap(voters); err != nil {
		return err
	}
	if err := c.adopt(newID()); err != nil {
		return err
	}
	c.log.Info("founded a cluster", "cluster", c.net.Cluster(), "voters", len(voters))
	c.raft.hasten()
	return nil
}

func (c *Cluster) adopt(cluster string) error {
	if err := c.folder.update(func(id *identity) { id.Cluster = cluster }); err != nil {
		return err
	}
	c.net.SetCluster(cluster)
	c.lease.hurry()
	return nil
}
