package node

import (
	"context"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
)

// locateWhole finds the open index that a name stands for: its own, or that of an alias which shows all of it and
// nothing else. It is for the requests that take an index whole, and so would get round an alias's filter.
func (n *Node) locateWhole(ctx context.Context, s *state.State, name string, access state.Access) (*target, error) {
	t := &target{name: name, access: access}
	if n.locate(ctx, s, t); t.err != nil {
		if t.via != nil && t.via.Stream {
			return nil, apierr.IllegalArgument("[%s] is a data stream, and this request takes one index; name a backing index", name)
		}
		return nil, t.err
	}
	if t.via != nil {
		if a := t.index.Aliases[t.via.Name]; a.Filter != "" || a.SearchRouting != "" || a.IndexRouting != "" {
			return nil, apierr.IllegalArgument("alias [%s] has a filter or routing, which this request cannot honour; name its index", name)
		}
	}
	return t, nil
}

// oneIndex is locateWhole in the present state.
func (n *Node) oneIndex(ctx context.Context, name string, access state.Access) (*state.Index, error) {
	s, err := n.Joined(ctx)
	if err != nil {
		return nil, err
	}
	t, err := n.locateWhole(ctx, s, name, access)
	if err != nil {
		return nil, err
	}
	return t.index, nil
}
