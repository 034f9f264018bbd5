package match

import (
	"bytes"
	"slices"

	"github.com/sinan-search/sinan/index/segment"
)

// A Skipper is an automaton that knows which bytes are worth trying.
type Skipper interface {
	// Skip is given a state and a byte that it has ruled out. It returns a greater byte, before which all are ruled out
	// too, or false if the state takes no greater one.
	Skip(state int, refused byte) (byte, bool)
}

// A termWalk visits the terms of a range. It leaps over those whose common start Accept has ruled out.
type termWalk struct {
	*segment.TermIter
	r        TermRange
	skipper  Skipper // nil if Accept is none
	end      int
	fed      []byte // the start of a term that Accept has taken
	states   []int  // before each of those bytes, and after the last
	target   []byte
	likely   []int32 // if sketched, the only ordinals left to try
	sketched bool
}

// walk starts on the terms that a range has in a field of a view. A sketch leads it, if one can help.
func (s *scope) walk(q TermRange, v *segment.View, f *segment.Field) *termWalk {
	first, end := q.ordinals(f.Terms)
	w := &termWalk{TermIter: f.Terms.Iter(first), r: q, end: end}
	if q.Accept != nil {
		w.skipper, _ = q.Accept.(Skipper)
		w.states = append(w.states, q.Accept.Start())
	}
	likener, ok := q.Accept.(Likener)
	if !ok {
		return w
	}
	if text, edits, open := likener.Likeness(); len(text) > len(q.From) {
		if k := s.sketchOf(v, f, end-first); k != nil {
			w.likely = k.alike(text, edits, open, first, end)
			w.sketched = len(w.likely) < (end-first)/2
		}
	}
	return w
}

func (w *termWalk) next() bool {
	if w.sketched {
		return w.nextLikely()
	}
	for more := w.Next(); more && w.Ord() < w.end; {
		switch term := w.Term(); {
		case w.r.Accept == nil:
			return true
		case !w.feed(term):
			more = w.aim(term[len(w.fed)]) && w.Advance(w.target)
		case w.r.Accept.IsMatch(w.states[len(term)]):
			return true
		default:
			more = w.Next()
		}
	}
	return false
}

func (w *termWalk) nextLikely() bool {
	for len(w.likely) > 0 {
		w.SkipTo(int(w.likely[0]))
		if w.likely = w.likely[1:]; w.feed(w.Term()) && w.r.Accept.IsMatch(w.states[len(w.fed)]) {
			return true
		}
	}
	return false
}

// feed gives Accept what a term does not share with the last one. It reports false if a byte rules the term out.
func (w *termWalk) feed(term []byte) bool {
	shared := 0
	for shared < min(len(term), len(w.fed)) && term[shared] == w.fed[shared] {
		shared++
	}
	accept, states, n := w.r.Accept, slices.Grow(w.states[:shared+1], len(term)-shared)[:len(term)+1], shared
	for ; n < len(term); n++ {
		if states[n+1] = accept.Accept(states[n], term[n]); !accept.CanMatch(states[n+1]) {
			break
		}
	}
	w.fed, w.states = append(w.fed[:shared], term[shared:n]...), states[:n+1]
	return n == len(term)
}

// aim sets the target to the least text that may be accepted after a refused byte. It reports false if there is none.
func (w *termWalk) aim(refused byte) bool {
	next, ok := refused+1, refused < 0xff
	if w.skipper != nil {
		next, ok = w.skipper.Skip(w.states[len(w.fed)], refused)
	}
	keep := len(w.fed)
	for ; !ok && keep > 0; keep-- {
		next, ok = w.fed[keep-1]+1, w.fed[keep-1] < 0xff
		if state := w.states[keep-1]; ok && w.skipper != nil && !w.r.Accept.CanMatch(w.r.Accept.Accept(state, next)) {
			next, ok = w.skipper.Skip(state, next)
		}
	}
	w.target = append(append(w.target[:0], w.fed[:keep]...), next)
	return ok
}

// Accepts reports whether a term belongs to a range.
func Accepts(r TermRange, term []byte) bool {
	if bytes.Compare(term, r.From) < 0 || r.To != nil && bytes.Compare(term, r.To) >= 0 {
		return false
	}
	if r.Accept == nil {
		return true
	}
	state := r.Accept.Start()
	for _, c := range term {
		if state = r.Accept.Accept(state, c); !r.Accept.CanMatch(state) {
			return false
		}
	}
	return r.Accept.IsMatch(state)
}
