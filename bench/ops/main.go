// Ops times what race does not, on Sinan and OpenSearch: single documents, bulks of every kind, and searches on an
// index that changes. It checks that the outcomes agree, and prints how much faster Sinan is.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

var (
	oursURL  = flag.String("ours", "http://127.0.0.1:9200", "the server under test")
	peerURL  = flag.String("peer", "http://127.0.0.1:9400", "the reference server; empty times ours alone, for profiling")
	corpora  = flag.String("corpus", ".", "folder with the NAME.ndjson files that bench/corpus wrote")
	seed     = flag.Uint64("seed", 1, "seed for drawing ids and search values")
	docs     = flag.Int("docs", 0, "load only N documents, taken evenly from the corpus")
	shards   = flag.Int("shards", 1, "number_of_shards")
	replicas = flag.Int("replicas", 0, "number_of_replicas")
	clients  = flag.String("clients", "8,1", "requests in flight at once; each operation is timed with each number")
	warm     = flag.Duration("warm", 2*time.Second, "warm-up for each operation on each server")
	measure  = flag.Duration("measure", 2*time.Second, "measured time for each operation on each server")
	rate     = flag.Int("rate", 10000, "documents a second that each side is offered during the writing/ searches")
	index    = flag.String("index", "ops", "the index to use on both, and the start of other names; deleted before and after")
	only     = flag.String("only", "", "run the operations whose whole name matches this expression")
	saved    = flag.String("json", "", "also write the figures to this file")
)

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Print("usage: ops [flags] WORKLOAD.json\n\noperations, in the order of running:")
		for _, op := range reads {
			log.Printf("  %-18s %s", op.name, op.about)
		}
		log.Printf("  %-18s each search of the workload, once 30%% of the documents are replaced", "replaced/NAME")
		log.Printf("  %-18s the same searches, mixed, during writes; writing/bulk is those writes", "writing/NAME")
		for _, op := range writes {
			log.Printf("  %-18s %s", op.name, op.about)
		}
		log.Print("\nflags:")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal("ops: ", err)
	}
}

func run(path string) error {
	b, err := newBench(path)
	if err != nil {
		return err
	}
	fmt.Printf("%s: %d documents; every ratio above 1 is in our favour\n", b.Corpus, len(b.lines))
	defer remove(b.sides)
	if err := b.load(); err != nil {
		return err
	}
	for _, part := range []func() error{
		func() error { return b.raceAll(reads) }, b.raceReplaced, b.raceWriting, func() error { return b.raceAll(writes) },
	} {
		if err := part(); err != nil {
			return err
		}
	}
	rows := b.report.Rows
	if len(rows)+len(b.report.Wrong) == 0 {
		return fmt.Errorf("no operation is named %s; --help lists them", *only)
	}
	if len(b.sides) > 1 {
		for _, fsync := range []bool{false, true} {
			if some := rows.Where(func(r duel.Row) bool { return r.Fsync == fsync }); len(some) > 0 {
				kind := map[bool]string{true: "fsync-"}[fsync]
				fmt.Printf("%sops=%.2f %[1]sworst=%.2[3]f ", kind, some.Geomean(), some.Worst().Mean.Less())
			}
		}
		fmt.Printf("slow-p99=%d ", len(rows.SlowTails()))
	}
	fmt.Printf("wrong=%d\n", len(b.report.Wrong))
	return b.report.Finish(*saved)
}

// A bench is the two servers' index of one corpus, and what has been measured on it.
type bench struct {
	workload.Workload
	*corpus
	servers, sides duel.Sides // sides are below the index
	values         *workload.Sampler
	clients        []int
	wanted         *regexp.Regexp
	report         duel.Report
}

func newBench(path string) (_ *bench, err error) {
	b := &bench{}
	for field := range strings.SplitSeq(*clients, ",") {
		n, err := strconv.Atoi(field)
		if err != nil || n < 1 {
			return nil, fmt.Errorf("-clients takes positive numbers, not %q", field)
		}
		b.clients = append(b.clients, n)
	}
	if *only == "" {
		*only = ".*"
	}
	if b.wanted, err = regexp.Compile("^(" + *only + ")$"); err != nil {
		return nil, err
	}
	if b.Workload, err = workload.Read(path); err != nil {
		return nil, err
	}
	if b.Bundle > 0 || b.OurMappings != nil {
		return nil, fmt.Errorf("%s has bundle or ourMappings, which only race follows", path)
	}
	lines, err := client.ReadSpread(filepath.Join(*corpora, b.Corpus+".ndjson"), *docs)
	if err != nil {
		return nil, err
	}
	if need := batch * slices.Max(b.clients); len(lines) < need {
		return nil, fmt.Errorf("%d clients need at least %d documents", slices.Max(b.clients), need)
	}
	b.report.Documents = len(lines)
	if b.corpus, err = newCorpus(lines, b.Mappings); err != nil {
		return nil, err
	}
	if b.values, err = workload.NewSampler(lines, b.Text, *seed); err != nil {
		return nil, err
	}
	b.servers, err = duel.NewSides(*oursURL, *peerURL)
	b.sides = b.servers.Index(*index)
	return b, err
}

func (b *bench) load() error {
	bulks := client.Bulks(b.lines)
	return b.sides.Each(func(s client.Server) error {
		if err := s.Recreate(*shards, *replicas, b.Mappings); err != nil {
			return err
		}
		// The peer's _count takes no request_cache parameter.
		if _, err := s.Call("PUT", "/_settings", []byte(`{"index.requests.cache.enable":false}`)); err != nil {
			return err
		}
		_, _, err := s.Fill(bulks, len(b.lines))
		return err
	})
}

func remove(sides duel.Sides) {
	if err := sides.Each(client.Server.Remove); err != nil {
		log.Print(err)
	}
}
