package searching

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/index/search"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
)

// This file keeps shards as they were at one moment, for scrolls and points in time.

// Limits on what one node holds.
const (
	maxScrolls = 500
	maxPoints  = 2000
)

// A purpose is what readers are held for.
type purpose uint8

const (
	forScroll     purpose = iota
	forPoint              // opened as OpenSearch does
	forTotalOrder         // opened as Elasticsearch does, which ends each sort with _shard_doc
)

// A claim makes a search use held readers.
type claim struct {
	_       struct{} `cbor:",toarray"`
	Key     uint64
	Purpose purpose
	Keep    time.Duration   // from now, unless longer was asked before
	Opened  int64           // when, in milliseconds, if this search is the one to take the readers
	Filters []search.Filter // of a point in time, as its id has them
	Owner   string          // no one else may use the readers
}

// A seat is a shard, and the node that holds its reader.
type seat struct {
	_     struct{} `cbor:",toarray"`
	Shard state.ShardID
	Node  string
}

// A hold is this node's readers under one key.
type hold struct {
	claim claim

	mu      sync.Mutex
	readers map[state.ShardID]*engine.Reader
	counted []*step // one for each reader
	users   int     // its lease, and the searches that run on it
}

func (h *hold) borrow() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.users > 0 {
		h.users++
	}
	return h.users > 0
}

func (h *hold) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.users--; h.users == 0 {
		for _, r := range h.readers {
			r.Release()
		}
		for _, open := range h.counted {
			open.end(max(time.Since(time.UnixMilli(h.claim.Opened)), 0))
		}
	}
}

// reader returns a shard's reader, which lasts until the hold is released. The opening search takes it from its copy.
func (h *hold) reader(id state.ShardID, c *claim, s *Service) (*engine.Reader, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.readers[id] == nil {
		if c.Opened == 0 {
			return nil, errContextMissing(c.Key)
		}
		r, err := s.copies.Acquire(id)
		if err != nil {
			return nil, err
		}
		open := s.countersOf(id).held(c.Purpose)
		open.current.Add(1)
		h.readers[id], h.counted = r, append(h.counted, open)
	}
	return h.readers[id], nil
}

func (h *hold) shards() []state.ShardID {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.readers))
}

func (s *Service) holdsFor(p purpose) *leases[*hold] {
	if p == forScroll {
		return &s.scrollHolds
	}
	return &s.pointHolds
}

// borrow returns the hold that a claim names or opens. The caller releases it.
func (s *Service) borrow(c *claim) (*hold, error) {
	holds := s.holdsFor(c.Purpose)
	if c.Opened != 0 {
		if _, err := holds.add(c.Key, &hold{claim: *c, readers: map[state.ShardID]*engine.Reader{}, users: 1}, c.Keep); err != nil {
			return nil, err
		}
	}
	// The filters of aliases are in a point's id, where its owner could take them out.
	if h, ok := holds.renew(c.Key, c.Keep); ok && h.claim.Owner == c.Owner && slices.Equal(h.claim.Filters, c.Filters) && h.borrow() {
		return h, nil
	}
	return nil, errContextMissing(c.Key)
}

// sweep lets go of deleted and closed indices at each change of the cluster state, so that their room comes back.
func (s *Service) sweep(ctx context.Context) {
	for current, err := s.cluster.State(), error(nil); err == nil; current, err = s.cluster.WaitVersion(ctx, current.Version+1) {
		for _, holds := range []*leases[*hold]{&s.scrollHolds, &s.pointHolds} {
			for key, held := range holds.list() {
				if slices.ContainsFunc(held.value.shards(), func(id state.ShardID) bool {
					index, _ := s.cluster.State().Shard(id)
					return index == nil || index.Closed
				}) {
					holds.drop(key)
				}
			}
		}
	}
}

const holdsCall transport.Method[holdsRequest, []holding] = "search/holds"

// A holdsRequest lists a node's holds, and perhaps ends them.
type holdsRequest struct {
	Purpose purpose
	Keys    []uint64 // nil for all
	Free    bool
	// Owner is the one whose holds are meant, unless those of Anyone are.
	Owner  string
	Anyone bool
}

// A holding is what nodes hold under one key.
type holding struct {
	Claim claim
	Seats []seat
}

