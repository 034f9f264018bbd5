package segment

import (
	"cmp"
	"iter"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sinan-search/sinan/index/document"
)

// A fieldValue is a document.Value whose Field has been replaced by its document's number.
type fieldValue struct{ document.Value }

func (v fieldValue) doc() uint32 { return v.Field }

// A fieldInput is one field's values in a batch of documents.
type fieldInput struct {
	field        *document.Field
	space, opens *space // where its values are, and for a Scope where the objects are
	values       []fieldValue
	count        int
	bytes        int
}

// A space is the documents of a batch, or their objects of one nested path.
type space struct {
	docs    []*document.Doc // the one that each lies in
	parents []uint32
}

// byDoc yields each document that has the field, with its values.
func (f *fieldInput) byDoc() iter.Seq2[uint32, []fieldValue] {
	return func(yield func(uint32, []fieldValue) bool) {
		for first, end := 0, 0; first < len(f.values); first = end {
			doc := f.values[first].doc()
			for end = first + 1; end < len(f.values) && f.values[end].doc() == doc; {
				end++
			}
			if !yield(doc, f.values[first:end]) {
				return
			}
		}
	}
}

func (f *fieldInput) multi() bool {
	for i := 1; i < len(f.values); i++ {
		if f.values[i].doc() == f.values[i-1].doc() {
			return true
		}
	}
	return false
}

var valueBuffers = sync.Pool{New: func() any { return new([]fieldValue) }}

// inverters are pooled by the size of their field, or each would grow to serve the largest.
var inverters [33]sync.Pool

func takeInverter(tokens int) (v *inverter, giveBack func()) {
	pool := &inverters[bits.Len(uint(tokens))/2]
	if v, _ = pool.Get().(*inverter); v == nil {
		v = new(inverter)
	}
	v.reset(tokens)
	return v, func() { pool.Put(v) }
}

// Build makes a segment on the heap. It needs at least one document; they ascend by sequence number and have distinct
// ids. The sources, the ids and each field are built side by side, on as many cores as there are.
func Build(docs []*document.Doc) *Segment {
	buffer := valueBuffers.Get().(*[]fieldValue)
	defer valueBuffers.Put(buffer)
	fields, scopes := splitByField(docs, buffer)
	c := &contents{Docs: uint32(len(docs)), Fields: make([]fieldMeta, len(fields)), Nested: make([]nestedMeta, len(scopes))}

	type job struct {
		work int
		run  func(*sink)
		base *uint64
		out  rope
		tail []byte // what follows out
	}
	size := 0
	for _, d := range docs {
		size += len(d.Source)
	}
	jobs := []job{
		{work: size / 4, base: &c.Source.Base, run: func(s *sink) { c.Source = buildSource(s, docs, size) }},
		{work: 16 * len(docs), base: &c.Keys.Base, run: func(s *sink) { c.Keys = buildKeys(s, docs) }},
	}
	for i, f := range fields {
		jobs = append(jobs, job{work: f.bytes + 4*f.count, base: &c.Fields[i].Base, run: func(s *sink) {
			start := s.offset()
			c.Fields[i] = buildField(s, f)
			c.Fields[i].Size = s.offset() - start
		}})
	}
	for i, f := range scopes {
		m := &c.Nested[i]
		m.Path, m.Parent = f.field.Name, f.field.Nested
		jobs = append(jobs, job{work: f.count, base: &m.Base, run: func(s *sink) { m.writeParents(s, f.opens.parents, uint32(len(f.space.docs))) }})
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(b.work, a.work) })
	const workPerCore = 256 << 10
	inParallel(len(jobs), min(runtime.GOMAXPROCS(0), 1+size/workPerCore), func(i int) {
		s := sink{w: &jobs[i].out}
		jobs[i].run(&s)
		jobs[i].tail = s.buf
	})

	size = 1024
	for _, j := range jobs {
		size += j.out.size + len(j.tail) + 768 // and room for its entry in the table of contents
	}
	whole := sink{buf: make([]byte, 0, size)}
	for _, j := range jobs {
		*j.base = whole.align()
		whole.buf = append(j.out.moveTo(whole.buf), j.tail...)
	}
	whole.finish(c)
	return load(whole.buf, c)
}

// inParallel calls run for 0 to n-1, on the caller's goroutine and workers-1 more. A panic goes to the caller.
func inParallel(n, workers int, run func(i int)) {
	var next atomic.Int64
	var panicked atomic.Pointer[any]
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			run(i)
		}
	}
	var wg sync.WaitGroup
	for range min(workers, n) - 1 {
		wg.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					panicked.Store(&p)
				}
			}()
			work()
		})
	}
	work()
	wg.Wait()
	if p := panicked.Load(); p != nil {
		panic(*p)
	}
}

