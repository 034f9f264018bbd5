package datafile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sinan-search/sinan/internal/datafile/schema"
)

// Converted is a file as documents.
type Converted struct {
	Format    string         `json:"format"`
	Mappings  schema.Mapping `json:"mappings"`
	Documents []Document     `json:"documents"`
	Rejected  []Document     `json:"rejected"`
	Warnings  []string       `json:"warnings"`
}

// A Document has its source as text, so that a JavaScript client keeps every digit.
type Document struct {
	Line    int    `json:"line"`
	ID      string `json:"id,omitempty"`
	Routing string `json:"routing,omitempty"`
	Source  string `json:"source"`
	Reason  string `json:"reason,omitempty"`
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// Convert infers the mapping of a file in memory, and reads so many of its records, or all for -1. The documents may
// come to three times Options.MaxBytes.
func Convert(ctx context.Context, name string, content []byte, size int, o Options) (*Converted, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	c := &Converted{Documents: []Document{}, Rejected: []Document{}, Warnings: []string{}}
	o.Warn = func(warning string) {
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	file := File{Name: name, Open: func() (io.ReadCloser, error) { return memoryFile{bytes.NewReader(content)}, nil }}
	var inference schema.Inference
	if _, err := Sample(file, o, &inference, nil); err != nil {
		return nil, err
	}
	c.Mappings = inference.Mapping(o.Rules())
	o.Known = schema.FieldsOf(c.Mappings)
	r, err := Open(file, o)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	c.Format = r.Format
	var record Record
	for total := int64(0); size != 0 && ctx.Err() == nil; size-- {
		if err := r.Next(&record); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		record.CheckSyntax()
		d := Document{record.Line, string(record.ID), string(record.Routing), string(record.Source), record.Fault}
		if total += int64(len(d.Source) + len(d.Reason) + 100); o.MaxBytes > 0 && total > 3*o.MaxBytes {
			return nil, fmt.Errorf("the documents come to more than %d MB; load the file with sinan ingest", 3*o.MaxBytes>>20)
		}
		if record.Action == "update" || record.Action == "delete" {
			d.Reason = "only sinan ingest carries out a bulk file's " + record.Action
		}
		if d.Reason != "" {
			c.Rejected = append(c.Rejected, d)
		} else {
			c.Documents = append(c.Documents, d)
		}
	}
	return c, ctx.Err()
}
