package aggs

import (
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// Pipelines compute from other aggregations' answers. They run on the written answer, read back as a tree, from the
// innermost outwards. So a search without them pays nothing, and they need no help from any kind of aggregation.

// A step is what a pipeline does. It has one of across and beside.
type step struct {
	typedName string
	gaps      string
	// across works on the buckets of the parent, and returns those that stay.
	across func(p *piping, buckets []item) ([]item, error)
	// beside writes the members of an aggregation, given the buckets of a sibling.
	beside  func(p *piping, buckets []item)
	ordered bool // the parent must be a histogram
	read    bool // the path of another pipeline leads to it

	over    func(p *piping, in *jsonx.Value) *jsonx.Value // finds that sibling
	readers []pathReader                                  // for each of the node's paths
}

// pipelineRegistry fills during init and is read-only afterwards.
var pipelineRegistry = map[string]func(r *Request, n *node, o *jsonx.Object) step{}

// An item is a bucket in the answer.
type item struct {
	name string // its key, if the buckets are keyed
	*jsonx.Value
}

// piping is the state of one answer's pipelines. Its writer is scratch space.
type piping struct {
	*writer

	arena *fastjson.Arena
	texts strings.Builder // the pipelines' answers that stay text
}

// The trees of answers of up to maxPooledAnswer bytes are kept for their memory.
const maxPooledAnswer = 1 << 20

var (
	answerParsers fastjson.ParserPool
	answerArenas  fastjson.ArenaPool
)

func errInvalid(format string, args ...any) error {
	return apierr.BadRequest("action_request_validation_exception", "Validation Failed: 1: "+format+";", args...)
}

func parseGaps(o *jsonx.Object) string {
	return o.Choice("gap_policy", "skip", "insert_zeros", "keep_values")
}

// parseOnePath reads a buckets_path that has to be one path.
func parseOnePath(n *node, o *jsonx.Object) {
	if o.Required("buckets_path") != nil {
		if n.paths = o.Strings("buckets_path"); len(n.paths) != 1 {
			o.Fail(errInvalid("buckets_path must contain a single entry for aggregation [%s]", n.name))
		}
	}
}

// parseNumberFormat returns the layout of a pipeline's numbers.
func parseNumberFormat(o *jsonx.Object) *layout {
	l := &layout{Type: mapping.Double, Known: true}
	o.Fail(l.prepare(&source{format: o.String("format", "")}))
	return l
}

func withoutPipelines(nodes []*node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.kind == nil })
}

func (n *node) hasBuckets() bool { return registry[n.typ].buckets && !n.isSingle() }

// linkPipelines resolves the paths of the pipelines among the children of parent, which is nil at the top.
// It returns the other children, and the pipelines in an order that has each after those that it reads.
func (r *Request) linkPipelines(parent *node, children []*node) (others, pipelines []*node, err error) {
	finished := map[*node]bool{}
	var link func(n *node) error
	link = func(n *node) error {
		if done, seen := finished[n]; seen && !done {
			return apierr.IllegalArgument("Cyclical dependency found with pipeline aggregator [%s]", n.name)
		} else if done || n.kind != nil {
			return nil
		}
		finished[n], r.piped = false, true
		switch s := &n.step; {
		case s.ordered && (parent == nil || !strings.HasSuffix(parent.typ, "histogram")):
			return errInvalid("%s aggregation [%s] must have a histogram, date_histogram or auto_date_histogram as parent", n.typ, n.name)
		case s.across != nil && (parent == nil || !parent.hasBuckets()):
			return errInvalid("%s aggregation [%s] must be declared inside of another aggregation, which has several buckets", n.typ, n.name)
		}
		for _, path := range n.paths {
			if first, _ := firstOfPath(children, path); first != nil {
				if err := link(first); err != nil {
					return err
				}
			}
			if err := n.linkPath(children, path); err != nil {
				return err
			}
		}
		finished[n], pipelines = true, append(pipelines, n)
		return nil
	}
	for _, n := range children {
		if err := link(n); err != nil {
			return nil, nil, err
		}
	}
	return withoutPipelines(children), pipelines, nil
}

