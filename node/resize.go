package node

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strconv"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/node/rebuild"
	"github.com/sinan-search/sinan/node/tasks"
)

// A Resize makes a new index from one whose writes are blocked.
type Resize struct {
	Kind   string // split, shrink or clone
	Source string
	// Target's settings are laid over the source's. It has no mapping.
	Target NewIndex
	// MaxShardBytes, unless zero, picks the fewest shards for a shrink that are each within it.
	MaxShardBytes int64
}

// Resize begins a split, shrink or clone, and returns the task that waits for it. The new index appears once it is whole.
func (n *Node) Resize(ctx context.Context, r Resize, t Timeouts) (tasks.Job, error) {
	source, err := n.oneIndex(ctx, r.Source, state.ReadData)
	if err != nil {
		return tasks.Job{}, err
	}
	j := rebuild.Job{Set: state.Settings{}, Reset: r.Target.Unset}
	maps.Copy(j.Set, r.Target.Settings)
	if j.Target, err = ResolveDateMath(r.Target.Name); err != nil {
		return tasks.Job{}, err
	}
	if r.Source, err = ResolveDateMath(r.Source); err != nil {
		return tasks.Job{}, err
	}
	who, s := caller.From(ctx), n.State()
	if err := cmp.Or(permitNew(who, s, j.Target, r.Target.Aliases), permitNoGain(who, s, j.Target, r.Source)); err != nil {
		return tasks.Job{}, err
	}
	shards, err := n.resizedShards(ctx, source, &r)
	if err != nil {
		return tasks.Job{}, err
	}
	j.Set[state.SettingShards] = strconv.Itoa(shards)
	if err := cmp.Or(checkName(j.Target), checkResize(s, source, &j), r.checkShards(source, shards)); err != nil {
		return tasks.Job{}, err
	}
	if err := n.beginRebuild(ctx, source, &j, r.Target.Aliases, t); err != nil {
		return tasks.Job{}, err
	}
	description := fmt.Sprintf("%s from [%s] to [%s]", r.Kind, source.Name, j.Target)
	return n.rebuildTask(j, "indices:admin/resize", description, func(ctx context.Context, _ *rebuild.Job) []byte {
		x := n.State().Indices[j.Target]
		active := x != nil && n.awaitActive(ctx, x, r.Target.ActiveCopies, cmp.Or(t.Nodes, DefaultTimeout))
		acknowledged := n.publish(ctx, t)
		answer := fmt.Appendf(nil, `{"acknowledged":%t,"shards_acknowledged":%t`, acknowledged, acknowledged && active)
		return append(jsonx.StringMember(answer, "index", j.Target), '}')
	}), nil
}

// resizedShards returns how many shards a request asks for.
func (n *Node) resizedShards(ctx context.Context, source *state.Index, r *Resize) (int, error) {
	had, given := len(source.Shards), r.Target.Settings[state.SettingShards] != ""
	switch {
	case r.MaxShardBytes != 0 && (given || r.Kind != "shrink"):
		return 0, ErrValidation("a largest shard size is only for a shrink that does not set [%s]", state.SettingShards)
	case given:
		return r.Target.Settings.Int(state.SettingShards, 1, 1, state.MaxShards)
	case r.Kind == "split":
		return 0, ErrValidation("%s is required for split operations", state.SettingShards)
	case r.Kind == "clone":
		return had, nil
	case r.MaxShardBytes == 0:
		return 1, nil
	}
	figures, _, err := n.Stats(ctx, []*state.Index{source})
	if err != nil {
		return 0, err
	}
	shards, bytes := 1, Sum(figures[0].Primaries()).Store.Bytes
	for shards < had && (had%shards != 0 || bytes/int64(shards) > r.MaxShardBytes) {
		shards++
	}
	return shards, nil
}

// checkShards holds a number of shards to Elasticsearch's rules.
func (r *Resize) checkShards(source *state.Index, shards int) error {
	switch had := len(source.Shards); {
	case r.Kind == "clone" && shards != had:
		return apierr.IllegalArgument("the number of target shards (%d) must be the same as the number of source shards (%d)", shards, had)
	case r.Kind == "shrink" && had%shards != 0:
		return pointToRebuild(apierr.IllegalArgument("the number of source shards [%d] must be a multiple of [%d]", had, shards), source.Name)
	case r.Kind == "split" && (shards <= had || shards%had != 0):
		return pointToRebuild(apierr.IllegalArgument("the number of source shards [%d] must be less than and a factor of [%d]", had, shards), source.Name)
	case r.Kind == "split" && had > 1 && source.RoutingShards%shards != 0:
		return pointToRebuild(apierr.New(http.StatusInternalServerError, "illegal_state_exception",
			"the number of routing shards [%d] must be a multiple of the target shards [%d]", source.RoutingShards, shards), source.Name)
	}
	return nil
}

func checkResize(s *state.State, source *state.Index, j *rebuild.Job) error {
	for _, name := range []string{state.SettingRoutingShards, state.SettingPartition} {
		if j.Set[name] != "" {
			return apierr.IllegalArgument("cannot provide %s on resize", name)
		}
	}
	for _, block := range []string{state.BlockPrefix + "read_only", state.BlockPrefix + "metadata"} {
		if j.Set[block] == "true" {
			return ErrValidation("target index [%s] will be blocked by [%s=true], which forbids changes to its metadata", j.Target, block)
		} else if j.Settings(source)[block] == "true" {
			return apierr.IllegalArgument("target index [%s] would inherit [%s=true], which forbids changes to its metadata; set it to null", j.Target, block)
		}
	}
	if s.Taken(j.Target) {
		return apierr.BadRequest("resource_already_exists_exception", "index [%s] already exists", j.Target).With("index", j.Target)
	}
	return rebuild.CheckSealed(s, source)
}
