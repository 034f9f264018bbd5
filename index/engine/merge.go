package engine

import (
	"context"
	"math"
	"os"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/index/scorch/mergeplan"
)

// A forcedMerge asks the merge loop to run the merges that next returns, until there are none.
type forcedMerge struct {
	ctx  context.Context
	next func(ranked []candidate) span
	done chan struct{}
}

// ForceMerge merges what has been applied into at most maxSegments segments, and waits until they are on disk.
// For zero or less it runs the merges that a quiet shard would get. It does not refresh.
func (e *Engine) ForceMerge(ctx context.Context, maxSegments int) error {
	if maxSegments <= 0 {
		return e.force(ctx, func(ranked []candidate) span { return due(ranked, true, true) })
	}
	return e.force(ctx, func(ranked []candidate) span { return downTo(ranked, maxSegments) })
}

// ExpungeDeletes rewrites the segments that have deleted documents.
func (e *Engine) ExpungeDeletes(ctx context.Context) error {
	return e.force(ctx, func(ranked []candidate) span { return wasteful(ranked, 0) })
}

func (e *Engine) force(ctx context.Context, next func([]candidate) span) error {
	if err := e.await(e.seal(false).persisted); err != nil {
		return err
	}
	request := forcedMerge{ctx: ctx, next: next, done: make(chan struct{})}
	for send := e.forced; ; send = nil {
		select {
		case send <- request:
		case <-request.done:
			return e.Err()
		case <-e.ctx.Done():
			return e.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (e *Engine) wakeMerger() {
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

// untilQuiet returns how long it is until the shard counts as quiet, or zero or less if it does.
func (e *Engine) untilQuiet() time.Duration {
	return e.opts.Quiet - time.Duration(clock()-e.lastWrite.Load())
}

// overdue reports whether a quiet shard's compaction has given way to other shards' writes for long enough.
func (e *Engine) overdue() bool {
	const patience = 30
	return -e.untilQuiet() > patience*e.opts.Quiet
}

// mergeLoop runs all of the engine's merges, one at a time as scorch requires. It sleeps while nothing changes.
func (e *Engine) mergeLoop() {
	quiet := time.NewTimer(e.opts.Quiet)
	defer quiet.Stop()
	heldUp := false // all that is left to do waits for other shards' writes to ease
	overdue, polishings := false, 0
	for e.Err() == nil {
		select {
		case <-e.ctx.Done():
			return
		case request := <-e.forced:
			e.guard(func() error { return e.runForced(request) })
			close(request.done)
		case <-e.changed:
		case <-quiet.C:
			if heldUp && !e.opts.Budget.atLeisure() && overdue == e.overdue() {
				quiet.Reset(e.opts.Quiet)
				continue
			}
		}
		wait := e.untilQuiet()
		if wait > 0 {
			quiet.Reset(wait)
		}
		e.guard(func() error {
			settled := wait <= 0 && e.unsettled.Load() == 0
			merged, err := e.mergeOnce(func(ranked []candidate) span {
				leisure := e.opts.Budget.atLeisure()
				overdue = e.overdue()
				chosen := due(ranked, settled && (leisure || overdue), leisure)
				if heldUp = settled && chosen.count == 0 && due(ranked, true, true).count > 0; heldUp {
					quiet.Reset(e.opts.Quiet)
				}
				if chosen.count > 0 && chosen == unpolished(ranked) {
					// Writes may cut short only every other polishing, or a trickle would move the segment for ever.
					polishings++
					e.thorough.Store(polishings%2 == 0)
				}
				return chosen
			})
			e.thorough.Store(false)
			if merged {
				e.wakeMerger()
			} else if err == nil && settled {
				err = e.tidy()
			}
			return err
		})
	}
}

// atLeisure reports whether the running merge may take its time to save space.
func (e *Engine) atLeisure() bool { return e.thorough.Load() || e.opts.Budget.atLeisure() }

func (e *Engine) runForced(request forcedMerge) error {
	e.thorough.Store(true) // what is forced into one segment is never polished
	defer e.thorough.Store(false)
	// Writes may make work as fast as it is done, so stop after as many merges as the segments at hand can need.
	ranked, err := e.candidates()
	for rounds, merged := len(ranked)+1, true; rounds > 0 && merged && err == nil && request.ctx.Err() == nil; rounds-- {
		merged, err = e.mergeOnce(request.next)
	}
	return err
}

// candidates returns the segments that are on disk, ranked.
func (e *Engine) candidates() (ranked []candidate, err error) {
	err = e.store.withSnapshot(func(snapshot *scorch.IndexSnapshot) error {
		for _, s := range snapshot.Segments() {
			if p, ok := s.Segment().(filePart); ok && s.LiveSize() > 0 {
				ranked = append(ranked, newCandidate(s.Id(), p.part, s.LiveSize()))
			}
		}
		return nil
	})
	rank(ranked)
	return ranked, err
}

func newCandidate(id uint64, p *part, live int64) candidate {
	docs := int64(p.seg.Count())
	return candidate{id: id, docs: docs, live: live, hurried: p.seg.Hurried(), bytes: int64(float64(p.Size()) * float64(live) / float64(docs))}
}

// mergeOnce runs the merge that next chooses, if any, and waits until the result is on disk.
func (e *Engine) mergeOnce(next func([]candidate) span) (merged bool, err error) {
	ranked, err := e.candidates()
	if err != nil {
		return false, err
	}
	chosen := next(ranked)
	if chosen.count == 0 {
		return false, nil
	}
	e.counters.merging.Add(1)
	defer e.counters.merging.Add(-1)
	return true, e.opts.Budget.merge(e.ctx, ranked[chosen.start:][:chosen.count], func() error {
		start := time.Now()
		if len(ranked) == 1 {
			if err := e.commitNow(true); err != nil {
				return err
			}
		}
		if err := e.store.index.ForceMerge(e.ctx, planOnly(ranked[chosen.start], chosen.count)); err != nil {
			return err
		}
		if err := e.publish(nil); err != nil {
			return err
		}
		e.counters.merges.add(start)
		for _, s := range ranked[chosen.start:][:chosen.count] {
			e.counters.mergedDocs.Add(s.live)
			e.counters.mergedBytes.Add(s.bytes)
		}
		if err := e.commitNow(false); err != nil {
			return err
		}
		return e.tidy()
	})
}

// planOnly returns options under which scorch plans a single merge: of count neighbours, from first on.
// The planner scores each run of neighbours in turn, and ends its plan once it is allowed no more of them.
func planOnly(first candidate, count int) *mergeplan.MergePlanOptions {
	return &mergeplan.MergePlanOptions{
		MaxSegmentSize:       mergeplan.MaxSegmentSizeLimit,
		SegmentsPerMergeTask: count,
		CalcBudget:           func(int64, int64, *mergeplan.MergePlanOptions) int { return 0 },
		ScoreSegments: func(run []mergeplan.Segment, o *mergeplan.MergePlanOptions) float64 {
			if run[0].Id() != first.id && run[0].LiveSize() >= first.live { // less means that first has just gone
				return math.MaxFloat64
			}
			o.SegmentsPerMergeTask = 0
			return 0
		},
	}
}

// commitNow has scorch persist what it holds, with a filler if asked, and waits for that.
func (e *Engine) commitNow(filler bool) error {
	var onDisk <-chan struct{}
	var err error
	if filler {
		onDisk, err = e.store.introduce(newFiller(), nil, nil)
	} else {
		onDisk, err = e.store.introduce(nil, nil, nil)
	}
	if err != nil {
		return err
	}
	return e.await(onDisk)
}

// tidy gets the files of segments that have gone removed. Scorch does that only just after it has persisted
// something, and only if it has noticed by then that nobody uses them.
func (e *Engine) tidy() error {
	for pause := time.Millisecond; pause < 100*time.Millisecond && e.unsettled.Load() == 0; pause *= 4 {
		time.Sleep(pause)
		ranked, err := e.candidates()
		if err != nil {
			return err
		}
		if _, files := diskUse(e.opts.Dir); files <= len(ranked) {
			break
		}
		if err := e.commitNow(false); err != nil {
			return err
		}
	}
	return nil
}

// diskUse returns the size of all files in dir, and how many are segments. Files may vanish as it counts.
func diskUse(dir string) (bytes int64, segments int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
			if strings.HasSuffix(entry.Name(), segmentSuffix) {
				segments++
			}
		}
	}
	return bytes, segments
}
