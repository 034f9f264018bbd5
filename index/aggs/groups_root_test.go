package aggs

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/cache"
)

func TestACensusGivesTheAnswerOfAScan(t *testing.T) {
	const each = 4*kernel.Window + 77
	m := maker{rand.New(rand.NewPCG(5, 6))}
	segments := make([][]string, 3)
	for i := range 3 * each {
		d := m.doc(i, i/each == 1)
		d["small"] = []any{m.IntN(40) - 9}
		d["float"] = []any{float64(m.IntN(3000)-500) / 4}
		d["huge"] = []any{int64(m.IntN(256)) << 56}
		d["time"] = []any{1_709_000_000_000 + m.Int64N(2000)*3_600_000}
		for _, field := range []string{"float", "huge", "time"} {
			if i/each == 1 && m.IntN(10) == 0 {
				delete(d, field)
			}
		}
		segments[i/each] = append(segments[i/each], string(must(json.Marshal(d))))
	}
	plain := newShard(randomProperties, segments...)
	plain.Views[2].Deleted = kernel.NewBitmap(each)
	plain.Views[2].Deleted.Set(5)
	plain.Views[2].Live--
	counted := plain
	counted.Filters = &cache.Shelf{Cache: cache.New(cache.LRU, 64<<20), Account: new(cache.Account)}
	for _, field := range []string{"small", "float", "huge", "time"} {
		for _, view := range plain.Views {
			for tries := 0; match.CensusOf(counted.Filters, view.Segment, field) == nil; tries++ {
				if tries == 100 {
					t.Fatalf("%s has no census", field)
				}
			}
		}
	}

	bodies := []string{
		`{"a":{"percentiles":{"field":"float"}},"b":{"percentiles":{"field":"float","hdr":{}}},"c":{"median_absolute_deviation":{"field":"float"}}}`,
		`{"a":{"terms":{"field":"huge"}},"b":{"rare_terms":{"field":"float"}},"c":{"value_count":{"field":"huge"}}}`,
		`{"a":{"histogram":{"field":"float","interval":7,"hard_bounds":{"min":0,"max":100}},"aggs":{"s":{"max":{"field":"small"}}}}}`,
	}
	for range 40 {
		for _, kind := range []func(map[string]twin, int) twin{m.ranges, m.histogram, m.dateHistogram, m.terms, m.composite} {
			bodies = append(bodies, string(must(json.Marshal(object{"a": kind(map[string]twin{}, 0).body, "b": m.ranks().body}))))
		}
	}
	for _, body := range bodies {
		q := match.NumberRange{Field: "row", Min: pick[int64](m, 0, 0, 0, 9), Max: 3 * each}
		want, wantErr := search(t, body, q, false, plain)
		got, err := search(t, body, q, false, counted)
		if string(got) != string(want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("%s:\n got %.500s, %v\nwant %.500s, %v", body, got, err, want, wantErr)
		}
	}
}
