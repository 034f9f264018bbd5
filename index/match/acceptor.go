package match

// Acceptor returns what tells whether a range's Accept takes a term. It is quickest for terms that come in order, and
// is not safe for concurrent use.
func Acceptor(r TermRange) func(term []byte) bool {
	if r.Accept == nil {
		return func([]byte) bool { return true }
	}
	w := &termWalk{r: r, states: []int{r.Accept.Start()}}
	return func(term []byte) bool { return w.feed(term) && r.Accept.IsMatch(w.states[len(term)]) }
}
