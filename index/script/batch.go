package script

import (
	"slices"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// A batch works out a script's results for documents before they are asked for. See lanes.go.
type batch struct {
	runner    *Runner
	plan      plan           // nil once the types have been found not to suit
	variables map[int]*lanes // by slot
	steps     []func()
	result    *lanes // nil until the first batch

	// The documents that result is for, which ascend, and their scores.
	docs   []uint32
	scores []float32
	at     int // the last one asked for
	// What Ahead has announced and has not been worked out yet.
	nextDocs   []uint32
	nextScores []float32
	// Without scores, a block is worked out whole once enough of it, or of the one before, has been asked for.
	block, asked uint32

	room *batchRoom
}

type batchRoom struct {
	docs     [laneCount + kernel.Lanes]uint32
	unpacked [laneCount]uint32
	scores   [laneCount]float32
}

// worthBatching is how many runs of the closures cost about what a whole block costs.
const worthBatching = 32

// Ahead tells the Runner which documents it is about to run on, in ascending order, with their scores. It reads both
// until it has run on the last, or Ahead is called again.
func (r *Runner) Ahead(docs []uint32, scores []float32) {
	if b := r.batch; b != nil {
		if b.nextDocs, b.nextScores = docs, scores; len(docs) < worthBatching/4 {
			b.nextDocs = nil
		}
	}
}

// known returns a document's result, if a batch gives it.
func (b *batch) known(doc uint32, score float32) (Value, bool) {
	if b.at++; b.at >= len(b.docs) || b.docs[b.at] != doc {
		if !b.seek(doc) {
			return Value{}, false
		}
	}
	b.asked++
	return Value{kind: b.result.kind, n: b.result.n[b.at]}, !b.result.doubt.has(b.at) && (b.scores == nil || b.scores[b.at] == score)
}

// seek makes a document the current one, and starts a new batch if that is worth it.
func (b *batch) seek(doc uint32) (found bool) {
	if n := len(b.docs); n > 0 && doc >= b.docs[0] && doc <= b.docs[n-1] {
		if b.at = int(doc - b.docs[0]); b.at < n && b.docs[b.at] == doc {
			return true
		}
		if b.at, found = slices.BinarySearch(b.docs, doc); found {
			return true
		}
	}
	scored := b.runner.program.needsScore
	if from, found := slices.BinarySearch(b.nextDocs, doc); found && b.prepare() {
		n := copy(b.room.docs[:laneCount], b.nextDocs[from:])
		if b.docs, b.at = b.room.docs[:n], 0; scored {
			b.scores = b.room.scores[:copy(b.room.scores[:n], b.nextScores[from:])]
		}
		return b.run()
	}
	dense := b.asked >= worthBatching
	if block := doc / laneCount; block != b.block {
		b.block, b.asked = block, 0
	}
	if b.asked++; !dense || scored || !b.prepare() {
		return false
	}
	first := b.block * laneCount
	b.docs, b.at = b.room.docs[:min(laneCount, b.runner.segment.Count()-first)], int(doc-first)
	for i := range b.docs {
		b.docs[i] = first + uint32(i)
	}
	return b.run()
}

// Sift drops documents of the window at base whose result is sure to be a number below lo or above hi. The script must
// not read the score.
func (r *Runner) Sift(base uint32, docs *kernel.Bits, lo, hi float64) {
	const words = laneCount / 64
	for at := 0; at < kernel.Words && r.batch != nil; at += words {
		b, own := r.batch, docs[at:at+words]
		if kernel.Count(own) < worthBatching/4 || !b.prepare() || !b.result.isNumber() {
			continue
		}
		b.docs, b.scores = b.room.docs[:kernel.Expand(b.room.docs[:], own, base+uint32(at)*64)], nil
		b.run()
		clear(own)
		for i, n := range b.result.n[:len(b.docs)] {
			result := float64(n)
			if b.result.kind == Double {
				result = asDouble(n)
			}
			if !(result < lo || result > hi) || b.result.doubt.has(i) {
				docs.Set(b.docs[i])
			}
		}
	}
}

// prepare lays out the steps once. If the types do not suit, the Runner does without batches from then on.
func (b *batch) prepare() bool {
	if b.room == nil {
		b.variables, b.room = map[int]*lanes{}, new(batchRoom)
		b.runner.reset()
		if b.result = b.plan(b); b.result == nil || b.result.kind == String || b.result.kind == instantKind {
			b.plan, b.runner.batch = nil, nil
		}
	}
	return b.plan != nil
}

func (b *batch) run() bool {
	for _, step := range b.steps {
		step()
	}
	return true
}

// read gives each document's first value in a field.
func (b *batch) read(f *segment.Field, out []int64, doubt *laneSet) {
	const worthUnpacking = 24
	column, r := f.Column, b.runner
	if column.Multi() {
		for i, doc := range b.docs {
			if r.stored = column.Values(doc, r.stored[:0]); len(r.stored) == 0 {
				doubt.add(i)
			} else {
				out[i] = r.stored[0]
			}
		}
		return
	}
	for docs, rest := b.docs, out; len(docs) > 0; {
		n, _ := slices.BinarySearch(docs, (docs[0]/laneCount+1)*laneCount)
		if block := column.Block(docs[0] / laneCount); n >= worthUnpacking && block.Unpack(&b.room.unpacked) {
			for i, doc := range docs[:n] {
				rest[i] = block.Min + int64(b.room.unpacked[doc%laneCount])
			}
		} else {
			for i, doc := range docs[:n] {
				rest[i] = column.Value(doc)
			}
		}
		docs, rest = docs[n:], rest[n:]
	}
	for i, present := 0, f.Present(); present != nil && i < len(out); i++ {
		if !present.Has(b.docs[i]) {
			doubt.add(i)
		}
	}
}

// count gives each document's number of values in a field.
func (b *batch) count(f *segment.Field, out []int64) {
	r, present := b.runner, f.Present()
	for i, doc := range b.docs {
		if f.Column.Multi() {
			r.stored = f.Column.Values(doc, r.stored[:0])
			out[i] = int64(len(r.stored))
		} else {
			out[i] = flag(present == nil || present.Has(doc))
		}
	}
}
