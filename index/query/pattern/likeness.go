package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Likeness returns characters that every accepted term holds, with ASCII letters in either case. It returns none unless the
// pattern has a stretch of any text, for only that keeps a walk from leaping over terms.
func (a *automaton) Likeness() (text []byte, edits int, open bool) { return a.held, 0, true }

func heldBy(whole *syntax.Regexp) []byte {
	anyText := func(r *syntax.Regexp) bool {
		return (r.Op == syntax.OpStar || r.Op == syntax.OpPlus) && r.Sub[0].Op == syntax.OpAnyChar
	}
	if whole.Op != syntax.OpConcat || !slices.ContainsFunc(whole.Sub, anyText) {
		return nil
	}
	var held []byte
	for _, part := range whole.Sub {
		for i := 0; part.Op == syntax.OpLiteral && i < len(part.Rune); i++ {
			if r := part.Rune[i]; part.Flags&syntax.FoldCase == 0 || r < utf8.RuneSelf {
				held = utf8.AppendRune(held, r)
			}
		}
	}
	return held
}
