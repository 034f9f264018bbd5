package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

const (
	writingRound = 2 * time.Second // two refreshes
	writers      = 4
)

// searches returns the wanted ones under a prefix. Scores are not compared, as the peer's count deleted documents.
func (b *bench) searches(prefix string) (wanted []workload.Search) {
	for _, s := range b.Searches {
		s.Name, s.Ignore = prefix+s.Name, slices.Concat(s.Ignore, []string{"_score"})
		if b.wanted.MatchString(s.Name) {
			wanted = append(wanted, s)
		}
	}
	return wanted
}

// raceReplaced indexes a random 30% of the documents again, lets each side merge as it sees fit, and times the searches.
func (b *bench) raceReplaced() error {
	searches := b.searches("replaced/")
	if searches == nil {
		return nil
	}
	var bulks [][]byte
	for left := len(b.lines) * 3 / 10; left > 0; left -= client.BulkDocs {
		bulks = append(bulks, b.indexing(min(left, client.BulkDocs), b.loadedID))
	}
	if err := b.sides.Each(func(s client.Server) error {
		_, _, err := s.Fill(bulks, len(b.lines))
		return err
	}); err != nil {
		return err
	}
	for _, s := range searches {
		if !b.report.Passed(s.Name, b.sides.Agree(s, b.values)) {
			continue
		}
		for _, n := range b.clients {
			plan := duel.Plan{Clients: n, Warm: *warm / 2, Measure: *measure / 2, Round: duel.SearchRound}
			row, err := plan.Race(s.Name, b.sides, duel.Repeat(duel.Searching(s, b.values)))
			if err != nil {
				return err
			}
			b.report.Add(row)
		}
	}
	return nil
}

// raceWriting times a mix of the searches while the side that answers them indexes the corpus again, in its order and
// at a fixed rate. The other side is left idle, so that neither pays for the other's writes.
func (b *bench) raceWriting() error {
	searches := slices.DeleteFunc(b.searches("writing/"), func(s workload.Search) bool {
		return !b.report.Passed(s.Name, b.sides.Agree(s, b.values))
	})
	if len(searches) == 0 {
		return nil
	}
	loads := make([]writingLoad, len(b.sides))
	rounds := max(2, int(4**measure/writingRound))
	for _, n := range b.clients {
		for round := range 1 + rounds {
			for i, s := range b.sides {
				if round <= 1 { // the first round is a warm-up
					loads[i].searched, loads[i].wrote = make([]duel.Sample, len(searches)), duel.Sample{}
				}
				if err := loads[i].round(b, s, searches, n); err != nil {
					return err
				}
			}
		}
		add := func(name string, of func(*writingLoad) duel.Sample) {
			var samples []duel.Sample
			for i := range loads {
				samples = append(samples, of(&loads[i]))
			}
			b.report.Add(duel.NewRow(name, n, samples))
		}
		for i, s := range searches {
			add(s.Name, func(l *writingLoad) duel.Sample { return l.searched[i] })
		}
		add("writing/bulk", func(l *writingLoad) duel.Sample { return l.wrote })
	}
	b.report.Passed("writing (the index after it)", b.sameContent(b.sides))
	return nil
}

// A writingLoad is the searches and writes of one side.
type writingLoad struct {
	mu       sync.Mutex // also guards the bench's sampler
	written  int
	searched []duel.Sample // by search
	wrote    duel.Sample
}

// round sends every bulk that falls due in a writingRound, and searches until the last has been answered.
func (l *writingLoad) round(b *bench, s client.Server, searches []workload.Search, clients int) error {
	bulks := make([][]byte, max(1, int(writingRound.Seconds())**rate/batch))
	for i := range bulks {
		bulks[i] = b.indexing(batch, func() int { l.written++; return l.written%len(b.lines) + 1 })
	}
	writing, stop := context.WithCancel(context.Background())
	defer stop()
	start := time.Now()
	err := duel.Together(1+clients, func(c int) error {
		if c < clients {
			return l.search(writing, s, b.values, searches, c)
		}
		defer stop()
		return duel.Together(writers, func(w int) (err error) {
			for i := w; i < len(bulks) && err == nil; i += writers {
				due := start.Add(writingRound * time.Duration(i) / time.Duration(len(bulks)))
				time.Sleep(time.Until(due))
				_, err = s.Bulk(nil, "", bulks[i])
				l.record(&l.wrote, due) // falling behind counts as waiting
			}
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("searching during writes: %w", err)
	}
	_, err = refresh(s, nil)
	return err
}

// search goes through the searches in turn, at least once, until the writing ends.
func (l *writingLoad) search(writing context.Context, s client.Server, values *workload.Sampler, searches []workload.Search, first int) (err error) {
	var reply []byte
	for n := 0; err == nil && (n < len(searches) || writing.Err() == nil); n++ {
		i := (first + n) % len(searches)
		l.mu.Lock()
		request := duel.Searching(searches[i], values)()
		l.mu.Unlock()
		start := time.Now()
		reply, err = request(s, reply[:0])
		l.record(&l.searched[i], start)
	}
	return err
}

func (l *writingLoad) record(into *duel.Sample, since time.Time) {
	took := time.Since(since)
	l.mu.Lock()
	defer l.mu.Unlock()
	into.Times = append(into.Times, took)
}
