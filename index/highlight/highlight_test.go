package highlight

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/internal/jsonx"
)

const testMapping = `{"properties":{
	"t":{"type":"text","fields":{"raw":{"type":"keyword","ignore_above":10},"en":{"type":"text","analyzer":"english"}}},
	"cjk":{"type":"text","analyzer":"cjk"},
	"zh":{"type":"text","analyzer":"chinese"},
	"o":{"properties":{"u":{"type":"text"}}},
	"k":{"type":"keyword"},
	"n":{"type":"long"}}}`

func bind(q, request string) (*Highlighter, error) {
	m, err := mapping.Parse([]byte(testMapping), mapping.Settings{})
	if err != nil {
		return nil, err
	}
	v, err := jsonx.Parse([]byte(`{"query":` + q + `,"highlight":` + request + `}`))
	if err != nil {
		return nil, err
	}
	parsed, err := query.Parse(v.Get("query"))
	if err != nil {
		return nil, err
	}
	c := &query.Context{Mapping: m, Index: "test"}
	compiled, err := parsed.Compile(c)
	if err != nil {
		return nil, err
	}
	r, err := Parse(v.Get("highlight"))
	if err != nil {
		return nil, err
	}
	return r.Bind(c, compiled)
}

// run highlights src with [ and ] for tags. The options are the members of the highlight object.
func run(t interface{ Fatal(...any) }, q, options, src string) string {
	if !strings.Contains(options, `"fields"`) {
		options += `"fields":{"*":{}}`
	}
	h, err := bind(q, "{"+options+"}")
	if err != nil {
		t.Fatal(err)
	}
	out, err := h.Append(nil, []byte(src))
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer("<em>", "[", "</em>", "]").Replace(string(out))
}

const (
	fox   = `{"match":{"t":"fox"}}`
	story = `{"t":"A fox ran. The dog slept all day long in the warm sun. The fox met a fox. Night fell on the fox and its den."}`
)

