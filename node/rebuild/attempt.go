package rebuild

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/cluster"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/node/feed"
	"github.com/sinan-search/sinan/node/replica"
	"github.com/sinan-search/sinan/node/snapshot"
)

const (
	// The switch is tried once a round of catching up takes less than shortRound, and called off if it holds writes for
	// over holdLimit. Once rounds have gone on for strictTime both grow, so that a slow cluster gets there too.
	shortRound = 250 * time.Millisecond
	holdLimit  = 700 * time.Millisecond
	strictTime = 10 * time.Second
	maxSlack   = 40
	// placeLimit is how long the copies of the new index may be without a node.
	placeLimit = 2 * time.Minute
	lostLimit  = 15 * time.Second
)

var (
	errSuperseded = errors.New("another attempt has taken over")
	errLost       = errors.New("a shard of the new index has lost its only copy")
	errNotYet     = errors.New("the index has changed since the last round")
)

// An attempt is one try at a job, with an index of its own.
type attempt struct {
	*Service
	job           Job
	source, built *state.Index // as they were at the start
	term          int64        // the new index's terms are above it

	position         *feed.Cursor // in the source
	copied, replayed atomic.Int64
	following        atomic.Bool
	routed           atomic.Bool // some document has a routing value

	mappingMu      sync.Mutex
	mappingVersion uint64 // of the source's mapping that the new index has taken in
}

func (a *attempt) run(ctx context.Context) (err error) {
	if err := a.begin(ctx); err != nil {
		return err
	}
	var reporter sync.WaitGroup
	defer reporter.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	reporter.Go(func() { cancel(a.watch(ctx)) })
	if err = a.build(ctx); errors.Is(context.Cause(ctx), errLost) {
		return errLost
	}
	return err
}

func (a *attempt) build(ctx context.Context) error {
	if err := a.awaitCopies(ctx); err != nil {
		return err
	}
	a.report(ctx)
	if err := a.copyAll(ctx); err != nil {
		return err
	}
	a.following.Store(true)
	var spent time.Duration // on the rounds after the first, which has the whole backlog
	for round, slack := 1, 1.0; ; round++ {
		if spent > strictTime {
			slack = min(slack*1.25, maxSlack)
		}
		if err := a.awaitCopies(ctx); err != nil {
			return err
		}
		began := time.Now()
		_, err := a.catchUp(ctx, false)
		if err == nil && time.Since(began) < time.Duration(slack*float64(shortRound)) {
			if err = a.trySwitch(ctx, time.Duration(slack*float64(holdLimit))); err == nil {
				a.log.Info("rebuilt an index", "index", a.job.Target, "documents", a.copied.Load())
				return nil
			}
		}
		if err != nil && !errors.Is(err, errNotYet) {
			return err
		}
		if round > 1 {
			spent += min(time.Since(began), strictTime/4) // so that one failover does not use it up
		}
	}
}

// begin creates the attempt's index, and has the source keep its log.
func (a *attempt) begin(ctx context.Context) error {
	uuid := cluster.NewUUID()
	err := a.cluster.Edit(ctx, func(s *state.State) (e state.Edit, err error) {
		j, _ := Last(s, a.job.Target)
		if j.ID != a.job.ID || j.State != Running {
			return e, errSuperseded
		}
		a.job = j
		if a.source, err = j.source(s); err != nil {
			return e, fatal{err}
		}
		create, err := j.Offstage(a.source, uuid)
		if err != nil {
			return e, fatal{err}
		}
		if e.Rely(s, j.Source); j.inPlace() {
			e.Rebuilds = []state.SetRebuild{{Index: j.Source, Was: a.source.Rebuild, Now: state.Rebuild{Into: uuid}}}
		}
		j.Into, j.Attempts, j.Phase, j.Copied, j.Replayed = uuid, j.Attempts+1, "starting", 0, 0
		e.Create, e.Records, a.term = []state.CreateIndex{create}, j.put(s), create.Term
		return e, nil
	})
	if err != nil {
		return err
	}
	a.job.Into, a.mappingVersion = uuid, a.source.MappingVersion
	if a.built = a.cluster.State().Indices[state.OffstageName(uuid)]; a.built == nil {
		return errSuperseded
	}
	return nil
}

// current returns the two indices as they are in a state, if the attempt can go on.
func (a *attempt) current(s *state.State) (source, built *state.Index, err error) {
	if source, err = a.job.source(s); err != nil {
		return nil, nil, fatal{err}
	}
	if j, _ := Last(s, a.job.Target); j.State != Running || j.Into != a.built.UUID || s.Indices[a.built.Name] == nil {
		return nil, nil, errSuperseded
	}
	return source, s.Indices[a.built.Name], nil
}

// edit makes the changes that plan adds, and stores the job's progress, if the attempt can go on.
func (a *attempt) edit(ctx context.Context, plan func(source *state.Index, s *state.State, j *Job, e *state.Edit) error) error {
	return a.cluster.Edit(ctx, func(s *state.State) (e state.Edit, _ error) {
		source, _, err := a.current(s)
		if err != nil {
			return e, err
		}
		j, _ := Last(s, a.job.Target)
		if j.Copied, j.Replayed, j.Phase = a.copied.Load(), a.replayed.Load(), "copying"; a.following.Load() {
			j.Total, j.Phase = j.Copied, "following"
		}
		e.Rely(s, source.Name)
		err = plan(source, s, &j, &e)
		e.Records = j.put(s)
		return e, err
	})
}

