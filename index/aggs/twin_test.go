package aggs

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/sinan-search/sinan/index/dates"
)

// This file is the plain twin: it makes up requests, each with a function that answers it one document at a time.

// A doc holds each field's values: strings, int64s or float64s.
type doc map[string][]any

// A twin is an aggregation's JSON and its answer, given the matches in a bucket and all live documents.
type twin struct {
	body   object
	answer func(docs, live []doc) object
}

type maker struct{ *rand.Rand }

func pick[T any](m maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func toFloat(v any) float64 {
	switch n := v.(type) {
	case int:
		return float64(n)
	case int64:
		return float64(n)
	}
	return v.(float64)
}

func compareValues(a, b any) int {
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case int64:
		return cmp.Compare(a, b.(int64))
	}
	return cmp.Compare(a.(float64), b.(float64))
}

// source picks a field and perhaps a missing value, and returns the options and a reader of a document's values.
func (m maker) source(fields ...string) (object, func(doc) []any) {
	field := pick(m, fields...)
	options := object{"field": field}
	var fill []any
	if m.IntN(4) == 0 {
		fill = []any{m.value(field, m.IntN(1000))}
		options["missing"] = fill[0]
	}
	return options, func(d doc) []any {
		if len(d[field]) == 0 {
			return fill
		}
		return d[field]
	}
}

func groupBy(docs []doc, keys func(doc) []any) map[any][]doc {
	groups := map[any][]doc{}
	for _, d := range docs {
		own := keys(d)
		for i, k := range own {
			if !slices.Contains(own[:i], k) {
				groups[k] = append(groups[k], d)
			}
		}
	}
	return groups
}

func through(values func(doc) []any, f func(any) any) func(doc) []any {
	return func(d doc) (keys []any) {
		for _, v := range values(d) {
			keys = append(keys, f(v))
		}
		return keys
	}
}

func flatten(docs []doc, values func(doc) []any) (all []any) {
	for _, d := range docs {
		all = append(all, values(d)...)
	}
	return all
}

func (m maker) aggregation(depth int) twin {
	if depth >= 3 || m.IntN(4) <= depth {
		return pick(m, m.stats, m.stats, m.filter, m.extreme, m.squares, m.ranks, m.valueCount, m.cardinality, m.cardinality, m.percentiles)()
	}
	subs := map[string]twin{}
	for i := range m.IntN(3) {
		subs["s"+strconv.Itoa(i)] = m.aggregation(depth + 1)
	}
	kinds := []func(map[string]twin, int) twin{m.terms, m.terms, m.histogram, m.dateHistogram, m.ranges, m.missing}
	if depth == 0 {
		kinds = append(kinds, m.composite, m.composite)
	}
	t := pick(m, kinds...)(subs, depth)
	bodies := object{}
	for name, sub := range subs {
		bodies[name] = sub.body
	}
	t.body["aggs"] = bodies
	return t
}

func bucketOf(subs map[string]twin, docs, live []doc, members object) object {
	members["doc_count"] = len(docs)
	for name, sub := range subs {
		members[name] = sub.answer(docs, live)
	}
	return members
}

var (
	numberFields = []string{"small", "large", "huge", "float", "double", "sizes"}
	termFields   = []string{"few", "many", "tags", "rare"}
	allFields    = slices.Concat(numberFields, termFields)
)

func (m maker) stats() twin {
	options, values := m.source(numberFields...)
	return twin{object{"stats": options}, func(docs, _ []doc) object {
		all := flatten(docs, values)
		if len(all) == 0 {
			return object{"count": 0, "min": nil, "max": nil, "avg": nil, "sum": 0.0}
		}
		exact, size := new(big.Float).SetPrec(200), 0.0
		for _, v := range all {
			exact.Add(exact, big.NewFloat(toFloat(v)))
			size += math.Abs(toFloat(v))
		}
		sum, _ := exact.Float64()
		n := float64(len(all))
		return object{
			"count": len(all), "min": toFloat(slices.MinFunc(all, compareValues)), "max": toFloat(slices.MaxFunc(all, compareValues)),
			"sum": about{sum, size * 1e-15}, "avg": about{sum / n, size * 1e-15 / n},
		}
	}}
}

func (m maker) extreme() twin {
	all, typ := m.stats(), pick(m, "min", "max")
	return twin{object{typ: all.body["stats"]}, func(docs, live []doc) object { return object{"value": all.answer(docs, live)[typ]} }}
}

