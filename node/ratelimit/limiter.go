// Package ratelimit holds requests to the rules that users put in the cluster state.
//
// Every node keeps a meter for each key of each rule, and decides from it alone. It tells the others what it has
// admitted in the background, and they charge that to their own meters. So each node sees the whole cluster's use a
// moment late, and whatever that lets through is owed. A bill is charged to all of its rules or to none.
//
// Start at limiter.go. bill.go prices a request, meter.go has the algorithms, and share.go the calls between nodes.
package ratelimit

import (
	"context"
	"maps"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
)

// ErrorType is the type of a refusal, whether it is a 429 or the 413 of a request that could never be admitted.
const ErrorType = "rate_limit_exception"

const (
	// maxKeys bounds a rule's meters. While that many are in use, all further keys share otherKeys: to evict one would
	// forgive what it has spent.
	maxKeys   = 20_000
	otherKeys = "_other"
)

// A Limiter is one node's meters. It is safe for concurrent use.
type Limiter struct {
	now func() time.Time
	// news and urgent wake whoever shares: there is something to tell, and it is much.
	news, urgent chan struct{}

	mu      sync.Mutex
	version uint64           // of the state that books follows
	books   map[uint64]*book // by the rule's ID
}

// A book is one rule's meters.
type book struct {
	*record
	meters map[string]*meter
	untold map[string]float64 // what this node has admitted since it last told the others
	swept  int64
	counts Counts
}

// Counts are totals of one rule.
type Counts struct {
	Admitted int64 `json:"admitted"`
	Refused  int64 `json:"refused"`
	Delayed  int64 `json:"delayed"`
	Units    int64 `json:"units"` // of those admitted
}

// New returns a limiter that reads the time from now.
func New(now func() time.Time) *Limiter {
	return &Limiter{now: now, news: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
}

// follow gives each rule of a newer state its book, and drops the others. The caller holds mu.
func (l *Limiter) follow(s *state.State) {
	if s.Version <= l.version {
		return
	}
	books := map[uint64]*book{}
	for _, r := range records.Of(s) {
		if books[r.ID] = l.books[r.ID]; books[r.ID] == nil {
			books[r.ID] = &book{record: r, meters: map[string]*meter{}, untold: map[string]float64{}}
		}
	}
	l.version, l.books = s.Version, books
}

// meter returns a key's meter, up to date, and the key that it is kept under.
func (b *book) meter(key string, now int64) (string, *meter) {
	m := b.meters[key]
	if m == nil {
		if since := time.Duration(now - b.swept).Abs(); since > time.Minute || since > time.Second && len(b.meters) >= maxKeys {
			b.sweep(now)
		}
		if len(b.meters) >= maxKeys {
			key = otherKeys
		}
		if m = b.meters[key]; m == nil {
			m = b.newMeter(now)
			b.meters[strings.Clone(key)] = m
		}
	}
	b.advance(m, now)
	return key, m
}

// sweep drops the meters that are as good as new. One that was read just now may be on a bill.
func (b *book) sweep(now int64) {
	b.swept = now
	maps.DeleteFunc(b.meters, func(_ string, m *meter) bool {
		idle := m.At != now
		b.advance(m, now)
		return idle && m.used() == 0
	})
}

// Pay charges the bill and returns nil, after any wait in a leaky bucket; or charges nothing, and returns the refusal.
func (b *Bill) Pay(ctx context.Context) error {
	delay, refusal := b.try(false)
	if refusal != nil {
		return refusal
	}
	return sleep(ctx, delay)
}

// Await is Pay for work in the background, which is paced and never refused. It may cost more than a rule admits at once.
// If current comes to return other rules while it waits, the bill is forgiven, so that a job follows the new ones.
func (b *Bill) Await(ctx context.Context, current func() *state.State) error {
	for {
		wait, refusal := b.try(true)
		if refusal == nil {
			return sleep(ctx, wait)
		}
		if err := sleep(ctx, min(wait, time.Second)); err != nil || current().Tables[Kind] != b.state.Tables[Kind] {
			return err
		}
	}
}

// try returns how long to wait: before going on if the bill is paid, and before trying again if it is refused.
func (b *Bill) try(patient bool) (wait time.Duration, refusal *apierr.Error) {
	if len(b.lines) == 0 {
		return 0, nil
	}
	l := b.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	l.follow(b.state)
	now := l.now().UnixNano()
	var worst *line
	for i := range b.lines {
		e := &b.lines[i]
		if e.book = l.books[e.rule.ID]; e.book == nil { // it has just been changed
			continue
		}
		if e.cost > e.rule.largest() && !patient {
			e.book.counts.Refused++
			return 0, e.errTooLarge()
		}
		e.key, e.meter = e.book.meter(e.key, now)
		if short := e.rule.shortfall(e.meter, min(e.cost, e.rule.largest())); short > wait {
			wait, worst = short, e
		}
	}
	if worst != nil {
		if !patient {
			worst.book.counts.Refused++
		}
		return wait, worst.errOver(wait)
	}
	for i := range b.lines {
		if e := &b.lines[i]; e.book != nil {
			wait = max(wait, l.charge(e))
		}
	}
	return wait, nil
}

func (l *Limiter) charge(e *line) (delay time.Duration) {
	const urgentPart = 16 // of what the rule admits at once
	if delay = e.rule.charge(e.meter, e.cost); delay > 0 {
		e.book.counts.Delayed++
	}
	e.book.counts.Admitted++
	e.book.counts.Units += int64(e.cost)
	if len(e.book.untold) == 0 {
		signal(l.news)
	}
	untold := e.book.untold[e.key] + e.cost
	if e.book.untold[e.key] = untold; untold*urgentPart >= e.rule.largest() || delay > 0 {
		signal(l.urgent)
	}
	return delay
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d == 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *line) errOver(wait time.Duration) *apierr.Error {
	r, seconds, whose := e.rule, strconv.FormatInt(int64(math.Ceil(wait.Seconds())), 10), ""
	if e.key != "" {
		whose = " for the " + r.Per + " [" + e.key + "]"
	}
	return apierr.New(http.StatusTooManyRequests, ErrorType, "over the limit [%s] of %s %s in %s%s; try again in %ss",
		r.name, strconv.FormatFloat(r.Rate, 'f', -1, 64), r.Unit, r.Period, whose, seconds).With("rule", r.name).With("retry_after", seconds)
}

func (e *line) errTooLarge() *apierr.Error {
	r := e.rule
	return apierr.New(http.StatusRequestEntityTooLarge, ErrorType,
		"the request comes to %.0f %s, but the limit [%s] never admits more than %.0f at once; send it in smaller requests, or raise the limit",
		e.cost, r.Unit, r.name, math.Floor(r.largest())).With("rule", r.name)
}
