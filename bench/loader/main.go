// Command loader measures sinan ingest and sinan export on the logs corpus, against a node that it starts: their
// processor time beside the node's, their rate beside race's, their memory, and their speed beside elasticdump's.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/sinan-search/sinan/bench/internal/client"
)

var (
	sinan    = flag.String("sinan", "./sinan", "the binary")
	corpus   = flag.String("corpus", "logs.ndjson", "the logs corpus, as bench/corpus wrote it")
	workload = flag.String("workload", "bench/race/workloads/logs.json", "the workload whose mappings the corpus gets")
	docs     = flag.Int("docs", 0, "load only the first N documents")
	rounds   = flag.Int("rounds", 3, "times to run each load; the fastest counts")
	times    = flag.Int("times", 10, "the memory is measured on so many times the corpus")
	dump     = flag.String("elasticdump", "", "elasticdump's program, as `npm install elasticdump` gives it; without it, that part is left out")
	limit    = flag.String("limit", "10000", "elasticdump's batch size; its default of 100 is far slower")
	port     = flag.Int("port", 9730, "the node's HTTP port; its transport takes the next")
)

type bench struct {
	dir, url  string
	node      *process.Process
	index     client.Server
	mappings  json.RawMessage
	documents int
}

// A cost is what one run of a program took.
type cost struct {
	seconds, cpu, nodeCPU float64
	peakMB                float64
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() > 0 || *rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(); err != nil {
		log.Fatal("loader: ", err)
	}
}

