package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sinan-search/sinan/internal/datafile/cell"
	"github.com/sinan-search/sinan/internal/rawjson"
)

// An Inference gathers documents, and gives each field the type that holds all of its values whole.
type Inference struct {
	// Partial says that there are more documents than were added.
	Partial bool
	// Known are fields that need no inferring.
	Known  Fields
	root   seen
	fields int
}

// Reserved names are no document's own fields.
var Reserved = []string{"_id", "_routing", "_index", "_type", "_source", "_ignored", "_version", "_seq_no", "_field_names"}

// maxFields is well over what an index allows by default.
const maxFields = 5000

// seen counts one field's values.
type seen struct {
	children map[string]*seen

	objects, scalars           int
	booleans, numbers, strings int
	fraction, wide, huge       bool // wide is beyond a double's digits, and huge beyond a long
	low, high                  float64

	addresses              int
	readings               [2]reading
	spaced, chinese        int // values with a space, and with Han but no kana
	runes, han, longestHan int
	longest                int
	distinct               map[string]bool
}

// Add shows the inference a document. One that is not JSON is passed over.
func (in *Inference) Add(source []byte) {
	for key := range rawjson.Members(source) {
		if _, known := in.Known[string(key)]; !known {
			if json.Valid(source) {
				in.add(&in.root, source, 0)
			}
			return
		}
	}
}

func (in *Inference) add(s *seen, value []byte, depth int) {
	switch value[0] {
	case '{':
		s.objects++
		for key, member := range rawjson.Members(value) {
			if child, below := in.child(s, key, depth); child != nil {
				in.add(child, member, below)
			}
		}
	case '[':
		for item := range rawjson.Items(value) {
			if depth < maxDepth {
				in.add(s, item, depth+1)
			}
		}
	case 'n':
	case 't', 'f':
		s.scalars, s.booleans = s.scalars+1, s.booleans+1
	case '"':
		s.scalars++
		s.addString(rawjson.Text(value))
	default:
		s.scalars++
		s.addNumber(string(value))
	}
}

// child returns the field that a key names, through the objects that its dots stand for.
func (in *Inference) child(s *seen, key []byte, depth int) (*seen, int) {
	name, rest, dotted := bytes.Cut(key, []byte{'.'})
	child := s.children[string(name)]
	if child == nil {
		if in.fields >= maxFields || depth >= maxDepth || len(bytes.TrimSpace(name)) == 0 {
			return nil, 0
		}
		if s.children == nil {
			s.children = map[string]*seen{}
		}
		child, in.fields = &seen{}, in.fields+1
		s.children[string(name)] = child
	}
	if dotted {
		child.objects++
		return in.child(child, rest, depth+1)
	}
	return child, depth + 1
}

func (s *seen) addNumber(text string) {
	s.numbers++
	f, err := strconv.ParseFloat(text, 64)
	s.low, s.high, s.huge = min(s.low, f), max(s.high, f), s.huge || err != nil
	if strings.ContainsAny(text, ".eE") {
		s.fraction = true
	} else if n, err := strconv.ParseInt(text, 10, 64); err != nil {
		s.huge = true
	} else if n > 1<<53 || n < -1<<53 {
		s.wide = true
	}
}

// fewValues is the most distinct values that a field of labels has.
const fewValues = 200

func (s *seen) addString(text []byte) {
	s.strings++
	s.addDate(text)
	if s.addresses == s.strings-1 {
		if address, err := netip.ParseAddr(string(text)); err == nil && address.Zone() == "" {
			s.addresses++
		}
	}
	if s.distinct == nil {
		s.distinct = map[string]bool{}
	}
	if len(s.distinct) <= fewValues && len(text) <= 256 {
		s.distinct[string(text)] = true
	}
	if bytes.IndexByte(bytes.TrimSpace(text), ' ') >= 0 {
		s.spaced++
	}
	runes, han, kana := utf8.RuneCount(text), 0, false
	if runes < len(text) {
		for _, r := range string(text[:min(len(text), 1024)]) {
			if kana = kana || r >= 'ぁ' && r <= 'ヺ'; r >= '㐀' && unicode.Is(unicode.Han, r) {
				han++
			}
		}
	}
	if han > 0 && !kana {
		s.chinese++
	}
	s.runes, s.han, s.longestHan, s.longest = s.runes+runes, s.han+han, max(s.longestHan, han), max(s.longest, runes)
}

