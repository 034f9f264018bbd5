package match

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/query/pattern"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
	"github.com/sinan-search/sinan/internal/cache"
)

func TestASketchFindsTheTermsThatAWalkDoes(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(3, 0))}
	word := func() string {
		stem := pick(g, "", "", "", "a-long-start")
		return stem + string(several(1+g.IntN(7), func() rune { return pick(g, []rune("aabcsSqA1é书😀")...) }))
	}
	docs := segmenttest.Docs(g.Rand, 300)
	for _, d := range docs {
		d.Source = []byte(strings.Join(several(20, word), " "))
		d.Values = []document.Value{{Len: uint32(len(d.Source))}} // of the first field
	}
	views := []segment.View{segmenttest.View(docs, func(d segmenttest.Doc) bool { return d.SeqNo%7 == 0 })}
	shelf := &cache.Shelf{Cache: cache.New(cache.LRU, 1<<24), Account: new(cache.Account)}
	list := func(s *Shard, r TermRange) string {
		var terms []byte
		for term, docFreq := range s.Terms(r) {
			terms = fmt.Appendf(terms, "%s=%d ", term, docFreq)
		}
		return string(terms)
	}
	listed := 0
	for range 900 {
		text := word()
		near := pattern.NewFuzzy(text, g.IntN(3), pick(g, 0, 0, 1), g.IntN(2) == 0)
		r := Prefix("body", near.Prefix())
		if r.Accept = near; g.IntN(3) == 0 {
			text = pick(g, "", "*", "a*") + strings.Join(several(1+g.IntN(4), func() string { return pick(g, "a", "A", "b", "q", "s", "é", "书", "?", "*") }), "") + pick(g, "*", "")
			prefix, accept, err := new(pattern.Compiler).Compile(pattern.Wildcard(text, g.IntN(2) == 0))
			if err != nil {
				t.Fatal(err)
			}
			r = Prefix("body", prefix)
			r.Accept = accept
		}
		got, want := list(NewShard(views).Keeping(shelf), r), list(NewShard(views), r)
		if listed += strings.Count(want, " "); got != want {
			t.Fatalf("near %q:\n got %s\nwant %s", text, got, want)
		}
	}
	if shelf.Account.Hits.Load() < 200 || listed < 5000 {
		t.Errorf("a sketch was used %d times, and %d terms were listed", shelf.Account.Hits.Load(), listed)
	}
}
