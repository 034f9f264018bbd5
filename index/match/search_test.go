package match

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/blevesearch/vellum/regexp"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/proximity"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
)

var rounds = flag.Int("rounds", 1, "how many times over to run the property tests, with new seeds")

type generator struct {
	*rand.Rand
	docs []segmenttest.Doc
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func several[T any](n int, draw func() T) (list []T) {
	for range n {
		list = append(list, draw())
	}
	return list
}

func (g generator) word() []byte { return []byte(segmenttest.Word(g.Rand)) }

func (g generator) number(field string) int64 {
	if values := pick(g, g.docs...).Numbers[field]; len(values) > 0 {
		return values[0]
	}
	return g.Int64N(100)
}

func (g generator) leafQuery() Query {
	text, number := pick(g, "body", "body", "title", "notes"), pick(g, segmenttest.Numbers...)
	field := pick(g, text, pick(g, segmenttest.Keywords...))
	switch g.IntN(27) {
	case 0:
		return pick[Query](g, All{}, All{}, None{}, Exists{pick(g, field, number)})
	case 1, 2:
		a, b := g.number(number), g.number(number)
		return NumberRange{number, min(a, b), max(a, b)}
	case 3:
		return Numbers{number, several(g.IntN(20), func() int64 { return g.number(number) })}
	case 4:
		return Terms{field, several(g.IntN(20), g.word)}
	case 5:
		accept, _ := regexp.New(pick(g, "w[13].*7", ".*22", "w2.?.?"))
		return pick(g, Prefix(field, g.word()), TermRange{Field: field, From: g.word()}, TermRange{Field: field, Accept: accept})
	case 6:
		return IDs{several(g.IntN(30), func() []byte { return pick(g, g.docs...).ID })}
	case 7, 8, 9:
		p, position := Phrase{Field: text, Slop: pick(g, 0, 0, 1, 4)}, 0
		for range 2 + g.IntN(2) {
			p.Terms = append(p.Terms, PhraseTerm{pick(g, g.word(), []byte("w1"), []byte("w2")), position, pick(g, nil, nil, nil, [][]byte{[]byte("w3000"), append(g.word(), '0')})})
			position += pick(g, 1, 1, 1, 2)
		}
		return p
	case 10, 11:
		return Term{Field: field, Term: g.word()}
	case 12:
		return Synonym{field, several(1+g.IntN(3), g.word)}
	case 13:
		depth := 1 + g.IntN(2)
		path := segmenttest.Paths[depth-1]
		word := Term{Field: path + ".text", Term: g.word()}
		return Nested{segmenttest.Paths[:depth], pick[Query](g, word, Bool{Should: []Query{word}, Filter: []Query{NumberRange{path + ".size", 0, 50}}}), ScoreMode(g.IntN(5))}
	case 15, 16:
		return Combined{[]string{"title", "body"}, []float32{pick[float32](g, 1, 2, 3.5), pick[float32](g, 1, 1, 1.25)}, several(pick(g, 1, 1, 2), g.word)}
	case 17, 18:
		return g.positional(text)
	case 14:
		return Custom{Query: g.leafQuery(), NeedsScore: true, Rejects: true, Bind: func(Leaf) (Judge, error) { return halve, nil }}
	}
	return Term{Field: text, Term: g.word()}
}

func (g generator) positional(field string) Query {
	words := several(3, func() Terms {
		return Terms{field, several(pick(g, 1, 1, 3), func() []byte { return pick(g, g.word(), []byte("w1"), []byte("w2")) })}
	})
	a, b, c := proximity.Word(0), proximity.Word(1), proximity.Word(2)
	q, gaps, ordered := Positional{Words: words, Candidates: Bool{Should: []Query{words[0], words[1]}}}, pick(g, 0, 2, 40), g.IntN(2) == 0
	if q.Rule = proximity.All([]proximity.Rule{a, proximity.Minimal{Rule: proximity.Any{b, c}}}, ordered, pick(g, gaps, -1)); g.IntN(3) == 0 {
		return q
	}
	q.Field, q.Scored, q.Rule = field, words[:1], pick(g,
		proximity.Near([]proximity.Rule{a, b}, gaps, ordered),
		proximity.Rule(proximity.Limit{Rule: proximity.Any{a, b}, Gaps: math.MaxInt, End: 1 + gaps}),
		proximity.Rule(proximity.Filter{Rule: a, Other: c, Relation: proximity.Overlapping, Not: true, Before: gaps}))
	return q
}

func (g generator) query(depth int) Query {
	some := func(sizes ...int) []Query {
		return several(pick(g, sizes...), func() Query { return g.query(depth - 1 - g.IntN(2)) })
	}
	if depth <= 0 {
		return g.leafQuery()
	}
	switch g.IntN(12) {
	case 10, 11:
		core := pick(g, Bool{Should: some(2, 4), MinShould: pick(g, 0, 0, 2)}, Bool{Must: some(2), Should: some(0, 1), MustNot: some(0, 0, 1)})
		return Bool{Must: []Query{core}, Should: several(1+g.IntN(3), func() Query { return Hint{g.leafQuery()} })}
	case 0:
		return pick[Query](g, Constant{g.query(depth - 1)}, Boost{g.query(depth - 1), pick[float32](g, 0, 0.5, 3)})
	case 1, 2:
		return DisMax{some(1, 2, 3), pick[float32](g, 0, 0.3)}
	case 3, 4, 5:
		return Bool{Should: some(2, 4, 9), MinShould: pick(g, 0, 0, 0, 2, 3)}
	}
	return Bool{Must: some(0, 1, 1, 2), Filter: some(0, 0, 1), Should: some(0, 1, 3), MustNot: some(0, 0, 1), MinShould: pick(g, 0, 0, 1)}
}

func (g generator) sortKey() SortKey {
	key := SortKey{By: pick(g, ByScore, ByOrder, ByNumber, ByNumber, ByNumber, ByTerm, ByTerm), Desc: g.IntN(2) == 0, Max: g.IntN(2) == 0}
	switch key.By {
	case ByNumber:
		key.Field, key.Missing.Num = pick(g, segmenttest.Numbers...), pick[int64](g, lowest, highest, 40)
		key.Reduce = pick(g, nil, nil, func(v []int64) int64 { return v[0] + v[1] })
	case ByTerm:
		key.Field, key.MissingFirst = pick(g, segmenttest.Keywords...), g.IntN(2) == 0
		key.Missing = pick(g, SortValue{Absent: true}, SortValue{Term: g.word()})
	}
	return key
}

type counter struct{ seen int64 }

func (*counter) Enter(*segment.Segment) error { return nil }
func (c *counter) Visit(_ uint32, docs *kernel.Bits, count int) error {
	if c.seen += int64(count); count != docs.Count() {
		return errors.New("the count is wrong")
	}
	return nil
}

func describe(r *Request, hits []Hit) string {
	var b strings.Builder
	for _, h := range hits {
		if fmt.Fprint(&b, "#", h.SeqNo); len(r.Sort) == 0 || r.Scores {
			fmt.Fprint(&b, "=", h.Score)
		}
		for _, v := range h.Sort {
			fmt.Fprintf(&b, "/%d%s,%v", v.Num, v.Term, v.Absent)
		}
		b.WriteByte(' ')
	}
	return b.String()
}

func checkRequest(t *testing.T, g generator, plain *scan, views []segment.View, deleted func(segmenttest.Doc) bool) {
	r := &Request{
		Query: g.query(g.IntN(4)), Size: pick(g, 0, 1, 10, 10, 110, 300, 1000), Sort: several(pick(g, 0, 0, 0, 0, 1, 1, 2, 2, 3), g.sortKey),
		Scores: g.IntN(8) == 0, CountUpTo: pick[int64](g, 0, 0, 100, 1e9),
	}
	want := plain.search(r, deleted)
	total, maxScore := int64(len(want)), float32(0)
	for _, h := range want {
		maxScore = max(maxScore, h.Score)
	}
	if len(r.Sort) > 0 && total > 0 && g.IntN(3) == 0 {
		r.After = pick(g, want...).Sort
		want = slices.DeleteFunc(want, func(h Hit) bool { return r.compareValues(h.Sort, r.After) <= 0 })
	}
	var counters []*counter
	if g.IntN(6) == 0 {
		r.NewVisitor = func() Visitor {
			counters = append(counters, &counter{})
			return counters[len(counters)-1]
		}
	}
	got, err := Search(t.Context(), views, r)
	if err != nil {
		t.Fatalf("%v\nfor %+v", err, r)
	}
	if got, want := describe(r, got.Hits), describe(r, want[:min(len(want), r.Size)]); got != want {
		t.Fatalf("%+v\n got %.900s\nwant %.900s", r, got, want)
	}
	if got.Total > total || min(got.Total, r.CountUpTo+1) != min(total, r.CountUpTo+1) {
		t.Fatalf("%+v: total %d, want %d", r, got.Total, total)
	}
	if (r.Scores || len(r.Sort) == 0 && r.Size > 0) && got.MaxScore != maxScore {
		t.Fatalf("%+v: best score %v, want %v", r, got.MaxScore, maxScore)
	}
	if len(got.Hits) > 0 && len(r.Sort) == 0 {
		h := got.Hits[0]
		if e, err := Explain(views, r.Query, nil, h.Segment, h.Doc); err != nil || !e.Matches || e.Value != h.Score {
			t.Fatalf("%+v: the score %v is explained as %+v, %v", r, h.Score, e, err)
		}
	}
	visited := int64(0)
	for _, c := range counters {
		visited += c.seen
	}
	if r.NewVisitor != nil && visited != total {
		t.Fatalf("%+v: visitors saw %d matches, want %d", r, visited, total)
	}
}

func TestPrunedSearchAgreesWithAFullScan(t *testing.T) {
	defer func(d time.Duration) { worthSharing = d }(worthSharing)
	cases := []struct{ docs, segments, requests int }{{40, 3, 1500}, {1500, 2, 600}, {13000, 1, 150}, {13000, 4, 150}, {45000, 2, 30}}
	for seed := range *rounds * len(cases) {
		c := cases[seed%len(cases)]
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			g.docs = segmenttest.Docs(g.Rand, c.docs)
			deleted := func(d segmenttest.Doc) bool { return seed%2 == 1 && d.SeqNo%3 == 0 }
			plain, views := newScan(g.docs, slices.DeleteFunc(slices.Clone(g.docs), deleted)), segmenttest.Split(g.Rand, g.docs, c.segments, deleted)
			for range c.requests {
				worthSharing = pick(g, 0, time.Hour)
				checkRequest(t, g, plain, views, deleted)
			}
		})
	}
}

