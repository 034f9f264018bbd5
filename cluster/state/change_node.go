package state

import (
	"fmt"
	"slices"
)

// Join makes a node a present member of the cluster with this id. If it has restarted, its copies start over.
func (b *Builder) Join(clusterID string, n Node) {
	old := b.next.Nodes[n.ID]
	if old != nil && (old.Incarnation > n.Incarnation || old.Incarnation == n.Incarnation && old.Present) {
		return
	}
	b.next.ClusterID = clusterID
	n.Present, n.Joined, n.Since = true, b.next.Version, b.now
	b.next.Nodes[n.ID] = &n
	if old != nil {
		n.Ordinal, n.FirstJoined, n.Disk = old.Ordinal, old.FirstJoined, old.Disk
		b.unassignAll(n.ID, NodeRestarting, fmt.Sprintf("node [%s] restarted", n.Name))
		return
	}
	b.next.Admitted++
	n.Ordinal, n.FirstJoined = b.next.Admitted, n.Joined
	b.fitAllReplicas()
}

// Leave marks one incarnation of a node as away. Its firm lease must have ended, for its primaries may now be replaced.
func (b *Builder) Leave(id string, incarnation uint64) {
	if old := b.next.Nodes[id]; old != nil && old.Present && old.Incarnation == incarnation {
		n := *old
		n.Present = false
		b.next.Nodes[id] = &n
		b.unassignAll(id, NodeLeft, fmt.Sprintf("node [%s] left", n.Name))
	}
}

// Forget ends the membership of a node that is away. In-sync copies that only it has stay on record, in case it returns.
func (b *Builder) Forget(id string) {
	if n := b.next.Nodes[id]; n != nil && !n.Present {
		delete(b.next.Nodes, id)
		b.fitAllReplicas()
	}
}

// Succeeded reports whether a later member has come under n's name or at its address, as happens when its data folder
// is emptied.
func (s *State) Succeeded(n *Node) bool {
	for _, m := range s.Nodes {
		if m.Present && m.FirstJoined > n.Joined && (m.Name == n.Name || m.Transport == n.Transport) {
			return true
		}
	}
	return false
}

// Departed reports whether n is away for good: it was drained, or has been succeeded.
func (s *State) Departed(n *Node) bool {
	if n.Present {
		return false
	}
	if s.Succeeded(n) {
		return true
	}
	if s.Policy().Excludes(n) == "" {
		return false
	}
	for _, x := range s.Indices {
		for _, shard := range x.Shards {
			if slices.ContainsFunc(shard.Copies, func(c Copy) bool { return c.Home == n.ID && shard.Primary().State != Started }) {
				return false // the shard may be waiting for it
			}
		}
	}
	return true
}

func (b *Builder) fitAllReplicas() {
	for _, x := range b.next.Indices {
		b.fitReplicas(x, ReplicaAdded)
	}
}

func (b *Builder) unassignAll(node string, reason Reason, details string) {
	for _, x := range b.next.Indices {
		for n, s := range x.Shards {
			if s.On(node) != nil {
				s = b.editShard(x.ShardID(n))
				s.unassign(s.On(node), reason, details, b.now)
			}
		}
	}
}
