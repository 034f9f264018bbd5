package searching

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/search"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A pointID is what a point in time's id is made of. It says where the readers are, so any node can search them.
type pointID struct {
	_       struct{} `cbor:",toarray"`
	Key     uint64
	Purpose purpose
	Seats   []seat
	Filters []search.Filter
}

func (h holding) pointID() string {
	slices.SortFunc(h.Seats, func(a, b seat) int {
		return cmp.Or(cmp.Compare(a.Shard.Index, b.Shard.Index), cmp.Compare(a.Shard.Number, b.Shard.Number))
	})
	return encodeID(pointID{Key: h.Claim.Key, Purpose: h.Claim.Purpose, Seats: h.Seats, Filters: h.Claim.Filters})
}

func parsePointID(text string) (id pointID, err error) {
	if !decodeID(text, &id) || id.Purpose == forScroll {
		err = apierr.IllegalArgument("invalid id: [%.100s] is not that of a point in time", text)
	}
	return id, err
}

// A Dialect is one product's spelling of the calls on points in time.
type Dialect bool

// The dialects.
const (
	Elasticsearch Dialect = true
	OpenSearch    Dialect = false
)

// OpenPoint opens a point in time, and appends the answer. Of the request's parameters it reads keep_alive, and those
// that choose shards and copies.
func (s *Service) OpenPoint(ctx context.Context, dst []byte, r Request, dialect Dialect) ([]byte, error) {
	keep, err := s.keepAlive("keep_alive", r.Params.Get("keep_alive"))
	if err != nil {
		return nil, err
	}
	if keep == 0 {
		return nil, search.Invalid("[keep_alive] is not specified")
	}
	r.Body = []byte(`{"size":0,"track_total_hits":false}`)
	g, err := s.begin(r, search.Searching)
	if err != nil {
		return nil, err
	}
	g.claim = &claim{Key: newKey(), Purpose: forPoint, Keep: keep, Opened: g.outcome.Start.UnixMilli(), Filters: r.Filters}
	g.claim.Owner = caller.From(ctx).Owner()
	key := "pit_id"
	if dialect == Elasticsearch {
		key, g.claim.Purpose = "id", forTotalOrder
	}
	defer g.release()
	if err := g.gather(ctx); err != nil {
		s.abandon(ctx, g.claim)
		return nil, err
	}
	dst = jsonx.StringMember(append(dst, '{'), key, holding{*g.claim, g.answered()}.pointID())
	if dst = g.outcome.AppendShards(dst); dialect == OpenSearch {
		dst = jsonx.IntMember(dst, "creation_time", g.claim.Opened)
	}
	return append(dst, '}'), nil
}

// usePoint aims the search at the point in time that it names.
func (g *gathering) usePoint(who caller.Caller) error {
	point := g.request.Point
	if g.sent.Named {
		return search.Invalid("[indices] cannot be used with point in time. Do not specify any index with point in time.")
	}
	for _, name := range []string{"routing", "preference"} {
		if g.sent.Params.Get(name) != "" {
			return search.Invalid("[%s] cannot be used with point in time", name)
		}
	}
	id, badID := parsePointID(point.ID)
	keep, badKeep := g.service.keepAlive("keep_alive", point.KeepAlive)
	if err := cmp.Or(badID, badKeep); err != nil {
		return err
	}
	g.sent.Indices = nil
	for _, seat := range id.Seats {
		index, _ := g.service.cluster.State().Shard(seat.Shard)
		if !mayRead(who, seat.Shard.Index, index) {
			return who.Refuse("it may not read the indices of this point in time")
		}
		if index == nil {
			return state.IndexNotFound(seat.Shard.Index)
		}
		if n := len(g.sent.Indices); n == 0 || g.sent.Indices[n-1].UUID != index.UUID {
			g.sent.Indices = append(g.sent.Indices, index)
		}
	}
	g.claim, g.seats, g.seated = &claim{Key: id.Key, Purpose: id.Purpose, Keep: keep, Filters: id.Filters, Owner: who.Owner()}, id.Seats, true
	g.scope.TotalOrder, g.scope.Filters = id.Purpose == forTotalOrder, id.Filters
	return nil
}

// mayRead reports whether a caller may read an index, which is nil if it is gone, by any of its names.
func mayRead(who caller.Caller, name string, x *state.Index) bool {
	may := func(name string) bool { return who.CanOn("read", name) }
	return may(name) || x != nil && (may(x.Owner()) || slices.ContainsFunc(slices.Collect(maps.Keys(x.Aliases)), may))
}

// ClosePoints ends points in time, or all of them for nil. It appends the answer, and reports whether that is a success.
func (s *Service) ClosePoints(ctx context.Context, dst []byte, ids []string, dialect Dialect) (_ []byte, found bool, _ error) {
	freed, shards, err := s.free(ctx, forPoint, ids, func(text string) (uint64, error) {
		id, err := parsePointID(text)
		return id.Key, err
	})
	if dialect == Elasticsearch {
		return appendFreed(dst, shards), shards > 0, err
	}
	if len(ids) == 0 {
		for _, h := range freed {
			ids = append(ids, h.pointID())
		}
	}
	dst = append(dst, `{"pits":[`...)
	for _, id := range ids {
		dst = append(jsonx.StringMember(append(jsonx.Comma(dst), `{"successful":true`...), "pit_id", id), '}')
	}
	return append(dst, "]}"...), true, err
}

// ListPoints appends the list of the open points in time.
func (s *Service) ListPoints(ctx context.Context, dst []byte) ([]byte, error) {
	open, err := s.holdings(ctx, holdsRequest{Purpose: forPoint})
	dst = append(dst, `{"pits":[`...)
	for _, h := range open {
		dst = jsonx.StringMember(append(jsonx.Comma(dst), '{'), "pit_id", h.pointID())
		dst = jsonx.IntMember(dst, "creation_time", h.Claim.Opened)
		dst = append(jsonx.IntMember(dst, "keep_alive", h.Claim.Keep.Milliseconds()), '}')
	}
	return append(dst, "]}"...), err
}