// squares checks the one figure of extended_stats that stats does not determine.
func (m maker) squares() twin {
	options, values := m.source(numberFields...)
	return twin{object{"extended_stats": options}, func(docs, _ []doc) object {
		all, exact := flatten(docs, values), new(big.Float).SetPrec(300)
		if len(all) == 0 {
			return object{otherMembers: true, "sum_of_squares": nil}
		}
		for _, v := range all {
			exact.Add(exact, big.NewFloat(toFloat(v)*toFloat(v)))
		}
		sum, _ := exact.Float64()
		return object{otherMembers: true, "count": len(all), "sum_of_squares": about{sum, sum * 2e-15}}
	}}
}

func (m maker) ranks() twin {
	options, values := m.source(numberFields...)
	points := pick(m, []float64{0}, []float64{-70, 2, 3, 40.5}, []float64{100.25, 5000, 9e6})
	options["values"] = points
	return twin{object{"percentile_ranks": options}, func(docs, _ []doc) object {
		all, found := flatten(docs, values), object{}
		for _, p := range points {
			name, below := string(appendDouble(nil, p)), 0.0
			for _, v := range all {
				below += float64(1-cmp.Compare(toFloat(v), p)) / 2
			}
			if found[name] = nil; len(all) > 0 {
				found[name] = about{below / float64(len(all)) * 100, 1e-9}
			}
		}
		return object{"values": found}
	}}
}

func (m maker) filter() twin {
	field := pick(m, "few", "tags", "small", "sizes")
	value := m.value(field, m.IntN(1000))
	return twin{object{"filter": object{"term": object{field: value}}}, func(docs, _ []doc) object {
		return object{"doc_count": len(groupBy(docs, func(d doc) []any { return d[field] })[value])}
	}}
}

func distinctOf(all []any) []any {
	slices.SortFunc(all, compareValues)
	return slices.Compact(all)
}

func (m maker) valueCount() twin {
	options, values := m.source(allFields...)
	return twin{object{"value_count": options}, func(docs, _ []doc) object {
		return object{"value": len(flatten(docs, values))}
	}}
}

func (m maker) cardinality() twin {
	options, values := m.source(allFields...)
	return twin{object{"cardinality": options}, func(docs, _ []doc) object {
		n := len(distinctOf(flatten(docs, values)))
		if n > defaultThreshold {
			return object{"value": about{float64(n), 0.03 * float64(n)}}
		}
		return object{"value": n}
	}}
}

func (m maker) percentiles() twin {
	options, values := m.source(numberFields...)
	percents := pick(m, []float64{50}, []float64{0, 10, 99.5, 100}, []float64{1, 90})
	options["percents"] = percents
	return twin{object{"percentiles": options}, func(docs, _ []doc) object {
		all, found := slices.SortedFunc(slices.Values(flatten(docs, values)), compareValues), object{}
		for _, p := range percents {
			name := strconv.FormatFloat(p, 'f', 1, 64)
			if found[name] = nil; len(all) > 0 {
				want := about{value: toFloat(all[min(int(p/100*float64(len(all))), len(all)-1)])}
				if len(docs) > exactPerSlot && p > 0 && p < 100 {
					want.slack = 0.008 * math.Abs(want.value)
				}
				found[name] = want
			}
		}
		return object{"values": found}
	}}
}

func (m maker) terms(subs map[string]twin, depth int) twin {
	options, values := m.source(allFields...)
	size, least, sign := pick(m, 1, 3, 10), pick(m, 1, 1, 1, 2), pick(m, 1, -1)
	if depth == 0 {
		least = pick(m, 0, 1, 1, 3)
	}
	by := pick(m, "_count", "_count", "_count", "_key", "_key", "o.max", "o.max", "o.value", "o.doc_count")
	options["size"], options["min_doc_count"], options["shard_size"] = size, least, 1_000_000
	options["order"] = object{by: map[int]string{1: "asc", -1: "desc"}[sign]}
	figure, bySub := strings.CutPrefix(by, "o.")
	if bySub {
		subs["o"] = map[string]func() twin{"max": m.stats, "value": m.valueCount, "doc_count": m.filter}[figure]()
	}
	var excluded any
	if m.IntN(5) == 0 {
		excluded = m.value(options["field"].(string), 1)
		options["exclude"] = []any{excluded}
	}
	included := func(any) bool { return true }
	if field := options["field"].(string); slices.Contains(termFields, field) && m.IntN(4) == 0 {
		list := []any{m.value(field, 1), m.value(field, 2)}
		options["include"], included = list, func(k any) bool { return slices.Contains(list, k) }
		if prefix := list[0].(string)[:1]; m.IntN(2) == 0 {
			options["include"], included = prefix+".?.?", func(k any) bool { return strings.HasPrefix(k.(string), prefix) && len(k.(string)) <= 3 }
		}
	}
	return twin{object{"terms": options}, func(docs, live []doc) object {
		groups, rank := groupBy(docs, values), map[any]float64{}
		if least == 0 {
			for _, k := range flatten(live, values) {
				groups[k] = slices.Clip(groups[k])
			}
		}
		maps.DeleteFunc(groups, func(k any, group []doc) bool { return k == excluded || !included(k) || len(group) < least })
		for k, group := range groups {
			if rank[k] = float64(len(group)); bySub {
				rank[k] = toFloat(cmp.Or(subs["o"].answer(group, live)[figure], any(math.Inf(-1))))
			}
		}
		keys := slices.SortedFunc(maps.Keys(groups), func(a, b any) int {
			if by == "_key" {
				return sign * compareValues(a, b)
			}
			return cmp.Or(sign*cmp.Compare(rank[a], rank[b]), compareValues(a, b))
		})
		buckets, other := []any{}, 0
		for i, k := range keys {
			if i < size {
				buckets = append(buckets, bucketOf(subs, groups[k], live, object{"key": k}))
			} else {
				other += len(groups[k])
			}
		}
		return object{"buckets": buckets, "sum_other_doc_count": other, "doc_count_error_upper_bound": 0}
	}}
}

