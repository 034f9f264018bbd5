package node

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/cluster"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/derived"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/node/lexicon"
	"github.com/sinan-search/sinan/node/rebuild"
	"github.com/sinan-search/sinan/node/replica"
	"github.com/sinan-search/sinan/node/tasks"
	"github.com/sinan-search/sinan/node/template"
)

func init() {
	duties = append(duties, duty{
		name: "rebuilds", every: func(*state.State) time.Duration { return time.Second },
		round: func(n *Node, ctx context.Context) error { n.rebuilds.Lead(ctx); return nil },
	})
}

// Rebuild begins to build an index anew under its own name, with the settings and the mapping of the description laid
// over its own. The task follows that and can cancel it, but the master does the work whatever becomes of the task.
func (n *Node) Rebuild(ctx context.Context, index NewIndex, t Timeouts) (tasks.Job, error) {
	source, err := n.oneIndex(ctx, index.Name, state.WriteMetadata)
	if err != nil {
		return tasks.Job{}, err
	}
	j := rebuild.Job{Target: source.Name, Set: index.Settings, Reset: index.Unset, Patch: index.Mapping}
	if err := n.beginRebuild(ctx, source, &j, nil, t); err != nil {
		return tasks.Job{}, err
	}
	return n.rebuildTask(j, "indices:admin/rebuild", "rebuild ["+j.Target+"]", func(ctx context.Context, done *rebuild.Job) []byte {
		n.publish(ctx, t)
		return done.AppendStatus(nil)
	}), nil
}

// beginRebuild checks a job, and hands it to the master. aliases is as in a NewIndex.
func (n *Node) beginRebuild(ctx context.Context, source *state.Index, j *rebuild.Job, aliases []byte, t Timeouts) error {
	j.ID, j.Source, j.SourceUUID = cluster.NewUUID(), source.Name, source.UUID
	planned, err := planRebuild(n.State(), source, j, aliases)
	if err != nil {
		return err
	}
	figures, _, err := n.Stats(ctx, []*state.Index{source})
	if err != nil {
		return err
	}
	sum := Sum(figures[0].Primaries())
	if err := n.rebuilds.CheckRoom(ctx, planned, sum.Store.Bytes); err != nil {
		return err
	}
	j.Total = sum.Docs.Count
	_, err = n.edit(ctx, t, j.Begin)
	return err
}

// planRebuild returns the index that a job would start on, and gives the job its aliases.
func planRebuild(s *state.State, source *state.Index, j *rebuild.Job, aliases []byte) (*state.Index, error) {
	if j.Set[state.SettingCreated] != "" {
		return nil, apierr.IllegalArgument("final %s setting [%s], not updateable", source.Name, state.SettingCreated)
	}
	c, err := j.Offstage(source, j.ID)
	if err != nil {
		return nil, err
	}
	b, err := draft(template.Composition{}.Under(&template.Template{Settings: j.Settings(source), Mapping: c.Mapping}), j.Target)
	if err == nil {
		j.Aliases, err = parseAliases(aliases, b.mapping, b.settings)
	}
	for name, a := range source.Aliases {
		if err == nil && j.Target == source.Name {
			err = checkAlias(name, a, b.mapping, b.settings) // it carries over
		}
	}
	if err != nil {
		return nil, err
	}
	trial, err := state.Edit{Create: []state.CreateIndex{c}}.Try(s, 0)
	if err != nil {
		return nil, err
	}
	planned := trial.Indices[c.Name]
	return planned, cmp.Or(lexicon.Check(s, b.mapping.Analysis()), checkShardLimit(s, len(planned.Shards)))
}

