package duel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"time"
)

// A Sample is what one side took.
type Sample struct {
	Times    []time.Duration
	Deferred time.Duration // see Plan.Finish
}

// A Pair is a figure of Sinan's and the peer's, which is 0 if there was none.
type Pair struct{ Ours, Peer float64 }

// Less is the ratio in Sinan's favour where less is better.
func (p Pair) Less() float64 { return p.Peer / p.Ours }

// More is the ratio in Sinan's favour where more is better.
func (p Pair) More() float64 { return p.Ours / p.Peer }

// A Row is the latency of one search or operation, in milliseconds.
type Row struct {
	Name      string
	Clients   int
	Requests  int // measured on each side, or on the one that did fewer
	Mean, P99 Pair
	Fsync     bool // both sides spend much of it waiting for the disk
}

// NewRow sums up a sample, which must not be empty, of each side.
func NewRow(name string, clients int, samples []Sample) Row {
	row := Row{Name: name, Clients: clients, Requests: math.MaxInt}
	var mean, p99 [2]float64
	for i, s := range samples {
		sum := s.Deferred
		for _, took := range s.Times {
			sum += took
		}
		mean[i] = 1000 * sum.Seconds() / float64(len(s.Times))
		p99[i] = 1000 * slices.Sorted(slices.Values(s.Times))[len(s.Times)*99/100].Seconds()
		row.Requests = min(row.Requests, len(s.Times))
	}
	row.Mean, row.P99 = Pair{mean[0], mean[1]}, Pair{p99[0], p99[1]}
	return row
}

// Rows are compared as a whole by their Geomean and their Worst.
type Rows []Row

// Geomean is the geometric mean of the ratios of mean latency.
func (rows Rows) Geomean() float64 {
	sum := 0.0
	for _, r := range rows {
		sum += math.Log(r.Mean.Less())
	}
	return math.Exp(sum / float64(len(rows)))
}

// Worst returns the row with the lowest ratio. There must be one.
func (rows Rows) Worst() Row {
	return slices.MinFunc(rows, func(a, b Row) int { return cmp.Compare(a.Mean.Less(), b.Mean.Less()) })
}

// Where returns the rows that keep accepts.
func (rows Rows) Where(keep func(Row) bool) Rows {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !keep(r) })
}

// SlowTails returns the rows in which Sinan's p99 is not below the peer's.
func (rows Rows) SlowTails() Rows {
	return rows.Where(func(r Row) bool { return r.P99.Ours >= r.P99.Peer })
}

// A Report is all that one run found.
type Report struct {
	Documents      int
	Load           Pair // documents a second
	Disk           Pair // bytes
	Rows           Rows
	Wrong, Skipped []string
}

// Add keeps a row and prints it, after a heading if it is the first.
func (r *Report) Add(row Row) {
	if r.Rows == nil {
		fmt.Printf("%-30s %7s %7s %9s %9s %9s %9s %7s\n", "name", "clients", "timed", "ours ms", "p99", "peer ms", "p99", "ratio")
	}
	r.Rows = append(r.Rows, row)
	fmt.Printf("%-30s %7d %7d %9.3f %9.3f", row.Name, row.Clients, row.Requests, row.Mean.Ours, row.P99.Ours)
	if row.Mean.Peer > 0 {
		fmt.Printf(" %9.3f %9.3f %7.2f", row.Mean.Peer, row.P99.Peer, row.Mean.Less())
		if row.P99.Ours >= row.P99.Peer {
			fmt.Print(" p99!")
		}
	}
	if row.Fsync {
		fmt.Print(" fsync")
	}
	fmt.Println()
}

// Save writes figures to a file as JSON, unless the path is empty.
func Save(path string, figures any) error {
	if path == "" {
		return nil
	}
	text, err := json.MarshalIndent(figures, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

// Finish saves the report, and fails if an outcome was wrong.
func (r *Report) Finish(path string) error {
	if err := Save(path, r); err != nil || r.Wrong == nil {
		return err
	}
	return fmt.Errorf("the sides disagree on %v", r.Wrong)
}
