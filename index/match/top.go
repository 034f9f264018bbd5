package match

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sinan-search/sinan/index/segment"
)

// compare orders two hits of a request, best first.
func (r *Request) compare(a, b *Hit) int {
	if len(r.Sort) == 0 && a.Score != b.Score {
		return 2*btoi(a.Score < b.Score) - 1
	}
	if order := r.compareValues(a.Sort, b.Sort); order != 0 {
		return order
	}
	return cmp.Compare(a.SeqNo, b.SeqNo)
}

func (r *Request) compareValues(a, b []SortValue) int {
	for i := range r.Sort {
		if order := r.Sort[i].Compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// mostInHeap is the largest size for which a heap is worth its cost, for always knowing the very worst of the best.
const mostInHeap = 100

// A top keeps the best hits that one goroutine has seen. Once it is full, the first is the one to beat. A small one is
// a heap. A large one piles up what beats that hit, and is swept or cut back now and then.
type top struct {
	*Request
	hits  []Hit
	full  bool           // the first hit is the one to beat
	floor *atomic.Uint32 // set if a ladder raises it, so that the pile can be swept rather than cut

	segment   *segment.Segment
	fields    []*segment.Field // what each key reads in the segment; nil where it has nothing
	computers []Computer
	lastTerms []SortValue // for each key, the ordinal that was last looked up, and its term
	narrower  Narrower    // of the first key
	offered   Hit
	spare     []SortValue
	values    []int64
}

func (t *top) enter(s *segment.Segment) {
	t.segment, t.fields, t.computers, t.lastTerms = s, t.fields[:0], t.computers[:0], t.lastTerms[:0]
	if t.Size > 0 && len(t.Sort) > 0 && t.Sort[0].Rivals != nil {
		var err error
		t.narrower, err = t.Sort[0].Rivals(s)
		check(err)
	}
	for _, key := range t.Sort {
		var computer Computer
		if key.Compute != nil {
			var err error
			computer, err = key.Compute(s)
			check(err)
		}
		t.fields, t.computers, t.lastTerms = append(t.fields, key.field(s)), append(t.computers, computer), append(t.lastTerms, SortValue{Num: -1})
	}
}

// worst returns the hit that a new one has to beat, or nil while none is known.
func (t *top) worst() *Hit {
	if !t.full {
		return nil
	}
	return &t.hits[0]
}

// losesTies reports whether documents from doc on come after the worst hit even if they equal it in the first key.
func (t *top) losesTies(doc uint32) bool {
	return (len(t.Sort) <= 1 || t.thenByOrder()) && t.segment.SeqNo(doc) > t.hits[0].SeqNo
}

// thenByOrder reports whether the second key spells out the order of ties, as in a scroll.
func (t *top) thenByOrder() bool {
	return len(t.Sort) == 2 && t.Sort[1].By == ByOrder && !t.Sort[1].Desc
}

// read sets v to what the offered hit has for a key. It reuses v's bytes.
func (t *top) read(i int, v *SortValue) {
	key, f, h := &t.Sort[i], t.fields[i], &t.offered
	switch key.By {
	case ByScore:
		v.Num = int64(math.Float32bits(h.Score))
		return
	case ByOrder:
		v.Num = h.SeqNo
		return
	}
	if key.Compute != nil {
		own, err := t.computers[i](h.Doc, h.Score)
		if check(err); own.Absent {
			own = key.Missing
		}
		v.Num, v.Term, v.Absent = own.Num, append(v.Term[:0], own.Term...), own.Absent
		return
	}
	if t.values = t.values[:0]; f != nil {
		t.values = f.Column.Values(h.Doc, t.values)
	}
	switch n := len(t.values); {
	case n == 0:
		v.Num, v.Term, v.Absent = key.Missing.Num, append(v.Term[:0], key.Missing.Term...), key.Missing.Absent
	case key.By == ByTerm:
		last := &t.lastTerms[i]
		if ord := t.values[(n-1)*btoi(key.Max)]; ord != last.Num {
			last.Num, last.Term = ord, f.Terms.AppendTerm(last.Term[:0], int(ord))
		}
		v.Num, v.Term, v.Absent = 0, append(v.Term[:0], last.Term...), false
	case n > 1 && key.Reduce != nil:
		v.Num, v.Absent = key.Reduce(t.values), false
	default:
		v.Num, v.Absent = t.values[(n-1)*btoi(key.Max)], false
	}
}

// offer considers a match, and reports whether it is among the best so far.
func (t *top) offer(doc uint32, score float32) bool {
	h := &t.offered
	if t.full && len(t.Sort) > 0 && t.Sort[0].Compute != nil { // most lose by that key alone
		v, err := t.computers[0](doc, score)
		if check(err); !v.Absent && t.Sort[0].Compare(v, t.hits[0].Sort[0]) > 0 {
			return false
		}
	}
	h.Segment, h.Doc, h.SeqNo, h.Score = t.segment, doc, t.segment.SeqNo(doc), score
	if keys := len(t.Sort); keys > 0 {
		if h.Sort == nil {
			if len(t.spare) == 0 {
				t.spare = make([]SortValue, keys*(min(t.Size, 256)+1))
			}
			h.Sort, t.spare = t.spare[:keys:keys], t.spare[keys:]
		}
		for i := range h.Sort {
			t.read(i, &h.Sort[i])
		}
		if t.After != nil && t.compareValues(h.Sort, t.After) <= 0 {
			return false
		}
	}
	switch worst := t.worst(); {
	case worst != nil && t.compare(h, worst) >= 0:
		return false
	case worst != nil && t.Size <= mostInHeap:
		*worst, *h = *h, *worst
		t.sink(0)
	default:
		t.pile()
	}
	return true
}

// pile adds the offered hit, which takes over the buffers of one that was cut.
func (t *top) pile() {
	n, room := len(t.hits), t.Size
	if t.Size > mostInHeap {
		room += min(t.Size/2, math.MaxInt-t.Size)
	}
	if n == cap(t.hits) {
		t.hits = slices.Grow(t.hits, min(room-n, max(256, 7*n)))
	}
	t.hits = t.hits[:n+1]
	switch t.hits[n], t.offered = t.offered, t.hits[n]; {
	case n+1 != room && (n+1 != t.Size || t.full):
	case t.Size <= mostInHeap:
		for i := len(t.hits)/2 - 1; i >= 0; i-- {
			t.sink(i)
		}
		t.full = true
	case t.floor == nil || !t.thin(room):
		t.hits, t.full = t.cut(t.hits), true
	}
}

// thin reports whether the floor spares the pile a cut. It does not where many scores are equal, or nearly.
func (t *top) thin(room int) bool {
	if len(t.hits) < room {
		return t.hits[0].Score != t.hits[len(t.hits)-1].Score
	}
	floor := math.Float32frombits(t.floor.Load())
	t.full = t.full && t.hits[0].Score >= floor
	t.hits = sweep(t.hits, floor)
	return len(t.hits)-t.Size < t.Size/4
}

func (t *top) sink(i int) {
	hits, h := t.hits, t.hits[i]
	for child := 2*i + 1; child < len(hits); child = 2*i + 1 {
		if child+1 < len(hits) {
			child += btoi(t.compare(&hits[child+1], &hits[child]) > 0)
		}
		if t.compare(&hits[child], &h) <= 0 {
			break
		}
		hits[i], i = hits[child], child
	}
	hits[i] = h
}
