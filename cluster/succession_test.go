package cluster

import (
	"slices"
	"testing"

	"github.com/sinan-search/sinan/cluster/state"
)

// refuse makes the port of one node seem vacant to another.
func (n *testNet) refuse(from, to member) {
	n.refused.Store([2]any{from.Self().Transport, to.Self().Transport}, true)
	from.net.Drop(to.ID())
}

func TestHeir(t *testing.T) {
	yes := func(id string, log uint64) testimony { return testimony{id, true, log} }
	no := testimony{Voter: "z", LastLog: 9}
	for want, all := range map[string][]testimony{
		"":  {yes("a", 1), yes("b", 1), no, {}},
		"a": {yes("a", 2), yes("b", 1), {}},
		"c": {yes("a", 1), yes("c", 1), yes("b", 1), no, {}},
	} {
		if got := heir(all); got != want {
			t.Errorf("%v: got %q, want %q", all, got, want)
		}
	}
}

func TestOneRefusedVoterNamesNoHeir(t *testing.T) {
	n := newNet(t)
	all := n.three()
	n.refuse(all[1], all[0])
	v := vacancy{Leader: all[0].ID(), Term: all[1].raft.node.CurrentTerm()}
	if !all[1].net.Vacant(n.ctx, v.Leader) || heir(all[1].askWitnesses(v, all[1].Voters())) != "" {
		t.Fatal("one voter's word was enough")
	}
}

// Raft's own timeout never fires here, for the master's heartbeats go on arriving.
func TestMostVotersReplaceAMasterWhosePortRefuses(t *testing.T) {
	n := newNet(t)
	all := n.three()
	n.refuse(all[1], all[0])
	n.refuse(all[2], all[0])
	n.await(all[1], "a successor", func(s *state.State) bool { return s.Master != "" && s.Master != all[0].ID() })
}

func TestNoPromotionWhileTheFirmLeaseHolds(t *testing.T) {
	for victim, name := range []string{"master", "follower"} {
		t.Run(name, func(t *testing.T) {
			n := newNet(t)
			all := n.three()
			old, witness := all[victim], all[2]
			x := n.create(witness, "books", "3")
			number := slices.IndexFunc(x.Shards, func(s *state.Shard) bool { return s.Primary().Node == old.ID() })
			n.poll("a firm lease", old.HasFirmLease)
			for _, other := range []member{all[1-victim], witness} {
				n.refuse(other, old)
				n.refuse(old, other)
			}
			n.await(witness, "a promotion", func(s *state.State) bool { return s.Indices["books"].Shards[number].Term > x.Shards[number].Term })
			if old.HasFirmLease() {
				t.Fatal("the deposed primary's node still holds a firm lease")
			}
		})
	}
}
