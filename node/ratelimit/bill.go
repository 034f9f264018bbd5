package ratelimit

import (
	"context"
	"slices"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/internal/wildcard"
)

// A Part is what a request does to one index.
type Part struct {
	// Index is a name of the index that exists or will be created. An alias stands for the index that it writes to.
	Index            string
	Documents, Bytes int
}

// A Bill adds up what some requests cost under each rule, so that they are admitted or refused together.
type Bill struct {
	limiter *Limiter
	state   *state.State
	who     caller.Caller
	action  Action
	rules   []*record // from the first that picks the request
	lines   []line
	places  map[account]int // in lines, once there are many
	first   [3]line         // behind lines, until there are more
}

// An account is one key of one rule.
type account struct {
	rule *record
	key  string
}

type line struct {
	account
	cost  float64
	book  *book
	meter *meter
}

type paidKey struct{}

// Paid returns a context in which an action costs nothing, because a bill has covered it.
func Paid(ctx context.Context, action Action) context.Context {
	return context.WithValue(ctx, paidKey{}, action)
}

// Bill opens a bill for the context's caller. It returns nil where there is nothing to pay: there is no rule, the
// action is paid for, or the work is the node's own.
func (l *Limiter) Bill(ctx context.Context, s *state.State, action Action) *Bill {
	if len(s.Records(Kind)) == 0 {
		return nil
	}
	who := caller.From(ctx)
	if paid, _ := ctx.Value(paidKey{}).(Action); paid == action || who.User == "" && !who.Address.IsValid() {
		return nil
	}
	rules := records.Of(s)
	at := slices.IndexFunc(rules, func(r *record) bool { return r.Match.picks(&who, action) })
	if at < 0 {
		return nil
	}
	b := &Bill{limiter: l, state: s, who: who, action: action, rules: rules[at:]}
	b.lines = b.first[:0]
	return b
}

// Add adds one request. Its body's bytes count once, beside those of its parts.
func (b *Bill) Add(bodyBytes int, parts ...Part) { b.price(1, bodyBytes, parts) }

// AddParts adds what a request that has been paid for has gone on to do.
func (b *Bill) AddParts(parts ...Part) { b.price(0, 0, parts) }

func (b *Bill) price(requests, bodyBytes int, parts []Part) {
	var few [4]subject
	subjects := few[:0]
	for _, p := range parts {
		subjects = append(subjects, subjectOf(b.state, p.Index))
	}
	for _, r := range b.rules {
		if !r.Match.picks(&b.who, b.action) {
			continue
		}
		whole := 0.0
		switch r.Unit {
		case "requests":
			whole = float64(requests)
		case "bytes":
			whole = float64(bodyBytes)
		}
		key := r.key(&b.who)
		if len(parts) == 0 && r.Match.Indices == nil && r.Per != "index" {
			b.add(account{r, key}, whole)
		}
		var counted map[string]bool // the keys that have had the whole, if there may be several
		if r.Per == "index" && len(parts) > 1 {
			counted = map[string]bool{}
		}
		for i, p := range parts {
			if !subjects[i].fits(r.Match.Indices) {
				continue
			}
			if r.Per == "index" {
				key = subjects[i].key
			}
			cost := r.costOf(p)
			if counted == nil {
				cost, whole = cost+whole, 0
			} else if !counted[key] {
				cost, counted[key] = cost+whole, true
			}
			b.add(account{r, key}, cost)
		}
	}
}

func (b *Bill) add(a account, cost float64) {
	const few = 8
	if cost == 0 {
		return
	}
	at, found := b.places[a]
	if !found {
		at = slices.IndexFunc(b.lines[:min(len(b.lines), few)], func(l line) bool { return l.account == a })
	}
	if at >= 0 {
		b.lines[at].cost += cost
		return
	}
	if len(b.lines) == few {
		b.places = map[account]int{}
	}
	if b.places != nil {
		b.places[a] = len(b.lines)
	}
	b.lines = append(b.lines, line{account: a, cost: cost})
}

func (r *record) costOf(p Part) float64 {
	switch r.Unit {
	case "documents":
		return float64(p.Documents)
	case "bytes":
		return float64(p.Bytes)
	}
	return 0
}

// key returns whom a rule counts a request against, unless that is an index.
func (r *record) key(who *caller.Caller) string {
	switch {
	case r.Per == "user":
		return who.User
	case r.Per != "address":
		return ""
	case who.Address.Is6(): // one host has a whole /64 to choose from
		network, _ := who.Address.Prefix(64)
		return network.String()
	}
	return who.Address.String()
}

// A subject is the index that a part is about.
type subject struct {
	name  string
	index *state.Index // nil if it has yet to be created
	key   string       // the name that it is counted under: its data stream's, or else its own
}

func subjectOf(s *state.State, name string) subject {
	x := s.Indices[name]
	if x == nil {
		if g := s.Group(name); g != nil && g.Write != "" {
			name, x = g.Write, s.Indices[g.Write]
		}
	}
	if x == nil {
		return subject{name, nil, name[:min(len(name), maxNameBytes)]}
	}
	return subject{name, x, x.Owner()}
}

// fits reports whether some of the patterns, or all for nil, match the index by any of its names.
func (s *subject) fits(patterns []string) bool {
	return patterns == nil || wildcard.Any(patterns, s.name) || s.index != nil && slices.ContainsFunc(patterns, s.index.Answers)
}
