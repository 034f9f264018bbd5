// Suite starts Sinan and OpenSearch, repeats the figures of docs/benchmarks.md, prints them as Markdown tables and
// draws the README's chart. Each stage keeps its results in a folder, from which the tables and the chart are made.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

var (
	corpora = flag.String("corpus", "corpora", "folder with the NAME.ndjson files that bench/corpus wrote")
	folder  = flag.String("results", "results", "folder for each stage's figures and output")
	chart   = flag.String("chart", "", "draw the chart in this file, such as docs/speed.svg")
	brief   = flag.Bool("brief", false, "take about half an hour instead of hours; families then runs only if it is named")
	binary  = flag.String("sinan", "", "the binary to run; by default it is built")
	port    = flag.Int("port", 9500, "the first of nine ports to use; the peer also uses those 1,000 above the last three")
	docs    = flag.Int("docs", 0, "load at most N documents, to try the suite out")
	pace    = flag.Float64("pace", 1, "multiplies the time spent warming and measuring")
)

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Print("usage, in the repository's root: suite [flags] [STAGE...]\n\nstages:")
		for _, s := range stages {
			log.Printf("  %-19s %s", s.name, s.about)
		}
		log.Printf("  %-19s runs nothing: the tables and the chart of what the folder holds\n\nflags:", "report")
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen := slices.DeleteFunc(slices.Clone(stages), func(s stage) bool {
		if flag.NArg() == 0 {
			return *brief && s.name == "families"
		}
		return !slices.Contains(flag.Args(), s.name)
	})
	for _, name := range flag.Args() {
		if name != "report" && !slices.ContainsFunc(chosen, func(s stage) bool { return s.name == name }) {
			flag.Usage()
			os.Exit(2)
		}
	}
	if err := errors.Join(run(chosen), report()); err != nil {
		log.Fatal("suite: ", err)
	}
}

// run goes on after a stage that fails, so that one fault does not cost the other figures.
func run(chosen []stage) (failed error) {
	if len(chosen) == 0 {
		return nil
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r, err := newRig(ctx)
	if err != nil {
		return err
	}
	defer r.close()
	for _, s := range chosen {
		if ctx.Err() != nil {
			return errors.Join(failed, ctx.Err())
		}
		start := time.Now()
		if err := r.runStage(s); err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", s.name, err))
		}
		log.Printf("== %s took %s", s.name, time.Since(start).Round(time.Second))
	}
	return failed
}

func report() error {
	all := results(*folder)
	if err := all.writeTables(os.Stdout); err != nil || *chart == "" {
		return err
	}
	svg, err := all.draw()
	if err != nil {
		return err
	}
	return os.WriteFile(*chart, svg, 0o644) //nolint:gosec // a picture for the README
}
