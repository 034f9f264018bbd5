package match

import (
	"iter"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/cache"
)

// Custom lets a function judge each match of a query: give it another score, or reject it.
type Custom struct {
	Query Query
	// Also lists queries that the function can try on a document, through Leaf.Probe.
	Also []Query
	// NeedsScore says that the function reads the query's score. Else it gets zero.
	NeedsScore bool
	// Rejects says that the function may reject a document. Else it is not called where no score is needed.
	Rejects bool
	// Ceiling, if set, returns a factor by which the function never raises a score further, so that documents which
	// score too little can be passed over. It may be infinite.
	Ceiling func(l Leaf) float64
	// Least is a score below which the function rejects every document, so that with Ceiling they can be passed over.
	Least float64
	// Most, if not zero, is a score that the function never exceeds.
	Most float64
	// Lift, if set, returns the most that the function adds to what Ceiling allows, or else is all that it gives if it does
	// not read the score. It may be infinite.
	Lift func(l Leaf) float64
	// Rivals, if set, returns a field of numbers, and a sieve that a document which has any must pass to reach a share of
	// what Lift, Ceiling or else Most allows it.
	Rivals func(l Leaf, share float64) (field string, sieve kernel.Sieve)
	// Description, if set, decides what matches in a segment, given the mapping. The matches may be cached under it.
	Description string
	// Bind is called by each goroutine for each segment. A nil Judge rejects all of the segment.
	Bind func(l Leaf) (Judge, error)
}

// A Judge returns a document's score, which has to be zero or more, and whether it matches.
type Judge func(doc uint32, score float32) (float32, bool, error)

// A Leaf is the segment that a Judge works on.
type Leaf struct {
	*segment.Segment
	leaf  *leaf
	also  []tried
	ahead *[]func(docs []uint32, scores []float32)
}

// Ahead has tell shown each batch of documents, with their scores, before the Judge gets them. Call it during Bind.
func (l Leaf) Ahead(tell func(docs []uint32, scores []float32)) { *l.ahead = append(*l.ahead, tell) }

// MarkErratic says that the Judge may answer differently each time it gets a document. Call it during Bind.
func (l Leaf) MarkErratic() { l.leaf.erratic = true }

// Probe returns a document's score under the i-th of Custom.Also, and whether it matches.
func (l Leaf) Probe(i int, doc uint32) (float32, bool) {
	t := &l.also[i]
	if t.plain == nil {
		return probeOne(l.leaf, t.scorer, doc)
	}
	if windowOf(doc) != t.base {
		t.base, t.asked = windowOf(doc), 0
	}
	if t.asked++; t.asked < worthNarrowing {
		return probeOne(l.leaf, t.scorer, doc)
	}
	if t.asked == worthNarrowing {
		t.matches.Fill(l.Count() - t.base)
		t.plain.narrow(t.base, &t.matches)
	}
	ok := t.matches.Has(doc)
	return [2]float32{0, t.plain.score}[btoi(ok)], ok
}

// tried is one of Custom.Also in a segment. A plain one finds a window's matches once it is often asked about that.
type tried struct {
	scorer      scorer
	plain       *constant // nil unless it is that, and not costly
	base, asked uint32
	matches     kernel.Bits
}

func probeOne(l *leaf, s scorer, doc uint32) (float32, bool) {
	if s == nil {
		return 0, false
	}
	b := l.batches.take()
	defer l.batches.giveBack()
	b.docs[0] = doc
	s.probe(b.docs[:1], b.scores[:1])
	return max(b.scores[0], 0), b.scores[0] != miss
}

