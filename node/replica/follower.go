package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/index/translog"
	"github.com/sinan-search/sinan/internal/apierr"
)

const (
	// errorGrace is how long writes wait for a replica that cannot be reached, and slowLimit for one that is silent.
	errorGrace = 1500 * time.Millisecond
	slowLimit  = 30 * time.Second
	// openLimit is how long a replica that no write waits for may be out of reach, as it is while it verifies its files.
	openLimit = 10 * time.Minute
	// linger is how long a new watermark waits for a batch to travel with.
	linger = 5 * time.Millisecond
)

var errAway = errors.New("its node is away")

// A follower is the primary's agent for one replica: it brings it up to date, keeps it so, and gets it into or out of
// the in-sync set.
type follower struct {
	p      *primary
	id     string
	ctx    context.Context
	cancel context.CancelFunc
	wake   chan struct{}

	// These are guarded by the copy's mu.
	counted  bool   // the watermark waits for it
	acked    int64  // it has the primary's log durably up to here
	pinning  bool   // the log after acked is kept for it
	vouched  uint64 // it has followed the primary since that had this many doubts
	snapshot *engine.Snapshot
	calls    context.Context // ends when the replica's node is found to be away
	hangUp   context.CancelFunc

	// These belong to run. The first two hold the assignment for which that step has been taken.
	matched, joining uint64
	told             int64 // the last watermark sent
	met              bool  // the replica has matched in this term
}

// newFollower starts a follower. The caller holds mu.
func (p *primary) newFollower(id string, inSync bool) *follower {
	f := &follower{p: p, id: id, wake: make(chan struct{}, 1), counted: inSync, acked: -1}
	f.ctx, f.cancel = context.WithCancel(p.ctx)
	f.calls, f.hangUp = context.WithCancel(f.ctx)
	p.agents.Add(1)
	if !p.spawn(func() error { defer p.agents.Done(); return f.run() }) {
		p.agents.Done()
	}
	return f
}

// abandonCalls ends any call to a replica that is no longer placed. The transport does so too, but for one that began
// between the new state and this, which would hold writes back until it timed out. The caller holds mu.
func (f *follower) abandonCalls() {
	f.hangUp()
	f.calls, f.hangUp = context.WithCancel(f.ctx)
}

// A standing is a follower's position at one moment.
type standing struct {
	calls                  context.Context
	placed                 state.Copy
	inSync, counted, owing bool
	acked, last, watermark int64
	doubts                 uint64
	doubted                bool // a read waits for it to vouch for the primary
}

func (f *follower) standing() standing {
	p := f.p
	p.mu.Lock()
	defer p.mu.Unlock()
	s := standing{calls: f.calls, inSync: p.shard.IsInSync(f.id), counted: f.counted, acked: f.acked, last: p.log.Bounds().Last, watermark: p.watermark}
	s.owing = p.insisting && !f.pinning
	s.doubts, s.doubted = p.doubts, f.counted && p.doubters > 0 && f.vouched < p.doubts
	if cp := p.shard.Copy(f.id); cp != nil {
		s.placed = *cp
	}
	return s
}

// holdsBack reports whether the watermark, or a read, is waiting for the follower.
func (s *standing) holdsBack() bool {
	return s.counted && (s.owing || s.doubted || s.last > max(s.acked, s.watermark))
}

func (f *follower) address(placed *state.Copy) address {
	return address{Shard: f.p.id, Assigned: placed.Assigned, Term: f.p.term}
}

func (f *follower) run() error {
	var failingSince time.Time
	var retry backoff
	for f.ctx.Err() == nil {
		known, changed := f.p.m.cluster.Watch()
		s := f.standing()
		err := f.step(&s)
		if err == nil {
			failingSince, retry = time.Time{}, 0
			continue
		}
		if s.calls.Err() != nil {
			err = errAway
		}
		if f.matched = 0; failingSince.IsZero() {
			failingSince = time.Now()
		}
		now, failing := f.standing(), time.Since(failingSince)
		if failing > openLimit || !retryable(err) && !errors.Is(err, errAway) || now.holdsBack() && failing >= f.patience(err) {
			f.remove(err)
			break
		}
		if pause(f.ctx, retry.next(), changed); f.p.m.cluster.State() != known {
			retry = 0 // the primary is about to take in the new state, which may show the replica's node as away
		}
	}
	return nil
}

// patience returns how long writes wait for a replica that fails so. A primary that has just been reopened expects that
// its replicas are starting too, and would rather wait than write to a single disk.
func (f *follower) patience(err error) time.Duration {
	starting := f.p.reopened && !f.met
	switch away := errors.Is(err, errAway); {
	case away && !starting:
		return 0
	case away || !starting || transport.Unreachable(err):
		return errorGrace
	default: // its node answers, and is verifying files
		return slowLimit
	}
}

// step does the next thing that the replica needs, or waits until there may be one.
func (f *follower) step(s *standing) error {
	switch {
	case s.placed.State == state.Unassigned && s.holdsBack():
		return errAway
	case s.placed.State == state.Unassigned:
	case f.matched != s.placed.Assigned:
		return f.match(s)
	case s.counted && s.acked >= s.watermark && s.watermark >= f.p.inherited && f.joining != s.placed.Assigned:
		f.joining = s.placed.Assigned
		f.p.spawn(func() error { f.join(s.placed); return nil })
		return nil
	case s.acked < s.last || s.doubted:
		return f.send(s)
	case f.told < s.watermark:
		for due := time.Now().Add(linger); s.acked == s.last && time.Now().Before(due) && f.ctx.Err() == nil; s.last = f.p.log.Bounds().Last {
			pause(f.ctx, time.Until(due), f.wake)
		}
		return f.send(s)
	}
	select {
	case <-f.wake:
	case <-f.ctx.Done():
	}
	return nil
}

