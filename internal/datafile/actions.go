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

// A bulkFile reads the shapes of JSON that say where each document goes.
type bulkFile struct {
	*values
	kept, options []byte
}

func actionOf(line []byte) (name string, details []byte) {
	for key, value := range rawjson.Members(line) {
		if name != "" || !rawjson.Is(value, '{') {
			return "", nil
		}
		switch details = value; string(key) {
		case "index", "create", "update", "delete":
			name = string(key)
		default:
			return "", nil
		}
	}
	return name, details
}

func isAction(line []byte) bool {
	name, details := actionOf(line)
	for key := range rawjson.Members(details) {
		return rawjson.Is(key, '_') || bytes.Contains([]byte("routing pipeline version_type require_alias dynamic_templates"), key)
	}
	return name != ""
}

// ActionRecord returns the record that a bulk action stands for, without its document. It points into the line.
func ActionRecord(line []byte) (r Record) {
	name, details := actionOf(line)
	for key, value := range rawjson.Members(details) {
		if !r.place(key, value) && string(key) != "_type" {
			r.Options = append(append(jsonx.AppendString(append(r.Options, ','), key), ':'), value...)
		}
	}
	if name != "index" {
		r.Action = name
	}
	return r
}

// asAction reads an action of the bulk API with the document that follows it.
func (b *bulkFile) asAction(r *Record) error {
	line := r.Line
	b.kept = append(b.kept[:0], r.Source...)
	if name, _ := actionOf(b.kept); name == "" || !json.Valid(b.kept) { // there is no telling whose the next line is
		return fmt.Errorf("line %d should be a bulk action: index, create, update or delete", line)
	}
	*r = ActionRecord(b.kept)
	if r.Line = line; r.Action == "delete" {
		return nil
	}
	if err := b.read(r); errors.Is(err, io.EOF) {
		return damaged(fmt.Errorf("the action at line %d has no document", line))
	} else if err != nil {
		return err
	}
	return asDocument(r)
}

// place takes a member that says where a document goes.
func (r *Record) place(key, value []byte) bool {
	if string(value) == "null" {
		value = nil
	}
	switch string(key) {
	case "_index":
		r.Index = rawjson.Text(value)
	case "_id":
		r.ID = rawjson.Text(value)
	case "_routing", "routing":
		r.Routing = rawjson.Text(value)
	default:
		return false
	}
	return true
}

func isHit(line []byte) bool {
	return rawjson.Is(rawjson.Get(line, "_source"), '{') || rawjson.Get(line, "_rejected") != nil
}

// asHit reads a search hit, as elasticdump and `sinan export` write them, or a line that AppendRejected wrote.
func (b *bulkFile) asHit(r *Record) error {
	hit, found := r.Source, false
	if !rawjson.Is(hit, '{') {
		return asDocument(r)
	}
	var key, value []byte
	for rest := hit[1:]; string(rawjson.Skip(rest)) != "}"; { // one pass both reads it and finds where it ends
		key, rest = rawjson.Cut(rest)
		if value, rest = rawjson.Cut(rest); len(value) == 0 {
			*r = Record{Line: r.Line, Source: hit, Fault: "this is not one JSON object"}
			return nil
		}
		switch key = rawjson.Text(key); string(key) {
		case "_source":
			r.Source, found = value, true
		case "_text":
			r.Source, found = rawjson.OneLine(bytes.TrimSpace(rawjson.Text(value))), true
		case "_action":
			r.Action = string(rawjson.Text(value))
		case "_options":
			if rawjson.Is(value, '{') && len(rawjson.Skip(value[1:])) > 1 {
				b.options = append(append(b.options[:0], ','), value[1:len(value)-1]...)
				r.Options = b.options
			}
		case "fields": // where elasticdump once put it
			if routing := rawjson.Get(value, "_routing"); routing != nil {
				r.Routing = rawjson.Text(routing)
			}
		default:
			r.place(key, value)
		}
	}
	switch {
	case r.Action == "delete":
		r.Source = nil
	case r.Action != "" && r.Action != "index" && r.Action != "create" && r.Action != "update":
		r.Fault, r.Action = fmt.Sprintf("[%s] is not an action", r.Action), ""
	case !found:
		r.Fault = "this has no [_source], as the file's first record has"
	default:
		return asDocument(r)
	}
	return nil
}

// asDocumentWithID takes _id out of a document, which may not hold it. MongoDB's {"$oid": ...} is an id too.
func (b *bulkFile) asDocumentWithID(r *Record) error {
	if !rawjson.Is(r.Source, '{') || !json.Valid(r.Source) {
		return asDocument(r)
	}
	b.kept = append(b.kept[:0], '{')
	for key, value := range rawjson.Members(r.Source) {
		if oid := rawjson.Get(value, "$oid"); oid != nil && string(key) == "_id" {
			value = oid
		}
		if !rawjson.Is(key, '_') || rawjson.Is(value, '{') || !r.place(key, value) {
			b.kept = append(jsonx.Key(b.kept, key), value...)
		}
	}
	b.kept = append(b.kept, '}')
	r.Source = b.kept
	return nil
}

// AppendRejected appends a line about a record that was not loaded. A file of such lines can be mended and loaded.
func AppendRejected(dst []byte, file string, r *Record) []byte {
	dst = jsonx.IntMember(jsonx.StringMember(append(dst, `{"_rejected":{`...), "file", file), "line", r.Line)
	dst = append(jsonx.StringMember(dst, "reason", r.Fault), '}')
	if r.Action != "" {
		dst = jsonx.StringMember(dst, "_action", r.Action)
	}
	if dst = r.AppendPlace(dst, "_routing"); len(r.Options) > 0 {
		dst = append(append(append(dst, `,"_options":{`...), r.Options[1:]...), '}')
	}
	if json.Valid(r.Source) {
		dst = append(jsonx.Key(dst, "_source"), r.Source...)
	} else if r.Action != "delete" {
		dst = jsonx.StringMember(dst, "_text", r.Source)
	}
	return append(dst, '}', '\n')
}

// AppendPlace appends the index, id and routing that a record has to an open object, the last under a given key.
func (r *Record) AppendPlace(dst []byte, routing string) []byte {
	if len(r.Index) > 0 {
		dst = jsonx.StringMember(dst, "_index", r.Index)
	}
	if len(r.ID) > 0 {
		dst = jsonx.StringMember(dst, "_id", r.ID)
	}
	if len(r.Routing) > 0 {
		dst = jsonx.StringMember(dst, routing, r.Routing)
	}
	return dst
}