// rebuildTask returns the task that waits for a job, and then gives an answer.
func (n *Node) rebuildTask(j rebuild.Job, action, description string, answer func(context.Context, *rebuild.Job) []byte) tasks.Job {
	var seen atomic.Pointer[rebuild.Job]
	seen.Store(&j)
	ended := func(s *state.State) bool {
		now, _ := rebuild.Last(s, j.Target)
		if now.ID == j.ID {
			seen.Store(&now)
		}
		return now.ID != j.ID || now.State != rebuild.Running
	}
	spec := tasks.Spec{
		Action: action, Cancellable: true,
		Describe: func() string { return description }, Status: func(dst []byte) []byte { return seen.Load().AppendStatus(dst) },
	}
	return tasks.Job{Spec: spec, Work: func(ctx context.Context) ([]byte, error) {
		if _, err := n.cluster.Wait(ctx, ended); err != nil && tasks.Cancelled(ctx) == tasks.ByUser {
			ctx = context.WithoutCancel(ctx)
			if _, err := n.cancelRebuild(ctx, &j, Timeouts{}); err != nil {
				return nil, err
			}
			ended(n.State())
		}
		switch last := seen.Load(); last.State {
		case rebuild.Done:
			return answer(ctx, last), nil
		case rebuild.Failed:
			n.publish(ctx, Timeouts{})
			return nil, last.Err
		case rebuild.Cancelled:
			return nil, apierr.BadRequest("task_cancelled_exception", "task cancelled [%s]", tasks.ByUser)
		}
		return nil, apierr.New(http.StatusServiceUnavailable, "node_closed_exception", "this task no longer follows the work; see GET /%s/_rebuild", j.Target)
	}}
}

func (n *Node) cancelRebuild(ctx context.Context, j *rebuild.Job, t Timeouts) (acknowledged bool, err error) {
	return n.edit(ctx, t, func(s *state.State) (state.Edit, error) { return rebuild.Cancel(s, j.Target, j.ID), nil })
}

// LastRebuild returns the job that is rebuilding an index, or the last that did.
func (n *Node) LastRebuild(ctx context.Context, name string) (rebuild.Job, error) {
	x, err := n.oneIndex(ctx, name, state.ReadMetadata)
	if err != nil {
		return rebuild.Job{}, err
	}
	if j, _ := rebuild.Last(n.State(), x.Name); j.SourceUUID == x.UUID || j.Into == x.UUID {
		return j, nil
	}
	return rebuild.Job{}, apierr.New(http.StatusNotFound, "resource_not_found_exception", "[%s] has not been rebuilt in the last day", name)
}

// CancelRebuild stops the rebuilding of an index, unless that has ended, and returns the job.
func (n *Node) CancelRebuild(ctx context.Context, name string, t Timeouts) (rebuild.Job, error) {
	j, err := n.LastRebuild(ctx, name)
	if err == nil {
		_, err = n.cancelRebuild(ctx, &j, t)
	}
	if err != nil {
		return j, err
	}
	return n.LastRebuild(ctx, name)
}

// released waits until a request that a rebuild's switch has turned away can be sent again, and reports whether it can.
func (n *Node) released(ctx context.Context, refusal *apierr.Error, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return n.shards.AwaitRelease(ctx, refusal) == nil
}

// readAgain repeats the reads that a rebuild's switch has turned away.
func (n *Node) readAgain(ctx context.Context, held []*Read, o ReadOptions) {
	if !replica.Held(held[0].Err) || !n.released(ctx, held[0].Err, DefaultTimeout) {
		return
	}
	again := make([]Read, len(held))
	for i, r := range held {
		again[i] = Read{Index: r.named, ID: r.ID, Routing: r.Routing, Version: r.Version}
	}
	n.Read(ctx, again, o)
	for i, r := range held {
		*r = again[i]
	}
}

// fitsRebuilt reports whether a rebuild would take a change to an index's mapping.
func fitsRebuilt(x *state.Index, update []byte) bool {
	m, err := (&rebuild.Job{Patch: update}).Mapping(x)
	if err == nil {
		_, err = derived.Compile(m)
	}
	return err == nil && len(update) > 0
}

// pointToRebuild adds the remedy to the refusal of a change that only a new index can take.
func pointToRebuild(err error, index string) error {
	e := *apierr.From(err)
	e.Reason += "; POST /" + index + "/_rebuild makes such a change while the index stays in use"
	return &e
}
