package reindex

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/node/replica"
	"github.com/sinan-search/sinan/node/tasks"
)

// A worker carries out one slice.
type worker struct {
	job   *Job
	slice int
	quota int64 // its share of max_docs
	seen  int64 // how many documents it has read

	// These are the running goroutine's, and the job's once that has ended.
	failures []failure
	written  map[string]bool // indices

	woken chan struct{} // by a new rate
	mu    sync.Mutex
	status
}

func (w *worker) snapshot() status {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.status
}

func (w *worker) update(change func(*status)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.status)
}

// run writes each batch while it reads the next. Under a throttle it reads only after the pause, so that a job that
// rests holds no memory.
func (w *worker) run(ctx context.Context, f feed) error {
	defer w.update(func(s *status) { s.ended, s.cancelled = true, tasks.Cancelled(ctx) })
	program, err := w.job.compile(ctx.Done())
	if err != nil {
		return err
	}
	changer := &scripter{Request: w.job.request, program: program}
	current, next := newBatch(), newBatch()
	defer current.release()
	defer next.release()
	reading, stopReading := context.WithCancel(ctx)
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stopReading()
	read := func(b *batch) { b.err = w.job.safely(func() error { return w.read(reading, f, changer, b) }) }
	for read(current); ctx.Err() == nil; current, next = next, current {
		if len(current.documents) == 0 {
			return current.err
		}
		began, count, ahead := time.Now(), len(current.documents), next
		early := current.err == nil && w.snapshot().perSecond <= 0
		if early {
			reader.Go(func() { read(ahead) })
		}
		if more, err := w.carryOut(ctx, current); !more {
			return err
		}
		current.release() // the next may be waiting for its memory
		if reader.Wait(); !current.last {
			w.throttle(ctx, began, count)
		}
		if !early {
			read(next)
		}
	}
	return nil
}

func (w *worker) read(ctx context.Context, f feed, changer *scripter, b *batch) (err error) {
	if err := b.reserve(ctx); err != nil {
		return err
	}
	defer b.settle()
	var total int64
	for try := 0; ; try++ {
		b.documents, total, err = f.Next(ctx, b.documents[:0])
		if !memory.Busy(apierr.From(err)) || !backOff(ctx, try) {
			break
		}
		w.update(func(s *status) { s.counts[searchRetries]++ })
	}
	if err != nil {
		b.documents = nil
		return err
	}
	w.seen += int64(len(b.documents))
	b.last = w.seen == total
	w.update(func(s *status) { s.counts[found] = min(total, w.quota) })
	now := time.Now()
	for i := range b.documents {
		write := w.job.request.writeFor(&b.documents[i])
		if changer.program != nil {
			if err := changer.run(&b.documents[i], &write, now); err != nil {
				return err
			}
		}
		b.writes = append(b.writes, write)
	}
	return nil
}

// carryOut writes as much of a batch as the quota leaves, and reports whether to go on. Only a write that succeeds
// counts against the quota.
func (w *worker) carryOut(ctx context.Context, b *batch) (more bool, _ error) {
	w.update(func(s *status) { s.counts[batches]++ })
	for rest := b.writes; ; {
		s := w.snapshot()
		left := w.quota - s.counts[created] - s.counts[updated] - s.counts[deleted]
		switch {
		case left == 0 || len(w.failures) > 0 || ctx.Err() != nil:
			return false, nil
		case b.err != nil && left > int64(len(rest)):
			return false, b.err
		case len(rest) == 0:
			return true, nil
		}
		n := min(left, int64(len(rest)))
		w.write(ctx, rest[:n])
		rest = rest[n:]
	}
}

// writeGrace is how long a write that is under way may go on after a cancel, so that its outcome is known.
const writeGrace = 5 * time.Second

// write overwrites its argument with the writes that it tries again.
func (w *worker) write(ctx context.Context, writes []Write) {
	lenient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(writeGrace, cancel) })()
	var tally counts
	pending := writes[:0]
	for i := range writes {
		if writes[i].Index == "" {
			tally[noops]++
		} else {
			pending = append(pending, writes[i])
		}
	}
	for try := 0; ; try++ {
		var refused []failure
		last := ""
		w.job.host.Write(lenient, pending, func(i int, index string, id []byte, result *replica.Result) {
			switch e := result.Err; {
			case e == nil:
				if tally[outcomes[result.Outcome]]++; index != last && result.Outcome != replica.Noop {
					w.written[index], last = true, index
				}
			case memory.Busy(e):
				refused = append(refused, failure{index, string(id), e})
				pending[len(refused)-1] = pending[i]
			default:
				conflict := e.Status == http.StatusConflict
				if conflict {
					tally[conflicts]++
				}
				if !conflict || !w.job.request.proceed {
					w.failures = append(w.failures, failure{index, string(id), e})
				}
			}
		})
		w.update(func(s *status) { s.counts.add(&tally) })
		if len(refused) == 0 || len(w.failures) > 0 || !backOff(ctx, try) {
			w.failures = append(w.failures, refused...)
			return
		}
		pending, tally = pending[:len(refused)], counts{bulkRetries: 1}
	}
}

var outcomes = [...]count{replica.Created: created, replica.Updated: updated, replica.Deleted: deleted, replica.NotFound: deleted, replica.Noop: noops}

// The pauses between tries double, and come to 51 seconds.
const (
	firstPause = 50 * time.Millisecond
	maxRetries = 10
)

// backOff waits after a try, counted from zero, and reports whether to make another.
func backOff(ctx context.Context, try int) bool {
	if try == maxRetries {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(firstPause << try):
		return true
	}
}

// timeFor returns how long so many documents must take at a rate.
func timeFor(documents int, perSecond float64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(max(min(float64(documents)/perSecond, century.Seconds()), 0) * float64(time.Second))
}

// longestPause returns how long the throttle may hold up the next read.
func (w *worker) longestPause() time.Duration {
	return timeFor(w.job.request.batchSize, w.snapshot().perSecond)
}

// throttle waits until a batch has taken the time that the rate allows it.
func (w *worker) throttle(ctx context.Context, began time.Time, documents int) {
	for ctx.Err() == nil {
		from, due := time.Now(), began.Add(timeFor(documents, w.snapshot().perSecond))
		if !due.After(from) {
			return
		}
		w.update(func(s *status) { s.due = due })
		select {
		case <-ctx.Done():
		case <-w.woken:
		case <-time.After(due.Sub(from)):
		}
		w.update(func(s *status) { s.due, s.throttled = time.Time{}, s.throttled+time.Since(from) })
	}
}

func (w *worker) rethrottle(perSecond float64) {
	w.update(func(s *status) { s.perSecond = perSecond })
	select {
	case w.woken <- struct{}{}:
	default:
	}
}
