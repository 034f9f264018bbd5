package aggs

import (
	"cmp"
	"slices"
)

// A promise is a window with the end of its values' range that is wanted first.
type promise struct {
	window
	best int64
}

// promising returns the root scope's windows that have a column, by the least key that each may hold, or with desc by
// the greatest. The numbers are stored ones.
func (s *scope) promising(v *values, desc bool) []promise {
	promises := make([]promise, 0, len(s.windows))
	for _, w := range s.windows {
		if f := v.fields[w.view]; f != nil {
			best, hi := f.Column.WindowRange(w.base)
			if desc {
				best = hi
			}
			promises = append(promises, promise{w, v.numberOf(w.view, best)})
		}
	}
	slices.SortFunc(promises, func(a, b promise) int {
		if desc {
			a, b = b, a
		}
		return cmp.Compare(a.best, b.best)
	})
	return promises
}

// among returns a root scope of the promises' windows.
func (s *scope) among(promises []promise) *scope {
	windows := make([]window, len(promises))
	for i := range promises {
		windows[i] = promises[i].window
	}
	return s.narrow(windows)
}

// extremes is summarise for when only the least value of each slot is wanted, or with desc the greatest, and a Count
// that is not zero if there is one. At the root it reads only the windows whose bounds could improve on what it has.
func extremes(s *scope, v *values, desc bool) []summary {
	if s.route != nil || !v.stored() {
		return summarise(s, v)
	}
	found := noTally
	s = s.without(func(view int) bool {
		f := v.fields[view]
		if f == nil || !s.hasAll(view) {
			return f == nil
		}
		lo, hi := f.Column.Range()
		found.see(lo)
		found.see(hi)
		return true
	})
	left := s.promising(v, desc)
	for take := 1; ; take *= 4 {
		if end := slices.IndexFunc(left, func(p promise) bool {
			return found.count > 0 && (desc && p.best <= found.hi || !desc && p.best >= found.lo)
		}); end >= 0 {
			left = left[:end]
		}
		if take = min(take, len(left)); take == 0 {
			return summariesOf([]tally{found}, v.field)
		}
		tallies := tallyUp(s.among(left[:take]), v, nil)
		found.merge(&tallies[0])
		freeTallies(tallies)
		left = left[take:]
	}
}
