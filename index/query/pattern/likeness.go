package pattern

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Likeness returns the runs of characters that every accepted term holds, with ASCII letters in either case, and a zero
// byte for all else. It returns none unless the pattern has a stretch of any text, and a run that is not at its start, for
// only then can a walk not leap over terms.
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
		switch r := part.Rune; {
		case part.Op == syntax.OpLiteral:
			for _, r := range r {
				if part.Flags&syntax.FoldCase != 0 && (r >= utf8.RuneSelf || r|0x20 == 'k' || r|0x20 == 's') { // it has cases beyond ASCII
					r = 0
				}
				held = utf8.AppendRune(held, r)
			}
		case part.Op == syntax.OpCharClass && len(r) == 4 && isLetter(r[0]) && slices.Equal(r, []rune{r[0], r[0], r[0] | 0x20, r[0] | 0x20}):
			held = append(held, byte(r[0]))
		default:
			held = append(held, 0)
		}
	}
	if !bytes.Contains(bytes.TrimRight(held, "\x00"), []byte{0}) {
		return nil
	}
	return held
}
