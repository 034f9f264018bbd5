package ingest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"

	"github.com/sinan-search/sinan/ingest/client"
	"github.com/sinan-search/sinan/internal/datafile/schema"
)

type object = map[string]any

// A target is the index as the server has it, or would make it from its templates.
type target struct {
	exists, stream bool
	uuids          []string
	mappings       []schema.Mapping
	chinese        string // the best analyzer that the server has for it
}

func (l *Load) inspect(ctx context.Context) (t target, err error) {
	var indices map[string]struct {
		Mappings   schema.Mapping
		Settings   struct{ Index struct{ UUID string } }
		DataStream string `json:"data_stream"`
	}
	err = l.Client.Call(ctx, http.MethodGet, client.Path(l.Index), nil, &indices)
	if client.Status(err) == http.StatusForbidden { // one who may only write loads into the index as it is
		return target{exists: true, mappings: []schema.Mapping{{"dynamic": true}}}, nil
	} else if err != nil && client.Status(err) != http.StatusNotFound {
		return t, err
	}
	for _, name := range slices.Sorted(maps.Keys(indices)) {
		x := indices[name]
		t.exists, t.stream = true, x.DataStream != ""
		t.uuids, t.mappings = append(t.uuids, x.Settings.Index.UUID), append(t.mappings, x.Mappings)
	}
	if !t.exists {
		var simulated struct {
			Template struct{ Mappings schema.Mapping }
		}
		if err := l.Client.Call(ctx, http.MethodPost, client.Path("_index_template", "_simulate_index", l.Index), nil, &simulated); err != nil && !client.Refused(err) {
			return t, err
		}
		t.mappings = append(t.mappings, simulated.Template.Mappings)
	}
	var server struct{ Sinan any }
	if l.Client.Call(ctx, http.MethodGet, "/", nil, &server) == nil && server.Sinan != nil {
		return t, nil // trying its analyzer would make it load the dictionary, whatever the files' language
	}
	// Other servers have an old analyzer of that name, which knows no words.
	var analysed struct{ Tokens []any }
	err = l.Client.Call(ctx, http.MethodPost, "/_analyze", object{"analyzer": "chinese", "text": "中国"}, &analysed)
	if client.Status(err) == http.StatusBadRequest || len(analysed.Tokens) > 1 {
		t.chinese = "cjk"
	}
	return t, nil
}

// decidesNewFields reports whether a mapping has rules of its own for fields that it does not name.
func decidesNewFields(m schema.Mapping) bool {
	templates, _ := json.Marshal(m["dynamic_templates"])
	ours, _ := json.Marshal(schema.LaterFields())
	return m["dynamic"] != nil || m["enabled"] == false || m["dynamic_templates"] != nil && !bytes.Equal(templates, ours)
}

// readDefinition reads a file that holds a mapping, the body that creates an index, or the answer to GET /INDEX.
func readDefinition(path string) (settings object, mappings schema.Mapping, _ error) {
	if path == "" {
		return nil, nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	var body object
	if err := client.Decode(bytes.TrimPrefix(text, []byte("\uFEFF")), &body); err != nil {
		return nil, nil, fmt.Errorf("%s is not a JSON object: %w", path, err)
	}
	for name, inner := range body {
		if inner, _ := inner.(object); len(body) == 1 && name != "properties" && inner["mappings"] != nil {
			body = inner
		}
	}
	if body["mappings"] == nil && body["settings"] == nil {
		return nil, body, nil
	}
	if aliases, _ := body["aliases"].(object); len(aliases) > 0 {
		return nil, nil, fmt.Errorf("%s has aliases; add them once the index is loaded", path)
	}
	settings, _ = body["settings"].(object)
	mappings, _ = body["mappings"].(object)
	if index, ok := settings["index"].(object); ok {
		for _, key := range []string{"uuid", "version", "creation_date", "provided_name"} {
			delete(index, key)
		}
	}
	return settings, mappings, nil
}

// merge returns two mappings as one. Where both say something, the second holds.
func merge(under, over object) object {
	merged := object{}
	maps.Copy(merged, under)
	for key, value := range over {
		a, _ := merged[key].(object)
		if b, ok := value.(object); ok {
			value = merge(a, b)
		}
		merged[key] = value
	}
	return merged
}

// prepare makes the index, or adds the plan's fields to it.
func (l *Load) prepare(ctx context.Context, p *plan) (err error) {
	if !p.exists {
		body := object{"mappings": p.mapping}
		if p.settings != nil {
			body["settings"] = p.settings
		}
		err = l.Client.Call(ctx, http.MethodPut, client.Path(l.Index), body, nil)
		// Its template may be a data stream's, or another load may have just made it.
		refused := client.Status(err) == http.StatusBadRequest
		if refused && p.settings == nil {
			_ = l.Client.Call(ctx, http.MethodPut, client.Path("_data_stream", l.Index), nil, nil)
		}
		made, inspectErr := l.inspect(ctx)
		if p.target = made; !refused || !made.exists {
			return cmp.Or(err, inspectErr)
		}
	} else if p.settings != nil && !l.Resume {
		return fmt.Errorf("index [%s] exists, so the settings in %s cannot apply; take them out", l.Index, l.Mapping)
	}
	if len(schema.Properties(p.mapping)) == 0 && l.Mapping == "" {
		return nil
	}
	return l.Client.Call(ctx, http.MethodPut, client.Path(l.Index, "_mapping"), p.mapping, nil)
}
