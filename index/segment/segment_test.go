package segment_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/index/segment/segmenttest"
)

func none(segmenttest.Doc) bool { return false }

func never() bool  { return false }
func always() bool { return true }

// check holds everything that a segment stores against the documents that it should hold.
func check(t *testing.T, s *segment.Segment, docs []segmenttest.Doc) {
	t.Helper()
	if err := s.Verify(); err != nil || int(s.Count()) != len(docs) {
		t.Fatalf("%d documents, want %d; %v", s.Count(), len(docs), err)
	}
	if err := segment.VerifyStream(bytes.NewReader(s.Bytes()), int64(len(s.Bytes())), s.Checksum()); err != nil {
		t.Fatal(err)
	}
	var inFields int64
	for _, size := range s.FieldSizes() {
		inFields += size
	}
	if inFields >= int64(len(s.Bytes())) || inFields < int64(len(docs)) {
		t.Fatalf("the fields of %d documents take %d of %d bytes", len(docs), inFields, len(s.Bytes()))
	}
	var sources segment.SourceReader
	for i, d := range docs {
		doc := uint32(i)
		source, err := sources.Read(s, doc)
		if err != nil || !bytes.Equal(source, d.Source) || s.Stamp(doc) != d.Stamp ||
			!bytes.Equal(s.AppendID(nil, doc), d.ID) || !bytes.Equal(s.AppendRouting(nil, doc), d.Routing) {
			t.Fatalf("document %d is %q %v %q, want %q %v %q; %v", doc, s.AppendID(nil, doc), s.Stamp(doc), source, d.ID, d.Stamp, d.Source, err)
		}
		if found, ok := s.Find(d.ID, segment.HashID(d.ID)); !ok || found != doc {
			t.Fatalf("Find(%s) = %d, %v; want %d", d.ID, found, ok, doc)
		}
		for _, absent := range [][]byte{append(slices.Clone(d.ID), 'x'), d.ID[:2]} {
			if _, ok := s.Find(absent, segment.HashID(d.ID)); ok {
				t.Fatalf("found %s", absent)
			}
		}
	}
	for _, name := range slices.Concat(segmenttest.Texts, segmenttest.Keywords) {
		checkTerms(t, s.Field(name), name, docs)
	}
	for _, name := range slices.Concat(segmenttest.Keywords, segmenttest.Numbers) {
		checkColumn(t, s.Field(name), name, docs)
	}
	for _, path := range segmenttest.Paths {
		objects, nested := segmenttest.Objects(docs), s.Nested(path)
		if len(objects) == 0 && nested == nil {
			return
		}
		for doc, d := range docs {
			if first, end := nested.Children(uint32(doc)); int(end-first) != len(d.Objects) || first < end && nested.Parent(end-1) != uint32(doc) {
				t.Fatalf("%s: document %d has objects %d to %d, want %d", path, doc, first, end, len(d.Objects))
			}
		}
		s, docs = nested.Segment, objects
		checkTerms(t, s.Field(path+".text"), path+".text", docs)
		checkColumn(t, s.Field(path+".size"), path+".size", docs)
	}
}

func checkTerms(t *testing.T, f *segment.Field, name string, docs []segmenttest.Doc) {
	want, total := map[string][][2]uint32{}, uint64(0)
	for doc, d := range docs {
		for position, term := range d.Terms[name] {
			if term != "" {
				want[term] = append(want[term], [2]uint32{uint32(doc), uint32(position)})
				total++
			}
		}
	}
	if f == nil && total == 0 {
		return
	}
	if f.Terms.Len() != len(want) || f.TotalLength != total {
		t.Fatalf("%s has %d terms and length %d, want %d and %d", name, f.Terms.Len(), f.TotalLength, len(want), total)
	}
	var p segment.Postings
	it := f.Terms.Iter(0)
	for ord, term := range slices.Sorted(maps.Keys(want)) {
		at, exact := f.Terms.Seek([]byte(term))
		after, found := f.Terms.Seek([]byte(term + "!"))
		if !it.Next() || string(it.Term()) != term || string(f.Terms.AppendTerm(nil, ord)) != term || at != ord || !exact || after != ord+1 || found {
			t.Fatalf("%s: term %d is %q, sought at %d and %d; want %q", name, ord, it.Term(), at, after, term)
		}
		var got [][2]uint32
		p.Open(f.Terms, f.Terms.Lookup([]byte(term)))
		for block := range p.Last {
			for i, doc := range p.Docs(block) {
				positions := []uint32{uint32(slices.Index(docs[doc].Terms[name], term))}
				if f.Kind == document.Text {
					positions = p.AppendPositions(nil, uint32(block*segment.BlockSize+i))
				}
				for _, position := range positions {
					got = append(got, [2]uint32{doc, position})
				}
			}
		}
		if !slices.Equal(got, want[term]) {
			t.Fatalf("%s:%s is at %v, want %v", name, term, got, want[term])
		}
	}
}

