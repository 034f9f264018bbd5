package main

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/sinan-search/sinan/bench/internal/client"
)

// A corpus hands out documents and ids. The document with id N is line N.
type corpus struct {
	lines    [][]byte
	number   string // a field of whole numbers, for updates to change
	rand     *rand.Rand
	shuffled []int // the ids that were loaded
	turn     int   // how many of those have been handed out
	added    int   // how many new ids have been
}

func newCorpus(lines [][]byte, mappings []byte) (*corpus, error) {
	c := &corpus{lines: lines, rand: rand.New(rand.NewPCG(*seed, 1))}
	c.shuffled = c.rand.Perm(len(lines))
	var mapped struct {
		Properties map[string]struct{ Type string }
	}
	if err := json.Unmarshal(mappings, &mapped); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(mapped.Properties)) {
		if kind := mapped.Properties[name].Type; kind == "long" || kind == "integer" {
			c.number = name
			return c, nil
		}
	}
	return nil, errors.New("the workload maps no long or integer field, which updates need")
}

// loadedID returns the ids that were loaded, in a random order. None comes again before all have come.
func (c *corpus) loadedID() int {
	c.turn++
	return c.shuffled[c.turn%len(c.lines)] + 1
}

// newID returns an id that no document has had.
func (c *corpus) newID() int {
	c.added++
	return len(c.lines) + c.added
}

// line returns the document for an id, starting over where the corpus ends.
func (c *corpus) line(id int) []byte { return c.lines[(id-1)%len(c.lines)] }

// indexing returns the body of a bulk that indexes n documents.
func (c *corpus) indexing(n int, nextID func() int) (body []byte) {
	for range n {
		id := nextID()
		body = client.AppendIndex(body, id, c.line(id))
	}
	return body
}
