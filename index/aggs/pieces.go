package aggs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/internal/cache"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// This file caches an aggregation's results for pieces of segments, and join.go puts them together.
//
// A piece's key holds the very documents that matched in it, and nothing of the query. So a range of time that moves,
// or a deletion, costs only the pieces that it touches.

// A segment is cut into at most maxPieces, of at least pieceDocs. One that takes less than leastWork is not kept.
// Tests lower them.
var pieceDocs, leastWork = 16 * kernel.Window, kernel.Window

const (
	maxPieces = 16
	// maxPieceBuckets is about where joining pieces takes as long as counting again would.
	maxPieceBuckets = 8192
)

// errUnfit ends the attempt to work in pieces.
var errUnfit = errors.New("the aggregation has too many keys to be kept in pieces")

// noteOptions keeps the text of those of a node's options that decide what a shard finds.
func (n *node) noteOptions(body *jsonx.Value) {
	if n.options = append(make([]byte, 0, 64), n.typ...); n.joins() {
		body.GetObject().Visit(func(name []byte, v *jsonx.Value) {
			if string(name) != "extended_bounds" { // which moves with a dashboard's range, and only adds empty buckets
				n.options = v.MarshalTo(jsonx.Key(n.options, name))
			}
		})
	}
}

// joins reports whether joining the node's results for pieces gives just what one pass over all of them does.
func (n *node) joins() bool {
	plain := func(s *source) bool { return s.script == nil }
	switch a := n.kind.(type) {
	case *filter, *filters:
		return true
	case *terms:
		return n.typ == "terms" && plain(a.source) && a.minCount > 0
	case *intervals:
		return plain(a.source)
	case *ranges:
		return plain(a.source)
	case *missing:
		return plain(a.source)
	case *stats:
		return plain(a.source)
	case *extendedStats:
		return plain(a.source)
	case *valueCount:
		return plain(a.source)
	case *cardinality:
		return plain(a.source)
	case *percentiles: // within buckets, a sketch's bins depend on how many those are and how full
		return plain(a.source) && (a.hdr != nil || n.parent == nil)
	}
	return false
}

// appendDescription appends what tells the node's results from those of any other, or returns nil if they do not join.
func (n *node) appendDescription(dst []byte) []byte {
	if !n.joins() {
		return nil
	}
	dst = append(append(dst, n.options...), '(')
	for i := 0; i < len(n.subs) && dst != nil; i++ {
		dst = n.subs[i].appendDescription(dst)
	}
	if dst == nil {
		return nil
	}
	return append(dst, ')')
}

// bindTop binds the aggregations of the top level, and describes those whose pieces may be cached.
func (c *Collector) bindTop(r *Request) error {
	unsteady := func() int64 { return c.Context.Scripts.Taint.Count() + c.unsteady }
	for i, n := range r.nodes {
		before := unsteady()
		passes, err := c.bind(r.nodes[i : i+1])
		if err != nil {
			return err
		}
		t := topLevel{node: n, run: passes[0]}
		if c.Shelf != nil && len(r.lookups) == 0 && unsteady() == before && !c.demanded(n) {
			t.description = n.appendDescription(append(make([]byte, 0, 256), 'a'))
		}
		c.top = append(c.top, t)
	}
	return nil
}

// demanded reports whether this round asks more than the first did of an aggregation, or of one within it.
func (c *Collector) demanded(n *node) bool {
	_, own := c.demands[n.id]
	return own || c.demands != nil && slices.ContainsFunc(n.subs, c.demanded)
}

// A topLevel is an aggregation that stands under no other.
type topLevel struct {
	*node
	run         pass
	description []byte // nil unless its pieces may be cached
}

// A piece is the matches in one stretch of a segment.
type piece struct {
	segment [16]byte
	windows []window
	work    int
	hash    [16]byte // of the windows
}

// sparseCost is how many neighbouring documents are aggregated in the time of one that stands alone.
const sparseCost = 16

func (w *window) work() int { return min(int(w.count)*sparseCost, kernel.Window) }

// cut divides the matches of a scope into pieces, in order.
func (s *scope) cut() (pieces []piece) {
	inOrder := func(a, b window) int { return cmp.Or(cmp.Compare(a.view, b.view), cmp.Compare(a.base, b.base)) }
	windows := s.windows
	if !slices.IsSortedFunc(windows, inOrder) { // several goroutines found them
		windows = slices.Clone(windows)
		slices.SortFunc(windows, inOrder)
	}
	text := make([]byte, 0, 1024)
	for len(windows) > 0 {
		first, n, work := windows[0], 0, 0
		view := &s.Views[first.view]
		span := max(pieceDocs, int(view.Count())/maxPieces+1)
		end := (int(first.base)/span + 1) * span
		if pieces == nil { // a range of time starts here, and the rest of the stretch stays the same for longer
			end = int(first.base) + 1
		}
		for text = text[:0]; n < len(windows) && windows[n].view == first.view && int(windows[n].base) < end; n++ {
			text, work = windows[n].appendDescription(text), work+windows[n].work()
		}
		pieces, windows = append(pieces, piece{view.UID(), windows[:n:n], work, xxh3.Hash128(text).Bytes()}), windows[n:]
	}
	return pieces
}

