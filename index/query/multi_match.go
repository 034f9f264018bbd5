package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() { register("multi_match", parseMultiMatch) }

// multiMatch looks for a text in several fields.
type multiMatch struct {
	text       value
	fields     fieldList
	tieBreaker float32
	textOptions
}

// A weightedField is a field's name or pattern, and its boost.
type weightedField struct {
	name  string
	boost float32
}

// A fieldList has the fields that a query names, if any.
type fieldList struct {
	named         []weightedField
	lenientIfWide bool // the query leaves lenient to its default, which is true if it searches all fields
}

// resolve returns the fields to search, and sets the default of t.lenient.
func (l fieldList) resolve(s *scope, t *textOptions) []weightedField {
	fields := l.named
	if fields == nil {
		fields = s.defaultFields()
	}
	t.lenient = t.lenient || l.lenientIfWide && coversAll(fields)
	return fields
}

func (s *scope) defaultFields() []weightedField {
	if fields, err := parseFields(s.DefaultFields, true); err == nil && fields != nil {
		return fields
	}
	return []weightedField{{"*", 1}}
}

func parseMultiMatch(o *jsonx.Object, _ *reader) clause {
	q := &multiMatch{text: readValue(o, "multi_match", o.Required("query")), fields: readFields(o, "multi_match")}
	q.textOptions = readTextOptions(o)
	q.readWordOptions(o)
	q.tieBreaker, q.slop = q.readType(o), readSlop(o, "slop")
	q.readCutoff(o)
	switch kind := o.String("type", ""); {
	case q.fuzzy && (q.phrase || q.blended):
		o.Fail(apierr.Parsing("Fuzziness not allowed for type [%s]", kind))
	case q.slop > 0 && kind == "bool_prefix":
		o.Fail(apierr.Parsing("[slop] not allowed for type [%s]", kind))
	}
	return withCommon(o, q)
}

// readType reads how a text is matched in several fields.
func (t *textOptions) readType(o *jsonx.Object) (tieBreaker float32) {
	kind := o.Choice("type", "best_fields", "most_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix")
	t.phrase, t.unfinished, t.blended = strings.HasPrefix(kind, "phrase"), strings.HasSuffix(kind, "prefix"), kind == "cross_fields"
	if kind == "most_fields" || kind == "bool_prefix" {
		return readTieBreaker(o, 1)
	}
	return readTieBreaker(o, 0)
}

func readFields(o *jsonx.Object, kind string) fieldList {
	if slices.ContainsFunc(jsonx.List(o.Value("fields")), func(v *jsonx.Value) bool { return v.Type() == fastjson.TypeNull }) {
		o.Fail(apierr.Parsing("[%s] field name in [fields] cannot be null", kind))
	}
	fields, err := parseFields(o.Strings("fields"), kind != "multi_match")
	o.Fail(err)
	return fieldList{fields, o.Value("lenient") == nil}
}

// CheckFields returns an error for a list that Settings.DefaultFields cannot be.
func CheckFields(texts []string) error {
	_, err := parseFields(texts, true)
	return err
}

// parseFields reads a list such as ["title^2", "body.*"]. Of two entries with one name, the later stands; with
// keepBoost, only if it gives a boost.
func parseFields(texts []string, keepBoost bool) (fields []weightedField, err error) {
	if len(texts) > maxClauses {
		return nil, apierr.IllegalArgument("[fields] has more than %d entries", maxClauses)
	}
	for _, text := range texts {
		name, factor, boosted := strings.Cut(text, "^")
		f := weightedField{name, 1}
		if boosted {
			n, err := strconv.ParseFloat(factor, 32)
			if f.boost = float32(n); err != nil || !(n >= 0 && n <= maxBoost) {
				return nil, apierr.IllegalArgument("the boost in [%.100s] must be a number, and negative [boost] are not allowed", text)
			}
		}
		switch at := slices.IndexFunc(fields, func(earlier weightedField) bool { return earlier.name == name }); {
		case at < 0:
			fields = append(fields, f)
		case boosted || !keepBoost:
			fields[at] = f
		}
	}
	return fields, nil
}

func isPattern(f weightedField) bool { return strings.Contains(f.name, "*") }

// coversAll reports whether a list names every field, of whatever type. Then a query is lenient by default.
func coversAll(fields []weightedField) bool {
	return slices.ContainsFunc(fields, func(f weightedField) bool { return f.name == "*" })
}

// expand replaces patterns by the searchable fields that fit them. A field that is named twice multiplies its boosts.
func (s *scope) expand(fields []weightedField) []weightedField {
	if !slices.ContainsFunc(fields, isPattern) {
		return fields
	}
	var expanded []weightedField
	places := map[string]int{}
	add := func(name string, boost float32) {
		if i, ok := places[name]; ok {
			expanded[i].boost = min(expanded[i].boost*boost, maxBoost)
		} else {
			places[name] = len(expanded)
			expanded = append(expanded, weightedField{name, boost})
		}
	}
	for _, w := range fields {
		if !isPattern(w) {
			add(w.name, w.boost)
		} else if s.count(1) == nil {
			for _, f := range s.Mapping.Match(w.name) {
				if f.Searchable() {
					add(f.Name, w.boost)
				}
			}
		}
	}
	return expanded
}

// acrossFields builds a query for each field, and scores by the best. It returns nil if they are all nil.
func (s *scope) acrossFields(fields []weightedField, tieBreaker float32, build func(field string) (match.Query, error)) (match.Query, error) {
	queries := make([]match.Query, 0, len(fields))
	empty := len(fields) > 0
	for _, f := range fields {
		q, err := build(f.name)
		if err != nil {
			return nil, err
		}
		empty = empty && q == nil
		if _, none := q.(match.None); q != nil && !none {
			queries = append(queries, boost(q, f.boost))
		}
	}
	switch {
	case empty:
		return nil, nil
	case len(queries) == 1 && len(fields) > 1: // it stays one clause, whatever it is made of
		return match.Boost{Query: queries[0], Factor: 1}, s.refused
	}
	return bestOf(queries, tieBreaker), s.refused
}

// searchFields matches a text in several fields. It returns nil if the text has no terms.
func (t *textOptions) searchFields(s *scope, fields []weightedField, tieBreaker float32, v value) (match.Query, error) {
	if t.blended {
		return t.crossFields(s, fields, tieBreaker, v)
	}
	return s.acrossFields(fields, tieBreaker, func(field string) (match.Query, error) { return t.searchField(s, field, v) })
}

func (q *multiMatch) compile(s *scope) (match.Query, error) {
	options := q.textOptions
	return orNone(options.searchFields(s, s.expand(q.fields.resolve(s, &options)), q.tieBreaker, q.text))
}
