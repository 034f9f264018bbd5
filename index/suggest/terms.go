package suggest

import (
	"bytes"
	"slices"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/segment"
)

// scan visits the terms of a field that start with a prefix, segment by segment.
func (j *job) scan(field string, prefix []byte, visit func(view int, d *segment.Dictionary, it *segment.TermIter)) {
	j.leap(field, prefix, func(view int, d *segment.Dictionary, it *segment.TermIter) []byte {
		visit(view, d, it)
		return nil
	})
}

// leap is scan for a visit that may return a text before which no later term is of use.
func (j *job) leap(field string, prefix []byte, visit func(view int, d *segment.Dictionary, it *segment.TermIter) []byte) {
	for view, v := range j.Views {
		f := v.Field(field)
		if f == nil || f.Terms == nil {
			continue
		}
		ord, _ := f.Terms.Seek(prefix)
		it := f.Terms.Iter(ord)
		for more, seen := it.Next(), 0; more && bytes.HasPrefix(it.Term(), prefix); seen++ {
			if seen%4096 == 0 && j.ctx.Err() != nil {
				return
			}
			if target := visit(view, f.Terms, it); target != nil {
				more = it.Advance(target)
			} else {
				more = it.Next()
			}
		}
	}
}

// count returns in how many documents a term is, and with occurrences how often in all.
func (j *job) count(field, term string, occurrences bool) int {
	shard := match.NewShard(j.Views)
	if occurrences {
		return int(shard.Occurrences(field, []byte(term)))
	}
	return int(shard.DocFreq(field, []byte(term)))
}

// A speller measures edits from one word.
type speller struct {
	word  []rune
	swaps bool // two neighbours that change places are one edit
	most  int
	rows  [3][]int
}

// edits returns the edits that make other, or with prefix its shortest start that needs no more than are allowed, and
// how long that is. Beyond what is allowed the number is not exact, and the length is that of the start before the
// character that rules other out, if one does.
func (s *speller) edits(other []rune, prefix bool) (edits, length int) {
	n := len(s.word)
	for i := range s.rows {
		s.rows[i] = slices.Grow(s.rows[i][:0], n+1)[:n+1]
	}
	older, last, row := s.rows[0], s.rows[1], s.rows[2]
	for i := range last {
		last[i] = i
	}
	for k, c := range other {
		if prefix && last[n] <= s.most {
			return last[n], k
		}
		row[0] = k + 1
		for i, w := range s.word {
			if row[i+1] = min(last[i], last[i+1], row[i]) + 1; w == c {
				row[i+1] = last[i]
			} else if s.swaps && i > 0 && k > 0 && w == other[k-1] && s.word[i-1] == c {
				row[i+1] = min(row[i+1], older[i-1]+1)
			}
		}
		if older, last, row = last, row, older; slices.Min(last) > s.most {
			return s.most + 1, k
		}
	}
	return last[n], len(other)
}

// next returns the least character of the word that is above c. Where c rules a term out, so do all between them.
func (s *speller) next(c rune) (next rune, ok bool) {
	for _, w := range s.word {
		if w > c && (!ok || w < next) {
			next, ok = w, true
		}
	}
	return next, ok
}

// appendUnits appends a text's characters, or else its bytes.
func appendUnits(dst []rune, text []byte, characters bool) []rune {
	if characters {
		for _, r := range string(text) {
			dst = append(dst, r)
		}
		return dst
	}
	for _, c := range text {
		dst = append(dst, rune(c))
	}
	return dst
}
