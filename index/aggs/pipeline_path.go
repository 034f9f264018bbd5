package aggs

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A pathReader returns the number that a path leads to from a bucket: NaN for null, and not ok if there is nothing.
type pathReader func(p *piping, in *jsonx.Value) (value float64, ok bool)

// firstOfPath returns the aggregation with the longest name that a path starts with, and the rest of the path.
func firstOfPath(nodes []*node, path string) (first *node, rest string) {
	for _, n := range nodes {
		if after, ok := strings.CutPrefix(path, n.name); ok && (after == "" || strings.Contains(">.[", after[:1])) &&
			(first == nil || len(n.name) > len(first.name)) {
			first, rest = n, after
		}
	}
	return first, rest
}

func (n *node) children() []*node { return slices.Concat(n.subs, n.pipelines) }

// linkPath adds the reader of one of a pipeline's paths, which starts among its siblings.
func (n *node) linkPath(siblings []*node, path string) error {
	rest := path
	if n.step.beside != nil {
		var down []*node
		for len(down) == 0 || down[len(down)-1].isSingle() {
			next, after := firstOfPath(siblings, rest)
			if next == nil {
				return errInvalid("No aggregation found for path [%s]", path)
			}
			if !registry[next.typ].buckets || after == "" {
				return errInvalid("The first aggregation in buckets_path must be a multi-bucket aggregation for aggregation [%s], "+
					"and be followed by a value; found [%s]", n.name, path)
			}
			down, siblings, rest = append(down, next), next.children(), strings.TrimSuffix(after[1:], "]")
			if after[0] != '[' {
				rest = after[1:]
			}
		}
		n.step.over = func(p *piping, in *jsonx.Value) *jsonx.Value {
			for _, next := range down {
				in = in.Get(p.label(next))
			}
			return in
		}
	}
	read, err := resolvePath(siblings, rest)
	if err != nil {
		return err
	}
	counts := rest == "_count"
	n.step.readers = append(n.step.readers, func(p *piping, in *jsonx.Value) (float64, bool) {
		f, ok := read(p, in)
		switch finite := !math.IsNaN(f) && !math.IsInf(f, 0); {
		case !ok:
			return math.NaN(), false
		case finite && (counts || n.step.gaps == "keep_values" || in.GetInt64("doc_count") > 0):
			return f, true
		case n.step.gaps == "insert_zeros":
			return 0, true
		}
		return math.NaN(), true
	})
	return nil
}

func numberAt(v *jsonx.Value, keys ...string) (float64, bool) {
	if v == nil {
		return 0, false
	}
	if member := v.Get(keys...); member != nil {
		if f, err := strconv.ParseFloat(string(member.MarshalTo(make([]byte, 0, 32))), 64); err == nil {
			return f, true
		}
	}
	return math.NaN(), true
}

func resolvePath(nodes []*node, path string) (pathReader, error) {
	if member := map[string]string{"_count": "doc_count", "_key": "key"}[path]; member != "" {
		return func(_ *piping, in *jsonx.Value) (float64, bool) {
			f, ok := numberAt(in, member)
			if ok && math.IsNaN(f) {
				check(apierr.IllegalArgument("buckets_path must reference a number, but [%s] is not one", path))
			}
			return f, ok
		}, nil
	}
	n, rest := firstOfPath(nodes, path)
	if n == nil {
		return nil, errInvalid("No aggregation found for path [%s]", path)
	}
	n.step.read = true
	var chosen *string // the key of one of n's buckets
	if quoted, after, ok := strings.Cut(rest, "']"); ok && n.hasBuckets() && strings.HasPrefix(quoted, "['") {
		chosen, rest = new(quoted[2:]), after
	}
	name := rest[min(1, len(rest)):]
	if strings.HasPrefix(rest, "[") {
		name = strings.Trim(name, "]'")
	}
	var inner pathReader
	var err error
	switch {
	case chosen != nil || n.isSingle():
		if name == "" || name == "doc_count" {
			name = "_count"
		}
		inner, err = resolvePath(n.children(), name)
	case n.hasBuckets() && name == "_bucket_count":
		inner = func(_ *piping, in *jsonx.Value) (float64, bool) { return float64(len(itemsOf(in))), in != nil }
	default:
		if inner = metricReader(n, name); inner == nil {
			err = apierr.IllegalArgument("buckets_path must reference either a number value or a single value numeric metric "+
				"aggregation, but [%s] at aggregation [%s] is neither", path, n.name)
		}
	}
	return func(p *piping, in *jsonx.Value) (float64, bool) {
		if in = in.Get(p.label(n)); chosen == nil {
			return inner(p, in)
		}
		for _, b := range itemsOf(in) {
			if b.key() == *chosen {
				return inner(p, b.Value)
			}
		}
		return 0, false
	}, err
}

// metricReader reads the named number of a metric or a pipeline, or its only one. It returns nil if there is none.
func metricReader(n *node, name string) pathReader {
	keys := []string{name}
	_, spreads := spreadFigure(summary{}, 0, 0, name)
	switch typ := strings.TrimSuffix(n.typ, "_bucket"); {
	case typ == "scripted_metric":
		keys = strings.Split(cmp.Or(name, "value"), ".")
	case n.kind != nil && measureOf(n, name) == nil, n.kind == nil && n.step.typedName == "":
		return nil
	case typ == "top_metrics":
		keys = []string{"top", "0", "metrics", cmp.Or(name, n.kind.(*topMetrics).sources[0].field)}
	case strings.HasPrefix(typ, "percentile"):
		return percentileReader(name)
	case typ == "stats" && statisticOf(name) < 0, typ == "extended_stats" && !spreads:
		return nil
	case strings.HasPrefix(name, "std_upper"), strings.HasPrefix(name, "std_lower"):
		keys = []string{"std_deviation_bounds", name[len("std_"):]}
	case name == "":
		keys[0] = "value"
	case n.kind == nil && !strings.HasSuffix(typ, "stats") && name != "value" && name != "normalized_value":
		return nil
	}
	return func(_ *piping, in *jsonx.Value) (float64, bool) { return numberAt(in, keys...) }
}

func percentileReader(name string) pathReader {
	percent, _ := strconv.ParseFloat(name, 64)
	member := string(appendDouble(nil, percent))
	return func(_ *piping, in *jsonx.Value) (f float64, ok bool) {
		in.GetObject("values").Visit(func(key []byte, v *jsonx.Value) {
			if !ok && (name == "" || string(key) == member) {
				f, ok = numberAt(v)
			}
		})
		for _, v := range in.GetArray("values") {
			if name == "" || v.GetFloat64("key") == percent {
				return numberAt(v, "value")
			}
		}
		if !ok && in != nil {
			check(apierr.IllegalArgument("buckets_path asks for the percentile [%s], which its aggregation does not list", name))
		}
		return f, ok
	}
}