// A failure carries a caller's error up through the scorers, as a panic that guarded turns back into the error.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (q Custom) weigh(s *scope, boost float32) weight {
	if text := q.Description; text != "" && boost == 0 {
		q.Description = ""
		return s.remembered(q.weigh(s, 0), 0, nil, func() []byte { return descriptionOf('c', text) })
	}
	if boost == 0 && !q.Rejects {
		return q.Query.weigh(s, 0)
	}
	inner, also := q.Query.weigh(s, float32(btoi(q.NeedsScore))), weighAll(s, q.Also, 1, nil)
	return weightFunc(func(l *leaf) scorer {
		c := &custom{scorer: inner.scorer(l), leaf: l, boost: boost, rejects: q.Rejects, most: unbounded}
		if c.scorer == nil {
			return nil
		}
		bound := Leaf{Segment: l.Segment, leaf: l, ahead: &c.ahead}
		for _, w := range also {
			t := tried{scorer: w.scorer(l)}
			if plain, ok := t.scorer.(*constant); ok && !plain.estimate().costly {
				t.plain = plain
			}
			bound.also = append(bound.also, t)
		}
		judge, err := q.Bind(bound)
		if check(err); judge == nil {
			return nil
		}
		if q.Ceiling != nil && q.NeedsScore {
			if ceiling := q.Ceiling(bound) * rounding; ceiling > 0 && ceiling*float64(boost) < unbounded {
				c.ceiling, c.least = ceiling*float64(boost), max(0, q.Least/ceiling)
			}
		}
		if c.judge = judge; boost == 0 {
			return newConstant(l, c, 0)
		}
		if q.Most > 0 {
			c.most = min(q.Most*float64(boost)*rounding, unbounded)
		}
		if q.Lift != nil {
			c.setLift(q.Lift(bound)*rounding*float64(boost), q.NeedsScore)
		}
		if q.Rivals != nil && (c.ceiling > 0 || c.most < unbounded) && !c.scorer.estimate().costly {
			c.rivals = func(share float64) (string, kernel.Sieve) { return q.Rivals(bound, share) }
		}
		return c
	})
}

// rounding widens a bound by more than float32 arithmetic can be off.
const rounding = 1.00001

type custom struct {
	scorer
	leaf    *leaf
	judge   Judge
	ahead   []func(docs []uint32, scores []float32)
	boost   float32
	ceiling float64 // with the boost; zero if there is none
	lift    float64 // what may be added after it
	least   float64 // the query's score that a match needs
	most    float64
	rivals  func(share float64) (field string, sieve kernel.Sieve)
	rejects bool
}

func (c *custom) setLift(lift float64, onScore bool) {
	switch {
	case !(lift > 0 && lift < unbounded):
		c.ceiling = 0
	case onScore:
		c.lift = lift * float64(btoi(c.ceiling > 0))
	default:
		c.most = lift
	}
}

func (c *custom) estimate() estimate {
	if c.rejects {
		return estimate{most: c.scorer.estimate().most, costly: true}
	}
	return c.scorer.estimate()
}

func (c *custom) bound(base uint32) float64 {
	if c.ceiling > 0 {
		if inner := c.scorer.bound(base); inner != miss {
			return min(inner*c.ceiling+c.lift, unbounded)
		}
		return miss
	}
	if c.next(base) >= base+kernel.Window {
		return miss
	}
	return c.most
}

func (c *custom) narrow(base uint32, docs *kernel.Bits) {
	if c.least == 0 {
		if c.scorer.narrow(base, docs); c.rejects {
			c.leaf.narrowByProbing(c, base, docs)
		}
		return
	}
	b := c.leaf.batches.take()
	defer c.leaf.batches.giveBack()
	c.collectAll(base, docs, 0, b)
	*docs = kernel.Bits{}
	for _, doc := range b.docs[:b.n] {
		docs.Set(doc)
	}
}

func (c *custom) rescore(docs []uint32, scores []float32) {
	for _, tell := range c.ahead {
		tell(docs, scores)
	}
	for i, doc := range docs {
		if scores[i] == miss {
			continue
		}
		score, ok, err := c.judge(doc, scores[i])
		if check(err); ok && !(score >= 0) {
			check(apierr.IllegalArgument("a function gave the invalid score [%v]; a score must not be negative", score))
		}
		switch boosted := score * c.boost; {
		case !ok:
			scores[i] = miss
		case boosted > 0 && boosted < unbounded && score < unbounded:
			scores[i] = boosted
		default:
			scores[i] = max(0, min(min(score, unbounded)*c.boost, unbounded)) // and never -0, whose bits would sort wrongly
		}
	}
}

