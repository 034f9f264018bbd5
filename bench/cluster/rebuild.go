package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	bulks "github.com/sinan-search/sinan/bench/internal/client"
)

const rebuiltMapping = `{"properties":{"@timestamp":{"type":"date"},"clientip":{"type":"ip"},"message":{"type":"text"},"status":{"type":"integer"},` +
	`"bytes":{"type":"long"},"latency":{"type":"float"}},"dynamic_templates":[{"words":{"match_mapping_type":"string","mapping":{"type":"keyword"}}}]}`

// rebuild times a rebuild of the logs corpus beside its loading, and then rebuilds it under traffic and kills.
func rebuild(c *cluster) error {
	lines, err := bulks.ReadCorpus(*corpus, *docs)
	if err := cmp.Or(err, c.found(3, 3)); err != nil {
		return err
	}
	server, err := bulks.New(c.nodes[0].url)
	if err := cmp.Or(err, server.Index("logs").Recreate(2, 1, []byte(rebuiltMapping))); err != nil {
		return err
	}
	loading, err := server.Index("logs").Load(bulks.Bulks(lines), "?filter_path=errors")
	if err != nil {
		return err
	}
	began := time.Now()
	if err := c.nodes[0].call("POST /logs/_rebuild?wait_for_completion", "", nil); err != nil {
		return err
	}
	building := time.Since(began)
	share := loading.Seconds() / building.Seconds()
	fmt.Printf("%d documents: loaded in %.1f s, rebuilt in %.1f s, at %.0f%% of the load's rate\n", len(lines), loading.Seconds(), building.Seconds(), 100*share)
	var missed error
	if share < 0.7 {
		missed = errors.New("the rebuild ran at under 70% of the load's rate")
	}

	m := newModel(lines)
	for _, kill := range []string{"nothing", "the master", "a primary's node"} {
		for _, step := range []rebuildStep{{6, "integer", kill}, {3, "keyword", kill}} {
			longest, err := step.run(c, m)
			if err != nil {
				return err
			}
			if longest > time.Second {
				missed = errors.Join(missed, fmt.Errorf("with %s killed, a write waited %v", kill, longest))
			}
		}
	}
	return missed
}

// A rebuildStep is one rebuild under traffic.
type rebuildStep struct {
	shards       int
	status, kill string // the type of that field, and what dies on the way
}

// run returns how long the slowest write took.
func (s rebuildStep) run(c *cluster, m *model) (longest time.Duration, _ error) {
	victim, err := s.victim(c)
	if err != nil {
		return 0, err
	}
	kept := c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n != victim })]
	var done atomic.Bool
	var clients errgroup.Group
	var requests atomic.Int64
	waits := make([]time.Duration, len(m.parts))
	for i := range m.parts {
		clients.Go(func() (err error) {
			for ; err == nil && !done.Load(); time.Sleep(10 * time.Millisecond) {
				began := time.Now()
				err = m.write(kept, i)
				waits[i] = max(waits[i], time.Since(began))
				err = errors.Join(err, kept.call("GET /logs/_search?size=3&q=status:404", "", nil))
				requests.Add(2)
			}
			return err
		})
	}
	status, err := s.rebuild(kept, victim)
	time.Sleep(500 * time.Millisecond)
	done.Store(true)
	if err := errors.Join(err, clients.Wait()); err != nil {
		return 0, err
	}
	if victim != nil {
		victim.args = []string{"--seeds", kept.transport}
		err = victim.start()
	}
	if err := cmp.Or(err, kept.awaitGreen(3), s.took(kept), m.check(kept)); err != nil {
		return 0, err
	}
	longest = slices.Max(waits).Round(time.Millisecond)
	fmt.Printf("to %d shards, %s killed: %.1f s, attempt %d; %d requests, none failed, longest write %v; equal to the model\n",
		s.shards, s.kill, float64(status.Took)/1000, status.Attempts, requests.Load(), longest)
	return longest, nil
}

// victim returns the node to kill, or nil. A primary's node is not the master unless that has all the primaries.
func (s rebuildStep) victim(c *cluster) (*node, error) {
	var masters, copies []struct{ Node, Prirep, State string }
	err := errors.Join(c.nodes[0].call("GET /_cat/master?format=json", "", &masters), c.nodes[0].call("GET /_cat/shards/logs?format=json", "", &copies))
	if err != nil || s.kill == "nothing" {
		return nil, err
	}
	name := masters[0].Node
	for _, cp := range copies {
		if s.kill != "the master" && cp.Prirep == "p" && cp.State == "STARTED" && cp.Node != masters[0].Node {
			name = cp.Node
		}
	}
	return c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name })], nil
}

type rebuildStatus struct {
	State, Phase   string
	Attempts, Took int
	Error          struct{ Reason string }
}

func (s rebuildStep) rebuild(n, victim *node) (status rebuildStatus, err error) {
	body := fmt.Sprintf(`{"settings":{"number_of_shards":%d},"mappings":{"properties":{"status":{"type":%q}}}}`, s.shards, s.status)
	for err = n.call("POST /logs/_rebuild", body, nil); err == nil; time.Sleep(20 * time.Millisecond) {
		switch err = n.call("GET /logs/_rebuild", "", &status); {
		case err != nil:
		case status.State == "running" && victim != nil && victim.cmd != nil && status.Phase != "starting":
			time.Sleep(rand.N(200 * time.Millisecond)) // into the copying, and anywhere between two renewals of a lease
			victim.stop(syscall.SIGKILL)
		case status.State == "done" && victim != nil && victim.cmd != nil:
			return status, errors.New("the rebuild was over before the kill: use more documents")
		case status.State == "done":
			return status, nil
		case status.State != "running":
			return status, fmt.Errorf("the rebuild %s: %s", status.State, status.Error.Reason)
		}
	}
	return status, err
}

// took checks that the index has the step's shape.
func (s rebuildStep) took(n *node) error {
	var caps struct {
		Fields struct{ Status map[string]any }
	}
	var health struct {
		Shards int `json:"active_primary_shards"`
	}
	err := errors.Join(n.call("GET /logs/_field_caps?fields=status", "", &caps), n.call("GET /_cluster/health/logs", "", &health))
	if err == nil && (health.Shards != s.shards || caps.Fields.Status[s.status] == nil) {
		return fmt.Errorf("the index has %d shards and a status of type %v", health.Shards, slices.Collect(maps.Keys(caps.Fields.Status)))
	}
	return err
}
