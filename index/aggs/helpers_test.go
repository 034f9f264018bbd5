package aggs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/jsonx"
)

type object = map[string]any

var testNow = time.Date(2024, 1, 5, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newShard makes a shard with a segment for each list of sources.
func newShard(properties string, segments ...[]string) Shard {
	s := Shard{Index: "test", Now: testNow}
	s.Mapping = must(mapping.Parse([]byte(`{"properties":`+properties+`}`), mapping.Settings{}))
	var parser mapping.Parser
	var seqNo int64
	for _, sources := range segments {
		docs := make([]*document.Doc, len(sources))
		for i, source := range sources {
			d := &document.Doc{ID: strconv.AppendInt(nil, seqNo, 10), Source: []byte(source), Stamp: document.Stamp{SeqNo: seqNo}}
			fields, update, err := parser.Parse(s.Mapping, d.ID, d.Source)
			if err != nil || update != nil {
				panic(fmt.Sprintf("%s: %v %s", source, err, update))
			}
			d.Fields, docs[i] = fields, d
			seqNo++
		}
		s.Views = append(s.Views, segment.View{Segment: segment.Build(docs), Live: uint32(len(docs))})
	}
	return s
}

// search answers a request on the shards. Every second shard's result takes the way of a remote one.
func search(tb testing.TB, body string, query match.Query, typedKeys bool, shards ...Shard) ([]byte, error) {
	v, err := jsonx.Parse([]byte(body))
	if err != nil {
		return nil, err
	}
	r, err := Parse(v)
	if r == nil {
		return nil, err
	}
	parts := make([]*Partial, len(shards))
	for i, s := range shards {
		s.Only, s.Query, s.Hits.Views, s.Place = len(shards) == 1, query, s.Views, i
		c, err := r.Collect(tb.Context(), s)
		if err != nil {
			return nil, err
		}
		if _, err := match.Search(tb.Context(), s.Views, &match.Request{Query: query, NewVisitor: c.NewVisitor}); err != nil {
			return nil, err
		}
		if parts[i], err = c.Finish(); err != nil {
			return nil, err
		}
		if i%2 == 1 {
			parts[i] = must(DecodePartial(parts[i].Append(nil)))
		}
	}
	return r.AppendJSON(nil, parts, Style{TypedKeys: typedKeys})
}

func decode(text []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return v
}

// about is an expected number, and how far off it may be.
type about struct{ value, slack float64 }

// otherMembers, as a name in an expected object, allows members that it does not list.
const otherMembers = "..."

// differ describes the first place where a decoded answer is not as wanted, or returns nothing.
func differ(path string, got, want any) string {
	number, _ := got.(json.Number)
	f, notNumber := number.Float64()
	switch want := want.(type) {
	case object:
		members, _ := got.(object)
		if len(members) != len(want) && want[otherMembers] == nil {
			break
		}
		for name, value := range want {
			if name == otherMembers {
				continue
			}
			if _, ok := members[name]; !ok {
				return fmt.Sprintf("%s lacks %s", path, name)
			}
			if fault := differ(path+"."+name, members[name], value); fault != "" {
				return fault
			}
		}
		return ""
	case []any:
		items, _ := got.([]any)
		for i := range min(len(items), len(want)) {
			if fault := differ(fmt.Sprintf("%s[%d]", path, i), items[i], want[i]); fault != "" {
				return fault
			}
		}
		if items == nil || len(items) != len(want) {
			return fmt.Sprintf("%s has %d items, want %d", path, len(items), len(want))
		}
		return ""
	case about:
		if notNumber == nil && math.Abs(f-want.value) <= want.slack {
			return ""
		}
	case float64:
		return differ(path, got, about{value: want})
	case int, int64:
		if string(number) == fmt.Sprint(want) {
			return ""
		}
	case json.Number:
		if n, err := want.Int64(); err == nil {
			return differ(path, got, n)
		}
		if _, err := number.Int64(); err != nil {
			return differ(path, got, must(want.Float64()))
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.300s, want %.300s", path, fmt.Sprint(got), fmt.Sprint(want))
}
