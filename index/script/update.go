package script

import (
	"sync"
	"time"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// A Document is what an update's script sees as ctx.
type Document struct {
	Index, ID, Routing string
	Version            int64
	Missing            bool // the document does not exist, and Source is the upsert
	Source             []byte
}

// An Op is what an update's script wants done.
type Op uint8

// The values of ctx.op.
const (
	Write Op = iota
	Noop
	Delete
)

var updatedSources = sync.Pool{New: func() any { return new(Sources) }}

// Update runs a script of the Update context. It returns the new source if the Op is Write.
func (p *Program) Update(d Document, now time.Time) (Op, []byte, error) {
	parse := ParseValue
	if !d.Missing {
		sources := updatedSources.Get().(*Sources)
		defer updatedSources.Put(sources)
		parse = sources.Parse
	}
	source, err := parse(d.Source)
	if err != nil {
		return Noop, nil, err
	}
	write, routing := "index", Value{}
	if d.Missing {
		write = "create"
	}
	if d.Routing != "" {
		routing = StringValue(d.Routing)
	}
	fixed := &table{
		keys:   fixedKeys,
		values: []Value{StringValue(d.Index), StringValue(d.ID), routing, LongValue(d.Version), LongValue(now.UnixMilli())},
	}
	ctx := fixed.copy()
	ctx.putName("op", StringValue(write))
	ctx.putName("_source", source)
	r := p.Bind(nil)
	r.SetValue(Value{kind: Map, ref: ctx})
	if _, err := r.Run(0, 0); err != nil {
		return Noop, nil, errUpdate(err)
	}

	op := write
	source = Value{}
	for i, key := range ctx.keys {
		name, value := key.String(), ctx.values[i]
		switch j, ok := fixed.findName(name); {
		case name == "op":
			op = value.String()
		case name == "_source":
			source = value
		case !ok || value != fixed.values[j]:
			return Noop, nil, apierr.IllegalArgument("[%s] cannot be updated: a script may set only ctx._source and ctx.op", name)
		}
	}
	switch {
	case op == "noop", op == "none", op == "delete" && d.Missing:
		return Noop, nil, nil
	case op == "delete":
		return Delete, nil, nil
	case op != write && op != "index":
		return Noop, nil, apierr.IllegalArgument("[op] must be one of [%s], [noop] or [delete], but the script set [%s]", write, op)
	case source.kind != Map:
		return Noop, nil, apierr.IllegalArgument("ctx._source must be a Map, but the script left a [%s]", kindNames[source.kind])
	}
	out, err := source.AppendJSON(make([]byte, 0, len(d.Source)+32))
	return Write, out, err
}

var fixedKeys = []Value{StringValue("_index"), StringValue("_id"), StringValue("_routing"), StringValue("_version"), StringValue("_now")}

// CompileUpdate reads a script object and compiles it for the Update context.
func CompileUpdate(text []byte, stored Store) (*Program, error) {
	v, err := jsonx.Parse(text)
	if err != nil {
		return nil, err
	}
	s, err := Parse(v)
	if err != nil {
		return nil, err
	}
	p, err := s.Compile(Update, Env{Stored: stored})
	if err != nil {
		return nil, errUpdate(err)
	}
	return p, nil
}

func errUpdate(cause error) error {
	return apierr.IllegalArgument("failed to execute script").CausedBy(cause)
}
