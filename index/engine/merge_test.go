package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func ranked(megabytes ...int64) []candidate {
	var segments []candidate
	for i, n := range megabytes {
		segments = append(segments, candidate{id: uint64(i), docs: n << 10, live: n << 10, bytes: n << 20})
	}
	rank(segments)
	return segments
}

func TestChoose(t *testing.T) {
	load := func(n int) []int64 { return slices.Repeat([]int64{8}, n) }
	worn := []candidate{{docs: 100, live: 70, bytes: 1 << 30}}
	for _, c := range []struct {
		name     string
		segments []candidate
		quiet    bool
		want     span
	}{
		{"a load is left alone", ranked(load(30)...), false, span{}},
		{"and compacted afterwards", ranked(load(30)...), true, span{0, 30}},
		{"a crowd is merged at once, without the large", ranked(append(load(39), 500)...), false, span{1, 39}},
		{"a trickle leaves the large alone", ranked(500, 2, 1), true, span{1, 2}},
		{"nothing is in proportion", ranked(500, 50, 5), true, span{}},
		{"no segment outgrows the limit", ranked(1500, 900, 900, 900), true, span{1, 2}},
		{"deletions are reclaimed when quiet", worn, true, span{0, 1}},
		{"but not yet when busy", worn, false, span{}},
	} {
		if got := choose(c.segments, c.quiet); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestWriteAmplificationIsBounded(t *testing.T) {
	for quiet, limit := range map[bool]int64{true: 16, false: 5} {
		random := rand.New(rand.NewPCG(1, 2))
		var segments []candidate
		var written, rewritten int64
		for id := range uint64(5000) {
			size := 1 + random.Int64N(1<<20)
			written += size
			segments = append(segments, candidate{id: id, docs: size>>10 + 1, live: size>>10 + 1, bytes: size})
			rank(segments)
			for s := choose(segments, quiet); s.count > 0; s = choose(segments, quiet) {
				merged := candidate{id: segments[s.start].id}
				for _, input := range segments[s.start:][:s.count] {
					merged.docs, merged.live, merged.bytes = merged.docs+input.live, merged.live+input.live, merged.bytes+input.bytes
				}
				rewritten += merged.bytes
				segments = slices.Replace(segments, s.start, s.start+s.count, merged)
				rank(segments)
			}
			if len(segments) > crowded+busyFanIn {
				t.Fatalf("quiet=%v: %d segments", quiet, len(segments))
			}
		}
		if rewritten > limit*written {
			t.Errorf("quiet=%v: each byte was rewritten %d times", quiet, rewritten/written)
		}
	}
}

func TestScorchRunsJustTheChosenMerge(t *testing.T) {
	s := newShard(t, Options{})
	from := 0
	for _, size := range []int{50, 40, 30, 30, 10} {
		s.segment(from, from+size)
		from += size
	}
	_, err := s.mergeOnce(func([]candidate) span { return span{1, 2} })
	must(t, err)
	if got := s.sizes(); got != "[50 70 30 10]" {
		t.Fatalf("segments are %s", got)
	}
	must(t, s.ForceMerge(t.Context(), 3))
	if got := s.sizes(); got != "[50 70 40]" {
		t.Fatalf("segments are %s", got)
	}
	s.expectVisible(s.docs)
}

func TestForceMergeExpungesALoneSegment(t *testing.T) {
	s := newShard(t, Options{})
	s.segment(0, 20)
	s.write(0, 1, true)
	s.flush()
	if got := s.Stats(); got.Docs != 19 || got.Deleted != 1 {
		t.Fatalf("before: %+v", got)
	}
	must(t, s.ForceMerge(t.Context(), 1))
	if got := s.Stats(); got.Docs != 19 || got.Deleted != 0 || got.Segments != 1 || got.Merges != 1 || got.MergedDocs != 19 {
		t.Fatalf("after: %+v", got)
	}
	s.restart()
	s.expectVisible(s.docs)
}

func TestQuietShardCompactsAndDropsOldFiles(t *testing.T) {
	s := newShard(t, Options{})
	for i := range 5 {
		s.segment(i*10, i*10+10)
	}
	if got := s.Stats(); got.Segments != 5 || got.MergesCurrent != 1 {
		t.Fatalf("a merge should be due: %+v", got)
	}
	must(t, s.Close())
	s.opts.Quiet = 5 * time.Millisecond
	s.restart()
	eventually(t, "one segment and one file are left", func() bool {
		_, files := diskUse(s.opts.Dir)
		got := s.Stats()
		return got.MergesCurrent == 0 && got.Segments == 1 && files == 1
	})
	s.expectVisible(s.docs)
}

// roughSegment writes one that is worth polishing.
func (s *shard) roughSegment() {
	rng, ops := rand.New(rand.NewPCG(1, 1)), make([]Op, 4000)
	for i := range ops {
		ops[i] = s.op(fmt.Sprint(i), false)
		for len(ops[i].Doc.Source) < 2000 {
			ops[i].Doc.Source = fmt.Appendf(ops[i].Doc.Source, " %03d", rng.IntN(1000))
		}
		s.docs[fmt.Sprint(i)] = string(ops[i].Doc.Source)
	}
	must(s.t, s.Apply(ops))
	s.flush()
}

func (s *shard) expectPolished() {
	eventually(s.t, "four bytes of source take about two", func() bool {
		bytes, _ := diskUse(s.opts.Dir)
		return bytes < 4000*2000*55/100 && s.Stats().MergesCurrent == 0
	})
}

func TestALargeSegmentIsPolishedOnceTheNodeIsAtLeisure(t *testing.T) {
	s := newShard(t, Options{Quiet: 200 * time.Millisecond})
	s.roughSegment()
	s.segment(4000, 4001)
	s.expectPolished()
	if got := s.Stats().Merges; got != 1 {
		t.Errorf("it took %d merges", got)
	}
	s.expectVisible(s.docs)
}

func TestAForcedMergeSavesSpaceOnABusyNode(t *testing.T) {
	s := newShard(t, Options{})
	s.roughSegment()
	s.segment(4000, 4001)
	s.opts.Budget.busyUntil.Store(clock() + int64(time.Hour))
	must(t, s.ForceMerge(t.Context(), 1))
	s.flush()
	s.expectPolished()
	s.expectVisible(s.docs)
}

func TestATrickleDoesNotMoveALargeSegmentForEverOnANodeWithBursts(t *testing.T) {
	s := newShard(t, Options{Quiet: 20 * time.Millisecond})
	s.roughSegment()
	budget := s.opts.Budget
	for i := 4000; i < 4002; i++ { // each polishing is chosen in a lull, and gets its turn in a burst
		for range cap(budget.merges) {
			budget.merges <- struct{}{}
		}
		s.segment(i, i+1)
		eventually(t, "a merge waits", func() bool { return s.counters.merging.Load() > 0 })
		budget.busyUntil.Store(clock() + int64(time.Hour))
		for range cap(budget.merges) {
			<-budget.merges
		}
		eventually(t, "it has ended", func() bool { return s.counters.merging.Load() == 0 })
		budget.busyUntil.Store(0)
	}
	s.flush()
	s.expectPolished()
	s.expectVisible(s.docs)
}

func TestAQuietShardOnABusyNodeKeepsASegmentToBePolishedWith(t *testing.T) {
	sized := func(bytes ...int64) (ranked []candidate) {
		for _, n := range bytes {
			ranked = append(ranked, candidate{docs: n >> 10, live: n >> 10, bytes: n, hurried: true})
		}
		return ranked
	}
	for _, c := range []struct {
		ranked      []candidate
		busy, eased span
	}{
		{sized(9<<20, 8<<20, 1<<20), span{0, 2}, span{0, 3}},
		{sized(17<<20, 1<<20), span{}, span{0, 2}},
		{sized(3<<20, 3<<20), span{}, span{0, 2}},
		{sized(1<<20, 1<<20), span{0, 2}, span{0, 2}},
		{nil, span{}, span{}},
	} {
		if busy, eased := due(c.ranked, true, false), due(c.ranked, true, true); busy != c.busy || eased != c.eased {
			t.Errorf("%v: %v while busy and %v at leisure, want %v and %v", c.ranked, busy, eased, c.busy, c.eased)
		}
	}
}

func TestAQuietShardIsCompactedInTheEndHoweverBusyTheNode(t *testing.T) {
	s := newShard(t, Options{})
	for i := range 5 {
		s.segment(i*10, i*10+10)
	}
	must(t, s.Close())
	s.opts.Quiet = 10 * time.Millisecond
	s.opts.Budget.busyUntil.Store(clock() + int64(time.Hour))
	s.open(s.opts)
	eventually(t, "it has merged", func() bool { return s.Stats().Merges > 0 })
	if !s.overdue() {
		t.Error("it did not give way to the node's writes")
	}
}
