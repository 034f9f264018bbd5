package segment

import (
	"maps"
	"slices"
)

// nestedMeta locates the objects of one nested path. They are numbered like documents, in a space of their own, so
// that counts, ids and deletions never meet them. An enclosing path comes earlier in the table of contents.
type nestedMeta struct {
	Base            uint64
	Path, Parent    string
	Docs            uint32
	Starts, Parents packedMeta
}

// Nested holds the objects of one nested path as the documents of a segment that has only fields.
// Their SeqNo is their number.
type Nested struct {
	*Segment
	starts, parents packed
}

// Nested returns the objects of a path whose nearest nested ancestor is s, or nil if there are none.
func (s *Segment) Nested(path string) *Nested { return s.nested[path] }

// Children returns the objects of one document of the enclosing segment.
func (n *Nested) Children(parent uint32) (first, end uint32) {
	return n.First(parent), n.First(parent + 1)
}

// First returns the first object from a document on, which may be the one after the enclosing segment's last.
func (n *Nested) First(parent uint32) uint32 { return uint32(n.starts.at(parent)) }

// Parent returns the document of the enclosing segment that an object belongs to.
func (n *Nested) Parent(child uint32) uint32 { return uint32(n.parents.at(child)) }

// Empty is a segment without documents.
var Empty = &Segment{}

func (m *nestedMeta) load(root *Segment) *Nested {
	p := part(root.image[m.Base:])
	zeros := packed{heads: make([]blockHead, m.Docs/BlockRows+1), data: root.image}
	return &Nested{
		Segment: &Segment{uid: root.uid, docs: m.Docs, seqNo: zeros, fields: map[string]*Field{}},
		starts:  m.Starts.load(p), parents: m.Parents.load(p),
	}
}

// writeParents writes which of parentDocs documents each object belongs to.
func (m *nestedMeta) writeParents(s *sink, parents []uint32, parentDocs uint32) {
	var starts, own packedWriter
	child := 0
	for parent := range parentDocs + 1 {
		starts.add(int64(child))
		for ; child < len(parents) && parents[child] == parent; child++ {
			own.add(int64(parent))
		}
	}
	m.Docs, m.Starts, m.Parents = uint32(len(parents)), starts.finish(s), own.finish(s)
}

// mergeNested merges the paths directly below the merger's own, and what they hold.
func (m *merger) mergeNested(c *contents) error {
	paths := map[string]bool{}
	for _, in := range m.inputs {
		for path := range in.nested {
			paths[path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		below, parents := m.descend(path)
		if below.docs == 0 {
			continue
		}
		meta := nestedMeta{Path: path, Parent: m.path}
		meta.writeParents(m.sink, parents, m.docs)
		c.Nested = append(c.Nested, meta)
		if err := below.mergeFields(c); err != nil {
			return err
		}
	}
	return nil
}

// descend returns the merger of the live documents' objects, and each object's new parent.
func (m *merger) descend(path string) (below *merger, parents []uint32) {
	below = &merger{sink: m.sink, path: path}
	for _, in := range m.inputs {
		view := View{Segment: Empty}
		if n := in.nested[path]; n != nil {
			view.Segment = n.Segment
		}
		below.inputs = append(below.inputs, view)
	}
	for _, r := range m.runs {
		n := m.inputs[r.input].nested[path]
		if n == nil {
			continue
		}
		objects := run{r.input, n.First(r.first), n.First(r.end)}
		below.runs = append(below.runs, objects)
		for child := objects.first; child < objects.end; child++ {
			parents = append(parents, m.numberings[r.input].of(n.Parent(child)))
		}
	}
	below.number()
	return below, parents
}
