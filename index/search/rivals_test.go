package search

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sinan-search/sinan/index/geo"
	"github.com/sinan-search/sinan/index/kernel"
)

// A page with room for every document has no worst hit to prune by, so it is the twin of a short one.
func TestPruningByRivalsKeepsTheBest(t *testing.T) {
	const docs = kernel.Window + 700
	rng := rand.New(rand.NewPCG(3, 4))
	var sources []string
	inBox, inCircle, parents := 0, 0, map[int]int{}
	for range docs {
		var objects, points []string
		keys := map[int]bool{}
		for range rng.IntN(7) {
			key := rng.IntN(70)
			objects, keys[key] = append(objects, fmt.Sprintf(`{"k":%d,"up":%d,"any":%d,"f":%g}`, key, rng.IntN(1000), rng.IntN(200)-150, rng.NormFloat64())), true
		}
		for key := range keys {
			parents[key]++
		}
		for range rng.IntN(3) {
			points = append(points, fmt.Sprintf("[%d,%d]", rng.IntN(360)-180, rng.IntN(180)-90))
		}
		p := geo.Decode(geo.Point{Lat: rng.Float64()*180 - 90, Lon: rng.Float64()*360 - 180}.Encode())
		if (geo.Box{South: -20, North: 50, West: 150, East: -100}).Holds(p) {
			inBox++
		}
		if geo.Distance(geo.Point{Lat: 40, Lon: 175}, p) <= 3e6 {
			inCircle++
		}
		sources = append(sources, fmt.Sprintf(`{"t":%q,"n":%d,"p":[%g,%g],"ps":[%s],"c":[%s]}`,
			strings.Repeat("a ", rng.IntN(4))+strings.Repeat("b c ", rng.IntN(3)), rng.IntN(2000)-1000, p.Lon, p.Lat, strings.Join(points, ","), strings.Join(objects, ",")))
	}
	s := newShard(t, newIndex(t, "i", `{"t":{"type":"text"},"n":{"type":"long"},
		"p":{"type":"geo_point"},"ps":{"type":"geo_point"},"c":{"type":"nested","properties":{
		"k":{"type":"long"},"up":{"type":"long"},"any":{"type":"integer"},"f":{"type":"float"}}}}`), "", sources...)
	find := func(size int, body, pattern string) []string {
		answer, err := run([]shard{s}, fmt.Sprintf(`{"size":%d,"_source":false,%s}`, size, body), "", false)
		must(t, err)
		return regexp.MustCompile(pattern).FindAllString(answer, 100)
	}
	var bodies []string
	for _, field := range []string{"p", "ps"} {
		bodies = append(bodies, `"query":{"distance_feature":{"field":"`+field+`","origin":[179,10],"pivot":"100km"}}`)
		for _, option := range []string{`"unit":"km"`, `"mode":"avg"`, `"distance_type":"plane"`} {
			bodies = append(bodies, `"sort":{"_geo_distance":{"`+field+`":[-178,80],`+option+`}}`)
		}
	}
	for _, shape := range []string{"gauss", "exp", "linear"} {
		for _, decay := range []string{
			`"p":{"origin":[179,10],"scale":"900km"}`, `"p":{"origin":[0,89],"scale":"50km","offset":"300km"}`,
			`"ps":{"origin":[9,10],"scale":"900km"},"multi_value_mode":"avg"`, `"n":{"origin":-3,"scale":40}`, `"n":{"origin":900.5,"scale":2,"decay":0.9}`,
		} {
			for _, rest := range []string{`],"boost":3`, `,{"filter":{"range":{"n":{"lt":0}}},"weight":2}]`, `],"min_score":0.01`} {
				bodies = append(bodies, `"query":{"function_score":{"query":{"match":{"t":"a b"}},"functions":[{"weight":0.5,"`+shape+`":{`+decay+`}}`+rest+`}}`)
			}
		}
	}
	for _, field := range []string{"up", "any", "f"} {
		for _, mode := range []string{"min", "max", "sum", "avg", "median"} {
			for _, order := range []string{`"asc"`, `"desc"`, `"desc","missing":"_first"`} {
				bodies = append(bodies, fmt.Sprintf(`"sort":{"c.%s":{"mode":%q,"order":%s,"nested":{"path":"c","filter":{"range":{"c.k":{"lt":40}}}}}}`, field, mode, order))
			}
		}
	}
	for _, source := range []string{"doc['n'].value % 97", "doc['n'].value / 7.0", "doc['n'].value == 5 ? 1e9 : 1000 / (doc['n'].value - 5)", "Math.sqrt(doc['n'].value)"} {
		for _, order := range []string{"asc", "desc"} {
			bodies = append(bodies, fmt.Sprintf(`"sort":[{"_script":{"type":"number","order":%q,"script":%q}},{"n":"desc"}]`, order, source))
		}
	}
	for _, body := range bodies {
		if got, want := find(12, body, `"_id":"\d+"`), find(docs+1, body, `"_id":"\d+"`)[:12]; !slices.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", body, got, want)
		}
	}
	const words = `"query":{"match":{"t":"a b"}}`
	for _, least := range []string{"0.05", "0.15", "0.2"} { // a script has no ceiling to prune by
		got := find(12, words+`,"min_score":`+least, `"(value|_id)":[^,]+`)
		want := find(12, `"query":{"script_score":{`+words+`,"script":"_score","min_score":`+least+`}}`, `"(value|_id)":[^,]+`)
		if len(got) < 13 || !slices.Equal(got, want) {
			t.Errorf("min_score %s:\n got %v\nwant %v", least, got, want)
		}
	}
	for body, want := range map[string]int{
		`"query":{"geo_bounding_box":{"p":{"top":50,"bottom":-20,"left":150,"right":-100}}}`: inBox,
		`"query":{"geo_distance":{"p":[175,40],"distance":"3000km"}}`:                        inCircle,
	} {
		if got := find(0, body, `"value":\d+`); got[0] != fmt.Sprint(`"value":`, want) {
			t.Errorf("%s: %v, want %d", body, got, want)
		}
	}
	ups := find(0, `"aggs":{"c":{"nested":{"path":"c"},"aggs":{"k":{"terms":{"field":"c.k","size":70,"order":{"_key":"asc"}},
		"aggs":{"up":{"reverse_nested":{}}}}}}}`, `"up":\{"doc_count":\d+`)
	for key, want := range parents {
		if ups[key] != fmt.Sprint(`"up":{"doc_count":`, want) {
			t.Errorf("key %d: %s, want %d", key, ups[key], want)
		}
	}
}
