// Package send writes records through the bulk API, several batches at a time.
//
// Every record ends up loaded or rejected with a reason, or the Sender fails. Records with one id take effect in their
// order. Only what was refused is sent again, and as every record has an id, sending one twice stores it once.
package send

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sinan-search/sinan/ingest/client"
	"github.com/sinan-search/sinan/internal/rawjson"
)

// Batches grow while they are answered quickly, and shrink when the server is slow or busy.
const (
	minBytes, firstBytes, maxBytes = 32 << 10, 256 << 10, 2 << 20
	maxItems                       = 10_000
	quick, slow                    = time.Second, 5 * time.Second
)

// A Sender takes batches from one goroutine.
type Sender struct {
	client *client.Client
	path   string
	ctx    context.Context
	group  *errgroup.Group
	size   atomic.Int64
	spare  chan *Batch

	finishing sync.Mutex
	owning    sync.Mutex
	owners    map[uint64]chan struct{} // the done channel of the last batch under way with each key
}

// New returns a Sender that posts to a path such as /books/_bulk.
func New(ctx context.Context, c *client.Client, path string, workers int) *Sender {
	s := &Sender{client: c, path: path, spare: make(chan *Batch, workers+1), owners: map[uint64]chan struct{}{}}
	s.group, s.ctx = errgroup.WithContext(ctx)
	s.group.SetLimit(workers)
	s.size.Store(firstBytes)
	return s
}

// Batch returns an empty batch.
func (s *Sender) Batch() *Batch {
	select {
	case b := <-s.spare:
		return b
	default:
		return &Batch{body: make([]byte, 0, maxBytes+maxBytes/16)} // its pages cost nothing until they are written
	}
}

// Full reports whether a batch is as large as the server likes them now.
func (s *Sender) Full(b *Batch) bool {
	return int64(len(b.body)+len(b.Rejected)) >= s.size.Load() || len(b.items) >= maxItems
}

// Send takes a batch over as soon as a worker is free. It calls finished, one call at a time, when the fate of each
// record is known. An error means that the Sender has failed.
func (s *Sender) Send(b *Batch, finished func(*Batch) error) error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	earlier := s.own(b)
	s.group.Go(func() error {
		for _, done := range earlier {
			select {
			case <-done:
			case <-s.ctx.Done():
				return context.Cause(s.ctx)
			}
		}
		d := delivery{Sender: s, batch: b}
		if err := d.deliver(b.items); err != nil {
			return err
		}
		s.finishing.Lock()
		defer s.finishing.Unlock()
		if err := finished(b); err != nil {
			return err
		}
		if s.release(b); !d.failed && cap(b.body) <= 4*maxBytes { // a request that failed may still be reading the body
			b.Reset()
			select {
			case s.spare <- b:
			default:
			}
		}
		return nil
	})
	return nil
}

// Wait waits for the batches under way, and returns the first error.
func (s *Sender) Wait() error { return s.group.Wait() }

// own makes a batch the owner of its keys, and returns the channels of the batches that it must follow.
func (s *Sender) own(b *Batch) (earlier []chan struct{}) {
	if !b.keyed {
		return nil
	}
	b.done = make(chan struct{})
	s.owning.Lock()
	defer s.owning.Unlock()
	for _, it := range b.items {
		if it.key == 0 {
			continue
		}
		if done := s.owners[it.key]; done != nil && done != b.done && !slices.Contains(earlier, done) {
			earlier = append(earlier, done)
		}
		s.owners[it.key] = b.done
	}
	return earlier
}

func (s *Sender) release(b *Batch) {
	if !b.keyed {
		return
	}
	s.owning.Lock()
	defer s.owning.Unlock()
	for _, it := range b.items {
		if it.key != 0 && s.owners[it.key] == b.done {
			delete(s.owners, it.key)
		}
	}
	close(b.done)
}

func (s *Sender) shrink() { s.size.Store(max(s.size.Load()/2, minBytes)) }

// A delivery is the requests that one batch takes.
type delivery struct {
	*Sender
	batch  *Batch
	failed bool
}

var answers = sync.Pool{New: func() any { return new([]byte) }}