// match has the replica cut its log back to where it agrees with this one, or rebuilds it if that is of no use.
func (f *follower) match(s *standing) error {
	p := f.p
	ctx, cancel := context.WithTimeout(s.calls, slowLimit)
	defer cancel()
	terms := p.log.Terms()
	if terms[len(terms)-1].Term != p.term {
		terms = append(terms, translog.Span{Term: p.term, First: p.inherited + 1})
	}
	reply, err := matchCall.Call(ctx, p.m.net, s.placed.Node, matchRequest{f.address(&s.placed), terms})
	switch {
	case err != nil:
		return err
	case s.inSync && reply.Watermark > p.log.Bounds().Last:
		return p.failed(fmt.Errorf("the primary has lost data: its log ends before entry %d, which a replica has applied", reply.Watermark))
	case s.inSync && reply.Agreed && reply.Last < s.watermark:
		return fmt.Errorf("its log ends at entry %d, under the watermark %d", reply.Last, s.watermark)
	case reply.Agreed && reply.Last+1 >= p.log.Bounds().First:
		f.matched, f.told, f.met = s.placed.Assigned, -1, true
		f.acknowledge(reply.Last, s)
		return nil
	case s.counted:
		return errors.New("its log does not agree with the primary's")
	default:
		return f.rebuild(s)
	}
}

// send sends the next batches, if any, and the watermark.
func (f *follower) send(s *standing) error {
	p := f.p
	run, err := p.batchesFrom(s.acked + 1)
	if errors.Is(err, translog.ErrTrimmed) {
		return unavailable(p.id, "%v", err)
	} else if err != nil {
		return p.failed(err)
	}
	parts := [][]byte{appendHead(appendRequest{f.address(&s.placed), s.watermark})}
	for _, b := range run {
		parts = append(parts, b.Batch)
	}
	ctx, cancel := context.WithTimeout(s.calls, slowLimit)
	defer cancel()
	reply, err := p.m.net.Call(ctx, s.placed.Node, appendCall, parts...)
	if err != nil {
		return err
	}
	var acked int64
	if _, err := splitHead(reply, &acked); err != nil {
		return err
	}
	f.told = s.watermark
	f.acknowledge(acked, s)
	return nil
}

// acknowledge notes how far the replica's log reaches, by its answer to a call that was made at some standing. Once it
// has reached the end that the primary's had then, the watermark waits for it, as it must before the master adds it.
func (f *follower) acknowledge(acked int64, then *standing) {
	f.p.mu.Lock()
	defer f.p.mu.Unlock()
	f.acked, f.pinning, f.counted, f.vouched = acked, true, f.counted || acked >= then.last, then.doubts
	f.p.advance()
}

// join makes a replica that has caught up searchable, and asks the master to start it and put it in the in-sync set.
func (f *follower) join(placed state.Copy) {
	p := f.p
	ok, err := f.perform(f.ctx, task{Kind: openTask, SeqNo: f.standing().watermark})
	if ok && placed.State != state.Started {
		err = f.change(func(change state.SetChange) error { return p.m.cluster.AddInSync(f.ctx, change) })
	}
	if err != nil {
		f.remove(err)
	}
}

// remove asks the master to fail the replica. It counts until the state shows that.
func (f *follower) remove(cause error) {
	if f.ctx.Err() != nil {
		return
	}
	p, details := f.p, "the primary gave up on this copy: "+cause.Error()
	err := f.change(func(change state.SetChange) error { return p.m.cluster.RemoveInSync(f.ctx, change, details) })
	if err == nil || errors.Is(err, context.Canceled) && p.ctx.Err() == nil {
		p.m.logger.Warn("failed a replica", "shard", p.id.String(), "copy", f.id, "error", cause)
	}
}

// change asks for a change of the in-sync set, again if another change gets in first.
func (f *follower) change(ask func(state.SetChange) error) error {
	for p := f.p; ; {
		_, shard := p.m.cluster.State().Shard(p.id)
		if shard == nil {
			return state.IndexNotFound(p.id.Index)
		}
		if err := ask(state.SetChange{Shard: p.id, Term: p.term, Version: shard.InSyncVersion, Copy: f.id}); !apierr.Is(err, state.ErrStaleSet) {
			return err
		}
	}
}

// perform has the replica carry out a task. It reports false without an error if the replica is gone.
func (f *follower) perform(ctx context.Context, t task) (done bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.ctx, cancel)()
	var retry backoff
	for began := time.Now(); ; pause(ctx, retry.next(), nil) {
		s := f.standing()
		if s.placed.State == state.Unassigned || f.ctx.Err() != nil {
			return false, nil
		}
		_, err = maintainCopyCall.Call(ctx, f.p.m.net, s.placed.Node, copyTask{f.address(&s.placed), t})
		if err == nil || f.ctx.Err() == nil && (!retryable(err) || time.Since(began) > slowLimit) {
			return err == nil, err
		}
	}
}
