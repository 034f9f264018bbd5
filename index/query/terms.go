package query

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/source"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("terms", parseTerms) }

// terms matches documents whose field holds any of the values.
type terms struct {
	field  string
	values []value
	lookup Lookup // if path is set, the document that has the values there
	path   string
	bitmap bool // the values are serialised Roaring bitmaps
}

func parseTerms(o *jsonx.Object, r *reader) clause {
	q := &terms{bitmap: o.Choice("value_type", "default", "bitmap") == "bitmap"}
	c := withCommon(o, q)
	field, body := onlyField(o, "terms")
	switch q.field = field; {
	case body == nil:
	case body.Type() == fastjson.TypeObject:
		from := jsonx.NewObject("terms", body)
		q.lookup = Lookup{from.RequiredString("index"), from.RequiredString("id"), from.String("routing", "")}
		q.path = from.RequiredString("path")
		from.Bool("store", false) // a stored field is read from the source too
		r.lookUp(from, q.lookup)
		o.Fail(from.Finish())
	case body.Type() != fastjson.TypeArray && !q.bitmap:
		o.Fail(apierr.Parsing("[terms] query does not support [%s] without a list of values", field))
	default:
		for _, v := range jsonx.List(body) {
			q.values = append(q.values, readValue(o, "terms", v))
		}
	}
	return c
}

func (q *terms) compile(s *scope) (match.Query, error) {
	values := q.values
	if q.path != "" {
		source.Visit(s.Fetched[q.lookup], q.path, func(text []byte) { values = append(values, value{text: string(text)}) })
	}
	if q.bitmap {
		return s.onField(q.field, func(f *mapping.Field) (match.Query, error) { return inBitmaps(f, values) })
	}
	if limit := cmp.Or(s.MaxTerms, maxTerms); len(values) > limit {
		return nil, apierr.IllegalArgument("The number of terms [%d] used in the Terms Query request has exceeded the allowed maximum of [%d]. "+
			"This maximum can be set by changing the [index.max_terms_count] index level setting.", len(values), limit)
	}
	return s.onField(q.field, func(f *mapping.Field) (match.Query, error) {
		var u union
		for _, v := range values {
			one, err := s.equal(f, v, nil)
			if err != nil {
				return nil, err
			}
			u.add(one)
		}
		if f.Type == mapping.Boolean && len(slices.CompactFunc(slices.Clone(u.terms), bytes.Equal)) == 1 { // it is scored
			return s.equal(f, values[0], nil)
		}
		return u.query(f.Name), s.count(len(u.others))
	})
}

// A union gathers queries on one field, and joins those for single values.
type union struct {
	terms, ids [][]byte
	numbers    []int64
	others     []match.Query
}

func (u *union) add(q match.Query) {
	switch one := q.(type) {
	case match.None:
	case match.Constant:
		u.add(one.Query)
	case match.Term:
		u.terms = append(u.terms, one.Term)
	case match.IDs:
		u.ids = append(u.ids, one.IDs...)
	case match.NumberRange:
		if one.Min == one.Max {
			u.numbers = append(u.numbers, one.Min)
		} else {
			u.others = append(u.others, q)
		}
	default:
		u.others = append(u.others, q)
	}
}

func (u *union) query(field string) match.Query {
	queries := u.others
	switch {
	case u.terms != nil:
		queries = append(queries, match.Terms{Field: field, Terms: u.terms})
	case u.ids != nil:
		queries = append(queries, match.IDs{IDs: u.ids})
	case u.numbers != nil:
		queries = append(queries, match.Numbers{Field: field, Values: u.numbers})
	}
	if len(queries) == 1 && u.others == nil {
		return queries[0]
	}
	return anyOf(queries)
}

// anyOf matches what any of the queries matches, with a score of 1.
func anyOf(queries []match.Query) match.Query {
	if len(queries) == 0 {
		return match.None{}
	}
	return match.Constant{Query: match.Bool{Should: queries}}
}
