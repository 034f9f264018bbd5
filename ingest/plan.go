package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/sinan-search/sinan/ingest/client"
	"github.com/sinan-search/sinan/internal/datafile"
	"github.com/sinan-search/sinan/internal/datafile/schema"
)

// Only so many files of a load are sampled for its mapping, and so many documents pass through its pipeline for it.
const (
	sampledFiles       = 100
	simulatedDocuments = 500
)

// A plan is what a load learns before it changes anything.
type plan struct {
	target
	inputs   []*input
	settings object
	mapping  schema.Mapping // what the index lacks
	fields   schema.Fields  // what the files are read for
	records  int            // in the samples
}

func (l *Load) plan(ctx context.Context, preview bool) (p *plan, err error) {
	p = &plan{}
	if err := l.Options.Check(); err != nil {
		return nil, err
	}
	if p.inputs, err = findInputs(l.Files, l.Stdin); err != nil {
		return nil, err
	}
	var given schema.Mapping
	if p.settings, given, err = readDefinition(l.Mapping); err != nil {
		return nil, err
	}
	if l.Index != "" {
		if p.target, err = l.inspect(ctx); err != nil && preview && client.Status(err) == 0 {
			l.Meter.Say("%v; the index is taken to be new", err)
		} else if err != nil {
			return nil, err
		}
	}
	settled := append(slices.Clone(p.mappings), given)
	known := schema.FieldsOf(settled...)
	rules := l.Options.Rules()
	rules.Chinese, rules.Known, rules.Warn = p.chinese, known, func(warning string) { l.Meter.Say("%s", warning) }
	if l.Pipeline != "" { // the mapping is for what the pipeline makes of the files
		rules.Known = nil
	}
	inference, documents, err := l.sample(p, rules.Known)
	if err != nil {
		return nil, err
	}
	inferred := inference.Mapping(rules)
	if p.fields = schema.FieldsOf(append([]schema.Mapping{inferred}, settled...)...); l.Pipeline != "" {
		p.fields, rules.Known = schema.FieldsOf(inferred), known
		if inference, err = l.simulate(ctx, documents); err != nil {
			return nil, fmt.Errorf("--pipeline: %w", err)
		}
		inference.Partial = p.records > len(documents)
		inferred = inference.Mapping(rules)
	}
	if p.exists {
		delete(inferred, "dynamic_templates")
	}
	if slices.ContainsFunc(settled, decidesNewFields) {
		inferred = nil
	}
	p.mapping = merge(inferred, given)
	return p, nil
}

// sample infers from the start of each file, and returns the first documents.
func (l *Load) sample(p *plan, known schema.Fields) (_ *schema.Inference, documents []object, _ error) {
	inference, size, hasID := &schema.Inference{Partial: len(p.inputs) > sampledFiles, Known: known}, 0, l.ID == ""
	for _, in := range p.inputs[:min(len(p.inputs), sampledFiles)] {
		_, err := datafile.Sample(in.file(nil), l.options(in, known), inference, func(r *datafile.Record) {
			p.records, hasID = p.records+1, hasID || lookUp(r.Source, l.ID) != nil || l.ID == "_id" && len(r.ID) > 0
			if l.Pipeline != "" && len(documents) < simulatedDocuments && size < 4<<20 && r.Fault == "" && json.Valid(r.Source) {
				documents, size = append(documents, object{"_index": l.Index, "_source": json.RawMessage(bytes.Clone(r.Source))}), size+len(r.Source)
			}
		})
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", in.name, err)
		}
	}
	if !hasID && p.records > 0 {
		return nil, nil, fmt.Errorf("--id: none of the first records has a field [%s]; --dry-run shows the fields", l.ID)
	}
	return inference, documents, nil
}

func (l *Load) options(in *input, known schema.Fields) datafile.Options {
	o := l.Options
	o.Known, o.Warn = known, func(warning string) { l.Meter.Say("%s: %s", in.name, warning) }
	return o
}

// simulate infers from what the pipeline makes of documents.
func (l *Load) simulate(ctx context.Context, documents []object) (*schema.Inference, error) {
	var simulated struct {
		Docs []struct {
			Doc struct {
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	inference := &schema.Inference{}
	if len(documents) == 0 || l.Pipeline == "_none" {
		return inference, nil
	}
	err := l.Client.Call(ctx, http.MethodPost, client.Path("_ingest", "pipeline", l.Pipeline, "_simulate"), object{"docs": documents}, &simulated)
	for _, result := range simulated.Docs {
		inference.Add(result.Doc.Source)
	}
	if client.Status(err) == http.StatusForbidden {
		err = nil
	}
	return inference, err
}

// previewed is the number of records that a dry run shows.
const previewed = 10

// Preview writes the mapping that Run would add, and the first documents. Without an Index it asks no server.
func (l *Load) Preview(ctx context.Context, out io.Writer) error {
	p, err := l.plan(ctx, true)
	if err != nil {
		return err
	}
	body := object{"mappings": p.mapping}
	if p.settings != nil {
		body["settings"] = p.settings
	}
	if p.exists {
		l.Meter.Say("index [%s] exists, so only new fields are shown", l.Index)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(body); err != nil {
		return err
	}
	shown, enough := 0, errors.New("enough")
	err = l.read(p, func(in *input, r *datafile.Record) error {
		if r.CheckSyntax(); r.Fault != "" {
			text.Write(datafile.AppendRejected(nil, in.name, r))
		} else if len(r.Source) > 0 {
			text.Write(r.Source)
			text.WriteByte('\n')
		}
		if shown++; shown == previewed {
			return enough
		}
		return nil
	})
	if err == nil || errors.Is(err, enough) {
		_, err = text.WriteTo(out)
	}
	return err
}
