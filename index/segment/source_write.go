package segment

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"github.com/sinan-search/sinan/index/phrasebook"
)

const (
	// sourceBlockSize is small because a hit pays for its whole block; the dictionary makes up for the size.
	sourceBlockSize = 800
	// codedBlockSize is the same under a phrasebook, where a hit only steps over its neighbours.
	codedBlockSize = 384
	// A source of over longSource bytes may repeat itself, which only s2 can use; one of over hugeSource is left to s2.
	longSource = 2 << 10
	hugeSource = 1 << 20
	// sourcePerSample is how many bytes of source earn one byte of s2's dictionary.
	sourcePerSample = 64
	// minSample is the size under which a dictionary is not worth having.
	minSample = 1024
	// minGuided is the number of blocks under which a guide is not worth having.
	minGuided = 1024
)

// sample makes a dictionary from sources spread over n documents of the given total size. It may return nil.
func sample(n, total int, read func(i int) []byte) *s2.Dict {
	size := min(total/sourcePerSample, s2.MaxDictSize)
	if size < minSample {
		return nil
	}
	const longest = 1024 // so that a few long documents do not fill it
	stride := max(1, n/(size/min(longest, total/n+1)+1))
	var text []byte
	for first := 0; first < stride && len(text) < size; first++ {
		for i := first; i < n && len(text) < size; i += stride {
			src := read(i)
			text = append(text, src[:min(len(src), longest, size-len(text))]...)
		}
	}
	return s2.MakeDict(text, nil)
}

// A sourceWriter takes sources, or whole blocks of them, in order. Nothing else may write to its sink meanwhile.
type sourceWriter struct {
	sink  *sink
	begin uint64
	// What it compresses itself goes through one of these, if any, which is then the first of dictionaries.
	own  *s2.Dict
	book *phrasebook.Encoder

	dictionaries []dictionary
	heads        []sourceHead
	block, out   []byte
	codes        []byte
	codedBy      int32 // the phrasebook of block, or -1
	first, docs  uint32
}

func newSourceWriter(s *sink, own *s2.Dict, book *phrasebook.Encoder) *sourceWriter {
	w := &sourceWriter{sink: s, begin: s.align(), own: own, book: book}
	if book != nil {
		w.adopt(dictionary{book.Book, true})
	} else if own != nil {
		w.adopt(dictionary{bytes: own.Bytes()})
	}
	return w
}

// adopt adds a dictionary and returns its number.
func (w *sourceWriter) adopt(d dictionary) int32 {
	w.dictionaries = append(w.dictionaries, d)
	return int32(len(w.dictionaries) - 1)
}

func (w *sourceWriter) add(src []byte) {
	if w.code(src) {
		w.addCoded(w.codes, 0)
	} else {
		w.addItem(src, -1, sourceBlockSize)
	}
}

// code puts a source's codes in w.codes, and reports whether they are the way to store it. A source that is unlike the
// book's sample would take up to twice its own size.
func (w *sourceWriter) code(src []byte) bool {
	const ownBlock = 32 // about what it costs to part it from its neighbours
	if w.book == nil || len(src) > hugeSource {
		return false
	}
	w.codes = w.book.Append(w.codes[:0], src)
	if len(src) <= longSource {
		return len(w.codes) <= len(src)+ownBlock
	}
	w.out = s2.Encode(w.out[:cap(w.out)], src)
	return len(w.codes) <= len(w.out)
}

// addCoded takes a source's codes under a phrasebook.
func (w *sourceWriter) addCoded(codes []byte, book int32) { w.addItem(codes, book, codedBlockSize) }

func (w *sourceWriter) addItem(item []byte, codedBy int32, blockSize int) {
	if codedBy != w.codedBy || len(item) > 2*blockSize { // its neighbours should not pay for it
		w.flush()
	}
	w.block, w.codedBy = append(binary.AppendUvarint(w.block, uint64(len(item))), item...), codedBy
	if w.docs++; len(w.block) >= blockSize {
		w.flush()
	}
}

// addBlock takes a compressed block of several documents.
func (w *sourceWriter) addBlock(compressed []byte, docs uint32, dictionary int32) {
	w.flush()
	w.docs += docs
	w.emit(compressed, dictionary)
}

func (w *sourceWriter) flush() {
	switch {
	case len(w.block) == 0:
	case w.codedBy >= 0:
		w.emit(w.block, w.codedBy)
	case w.own == nil:
		w.out = s2.Encode(w.out[:cap(w.out)], w.block)
		w.emit(w.out, -1)
	default:
		w.out = w.own.Encode(w.out[:cap(w.out)], w.block)
		w.emit(w.out, 0)
	}
	w.block = w.block[:0]
}

func (w *sourceWriter) emit(compressed []byte, dictionary int32) {
	w.heads = append(w.heads, sourceHead{offset: w.sink.offset() - w.begin, firstDoc: w.first, dictionary: dictionary})
	w.sink.buf, w.first = append(w.sink.buf, compressed...), w.docs
	w.sink.spill()
}

func (w *sourceWriter) finish() sourceMeta {
	w.flush()
	w.emit(nil, -1)
	m := sourceMeta{Data: w.sink.since(w.begin)}
	m.Heads = w.sink.put(asBytes(w.heads))
	if len(w.heads) >= minGuided {
		m.Guide = w.sink.put(asBytes(w.guide()))
	}
	for number, d := range w.dictionaries {
		m.Dictionaries = append(m.Dictionaries, w.sink.put(d.bytes))
		if d.isBook {
			m.Phrasebooks = append(m.Phrasebooks, int32(number))
		}
	}
	return m
}

// guide ends with the last block, whatever the number of documents.
func (w *sourceWriter) guide() (blocks []uint32) {
	for block, next := range w.heads[1:] {
		for uint32(len(blocks))*guideStep < next.firstDoc {
			blocks = append(blocks, uint32(block))
		}
	}
	return append(blocks, uint32(len(w.heads)-2))
}
