// Package duel times the same requests on Sinan and on a peer in alternating rounds, so that the machine's noise falls
// on both alike, and reports the figures.
package duel

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
)

// Sides are Sinan and, unless it runs alone, the peer.
type Sides []client.Server

// NewSides leaves out a peer whose URL is empty.
func NewSides(ours, peer string) (Sides, error) {
	a, err := client.New(ours)
	if err != nil || peer == "" {
		return Sides{a}, err
	}
	b, err := client.New(peer)
	return Sides{a, b}, err
}

// Index returns the sides with their paths below an index.
func (sides Sides) Index(name string) (below Sides) {
	for _, s := range sides {
		below = append(below, s.Index(name))
	}
	return below
}

// Each calls do for all sides at once. It is for work that is not timed.
func (sides Sides) Each(do func(client.Server) error) error {
	return Together(len(sides), func(i int) error { return do(sides[i]) })
}

// Together runs n calls at once, and waits for them.
func Together(n int, do func(i int) error) error {
	errs := make([]error, n)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = do(i) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// A Request does one timed thing, and appends its outcome to dst.
type Request func(s client.Server, dst []byte) ([]byte, error)

// Call returns the Request that is one HTTP call.
func Call(method, path string, body []byte) Request {
	return func(s client.Server, dst []byte) ([]byte, error) { return s.Append(dst, method, path, body) }
}

// A Draw prepares a round of at least one and at most n requests. It is not timed.
type Draw func(n int) ([]Request, error)

// Repeat returns the Draw that calls next for each request.
func Repeat(next func() Request) Draw {
	return func(n int) ([]Request, error) {
		requests := make([]Request, n)
		for i := range requests {
			requests[i] = next()
		}
		return requests, nil
	}
}

// ErrPeer marks a request that the peer fails. OpenSearch 3.5 answers 500 to some valid date histograms.
var ErrPeer = errors.New("the peer fails")

// Check sends a request to each side, and compares the outcomes if there are two.
func (sides Sides) Check(request Request, compare func(ours, peers []byte) error) error {
	ours, err := request(sides[0], nil)
	if err != nil || len(sides) == 1 {
		return err
	}
	peers, err := request(sides[1], nil)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrPeer, err)
	}
	return compare(ours, peers)
}

// A Plan says how to time requests.
type Plan struct {
	Clients       int
	Warm, Measure time.Duration // for each side, on average
	Round         time.Duration // rounds grow until they take this long on all sides together
	// Finish, if set, ends each side's round with work that the requests put off. It counts in the mean, not in the p99.
	Finish Request
}

// Race warms the sides up, and then measures them.
func (p Plan) Race(name string, sides Sides, draw Draw) (Row, error) {
	var samples []Sample
	size := p.Clients
	for _, phase := range []time.Duration{p.Warm, p.Measure} {
		samples = make([]Sample, len(sides))
		for start := time.Now(); samples[0].Times == nil || time.Since(start) < phase*time.Duration(len(sides)); {
			requests, err := draw(size)
			if err != nil {
				return Row{}, err
			}
			round := time.Now()
			for i, s := range sides {
				if err := p.round(s, requests, &samples[i]); err != nil {
					return Row{}, fmt.Errorf("%s: %w", name, err)
				}
			}
			if time.Since(round) < p.Round && len(requests) == size {
				size *= 2
			}
		}
	}
	return NewRow(name, p.Clients, samples), nil
}

func (p Plan) round(s client.Server, requests []Request, into *Sample) error {
	times := make([]time.Duration, len(requests))
	err := Together(p.Clients, func(c int) (err error) {
		var reply []byte
		for i := c; i < len(requests) && err == nil; i += p.Clients {
			start := time.Now()
			reply, err = requests[i](s, reply[:0])
			times[i] = time.Since(start)
		}
		return err
	})
	into.Times = append(into.Times, times...)
	if err == nil && p.Finish != nil {
		start := time.Now()
		_, err = p.Finish(s, nil)
		into.Deferred += time.Since(start) * time.Duration(min(p.Clients, len(requests))) // every client would wait for it
	}
	return err
}
