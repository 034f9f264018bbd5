package match

import (
	"math/bits"
	"unicode/utf8"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// A Likener is an automaton that accepts only terms which are like some text.
type Likener interface {
	// Likeness returns the text, if there is one, and how many edits from it a term may be, two at most. If it is open,
	// there are no edits, but a zero byte stands for any characters or none. ASCII letters may differ in case.
	Likeness() (text []byte, edits int, open bool)
}

// A sketch says which characters each term of a dictionary has, and how many, so that the few terms which can be like a
// text are found thousands at a time. It has a bitmap of ordinals for each trait.
type sketch struct{ coarse, fine bitmaps }

type bitmaps [64]kernel.Bitmap

// A term has a coarse trait for each class of characters that it holds, one for each pair of classes of which it holds
// one twice, and one for its length. So an edit takes at most one of the first two kinds away.
const (
	classes     = 32
	lengthTrait = classes + classes/2 // the first
	longest     = 63 - lengthTrait    // longer terms count as this long
)

// The traits of a text. The fine ones are hashes.
type traits struct {
	coarse uint64
	rare   uint64 // fine: of each character beyond ASCII, of which an edit takes at most one away too
	pairs  uint64 // fine: of neighbours in ASCII, among which the text's ends count
	length int
}

// traitsOf passes over zero bytes if the text is open.
func traitsOf(text []byte, open bool) (t traits) {
	const end = 1
	hash := func(n rune) uint64 { return 1 << (uint32(n) * 0x9e3779b1 >> 26) }
	last := rune(end) // or zero, which pairs with nothing
	for _, r := range string(text) {
		if r == 0 && open {
			last = 0
			continue
		}
		class := uint64(r) % classes
		t.coarse, t.length = t.coarse|1<<class|t.coarse>>class&1<<(classes+class/2), t.length+1
		if r >= utf8.RuneSelf {
			t.rare, last = t.rare|hash(r), 0
			continue
		}
		if r |= 0x20; last != 0 {
			t.pairs |= hash(last<<8 | r)
		}
		last = r
	}
	if last != 0 {
		t.pairs |= hash(last<<8 | end)
	}
	return t
}

func newSketch(d *segment.Dictionary) *sketch {
	k := new(sketch)
	for trait := range k.coarse {
		k.coarse[trait], k.fine[trait] = kernel.NewBitmap(uint32(d.Len())), kernel.NewBitmap(uint32(d.Len()))
	}
	for it := d.Iter(0); it.Next(); {
		t := traitsOf(it.Term(), false)
		if t.coarse |= 1 << (lengthTrait + min(t.length, longest)); !utf8.Valid(it.Term()) {
			t.coarse, t.rare = ^uint64(0), ^uint64(0) // only the automaton can tell
		}
		k.coarse.add(it.Ord(), t.coarse)
		k.fine.add(it.Ord(), t.rare|t.pairs)
	}
	return k
}

func (b *bitmaps) add(ord int, traits uint64) {
	for ; traits != 0; traits &= traits - 1 {
		b[bits.TrailingZeros64(traits)].Set(uint32(ord))
	}
}

// within narrows each sets[n] to the terms of a window that lack at most n of some traits. They must start out the same.
func (b *bitmaps) within(sets []kernel.Bits, window int, traits uint64) {
	for ; traits != 0; traits &= traits - 1 {
		holders := &b[bits.TrailingZeros64(traits)][window]
		for n := len(sets) - 1; n >= 0; n-- {
			if sets[n].And(holders); n > 0 {
				sets[n].Or(&sets[n-1])
			}
		}
	}
}

// alike lists, in order, some ordinals from first up to end. Those of all terms with a Likeness are among them.
func (k *sketch) alike(text []byte, edits int, open bool, first, end int) (ordinals []int32) {
	t := traitsOf(text, open)
	var near [3]kernel.Bits
	for window := first / kernel.Window; window*kernel.Window < end; window++ {
		base, kept := window*kernel.Window, kernel.Bits{}
		for n := range edits + 1 {
			near[n].Fill(uint32(end - base))
		}
		if k.coarse.within(near[:edits+1], window, t.coarse); open {
			kept = near[edits]
		}
		for more := max(-edits, -t.length); !open && more <= edits; more++ { // each further character uses up an edit
			own := near[edits-max(more, 0)]
			own.And(&k.coarse[lengthTrait+min(t.length+more, longest)][window])
			kept.Or(&own)
		}
		for n := range edits + 1 {
			near[n] = kept
		}
		k.fine.within(near[:edits+1], window, t.rare|t.pairs*uint64(btoi(open)))
		for i, word := range &near[edits] {
			for ; word != 0; word &= word - 1 {
				if ord := base + i*64 + bits.TrailingZeros64(word); ord >= first {
					ordinals = append(ordinals, int32(ord))
				}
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
	key := s.key(descriptionOf('k', f.Name)).In(v.UID(), [16]byte{})
	if kept, ok := s.filters.Get(key).(*sketch); ok {
		return kept
	}
	bytes := 16 * (f.Terms.Len() + kernel.Window)
	if int(s.filters.Spend(key, uint32(terms)))/passes < f.Terms.Len() || !s.filters.Cache.Fits(bytes) {
		return nil
	}
	s.filters.Forget(key) // so that no other search makes it meanwhile
	made := newSketch(f.Terms)
	s.filters.Put(key, v.UID(), made, bytes)
	return made
}
