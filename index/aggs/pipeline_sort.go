package aggs

import (
	"cmp"
	"math"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { pipelineRegistry["bucket_sort"] = parseBucketSort }

func parseBucketSort(_ *Request, n *node, o *jsonx.Object) step {
	var desc []bool
	for _, v := range jsonx.List(o.Value("sort")) {
		path, direction := string(v.GetStringBytes()), "asc"
		if v.Type() != fastjson.TypeString {
			var how *jsonx.Value
			path, how = onlyMember(o, "sort", v)
			options, member := newOptions("sort", how), "order"
			if how != nil && how.Type() == fastjson.TypeString {
				options, member = newOptions("sort", v), path
			}
			direction = options.Choice(member, "asc", "desc")
			o.Fail(options.Finish())
		}
		n.paths, desc = append(n.paths, path), append(desc, direction == "desc")
	}
	from, size := atLeast(o, n, "from", 0, 0), atLeast(o, n, "size", 1, math.MaxInt32)
	if len(desc) == 0 && from == 0 && o.Value("size") == nil {
		o.Fail(errInvalid("[%s] is configured to perform nothing. Please set either of [sort, size, from] to use bucket_sort", n.name))
	}
	return step{gaps: parseGaps(o), across: func(p *piping, buckets []item) ([]item, error) {
		if len(desc) > 0 {
			buckets = sortItems(p, n, buckets, desc)
		}
		return buckets[min(from, len(buckets)):min(from+size, len(buckets))], nil
	}}
}

// sortItems puts gaps last, and leaves out the buckets that have nothing else.
func sortItems(p *piping, n *node, buckets []item, desc []bool) []item {
	type ranked struct {
		item
		keys []key
	}
	var all []ranked
	for _, b := range buckets {
		keys := make([]key, len(desc))
		for i, read := range n.step.readers {
			if n.paths[i] == "_key" {
				keys[i] = b.sortKey()
			} else if f, _ := read(p, b.Value); !math.IsNaN(f) {
				keys[i] = fraction(f)
			}
		}
		if slices.ContainsFunc(keys, func(k key) bool { return k.Kind != absentKey }) {
			all = append(all, ranked{b, keys})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) (order int) {
		for i := 0; i < len(desc) && order == 0; i++ {
			x, y := &a.keys[i], &b.keys[i]
			if order = compareKeys(x, y); x.Kind == absentKey || y.Kind == absentKey {
				order = cmp.Compare(y.Kind, x.Kind)
			} else if desc[i] {
				order = -order
			}
		}
		return order
	})
	buckets = buckets[:0]
	for _, r := range all {
		buckets = append(buckets, r.item)
	}
	return buckets
}

func (b item) sortKey() key {
	if b.Get("key") == nil {
		return key{Kind: termKey, Term: b.name}
	}
	return keyOfValue(b.Get("key"))
}

func keyOfValue(v *jsonx.Value) (k key) {
	if v.Type() == fastjson.TypeString {
		return key{Kind: termKey, Term: string(v.GetStringBytes())}
	} else if n, err := v.Int64(); err == nil {
		return integer(n)
	} else if f, err := v.Float64(); err == nil {
		return fraction(f)
	}
	for _, part := range v.GetArray() {
		k.Kind, k.Tuple = tupleKey, append(k.Tuple, keyOfValue(part))
	}
	v.GetObject().Visit(func(_ []byte, part *jsonx.Value) { k.Kind, k.Tuple = tupleKey, append(k.Tuple, keyOfValue(part)) })
	return k
}
