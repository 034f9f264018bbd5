package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/gauge"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

// A size is what was measured at one size of the index.
type size struct {
	rate                      float64
	loading, loaded, searched int // bytes of heap
	searches                  duel.Rows
}

// grow compares one copy of the corpus with many. The copies keep their dates, so every search matches that many times more.
func grow(b *bench) (missed []string, _ error) {
	if _, err := b.load(1); err != nil { // a node's first load is its slowest, which would flatter the comparison
		return nil, err
	}
	one, err := b.at(1)
	if err != nil {
		return nil, err
	}
	many, err := b.at(*times)
	if err != nil {
		return nil, err
	}
	fmt.Printf("| measure | %d documents | %d | factor |\n| --- | --- | --- | --- |\n", len(b.lines), *times*len(b.lines))
	row := func(name string, decimals int, a, z float64, met bool) {
		fmt.Printf("| %s | %.*f | %.*f | %.2f |\n", name, decimals, a, decimals, z, z/a)
		if !met {
			missed = append(missed, name)
		}
	}
	heap := func(name string, a, z int) { row(name+", MB", 0, float64(a)/1e6, float64(z)/1e6, 2*z <= 3*a) }
	row("load, documents a second", 0, one.rate, many.rate, many.rate >= 0.75*one.rate)
	heap("peak heap while loading and merging", one.loading, many.loading)
	heap("live heap after that", one.loaded, many.loaded)
	heap("live heap after the searches", one.searched, many.searched)
	for i, s := range one.searches {
		a, z := s.Mean.Ours, many.searches[i].Mean.Ours
		row(s.Name+", ms", 3, a, z, z <= a*float64(*times))
	}
	fmt.Println()
	return missed, nil
}

func (b *bench) at(copies int) (z size, err error) {
	var unread error
	stop := gauge.Watch(100*time.Millisecond, func() int {
		stats, err := b.stats("jvm")
		unread = cmp.Or(unread, err)
		return stats.JVM.Mem.Heap
	})
	z.rate, err = b.load(copies)
	z.loading = slices.Max(stop())
	if err := cmp.Or(err, unread); err != nil {
		return z, err
	}
	if z.loaded, err = b.liveHeap(); err != nil {
		return z, err
	}
	values, err := workload.NewSampler(b.lines, b.Text, 1)
	if err != nil {
		return z, err
	}
	plan := duel.Plan{Clients: 1, Warm: *measure / 4, Measure: *measure, Round: duel.SearchRound}
	for _, s := range b.Searches {
		row, err := plan.Race(s.Name, duel.Sides{b.index}, duel.Repeat(duel.Searching(s, values)))
		if err != nil {
			return z, err
		}
		z.searches = append(z.searches, row)
	}
	z.searched, err = b.liveHeap()
	return z, err
}

// liveHeap has the node collect its garbage: twice, as pooled buffers outlive one collection.
func (b *bench) liveHeap() (int, error) {
	for range 2 {
		if _, err := b.index.Root().Call("GET", "/_debug/pprof/heap", nil); err != nil {
			return 0, err
		}
	}
	stats, err := b.stats("jvm")
	return stats.JVM.Mem.Heap, err
}
