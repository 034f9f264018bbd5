// Package phrasebook compresses many short texts, each by itself, as numbers in one table of the phrases that they share.
//
// Reading a text is a copy for each number, with no block to unpack first, and the table is read in place. Writing is
// several times slower than s2. Train makes an Encoder; book.go has the format and the reader.
package phrasebook

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A code is a phrase's number, in two bytes. The first 256 phrases are the single bytes, so any text can be written.
const (
	codeSize   = 2
	maxPhrases = 1 << (8 * codeSize)
	maxLength  = 255
	// stride is how much is copied for a phrase however short it is.
	stride = 16
)

// ErrCorrupt says that a book, or a text's codes, are not what was written.
var ErrCorrupt = errors.New("the codes do not fit their phrasebook")

// A Book is, in little-endian uint32s, the number of its phrases and then offset<<8|length for each; then the phrases,
// from which those offsets count, and stride spare bytes.
type Book []byte

func newBook(phrases []string) Book {
	b := binary.LittleEndian.AppendUint32(nil, uint32(len(phrases)))
	var text []byte
	for _, p := range phrases {
		b = binary.LittleEndian.AppendUint32(b, uint32(len(text)<<8|len(p)))
		text = append(text, p...)
	}
	return slices.Concat(b, text, make([]byte, stride))
}

// Append appends the text that some codes stand for.
func (b Book) Append(dst, codes []byte) ([]byte, error) {
	if len(b) < 4 || len(codes)%codeSize != 0 || uint64(binary.LittleEndian.Uint32(b)) > uint64(len(b)/4-1) {
		return dst, ErrCorrupt
	}
	end := 4 + 4*int(binary.LittleEndian.Uint32(b))
	entries, text := b[4:end], b[end:]
	// Looking up a few codes before copying any of them lets the processor wait for their memory all at once.
	var found [64]uint32
	for chunk := range slices.Chunk(codes, codeSize*len(found)) {
		size := 0
		for i := range found[:len(chunk)/codeSize] {
			at := 4 * int(binary.LittleEndian.Uint16(chunk[codeSize*i:]))
			if at+4 > len(entries) {
				return dst, ErrCorrupt
			}
			entry := binary.LittleEndian.Uint32(entries[at : at+4])
			found[i], size = entry, size+int(entry&maxLength)
		}
		n := len(dst)
		out := slices.Grow(dst, size+stride)[:n+size+stride]
		for _, entry := range found[:len(chunk)/codeSize] {
			from, length := int(entry>>8), int(entry&maxLength)
			if from+length+stride > len(text) {
				return dst, ErrCorrupt
			}
			*(*[stride]byte)(out[n : n+stride]) = [stride]byte(text[from : from+stride])
			if length > stride {
				copy(out[n+stride:], text[from+stride:from+length])
			}
			n += length
		}
		dst = out[:n]
	}
	return dst, nil
}
