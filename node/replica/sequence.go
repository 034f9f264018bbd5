package replica

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/translog"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/node/history"
)

// A sequencer is what a primary needs to give writes their order.
type sequencer struct {
	pending       pending
	answers       history.Answers // of this term: also those above the watermark, and those that wrote nothing
	loggedMapping uint64          // the mapping version of this term's last batch
}

// A decision is a request on its way into the log. Its slices other than ops have an element for each item.
type decision struct {
	index   *state.Index
	draft   draft
	items   []Item
	docs    []document.Doc
	results []Result
	cleared []engine.Clearance
	ops     []engine.Op

	last     int64 // the last entry that the results rest on
	appended bool
}

// visible returns the last entry that must be searchable for the results to show in searches.
func (d *decision) visible() int64 {
	last := int64(-1)
	for i := range d.results {
		if d.results[i].Outcome != Failed {
			last = max(last, d.results[i].SeqNo)
		}
	}
	return last
}

// prepare does what needs no lock: it parses the whole documents, and screens the ids that are likely to be new.
func (p *primary) prepare(x *state.Index, items []Item) (*decision, error) {
	defer countTime(&p.counts.indexNanos, time.Now())
	current, err := p.m.Mapping(x)
	if err != nil {
		return nil, err
	}
	n, size := len(items), 0
	d := &decision{
		index: x, draft: draft{mapping: current}, items: items,
		docs: make([]document.Doc, n), results: make([]Result, n), ops: make([]engine.Op, 0, n),
	}
	ids := make([][]byte, n)
	for i := range items {
		item := &items[i]
		if size += len(item.Source); n > 1 && !item.Generated && (item.Action == Index || item.Action == Create) {
			ids[i] = item.ID
		}
	}
	d.cleared = p.engine.Screen(ids)
	unmapped := make([]bool, n)
	err = parseInParts(n, size, func(parser *mapping.Parser, i int) error {
		item, doc := &items[i], &d.docs[i]
		doc.ID, doc.Routing = item.ID, item.Routing
		if item.Action == Index || item.Action == Create {
			fields, update, err := parser.Parse(current, item.ID, item.Source)
			doc.Source, doc.Fields, d.results[i].Err, unmapped[i] = item.Source, fields, apierr.From(err), update != nil
		}
		return nil
	})
	for i := range items {
		if unmapped[i] {
			_, err := d.draft.parse(items[i].ID, items[i].Source)
			d.results[i].Err = apierr.From(err)
		}
	}
	return d, err
}

// sequence settles the fate of each item and appends the batch. It appends nothing if an update makes the draft grow.
func (p *primary) sequence(d *decision, request translog.Request) (err error) {
	p.writeMu.Lock()
	defer p.writeMu.Unlock()
	if err := p.serving(); err != nil {
		return err
	}
	d.last = p.log.Bounds().Last
	answer, seen := p.answers.Get(request)
	if !seen {
		answer, seen = p.history.Answer(request)
	}
	if seen {
		if answer == nil {
			return errors.New("the request was given up by its sender")
		}
		d.results, err = decodeResults(answer, len(d.items))
		return err
	}

	if err := apierr.From(p.sealed()); err != nil { // as the request's answer, so that no other try of it takes effect
		for i := range d.results {
			d.results[i] = Result{Err: err}
		}
	}

	lookups := slices.ContainsFunc(d.items, func(item Item) bool { return !item.Generated })
	if lookups {
		p.pending.index()
	}
	defer func() {
		if len(d.ops) > 0 && !d.appended {
			p.pending.reset()
		}
	}()
	var noops, failures int64
	size := 0
	for i := range d.items {
		result := &d.results[i]
		if result.Err == nil {
			if err := p.settle(d, i, lookups); err != nil {
				return p.failed(err)
			}
		}
		// A small update can make a large document, so the refusal cannot wait for the whole batch.
		if size += len(d.docs[i].Source) + len(result.Source); size > translog.MaxBatchBytes {
			return p.errTooLarge()
		}
		switch result.Outcome {
		case Failed:
			if failures++; i > 0 && reflect.DeepEqual(result.Err, d.results[i-1].Err) {
				result.Err = d.results[i-1].Err // so that a run of one error is kept, logged and sent once
			}
		case Noop:
			noops++
		}
	}
	if len(d.draft.updates) > 0 {
		return nil
	}
	answer = appendResults(nil, d.results)
	if len(d.ops) > 0 {
		if err := p.append(d, request, answer, lookups); err != nil {
			return err
		}
	}
	p.answers.Put(request, answer)
	p.counts.noops.Add(noops)
	p.counts.failed.Add(failures)
	return nil
}

// sealed returns an error if the latest state has stopped the index's writes. The caller holds writeMu, so that a
// drain knows that none comes after it.
func (p *primary) sealed() error {
	s := p.m.cluster.State()
	if x, _ := s.Shard(p.id); x != nil {
		return cmp.Or(held(s, x, p.id), s.Sealed(x))
	}
	return nil
}

func (p *primary) errTooLarge() error {
	return apierr.New(http.StatusRequestEntityTooLarge, "illegal_argument_exception",
		"the documents of one request to %s come to more than %d bytes; send fewer at a time", p.id, translog.MaxBatchBytes)
}

// append encodes a decision's operations, points its documents at the encoded bytes, and hands those to the log.
func (p *primary) append(d *decision, request translog.Request, answer []byte, indexed bool) error {
	header := translog.Header{
		First: d.last + 1, Term: p.term, Request: request, MappingVersion: int64(d.index.MappingVersion), Answers: answer,
	}
	if p.loggedMapping != d.index.MappingVersion {
		header.Mapping = logMapping(d.draft.mapping, d.index.Settings)
	}
	size := 0
	for _, op := range d.ops {
		size += translog.EntryOverhead + len(op.Doc.ID) + len(op.Doc.Routing) + len(op.Doc.Source) + len(op.Doc.Excerpt)
	}
	if size+len(answer)+len(header.Mapping) > translog.MaxBatchBytes {
		return p.errTooLarge()
	}
	builder := translog.NewBuilder(header, size)
	for _, op := range d.ops {
		doc := op.Doc
		e := translog.Entry{ID: doc.ID, Routing: doc.Routing, Source: doc.Source, Version: doc.Version, Delete: op.Delete, Fresh: op.New}
		e.Excerpt = doc.Excerpt
		builder.Add(&e)
		doc.ID, doc.Routing, doc.Source = e.ID, e.Routing, e.Source
	}
	if len(d.ops) < len(d.docs) { // the engine keeps the whole array, which must not keep the request's bytes
		for i := range d.results {
			if outcome := d.results[i].Outcome; outcome == Failed || outcome == Noop {
				d.docs[i] = document.Doc{}
			}
		}
	}
	b := &batch{builder.Finish(), d.ops}
	if err := p.push(b); err != nil {
		return p.failed(err)
	}
	p.pending.add(b, indexed)
	p.loggedMapping, d.last, d.appended = d.index.MappingVersion, b.Last(), true
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wakeFollowers()
	return nil
}
