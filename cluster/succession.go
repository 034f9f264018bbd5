package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster/transport"
)

// When a process ends, its port refuses connections at once, so there is no need to sit out the timeouts that are meant
// for a node which is slow or cut off. A firewall can refuse too. So a refusal only brings forward what is safe at any
// time: an election, and the replacement of a node whose firm lease has ended.

const askWitness transport.Method[vacancy, testimony] = "cluster/witness"

// A vacancy names a leader whose port refuses connections.
type vacancy struct {
	Leader string
	Term   uint64
}

// A testimony is a voter's own finding about a vacancy.
type testimony struct {
	Voter   string
	Agrees  bool
	LastLog uint64
}

// onVacant takes the transport's word that a node's port has refused a connection.
func (c *Cluster) onVacant(node string) {
	c.book.noteVacant(node)
	select {
	case c.vacancies <- struct{}{}:
	default:
	}
}

func (c *Cluster) handleWitnesses() {
	askWitness.Handle(c.net, func(ctx context.Context, v vacancy) (testimony, error) {
		agrees := c.net.Vacant(ctx, v.Leader) && c.stillLeft(v)
		return testimony{Voter: c.ID(), Agrees: agrees, LastLog: c.raft.node.LastIndex()}, nil
	})
}

// stillLeft reports whether no election is known to have followed a vacancy.
func (c *Cluster) stillLeft(v vacancy) bool {
	leader := c.raft.leader()
	return (leader == v.Leader || leader == "") && c.raft.node.CurrentTerm() == v.Term
}

// succeed has this node stand for election as soon as most voters find the leader's port vacant, if it is their heir.
func (c *Cluster) succeed() {
	for {
		select {
		case <-c.vacancies:
		case <-c.ctx.Done():
			return
		}
		v, voters := vacancy{Term: c.raft.node.CurrentTerm(), Leader: c.raft.leader()}, c.Voters()
		if time.Since(c.book.vacant(v.Leader)) > renewInterval || v.Leader == c.ID() || !slices.Contains(voters, c.ID()) {
			continue
		}
		if heir(c.askWitnesses(v, voters)) == c.ID() && c.stillLeft(v) {
			c.log.Info("standing for election, for the master's port refuses connections")
			c.raft.stand()
		}
		pause(c.ctx, retryInterval)
	}
}

// askWitnesses returns a testimony for each voter. One that does not answer in time does not agree.
func (c *Cluster) askWitnesses(v vacancy, voters []string) []testimony {
	ctx, cancel := context.WithTimeout(c.ctx, renewInterval)
	defer cancel()
	all := make([]testimony, len(voters))
	var asking sync.WaitGroup
	for i, id := range voters {
		if id != v.Leader {
			asking.Go(func() { all[i], _ = askWitness.Call(ctx, c.net, id, v) })
		}
	}
	asking.Wait()
	return all
}

// heir returns the one voter that is to stand, so that the vote is not split, or "" unless most agree. It has the longest
// log, for the others would vote for no shorter one.
func heir(all []testimony) string {
	agreed := slices.DeleteFunc(slices.Clone(all), func(t testimony) bool { return !t.Agrees })
	if len(agreed) <= len(all)/2 {
		return ""
	}
	return slices.MaxFunc(agreed, func(a, b testimony) int {
		return cmp.Or(cmp.Compare(a.LastLog, b.LastLog), cmp.Compare(a.Voter, b.Voter))
	}).Voter
}
