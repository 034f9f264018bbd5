package match

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// This file puts many hits in order with few comparisons, by dealing them into buckets.

// A ticket stands for a hit. Of two with different ranks, the lower is the better.
type ticket struct {
	rank uint64
	hit  int
}

// rank has room, beside a score, for how long after the earliest hit one was written.
func (r *Request) rank(h *Hit, earliest int64) uint64 {
	if len(r.Sort) == 0 {
		return uint64(^math.Float32bits(max(h.Score, 0)))<<32 | uint64(min(h.SeqNo-earliest, math.MaxUint32))
	}
	key, v := &r.Sort[0], &h.Sort[0]
	if v.Absent {
		return uint64(btoi(key.MissingFirst) - 1)
	}
	rank := uint64(v.Num) ^ 1<<63
	if key.By == ByTerm {
		var start [8]byte
		copy(start[:], v.Term)
		rank = binary.BigEndian.Uint64(start[:])
	}
	return rank ^ uint64(-btoi(key.Desc))
}

// A dealer has the tickets of some hits.
type dealer struct {
	tickets, spare []ticket
	ends           []int32 // of buckets, for each level of dealing
	compare        func(a, b ticket) int
}

var dealers = sync.Pool{New: func() any { return new(dealer) }}

// newDealer borrows a dealer whose first tickets are the Size best hits'. Those from one place on are in order.
func (r *Request) newDealer(hits []Hit, from int) *dealer {
	d := dealers.Get().(*dealer)
	d.tickets, d.spare = d.tickets[:0], slices.Grow(d.spare[:0], len(hits))
	earliest, last, ordered := int64(math.MaxInt64), uint64(0), true
	for i := 0; i < len(hits) && len(r.Sort) == 0; i++ {
		earliest = min(earliest, hits[i].SeqNo)
	}
	for i := range hits {
		rank := r.rank(&hits[i], earliest)
		d.tickets, ordered, last = append(d.tickets, ticket{rank, i}), ordered && rank > last, rank
	}
	if !ordered {
		d.compare = func(a, b ticket) int { return r.compare(&hits[a.hit], &hits[b.hit]) }
		d.deal(d.tickets, from, r.Size)
	}
	return d
}

func (d *dealer) release() {
	d.compare = nil
	dealers.Put(d)
}

// piles are lent to the workers of a deep search by score, which would otherwise leave megabytes to collect.
var piles sync.Pool

func (r *Request) borrowsPiles() bool { return len(r.Sort) == 0 && r.Size >= 1000 && r.Size <= 20000 }

func (r *Request) borrowPile() []Hit {
	if r.borrowsPiles() {
		if pile, ok := piles.Get().(*[]Hit); ok {
			return *pile
		}
	}
	return nil
}

func (r *Request) returnPile(hits []Hit) {
	if r.borrowsPiles() && cap(hits) > 0 {
		clear(hits[:cap(hits)]) // so that it holds on to no segment
		piles.Put(new(hits[:0]))
	}
}

// best moves the Size best hits to the front, in order, and returns them.
func (r *Request) best(hits []Hit) []Hit {
	if len(hits) <= mostInHeap {
		slices.SortFunc(hits, func(a, b Hit) int { return r.compare(&a, &b) })
		return hits[:min(len(hits), r.Size)]
	}
	hits[0], hits[len(hits)-1] = hits[len(hits)-1], hits[0] // which undoes cut, for hits that came in order
	d := r.newDealer(hits, 0)
	defer d.release()
	for i := range d.tickets { // follow each cycle of places once
		if d.tickets[i].hit == i {
			continue
		}
		first, at := hits[i], i
		for from := d.tickets[at].hit; from != i; from = d.tickets[at].hit {
			hits[at], d.tickets[at].hit, at = hits[from], at, from
		}
		hits[at], d.tickets[at].hit = first, at
	}
	return hits[:min(len(hits), r.Size)]
}

// cut moves the Size best of at least so many hits to the front, with the worst of them first, and returns them.
func (r *Request) cut(hits []Hit) []Hit {
	d := r.newDealer(hits, r.Size-1)
	defer d.release()
	worst, losers := d.tickets[r.Size-1].hit, d.tickets[r.Size:]
	for _, t := range d.tickets[:r.Size] {
		if t.hit < r.Size {
			continue
		}
		for losers[0].hit >= r.Size {
			losers = losers[1:]
		}
		if t.hit == worst {
			worst = losers[0].hit
		}
		hits[t.hit], hits[losers[0].hit], losers = hits[losers[0].hit], hits[t.hit], losers[1:]
	}
	hits[0], hits[worst] = hits[worst], hits[0]
	return hits[:r.Size]
}

// deal gives the places from one up to another the tickets that sorting would, with the better ones before them.
func (d *dealer) deal(tickets []ticket, from, to int) {
	const few = 12
	lo, hi := uint64(math.MaxUint64), uint64(0)
	for _, t := range tickets {
		lo, hi = min(lo, t.rank), max(hi, t.rank)
	}
	if len(tickets) <= few || lo == hi {
		slices.SortFunc(tickets, d.compare)
		return
	}
	shift, used := max(0, bits.Len64(hi-lo)-bits.Len(uint(len(tickets))))%64, len(d.ends)
	d.ends = append(d.ends, make([]int32, (hi-lo)>>shift+1)...)
	ends := d.ends[used:]
	for _, t := range tickets {
		ends[(t.rank-lo)>>shift]++
	}
	start := int32(0)
	for i, n := range ends {
		ends[i], start = start, start+n
	}
	for _, t := range append(d.spare[:0], tickets...) {
		end := &ends[(t.rank-lo)>>shift]
		tickets[*end] = t
		*end++
	}
	first := 0
	for _, end := range ends {
		if end := int(end); end-first > 1 && end > from && first < to {
			d.deal(tickets[first:end], from-first, to-first)
		}
		first = int(end)
	}
	d.ends = d.ends[:used]
}