// splitByField counting-sorts the documents' values by field, into buffer. A Scope comes after those around it.
func splitByField(docs []*document.Doc, buffer *[]fieldValue) (fields, scopes []*fieldInput) {
	var current []*fieldInput
	root := &space{docs: docs}
	spaces := map[string]*space{"": root}
	var schema *document.Schema
	byName, bySchema := map[[2]string]*fieldInput{}, map[*document.Schema][]*fieldInput{}
	fieldsOf := func(d *document.Doc) []*fieldInput {
		if d.Schema != schema && d.Schema != nil {
			if schema, current = d.Schema, bySchema[d.Schema]; current == nil {
				current = make([]*fieldInput, len(schema.Fields))
				bySchema[schema] = current
			}
		}
		return current
	}
	total := 0
	for _, d := range docs {
		inputs := fieldsOf(d)
		for _, v := range d.Values {
			f := inputs[v.Field]
			if f == nil {
				field := &d.Schema.Fields[v.Field]
				name := [2]string{field.Nested, field.Name} // include_in_parent puts one name in two spaces
				if f = byName[name]; f == nil {
					f = &fieldInput{field: field, space: spaces[field.Nested]}
					if byName[name] = f; field.Kind == document.Scope {
						f.opens = &space{}
						spaces[field.Name], scopes = f.opens, append(scopes, f)
					} else {
						fields = append(fields, f)
					}
				}
				inputs[v.Field] = f
			}
			f.count++
			f.bytes += int(v.Len)
		}
		total += len(d.Values)
	}
	*buffer = resized(*buffer, total)
	rest := *buffer
	for _, f := range fields {
		f.values, rest, f.count = rest[:f.count], rest[f.count:], 0
	}
	for doc, d := range docs {
		inputs := fieldsOf(d)
		for _, v := range d.Values {
			f := inputs[v.Field]
			if v.Field = uint32(doc); f.space != root {
				v.Field = uint32(len(f.space.docs) - 1)
			}
			if f.opens != nil {
				f.opens.docs, f.opens.parents = append(f.opens.docs, d), append(f.opens.parents, v.Field)
				continue
			}
			f.values[f.count].Value = v
			f.count++
		}
	}
	return fields, scopes
}

func buildSource(s *sink, docs []*document.Doc, size int) sourceMeta {
	w := newSourceWriter(s, sample(len(docs), size, func(i int) []byte { return docs[i].Source }), nil)
	for _, d := range docs {
		w.add(d.Source)
	}
	return w.finish()
}

func buildKeys(s *sink, docs []*document.Doc) keysMeta {
	w := newKeysWriter(s, uint32(len(docs)))
	for _, d := range docs {
		w.add(d.ID, d.Routing, d.Stamp)
	}
	return w.finish(s)
}

func buildField(s *sink, f *fieldInput) fieldMeta {
	docs := f.space.docs
	m, count := fieldMeta{Name: f.field.Name, Nested: f.field.Nested, Kind: f.field.Kind}, uint32(len(docs))
	if m.Kind == document.Number {
		writeNumbers(s, f, &m)
		return m
	}
	if m.Kind == document.Text {
		const bytesPerToken = 4
		v, giveBack := takeInverter(f.bytes / bytesPerToken)
		defer giveBack()
		lengths := newLengthsWriter(count)
		m.NoNorms = f.field.NoNorms
		for doc, values := range f.byDoc() {
			lengths.add(doc, v.addText(doc, docs[doc], f.field, values))
		}
		terms := newTermsWriter(s, count, lengths.finish(s, &m))
		v.writeText(terms)
		m.Terms = terms.finish()
		return m
	}
	v, giveBack := takeInverter(f.count)
	defer giveBack()
	for doc, values := range f.byDoc() {
		v.addWhole(doc, docs[doc], values)
	}
	terms := newTermsWriter(s, count, nil)
	v.writeWhole(terms)
	if m.Terms = terms.finish(); m.Kind == document.Flag {
		writeNumbers(s, f, &m)
		return m
	}
	column := newColumnWriter(count, f.multi())
	v.writeOrdinals(column)
	column.finish(s, &m)
	return m
}

func writeNumbers(s *sink, f *fieldInput, m *fieldMeta) {
	column := newColumnWriter(uint32(len(f.space.docs)), f.multi())
	var numbers []int64
	for doc, values := range f.byDoc() {
		numbers = numbers[:0]
		for _, v := range values {
			numbers = append(numbers, v.Num)
		}
		if len(numbers) > 1 {
			slices.Sort(numbers)
		}
		column.add(doc, numbers)
	}
	column.finish(s, m)
}
