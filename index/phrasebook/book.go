// Package phrasebook compresses many short texts, each by itself, as numbers in one table of the phrases that they share.
//
// Reading a text is a copy for each number, with no block to unpack first, and the table is read in place. Writing is
// several times slower than s2. Train makes an Encoder; book.go has the format and the reader.
package phrasebook

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

// A code is a phrase's number, in two bytes. The first 256 phrases are the single bytes, so any text can be written.
const (
	codeSize   = 2
	maxPhrases = 1 << (8 * codeSize)
	maxLength  = 255
)

// ErrCorrupt says that a book, or a text's codes, are not what was written.
var ErrCorrupt = errors.New("the codes do not fit their phrasebook")

// A Book is, in little-endian uint32s, the number of its phrases and then offset<<8|length for each; then the phrases,
// from which those offsets count, and kernel.PhraseStride spare bytes.
type Book []byte

func newBook(phrases []string) Book {
	b := binary.LittleEndian.AppendUint32(nil, uint32(len(phrases)))
	var text []byte
	for _, p := range phrases {
		b = binary.LittleEndian.AppendUint32(b, uint32(len(text)<<8|len(p)))
		text = append(text, p...)
	}
	return slices.Concat(b, text, make([]byte, kernel.PhraseStride))
}

// Append appends the text that some codes stand for.
func (b Book) Append(dst, codes []byte) ([]byte, error) {
	if len(b) < 4 || len(codes)%codeSize != 0 || uint64(binary.LittleEndian.Uint32(b)) > uint64(len(b)/4-1) {
		return dst, ErrCorrupt
	}
	end := 4 + 4*int(binary.LittleEndian.Uint32(b))
	entries, text := b[4:end], b[end:]
	var room [256]uint32
	for chunk := range slices.Chunk(codes, codeSize*len(room)) {
		found := room[:len(chunk)/codeSize]
		size := kernel.FindPhrases(found, chunk, entries, text)
		if size < 0 {
			return dst, ErrCorrupt
		}
		dst = slices.Grow(dst, size+kernel.PhraseStride)
		kernel.CopyPhrases(dst[len(dst):cap(dst)], found, text)
		dst = dst[:len(dst)+size]
	}
	return dst, nil
}
