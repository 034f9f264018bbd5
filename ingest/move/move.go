// Package move copies indices from one cluster to another, and names whatever it cannot carry over.
//
// Run takes each index through its steps: create, copyDocuments, checkCount and addAliases. definition.go finds how
// much of an index's settings and mappings the target accepts, records.go carries the pipelines and templates that it
// needs, and stream.go puts a data stream together. follow.go keeps a copy in step.
package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/sinan-search/sinan/ingest/client"
	"github.com/sinan-search/sinan/ingest/progress"
	"github.com/sinan-search/sinan/ingest/scan"
	"github.com/sinan-search/sinan/ingest/send"
	"github.com/sinan-search/sinan/internal/datafile"
)

type object = map[string]any

// A Move says what to copy.
type Move struct {
	From, To *client.Client
	Indices  string // names and patterns
	As       string // the new name, for one index
	Resume   bool   // copy into indices that exist
	Follow   bool   // and keep the copies in step until the context ends
	Workers  int
	Rejects  *send.Rejects
	Meter    *progress.Meter

	counts  send.Counts
	shelves map[kind]shelf
}

// An index is one to copy, as its cluster describes it.
type index struct {
	Aliases    map[string]object
	Mappings   object
	Settings   object
	DataStream string `json:"data_stream"`

	name, target string
	backs        string // the data stream that the copy joins
	exists       bool
}

// Run copies the indices. It changes nothing in their cluster but to refresh them.
func (m *Move) Run(ctx context.Context) (err error) {
	indices, err := m.list(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Rejects.Close(m.counts.Rejects)) }()
	if m.shelves = map[kind]shelf{}; m.Follow {
		return m.follow(ctx, indices)
	}
	var failures error
	attempt := func(name string, job func() error) {
		if ctx.Err() != nil {
			failures = cmp.Or(failures, context.Cause(ctx))
		} else if err := job(); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	streams := map[string][]*index{}
	for _, x := range indices {
		if x.backs != "" {
			streams[x.backs] = append(streams[x.backs], x)
		} else {
			attempt(x.name, func() error { return m.copyIndex(ctx, x) })
		}
	}
	// Streams come last, as their templates allow no plain index a name that they match.
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		attempt(name, func() error { return m.copyStream(ctx, name, streams[name]) })
	}
	if ctx.Err() != nil {
		return failures
	}
	m.nameTheRest(ctx)
	m.Meter.Say("copied %d documents %s", m.counts.Loaded, m.Meter.Pace())
	return failures
}

func (m *Move) list(ctx context.Context) (indices []*index, err error) {
	var found map[string]*index
	if err := m.From.Call(ctx, http.MethodGet, client.Path(cmp.Or(m.Indices, "*"))+"?flat_settings=true&expand_wildcards=open,closed", nil, &found); err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		x := found[name]
		if strings.HasPrefix(name, ".") && x.DataStream == "" && !strings.HasPrefix(m.Indices, ".") {
			m.Meter.Say("%s: not carried over: it is a system's index; name it to copy it", name)
			continue
		}
		x.name, x.target, indices = name, cmp.Or(m.As, name), append(indices, x)
		if x.DataStream != "" && m.As == "" {
			if x.backs, x.target = x.DataStream, backingPrefix+name; m.Follow {
				return nil, fmt.Errorf("--follow cannot keep the data stream [%s] in step; follow one of its indices with --as", x.backs)
			} else if _, err := m.vacant(ctx, x.backs); err != nil {
				return nil, err
			}
		}
		vacant, err := m.vacant(ctx, x.target)
		if x.exists = !vacant; err != nil {
			return nil, err
		}
	}
	if len(indices) == 0 || len(indices) > 1 && m.As != "" {
		return nil, fmt.Errorf("[%s] names %d indices there; a copy needs one or more, and --as exactly one", cmp.Or(m.Indices, "*"), len(indices))
	}
	return indices, nil
}

// vacant reports whether the target lacks a name. To have it is an error, unless the copy is resumed.
func (m *Move) vacant(ctx context.Context, name string) (bool, error) {
	err := m.To.Call(ctx, http.MethodHead, client.Path(name), nil, nil)
	if client.Status(err) == http.StatusNotFound {
		return true, nil
	} else if err == nil && !m.Resume {
		err = fmt.Errorf("[%s] exists already; go on with a copy with --resume, or choose another name with --as", name)
	}
	return false, err
}

