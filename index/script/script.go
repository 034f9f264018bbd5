// Package script runs the part of Painless that people write.
//
// Parse reads a request's script object, Script.Compile readies it for one use on one index, and Program.Bind gives a
// Runner for the documents of one segment. A source is compiled once, to closures, and cached. A script can reach
// only the values that it is handed and the methods in this package's tables, and each run has a budget of steps and
// memory. Errors are apierr errors.
//
// Start reading at script.go and runner.go. compiler.go, statement.go, expression.go and operand.go turn tokens into
// closures, which run on a frame (frame.go). library.go and the lib_ files hold all that a script can call.
// lanes.go runs plain arithmetic on many documents at once, and blocks.go serves callers that bring a block of them.
package script

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/cache"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A Script is a source, or the id of a stored one, with its parameters. It is safe for concurrent use.
type Script struct {
	source, id string
	params     Value
}

// Parse reads a script: a string, or an object of source or id, lang and params. It keeps no part of v.
func Parse(v *jsonx.Value) (*Script, error) {
	s := &Script{params: MapValue()}
	if v != nil && v.Type() == fastjson.TypeString {
		s.source = string(v.GetStringBytes())
		return s, nil
	}
	o := jsonx.NewObject("script", v)
	o.ErrorType = "x_content_parse_exception"
	s.source, s.id = cmp.Or(o.String("source", ""), o.String("inline", "")), o.String("id", "")
	if lang := o.String("lang", Painless); lang != Painless {
		o.Fail(errLanguage(lang))
	}
	if params := o.Value("params"); params != nil {
		if s.params = fromJSON(params); s.params.kind != Map {
			o.Fail(apierr.BadRequest(o.ErrorType, "[script] [params] must be an object, but is %s", jsonx.Describe(params)))
		}
	}
	o.Fail(jsonx.NewObject("options", o.Value("options")).Finish())
	if err := o.Finish(); err != nil {
		return nil, err
	}
	if (s.source == "") == (s.id == "") {
		return nil, apierr.IllegalArgument("must specify either [source] for an inline script or [id] for a stored script")
	}
	return s, nil
}

// A Context is a use of scripts. It decides which variables a script sees; all see params.
type Context uint8

// The contexts.
const (
	Score       Context = iota // doc, _score, and the score functions: script_score
	Filter                     // doc: the script query, and terms_set
	Sort                       // doc, _score
	Field                      // doc, params._source: script_fields
	Runtime                    // doc, params._source, emit: runtime fields
	Aggregation                // doc, _score, _value (see Runner.SetValue)
	Bucket                     // only params (see Runner.SetParam): bucket_script, bucket_selector, _execute
	Window                     // values (see Runner.SetValue), MovingFunctions: moving_fn
	Metric                     // doc, _score, state (see Runner.SetValue): scripted_metric's init, map and combine
	Reduce                     // states (see Runner.SetValue): scripted_metric's reduce
	Update                     // ctx: see Program.Update
	Ingest                     // ctx, Processors: see Program.Ingest and Program.Condition
)

var contexts = [...]struct {
	names   string   // Elasticsearch's
	own     string   // the variable that Runner.SetValue sets
	score   bool     // whether it has _score
	imports []string // the groups of the library whose functions need no class name
}{
	Score:       {names: "score", score: true, imports: []string{"doc.", "score."}},
	Filter:      {names: "filter terms_set", imports: []string{"doc."}},
	Sort:        {names: "number_sort string_sort", score: true, imports: []string{"doc."}},
	Field:       {names: "field", imports: []string{"doc."}},
	Runtime:     {names: "boolean_field date_field double_field geo_point_field ip_field keyword_field long_field", imports: []string{"doc.", "runtime."}},
	Aggregation: {names: "aggs", own: "_value", score: true, imports: []string{"doc."}},
	Bucket:      {names: "painless_test bucket_aggregation aggregation_selector"},
	Window:      {names: "moving-function", own: "values"},
	Metric:      {names: "aggs_init aggs_map aggs_combine", own: "state", score: true, imports: []string{"doc."}},
	Reduce:      {names: "aggs_reduce", own: "states"},
	Update:      {names: "update", own: "ctx"},
	Ingest:      {names: "ingest processor_conditional", own: "ctx"},
}

