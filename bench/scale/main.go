// Scale checks, on one Sinan alone, that ten times the data costs no more than it should, and that disk use levels off
// under continual updates. It prints its figures as Markdown, and exits with status 1 if they miss a goal.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

var (
	oursURL   = flag.String("ours", "http://127.0.0.1:9200", "a node on this machine that does nothing else")
	corpora   = flag.String("corpus", ".", "folder with the NAME.ndjson files that bench/corpus wrote")
	file      = flag.String("workload", "bench/race/workloads/logs.json", "the corpus, its mappings and its searches")
	docs      = flag.Int("docs", 0, "use only N documents, taken evenly from the corpus")
	index     = flag.String("index", "scale", "the index to use; it is deleted before and after")
	times     = flag.Int("times", 10, "grow: how many copies of the corpus the large index holds")
	measure   = flag.Duration("measure", time.Second, "grow: measured time for each search at each size")
	turnovers = flag.Int("turnovers", 20, "churn: updates to make, as a multiple of the documents")
	duration  = flag.Duration("for", 0, "churn: update for this long instead")
	rate      = flag.Int("rate", 0, "churn: updates a second; 0 is as fast as the node takes them")
)

const usage = `usage: scale [flags] [CHECK...]

  grow   at ten times the corpus, loading keeps 75% of its rate, the heap grows by at most half, and no search grows
         faster than its data
  churn  under continual updates, disk use in the last third peaks at most a tenth above its earlier peak
`

// A check prints its figures, and returns the goals that they miss.
type check func(*bench) (missed []string, _ error)

var checks = map[string]check{"grow": grow, "churn": churn}

type bench struct {
	workload.Workload
	index client.Server
	lines [][]byte
}

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Print(usage, "\n")
		flag.PrintDefaults()
	}
	flag.Parse()
	names := flag.Args()
	if slices.ContainsFunc(names, func(name string) bool { return checks[name] == nil }) || *times < 1 || *turnovers < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if len(names) == 0 {
		names = []string{"grow", "churn"}
	}
	if err := run(names); err != nil {
		log.Fatal("scale: ", err)
	}
}

func run(names []string) error {
	w, err := workload.Read(*file)
	if err != nil {
		return err
	}
	server, err := client.New(*oursURL)
	if err != nil {
		return err
	}
	b := &bench{Workload: w, index: server.Index(*index)}
	if b.lines, err = client.ReadSpread(filepath.Join(*corpora, w.Corpus+".ndjson"), *docs); err != nil {
		return err
	}
	var missed []string
	for _, name := range names {
		more, err := checks[name](b)
		if err = errors.Join(err, b.index.Remove()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		missed = append(missed, more...)
	}
	if missed != nil {
		return fmt.Errorf("missed the goal in %s", strings.Join(missed, "; "))
	}
	return nil
}

// load replaces the index with one of so many copies of the corpus, each under ids of its own.
func (b *bench) load(copies int) (perSecond float64, _ error) {
	if err := b.index.Recreate(1, 0, b.Mappings); err != nil {
		return 0, err
	}
	total := copies * len(b.lines)
	took, err := b.index.Stream("", func(i int, spare []byte) []byte {
		bulk := spare[:0]
		for id := i * client.BulkDocs; id < min(total, (i+1)*client.BulkDocs); id++ {
			bulk = client.AppendIndex(bulk, id, b.lines[id%len(b.lines)])
		}
		return bulk
	})
	if err != nil {
		return 0, err
	}
	if _, err := b.index.Settle(); err != nil {
		return 0, err
	}
	return float64(total) / took.Seconds(), b.index.Holds(total)
}

// nodeStats is a part of _nodes/stats.
type nodeStats struct {
	JVM struct {
		Mem struct {
			Heap int `json:"heap_used_in_bytes"`
		}
	}
	FS struct{ Data []struct{ Path string } }
}

func (b *bench) stats(part string) (nodeStats, error) {
	var reply struct{ Nodes map[string]nodeStats }
	err := b.index.Root().Decode("GET", "/_nodes/_local/stats/"+part, nil, &reply)
	for _, stats := range reply.Nodes {
		return stats, nil
	}
	return nodeStats{}, errors.Join(errors.New("the node gave no statistics"), err)
}
