package match

import (
	"cmp"
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
)

func weighAll(s *scope, queries []Query, boost float32, into []weight) []weight {
	for _, q := range queries {
		into = append(into, q.weigh(s, boost))
	}
	return into
}

// scorers returns the scorers of the weights that can match in the leaf.
func scorers(l *leaf, weights []weight) []clause {
	clauses := make([]clause, 0, len(weights))
	for _, w := range weights {
		if s := w.scorer(l); s != nil {
			clauses = append(clauses, clause{scorer: s, est: s.estimate(), cursor: cursorOf(s)})
		}
	}
	return clauses
}

func (q Bool) weigh(s *scope, boost float32) weight {
	if core, ok := q.hintedCore(); ok && boost > 0 {
		return weighHinted(s, core, q.Should, boost)
	}
	clauses := q.weighClauses(s, boost)
	return weightFunc(func(l *leaf) scorer {
		if b := clauses(l); b != nil {
			return b.simplify(boost > 0)
		}
		return nil
	})
}

// weighClauses returns what makes q's boolean for a leaf, or nil if it cannot match there.
func (q Bool) weighClauses(s *scope, boost float32) func(*leaf) *boolean {
	required := weighAll(s, q.Filter, 0, weighAll(s, q.Must, boost, nil))
	minShould := max(q.MinShould, btoi(len(required) == 0))
	var optional []weight
	if boost > 0 || minShould > 0 {
		optional = weighAll(s, q.Should, boost, nil)
	}
	excluded := weighAll(s, q.MustNot, 0, nil)
	return func(l *leaf) *boolean {
		b := &boolean{leaf: l, minShould: minShould, required: scorers(l, required)}
		if len(b.required) < len(required) {
			return nil
		}
		if b.optional = scorers(l, optional); len(b.optional) < minShould {
			return nil
		}
		b.excluded = scorers(l, excluded)
		return b
	}
}

type clause struct {
	scorer
	est    estimate
	cursor *cursor // if the clause is a single term
	limit  float64 // its bound in the current window
	hint   bool    // it is optional, and does not count towards minShould
}

// boolean matches what all required, at least minShould optional and no excluded clauses match, and sums their scores.
// Sums are taken at 64 bits, where the order of a few float32s makes no difference.
type boolean struct {
	leaf                         *leaf
	required, optional, excluded []clause // required goes from the cheapest to the dearest
	minShould                    int

	planned bool // the clauses' limits, and total, are those of the window at base
	base    uint32
	total   float64
	crowded bool // the last window had many candidates
	steps   []step
	order   []*clause
}

func (b *boolean) simplify(scoring bool) scorer {
	if len(b.optional) == b.minShould {
		b.required, b.optional, b.minShould = append(b.required, b.optional...), nil, 0
	}
	if len(b.required) == 1 && len(b.optional)+len(b.excluded) == 0 {
		return b.required[0].scorer
	}
	slices.SortFunc(b.required, func(x, y clause) int {
		return cmp.Or(btoi(x.est.costly)-btoi(y.est.costly), cmp.Compare(x.est.most, y.est.most))
	})
	if !scoring {
		return newConstant(b.leaf, b, 0)
	}
	sum := 0.0
	for _, c := range b.required {
		fixed, ok := c.scorer.(*constant)
		if !ok {
			return b.specialise()
		}
		sum += float64(fixed.score)
	}
	if len(b.optional) > 0 {
		return b.specialise()
	}
	return newConstant(b.leaf, b, float32(sum))
}

// specialise returns the scorer that suits the boolean's shape.
func (b *boolean) specialise() scorer {
	if s := b.steer(); s != nil {
		return s
	}
	if len(b.required) == 0 && len(b.optional) >= wideClauses && !b.estimate().costly {
		return wide{b}
	}
	return b
}

// wide is a union of many clauses, such as a fuzzy word's. It lists their matches, rather than ask each about each document.
type wide struct{ *boolean }

const wideClauses = 6

func (w wide) probe(docs []uint32, scores []float32) {
	const worthListing = 8
	if len(docs) < worthListing {
		w.boolean.probe(docs, scores)
		return
	}
	asked, b := w.leaf.empty(), w.leaf.batches.take()
	defer w.leaf.sets.giveBack()
	defer w.leaf.batches.giveBack()
	for _, doc := range docs {
		asked.Set(doc)
	}
	w.collect(windowOf(docs[0]), asked, 0, b)
	scatter(docs, scores, b.docs[:b.n], b.scores[:])
}

