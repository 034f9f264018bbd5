package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/gauge"
)

const smallDocs = 5000

var (
	headlines = []string{"english", "chinese", "logs"}
	// families are in groups that have the same corpus and mappings, and so are loaded once.
	families = [][]string{
		{"queries"}, {"results"}, {"site"}, {"chinese-site"}, {"chinese-words"}, {"aggregations", "dashboards", "scripts"}, {"nested"}, {"places"},
	}
)

// A stage writes its results in a folder of its name, which it empties first.
type stage struct {
	name, about   string
	sinans, peers int
	run           func(*rig) error
}

var stages = []stage{
	{"races", "english, chinese and logs with 1 and 8 clients, and the peak memory through them", 1, 1, (*rig).races},
	{"small", "the same on 5,000 documents", 1, 1, (*rig).small},
	{"families", "every other workload", 1, 1, (*rig).families},
	{"operations", "bench/ops on 5,000 logs and on all", 1, 1, (*rig).operations},
	{"cluster", "the races on three nodes, with three shards and a replica", 3, 3, (*rig).headlines},
	{"cluster-operations", "bench/ops there", 3, 3, (*rig).operations},
	{"scale", "bench/scale: ten times the logs, and continual updates", 1, 0, (*rig).scale},
}

func (r *rig) runStage(s stage) error {
	r.out = filepath.Join(*folder, s.name)
	if err := cmp.Or(os.RemoveAll(r.out), os.MkdirAll(r.out, 0o750)); err != nil {
		return err
	}
	if err := r.startPeers(s.peers); err != nil {
		return err
	}
	if err := r.startSinans(s.sinans); err != nil {
		return err
	}
	return s.run(r)
}

// pick returns the value for a full run, or for a brief one.
func pick[T any](full, short T) T {
	if *brief {
		return short
	}
	return full
}

// span is pick for a flag that takes a time, which is given here in seconds.
func span(name string, full, short float64) string {
	return fmt.Sprintf("-%s=%s", name, time.Duration(*pace*pick(full, short)*float64(time.Second)))
}

func atMost(limit int) string { return fmt.Sprint("-docs=", min(limit, cmp.Or(*docs, limit))) }

// tool runs a benchmark on Sinan, and keeps what it prints in a file.
func (r *rig) tool(program, file string, args ...string) error {
	log.Println("==", program, args)
	printed, err := os.Create(filepath.Join(r.out, file))
	if err != nil {
		return err
	}
	cmd := r.command(filepath.Join(r.dir, program),
		append([]string{"-ours", "http://" + address(sinanHTTP), "-corpus", *corpora, "-docs", strconv.Itoa(*docs)}, args...)...)
	cmd.Stdout = io.MultiWriter(printed, os.Stderr)
	if err := cmp.Or(cmd.Run(), printed.Close()); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// versus runs race or ops on both sides, and keeps the figures under a name.
func (r *rig) versus(program, name, workload string, args ...string) error {
	if len(r.sinans) > 1 {
		args = append(args, "-shards=3", "-replicas=1")
	}
	return r.tool(program, name+".txt", append(args, "-peer", "http://"+address(peerHTTP),
		"-json", filepath.Join(r.out, name+".json"), "bench/race/workloads/"+workload+".json")...)
}

// raceHeadlines loads each corpus, and searches it with one client and then with eight.
func (r *rig) raceHeadlines(first []string, both ...string) (err error) {
	for _, name := range headlines {
		err = errors.Join(err, r.versus("race", name, name, slices.Concat(first, both)...),
			r.versus("race", name+"-8", name, slices.Concat([]string{"-loads=0", "-heat=0", "-clients=8"}, both)...))
	}
	return err
}

func (r *rig) headlines() error {
	first := []string{"-loads=3", span("heat", 90, 40)} // less would leave the peer cold, and flatter Sinan
	if *brief && len(r.sinans) > 1 {
		first[0] = "-loads=2"
	}
	return r.raceHeadlines(first, span("warm", 1, 0.15), span("measure", 2, 0.5))
}

func (r *rig) races() error {
	peer, err := r.peerPID()
	if err != nil {
		return err
	}
	watch := func(pid int) func() []int {
		return gauge.Watch(20*time.Millisecond, func() int { return gauge.Anonymous(pid) })
	}
	ours, peers := watch(r.sinans[0].Process.Pid), watch(peer)
	err = r.headlines()
	peak := duel.Pair{Ours: float64(slices.Max(ours())), Peer: float64(slices.Max(peers()))}
	return errors.Join(err, duel.Save(filepath.Join(r.out, "memory.json"), peak))
}

func (r *rig) small() error {
	return r.raceHeadlines([]string{"-loads=1", span("heat", 20, 4)}, "-index=small", atMost(smallDocs), span("warm", 0.3, 0.05), span("measure", 1, 0.15))
}

func (r *rig) families() (err error) {
	for _, group := range families {
		for i, name := range group {
			err = errors.Join(err, r.versus("race", name, name, "-index=family", fmt.Sprint("-loads=", 1-min(i, 1)),
				span("heat", 45, 10), span("warm", 0.5, 0.1), span("measure", 1, 0.25)))
		}
	}
	return err
}

// operations begins with a run that only warms the peer. A brief run on a cluster has the large index and one client.
func (r *rig) operations() error {
	timing := []string{span("warm", 2, 0.15), span("measure", 2, 0.35)}
	err := r.versus("ops", "warm-up", "logs", atMost(smallDocs), "-clients=4", "-warm=0", span("measure", 2, 0.6), "-only=[^/]*")
	if !*brief || len(r.sinans) == 1 {
		err = errors.Join(err, r.versus("ops", "small", "logs", append(timing, atMost(smallDocs))...))
	}
	if *brief && len(r.sinans) > 1 {
		timing = append(timing, "-clients=1")
	}
	return errors.Join(err, r.versus("ops", "large", "logs", timing...))
}

func (r *rig) scale() error {
	return r.tool("scale", "scale.md", span("measure", 2, 0.5), span("for", 3600, 60))
}
