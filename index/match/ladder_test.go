package match

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sinan-search/sinan/index/segment/segmenttest"
)

func TestALadderLosesNoHitWhateverTheScores(t *testing.T) {
	defer func(d time.Duration) { worthSharing = d }(worthSharing)
	g := generator{Rand: rand.New(rand.NewPCG(6, 0))}
	g.docs = segmenttest.Docs(g.Rand, 3*chunkDocs/2)
	deleted := func(d segmenttest.Doc) bool { return d.SeqNo%5 == 0 }
	views := segmenttest.Split(g.Rand, g.docs, 4, deleted)
	shapes := map[string]func(n uint32) float32{
		"rising":        func(n uint32) float32 { return float32(n) },
		"falling":       func(n uint32) float32 { return 1 / float32(n+1) },
		"three values":  func(n uint32) float32 { return float32(n % 3) },
		"mostly zero":   func(n uint32) float32 { return float32(btoi(n%400 == 1)) },
		"on the rungs":  func(n uint32) float32 { return 1 + float32(n*7919%128)/128 },
		"within a rung": func(n uint32) float32 { return 1 + float32(n*7919%1000)/1e6 },
		"below all":     func(n uint32) float32 { return float32(n*7919%1000) * 1e-30 },
		"above all":     func(n uint32) float32 { return float32(n*7919%1000) * 1e20 },
		"every size":    func(n uint32) float32 { return float32(math.Ldexp(1, int(n*7919%200)-140)) },
	}
	byScore := SortKey{By: ByScore, Desc: true}
	for name, score := range shapes {
		q := Custom{Query: All{}, Bind: func(l Leaf) (Judge, error) {
			return func(doc uint32, _ float32) (float32, bool, error) { return score(uint32(l.SeqNo(doc))), true, nil }, nil
		}}
		for _, keys := range [][]SortKey{nil, {byScore, {By: ByOrder, Desc: true}}} {
			var want []Hit
			for _, v := range views {
				for doc := range v.Count() {
					if v.Deleted == nil || !v.Deleted.Has(doc) {
						want = append(want, Hit{Score: score(uint32(v.SeqNo(doc))), SeqNo: v.SeqNo(doc)})
					}
				}
			}
			slices.SortFunc(want, func(a, b Hit) int {
				if a.Score != b.Score {
					return 2*btoi(a.Score < b.Score) - 1
				}
				return int(a.SeqNo-b.SeqNo) * (1 - len(keys))
			})
			for _, size := range []int{mostInHeap + 1, 1000, 9000, len(want) + 1} {
				for _, worthSharing = range []time.Duration{0, time.Hour} {
					got, err := Search(t.Context(), views, &Request{Query: q, Size: size, Sort: keys})
					same := func(a, b Hit) bool { return a.SeqNo == b.SeqNo && a.Score == b.Score }
					if err != nil || !slices.EqualFunc(got.Hits, want[:min(size, len(want))], same) {
						t.Fatalf("%s, the best %d by %v: got %d hits, not the right ones; %v", name, size, keys, len(got.Hits), err)
					}
				}
			}
		}
	}
}