// watch stores the progress once a second. It returns errLost if a new shard stays without a primary while the old ones
// all have theirs: to start again is then quicker than to wait for a node that may never return.
func (a *attempt) watch(ctx context.Context) error {
	for stored, sound := int64(0), time.Now(); ; {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
		if source, built, err := a.current(a.cluster.State()); err != nil || lostShard(source) || !lostShard(built) {
			sound = time.Now()
		} else if time.Since(sound) > lostLimit {
			return errLost
		}
		if now := a.copied.Load() + a.replayed.Load(); now != stored {
			stored = now
			a.report(ctx)
		}
	}
}

// report stores the progress.
func (a *attempt) report(ctx context.Context) {
	_ = a.edit(ctx, func(*state.Index, *state.State, *Job, *state.Edit) error { return nil }) // the work meets any error too
}

func lostShard(x *state.Index) bool {
	return slices.ContainsFunc(x.Shards, func(shard *state.Shard) bool { return !shard.Fresh && shard.Primary().State != state.Started })
}

// awaitCopies waits until each new shard has as many started copies as the weakest old one, and no snapshot needs the
// old ones.
func (a *attempt) awaitCopies(ctx context.Context) error {
	for {
		var err error
		var stuck bool
		bounded, cancel := context.WithTimeout(ctx, placeLimit)
		_, late := a.cluster.Wait(bounded, func(s *state.State) bool {
			var source, built *state.Index
			if source, built, err = a.current(s); err != nil {
				return true
			}
			wanted := built.Replicas() + 1
			for _, shard := range source.Shards {
				wanted = min(wanted, shard.Health().Active)
			}
			short := slices.ContainsFunc(built.Shards, func(shard *state.Shard) bool { return shard.Health().Active < max(wanted, 1) })
			stuck = short && !slices.ContainsFunc(built.Shards, func(shard *state.Shard) bool { return shard.Health().Initializing > 0 })
			return !short && (!a.following.Load() || !a.inSnapshot(s))
		})
		cancel()
		switch {
		case late == nil:
			return err
		case ctx.Err() != nil || errors.Is(late, context.Canceled):
			return late
		case stuck:
			return fatal{apierr.IllegalArgument("the shards of the new [%s] cannot all be placed; see the allocation settings and the disks", a.job.Target)}
		}
	}
}

func (a *attempt) inSnapshot(s *state.State) bool {
	return a.job.inPlace() && snapshot.CheckDeletable(s, []state.DeleteIndex{{Name: a.source.Name, UUID: a.source.UUID}}) != nil
}

func (a *attempt) hold(ctx context.Context, holding bool) error {
	if !a.job.inPlace() {
		return nil
	}
	return a.cluster.Edit(ctx, func(s *state.State) (e state.Edit, _ error) {
		x := s.Indices[a.source.Name]
		if x == nil || x.Rebuild.Into != a.built.UUID {
			return e, errSuperseded
		}
		e.Rebuilds = []state.SetRebuild{{Index: x.Name, Was: x.Rebuild, Now: state.Rebuild{Into: a.built.UUID, Holding: holding}}}
		return e, nil
	})
}

// trySwitch holds the source's writes, copies the last of them, and switches. Whatever else happens, it lets them go.
func (a *attempt) trySwitch(ctx context.Context, limit time.Duration) error {
	late := time.After(limit)
	if err := a.hold(ctx, true); err != nil {
		return err
	}
	var end *feed.Cursor
	done := make(chan error, 1)
	go func() { // it is never cut short, for that would leave its writes in doubt
		var err error
		end, err = a.catchUp(ctx, true)
		done <- err
	}()
	select {
	case <-late:
		released := a.hold(ctx, false)
		if err := errors.Join(released, <-done); err != nil {
			return err
		}
		return errNotYet
	case err := <-done:
		if err == nil {
			err = a.edit(ctx, func(source *state.Index, s *state.State, j *Job, e *state.Edit) error {
				return a.planSwitch(source, s, j, e, end)
			})
		}
		if err != nil {
			if stuck := a.hold(ctx, false); stuck != nil && errors.Is(err, errNotYet) {
				return stuck
			}
		}
		return err
	}
}

// planSwitch gives the new index, which ends at a cursor, its name.
func (a *attempt) planSwitch(source *state.Index, s *state.State, j *Job, e *state.Edit, end *feed.Cursor) error {
	if source.MappingVersion != a.mappingVersion || a.inSnapshot(s) {
		return errNotYet
	}
	j.State, j.Ended = Done, time.Now().UnixMilli()
	c := state.Switch{UUID: a.built.UUID, Settings: j.Settings(source)}
	if e.RelyOn(source); !j.inPlace() {
		for _, name := range slices.Sorted(maps.Keys(j.Aliases)) {
			e.Aliases = append(e.Aliases, state.SetAlias{Index: j.Target, Name: name, Alias: new(j.Aliases[name])})
		}
		e.Switches = []state.Switch{c}
		if _, err := e.Try(s, j.Ended); err != nil {
			return fatal{err}
		}
		return nil
	}
	if highestTerm(source) > a.term {
		return errors.New("the index has had too many primaries meanwhile")
	}
	c.Old, c.Notes = &state.Outgoing{MappingVersion: a.mappingVersion, Settings: offstage(source.Settings)}, maps.Clone(source.Notes)
	if c.Notes[replica.NoteFeed] != "" {
		c.Notes[feed.NoteBridge] = feed.Bridge(a.position, end)
	}
	e.Switches = []state.Switch{c}
	return nil
}
