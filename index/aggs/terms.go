package aggs

import (
	"slices"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerBuckets("terms", parseTerms) }

// terms makes a bucket of each value, and keeps the best.
type terms struct {
	*node
	source                  *source
	order                   order
	filter                  *termFilter
	size, shardSize         int
	minCount, shardMinCount int
	showErrors              bool
	exact                   bool // see terms_proof.go
	screens                 bool // a search's only shard leaves out the keys below minCount, which could crowd out the rest
}

func parseTerms(r *Request, n *node, o *jsonx.Object) kind {
	t := r.parseRanking(n, o)
	t.source, t.filter = r.parseSource(n.typ, o, needsKeys), parseTermFilter(o)
	return t
}

// parseRanking reads the options that say which buckets to keep.
func (r *Request) parseRanking(n *node, o *jsonx.Object) *terms {
	t := &terms{
		node: n, order: parseOrder(n, o, criterion{by: byCount, desc: true}),
		size: atLeast(o, n, "size", 1, 10), minCount: atLeast(o, n, "min_doc_count", 0, 1),
		showErrors: o.Bool("show_term_doc_count_error", false),
	}
	spare := t.size/2 + 10
	if t.order[0].by == byKey {
		spare = 0
	}
	if t.shardSize = t.size + spare; o.Value("shard_size") != nil {
		t.shardSize = max(t.size, atLeast(o, n, "shard_size", 1, 1))
	}
	t.shardMinCount = min(t.minCount, atLeast(o, n, "shard_min_doc_count", 0, 0))
	if o.Value("shard_size") == nil && t.shardMinCount == 0 {
		t.screens = t.minCount > 1 && !t.order.mostFirst()
		t.exact = t.order[0].by == byCount || t.order[0].by == byKey && t.screens
	}
	r.provable = r.provable || t.exact
	// These two choose between ways to the same answer.
	o.Choice("execution_hint", "global_ordinals", "map")
	o.Choice("collect_mode", "breadth_first", "depth_first")
	return t
}

func (t *terms) bind(c *Collector) (pass, error) {
	source, accepts, err := t.bindSource(c)
	if err != nil {
		return nil, err
	}
	return t.bindKeys(c, accepts, func(s *scope) *keyer { return source.open(s).distinctValues() })
}

// bindSource also returns the test of include and exclude, which may be nil.
func (t *terms) bindSource(c *Collector) (source *boundSource, accepts func(key) bool, err error) {
	if source, err = t.source.bind(c); err == nil {
		accepts, err = t.filter.bind(t.name, source, c.Now)
	}
	return source, accepts, err
}

// bindKeys returns the pass that keeps the best of a keyer's keys. accepts may be nil.
func (t *terms) bindKeys(c *Collector, accepts func(key) bool, keys func(*scope) *keyer) (pass, error) {
	subs, err := c.bind(t.subs)
	if err != nil {
		return nil, err
	}
	gauges, err := t.order.bindGauges(c, subs)
	return func(s *scope) []result {
		run := &termsRun{terms: t, scope: s, subs: subs, gauges: gauges}
		if s.whole != nil {
			run.terms = t.unranked()
		}
		run.open(keys, accepts)
		return run.collect()
	}, err
}

func (t *terms) typedName(w *writer) string {
	switch l := &w.layouts[t.source.id]; {
	case l.holdsTerms() || !l.Known:
		return "sterms"
	case l.Type == mapping.Double:
		return "dterms"
	case l.Type == mapping.UnsignedLong:
		return "ulterms"
	}
	return "lterms"
}

func (t *terms) write(w *writer, parts []*result) error {
	l := &w.layouts[t.source.id]
	for _, p := range parts {
		for i := range p.Buckets {
			p.Buckets[i].Key = l.widen(p.Buckets[i].Key)
		}
	}
	return t.writeBuckets(w, parts, func(k key) { w.termKey(l, k) })
}

func (w *writer) termKey(l *layout, k key) {
	if w.value("key", l, k); l.formatted() {
		w.string("key_as_string", w.format(l, k))
	}
}

func (t *terms) writeBuckets(w *writer, parts []*result, writeKey func(key)) error {
	var other, bound int64
	for _, p := range parts {
		switch other += p.Other; {
		case !t.exact || t.emptyFirst():
		case p.Other == 0:
			p.Error = 0
		case t.order[0].by == byKey && w.Proof != nil: // a later key may have to take the place of one with too few documents
			p.Error = -1
		}
		if bound += p.Error; p.Error < 0 || bound < p.Error {
			bound = -1
		}
		for i := range p.Buckets {
			p.Buckets[i].unsent = p.Error
		}
	}
	buckets := mergeBuckets(parts, compareKeys)
	for i := range buckets {
		buckets[i].weigh(bound, len(t.subs))
	}
	t.order.sort(buckets)
	// One part has its most frequent keys right.
	proven := t.exact && w.Proof != nil && (len(parts) > 1 || !t.order.mostFirst()) && t.prove(w.Proof, buckets, bound, max(len(parts), 1))
	buckets = slices.DeleteFunc(buckets, func(b merged) bool { return b.count < int64(t.minCount) })
	for ; len(buckets) > t.size; buckets = buckets[:len(buckets)-1] {
		other += buckets[len(buckets)-1].count
	}
	if err := w.addBuckets(len(buckets)); err != nil {
		return err
	}
	if proven = proven || len(parts) == 1 && t.exact && w.Proof == nil; proven || len(parts) == 1 && bound > 0 {
		bound = 0
	}
	w.integer("doc_count_error_upper_bound", bound)
	w.integer("sum_other_doc_count", other)
	end := w.openBuckets(false)
	for _, b := range buckets {
		w.openItem()
		writeKey(*b.key)
		w.integer("doc_count", b.count)
		if t.showErrors {
			if proven {
				b.slack = 0
			}
			w.integer("doc_count_error_upper_bound", min(b.slack, bound))
		}
		if err := w.closeBucket(t.subs, b.parts); err != nil {
			return err
		}
	}
	w.raw(end)
	return nil
}

// emptyFirst reports whether the best buckets are those without documents.
func (t *terms) emptyFirst() bool {
	return t.minCount == 0 && t.order[0].by == byCount && !t.order[0].desc
}

// leastWanted returns how many documents a key needs on a shard to count at all.
func (t *terms) leastWanted(only bool) int64 {
	if only && t.screens {
		return int64(t.minCount)
	}
	return 0
}

// weigh works out a bucket's slack, given the sum of the shards' errors, and sets aside the parts that are bare counts.
func (b *merged) weigh(bound int64, subs int) {
	b.slack = bound
	for _, part := range b.parts {
		if b.bare = b.bare || len(part.Subs) < subs; bound > 0 {
			b.slack -= part.unsent
		}
	}
	if b.bare {
		b.parts = slices.DeleteFunc(b.parts, func(part *bucket) bool { return len(part.Subs) < subs })
	}
}
