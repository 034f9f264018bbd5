package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
)

const (
	raftFile = "raft.db"
	// A snapshot is taken once the log has grown by snapshotEntries, and as many entries are kept behind it.
	snapshotEntries = 1024
)

// A consensus is the raft node. A server's id is the node's id, and so is its address: the transport resolves it.
type consensus struct {
	self          string
	node          *raft.Raft
	fsm           *fsm
	net           *raftNet
	store         *raftboltdb.BoltStore
	leaderChanges chan raft.Observation
}

// openConsensus starts raft. onHangUp is called when a connection that another node has opened to it ends.
func openConsensus(f *folder, self string, t *transport.Transport, onApply func(*state.State), onHangUp func(), log *slog.Logger) (*consensus, error) {
	cfg := raft.DefaultConfig()
	cfg.LocalID, cfg.Logger, cfg.NoLegacyTelemetry = raft.ServerID(self), raftLogger(log), true
	cfg.HeartbeatTimeout, cfg.ElectionTimeout, cfg.LeaderLeaseTimeout = electionTimeout, electionTimeout, electionTimeout
	cfg.SnapshotThreshold, cfg.TrailingLogs, cfg.SnapshotInterval = snapshotEntries, snapshotEntries, 10*time.Second
	cfg.ShutdownOnRemove = false

	r := &consensus{self: self, fsm: newFSM(onApply), leaderChanges: make(chan raft.Observation, 1)}
	store, snapshots, err := openLog(f.dir, cfg.Logger)
	if err != nil {
		return nil, err
	}
	r.store = store
	r.net = newRaftNet(t, self, onHangUp, cfg.Logger)
	if err = errors.Join(f.disk.SyncDir(f.dir), checkLog(r.store)); err == nil {
		r.node, err = raft.NewRaft(cfg, r.fsm, r.store, r.store, snapshots, r.net)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the cluster's state in %s: %w", f.dir, err), r.net.Close(), r.store.Close())
	}
	r.net.node.Store(r.node)
	r.node.RegisterObserver(raft.NewObserver(r.leaderChanges, false, func(o *raft.Observation) bool {
		_, ok := o.Data.(raft.LeaderObservation)
		return ok
	}))
	return r, nil
}

func openLog(dir string, log hclog.Logger) (*raftboltdb.BoltStore, raft.SnapshotStore, error) {
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(dir, 2, log)
	if err != nil {
		return nil, nil, err
	}
	store, err := raftboltdb.NewBoltStore(filepath.Join(dir, raftFile))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open the cluster's state in %s: %w", dir, err)
	}
	return store, snapshots, nil
}

func (r *consensus) close() error { return errors.Join(r.node.Shutdown().Error(), r.store.Close()) }

func firstVoters(ids []string) (first raft.Configuration) {
	for _, id := range ids {
		first.Servers = append(first.Servers, raft.Server{ID: raft.ServerID(id), Address: raft.ServerAddress(id)})
	}
	return first
}

// bootstrap writes the first configuration, unless there is one.
func (r *consensus) bootstrap(voters []string) error {
	if err := r.node.BootstrapCluster(firstVoters(voters)).Error(); !errors.Is(err, raft.ErrCantBootstrap) {
		return err
	}
	return nil
}

func (r *consensus) leader() string {
	_, id := r.node.LeaderWithID()
	return string(id)
}

// leading returns the term in which this node is the leader, if it is.
func (r *consensus) leading() (term uint64, ok bool) {
	term = r.node.CurrentTerm()
	return term, r.node.State() == raft.Leader && r.node.CurrentTerm() == term
}

func seatsOf(node *raft.Raft) map[string]seat {
	seats := map[string]seat{}
	for _, s := range node.GetConfiguration().Configuration().Servers {
		if seats[string(s.ID)] = follower; s.Suffrage == raft.Voter {
			seats[string(s.ID)] = voter
		}
	}
	return seats
}

func (r *consensus) servers() map[string]seat { return seatsOf(r.node) }

func (r *consensus) voters() []string { return votersOf(r.node) }

