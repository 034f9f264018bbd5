// Package proximity finds where words stand in given relations to each other, within one document.
//
// A Rule is a tree over the positions of some words. This file has the plain rules. intervals.go makes those of the
// intervals query of them, which keep only the matches that hold no other, and spans.go those of the span queries.
package proximity

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A Span is a match, from its first position to its last.
type Span struct {
	Start, End int
	// Gaps is what counts against it: for most rules, the positions within it that its parts do not cover.
	Gaps int
	// Spare is how many of its positions also count as gaps of a rule that it is a part of.
	Spare int
}

func (s Span) covers() int           { return s.End - s.Start + 1 - s.Spare }
func (s Span) holds(inner Span) bool { return s.Start <= inner.Start && inner.End <= s.End }

// A Rule never changes, so goroutines share it.
type Rule interface {
	// find returns the matches in the order of their starts. The caller may overwrite them.
	find(t *Text) []Span
	// extent returns the fewest positions that a match can have.
	extent() int
}

// A Text is one document at a time. It is not safe for concurrent use.
type Text struct {
	// Positions appends where a word stands in the document, in ascending order.
	Positions func(word int, dst []uint32) []uint32

	positions []uint32
	lists     [][]Span // room for the rules' matches
	used      int
	parts     [][]Span
}

// Find returns a rule's matches, which are valid until the next call.
func (t *Text) Find(r Rule) []Span {
	t.used, t.parts = 0, t.parts[:0]
	return r.find(t)
}

// Extent returns the fewest positions that a match of a rule can have.
func Extent(r Rule) int { return r.extent() }

// room returns an empty list that can take n spans.
func (t *Text) room(n int) []Span {
	if t.used == len(t.lists) {
		t.lists = append(t.lists, nil)
	}
	t.lists[t.used] = slices.Grow(t.lists[t.used], n)
	t.used++
	return t.lists[t.used-1]
}

// findAll returns the matches of each rule, and their number. It returns nil if all must match and one does not.
func (t *Text) findAll(rules []Rule, all bool) (lists [][]Span, n int) {
	start := len(t.parts)
	t.parts = append(t.parts, make([][]Span, len(rules))...)
	lists = t.parts[start:len(t.parts):len(t.parts)]
	for i, r := range rules {
		if lists[i] = r.find(t); all && len(lists[i]) == 0 {
			return nil, 0
		}
		n += len(lists[i])
	}
	return lists, n
}

// A Word matches wherever the word of its number stands.
type Word int

func (Word) extent() int { return 1 }

func (w Word) find(t *Text) []Span {
	t.positions = t.Positions(int(w), t.positions[:0])
	found := t.room(len(t.positions))
	for _, at := range t.positions {
		found = append(found, Span{Start: int(at), End: int(at)})
	}
	return found
}

// Any matches what any of its rules matches.
type Any []Rule

func (r Any) extent() int {
	least := math.MaxInt32
	for _, part := range r {
		least = min(least, part.extent())
	}
	return least
}

