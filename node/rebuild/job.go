// Package rebuild makes a new index from the documents of another, with other settings or mappings.
//
// The new one is built offstage (see package state) from a listing of the old one's documents, and then from its log.
// In place, the old one holds its writes for the last few changes, and the two switch. A split, shrink or clone gives
// the new one another name instead.
//
// A job is a record in the cluster state, and the master does the work. An attempt owns the index that it builds, and
// after any doubt, a change of master too, the next starts on another. So no late write can reach an index that is used.
//
// Start reading at job.go. plan.go works out the new index, service.go runs the jobs, attempt.go takes one through its
// steps, and copy.go moves the documents. sweep.go clears up.
package rebuild

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// kind holds the last job for each name.
const kind state.Kind = "rebuilds"

const jobFormat = 1

// The states of a job.
const (
	Running   = "running"
	Done      = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// A Job is a rebuild, and how far it has come.
type Job struct {
	Format int
	ID     string
	// Target is the name of the new index. In place, that is Source too.
	Source, SourceUUID, Target string
	// Set and Reset change the source's settings, and Patch its mapping. Aliases are for an index with a new name.
	Set     state.Settings
	Reset   []string
	Patch   json.RawMessage `json:",omitempty"`
	Aliases map[string]state.Alias

	State, Phase            string
	Into                    string // the UUID of the index that the last attempt builds
	Attempts                int
	Total, Copied, Replayed int64
	Began, Ended            int64 // milliseconds since the epoch
	Err                     *apierr.Error
}

var jobs = state.View[map[string]Job]{Kind: kind, Read: func(records map[string]string) map[string]Job {
	all := map[string]Job{}
	for name, text := range records {
		var j Job
		if json.Unmarshal([]byte(text), &j) == nil && j.Format == jobFormat {
			all[name] = j
		}
	}
	return all
}}

// Last returns the last job that was to make the index with a name.
func Last(s *state.State, target string) (Job, bool) {
	j, ok := jobs.Of(s)[target]
	return j, ok
}

func (j *Job) inPlace() bool { return j.Source == j.Target }

// put stores the job, if its record is still as in s.
func (j *Job) put(s *state.State) state.PutRecords {
	j.Format = jobFormat
	text, _ := json.Marshal(j) // it holds only plain values
	return state.PutRecords{{Kind: kind, Name: j.Target, Value: string(text), Was: new(s.Records(kind)[j.Target])}}
}

// source returns the index that the job reads, if it still can.
func (j *Job) source(s *state.State) (*state.Index, error) {
	switch x := s.Indices[j.Source]; {
	case x == nil || x.UUID != j.SourceUUID:
		return nil, state.IndexNotFound(j.Source)
	case x.Closed:
		return nil, state.IndexClosed(x)
	case j.inPlace():
		return x, nil
	default:
		return x, CheckSealed(s, x)
	}
}

// CheckSealed returns an error unless an index's writes are blocked, as they must be for it to be copied to another name.
func CheckSealed(s *state.State, x *state.Index) error {
	if s.Sealed(x) != nil {
		return nil
	}
	return apierr.New(http.StatusInternalServerError, "illegal_state_exception",
		`index %s must be read-only to resize index. use "index.blocks.write=true"`, x.Name)
}

// Begin returns the edit that has the master take up a job.
func (j *Job) Begin(s *state.State) (state.Edit, error) {
	if last, _ := Last(s, j.Target); last.State == Running {
		return state.Edit{}, apierr.New(http.StatusConflict, "rebuild_in_progress_exception",
			"[%s] is already being built; see GET /%[1]s/_rebuild", j.Target)
	}
	if x := s.Indices[j.Source]; x != nil && x.UUID != j.SourceUUID {
		return state.Edit{}, apierr.New(http.StatusConflict, state.ErrNameConflict,
			"[%s] was replaced while this request was being checked; see GET /%[1]s/_rebuild", j.Source)
	}
	j.State, j.Phase, j.Began = Running, "starting", time.Now().UnixMilli()
	e := state.Edit{Records: j.put(s)}
	e.Rely(s, j.Source, j.Target)
	return e, nil
}

// Cancel returns the edit that stops a job, which is empty if that has ended.
func Cancel(s *state.State, target, id string) state.Edit {
	if j, _ := Last(s, target); j.ID == id && j.State == Running {
		return j.end(s, Cancelled, nil)
	}
	return state.Edit{}
}

// end returns the edit that gives a job up, and leaves its source as it was. What it has built is swept away later.
func (j *Job) end(s *state.State, outcome string, cause error) state.Edit {
	j.State, j.Err, j.Ended = outcome, apierr.From(cause), time.Now().UnixMilli()
	e := state.Edit{Records: j.put(s)}
	if x := s.Indices[j.Source]; x != nil && j.Into != "" && x.Rebuild.Into == j.Into {
		e.Rebuilds = []state.SetRebuild{{Index: x.Name, Was: x.Rebuild}}
	}
	return e
}

// AppendStatus appends the JSON that users see.
func (j *Job) AppendStatus(dst []byte) []byte {
	dst = jsonx.StringMember(jsonx.StringMember(append(dst, '{'), "index", j.Target), "state", j.State)
	ended := j.Ended
	if j.State == Running {
		dst, ended = jsonx.StringMember(dst, "phase", j.Phase), time.Now().UnixMilli()
	}
	dst = jsonx.IntMember(jsonx.IntMember(dst, "total", max(j.Total, j.Copied)), "copied", j.Copied)
	dst = jsonx.IntMember(jsonx.IntMember(dst, "replayed", j.Replayed), "attempts", j.Attempts)
	if dst = jsonx.IntMember(jsonx.IntMember(dst, "start_time_in_millis", j.Began), "took", max(ended-j.Began, 0)); j.Err != nil {
		dst = append(jsonx.ErrorMembers(append(dst, `,"error":{`...), j.Err, false), '}')
	}
	return append(dst, '}')
}
