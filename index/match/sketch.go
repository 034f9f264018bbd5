package match

import (
	"math/bits"
	"unicode/utf8"

	"github.com/sinan-search/sinan/index/segment"
)

// A Likener is an automaton that accepts only terms which are like some text.
type Likener interface {
	// Likeness returns the text, if there is one, and how many edits from it a term may be, two at most. If it is open, a
	// term may also hold any other characters, and those of the text in any order. ASCII letters may differ in case.
	Likeness() (text []byte, edits int, open bool)
}

// A sketch says which characters each term of a dictionary has, and how many, so that the few terms which can be like a
// text are found 64 at a time. It has a bitmap of ordinals for each trait.
type sketch [64][]uint64

// A term has a trait for each class of characters that it holds, one for each pair of classes of which it holds one
// twice, and one for its length. So an edit takes at most one of the first two kinds away.
const (
	classes     = 32
	lengthTrait = classes + classes/2 // the first
	longest     = 63 - lengthTrait    // longer terms count as this long
)

// traitsOf returns the traits of a term's characters, and their number.
func traitsOf(term []byte) (traits uint64, length int) {
	for _, r := range string(term) {
		class := uint64(r) % classes
		traits |= 1<<class | traits>>class&1<<(classes+class/2)
		length++
	}
	return traits, length
}

func newSketch(d *segment.Dictionary) *sketch {
	k := new(sketch)
	for trait := range k {
		k[trait] = make([]uint64, (d.Len()+63)/64)
	}
	for it := d.Iter(0); it.Next(); {
		traits, length := traitsOf(it.Term())
		if traits |= 1 << (lengthTrait + min(length, longest)); !utf8.Valid(it.Term()) {
			traits = ^uint64(0) // only the automaton can tell
		}
		for ; traits != 0; traits &= traits - 1 {
			k[bits.TrailingZeros64(traits)][it.Ord()/64] |= 1 << (it.Ord() % 64)
		}
	}
	return k
}

// alike lists, in order, some ordinals from first up to end. Those of all terms with a Likeness are among them.
func (k *sketch) alike(text []byte, edits int, open bool, first, end int) (ordinals []int32) {
	traits, length := traitsOf(text)
	var own [][]uint64
	for ; traits != 0; traits &= traits - 1 {
		own = append(own, k[bits.TrailingZeros64(traits)])
	}
	for at := first / 64; at*64 < end; at++ {
		var one, two, three uint64 // the terms that lack at least so many of the text's traits
		for _, holders := range own {
			lacking := ^holders[at]
			one, two, three = one|lacking, two|one&lacking, three|two&lacking
		}
		tooFar, kept := [...]uint64{one, two, three}, uint64(0)
		if open {
			kept = ^tooFar[edits]
		}
		for more := max(-edits, -length); !open && more <= edits; more++ { // each further character uses up an edit
			kept |= k[lengthTrait+min(length+more, longest)][at] &^ tooFar[edits-max(more, 0)]
		}
		for ; kept != 0; kept &= kept - 1 {
			if ord := at*64 + bits.TrailingZeros64(kept); ord >= first && ord < end {
				ordinals = append(ordinals, int32(ord))
			}
		}
	}
	return ordinals
}

// sketchOf returns the sketch of a field's terms if it is kept, or is now worth keeping. The caller wants so many of them.
func (s *scope) sketchOf(v *segment.View, f *segment.Field, terms int) *sketch {
	const leastTerms, passes = 256, 4 // a walk leaps over most terms, so several cost what one sketch does
	if s.filters == nil || terms < leastTerms {
		return nil
	}
	key := s.filters.Key(descriptionOf('k', f.Name)).In(v.UID(), [16]byte{})
	if kept, ok := s.filters.Get(key).(*sketch); ok {
		return kept
	}
	bytes := 8*f.Terms.Len() + 2048
	if int(s.filters.Spend(key, uint32(terms)))/passes < f.Terms.Len() || !s.filters.Cache.Fits(bytes) {
		return nil
	}
	s.filters.Forget(key) // so that no other search makes it meanwhile
	made := newSketch(f.Terms)
	s.filters.Put(key, v.UID(), made, bytes)
	return made
}