func TestHighlight(t *testing.T) {
	for _, c := range []struct{ name, query, options, src, want string }{
		{"no match", fox, ``, `{"t":"dog"}`, ``},
		{"after wide characters", `{"match":{"t":"größe menu"}}`, ``, `{"t":"İzmir 😀 \"咖啡\" Gr\u00f6ße menu"}`,
			`{"t":["İzmir 😀 \"咖啡\" [Größe] [menu]"]}`},
		{"phrase", `{"match_phrase":{"t":"red fox"}}`, ``, `{"t":"fox red fox red"}`, `{"t":["fox [red] [fox] red"]}`},
		{"phrase with slop", `{"match_phrase":{"t":{"query":"red fox","slop":1}}}`, ``, `{"t":"red old fox, red a b fox"}`,
			`{"t":["[red] old [fox], red a b fox"]}`},
		{"phrase that repeats a term", `{"match_phrase":{"t":{"query":"a a","slop":1}}}`, ``, `{"t":"a x x a x a"}`,
			`{"t":["a x x [a] x [a]"]}`},
		{"phrase across values", `{"match_phrase":{"t":"red fox"}}`, ``, `{"t":["red","fox"]}`, ``},
		{"prefix", `{"prefix":{"t":"fo"}}`, ``, `{"t":"Fox of fog"}`, `{"t":["[Fox] of [fog]"]}`},
		{"fuzzy", `{"match":{"t":{"query":"fax dug","fuzziness":1}}}`, ``, `{"t":"Fox of fog dog"}`, `{"t":["[Fox] of fog [dog]"]}`},
		{"phrase prefix", `{"match_phrase_prefix":{"t":"red f"}}`, ``, `{"t":"fox red fog red"}`, `{"t":["fox [red] [fog] red"]}`},
		{"cross_fields", `{"multi_match":{"query":"fox dog","fields":["t","o.u"],"type":"cross_fields"}}`, ``, `{"t":"a fox","o.u":"dog"}`,
			`{"o.u":["[dog]"],"t":["a [fox]"]}`},
		{"function_score", `{"function_score":{"query":` + fox + `,"functions":[{"filter":{"match":{"t":"dog"}},"weight":2}]}}`, ``,
			`{"t":"fox dog"}`, `{"t":["[fox] dog"]}`},
		{"more_like_this", `{"more_like_this":{"fields":["t"],"like":"fox fox dog"}}`, ``, `{"t":"fox dog"}`, `{"t":["[fox] dog"]}`},
		{"matched_fields", `{"multi_match":{"query":"foxes","fields":["t","t.en"]}}`, `"fields":{"t":{"matched_fields":["t.en"]}}`,
			`{"t":"fox of foxes"}`, `{"t":["[fox] of [foxes]"]}`},
		{"words", fox, `"boundary_scanner":"word",`, `{"t":"A fox met a Fox."}`, `{"t":["[fox]","[Fox]"]}`},
		{"max_analyzed_offset", fox, `"max_analyzed_offset":5,`, `{"t":"A fox met a Fox."}`, `{"t":["A [fox] met a Fox."]}`},
		{"wildcard", `{"wildcard":{"t":"f?g"}}`, ``, `{"t":"Fox of fog"}`, `{"t":["Fox of [fog]"]}`},
		{"bool", `{"bool":{"filter":` + fox + `,"must_not":{"match_phrase":{"t":"dog"}},"should":{"term":{"n":1}}}}`, ``,
			`{"t":"fox dog","n":1}`, `{"t":["[fox] dog"]}`},
		{"keywords", `{"terms":{"k":["New York","7",""]}}`, ``, `{"k":["Rome","New York",7,""]}`, `{"k":["[New York]","[7]","[]"]}`},
		{"multi-field", `{"prefix":{"t.raw":"A"}}`, ``, `{"t":["A fox","A very long fox"]}`, `{"t.raw":["[A fox]"]}`},
		{"objects", `{"match":{"o.u":"fox"}}`, ``, `{"o":[{"u":"a fox"},{"u":null}],"o.u":"fox b"}`, `{"o.u":["a [fox]","[fox] b"]}`},
		{"other fields", fox, `"require_field_match":false,"fields":[{"o.u":{}},{"t":{}}]`, `{"t":"fox","o":{"u":"fox"}}`,
			`{"o.u":["[fox]"],"t":["[fox]"]}`},
		{"highlight_query", fox, `"fields":{"t":{"highlight_query":{"match":{"t":"dog"}}}}`, `{"t":"fox dog"}`, `{"t":["fox [dog]"]}`},
		{"tags", fox, `"pre_tags":["<a>"],"post_tags":["</a>"],"fields":{"*":{},"t":{"pre_tags":["<b>","<i>"],"post_tags":["</b>"]}}`,
			`{"t":"fox"}`, `{"t":["<b>fox</b>"]}`},
		{"styled", fox, `"tags_schema":"styled",`, `{"t":"fox"}`, `{"t":["<em class=\"hlt1\">fox]"]}`},
		{"html", fox, `"encoder":"html",`, `{"t":"<b>fox</b> & 'co'"}`, `{"t":["&lt;b&gt;[fox]&lt;&#x2F;b&gt; &amp; &#x27;co&#x27;"]}`},
		{"whole values", fox, `"number_of_fragments":0,"fragment_size":1,`, `{"t":["One. A fox. Two.","dog"]}`, `{"t":["One. A [fox]. Two."]}`},
		{"sentences that fit", fox, ``, story,
			`{"t":["A [fox] ran. The dog slept all day long in the warm sun. The [fox] met a [fox].","Night fell on the [fox] and its den."]}`},
		{"best sentences", fox, `"fragment_size":0,"number_of_fragments":2,`, story, `{"t":["A [fox] ran.","The [fox] met a [fox]."]}`},
		{"by score", fox, `"fragment_size":0,"order":"score",`, story,
			`{"t":["The [fox] met a [fox].","A [fox] ran.","Night fell on the [fox] and its den."]}`},
		{"cut sentence", `{"match":{"t":"warm"}}`, `"fragment_size":15,`, story, `{"t":["day long in the [warm]"]}`},
		{"no_match_size", `{"match_all":{}}`, `"no_match_size":12,"fields":{"t":{}}`, story, `{"t":["A fox ran. The"]}`},
		{"cjk bigrams", `{"match":{"cjk":"北京大学"}}`, ``, `{"cjk":"在北京大学，大学"}`, `{"cjk":["在[北京大学]，[大学]"]}`},
		{"chinese words", `{"match":{"zh":"南京的热水器"}}`, ``, `{"zh":["下雨！","😀北京的热水，南京热水器"]}`,
			`{"zh":["😀北京[的]热水，[南京][热水器]"]}`},
		{"chinese model code", `{"match":{"zh":"rtx4090"}}`, ``, `{"zh":"买ＲＴＸ4090显卡"}`, `{"zh":["买[ＲＴＸ4090]显卡"]}`},
		{"chinese prefix", `{"prefix":{"zh":"北"}}`, ``, `{"zh":"去北京"}`, `{"zh":["去[北]京"]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := run(t, c.query, c.options, c.src); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

var refusals = map[string]string{
	`{"boundary_scanner":"chars"}`:                               "[boundary_scanner] does not support [chars]",
	`{"fields":{"t":{"boundary_chars":"."}}}`:                    "unknown field [boundary_chars]",
	`{"fields":["t"]}`:                                           "[fields] must be an object",
	`{"fields":[{"t":{},"k":{}}]}`:                               "must name a single field",
	`{"type":"fast"}`:                                            "[type] does not support [fast]",
	`{"encoder":"xml"}`:                                          "[encoder] does not support [xml]",
	`{"pre_tags":["<b>"]}`:                                       "pre_tags are set but post_tags are not set",
	`{"pre_tags":[],"post_tags":[]}`:                             "must not be empty",
	`{"fragment_size":-2}`:                                       "[fragment_size] must not be negative",
	`{"highlight_query":{"nothing":{}}}`:                         "[nothing]",
	`{"post_tags":"` + strings.Repeat("x", maxTagBytes+1) + `"}`: "the limit is 1024",
}

func TestRefusals(t *testing.T) {
	for request, want := range refusals {
		if _, err := bind(fox, request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", request, err, want)
		}
	}
}

// However a text is cut, its fragments are pieces of it, in order, and hold every mark that the whole text has.
func TestFragmentsKeepEveryMark(t *testing.T) {
	pieces := []string{"fox", "Fox", "a:fox", " ", " ", ". ", "!", "。", "-", "北京", "大学", "京", "😀", "é", "1", "\u0301", "\u00ad", "\r\n", `"`}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "text"), "")
		name := rapid.SampledFrom([]string{"t", "cjk", "zh"}).Draw(t, "field")
		src := fmt.Sprintf(`{%q:%s}`, name, jsonx.AppendString(nil, text))
		fragments := func(options string) []string {
			var got map[string][]string
			if out := run(t, fmt.Sprintf(`{"match":{%q:"fox a:fox fox1 北京大学 😀"}}`, name), options, src); out != "" {
				if err := json.Unmarshal([]byte(out), &got); err != nil {
					t.Fatal(err)
				}
			}
			return got[name]
		}
		rest := strings.Join(fragments(`"number_of_fragments":0,`), "")
		for _, fragment := range fragments(fmt.Sprintf(`"number_of_fragments":99,"fragment_size":%d,`, rapid.IntRange(0, 30).Draw(t, "size"))) {
			before, after, found := strings.Cut(rest, fragment)
			if !found || strings.Contains(before, "[") {
				t.Fatalf("%q does not come next in %q", fragment, rest)
			}
			rest = after
		}
		if strings.Contains(rest, "[") {
			t.Fatalf("no fragment shows %q", rest)
		}
	})
}