// intervalBuckets lists the groups by key, with the empty ones between them unless next is nil.
func intervalBuckets(subs map[string]twin, groups map[any][]doc, live []doc, next func(any) any, name func(any) object) object {
	keys, buckets := slices.SortedFunc(maps.Keys(groups), compareValues), []any{}
	for i, k := range keys {
		buckets = append(buckets, bucketOf(subs, groups[k], live, name(k)))
		for next != nil && i+1 < len(keys) && compareValues(next(k), keys[i+1]) < 0 {
			k = next(k)
			buckets = append(buckets, bucketOf(subs, nil, live, name(k)))
		}
	}
	return object{"buckets": buckets}
}

func (m maker) histogram(subs map[string]twin, _ int) twin {
	options, values := m.source("small", "large", "float", "double", "sizes")
	interval, offset := pick(m, 7, 50, 33.3, 200), pick(m, 0, 0, 3, -0.5)
	if options["field"] == "large" {
		interval *= 100_000
	}
	round := func(v any) any { return float64(math.Floor((toFloat(v)-offset)/interval)*interval) + offset }
	options["interval"], options["offset"], options["min_doc_count"] = interval, offset, 1
	var next func(any) any
	if m.IntN(2) == 0 {
		options["min_doc_count"], next = 0, func(k any) any { return round(toFloat(k) + 1.5*interval) }
	}
	lo, hi := math.Inf(-1), math.Inf(1)
	if m.IntN(4) == 0 {
		lo, hi = interval*pick(m, -3.5, 0.5), interval*pick(m, 0.7, 4.5)
		options["hard_bounds"] = object{"min": lo, "max": hi}
	}
	return twin{object{"histogram": options}, func(docs, live []doc) object {
		groups := groupBy(docs, through(values, round))
		maps.DeleteFunc(groups, func(k any, _ []doc) bool { return toFloat(k)-offset < lo || toFloat(k)-offset > hi })
		return intervalBuckets(subs, groups, live, next, func(k any) object { return object{"key": k} })
	}}
}

func (m maker) rounding(options object) dates.Rounding {
	zone, hours := pick(m, "UTC", "+05:30", "America/New_York", "Australia/Lord_Howe"), pick(m, 0, 0, 5, -2)
	r := dates.Rounding{Zone: must(dates.Zone(zone)), Offset: int64(hours) * 3_600_000}
	options["time_zone"], options["offset"] = zone, strconv.Itoa(hours)+"h"
	if unit := pick(m, "day", "week", "month", "", ""); unit != "" {
		options["calendar_interval"] = unit
		r.Unit, _ = dates.ParseUnit(unit)
	} else {
		hours = pick(m, 17, 72, 2000)
		options["fixed_interval"], r.Interval = strconv.Itoa(hours)+"h", int64(hours)*3_600_000
	}
	return r
}

func (m maker) dateHistogram(subs map[string]twin, _ int) twin {
	options, values := m.source("time", "times")
	r := m.rounding(options)
	options["min_doc_count"] = 1
	var next func(any) any
	if m.IntN(2) == 0 {
		options["min_doc_count"], next = 0, func(k any) any { return r.Next(k.(int64)) }
	}
	return twin{object{"date_histogram": options}, func(docs, live []doc) object {
		groups := groupBy(docs, through(values, func(v any) any { return r.Round(v.(int64)) }))
		return intervalBuckets(subs, groups, live, next, func(k any) object {
			return object{"key": k, "key_as_string": string(dates.Default.Append(nil, k.(int64), r.Zone))}
		})
	}}
}

