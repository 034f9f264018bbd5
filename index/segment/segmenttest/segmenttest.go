// Package segmenttest makes random documents and segments for property tests.
package segmenttest

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sinan-search/sinan/analysis"
	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// The fields of a Doc, by kind. Each kind has one that every document has, one that some lack, and one with arrays.
var (
	Texts    = []string{"body", "title", "notes"}
	Keywords = []string{"kind", "owner", "tags"}
	Numbers  = []string{"time", "size", "marks", "huge"}
)

// Paths are the nested paths. An object's fields are its path followed by .text and .size.
var Paths = []string{"part", "part.bit"}

// Gap is the position gap of the text fields.
const Gap = 3

// A Doc is a document with its values in plain form.
type Doc struct {
	*document.Doc
	// Terms holds a keyword's distinct values in order, and a text's words by position, with "" in the gaps.
	Terms   map[string][]string
	Numbers map[string][]int64
	// Objects are nested below it, under Paths[0], and theirs under Paths[1]. Each has one text and one number.
	Objects []Doc
}

func schema() *document.Schema {
	whitespace, _ := analysis.Lookup("whitespace")
	s := &document.Schema{}
	for _, name := range Texts {
		s.Fields = append(s.Fields, document.Field{Name: name, Kind: document.Text, Analyzer: whitespace, PositionGap: Gap})
	}
	for _, name := range Keywords {
		s.Fields = append(s.Fields, document.Field{Name: name, Kind: document.Keyword})
	}
	for _, name := range Numbers {
		s.Fields = append(s.Fields, document.Field{Name: name, Kind: document.Number})
	}
	for depth, path := range Paths {
		s.Fields = append(s.Fields, document.Field{Name: path, Kind: document.Scope, Nested: strings.Join(Paths[:depth], "")},
			document.Field{Name: path + ".text", Kind: document.Text, Analyzer: whitespace, Nested: path},
			document.Field{Name: path + ".size", Kind: document.Number, Nested: path})
	}
	return s
}

func (d *Doc) drawObjects(rng *rand.Rand, field uint32) {
	for int(field) < len(d.Schema.Fields) && rng.IntN(5) < 2 {
		object := Doc{Doc: d.Doc, Terms: map[string][]string{}, Numbers: map[string][]int64{}}
		d.Values = append(d.Values, document.Value{Field: field})
		object.draw(rng, field+1, d.Schema.Fields[field+1], 0)
		object.drawObjects(rng, field+3)
		object.draw(rng, field+2, d.Schema.Fields[field+2], 0)
		d.Objects = append(d.Objects, object)
	}
}

// Objects returns the objects directly below docs.
func Objects(docs []Doc) (objects []Doc) {
	for _, d := range docs {
		objects = append(objects, d.Objects...)
	}
	return objects
}

// Word draws a word; a few are in most documents, and most in few. Some are long, and share a long start.
func Word(rng *rand.Rand) string {
	rank := int(math.Exp(rng.Float64() * math.Log(3000)))
	if rank%7 == 6 {
		return fmt.Sprint("a-rather-long-shared-start-", rank)
	}
	return fmt.Sprint("w", rank)
}

// Docs draws n documents, with ascending sequence numbers.
func Docs(rng *rand.Rand, n int) []Doc {
	s, docs, seqNo := schema(), make([]Doc, n), int64(0)
	for i := range docs {
		seqNo += 1 + rng.Int64N(50)/49
		d := Doc{Doc: &document.Doc{ID: fmt.Append(nil, "id", seqNo*7)}, Terms: map[string][]string{}, Numbers: map[string][]int64{}}
		d.Schema, d.Stamp = s, document.Stamp{SeqNo: seqNo, Term: 1 + seqNo/999, Version: 1 + rng.Int64N(3)}
		if rng.IntN(9) == 0 {
			d.Routing = []byte(Word(rng))
		}
		own := len(s.Fields) - 3*len(Paths)
		d.drawObjects(rng, uint32(own))
		for field, f := range s.Fields[:own] {
			for range []int{1, rng.IntN(2) * (i / 700 % 3), rng.IntN(4)}[field%3] {
				d.draw(rng, uint32(field), f, i)
				if field%3 == 1 {
					break
				}
			}
			if slices.Sort(d.Numbers[f.Name]); f.Kind == document.Keyword && d.Terms[f.Name] != nil {
				d.Terms[f.Name] = slices.Compact(slices.Sorted(slices.Values(d.Terms[f.Name])))
			}
		}
		docs[i] = d
	}
	return docs
}

