package hits

import (
	"fmt"
	"runtime/debug"
	"strconv"
	"sync"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/answer"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A Shard is where hits come from.
type Shard struct {
	Views  []segment.View
	Stats  *match.Stats // what it scores by, if not its own figures
	Number int
	Node   string // the id
}

// A Writer writes hits. It is not safe for concurrent use.
type Writer struct {
	sources segment.SourceReader
	scratch []byte
	probers map[probe]*match.Prober
	doc     doc
	parsers [2]fastjson.Parser // of doc
}

type probe struct {
	shard *Shard
	query *match.Query
}

var writers = sync.Pool{New: func() any { return new(Writer) }}

// WithWriter lends work a Writer. A panic, or a mapped file that cannot be read, fails the search alone.
func WithWriter(work func(*Writer) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("fetching a hit panicked: %v", r)
		}
	}()
	w := writers.Get().(*Writer)
	err = work(w)
	for _, p := range w.probers {
		p.Close()
	}
	w.probers, w.doc = nil, doc{}
	writers.Put(w)
	return err
}

// A doc is the hit that is being written.
type doc struct {
	*match.Hit
	root    *segment.Segment
	rootDoc uint32
	offsets []int // for each nested path down to the hit, its object's place among its siblings

	whole, shown []byte // its source, and what the mapping shows of that; a nested object's is wrapped in its path
	values       [2]*jsonx.Value
	parsers      *[2]fastjson.Parser // nil unless a Writer lends them
}

// maxPooledSource is the largest source whose tree a pooled Writer keeps the memory of.
const maxPooledSource = 64 << 10

// parsed does not check the source, as its writing did.
func (d *doc) parsed(whole bool) (_ *jsonx.Value, err error) {
	which, text := 0, d.shown
	if whole {
		which, text = 1, d.whole
	}
	if d.values[which] == nil && text != nil {
		if d.parsers == nil || len(text) > maxPooledSource {
			d.values[which], err = fastjson.ParseBytes(text)
		} else {
			d.values[which], err = d.parsers[which].ParseBytes(text)
		}
	}
	return d.values[which], err
}

// Append appends the hit of a whole document.
func (w *Writer) Append(dst []byte, p *Plan, s *Shard, hit *match.Hit) ([]byte, error) {
	w.doc = doc{Hit: hit, root: hit.Segment, rootDoc: hit.Doc, parsers: &w.parsers}
	return w.append(dst, p, s, &w.doc)
}

func (w *Writer) append(dst []byte, p *Plan, s *Shard, d *doc) (_ []byte, err error) {
	dst = w.appendHead(append(dst, '{'), p, s, d)
	if dst, err = w.appendContent(dst, p, d); err != nil {
		return nil, err
	}
	if len(p.keys) > 0 {
		dst = append(dst, `,"sort":[`...)
		for k, key := range p.keys {
			dst = key.append(jsonx.Comma(dst), d.Sort[k])
		}
		dst = append(dst, ']')
	}
	if len(p.parts.Named) > 0 {
		if dst, err = w.appendNames(dst, p, s, d); err != nil {
			return nil, err
		}
	}
	if p.Explain {
		e, err := p.Explanation(s, d.Hit)
		if err != nil {
			return nil, err
		}
		dst = AppendExplanation(append(dst, `,"_explanation":`...), e)
	}
	if len(p.inner) > 0 {
		if dst, err = w.appendInner(dst, p, s, d); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), answer.CheckSize(len(dst))
}

func (w *Writer) appendHead(dst []byte, p *Plan, s *Shard, d *doc) []byte {
	if p.Explain {
		dst = append(jsonx.StringMember(jsonx.StringMember(dst, "_shard", fmt.Sprintf("[%s][%d]", p.context.Index, s.Number)), "_node", s.Node), ',')
	}
	dst = jsonx.AppendString(append(dst, `"_index":`...), p.context.Index)
	bare := p.bare()
	if !bare {
		w.scratch = d.root.AppendID(w.scratch[:0], d.rootDoc)
		dst = jsonx.AppendString(append(dst, `,"_id":`...), w.scratch)
	}
	dst = p.appendNesting(dst, d.offsets)
	if p.Version || p.SeqNo {
		stamp := d.root.Stamp(d.rootDoc)
		if p.Version {
			dst = strconv.AppendInt(append(dst, `,"_version":`...), stamp.Version, 10)
		}
		if p.SeqNo {
			dst = strconv.AppendInt(append(dst, `,"_seq_no":`...), stamp.SeqNo, 10)
			dst = strconv.AppendInt(append(dst, `,"_primary_term":`...), stamp.Term, 10)
		}
	}
	switch dst = append(dst, `,"_score":`...); {
	case p.scoreKey >= 0:
		dst = p.keys[p.scoreKey].append(dst, d.Sort[p.scoreKey])
	case len(p.keys) == 0 || p.TrackScores:
		dst = jsonx.AppendFloat(dst, float64(d.Score), 32)
	default:
		dst = append(dst, "null"...)
	}
	if w.scratch = d.root.AppendRouting(w.scratch[:0], d.rootDoc); len(w.scratch) > 0 && !bare && d.offsets == nil {
		dst = jsonx.AppendString(append(dst, `,"_routing":`...), w.scratch)
	}
	return dst
}

