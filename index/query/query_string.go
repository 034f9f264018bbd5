package query

import (
	"maps"
	"net/url"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query/lucene"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("query_string", parseQueryString) }

// queryString is a query in Lucene's syntax, or in the simple one. query_string_nodes.go compiles its parts.
type queryString struct {
	root            *lucene.Node
	simple          bool
	fields          fieldList // for the parts that name none
	tieBreaker      float32
	minShould       minShould
	words           textOptions
	quoteAnalyzer   string
	quoteSuffix     string // phrases go to the fields whose names end in it too
	rewrite         rewrite
	analyzeWildcard bool
	leadingWildcard bool
}

// readQueryString reads the options that both syntaxes have.
func readQueryString(o *jsonx.Object, kind string) *queryString {
	return &queryString{
		fields: readFields(o, kind), minShould: readMinShould(o), quoteSuffix: o.String("quote_field_suffix", ""),
		analyzeWildcard: o.Bool("analyze_wildcard", false),
		words: textOptions{
			analyzer: o.String("analyzer", ""), all: o.Choice("default_operator", "or", "and") == "and", lenient: o.Bool("lenient", false),
			loosePaths:   !o.Bool("auto_generate_synonyms_phrase_query", true),
			fuzzyOptions: readFuzzyOptions(o, fuzzyKeys{"fuzzy_prefix_length", "fuzzy_max_expansions", "fuzzy_transpositions", "fuzzy_rewrite"}),
		},
	}
}

func parseQueryString(o *jsonx.Object, _ *reader) clause {
	q := readQueryString(o, "query_string")
	if field := o.String("default_field", ""); field != "" {
		if q.fields.named != nil {
			o.Fail(apierr.IllegalArgument("cannot use [fields] parameter in conjunction with [default_field]"))
		}
		q.fields.named = []weightedField{{field, 1}}
	}
	q.words.slop, q.words.zone, q.tieBreaker = readSlop(o, "phrase_slop"), readZone(o), q.words.readType(o)
	q.quoteAnalyzer, q.leadingWildcard = o.String("quote_analyzer", q.words.analyzer), o.Bool("allow_leading_wildcard", true)
	q.rewrite = readRewrite(o, "rewrite", rewrite{})
	o.Choice("enable_position_increments", "true")
	withoutEffect(o, "max_determinized_states") // package pattern has a limit of its own
	text := o.RequiredString("query")
	if o.Bool("escape", false) {
		text = lucene.Escape(text)
	}
	var err error
	q.root, err = lucene.Parse(text, maxClauses)
	o.Fail(syntaxError(text, err))
	return withCommon(o, q)
}

func syntaxError(text string, err error) error {
	if err == nil {
		return nil
	}
	cause := apierr.BadRequest("parse_exception", "Cannot parse '%.200s': %v", text, err)
	return apierr.BadRequest(shardError, "Failed to parse query [%.200s]: %v", text, err).CausedBy(cause)
}

func (q *queryString) compile(s *scope) (match.Query, error) {
	c := nodeCompiler{queryString: *q, scope: s}
	c.unexpanded = q.fields.resolve(s, &c.words)
	compiled, err := orNone(c.node(q.root))
	return q.withMinShould(compiled), err
}

// withMinShould applies minimum_should_match, in Lucene's syntax through the boosts around the whole query.
func (q *queryString) withMinShould(compiled match.Query) match.Query {
	if b, ok := compiled.(match.Boost); ok && b.Factor != 1 && !q.simple {
		return boost(q.withMinShould(b.Query), b.Factor)
	}
	return q.minShould.apply(compiled)
}

// urlOptions has the option of query_string that each URL parameter stands for.
var urlOptions = map[string]string{
	"q": "query", "df": "default_field", "default_operator": "default_operator", "analyzer": "analyzer",
	"analyze_wildcard": "analyze_wildcard", "lenient": "lenient",
}

// URLParameters are the parameters that FromURL reads.
var URLParameters = slices.Sorted(maps.Keys(urlOptions))

// FromURL reads the query of a q= parameter. It returns nil if there is none.
func FromURL(params url.Values) (Query, error) {
	if !params.Has("q") {
		return nil, nil
	}
	var arena fastjson.Arena
	options, wrapper := arena.NewObject(), arena.NewObject()
	for _, name := range URLParameters {
		if params.Has(name) {
			options.Set(urlOptions[name], arena.NewString(params.Get(name)))
		}
	}
	wrapper.Set("query_string", options)
	return Parse(wrapper)
}
