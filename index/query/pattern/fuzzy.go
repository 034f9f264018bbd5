package pattern

import (
	"math/bits"
	"unicode/utf8"
)

// MaxEdits is the greatest distance that a Fuzzy allows.
const MaxEdits = 2

// A Fuzzy is an automaton for the terms within a few edits of a text. It needs no building, which for one query takes
// vellum's longer than the search: a state holds the five diagonals of the table of distances that can still matter.
type Fuzzy struct {
	text   []rune
	exact  int // how many characters at the start may not be edited
	edits  int
	swaps  bool
	prefix []byte
	// places has, for each ASCII character, bit 3+i if it is the text's i-th. It is nil for a text too long for that.
	places *[utf8.RuneSelf]uint64
}

// NewFuzzy returns the automaton for text. With swaps, exchanging two neighbours is one edit.
func NewFuzzy(text string, edits, prefixLength int, swaps bool) *Fuzzy {
	f := &Fuzzy{text: []rune(text), edits: min(edits, MaxEdits), swaps: swaps}
	if f.exact = min(prefixLength, len(f.text)); edits == 0 {
		f.exact = len(f.text)
	}
	f.prefix = []byte(string(f.text[:f.exact]))
	if len(f.text) <= 64-3 {
		f.places = new([utf8.RuneSelf]uint64)
		for i, r := range f.text {
			if r < utf8.RuneSelf {
				f.places[r] |= 1 << (3 + i)
			}
		}
	}
	return f
}

// Prefix returns what every accepted term starts with.
func (f *Fuzzy) Prefix() []byte { return f.prefix }

// Likeness returns the text, and how many edits from it an accepted term may be.
func (f *Fuzzy) Likeness() (text []byte, edits int, open bool) {
	return []byte(string(f.text)), f.edits, false
}

// From the bottom, a state has three bands of the places in the text reached with at most 0, 1 and 2 edits, two bands
// of the places where a swap is half done, the bits of an unfinished character, the number of its bytes still to come,
// and the number of characters read. After n characters, bit b of a band stands for place n-2+b.
const (
	bandBits   = 5
	band       = 1<<bandBits - 1
	bandsMask  = 1<<(5*bandBits) - 1
	bitsShift  = 5 * bandBits
	owedShift  = bitsShift + 15
	countShift = owedShift + 2
	firstBands = 0b11100_01100_00100
)

// Start returns the state before any byte.
func (f *Fuzzy) Start() int { return firstBands }

// IsMatch reports whether a term may end in a state.
func (f *Fuzzy) IsMatch(s int) bool { return f.distance(s) <= f.edits }

// CanMatch reports whether more bytes can lead to a match.
func (f *Fuzzy) CanMatch(s int) bool { return s>>(f.edits*bandBits)&band != 0 }

// WillAlwaysMatch reports false, for any term can grow too long.
func (f *Fuzzy) WillAlwaysMatch(int) bool { return false }

// Accept returns the state after one more byte.
func (f *Fuzzy) Accept(s int, c byte) int {
	read := s >> countShift
	if c < utf8.RuneSelf {
		return f.step(s, read, rune(c))
	}
	owed, partial := s>>owedShift&3-1, s>>bitsShift&0x7fff<<6|int(c&0x3f)
	if utf8.RuneStart(c) {
		length := min(bits.LeadingZeros8(^c), utf8.UTFMax)
		owed, partial = length-1, int(c&(0x7f>>length))
	}
	if owed > 0 {
		return read<<countShift | owed<<owedShift | partial<<bitsShift | s&bandsMask
	}
	return f.step(s, read, rune(partial))
}

// Skip returns the next byte worth trying after a refused one. Once a state refuses a character, it takes only those
// that the text has nearby.
func (f *Fuzzy) Skip(s int, refused byte) (next byte, ok bool) {
	if refused >= utf8.RuneSelf {
		return refused + 1, refused < 0xff
	}
	read, least := s>>countShift, rune(utf8.MaxRune+1)
	awaited := 1 << 3 // as around has them
	if read >= f.exact {
		awaited = (s|s>>bandBits|s>>(2*bandBits))&band<<1 | (s>>(3*bandBits)|s>>(4*bandBits))&band
	}
	for ; awaited != 0; awaited &= awaited - 1 {
		if at := read - 3 + bits.TrailingZeros(uint(awaited)); at >= 0 && at < len(f.text) && f.text[at] > rune(refused) {
			least = min(least, f.text[at])
		}
	}
	return byte(min(least, utf8.RuneSelf)), least <= utf8.MaxRune
}

// around says where the text has a character, near the place after so many: bit b+1 is for the place of a band's bit b.
func (f *Fuzzy) around(read int, r rune) (found int) {
	if r < utf8.RuneSelf && f.places != nil {
		return int(f.places[r] >> uint(read) & 0x7f)
	}
	for at := max(read-3, 0); at < min(read+4, len(f.text)); at++ {
		if f.text[at] == r {
			found |= 1 << (at - read + 3)
		}
	}
	return found
}

func (f *Fuzzy) step(s, read int, r rune) int {
	next := (read + 1) << countShift
	if read < f.exact {
		if r != f.text[read] {
			return 0
		}
		return next | s&bandsMask
	}
	around := f.around(read, r)
	within := band >> min(max(read+3-len(f.text), 0), bandBits) // the places that the text has
	fewer := s & band
	reached := fewer & (around >> 1)
	next |= reached
	for e := 1; e <= f.edits; e++ {
		own, halfDone := s>>(e*bandBits)&band, s>>((e+2)*bandBits)&band
		// The character is kept, replaces one, is an extra, comes before a dropped one, or ends a swap.
		reached = (own&(around>>1) | fewer | fewer>>1 | reached<<1 | halfDone&around) & within
		if next |= reached << (e * bandBits); f.swaps {
			next |= fewer & (around >> 2) << ((e + 2) * bandBits)
		}
		fewer = own
	}
	return next
}

// distance returns the edits of a term that ends in a state, or more than MaxEdits.
func (f *Fuzzy) distance(s int) int {
	read := s >> countShift
	if end := len(f.text) - read + 2; end >= 0 && end < bandBits && read >= f.exact {
		for e := range f.edits + 1 {
			if s>>(e*bandBits+end)&1 == 1 {
				return e
			}
		}
	}
	return MaxEdits + 1
}

// Similarity weighs an accepted term as Lucene does: 1 less its edits for each character of the shorter of the two.
func (f *Fuzzy) Similarity(term []byte) float32 {
	s := f.Start()
	for _, c := range term {
		s = f.Accept(s, c)
	}
	edits := f.distance(s)
	if edits == 0 {
		return 1
	}
	return 1 - float32(edits)/float32(min(s>>countShift, len(f.text)))
}
