package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

// heavyRound is long enough that the refresh which ends it is a small part.
const heavyRound = 500 * time.Millisecond

var refresh = duel.Call("POST", "/_refresh", nil)

// An operation is one kind of request. Both sides get the very same requests, so their indices stay alike.
type operation struct {
	name, about string
	next        func(b *bench) duel.Request
	// touches is how many loaded documents a request changes. A round changes none twice, so the order is of no account.
	touches int
	deletes bool // what a round touched is put back before the next
	fsync   bool // the request is so small that both sides mostly wait for the disk
	heavy   bool // a round lasts until what it wrote is searchable
	// mappings, if set, are those of an empty index that the operation gets for itself.
	mappings func(b *bench) []byte
	// compare, if set, takes the place of comparing the replies member by member.
	compare func(b *bench, ours, peers []byte) error
	ignore  []string // members of the reply that may differ
}

func (b *bench) raceAll(operations []operation) error {
	for _, op := range operations {
		if b.wanted.MatchString(op.name) {
			if err := b.race(op); err != nil {
				return err
			}
		}
	}
	return nil
}

// race compares a few replies, times the operation, and then compares what the indices hold.
func (b *bench) race(op operation) error {
	sides := b.sides
	if op.mappings != nil {
		sides = b.servers.Index(*index + "-" + op.name)
		defer remove(sides)
		if err := sides.Each(func(s client.Server) error { return s.Recreate(*shards, *replicas, op.mappings(b)) }); err != nil {
			return err
		}
	}
	restored := b.turn
	restore := func() error {
		if !op.deletes || restored == b.turn {
			return nil
		}
		deleted := b.turn - restored
		b.turn = restored
		body := b.indexing(deleted, b.loadedID)
		restored = b.turn
		return sides.Each(func(s client.Server) error {
			_, err := s.Load([][]byte{body}, "")
			return err
		})
	}
	draw := func(n int) ([]duel.Request, error) {
		if err := restore(); err != nil {
			return nil, err
		}
		if op.touches > 0 {
			n = min(n, min(len(b.lines), 50000)/op.touches)
		}
		return duel.Repeat(func() duel.Request { return op.next(b) })(n)
	}
	if !b.report.Passed(op.name, b.check(op, sides)) {
		return restore()
	}
	for _, n := range b.clients {
		plan := duel.Plan{Clients: n, Warm: *warm, Measure: *measure, Round: duel.SearchRound}
		if op.heavy {
			plan.Round, plan.Finish = heavyRound, refresh
		}
		row, err := plan.Race(op.name, sides, draw)
		if err != nil {
			return err
		}
		row.Fsync = op.fsync
		b.report.Add(row)
	}
	b.report.Passed(op.name+" (the index after it)", b.sameContent(sides))
	return restore()
}

func (b *bench) check(op operation, sides duel.Sides) error {
	compare := func(ours, peers []byte) error {
		if op.compare != nil {
			return op.compare(b, ours, peers)
		}
		return workload.CompareJSON(ours, peers, append([]string{"took", "_shards", "_seq_no", "_primary_term"}, op.ignore...)...)
	}
	checks := 8
	if op.heavy {
		checks = 1
	}
	for range checks {
		if err := sides.Check(op.next(b), compare); err != nil {
			return err
		}
	}
	return nil
}

// sameContent compares the number of documents, and the statistics of the field that updates change.
func (b *bench) sameContent(sides duel.Sides) error {
	body := fmt.Appendf(nil, `{"size":0,"track_total_hits":true,"aggs":{"all":{"stats":{"field":%q}},
		"items":{"nested":{"path":"items"},"aggs":{"all":{"stats":{"field":"items.%[1]s"}}}}}}`, b.number)
	return sides.Check(func(s client.Server, _ []byte) ([]byte, error) {
		_, err := refresh(s, nil)
		reply, failed := s.Call("POST", workload.SearchPath, body)
		return reply, cmp.Or(err, failed)
	}, workload.Search{Tolerance: 1e-12}.Compare)
}
