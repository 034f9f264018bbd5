package hits

import (
	"cmp"
	"math"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/segment"
)

// nestedRivals returns the Rivals of a sort by the stored numbers of nested objects one level down, or nil. A document
// can only reach a value if one of its objects that the filter takes does, or for a sum if those on its side of
// zero do together.
func (k sortKey) nestedRivals(c query.Context, field string) func(*segment.Segment) (match.Narrower, error) {
	n := k.nested
	if n == nil || n.inner != nil || len(c.Mapping.NestedChain(n.path)) != len(c.Mapping.NestedChain(c.Nested))+1 ||
		k.typ.Terms() || k.reduces() && k.typ != sortInt && k.typ != sortLong {
		return nil
	}
	c.Nested = n.path
	filter, err := n.filter.Compile(&c)
	if err != nil {
		return nil // the sort's own binding reports it
	}
	return func(s *segment.Segment) (match.Narrower, error) {
		objects := s.Nested(n.path)
		if objects == nil || objects.Field(field) == nil || objects.Field(field).Column == nil {
			return nil, nil
		}
		column := objects.Field(field).Column
		prober, err := match.NewProber([]segment.View{{Segment: objects.Segment, Live: objects.Count()}}, match.Constant{Query: filter}, nil)
		r := &nestedRivals{objects: objects, column: column, prober: prober}
		return func(base uint32, docs *kernel.Bits, worst match.SortValue) error {
			reach := worst.Num
			if k.reduces() && (reach == math.MinInt32 || reach == math.MaxInt32 || reach == math.MinInt64 || reach == math.MaxInt64) {
				return nil // results are clamped to these
			}
			nearest, total := reach, 0.0
			if k.mode == "sum" && reach != 0 && (reach > 0) == k.Desc {
				nearest, total = int64(cmp.Compare(reach, 0)), math.Abs(float64(reach))
			}
			lo, hi := int64(math.MinInt64), nearest
			if k.Desc {
				lo, hi = nearest, math.MaxInt64
			}
			return r.narrow(base, min(base+kernel.Window, s.Count()), docs, lo, hi, total)
		}, err
	}
}

// nestedRivals looks at the values of the objects that a filter takes, a window at a time.
type nestedRivals struct {
	objects *segment.Nested
	column  *segment.Column
	prober  *match.Prober

	children, parents kernel.Bits
	listed            []uint32
	values            []int64
}

// narrow keeps the documents from base up to top that have values from lo to hi, whose magnitudes come to total.
func (r *nestedRivals) narrow(base, top uint32, docs *kernel.Bits, lo, hi int64, total float64) error {
	const rounding = 1 + 1e-6
	r.parents = kernel.Bits{}
	first, end := r.objects.First(base), r.objects.First(top)
	last, sum := uint32(kernel.End), 0.0
	for window := first &^ (kernel.Window - 1); window < end; window += kernel.Window {
		r.children = kernel.Bits{}
		r.children.SetRange(max(first, window)-window, min(end-window, kernel.Window))
		r.column.Narrow(window, &r.children, lo, hi)
		if err := r.prober.Thin(r.objects.Segment, window, &r.children); err != nil {
			return err
		}
		r.listed = r.children.Docs(window, r.listed[:0])
		parents := r.objects.ParentsOf(r.listed, r.listed)
		if total == 0 || r.column.Multi() {
			for _, parent := range parents {
				r.parents.Set(parent)
			}
			continue
		}
		r.values = r.column.Gather(window, &r.children, r.values[:0])
		for i, parent := range parents {
			if parent != last {
				last, sum = parent, 0
			}
			if sum += math.Abs(float64(r.values[i])); sum*rounding >= total {
				r.parents.Set(parent)
			}
		}
	}
	docs.And(&r.parents)
	return nil
}
