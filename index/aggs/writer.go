package aggs

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/cache"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A Style is how a search wants its answer written.
type Style struct {
	TypedKeys  bool         // each name is prefixed by its aggregation's type
	TotalAsInt bool         // a total of hits is a bare number
	MaxBuckets int          // the default if zero
	Taint      *cache.Taint // for the scripts of pipelines; may be nil
	Proof      *Proof       // told what terms aggregations lack to be exact; may be nil
}

// A writer merges the shards' results from the top down, as it writes the answer.
type writer struct {
	out     []byte
	start   int // where out began
	text    []byte
	layouts []layout
	Style
	buckets int
	stack   []*result
	stored  script.Store
}

// AppendJSON merges the shards' partials, which it uses up, and appends the value of the answer's "aggregations" key.
func (r *Request) AppendJSON(dst []byte, parts []*Partial, style Style) (out []byte, err error) {
	defer catch(&err)
	if len(parts) == 0 {
		nothing, err := r.emptyPartial()
		if err != nil {
			return nil, err
		}
		parts = []*Partial{nothing}
	}
	w := &writer{out: append(dst, '{'), start: len(dst), layouts: make([]layout, len(r.sources)), Style: style}
	w.MaxBuckets, w.stored = cmp.Or(w.MaxBuckets, MaxBuckets), parts[0].stored
	for _, s := range r.sources {
		if w.layouts[s.id], err = mergeLayouts(s, parts); err != nil {
			return nil, err
		}
	}
	roots := make([]*bucket, len(parts))
	for i, p := range parts {
		roots[i] = &bucket{Subs: p.results}
	}
	if err := w.closeBucket(r.nodes, roots); err != nil {
		return nil, err
	}
	if r.piped {
		return r.runPipelines(w)
	}
	return w.out, nil
}

func (r *Request) emptyPartial() (*Partial, error) {
	unmapped, err := mapping.Parse(nil, mapping.Settings{})
	if err != nil {
		return nil, err
	}
	c, err := r.Collect(context.Background(), Shard{Mapping: unmapped, Now: time.Now(), Query: match.All{}})
	if err != nil {
		return nil, err
	}
	return c.Finish()
}

// closeBucket writes the aggregations within a bucket, given what each shard has for it, and ends its object.
func (w *writer) closeBucket(nodes []*node, parts []*bucket) error {
	err := w.aggregations(nodes, parts)
	w.raw("}")
	return err
}

func (w *writer) aggregations(nodes []*node, parts []*bucket) error {
	for i, n := range nodes {
		w.userKey(w.label(n))
		w.raw("{")
		if n.meta != nil {
			w.out = append(append(w.out, `"meta":`...), n.meta...)
		}
		depth := len(w.stack)
		w.stack = appendSubs(w.stack, parts, i)
		if err := n.kind.write(w, w.stack[depth:]); err != nil {
			return err
		}
		w.stack = w.stack[:depth]
		w.raw("}")
		if len(w.out)-w.start > maxBytes() {
			return errTooLarge()
		}
	}
	return nil
}

// label returns an aggregation's key in the answer.
func (w *writer) label(n *node) string {
	switch {
	case !w.TypedKeys:
		return n.name
	case n.kind == nil:
		return n.step.typedName + "#" + n.name
	}
	return n.kind.typedName(w) + "#" + n.name
}

// appendSubs appends each bucket's result for its i-th sub-aggregation.
func appendSubs(dst []*result, parts []*bucket, i int) []*result {
	for _, b := range parts {
		dst = append(dst, &b.Subs[i])
	}
	return dst
}

func (w *writer) addBuckets(n int) error {
	if w.buckets += n; w.buckets > w.MaxBuckets {
		return errTooManyBuckets(w.MaxBuckets)
	}
	return nil
}

func (w *writer) raw(text string) { w.out = append(w.out, text...) }

// key starts a member whose name needs no escaping.
func (w *writer) key(name string) {
	w.out = append(append(append(jsonx.Comma(w.out), '"'), name...), '"', ':')
}

// userKey starts a member whose name is from the request.
func (w *writer) userKey(name string) { w.out = jsonx.Key(w.out, name) }

func (w *writer) integer(name string, n int64) {
	w.key(name)
	w.out = strconv.AppendInt(w.out, n, 10)
}

func (w *writer) string(name string, text []byte) {
	w.key(name)
	w.out = jsonx.AppendString(w.out, text)
}

