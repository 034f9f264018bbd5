package searching

import (
	"context"
	"net/url"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/index/search"
	"github.com/sinan-search/sinan/internal/apierr"
)

const (
	queryCall transport.Method[queryRequest, queryReply] = "search/query"
	fetchCall transport.Method[fetchRequest, [][]byte]   = "search/fetch"
)

// A queryRequest carries the user's own bytes, which the other node parses again, so queries need no second format.
type queryRequest struct {
	State  uint64      `cbor:"1,keyasint"` // the version of the coordinator's cluster state
	Kind   search.Kind `cbor:"2,keyasint,omitempty"`
	Body   []byte      `cbor:"3,keyasint,omitempty"`
	Params url.Values  `cbor:"4,keyasint,omitempty"`
	Order  order       `cbor:"5,keyasint"`
	Fetch  bool        `cbor:"7,keyasint,omitempty"` // whether to send the hits at once
}

type queryReply struct {
	Shards []shardReply `cbor:"1,keyasint"`
	Pin    uint64       `cbor:"2,keyasint,omitempty"`
}

type shardReply struct {
	Result search.Remote `cbor:"1,keyasint"`
	Hits   [][]byte      `cbor:"2,keyasint,omitempty"`
	Err    *apierr.Error `cbor:"3,keyasint,omitempty"`
	Stamp  stamp         `cbor:"10,keyasint,omitempty"`
}

type fetchRequest struct {
	Pin   uint64
	Picks []search.Pick // by the places of the shards in the queryRequest
}

func (s *Service) serveQuery(ctx context.Context, call queryRequest) (reply queryReply, err error) {
	if s.cluster.State().Version < call.State {
		waiting, cancel := context.WithTimeout(ctx, patience)
		_, _ = s.cluster.WaitVersion(waiting, call.State) // an older state will do if it has the shards
		cancel()
	}
	r, err := search.Parse(call.Kind, call.Body, call.Params)
	if err == nil {
		r, err = r.Vary(&call.Order.Scope)
	}
	if err != nil {
		return reply, err
	}
	session := s.queryLocal(ctx, r, call.Order)
	defer func() {
		if reply.Pin == 0 {
			session.release()
		}
	}()
	// What is not among the best of this node is not among the best of all.
	picks, err := r.Top(session.results)
	if err != nil {
		return reply, err
	}
	kept := make([]int, len(session.ids))
	for _, pick := range picks {
		kept[pick.Shard] = pick.Hit + 1
	}
	reply.Shards = make([]shardReply, len(session.ids))
	for n, result := range session.results {
		if reply.Shards[n].Err = session.errs[n]; result != nil {
			reply.Shards[n].Result, reply.Shards[n].Stamp = result.Export(kept[n]), session.stamp(n)
			if call.Fetch {
				reply.Shards[n].Hits = make([][]byte, kept[n])
			}
		}
	}
	if !call.Fetch && len(picks) > 0 {
		pin := newKey()
		if _, err = s.pins.add(pin, session, s.defaultKeepAlive()); err == nil {
			reply.Pin = pin
		}
		return reply, err
	}
	hits, err := s.fetchLocal(session, picks)
	for n, hit := range hits {
		reply.Shards[picks[n].Shard].Hits[picks[n].Hit] = hit
	}
	return reply, err
}

func (s *Service) serveFetch(_ context.Context, call fetchRequest) ([][]byte, error) {
	session, ok := s.pins.take(call.Pin)
	if !ok {
		return nil, errContextMissing(call.Pin)
	}
	defer session.release()
	return s.fetchLocal(session, call.Picks)
}

func (s *Service) fetchLocal(session *session, picks []search.Pick) ([][]byte, error) {
	defer s.beginFetch(picks, session.request, func(shard int) (state.ShardID, bool) { return session.ids[shard], true }).end()
	return search.Fetch(session.results, picks)
}
