package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sinan-search/sinan/analysis"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/proximity"
	"github.com/sinan-search/sinan/index/query/pattern"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	register("intervals", func(outer *jsonx.Object, r *reader) clause {
		field, body := onlyField(outer, "intervals")
		o, q := jsonx.NewObject("intervals", body), &intervals{field: field}
		c := withCommon(o, q)
		q.rule = r.intervalRule(o)
		outer.Fail(o.Finish())
		return c
	})
}

// intervals matches the documents in which a rule about the order and nearness of words finds something.
type intervals struct {
	field string
	rule  intervalRule
}

// An intervalRule compiles itself for a field.
type intervalRule func(w *wording, f *mapping.Field) (placing, error)

func (q *intervals) compile(s *scope) (match.Query, error) {
	w := newWording(s)
	f, err := w.positioned(q.field, "intervals")
	if f == nil || err != nil {
		return match.None{}, err
	}
	p, err := q.rule(w, f)
	return w.query(p, ""), err
}

// intervalRule reads the one key that an object has left.
func (r *reader) intervalRule(outer *jsonx.Object) (rule intervalRule) {
	kind, body := onlyField(outer, "intervals")
	if r.depth >= maxDepth {
		outer.Fail(apierr.IllegalArgument("The nested depth of the query exceeds the maximum nested depth for queries, %d", maxDepth))
		return nil
	}
	r.depth++
	defer func() { r.depth-- }()
	o := jsonx.NewObject(kind, body)
	switch kind {
	case "match":
		rule = r.intervalFilter(o, inField(o, readIntervalText(o)))
	case "all_of", "any_of":
		rule = r.intervalFilter(o, r.intervalGroup(o, kind == "all_of"))
	case "prefix", "wildcard", "regexp", "fuzzy":
		rule = inField(o, readIntervalTerms(o, kind))
	default:
		outer.Fail(apierr.Parsing("Unknown interval type [%.100s], expecting one of [match, any_of, all_of, prefix, wildcard, regexp, fuzzy]", kind))
	}
	outer.Fail(o.Finish())
	return rule
}

// inField applies use_field.
func inField(o *jsonx.Object, rule intervalRule) intervalRule {
	name := o.String("use_field", "")
	if name == "" {
		return rule
	}
	return func(w *wording, _ *mapping.Field) (placing, error) {
		f, err := w.positioned(name, "intervals")
		if f == nil || err != nil {
			return nowhere, err
		}
		return rule(w, f)
	}
}

// readArrangement returns what joins the parts of a rule that needs them all.
func readArrangement(o *jsonx.Object) func(parts []placing) placing {
	mode, maxGaps := o.Choice("mode", "unordered", "ordered", "unordered_no_overlap"), o.Int("max_gaps", -1)
	ordered := o.Bool("ordered", mode == "ordered")
	return func(parts []placing) placing {
		return joined(parts, true, func(rules []proximity.Rule) proximity.Rule {
			if mode == "unordered_no_overlap" {
				return proximity.Apart(rules, maxGaps)
			}
			return proximity.All(rules, ordered, maxGaps)
		})
	}
}

// arranged joins parts, unless that makes too large a rule: some arrangements try their parts many times over.
func (w *wording) arranged(arrange func([]placing) placing, parts []placing) (placing, error) {
	if len(parts) > maxIntervalParts {
		return nowhere, w.count(maxClauses)
	}
	p := arrange(parts)
	return p, w.checkSize(p)
}

const maxIntervalParts = 1024

func (w *wording) checkSize(p placing) error {
	if proximity.Size(p.Rule, maxClauses) > maxClauses {
		return w.count(maxClauses)
	}
	return nil
}

func anyInterval(parts []placing) placing {
	if len(parts) == 1 {
		return parts[0]
	}
	return joined(parts, false, func(rules []proximity.Rule) proximity.Rule { return proximity.Minimal{Rule: proximity.Any(rules)} })
}

func readIntervalText(o *jsonx.Object) intervalRule {
	text, name, arrange := o.RequiredString("query"), o.String("analyzer", ""), readArrangement(o)
	return func(w *wording, f *mapping.Field) (placing, error) {
		analyzer, err := w.analyzer(name)
		if err = cmp.Or(err, w.checkLength(text)); err != nil {
			return nowhere, err
		}
		analyzer = cmp.Or(analyzer, f.SearchAnalyzer)
		paths, ok := analysis.ReadPhrases(analyzer, []byte(text))
		if analysis.IsChinese(analyzer) { // its words may take several terms
			paths = nil
			var parts []placing
			for _, word := range analysis.ReadMatch(analyzer, []byte(text)).Words {
				parts = append(parts, w.phrase(f.Name, word))
			}
			if parts != nil {
				return w.arranged(arrange, parts)
			}
		}
		if !ok {
			return nowhere, w.count(maxClauses)
		}
		either := make([]placing, len(paths))
		for i, path := range paths {
			if err := w.count(len(path)); err != nil {
				return nowhere, err
			}
			if either[i], err = w.arranged(arrange, w.padded(f.Name, path)); err != nil {
				return nowhere, err
			}
		}
		return anyInterval(either), nil
	}
}