// unionEstimate describes the documents that any of the clauses matches.
func unionEstimate(clauses []clause, docs uint32) estimate {
	e := estimate{instant: true}
	for _, c := range clauses {
		e.least, e.most = max(e.least, c.est.least), min(docs, e.most+c.est.most)
		e.instant, e.costly = e.instant && c.est.instant, e.costly || c.est.costly
	}
	return e
}

func (b *boolean) estimate() estimate {
	docs := b.leaf.Count()
	e, excluded := estimate{least: docs, most: docs, instant: true}, unionEstimate(b.excluded, docs)
	intersect := func(o estimate) {
		e.least, e.most = e.least-min(e.least, docs-o.least), min(e.most, o.most)
		e.instant, e.costly = e.instant && o.instant, e.costly || o.costly
	}
	intersect(estimate{least: docs - excluded.most, most: docs - excluded.least, instant: excluded.instant, costly: excluded.costly})
	for _, c := range b.required {
		intersect(c.est)
	}
	if b.minShould > 0 {
		union := unionEstimate(b.optional, docs)
		union.least *= uint32(btoi(b.minShould == 1))
		intersect(union)
	}
	return e
}

func nextOfAny(clauses []clause, doc uint32) uint32 {
	first := uint32(kernel.End)
	for i := range clauses {
		if first = min(first, clauses[i].next(doc)); windowOf(first) == windowOf(doc) {
			return doc // callers skip whole windows only
		}
	}
	return first
}

func (b *boolean) next(doc uint32) uint32 {
	for i := range b.required {
		if doc = b.required[i].next(doc); doc >= b.leaf.Count() {
			return kernel.End
		}
	}
	if b.minShould > 0 {
		return nextOfAny(b.optional, doc)
	}
	return doc
}

// addMatches adds to set the clause's matches among docs, and maybe its other matches in the window.
func (l *leaf) addMatches(c *clause, base uint32, docs, set *kernel.Bits) {
	if c.cursor != nil {
		c.cursor.addTo(base, set)
		return
	}
	own := l.start(base, docs)
	if own.AndNot(set); !own.Empty() {
		c.narrow(base, own)
		set.Or(own)
	}
	l.sets.giveBack()
}

// narrowByAny keeps the documents that some clause matches, or else those that none does.
func (l *leaf) narrowByAny(clauses []clause, base uint32, docs *kernel.Bits, keep bool) {
	union := l.empty()
	for i := range clauses {
		l.addMatches(&clauses[i], base, docs, union)
	}
	if keep {
		docs.And(union)
	} else {
		docs.AndNot(union)
	}
	l.sets.giveBack()
}

func (b *boolean) narrow(base uint32, docs *kernel.Bits) {
	for i := range b.required {
		if b.required[i].narrow(base, docs); docs.Empty() {
			return
		}
	}
	if b.minShould == 1 {
		b.leaf.narrowByAny(b.optional, base, docs, true)
	} else if b.minShould > 1 {
		b.narrowByCount(base, docs)
	}
	if len(b.excluded) > 0 {
		b.leaf.narrowByAny(b.excluded, base, docs, false)
	}
}

// narrowByCount counts the optional clauses that match each document, in binary, with a set for each digit. The
// counters start minShould short of a power of two, so a carry out of the top digit marks a match.
func (b *boolean) narrowByCount(base uint32, docs *kernel.Bits) {
	l := b.leaf
	defer func(used int) { l.sets.used = used }(l.sets.used)
	digits := make([]*kernel.Bits, 0, 32)
	for 1<<len(digits) < b.minShould {
		digit := l.empty()
		if -b.minShould>>len(digits)&1 == 1 {
			digit.Fill(kernel.Window)
		}
		digits = append(digits, digit)
	}
	enough, carry := l.empty(), l.sets.take()
	for i := range b.optional {
		*carry = kernel.Bits{}
		l.addMatches(&b.optional[i], base, docs, carry)
		for _, digit := range digits {
			for w := range digit {
				digit[w], carry[w] = digit[w]^carry[w], digit[w]&carry[w]
			}
		}
		enough.Or(carry)
	}
	docs.And(enough)
}
