package reindex

import (
	"context"
	"time"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/node/searching"
)

// A batch is a page of documents, and what is to be done with them.
type batch struct {
	documents []searching.Document
	writes    []Write // one for each document, up to the one that caused err; a no-op has no Index
	last      bool
	err       error
	hold      memory.Hold
}

func newBatch() *batch { return &batch{hold: memory.Hold{Pool: memory.Batches}} }

// What a document costs: so many times its text, as it is read and then written, and so many bytes beside.
const documentTimes, documentBytes = 1 + memory.Expansion, 600

// batchBytes returns the size at which a batch ends early. The pool has room for a few of them.
func batchBytes() int { return int(min(32<<20, memory.Batches.Bytes()/(4*documentTimes))) }

// reserve waits for the memory of a full batch. A job is slowed by others, and never refused.
func (b *batch) reserve(ctx context.Context) error {
	for {
		if err := b.hold.Wait(ctx, documentTimes*int64(batchBytes())); !memory.Busy(apierr.From(err)) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// settle holds what the batch has turned out to need, with what a script has added to it.
func (b *batch) settle() {
	need := documentBytes * len(b.documents)
	for i := range b.writes {
		need += documentTimes * max(len(b.documents[i].Source), len(b.writes[i].Source))
	}
	b.hold.Settle(int64(need))
}

// release empties the batch, and gives its memory back.
func (b *batch) release() {
	clear(b.documents)
	clear(b.writes)
	b.documents, b.writes = b.documents[:0], b.writes[:0]
	b.hold.Release()
}
