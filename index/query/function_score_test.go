package query

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
)

// TestCeilingsLoseNoHit compares the best few hits, for which documents are passed over, with the first of all hits.
func TestCeilingsLoseNoHit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sources := make([]string, 20000)
	for i := range sources {
		text := strings.Repeat("a ", random.IntN(4)) + strings.Repeat("b ", random.IntN(40)/37) + strings.Repeat("c ", random.IntN(30))
		sources[i] = fmt.Sprintf(`{"t":%q,"n":%d,"b":%v,"d":%d}`, text, 1+random.IntN(1000), random.IntN(50) == 0, 1e12+1000*i+random.IntN(9000))
	}
	x := indexOf(t, mapping.Settings{}, testMapping, sources)
	const words, rare = `{"match":{"t":"a b"}}`, `{"term":{"b":true}}`
	bodies := []string{`{"boosting":{"positive":` + words + `,"negative":` + rare + `,"negative_boost":9}}`}
	for _, mode := range []string{"multiply", "sum", "avg", "max", "min", "first"} {
		for _, modifier := range []string{"sqrt", "reciprocal"} {
			bodies = append(bodies, fmt.Sprintf(`{"function_score":{"query":%s,"score_mode":%q,"boost":2,"functions":[{"filter":%s,"weight":30},
				{"field_value_factor":{"field":"n","modifier":%q},"weight":0.5},{"gauss":{"n":{"origin":9,"scale":400}},"weight":3}]}}`, words, mode, rare, modifier))
		}
	}
	for _, inner := range []string{words, `{"match_all":{}}`} {
		for _, mode := range []string{"multiply", "sum", "avg", "replace"} {
			for _, function := range []string{
				`"field_value_factor":{"field":"n","factor":0.001}`, `"field_value_factor":{"field":"n","modifier":"reciprocal"},"weight":3`,
				`"field_value_factor":{"field":"n","modifier":"log1p"}`, `"field_value_factor":{"field":"n","modifier":"square","factor":-1}`,
				`"exp":{"n":{"origin":700,"scale":90}},"weight":0.2`, `"script_score":{"script":"_score * doc['n'].value"}`,
			} {
				bodies = append(bodies, fmt.Sprintf(`{"function_score":{"query":%s,"boost_mode":%q,"boost":3,%s}}`, inner, mode, function))
			}
		}
	}
	for _, mode := range []string{"multiply", "sum", "avg", "replace"} { // without a function there is nothing to combine
		bodies = append(bodies, fmt.Sprintf(`{"function_score":{"query":{"match":{"t":{"query":"a b","boost":9}}},"boost_mode":%q,"min_score":0.1}}`, mode))
	}
	for _, origin := range []string{"999990000000", "1000008192000", "1000090000000"} {
		near := `{"distance_feature":{"field":"d","origin":"` + origin + `","pivot":"1h"}}`
		decay := `{"function_score":{"query":` + words + `,"gauss":{"d":{"origin":"` + origin + `","scale":"9h"}}}}`
		bodies = append(bodies, near, decay, `{"bool":{"must":`+words+`,"should":`+near+`}}`, `{"bool":{"filter":`+rare+`,"must":`+near+`}}`,
			`{"bool":{"should":[`+rare+`,`+decay+`],"must_not":{"range":{"n":{"lt":500}}}}}`)
	}
	for _, body := range bodies {
		q, err := x.compile(body)
		if err != nil {
			t.Fatal(err)
		}
		var hits [2][]match.Hit
		for i, size := range []int{10, len(sources)} {
			result, err := match.Search(context.Background(), x.views, &match.Request{Query: q, Size: size})
			if err != nil {
				t.Fatal(err)
			}
			hits[i] = result.Hits[:10]
		}
		if !slices.EqualFunc(hits[0], hits[1], func(a, b match.Hit) bool { return a.Doc == b.Doc && a.Score == b.Score }) {
			t.Errorf("%s: the best ten differ", body)
		}
	}
}

// A boost for recency scores some documents ahead of the search, which says nothing of what they get the next time.
func TestRandomScriptsBesideARecencyBoostFillThePage(t *testing.T) {
	sources := make([]string, 9000)
	for i := range sources {
		sources[i] = fmt.Sprintf(`{"d":%d,"o":{"n":1}}`, 1e12+1000*i)
	}
	x := indexOf(t, mapping.Settings{}, `{"properties":{"d":{"type":"date"},"o":{"type":"nested","properties":{"n":{"type":"long"}}}}}`, sources)
	const (
		near   = `{"distance_feature":{"field":"d","origin":"1000006000000","pivot":"1s"}}`
		jitter = `{"script_score":{"query":{"match_all":{}},"script":"Math.random() / 5"}}`
	)
	for _, body := range []string{
		`{"bool":{"must":` + near + `,"should":` + jitter + `}}`,
		`{"bool":{"must":` + near + `,"should":{"nested":{"path":"o","query":` + jitter + `}}}}`,
		`{"bool":{"must":` + near + `,"filter":{"script":{"script":"Math.random() < 0.5"}}}}`,
		`{"function_score":{"query":` + jitter + `,"exp":{"d":{"origin":"1000006000000","scale":"5s"}}}}`,
	} {
		q, err := x.compile(body)
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			if result, err := match.Search(t.Context(), x.views, &match.Request{Query: q, Size: 10}); err != nil || len(result.Hits) != 10 {
				t.Errorf("%s: %d hits, want 10; %v", body, len(result.Hits), err)
				break
			}
		}
	}
}
