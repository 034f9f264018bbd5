package searching

import (
	"bytes"
	"cmp"
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/index/search"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A scroll is a search that goes on after its last hit, on readers that are held for it.
// The node that coordinated the first page keeps it, and the others pass its calls on.
type scroll struct {
	owner string

	mu sync.Mutex // one page at a time
	position
	turned time.Time  // when the last page was
	ahead  *earlyPage // the one after that, or nil
}

// A position is how far a scroll has come.
type position struct {
	next  gathering // not yet begun
	total int64
}

func (*scroll) release() {} // the holds have leases of their own

// A scrollID is what a scroll's id is made of.
type scrollID struct {
	_    struct{} `cbor:",toarray"`
	Node string
	Key  uint64
}

func parseScrollID(text string) (id scrollID, err error) {
	if !decodeID(text, &id) {
		err = apierr.IllegalArgument("Cannot parse scroll id")
	}
	return id, err
}

// startScroll answers with a scroll's first page.
func (g *gathering) startScroll(ctx context.Context, dst []byte) ([]byte, error) {
	s := g.service
	keep, err := s.keepAlive("scroll", g.request.Scroll)
	if err != nil {
		return nil, err
	}
	g.options.whole = true // a shard that timed out would lose its hits for good
	g.claim = &claim{Key: newKey(), Purpose: forScroll, Keep: keep, Opened: g.outcome.Start.UnixMilli(), Owner: caller.From(ctx).Owner()}
	g.outcome.ScrollID = encodeID(scrollID{Node: s.cluster.ID(), Key: g.claim.Key})
	if dst, err = g.answer(ctx, dst); err == nil {
		_, err = s.scrolls.add(g.claim.Key, &scroll{owner: g.claim.Owner, position: g.scrollOn(), turned: time.Now()}, keep)
	}
	if err != nil {
		s.abandon(ctx, g.claim)
	}
	return dst, err
}

// scrollOn returns the position after a first page that has just been gathered.
func (g *gathering) scrollOn() position {
	sc := position{next: g.sequel(), total: g.outcome.Total()}
	sc.next.options.partial = false // or the cursor would pass the hits of a shard that is away
	sc.next.sent.Indices, sc.next.sent.Body = nil, bytes.Clone(g.sent.Body)
	g.request.Body = sc.next.sent.Body
	sc.next.scope.Cursor = g.outcome.Cursor(&search.Cursor{Place: -1})
	for _, result := range g.outcome.Results[:max(sc.next.scope.Cursor.Place, 0)] {
		if result == nil { // later pages go without the shard
			sc.next.scope.Cursor.Place--
		}
	}
	return sc
}

// A ScrollRequest asks for a scroll's next page.
type ScrollRequest struct {
	ID         string
	KeepAlive  string // empty for as long as before
	TotalAsInt bool
	// User and Address say who asks, for the node that keeps the scroll.
	User    string
	Address netip.Addr
	Owner   string // set by Scroll
}

const scrollCall transport.Method[ScrollRequest, []byte] = "search/scroll"

// Scroll appends a scroll's next page to dst. If it fails, the scroll stays where it was.
func (s *Service) Scroll(ctx context.Context, dst []byte, r ScrollRequest) ([]byte, error) {
	id, err := parseScrollID(r.ID)
	if err != nil {
		return nil, err
	}
	if r.Owner = caller.From(ctx).Owner(); id.Node == s.cluster.ID() || !s.cluster.State().Present(id.Node) {
		return s.turnPage(ctx, dst, r)
	}
	page, err := scrollCall.Call(ctx, s.cluster.Transport(), id.Node, r)
	return append(dst, page...), err
}

func (s *Service) turnPage(ctx context.Context, dst []byte, r ScrollRequest) ([]byte, error) {
	id, badID := parseScrollID(r.ID)
	keep, badKeep := s.keepAlive("scroll", r.KeepAlive)
	if err := cmp.Or(badID, badKeep); err != nil {
		return nil, err
	}
	sc, ok := s.scrolls.renew(id.Key, keep)
	if !ok || sc.owner != r.Owner {
		return nil, errPhase("query", "all shards failed", errContextMissing(id.Key))
	}
	if err := s.admitPage(ctx, r, s.indicesOf(sc.next.seats)); err != nil {
		return nil, err
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	began, start := time.Now(), len(dst)
	early := sc.ahead
	var spare []byte
	if sc.ahead = nil; early.await(ctx, r) {
		dst, spare, sc.next.scope.Cursor = append(dst, early.text...), early.text[:0], early.cursor
	} else {
		page, cursor, err := sc.page(ctx, dst, r, keep)
		if err != nil {
			return nil, err
		}
		dst, sc.next.scope.Cursor = page, cursor
	}
	size, prompt := len(dst)-start, began.Sub(sc.turned) < aheadLife
	if sc.turned = time.Now(); prompt && size >= minAheadBytes && size <= maxAheadBytes {
		sc.readAhead(ctx, spare, r, keep)
	}
	return dst, nil
}

// page appends the page after the cursor, and returns the cursor at its end. It changes nothing.
func (p *position) page(ctx context.Context, dst []byte, r ScrollRequest, keep time.Duration) ([]byte, *search.Cursor, error) {
	g := p.next
	g.claim = &claim{Key: g.claim.Key, Purpose: forScroll, Keep: keep, Owner: r.Owner}
	g.request = g.request.ShowingTotal(r.TotalAsInt)
	g.outcome = search.Outcome{Start: time.Now(), ScrollID: r.ID, Counted: p.total}
	dst, err := g.answer(ctx, dst)
	if err != nil {
		return nil, nil, err
	}
	return dst, g.outcome.Cursor(g.scope.Cursor), nil
}

// ClearScrolls ends scrolls, or all of them for the id _all. It appends the answer, and reports whether any was open.
func (s *Service) ClearScrolls(ctx context.Context, dst []byte, ids []string) (_ []byte, found bool, _ error) {
	if len(ids) == 0 {
		return nil, false, search.Invalid("no scroll ids specified")
	}
	all := len(ids) == 1 && ids[0] == "_all"
	if all {
		ids = nil
	}
	_, shards, err := s.free(ctx, forScroll, ids, func(text string) (uint64, error) {
		id, err := parseScrollID(text)
		return id.Key, err
	})
	return appendFreed(dst, shards), shards > 0 || all, err
}

func appendFreed(dst []byte, shards int) []byte {
	return append(jsonx.IntMember(append(dst, `{"succeeded":true`...), "num_freed", shards), '}')
}
