package rebuild

import (
	"context"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
)

const (
	// retiredLife is how long an index that has been replaced still serves the requests that were under way. Scrolls and
	// points in time keep it for longer.
	retiredLife = time.Minute
	// recordLife is how long the outcome of a job is kept.
	recordLife = 24 * time.Hour
	sweepEvery = 5 * time.Second
)

// sweep clears up after the jobs, until ctx ends.
func (v *Service) sweep(ctx context.Context) {
	for ctx.Err() == nil {
		s, changed := v.cluster.Watch()
		var again <-chan time.Time
		if len(jobs.Of(s)) > 0 { // a record outlives what its job leaves
			held := sync.OnceValue(func() map[string]bool { return v.held(ctx) })
			err := v.cluster.Edit(ctx, func(s *state.State) (state.Edit, error) { return leavings(s, time.Now(), held), ctx.Err() })
			if err != nil && ctx.Err() == nil {
				v.log.Debug("cannot clear up after a rebuild yet", "error", err)
			}
			again = time.After(sweepEvery)
		}
		select {
		case <-changed:
		case <-again:
		case <-ctx.Done():
		}
	}
}

// leavings returns the edit that deletes the offstage indices that are of no more use, and old records.
func leavings(s *state.State, now time.Time, held func() map[string]bool) (e state.Edit) {
	older := func(millis int64, age time.Duration) bool { return now.Sub(time.UnixMilli(millis)) > age }
	left := map[string]bool{}
	for _, x := range s.Indices {
		if !x.Offstage() {
			continue
		}
		left[x.StandsFor] = true
		j, _ := Last(s, x.StandsFor)
		abandoned := x.Retired == 0 && (j.State != Running || j.Into != x.UUID)
		if abandoned || x.Retired != 0 && older(x.Retired, retiredLife) && !held()[x.UUID] {
			e.Delete = append(e.Delete, state.DeleteIndex{Name: x.Name, UUID: x.UUID})
		}
	}
	for name, j := range jobs.Of(s) {
		if j.State != Running && older(j.Ended, recordLife) && !left[name] {
			e.Records = append(e.Records, state.Put{Kind: kind, Name: name, Was: new(s.Records(kind)[name])})
		}
	}
	return e
}
