package client

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// BulkDocs is the size of an ordinary bulk.
const BulkDocs = 2000

const bulkClients = 4

// ReadCorpus returns the lines of a file: the first limit of them, or all for 0.
func ReadCorpus(path string, limit int) ([][]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines := bytes.Split(bytes.TrimSpace(text), []byte("\n"))
	if limit > 0 && limit < len(lines) {
		lines = lines[:limit]
	}
	return lines, nil
}

// ReadSpread is ReadCorpus with the lines taken evenly from the whole file, so that they span all of its dates.
func ReadSpread(path string, limit int) ([][]byte, error) {
	lines, err := ReadCorpus(path, 0)
	if limit <= 0 || limit >= len(lines) {
		return lines, err
	}
	some := make([][]byte, limit)
	for i := range some {
		some[i] = bytes.Clone(lines[i*len(lines)/limit])
	}
	return some, nil
}

// Bulks returns the bodies that index the documents, under ids that count from 1.
func Bulks(documents [][]byte) (bulks [][]byte) {
	id := 0
	for chunk := range slices.Chunk(documents, BulkDocs) {
		var bulk []byte
		for _, document := range chunk {
			id++
			bulk = AppendIndex(bulk, id, document)
		}
		bulks = append(bulks, bulk)
	}
	return bulks
}

// AppendIndex adds to a bulk the lines that index a document.
func AppendIndex(bulk []byte, id int, document []byte) []byte {
	return fmt.Appendf(bulk, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", id, document)
}

// The calls below are for a Server that Index returned.

// Remove deletes the index if it exists.
func (s Server) Remove() error {
	_, err := s.Call("DELETE", "?ignore_unavailable=true", nil)
	return err
}

// Recreate replaces the index with an empty one.
func (s Server) Recreate(shards, replicas int, mappings []byte) error {
	if err := s.Remove(); err != nil {
		return err
	}
	_, err := s.Call("PUT", "?wait_for_active_shards=all",
		fmt.Appendf(nil, `{"settings":{"number_of_shards":%d,"number_of_replicas":%d},"mappings":%s}`, shards, replicas, mappings))
	return err
}

// Bulk sends a bulk, all of whose items must succeed, and appends the reply to dst.
func (s Server) Bulk(dst []byte, params string, body []byte) ([]byte, error) {
	reply, err := s.Append(dst, "POST", "/_bulk"+params, body)
	if err == nil && !bytes.Contains(reply, []byte(`"errors":false`)) {
		_, cause, _ := bytes.Cut(reply, []byte(`"error":`))
		err = fmt.Errorf("an item of a bulk to %s failed: %.300s", s.URL, cause)
	}
	return reply, err
}

// Load sends the bulks, with params such as "?pipeline=p", and returns the time until all of them are searchable.
func (s Server) Load(bulks [][]byte, params string) (time.Duration, error) {
	return s.Stream(params, func(i int, _ []byte) []byte {
		if i < len(bulks) {
			return bulks[i]
		}
		return nil
	})
}

// Stream is Load for bulks that are made as they are needed. Several clients call next at once, each with the bulk's
// number and a buffer that it may overwrite: the last bulk that it gave that client. An empty bulk is the end.
func (s Server) Stream(params string, next func(i int, spare []byte) []byte) (time.Duration, error) {
	var taken atomic.Int64
	start := time.Now()
	errs := make([]error, bulkClients)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() {
			var bulk, reply []byte
			for errs[i] == nil {
				if bulk = next(int(taken.Add(1))-1, bulk); len(bulk) == 0 {
					return
				}
				reply, errs[i] = s.Bulk(reply[:0], params, bulk)
			}
		})
	}
	wg.Wait()
	_, err := s.Call("POST", "/_refresh", nil)
	return time.Since(start), errors.Join(append(errs, err)...)
}

// Fill loads the bulks, checks that the index then has so many documents, and waits for its merges. It returns the
// time that Load took, and the size on disk.
func (s Server) Fill(bulks [][]byte, documents int) (took time.Duration, size float64, err error) {
	if took, err = s.Load(bulks, ""); err != nil {
		return 0, 0, err
	}
	size, err = s.Settle()
	return took, size, cmp.Or(err, s.Holds(documents))
}

// Holds returns an error unless the index has so many documents.
func (s Server) Holds(documents int) error {
	var counted struct{ Count int }
	err := s.Decode("GET", "/_count", nil, &counted)
	if err == nil && counted.Count != documents {
		err = fmt.Errorf("%s holds %d of %d documents", s.URL, counted.Count, documents)
	}
	return err
}

// Settle waits until merges have stopped changing the index's size on disk, and returns it.
func (s Server) Settle() (bytes float64, _ error) {
	var stats struct {
		All struct {
			Total struct {
				Store struct {
					Bytes float64 `json:"size_in_bytes"`
				}
				Merges struct{ Current int }
			}
		} `json:"_all"`
	}
	total := &stats.All.Total
	for range 60 {
		before := total.Store.Bytes
		for _, step := range []string{"/_flush", "/_refresh"} {
			if _, err := s.Call("POST", step, nil); err != nil {
				return 0, err
			}
		}
		if err := s.Decode("GET", "/_stats", nil, &stats); err != nil {
			return 0, err
		}
		if total.Store.Bytes == before && total.Merges.Current == 0 {
			break
		}
		time.Sleep(1500 * time.Millisecond)
	}
	return total.Store.Bytes, nil
}