// runPipelines rewrites the answer that w holds.
func (r *Request) runPipelines(w *writer) ([]byte, error) {
	parser := answerParsers.Get()
	if len(w.out)-w.start <= maxPooledAnswer {
		defer answerParsers.Put(parser)
	}
	root, err := parser.ParseBytes(w.out[w.start:]) // it works on a copy
	if err != nil {
		return nil, err
	}
	dst := w.out[:w.start]
	w.out = nil
	p := &piping{writer: w, arena: answerArenas.Get()}
	defer func() {
		if p.start <= maxPooledAnswer {
			p.arena.Reset()
			answerArenas.Put(p.arena)
		}
	}()
	if _, err := p.run(r.nodes, r.pipelines, []item{{Value: root}}); err != nil {
		return nil, err
	}
	return jsonx.AppendValue(dst, root), nil
}

// run runs all the pipelines at and below one level, in the buckets of that level, and returns those that stay.
func (p *piping) run(nodes, pipelines []*node, buckets []item) (_ []item, err error) {
	for _, n := range nodes {
		for i := 0; i < len(buckets) && len(n.subs)+len(n.pipelines) > 0; i++ {
			if err := p.enter(n, buckets[i].Get(p.label(n))); err != nil {
				return nil, err
			}
		}
	}
	for _, n := range pipelines {
		if n.step.across != nil {
			if buckets, err = n.step.across(p, buckets); err != nil {
				return nil, err
			}
			continue
		}
		for _, b := range buckets {
			p.put(n, b, func() { n.step.beside(p, itemsOf(n.step.over(p, b.Value))) })
		}
	}
	return buckets, nil
}

// enter runs the pipelines within one aggregation's answer.
func (p *piping) enter(n *node, v *jsonx.Value) error {
	if n.isSingle() {
		_, err := p.run(n.subs, n.pipelines, []item{{Value: v}})
		return err
	}
	kept, err := p.run(n.subs, n.pipelines, itemsOf(v))
	if err != nil || len(n.pipelines) == 0 {
		return err
	}
	list := p.arena.NewArray()
	if v.GetObject("buckets") != nil {
		list = p.arena.NewObject()
	}
	for i, b := range kept {
		list.Set(b.name, b.Value) // each of these two does nothing on the other type
		list.SetArrayItem(i, b.Value)
	}
	v.Set("buckets", list)
	return nil
}

func itemsOf(v *jsonx.Value) (items []item) {
	list := v.GetArray("buckets")
	items = make([]item, len(list))
	for i, b := range list {
		items[i].Value = b
	}
	v.GetObject("buckets").Visit(func(name []byte, b *jsonx.Value) { items = append(items, item{string(name), b}) })
	return items
}

// key returns a bucket's key as text.
func (b item) key() string {
	for _, member := range []string{"key_as_string", "key"} {
		if v := b.Get(member); v != nil {
			if text, ok := jsonx.Scalar(v); ok {
				return text
			}
			return string(jsonx.AppendValue(nil, v))
		}
	}
	return b.name
}

// put adds a pipeline's answer to a bucket. members writes it.
func (p *piping) put(n *node, b item, members func()) {
	if p.out = append(p.out[:0], '{'); n.meta != nil {
		p.out = append(append(p.out, `"meta":`...), n.meta...)
	}
	members()
	p.raw("}")
	if p.start += len(p.out); p.start > maxBytes() {
		check(errTooLarge())
	}
	if !n.step.read { // the text of a number is written out as it is
		p.texts.Write(p.out)
		b.Set(p.label(n), p.arena.NewNumberString(p.texts.String()[p.texts.Len()-len(p.out):]))
		return
	}
	v, err := fastjson.ParseBytes(p.out)
	check(err)
	b.Set(p.label(n), v)
}
