// Package suggest answers the suggest section of a search: term.go corrects words, phrase.go whole texts, han.go
// serves both for Chinese, and complete.go finishes what a user has begun.
// Each shard makes a Partial, and AppendJSON merges those.
package suggest

import (
	"cmp"
	"context"
	"slices"

	"github.com/sinan-search/sinan/analysis"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/cache"
	"github.com/sinan-search/sinan/internal/jsonx"
)

const (
	maxSize        = 10000
	maxTextBytes   = 4096
	maxSuggestions = 100
)

// A Request is a parsed suggest section. It is safe for concurrent use.
type Request struct{ all []*suggestion }

type suggestion struct {
	name, kind, text, field, analyzer string
	size, shardSize                   int
	byFrequency, distinct             bool
	run                               func(*job) ([]Entry, error)
}

// A Shard is one copy to draw suggestions from.
type Shard struct {
	Views   []segment.View
	Filters *cache.Shelf // may be nil
	Mapping *mapping.Mapping
	Context *query.Context // for the queries of collate
	// AppendHit appends the members of a completion's document: its names, _score and source.
	AppendHit func(dst []byte, view int, doc uint32, score float32) ([]byte, error)
}

type job struct {
	Shard
	ctx      context.Context
	field    *mapping.Field
	analyzer analysis.Analyzer
	held     map[[2]string]int // by field and Han text, its documents
	err      error             // the first from counting those
}

// A Partial holds one shard's entries for each suggestion. It is plain data.
type Partial [][]Entry

// An Entry is a part of the text, and what is suggested for it.
type Entry struct {
	Text           string
	Offset, Length int
	Cutoff         float32 // a phrase must score this on any shard
	Held           bool    // it is Han text that the shard has, so no shard's corrections apply
	Options        []Option
}

// An Option is one thing suggested.
type Option struct {
	Text    string
	Score   float32
	Freq    int
	Members []byte // further members, as JSON
}

var kinds = map[string]func(*suggestion, *jsonx.Object){"term": readTerm, "phrase": readPhrase, "completion": readCompletion}

// Parse reads the value of suggest.
func Parse(v *jsonx.Value) (*Request, error) {
	r, top := new(Request), jsonx.NewObject("suggest", v)
	shared := top.String("text", "")
	for name, v := range top.Rest() {
		outer := jsonx.NewObject(name, v)
		s := &suggestion{name: name, text: outer.String("prefix", outer.String("text", shared))}
		if outer.Value("regex") != nil {
			outer.Fail(apierr.IllegalArgument("[regex] is not supported in suggestion [%s]", name))
		}
		for kind, v := range outer.Rest() {
			if kinds[kind] == nil || s.kind != "" {
				outer.Fail(apierr.Parsing("suggestion [%s] takes one of term, phrase and completion, but has [%s]", name, kind))
				break
			}
			o := jsonx.NewObject(kind, v)
			s.kind, s.field, s.analyzer, s.size = kind, o.RequiredString("field"), o.String("analyzer", ""), between(o, "size", 5, 1, maxSize)
			s.shardSize = max(between(o, "shard_size", 5, 1, maxSize), s.size)
			kinds[kind](s, o)
			outer.Fail(o.Finish())
		}
		switch {
		case s.kind == "":
			outer.Fail(apierr.Parsing("missing suggestion object in [%s]", name))
		case s.text == "" && !v.Exists("prefix") && !v.Exists("text") && top.Value("text") == nil:
			outer.Fail(apierr.IllegalArgument("The required text option is missing"))
		case len(s.text) > maxTextBytes || len(r.all) == maxSuggestions:
			outer.Fail(apierr.IllegalArgument("[suggest] takes up to %d texts of up to %d bytes", maxSuggestions, maxTextBytes))
		}
		if err := outer.Finish(); err != nil {
			return nil, err
		}
		r.all = append(r.all, s)
	}
	return r, top.Finish()
}

func between(o *jsonx.Object, key string, fallback, lo, hi int) int {
	n := o.Int(key, fallback)
	if n < lo || n > hi {
		o.Fail(apierr.IllegalArgument("[%s] must be between %d and %d, but is [%d]", key, lo, hi, n))
	}
	return n
}

