package replica

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/sinan-search/sinan/cluster/state"
)

// A slot is a shard's folder on this node, and the copy that is open in it, if any.
type slot struct {
	m    *Manager
	id   state.ShardID
	copy atomic.Pointer[shardCopy]

	recovery atomic.Pointer[tracker] // of the last assignment

	stale, running bool // guarded by the Manager's mu

	mu     sync.Mutex // held to open, close, replace or delete the copy
	failed uint64     // the assignment that has been reported as failed
}

// run reconciles until no newer state waits.
func (s *slot) run() {
	for gone := false; ; gone = s.reconcile() {
		s.m.mu.Lock()
		stale := s.stale && s.m.ctx.Err() == nil
		if s.stale, s.running = false, stale; !stale && gone {
			delete(s.m.slots, s.id)
		}
		s.m.mu.Unlock()
		if !stale {
			return
		}
	}
}

// reconcile brings the slot in line with the latest state, and reports whether it is no longer needed.
func (s *slot) reconcile() (gone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x, shard := s.m.cluster.State().Shard(s.id)
	if shard == nil || !shard.Keeps(s.m.cluster.ID()) {
		s.warn("cannot delete a shard copy", errors.Join(s.closeCopy(false), s.m.disk.RemoveAll(s.m.shardDir(s.id))))
		if shard == nil {
			_ = s.m.disk.Remove(filepath.Dir(s.m.shardDir(s.id))) // fails until the index's last shard has gone
		}
		return true
	}
	placed := shard.On(s.m.cluster.ID())
	if c := s.copy.Load(); c != nil && !c.fits(placed) {
		s.warn("cannot close a shard copy", s.closeCopy(true))
	}
	if placed == nil || placed.Assigned == s.failed {
		return false
	}
	if s.copy.Load() == nil {
		if t := s.recovery.Load(); t == nil || t.assigned != placed.Assigned {
			s.recovery.Store(newTracker(s.id, shard, placed))
		}
		if shard.Restore != nil && !s.restore(shard, *placed) {
			return false
		}
		s.m.opening <- struct{}{}
		c, err := openCopy(s.m, s.id, x, *placed, shard.Restore != nil)
		<-s.m.opening
		if err != nil {
			s.report(*placed, err)
			return false
		}
		c.recovery = s.recovery.Load()
		c.recovery.opened(c)
		s.copy.Store(c)
	}
	s.copy.Load().update(x, shard, placed)
	return false
}

// closeCopy closes the open copy, if any, and reports it if it has failed. The caller holds mu.
func (s *slot) closeCopy(flush bool) error {
	c := s.copy.Swap(nil)
	if c == nil {
		return nil
	}
	err := c.close(flush)
	s.m.retire(c)
	if cause := context.Cause(c.ctx); !errors.Is(cause, context.Canceled) {
		err = errors.Join(err, markFailed(s.m.disk, c.dir, cause))
		s.report(c.placed, cause)
	}
	return err
}

// report tells the master that a copy, which serves nothing any more, has failed.
func (s *slot) report(placed state.Copy, cause error) {
	s.failed = placed.Assigned
	s.m.logger.Error("a shard copy has failed", "shard", s.id.String(), "error", cause)
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	if s.m.ctx.Err() == nil {
		s.m.tasks.Go(func() {
			s.warn("cannot report a failed shard copy", s.m.cluster.FailCopy(s.m.ctx, s.id, placed, cause.Error()))
		})
	}
}

func (s *slot) warn(what string, err error) {
	if err != nil {
		s.m.logger.Warn(what, "shard", s.id.String(), "error", err)
	}
}