// Preview names the indices that Run would copy.
func (m *Move) Preview(ctx context.Context) error {
	indices, err := m.list(ctx)
	for _, x := range indices {
		m.Meter.Say("would copy %s to %s", x.name, x.target)
	}
	return err
}

func (m *Move) left(x *index, format string, args ...any) {
	m.Meter.Say("%s: not carried over: %s", x.name, fmt.Sprintf(format, args...))
}

// prepare checks that an index can be copied, and creates its copy unless that exists.
func (m *Move) prepare(ctx context.Context, x *index) error {
	source, _ := x.Mappings["_source"].(object)
	switch {
	case source["enabled"] == false:
		return errors.New("not carried over: it does not keep its documents, as its _source is disabled")
	case source["excludes"] != nil || source["includes"] != nil:
		m.left(x, "the fields that its mapping leaves out of _source")
	}
	if _, err := count(ctx, m.From, x.name); err != nil { // it is closed, or may not be read
		return err
	}
	if x.exists {
		return nil
	}
	return m.create(ctx, x)
}

func (m *Move) copyIndex(ctx context.Context, x *index) error {
	if err := m.prepare(ctx, x); err != nil {
		return err
	}
	before := m.counts
	if err := m.withoutFinalPipeline(ctx, x, func() error { return m.copyDocuments(ctx, x) }); err != nil {
		return fmt.Errorf("%w; --resume copies it again", err)
	}
	if err := m.checkCount(ctx, x, m.counts.Loaded-before.Loaded); err != nil {
		return err
	}
	m.addPipelines(ctx, x)
	return m.addAliases(ctx, x)
}

func (m *Move) copyDocuments(ctx context.Context, x *index) error {
	sender := send.New(ctx, m.To, client.Path(x.target, "_bulk")+"?pipeline=_none", m.Workers)
	var mu sync.Mutex
	batch := sender.Batch()
	err := scan.Run(ctx, m.From, scan.Request{Index: x.name, Slices: m.Workers, Total: &m.Meter.Total}, func(page []datafile.Record) (err error) {
		mu.Lock()
		defer mu.Unlock()
		for i := 0; i < len(page) && err == nil; i++ {
			page[i].Index = []byte(x.target) // for the file of rejects
			if batch.Add(x.name, &page[i], true); sender.Full(batch) {
				err, batch = sender.Send(batch, m.finished), sender.Batch()
			}
		}
		return err
	})
	if err == nil {
		err = sender.Send(batch, m.finished)
	}
	return cmp.Or(sender.Wait(), err)
}

func count(ctx context.Context, c *client.Client, name string) (int64, error) {
	var counted struct{ Count int64 }
	err := c.Call(ctx, http.MethodGet, client.Path(name, "_count"), nil, &counted)
	return counted.Count, err
}

func (m *Move) checkCount(ctx context.Context, x *index, sent int64) error {
	if err := m.To.Call(ctx, http.MethodPost, client.Path(x.target, "_refresh"), nil, nil); err != nil {
		return err
	}
	held, err := count(ctx, m.To, x.target)
	if err != nil {
		return err
	} else if held != sent {
		return fmt.Errorf("%d documents were copied, but [%s] holds %d", sent, x.target, held)
	}
	m.Meter.Say("%s: %d documents are in %s", x.name, held, x.target)
	return nil
}

func (m *Move) addAliases(ctx context.Context, x *index) error {
	for _, name := range slices.Sorted(maps.Keys(x.Aliases)) {
		add := object{"index": x.target, "alias": name}
		maps.Copy(add, x.Aliases[name])
		if err := m.To.Call(ctx, http.MethodPost, "/_aliases", object{"actions": []object{{"add": add}}}, nil); client.Refused(err) {
			m.left(x, "alias [%s]: %v", name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// finished counts a batch that has been sent.
func (m *Move) finished(b *send.Batch) error {
	m.counts.Add(b.Counts)
	m.Meter.Records.Add(b.Loaded)
	m.Meter.Work.Add(b.Loaded + b.Rejects)
	return m.Rejects.Write(b)
}
