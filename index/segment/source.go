package segment

import (
	"fmt"
	"sort"

	"github.com/klauspost/compress/s2"

	"github.com/sinan-search/sinan/index/phrasebook"
)

// guideStep is the number of documents between two entries of a guide.
const guideStep = 64

// sourceMeta locates the documents' sources, in blocks of a few that each follow their length. A block leans on one of
// several dictionaries, so that a merge can copy it as it is. Under a phrasebook each source is coded by itself; any
// other block is compressed whole, by s2.
type sourceMeta struct {
	Base         uint64
	Heads, Data  span
	Dictionaries []span
	Phrasebooks  []int32 // the dictionaries that are
	Leisurely    bool    // a phrasebook was made, or was not worth making
	Guide        span    // uint32s: the block of every guideStep-th document; empty in a small segment
}

// A sourceHead opens a block. One more ends the last.
type sourceHead struct {
	offset     uint64
	firstDoc   uint32
	dictionary int32 // -1 for none
}

type dictionary struct {
	bytes  []byte
	isBook bool
}

type source struct {
	heads        []sourceHead
	guide        []uint32
	data         []byte
	dictionaries []dictionary
	leisurely    bool
}

func (m *sourceMeta) load(p part) source {
	s := source{heads: asSlice[sourceHead](p.exact(m.Heads)), guide: asSlice[uint32](p.exact(m.Guide)), data: p.exact(m.Data)}
	s.leisurely = m.Leisurely
	for _, d := range m.Dictionaries {
		s.dictionaries = append(s.dictionaries, dictionary{bytes: p.exact(d)})
	}
	for _, number := range m.Phrasebooks {
		s.dictionaries[number].isBook = true
	}
	return s
}

// Hurried reports whether a merge at leisure might make the segment's sources smaller.
func (s *Segment) Hurried() bool { return !s.source.leisurely }

// blocksAround returns a range of heads, of which one is that of a document's block.
func (s *source) blocksAround(doc uint32) (first, end int) {
	if at := int(doc / guideStep); at+1 < len(s.guide) {
		return int(s.guide[at]), int(s.guide[at+1]) + 1
	}
	return 0, len(s.heads)
}

func (s *source) blockOf(doc uint32) int {
	first, end := s.blocksAround(doc)
	return first + sort.Search(end-first, func(i int) bool { return s.heads[first+i].firstDoc > doc }) - 1
}

func (s *source) compressed(block int) []byte {
	return s.data[s.heads[block].offset:s.heads[block+1].offset]
}

func (s *source) dictionaryOf(block int) dictionary {
	if number := s.heads[block].dictionary; number >= 0 {
		return s.dictionaries[number]
	}
	return dictionary{}
}

// nth returns one of the items of a block.
func nth(block []byte, n uint32) []byte {
	size, at := uvarint(block, 0)
	for range n {
		size, at = uvarint(block, at+int(size))
	}
	return block[at : at+int(size) : at+int(size)]
}

// A SourceReader reads sources, and keeps the last block that it decompressed. Its zero value is ready.
type SourceReader struct {
	uid        [16]byte
	block      int
	first, end uint32 // the block's documents
	buf        []byte // the block, or under a phrasebook the last source
}

// Read returns a document's source. The bytes are valid until the next Read.
func (r *SourceReader) Read(s *Segment, doc uint32) (_ []byte, err error) {
	const keep = 1 << 20 // a pooled reader lets go of a huge document's buffer
	src := &s.source
	moved := r.uid != s.uid || doc < r.first || doc >= r.end
	if moved {
		r.uid, r.block = s.uid, src.blockOf(doc)
		r.first, r.end = src.heads[r.block].firstDoc, src.heads[r.block+1].firstDoc
		if cap(r.buf) > keep {
			r.buf = nil
		}
	}
	d := src.dictionaryOf(r.block)
	if d.isBook {
		r.buf, err = phrasebook.Book(d.bytes).Append(r.buf[:0], nth(src.compressed(r.block), doc-r.first))
	} else if moved {
		r.buf, err = decompress(r.buf[:cap(r.buf)], src.compressed(r.block), d.bytes)
	}
	switch {
	case err != nil:
		r.end = 0
		return nil, fmt.Errorf("%w: the source of document %d: %w", ErrCorrupt, doc, err)
	case d.isBook:
		return r.buf[:len(r.buf):len(r.buf)], nil
	default:
		return nth(r.buf, doc-r.first), nil
	}
}

func decompress(buf, block, dictionary []byte) ([]byte, error) {
	if dictionary == nil {
		return s2.Decode(buf, block)
	}
	if d := s2.NewDict(dictionary); d != nil {
		return d.Decode(buf, block)
	}
	return nil, s2.ErrCorrupt
}
