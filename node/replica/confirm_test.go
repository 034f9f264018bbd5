package replica

import (
	"context"
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
)

func TestAPrimaryThatIsTakenForDeadServesNoStaleRead(t *testing.T) {
	w := newWorld(t, 3, nil, "{}")
	old, next := w.roles()[0], w.roles()[1]
	w.write(old, put("a", `{}`))
	w.refusing.Store(true)
	w.cut.Store(old.cfg.Name, true)
	for _, n := range w.nodes {
		n.net.Drop(old.cluster.ID())
	}
	w.awaitShard(next, "a promotion", func(s *state.Shard) bool { return s.Primary().Node == next.cluster.ID() })
	w.expect(w.write(next, put("a", `{}`)), "updated s1 v2")
	ctx, cancel := context.WithTimeout(w.ctx, 200*time.Millisecond)
	defer cancel()
	if docs, err := old.Get(ctx, w.id, [][]byte{[]byte("a")}, GetOptions{}); err == nil {
		t.Fatalf("the deposed primary answered %+v", docs)
	}
}

func TestAnIdleReplicaVouchesWhenAsked(t *testing.T) {
	w := newWorld(t, 3, nil, "{}")
	p := w.copyOn(w.roles()[0]).primary.Load()
	p.mu.Lock()
	p.doubts, p.doubters = p.doubts+1, p.doubters+1
	p.wakeFollowers()
	p.mu.Unlock()
	w.until("its word", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.followers[0].vouched == p.doubts
	})
}

func TestACallToAReplicaEndsOnceItsNodeIsAway(t *testing.T) {
	w := newWorld(t, 3, nil, "{}")
	p := w.copyOn(w.roles()[0]).primary.Load()
	p.mu.Lock()
	f := p.followers[0]
	p.mu.Unlock()
	calls := f.standing().calls
	w.crash(w.roles()[1])
	w.until("the calls' end", func() bool { return calls.Err() != nil })
	if f.ctx.Err() != nil {
		t.Error("an idle replica was given up, and not only the calls to it")
	}
}