// The cases with several occurrences or repeated terms agree with the explanations that OpenSearch gives.
func TestSloppyFrequencies(t *testing.T) {
	for _, c := range []struct {
		phrase, text string
		slop         int
		want         float32
	}{
		{"a b", "a b", 2, 1},
		{"a b", "a x b", 1, 0.5},
		{"a b", "b a", 1, 0},
		{"a b", "b a", 2, 1.0 / 3},
		{"a b", "a b a b", 2, 2},
		{"a a", "a", 5, 0},
		{"a a", "a x a a", 1, 1.5},
		{"a b a", "a b x a b a", 2, 1.5},
		{"a b c", "c b a", 4, 0.2},
	} {
		q := Phrase{Slop: c.slop}
		for i, word := range strings.Fields(c.phrase) {
			q.Terms = append(q.Terms, PhraseTerm{Term: []byte(word), Pos: i})
		}
		if got := phraseFrequency(q, strings.Fields(c.text)); got < c.want-1e-6 || got > c.want+1e-6 {
			t.Errorf("%q~%d in %q: %v, want %v", c.phrase, c.slop, c.text, got, c.want)
		}
	}
}

func TestSummedStatsScoreShardsAsOneIndex(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	shards := segmenttest.Split(rng, segmenttest.Docs(rng, 500), 3, func(segmenttest.Doc) bool { return false })
	q := Rewrite(func(s *Shard) (Query, error) {
		var either Bool
		for term := range s.Terms(Prefix("body", []byte("w1"))) {
			either.Should = append(either.Should, Term{Field: "body", Term: term})
		}
		return either, nil
	})
	var stats Stats
	for i := range shards {
		own, err := CollectStats(shards[i:i+1], q)
		if err != nil {
			t.Fatal(err)
		}
		stats.Add(own)
	}
	whole, err := Search(t.Context(), shards, &Request{Query: q, Size: 20})
	if err != nil || len(whole.Hits) != 20 {
		t.Fatal(whole, err)
	}
	for _, h := range whole.Hits {
		p, _ := NewProber([]segment.View{{Segment: h.Segment}}, q, &stats)
		if score, ok, err := p.Probe(h.Segment, h.Doc); !ok || err != nil || score != h.Score {
			t.Fatalf("document %d scores %v on its shard and %v in the whole; %v", h.SeqNo, score, h.Score, err)
		}
		p.Close()
	}
}

