// Package reindex copies, rewrites or deletes the documents that a search finds: _reindex, _update_by_query and
// _delete_by_query.
//
// A job reads one view of its source, however many slices it has, and writes it a batch at a time and in order. It
// stops after the first batch in which a write fails, and undoes nothing. Its counts are of acknowledged writes.
//
// Start reading at job.go, which runs a worker (worker.go) for each slice. request.go reads the options, change.go
// turns a document into a write, remote.go reads another cluster, and status.go reports.
package reindex

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/node/replica"
	"github.com/sinan-search/sinan/node/searching"
	"github.com/sinan-search/sinan/node/tasks"
)

// A Write is one change to one document.
type Write struct {
	Index string
	replica.Item
}

// A Writer carries out writes without changing them. Then it calls done for each in order, with where it went.
type Writer func(ctx context.Context, writes []Write, done func(i int, index string, id []byte, result *replica.Result))

// A Host is the node that a job runs on.
type Host struct {
	Tasks   *tasks.Registry
	Log     *slog.Logger
	Scripts script.Store
	Shards  int // the fewest that any index of the source has
	Open    func(context.Context) (*searching.View, error)
	Write   Writer
	// Refresh is nil unless the indices that were written to are to be refreshed.
	Refresh func(ctx context.Context, indices []string) error
}

// A Job is a request that is ready to run, once.
type Job struct {
	request *Request
	host    Host
	workers []*worker
}

// New returns the job that carries out a request.
func New(r *Request, host Host) (*Job, error) {
	j := &Job{request: r, host: host}
	if _, err := j.compile(nil); err != nil {
		return nil, err
	}
	n := int64(r.slices)
	room := max(memory.Batches.Bytes()/int64(memory.Expansion*len(r.body(0, 1))), 1) // each slice has a copy of the search
	if n == autoSlices {
		n = max(min(int64(host.Shards), maxAutoSlices, r.maxDocs, room), 1)
	} else if n > room {
		return nil, apierr.IllegalArgument("this node has memory for %d [slices] of so large a query, but %d were asked for", room, n)
	}
	for i := range n {
		w := &worker{job: j, slice: int(i), quota: noLimit, written: map[string]bool{}, woken: make(chan struct{}, 1)}
		if r.maxDocs != noLimit {
			w.quota = (r.maxDocs + n - 1 - i) / n
		}
		j.workers = append(j.workers, w)
	}
	j.rethrottle(r.perSecond)
	return j, nil
}

// compile returns nil if there is no script.
func (j *Job) compile(done <-chan struct{}) (*script.Program, error) {
	if j.request.script == nil {
		return nil, nil
	}
	return j.request.script.Compile(script.Update, script.Env{Stored: j.host.Scripts, Done: done})
}

// Task returns the job for the node's registry to run.
func (j *Job) Task() tasks.Job {
	return tasks.Job{Spec: j.spec(j.appendStatus, j.rethrottle), Work: j.run}
}

func (j *Job) spec(members func([]byte) []byte, rethrottle func(float64)) tasks.Spec {
	return tasks.Spec{
		Action: kinds[j.request.Kind].action, Cancellable: true, Describe: j.describe, Rethrottle: rethrottle,
		Status: func(dst []byte) []byte { return append(members(append(dst, '{')), '}') },
	}
}

func (j *Job) describe() string {
	switch r := j.request; {
	case r.Remote != nil:
		return fmt.Sprintf("reindex from [host=%s][%s] to [%s]", r.Remote.Address(), r.Source, r.Dest)
	case r.Kind == Copy:
		return fmt.Sprintf("reindex from [%s] to [%s]", r.Source, r.Dest)
	default:
		return fmt.Sprintf("%s [%s]", kinds[r.Kind].name, r.Source)
	}
}

// rethrottle shares a rate among the slices that have not ended.
func (j *Job) rethrottle(perSecond float64) {
	running := slices.DeleteFunc(slices.Clone(j.workers), func(w *worker) bool { return w.snapshot().ended })
	if perSecond > 0 {
		perSecond /= float64(len(running))
	}
	for _, w := range running {
		w.rethrottle(perSecond)
	}
}

// A feed is the documents of one slice.
type feed interface {
	// Next appends a batch, which is empty at the end, and returns the number of documents in all.
	Next(ctx context.Context, dst []searching.Document) ([]searching.Document, int64, error)
}

func (j *Job) run(ctx context.Context) ([]byte, error) {
	began := time.Now()
	if err := j.runWorkers(ctx); err != nil {
		return nil, err
	}
	if reason := tasks.Cancelled(ctx); reason != "" && reason != tasks.ByUser {
		return nil, ctx.Err() // a client that reads no more than the failures must not take this for success
	}
	written := map[string]bool{}
	for _, w := range j.workers {
		maps.Copy(written, w.written)
	}
	if j.host.Refresh != nil && len(written) > 0 {
		if err := j.host.Refresh(context.WithoutCancel(ctx), slices.Sorted(maps.Keys(written))); err != nil {
			return nil, err
		}
	}
	answer := append(jsonx.IntMember([]byte{'{'}, "took", time.Since(began).Milliseconds()), `,"timed_out":false`...)
	answer = append(j.appendStatus(answer), `,"failures":[`...)
	for _, w := range j.workers {
		for _, f := range w.failures {
			answer = f.append(jsonx.Comma(answer))
		}
	}
	return append(answer, "]}"...), nil
}

func (j *Job) runWorkers(ctx context.Context) error {
	r := j.request
	if r.Remote != nil {
		f := r.Remote.open(r.Source, r.body(0, 1), j.workers[0].longestPause)
		defer f.close(ctx)
		return j.workers[0].run(ctx, f)
	}
	view, err := j.host.Open(ctx)
	if err != nil {
		return err
	}
	defer view.Close()
	form := hits.WholeRecords
	if r.Kind == Copy {
		form = hits.ShownRecords
	}
	run := func(ctx context.Context, w *worker) error {
		f, err := view.Feed(r.body(w.slice, len(j.workers)), form, batchBytes())
		if err != nil {
			return err
		}
		return w.run(ctx, f)
	}
	if len(j.workers) == 1 {
		return run(ctx, j.workers[0])
	}
	errs := make([]error, len(j.workers))
	var wg sync.WaitGroup
	for i, w := range j.workers {
		t := j.host.Tasks.Begin(ctx, j.spec(w.appendStatus, w.rethrottle))
		wg.Go(func() {
			defer t.End()
			errs[i] = j.safely(func() error { return run(t, w) })
		})
	}
	wg.Wait()
	return cmp.Or(errs...)
}

// Status returns the HTTP status of the answer, once the job has run: the highest of its failures'.
func (j *Job) Status() int {
	status := http.StatusOK
	for _, w := range j.workers {
		for _, f := range w.failures {
			status = max(status, f.cause.Status)
		}
	}
	return status
}

// safely keeps a panic on one of the job's goroutines from ending the process.
func (j *Job) safely(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			j.host.Log.Error("a reindex panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error, logged on the node: %v", cause)
		}
	}()
	return work()
}
