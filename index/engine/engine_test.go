package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sinan-search/sinan/index/document"
)

func (s *shard) expectGet(id string) {
	s.t.Helper()
	want, exists := s.docs[id]
	stamp, live := s.Lookup([]byte(id), Clearance{})
	doc, err := s.Get([]byte(id), true)
	must(s.t, err)
	if live != exists || (doc != nil) != exists {
		s.t.Fatalf("id %s: Lookup says %v and Get %v, want %v", id, live, doc, exists)
	}
	if exists && (string(doc.Source) != want || doc.Stamp != stamp || stamp != s.log[stamp.SeqNo].Doc.Stamp) {
		s.t.Fatalf("id %s: got %s at %v and %v, want %s", id, doc.Source, doc.Stamp, stamp, want)
	}
}

func TestRandomHistoriesMatchTheModel(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			// A small budget seals buffers unasked, and a short quiet merges meanwhile.
			s := newShard(t, Options{Budget: NewBudget(int64(seed%2) * 8 << 10), Quiet: time.Duration(seed%3) * time.Millisecond})
			visible := map[string]string{}
			cleared, everCleared := make([]Clearance, 75), 0
			for range 120 {
				if from := random.IntN(75); from%3 == 0 { // a clearance of any age must give the same answer
					ids := make([][]byte, min(75-from, 1+random.IntN(20)))
					for i := range ids {
						ids[i] = fmt.Append(nil, from+i)
					}
					copy(cleared[from:], s.Screen(ids))
				}
				switch step := random.IntN(20); {
				case step < 12:
					from := random.IntN(60)
					s.write(from, from+random.IntN(15), step < 4)
				case step < 16:
					must(t, s.Refresh())
					visible = maps.Clone(s.docs)
				case step == 16:
					must(t, s.Flush())
				case step == 17:
					must(t, s.ForceMerge(t.Context(), random.IntN(3)))
				case step == 18:
					must(t, s.ExpungeDeletes(t.Context()))
				default:
					s.restart()
					must(t, s.Refresh())
					visible = maps.Clone(s.docs)
				}
				s.expectVisible(visible)
				for id := range 75 {
					s.expectGet(fmt.Sprint(id))
					want, wantLive := s.Lookup(fmt.Append(nil, id), Clearance{})
					if got, live := s.Lookup(fmt.Append(nil, id), cleared[id]); got != want || live != wantLive {
						t.Fatalf("id %d with %v: got %v, %v; want %v, %v", id, cleared[id], got, live, want, wantLive)
					} else if cleared[id].covers(0) {
						everCleared++
					}
				}
			}
			if everCleared == 0 {
				t.Error("no id was ever cleared")
			}
		})
	}
}

func TestFlushKeepsItsSequenceNumber(t *testing.T) {
	s := newShard(t, Options{})
	if got := s.checkpoint.Load(); got != NoSeqNo || s.Applied() != NoSeqNo {
		t.Fatalf("a new engine is at %v", got)
	}
	s.write(0, 3, false)
	must(t, s.Flush())
	s.expectVisible(nil)
	if doc, _ := s.Get([]byte("1"), false); doc != nil || s.Persisted() != 2 {
		t.Fatalf("after a flush: %v is visible, and %d persisted", doc, s.Persisted())
	}
	must(t, s.Close())
	s.open(s.opts)
	if got := s.checkpoint.Load(); got != 2 || s.Applied() != 2 {
		t.Fatalf("reopened at %v and %d", got, s.Applied())
	}
	s.expectVisible(s.docs)
}

func TestReaderOutlivesMergesAndTheEngine(t *testing.T) {
	s := newShard(t, Options{})
	s.segment(0, 10)
	s.segment(10, 20)
	want := maps.Clone(s.docs)
	r, err := s.Acquire()
	must(t, err)
	defer r.Release()
	s.write(0, 15, true)
	must(t, s.ForceMerge(t.Context(), 1))
	must(t, s.Close())
	must(t, os.RemoveAll(s.opts.Dir))
	if got := contents(t, r); !maps.Equal(got, want) {
		t.Fatalf("the reader now has %v", got)
	}
	if _, err := s.Acquire(); !errors.Is(err, ErrClosed) || !errors.Is(s.Apply(s.log), ErrClosed) {
		t.Fatalf("a closed engine says %v", err)
	}
}

func TestSearchesLetGoOfTheHeapWithoutARefresh(t *testing.T) {
	s := newShard(t, Options{})
	for round := range 10 {
		s.write(round*10, round*10+10, false)
		must(t, s.Refresh())
		want := maps.Clone(s.docs)
		s.write(round*10, round*10+3, false)
		must(t, s.Flush())
		s.expectVisible(want)
		r, err := s.Acquire()
		must(t, err)
		for _, p := range r.parts {
			if p.path == "" {
				t.Fatalf("round %d: a visible segment is still on the heap", round)
			}
		}
		r.Release()
		must(t, s.ForceMerge(t.Context(), 1)) // keeps the policy from merging a segment before it is looked at
	}
}

func TestBufferTellsApartIDsWithOneHash(t *testing.T) {
	b := &buffer{}
	b.grow()
	for i, id := range []string{"a", "b", "c"} {
		b.entries = append(b.entries, entry{Op: Op{Doc: &document.Doc{ID: []byte(id)}}, hash: 42 << 32})
		*b.slot([]byte(id), 42<<32) = 42<<32 | uint64(i+1)
	}
	b.grow()
	for _, id := range []string{"a", "b", "c"} {
		if op := b.find([]byte(id), 42<<32); op == nil || string(op.Doc.ID) != id {
			t.Errorf("%s finds %v", id, op)
		}
	}
	if op := b.find([]byte("d"), 42<<32); op != nil {
		t.Errorf("d finds %s", op.Doc.ID)
	}
}

