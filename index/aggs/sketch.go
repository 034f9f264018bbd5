package aggs

import (
	"math"

	"github.com/sinan-search/sinan/index/mapping"
)

const (
	// A slot keeps its exact values if it has up to exactPerSlot documents, or its share of exactInAll.
	exactPerSlot = 256
	exactInAll   = 4096
	// A sketch has at least 1<<octaveBits bins between a number and its double, so a bin's middle is within 0.8% of all
	// in it. Values that lie close together get finer ones: up to maxBins in all, or fewer if there are many slots.
	octaveBits = 6
	maxBins    = 2048
	minBins    = 256

	floatBits, doubleBits = 23, 52 // of fraction
)

// points are a sketch of a set of numbers: ascending values, each standing for so many at or near it.
// Sketches merge by pooling their points, so shards need not agree on bins, and merging adds no error.
type points struct {
	_      struct{} `cbor:",toarray"`
	Values []float64
	Counts []uint32
}

// sketch sets each slot's Points.
func sketch(s *scope, v *values, results []result) {
	var small, large []cell
	for slot, size := range s.sizes {
		switch c := (cell{slot: uint32(slot), count: size}); {
		case size == 0:
		case s.whole == nil && int(size) <= max(exactPerSlot, exactInAll/s.slots):
			small = append(small, c)
		default:
			large = append(large, c)
		}
	}
	if len(small) > 0 {
		sketchSlots(s, small, v.keyer(nil, false), v.field.Float, results)
	}
	if len(large) > 0 {
		by, middle := sketchBins(v, uint64(min(max(MaxBuckets/len(large), minBins), maxBins)))
		sketchSlots(s, large, v.keyer(by, false), middle, results)
	}
}

// sketchSlots makes a point of each key in some of the slots.
func sketchSlots(s *scope, slots []cell, k *keyer, value func(int64) float64, results []result) {
	s, done := s.only(slots)
	defer done()
	g := s.group(k)
	defer g.free()
	var cells []cell
	for i, slot := range slots {
		cells = g.appendSorted(cells[:0], i)
		s.reserve(12 * len(cells))
		p := &points{Values: make([]float64, len(cells)), Counts: make([]uint32, len(cells))}
		for j, c := range cells {
			p.Values[j], p.Counts[j] = value(c.key), c.count
		}
		results[slot.slot].Points = p
	}
}

// sketchBins returns bins for v's numbers, about so many unless accuracy needs more, and the value that stands for each.
func sketchBins(v *values, want uint64) (*bins, func(bin int64) float64) {
	// fit returns the least shift, up to most, that brings a range down to the wanted number of bins.
	fit := func(lo, hi int64, most uint) (shift uint) {
		for shift < most && uint64(hi>>shift-lo>>shift) >= want {
			shift++
		}
		return shift
	}
	field := v.field
	// A float is stored as its bits, so dropping low ones takes a logarithm. Dates are cut evenly: their zero is arbitrary.
	most := uint(62)
	switch {
	case field.Type == mapping.Float:
		most = floatBits - octaveBits
	case field.Floating():
		most = doubleBits - octaveBits
	}
	shift := fit(v.lo, v.hi, most)
	nearest := max(v.lo, -v.hi, 0) // the least magnitude
	if field.Floating() || field.Type == mapping.Date || shift == 0 || nearest>>octaveBits>>shift > 0 {
		return shiftBins(shift), func(bin int64) float64 {
			first, last := max(bin<<shift, v.lo), min(bin<<shift|(1<<shift-1), v.hi)
			if field.Floating() && field.Float(first) <= 0 && field.Float(last) >= 0 {
				return 0
			}
			return field.Float(first + (last-first)/2)
		}
	}
	shift = fit(orderedBits(float64(max(nearest, 1))), orderedBits(max(-float64(v.lo), float64(v.hi))), doubleBits-octaveBits)
	return logBins(shift)
}

// logBins cut integers by the leading bits of their doubles. Zero is bin 0, and one and minus one are next to it.
func logBins(shift uint) (*bins, func(bin int64) float64) {
	const one = 1023 << doubleBits // the bits of 1.0
	of := func(n int64) int64 {
		bin, sign := max(0, (int64(math.Float64bits(float64(n)))&math.MaxInt64-one)>>(shift%64)+1), n>>63
		return bin ^ sign - sign
	}
	by := &bins{of: of, fill: func(dst []uint32, v *vector, first, _ int64) bool {
		for i, off := range v.offs[:len(dst)] {
			dst[i] = uint32(of(v.lo+int64(off)) - first)
		}
		return true
	}}
	return by, func(bin int64) float64 {
		if bin == 0 {
			return 0
		}
		start := func(bin int64) float64 { return math.Ceil(math.Float64frombits(uint64((bin-1)<<shift + one))) }
		size := max(bin, -bin)
		return math.Copysign((start(size)+start(size+1)-1)/2, float64(bin))
	}
}

// quantiles returns the value at each of the ascending percents among the parts' points, or NaN if there are none.
// Of n values in order, the p-th percentile is the one that has n*p/100, rounded down, before it.
func quantiles(parts []*result, percents []float64) []float64 {
	all := poolPoints(parts)
	var total, before int64
	for _, n := range all.Counts {
		total += int64(n)
	}
	values, at := make([]float64, len(percents)), 0
	for i, p := range percents {
		if values[i] = math.NaN(); total == 0 {
			continue
		}
		for rank := min(int64(p/100*float64(total)), total-1); before+int64(all.Counts[at]) <= rank; at++ {
			before += int64(all.Counts[at])
		}
		values[i] = all.Values[at]
	}
	return values
}

func poolPoints(parts []*result) *points {
	switch {
	case len(parts) == 1 && parts[0].Points != nil:
		return parts[0].Points
	case len(parts) <= 1:
		return &points{}
	}
	a, b := poolPoints(parts[:len(parts)/2]), poolPoints(parts[len(parts)/2:])
	n := len(a.Values) + len(b.Values)
	all := &points{Values: make([]float64, n), Counts: make([]uint32, n)}
	for i, j := 0, 0; i+j < n; {
		if j == len(b.Values) || i < len(a.Values) && a.Values[i] <= b.Values[j] {
			all.Values[i+j], all.Counts[i+j] = a.Values[i], a.Counts[i]
			i++
		} else {
			all.Values[i+j], all.Counts[i+j] = b.Values[j], b.Counts[j]
			j++
		}
	}
	return all
}