func (c Context) hasDoc() bool { return len(contexts[c].imports) > 0 }

// ParseContext returns the context that Elasticsearch knows by a name.
func ParseContext(name string) (Context, error) {
	for c := range contexts {
		for each := range strings.FieldsSeq(contexts[c].names) {
			if each == name {
				return Context(c), nil
			}
		}
	}
	return 0, apierr.IllegalArgument("Unknown context [%s]", name)
}

// An Env is what a script may reach. Any part may be missing.
type Env struct {
	Mapping *mapping.Mapping
	Stored  Store
	// Processors holds the static methods of that class, by name.
	Processors map[string]func(text string) (Value, error)
	// Done stops a long run when it is closed.
	Done <-chan struct{}
	// Taint is told of each script that reads the clock or draws random numbers, as it is compiled.
	Taint *cache.Taint
}

// A Program is a script that is ready to run. It is safe for concurrent use.
type Program struct {
	*unit
	params Value
	env    Env
}

const (
	maxSourceBytes = 65535
	// A source's closures take up to a hundred times its length, so fewer long ones are kept.
	shortSourceBytes = 1024
	shortSources     = 256
	longSources      = 16
)

type cacheKey struct {
	source  string
	context Context
}

// lru.New fails only for a size below one.
var (
	shortUnits, _ = lru.New[cacheKey, *unit](shortSources)
	longUnits, _  = lru.New[cacheKey, *unit](longSources)
)

// Compile readies the script. It is cheap for a source that was compiled before.
func (s *Script) Compile(c Context, env Env) (*Program, error) {
	source, units := s.source, shortUnits
	if s.id != "" {
		stored, err := env.Stored.Get(s.id, Painless)
		if err != nil {
			return nil, err
		}
		source = stored.Source
	}
	if err := checkSize(source); err != nil {
		return nil, err
	}
	if len(source) > shortSourceBytes {
		units = longUnits
	}
	u, ok := units.Get(cacheKey{source, c})
	if !ok {
		var e *fault
		if u, e = compileUnit(source, c); e != nil {
			return nil, u.explain("compile error", e)
		}
		units.Add(cacheKey{source, c}, u)
	}
	if u.erratic {
		env.Taint.Add()
	}
	return &Program{unit: u, params: s.params, env: env}, nil
}

// NeedsScore reports whether the script reads _score.
func (p *Program) NeedsScore() bool { return p.needsScore }

// Erratic reports whether the script reads the clock or draws random numbers.
func (p *Program) Erratic() bool { return p.erratic }

// explain makes a fault into an error that points at its place in the source.
func (u *unit) explain(phase string, e *fault) error {
	const around = 25
	at := min(e.at, len(u.source))
	start, end := max(at-around, 0), min(at+around, len(u.source))
	before, after := strings.ToValidUTF8(u.source[start:at], ""), strings.ToValidUTF8(u.source[at:end], "")
	offset := utf16Length(u.source[:at])
	position := fmt.Sprintf(`],"position":{"offset":%d,"start":%d,"end":%d}`, offset, offset-utf16Length(before), offset+utf16Length(after))
	if start > 0 {
		before = "... " + before
	}
	if end < len(u.source) {
		after += " ..."
	}
	members := append(jsonx.AppendString([]byte(`"script_stack":[`), before+after), ',')
	members = jsonx.AppendString(members, strings.Repeat(" ", utf16Length(before))+"^---- HERE")
	err := apierr.BadRequest("script_exception", "%s", phase).With("script", u.source).With("lang", Painless)
	err.Members = string(members) + position
	return err.CausedBy(apierr.New(http.StatusBadRequest, e.errorType(), "%s", e.message))
}

func reason(err error) string { return apierr.From(err).Reason }
