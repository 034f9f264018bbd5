package kernel

import "encoding/binary"

// PhraseStride is how much CopyPhrases moves at a time, and so may read and write past a phrase's end.
const PhraseStride = 16

// FindPhrases looks up 16-bit codes among 32-bit entries, each of which is offset<<8|length in text. It returns the sum
// of their lengths, or -1 if a code has no entry or a phrase does not end PhraseStride bytes before the text does.
func FindPhrases(found []uint32, codes, entries, text []byte) int {
	if len(found) == 0 {
		return 0
	}
	size, furthest := findPhrases(found, codes[:2*len(found)], entries[:len(entries)&^3], text)
	if size < 0 || furthest+PhraseStride > len(text) {
		return -1
	}
	return size
}

// CopyPhrases writes what FindPhrases found in the same text. dst must hold its size and PhraseStride more.
func CopyPhrases(dst []byte, found []uint32, text []byte) {
	if len(found) > 0 {
		copyPhrases(dst, found, text)
	}
}

func findPhrasesGo(found []uint32, codes, entries, _ []byte) (size, furthest int) {
	for i := range found {
		at := 4 * int(binary.LittleEndian.Uint16(codes[2*i:]))
		if at+4 > len(entries) {
			return -1, 0
		}
		entry := binary.LittleEndian.Uint32(entries[at : at+4])
		found[i], size, furthest = entry, size+int(uint8(entry)), max(furthest, int(entry>>8)+int(uint8(entry)))
	}
	return size, furthest
}

func copyPhrasesGo(dst []byte, found []uint32, text []byte) {
	n := 0
	for _, entry := range found {
		from, length := int(entry>>8), int(uint8(entry))
		*(*[PhraseStride]byte)(dst[n : n+PhraseStride]) = [PhraseStride]byte(text[from : from+PhraseStride])
		if length > PhraseStride {
			copy(dst[n+PhraseStride:], text[from+PhraseStride:from+length])
		}
		n += length
	}
}
