package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: 10 * time.Minute}

type cluster struct {
	ctx   context.Context
	dir   string
	nodes []*node // all that were ever started

	launcher []string // a command that is to run each node's, if any
}

type node struct {
	ctx            context.Context
	name, dir      string
	launcher, args []string
	cmd            *exec.Cmd
	url, transport string
}

// add starts one more node, which finds the others through the first that is running.
func (c *cluster) add(args ...string) (*node, error) {
	n := &node{ctx: c.ctx, name: fmt.Sprint("n", len(c.nodes)+1), launcher: c.launcher, args: args}
	n.dir = filepath.Join(c.dir, n.name)
	if i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.cmd != nil }); i >= 0 {
		n.args = append(n.args, "--seeds", c.nodes[i].transport)
	}
	c.nodes = append(c.nodes, n)
	return n, n.start()
}

// found starts the first nodes of a cluster of this size, and if they are all, waits for it to form.
func (c *cluster) found(nodes, size int) error {
	for range nodes {
		if _, err := c.add("--bootstrap-expect", strconv.Itoa(size)); err != nil {
			return err
		}
	}
	if nodes < size {
		return nil
	}
	return c.nodes[0].awaitGreen(size)
}

func (c *cluster) close(keepLogs bool) {
	for _, n := range c.nodes {
		n.stop(syscall.SIGKILL)
		_ = os.RemoveAll(n.dir)
	}
	if keepLogs {
		fmt.Println("the nodes' logs are in", c.dir)
	} else {
		_ = os.RemoveAll(c.dir)
	}
}

var addresses = regexp.MustCompile(`(?s) transport=(\S+).*msg=serving url=(\S+)`)

func (n *node) start() error {
	log, err := os.Create(n.dir + ".log")
	if err != nil {
		return err
	}
	defer log.Close()
	line := slices.Concat(n.launcher, []string{
		*binary, "serve", "--data", n.dir, "--name", n.name, "--http", "127.0.0.1:0", "--transport", "127.0.0.1:0",
	}, n.args)
	cmd := exec.CommandContext(n.ctx, line[0], line[1:]...)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	n.cmd = cmd
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(5 * time.Millisecond) {
		if m := addresses.FindStringSubmatch(n.log()); m != nil {
			n.transport, n.url = m[1], m[2]
			return nil
		}
	}
	return fmt.Errorf("%s did not start: %s", n.name, n.log())
}

func (n *node) log() string {
	text, _ := os.ReadFile(n.dir + ".log") // a missing log reads as an empty one
	return string(text)
}

func (n *node) stop(signal syscall.Signal) {
	if n.cmd != nil {
		_ = n.cmd.Process.Signal(signal)
		_ = n.cmd.Wait()
		n.cmd = nil
	}
}

// call sends a request such as "GET /" and decodes a successful answer into answer, unless that is nil.
func (n *node) call(request, body string, answer any) error {
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(n.ctx, method, n.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := client.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s on %s: %.400s", request, n.name, data)
	case answer != nil:
		return json.Unmarshal(data, answer)
	}
	return nil
}

func (n *node) awaitGreen(nodes int) error {
	return n.call(fmt.Sprint("GET /_cluster/health?timeout=5m&wait_for_status=green&wait_for_no_relocating_shards&wait_for_nodes=", nodes), "", nil)
}

func (n *node) create(index string, shards int) error {
	return n.call("PUT /"+index+"?wait_for_active_shards=all", fmt.Sprintf(`{"settings":{"number_of_shards":%d}}`, shards), nil)
}

// bulk sends a bulk body, all of whose items must succeed.
func (n *node) bulk(index, body string) error {
	var answer struct {
		Items []map[string]struct{ Error json.RawMessage }
	}
	if err := n.call("POST /"+index+"/_bulk?filter_path=items.*.error", body, &answer); err != nil || len(answer.Items) == 0 {
		return err
	}
	return fmt.Errorf("%d items of a bulk on %s failed: %s", len(answer.Items), n.name, answer.Items[0]["index"].Error)
}

// documents returns a bulk body of generated documents without ids.
func documents(count int) string {
	var body strings.Builder
	for i := range count {
		fmt.Fprintf(&body, `{"index":{}}`+"\n"+`{"n":%d,"text":"w%d w%d w%d a request was served from the cache in time","host":"h%d"}`+"\n",
			i, i%1009, i%101, i%11, i%50)
	}
	return body.String()
}

// A spread is how the started copies lie over some nodes.
type spread struct {
	copies, primaries []int
	elsewhere         int // copies that are on other nodes, or not started
}

func measureSpread(nodes []*node) (spread, error) {
	var rows []struct{ Prirep, State, Node string }
	s := spread{copies: make([]int, len(nodes)), primaries: make([]int, len(nodes))}
	err := nodes[0].call("GET /_cat/shards?format=json&h=prirep,state,node", "", &rows)
	for _, row := range rows {
		i := slices.IndexFunc(nodes, func(n *node) bool { return n.name == row.Node })
		if i < 0 || row.State != "STARTED" {
			s.elsewhere++
			continue
		}
		if s.copies[i]++; row.Prirep == "p" {
			s.primaries[i]++
		}
	}
	return s, err
}

func (s spread) even() bool {
	return s.elsewhere == 0 && slices.Max(s.copies)-slices.Min(s.copies) <= 1 && slices.Max(s.primaries)-slices.Min(s.primaries) <= 1
}

// awaitEven waits until copies and primaries lie on just these nodes, and as evenly as can be.
func awaitEven(what string, nodes []*node) error {
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		s, err := measureSpread(nodes)
		switch {
		case err != nil:
			return err
		case s.even():
			fmt.Printf("%s: copies %v, primaries %v, after %.1f s\n", what, s.copies, s.primaries, time.Since(began).Seconds())
			return nil
		case time.Since(began) > 5*time.Minute:
			return fmt.Errorf("%s: still uneven: %+v", what, s)
		}
	}
}
