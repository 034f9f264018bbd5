package replica

import (
	"context"
	"net/http"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/internal/answer"
)

const (
	getCall       transport.Method[getRequest, []Document] = "shard/get"
	watermarkCall transport.Method[route, int64]           = "shard/watermark"
)

// GetOptions apply to a batch of gets.
type GetOptions struct {
	Node     string // the id of the node whose copy is to answer; empty for any
	Searched bool   // realtime=false: see only what searches see
	Refresh  bool   // refresh the copy first
}

type getRequest struct {
	To      route
	IDs     [][]byte
	Options GetOptions
}

// Get reads documents of one shard, from any node. Unless Searched is set, it sees every write that was acknowledged
// before the call, whichever copy answers. The documents' bytes must not be changed.
func (m *Manager) Get(ctx context.Context, id state.ShardID, ids [][]byte, o GetOptions) (docs []Document, err error) {
	err = m.retry(ctx, id, readTimeout, func(to route, shard *state.Shard) (err error) {
		if lost(shard) {
			return shardError(id, http.StatusServiceUnavailable, "no_shard_available_action_exception",
				"No shard available for %s: %s", id, shard.Primary().Details)
		}
		// Any other copy would have to ask the primary anyway.
		node, err := primaryNode(id, shard)
		if cp := shard.On(o.Node); cp != nil && cp.State == state.Started {
			node = o.Node
		}
		switch r := (getRequest{to, ids, o}); {
		case err != nil:
		case node == m.cluster.ID():
			docs, err = m.handleGet(ctx, r)
		default:
			docs, err = getCall.Call(ctx, m.net, node, r)
		}
		return err
	})
	return docs, err
}

func (m *Manager) handleGet(ctx context.Context, r getRequest) ([]Document, error) {
	c, err := m.enter(r.To.Shard)
	if err != nil {
		return nil, err
	}
	defer c.leave()
	if !c.readable.Load() {
		return nil, unavailable(c.id, "the copy is still recovering")
	}
	c.counts.gets.Add(1)
	defer c.counts.gets.Add(-1)
	if !r.Options.Searched || r.Options.Refresh {
		if err := c.catchUp(ctx, r.To); err != nil {
			return nil, err
		}
	}
	if r.Options.Refresh {
		if err := c.refresh(); err != nil {
			return nil, c.failed(err)
		}
	}
	var budget answer.Budget
	defer budget.Open().Close()
	docs := make([]Document, len(r.IDs))
	for i, id := range r.IDs {
		start := time.Now()
		switch doc, err := c.engine.Get(id, !r.Options.Searched); {
		case err != nil:
			return nil, c.failed(err)
		case doc == nil:
			c.counts.missing.Add(1)
			countTime(&c.counts.missingNanos, start)
		default:
			c.counts.found.Add(1)
			countTime(&c.counts.foundNanos, start)
			docs[i] = Document{true, doc.Stamp, doc.Routing, doc.Source}
		}
		if err := budget.Spend(len(docs[i].Source)); err != nil {
			return nil, err
		}
	}
	return docs, nil
}

// catchUp waits until the copy has applied every acknowledged write.
func (c *shardCopy) catchUp(ctx context.Context, to route) (err error) {
	var watermark int64
	if p := c.primary.Load(); p != nil {
		watermark, err = p.watermarkForGet(ctx)
	} else {
		watermark, err = c.askWatermark(ctx, to)
	}
	if err != nil {
		return err
	}
	return c.awaitApplied(ctx, watermark)
}

// askWatermark gets a replica a fresh watermark from its primary.
func (c *shardCopy) askWatermark(ctx context.Context, to route) (int64, error) {
	_, shard := c.m.cluster.State().Shard(c.id)
	if shard == nil || shard.Primary().Node == "" {
		return 0, unavailable(c.id, "the replica knows of no primary")
	}
	watermark, err := watermarkCall.Call(ctx, c.m.net, shard.Primary().Node, to)
	if transport.Unreachable(err) { // which the node that sent the get could not tell from a refusal
		return 0, unavailable(c.id, "the replica cannot reach the primary: %v", err)
	} else if err != nil {
		return 0, err
	}
	synced, err := c.hear(to.Term, watermark)
	if err == nil && synced < watermark {
		err = unavailable(c.id, "the replica is no longer in sync")
	}
	return watermark, err
}

func (m *Manager) handleWatermark(ctx context.Context, to route) (int64, error) {
	p, err := m.enterPrimary(ctx, to)
	if err != nil {
		return 0, err
	}
	defer p.leave()
	return p.watermarkForGet(ctx)
}
