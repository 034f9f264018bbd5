package main

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// This file measures what login and rules cost. The difference is a few percent, and a machine's speed drifts by more,
// so two clusters take short turns. Two clusters that are alike also differ a little, so there are several pairs.

const (
	costPairs = 6
	costTurn  = 50 * time.Millisecond
)

// cpuMillis returns the CPU time of all nodes, or NaN if they do not say.
func (c *cluster) cpuMillis() (total float64) {
	var stats struct {
		Nodes map[string]struct {
			Process struct {
				CPU struct {
					Millis float64 `json:"total_in_millis"`
				}
			}
		}
	}
	if c.nodes[0].call("GET /_nodes/stats/process", "", &stats) != nil {
		return math.NaN()
	}
	for _, n := range stats.Nodes {
		total += n.Process.CPU.Millis
	}
	return total
}

// A contender is a cluster, and what it has done in its turns.
type contender struct {
	*cluster
	searches, failed atomic.Int64
	took             time.Duration
}

// turn sends uncached searches from eight clients. Every cluster gets a login, so that the clients' own work is the same.
func (c *contender) turn(span time.Duration) {
	var wg sync.WaitGroup
	began := time.Now()
	for i := range 8 {
		url := c.nodes[i%3].as("alice") + "/books/_search?request_cache=false"
		wg.Go(func() {
			for time.Since(began) < span {
				if status(url, fmt.Sprintf(`{"query":{"match":{"text":"w%d"}}}`, c.searches.Add(1)%1009)) != http.StatusOK {
					c.failed.Add(1)
				}
			}
		})
	}
	wg.Wait()
	c.took += time.Since(began)
}

// pairCost starts a cluster with login and rules that refuse nothing, and one with neither. It returns the percentage
// of throughput that the first lacks.
func pairCost(parent *cluster, span time.Duration) (_ float64, err error) {
	var pair [2]contender
	guarded, plain := &pair[0], &pair[1]
	for i := range pair {
		c := &cluster{ctx: parent.ctx}
		if c.dir, err = os.MkdirTemp(parent.dir, "pair"); err != nil {
			return 0, err
		}
		defer func() { c.close(err != nil) }()
		if pair[i].cluster, err = c, c.library(&pair[i] == guarded); err != nil {
			return 0, err
		}
	}
	for _, per := range []string{"user", "address", "index"} {
		if err := guarded.nodes[0].call("PUT /_limits/"+per, `{"match":{"indices":["book*"]},"per":"`+per+`","rate":1000000}`, nil); err != nil {
			return 0, err
		}
	}
	var cpu, rate [2]float64
	for i := range pair {
		c := &pair[i]
		c.turn(10 * costTurn) // to warm up
		c.searches.Store(0)
		c.took, cpu[i] = 0, c.cpuMillis()
	}
	for began := time.Now(); time.Since(began) < span; {
		for _, c := range []*contender{guarded, plain, plain, guarded} { // a steady drift falls on both alike
			c.turn(costTurn)
		}
	}
	for i := range pair {
		c := &pair[i]
		if c.failed.Load() > 0 {
			return 0, fmt.Errorf("%d searches failed", c.failed.Load())
		}
		searches := float64(c.searches.Load())
		cpu[i], rate[i] = 1000*(c.cpuMillis()-cpu[i])/searches, searches/c.took.Seconds()
	}
	cost := 100 * (1 - rate[0]/rate[1])
	fmt.Printf("with login and three rules %.0f searches/s, at %.1f µs of the nodes' CPU each; with neither %.0f/s, at %.1f µs: %.1f%%\n",
		rate[0], cpu[0], rate[1], cpu[1], cost)
	return cost, nil
}

func costOfRules(c *cluster, span time.Duration) error {
	var sum, squares float64
	for range costPairs {
		cost, err := pairCost(c, span/costPairs)
		if err != nil {
			return err
		}
		sum, squares = sum+cost, squares+cost*cost
	}
	mean := sum / costPairs
	fmt.Printf("login and rules cost %.1f%% of throughput, with a standard error of %.1f (%d pairs of clusters, in turns of %v)\n",
		mean, math.Sqrt((squares/costPairs-mean*mean)/(costPairs-1)), costPairs, costTurn)
	if mean >= 5 {
		return errors.New("login and rules cost 5% or more")
	}
	return nil
}
