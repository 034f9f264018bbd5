package phrasebook

import (
	"encoding/binary"
	"math/bits"
)

// step is how many bytes lead from one node of a matcher to the next.
const step = 8

// A matcher finds the longest phrase that a text starts with. It is a trie, kept in one hash table, whose edges are a
// whole step long except at a phrase's end. A filter says which of the lengths are worth looking up.
type matcher struct {
	edges  []edge
	filter []byte // bit n-1 is set at the hash of an edge of n bytes
	shift  uint   // from a hash to an edge; the filter takes a bit more
	used   int
}

// An edge is also the node that it leads to, which is numbered by its place plus one. The root is node 0.
type edge struct {
	bytes  uint64
	from   uint32 // node<<4 | the number of bytes; zero in an empty place
	phrase int32  // that ends here, or -1
}

// newMatcher makes room for so many edges.
func newMatcher(edges int) *matcher {
	size := bits.Len(uint(edges + edges/2))
	return &matcher{edges: make([]edge, 1<<size), filter: make([]byte, 2<<size), shift: uint(64 - size)}
}

func edgesOf(phrase string) int { return (len(phrase) + step - 1) / step }

// hasRoom reports whether any phrase can still be added.
func (m *matcher) hasRoom() bool { return m.used+maxLength/step+1 < len(m.edges)*3/4 }

// hashOf hashes the first n bytes of a word, below a node.
func hashOf(node uint32, word uint64, n int) uint64 {
	return (bits.ReverseBytes64(word)>>(uint(64-8*n)&63) + uint64(node)*0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15
}

// place returns where an edge is, or else the empty place where it would be.
func (m *matcher) place(node uint32, word uint64, n int) uint32 {
	from, bytes := node<<4|uint32(n), word<<(uint(64-8*n)&63)
	for at := uint32(hashOf(node, word, n) >> (m.shift & 63)); ; at = (at + 1) & uint32(len(m.edges)-1) {
		if e := &m.edges[at]; e.from == from && e.bytes == bytes || e.from == 0 {
			return at
		}
	}
}

// wordOf returns the first step of a text, padded with zeros.
func wordOf(text []byte) uint64 {
	if len(text) >= step {
		return binary.LittleEndian.Uint64(text)
	}
	var padded [step]byte
	copy(padded[:], text)
	return binary.LittleEndian.Uint64(padded[:])
}

// add gives a phrase a number, unless it has one, and reports whether it did.
func (m *matcher) add(phrase []byte, number int32) bool {
	for node := uint32(0); ; {
		word, n := wordOf(phrase), min(len(phrase), step)
		at := m.place(node, word, n)
		e := &m.edges[at]
		if e.from == 0 {
			*e = edge{word << (64 - 8*n), node<<4 | uint32(n), -1}
			m.filter[hashOf(node, word, n)>>(m.shift-1)] |= 1 << (n - 1)
			m.used++
		}
		if node, phrase = at+1, phrase[n:]; len(phrase) == 0 {
			isNew := e.phrase < 0
			if isNew {
				e.phrase = number
			}
			return isNew
		}
	}
}

// longest returns the longest phrase below a node that text starts with, and its length from there, which may be zero.
func (m *matcher) longest(node uint32, text []byte) (phrase int32, length int) {
	word, shift, filter := wordOf(text), (m.shift-1)&63, m.filter
	likely := filter[hashOf(node, word, 1)>>shift]&1 | filter[hashOf(node, word, 2)>>shift]&2 |
		filter[hashOf(node, word, 3)>>shift]&4 | filter[hashOf(node, word, 4)>>shift]&8 |
		filter[hashOf(node, word, 5)>>shift]&16 | filter[hashOf(node, word, 6)>>shift]&32 |
		filter[hashOf(node, word, 7)>>shift]&64 | filter[hashOf(node, word, 8)>>shift]&128
	if len(text) < step {
		likely &= 1<<len(text) - 1
	}
	for likely != 0 {
		n := bits.Len8(likely)
		likely &^= 1 << (n - 1)
		at := m.place(node, word, n)
		e := &m.edges[at]
		if e.from == 0 {
			continue
		}
		if n == step {
			if phrase, length = m.longest(at+1, text[step:]); length > 0 {
				return phrase, step + length
			}
		}
		if e.phrase >= 0 {
			return e.phrase, n
		}
	}
	return 0, 0
}
