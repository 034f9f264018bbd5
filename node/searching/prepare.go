package searching

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/search"
	"github.com/sinan-search/sinan/internal/caller"
)

// This file settles what the shards of a search have to agree on, before any of them is asked for hits.

func (g *gathering) prepare(ctx context.Context) (err error) {
	g.prepared = true
	g.limit()
	g.scope.Now, g.scope.OneShard = g.outcome.Start.UnixMilli(), len(g.targets) == 1
	g.scope.MaySkip = g.maySkip()
	mappings, err := g.mappings()
	if err != nil {
		return err
	}
	for _, m := range mappings {
		if err := g.request.Widen(&g.scope, m); err != nil {
			return errPhase("query", "the shards' hits could not be merged", err)
		}
	}
	if err := cmp.Or(g.boostIndices(caller.From(ctx)), g.lookUp(ctx)); err != nil {
		return err
	}
	if g.options.globalScores && len(g.targets) > 1 {
		survey := g.sequel()
		survey.claim, survey.seats, survey.seated, survey.scope.Survey = g.claim, g.seats, g.seated, true
		defer survey.release()
		err = survey.gather(ctx)
		g.scope.Stats, g.surveyed = survey.outcome.Stats(), survey.targets
	}
	return err
}

// mappings returns those of the indices, if there are several to reconcile.
func (g *gathering) mappings() (all []*mapping.Mapping, _ error) {
	for i := 0; len(g.sent.Indices) > 1 && i < len(g.sent.Indices); i++ {
		m, err := g.service.copies.Mapping(g.sent.Indices[i])
		if err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, nil
}

// boostIndices gives each index the first boost that names it.
func (g *gathering) boostIndices(who caller.Caller) error {
	for _, boost := range g.request.Boosts {
		if g.scope.Boosts == nil {
			g.scope.Boosts = map[string]float32{}
		}
		lenient, _ := search.ParseBool("", cmp.Or(g.sent.Params.Get("ignore_unavailable"), "false"))
		searched := slices.ContainsFunc(g.sent.Indices, func(x *state.Index) bool { return x.Answers(boost.Pattern) })
		if !lenient && !searched && !strings.Contains(boost.Pattern, "*") {
			g.outcome.Taint.Add() // whether the name exists is not for everyone to learn
			if err := who.RequireOn("read", boost.Pattern); err != nil {
				return err
			}
			if !g.service.cluster.State().Taken(boost.Pattern) {
				return state.IndexNotFound(boost.Pattern)
			}
		}
		for _, index := range g.sent.Indices {
			if _, set := g.scope.Boosts[index.Name]; !set && index.Answers(boost.Pattern) {
				g.scope.Boosts[index.Name] = boost.Factor
			}
		}
	}
	return nil
}

// lookUp gets the documents that queries read, once for all shards.
func (g *gathering) lookUp(ctx context.Context) (err error) {
	if g.lookedUp {
		return nil
	}
	var wanted []query.Lookup
	for _, lookup := range g.request.Lookups() {
		if lookup.Index != "" {
			wanted = append(wanted, lookup)
			continue
		}
		for _, index := range g.sent.Indices {
			lookup.Index = index.Name
			wanted = append(wanted, lookup)
		}
	}
	for _, filter := range g.scope.Filters {
		q, err := filter.Parse()
		if err != nil {
			return err
		}
		for _, lookup := range q.Lookups() {
			lookup.Index = cmp.Or(lookup.Index, filter.Index)
			wanted = append(wanted, lookup)
		}
	}
	if g.lookups, g.lookedUp = slices.Compact(wanted), true; len(wanted) > 0 {
		g.scope.Fetched, err = g.service.get(ctx, g.lookups)
	}
	return err
}
