package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/rawjson"
)

func looksLikeJSON(head []byte) bool {
	head = bytes.TrimSpace(head)
	if rawjson.Is(head, '[') {
		head = bytes.TrimSpace(head[1:])
		return rawjson.Is(head, '{') || string(head) == "]"
	}
	return rawjson.Is(head, '{') && rawjson.Is(bytes.TrimSpace(head[1:]), '"')
}

// hasOneValueALine tells NDJSON, where a broken line spoils no other, from arrays and indented objects.
func hasOneValueALine(head []byte) bool {
	head = bytes.TrimSpace(head)
	first, rest, _ := bytes.Cut(head, []byte{lineEnd(head)})
	if !rawjson.Is(head, '{') {
		return !rawjson.Is(head, '[')
	}
	if n := rawjson.End(first); n > 0 {
		return !rawjson.Is(rawjson.Skip(first[n:]), '{')
	}
	return len(rest) == 0 && len(head) >= headBytes/2 || rawjson.Is(rest, '{') && rawjson.End(head) < 0
}

// values reads a file's JSON objects, which are left to the server to check.
type values struct {
	*scanner
	lines bool
	depth int // of the arrays that are open
}

func (v *values) cut(data []byte, atEOF bool) int {
	if len(data) == 0 || data[0] == '[' || data[0] == ']' {
		return min(len(data), 1)
	}
	if n := len(data) - len(rawjson.Skip(data)); n > 0 {
		return n
	}
	n := rawjson.End(data)
	if n >= 0 && n < len(data) {
		return max(n, 1)
	} else if atEOF {
		return len(data)
	}
	return 0
}

func (v *values) read(r *Record) error {
	for {
		piece, err := v.next()
		if errors.Is(err, io.EOF) && v.depth > 0 {
			return damaged(errors.New("its array has no closing bracket"))
		} else if err != nil {
			return err
		}
		piece = bytes.TrimSpace(bytes.TrimPrefix(piece, []byte(byteOrderMark))) // files are joined with their marks
		switch {
		case len(rawjson.Skip(piece)) == 0:
		case v.lines:
			r.Line, r.Source = v.line, bytes.TrimSuffix(piece, []byte{','})
			return nil
		case string(piece) == "[":
			v.depth++
		case string(piece) == "]":
			v.depth--
		case rawjson.End(piece) < 0:
			return fmt.Errorf("the JSON at line %d never ends: a quote or a bracket is missing, or the file is cut short", v.line)
		default:
			if v.lineEnd == '\r' {
				piece = bytes.ReplaceAll(piece, []byte{'\r'}, []byte{'\n'})
			}
			r.Line, r.Source = v.line, rawjson.OneLine(piece)
			return nil
		}
	}
}

// openJSON reads documents, bulk actions or hits, as the first object shows unless the format says.
func openJSON(in *input, format string) func(*Record) error {
	v := &values{lines: hasOneValueALine(in.head())}
	cut := v.cut
	if v.lines {
		cut = cutLines(lineEnd(in.head()))
	}
	v.scanner = newScanner(in, cut)
	b := &bulkFile{values: v}
	shapes := map[string]func(*Record) error{"ndjson": asDocument, "bulk": b.asAction, "elasticdump": b.asHit}
	shape := shapes[format]
	var read int
	var list string
	return func(r *Record) error {
		if err := v.read(r); err != nil {
			if read == 1 && list != "" {
				in.warn("the file is one object, so it is one document; for a document of each item in it, pipe it through jq -c '%s[]'", list)
			}
			return err
		}
		if read++; read == 1 && v.depth == 0 {
			list = wrappedList(r.Source)
		}
		if shape == nil && json.Valid(r.Source) {
			switch {
			case isAction(r.Source):
				shape = b.asAction
			case isHit(r.Source):
				shape = b.asHit
			case rawjson.Get(r.Source, "_id") != nil:
				shape = b.asDocumentWithID
			default:
				shape = asDocument
			}
		}
		if shape == nil {
			return asDocument(r)
		}
		return shape(r)
	}
}

// wrappedList returns the path, as jq writes it, of the list of objects that makes up most of an object, or "".
func wrappedList(object []byte) string {
	var path []byte
	for range 3 {
		var inner []byte
		for key, value := range rawjson.Members(object) {
			if 2*len(value) > len(object) {
				path, inner = jsonx.AppendString(append(path, '.'), key), value
			}
		}
		if object = inner; rawjson.Is(object, '[') && rawjson.Is(rawjson.Skip(object[1:]), '{') {
			return string(path)
		}
	}
	return ""
}

func asDocument(r *Record) error {
	if !rawjson.Is(r.Source, '{') {
		r.Fault = "this is not a JSON object"
	}
	return nil
}
