// Race loads one corpus into two Elasticsearch-compatible servers, sends both the same
// searches, checks that their answers agree, and prints how much faster ours is.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

var (
	oursURL  = flag.String("ours", "http://127.0.0.1:9200", "the server under test")
	peerURL  = flag.String("peer", "http://127.0.0.1:9400", "the reference server; empty times ours alone")
	corpora  = flag.String("corpus", ".", "folder with the NAME.ndjson files that bench/corpus wrote")
	seed     = flag.Uint64("seed", 0, "seed for drawing search values; 0 takes a new one")
	docs     = flag.Int("docs", 0, "load only N documents, taken evenly from the corpus")
	shards   = flag.Int("shards", 1, "number_of_shards")
	replicas = flag.Int("replicas", 0, "number_of_replicas")
	clients  = flag.Int("clients", 1, "searches in flight at once")
	heat     = flag.Duration("heat", 90*time.Second, "time spent on all the searches before any is measured, for the peer's JIT compiler")
	warm     = flag.Duration("warm", time.Second, "further warm-up for each search on each server")
	measure  = flag.Duration("measure", 2*time.Second, "measured time for each search on each server")
	loads    = flag.Int("loads", 3, "times to load the corpus; 0 searches the indices of an earlier run")
	index    = flag.String("index", "", "the index to use on both; race-CORPUS by default")
	only     = flag.String("only", "", "run the searches whose name matches this expression")
	saved    = flag.String("json", "", "also write the figures to this file")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: race [flags] WORKLOAD.json")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "race:", err)
		os.Exit(1)
	}
}

func run(path string) error {
	w, err := workload.Read(path)
	if err != nil {
		return err
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	lines, err := client.ReadSpread(filepath.Join(*corpora, w.Corpus+".ndjson"), *docs)
	if err != nil {
		return err
	}
	sides, err := duel.NewSides(*oursURL, *peerURL)
	if err != nil {
		return err
	}
	sides = sides.Index(cmp.Or(*index, "race-"+w.Corpus))
	if *seed == 0 {
		*seed = rand.Uint64N(1e9) + 1
	}
	fmt.Printf("%s: %d documents, seed %d; every ratio above 1 is in our favour\n", w.Corpus, len(lines), *seed)

	report := duel.Report{Documents: len(lines)}
	if *loads > 0 {
		if err := raceLoad(sides, w, w.Documents(lines), &report); err != nil {
			return err
		}
	}
	values, err := workload.NewSampler(lines, w.Text, *seed)
	if err != nil {
		return err
	}
	searches := slices.DeleteFunc(w.Searches, func(s workload.Search) bool { return !wanted.MatchString(s.Name) })
	sides.Heat(*heat, searches, values)
	plan := duel.Plan{Clients: *clients, Warm: *warm, Measure: *measure, Round: duel.SearchRound}
	for _, s := range searches {
		if w.OurMappings == nil && !report.Passed(s.Name, sides.Agree(s, values)) {
			continue
		}
		row, err := plan.Race(s.Name, sides, duel.Repeat(duel.Searching(s, values)))
		if err != nil {
			return err
		}
		report.Add(row)
	}
	if report.Load.Peer > 0 {
		fmt.Printf("load=%.2f disk=%.2f ", report.Load.More(), report.Disk.Less())
	}
	if len(report.Rows) > 0 && len(sides) > 1 {
		fmt.Printf("search=%.2f worst=%.2f ", report.Rows.Geomean(), report.Rows.Worst().Mean.Less())
	}
	fmt.Printf("wrong=%d\n", len(report.Wrong))
	return report.Finish(*saved)
}
