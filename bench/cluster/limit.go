package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const password = "not-a-secret"

// manyClient keeps a connection for each request that a leaky bucket holds back.
var manyClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512}, Timeout: time.Minute}

// as returns the node's URL with a user's login.
func (n *node) as(user string) string {
	return "http://" + user + ":" + password + "@" + n.url[strings.LastIndexAny(n.url, "@/")+1:]
}

// status sends a POST, and returns 0 if there is no answer.
func status(url, body string) int {
	response, err := manyClient.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // the status is all that counts
	return response.StatusCode
}

// library starts three nodes with an index and, if they have login, the readers alice and bob.
func (c *cluster) library(login bool) error {
	for range 3 {
		args := []string{"--bootstrap-expect", "3"}
		if login {
			args = append(args, "--admin-password", password)
		}
		n, err := c.add(args...)
		if err != nil {
			return err
		}
		if login {
			n.url = n.as("admin")
		}
	}
	n, reader := c.nodes[0], `{"password":"`+password+`","roles":["reader"]}`
	err := errors.Join(n.awaitGreen(3), n.call("PUT /books?wait_for_active_shards=all", `{"settings":{"number_of_replicas":2}}`, nil),
		n.bulk("books", documents(20_000)), n.call("POST /books/_refresh", "", nil),
		n.call("POST /books/_forcemerge?max_num_segments=1", "", nil), n.call("POST /books/_flush", "", nil), n.call("POST /books/_refresh", "", nil))
	if err != nil || !login {
		return err
	}
	err = errors.Join(n.call("PUT /_security/role/reader", `{"indices":[{"names":["books"],"privileges":["read"]}]}`, nil),
		n.call("PUT /_security/user/alice", reader, nil), n.call("PUT /_security/user/bob", reader, nil))
	for _, n := range c.nodes { // a first login is slow by design
		status(n.as("alice")+"/books/_search", "")
		status(n.as("bob")+"/books/_search", "")
	}
	return err
}

func limit(c *cluster) error {
	if err := c.library(true); err != nil {
		return err
	}
	const rate = 200
	span := min(*duration, 20*time.Second)
	var missed error
	for _, algorithm := range []string{"token_bucket", "leaky_bucket", "fixed_window", "sliding_window"} {
		for _, nodes := range [][]*node{c.nodes[:1], c.nodes} {
			rule := fmt.Sprintf(`{"match":{"indices":["books"],"actions":["search"]},"per":"user","algorithm":%q,"rate":%d}`, algorithm, rate)
			if err := c.nodes[0].call("PUT /_limits/readers", rule, nil); err != nil {
				return err
			}
			var alice, bob outcomes
			var wg sync.WaitGroup
			wg.Go(func() { alice.offer(nodes, "alice", 10*rate, span) })
			wg.Go(func() { bob.offer(nodes, "bob", rate/4, span) })
			wg.Wait()
			admitted := float64(alice.admitted.Load()) / alice.took.Seconds()
			fmt.Printf("%-14s to %d of 3 nodes: offered %.0f/s, admitted %.1f/s, %d failed; another user: %d of %d admitted\n",
				algorithm, len(nodes), float64(alice.sent)/alice.took.Seconds(), admitted, alice.failed.Load(), bob.admitted.Load(), bob.sent)
			if math.Abs(admitted-rate) > rate/10 || alice.failed.Load() > 0 || bob.admitted.Load() != bob.sent {
				missed = errors.New("a limit was not kept to within 10%, or touched another user")
			}
			if err := c.nodes[0].call("DELETE /_limits/readers", "", nil); err != nil {
				return err
			}
		}
	}
	for _, n := range c.nodes {
		n.stop(syscall.SIGKILL)
	}
	return errors.Join(missed, costOfRules(c, 3*span))
}

type outcomes struct {
	sent             int64
	took             time.Duration // until the last answer
	admitted, failed atomic.Int64
}

// offer sends searches at a steady rate to each node in turn, with twice as many open at once as a leaky bucket holds.
func (o *outcomes) offer(nodes []*node, user string, perSecond int64, span time.Duration) {
	var wg errgroup.Group
	wg.SetLimit(400)
	began := time.Now()
	defer func() {
		_ = wg.Wait()
		o.took = time.Since(began)
	}()
	for ; time.Since(began) < span; o.sent++ {
		time.Sleep(time.Until(began.Add(time.Duration(o.sent) * time.Second / time.Duration(perSecond))))
		url := nodes[int(o.sent)%len(nodes)].as(user) + "/books/_search"
		wg.Go(func() error {
			switch status(url, `{"size":1}`) {
			case http.StatusOK:
				o.admitted.Add(1)
			case http.StatusTooManyRequests:
			default:
				o.failed.Add(1)
			}
			return nil
		})
	}
}
