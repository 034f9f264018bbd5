package segment

import "bytes"

// Wanted is a batch of ids that are looked for in one segment after another.
type Wanted struct {
	ids             [][]byte
	least, greatest []byte
	left            []int32 // into ids
	hashes          []uint64
	suspects        []int32 // into left
}

// NewWanted leaves out empty ids.
func NewWanted(ids [][]byte) *Wanted {
	w := &Wanted{ids: ids, left: make([]int32, 0, len(ids)), hashes: make([]uint64, 0, len(ids)), suspects: make([]int32, len(ids))}
	for i, id := range ids {
		if len(id) > 0 {
			w.left, w.hashes = append(w.left, int32(i)), append(w.hashes, HashID(id))
			w.least, w.greatest = widen(w.least, w.greatest, id)
		}
	}
	return w
}

// widen returns bounds that take in an id. Both are nil before the first.
func widen(least, greatest, id []byte) (_, _ []byte) {
	if bytes.Compare(id, greatest) > 0 {
		greatest = append(greatest[:0], id...)
	}
	if least == nil || bytes.Compare(id, least) < 0 {
		least = append(least[:0], id...)
	}
	return least, greatest
}

// Left returns the places of the ids that have not been found.
func (w *Wanted) Left() []int32 { return w.left }

// DropFound drops the ids of a view's live documents.
func (w *Wanted) DropFound(v *View) {
	l := &v.lookup
	if l.greatest != nil && (bytes.Compare(w.least, l.greatest) > 0 || bytes.Compare(w.greatest, l.least) < 0) {
		return // as when ids rise with time
	}
	n := 0
	for i, hash := range w.hashes { // without a branch, so that the reads overlap
		w.suspects[n] = int32(i)
		if want := filterBits(hash); l.filter[bucketOf(hash, len(l.filter))]&want == want {
			n++
		}
	}
	for i := n - 1; i >= 0; i-- {
		at, last := w.suspects[i], len(w.left)-1
		if _, ok := v.FindLive(w.ids[w.left[at]], w.hashes[at]); ok {
			w.left[at], w.hashes[at] = w.left[last], w.hashes[last]
			w.left, w.hashes = w.left[:last], w.hashes[:last]
		}
	}
}

// FindLive returns the live document with an id.
func (v *View) FindLive(id []byte, hash uint64) (doc uint32, ok bool) {
	doc, ok = v.Find(id, hash)
	return doc, ok && (v.Deleted == nil || !v.Deleted.Has(doc))
}