// Rules say what an inference cannot see in the documents.
type Rules struct {
	Chinese string   // the analyzer for Chinese text
	Text    []string // fields that are strings, whatever they look like
	Known   Fields   // fields to leave out
	Order   cell.Order
	Warn    func(string)
}

// Mapping returns the mapping of the fields that were seen.
func (in *Inference) Mapping(rules Rules) Mapping {
	m := Mapping{"properties": in.root.properties("", rules)}
	if in.Partial {
		m["dynamic_templates"] = LaterFields()
	}
	return m
}

// LaterFields returns the dynamic templates for numbers that come after the sample. By default, they would lose their
// fractions or digits.
func LaterFields() []Mapping {
	return []Mapping{
		{"whole_numbers": Mapping{"match_mapping_type": "long", "mapping": Mapping{"type": "long", "coerce": false}}},
		{"fractions": Mapping{"match_mapping_type": "double", "mapping": Mapping{"type": "double"}}},
	}
}

func (s *seen) properties(prefix string, rules Rules) Mapping {
	properties := Mapping{}
	for _, name := range slices.Sorted(maps.Keys(s.children)) {
		if _, known := rules.Known[prefix+name]; !known && !slices.Contains(Reserved, prefix+name) {
			if m := s.children[name].mapping(prefix+name, rules); m != nil {
				properties[name] = m
			}
		}
	}
	return properties
}

func (s *seen) mapping(path string, rules Rules) Mapping {
	typed := !slices.Contains(rules.Text, path)
	if typed && s.scalars > s.objects && !rules.hasBelow(path) {
		if m := s.dateMapping(path, rules); m != nil {
			return m
		}
	}
	switch {
	case s.objects > 0 && s.isPoint() && !rules.hasBelow(path):
		return Mapping{"type": "geo_point"}
	case s.objects > 0 && s.objects >= s.scalars:
		if properties := s.properties(path+".", rules); len(properties) > 0 {
			return Mapping{"properties": properties}
		}
		return nil
	case s.scalars == 0 || rules.hasBelow(path):
		return nil
	case typed && s.booleans == s.scalars:
		return Mapping{"type": "boolean"}
	case typed && s.numbers == s.scalars && !s.huge && !s.fraction:
		return Mapping{"type": "long"}
	case typed && s.numbers == s.scalars && !s.huge && !s.wide:
		return Mapping{"type": "double"}
	case typed && s.addresses == s.scalars:
		return Mapping{"type": "ip"}
	case !s.isProse():
		return Mapping{"type": "keyword"}
	}
	m := Mapping{"type": "text"}
	if s.chinese*20 >= s.strings {
		m["analyzer"] = cmp.Or(rules.Chinese, "chinese")
	} else if s.han > s.strings {
		m["analyzer"] = "cjk"
	}
	if s.runes <= 60*s.strings { // names and titles are sorted and counted too
		m["fields"] = Mapping{"keyword": Mapping{"type": "keyword", "ignore_above": 256}}
	}
	return m
}

func (r Rules) hasBelow(path string) bool {
	for known := range r.Known {
		if strings.HasPrefix(known, path+".") {
			return true
		}
	}
	return false
}

func (s *seen) isPoint() bool {
	within := func(name string, limit float64) bool {
		c := s.children[name]
		return c != nil && c.numbers == s.objects && c.scalars == c.numbers && c.objects == 0 && c.low >= -limit && c.high <= limit
	}
	return len(s.children) == 2 && s.scalars == 0 && within("lat", 90) && within("lon", 180)
}

// isProse tells text that is searched by its words from labels and codes.
func (s *seen) isProse() bool {
	labels := s.longest <= 256 && len(s.distinct) <= fewValues && len(s.distinct)*20 <= s.strings
	return s.longest > 2000 || !labels && s.strings > 0 && (s.spaced*5 >= s.strings || s.han >= 4*s.strings || s.longestHan >= 8)
}