func TestLookupDoesNotAllocate(t *testing.T) {
	s := newShard(t, Options{})
	s.segment(0, 100)
	s.write(100, 200, false)
	ids := [][]byte{[]byte("5"), []byte("150"), []byte("absent")}
	if n := testing.AllocsPerRun(100, func() {
		for _, id := range ids {
			s.Lookup(id, Clearance{})
		}
	}); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}

func TestWritersWaitForTheBudget(t *testing.T) {
	budget, gate := NewBudget(20<<10), make(chan struct{})
	idle := newShard(t, Options{Budget: budget})
	idle.write(0, 60, false)
	busy := newShard(t, Options{Budget: budget, BeforeCommit: func(int64) error { <-gate; return nil }})
	open := sync.OnceFunc(func() { close(gate) })
	defer open()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range 100 {
			busy.write(i*10, i*10+10, false)
		}
	}()
	eventually(t, "the writer waits, and the idle shard has been written out", func() bool {
		budget.mu.Lock()
		defer budget.mu.Unlock()
		return budget.freed != nil && idle.Persisted() == 59
	})
	if applied := busy.Applied(); applied > 200 || busy.Persisted() != NoSeqNo {
		t.Fatalf("applied %d and persisted %d with the log held back", applied, busy.Persisted())
	}
	open()
	<-done
	busy.flush()
	busy.expectVisible(busy.docs)
	must(t, errors.Join(busy.Close(), idle.Close()))
	if budget.open != 0 || budget.sealed != 0 {
		t.Fatalf("the budget still holds %d and %d", budget.open, budget.sealed)
	}
}

func TestFailureIsReportedOnce(t *testing.T) {
	failures := make(chan error, 10)
	s := newShard(t, Options{OnFailure: func(err error) { failures <- err }})
	s.segment(0, 5)
	must(t, os.RemoveAll(s.opts.Dir))
	_ = s.Apply([]Op{s.op("5", false)}) // scorch's cleanup may have noticed already
	if err := s.Flush(); err == nil {
		t.Fatal("flushed into a folder that is gone")
	}
	if err := <-failures; !errors.Is(s.Apply(s.log), err) || len(failures) > 0 {
		t.Fatalf("failed with %v, but Apply says %v", err, s.Apply(s.log))
	}
	if _, err := s.Acquire(); err == nil {
		t.Fatal("a failed engine can be searched")
	}
}

func TestEverythingAtOnce(t *testing.T) {
	s := newShard(t, Options{Budget: NewBudget(16 << 10), Quiet: time.Millisecond})
	s.segment(0, 50)
	var wg sync.WaitGroup
	var rounds atomic.Int64
	for _, work := range []func() error{
		s.Refresh,
		s.Flush,
		func() error { return s.ForceMerge(context.Background(), 1) },
		func() error {
			snapshot, err := s.Snapshot()
			if err == nil {
				snapshot.Close()
			}
			return err
		},
		func() error {
			r, err := s.Acquire()
			if err != nil {
				return err
			}
			defer r.Release()
			if n := len(contents(t, r)); n != 50 {
				return fmt.Errorf("searches see %d documents", n)
			}
			if doc, err := s.Get([]byte("7"), true); err != nil || doc == nil {
				return errors.Join(err, errors.New("a document is missing"))
			}
			return nil
		},
	} {
		wg.Go(func() {
			err := work()
			for ; err == nil; err = work() {
				rounds.Add(1)
				time.Sleep(time.Millisecond)
			}
			if !errors.Is(err, ErrClosed) {
				t.Error(err)
			}
		})
	}
	for i := 0; i < 200 || rounds.Load() < 500 && !t.Failed(); i++ {
		s.write(i%40, i%40+10, false)
	}
	must(t, s.Close())
	wg.Wait()
	s.restart()
	s.flush()
	s.expectVisible(s.docs)
}

func BenchmarkApply(b *testing.B) {
	e, err := Open(Options{Dir: b.TempDir()})
	must(b, err)
	defer e.Close()
	ops := make([]Op, b.N)
	for i := range ops {
		ops[i] = Op{New: true, Doc: &document.Doc{
			ID: fmt.Append(nil, i), Source: []byte(`{}`), Stamp: document.Stamp{SeqNo: int64(i)}, Fields: document.Fields{Schema: noFields},
		}}
	}
	b.ReportAllocs()
	b.ResetTimer()
	for ; len(ops) > 0; ops = ops[min(len(ops), 2000):] {
		batch := ops[:min(len(ops), 2000)]
		for _, op := range batch {
			e.Lookup(op.Doc.ID, Clearance{})
		}
		must(b, e.Apply(batch))
	}
	must(b, e.Refresh())
}

func BenchmarkRefreshEachWrite(b *testing.B) {
	e, err := Open(Options{Dir: b.TempDir()})
	must(b, err)
	defer e.Close()
	s, most := &shard{Engine: e, t: b, docs: map[string]string{}}, 0
	for i := 0; b.Loop(); i++ {
		s.write(i, i+1, false)
		must(b, s.Refresh())
		most = max(most, len(e.visible.Load().Views))
	}
	b.ReportMetric(float64(most), "segments")
}