// appendDescription appends what tells the window's matches from any others in their segment.
func (w *window) appendDescription(dst []byte) []byte {
	var hash [16]byte
	if w.docs != nil {
		hash = xxh3.Hash128(unsafe.Slice((*byte)(unsafe.Pointer(w.docs)), unsafe.Sizeof(*w.docs))).Bytes()
	}
	return binary.LittleEndian.AppendUint64(append(dst, hash[:]...), uint64(w.base)<<32|uint64(w.count))
}

// resultOf runs an aggregation on the root scope: in pieces if that pays, and else in one pass.
func (s *scope) resultOf(t topLevel) result {
	if t.description == nil || s.total*sparseCost < leastWork || s.weights != nil {
		return t.run(s)[0]
	}
	if a, ok := t.kind.(*percentiles); ok && a.hdr == nil {
		if s.total <= exactInAll {
			return t.run(s)[0]
		}
		source, err := a.source.bind(s.Collector)
		check(err)
		v := source.open(s) // whose range decides the bins
		t.description = binary.AppendVarint(binary.AppendVarint(t.description, v.lo), v.hi)
	}
	key, oldest := s.Shelf.Key(t.description), s.Views[0].UID()
	verdict := key.In(oldest, [16]byte{})
	if s.Shelf.Cache.Get(verdict) == nil {
		joined, err := s.inPieces(t, key)
		if joined != nil && err == nil {
			return *joined
		} else if errors.Is(err, errUnfit) {
			s.Shelf.Put(verdict, oldest, errUnfit, 0)
		}
	}
	return t.run(s)[0] // which meets any other error again
}

// inPieces returns nil unless most of the work is in pieces that are kept, or that have been asked for before.
func (s *scope) inPieces(t topLevel, key cache.Key) (_ *result, err error) {
	defer catch(&err)
	if s.pieces == nil {
		s.pieces = s.cut()
	}
	var due []*piece
	var rest []window
	kept := make([]keptPiece, 0, len(s.pieces))
	covered, all := 0, 0
	for i := range s.pieces {
		p := &s.pieces[i]
		if all += p.work; p.work < leastWork {
			rest = append(rest, p.windows...)
			continue
		}
		own := key.In(p.segment, p.hash)
		if part, ok := s.Shelf.Get(own).(*result); ok {
			kept, covered = append(kept, keptPiece{p, part}), covered+p.work
		} else if s.Shelf.Spend(own, 1) > 1 {
			due, covered = append(due, p), covered+p.work
		} else {
			rest = append(rest, p.windows...)
		}
	}
	if 2*covered < all {
		return nil, nil
	}
	parts := s.bySegment(kept, key)
	for _, p := range due {
		part := s.part(t, p.windows)
		s.Shelf.Put(key.In(p.segment, p.hash), p.segment, part, part.size())
		parts = append(parts, part)
	}
	if len(rest) > 0 {
		parts = append(parts, s.part(t, rest))
	}
	joined := joinAll(parts)
	if s.sureBuckets+joined.rank(t.node, s.Only) > s.MaxBuckets {
		return nil, nil // one pass knows which of them count
	}
	return joined, nil
}

type keptPiece struct {
	*piece
	result *result
}

// bySegment returns results that add up to those of the pieces. The same pieces of one segment are joined for good the
// second time that they come together.
func (s *scope) bySegment(kept []keptPiece, key cache.Key) []*result {
	const worthJoining = 3
	parts := make([]*result, 0, len(kept)+1)
	for len(kept) > 0 {
		segment, start := kept[0].segment, len(parts)
		own := key.In(segment, [16]byte{})
		for ; len(kept) > 0 && kept[0].segment == segment; kept = kept[1:] {
			parts, own = append(parts, kept[0].result), own.In([16]byte{}, kept[0].hash)
		}
		if len(parts)-start < worthJoining {
			continue
		}
		joined, ok := s.Shelf.Cache.Get(own).(*result)
		if !ok && s.Shelf.Spend(own, 1) > 1 {
			joined = joinAll(parts[start:])
			s.Shelf.Put(own, segment, joined, joined.size())
		}
		if joined != nil {
			parts = append(parts[:start], joined)
		}
	}
	return parts
}

// part returns an aggregation's tidy result for some of the root's windows, with every bucket.
func (s *scope) part(t topLevel, windows []window) *result {
	c := s.Collector
	defer func(only bool, held, sure int) {
		c.Only, c.heldBuckets, c.sureBuckets, c.whole = only, held, sure, nil
	}(c.Only, c.heldBuckets, c.sureBuckets)
	defer c.forgetSince(c.bytes.Load())
	c.Only, c.heldBuckets, c.whole = false, 0, s
	own := c.newScope(slices.Clone(s.Views), nil, windows)
	for i, matches := range own.perView {
		if matches == 0 {
			own.Views[i].Live = 0 // so that filters pass it over
		}
	}
	own.sure = false
	part := &t.run(own)[0]
	part.tidy()
	return part
}