func (m maker) ranges(subs map[string]twin, _ int) twin {
	options, values := m.source(numberFields...)
	var list []object
	for i := range 1 + m.IntN(5) {
		r := object{"key": strconv.Itoa(i)}
		for _, end := range []string{"from", "to"} {
			if m.IntN(4) > 0 {
				r[end] = pick(m, -5, 0, 2.5, 3, 40, 100.25, 1e6)
			}
		}
		list = append(list, r)
	}
	options["ranges"], options["keyed"] = list, true
	return twin{object{"range": options}, func(docs, live []doc) object {
		buckets := object{}
		for _, r := range list {
			from, to := toFloat(cmp.Or(r["from"], any(math.Inf(-1)))), toFloat(cmp.Or(r["to"], any(math.Inf(1))))
			inside := groupBy(docs, through(values, func(v any) any { return from <= toFloat(v) && toFloat(v) < to }))[true]
			members := maps.Clone(r)
			delete(members, "key")
			buckets[r["key"].(string)] = bucketOf(subs, inside, live, members)
		}
		return object{"buckets": buckets}
	}}
}

func (m maker) missing(subs map[string]twin, _ int) twin {
	options, values := m.source(allFields...)
	return twin{object{"missing": options}, func(docs, live []doc) object {
		return bucketOf(subs, groupBy(docs, func(d doc) []any { return []any{len(values(d))} })[0], live, object{})
	}}
}

// A twinSource is one source of a composite.
type twinSource struct {
	name    string
	keys    func(doc) []any
	compare func(a, b any) int
}

func (m maker) compositeSource(name string) (definition object, s twinSource, after any) {
	typ, field, round := "terms", pick(m, allFields...), func(v any) any { return v }
	options := object{}
	switch m.IntN(5) {
	case 0:
		typ, field, options["interval"] = "histogram", pick(m, numberFields...), 5
		round = func(v any) any { return math.Floor(toFloat(v)/5) * 5 }
	case 1:
		r := m.rounding(options)
		typ, field, round = "date_histogram", pick(m, "time", "times"), func(v any) any { return r.Round(v.(int64)) }
	}
	sign, nulls := pick(m, 1, -1), pick(m, 0, 0, 1, -1)
	options["field"], options["order"] = field, map[int]string{1: "asc", -1: "desc"}[sign]
	if after = round(m.value(field, m.IntN(1000))); nulls != 0 {
		options["missing_bucket"], options["missing_order"] = true, map[int]string{1: "last", -1: "first"}[nulls]
		after = pick(m, after, nil)
	}
	s = twinSource{name: name, keys: func(d doc) []any {
		if len(d[field]) == 0 && nulls != 0 {
			return []any{nil}
		}
		return through(func(d doc) []any { return d[field] }, round)(d)
	}, compare: func(a, b any) int {
		switch {
		case a == b:
			return 0
		case a == nil:
			return nulls
		case b == nil:
			return -nulls
		}
		return sign * compareValues(a, b)
	}}
	return object{name: object{typ: options}}, s, after
}

func (m maker) composite(subs map[string]twin, _ int) twin {
	var definitions []object
	var sources []twinSource
	size, after := pick(m, 1, 7, 100), object{}
	for _, name := range []string{"a", "b", "c"}[:1+m.IntN(3)] {
		definition, s, start := m.compositeSource(name)
		definitions, sources, after[name] = append(definitions, definition), append(sources, s), start
	}
	options := object{"sources": definitions, "size": size}
	paged := m.IntN(2) == 0
	if paged {
		options["after"] = after
	}
	return twin{object{"composite": options}, func(docs, live []doc) object {
		answer, buckets := object{}, []any{}
		// walk visits the combinations in order. While tied, they start as "after" does.
		var walk func(docs []doc, sources []twinSource, key object, tied bool)
		walk = func(docs []doc, sources []twinSource, key object, tied bool) {
			if len(sources) == 0 {
				if !tied {
					answer["after_key"] = maps.Clone(key)
					buckets = append(buckets, bucketOf(subs, docs, live, object{"key": maps.Clone(key)}))
				}
				return
			}
			s, groups := sources[0], groupBy(docs, sources[0].keys)
			for _, k := range slices.SortedFunc(maps.Keys(groups), s.compare) {
				if sign := s.compare(k, after[s.name]); len(buckets) < size && (!tied || sign >= 0) {
					key[s.name] = k
					walk(groups[k], sources[1:], key, tied && sign == 0)
				}
			}
		}
		walk(docs, sources, object{}, paged)
		answer["buckets"] = buckets
		return answer
	}}
}
