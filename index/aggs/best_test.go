package aggs

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sinan-search/sinan/index/match"
)

// TestBestDocumentsAgainstSorting checks top_hits and the samplers, under buckets that overlap or are nearly empty.
func TestBestDocumentsAgainstSorting(t *testing.T) {
	m := maker{rand.New(rand.NewPCG(5, 6))}
	const docs = 20000
	columns, sources := map[string][]int{}, make([]string, docs)
	tags := make([][]int, docs)
	for i := range sources {
		if tags[i] = []int{m.IntN(3), 3 + m.IntN(2)}; i%9001 == 7 {
			tags[i][1] = 5 + i%2
		}
		sources[i] = fmt.Sprintf(`{"tag":[%d,%d],"t":"%s"`, tags[i][0], tags[i][1], strings.Repeat("a ", 1+m.IntN(9))+strings.Repeat("b ", m.IntN(30)))
		for k, field := range []string{"row", "time", "dice", "gaps", "era"} {
			value := []int{i, i/3 + m.IntN(50), m.IntN(400), m.IntN(9), i * i / (docs * docs / 12)}[k]
			if field == "gaps" && i > 15000 && m.IntN(2) == 0 {
				value = -1
			} else {
				sources[i] += fmt.Sprintf(`,"%s":%d`, field, value)
			}
			columns[field] = append(columns[field], value)
		}
		sources[i] += "}"
	}
	shard := newShard(`{"t":{"type":"text"},"tag":{"type":"long"},"row":{"type":"long"},"time":{"type":"long"},"dice":{"type":"long"},
		"gaps":{"type":"long"},"era":{"type":"long"}}`, sources[:9000], sources[9000:14000], sources[14000:])
	query := match.Term{Field: "t", Term: []byte("b")}
	var ranked []int
	for _, hit := range must(match.Search(t.Context(), shard.Views, &match.Request{Query: query, Size: docs})).Hits {
		ranked = append(ranked, int(hit.SeqNo))
	}
	each := func(sub string, test func(got object, rows []int) string) {
		body := fmt.Sprintf(`{"a":{"terms":{"field":"tag","size":%d},"aggs":{"b":%s}}}`, pick(m, 5, 10), sub)
		for _, b := range decode(must(search(t, body, query, false, shard))).(object)["a"].(object)["buckets"].([]any) {
			tag := must(strconv.Atoi(fmt.Sprint(b.(object)["key"])))
			rows := slices.DeleteFunc(slices.Clone(ranked), func(row int) bool { return !slices.Contains(tags[row], tag) })
			if fault := test(b.(object)["b"].(object), rows); fault != "" {
				t.Fatalf("%s, tag %d: %s", body, tag, fault)
			}
		}
	}
	for range 30 {
		field, size, sign := pick(m, "row", "time", "dice", ""), pick(m, 1, 2, 20), pick(m, 1, -1)
		sort := ""
		if field != "" {
			sort = fmt.Sprintf(`,"sort":{"%s":"%s"}`, field, map[int]string{1: "asc", -1: "desc"}[sign])
		}
		each(fmt.Sprintf(`{"top_hits":{"_source":false,"size":%d%s}}`, size, sort), func(got object, rows []int) string {
			if field != "" {
				slices.SortFunc(rows, func(x, y int) int { return cmp.Or(sign*(columns[field][x]-columns[field][y]), x-y) })
			}
			var ids []any
			for _, hit := range got["hits"].(object)["hits"].([]any) {
				ids = append(ids, hit.(object)["_id"])
			}
			return differ("ids", fmt.Sprint(ids), fmt.Sprint(rows[:min(size, len(rows))]))
		})
		by, most := pick(m, "dice", "gaps", "era", ""), docs
		sampler := `"sampler":{"shard_size":30}`
		if by != "" {
			most = pick(m, 1, 4)
			sampler = fmt.Sprintf(`"diversified_sampler":{"shard_size":30,"field":"%s","max_docs_per_value":%d}`, by, most)
		}
		sampler = `{` + sampler + `,"aggs":{"sum":{"sum":{"field":"row"}}}}`
		test := func(got object, rows []int) string {
			taken, count, sum := map[int]int{}, 0, 0
			for _, row := range rows {
				value := columns[cmp.Or(by, "row")][row]
				if taken[value]++; taken[value] <= most && count < 30 {
					count, sum = count+1, sum+row
				}
			}
			return differ("", got, object{"doc_count": count, "sum": object{"value": float64(sum)}})
		}
		each(sampler, test)
		if fault := test(decode(must(search(t, `{"a":`+sampler+`}`, query, false, shard))).(object)["a"].(object), ranked); fault != "" {
			t.Fatalf("%s: %s", sampler, fault)
		}
	}
}
