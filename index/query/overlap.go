package query

import "github.com/sinan-search/sinan/index/match"

// overlapping scores a term that several alternatives of a query reach by the statistics of the first of them, as Lucene
// does when it merges equal clauses. Only fuzzy terms have statistics that could differ.
func overlapping(q match.Query) match.Query {
	if _, alone := q.(Expansion); alone {
		return q
	}
	return Expansion{Outline: q, Query: match.Rewrite(func(shard *match.Shard) (match.Query, error) {
		o := overlap{shard: shard}
		settled := o.settle(q, nil)
		return settled, o.err
	})}
}

type overlap struct {
	shard *match.Shard
	err   error
}

// firstSeen has the DocFreq of each term, by field and text, among the alternatives so far.
type firstSeen map[[2]string]uint64

// settle returns q with its terms picked. Where q is not one of several alternatives, seen is nil.
func (o *overlap) settle(q match.Query, seen firstSeen) match.Query {
	switch q := q.(type) {
	case match.Term:
		key := [2]string{q.Field, string(q.Term)}
		if docFreq, ok := seen[key]; ok {
			q.DocFreq = docFreq
		} else if seen != nil {
			seen[key] = q.DocFreq
		}
		return q
	case Expansion:
		if pick, ok := q.Query.(match.Rewrite); ok && o.err == nil {
			picked, err := pick(o.shard)
			if o.err = err; err == nil {
				return o.settle(picked, seen)
			}
		}
	case match.Boost:
		if _, term := q.Query.(match.Term); q.Factor == 0 || q.Factor != 1 && !term {
			seen = nil
		}
		q.Query = o.settle(q.Query, seen)
		return q
	case match.Bool:
		if seen == nil || len(q.Must)+len(q.Filter)+len(q.MustNot) > 0 {
			seen = firstSeen{}
		}
		if q.MinShould > 1 {
			seen = nil
		}
		q.Must, q.Should = o.settleAll(q.Must, nil), o.settleAll(q.Should, seen)
		if q.MinShould <= 1 {
			q.Should = flattened(q.Should)
		}
		return q
	case match.DisMax:
		if q.TieBreaker == 1 {
			return o.settle(match.Bool{Should: q.Queries}, seen)
		}
		q.Queries = o.settleAll(q.Queries, nil)
		return q
	case match.Custom:
		q.Query = o.settle(q.Query, nil)
		return q
	}
	return q
}

func (o *overlap) settleAll(queries []match.Query, seen firstSeen) []match.Query {
	settled := make([]match.Query, len(queries))
	for i, q := range queries {
		settled[i] = o.settle(q, seen)
	}
	return settled
}

// flattened replaces each plain choice among some alternatives by its own, so that they are all pruned together.
func flattened(alternatives []match.Query) (flat []match.Query) {
	for _, q := range alternatives {
		if b, ok := q.(match.Bool); ok && len(b.Should) > 0 && len(b.Must)+len(b.Filter)+len(b.MustNot) == 0 && b.MinShould <= 1 {
			flat = append(flat, b.Should...)
		} else {
			flat = append(flat, q)
		}
	}
	return flat
}