// A phrase's terms are marked exactly where a plain search finds the phrase.
func TestPhraseMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{"a", "b"})
		words, phrase := rapid.SliceOfN(word, 1, 20).Draw(t, "text"), rapid.SliceOfN(word, 2, 4).Draw(t, "phrase")
		marked, want := append([]string(nil), words...), ""
		for i := 0; i+len(phrase) <= len(words); i++ {
			if strings.Join(words[i:i+len(phrase)], " ") == strings.Join(phrase, " ") {
				for k := range phrase {
					marked[i+k] = "[" + phrase[k] + "]"
				}
				want = `{"t":["` + strings.Join(marked, " ") + `"]}`
			}
		}
		if got := run(t, `{"match_phrase":{"t":"`+strings.Join(phrase, " ")+`"}}`, ``, `{"t":"`+strings.Join(words, " ")+`"}`); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func FuzzHighlight(f *testing.F) {
	for request := range refusals {
		f.Add(request, "fox")
	}
	f.Add(`{"fragment_size":3,"no_match_size":2,"order":"score","require_field_match":false,"fields":{"*":{}}}`, "A fox. 北京！\u00ad😀 fox")
	f.Fuzz(func(t *testing.T, request, text string) {
		h, err := bind(`{"match":{"zh":"fox 北京大学"}}`, request)
		if err != nil {
			return
		}
		src := fmt.Appendf(nil, `{"t":%[1]s,"zh":[%[1]s,"",%[1]s],"cjk":%[1]s,"k":%[1]s}`, jsonx.AppendString(nil, text))
		if out, err := h.Append(nil, src); err != nil || len(out) > 0 && !json.Valid(out) {
			t.Errorf("got %s, %v", out, err)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, c := range []struct{ name, query, text string }{
		{"t", "ranks cushion fox", "v. t. [imp. & p. p. Routed; p. pr. & vb. n. Routing.] To break the ranks of, as troops, and put them to " +
			"flight in disorder. A disk of cartilage that serves as a cushion between the ends of bones that meet at a joint, " +
			"and that wears thin with age or hard use, as it does in the knees of runners. [1913 Webster]"},
		{"zh", "商标专用权", "经审查异议不成立而准予注册的商标，商标注册申请人取得商标专用权的时间自初步审定公告三个月期满之日起计算。" +
			"自该商标公告期满之日起至准予注册决定做出前，对他人在同一种或者类似商品上使用与该商标相同或者近似的标志的行为不具有追溯力。"},
	} {
		b.Run(c.name, func(b *testing.B) {
			h, err := bind(fmt.Sprintf(`{"match":{%q:%q}}`, c.name, c.query), fmt.Sprintf(`{"fields":{%q:{}}}`, c.name))
			if err != nil {
				b.Fatal(err)
			}
			src := fmt.Appendf(nil, `{"title":"Rout",%q:%q,"length":300}`, c.name, c.text)
			b.SetBytes(int64(len(c.text)))
			b.ReportAllocs()
			var out []byte
			for b.Loop() {
				out, _ = h.Append(out[:0], src)
			}
		})
	}
}
