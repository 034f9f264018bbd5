package send

import (
	"cmp"

	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/internal/datafile"
	"github.com/sinan-search/sinan/internal/rawjson"
)

// A Batch is the body of one bulk request.
type Batch struct {
	// Rejected holds lines about the records that were not loaded, as datafile.AppendRejected writes them.
	Rejected []byte
	// Repeat says that the batch may have been sent before.
	Repeat bool
	Counts

	body  []byte
	items []item
	hash  uint64 // of the records that are not in the body
	keyed bool   // some item has a key
	done  chan struct{}
}

// Counts are the fates of records.
type Counts struct {
	Loaded, Rejects int64
	Replaced        int64 // those of Loaded that took the place of a document with their id
}

// Add adds other counts.
func (c *Counts) Add(other Counts) {
	c.Loaded, c.Rejects, c.Replaced = c.Loaded+other.Loaded, c.Rejects+other.Rejects, c.Replaced+other.Replaced
}

type item struct {
	start, end int
	file       string
	line       int
	key        uint64 // the hash of an id that another record may have too; else 0
	failures   int
}

// Add adds a record, or rejects it if it has a fault. An id that is unique was made for this record alone.
func (b *Batch) Add(file string, r *datafile.Record, unique bool) {
	if r.Fault != "" {
		b.hash = xxh3.HashSeed(r.Source, b.hash+uint64(len(b.items)))
		b.reject(file, r)
		return
	}
	it := item{start: len(b.body), file: file, line: r.Line}
	if !unique {
		it.key, b.keyed = xxh3.Hash(r.ID)|1, true
	}
	body := append(append(append(b.body, `{"`...), cmp.Or(r.Action, "index")...), `":{`...)
	body = append(append(r.AppendPlace(body, "routing"), r.Options...), "}}\n"...)
	if r.Action != "delete" {
		body = append(append(body, r.Source...), '\n')
	}
	b.body, it.end = body, len(body)
	b.items = append(b.items, it)
}

func (b *Batch) reject(file string, r *datafile.Record) {
	b.Rejected = datafile.AppendRejected(b.Rejected, file, r)
	b.Rejects++
}

// refuse rejects an item for the server's reason.
func (b *Batch) refuse(it item, reason string) {
	line, rest := rawjson.Cut(b.body[it.start:it.end])
	r := datafile.ActionRecord(line)
	if r.Line, r.Fault = it.line, reason; len(rest) > 1 {
		r.Source = rest[1 : len(rest)-1]
	}
	b.reject(it.file, &r)
}

// Hash is a digest of all that was added.
func (b *Batch) Hash() uint64 { return xxh3.HashSeed(b.body, b.hash) }

// Empty reports whether nothing was added.
func (b *Batch) Empty() bool { return len(b.items) == 0 && b.Rejects == 0 }

// Reset empties the batch.
func (b *Batch) Reset() { *b = Batch{body: b.body[:0], items: b.items[:0]} }
