package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/sinan-search/sinan/index/aggs"
	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/suggest"
	"github.com/sinan-search/sinan/internal/cache"
)

// A Shard is one copy to search.
type Shard struct {
	Views  []segment.View
	Number int
	Place  int    // among the shards of the search
	Node   string // the id
	// Filters and Results, where set, keep what filters and aggregations find in segments. The Index's Scripts then need a Taint.
	Filters, Results *cache.Shelf
}

// A Result is what one shard found.
type Result struct {
	match.Result
	// TimedOut says that the shard ran out of time, and so has nothing to show.
	TimedOut bool
	// JSON has the written form of hits from another node, by their places in Hits.
	JSON [][]byte

	extras
	types []hits.SortType
	aggs  *aggs.Partial
	plan  *Plan // nil for a result from another node
	shard hits.Shard
	// failure returns any error in deriving a runtime field. It is nil where there are none.
	failure func() error
}

// extras are the parts of a result that few searches have. They are plain data.
type extras struct {
	Terminated bool            `cbor:"1,keyasint,omitempty"` // by terminate_after
	Groups     []string        `cbor:"2,keyasint,omitempty"` // each hit's, in a collapse
	HasInner   bool            `cbor:"3,keyasint,omitempty"` // see hits.Plan.HasInner
	Stats      *Stats          `cbor:"4,keyasint,omitempty"`
	Tally      *Tally          `cbor:"30,keyasint,omitempty"`
	Suggested  suggest.Partial `cbor:"15,keyasint,omitempty"`
	Skipped    bool            `cbor:"20,keyasint,omitempty"` // see skip.go
	Report     []byte          `cbor:"5,keyasint,omitempty"`  // JSON: a profile, or the members of an explanation
}

// Query searches one shard. Until the answer is written, the segments must stay open.
func (p *Plan) Query(ctx context.Context, s Shard) (*Result, error) {
	limited := ctx
	if p.request.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, p.request.Timeout)
		defer cancel()
	}
	var failure func() error
	if p.runtime != nil {
		s.Views, failure = p.runtime.Views(limited, s.Views)
		s.Filters, s.Results = nil, nil // those views are this search's own
	}
	result := &Result{types: p.hits.Types, plan: p, failure: failure, shard: hits.Shard{Views: s.Views, Number: s.Number, Node: s.Node}}
	if result.HasInner = p.hits.HasInner(); p.scope.Stats != nil {
		result.shard.Stats = &p.scope.Stats.Stats
	}
	var err error
	switch {
	case p.scope.Survey:
		err = p.survey(result)
	case p.scope.Census != nil:
		err = p.census(limited, result)
	case p.scope.Subject != "":
		err = p.explain(result)
	default:
		if result.Skipped = p.skips(s); result.Skipped && s.Place > 0 {
			break
		}
		if err = p.run(limited, s, result); err == nil && p.request.suggest != nil {
			err = p.suggest(limited, s.Filters, result)
		}
	}
	if failure != nil {
		err = cmp.Or(failure(), err)
	}
	if err != nil && ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		return &Result{TimedOut: true, types: result.types, plan: p}, nil
	}
	return result, err
}