// Run makes one shard's suggestions.
func (r *Request) Run(ctx context.Context, shard Shard) (p Partial, err error) {
	p = make(Partial, len(r.all))
	for i, s := range r.all {
		j := &job{Shard: shard, ctx: ctx, field: shard.Mapping.Field(s.field)}
		if j.field == nil {
			return nil, apierr.IllegalArgument("no mapping found for field [%s]", s.field)
		}
		if j.analyzer, err = j.named(s.analyzer, cmp.Or(j.field.SearchAnalyzer, analysis.Keyword)); err != nil {
			return nil, err
		}
		if s.kind != "completion" && analysis.IsChinese(j.field.Analyzer) &&
			(s.analyzer == "" || analysis.IsChinese(analysis.Searching(j.field.Analyzer, j.analyzer))) {
			j.analyzer = j.field.Analyzer
		}
		if p[i], err = s.run(j); cmp.Or(err, j.err) != nil {
			return nil, cmp.Or(err, j.err)
		}
	}
	return p, ctx.Err()
}

func (j *job) named(name string, fallback analysis.Analyzer) (analysis.Analyzer, error) {
	if name == "" {
		return fallback, nil
	}
	if a, ok := j.Mapping.Analysis().Analyzer(name); ok {
		return a, nil
	}
	return nil, apierr.IllegalArgument("analyzer [%.100s] doesn't exist", name)
}

func (s *suggestion) whole(options []Option) []Entry {
	return []Entry{{Text: s.text, Length: analysis.Units([]byte(s.text)), Options: options}}
}

// best orders options, and keeps the first n.
func (s *suggestion) best(options []Option, n int) []Option {
	slices.SortStableFunc(options, func(a, b Option) int {
		first, second := cmp.Compare(b.Score, a.Score), cmp.Compare(b.Freq, a.Freq)
		if s.byFrequency {
			first, second = second, first
		}
		return cmp.Or(first, second, cmp.Compare(a.Text, b.Text))
	})
	return options[:min(n, len(options))]
}

// merge joins the shards' entries. The options of one text become one, unless each stands for a document.
func (s *suggestion) merge(i int, parts []Partial) (merged []Entry) {
	for _, p := range parts {
		for k, e := range p[i] {
			if k == len(merged) {
				merged = append(merged, Entry{Text: e.Text, Offset: e.Offset, Length: e.Length})
			}
			merged[k].Cutoff, merged[k].Options = max(merged[k].Cutoff, e.Cutoff), append(merged[k].Options, e.Options...)
			merged[k].Held = merged[k].Held || e.Held
		}
	}
	for k, e := range merged {
		var kept []Option
		places := map[string]int{}
		for _, o := range s.best(e.Options, len(e.Options)) {
			if at, seen := places[o.Text]; seen && (s.distinct || s.kind != "completion") {
				kept[at].Freq, kept[at].Score = kept[at].Freq+o.Freq, max(kept[at].Score, o.Score)
			} else if o.Score >= e.Cutoff && !e.Held {
				places[o.Text], kept = len(kept), append(kept, o)
			}
		}
		merged[k].Options = s.best(kept, s.size)
	}
	return merged
}

// AppendJSON appends the value of an answer's suggest.
func (r *Request) AppendJSON(dst []byte, parts []Partial, typedKeys bool) []byte {
	dst = append(dst, '{')
	for i, s := range r.all {
		name := s.name
		if typedKeys {
			name = s.kind + "#" + name
		}
		dst = append(jsonx.Key(dst, name), '[')
		for _, e := range s.merge(i, parts) {
			dst = jsonx.StringMember(append(jsonx.Comma(dst), '{'), "text", e.Text)
			dst = append(jsonx.IntMember(jsonx.IntMember(dst, "offset", e.Offset), "length", e.Length), `,"options":[`...)
			for _, o := range e.Options {
				dst = append(jsonx.StringMember(append(jsonx.Comma(dst), '{'), "text", o.Text), o.Members...)
				if s.kind != "completion" {
					dst = jsonx.AppendFloat(jsonx.Key(dst, "score"), float64(o.Score), 32)
				}
				if s.kind == "term" {
					dst = jsonx.IntMember(dst, "freq", o.Freq)
				}
				dst = append(dst, '}')
			}
			dst = append(dst, "]}"...)
		}
		dst = append(dst, ']')
	}
	return append(dst, '}')
}
