package replica

import (
	"cmp"
	"context"
	"slices"

	"github.com/sinan-search/sinan/cluster/state"
)

// confirm checks that no other copy has been promoted, and so that what was read before the call was current.
func (p *primary) confirm(ctx context.Context) error {
	if err := p.serving(); err != nil {
		return err
	}
	p.mu.Lock()
	alone := !slices.ContainsFunc(p.followers, func(f *follower) bool { return f.counted })
	p.mu.Unlock()
	if !alone && !p.m.cluster.HasFirmLease() {
		if err := p.awaitVouchers(ctx); err != nil {
			return err
		}
	}
	if _, shard := p.m.cluster.State().Shard(p.id); shard == nil || shard.Term != p.term || shard.Primary().State == state.Unassigned {
		return unavailable(p.id, "the primary of term [%d] has been deposed", p.term)
	}
	return ctx.Err()
}

// awaitVouchers waits until each copy that could be promoted has said, since the call, that it still follows this
// primary, or until the lease is firm again. So a master that is slow to renew it does not stop reads.
func (p *primary) awaitVouchers(ctx context.Context) error {
	p.mu.Lock()
	p.doubts, p.doubters = p.doubts+1, p.doubters+1
	doubt := p.doubts
	p.wakeFollowers()
	p.mu.Unlock()
	defer func() { p.mu.Lock(); defer p.mu.Unlock(); p.doubters-- }()
	for pauses := backoff(0); p.m.cluster.HasLease(); pause(ctx, pauses.next(), p.ctx.Done()) {
		p.mu.Lock()
		vouched := !slices.ContainsFunc(p.followers, func(f *follower) bool { return f.counted && f.vouched < doubt })
		p.mu.Unlock()
		if err := cmp.Or(p.serving(), ctx.Err()); err != nil || vouched || p.m.cluster.HasFirmLease() {
			return err
		}
	}
	return unavailable(p.id, "the primary is out of touch with the master")
}
