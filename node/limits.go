package node

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"slices"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/node/ratelimit"
	"github.com/sinan-search/sinan/node/searching"
)

// This file keeps the rate limits, and says what each kind of request costs once its names are resolved.

const tallyMethod transport.Method[struct{}, ratelimit.Tally] = "limits/tally"

func (n *Node) startLimits() (stop func()) {
	tallyMethod.Handle(n.cluster.Transport(), func(context.Context, struct{}) (ratelimit.Tally, error) { return n.limiter.Tally(), nil })
	return n.limiter.Share(n.cluster)
}

// PutLimit stores a rule.
func (n *Node) PutLimit(ctx context.Context, name string, r ratelimit.Rule, t Timeouts) (acknowledged bool, _ error) {
	return n.updateRecords(ctx, t, func(s *state.State) (state.PutRecords, error) { return ratelimit.Put(s, name, r) })
}

// DeleteLimit removes a rule.
func (n *Node) DeleteLimit(ctx context.Context, name string, t Timeouts) (acknowledged bool, _ error) {
	return n.updateRecords(ctx, t, func(s *state.State) (state.PutRecords, error) {
		if s.Records(ratelimit.Kind)[name] == "" {
			return nil, errNoLimit(name)
		}
		return state.PutRecords{{Kind: ratelimit.Kind, Name: name}}, nil
	})
}

func errNoLimit(name string) error {
	return apierr.New(http.StatusNotFound, "resource_not_found_exception", "limit [%s] does not exist", name)
}

// Limits reports on the named rule, or on all for the empty name, and returns the nodes that were asked for their counts.
func (n *Node) Limits(ctx context.Context, name string) (map[string]ratelimit.Report, []*Member[ratelimit.Tally], error) {
	s, err := n.Joined(ctx)
	if err != nil {
		return nil, nil, err
	}
	if name != "" && s.Records(ratelimit.Kind)[name] == "" {
		return nil, nil, errNoLimit(name)
	}
	members := askMembers(ctx, n, tallyMethod, struct{}{}, s.PresentNodes(), MembersTimeout)
	var tallies []ratelimit.Tally
	for _, m := range members {
		tallies = append(tallies, m.Reply)
	}
	reports := n.limiter.Reports(s, tallies)
	maps.DeleteFunc(reports, func(other string, _ ratelimit.Report) bool { return name != "" && other != name })
	for name, r := range reports {
		if r.Rule.Per == "index" {
			r.Use = slices.DeleteFunc(r.Use, func(u ratelimit.Use) bool { return !n.Visible(ctx, u.Key) })
			reports[name] = r
		}
	}
	return reports, members, nil
}

func partsOf(indices []*state.Index) []ratelimit.Part {
	parts := make([]ratelimit.Part, len(indices))
	for i, x := range indices {
		parts[i].Index = x.Name
	}
	return parts
}

// Admit charges a request that is no search, get or write. If it is about indices, they are those of the expression.
func (n *Node) Admit(ctx context.Context, action ratelimit.Action, onIndices bool, expression string, bodyBytes int) error {
	s := n.State()
	bill := n.limiter.Bill(ctx, s, action)
	if bill == nil {
		return nil
	}
	var parts []ratelimit.Part
	if onIndices {
		// Wider than any request reads it, or its options would be a way round. It reports a bad name itself.
		indices, _ := n.resolveIn(ctx, s, Selector{Expression: expression, IgnoreUnavailable: true, Closed: true, Hidden: true, AllowClosed: true})
		if parts = partsOf(indices); len(parts) == 0 && expression != "" {
			name, _ := ResolveDateMath(expression)
			parts = []ratelimit.Part{{Index: name}}
		}
	}
	bill.Add(bodyBytes, parts...)
	return bill.Pay(ctx)
}

func (n *Node) admitSearch(ctx context.Context, r searching.Request) error {
	bill := n.limiter.Bill(ctx, n.State(), ratelimit.Search)
	if bill == nil {
		return nil
	}
	bill.Add(len(r.Body), partsOf(n.searcher.Searched(r))...)
	return bill.Pay(ctx)
}

// AdmitSearches charges all of the searches or none, and returns a context in which they cost no more.
func (n *Node) AdmitSearches(ctx context.Context, searches iter.Seq[Search]) (context.Context, error) {
	bill := n.limiter.Bill(ctx, n.State(), ratelimit.Search)
	if bill == nil {
		return ctx, nil
	}
	for s := range searches {
		r, _ := n.aim(ctx, s) // the search itself will fail
		bill.Add(len(r.Body), partsOf(n.searcher.Searched(r))...)
	}
	return ratelimit.Paid(ctx, ratelimit.Search), bill.Pay(ctx)
}

// admitPage charges a scroll's page, on the node that keeps the scroll.
func (n *Node) admitPage(ctx context.Context, r searching.ScrollRequest, indices []*state.Index) error {
	bill := n.limiter.Bill(caller.With(ctx, caller.Caller{User: r.User, Address: r.Address}), n.State(), ratelimit.Search)
	if bill == nil {
		return nil
	}
	bill.Add(len(r.ID), partsOf(indices)...)
	return bill.Pay(ctx)
}

// admitReads charges gets that have been routed.
func (n *Node) admitReads(ctx context.Context, s *state.State, batches map[state.ShardID][]*Read) error {
	bill := n.limiter.Bill(ctx, s, ratelimit.Read)
	if bill == nil {
		return nil
	}
	var parts []ratelimit.Part
	for shard, reads := range batches {
		part := ratelimit.Part{Index: shard.Index, Documents: len(reads)}
		for _, r := range reads {
			part.Bytes += len(r.ID)
		}
		parts = append(parts, part)
	}
	bill.Add(0, parts...)
	return bill.Pay(ctx)
}

// paceChanges holds back a page of changes until its documents are paid for. Its request has been.
func (n *Node) paceChanges(ctx context.Context, page ratelimit.Part) error {
	bill := n.limiter.Bill(ctx, n.State(), ratelimit.Read)
	if bill == nil {
		return nil
	}
	bill.AddParts(page)
	return bill.Await(ctx, n.State)
}

// admitWrites charges writes whose pipelines have settled where they go, before any index is created for them.
func (n *Node) admitWrites(ctx context.Context, writes []Write, paced bool) error {
	s := n.State()
	bill := n.limiter.Bill(ctx, s, ratelimit.Write)
	if bill == nil {
		return nil
	}
	var parts []ratelimit.Part
	places, at := map[string]int{}, -1
	for i := range writes {
		w := &writes[i]
		if w.settled() {
			continue
		}
		if at < 0 || parts[at].Index != w.Index {
			var known bool
			if at, known = places[w.Index]; !known {
				at, places[w.Index], parts = len(parts), len(parts), append(parts, ratelimit.Part{Index: w.Index})
			}
		}
		parts[at].Documents++
		parts[at].Bytes += w.size()
	}
	for i := range parts {
		parts[i].Index, _ = ResolveDateMath(parts[i].Index) // a bad name fails its writes later
	}
	if bill.Add(0, parts...); paced {
		return bill.Await(ctx, n.State)
	}
	return bill.Pay(ctx)
}

// size returns the bytes that a write brings.
func (w *Write) size() int {
	if w.Update != nil {
		return len(w.Source) + len(w.Update.Upsert) + len(w.Update.Script)
	}
	return len(w.Source)
}