func run() (err error) {
	b := &bench{url: fmt.Sprint("http://127.0.0.1:", *port)}
	if b.dir, err = os.MkdirTemp("", "loader"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	node := exec.Command(*sinan, "serve", "--data", b.path("data"), "--http", b.url[len("http://"):], "--transport", fmt.Sprint("127.0.0.1:", *port+1))
	output, _ := node.StderrPipe()
	if err := node.Start(); err != nil {
		return err
	}
	defer func() { _, _ = node.Process.Kill(), node.Wait() }()
	for lines := bufio.NewScanner(output); !strings.Contains(lines.Text(), "msg=serving"); {
		if last := lines.Text(); !lines.Scan() {
			return errors.New("the node did not start: " + last)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	server, err := client.New(b.url)
	text, readErr := os.ReadFile(*workload)
	var w struct{ Mappings json.RawMessage }
	if err := cmp.Or(err, readErr, json.Unmarshal(text, &w)); err != nil {
		return err
	}
	b.node, b.index, b.mappings = &process.Process{Pid: int32(node.Process.Pid)}, server.Index("logs"), w.Mappings
	return b.measure()
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) measure() error {
	lines, err := client.ReadCorpus(*corpus, *docs)
	if err != nil {
		return err
	}
	b.documents = len(lines)
	if err := os.WriteFile(b.path("logs.ndjson"), append(bytes.Join(lines, []byte{'\n'}), '\n'), 0o600); err != nil {
		return err
	}
	bulks := client.Bulks(lines)
	race := func() (cost, error) {
		before := b.nodeCPU()
		took, err := b.index.Load(bulks, "")
		return cost{seconds: took.Seconds(), nodeCPU: b.nodeCPU() - before}, err
	}
	if _, err := b.fresh(1, race); err != nil {
		return err
	}
	if _, err := b.sinan("logs.csv", "export", "--format", "csv", "--source-only"); err != nil {
		return err
	}
	best, err := b.fastest(race, b.ingest("logs.ndjson", 1), b.ingest("logs.csv", 1))
	if err != nil {
		return err
	}
	fmt.Printf("%d documents; race loads %.0f a second, for %.2f s of the node's processor time\n",
		b.documents, float64(b.documents)/best[0].seconds, best[0].nodeCPU)
	for i, name := range []string{"logs.ndjson", "logs.csv"} {
		once := best[i+1]
		large, err := b.fresh(*times, b.ingest(name, *times))
		if err != nil {
			return err
		}
		fmt.Printf("%-12s %.0f%% of race's rate; %.1f%% of the node's %.2f s; %.0f MB, and %.0f MB at %d times the size\n",
			name, 100*best[0].seconds/once.seconds, 100*once.cpu/once.nodeCPU, once.nodeCPU, once.peakMB, large.peakMB, *times)
	}
	if *dump == "" {
		return nil
	}
	return b.besideElasticdump()
}

// besideElasticdump has both tools write the index out, and load elasticdump's file.
func (b *bench) besideElasticdump() error {
	if _, err := b.fresh(1, b.ingest("logs.ndjson", 1)); err != nil {
		return err
	}
	if _, err := b.index.Settle(); err != nil {
		return err
	}
	elasticdump := func(from, to string) (cost, error) {
		// Unless told otherwise, it makes at most five requests in five seconds.
		return b.time("", *dump, "--quiet", "--noRefresh", "--limit="+*limit, "--intervalCap=1000000", "--input="+from, "--output="+to)
	}
	ourOut, err1 := b.sinan("ours.json", "export")
	theirOut, err2 := elasticdump(b.index.URL, b.path("dump.json"))
	in, err3 := b.fastest(b.ingest("dump.json", 1), func() (cost, error) {
		c, err := elasticdump(b.path("dump.json"), b.index.URL)
		_, refreshErr := b.index.Call("POST", "/_refresh", nil)
		return c, cmp.Or(err, refreshErr)
	})
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	fmt.Printf("elasticdump  in %.2f s against %.2f s: %.1f times; out %.2f s against %.2f s: %.1f times\n",
		in[1].seconds, in[0].seconds, in[1].seconds/in[0].seconds, theirOut.seconds, ourOut.seconds, theirOut.seconds/ourOut.seconds)
	return nil
}

type load func() (cost, error)

// fastest runs loads of the corpus in turn, for several rounds, and returns the fastest run of each.
func (b *bench) fastest(loads ...load) ([]cost, error) {
	best := make([]cost, len(loads))
	for round := range *rounds {
		for i, l := range loads {
			if c, err := b.fresh(1, l); err != nil {
				return nil, err
			} else if round == 0 || c.seconds < best[i].seconds {
				best[i] = c
			}
		}
	}
	return best, nil
}

// fresh runs a load of so many copies of the corpus into an empty index.
func (b *bench) fresh(copies int, l load) (cost, error) {
	if err := b.index.Recreate(1, 0, b.mappings); err != nil {
		return cost{}, err
	}
	syscall.Sync() // or the node's log waits for the files that were just written
	c, err := l()
	return c, cmp.Or(err, b.index.Holds(copies*b.documents))
}

func (b *bench) ingest(name string, copies int) load {
	args := []string{"ingest", "--state", b.path("journal"), "--rejects", b.path("rejects")}
	for range copies {
		args = append(args, b.path(name))
	}
	return func() (cost, error) { return b.sinan("", args...) }
}

func (b *bench) sinan(output string, args ...string) (cost, error) {
	return b.time(output, *sinan, append(args, "--quiet", "--url", b.url, "--index", "logs")...)
}

// time runs a program, with its output in a file.
func (b *bench) time(output, program string, args ...string) (c cost, _ error) {
	out, err := os.Create(b.path(cmp.Or(output, "output")))
	if err != nil {
		return c, err
	}
	defer out.Close()
	var said bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = out, &said
	before, start := b.nodeCPU(), time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	// It is sampled, for the peak that the system reports starts at that of this process.
	for running, child := true, (&process.Process{Pid: int32(cmd.Process.Pid)}); running; {
		select {
		case err = <-done:
			running = false
		case <-time.After(20 * time.Millisecond):
			if memory, err := child.MemoryInfo(); err == nil {
				c.peakMB = max(c.peakMB, float64(memory.RSS)/1e6)
			}
		}
	}
	c.seconds, c.cpu = time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if err != nil {
		return c, fmt.Errorf("%s: %w: %s", program, err, &said)
	}
	c.nodeCPU = b.nodeCPU() - before
	return c, nil
}

// nodeCPU is the processor time that the node has used, or no number if it cannot be read.
func (b *bench) nodeCPU() float64 {
	times, err := b.node.Times()
	if err != nil {
		return math.NaN()
	}
	return times.User + times.System
}
