package query

import (
	"cmp"
	"math"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("function_score", parseFunctionScore) }

// functionScore matches what its query matches, and changes the scores by functions of each document.
type functionScore struct {
	query     clause
	functions []filteredFunction
	scoreMode combination // of the functions' values
	boostMode combination // of that and the query's score
	maxBoost  float64
	minScore  float32
}

// A function is one kind of function, with its options. Each kind has a file.
type function interface {
	compile(s *scope) (compiledFunction, error)
}

type compiledFunction struct {
	needsScore bool
	bind       func(l match.Leaf) computation
	// most returns a bound on the values in a segment. It is nil, or gives infinity, if it knows none or one may fail.
	most func(l match.Leaf) float64
	// rivals, if set, is a match.Custom's Rivals for a share of what most gives.
	rivals func(l match.Leaf, share float64) (field string, sieve kernel.Sieve)
}

func atMostOne(match.Leaf) float64 { return 1 }

// A computation gives a function's value for a document of one segment.
type computation func(doc uint32, score float32) (float64, error)

var functionParsers = map[string]func(o *jsonx.Object) function{}

type filteredFunction struct {
	function function // nil for the weight alone
	filter   clause   // nil for all documents
	weight   float64
}

// A combination makes one number of several.
type combination uint8

const (
	product combination = iota
	sum
	average
	largest
	smallest
	first
	last
)

var combinations = map[string]combination{
	"multiply": product, "sum": sum, "avg": average, "max": largest, "min": smallest, "first": first, "replace": last,
}

// add takes one more number into a total. For an average, the caller divides.
func (c combination) add(total, next float64) float64 {
	switch c {
	case product:
		return total * next
	case largest:
		return max(total, next)
	case smallest:
		return min(total, next)
	case first:
		return total
	case last:
		return next
	default:
		return total + next
	}
}

func parseFunctionScore(o *jsonx.Object, r *reader) clause {
	q := &functionScore{
		query:     r.inner(o, o.Value("query")),
		scoreMode: combinations[o.Choice("score_mode", "multiply", "sum", "avg", "first", "max", "min")],
		boostMode: combinations[o.Choice("boost_mode", "multiply", "replace", "sum", "avg", "max", "min")],
		maxBoost:  float64(float32(o.Float("max_boost", math.MaxFloat32))), minScore: readMinScore(o),
	}
	if q.query == nil {
		q.query = fixed{match.All{}}
	}
	list := o.Value("functions")
	for _, v := range jsonx.List(list) {
		item := jsonx.NewObject("function_score", v)
		filter := r.inner(item, item.Value("filter"))
		withoutEffect(item, "_name") // it only labels the function in an explanation
		f, ok := readFunction(item)
		if f.filter = filter; !ok {
			item.Fail(apierr.Parsing("failed to parse [function_score] query. an entry in functions list is missing a function."))
		}
		q.functions = append(q.functions, f)
		o.Fail(item.Finish())
	}
	c := withCommon(o, q)
	if f, ok := readFunction(o); ok {
		if q.functions = append(q.functions, f); list != nil {
			o.Fail(apierr.Parsing("failed to parse [function_score] query. [you can either define [functions] array or a single function, not both.]"))
		}
	}
	if len(q.functions) == 1 && isAll(q.functions[0].filter) {
		q.scoreMode = first
	}
	if len(q.functions) == 0 {
		q.boostMode = product // the query's score stands
	}
	return c
}

func isAll(filter clause) bool {
	f, _ := filter.(fixed)
	_, all := f.query.(match.All)
	return all || filter == nil
}

// readFunction reads a weight and a function from the keys that o has left. It reports false if there is neither.
func readFunction(o *jsonx.Object) (f filteredFunction, ok bool) {
	if f.weight = float64(float32(o.Float("weight", 1))); f.weight < 0 {
		o.Fail(apierr.IllegalArgument("[weight] cannot be negative for a filtering function"))
	}
	weighted := o.Value("weight") != nil
	for kind, v := range o.Rest() {
		switch parse := functionParsers[kind]; {
		case parse == nil:
			o.Fail(apierr.Parsing("failed to parse [function_score] query. field [%.100s] is not supported", kind))
		case f.function != nil:
			o.Fail(apierr.Parsing("failed to parse function_score functions. already found a function, now encountering [%s]; "+
				"give each its own entry in [functions]", kind))
		default:
			options := jsonx.NewObject(kind, v)
			f.function = parse(options)
			o.Fail(options.Finish())
		}
	}
	return f, weighted || f.function != nil
}

