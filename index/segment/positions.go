package segment

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

// positionRun returns the run that holds a block's positions, and sets ends to where in it each posting's are.
func (p *Postings) positionRun(block int) (packed []byte, width uint8) {
	if p.endsOf != block {
		freqs, ends := p.freqRun(block), p.ends[1:][:p.size(block)]
		kernel.Unpack(ends, freqs[1:], freqs[0], 1)
		kernel.PrefixSum(ends, 0)
		p.endsOf = block
	}
	run := p.data[p.positionStarts[block]:]
	return run[1:], run[0]
}

// AppendPositions appends the positions of one posting of a Text, in order.
func (p *Postings) AppendPositions(dst []uint32, rank uint32) []uint32 {
	packed, width := p.positionRun(int(rank / BlockSize))
	for position, at := uint32(0), p.ends[rank%BlockSize]; at < p.ends[rank%BlockSize+1]; at++ {
		position += kernel.At(packed, width, at)
		dst = append(dst, position)
	}
	return dst
}

// PositionMasks gives the positions of some postings of a Text, modulo 64, as bits. A posting gets none if its first
// position is limit or later.
func (p *Postings) PositionMasks(masks []uint64, ranks []int32, limit uint32) {
	p.prefetchPositions(ranks)
	for i := 0; i < len(ranks); {
		block := ranks[i] / BlockSize
		r := p.gapReader(int(block))
		for ; i < len(ranks) && ranks[i]/BlockSize == block; i++ {
			posting, mask := uint32(ranks[i])%BlockSize, uint64(0)
			if limit == math.MaxUint32 || kernel.At(r.packed, uint8(r.width), p.ends[posting]) < limit {
				for position, at, end := uint64(0), uint64(p.ends[posting]), uint64(p.ends[posting+1]); at < end; at += r.step {
					first, second, third, fourth := r.read(position, at, end)
					mask, position = mask|1<<(first%64)|1<<(second%64)|1<<(third%64)|1<<(fourth%64), fourth
				}
			}
			masks[i] = mask
		}
	}
}

// A gapReader takes up to four of a posting's positions from each read, as most postings then need no branch.
type gapReader struct {
	packed      []byte
	width, step uint64
}

func (p *Postings) gapReader(block int) gapReader {
	packed, width := p.positionRun(block)
	if width > 14 {
		return gapReader{packed, uint64(width), 1}
	}
	return gapReader{packed, uint64(width), 4}
}

// read returns the positions after one, from the gap at a place up to end. The last repeats where there are under four.
func (r *gapReader) read(position, at, end uint64) (first, second, third, fourth uint64) {
	bit, width := at*r.width, r.width&63
	gaps := binary.LittleEndian.Uint64(r.packed[bit/8:]) >> (bit % 8) & (1<<(min(r.step, end-at)*width&63) - 1)
	gap := uint64(1)<<width - 1
	first = position + gaps&gap
	second = first + gaps>>width&gap
	third = second + gaps>>width>>width&gap
	return first, second, third, third + gaps>>width>>width>>width
}

// HasPositions tells, for some postings of a Text, whether each has a position: its start plus a distance. A posting may
// come several times in a row, with rising starts.
func (p *Postings) HasPositions(has []bool, ranks []int32, starts []uint32, distance int) {
	p.prefetchPositions(ranks)
	for i := 0; i < len(ranks); {
		block, previous := ranks[i]/BlockSize, int32(-1)
		r := p.gapReader(int(block))
		var position, at uint64
		for ; i < len(ranks) && ranks[i]/BlockSize == block; i++ {
			posting, want := uint32(ranks[i])%BlockSize, uint64(int(starts[i])+distance)
			if ranks[i] != previous {
				position, at, previous = 0, uint64(p.ends[posting]), ranks[i]
			}
			for end := uint64(p.ends[posting+1]); ; at += r.step {
				first, second, third, fourth := r.read(position, at, end)
				if min(int64(want-fourth), int64(end-at-r.step)) <= 0 {
					has[i] = min(first^want, second^want, third^want, fourth^want) == 0
					break
				}
				position = fourth
			}
		}
	}
}

// prefetchPositions readies the blocks of some ascending ranks, but for the first, which is needed at once.
func (p *Postings) prefetchPositions(ranks []int32) {
	for i := 1; i < len(ranks); i++ {
		if block := ranks[i] / BlockSize; block != ranks[i-1]/BlockSize {
			prefetchSome(p.data[p.starts[block]:], 64)
			prefetchSome(p.data[p.positionStarts[block]:], 192)
		}
	}
}

// gaps returns the gaps between the positions of a whole block, in buf if they fit.
func (p *Postings) gaps(block int, buf []uint32) []uint32 {
	count := 0
	for _, freq := range p.Freqs(block) {
		count += int(freq)
	}
	buf = slices.Grow(buf[:0], count+kernel.Lanes)[:count]
	run := p.data[p.positionStarts[block]:]
	kernel.Unpack(buf, run[1:], run[0], 0)
	return buf
}
