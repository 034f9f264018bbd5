// Package schema infers a mapping from documents, and says what a mapping asks of a file's values.
package schema

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"

	"github.com/sinan-search/sinan/internal/rawjson"
)

// A Kind is how a table's cell is written for a field.
type Kind uint8

// The kinds. A String is the cell as it is, for the server to read.
const (
	String Kind = iota
	Integer
	Number
	Boolean
	Date
)

// Numeric reports whether the kind is Integer or Number.
func (k Kind) Numeric() bool { return k == Integer || k == Number }

// A Field is what a mapping says of one field that is no object.
type Field struct {
	Kind   Kind
	Coerce bool // the server would drop a fraction
}

// Fields holds fields by their dotted paths.
type Fields map[string]Field

// A Mapping is a mapping, or a field of one, as JSON decodes.
type Mapping = map[string]any

// Properties returns the fields directly below a mapping or an object.
func Properties(m Mapping) Mapping {
	properties, _ := m["properties"].(Mapping)
	return properties
}

// FieldsOf returns the fields of mappings. A later mapping overrides an earlier one.
func FieldsOf(mappings ...Mapping) Fields {
	fields := Fields{}
	for _, m := range mappings {
		fields.add("", m)
	}
	return fields
}

func (fields Fields) add(prefix string, object Mapping) {
	for name, value := range Properties(object) {
		m, _ := value.(Mapping)
		format, _ := m["format"].(string)
		f := Field{Coerce: m["coerce"] != false}
		switch m["type"] {
		case nil, "object", "nested":
			if m["enabled"] != false {
				fields.add(prefix+name+".", m)
				continue
			}
		case "long", "integer", "short", "byte", "unsigned_long":
			f.Kind = Integer
		case "double", "float", "half_float", "scaled_float":
			f.Kind = Number
		case "boolean":
			f.Kind = Boolean
		case "date", "date_nanos":
			if format == "" || strings.Contains(format, "date_optional_time") && !strings.Contains(format, "epoch_second") {
				f.Kind = Date
			}
		}
		fields[prefix+name] = f
	}
}

// A Guard finds fractions in fields of whole numbers, which a server would index without them and not say so.
type Guard struct {
	fields Fields
	keys   []keyEnd // of those fields
	tuned  bool
}

// A keyEnd is the last name of a field's path, with its closing quote.
type keyEnd struct {
	text []byte
	rare int // the place of the byte to look for
}

// NewGuard returns nil, which is a valid Guard, if no field needs one.
func NewGuard(fields Fields) *Guard {
	g := &Guard{fields: fields}
	for path, f := range fields {
		if f.Kind == Integer && f.Coerce {
			g.keys = append(g.keys, keyEnd{text: []byte(path[strings.LastIndexByte(path, '.')+1:] + `"`)})
		}
	}
	if len(g.keys) == 0 {
		return nil
	}
	return g
}

// Check returns why a document does not fit, or "".
func (g *Guard) Check(source []byte) string {
	if g == nil || len(g.keys) <= 8 && g.plain(source) {
		return ""
	}
	return g.walk(make([]byte, 0, 64), source, 0)
}

// plain reports, without parsing, that only digits follow each of the keys.
func (g *Guard) plain(source []byte) bool {
	if !g.tuned {
		g.tune(source)
	}
	for _, key := range g.keys {
		for at := key.rare; at < len(source); at++ {
			n := bytes.IndexByte(source[at:], key.text[key.rare])
			if n < 0 {
				break
			}
			at += n
			if rest := source[at-key.rare:]; rest[0] == key.text[0] && bytes.HasPrefix(rest, key.text) && !onlyDigits(rest[len(key.text):]) {
				return false
			}
		}
	}
	return true
}

// tune has each key looked for by the byte that is rarest in a document.
func (g *Guard) tune(source []byte) {
	var counts [256]int
	for _, c := range source {
		counts[c]++
	}
	for i := range g.keys {
		key := &g.keys[i]
		for at, c := range key.text {
			if counts[c] < counts[key.text[key.rare]] {
				key.rare = at
			}
		}
	}
	g.tuned = true
}

// onlyDigits reports whether the member's value that text starts with has nothing else, but for a sign.
func onlyDigits(text []byte) bool {
	text = rawjson.Skip(text)
	for len(text) > 0 && (text[0] >= '0' && text[0] <= '9' || text[0] == '-') {
		text = text[1:]
	}
	return rawjson.Is(text, ',') || rawjson.Is(text, '}')
}

// maxDepth is deeper than any mapping.
const maxDepth = 64

func (g *Guard) walk(path, value []byte, depth int) (fault string) {
	switch {
	case depth > maxDepth:
	case rawjson.Is(value, '{'):
		if len(path) > 0 {
			path = append(path, '.')
		}
		for key, member := range rawjson.Members(value) {
			if fault = g.walk(append(path, key...), member, depth+1); fault != "" {
				break
			}
		}
	case rawjson.Is(value, '['):
		for item := range rawjson.Items(value) {
			if fault = g.walk(path, item, depth+1); fault != "" {
				break
			}
		}
	case g.fields[string(path)].Kind == Integer && bytes.ContainsAny(value, ".eE"):
		if n, _, err := big.ParseFloat(string(rawjson.Text(value)), 10, 256, big.ToZero); err == nil && !n.IsInt() {
			return fmt.Sprintf("field [%s]: [%.100s] is not a whole number", string(path), rawjson.Text(value))
		}
	}
	return fault
}
