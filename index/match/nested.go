package match

import "github.com/sinan-search/sinan/index/segment"

// Nested matches the documents that have a nested object which matches the query.
type Nested struct {
	// Path lists the nested paths that lead down to the objects, from the documents that the query is run on.
	Path  []string
	Query Query
	Mode  ScoreMode
}

// A ScoreMode says how the scores of a document's matching objects make its own.
type ScoreMode uint8

// The score modes.
const (
	ScoreAvg ScoreMode = iota
	ScoreMax
	ScoreMin
	ScoreSum
	ScoreNone
)

// NestedViews returns, for each view, its objects of a path that lies directly below it; those of deleted documents too.
func NestedViews(views []segment.View, path string) []segment.View {
	below := make([]segment.View, len(views))
	for i := range views {
		below[i] = views[i].Below(path)
	}
	return below
}

func (s *scope) below(path string) *scope {
	return &scope{views: NestedViews(s.views, path), given: s.given, noted: s.noted, ctx: s.ctx, filters: s.filters, path: path}
}

// inner returns the query on the objects of the first path.
func (q Nested) inner() Query {
	if len(q.Path) > 1 {
		return Nested{Path: q.Path[1:], Query: q.Query, Mode: q.Mode}
	}
	return q.Query
}

func (q Nested) weigh(s *scope, boost float32) weight {
	if q.Mode == ScoreNone {
		boost = 0
	}
	below := s.below(q.Path[0])
	inner := q.inner().weigh(below, boost)
	return weightFunc(func(l *leaf) scorer {
		objects := l.Nested(q.Path[0])
		if objects == nil {
			return nil
		}
		own := l.below.take()
		own.enter(below.views[l.index], l.index)
		j := &join{objects: objects, above: l, leaf: own, scorer: inner.scorer(own), mode: q.Mode, scoring: boost > 0}
		if l.erratic = l.erratic || own.erratic; j.scorer == nil {
			return nil
		}
		joined := joined{newWindowed(l, j, 0), j}
		if boost == 0 {
			return newConstant(l, joined, 0)
		}
		return joined
	})
}
