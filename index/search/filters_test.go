package search

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/internal/cache"
)

func TestCachedFiltersMatchAlike(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var sources []string
	for i := range 2*kernel.Window + 100 {
		odd := [...]string{"", `,"odd":1`}[i%2]
		sources = append(sources, fmt.Sprintf(`{"n":%d,"k":"k%d","t":"w%d w%d w%d","p":[%d,%d],"c":[{"n":%d},{"n":0}]%s}`,
			rng.IntN(100), rng.IntN(500), rng.IntN(3), rng.IntN(3), rng.IntN(3), rng.IntN(20), rng.IntN(20), rng.IntN(4), odd))
	}
	s := newShard(t, newIndex(t, "i", `{"n":{"type":"long"},"odd":{"type":"long"},"k":{"type":"keyword"},"t":{"type":"text"},"p":{"type":"geo_point"},
		"c":{"type":"nested","properties":{"n":{"type":"long"}}}}`), "", sources...)
	s.views[0].Deleted = kernel.NewBitmap(s.views[0].Count())
	shelf := &cache.Shelf{Cache: cache.New(cache.LRU, 1<<20), Account: new(cache.Account)}
	find := func(body string, filters *cache.Shelf) string {
		r, err := Parse(Searching, []byte(body), nil)
		must(t, err)
		s.Scripts.Taint = new(cache.Taint)
		plan, err := r.Bind(s.Index, Scope{})
		must(t, err)
		result, err := plan.Query(t.Context(), Shard{Views: s.views, Filters: filters})
		must(t, err)
		return fmt.Sprint(result.Result)
	}
	check := func(filter string, kept bool) {
		before := shelf.Account.Entries.Load()
		for round := range 16 {
			if doc := rng.Uint32N(s.views[0].Count()); !s.views[0].Deleted.Has(doc) {
				s.views[0].Deleted.Set(doc)
				s.views[0].Live--
			}
			body := fmt.Sprintf([...]string{`{"query":{"bool":{"filter":%s}}}`, `{"query":%s}`, `{"query":{"bool":{"must_not":%s}},"sort":"n"}`}[round%3], filter)
			if got, want := find(body, shelf), find(body, nil); got != want {
				t.Fatalf("round %d of %s:\n got %s\nwant %s", round, body, got, want)
			}
		}
		if added := shelf.Account.Entries.Load() - before; (added > 0) != kept {
			t.Errorf("%s: %d filters are kept", filter, added)
		}
	}
	for _, filter := range []string{
		`{"range":{"n":{"gte":%d}}}`, `{"terms":{"n":[%d,11,13,15,17,19,21]}}`, `{"prefix":{"k":"k%d"}}`, `{"wildcard":{"k":"*%d"}}`,
		`{"regexp":{"k":"x.*%d"}}`, `{"range":{"k":{"lt":"k%d"}}}`, `{"terms":{"k":["k%d","a","b","c","d","e","f","g","k77"]}}`,
		`{"match_phrase":{"t":{"query":"w0 w1","slop":%d}}}`, `{"script":{"script":{"source":"doc['n'].value %% 3 == params.r","params":{"r":%d}}}}`,
		`{"geo_distance":{"distance":"%d000km","p":[5,5]}}`,
		`{"bool":{"should":[{"range":{"c.n":{"gte":%[1]d}}},{"nested":{"path":"c","query":{"range":{"c.n":{"gte":%[1]d}}}}}]}}`,
	} {
		for _, n := range []int{1, 2} { // each must have a key of its own
			check(fmt.Sprintf(filter, n), true)
		}
	}
	check(`{"script":{"script":"Math.random() < 2"}}`, false)
	check(`{"bool":{"filter":[{"exists":{"field":"odd"}},{"script":{"script":"doc['odd'].value > 0"}}]}}`, false) // it fails on the other documents
}