func (c *custom) probe(docs []uint32, scores []float32) {
	c.scorer.probe(docs, scores)
	c.rescore(docs, scores)
}

// keepRivals drops documents that cannot score as much as floor.
func (c *custom) keepRivals(base uint32, docs *kernel.Bits, floor float64) {
	const precise = 1e-30 // far below it, rounding is no longer in proportion
	most := c.most
	if c.ceiling > 0 {
		most = c.scorer.bound(base) * c.ceiling
	}
	if c.lift > 0 {
		floor, most = floor-most, c.lift
	}
	if min(floor, floor/float64(c.boost)) < precise || most <= 0 || docs.Empty() {
		return
	}
	field, sieve := c.rivals(min(1, floor/most))
	if column := numbers(c.leaf.Segment, field); column != nil {
		lacking := c.leaf.lacking(c.leaf.Field(field), base, docs)
		defer c.leaf.sets.giveBack()
		column.Sift(base, docs, &sieve)
		docs.Or(lacking)
	}
}

func (c *custom) collect(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	if c.rivals != nil && floor > 0 {
		mask = c.leaf.start(base, mask)
		defer c.leaf.sets.giveBack()
		c.scorer.narrow(base, mask)
		c.keepRivals(base, mask, floor)
	}
	c.collectAll(base, mask, floor, out)
}

// collectAll is collect for a mask that has been sifted.
func (c *custom) collectAll(base uint32, mask *kernel.Bits, floor float64, out *batch) {
	needed := c.least
	if c.ceiling > 0 {
		needed = max(needed, (floor-c.lift)/c.ceiling)
	}
	c.scorer.collect(base, mask, needed, out)
	out.prune(needed)
	c.rescore(out.docs[:out.n], out.scores[:out.n])
	out.prune(0)
}

// Rewrite is a query that is decided for each shard, from the terms that the shard holds.
type Rewrite func(s *Shard) (Query, error)

func (q Rewrite) resolve(s *scope) Query {
	resolved, err := q((*Shard)(s))
	check(err)
	return resolved
}

func (q Rewrite) weigh(s *scope, boost float32) weight { return q.resolve(s).weigh(s, boost) }

// A Shard answers questions about terms. It counts live documents only.
type Shard scope

// NewShard returns the Shard of some segments.
func NewShard(views []segment.View) *Shard { return &Shard{views: views} }

// Keeping lets Terms keep, on a shelf that may be nil, what makes it quicker. It returns s.
func (s *Shard) Keeping(shelf *cache.Shelf) *Shard {
	s.filters = shelf
	return s
}

// Docs returns how many documents have a term in the field.
func (s *Shard) Docs(field string) uint64 { return (*scope)(s).stats(field).docs }

// DocFreq returns how many documents hold a term.
func (s *Shard) DocFreq(field string, term []byte) uint64 {
	_, docFreq := (*scope)(s).lookup(field, term)
	return docFreq
}

// Terms yields the terms of a range in order, each once, with its document frequency. The caller may keep them.
func (s *Shard) Terms(r TermRange) iter.Seq2[[]byte, uint64] {
	return func(yield func([]byte, uint64) bool) {
		type viewWalk struct {
			*termWalk
			view  *segment.View
			field *segment.Field
		}
		var walks []viewWalk
		for i := range s.views {
			v := &s.views[i]
			if f := v.Field(r.Field); f != nil && f.Terms != nil {
				if w := (*scope)(s).walk(r, v, f); w.next() {
					walks = append(walks, viewWalk{w, v, f})
				}
			}
		}
		for len(walks) > 0 {
			least := walks[0].Term()
			for _, w := range walks[1:] {
				if string(w.Term()) < string(least) {
					least = w.Term()
				}
			}
			least = append([]byte{}, least...)
			docFreq, left := uint64(0), walks[:0]
			for _, w := range walks {
				if string(w.Term()) == string(least) {
					if docFreq += uint64(w.view.LiveDocFreq(w.field, w.Info())); !w.next() {
						continue
					}
				}
				left = append(left, w)
			}
			if walks = left; docFreq > 0 && !yield(least, docFreq) {
				return
			}
		}
	}
}
