package match

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
	"github.com/sinan-search/sinan/internal/cache"
)

// spreadNumbers draws the numbers of some fields anew, each from a range of the given width.
func (g generator) spreadNumbers(spreads map[string]int64) {
	for _, d := range g.docs {
		clear(d.Numbers)
		for i := range d.Values {
			if v, f := &d.Values[i], d.Schema.Fields[d.Values[i].Field]; f.Kind == document.Number {
				if spread := spreads[f.Name]; spread > 0 {
					v.Num = g.Int64N(spread) - 700
				}
				d.Numbers[f.Name] = append(d.Numbers[f.Name], v.Num)
			}
		}
	}
}

func TestADirectoryFindsWhatAScanDoes(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(4, 0))}
	g.docs = segmenttest.Docs(g.Rand, 4*kernel.Window+300)
	g.spreadNumbers(map[string]int64{"time": 1 << 40, "size": 3000, "marks": 50000}) // so some get a slot for each number, and some not
	deleted := func(d segmenttest.Doc) bool { return d.SeqNo%7 == 0 }
	plain, views := &scan{docs: g.docs}, []segment.View{segmenttest.View(g.docs, deleted)}
	shelf := &cache.Shelf{Cache: cache.New(cache.LRU, 1<<24), Account: new(cache.Account)}
	for range 500 {
		field := pick(g, segmenttest.Numbers...)
		values := several(pick(g, 1, 1, 3, 40), func() int64 { return g.number(field) + pick[int64](g, 0, 0, 1, 4096) })
		q := pick[Query](g, Numbers{field, values}, NumberRange{field, values[0], values[0]})
		r := &Request{Query: pick[Query](g, q, Bool{Must: []Query{Exists{"size"}}, MustNot: []Query{q}}), Size: 50, CountUpTo: 1e9, Filters: shelf}
		got, err := Search(t.Context(), views, r)
		want := plain.search(r, deleted)
		if got, want := fmt.Sprint(got.Total, describe(r, got.Hits), err), fmt.Sprint(len(want), describe(r, want[:min(len(want), r.Size)]), nil); got != want {
			t.Fatalf("%+v\n got %s\nwant %s", r.Query, got, want)
		}
	}
	for _, field := range segmenttest.Numbers {
		if shelf.Get((&scope{filters: shelf}).key(descriptionOf('d', field)).In(views[0].UID(), [16]byte{})) == nil {
			t.Errorf("%s has no directory", field)
		}
	}
}
