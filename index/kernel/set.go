package kernel

import (
	"math/bits"
	"slices"
)

// A Hash deals the numbers of a range into slots.
type Hash struct {
	lo     int64
	factor uint64
	shift  uint8
	// Exact says that no two numbers of the range share a slot.
	Exact bool
}

// NewHash returns a Hash of the numbers from lo to hi into at most 1<<width slots.
func NewHash(lo, hi int64, width int) Hash {
	if own := bits.Len64(uint64(hi-lo) | 1); own <= width {
		return Hash{lo: lo, factor: 1 << (64 - own), shift: uint8(64 - own), Exact: true}
	}
	const golden = 0x9e3779b97f4a7c15
	return Hash{lo: lo, factor: golden, shift: uint8(64 - max(width, 1))}
}

// Slots returns the number of slots.
func (h Hash) Slots() int { return 1 << (64 - h.shift) }

// Slot returns a number's slot. One outside the range gets some slot too.
func (h Hash) Slot(n int64) uint64 { return uint64(n-h.lo) * h.factor >> (h.shift & 63) }

// A Set holds some numbers, and rules out nearly all others by one bit.
type Set struct {
	numbers []int64
	hash    Hash
	marks   []uint64 // by slot
}

// NewSet keeps the numbers, which are at least one, and ascend.
func NewSet(numbers []int64) *Set {
	const leastWidth, spareWidth = 16, 7
	s := &Set{numbers: numbers, hash: NewHash(numbers[0], numbers[len(numbers)-1], max(leastWidth, bits.Len(uint(len(numbers)))+spareWidth))}
	s.marks = make([]uint64, (s.hash.Slots()+63)/64)
	for _, n := range numbers {
		slot := s.hash.Slot(n)
		s.marks[slot/64] |= 1 << (slot % 64)
	}
	return s
}

// Within returns those of some ascending numbers that are from lo to hi.
func Within(numbers []int64, lo, hi int64) []int64 {
	first, _ := slices.BinarySearch(numbers, lo)
	n, found := slices.BinarySearch(numbers[first:], hi)
	if found {
		n++
	}
	return numbers[first : first+n]
}

// Numbers returns the set's numbers in order.
func (s *Set) Numbers() []int64 { return s.numbers }

// Has reports whether the set holds a number.
func (s *Set) Has(n int64) bool {
	if slot := s.hash.Slot(n); s.marks[slot/64]>>(slot%64)&1 == 0 {
		return false
	}
	if s.hash.Exact {
		return n >= s.numbers[0] && n <= s.numbers[len(s.numbers)-1]
	}
	_, found := slices.BinarySearch(s.numbers, n)
	return found
}

// Keep clears each bit of words whose value, plus add, is not in the set. Bit i stands for value i.
func (s *Set) Keep(words []uint64, values []uint32, add int64) {
	for i, w := range words {
		if w == 0 {
			continue
		}
		own := (*[64]uint32)(values[i*64:])
		w &= s.marked(own, add)
		for rest := w; rest != 0; rest &= rest - 1 {
			if bit := bits.TrailingZeros64(rest) % 64; !s.Has(add + int64(own[bit])) {
				w &^= 1 << bit
			}
		}
		words[i] = w
	}
}

func (s *Set) marked(values *[64]uint32, add int64) (marked uint64) {
	hash, marks := s.hash, s.marks
	hash.lo -= add
	for _, v := range values {
		slot := hash.Slot(int64(v))
		marked = marked>>1 | marks[slot/64]>>(slot%64)<<63
	}
	return marked
}
