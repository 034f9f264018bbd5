package match

import (
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

// A gathering takes documents of a segment in any order. It needs no bitmap while they are fewer than the windows.
type gathering struct {
	segmentDocs uint32
	few         []uint32
	all         kernel.Bitmap
}

func (g *gathering) add(docs ...uint32) {
	if g.all == nil && len(g.few)+len(docs) <= int(g.segmentDocs/kernel.Window) {
		g.few = append(g.few, docs...)
		return
	}
	all := g.bitmap()
	for _, doc := range docs {
		all.Set(doc)
	}
}

// bitmap returns the documents so far, for the caller to add to.
func (g *gathering) bitmap() kernel.Bitmap {
	if g.all == nil {
		g.all = kernel.NewBitmap(g.segmentDocs)
		g.add(g.few...)
	}
	return g.all
}

// matcher ends the gathering. What it returns is nil if that is empty, and else safe for concurrent use.
func (g *gathering) matcher() matcher {
	switch {
	case g.all != nil:
		return bitmapMatcher(g.all)
	case len(g.few) > 0:
		slices.Sort(g.few)
		return list(slices.Compact(g.few))
	}
	return nil
}

// list matches some ascending documents.
type list []uint32

func (l list) estimate() estimate {
	return estimate{least: uint32(len(l)), most: uint32(len(l)), instant: true}
}

func (l list) next(doc uint32) uint32 {
	if at, _ := slices.BinarySearch(l, doc); at < len(l) {
		return l[at]
	}
	return kernel.End
}

func (l list) narrow(base uint32, docs *kernel.Bits) {
	var own kernel.Bits
	for at, _ := slices.BinarySearch(l, base); at < len(l) && l[at] < base+kernel.Window; at++ {
		own.Set(l[at])
	}
	docs.And(&own)
}

func (l list) probe(docs []uint32, scores []float32) {
	at, _ := slices.BinarySearch(l, docs[0])
	for i, doc := range docs {
		for at < len(l) && l[at] < doc {
			at++
		}
		scores[i] = found(at < len(l) && l[at] == doc)
	}
}
