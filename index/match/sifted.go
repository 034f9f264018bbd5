package match

import (
	"math/bits"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

// Sifted matches the documents with a number that passes a sieve.
type Sifted struct {
	Field string
	Sieve kernel.Sieve
	Every bool // and none that does not
	// Description, if set, decides what matches in a segment. The matches may be cached under it.
	Description string
}

func (q Sifted) weigh(s *scope, boost float32) weight {
	scan := weightFunc(func(l *leaf) scorer {
		column := numbers(l.Segment, q.Field)
		if column == nil || q.Sieve.Lo > q.Sieve.Hi {
			return nil
		}
		within := columnRange{column: column, docs: l.Count(), lo: q.Sieve.Lo, hi: q.Sieve.Hi}
		return newConstant(l, &columnSieve{columnRange: within, leaf: l, sieve: &q.Sieve, every: q.Every && column.Multi()}, boost)
	})
	if q.Description == "" {
		return scan
	}
	return s.remembered(scan, boost, nil, func() []byte { return descriptionOf('c', q.Description) })
}

type columnSieve struct {
	columnRange
	leaf  *leaf
	sieve *kernel.Sieve
	every bool
	own   []int64
}

func (s *columnSieve) estimate() estimate { return estimate{most: s.docs, costly: true} }

func (s *columnSieve) narrow(base uint32, docs *kernel.Bits) {
	if s.every {
		s.leaf.narrowByProbing(s, base, docs)
	} else {
		s.column.Sift(base, docs, s.sieve)
	}
}

func (s *columnSieve) probe(docs []uint32, scores []float32) {
	for i, doc := range docs {
		if !s.every {
			scores[i] = found(s.column.Passes(doc, s.sieve))
			continue
		}
		s.own = s.column.Values(doc, s.own[:0])
		scores[i] = found(len(s.own) > 0 && !slices.ContainsFunc(s.own, func(v int64) bool { return !s.sieve.Passes(v) }))
	}
}

// rankRivals scores a window in growing parts, and sifts what is left of it again as the best hits improve.
func (w *worker) rankRivals(c *custom, base uint32, mask *kernel.Bits) {
	rest, part := w.leaf.start(base, mask), w.leaf.empty()
	b := w.leaf.batches.take()
	defer w.leaf.batches.giveBack()
	c.scorer.narrow(base, rest)
	for allowance := max(w.Size, 16); ; allowance *= 2 {
		floor := w.floor(base)
		if c.keepRivals(base, rest, float64(floor)); rest.Empty() {
			return
		}
		*part = kernel.Bits{}
		for i, taken := 0, 0; i < kernel.Words && taken < allowance; i++ {
			part[i], rest[i], taken = rest[i], 0, taken+bits.OnesCount64(rest[i])
		}
		c.collectAll(base, part, float64(floor), b)
		w.rankBatch(b, floor)
	}
}
