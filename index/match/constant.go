package match

import (
	"math"

	"github.com/sinan-search/sinan/index/kernel"
)

// constant gives every match the same score.
type constant struct {
	matcher
	leaf  *leaf
	score float32
}

// newConstant returns nil for a nil matcher.
func newConstant(l *leaf, m matcher, score float32) scorer {
	if m == nil {
		return nil
	}
	if inner, ok := m.(*constant); ok {
		m = inner.matcher
	}
	return &constant{matcher: m, leaf: l, score: score}
}

func (c *constant) bound(base uint32) float64 {
	if c.next(base) >= base+kernel.Window {
		return miss
	}
	return float64(c.score)
}

func (c *constant) probe(docs []uint32, scores []float32) {
	c.matcher.probe(docs, scores)
	for i := range docs {
		scores[i] = [2]float32{c.score, miss}[btoi(scores[i] == miss)]
	}
}

func (c *constant) collect(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	if out.n = 0; float64(c.score) < floor {
		return
	}
	docs := c.leaf.start(base, mask)
	defer c.leaf.sets.giveBack()
	c.narrow(base, docs)
	out.list(base, docs)
	for i := range out.n {
		out.scores[i] = c.score
	}
}

// found is what a matcher that does not score gives to probe.
func found(matches bool) float32 { return float32(btoi(matches) - 1) }

func (q Constant) weigh(s *scope, boost float32) weight {
	inner := q.Query.weigh(s, 0)
	return weightFunc(func(l *leaf) scorer {
		if m := inner.scorer(l); m != nil {
			return newConstant(l, m, boost)
		}
		return nil
	})
}

func (q Boost) weigh(s *scope, boost float32) weight {
	const largest = math.MaxFloat32 / (1 << 32) // so that no sum of weights overflows
	return q.Query.weigh(s, min(boost*q.Factor, largest))
}

func (None) weigh(*scope, float32) weight { return nothing }

// everything matches all of a segment's documents.
type everything uint32

func (All) weigh(_ *scope, boost float32) weight {
	return weightFunc(func(l *leaf) scorer { return newConstant(l, everything(l.Count()), boost) })
}

func (e everything) estimate() estimate {
	return estimate{least: uint32(e), most: uint32(e), instant: true}
}
func (everything) next(doc uint32) uint32                { return doc }
func (everything) narrow(uint32, *kernel.Bits)           {}
func (everything) probe(docs []uint32, scores []float32) { clear(scores[:len(docs)]) }