func (r Any) find(t *Text) []Span {
	lists, n := t.findAll(r, false)
	found := t.room(n)
	for _, list := range lists {
		if len(list) == n && inOrder(list) {
			return list
		}
		found = append(found, list...)
	}
	slices.SortStableFunc(found, func(a, b Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return found
}

// inOrder reports whether no two matches have one start, so that their ends need no sorting.
func inOrder(list []Span) bool {
	for i := 1; i < len(list); i++ {
		if list[i-1].Start >= list[i].Start {
			return false
		}
	}
	return true
}

// A Filter keeps the matches of Rule that stand in a relation to some match of Other, or with Not to none.
type Filter struct {
	Rule, Other Rule
	Relation    Relation
	Not         bool
	// Before and After widen each match of Rule for the test.
	Before, After int
}

// A Relation is how one span may lie to another.
type Relation uint8

// The relations.
const (
	Containing Relation = iota
	ContainedBy
	Overlapping
	Preceding
	Following
)

func (r Filter) extent() int { return r.Rule.extent() }

func (r Filter) find(t *Text) []Span {
	found := r.Rule.find(t)
	if len(found) == 0 {
		return nil
	}
	others := r.Other.find(t)
	if len(others) == 0 {
		if r.Not {
			return found
		}
		return nil
	}
	// Of the others up to each one, End is the last end. Of those from it on, Start is the first.
	ends := append(t.room(len(others)), others...)
	for i := range others {
		j := len(others) - 1 - i
		ends[i].End, ends[j].Start = max(others[i].End, ends[max(i-1, 0)].End), others[j].End
		if i > 0 {
			ends[j].Start = min(others[j].End, ends[j+1].Start)
		}
	}
	starting := func(from int) int {
		return sort.Search(len(others), func(i int) bool { return others[i].Start >= from })
	}
	reaches := func(startsBy, position int) bool {
		i := starting(startsBy + 1)
		return i > 0 && ends[i-1].End >= position
	}
	return slices.DeleteFunc(found, func(s Span) bool {
		start, end, related := s.Start-r.Before, s.End+r.After, false
		switch r.Relation {
		case Containing:
			i := starting(start)
			related = i < len(others) && ends[i].Start <= end
		case ContainedBy:
			related = reaches(start, end)
		case Overlapping:
			related = reaches(end, start)
		case Preceding:
			related = starting(end+1) < len(others)
		case Following:
			related = len(others) > 0 && ends[0].Start < start
		}
		return related == r.Not
	})
}

// Limit keeps the matches of Rule that have at most so many Gaps, and end before End.
type Limit struct {
	Rule
	Gaps, End int
}

func (r Limit) find(t *Text) []Span {
	return slices.DeleteFunc(r.Rule.find(t), func(s Span) bool { return s.Gaps > r.Gaps || s.End >= r.End })
}

// Sequence matches its rules in order, without overlap. From each match of the first, it takes the nearest of the rest.
type Sequence []Rule

// A Gap is a part of a Sequence, other than its first, that takes up so many positions.
type Gap int

func (g Gap) extent() int       { return int(g) }
func (Gap) find(t *Text) []Span { return append(t.room(1), Span{}) }

func (r Sequence) extent() (sum int) {
	for _, part := range r {
		sum += part.extent()
	}
	return sum
}

func (r Sequence) find(t *Text) []Span {
	lists, _ := t.findAll(r, true)
	if lists == nil {
		return nil
	}
	found := lists[0][:0]
	for _, first := range lists[0] {
		s := Span{Start: first.Start, End: first.End, Gaps: first.Spare}
		for i := 1; i < len(lists); i++ {
			if gap, ok := r[i].(Gap); ok {
				s.End += int(gap)
				continue
			}
			for len(lists[i]) > 0 && lists[i][0].Start <= s.End {
				lists[i] = lists[i][1:]
			}
			if len(lists[i]) == 0 {
				return found
			}
			next := lists[i][0]
			s.End, s.Gaps = next.End, s.Gaps+next.Start-s.End-1+next.Spare
		}
		found = append(found, s)
	}
	return found
}

// Cluster matches its rules in any order, and lets them overlap. It moves on from whichever match starts first.
type Cluster []Rule

func (r Cluster) extent() int { return Sequence(r).extent() }

func (r Cluster) find(t *Text) []Span {
	lists, n := t.findAll(r, true)
	found, end := t.room(n), 0
	for lists != nil {
		first, covered := 0, 0
		for i, list := range lists {
			if s, lead := list[0], lists[first][0]; s.Start < lead.Start || s.Start == lead.Start && s.End < lead.End {
				first = i
			}
			end, covered = max(end, list[0].End), covered+list[0].covers()
		}
		start := lists[first][0].Start
		found = append(found, Span{Start: start, End: end, Gaps: end - start + 1 - covered})
		if lists[first] = lists[first][1:]; len(lists[first]) == 0 {
			break
		}
	}
	return found
}