// openBuckets starts the list of buckets, or their object if keyed, and returns what ends it.
func (w *writer) openBuckets(keyed bool) (end string) {
	w.key("buckets")
	if keyed {
		w.raw("{")
		return "}"
	}
	w.raw("[")
	return "]"
}

// list writes n's buckets. open starts the i-th one's object, and writes what comes before its count.
func (w *writer) list(n *node, buckets []merged, keyed bool, open func(i int)) error {
	if err := w.addBuckets(len(buckets)); err != nil {
		return err
	}
	end := w.openBuckets(keyed)
	for i, b := range buckets {
		open(i)
		w.integer("doc_count", b.count)
		if err := w.closeBucket(n.subs, b.parts); err != nil {
			return err
		}
	}
	w.raw(end)
	return nil
}

// listed is list for so many buckets that the request names, whose keys are their places.
func (w *writer) listed(n *node, parts []*result, count int, keyed bool, open func(i int)) error {
	return w.list(n, append(mergeBuckets(parts, compareKeys), make([]merged, count)...)[:count], keyed, open)
}

// openItem starts an object in a list.
func (w *writer) openItem() { w.out = append(jsonx.Comma(w.out), '{') }

// openNamed starts an object in a list, or under the name if keyed.
func (w *writer) openNamed(keyed bool, name []byte) {
	if keyed {
		w.out = append(jsonx.Key(w.out, name), '{')
	} else {
		w.openItem()
	}
}

// format returns a key as text, which is valid until the next call.
func (w *writer) format(l *layout, k key) []byte {
	w.text = l.appendText(w.text[:0], k)
	return w.text
}

// value writes a member whose value is a key.
func (w *writer) value(name string, l *layout, k key) {
	w.key(name)
	w.scalar(l, k)
}

// scalar writes a term as a string, a number as a number, and an absent key as null.
func (w *writer) scalar(l *layout, k key) {
	switch k.Kind {
	case integerKey:
		w.out = strconv.AppendInt(w.out, k.Num, 10)
	case unsignedKey:
		w.out = strconv.AppendUint(w.out, k.unsigned(), 10)
	case fractionKey:
		if n := int64(k.Real); math.Abs(k.Real) < 1e15 && n != 0 && float64(n) == k.Real {
			w.out = append(strconv.AppendInt(w.out, n, 10), ".0"...)
		} else {
			w.out = jsonx.AppendFloat(w.out, k.Real, 64)
		}
	case termKey:
		w.out = jsonx.AppendString(w.out, w.format(l, k))
	default:
		w.raw("null")
	}
}

// metric writes a number and, if the layout has a format, the same as a string. NaN is null.
func (w *writer) metric(name string, l *layout, f float64) {
	if math.IsNaN(f) {
		w.value(name, l, key{})
		return
	}
	w.value(name, l, fraction(f))
	if l.formatted() {
		w.string(name+"_as_string", w.format(l, fraction(f)))
	}
}

// A merged bucket is one key's buckets from all the shards that have it.
type merged struct {
	key      *key
	count    int64
	parts    []*bucket
	measures []float64 // of the sub-aggregations that order it
	slack    int64     // the most documents that the shards which left it out can have for it, or -1
	bare     bool      // some shard sent no sub-aggregations for it
}

// mergeBuckets joins the buckets whose keys are equal, and returns them in the order of their keys.
func mergeBuckets(parts []*result, compare func(a, b *key) int) []merged {
	n := 0
	for _, p := range parts {
		n += len(p.Buckets)
	}
	all := make([]*bucket, 0, n)
	for _, p := range parts {
		for i := range p.Buckets {
			all = append(all, &p.Buckets[i])
		}
	}
	slices.SortFunc(all, func(a, b *bucket) int { return compare(&a.Key, &b.Key) })
	joined := make([]merged, 0, n/max(1, len(parts)))
	for len(all) > 0 {
		m, n := merged{key: &all[0].Key, count: all[0].Count}, 1
		for ; n < len(all) && compare(m.key, &all[n].Key) == 0; n++ {
			m.count += all[n].Count
		}
		m.parts, all = all[:n], all[n:]
		joined = append(joined, m)
	}
	return joined
}

// widen returns a key in the merged layout's type: an integer becomes a fraction if another index has those.
func (l *layout) widen(k key) key {
	if l.Type == mapping.Double && (k.Kind == integerKey || k.Kind == unsignedKey) {
		return fraction(k.float())
	}
	return k
}
