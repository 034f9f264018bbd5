package proximity

import (
	"math"
	"math/bits"
	"slices"
)

// A Screen rules out most of the documents in which a rule finds nothing, many at a time. It holds a document's
// positions, modulo 64, as the bits of one number. It is not safe for concurrent use.
type Screen struct {
	// Keep clears the bits of each document's places where a word does not stand. It may also clear those that stand
	// for positions from end on.
	Keep func(word, end int, places []uint64)

	spare []uint64
}

// Sift leaves a document's places at zero only if the rule finds nothing in it.
func (s *Screen) Sift(r Rule, places []uint64) {
	for i := range places {
		places[i] = anywhere
	}
	s.keep(r, math.MaxInt, math.MaxInt, places)
}

const anywhere = math.MaxUint64

// Smear sets the n bits after each bit of some places, going round.
func Smear(places uint64, n int) uint64 {
	for done, n := 0, min(n, 63); done < n; {
		step := min(done+1, n-done)
		places, done = places|bits.RotateLeft64(places, step), done+step
	}
	return places
}

// isPoint reports whether each match of a rule is one position.
func isPoint(r Rule) bool {
	switch r := r.(type) {
	case Word:
		return true
	case Minimal:
		return isPoint(r.Rule)
	case Any:
		return !slices.ContainsFunc(r, func(r Rule) bool { return !isPoint(r) })
	}
	return false
}

// keep looks for the matches that have at most so many gaps, and end before end. It keeps the places of a point. For
// another rule the places are zero or anywhere on entry, and only whether they are zero says anything afterwards.
func (s *Screen) keep(r Rule, gaps, end int, places []uint64) {
	switch r := r.(type) {
	case Word:
		s.Keep(int(r), end, places)
	case Any:
		s.keepAny(r, gaps, end, places)
	case Sequence:
		s.keepAll(r, true, gaps, end, places)
	case Cluster:
		s.keepAll(r, false, gaps, end, places)
	case Limit:
		s.keep(r.Rule, min(gaps, r.Gaps), min(end, r.End), places)
	case Minimal:
		s.keep(r.Rule, gaps, end, places)
	case Filter:
		s.keep(r.Rule, gaps, end, places)
	case whole:
		s.keep(r.Rule, math.MaxInt, end, places)
	}
}

func (s *Screen) keepAny(r Any, gaps, end int, places []uint64) {
	used, n := len(s.spare), len(places)
	s.spare = append(append(s.spare, places...), places...)
	given, own := s.spare[used:][:n], s.spare[used+n:][:n]
	clear(places)
	for _, part := range r {
		copy(own, given)
		s.keep(part, gaps, end, own)
		for i, kept := range own {
			places[i] |= kept
		}
	}
	s.spare = s.spare[:used]
}

func (s *Screen) keepAll(parts []Rule, ordered bool, gaps, end int, places []uint64) {
	if slices.ContainsFunc(parts, func(r Rule) bool { return !isPoint(r) }) {
		gaps = math.MaxInt
	}
	// Where a part may stand, seen from the one before it: at so many places, from the one at an offset.
	gaps = min(max(gaps, 0), 64)
	offset, reach := 1, gaps
	if !ordered {
		offset, reach = -(gaps + len(parts) - 1), 2*(gaps+len(parts)-1)
	}
	for k, part := range parts {
		for i := 0; k > 0 && i < len(places); i++ {
			places[i] = Smear(bits.RotateLeft64(places[i], offset), reach)
		}
		s.keep(part, math.MaxInt, end, places)
	}
}

// IsBounded reports whether a Screen can tell more of a rule than which words a document has.
func IsBounded(r Rule) bool {
	switch r := r.(type) {
	case Limit:
		return true
	case Any:
		return slices.ContainsFunc(r, IsBounded)
	case Sequence:
		return slices.ContainsFunc(r, IsBounded)
	case Cluster:
		return slices.ContainsFunc(r, IsBounded)
	}
	return inner(r) != nil && IsBounded(inner(r))
}

// Leads appends some words, maybe more than once, whose occurrences a rule's matches never outnumber.
func Leads(dst []Word, r Rule) []Word {
	var parts []Rule
	switch r := r.(type) {
	case Word:
		return append(dst, r)
	case Any:
		parts = r
	case Cluster:
		parts = r
	case Sequence:
		parts = r[:1]
	default:
		return Leads(dst, inner(r))
	}
	for _, part := range parts {
		dst = Leads(dst, part)
	}
	return dst
}

// inner returns the rule whose matches another keeps, changes or joins, or nil if there is no one such.
func inner(r Rule) Rule {
	switch r := r.(type) {
	case Limit:
		return r.Rule
	case Minimal:
		return r.Rule
	case Filter:
		return r.Rule
	case Padded:
		return r.Rule
	case whole:
		return r.Rule
	case repeated:
		return r.Rule
	}
	return nil
}