func votersOf(node *raft.Raft) (ids []string) {
	for id, seat := range seatsOf(node) {
		if seat == voter {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (r *consensus) setSeat(ctx context.Context, node string, to seat) error {
	id, addr := raft.ServerID(node), raft.ServerAddress(node)
	switch {
	case to == noSeat:
		return await(ctx, r.node.RemoveServer(id, 0, 0))
	case to == follower && r.servers()[node] == voter:
		return await(ctx, r.node.DemoteVoter(id, 0, 0))
	case to == follower:
		return await(ctx, r.node.AddNonvoter(id, addr, 0, 0))
	}
	// A vote is given only to a node that raft has just reached, lest the majority come to need one that it cannot.
	if term, _ := r.leading(); time.Since(r.net.acknowledged(node, term)) > electionTimeout {
		return errors.New("the node is not following yet")
	}
	return await(ctx, r.node.AddVoter(id, addr, 0, 0))
}

// await waits for a future, which raft may leave unanswered when it shuts down.
func await(ctx context.Context, f raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- f.Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// barrier waits until the state shows all earlier entries.
func (r *consensus) barrier(ctx context.Context) error { return await(ctx, r.node.Barrier(0)) }

// commit appends a delta to the log and waits until the state shows it.
func (r *consensus) commit(ctx context.Context, d *state.Delta) error {
	f := r.node.Apply(seal(d), 0)
	if err := await(ctx, f); err != nil {
		return err
	}
	if len(r.servers()) > 1 {
		r.node.Barrier(0) // followers learn of a commit with the next entry, or else only after raft's CommitTimeout
	}
	err, _ := f.Response().(error)
	return err
}

// confirmed returns the latest time at which a majority is known to have had no newer term than this node leads.
func (r *consensus) confirmed(term uint64) time.Time {
	var times []time.Time
	for _, id := range r.voters() {
		if id == r.self {
			times = append(times, time.Now())
		} else {
			times = append(times, r.net.acknowledged(id, term))
		}
	}
	if now, ok := r.leading(); !ok || now != term || len(times) == 0 {
		return time.Time{}
	}
	slices.SortFunc(times, func(a, b time.Time) int { return b.Compare(a) })
	return times[len(times)/2]
}

// confirm checks that this node still leads. Raft's own VerifyLeader is not enough: it counts answers from nodes without
// a vote, and answers to heartbeats sent before it was called.
func (r *consensus) confirm(ctx context.Context, term uint64) error {
	for asked := time.Now(); r.confirmed(term).Before(asked); {
		if err := await(ctx, r.node.VerifyLeader()); err != nil { // sends heartbeats at once
			return err
		}
		if now, _ := r.leading(); now != term {
			return raft.ErrLeadershipLost
		}
	}
	return nil
}

// hasten makes a follower check at once whether its leader has timed out, which raft does only every one to two
// timeouts. Shortening the timeout has that effect.
func (r *consensus) hasten() {
	cfg := r.node.ReloadableConfig()
	for _, timeout := range []time.Duration{electionTimeout + 1, electionTimeout} {
		cfg.HeartbeatTimeout, cfg.ElectionTimeout = timeout, timeout
		_ = r.node.ReloadConfig(cfg) // valid by construction
	}
}

// watchLeader starts an election as soon as the leader has been silent for the timeout.
func (r *consensus) watchLeader() {
	if leader := r.leader(); leader != "" && leader != r.self && time.Since(r.node.LastContact()) > electionTimeout {
		r.hasten()
	}
}

// stand starts an election at once. Raft has no call for that, and its timeout cannot be set under the leader's lease,
// so the node sends itself what a leader sends its successor. That skips the pre-vote: the caller must have held its own.
func (r *consensus) stand() {
	request := raft.TimeoutNowRequest{RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}}
	_ = r.net.TimeoutNow(raft.ServerID(r.self), raft.ServerAddress(r.self), &request, new(raft.TimeoutNowResponse)) // else the timeout does it
}

// transfer passes the leadership to a voter.
func (r *consensus) transfer(ctx context.Context, node string) error {
	return await(ctx, r.node.LeadershipTransferToServer(raft.ServerID(node), raft.ServerAddress(node)))
}
