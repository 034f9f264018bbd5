// Command jobs loads a corpus into Sinan and OpenSearch, runs long jobs such as a reindex on both, checks that the
// outcomes agree, and prints how much faster Sinan is. Each job has a file, whose init registers it.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

var (
	sinanURL = flag.String("sinan", "http://127.0.0.1:9200", "Sinan's URL")
	peerURL  = flag.String("peer", "http://127.0.0.1:9400", "OpenSearch's URL")
	corpus   = flag.String("corpus", "logs.ndjson", "the logs corpus, as bench/corpus wrote it")
	mapped   = flag.String("workload", "bench/race/workloads/logs.json", "the workload whose mappings the corpus gets")
	prefix   = flag.String("prefix", "jobs", "what the names of the indices start with; they are deleted before and after")
	docs     = flag.Int("docs", 0, "load only the first N documents")
	shards   = flag.Int("shards", 1, "number_of_shards")
	replicas = flag.Int("replicas", 0, "number_of_replicas")
	rounds   = flag.Int("rounds", 3, "times to run each job; the fastest counts, and the others warm the peer's JIT compiler")
)

// A job runs once on one side and removes what it made. It returns the time of its measured part, and a summary of its
// outcome that must be the same on both sides.
type job func(s *side) (took time.Duration, outcome string, err error)

// jobs fills during init.
var jobs = map[string]job{}

func register(name string, j job) { jobs[name] = j }

func main() {
	log.SetFlags(0)
	all := slices.Sorted(maps.Keys(jobs))
	flag.Usage = func() {
		log.Printf("usage: jobs [flags] [JOB...]\njobs: %s", strings.Join(all, " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	names := flag.Args()
	if slices.ContainsFunc(names, func(name string) bool { return jobs[name] == nil }) || *rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if len(names) == 0 {
		names = all
	}
	if err := run(names); err != nil {
		log.Fatal("jobs: ", err)
	}
}

func run(names []string) error {
	lines, err := client.ReadCorpus(*corpus, *docs)
	if err != nil {
		return err
	}
	w, err := workload.Read(*mapped)
	if err != nil {
		return err
	}
	bulks := client.Bulks(lines)
	var sides [2]*side
	for i, url := range []string{*sinanURL, *peerURL} {
		server, err := client.New(url)
		if err != nil {
			return err
		}
		sides[i] = &side{Server: server, peer: i == 1, source: *prefix + "-source", lines: lines, bulks: bulks, mappings: w.Mappings}
		defer sides[i].remove(sides[i].source)
		if err := sides[i].load(sides[i].source); err != nil {
			return err
		}
	}
	fmt.Printf("%d documents; every ratio above 1 is in Sinan's favour\n%-20s %9s %9s %7s\n", len(lines), "job", "sinan s", "peer s", "ratio")
	var summary []string
	for _, name := range names {
		best, err := race(jobs[name], sides)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Printf("%-20s %9.3f %9.3f %7.2f\n", name, best[0], best[1], best[1]/best[0])
		summary = append(summary, fmt.Sprintf("%s=%.2f", name, best[1]/best[0]))
	}
	fmt.Println(strings.Join(summary, " "))
	return nil
}

// race returns each side's best time in seconds.
func race(j job, sides [2]*side) (best [2]float64, _ error) {
	for range *rounds {
		var outcomes [2]string
		for i, s := range sides {
			took, outcome, err := j(s)
			if err != nil {
				return best, err
			}
			best[i], outcomes[i] = min(cmp.Or(best[i], took.Seconds()), took.Seconds()), outcome
		}
		if outcomes[0] != outcomes[1] {
			return best, fmt.Errorf("the outcomes differ: Sinan has %s, and the peer %s", outcomes[0], outcomes[1])
		}
	}
	return best, nil
}
