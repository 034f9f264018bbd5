package query

import (
	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// inArea matches documents that have a point in an area. Each shape of area has a file.
type inArea struct {
	field          string
	ignoreUnmapped bool
	validation     string
	sieve          kernel.Sieve // passes the stored points that are in the area
	every          bool         // all of a document's points must be in it
}

// registerArea registers a query on a geo_point field. Its reader gets the options, and a function to call once it has
// read those, which returns the field's value. That is nil after a fault.
func registerArea(kind string, read func(q *inArea, o *jsonx.Object, shape func() *jsonx.Value)) {
	register(kind, func(o *jsonx.Object, _ *reader) clause {
		q := &inArea{ignoreUnmapped: o.Bool("ignore_unmapped", false), validation: o.Choice("validation_method", "strict", "coerce", "ignore_malformed")}
		c := withCommon(o, q)
		read(q, o, func() (body *jsonx.Value) {
			q.field, body = onlyField(o, kind)
			return body
		})
		return c
	})
}

// checked returns a point as the query's validation_method has it.
func (q *inArea) checked(o *jsonx.Object, p geo.Point, err error) geo.Point {
	if o.Fail(err); q.validation != "strict" {
		return p.Normalize()
	}
	o.Fail(p.Check())
	return p
}

func (q *inArea) compile(s *scope) (match.Query, error) {
	f, err := s.field(q.field)
	switch {
	case err != nil || f == nil && q.ignoreUnmapped:
		return match.None{}, err
	case f == nil:
		return nil, apierr.BadRequest(shardError, "failed to find geo field [%s]", q.field)
	case f.Type != mapping.GeoPoint:
		return nil, apierr.BadRequest(shardError, "field [%s] is not a geo_point field", q.field)
	}
	return match.Sifted{Field: f.Name, Sieve: q.sieve, Every: q.every}, nil
}

// enclose makes the area those points of a box of which holds is true.
func (q *inArea) enclose(bounds geo.Box, holds func(geo.Point) bool) {
	q.sieve = bounds.Sieve()
	q.sieve.Test = func(stored int64) bool { return holds(geo.Decode(stored)) }
}
