package segment

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/sinan-search/sinan/index/phrasebook"
)

const (
	// A dictionary is kept while it serves this many times its own size.
	worthKeeping = 8
	// minBooked is the size of sources under which a phrasebook is not worth making.
	minBooked = 1 << 20
	// bookGain is about how many times more space s2 takes than a phrasebook's codes.
	bookGain = 2
	// mostGathered is more pieces than any sample needs.
	mostGathered = 1 << 16
)

// A piece is the part of a run that is in one block of sources.
type piece struct {
	run
	block uint32
	loose bool // it is to be compressed again, not copied
}

// A sourceMerger moves the sources of a merge's documents.
type sourceMerger struct {
	*merger
	leisure func() bool
	hurried bool
	served  map[*byte]int // the bytes that could be copied, by their dictionary
	count   int           // of pieces
	readers []SourceReader
	err     error
}

func (m *merger) mergeSource(leisure func() bool) (sourceMeta, error) {
	s := &sourceMerger{merger: m, leisure: leisure, readers: make([]SourceReader, len(m.inputs))}
	s.plan()
	var book *phrasebook.Encoder
	if s.hurried = !leisure(); !s.hurried {
		book = s.compileBook()
	}
	var own *s2.Dict
	if book == nil {
		loose, size, _ := s.gather(func(p piece) bool { return p.loose })
		own = sample(len(loose), size, func(i int) []byte { return s.read(loose[i].input, loose[i].first) })
	}
	w := newSourceWriter(m.sink, own, book)
	w.heads = make([]sourceHead, 0, s.count+1)
	written := s.write(w)
	return written, s.err
}

func (s *sourceMerger) sourceOf(p piece) *source { return &s.inputs[p.input].source }

func (s *sourceMerger) dictionaryOf(p piece) dictionary {
	return s.sourceOf(p).dictionaryOf(int(p.block))
}

// share returns the part of a block's bytes that falls to a piece of it.
func (s *sourceMerger) share(p piece, bytes int) int {
	heads := s.sourceOf(p).heads
	return bytes * int(p.end-p.first) / int(heads[p.block+1].firstDoc-heads[p.block].firstDoc)
}

func (s *sourceMerger) whole(p piece) bool { return s.share(p, 1) == 1 }

func (s *sourceMerger) read(input int, doc uint32) []byte {
	src, err := s.readers[input].Read(s.inputs[input].Segment, doc)
	s.err = cmp.Or(s.err, err)
	return src
}

// cut yields the runs' pieces. One could be copied if its dictionary is a phrasebook, or if it is a whole block and
// s2's dictionary has its full size.
func (s *sourceMerger) cut(yield func(piece) bool) {
	for _, r := range s.runs {
		src := &s.inputs[r.input].source
		for block := src.blockOf(r.first); src.heads[block].firstDoc < r.end; block++ {
			p := piece{run: run{r.input, max(r.first, src.heads[block].firstDoc), min(r.end, src.heads[block+1].firstDoc)}, block: uint32(block)}
			d := src.dictionaryOf(block)
			if p.loose = !d.isBook && (!s.whole(p) || len(d.bytes) < s2.MaxDictSize); !yield(p) {
				return
			}
		}
	}
}

func (s *sourceMerger) plan() {
	s.served = map[*byte]int{}
	for p := range s.cut {
		if s.count++; !p.loose {
			s.served[&s.dictionaryOf(p).bytes[0]] += s.share(p, len(s.sourceOf(p).compressed(int(p.block))))
		}
	}
}

// pieces is cut, but what could be copied is so only if its dictionary is worth keeping.
func (s *sourceMerger) pieces(yield func(piece) bool) {
	for p := range s.cut {
		d := s.dictionaryOf(p)
		if p.loose = p.loose || s.served[&d.bytes[0]] < worthKeeping*len(d.bytes); !yield(p) {
			return
		}
	}
}

// gather returns an even sample of the wanted pieces, about how large all their sources are, and about how much space
// they take under s2.
func (s *sourceMerger) gather(wanted func(piece) bool) (pieces []piece, size, stored int) {
	seen, stride := 0, 1
	for p := range s.pieces {
		if !wanted(p) {
			continue
		}
		if len(pieces) == mostGathered {
			for i := range mostGathered / 2 {
				pieces[i] = pieces[2*i]
			}
			pieces, stride = pieces[:mostGathered/2], 2*stride
		}
		if seen%stride == 0 {
			pieces = append(pieces, p)
		}
		seen++
		block := s.sourceOf(p).compressed(int(p.block))
		if !s.dictionaryOf(p).isBook {
			plain, _ := s2.DecodedLen(block) // only an estimate rests on it
			size, stored = size+s.share(p, plain), stored+s.share(p, len(block))
			continue
		}
		for doc := p.first; doc < p.end; doc++ {
			size += len(s.read(p.input, doc))
		}
		stored += bookGain * s.share(p, len(block))
	}
	return pieces, size, stored
}

// compileBook makes a phrasebook for the pieces that have none, unless that would save nothing.
func (s *sourceMerger) compileBook() *phrasebook.Encoder {
	pieces, size, stored := s.gather(func(p piece) bool { return p.loose || !s.dictionaryOf(p).isBook })
	if size < minBooked {
		return nil
	}
	texts := s.draw(pieces, min(size/3, phrasebook.SampleBytes))
	trial := texts[:len(texts)/16+1] // the book does not see these
	book := phrasebook.Train(texts[len(trial):], size)
	plain, coded := 0, 0
	for _, text := range trial {
		plain, coded = plain+len(text), coded+len(book.Append(nil, text))
	}
	// A tenth more space is a fair price for quicker hits, and keeps a book from being lost to the luck of the trial.
	if float64(size)*float64(coded)/float64(plain)+float64(len(book.Book)) > 1.1*float64(stored) {
		return nil
	}
	return book
}

// draw returns stretches of the pieces' sources in a random order: at least one, and about so many bytes.
func (s *sourceMerger) draw(pieces []piece, size int) (texts [][]byte) {
	const stretch, mostOfOne = 2 << 10, 256 << 10
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	for _, p := range pieces {
		for doc := p.first; doc < p.end && size > 0; doc++ {
			src := s.read(p.input, doc)
			src = bytes.Clone(src[:min(len(src), mostOfOne)])
			texts, size = slices.AppendSeq(texts, slices.Chunk(src, stretch)), size-len(src)
		}
	}
	random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	return append(texts, []byte("{}"))
}

func (s *sourceMerger) write(w *sourceWriter) sourceMeta {
	adopted := map[*byte]int32{}
	for p := range s.pieces {
		if s.sink.err != nil {
			break
		}
		src, d := s.sourceOf(p), s.dictionaryOf(p)
		if !p.loose && !d.isBook && w.book != nil {
			s.hurried = s.hurried || !s.leisure()
			p.loose = !s.hurried
		}
		if p.loose {
			for doc := p.first; doc < p.end; doc++ {
				w.add(s.read(p.input, doc))
			}
			continue
		}
		number, ok := adopted[&d.bytes[0]]
		if !ok {
			number = w.adopt(d)
			adopted[&d.bytes[0]] = number
		}
		block := src.compressed(int(p.block))
		if s.whole(p) {
			w.addBlock(block, p.end-p.first, number)
			continue
		}
		for doc := p.first; doc < p.end; doc++ {
			w.addCoded(nth(block, doc-src.heads[p.block].firstDoc), number)
		}
	}
	meta := w.finish()
	meta.Leisurely = !s.hurried
	return meta
}
