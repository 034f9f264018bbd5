package rebuild

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/vfs"
	"github.com/sinan-search/sinan/node/replica"
)

// maxSetbacks is how many attempts in a row one master gives a job.
const maxSetbacks = 10

// A Service carries out jobs while its node is the master.
type Service struct {
	cluster *cluster.Cluster
	shards  *replica.Manager
	held    func(context.Context) map[string]bool
	log     *slog.Logger
}

type space struct{ Free, Total int64 }

const spaceCall transport.Method[struct{}, space] = "rebuild/space"

// New returns the service of the node that keeps its data in dir. held returns the UUIDs of the indices that
// searches hold open.
func New(c *cluster.Cluster, shards *replica.Manager, held func(context.Context) map[string]bool, dir string, log *slog.Logger) *Service {
	spaceCall.Handle(c.Transport(), func(context.Context, struct{}) (s space, err error) {
		s.Free, s.Total, err = vfs.Space(dir)
		return s, err
	})
	return &Service{c, shards, held, log}
}

// CheckRoom returns an error unless the nodes can hold the shards of a new index of some size in bytes beside all that
// they have, and stay under the high watermark.
func (v *Service) CheckRoom(ctx context.Context, x *state.Index, bytes int64) error {
	s := v.cluster.State()
	nodes, each := s.PresentNodes(), bytes/int64(len(x.Shards))
	disks := make([]space, len(nodes))
	patience, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var asking sync.WaitGroup
	for i, n := range nodes {
		asking.Go(func() { disks[i], _ = spaceCall.Call(patience, v.cluster.Transport(), n.ID, struct{}{}) })
	}
	if asking.Wait(); ctx.Err() != nil {
		return ctx.Err()
	}
	places, answered := 0, 0
	for _, disk := range disks {
		if disk.Total == 0 { // its node is about to be found away
			continue
		}
		answered++
		for range x.Shards {
			if disk.Free -= each; disk.Free > 0 && s.Policy().DiskLevel(state.DiskRoomy, disk.Free, disk.Total) < state.DiskHigh {
				places++
			}
		}
	}
	if copies := max(min(x.Replicas()+1, answered), 1); places < copies*len(x.Shards) {
		return apierr.IllegalArgument("not enough disk space to build [%s]: its %d shard copies need about %d bytes each, and under the "+
			"high disk watermark the nodes have room for %d; free some space or add a node", x.StandsFor, copies*len(x.Shards), each, places)
	}
	return nil
}

// Lead runs the jobs and clears up after them, until ctx ends.
func (v *Service) Lead(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { v.sweep(ctx) })
	stops := map[string]context.CancelFunc{}
	for ctx.Err() == nil {
		s, changed := v.cluster.Watch()
		running := map[string]bool{}
		for _, j := range jobs.Of(s) {
			if running[j.ID] = j.State == Running; running[j.ID] && stops[j.ID] == nil {
				working, stop := context.WithCancel(ctx)
				stops[j.ID] = stop
				workers.Go(func() { v.work(working, j) })
			}
		}
		for id, stop := range stops {
			if !running[id] {
				stop()
				delete(stops, id)
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// A fatal error ends a job. After any other, another attempt may succeed.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// work makes attempts at a job until it has ended, or ctx has.
func (v *Service) work(ctx context.Context, j Job) {
	for setbacks := 1; ; setbacks++ {
		a := &attempt{Service: v, job: j}
		err := a.run(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		v.log.Warn("an attempt to rebuild an index failed", "index", j.Target, "error", err)
		if _, final := errors.AsType[fatal](err); final || setbacks >= maxSetbacks {
			_ = v.cluster.Edit(ctx, func(s *state.State) (state.Edit, error) { // if it is not made, the job is tried again
				if now, _ := Last(s, j.Target); now.ID == j.ID && now.State == Running && now.Into == a.job.Into {
					return now.end(s, Failed, err), nil
				}
				return state.Edit{}, nil
			})
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
	}
}