func (d *delivery) deliver(items []item) error {
	for backoff := d.client.Backoff(); len(items) > 0; {
		left, err := d.post(items)
		status := client.Status(err)
		d.failed = d.failed || err != nil
		switch tooLarge := status == http.StatusRequestEntityTooLarge; {
		case err == nil:
			return nil
		case left == nil && (tooLarge || status == http.StatusBadRequest): // one record may be at fault
			if tooLarge {
				d.shrink()
			}
			if len(items) == 1 {
				d.batch.refuse(items[0], err.Error())
				return nil
			}
			if err := d.deliver(items[:len(items)/2]); err != nil {
				return err
			}
			items = items[len(items)/2:]
			continue
		case left == nil && !client.Passing(err) && status != http.StatusInternalServerError:
			return err
		case status == http.StatusTooManyRequests:
			d.shrink()
		default:
			d.batch.Repeat = true
		}
		if left != nil {
			if len(left) < len(items) {
				backoff = d.client.Backoff()
			}
			items = left
		}
		if err := backoff.Wait(d.ctx, err); err != nil {
			return err
		}
		if left == nil && status == http.StatusTooManyRequests && len(items) > 1 && int64(len(d.body(items))) > 2*d.size.Load() {
			if err := d.deliver(items[:len(items)/2]); err != nil { // it may be too large ever to be admitted
				return err
			}
			items = items[len(items)/2:]
		}
	}
	return nil
}

func (d *delivery) body(items []item) (body []byte) {
	if len(items) == len(d.batch.items) {
		return d.batch.body
	}
	for _, it := range items {
		body = append(body, d.batch.body[it.start:it.end]...)
	}
	return body
}

// post makes one request. With an error, it returns the items to send again, or nil if the whole request failed.
func (d *delivery) post(items []item) (left []item, err error) {
	answer := answers.Get().(*[]byte)
	defer answers.Put(answer)
	start := time.Now()
	if *answer, err = d.client.Try(d.ctx, (*answer)[:0], http.MethodPost, d.path, d.body(items)); err != nil {
		return nil, err
	}
	if took := time.Since(start); took > slow {
		d.shrink()
	} else if took < quick {
		d.size.Store(min(d.size.Load()*5/4, maxBytes))
	}
	if string(rawjson.Get(*answer, "errors")) != "false" {
		return d.sort(items, slices.Collect(rawjson.Items(rawjson.Get(*answer, "items"))))
	}
	if d.batch.Loaded += int64(len(items)); !d.batch.Repeat && d.batch.keyed {
		replaced := bytes.Count(*answer, []byte(`updated"`)) - bytes.Count(*answer, []byte(`{"update":`))
		d.batch.Replaced += int64(max(replaced, 0))
	}
	return nil, nil
}

// sort counts, rejects or keeps each item of an answer that has errors.
func (d *delivery) sort(items []item, results [][]byte) (left []item, cause error) {
	if len(results) != len(items) {
		return nil, fmt.Errorf("the server answered for %d of %d records", len(results), len(items))
	}
	held := map[uint64]bool{} // a later record with one of these ids must follow again, to have the last word
	for i, it := range items {
		var action, result []byte
		for action, result = range rawjson.Members(results[i]) {
			break
		}
		status, _ := strconv.Atoi(string(rawjson.Get(result, "status")))
		failure := rawjson.Get(result, "error")
		if it.key != 0 && held[it.key] {
			left = append(left, it)
			continue
		}
		// A conflict after a repeat is with the record itself.
		if failure == nil || status == http.StatusConflict && string(action) == "create" && (d.batch.Repeat || it.key == 0) {
			if d.batch.Loaded++; status == http.StatusOK && string(action) == "index" && !d.batch.Repeat {
				d.batch.Replaced++
			}
			continue
		}
		switch e := client.ErrorOf(status, failure); {
		case client.Passing(e), status == http.StatusInternalServerError && it.failures < 2: // a pipeline fails with 500 too
			if status == http.StatusInternalServerError {
				it.failures++
			}
			if left, held[it.key] = append(left, it), true; client.Status(cause) == 0 || status != http.StatusTooManyRequests {
				cause = e
			}
		case status == http.StatusUnauthorized || status == http.StatusForbidden || e.Type == "index_closed_exception":
			return nil, errors.New(e.Error()) // every record would meet it
		default:
			d.batch.refuse(it, e.Error())
		}
	}
	return left, cause
}
