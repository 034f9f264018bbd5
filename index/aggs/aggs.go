// Package aggs computes aggregations.
//
// Parse reads the "aggs" object of a search once. For each shard, Request.Collect binds it to the index's mapping; the
// Collector's visitors note the matches, and its Finish yields the shard's Partial. A Partial holds no reference to a
// segment, and may cross the transport as bytes. Request.AppendJSON merges the partials and writes the answer.
//
// A shard works breadth first. An aggregation makes one pass over a scope, which is the matches divided into slots, one
// for each bucket of its parent. A bucket aggregation counts its keys in every slot, picks the buckets to keep, and
// gives its children a scope of those alone. So no work is spent under a bucket that loses, and the number of buckets
// is known before memory is spent on them.
//
// Start reading at collector.go, then scope.go (passes), values.go (columns to keys) and groups.go (counting).
// narrow.go makes scopes of other documents, and pieces.go caches results. Pipelines (pipeline.go) work on the written answer.
// Each kind of aggregation has its own file, which registers it.
package aggs

import (
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

const maxAggregations = 1000

// A Request is the parsed aggregations of one search. It never changes, so shards and goroutines share it.
type Request struct {
	nodes   []*node
	sources []*source // by id
	lookups []query.Lookup
	count   int // of aggregations at every level
	// pipelines are those at the top level, and scripted has those of every level that run a script.
	pipelines []*node
	scripted  []*bucketScript
	piped     bool // there is a pipeline at some level
	provable  bool // see NeedsProof
}

// A node is one named aggregation.
type node struct {
	id        int // counts from 1 in the order of the request
	name, typ string
	meta      []byte
	kind      kind
	subs      []*node
	pipelines []*node // in the order in which they run; each has a step in place of a kind
	step      step
	paths     []string // a pipeline's buckets_path
	parent    *node
	options   []byte       // see noteOptions
	body      *jsonx.Value // its options, only while they are parsed
}

// A kind is what one type of aggregation does, given its options.
type kind interface {
	// bind checks the aggregation against a shard's mapping, and returns its work on that shard.
	bind(c *Collector) (pass, error)
	// typedName returns the prefix of its name under typed_keys.
	typedName(w *writer) string
	// write merges the results of any number of shards, and writes the members of the aggregation's object.
	write(w *writer, parts []*result) error
}

// A pass computes an aggregation's result for each slot of a scope.
type pass func(s *scope) []result

// A parser reads the options of n, whose sub-aggregations are already in place. It records faults in o.
type parser func(r *Request, n *node, o *jsonx.Object) kind

type registration struct {
	parse   parser
	buckets bool
}

// registry fills during init and is read-only afterwards.
var registry = map[string]registration{}

func registerMetric(typ string, p parser) { registry[typ] = registration{parse: p} }

func registerBuckets(typ string, p parser) { registry[typ] = registration{parse: p, buckets: true} }

// Parse reads the value of a search's "aggs" or "aggregations" key. It keeps no reference to v.
// It returns nil for an object without aggregations.
func Parse(v *jsonx.Value) (*Request, error) {
	r := &Request{}
	var err error
	if r.nodes, err = r.parseNodes(v, nil); err != nil || len(r.nodes) == 0 {
		return nil, err
	}
	if r.nodes, r.pipelines, err = r.linkPipelines(nil, r.nodes); err != nil {
		return nil, err
	}
	return r, nil
}

// Lookups returns the documents that the aggregations' queries read. A nil Request has none.
func (r *Request) Lookups() []query.Lookup {
	if r == nil {
		return nil
	}
	return r.lookups
}

func (r *Request) parseNodes(v *jsonx.Value, parent *node) ([]*node, error) {
	o := jsonx.NewObject("aggregations", v)
	var nodes []*node
	for name, body := range o.Rest() {
		if name == "" || strings.ContainsAny(name, "[]>") {
			return nil, apierr.Parsing(
				"Invalid aggregation name [%s]. Aggregation names can contain any character except '[', ']', and '>'", name)
		}
		if r.count++; r.count > maxAggregations {
			return nil, apierr.IllegalArgument("A search may have at most [%d] aggregations in all; split it into several", maxAggregations)
		}
		n := &node{id: r.count, name: name, parent: parent}
		if err := r.parseNode(n, body); err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, o.Finish()
}

func (r *Request) parseNode(n *node, v *jsonx.Value) error {
	o := jsonx.NewObject(n.name, v)
	if meta := o.Value("meta"); meta != nil {
		if meta.Type() != fastjson.TypeObject {
			return apierr.Parsing("[%s] [meta] must be an object, but is %s", n.name, jsonx.Describe(meta))
		}
		n.meta = meta.MarshalTo(nil)
	}
	subs := o.Value("aggs")
	if long := o.Value("aggregations"); long != nil {
		if subs != nil {
			return apierr.Parsing("Found two sub aggregation definitions under [%s]", n.name)
		}
		subs = long
	}
	var body *jsonx.Value
	for typ, value := range o.Rest() {
		if body != nil {
			return apierr.Parsing("Found two aggregation type definitions in [%s]: [%s] and [%s]", n.name, n.typ, typ)
		}
		if _, known := registry[typ]; !known && pipelineRegistry[typ] == nil {
			return apierr.Parsing("Unknown aggregation type [%s]", typ)
		}
		n.typ, body = typ, value
	}
	err := o.Finish()
	if err != nil {
		return err
	}
	if body == nil {
		return apierr.Parsing("Missing definition for aggregation [%s]", n.name)
	}
	if n.subs, err = r.parseNodes(subs, n); err != nil {
		return err
	}
	if len(n.subs) > 0 && !registry[n.typ].buckets {
		return apierr.BadRequest("aggregation_initialization_exception",
			"Aggregator [%s] of type [%s] cannot accept sub-aggregations", n.name, n.typ)
	}
	options := newOptions(n.typ, body)
	if parse := pipelineRegistry[n.typ]; parse != nil {
		n.step = parse(r, n, options)
		return options.Finish()
	}
	all := n.subs
	n.subs, n.body = withoutPipelines(all), body
	n.kind, n.body = registry[n.typ].parse(r, n, options), nil
	if err := options.Finish(); err != nil {
		return err
	}
	n.noteOptions(body)
	_, n.pipelines, err = r.linkPipelines(n, all)
	return err
}

func newOptions(place string, v *jsonx.Value) *jsonx.Object {
	o := jsonx.NewObject(place, v)
	o.ErrorType = "x_content_parse_exception"
	return o
}

// badOption records that an option has the right type and an impossible value.
func badOption(o *jsonx.Object, format string, args ...any) {
	o.Fail(apierr.BadRequest(o.ErrorType, format, args...).CausedBy(apierr.IllegalArgument(format, args...)))
}

// atLeast reads an integer option that has a least value, of 0 or 1.
func atLeast(o *jsonx.Object, n *node, key string, least, fallback int) int {
	value := o.Int(key, fallback)
	if value < least {
		bound := [...]string{"greater than or equal to 0", "greater than 0"}[least]
		badOption(o, "[%s] must be %s. Found [%d] in [%s]", key, bound, value, n.name)
		return fallback
	}
	return value
}
