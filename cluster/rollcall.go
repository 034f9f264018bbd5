package cluster

import (
	"fmt"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
)

const (
	// outwait is how long after a request its lease has surely ended, with room for clocks that run at different rates.
	outwait = leaseDuration + leaseDuration/20
	// outwaitFirm is the same for its firm part.
	outwaitFirm = firmDuration + firmDuration/20
	// stall is the gap between two roll calls from which the master suspects itself and not the silent nodes.
	stall = 5 * tickInterval
)

// A rollCall is the master's record of when each node last asked for its lease.
type rollCall struct {
	mu  sync.Mutex
	now func() time.Time
	// since is the time of the election. Any lease from an earlier master dates from before it.
	since, lastCall time.Time
	heard           map[string]time.Time
	// predecessor is the former master until it is heard. Its silence is what caused the election.
	predecessor string
	// expelled holds the nodes that the entry being committed marks as away.
	expelled map[string]bool
	// departed holds the incarnation in which a node said goodbye.
	departed map[string]uint64
}

// newRollCall starts a record. last is this node's own last lease, if it had one.
func newRollCall(last *grant) *rollCall {
	r := &rollCall{
		now: time.Now, since: time.Now(), lastCall: time.Now(),
		heard: map[string]time.Time{}, expelled: map[string]bool{}, departed: map[string]uint64{},
	}
	if last != nil {
		r.predecessor = last.master
	}
	return r
}

// hear notes a request for a lease. It returns the version at which the node joined, or 0 if it has to join first.
func (r *rollCall) hear(current func() *state.State, n state.Node) (joined uint64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known := current().Nodes[n.ID] // read under the lock, so as not to miss an expulsion that has just settled
	if known != nil && known.Incarnation > n.Incarnation || r.departed[n.ID] == n.Incarnation {
		return 0, fmt.Errorf("this run of node [%s] has left, or a later one has joined", n.Name)
	}
	r.heard[n.ID] = r.now()
	if n.ID == r.predecessor {
		r.predecessor = ""
	}
	if known == nil || !known.Present || known.Incarnation != n.Incarnation || r.expelled[n.ID] {
		return 0, nil
	}
	return known.Joined, nil
}

// heardSince reports whether each present node but self has asked for its lease after a moment.
func (r *rollCall) heardSince(moment time.Time, s *state.State, self string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, n := range s.Nodes {
		if n.Present && id != self && !r.heard[id].After(moment) {
			return false
		}
	}
	return true
}

func (r *rollCall) depart(n state.Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.departed[n.ID] = n.Incarnation
}

// expel returns the nodes to mark as away, and grants them nothing until settle. A node goes as soon as its lease has
// ended if there is a second sign of its death, and else after awayAfter. If its port has refused a connection since it
// was heard, the lease's firm part is enough. next is how soon to call again: a tick, or less if a node is due.
func (r *rollCall) expel(s *state.State, self string, signs func(node string) bookEntry) (absent []*state.Node, next time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	var blind time.Duration
	if gap := now.Sub(r.lastCall); gap > stall {
		blind = gap - tickInterval
	}
	r.lastCall, next = now, tickInterval
	for id, n := range s.Nodes {
		if !n.Present || id == self {
			continue
		}
		heard, ok := r.heard[id]
		if !ok {
			heard = r.since
		}
		if blind > 0 { // time in which the master may not have run does not count
			if heard = heard.Add(blind); heard.After(now) {
				heard = now
			}
			r.heard[id] = heard
		}
		patience := awayAfter
		if sign := signs(id); sign.vacant.After(heard) {
			patience = outwaitFirm
		} else if id == r.predecessor || !sign.alive || s.Succeeded(n) {
			patience = outwait
		}
		if left := patience - now.Sub(heard); left > 0 {
			next = min(next, left)
		} else {
			r.expelled[id] = true
			absent = append(absent, n)
		}
	}
	return absent, next
}

// settle notes that the state now shows the expulsions.
func (r *rollCall) settle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.expelled)
}
