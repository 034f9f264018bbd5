package match

import "github.com/sinan-search/sinan/index/kernel"

// unbounded is the bound of a scorer that knows none. It is finite so that sums of bounds can be taken apart again.
const unbounded = 3e38

// A finder works out all the matches of a window at once.
type finder interface {
	estimate() estimate
	next(doc uint32) uint32
	// find adds the window's matches to an empty set, and gives each its score, by its place in the window.
	find(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32)
}

// A selective finder can work on part of a window.
type selective interface {
	// findAmong is find for a set that holds the candidates.
	findAmong(base uint32, matches *kernel.Bits, scores *[kernel.Window]float32)
}

// A thinner is a finder that can tell cheaply of many documents that they score too little.
type thinner interface {
	// thin drops some of the documents that do not match, or score less than floor.
	thin(base uint32, docs *kernel.Bits, floor float64)
}

// windowed is the scorer of a finder. It keeps what it has found in the last window.
type windowed struct {
	finder
	leaf           *leaf
	limit          float64
	base           uint32
	known, matches kernel.Bits // the documents that were looked at, and those of them that match
	scores         [kernel.Window]float32
}

func newWindowed(l *leaf, f finder, limit float64) *windowed {
	w := l.windows.take()
	w.finder, w.leaf, w.limit, w.base = f, l, limit, kernel.End
	return w
}

// load looks at those of some documents that are not known yet. Nil stands for all.
func (w *windowed) load(base uint32, docs *kernel.Bits) {
	if w.base != base {
		w.base, w.known, w.matches = base, kernel.Bits{}, kernel.Bits{}
	}
	fresh := w.leaf.start(base, docs)
	defer w.leaf.sets.giveBack()
	if fresh.AndNot(&w.known); fresh.Empty() {
		return
	}
	if f, ok := w.finder.(selective); ok {
		w.known.Or(fresh)
		f.findAmong(base, fresh, &w.scores)
		w.matches.Or(fresh)
	} else {
		w.known.Fill(kernel.Window)
		w.find(base, &w.matches, &w.scores)
	}
}

func (w *windowed) bound(base uint32) float64 {
	if w.next(base) >= base+kernel.Window {
		return miss
	}
	return w.limit
}

func (w *windowed) narrow(base uint32, docs *kernel.Bits) {
	w.load(base, docs)
	docs.And(&w.matches)
}

func (w *windowed) probe(docs []uint32, scores []float32) {
	if base := windowOf(docs[0]); len(docs) > 1 {
		asked := w.leaf.empty()
		for _, doc := range docs {
			asked.Set(doc)
		}
		w.load(base, asked)
		w.leaf.sets.giveBack()
	} else if w.base != base || !w.known.Has(docs[0]) { // whoever asks for one tends to ask for its neighbours
		w.load(base, nil)
	}
	for i, doc := range docs {
		if scores[i] = miss; w.matches.Has(doc) {
			scores[i] = w.scores[doc%kernel.Window]
		}
	}
}

func (w *windowed) collect(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	docs := w.leaf.start(base, mask)
	defer w.leaf.sets.giveBack()
	if f, ok := w.finder.(thinner); ok && floor > 0 && w.base != base {
		f.thin(base, docs, floor)
	}
	w.narrow(base, docs)
	w.list(base, docs, out)
}

// list makes out hold some of the matches that were last found, with their scores.
func (w *windowed) list(base uint32, docs *kernel.Bits, out *batch) {
	out.list(base, docs)
	for i, doc := range out.docs[:out.n] {
		out.scores[i] = w.scores[doc%kernel.Window]
	}
}