func (q *functionScore) compile(s *scope) (match.Query, error) {
	inner, err := s.under(reach{boost: s.boost}, q.query)
	if err != nil || len(q.functions) == 0 && q.minScore <= 0 {
		return inner, err
	}
	custom := match.Custom{Query: inner, NeedsScore: q.boostMode != last, Rejects: q.minScore > 0}
	functions, filters := make([]compiledFunction, len(q.functions)), make([]int, len(q.functions))
	for i, f := range q.functions {
		if f.function != nil {
			if functions[i], err = f.function.compile(s); err != nil {
				return nil, err
			}
			custom.NeedsScore = custom.NeedsScore || functions[i].needsScore
		}
		if filters[i] = -1; f.filter != nil {
			filter, err := constantScore{f.filter}.compile(s)
			if err != nil {
				return nil, err
			}
			filters[i], custom.Also = len(custom.Also), append(custom.Also, filter)
		}
	}
	// As in Elasticsearch, boosts apply to the query's score, before the functions. Package match applies them after.
	factor := cmp.Or(s.boost, 1)
	custom.Bind = func(l match.Leaf) (match.Judge, error) {
		bound := &boundFunctions{q, l, filters, make([]computation, len(functions))}
		for i, f := range functions {
			if f.bind != nil {
				bound.each[i] = f.bind(l)
			}
		}
		return func(doc uint32, score float32) (float32, bool, error) {
			score, err := bound.score(doc, score*factor)
			return score / factor, score >= q.minScore, err
		}, nil
	}
	switch q.boostMode {
	case product:
		custom.Least = float64(q.minScore / factor)
		custom.Ceiling = func(l match.Leaf) float64 { return q.ceiling(l, functions) }
	case sum, average, last:
		part := 1.0
		if q.boostMode == average {
			part = 0.5
		}
		custom.Ceiling = func(match.Leaf) float64 { return part }
		custom.Lift = func(l match.Leaf) float64 { return part * q.ceiling(l, functions) / float64(factor) }
	}
	for i, f := range functions {
		if custom.Rivals == nil && filters[i] < 0 && (q.scoreMode == product || len(functions) == 1 && q.scoreMode == first) {
			custom.Rivals = f.rivals
		}
	}
	return custom, s.count(len(functions))
}

// ceiling returns a bound on what the functions come to together, whichever of them apply.
func (q *functionScore) ceiling(l match.Leaf, functions []compiledFunction) float64 {
	total := 1.0
	for i, f := range functions {
		most, weight := 1.0, q.functions[i].weight
		if f.bind != nil {
			if most = math.Inf(1); f.most != nil {
				most = f.most(l)
			}
		}
		switch q.scoreMode {
		case product:
			total *= max(1, most*weight)
		case sum:
			total += most * weight
		case average:
			total = max(total, most)
		default:
			total = max(total, most*weight)
		}
	}
	return total
}

// boundFunctions are a query's functions in one segment.
type boundFunctions struct {
	*functionScore
	leaf    match.Leaf
	filters []int         // each function's place among the leaf's queries, or -1
	each    []computation // nil for a weight alone
}

func (b *boundFunctions) score(doc uint32, score float32) (float32, error) {
	if len(b.each) == 0 {
		return score, nil
	}
	total, weights, found := 1.0, 0.0, false
	for i := 0; i < len(b.each) && (!found || b.scoreMode != first); i++ {
		compute, weight := b.each[i], b.functions[i].weight
		if b.filters[i] >= 0 {
			if _, ok := b.leaf.Probe(b.filters[i], doc); !ok {
				continue
			}
		}
		value := weight
		if compute != nil {
			computed, err := compute(doc, score)
			if err != nil {
				return 0, err
			}
			value *= computed
		}
		if found {
			value = b.scoreMode.add(total, value)
		}
		total, weights, found = value, weights+weight, true
	}
	switch {
	case weights == 0 && (b.scoreMode == sum || b.scoreMode == average):
		total = 1
	case b.scoreMode == average:
		total /= weights
	}
	if total > b.maxBoost {
		total = b.maxBoost
	}
	if total = b.boostMode.add(float64(score), total); b.boostMode == average {
		total /= 2
	}
	if !(total >= 0) {
		return 0, apierr.IllegalArgument("function score query returned an invalid score: %g for doc: %d", total, doc)
	}
	return float32(total), nil
}
