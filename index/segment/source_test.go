package segment_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
)

// sourced returns a segment of sources alone, numbered from first on.
func sourced(first int, sources [][]byte) segment.View {
	docs, schema := make([]*document.Doc, len(sources)), &document.Schema{}
	for i, src := range sources {
		docs[i] = &document.Doc{ID: fmt.Append(nil, first+i), Source: src, Stamp: document.Stamp{SeqNo: int64(first + i), Term: 1}}
		docs[i].Schema = schema
	}
	return whole(segment.Build(docs))
}

func whole(s *segment.Segment) segment.View { return segment.View{Segment: s, Live: s.Count()} }

// prose returns texts of about 300 bytes, in a language of so many words.
func prose(rng *rand.Rand, n, words int) [][]byte {
	texts := make([][]byte, n)
	for i := range texts {
		for len(texts[i]) < 300 {
			texts[i] = fmt.Appendf(texts[i], "%x ", uint64(1+rng.IntN(words))*0x9e3779b97f4a7c15)
		}
	}
	return texts
}

// expectSources reads a segment in a random order.
func expectSources(t *testing.T, rng *rand.Rand, s *segment.Segment, want [][]byte) {
	t.Helper()
	if int(s.Count()) != len(want) {
		t.Fatalf("%d documents, want %d", s.Count(), len(want))
	}
	var r segment.SourceReader
	for _, doc := range rng.Perm(len(want)) {
		if got, err := r.Read(s, uint32(doc)); err != nil || !bytes.Equal(got, want[doc]) {
			t.Fatalf("document %d: %.80q, %v, want %.80q", doc, got, err, want[doc])
		}
	}
}

func TestASmallSegmentDoesNotLoseItsPhrasebookToAnotherMerge(t *testing.T) {
	for _, words := range []int{30, 4000} {
		rng := rand.New(rand.NewPCG(1, 0))
		texts := prose(rng, 8001, words)
		once, _ := segmenttest.Merge(t, []segment.View{sourced(0, texts[:8000])}, always)
		twice, _ := segmenttest.Merge(t, []segment.View{whole(once), sourced(8000, texts[8000:])}, always)
		if len(twice.Bytes()) > len(once.Bytes())*11/10 {
			t.Errorf("with %d words, %d bytes became %d", words, len(once.Bytes()), len(twice.Bytes()))
		}
		expectSources(t, rng, twice, texts)
	}
}

func TestSourcesUnlikeTheRestDoNotSwellAtLeisure(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	texts := prose(rng, 8000, 500)
	for i := range 12 { // each repeats a line of its own
		texts[i*600] = bytes.Repeat(fmt.Appendf(nil, "%c%c%c", 0x4e00+rng.IntN(9999), 0x4e00+rng.IntN(9999), 0x4e00+rng.IntN(9999)), 10_000)
	}
	view := sourced(0, texts)
	merged, _ := segmenttest.Merge(t, []segment.View{view}, always)
	if len(merged.Bytes()) > len(view.Bytes())*3/4 {
		t.Errorf("%d bytes became %d", len(view.Bytes()), len(merged.Bytes()))
	}
	expectSources(t, rng, merged, texts)
}

func TestSourcesOutliveAnySeriesOfMerges(t *testing.T) {
	rng, noise := rand.New(rand.NewPCG(3, 0)), rand.NewChaCha8([32]byte{})
	var views []segment.View
	var want [][]byte
	for round, deleted := range []int{0, 10, 0, 60, 5, 100, 0, 1} { // percent of the older documents
		texts := prose(rng, 6000, 20+rng.IntN(300))
		for _, size := range []int{0, 0, 0, 1, 255, 800, 5000, 1<<20 + round%2} {
			at := rng.IntN(len(texts))
			texts[at] = make([]byte, size)
			_, _ = noise.Read(texts[at][:min(size, 3000)])
		}
		for i := range views {
			v := &views[i]
			v.Deleted = kernel.NewBitmap(v.Count())
			var kept [][]byte
			for doc, text := range want {
				if rng.IntN(100) < deleted {
					v.Deleted.Set(uint32(doc))
				} else {
					kept = append(kept, text)
				}
			}
			want, v.Live = kept, uint32(len(kept))
		}
		patience := []int{1 << 30, 500, 0}[round%3]
		merged, _ := segmenttest.Merge(t, append(views, sourced(round*len(texts), texts)), func() bool { patience--; return patience > 0 })
		views, want = []segment.View{whole(merged)}, slices.Concat(want, texts)
		expectSources(t, rng, merged, want)
	}
}
