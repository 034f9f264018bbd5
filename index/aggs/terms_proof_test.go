package aggs

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// inRounds returns the last fit answer of as many rounds as the proof asks for, and how many those were.
func inRounds(t *testing.T, body string, shards []Shard) (answer string, rounds int) {
	r, proof := must(Parse(must(jsonx.Parse([]byte(body))))), new(Proof)
	for demands := []byte{}; demands != nil && rounds < 20; demands = proof.Next(len(shards)) {
		var parts []*Partial
		for _, s := range shards {
			s.Query, s.Demands = match.All{}, demands
			c := must(r.Collect(t.Context(), s))
			must(match.Search(t.Context(), s.Views, &match.Request{Query: s.Query, NewVisitor: c.NewVisitor}))
			parts = append(parts, must(DecodePartial(must(c.Finish()).Append(nil))))
		}
		text := must(r.AppendJSON(nil, parts, Style{Proof: proof}))
		if rounds++; !proof.Unfit() {
			answer = string(text)
		}
	}
	return answer, rounds
}

func TestRoundsGiveWhatOneShardWould(t *testing.T) {
	const properties = `{"k":{"type":"keyword"},"z":{"type":"long"},"f":{"type":"float"},"n":{"type":"nested","properties":{"k":{"type":"keyword"}}}}`
	random := rand.New(rand.NewPCG(4, 0))
	zipf := rand.NewZipf(random, 1.5, 1, 500)
	var shards []Shard
	segments := make([][]string, 8)
	for i := range segments {
		for range 600 {
			segments[i] = append(segments[i], fmt.Sprintf(`{"k":["k%d","k%d"],"z":%d,"f":%d.1,"n":[{"k":"n%d"}]}`,
				random.IntN(500), 20*i+random.IntN(40), zipf.Uint64(), random.IntN(60)-30, random.IntN(90)))
		}
		shards = append(shards, newShard(properties, segments[i]))
	}
	whole := newShard(properties, segments...)
	const sum = `"aggs":{"s":{"sum":{"field":"z"}}}`
	for body, most := range map[string]int{
		`"terms":{"field":"z","size":3},` + sum:                                                                  1,
		`"terms":{"field":"f"}`:                                                                                  1,
		`"terms":{"field":"f"},` + sum:                                                                           3,
		`"terms":{"field":"k","include":"k[24].*","min_doc_count":0},` + sum:                                     3,
		`"terms":{"field":"k","exclude":["k30","k50"],"missing":"none"}`:                                         3,
		`"multi_terms":{"terms":[{"field":"f"},{"field":"k"}]},` + sum:                                           3,
		`"nested":{"path":"n"},"aggs":{"t":{"terms":{"field":"n.k"}}}`:                                           3,
		`"range":{"field":"f","ranges":[{"to":0},{"from":99}]},"aggs":{"t":{"terms":{"field":"k"},` + sum + `}}`: 3,
	} {
		body = `{"a":{` + body + `}}`
		got, rounds := inRounds(t, body, shards)
		if want := string(must(search(t, body, match.All{}, false, whole))); got != want || rounds > most {
			t.Errorf("%s, in %d rounds:\n got %s\nwant %s", body, rounds, got, want)
		}
	}

	// A size that takes in every key gives the true buckets, of which each answer must have the first three.
	for _, options := range []string{
		`"field":"k","min_doc_count":24,"order":{"_key":"desc"}`, `"field":"k","min_doc_count":2,"order":{"_key":"asc"}`,
		`"field":"k","min_doc_count":12,"order":{"_count":"asc"}`, `"field":"k","min_doc_count":0,"order":{"_count":"asc"}`,
		`"field":"f","min_doc_count":0,"order":[{"_count":"asc"},{"s":"desc"}]`,
	} {
		const body = `{"a":{"filter":{"range":{"z":{"lt":3}}},"aggs":{"t":{"terms":{%s,"show_term_doc_count_error":true,"size":%d},` + sum + `}}}}`
		terms := func(answer string) *jsonx.Value { return must(jsonx.Parse([]byte(answer))).Get("a", "t") }
		want := fmt.Sprint(terms(string(must(search(t, fmt.Sprintf(body, options, 1000), match.All{}, false, whole)))).GetArray("buckets")[:3])
		many, _ := inRounds(t, fmt.Sprintf(body, options, 3), shards)
		for i, answer := range []string{many, string(must(search(t, fmt.Sprintf(body, options, 3), match.All{}, false, whole)))} {
			if got := terms(answer); fmt.Sprint(got.GetArray("buckets")) != want || got.GetInt("doc_count_error_upper_bound") != 0 {
				t.Errorf("%s, answer %d:\n got %s\nwant %s", options, i, got, want)
			}
		}
	}

	defer func(n int) { maxCounted = n }(maxCounted)
	maxCounted = 16
	for body, provable := range map[string]bool{`"terms":{"field":"f"},`: true, `"multi_terms":{"terms":[{"field":"f"},{"field":"k"}]},`: false} {
		body = `{"a":{` + body + sum + `}}`
		got, rounds := inRounds(t, body, shards)
		right, claimed := got == string(must(search(t, body, match.All{}, false, whole))), strings.Contains(got, `"doc_count_error_upper_bound":0,`)
		if rounds > 3 || right != provable || claimed != provable {
			t.Errorf("with little room, %s took %d rounds to give %s", body, rounds, got)
		}
	}
}
