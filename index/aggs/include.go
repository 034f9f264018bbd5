package aggs

import (
	"strings"
	"time"

	"github.com/twmb/murmur3"
	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query/pattern"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// faultType is the type of the error for an aggregation that cannot run as written.
const faultType = "aggregation_execution_exception"

// maxPatternBytes is the default of Elasticsearch's index.max_regex_length.
const maxPatternBytes = 1000

// A termFilter is the include and exclude options of a terms aggregation.
type termFilter struct {
	include, exclude      *termSet
	partition, partitions int
}

// A termSet is the terms that fit a pattern, or else those in a list.
type termSet struct {
	pattern *match.TermRange
	list    []string
}

func parseTermFilter(o *jsonx.Object) *termFilter {
	f := &termFilter{exclude: parseTermSet(o, "exclude")}
	v := o.Value("include")
	if v == nil || v.Type() != fastjson.TypeObject {
		f.include = parseTermSet(o, "include")
		return f
	}
	options := newOptions("include", v)
	options.Required("partition")
	options.Required("num_partitions")
	f.partition, f.partitions = options.Int("partition", 0), options.Int("num_partitions", 1)
	o.Fail(options.Finish())
	if f.partition < 0 || f.partition >= f.partitions {
		badOption(o, "Partition must be >=0 and < numPartition which is %d", f.partitions)
	}
	if f.exclude != nil {
		badOption(o, "Cannot specify any excludes when using a partition-based include")
	}
	return f
}

func parseTermSet(o *jsonx.Object, key string) *termSet {
	switch v := o.Value(key); {
	case v == nil:
		return nil
	case v.Type() == fastjson.TypeArray:
		return &termSet{list: o.Strings(key)}
	}
	fitting, err := compilePattern(o.String(key, ""))
	o.Fail(err)
	return &termSet{pattern: fitting}
}

// compilePattern compiles one of Lucene's regular expressions, which match whole terms.
func compilePattern(text string) (*match.TermRange, error) {
	if len(text) > maxPatternBytes {
		return nil, apierr.IllegalArgument("The length of regex [%d] used in the request has exceeded the allowed maximum of [%d]",
			len(text), maxPatternBytes)
	}
	p, err := pattern.Regexp(text, "ALL", false)
	if err != nil {
		return nil, err
	}
	prefix, accept, err := new(pattern.Compiler).Compile(p)
	return &match.TermRange{From: prefix, Accept: accept}, err
}

// screen returns a test that every wanted key's number passes, and that is quicker than naming it. It may return nil.
func (f *termFilter) screen(k *keyer, now time.Time) func(n int64) bool {
	const keysPerSeek = 64
	if f == nil || f.include == nil || k.source.terms == nil || k.hi-k.lo < int64(keysPerSeek*(1+len(f.include.list))) {
		return nil
	}
	if f.include.pattern != nil {
		prefix := string(f.include.pattern.From)
		from, _ := k.seek(key{Kind: termKey, Term: prefix})
		to := firstWhere(from, k.hi, func(n int64) bool { return !strings.HasPrefix(k.name(n).Term, prefix) })
		return func(n int64) bool { return from <= n && n <= to }
	}
	listed := make(map[int64]bool, len(f.include.list))
	for _, text := range f.include.list {
		wanted, err := k.source.parseKey(text, now)
		check(err)
		n, _ := k.seek(wanted)
		listed[n] = true
	}
	return func(n int64) bool { return listed[n] }
}

// bind returns a test of whether a key is wanted, or nil if all are.
func (f *termFilter) bind(name string, source *boundSource, now time.Time) (func(key) bool, error) {
	if f.partitions > 0 {
		return func(k key) bool { return floorMod(partitionHash(k), int64(f.partitions)) == int64(f.partition) }, nil
	}
	if f.include == nil && f.exclude == nil {
		return nil, nil
	}
	included, err := f.include.bind(name, source, now, true)
	if err != nil {
		return nil, err
	}
	excluded, err := f.exclude.bind(name, source, now, false)
	return func(k key) bool { return included(k) && !excluded(k) }, err
}

// bind returns a test of whether a key is in the set. A nil set answers fallback.
func (s *termSet) bind(name string, source *boundSource, now time.Time, fallback bool) (func(key) bool, error) {
	switch {
	case s == nil:
		return func(key) bool { return fallback }, nil
	case s.pattern != nil && source.Type != mapping.Keyword:
		return nil, apierr.IllegalArgument("Aggregation [%s] cannot support regular expression style include/exclude settings "+
			"as they can only be applied to string fields. Use an array of values for include/exclude clauses", name)
	case s.pattern != nil:
		accepts, term := match.Acceptor(*s.pattern), []byte(nil)
		return func(k key) bool {
			term = append(term[:0], k.Term...)
			return accepts(term)
		}, nil
	}
	type plain struct {
		num  int64
		real float64
		term string
	}
	set := make(map[plain]bool, len(s.list))
	for _, text := range s.list {
		k, err := source.parseKey(text, now)
		if err != nil {
			return nil, err
		}
		set[plain{k.Num, k.Real, k.Term}] = true
	}
	return func(k key) bool { return set[plain{k.Num, k.Real, k.Term}] }, nil
}

// partitionHash is Elasticsearch's, so that a term is in the same partition here as there.
func partitionHash(k key) int64 {
	switch k.Kind {
	case termKey:
		return int64(int32(murmur3.SeedStringSum32(31, k.Term)))
	case fractionKey:
		return int64(mix(uint64(orderedBits(k.Real))))
	}
	return int64(mix(uint64(k.Num)))
}

// mix scatters a number's bits, and never gives two numbers the same result. It is David Stafford's ninth variant.
func mix(n uint64) uint64 {
	n = (n ^ n>>32) * 0x4cd6944c5cc20b6d
	n = (n ^ n>>29) * 0xfc12c5b19d3259e9
	return n ^ n>>32
}

func floorMod(n, by int64) int64 { return (n%by + by) % by }