func (s *Service) serveHolds(_ context.Context, call holdsRequest) (found []holding, _ error) {
	wanted := func(key uint64, owner string) bool {
		_, listed := slices.BinarySearch(call.Keys, key)
		return (listed || call.Keys == nil) && (call.Anyone || owner == call.Owner)
	}
	holds := s.holdsFor(call.Purpose)
	for key, held := range holds.list() {
		if !wanted(key, held.value.claim.Owner) || call.Free && !holds.drop(key) {
			continue
		}
		h := holding{Claim: held.value.claim}
		h.Claim.Keep = held.keep
		for _, id := range held.value.shards() {
			h.Seats = append(h.Seats, seat{Shard: id, Node: s.cluster.ID()})
		}
		found = append(found, h)
	}
	if call.Free && call.Purpose == forScroll {
		for key, held := range s.scrolls.list() {
			if wanted(key, held.value.owner) {
				s.scrolls.drop(key)
			}
		}
	}
	return found, nil
}

// holdings asks every node, and returns what they hold, oldest first. Only who may manage the cluster finds those of others.
func (s *Service) holdings(ctx context.Context, call holdsRequest) ([]holding, error) {
	slices.Sort(call.Keys)
	who := caller.From(ctx)
	call.Owner, call.Anyone = who.Owner(), who.Can("manage")
	parts, err := askAll(ctx, s, holdsCall, call)
	slices.SortFunc(parts, func(a, b holding) int {
		return cmp.Or(cmp.Compare(a.Claim.Opened, b.Claim.Opened), cmp.Compare(a.Claim.Key, b.Claim.Key))
	})
	var whole []holding
	for _, part := range parts {
		if last := len(whole) - 1; last >= 0 && whole[last].Claim.Key == part.Claim.Key {
			whole[last].Seats = append(whole[last].Seats, part.Seats...)
		} else {
			whole = append(whole, part)
		}
	}
	return whole, err
}

// free ends the holds that some ids name, or all that have the purpose if there are no ids. It also counts their shards.
func (s *Service) free(ctx context.Context, p purpose, ids []string, keyOf func(id string) (uint64, error)) (freed []holding, shards int, _ error) {
	call := holdsRequest{Purpose: p, Free: true}
	for _, id := range ids {
		key, err := keyOf(id)
		if err != nil {
			return nil, 0, err
		}
		call.Keys = append(call.Keys, key)
	}
	freed, err := s.holdings(ctx, call)
	for _, h := range freed {
		shards += len(h.Seats)
	}
	return freed, shards, err
}

// abandon frees what a search that failed had opened.
func (s *Service) abandon(ctx context.Context, c *claim) {
	_, _ = s.holdings(context.WithoutCancel(ctx), holdsRequest{Purpose: c.Purpose, Keys: []uint64{c.Key}, Free: true}) // or it expires
}

// maxKeepAlive is the cluster setting that limits how long a scroll or a point in time is kept between searches.
const maxKeepAlive = "search.max_keep_alive"

func (s *Service) setting(name string) string {
	current := s.cluster.State()
	return cmp.Or(current.Transient[name], current.Persistent[name], state.DefaultSettings[name])
}

// defaultKeepAlive returns how long readers wait for the fetch of a search that names no keep-alive.
func (s *Service) defaultKeepAlive() time.Duration {
	const name = "search.default_keep_alive"
	keep, _ := state.ParseDuration(name, s.setting(name)) // checked when it was set
	return max(keep, time.Second)
}

// keepAlive reads how long to keep a scroll or a point in time. It returns zero for an empty text.
func (s *Service) keepAlive(name, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	keep, err := dates.ParseDuration(name, text)
	if err != nil {
		return 0, err
	}
	limit := s.setting(maxKeepAlive)
	if most, err := dates.ParseDuration(maxKeepAlive, limit); err == nil && keep > most {
		return 0, apierr.IllegalArgument("Keep alive for request (%s) is too large. It must be less than (%s). "+
			"This limit can be set by changing the [%s] cluster level setting.", text, limit, maxKeepAlive)
	}
	return max(keep, time.Second), nil
}

// encodeID makes an id for users out of plain data.
func encodeID(v any) string {
	data, _ := cbor.Marshal(v) // plain data cannot fail
	return base64.RawURLEncoding.EncodeToString(data)
}

func decodeID(id string, into any) bool {
	data, err := base64.RawURLEncoding.DecodeString(id)
	return err == nil && cbor.Unmarshal(data, into) == nil
}
