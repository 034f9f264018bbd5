package search

import (
	"math"
	"slices"

	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/answer"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// appendHit writes the ith hit of a result as an object of the answer.
func (r *Result) appendHit(dst []byte, w *hits.Writer, i int) ([]byte, error) {
	if r.plan == nil {
		return append(dst, r.JSON[i]...), nil
	}
	if form := r.plan.scope.Form; form != hits.JSON {
		return w.AppendRecord(dst, r.plan.hits, form, &r.Hits[i])
	}
	dst, err := w.Append(dst, r.plan.hits, &r.shard, &r.Hits[i])
	if err == nil && r.failure != nil {
		err = r.failure()
	}
	return dst, err
}

// prefetch is told of each pick before it is written, and now and then readies the documents of the next few.
func prefetch(results []*Result, picks []Pick, next int) {
	const few = 16
	if next%few != 0 {
		return
	}
	docs, sources := make([]segment.Ref, 0, few), false
	for _, pick := range picks[next:min(next+few, len(picks))] {
		if r := results[pick.Shard]; r.plan != nil {
			docs = append(docs, segment.Ref{Segment: r.Hits[pick.Hit].Segment, Doc: r.Hits[pick.Hit].Doc})
			sources = r.plan.hits.ReadsSource()
		}
	}
	segment.Prefetch(docs, sources)
}

// pieceBytes is the size at which a text starts a new piece, unless its buffer has more room.
const pieceBytes = 1 << 20

// A text is an answer in the making. A long one is kept in pieces, so that it is not copied again and again as it grows.
type text struct {
	full [][]byte
	last []byte
}

// addHits adds hits to the array that the text has open.
func (t *text) addHits(o *Outcome, picks []Pick) error {
	return hits.WithWriter(func(w *hits.Writer) (err error) {
		for i, pick := range picks {
			prefetch(o.Results, picks, i)
			if t.last = jsonx.Comma(t.last); len(t.last) >= max(pieceBytes, cap(t.last)-pieceBytes/8) {
				t.full, t.last = append(t.full, t.last), make([]byte, 0, pieceBytes+pieceBytes/8)
			}
			start := len(t.last)
			if t.last, err = o.Results[pick.Shard].appendHit(t.last, w, pick.Hit); err != nil {
				return err
			}
			if err := o.Budget.Spend(len(t.last) - start); err != nil {
				return err
			}
		}
		return nil
	})
}

// join returns the text in one piece, with room for the end of an answer.
func (t *text) join() []byte {
	if t.full == nil {
		return t.last
	}
	const room = 4 << 10
	whole := slices.Concat(append(t.full, t.last, make([]byte, room))...)
	return whole[:len(whole)-room]
}

// Fetch writes the picked hits of local results, for another node to put in its answer.
func Fetch(results []*Result, picks []Pick) ([][]byte, error) {
	return FetchUntil(results, picks, math.MaxInt)
}

// FetchUntil is Fetch, but stops after the hit that brings them to enough bytes.
func FetchUntil(results []*Result, picks []Pick, enough int) ([][]byte, error) {
	written := make([][]byte, 0, len(picks))
	err := hits.WithWriter(func(w *hits.Writer) (err error) {
		var chunk []byte
		size := 0
		for i, pick := range picks {
			prefetch(results, picks, i)
			if cap(chunk)-len(chunk) < 2<<10 || len(chunk) >= pieceBytes { // start a new chunk rather than copy the hits so far
				chunk = make([]byte, 0, min(len(picks)-i+2, 64)<<10)
			}
			start := len(chunk)
			if chunk, err = results[pick.Shard].appendHit(chunk, w, pick.Hit); err != nil {
				return err
			}
			written, size = append(written, chunk[start:]), size+len(chunk)-start
			if err := answer.CheckSize(size); err != nil || size >= enough {
				return err
			}
		}
		return nil
	})
	return written, err
}