// ReadsSource reports whether writing a hit takes its source.
func (p *Plan) ReadsSource() bool { return p.readsSource }

// appendContent writes what comes from the hit's source and columns, and reads those only if there is any.
func (w *Writer) appendContent(dst []byte, p *Plan, d *doc) (_ []byte, err error) {
	m := p.context.Mapping
	if p.readsSource {
		if d.whole, err = w.sources.Read(d.root, d.rootDoc); err != nil {
			return nil, err
		}
		if d.offsets != nil {
			d.whole = p.isolate(d.whole, d.offsets)
		} else if !p.bare() {
			dst = m.AppendStored(dst, d.whole, nil)
		}
		d.shown = m.Shown(d.whole)
	}
	switch {
	case !p.showsSource || d.shown == nil:
	case d.offsets == nil:
		dst = p.Source.Append(append(dst, `,"_source":`...), d.shown)
	default:
		dst = append(append(dst, `,"_source":`...), p.unwrap(p.Source.Append(nil, d.shown))...)
	}
	if len(p.columns) > 0 {
		if dst, err = p.appendColumns(dst, d); err != nil {
			return nil, err
		}
	}
	if p.highlighter == nil || d.shown == nil {
		return dst, nil
	}
	const key = `,"highlight":`
	marked, err := p.highlighter.Append(append(dst, key...), d.shown)
	if len(marked) == len(dst)+len(key) {
		marked = marked[:len(dst)]
	}
	return marked, err
}

// views returns the shard's segments of the plan's kind of hits.
func (p *Plan) views(s *Shard) []segment.View {
	views := s.Views
	for _, path := range p.chain {
		views = match.NestedViews(views, path)
	}
	return views
}

// prober returns a Prober for one of the plan's queries, which lasts as long as the Writer is lent.
func (w *Writer) prober(p *Plan, s *Shard, q *match.Query) (_ *match.Prober, err error) {
	prober := w.probers[probe{s, q}]
	if prober == nil {
		if prober, err = match.NewProber(p.views(s), *q, s.Stats); err != nil {
			return nil, err
		}
		if w.probers == nil {
			w.probers = map[probe]*match.Prober{}
		}
		w.probers[probe{s, q}] = prober
	}
	return prober, nil
}

func (w *Writer) appendNames(dst []byte, p *Plan, s *Shard, d *doc) ([]byte, error) {
	start, brackets := len(dst), "[]"
	if p.NamedScores {
		brackets = "{}"
	}
	dst = append(jsonx.Key(dst, "matched_queries"), brackets[0])
	for i := range p.parts.Named {
		named := &p.parts.Named[i]
		prober, err := w.prober(p, s, &named.Query)
		if err != nil {
			return nil, err
		}
		switch score, ok, err := prober.Probe(d.Segment, d.Doc); {
		case err != nil:
			return nil, err
		case ok && p.NamedScores:
			dst = jsonx.AppendFloat(jsonx.Key(dst, named.Name), float64(score), 32)
		case ok:
			dst = jsonx.AppendString(jsonx.Comma(dst), named.Name)
		}
	}
	return closeUnlessEmpty(dst, start, brackets[1]), nil
}

// Explanation explains a document's score.
func (p *Plan) Explanation(s *Shard, hit *match.Hit) (match.Explanation, error) {
	e, err := match.Explain(p.views(s), p.parts.Query, s.Stats, hit.Segment, hit.Doc)
	if err != nil || p.Rescored == nil {
		return e, err
	}
	return p.Rescored(s, hit, e)
}

// AppendExplanation appends an explanation as JSON.
func AppendExplanation(dst []byte, e match.Explanation) []byte {
	dst = jsonx.AppendFloat(append(dst, `{"value":`...), float64(e.Value), 32)
	dst = append(jsonx.StringMember(dst, "description", e.Description), `,"details":[`...)
	for _, detail := range e.Details {
		dst = AppendExplanation(jsonx.Comma(dst), detail)
	}
	return append(dst, "]}"...)
}
