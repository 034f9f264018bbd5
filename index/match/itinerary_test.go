package match

import (
	"math/rand/v2"
	"testing"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
)

func TestATrendShowsThroughBulksThatLandedOutOfOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	docs := segmenttest.Docs(random, kernel.Window)
	for name, c := range map[string]struct {
		value        func(doc int) int
		rises, falls bool
	}{
		"in order":        {func(doc int) int { return doc }, true, false},
		"reversed":        {func(doc int) int { return -doc }, false, true},
		"in coarse steps": {func(doc int) int { return doc / 700 }, true, false},
		"swapped bulks":   {func(doc int) int { return doc - doc/2000*4000 }, true, false},
		"small bulks":     {func(doc int) int { return doc ^ 512 }, true, false},
		"all alike":       {func(int) int { return 7 }, false, false},
		"at random":       {func(int) int { return random.IntN(5) }, false, false},
	} {
		for doc, d := range docs {
			for i := range d.Values {
				if d.Schema.Fields[d.Values[i].Field].Name == "time" {
					d.Values[i].Num = int64(c.value(doc))
				}
			}
		}
		column := segmenttest.View(docs, func(segmenttest.Doc) bool { return false }).Field("time").Column
		if rises, falls := improves(column, 0, kernel.Window, true), improves(column, 0, kernel.Window, false); rises != c.rises || falls != c.falls {
			t.Errorf("%s: rises is %v and falls is %v", name, rises, falls)
		}
	}
}