func checkColumn(t *testing.T, f *segment.Field, name string, docs []segmenttest.Doc) {
	for i, d := range docs {
		var got []int64
		if f != nil {
			got = f.Column.Values(uint32(i), nil)
		}
		want := d.Numbers[name]
		for _, term := range d.Terms[name] {
			ord, _ := f.Terms.Seek([]byte(term))
			want = append(want, int64(ord))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s of document %d is %v, want %v", name, i, got, want)
		}
	}
	for base := uint32(0); f != nil && !f.Column.Multi() && int(base) < len(docs); base += kernel.Window {
		var set kernel.Bits
		set.Fill(uint32(len(docs)) - base)
		f.NarrowPresent(base, &set)
		var want []int64
		for _, doc := range set.Docs(base, nil) {
			want = f.Column.Values(doc, want)
		}
		if got := f.Column.Gather(base, &set, nil); !slices.Equal(got, want) {
			t.Fatalf("Gather of %s at %d is %v, want %v", name, base, got, want)
		}
	}
}

func TestBuildAndMergeKeepEverything(t *testing.T) {
	for seed, size := range []int{1, 2, 130, 600, 4096, 9000} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			docs := segmenttest.Docs(rng, size)
			check(t, segmenttest.View(docs, none).Segment, docs)

			deleted := func(d segmenttest.Doc) bool { return d.SeqNo%5 == 0 && d.SeqNo%2000 < 900 }
			views := segmenttest.Split(rng, docs, 4, deleted)
			merged, newDocs := segmenttest.Merge(t, views, func() bool { return seed%2 == 0 })
			check(t, merged, slices.DeleteFunc(docs, deleted))
			for i, v := range views {
				for doc, to := range newDocs[i] {
					if gone := v.Deleted != nil && v.Deleted.Has(uint32(doc)); gone != (to == segment.Dropped) || !gone && merged.SeqNo(uint32(to)) != v.SeqNo(uint32(doc)) {
						t.Fatalf("document %d of input %d became %d", doc, i, to)
					}
				}
			}
		})
	}
}

func TestMergeCopiesSourceBlocksAroundDeletions(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 0))
	docs := segmenttest.Docs(rng, 6000)
	for _, d := range docs {
		for len(d.Source) < 700 || rng.IntN(400) > 0 && d.SeqNo%8 == 0 {
			d.Source = fmt.Append(d.Source, " ", rng.Uint64())
		}
	}
	deleted := func(d segmenttest.Doc) bool { return d.SeqNo%97 == 0 }
	merged, _ := segmenttest.Merge(t, []segment.View{segmenttest.View(docs[3000:], deleted), segmenttest.View(docs[:3000], deleted)}, never)
	again, _ := segmenttest.Merge(t, []segment.View{{Segment: merged, Live: merged.Count()}}, never)
	check(t, again, slices.DeleteFunc(docs, deleted))
}

