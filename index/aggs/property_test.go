package aggs

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
)

var seeds = flag.Int("aggs.seeds", 12, "how many random indices to test")

const randomProperties = `{"few":{"type":"keyword"},"many":{"type":"keyword"},"tags":{"type":"keyword"},"rare":{"type":"keyword"},
	"small":{"type":"integer"},"large":{"type":"long"},"huge":{"type":"long"},"sizes":{"type":"long"},"float":{"type":"float"},
	"double":{"type":"double"},"time":{"type":"date"},"times":{"type":"date"},"row":{"type":"long"},"dice":{"type":"long"}}`

// value makes up a value for the field of the i-th document.
func (m maker) value(field string, i int) any {
	switch field {
	case "few":
		return string(rune('a' + m.IntN(1+m.IntN(8))))
	case "tags":
		return "t" + strconv.Itoa(m.IntN(30))
	case "many", "rare":
		return strconv.Itoa(m.IntN(1 + m.IntN(9000)))
	case "small":
		return int64(i/2000 + m.IntN(1+i/700%2*9) - 3) // constant in some blocks
	case "sizes":
		return int64(m.IntN(200))
	case "large":
		return int64(math.Exp(m.Float64()*17)) - 50
	case "huge":
		return pick(m, math.MinInt64, math.MaxInt64, int64(m.Uint64()), int64(m.IntN(3)))
	case "float":
		return float64(float32(m.IntN(30000)) / 100)
	case "double":
		return m.NormFloat64() * 40
	case "time":
		return int64(1_709_000_000_000 + i*600_000 + m.IntN(900_000))
	}
	return 1_709_000_000_000 + m.Int64N(80*86_400_000)
}

func (m maker) doc(i int, gaps bool) doc {
	d := doc{"row": {int64(i)}, "dice": {int64(m.IntN(100))}}
	for _, field := range append([]string{"time", "times"}, allFields...) {
		n := 1
		switch {
		case field == "tags" || field == "sizes" || field == "times":
			n = m.IntN(4)
		case field == "rare" && m.IntN(300) > 0, gaps && m.IntN(10) == 0:
			n = 0
		}
		for range n {
			if v := m.value(field, i); field != "tags" || !slices.Contains(d[field], v) {
				d[field] = append(d[field], v)
			}
		}
	}
	return d
}

// index spreads documents over shards and segments, deletes some, and returns the rest.
func (m maker) index(n int) (shards []Shard, live []doc) {
	gaps, i := m.IntN(2) == 0, 0
	shards = make([]Shard, pick(m, 1, 1, 2, 3))
	for s := range shards {
		var segments [][]string
		var docs [][]doc
		for end := n * (s + 1) / len(shards); i < end; {
			var sources []string
			var own []doc
			for stop := min(end, i+1+m.IntN(n)); i < stop; i++ {
				own = append(own, m.doc(i, gaps))
				sources = append(sources, string(must(json.Marshal(own[len(own)-1]))))
			}
			segments, docs = append(segments, sources), append(docs, own)
		}
		shards[s] = newShard(randomProperties, segments...)
		for j, own := range docs {
			view := &shards[s].Views[j]
			if m.IntN(3) == 0 {
				view.Deleted = kernel.NewBitmap(view.Count())
			}
			for k, d := range own {
				if view.Deleted != nil && m.IntN(8) == 0 {
					view.Deleted.Set(uint32(k))
					view.Live--
				} else {
					live = append(live, d)
				}
			}
		}
	}
	return shards, live
}

// TestShortCutsOfManyWindows reaches what passes over windows, or samples them, which takes a larger index.
func TestShortCutsOfManyWindows(t *testing.T) {
	defer func(early, closer int) { earlyFrom, closerSample = early, closer }(earlyFrom, closerSample)
	earlyFrom, closerSample = 1, 2
	const n = 10 * kernel.Window
	m := maker{rand.New(rand.NewPCG(3, 4))}
	var live []doc
	var sources []string
	for i := range n {
		live = append(live, m.doc(i, i >= n-3000))
		sources = append(sources, string(must(json.Marshal(live[i]))))
	}
	shard := newShard(randomProperties, sources[:n-3000], sources[n-3000:])
	bucketed := func(kind func(map[string]twin, int) twin) func() twin {
		return func() twin { return kind(map[string]twin{}, 0) }
	}
	for range 6 * *seeds {
		query := match.NumberRange{Field: "dice", Max: pick[int64](m, 3, 50, 99, 99)}
		twin := pick(m, m.extreme, m.cardinality, m.ranks, bucketed(m.ranges), bucketed(m.dateHistogram),
			bucketed(m.composite), bucketed(m.composite), bucketed(m.composite))()
		body := string(must(json.Marshal(object{"a": twin.body})))
		matches := slices.DeleteFunc(slices.Clone(live), func(d doc) bool { return d["dice"][0].(int64) > query.Max })
		if fault := differ("", decode(must(search(t, body, query, false, shard))), object{"a": twin.answer(matches, live)}); fault != "" {
			t.Fatalf("%+v, %s:\n%s", query, body, fault)
		}
	}
}

func TestAnswersEqualThePlainTwin(t *testing.T) {
	defer func(worker, early int) { docsPerWorker, earlyFrom = worker, early }(docsPerWorker, earlyFrom)
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := maker{rand.New(rand.NewPCG(uint64(seed), 1))}
			n := []int{3, 60, 900, 9000}[seed%4]
			docsPerWorker, earlyFrom = pick(m, 100, 1<<20), pick(m, 1, 1, 1<<20)
			shards, live := m.index(n)
			for range min(150, 25+60_000/n) {
				from := m.Int64N(int64(n))
				query := pick(m, match.NumberRange{Field: "row", Max: int64(n)},
					match.NumberRange{Field: "row", Min: from, Max: from + m.Int64N(int64(n))},
					match.NumberRange{Field: "dice", Max: pick[int64](m, 0, 50)})
				matches := slices.DeleteFunc(slices.Clone(live), func(d doc) bool {
					return d[query.Field][0].(int64) < query.Min || d[query.Field][0].(int64) > query.Max
				})
				twin := m.aggregation(0)
				body := string(must(json.Marshal(object{"a": twin.body})))
				got, err := search(t, body, query, false, shards...)
				if apierr.Is(err, "too_many_buckets_exception") && n >= 60 {
					continue
				}
				if err != nil {
					t.Fatalf("%s: %v", body, err)
				}
				if fault := differ("", decode(got), object{"a": twin.answer(matches, live)}); fault != "" {
					t.Fatalf("%d shards, %+v, %s:\n%s", len(shards), query, body, fault)
				}
			}
		})
	}
}
