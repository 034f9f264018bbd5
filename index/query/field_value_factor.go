package query

import (
	"math"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	functionParsers["field_value_factor"] = func(o *jsonx.Object) function {
		return &valueFactor{
			field: o.RequiredString("field"), factor: float64(float32(o.Float("factor", 1))), missing: o.Float("missing", math.NaN()),
			modifier: o.Choice("modifier", "none", "log", "log1p", "log2p", "ln", "ln1p", "ln2p", "square", "sqrt", "reciprocal"),
		}
	}
}

// valueFactor is a function of the lowest value in a field.
type valueFactor struct {
	field    string
	factor   float64
	missing  float64 // NaN if every document must have a value
	modifier string
}

var modifiers = map[string]func(float64) float64{
	"none":       func(x float64) float64 { return x },
	"log":        math.Log10,
	"log1p":      func(x float64) float64 { return math.Log10(x + 1) },
	"log2p":      func(x float64) float64 { return math.Log10(x + 2) },
	"ln":         math.Log,
	"ln1p":       math.Log1p,
	"ln2p":       func(x float64) float64 { return math.Log1p(x + 1) },
	"square":     func(x float64) float64 { return x * x },
	"sqrt":       math.Sqrt,
	"reciprocal": func(x float64) float64 { return 1 / x },
}

func (v *valueFactor) compile(s *scope) (compiledFunction, error) {
	f, err := s.numberColumn(v.field, "field_value_factor")
	if f == nil && err == nil && math.IsNaN(v.missing) {
		err = apierr.IllegalArgument("Unable to find a field mapper for field [%s]. No 'missing' value defined.", v.field)
	}
	modify := modifiers[v.modifier]
	most := func(l match.Leaf) float64 { return v.most(openColumn(l, f), f) }
	rivals := func(l match.Leaf, share float64) (string, kernel.Sieve) { return v.rivals(openColumn(l, f), f, share) }
	return compiledFunction{most: most, rivals: rivals, bind: func(l match.Leaf) computation {
		column := openColumn(l, f)
		return func(doc uint32, _ float32) (float64, error) {
			value := v.missing
			if values := column.values(doc); len(values) > 0 {
				value = f.Float(values[0])
			} else if math.IsNaN(value) {
				return 0, apierr.IllegalArgument("Missing value for field [%s]; give field_value_factor a [missing]", v.field)
			}
			result := modify(value * v.factor)
			if !(result >= 0) {
				return 0, apierr.IllegalArgument("field value function must not produce negative scores, but got: [%g] for field value: [%g] "+
					"and modifier [%s]", result, value, v.modifier)
			}
			return result, nil
		}
	}}, err
}

// most tries the ends of a column's range, since every modifier has its extremes there.
func (v *valueFactor) most(c *column, f *mapping.Field) (most float64) {
	ends := []float64{v.missing}
	if c.field != nil && c.field.Column != nil {
		if c.field.Column.Full() {
			ends = nil
		}
		lowest, highest := c.field.Column.Range()
		ends = append(ends, f.Float(lowest), f.Float(highest))
	}
	for _, end := range ends {
		value := modifiers[v.modifier](end * v.factor)
		if most = max(most, value); !(value >= 0) {
			return math.Inf(1)
		}
	}
	return most
}

// rivals finds the end of a column's range in which the function reaches a share of its most.
func (v *valueFactor) rivals(c *column, f *mapping.Field, share float64) (string, kernel.Sieve) {
	if c.field == nil || c.field.Column == nil {
		return "", kernel.Sieve{}
	}
	lo, hi := c.field.Column.Range()
	modify, needed := modifiers[v.modifier], share*v.most(c, f)
	reaches := func(stored int64) bool { return modify(f.Float(stored)*v.factor) >= needed }
	if rising := reaches(hi); rising != reaches(lo) && min(f.Float(lo)*v.factor, f.Float(hi)*v.factor) >= 0 { // it is monotonic there
		below, above := lo, hi
		for uint64(above-below) > 1 {
			if middle := below + int64(uint64(above-below)/2); reaches(middle) == rising {
				above = middle
			} else {
				below = middle
			}
		}
		if rising {
			lo = above
		} else {
			hi = below
		}
	}
	return f.Name, kernel.Sieve{Lo: lo, Hi: hi}
}
