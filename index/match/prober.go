package match

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// guarded runs work, and returns as an error a failure, a panic or a mapped file that cannot be read.
func guarded(work func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.error
		default:
			err = fmt.Errorf("search failed: %v\n%s", p, debug.Stack())
		}
	}()
	work()
	return nil
}

// A Prober scores given documents. It is quickest when they come segment by segment, in order.
// It is not safe for concurrent use, nor of any use after an error.
type Prober struct {
	scope  *scope
	weight weight
	leaf   *leaf
	scorer scorer

	// What Holds was last asked about, how often, and from worthNarrowing times on that window's matches.
	segment     *segment.Segment
	base, asked uint32
	matches     kernel.Bits
}

// NewProber weighs a query for a shard's views, or for what NestedViews makes of them. stats may be nil.
func NewProber(views []segment.View, q Query, stats *Stats) (*Prober, error) {
	p := &Prober{scope: &scope{views: views, given: stats}}
	return p, guarded(func() { p.weight = q.weigh(p.scope, 1) })
}

// guarded drops the leaf after an error, as what that has lent will not come back.
func (p *Prober) guarded(work func()) error {
	err := guarded(work)
	if err != nil {
		p.leaf = nil
	}
	return err
}

// Probe returns the score of a document of one of the views, and whether it matches.
func (p *Prober) Probe(s *segment.Segment, doc uint32) (score float32, ok bool, err error) {
	err = p.guarded(func() { score, ok = p.probe(s, doc) })
	return score, ok, err
}

// Score sets scores to those of some documents of one of the views; zero where they do not match.
// It works on ascending runs of them at once.
func (p *Prober) Score(s *segment.Segment, docs []uint32, scores []float32) error {
	return p.guarded(func() {
		if p.enter(s); p.scorer == nil {
			clear(scores[:len(docs)])
			return
		}
		b := p.leaf.batches.take()
		defer p.leaf.batches.giveBack()
		for len(docs) > 0 {
			n, end := 1, windowOf(docs[0])+kernel.Window
			for n < len(docs) && docs[n-1] < docs[n] && docs[n] < end {
				n++
			}
			copy(b.docs[:], docs[:n])
			p.scorer.probe(b.docs[:n], b.scores[:n])
			for i, score := range b.scores[:n] {
				if scores[i] = score; score == miss {
					scores[i] = 0
				}
			}
			docs, scores = docs[n:], scores[n:]
		}
	})
}

// worthNarrowing is how many probes cost about what finding all the matches of a window costs.
const worthNarrowing = 16

// Holds reports whether a document matches. It is quicker than Probe for many documents of one window.
func (p *Prober) Holds(s *segment.Segment, doc uint32) (ok bool, err error) {
	if s != p.segment || windowOf(doc) != p.base {
		p.segment, p.base, p.asked = s, windowOf(doc), 0
	}
	if p.asked == worthNarrowing {
		return p.matches.Has(doc), nil
	}
	if _, ok, err = p.Probe(s, doc); err != nil || p.scorer == nil || p.scorer.estimate().costly {
		return ok, err
	}
	if p.asked++; p.asked == worthNarrowing {
		p.matches.Fill(s.Count() - p.base)
		err = p.guarded(func() { p.scorer.narrow(p.base, &p.matches) })
	}
	return ok, err
}

// Thin drops the documents of the window at base that do not match, unless finding them is costly.
func (p *Prober) Thin(s *segment.Segment, base uint32, docs *kernel.Bits) error {
	return p.guarded(func() {
		if p.enter(s); p.scorer == nil {
			*docs = kernel.Bits{}
		} else if !docs.Empty() && !p.scorer.estimate().costly {
			p.scorer.narrow(base, docs)
		}
	})
}

func (p *Prober) probe(s *segment.Segment, doc uint32) (float32, bool) {
	p.enter(s)
	return probeOne(p.leaf, p.scorer, doc)
}

func (p *Prober) enter(s *segment.Segment) {
	if p.leaf == nil {
		p.leaf = leaves.Get().(*leaf)
	}
	if p.leaf.Segment != s {
		i := slices.IndexFunc(p.scope.views, func(v segment.View) bool { return v.Segment == s })
		p.leaf.enter(p.scope.views[i], i)
		p.scorer = p.weight.scorer(p.leaf)
	}
}

// Close hands the Prober's buffers on to the next search.
func (p *Prober) Close() {
	if p.leaf != nil {
		p.leaf.release()
		p.leaf = nil
	}
}
