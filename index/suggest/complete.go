package suggest

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/completion"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

type completer struct {
	*suggestion
	contexts                 []byte // JSON
	fuzzy, swaps, characters bool
	edits                    int
	shortest, exact          int // min_length and prefix_length
}

// A completed is one input of one document.
type completed struct {
	input, context string
	score          float32
	view           int
	doc            uint32
}

func readCompletion(s *suggestion, o *jsonx.Object) {
	c := &completer{suggestion: s, contexts: []byte("{}")}
	s.distinct, s.run = o.Bool("skip_duplicates", false), c.suggest
	if v := o.Value("contexts"); v != nil {
		c.contexts = v.MarshalTo(nil)
	}
	v := o.Value("fuzzy")
	if v == nil || v.Type() != fastjson.TypeObject {
		c.fuzzy, v = o.Bool("fuzzy", false), nil
	} else {
		c.fuzzy = true
	}
	f := jsonx.NewObject("fuzzy", v)
	if edits, err := strconv.Atoi(f.Choice("fuzziness", "1", "0", "2", "auto")); err == nil {
		c.edits = edits
	} else {
		c.edits = 1 // what Elasticsearch makes of AUTO here
	}
	c.swaps, c.characters = f.Bool("transpositions", true), f.Bool("unicode_aware", false)
	c.shortest, c.exact = between(f, "min_length", 3, 0, math.MaxInt32), between(f, "prefix_length", 1, 0, math.MaxInt32)
	f.Int("max_determinized_states", 0) // no automaton is built
	o.Fail(f.Finish())
}

// A keyTest gives a stored key its boost. If it refuses the key, it may name a text before which it refuses all later ones.
type keyTest func(key []byte) (boost float32, ok bool, target []byte)

// matcher returns the prefix that all completions of a key share, and the test for those that have it.
func (c *completer) matcher(key []byte) (prefix []byte, test keyTest) {
	sp := speller{word: appendUnits(nil, key, c.characters), swaps: c.swaps, most: c.edits}
	word, exact := sp.word, len(sp.word)
	if !c.fuzzy {
		return key, func([]byte) (float32, bool, []byte) { return 0, true, nil }
	}
	if len(word) > c.exact && len(word) >= c.shortest {
		exact = c.exact
	}
	if prefix, sp.word = key[:exact], word[exact:]; c.characters {
		prefix = []byte(string(word[:exact]))
	}
	var other []rune
	var target, accepted []byte // the latter is a start that is near enough, whatever follows
	var boost float32
	return prefix, func(key []byte) (float32, bool, []byte) {
		if accepted != nil && bytes.HasPrefix(key, accepted) {
			return boost, true, nil
		}
		other = appendUnits(other[:0], key[len(prefix):], c.characters)
		edits, length := sp.edits(other, true)
		switch {
		case edits <= c.edits:
			same := 0
			for same < min(length, len(sp.word)) && other[same] == sp.word[same] {
				same++
			}
			boost, accepted = float32(exact+same), c.appendText(append(accepted[:0], prefix...), other[:length]...)
			return boost, true, nil
		case length == len(other):
			return 0, false, nil
		}
		target = c.appendText(append(target[:0], prefix...), other[:length]...)
		if next, ok := sp.next(other[length]); ok {
			target = c.appendText(target, next)
		} else {
			target = append(target, 0xff)
		}
		return 0, false, target
	}
}

// appendText undoes appendUnits.
func (c *completer) appendText(dst []byte, units ...rune) []byte {
	for _, unit := range units {
		if c.characters {
			dst = utf8.AppendRune(dst, unit)
		} else {
			dst = append(dst, byte(unit))
		}
	}
	return dst
}

// top keeps the n best, one for each document and, if duplicates are skipped, for each text.
func (c *completer) top(all []completed, n int) []completed {
	slices.SortStableFunc(all, func(a, b completed) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.input, b.input)) })
	docs, texts := map[[2]int]bool{}, map[string]bool{}
	all = slices.DeleteFunc(all, func(f completed) bool {
		id := [2]int{f.view, int(f.doc)}
		if docs[id] || c.distinct && texts[f.input] {
			return true
		}
		docs[id], texts[f.input] = true, true
		return false
	})
	return all[:min(n, len(all))]
}

func scoreOf(e completion.Entry, boost float32, clauses []completion.Clause) (float32, bool) {
	best, ok := float32(0), clauses == nil
	for _, c := range clauses {
		if len(e.Context) >= len(c.Context) && string(e.Context[:len(c.Context)]) == c.Context && (c.Prefix || len(e.Context) == len(c.Context)) {
			best, ok = max(best, c.Boost), true
		}
	}
	if boost += best; boost == 0 || e.Weight == 0 {
		return boost + float32(e.Weight), ok
	}
	return boost * float32(e.Weight), ok
}

func (c *completer) suggest(j *job) ([]Entry, error) {
	f := j.field.Completion
	if f == nil {
		return nil, apierr.IllegalArgument("Field [%s] is not a completion suggest field", c.field)
	}
	clauses, err := f.Clauses(fastjson.MustParseBytes(c.contexts))
	if err != nil {
		return nil, err
	}
	keys, fits, err := f.Typed(j.analyzer, c.text)
	if err != nil {
		return nil, err
	}
	var found []completed
	var postings segment.Postings
	least := completed{score: -1} // what an input must beat
	for _, key := range keys {
		prefix, test := c.matcher(key)
		j.leap(j.field.Name, prefix, func(view int, d *segment.Dictionary, it *segment.TermIter) []byte {
			e := completion.Decode(it.Term())
			boost, near, target := test(e.Key)
			score, ok := scoreOf(e, boost, clauses)
			if !near || !ok || score < least.score || score == least.score && string(e.Input) >= least.input {
				return target
			}
			if fits != nil && !fits(e.Input) {
				return nil
			}
			postings.Open(d, it.Info())
			deleted, enough := j.Views[view].Deleted, len(found)+c.shardSize
			for block := 0; block < len(postings.Last) && len(found) < enough; block++ {
				for _, doc := range postings.Docs(block) {
					if len(found) < enough && (deleted == nil || !deleted.Has(doc)) {
						found = append(found, completed{string(e.Input), string(e.Context), score, view, doc})
					}
				}
			}
			if len(found) > 4*c.shardSize {
				if found = c.top(found, c.shardSize); len(found) == c.shardSize {
					least = found[len(found)-1]
				}
			}
			return nil
		})
	}
	var options []Option
	for _, hit := range c.top(found, c.shardSize) {
		members, err := j.AppendHit([]byte{','}, hit.view, hit.doc, hit.score)
		if err != nil {
			return nil, err
		}
		if hit.context != "" {
			members = jsonx.Key(append(members, `,"contexts":{`...), f.Contexts[hit.context[0]-1].Name)
			members = append(jsonx.AppendString(append(members, '['), hit.context[1:]), "]}"...)
		}
		options = append(options, Option{Text: hit.input, Score: hit.score, Members: members})
	}
	return c.whole(options), nil
}
