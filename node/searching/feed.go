package searching

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/search"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/internal/memory"
)

// This file scrolls for the node's own use: it hands out documents, not JSON.

// viewLease is how long other nodes keep a view's readers after its own node has gone silent.
const viewLease = 5 * time.Minute

// A View is some shards as they were at one moment. It lasts until Close, and is safe for concurrent use.
type View struct {
	sent  Request
	empty gathering // a search for nothing on the view's readers
	stop  context.CancelFunc
}

// OpenView holds the shards that a request's indices, routing and preference pick.
func (s *Service) OpenView(ctx context.Context, r Request) (*View, error) {
	v := &View{sent: r}
	r.Body = []byte(`{"size":0,"track_total_hits":false}`)
	r.Params = url.Values{"routing": r.Params["routing"], "preference": r.Params["preference"]}
	g, err := s.begin(r, search.Searching)
	if err != nil {
		return nil, err
	}
	g.claim = &claim{Key: newKey(), Purpose: forScroll, Keep: viewLease, Opened: g.outcome.Start.UnixMilli(), Owner: caller.From(ctx).Owner()}
	defer g.release()
	if err := g.gather(ctx); err != nil {
		s.abandon(ctx, g.claim)
		return nil, errWhole(err)
	}
	v.empty = g.sequel()
	v.empty.claim = &claim{Key: g.claim.Key, Purpose: forScroll, Keep: viewLease, Owner: g.claim.Owner}
	ctx, v.stop = context.WithCancel(context.WithoutCancel(ctx))
	go v.renew(ctx)
	return v, nil
}

func (v *View) renew(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(viewLease / 5):
			g := v.empty
			_ = g.gather(ctx) // a feed will find out what is wrong
			g.release()
		}
	}
}

// Close lets go of the readers.
func (v *View) Close() {
	v.stop()
	v.empty.service.abandon(context.Background(), v.empty.claim)
}

// A Feed is one search of a view, a page at a time.
type Feed struct {
	first *gathering
	rest  *position
	bytes int // at which a page ends
	fit   int // how many documents are likely to make that many; zero until that is known
}

// Feed starts a search with this body, and the parameters that the view was opened with. A page has fewer documents than
// the body asks for if they come to pageBytes.
func (v *View) Feed(body []byte, form hits.Form, pageBytes int) (*Feed, error) {
	r := v.sent
	r.Body, r.Params = body, ScrollParams(r.Params)
	g, err := v.empty.service.begin(r, search.Searching)
	if err != nil {
		return nil, err
	}
	g.claim, g.seats, g.seated = v.empty.claim, v.empty.seats, true
	g.options.whole, g.scope.Form = true, form
	return &Feed{first: g, bytes: pageBytes}, nil
}

// ScrollParams returns a feed's parameters as those of a search.
func ScrollParams(params url.Values) url.Values {
	all := url.Values{"scroll": {"5m"}}
	maps.Copy(all, params)
	return all
}

// A Document is a hit of a feed. Its bytes are the caller's.
type Document struct {
	Index string
	hits.Record
}

// Next appends the next page, which is empty at the end, and returns the number of documents on all pages. If it fails,
// the feed stays where it was.
func (f *Feed) Next(ctx context.Context, dst []Document) (_ []Document, total int64, _ error) {
	for {
		page, total, err := f.page(ctx, dst)
		asked := cmp.Or(f.fit, f.first.request.Size)
		if e := apierr.From(err); e == nil || e.Status != http.StatusTooManyRequests || memory.Busy(e) || asked <= 1 {
			return page, total, err
		}
		f.fit = (asked + 7) / 8 // another node had more for the page than one answer may hold
	}
}

func (f *Feed) page(ctx context.Context, dst []Document) (_ []Document, total int64, _ error) {
	g := *f.first
	if f.rest != nil {
		g = f.rest.next
	}
	g.outcome, g.scope.MaxSize = search.Outcome{Start: time.Now()}, f.fit
	defer g.release()
	if err := g.gather(ctx); err != nil {
		return dst, 0, errWhole(err)
	}
	records, err := search.FetchUntil(g.outcome.Results, g.outcome.Page, f.bytes)
	if err != nil {
		return dst, 0, err
	}
	g.outcome.Page = g.outcome.Page[:len(records)]
	size := 1
	for i, pick := range g.outcome.Page {
		dst, size = append(dst, Document{g.targets[pick.Shard].id.Index, hits.ReadRecord(records[i])}), size+len(records[i])
	}
	f.fit = min(f.bytes*len(records)/size+1, g.request.Size)
	if f.rest == nil {
		f.rest = new(g.scrollOn())
	} else {
		f.rest.next.scope.Cursor = g.outcome.Cursor(g.scope.Cursor)
	}
	return dst, f.rest.total, nil
}

// errWhole drops a search's advice to allow partial results, which a view cannot follow.
func errWhole(err error) error {
	if apierr.Is(err, "search_phase_execution_exception") {
		e := apierr.From(err)
		e.Reason, _, _ = strings.Cut(e.Reason, ";")
	}
	return err
}
