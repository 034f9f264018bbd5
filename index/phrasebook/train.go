package phrasebook

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// An Encoder writes texts with the phrases of its Book. It is safe for concurrent use.
type Encoder struct {
	Book    Book
	matcher *matcher
}

// Append appends a text's codes.
func (e *Encoder) Append(dst, text []byte) []byte {
	for len(text) > 0 {
		phrase, length := e.matcher.longest(0, text)
		dst, text = binary.LittleEndian.AppendUint16(dst, uint16(phrase)), text[length:]
	}
	return dst
}

// SampleBytes is the size of a sample beyond which a book gets no better.
const SampleBytes = 8 << 20

// common is how often two phrases must meet to be joined.
const common = 3

// Train chooses phrases for texts of some total size, from a sample of them in no particular order.
//
// It reads the sample with the phrases that it has so far, and joins two into a new one once it has met them side by
// side a few times. Then it reads the sample again, and keeps the phrases that turn out to save most.
func Train(sample [][]byte, total int) *Encoder {
	sampled := 0
	for _, text := range sample {
		sampled += len(text)
	}
	phrases, m := propose(sample, min(2*maxPhrases, sampled/16+512))
	uses := make([]int, len(phrases))
	for _, text := range sample {
		for len(text) > 0 {
			phrase, length := m.longest(0, text)
			uses[phrase]++
			text = text[length:]
		}
	}
	var kept []int
	for i := 256; i < len(phrases); i++ {
		// A phrase saves a code or so each time. One use is the one that it was made from.
		if (uses[i]-1)*codeSize*total > (len(phrases[i])+4)*sampled {
			kept = append(kept, i)
		}
	}
	slices.SortFunc(kept, func(a, b int) int { return cmp.Or(uses[b]-uses[a], a-b) }) // the common ones share cache lines
	chosen, edges := slices.Clone(phrases[:256]), 256
	for _, i := range kept[:min(len(kept), maxPhrases-256)] {
		chosen, edges = append(chosen, phrases[i]), edges+edgesOf(phrases[i])
	}
	e := &Encoder{Book: newBook(chosen), matcher: newMatcher(min(edges, m.used))}
	for i, p := range chosen {
		e.matcher.add([]byte(p), int32(i))
	}
	return e
}

// propose returns the single bytes and then longer phrases, up to a limit.
func propose(sample [][]byte, limit int) (phrases []string, m *matcher) {
	m = newMatcher(limit + limit/2)
	for b := range 256 {
		m.add([]byte{byte(b)}, int32(b))
		phrases = append(phrases, string([]byte{byte(b)}))
	}
	pairs := make(tally, 1<<bits.Len(uint(8*limit)))
	for _, text := range sample {
		if len(phrases) >= limit || !m.hasRoom() {
			break
		}
		var last int32
		for start, at := 0, 0; at < len(text); { // last is text[start:at]
			phrase, length := m.longest(0, text[at:])
			joined := text[start : at+length]
			if at > 0 && len(joined) <= maxLength && pairs.note(last, phrase) && m.hasRoom() && m.add(joined, int32(len(phrases))) {
				last, phrases = int32(len(phrases)), append(phrases, string(joined))
			} else {
				last, start = phrase, at
			}
			at += length
		}
	}
	return phrases, m
}

// A tally counts pairs of phrases. Each place has part of a pair's hash over its count, and goes to whichever of the
// pairs that want it comes more often.
type tally []uint16

// note counts a pair, and reports whether that has made it common.
func (t tally) note(a, b int32) bool {
	const countBits = 4
	hash := (uint64(a)<<32 | uint64(b)) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15
	at, _ := bits.Mul64(hash, uint64(len(t)))
	mark, count := uint16(hash>>24)<<countBits, t[at]&(1<<countBits-1)
	switch {
	case t[at]-count != mark && count > 1:
		t[at]--
	case t[at]-count != mark:
		t[at] = mark + 1
	case int(count)+1 < common:
		t[at]++
	default:
		t[at] = 0
		return true
	}
	return false
}
