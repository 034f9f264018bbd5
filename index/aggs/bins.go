package aggs

import (
	"math"
	"sort"

	"github.com/sinan-search/sinan/index/kernel"
)

// bins gather numbers into numbered intervals.
type bins struct {
	// of returns a number's bin. It never decreases as the number grows.
	of func(n int64) int64
	// fill, if set, is a quick way to set dst[i] to the bin of v.lo+v.offs[i] less first, given that first and last are
	// the bins of v.lo and v.hi. It may decline.
	fill func(dst []uint32, v *vector, first, last int64) bool
	// start, if set, returns the least number of a bin that is not the lowest, or of the next if it has none.
	start func(bin int64) int64
}

// apply returns the bins of v's n numbers, built in u.
func (s *bins) apply(u *buffer, v *vector, n int) *vector {
	first, last := s.of(v.lo), s.of(v.hi)
	if first == last {
		return u.constant(first, n)
	}
	out := &u.vector
	if uint64(last-first) > math.MaxUint32 {
		*out = vector{lo: first, hi: last, wide: u.wide[:n]}
		for i := range out.wide {
			out.wide[i] = s.of(v.at(i))
		}
		return out
	}
	*out = vector{lo: first, hi: last, offs: u.offs[:n]}
	if s.fill == nil || v.offs == nil || !s.fill(out.offs, v, first, last) {
		for i := range out.offs {
			out.offs[i] = uint32(s.of(v.at(i)) - first)
		}
	}
	return out
}

// first returns the bin of the first of some ascending numbers, and how many of them are in it.
func (s *bins) first(numbers []int64) (bin int64, n int) {
	bin, n = s.of(numbers[0]), 1
	for 2*n <= len(numbers) && s.of(numbers[2*n-1]) == bin {
		n *= 2
	}
	return bin, n + sort.Search(min(n, len(numbers)-n), func(i int) bool { return s.of(numbers[n+i]) > bin })
}

// clamp returns the same bins, but with all below lo counted as lo and all above hi as hi.
func (s *bins) clamp(lo, hi int64) *bins {
	return &bins{
		of: func(n int64) int64 { return min(max(s.of(n), lo), hi) },
		fill: func(dst []uint32, v *vector, first, last int64) bool {
			return s.fill != nil && s.of(v.lo) == first && s.of(v.hi) == last && s.fill(dst, v, first, last)
		},
	}
}

// fewEdges is the most edges that are quicker to compare a number with than to search.
const fewEdges = 32

// evenBins makes bin k start at origin + k*width, where 0 <= origin < width.
func evenBins(width, origin int64) *bins {
	factor, shift := kernel.Divisor(uint32(min(width, 1<<31)))
	return &bins{
		of: func(n int64) int64 {
			k, rest := n/width, n%width
			if rest < 0 {
				k, rest = k-1, rest+width
			}
			if rest < origin {
				k--
			}
			return k
		},
		start: func(bin int64) int64 { return bin*width + origin },
		fill: func(dst []uint32, v *vector, first, last int64) bool {
			switch into := uint64(v.lo - (first*width + origin)); {
			case last == first+1:
				kernel.Rank(dst, v.offs, []uint32{uint32(uint64(width) - into)})
			case into+uint64(v.hi-v.lo) <= math.MaxInt32:
				kernel.Scale(dst, v.offs, uint32(into), factor, shift)
			default:
				return false
			}
			return true
		},
	}
}

// edgeBins puts a number in bin k if k of the ascending edges are at or below it.
func edgeBins(edges []int64) *bins {
	return &bins{
		of:    func(n int64) int64 { return int64(sort.Search(len(edges), func(i int) bool { return edges[i] > n })) },
		start: func(bin int64) int64 { return edges[bin-1] },
		fill: func(dst []uint32, v *vector, first, last int64) bool {
			inside, offs, lo := edges[first:last], v.offs[:len(dst)], v.lo
			if len(inside) <= fewEdges {
				var few [fewEdges]uint32
				for i, edge := range inside {
					few[i] = uint32(edge - lo)
				}
				kernel.Rank(dst, offs, few[:len(inside)])
				return true
			}
			// One binary search for each number, all in step and without branches.
			clear(dst)
			for left := uint32(len(inside)) + 1; left > 1; left -= left / 2 {
				half := left / 2
				for i, off := range offs {
					dst[i] += half &^ uint32((int64(off)-(inside[dst[i]+half-1]-lo))>>63)
				}
			}
			return true
		},
	}
}

// shiftBins drops the lowest bits.
func shiftBins(shift uint) *bins {
	return &bins{
		of: func(n int64) int64 { return n >> shift },
		fill: func(dst []uint32, v *vector, first, _ int64) bool {
			into := uint64(v.lo - first<<shift)
			fits := shift < 32 && into+uint64(v.hi-v.lo) <= math.MaxUint32
			if fits {
				kernel.Scale(dst, v.offs, uint32(into), 1, uint8(shift))
			}
			return fits
		},
	}
}

// gapBins leaves one number free, by moving it and all above it up by one.
func gapBins(gap int64) *bins {
	return &bins{
		of: func(n int64) int64 {
			if n >= gap {
				return n + 1
			}
			return n
		},
		fill: func(dst []uint32, v *vector, _, _ int64) bool {
			edge := uint32(math.MaxUint32)
			if gap > v.lo {
				edge = uint32(gap - v.lo)
			}
			kernel.Rank(dst, v.offs, []uint32{edge})
			kernel.Combine(dst, dst, v.offs, 1)
			return true
		},
	}
}

// orderedBits maps floats to integers in the same order, and fromOrderedBits maps them back.
func orderedBits(f float64) int64 {
	n := int64(math.Float64bits(f))
	return n ^ n>>63&math.MaxInt64
}

func fromOrderedBits(n int64) float64 { return math.Float64frombits(uint64(n ^ n>>63&math.MaxInt64)) }