func (p *Plan) run(ctx context.Context, s Shard, result *Result) (err error) {
	r, matches := p.request, p.matches
	clock := startClock(r.profile)
	if r.slice != nil {
		if matches, err = p.sliced(matches, s.Number); err != nil {
			return err
		}
	}
	if r.terminateAfter > 0 {
		if matches, err = p.terminated(ctx, matches, result); err != nil {
			return err
		}
		if result.Terminated && r.Size == 0 && r.aggs == nil && !r.profile {
			result.Total = int64(r.terminateAfter)
			return nil
		}
	}
	wanted := match.Request{
		Query: filtered(matches, p.filter), Size: r.depth(), Sort: p.hits.Keys, After: p.after,
		Scores: r.TrackScores, CountUpTo: max(r.countUpTo, 0), Stats: result.shard.Stats, Filters: s.Filters,
	}
	var collector *aggs.Collector
	if r.aggs != nil {
		if collector, err = r.aggs.Collect(ctx, aggs.Shard{
			Views: s.Views, Mapping: p.context.Mapping, Index: p.context.Index, Now: time.UnixMilli(p.scope.Now), Only: p.scope.OneShard,
			Context: &p.context, Query: matches, Within: p.within, MaxBuckets: p.scope.MaxBuckets, Demands: p.scope.Demands,
			Hits: result.shard, Parts: p.hits.Parts(), Limits: p.hits.Limits(), Place: s.Place, Shelf: s.Results, Filters: s.Filters,
		}); err != nil {
			return err
		}
		if p.filter == nil {
			wanted.NewVisitor = collector.NewVisitor
		} else if _, err := match.Search(ctx, s.Views, &match.Request{Query: matches, NewVisitor: collector.NewVisitor, Stats: wanted.Stats, Filters: s.Filters}); err != nil {
			return err
		}
	}
	if err := p.find(ctx, s, &wanted, result); err != nil {
		return err
	}
	if clock.lap("search_top_hits"); r.rescore != nil {
		if err := p.rescore(result); err != nil {
			return err
		}
		clock.lap("rescore")
	}
	if collector != nil {
		result.aggs, err = collector.Finish()
		clock.lap("aggregation")
	}
	result.Report = clock.profile(p, s)
	return err
}

// placeShift is where a shard's place stands in a value of _shard_doc. Those of 8,192 shards fit a double.
const placeShift = 40

func (p *Plan) find(ctx context.Context, s Shard, wanted *match.Request, result *Result) (err error) {
	base := int64(s.Place) << placeShift
	k := slices.IndexFunc(p.request.Sort, func(s hits.Sort) bool { return s.Field == hits.ShardDoc })
	if k >= 0 && wanted.After != nil {
		wanted.After = slices.Clone(wanted.After)
		wanted.After[k].Num = max(wanted.After[k].Num, -1) - base
	}
	switch {
	case p.scope.Cursor != nil:
		result.Result, err = p.scope.Cursor.resume(ctx, s, wanted)
	case p.grouping != nil:
		err = p.collapsed(ctx, wanted, result)
	case p.ties != nil && p.request.Scroll == "" && wanted.Size > 0:
		result.Result, err = p.inIndexOrder(ctx, s, wanted)
	default:
		result.Result, err = match.Search(ctx, s.Views, wanted)
	}
	for i := 0; k >= 0 && i < len(result.Hits); i++ {
		result.Hits[i].Sort[k].Num += base
	}
	return err
}

// keeping narrows a query to the documents that a test lets through.
func keeping(q match.Query, bind func(*segment.Segment) func(doc uint32) bool) match.Query {
	return filtered(q, match.Custom{Query: match.All{}, Rejects: true, Bind: func(l match.Leaf) (match.Judge, error) {
		keep := bind(l.Segment)
		if keep == nil {
			return nil, nil
		}
		return func(doc uint32, _ float32) (float32, bool, error) { return 0, keep(doc), nil }, nil
	}})
}

// terminated narrows a query to what was written up to the last hit that terminate_after allows.
func (p *Plan) terminated(ctx context.Context, q match.Query, result *Result) (match.Query, error) {
	first := match.Request{Query: filtered(q, p.filter), Sort: []match.SortKey{{By: match.ByOrder}}, Stats: result.shard.Stats}
	end := int64(math.MaxInt64) // the sequence number of the first hit too many
	for left := p.request.terminateAfter + 1; left > 0; left -= first.Size {
		first.Size = min(left, 10000)
		found, err := match.Search(ctx, result.shard.Views, &first)
		if err != nil || len(found.Hits) < first.Size {
			return q, err
		}
		last := found.Hits[first.Size-1]
		first.After, end = last.Sort, last.SeqNo
	}
	result.Terminated = true
	return keeping(q, func(s *segment.Segment) func(uint32) bool {
		if s.SeqNo(0) >= end {
			return nil
		}
		return func(doc uint32) bool { return s.SeqNo(doc) < end }
	}), nil
}
