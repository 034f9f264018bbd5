package datafile

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/rawjson"
)

// An exported table starts with the column _id. Its objects are spread over columns with dotted names, its arrays are
// JSON, and an apostrophe guards each text that a spreadsheet would run, or that would be read back as something else.

// Flatten calls add for each column of a document, with its value as JSON. A name is valid during the call.
func Flatten(prefix, object []byte, add func(name, value []byte)) {
	for key, value := range rawjson.Members(object) {
		if rawjson.Is(value, '{') && !rawjson.Is(rawjson.Skip(value[1:]), '}') {
			Flatten(append(append(prefix, key...), '.'), value, add)
		} else if string(value) != "null" {
			add(append(prefix, key...), value)
		}
	}
}

// AppendCell appends a JSON value as a cell of an exported table.
func AppendCell(dst, value []byte) []byte {
	text := rawjson.OneLine(value)
	if rawjson.Is(value, '"') {
		if text = rawjson.Text(value); needsGuard(text) {
			text = append([]byte{'\''}, text...)
		}
	}
	// Some spreadsheets split at semicolons and tabs, which would start a cell anew.
	if len(text) > 0 && !bytes.ContainsAny(text, "\",;\t\r\n") && len(bytes.TrimSpace(text)) == len(text) && string(text) != dumpedNull {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
}

func needsGuard(text []byte) bool {
	text = bytes.TrimLeft(text, "'")
	if rawjson.Is(text, '\t') || rawjson.Is(text, '\r') || isJSONCell(text) {
		return true
	}
	first, _ := utf8.DecodeRune(bytes.TrimSpace(text))
	return strings.ContainsRune("=+-@＝＋－＠", first)
}

func unguard(text []byte) []byte {
	if rawjson.Is(text, '\'') && needsGuard(text) {
		return text[1:]
	}
	return text
}

func isJSONCell(text []byte) bool {
	return (rawjson.Is(text, '[') || string(text) == "{}") && json.Valid(text) && bytes.IndexByte(text, '\n') < 0
}

// nest turns a document's dotted keys into objects.
func nest(flat []byte) []byte {
	var names []string
	values, inner := map[string][]byte{}, map[string]bool{}
	for key, value := range rawjson.Members(flat) {
		name, rest, dotted := strings.Cut(string(key), ".")
		if values[name] == nil {
			names = append(names, name)
		}
		if dotted && !inner[name] {
			values[name], inner[name] = []byte{'{'}, true
		}
		if dotted {
			value = append(jsonx.Key(values[name], rest), value...)
		}
		values[name] = value
	}
	if len(inner) == 0 {
		return flat
	}
	out := []byte{'{'}
	for _, name := range names {
		if inner[name] {
			values[name] = nest(append(values[name], '}'))
		}
		out = append(jsonx.Key(out, name), values[name]...)
	}
	return append(out, '}')
}
