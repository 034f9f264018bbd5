package aggs

import (
	"slices"
	"strconv"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { registerBuckets("composite", parseComposite) }

// maxSources bounds a composite's sources, as the depth of JSON bounds the nesting of other aggregations.
const maxSources = 100

// composite pages through the combinations of several sources' values in order.
type composite struct {
	*node
	size  int
	parts []*compositePart
	paged bool // it has an "after"
}

type compositePart struct {
	name          string
	source        *source
	ruler         ruler // nil for terms
	desc          bool
	missingBucket bool
	missingLast   bool
	after         *bound // nil for null
}

func parseComposite(r *Request, n *node, o *jsonx.Object) kind {
	a := &composite{node: n, size: atLeast(o, n, "size", 1, 10)}
	items, above := jsonx.List(o.Value("sources")), n.parent
	for above != nil && slices.Contains([]string{"filter", "nested", "reverse_nested"}, above.typ) {
		above = above.parent
	}
	switch {
	case above != nil:
		o.Fail(apierr.IllegalArgument("[composite] aggregation cannot be used with a parent aggregation of type: [%s]", above.typ))

	case o.Value("sources") == nil:
		o.Fail(apierr.IllegalArgument("Required [sources]"))
	case len(items) == 0:
		badOption(o, "Composite [sources] cannot be null or empty")
	case len(items) > maxSources:
		badOption(o, "Composite [sources] cannot number more than [%d]", maxSources)
		return a
	}
	for _, item := range items {
		name, definition := onlyMember(o, "sources", item)
		if slices.ContainsFunc(a.parts, func(p *compositePart) bool { return p.name == name }) {
			badOption(o, "Composite source names must be unique, found duplicates: [%s]", name)
		}
		typ, body := onlyMember(o, name, definition)
		options := newOptions(typ, body)
		a.parts = append(a.parts, parseCompositePart(r, name, typ, options))
		o.Fail(options.Finish())
	}
	if v := o.Value("after"); v != nil {
		a.paged = true
		o.Fail(a.parseAfter(v))
	}
	return a
}

func onlyMember(o *jsonx.Object, place string, v *jsonx.Value) (name string, value *jsonx.Value) {
	members := newOptions(place, v)
	for name, value = range members.Rest() {
		break
	}
	if o.Fail(members.Finish()); value == nil {
		badOption(o, "[%s] must have exactly one member", place)
	}
	return name, value
}

func parseCompositePart(r *Request, name, typ string, o *jsonx.Object) *compositePart {
	p := &compositePart{name: name}
	switch typ {
	case "terms":
		p.source = r.parseSource(typ, o, needsKeys|noMissing)
	case "histogram":
		p.source, p.ruler = r.parseSource(typ, o, needsNumbers|noMissing), parseNumberRuler(o)
	case "date_histogram":
		p.source = r.parseSource(typ, o, needsNumbers|needsDates|needsZone|noMissing)
		p.ruler = parseDateRuler(o, p.source.zone)
	default:
		o.Fail(apierr.Parsing("invalid source type: [%s] in [%s]; it must be terms, histogram or date_histogram", typ, name))
		return p
	}
	p.desc, p.missingBucket = o.Choice("order", "asc", "desc") == "desc", o.Bool("missing_bucket", false)
	place := o.Choice("missing_order", "default", "first", "last")
	if place != "default" && !p.missingBucket {
		badOption(o, "missing_order can only be set if missing_bucket is true")
	}
	p.missingLast = place == "last" || place == "default" && p.desc
	return p
}

func (a *composite) parseAfter(v *jsonx.Value) error {
	o := newOptions("after", v)
	for _, p := range a.parts {
		switch p.after = parseBound(o, p.name); {
		case v.Get(p.name) == nil:
			o.Fail(apierr.IllegalArgument("Missing value for [after.%s]", p.name))
		case p.after == nil && !p.missingBucket:
			o.Fail(apierr.IllegalArgument("Invalid value for [after.%s], expected comparable, got [null]", p.name))
		}
	}
	return o.Finish()
}

// A boundPart is a compositePart on one shard.
type boundPart struct {
	*compositePart
	values   *boundSource
	afterKey key
}

func (a *composite) bind(c *Collector) (pass, error) {
	if a.size > c.MaxBuckets {
		return nil, errTooManyBuckets(c.MaxBuckets)
	}
	parts := make([]boundPart, len(a.parts))
	for i, p := range a.parts {
		source, err := p.source.bind(c)
		if err != nil {
			return nil, err
		}
		parts[i] = boundPart{compositePart: p, values: source}
		if p.after != nil {
			if parts[i].afterKey, err = p.parseAfter(source, c); err != nil {
				return nil, err
			}
		}
	}
	subs, err := c.bind(a.subs)
	return func(s *scope) []result { return []result{{Buckets: a.collect(s, parts, subs)}} }, err
}

func (p *compositePart) parseAfter(source *boundSource, c *Collector) (key, error) {
	_, numbers := p.ruler.(numberRuler)
	switch text := p.after.text; {
	case !source.Known: // every document here lacks a value, so any will do
		return key{Kind: termKey}, nil
	case numbers && (p.after.number || source.Type != mapping.Date):
		f, err := parseFloat(text)
		return fraction(f), err
	case source.Type == mapping.Date && (p.after.number || p.source.format == ""):
		if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
			return integer(millis), nil
		}
	}
	return source.parseKey(p.after.text, c.Now)
}

func (a *composite) compare(x, y *key) int {
	for i, p := range a.parts {
		m, n := &x.Tuple[i], &y.Tuple[i]
		var sign int
		switch {
		case m.Kind != absentKey && n.Kind != absentKey:
			if sign = compareKeys(m, n); p.desc {
				sign = -sign
			}
		case m.Kind == n.Kind:
		case (m.Kind == absentKey) == p.missingLast:
			sign = 1
		default:
			sign = -1
		}
		if sign != 0 {
			return sign
		}
	}
	return 0
}

func (a *composite) typedName(*writer) string { return a.typ }

func (a *composite) write(w *writer, parts []*result) error {
	buckets := mergeBuckets(parts, a.compare)
	buckets = buckets[:min(len(buckets), a.size)]
	if err := w.addBuckets(len(buckets)); err != nil {
		return err
	}
	if len(buckets) > 0 {
		a.writeKey(w, "after_key", buckets[len(buckets)-1].key)
	}
	end := w.openBuckets(false)
	for _, b := range buckets {
		w.openItem()
		a.writeKey(w, "key", b.key)
		w.integer("doc_count", b.count)
		if err := w.closeBucket(a.subs, b.parts); err != nil {
			return err
		}
	}
	w.raw(end)
	return nil
}

func (a *composite) writeKey(w *writer, name string, tuple *key) {
	w.key(name)
	w.raw("{")
	for i, p := range a.parts {
		w.userKey(p.name)
		switch l, k := &w.layouts[p.source.id], tuple.Tuple[i]; {
		case k.Kind != absentKey && p.source.format != "" && l.formatted():
			w.out = jsonx.AppendString(w.out, w.format(l, k))
		case k.Kind == absentKey || p.ruler != nil:
			w.scalar(l, k)
		case l.Type == mapping.Boolean:
			w.out = strconv.AppendBool(w.out, k.Num != 0)
		default:
			w.scalar(l, l.widen(k))
		}
	}
	w.raw("}")
}
