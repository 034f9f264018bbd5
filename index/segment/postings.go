package segment

import (
	"math/bits"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

const (
	rankWords  = rankSpan / 64
	expandStep = 16 // words
)

// Postings reads one term's documents, frequencies and positions, in any order. A posting's rank is its place in the
// list, and its block is its rank divided by BlockSize. The slices that it returns are valid until it is asked for
// another block, and have room for kernel.Lanes more.
type Postings struct {
	// Dense holds the documents if the term is common enough to have a bitmap.
	Dense kernel.Bitmap
	// Last holds each block's last document.
	Last []uint32
	// Impacts holds each block's impact and BestImpact the highest, for a Text.
	Impacts    []byte
	BestImpact byte

	docFreq                uint32
	text                   bool
	starts, positionStarts []uint32
	words                  []uint64
	ranks                  []uint32
	data                   []byte
	hint                   int

	docsOf, freqsOf, endsOf int       // the block that each array holds
	short                   [3]uint32 // Last, starts and positionStarts of a list with one block
	listed                  *[BlockSize + (expandStep+2)*64 + kernel.Lanes]uint32
	docs, freqs, ends       [BlockSize + kernel.Lanes]uint32
}

// Open points p at the postings of a term of d.
func (p *Postings) Open(d *Dictionary, term TermInfo) {
	data, blocks := d.postings[term.offset:], int(term.DocFreq+BlockSize-1)/BlockSize
	take := func(n int) (taken []byte) {
		taken, data = data[:n], data[n:]
		return taken
	}
	p.docFreq, p.text, p.Dense, p.hint = term.DocFreq, d.text, nil, 0
	p.docsOf, p.freqsOf, p.endsOf = -1, -1, -1
	if blocks == 1 {
		if p.text {
			p.Impacts = take(1)
			p.BestImpact = p.Impacts[0]
		}
		p.Last, p.starts, p.positionStarts, p.data = p.short[:1], p.short[1:2], p.short[2:], data
		p.Last[0] = p.Docs(0)[p.docFreq-1]
		if p.text {
			p.positionStarts[0] = uint32(len(data) - len(skipRun(p.freqRun(0), int(p.docFreq))))
		}
		return
	}
	p.Last, p.starts = asSlice[uint32](take(4*blocks)), asSlice[uint32](take(4*blocks))
	if p.text {
		p.positionStarts, p.Impacts = asSlice[uint32](take(4*blocks)), take(blocks)
		p.BestImpact = take(1)[0]
	}
	if isDense(term.DocFreq, d.docs) {
		bitmap := take(int(d.docs+kernel.Window-1) / kernel.Window * kernel.Window / 8)
		p.Dense, p.words = asSlice[kernel.Bits](bitmap), asSlice[uint64](bitmap)
		p.ranks = asSlice[uint32](take(len(p.words) / rankWords * 4))
	}
	p.data = data
}

// Release lets go of the segment, so that a pooled Postings does not keep it alive.
func (p *Postings) Release() {
	p.Dense, p.Last, p.Impacts, p.starts, p.positionStarts, p.words, p.ranks, p.data = nil, nil, nil, nil, nil, nil, nil, nil
}

// DocFreq returns the number of postings.
func (p *Postings) DocFreq() uint32 { return p.docFreq }

// Seek returns the first block whose last document is doc or later, or len(Last). It is quickest near its last answer.
func (p *Postings) Seek(doc uint32) int {
	if i, last := p.hint, p.Last; (i == len(last) || last[i] >= doc) && (i == 0 || last[i-1] < doc) {
		return i
	}
	return p.seekAfar(doc)
}

func (p *Postings) seekAfar(doc uint32) int {
	i, last := p.hint, p.Last
	if p.Dense != nil && int(doc/rankSpan) < len(p.ranks) {
		i = int(p.ranks[doc/rankSpan] / BlockSize)
	}
	for range 6 {
		switch {
		case i < len(last) && last[i] < doc:
			i++
		case i > 0 && last[i-1] >= doc:
			i--
		default:
			p.hint = i
			return i
		}
	}
	p.hint, _ = slices.BinarySearch(last, doc)
	return p.hint
}

// WindowImpact returns the best impact of the blocks that reach into the window at base, the first of which is given.
func (p *Postings) WindowImpact(block int, base uint32) byte {
	last := block
	if p.Dense != nil { // the count of postings says where the window ends
		end := p.docFreq
		if next := int((base + kernel.Window) / rankSpan); next < len(p.ranks) {
			end = p.ranks[next]
		}
		last = max(block, (int(end)-1)/BlockSize)
	} else {
		for last+1 < len(p.Last) && p.Last[last]+1 < base+kernel.Window {
			last++
		}
	}
	return slices.Max(p.Impacts[block : last+1])
}

// First returns a document that no document of the block comes before.
func (p *Postings) First(block int) uint32 {
	if block == 0 {
		return 0
	}
	return p.Last[block-1] + 1
}

func (p *Postings) size(block int) int { return min(BlockSize, int(p.docFreq)-block*BlockSize) }

func skipRun(run []byte, n int) []byte { return run[1+kernel.PackedSize(n, run[0]):] }

// Docs returns a block's documents. Beyond its length the slice is padded with kernel.End.
func (p *Postings) Docs(block int) []uint32 {
	docs := p.docs[:p.size(block)]
	if p.docsOf == block {
		return docs
	}
	p.docsOf = block
	if first := p.First(block); p.Dense == nil {
		run := p.data[p.starts[block]:]
		kernel.Unpack(docs, run[1:], run[0], 1)
		kernel.PrefixSum(docs, first-1)
	} else {
		p.expand(first, p.Last[block])
	}
	const end = kernel.End
	*(*[kernel.Lanes]uint32)(p.docs[len(docs):]) = [...]uint32{end, end, end, end, end, end, end, end}
	return docs
}

// expand lists the documents of a Dense list from first to last, and maybe a few after.
func (p *Postings) expand(first, last uint32) {
	if p.listed == nil {
		p.listed = new([BlockSize + (expandStep+2)*64 + kernel.Lanes]uint32)
	}
	listed := p.listed
	n, words := 0, p.words[first/64:last/64+1]
	before := bits.OnesCount64(words[0] & (1<<(first%64) - 1))
	for at := 0; at < len(words); at += expandStep {
		n += kernel.Expand(listed[n:], words[at:min(at+expandStep, len(words))], first&^63+uint32(at)*64)
	}
	copy(p.docs[:BlockSize], listed[before:n])
}

// Rank returns the rank of a document of a Dense list.
func (p *Postings) Rank(doc uint32) uint32 {
	at := doc / 64
	rank := p.ranks[doc/rankSpan] + uint32(bits.OnesCount64(p.words[at]&(1<<(doc%64)-1)))
	group := (*[rankWords]uint64)(p.words[at&^(rankWords-1):])
	for i := range uint32(rankWords - 1) { // without a branch, which would be taken at random
		rank += uint32(bits.OnesCount64(group[i])) & uint32(int32(i-at%rankWords)>>31)
	}
	return rank
}

func (p *Postings) freqRun(block int) []byte {
	run := p.data[p.starts[block]:]
	if p.Dense == nil {
		return skipRun(run, p.size(block))
	}
	return run
}

// Freqs returns the frequencies of a block of a Text.
func (p *Postings) Freqs(block int) []uint32 {
	freqs := p.freqs[:p.size(block)]
	if p.freqsOf != block {
		run := p.freqRun(block)
		kernel.Unpack(freqs, run[1:], run[0], 1)
		p.freqsOf = block
	}
	return freqs
}

// Freq returns the frequency of one posting of a Text, without unpacking its block.
func (p *Postings) Freq(rank uint32) uint32 {
	run := p.freqRun(int(rank / BlockSize))
	return kernel.At(run[1:], run[0], rank%BlockSize) + 1
}
