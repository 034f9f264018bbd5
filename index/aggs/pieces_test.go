package aggs

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/internal/cache"
)

func shelved(shards []Shard, account *cache.Account) []Shard {
	shards, all := slices.Clone(shards), cache.New(cache.LRU, 256<<20)
	for i := range shards {
		s := &shards[i]
		s.Shelf = &cache.Shelf{Cache: all, Account: account, Basis: uint64(i)}
		s.Context = &query.Context{Mapping: s.Mapping, Index: s.Index, Now: s.Now.UnixMilli(), Scripts: script.Env{Taint: new(cache.Taint)}}
	}
	return shards
}

func withSmallPieces(t *testing.T) {
	docs, matches := pieceDocs, leastWork
	t.Cleanup(func() { pieceDocs, leastWork = docs, matches })
	pieceDocs, leastWork = kernel.Window, 300
}

var dashboards = []string{
	`{"a":{"percentiles":{"field":"double","percents":[0,3,50,99.9]}},"b":{"percentiles":{"field":"large"}},"c":{"percentiles":{"field":"float","missing":900}}}`,
	`{"a":{"terms":{"field":"few"},"aggs":{"p":{"percentiles":{"field":"float","hdr":{}}},"e":{"extended_stats":{"field":"double"}},"s":{"sum":{"field":"huge"}}}}}`,
	`{"a":{"filters":{"other_bucket":true,"filters":[{"term":{"few":"a"}},{"range":{"dice":{"lt":30}}}]},"aggs":{"t":{"terms":{"field":"tags","size":2,"shard_size":3,"show_term_doc_count_error":true}}}}}`,
	`{"a":{"terms":{"field":"tags","size":3,"order":{"f>c":"desc"}},"aggs":{"f":{"filter":{"term":{"few":"b"}},"aggs":{"c":{"cardinality":{"field":"sizes"}}}}}}}`,
	`{"a":{"cardinality":{"field":"many"}},"b":{"terms":{"field":"double"}},"c":{"filter":{"fuzzy":{"many":{"value":"123","max_expansions":3}}}}}`,
	`{"a":{"date_histogram":{"field":"time","calendar_interval":"day","extended_bounds":{"min":"now"}},"aggs":{"m":{"missing":{"field":"rare"}}}}}`,
}

func TestPiecesJoinToTheSameAnswer(t *testing.T) {
	withSmallPieces(t)
	account := new(cache.Account)
	for seed := range max(*seeds/3, 1) {
		m := maker{rand.New(rand.NewPCG(uint64(seed), 2))}
		n := []int{14_000, 900}[seed%2]
		plain, _ := m.index(n)
		cached := shelved(plain, account)
		bodies := slices.Clone(dashboards)
		for range 40 {
			bodies = append(bodies, string(must(json.Marshal(object{"a": m.aggregation(0).body}))))
		}
		for _, body := range bodies {
			for round := range 5 {
				q := match.NumberRange{Field: "row", Min: m.Int64N(int64(n / 4)), Max: int64(n)}
				if view := &plain[0].Views[0]; round == 4 && view.Deleted != nil && view.Live > 1 { // the shards share their views
					if doc := m.Uint32N(view.Count()); !view.Deleted.Has(doc) {
						view.Deleted.Set(doc)
						view.Live--
					}
				}
				want, wantErr := search(t, body, q, false, plain...)
				got, err := search(t, body, q, false, cached...)
				if string(got) != string(want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
					at := 0
					for at < min(len(got), len(want)) && got[at] == want[at] {
						at++
					}
					at = max(at-100, 0)
					t.Fatalf("seed %d, round %d, %s:\n got %.200s, %v\nwant %.200s, %v", seed, round, body, got[at:], err, want[at:], wantErr)
				}
			}
		}
	}
	if hits := account.Hits.Load(); hits < 100 {
		t.Fatalf("only %d pieces were found kept", hits)
	}
}

func TestAMovingRangeCostsOnlyItsEdge(t *testing.T) {
	withSmallPieces(t)
	var sources []string
	for i := range 5 * kernel.Window {
		sources = append(sources, fmt.Sprintf(`{"t":%d}`, i))
	}
	account := new(cache.Account)
	shards := shelved([]Shard{newShard(`{"t":{"type":"date","format":"epoch_millis"}}`, sources)}, account)
	for from := range int64(5) {
		body := fmt.Sprintf(`{"h":{"date_histogram":{"field":"t","fixed_interval":"1s","extended_bounds":{"min":%d}}},
			"r":{"date_range":{"field":"t","ranges":[{"to":"now"}]}}}`, from)
		must(search(t, body, match.NumberRange{Field: "t", Min: from, Max: 1 << 40}, false, shards...))
	}
	if hits, kept := account.Hits.Load(), account.Entries.Load(); hits != 12 || kept != 5 {
		t.Fatalf("%d hits on %d entries; want three on each of the histogram's four whole pieces, their sum, and nothing that depends on now", hits, kept)
	}
}

func TestARangeThatStartsWithinAPieceKeepsTheRestOfIt(t *testing.T) {
	withSmallPieces(t)
	pieceDocs = 3 * kernel.Window
	var sources []string
	for i := range 3 * kernel.Window {
		sources = append(sources, fmt.Sprintf(`{"t":%d}`, i))
	}
	account := new(cache.Account)
	shards := shelved([]Shard{newShard(`{"t":{"type":"long"}}`, sources)}, account)
	for from := int64(1); from <= 4; from++ {
		got := must(search(t, `{"n":{"value_count":{"field":"t"}}}`, match.NumberRange{Field: "t", Min: from, Max: 1 << 40}, false, shards...))
		if want := fmt.Sprintf(`{"n":{"value":%d}}`, int64(len(sources))-from); string(got) != want {
			t.Fatalf("from %d: got %s, want %s", from, got, want)
		}
	}
	if hits := account.Hits.Load(); hits != 2 {
		t.Fatalf("%d hits; want one for each search after the second", hits)
	}
}
