package aggs

import (
	"errors"
	"math"
	"sync"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/index/script"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
)

// A script that gives each document at most one value, and keeps nothing between them, fills its columns a block at a
// time, on the idle cores too.

// blockSparseness is the most documents of a window for each match, on average, at which that is done. Tests change it.
var blockSparseness = 16

var errSeveral = errors.New("the script gives a document several values")

// A scriptColumn is one view's results. Those that are terms are numbered as they come.
type scriptColumn struct {
	*segment.ColumnBuilder
	terms  []string
	places map[string]int64
}

// inBlocks is run for a scope that is a root. It returns nil if the script does not suit, or fails: going through the
// documents in order then meets the first error.
func (a *valueScript) inBlocks(s *scope, as *mapping.Field) (fields []*segment.Field) {
	if a.input != nil || !a.program.Independent() || as.Kind == document.Flag || len(s.windows)*kernel.Window > blockSparseness*s.total {
		return nil
	}
	var err error
	defer func(before int64) {
		if _, refused := errors.AsType[*apierr.Error](err); refused || errors.Is(err, errSeveral) {
			s.forgetSince(before)
		} else {
			check(err)
		}
	}(s.bytes.Load())
	defer catch(&err)
	blocks, columns := make([]int, len(s.Views)), make([]scriptColumn, len(s.Views))
	for _, w := range s.windows {
		blocks[w.view] += int(min(kernel.Window, s.Views[w.view].Count()-w.base)+blockRows-1) / blockRows
	}
	for i, n := range blocks {
		if n > 0 {
			s.reserve(n * segment.BlockBytes)
			columns[i] = scriptColumn{ColumnBuilder: segment.NewColumnBuilder(s.Views[i].Count(), n), places: map[string]int64{}}
		}
	}
	var naming sync.Mutex
	s.scan(true, func(w *worker) stage {
		u, fillers := w.buffer(), make([]*filler, len(s.Views))
		return byBlock(w, func(b *batch) {
			if fillers[b.view] == nil {
				fillers[b.view] = &filler{c: s.Collector, as: as, runner: a.program.Bind(s.Views[b.view].Segment), column: &columns[b.view], naming: &naming}
			}
			fillers[b.view].fill(b.docs(u), u.wide[:len(b.rows)])
		})
	})
	made := make([]*segment.Field, len(s.Views))
	for i, c := range columns {
		if blocks[i] > 0 && as.Kind == document.Keyword {
			made[i] = c.Keywords(as.Name, c.terms)
		} else if blocks[i] > 0 {
			made[i] = c.Numbers(as.Name)
		}
	}
	return made
}

// docs lists the batch's documents in a buffer.
func (b *batch) docs(u *buffer) []uint32 {
	kernel.Scale(u.rows[:], b.rows, b.block*blockRows, 1, 0)
	return u.rows[:len(b.rows)]
}

// A filler runs a script on one view, for one goroutine.
type filler struct {
	c      *Collector
	as     *mapping.Field
	runner *script.Runner
	column *scriptColumn
	naming *sync.Mutex // guards the terms of every column
	known  []outcome   // by case: see script.Runner.Cases
	term   []byte
}

// An outcome is what a column holds for a result.
type outcome struct {
	number         int64
	known, present bool
}

// fill sets the values of some documents of one block. It overwrites both lists.
func (f *filler) fill(docs []uint32, values []int64) {
	if f.as.Kind == document.Number && f.fillNumbers(docs, values) {
		f.column.Set(docs, values)
		return
	}
	cases, n := f.runner.Cases(docs, values), 0
	if cases > len(f.known) {
		f.known = make([]outcome, cases)
	}
	for i, doc := range docs {
		var o outcome
		if cases == 0 {
			o = f.run(doc)
		} else if o = f.known[values[i]]; !o.known {
			o = f.run(doc)
			f.known[values[i]] = o
		}
		if o.present {
			docs[n], values[n] = doc, o.number
			n++
		}
	}
	f.column.Set(docs[:n], values[:n])
}

// fillNumbers is storedForm for results that the script works out together.
func (f *filler) fillNumbers(docs []uint32, values []int64) bool {
	kind, results := f.runner.Numbers(docs)
	switch floating := f.as.Floating(); {
	case results == nil, kind == script.Double && !floating:
		return false
	case kind == script.Double:
		for i, bits := range results {
			values[i] = f.as.FromFloat(math.Float64frombits(uint64(bits)))
		}
	case floating:
		for i, n := range results {
			values[i] = f.as.FromFloat(float64(n))
		}
	default:
		copy(values, results)
	}
	return true
}

func (f *filler) run(doc uint32) outcome {
	v, err := f.runner.Run(doc, 0)
	if check(err); v.IsCollection() {
		items := v.Items()
		if v = (script.Value{}); len(items) > 1 {
			check(errSeveral)
		} else if len(items) == 1 {
			v = items[0]
		}
	}
	o := outcome{known: true, present: v.Kind() != script.Null}
	if o.present {
		if o.number, f.term = storedForm(v, f.as, f.term[:0]); f.as.Kind == document.Keyword {
			o.number = f.place(f.term)
		}
	}
	return o
}

// place numbers a term.
func (f *filler) place(term []byte) int64 {
	const overhead, copies = 128, 3
	f.naming.Lock()
	defer f.naming.Unlock()
	c := f.column
	at, ok := c.places[string(term)]
	if !ok {
		f.c.reserve(overhead + copies*len(term))
		at, c.terms = int64(len(c.terms)), append(c.terms, string(term))
		c.places[c.terms[at]] = at
	}
	return at
}