func TestMergesAtLeisureShrinkSourcesAndKeepThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 0))
	words := make([]string, 3000)
	for i := range words {
		words[i] = fmt.Sprintf("%x ", rng.Uint64())
	}
	docs := segmenttest.Docs(rng, 9000)
	for _, d := range docs {
		for len(d.Source) < 2000 && rng.IntN(200) > 0 {
			d.Source = append(d.Source, words[rng.IntN(len(words))]...)
		}
	}
	first := []segment.View{segmenttest.View(docs[:4000], none), segmenttest.View(docs[4000:8000], none)}
	hurried, _ := segmenttest.Merge(t, first, never)
	booked, _ := segmenttest.Merge(t, first, always)
	if len(booked.Bytes()) > len(hurried.Bytes())*2/3 {
		t.Errorf("%d bytes at leisure, and %d in a hurry", len(booked.Bytes()), len(hurried.Bytes()))
	}
	check(t, booked, docs[:8000])
	asked := 0
	interrupted, _ := segmenttest.Merge(t, first, func() bool { asked++; return asked < 1000 })
	check(t, interrupted, docs[:8000])
	if booked.Hurried() || !hurried.Hurried() || !interrupted.Hurried() {
		t.Errorf("hurried: %v at leisure, %v without, %v with some", booked.Hurried(), hurried.Hurried(), interrupted.Hurried())
	}

	// The phrasebook is kept for most survivors, and given up for a few.
	for _, keep := range []func(int64) bool{func(n int64) bool { return n%7 > 0 }, func(n int64) bool { return n%50 == 0 }} {
		deleted := func(d segmenttest.Doc) bool { return !keep(d.SeqNo) }
		older := segmenttest.View(docs[:8000], deleted)
		older = segment.View{Segment: booked, Deleted: older.Deleted, Live: older.Live}
		for _, leisure := range []func() bool{never, always} {
			mixed, _ := segmenttest.Merge(t, []segment.View{segmenttest.View(docs[8000:], deleted), older}, leisure)
			check(t, mixed, slices.DeleteFunc(slices.Clone(docs), deleted))
		}
	}
}

func TestMergeAtLeisureDoesNotGrowRandomSources(t *testing.T) {
	rng := rand.NewChaCha8([32]byte{})
	docs := segmenttest.Docs(rand.New(rng), 100)
	for _, d := range docs {
		noise := make([]byte, 20<<10)
		_, _ = rng.Read(noise)
		d.Source = append(d.Source, noise...)
	}
	view := segmenttest.View(docs, none)
	merged, _ := segmenttest.Merge(t, []segment.View{view}, always)
	if len(merged.Bytes()) > len(view.Bytes())*102/100 {
		t.Errorf("%d bytes became %d", len(view.Bytes()), len(merged.Bytes()))
	}
	check(t, merged, docs)
}

func TestMergeStopsWhenCancelled(t *testing.T) {
	cancel := make(chan struct{})
	close(cancel)
	view := segmenttest.View(segmenttest.Docs(rand.New(rand.NewPCG(8, 0)), 5000), none)
	if _, _, err := segment.Merge(io.Discard, []segment.View{view}, never, cancel); !errors.Is(err, segment.ErrCancelled) {
		t.Fatalf("got %v", err)
	}
}

func openAndVerify(t *testing.T, image []byte) error {
	path := filepath.Join(t.TempDir(), "segment")
	if err := os.WriteFile(path, image, 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := segment.Open(path)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Verify()
}

func FuzzDamageIsNoticed(f *testing.F) {
	image := segmenttest.View(segmenttest.Docs(rand.New(rand.NewPCG(9, 0)), 20), none).Bytes()
	for at := len(image) - 1; at >= 0; at -= 1 + (len(image)-at)/8 {
		f.Add(uint(at), byte(1))
		f.Add(uint(at), byte(0))
	}
	f.Add(uint(0), byte(0))
	f.Fuzz(func(t *testing.T, at uint, flip byte) {
		damaged := slices.Clone(image)
		if at %= uint(len(image)); flip == 0 {
			damaged = damaged[:at]
		} else {
			damaged[at] ^= flip
		}
		if openAndVerify(t, damaged) == nil {
			t.Fatal("the damage was not noticed")
		}
	})
}

func TestNormsRoundAsLucenesDo(t *testing.T) {
	for length, want := range map[uint32]uint32{0: 0, 1: 1, 40: 40, 41: 40, 42: 42, 57: 56, 100: 96, 1000: 984, math.MaxInt32: 2013265944} {
		if got := segment.DecodeNorm(segment.EncodeNorm(length)); got != want {
			t.Errorf("length %d reads as %d, want %d", length, got, want)
		}
	}
	for norm := range 256 {
		if got := segment.EncodeNorm(segment.DecodeNorm(byte(norm))); int(got) != norm {
			t.Errorf("norm %d becomes %d", norm, got)
		}
	}
}

func BenchmarkBuildAndMerge(b *testing.B) {
	docs := segmenttest.Docs(rand.New(rand.NewPCG(1, 0)), 40000)
	views := []segment.View{segmenttest.View(docs[:20000], none), segmenttest.View(docs[20000:], none)}
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			segmenttest.View(docs, none)
		}
	})
	b.Run("merge", func(b *testing.B) {
		for b.Loop() {
			if _, _, err := segment.Merge(io.Discard, views, never, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
}
