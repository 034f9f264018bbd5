package replica

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/index/source"
	"github.com/sinan-search/sinan/internal/apierr"
)

// A version is what is known of an id. A deleted document has a stamp while its tombstone lasts.
type version struct {
	document.Stamp
	known, live bool
	doc         *document.Doc // if it is not yet in the engine
}

func (p *primary) lookup(id []byte, cleared engine.Clearance) version {
	if op := p.pending.find(id); op != nil {
		return version{op.Doc.Stamp, true, !op.Delete, op.Doc}
	}
	if stamp, ok := p.engine.Lookup(id, cleared); ok {
		return version{Stamp: stamp, known: true, live: true}
	}
	stamp, ok := p.history.Tombstone(id, p.settings.Load().gcDeletes)
	return version{Stamp: stamp, known: ok}
}

// settle fills in the result of an item, and adds its operation if it has one. An error is the copy's, not the item's.
func (p *primary) settle(d *decision, i int, indexed bool) error {
	item, doc, result := &d.items[i], &d.docs[i], &d.results[i]
	var current version
	if !item.Generated {
		current = p.lookup(item.ID, d.cleared[i])
	}
	if item.Action == Update && !current.live && len(item.upsert()) == 0 {
		result.Err = shardError(p.id, http.StatusNotFound, "document_missing_exception", "[%s]: document missing", item.ID)
		return nil
	}
	if conflict := item.conflict(&current); conflict != "" {
		result.Err = shardError(p.id, http.StatusConflict, "version_conflict_engine_exception", "[%s]: version conflict, %s", item.ID, conflict)
		return nil
	}
	deletes := item.Action == Delete
	if item.Action == Update {
		if err := p.merge(d, i, &current); err != nil || result.Err != nil || result.Outcome == Noop {
			return err
		}
		if deletes = result.Outcome == Deleted; deletes {
			doc.Source, doc.Fields = nil, document.Fields{}
		}
	}

	doc.Stamp = document.Stamp{SeqNo: d.last + 1 + int64(len(d.ops)), Term: p.term, Version: current.Version + 1}
	if item.Check >= External {
		doc.Version = item.Expect.Version
	}
	switch result.Stamp = doc.Stamp; {
	case deletes && current.live:
		result.Outcome = Deleted
	case deletes:
		result.Outcome = NotFound
	case current.live:
		result.Outcome = Updated
	default:
		result.Outcome = Created
	}
	d.ops = append(d.ops, engine.Op{Doc: doc, Delete: deletes, New: !current.live})
	if indexed {
		p.pending.put(&d.ops[len(d.ops)-1])
	}
	return nil
}

// conflict says why the item may not follow the current version, or returns "".
func (item *Item) conflict(current *version) string {
	expect := item.Expect
	switch {
	case (item.Action == Create || item.Check == CopiedFresh) && current.live:
		return fmt.Sprintf("document already exists (current version [%d])", current.Version)
	case item.Check == IfSeqNo && !current.live:
		return fmt.Sprintf("required seqNo [%d], primary term [%d]. but no document was found", expect.SeqNo, expect.Term)
	case item.Check == IfSeqNo && (current.SeqNo != expect.SeqNo || current.Term != expect.Term):
		return fmt.Sprintf("required seqNo [%d], primary term [%d]. current document has seqNo [%d] and primary term [%d]",
			expect.SeqNo, expect.Term, current.SeqNo, current.Term)
	case item.Check == External && current.known && current.Version >= expect.Version:
		return fmt.Sprintf("current version [%d] is higher or equal to the one provided [%d]", current.Version, expect.Version)
	case item.Check == ExternalGTE && current.known && current.Version > expect.Version:
		return fmt.Sprintf("current version [%d] is higher than the one provided [%d]", current.Version, expect.Version)
	case item.Check < External && current.Version+1 < 0:
		return fmt.Sprintf("current version [%d] is the highest there can be", current.Version)
	}
	return ""
}

// upsert returns the document that an Update indexes if there is none.
func (item *Item) upsert() []byte {
	switch {
	case item.Update == nil:
		return nil
	case item.Update.DocAsUpsert:
		return item.Source
	default:
		return item.Update.Upsert
	}
}

// merge makes the document that an Update leaves, or settles the item as failed, as a no-op or as a delete.
func (p *primary) merge(d *decision, i int, current *version) (err error) {
	item, doc, result := &d.items[i], &d.docs[i], &d.results[i]
	var options UpdateOptions
	if item.Update != nil {
		options = *item.Update
	}
	doc.Source = item.upsert()
	if current.live {
		old := current.doc
		if old == nil {
			if old, err = p.engine.Get(item.ID, true); err != nil {
				return err
			}
		}
		if len(doc.Routing) == 0 {
			doc.Routing = old.Routing
		}
		changed := false
		if doc.Source = old.Source; len(item.Source) > 0 {
			doc.Source, changed, err = source.Merge(old.Source, item.Source)
		}
		if err == nil && !changed && !options.NoDetectNoop && len(options.Script) == 0 {
			result.Outcome, result.Stamp, doc.Source = Noop, current.Stamp, old.Source
		}
	}
	if len(options.Script) > 0 && (current.live || options.ScriptedUpsert) {
		err = p.runScript(options.Script, doc, current, result)
	}
	if err == nil && options.Ingest && result.Outcome != Noop && result.Outcome != Deleted {
		err = p.runIngest(doc, current, result)
	}
	if err == nil && result.Outcome != Noop && result.Outcome != Deleted {
		doc.Fields, err = d.draft.parse(item.ID, doc.Source)
	}
	if result.Err = apierr.From(err); err == nil && options.WantSource {
		result.Source = slices.Clone(doc.Source)
	}
	return nil
}
