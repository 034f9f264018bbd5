package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

const searchesAtOnce = 5

var reads = []operation{
	{name: "empty", about: "the floor: a search that matches nothing", next: func(*bench) duel.Request {
		return duel.Call("POST", workload.SearchPath, []byte(`{"query":{"match_none":{}}}`))
	}},
	{name: "get", about: "one document by id", next: func(b *bench) duel.Request {
		return duel.Call("GET", fmt.Sprint("/_doc/", b.loadedID()), nil)
	}},
	{name: "mget", about: "50 documents by id", next: mget},
	{name: "count", about: "_count of two words within a range", next: func(b *bench) duel.Request {
		return duel.Call("POST", "/_count", b.values.Fill(fmt.Appendf(nil,
			`{"query":{"bool":{"must":{"match":{%q:"{{words:2}}"}},"filter":{"range":{%q:{"gte":"{{int:1-400}}"}}}}}}`, b.Text, b.number)))
	}},
	{name: "msearch", about: "the workload's first five searches at once", next: msearch, compare: sameResponses},
	{name: "scroll", about: "opening a scroll, reading four pages of 500, and clearing it", next: scroll},
}

func mget(b *bench) duel.Request {
	ids := make([]string, 50)
	for i := range ids {
		ids[i] = strconv.Itoa(b.loadedID())
	}
	body, _ := json.Marshal(map[string]any{"ids": ids}) // strings always encode
	return duel.Call("POST", "/_mget", body)
}

func (b *bench) firstSearches() []workload.Search {
	return b.Searches[:min(searchesAtOnce, len(b.Searches))]
}

func msearch(b *bench) duel.Request {
	var body []byte
	for _, s := range b.firstSearches() {
		body = fmt.Appendf(body, "{\"request_cache\":false}\n%s\n", b.values.Fill(s.Body))
	}
	return duel.Call("POST", "/_msearch", body)
}

func sameResponses(b *bench, ours, peers []byte) error {
	var got, want struct{ Responses []json.RawMessage }
	err := errors.Join(json.Unmarshal(ours, &got), json.Unmarshal(peers, &want))
	searches := b.firstSearches()
	if len(got.Responses) != len(searches) || len(want.Responses) != len(searches) {
		return errors.Join(err, fmt.Errorf("%d and %d responses to %d searches", len(got.Responses), len(want.Responses), len(searches)))
	}
	for i, s := range searches {
		err = errors.Join(err, s.Compare(got.Responses[i], want.Responses[i]))
	}
	return err
}

// scroll's outcome is the number of documents read.
func scroll(b *bench) duel.Request {
	body := fmt.Sprintf(`{"size":500,"sort":["_doc"],"query":{"range":{%q:{"gte":%d}}}}`, b.number, b.rand.IntN(100))
	return func(s client.Server, dst []byte) ([]byte, error) {
		pages, read := 0, 0
		err := s.Scroll(body, func(page []byte) (bool, error) {
			hits := bytes.Count(page, []byte(`"_source":`))
			pages, read = pages+1, read+hits
			return hits > 0 && pages < 4, nil
		})
		return strconv.AppendInt(dst, int64(read), 10), err
	}
}
