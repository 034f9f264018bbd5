package memory

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/gate"
	"github.com/sinan-search/sinan/internal/units"
)

// The pools. Work that holds one only ever waits for a later one.
var (
	Bodies    = newPool("inflight_requests", 10, time.Second) // the bodies of requests
	Work      = newPool("accounting", 10, 10*time.Second)     // what those become when they are parsed and written
	Batches   = newPool("reindex", 5, time.Hour)              // the documents that reindexes and changes by query have in hand
	Forwarded = newPool("forwarded", 5, 10*time.Second)       // writes that other nodes coordinate
	Searches  = newPool("request", 15, 10*time.Second)        // the tables and results of aggregations
	Answers   = newPool("answers", 10, 0)                     // answers that are being put together or sent
)

// Small is as much of a pool as a request may use uncounted, so that small ones never wait behind large ones. The
// limits on connections and on queues bound the sum.
const Small = 16 << 10

// Expansion is about how many times its size a document takes while it is parsed and logged.
const Expansion = 3

// maxWaiting is the length of a pool's queue.
const maxWaiting = 1000

// BreakerType is the type of the error that refuses memory.
const BreakerType = "circuit_breaking_exception"

// A Pool is a share that requests draw on. It is safe for concurrent use.
type Pool struct {
	Share
	Name     string // of its breaker
	patience time.Duration
	gate     gate.Gate
	tripped  atomic.Int64
}

// Pools lists them all.
var Pools = []*Pool{Bodies, Work, Batches, Forwarded, Searches, Answers}

func newPool(name string, percent int64, patience time.Duration) *Pool {
	p := &Pool{Share: Share{Percent: percent}, Name: name, patience: patience}
	p.gate.Size = func() int64 { return p.Bytes() / 4 * 3 } // the rest is for those inside to grow into
	return p
}

// Usage is a pool's figures.
type Usage struct{ Limit, Used, Waiting, Tripped int64 }

// Usage returns the present figures.
func (p *Pool) Usage() Usage {
	used, waiting := p.gate.Load()
	return Usage{p.Bytes(), used, waiting, p.tripped.Load()}
}

// A Hold is what one request has of a pool.
type Hold struct {
	Pool  *Pool
	bytes int64
}

// Bytes returns how much is held.
func (h *Hold) Bytes() int64 { return h.bytes }

// Wait gives an empty hold its first bytes, after a bounded wait in the pool's queue. More than the pool has is granted
// once nothing else is held.
func (h *Hold) Wait(ctx context.Context, bytes int64) error {
	p := h.Pool
	if !p.gate.Try(bytes) {
		patient, cancel := context.WithTimeout(ctx, p.patience)
		defer cancel()
		if _, waiting := p.gate.Load(); waiting >= maxWaiting || !p.gate.Enter(patient, bytes, 0) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			p.tripped.Add(1)
			return Rejected("the node's %s for [%s] are in use, and none came free in time", units.FormatBytes(p.Bytes()), p.Name)
		}
	}
	if err := checkHeap(bytes); err != nil {
		p.gate.Leave(bytes)
		return err
	}
	h.bytes += bytes
	return nil
}

// Try is Wait where it would neither wait nor refuse.
func (h *Hold) Try(bytes int64) bool {
	ok := Live() <= Heap.Bytes() && h.Pool.gate.Try(bytes)
	if ok {
		h.bytes += bytes
	}
	return ok
}

// GrowTo makes the hold no smaller than bytes, at once or not at all.
func (h *Hold) GrowTo(bytes int64) error {
	p, more := h.Pool, bytes-h.bytes
	if more <= 0 {
		return nil
	}
	if err := checkHeap(more); err != nil {
		return err
	}
	if !p.gate.Push(more, p.Bytes()) {
		p.tripped.Add(1)
		return errBusy(p.Name, bytes, p.Bytes())
	}
	h.bytes = bytes
	return nil
}

// Count adds memory that is in use already, and so cannot be refused.
func (h *Hold) Count(bytes int64) {
	h.Pool.gate.Push(bytes, math.MaxInt64)
	h.bytes += bytes
}

// ShrinkTo gives back all but so many bytes.
func (h *Hold) ShrinkTo(bytes int64) {
	if bytes < h.bytes {
		h.Pool.gate.Leave(h.bytes - bytes)
		h.bytes = bytes
	}
}

// Settle makes the hold the size of what is in use.
func (h *Hold) Settle(bytes int64) {
	h.Count(max(bytes-h.bytes, 0))
	h.ShrinkTo(bytes)
}

// Release gives everything back.
func (h *Hold) Release() { h.ShrinkTo(0) }

// RejectedType is the type of the error that refuses a place in a queue.
const RejectedType = "es_rejected_execution_exception"

// Rejected returns the error for work that a full queue turns away.
func Rejected(format string, args ...any) error {
	return apierr.New(http.StatusTooManyRequests, RejectedType, "rejected execution: "+format+"; try again later", args...)
}

func errBusy(name string, wanted, limit int64) error {
	return apierr.New(http.StatusTooManyRequests, BreakerType,
		"[%s] Data too large: the request needs [%s], and others are using too much of the limit of [%s]; try again later",
		name, units.FormatBytes(wanted), units.FormatBytes(limit)).
		With("durability", "TRANSIENT").With("bytes_wanted", strconv.FormatInt(wanted, 10)).With("bytes_limit", strconv.FormatInt(limit, 10))
}

// Busy reports whether an error is a refusal that a later try may not meet, because it is due to other requests.
func Busy(e *apierr.Error) bool {
	for cause := e; cause != nil; cause = cause.Cause {
		if cause.Type == BreakerType {
			return cause.Meta["durability"] == "TRANSIENT"
		}
	}
	return e != nil && e.Status == http.StatusTooManyRequests
}