func (d *Doc) draw(rng *rand.Rand, field uint32, f document.Field, i int) {
	v := document.Value{Field: field, Off: uint32(len(d.Source))}
	var words []string
	switch f.Name {
	case "time":
		v.Num = int64(i*10 + rng.IntN(200))
	case "huge":
		v.Num = []int64{math.MinInt64, math.MaxInt64, int64(rng.Uint64()), int64(rng.Uint64())}[rng.IntN(4)]
	case "size", "marks", "part.size", "part.bit.size":
		v.Num = rng.Int64N(120) - 20
	case "kind":
		words = []string{fmt.Sprint("w", 1+rng.IntN(1+rng.IntN(9)))}
	case "owner", "tags":
		words = []string{Word(rng)}
	default:
		for range rng.IntN(1 + []int{4, 12, 12, 90}[rng.IntN(4)]) {
			words = append(words, Word(rng))
		}
		if d.Terms[f.Name] != nil {
			d.Terms[f.Name] = append(d.Terms[f.Name], make([]string, Gap)...)
		} else {
			d.Terms[f.Name] = []string{}
		}
	}
	if f.Kind == document.Number {
		d.Numbers[f.Name] = append(d.Numbers[f.Name], v.Num)
	} else {
		d.Terms[f.Name] = append(d.Terms[f.Name], words...)
	}
	d.Source = append(d.Source, strings.Join(words, " ")...)
	v.Len = uint32(len(d.Source)) - v.Off
	d.Values = append(d.Values, v)
}

// View builds a segment of docs, in which those that deleted names are deleted.
func View(docs []Doc, deleted func(Doc) bool) segment.View {
	plain := make([]*document.Doc, len(docs))
	v := segment.View{Live: uint32(len(docs))}
	for i, d := range docs {
		if plain[i] = d.Doc; deleted(d) {
			if v.Deleted == nil {
				v.Deleted = kernel.NewBitmap(uint32(len(docs)))
			}
			v.Deleted.Set(uint32(i))
			v.Live--
		}
	}
	v.Segment = segment.Build(plain)
	return segment.NewView(v.Segment, v.Deleted, v.Live)
}

// Split deals docs into up to n segments, in runs, so that the segments' sequence numbers interleave.
func Split(rng *rand.Rand, docs []Doc, n int, deleted func(Doc) bool) (views []segment.View) {
	parts := make([][]Doc, n)
	for run := range slices.Chunk(docs, 1+rng.IntN(1+len(docs)/[]int{2, 100}[rng.IntN(2)])) {
		i := min(rng.IntN(n), rng.IntN(n))
		parts[i] = append(parts[i], run...)
	}
	for _, part := range parts {
		if len(part) > 0 {
			views = append(views, View(part, deleted))
		}
	}
	return views
}

// Merge merges views into a file and opens it.
func Merge(t testing.TB, views []segment.View, leisure func() bool) (*segment.Segment, [][]uint64) {
	t.Helper()
	var image bytes.Buffer
	newDocs, size, err := segment.Merge(&image, views, leisure, nil)
	if err != nil || size != uint64(image.Len()) {
		t.Fatalf("Merge wrote %d bytes and returned %d, %v", image.Len(), size, err)
	}
	path := filepath.Join(t.TempDir(), "merged")
	if err := os.WriteFile(path, image.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := segment.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s, newDocs
}