func TestSearchStopsWhenCancelled(t *testing.T) {
	view := segmenttest.View(segmenttest.Docs(rand.New(rand.NewPCG(1, 0)), 10), func(segmenttest.Doc) bool { return false })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Search(ctx, []segment.View{view}, &Request{Query: All{}, Size: 1}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func BenchmarkSearch(b *testing.B) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 0))}
	g.docs = segmenttest.Docs(g.Rand, 200000)
	views := []segment.View{segmenttest.View(g.docs, func(segmenttest.Doc) bool { return false })}
	word := func() Query { return Term{Field: "body", Term: g.word()} }
	for name, draw := range map[string]func() *Request{
		"or":  func() *Request { return &Request{Query: Bool{Should: several(4, word)}} },
		"and": func() *Request { return &Request{Query: Bool{Must: several(2, word)}} },
		"phrase": func() *Request {
			return &Request{Query: Phrase{Field: "body", Terms: []PhraseTerm{{Term: g.word()}, {Term: g.word(), Pos: 1}}}}
		},
		"newest": func() *Request {
			return &Request{Query: word(), Sort: []SortKey{{By: ByNumber, Field: "time", Desc: true}}}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := draw()
				r.Size, r.CountUpTo = 10, 10000
				if _, err := Search(b.Context(), views, r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
