package replica

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/translog"
	"github.com/sinan-search/sinan/internal/apierr"
)

// commitLimit is how long a primary works on a write before it gives up, as one that is cut off must.
const commitLimit = 90 * time.Second

// A primary is a copy's role for one term.
type primary struct {
	*shardCopy
	term      int64
	inherited int64 // where the log ended at promotion
	reopened  bool  // it was opened from disk to be the primary, so its replicas may be starting too

	ctx      context.Context // ends with the term
	resign   context.CancelFunc
	agents   sync.WaitGroup // the followers' loops
	retiring atomic.Int32   // the handovers that have not been refused

	sequencer // guarded by writeMu

	// These are guarded by mu.
	shard     *state.Shard
	followers []*follower
	asked     uint64 // of the last handover begun
	insisting bool   // a replica that has not matched counts as holding writes back
	doubts    uint64 // the reads that have needed the replicas to vouch for this primary
	doubters  int    // those of them that still wait
}

// promote makes the copy the primary. It keeps its whole log, and serves nothing until all in-sync copies have that.
func (c *shardCopy) promote(shard *state.Shard) error {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	if err := c.adopt(shard.Term); err != nil {
		return err
	}
	p := &primary{shardCopy: c, term: shard.Term, inherited: c.log.Bounds().Last, reopened: shard.Primary().State != state.Started}
	if err := c.log.Sync(p.inherited); err != nil {
		return err
	}
	p.ctx, p.resign = context.WithCancel(c.ctx)
	p.update(shard)
	c.primary.Store(p)
	if p.reopened {
		c.spawn(p.start)
	}
	return nil
}

func (p *primary) start() error {
	err := p.perform(p.ctx, task{Kind: openTask, SeqNo: p.inherited})
	if err == nil {
		err = p.m.cluster.StartCopy(p.ctx, p.id, p.placed)
	}
	if p.ctx.Err() != nil {
		return nil
	}
	return err
}

// update matches the followers to the state. A copy that is neither in sync nor assigned can never be so again under
// its id, so only then does the watermark stop waiting for it.
func (p *primary) update(shard *state.Shard) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shard = shard
	wanted := func(cp *state.Copy) bool { return cp != nil && (cp.State != state.Unassigned || shard.IsInSync(cp.ID)) }
	p.followers = slices.DeleteFunc(p.followers, func(f *follower) bool {
		if cp := shard.Copy(f.id); wanted(cp) {
			if cp.State == state.Unassigned {
				f.abandonCalls()
			}
			return false
		}
		f.cancel()
		return true
	})
	for _, cp := range shard.Copies[1:] {
		if wanted(&cp) && !slices.ContainsFunc(p.followers, func(f *follower) bool { return f.id == cp.ID }) {
			p.followers = append(p.followers, p.newFollower(cp.ID, shard.IsInSync(cp.ID)))
		}
	}
	if shard.Successor != "" && shard.Asked != p.asked {
		p.asked = shard.Asked
		p.retiring.Add(1)
		p.spawn(func() error { p.handOver(shard); return nil })
	}
	p.advance()
	p.wakeFollowers()
}

// advance raises the watermark to what is durable here and on every follower that counts. The caller holds mu.
func (p *primary) advance() {
	durable := p.stored()
	for _, f := range p.followers {
		if f.counted {
			durable = min(durable, f.acked)
		}
	}
	if durable > p.watermark && p.ctx.Err() == nil {
		p.raise(durable)
		p.wakeFollowers()
	}
}

// wakeFollowers has the followers look for work. The caller holds mu.
func (p *primary) wakeFollowers() {
	for _, f := range p.followers {
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

// sentToAll returns the last entry that no follower still has to be sent. The caller holds mu.
func (p *primary) sentToAll() int64 {
	last := int64(math.MaxInt64)
	for _, f := range p.followers {
		if f.pinning {
			last = min(last, f.acked)
		}
	}
	return last
}

// write carries out a request, or returns the answer that it has already had.
func (p *primary) write(ctx context.Context, r *writeRequest, items []Item) (Written, error) {
	start := time.Now()
	bounded, cancel := context.WithTimeout(ctx, commitLimit)
	defer cancel()
	err := p.await(bounded, func() bool {
		return p.applied >= p.inherited && p.tailBytes < maxTailBytes && (p.m.tailBytes.Load() < tailShare() || p.applied >= p.watermark)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = apierr.New(http.StatusTooManyRequests, "es_rejected_execution_exception",
			"rejected execution: %s cannot keep up with its writes; retry later", p.id)
	}
	if err != nil {
		return Written{}, err
	}
	d, err := p.decide(bounded, r.Request, items)
	if err != nil {
		return Written{}, err
	}
	if err := p.commit(bounded, d); errors.Is(err, context.DeadlineExceeded) {
		return Written{}, outcomeUnknown(p.id, errors.New("the primary can reach neither its replicas nor the master"))
	} else if err != nil {
		return Written{}, err
	}
	p.logIfSlow(items, start)
	if r.Refresh != RefreshFalse {
		kind := map[RefreshPolicy]taskKind{RefreshTrue: refreshTask, RefreshWaitFor: awaitRefreshTask}[r.Refresh]
		copies, err := p.performOnAll(ctx, task{Kind: kind, SeqNo: d.visible()})
		return Written{d.results, copies}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return Written{d.results, Copies{Total: p.shard.Wanted(), Successful: min(len(p.shard.InSync), p.shard.Wanted())}}, nil
}

// decide parses the items, has new fields agreed, and appends what the items do to the log.
func (p *primary) decide(ctx context.Context, request translog.Request, items []Item) (*decision, error) {
	for range maxRounds {
		x, _ := p.m.cluster.State().Shard(p.id)
		if x == nil {
			return nil, state.IndexNotFound(p.id.Index)
		}
		d, err := p.prepare(x, items)
		if err == nil && len(d.draft.updates) == 0 {
			err = p.sequence(d, request)
		}
		if err != nil || len(d.draft.updates) == 0 {
			return d, err
		}
		err = p.during(ctx, func(ctx context.Context) error { return p.m.publish(ctx, x, &d.draft) })
		if now, _ := p.m.cluster.State().Shard(p.id); err != nil && (now == nil || now.Name == x.Name) { // else a rebuild has just switched
			return nil, err
		}
	}
	return nil, errUnsettled
}

// commit waits until all that a decision rests on is under the watermark.
func (p *primary) commit(ctx context.Context, d *decision) error {
	if err := p.store(d.last); err != nil {
		return p.failed(err)
	}
	p.mu.Lock()
	p.advance()
	p.mu.Unlock()
	if err := p.awaitApplied(ctx, d.last); err != nil {
		return err
	}
	p.trimPending()
	if least := p.settings.Load().minInSync; least > 1 { // a retry gets the answer once enough copies have the write
		p.mu.Lock()
		err := tooFewCopies(p.id, p.shard, least)
		p.mu.Unlock()
		if err != nil {
			return err
		}
	}
	if len(d.results) > 0 && Held(d.results[0].Err) { // it will be sent again as a new request
		if err := p.awaitFollowers(ctx); err != nil {
			return err
		}
	}
	if !d.appended { // no replica has vouched for this primary
		return p.confirm(ctx)
	}
	return nil
}

// freshWatermark returns a watermark that covers every write acknowledged before the call, by whichever primary.
func (p *primary) freshWatermark(ctx context.Context) (watermark int64, err error) {
	err = p.await(ctx, func() bool {
		watermark = p.watermark
		return p.applied >= p.inherited
	})
	if err != nil {
		return 0, err
	}
	return watermark, p.confirm(ctx)
}
