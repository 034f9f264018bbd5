package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sinan-search/sinan/bench/internal/gauge"
)

var heavyAggregations = []string{
	`{"users":{"terms":{"field":"user.keyword","size":10000},"aggs":{"p":{"percentiles":{"field":"n"}},"c":{"cardinality":{"field":"host.keyword"}}}}}`,
	`{"hosts":{"terms":{"field":"host.keyword","size":50},"aggs":{"users":{"terms":{"field":"user.keyword","size":500},"aggs":{"n":{"stats":{"field":"n"}}}}}}}`,
	`{"n":{"histogram":{"field":"n","interval":1000},"aggs":{"top":{"top_hits":{"size":3}},"c":{"cardinality":{"field":"user.keyword"}}}}}`,
	`{"pairs":{"multi_terms":{"terms":[{"field":"user.keyword"},{"field":"host.keyword"}],"size":1000}}}`,
}

// variedDocuments returns a bulk body of documents of about 500 bytes, with many distinct values.
func variedDocuments(count int) string {
	var body strings.Builder
	for range count {
		fmt.Fprintf(&body, `{"index":{}}`+"\n"+`{"n":%d,"user":"u%d","host":"h%d","text":"`, rand.N(1_000_000), rand.N(200_000), rand.N(50))
		for range 70 {
			fmt.Fprintf(&body, "w%d ", rand.N(1+rand.N(50_000)))
		}
		body.WriteString("\"}\n")
	}
	return body.String()
}

// anonymousMegabytes is the memory that a cap could not reclaim. It is zero for a process that has gone.
func (n *node) anonymousMegabytes() int { return gauge.Anonymous(n.cmd.Process.Pid) >> 20 }

// A mix counts how one kind of request ended.
type mix struct {
	done, refused atomic.Int64
	failure       atomic.Pointer[error]
}

func (m *mix) count(err error) {
	switch {
	case err == nil:
		m.done.Add(1)
	case strings.Contains(err.Error(), "circuit_breaking_exception") || strings.Contains(err.Error(), "es_rejected_execution_exception"):
		m.refused.Add(1)
		time.Sleep(100 * time.Millisecond)
	default:
		m.failure.Store(&err)
	}
}

const capMegabytes = 512

// overload runs its node under the kernel's cap where it may, and the node then has to find that out for itself.
func overload(c *cluster) error {
	limit, err := newMemoryCap(capMegabytes << 20)
	if err != nil {
		fmt.Printf("no kernel cap, only --memory and sampling: %v\n", err)
		return overloadNode(c, "--memory", fmt.Sprint(capMegabytes, "mb"))
	}
	fmt.Printf("under a kernel cap of %d MB, in the cgroup %s\n", capMegabytes, limit.dir)
	c.launcher = limit.launcher()
	err = overloadNode(c)
	fmt.Printf("the cgroup's peak, with cached files: %d MB; killed for want of memory: %t\n", limit.peakMegabytes(), limit.killed())
	for _, n := range c.nodes {
		n.stop(syscall.SIGKILL)
	}
	return errors.Join(err, limit.remove())
}

func overloadNode(c *cluster, args ...string) error {
	const clients, batch = 64, 10_000
	n, err := c.add(args...)
	if err != nil {
		return err
	}
	var bodies []string
	for range 8 {
		bodies = append(bodies, variedDocuments(batch))
	}
	if err := errors.Join(n.create("load", 2), n.bulk("load", bodies[0]), n.call("POST /load/_refresh", "", nil)); err != nil {
		return err
	}
	var wg sync.WaitGroup
	end := time.Now().Add(*duration)
	repeat := func(pause time.Duration, work func()) {
		wg.Go(func() {
			for ; time.Now().Before(end) && c.ctx.Err() == nil; time.Sleep(pause) {
				work()
			}
		})
	}
	var bulks, searches, probes mix
	for range clients / 2 {
		repeat(0, func() { bulks.count(n.bulk("load", bodies[rand.N(len(bodies))])) })
		repeat(0, func() {
			searches.count(n.call("POST /load/_search?request_cache=false&size=0", `{"aggs":`+heavyAggregations[rand.N(len(heavyAggregations))]+`}`, nil))
		})
	}
	slowest := func(worst *time.Duration, request string) {
		repeat(100*time.Millisecond, func() {
			began := time.Now()
			probes.count(n.call(request, "", nil))
			*worst = max(*worst, time.Since(began))
		})
	}
	var health, quick time.Duration
	var peak int
	slowest(&health, "GET /_cluster/health")
	slowest(&quick, "GET /load/_search?request_cache=false&q=user:u7")
	repeat(10*time.Millisecond, func() { peak = max(peak, n.anonymousMegabytes()) })
	wg.Wait()

	var held struct{ Count int64 }
	err = errors.Join(n.call("POST /load/_refresh", "", nil), n.call("GET /load/_count", "", &held))
	acknowledged := (bulks.done.Load() + 1) * batch
	fmt.Printf("bulks of %d MB: %d done, %d refused; aggregations: %d done, %d refused; %d documents acknowledged, %d present\n",
		len(bodies[0])>>20, bulks.done.Load(), bulks.refused.Load(), searches.done.Load(), searches.refused.Load(), acknowledged, held.Count)
	fmt.Printf("peak anonymous memory %d MB of %d (sampled); slowest health %v, slowest quick search %v\n",
		peak, capMegabytes, health.Round(time.Millisecond), quick.Round(time.Millisecond))
	for _, m := range []*mix{&bulks, &searches, &probes} {
		if failure := m.failure.Load(); failure != nil {
			err = errors.Join(err, *failure)
		}
	}
	if held.Count != acknowledged || peak == 0 || peak > capMegabytes || health > time.Second || probes.refused.Load() > 0 || searches.done.Load() == 0 {
		err = errors.Join(err, errors.New("the node did not keep within its memory, its documents or its health"))
	}
	return err
}