// padded places each term of a text, along with the positions that are left empty before it.
func (w *wording) padded(field string, word analysis.Word) []placing {
	parts := make([]placing, len(word))
	for i, t := range word {
		if parts[i] = w.term(field, t); len(t.Or) > 0 {
			parts[i].Rule = proximity.Minimal{Rule: parts[i].Rule}
		}
		if i > 0 && t.Pos > word[i-1].Pos+1 {
			parts[i].Rule = proximity.Padded{Rule: parts[i].Rule, By: t.Pos - word[i-1].Pos - 1}
		}
	}
	return parts
}

// phrase places a word of the chinese analyzer. Its last term may take up two positions.
func (w *wording) phrase(field string, word analysis.Word) placing {
	parts, last := w.padded(field, word), string(word[len(word)-1].Bytes)
	return joined(parts, true, func(rules []proximity.Rule) proximity.Rule {
		if characters := []rune(last); len(characters) == 2 && isHan(characters[1]) {
			rules = append(rules, proximity.Gap(1))
		}
		return proximity.Near(rules, 0, true)
	})
}

func readIntervalTerms(o *jsonx.Object, kind string) intervalRule {
	text, name := o.RequiredString(cmp.Or(map[string]string{"prefix": "prefix", "fuzzy": "term"}[kind], "pattern")), o.String("analyzer", "")
	every := rewrite{allScored, min(o.Int("max_expansions", maxClauses), maxClauses)}
	var z fuzzyOptions
	var flags string
	var anyCase bool
	switch kind {
	case "fuzzy":
		z = fuzzyOptions{fuzziness: readFuzziness(o), prefixLength: max(0, o.Int("prefix_length", 0)), swaps: o.Bool("transpositions", true)}
	case "regexp":
		flags, anyCase = o.String("flags", ""), readAnyCase(o)
	}
	if every.size <= 0 {
		every.size = maxClauses
	}
	return once(fmt.Sprintf("%s %q %q %q %v %v %v", kind, text, name, flags, anyCase, z, every), func(w *wording, f *mapping.Field) (placing, error) {
		analyzer, err := w.analyzer(name)
		if err != nil {
			return nowhere, err
		}
		normal := func(text string) string {
			return string(analysis.Normalize(cmp.Or(analyzer, f.SearchAnalyzer), []byte(text)))
		}
		var p pattern.Pattern
		switch kind {
		case "fuzzy":
			return w.fuzzy(f, normal(text), z, every)
		case "prefix":
			p = pattern.Prefix(normal(text), false)
		case "wildcard":
			p = pattern.Wildcard(text, false).Normalized(normal)
		default:
			if p, err = w.regexp(text, flags, anyCase); err != nil {
				return nowhere, err
			}
		}
		return w.pattern(f, kind, p, every)
	})
}

// once compiles the rules that have one key just once for each field.
func once(key string, rule intervalRule) intervalRule {
	return func(w *wording, f *mapping.Field) (p placing, err error) {
		p, known := w.expanded[key+f.Name]
		if !known {
			p, err = rule(w, f)
			w.expanded[key+f.Name] = p
		}
		return p, err
	}
}

func (r *reader) intervalGroup(o *jsonx.Object, all bool) intervalRule {
	var rules []intervalRule
	for _, v := range jsonx.List(o.Required("intervals")) {
		item := jsonx.NewObject("intervals", v)
		rules = append(rules, r.intervalRule(item))
		o.Fail(item.Finish())
	}
	arrange := anyInterval
	if all {
		arrange = readArrangement(o)
	}
	return func(w *wording, f *mapping.Field) (_ placing, err error) {
		parts := make([]placing, len(rules))
		for i := 0; i < len(rules) && err == nil; i++ {
			parts[i], err = rules[i](w, f)
		}
		if err = cmp.Or(err, w.count(1)); err != nil || len(parts) == 0 {
			return nowhere, err
		}
		return w.arranged(arrange, parts)
	}
}

var intervalRelations = map[string]proximity.Filter{
	"containing": {Relation: proximity.Containing}, "not_containing": {Relation: proximity.Containing, Not: true},
	"contained_by": {Relation: proximity.ContainedBy}, "not_contained_by": {Relation: proximity.ContainedBy, Not: true},
	"overlapping": {Relation: proximity.Overlapping}, "not_overlapping": {Relation: proximity.Overlapping, Not: true},
	"before": {Relation: proximity.Preceding}, "after": {Relation: proximity.Following},
}

func (r *reader) intervalFilter(outer *jsonx.Object, rule intervalRule) intervalRule {
	if outer.Value("filter") == nil {
		return rule
	}
	o := jsonx.NewObject("filter", outer.Value("filter"))
	name, body := onlyField(o, "filter")
	filter, ok := intervalRelations[name]
	if !ok {
		o.Fail(apierr.Parsing("the filter [%.100s] is not supported in [intervals]; there are %v", name, slices.Sorted(maps.Keys(intervalRelations))))
	}
	inner := jsonx.NewObject(name, body)
	other := r.intervalRule(inner)
	outer.Fail(cmp.Or(o.Finish(), inner.Finish()))
	return func(w *wording, f *mapping.Field) (placing, error) {
		p, err := rule(w, f)
		by, fault := other(w, f)
		if err = cmp.Or(err, fault); err != nil {
			return nowhere, err
		}
		p = p.filtered(by, filter)
		p.Rule = proximity.Unhidden(p.Rule.(proximity.Filter))
		return p, w.checkSize(p)
	}
}
