package match

import (
	"cmp"
	"math/bits"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

func (q Term) weigh(s *scope, boost float32) weight {
	infos, docFreq := s.lookupFor(boost > 0, q.Field, q.Term)
	if docFreq == 0 {
		return nothing
	}
	var stats *fieldStats
	if boost > 0 {
		stats = s.stats(q.Field)
		boost *= stats.idf(cmp.Or(q.DocFreq, docFreq))
	}
	return weightFunc(func(l *leaf) scorer {
		if infos[l.index].DocFreq == 0 {
			return nil
		}
		f := l.Field(q.Field)
		c := l.open(f, infos[l.index])
		switch {
		case stats == nil:
			return newConstant(l, c, 0)
		case f.Kind != document.Text: // one occurrence, in a field of length one
			return newConstant(l, c, kernel.BM25(boost, 1, stats.inverse[1]))
		}
		c.weigh(f, stats, boost)
		return (*term)(c)
	})
}

// A cursor matches the documents of one term.
type cursor struct {
	segment.Postings
	leaf *leaf
	at   int // where locate last ended in its block

	norms   []byte
	inverse *[256]float32
	weight  float32
	unit    float64 // of an impact
	scored  int     // the block that scores holds
	scores  [segment.BlockSize + kernel.Lanes]float32
}

func (l *leaf) open(f *segment.Field, info segment.TermInfo) *cursor {
	c := l.cursors.take()
	c.Open(f.Terms, info)
	c.leaf, c.at, c.scored = l, 0, -1
	return c
}

func (c *cursor) weigh(f *segment.Field, stats *fieldStats, weight float32) {
	c.norms, c.inverse, c.weight, c.unit = f.Norms, &stats.inverse, weight, f.ImpactUnit(weight, stats.averageLength)
}

func (c *cursor) estimate() estimate {
	return estimate{least: c.DocFreq(), most: c.DocFreq(), instant: c.Dense != nil}
}

// locate returns the index in docs, a block that reaches doc, of the first document from doc on.
func (c *cursor) locate(docs []uint32, doc uint32) int {
	if doc <= docs[0] {
		return 0
	}
	at := c.at
	if at < 1 || at >= len(docs) || docs[at-1] >= doc {
		at = 0
	}
	for at+kernel.Lanes < len(docs) && docs[at+kernel.Lanes] < doc {
		at += kernel.Lanes
	}
	for docs[at] < doc {
		at++
	}
	c.at = at
	return at
}

func (c *cursor) next(doc uint32) uint32 {
	if doc > c.Last[len(c.Last)-1] {
		return kernel.End
	}
	if c.Dense != nil {
		return doc
	}
	docs := c.Docs(c.Seek(doc))
	return docs[c.locate(docs, doc)]
}

// addTo adds the term's documents in the window to a set.
func (c *cursor) addTo(base uint32, set *kernel.Bits) {
	if c.Dense != nil {
		set.Or(&c.Dense[base/kernel.Window])
		return
	}
	for block := c.Seek(base); block < len(c.Last); block++ {
		docs := c.Docs(block)
		for _, doc := range docs[c.locate(docs, base):] {
			if doc >= base+kernel.Window {
				return
			}
			set.Set(doc)
		}
	}
}

func (c *cursor) narrow(base uint32, docs *kernel.Bits) {
	if c.Dense != nil {
		docs.And(&c.Dense[base/kernel.Window])
		return
	}
	own := c.leaf.empty()
	c.addTo(base, own)
	docs.And(own)
	c.leaf.sets.giveBack()
}

// manyDocs is from how many documents of a window it pays to count a dense term's words once for them all.
const manyDocs = 24

func (c *cursor) denseRanks(docs []uint32, ranks []int32) {
	set := &c.Dense[docs[0]/kernel.Window]
	if len(docs) < manyDocs {
		for i, doc := range docs {
			ranks[i] = int32(c.Rank(doc)) | int32(btoi(set.Has(doc))-1)
		}
		return
	}
	var before [kernel.Words]int32
	rank := int32(c.Rank(docs[0] &^ 63))
	for at := docs[0] / 64; at <= docs[len(docs)-1]/64; at++ {
		before[at%kernel.Words] = rank
		rank += int32(bits.OnesCount64(set[at%kernel.Words]))
	}
	for i, doc := range docs {
		upTo := set[doc/64%kernel.Words] << (63 - doc%64)
		ranks[i] = (before[doc/64%kernel.Words] + int32(bits.OnesCount64(upTo)) - 1) | ^int32(int64(upTo)>>63)
	}
}

// ranks gives the rank of each of some ascending documents of one window, at least one, or -1.
func (c *cursor) ranks(docs []uint32, ranks []int32) {
	if c.Dense != nil {
		c.denseRanks(docs, ranks)
		return
	}
	for len(docs) > 0 {
		block := c.Seek(docs[0])
		if block == len(c.Last) {
			for i := range docs {
				ranks[i] = -1
			}
			return
		}
		n := len(docs)
		if docs[n-1] > c.Last[block] {
			for n = 1; docs[n] <= c.Last[block]; {
				n++
			}
		}
		own := c.Docs(block)
		from := c.locate(own, docs[0]) &^ (kernel.Lanes - 1)
		kernel.Intersect(ranks, own[from:(len(own)+kernel.Lanes-1)&^(kernel.Lanes-1)], docs[:n])
		for i, at := range ranks[:n] {
			ranks[i] = (at + int32(block*segment.BlockSize+from)) | at>>31
		}
		docs, ranks = docs[n:], ranks[n:]
	}
}

// inChunks calls visit with the ranks of a few documents at a time, the first of which is docs[from].
func (c *cursor) inChunks(docs []uint32, visit func(from int, ranks []int32)) {
	ranks := &c.leaf.ranks
	for from := 0; from < len(docs); from += len(ranks) {
		chunk := docs[from:min(from+len(ranks), len(docs))]
		c.ranks(chunk, ranks[:])
		visit(from, ranks[:len(chunk)])
	}
}

// masks is inChunks for the PositionMasks of documents that all hold the term.
func (c *cursor) masks(docs []uint32, end uint32, visit func(from int, masks []uint64)) {
	c.inChunks(docs, func(from int, ranks []int32) {
		masks := c.leaf.masks[:len(ranks)]
		c.PositionMasks(masks, ranks, end)
		visit(from, masks)
	})
}

func (c *cursor) probe(docs []uint32, scores []float32) {
	if c.Dense != nil {
		for i, doc := range docs {
			scores[i] = found(c.Dense.Has(doc))
		}
		return
	}
	c.inChunks(docs, func(from int, ranks []int32) {
		for i, rank := range ranks {
			scores[from+i] = found(rank >= 0)
		}
	})
}

func (c *cursor) score(doc uint32, freq float32) float32 {
	return kernel.BM25(c.weight, freq, c.inverse[c.norms[doc]])
}

// impactBound bounds the window's scores by the impacts of the blocks that reach into it.
func (c *cursor) impactBound(base uint32) float64 {
	block := c.Seek(base)
	if block == len(c.Last) {
		return miss
	}
	return float64(c.WindowImpact(block, base)) * c.unit
}

// term scores the documents of a term of a Text.
type term cursor

func (t *term) estimate() estimate                    { return (*cursor)(t).estimate() }
func (t *term) next(doc uint32) uint32                { return (*cursor)(t).next(doc) }
func (t *term) narrow(base uint32, docs *kernel.Bits) { (*cursor)(t).narrow(base, docs) }

func (t *term) blockScores(block int) []float32 {
	if t.scored != block {
		kernel.Score(t.scores[:], t.Docs(block), t.Freqs(block), t.norms, t.inverse, t.weight)
		t.scored = block
	}
	return t.scores[:]
}

// bound is exact for a term whose blocks span many windows, since a block's impact says little about one of them.
func (t *term) bound(base uint32) float64 {
	const rare = 512
	c := (*cursor)(t)
	if t.DocFreq() > t.leaf.Count()/rare {
		return c.impactBound(base)
	}
	best := float32(miss)
	for block := t.Seek(base); block < len(t.Last); block++ {
		docs := t.Docs(block)
		for i := c.locate(docs, base); i < len(docs); i++ {
			if docs[i] >= base+kernel.Window {
				return float64(best)
			}
			if score := t.blockScores(block)[i]; score > best {
				best = score
			}
		}
	}
	return float64(best)
}

func (t *term) probe(docs []uint32, scores []float32) {
	c := (*cursor)(t)
	if t.Dense != nil && (len(docs) < manyDocs || t.DocFreq() < t.leaf.Count()/8) {
		set := &t.Dense[docs[0]/kernel.Window]
		for i, doc := range docs {
			if scores[i] = miss; set.Has(doc) {
				scores[i] = c.score(doc, float32(t.Freq(t.Rank(doc))))
			}
		}
		return
	}
	c.inChunks(docs, func(from int, ranks []int32) {
		for i, rank := range ranks {
			if scores[from+i] = miss; rank >= 0 {
				scores[from+i] = c.score(docs[from+i], float32(t.Freq(uint32(rank))))
			}
		}
	})
}

func (t *term) collect(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	if t.Dense != nil && mask != nil && t.collectFew(base, mask, floor, out) {
		return
	}
	n, end := 0, base+kernel.Window
	for block := t.Seek(base); block < len(t.Last) && t.First(block) < end; block++ {
		if float64(t.Impacts[block])*t.unit < floor {
			continue
		}
		docs, scores := t.Docs(block), t.blockScores(block)
		from, to := (*cursor)(t).locate(docs, base), len(docs)
		if t.Last[block] >= end {
			to = (*cursor)(t).locate(docs, end)
		}
		n += kernel.Select(out.docs[n:], out.scores[n:], docs[from:to], scores[from:], float32(floor))
	}
	if out.n = n; mask != nil {
		out.n = 0
		for i, doc := range out.docs[:n] {
			out.docs[out.n], out.scores[out.n] = doc, out.scores[i]
			out.n += btoi(mask.Has(doc))
		}
	}
}

// collectFew looks up single documents of a dense term, if the mask leaves too few to be worth whole blocks.
func (t *term) collectFew(base uint32, mask *kernel.Bits, floor float64, out *batch) bool {
	own := &t.Dense[base/kernel.Window]
	docs := t.leaf.start(base, mask)
	defer t.leaf.sets.giveBack()
	if docs.And(own); docs.Count()*3 > own.Count() {
		return false
	}
	out.list(base, docs)
	(*cursor)(t).inChunks(out.docs[:out.n], func(from int, ranks []int32) {
		for i, rank := range ranks {
			out.scores[from+i] = (*cursor)(t).score(out.docs[from+i], float32(t.Freq(uint32(rank))))
		}
	})
	out.prune(floor)
	return true
}

// assured takes the k-th best score among a few blocks with high impacts.
func (t *term) assured(k int, known float32) float32 {
	const mostK = 256
	if k > mostK || int(t.DocFreq()) < k || float64(t.BestImpact)*t.unit <= float64(known) {
		return known
	}
	var blocksWith [256]int32
	for _, impact := range t.Impacts {
		blocksWith[impact]++
	}
	blocks, least := int32(k+8), int(t.BestImpact)
	for n := blocksWith[least]; n < blocks && least > 0; n += blocksWith[least] {
		least--
	}
	// Rather than sort the scores, count them in steps of half an impact.
	var scoresFrom [512]int32
	step := float32(t.unit / 2)
	b := t.leaf.batches.take()
	defer t.leaf.batches.giveBack()
	for block, left := 0, 2*blocks; block < len(t.Last) && left > 0; block++ {
		if int(t.Impacts[block]) < least {
			continue
		}
		left--
		b.n = kernel.Select(b.docs[:], b.scores[:], t.Docs(block), t.blockScores(block), max(known, float32(t.Impacts[block])*step*1.5))
		for i, score := range b.scores[:b.n] {
			scoresFrom[int(score/step)&511] += int32(btoi(t.leaf.Deleted == nil || !t.leaf.Deleted.Has(b.docs[i])))
		}
	}
	for i := len(scoresFrom) - 1; i > 0; i-- {
		if k -= int(scoresFrom[i]); k <= 0 {
			return max(known, float32(i)*step*0.9999)
		}
	}
	return known
}

// cursorOf returns the cursor behind a scorer that matches exactly one term's documents, else nil.
func cursorOf(m matcher) *cursor {
	switch m := m.(type) {
	case *term:
		return (*cursor)(m)
	case *constant:
		c, _ := m.matcher.(*cursor)
		return c
	}
	return nil
}

// rank returns the rank of one of the term's documents.
func (c *cursor) rank(doc uint32) uint32 {
	if c.Dense != nil {
		return c.Rank(doc)
	}
	block := c.Seek(doc)
	return uint32(block*segment.BlockSize + c.locate(c.Docs(block), doc))
}
