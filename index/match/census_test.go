package match

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
	"github.com/sinan-search/sinan/internal/cache"
)

func TestACensusCountsWhatAScanDoes(t *testing.T) {
	const each = 4*kernel.Window + 300
	g := generator{Rand: rand.New(rand.NewPCG(5, 0))}
	g.docs = segmenttest.Docs(g.Rand, 2*each)
	g.spreadNumbers(map[string]int64{"time": 1 << 40, "size": 3000, "marks": 50})
	deleted := func(d segmenttest.Doc) bool { return d.SeqNo >= g.docs[each].SeqNo && d.SeqNo%7 == 0 }
	plain, views := &scan{docs: g.docs}, []segment.View{segmenttest.View(g.docs[:each], deleted), segmenttest.View(g.docs[each:], deleted)}
	shelf := &cache.Shelf{Cache: cache.New(cache.LRU, 1<<24), Account: new(cache.Account)}
	for range 300 {
		field := pick(g, "size", "size", "size", "time", "marks")
		q := NumberRange{field, pick(g, g.number(field), g.number(field)-1, lowest), pick(g, g.number(field), g.number(field)+1, highest)}
		one, other := []Query{q}, []Query{NumberRange{"size", 0, 99}}
		r := &Request{Size: pick(g, 0, 5), CountUpTo: 1e9, Filters: shelf, Query: pick[Query](g, q, Constant{q}, Bool{Filter: one},
			Bool{Filter: one, Should: other}, Bool{Filter: one, Should: other, MinShould: 1}, Bool{Filter: one, MustNot: other}, Bool{Must: one, Filter: other})}
		got, err := Search(t.Context(), views, r)
		want := plain.search(r, deleted)
		if got, want := fmt.Sprint(got.Total, describe(r, got.Hits), err), fmt.Sprint(len(want), describe(r, want[:min(len(want), r.Size)]), nil); got != want {
			t.Fatalf("%+v\n got %s\nwant %s", r.Query, got, want)
		}
	}
	for field, want := range map[string]bool{"size": true, "time": false, "marks": false} { // too varied, and of several values
		if got := CensusOf(shelf, views[0].Segment, field) != nil; got != want {
			t.Errorf("%s has a census: %v", field, got)
		}
	}
}
