package segment_test

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
)

// A merge this large writes its ids and columns as it goes, sorts its lookup table in passes, and samples its sources.
func TestALargeMergeKeepsEverythingAndHoldsLittle(t *testing.T) {
	const total, each = 600_000, 50_000
	schema := &document.Schema{Fields: []document.Field{{Name: "n", Kind: document.Number}}}
	nth := func(i int) *document.Doc {
		n := int64(i) * 0x1e3779b97f4a7c15
		d := &document.Doc{ID: fmt.Appendf(nil, "%x-%d", n, i), Source: fmt.Appendf(nil, `{"n":%d,"padded":"%090d"}`, n, i%977)}
		d.SeqNo, d.Schema, d.Values = int64(i), schema, []document.Value{{Num: n}}
		if i == total-20 {
			d.Routing = []byte("late")
		}
		return d
	}
	var views []segment.View
	for first := 0; first < total; first += each {
		docs := make([]*document.Doc, each)
		for i := range docs {
			docs[i] = nth(first + i)
		}
		views = append(views, segment.View{Segment: segment.Build(docs), Live: each})
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, _, err := segment.Merge(io.Discard, views, never, nil); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if perDoc := (after.TotalAlloc - before.TotalAlloc) / total; perDoc > 48 {
		t.Errorf("the merge allocated %d bytes for each document", perDoc)
	}

	merged, _ := segmenttest.Merge(t, views, always)
	var sources segment.SourceReader
	for doc := range uint32(total) {
		d := nth(int(doc))
		found, ok := merged.Find(d.ID, segment.HashID(d.ID))
		source, err := sources.Read(merged, doc)
		if n, routing := merged.Field("n").Column.Value(doc), merged.AppendRouting(nil, doc); !ok || found != doc || err != nil ||
			!bytes.Equal(source, d.Source) || n != d.Values[0].Num || !bytes.Equal(routing, d.Routing) {
			t.Fatalf("document %d is found at %d, %v, with %d, %q and %s; %v", doc, found, ok, n, routing, source, err)
		}
	}
}
