package query

import (
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	register("distance_feature", func(o *jsonx.Object, _ *reader) clause {
		return withCommon(o, distanceFeature{o.RequiredString("field"), readOrigin(o.Required("origin")), o.RequiredString("pivot")})
	})
}

// distanceFeature matches documents that have a date or a point. The nearest scores 1 at the origin, and 0.5 at the pivot.
type distanceFeature struct {
	field  string
	origin origin
	pivot  string
}

func (q distanceFeature) compile(s *scope) (match.Query, error) {
	return s.onField(q.field, func(f *mapping.Field) (match.Query, error) {
		if f.Type != mapping.Date && f.Type != mapping.DateNanos && f.Type != mapping.GeoPoint {
			return nil, apierr.IllegalArgument("Illegal data type of [%s]! [distance_feature] query can only be run on a date, "+
				"date_nanos or geo_point field type!", f.Type)
		}
		r, err := s.ruler(f, q.origin, true)
		if err != nil {
			return nil, err
		}
		pivot, err := r.length(q.pivot)
		if err == nil && pivot <= 0 {
			err = apierr.IllegalArgument("[pivot] must be greater than zero, but is [%s]", q.pivot)
		}
		rivals := func(_ match.Leaf, share float64) (string, kernel.Sieve) { return f.Name, r.within(pivot/share - pivot) }
		return match.Custom{Query: match.Exists{Field: f.Name}, Most: 1, Rivals: rivals, Bind: func(l match.Leaf) (match.Judge, error) {
			column := openColumn(l, f)
			return func(doc uint32, _ float32) (best float32, _ bool, _ error) {
				for _, stored := range column.values(doc) {
					best = max(best, float32(pivot/(pivot+r.distance(stored))))
				}
				return best, true, nil
			}, nil
		}}, err
	})
}
