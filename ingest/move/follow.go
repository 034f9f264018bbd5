package move

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/sinan-search/sinan/ingest/client"
	"github.com/sinan-search/sinan/ingest/scan"
	"github.com/sinan-search/sinan/ingest/send"
	"github.com/sinan-search/sinan/internal/datafile"
	"github.com/sinan-search/sinan/internal/rawjson"
)

const (
	// cursorKey is the member of a copy's _meta that says how far it has followed. So it goes wherever the copy goes.
	cursorKey = "sinan_follow"
	// saveEvery is how often that is stored. To apply some changes twice does no harm.
	saveEvery = 5 * time.Second
)

// follow keeps the indices in step until ctx ends, or one of them fails.
func (m *Move) follow(ctx context.Context, indices []*index) error {
	all, following := errgroup.WithContext(ctx)
	counting := new(sync.Mutex)
	for _, x := range indices {
		all.Go(func() error {
			f := &follower{Move: m, index: x, counting: counting, cursor: "start"}
			err := f.run(following)
			parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			defer cancel()
			if _ = f.save(parting); following.Err() != nil { // if it is not stored, a little is applied again
				return nil
			}
			return fmt.Errorf("%s: %w", x.name, err)
		})
	}
	err := all.Wait()
	m.Meter.Say("applied %d changes; --follow --resume goes on from here", m.counts.Loaded)
	return err
}

// A follower applies one index's change feed to its copy.
type follower struct {
	*Move
	*index
	counting *sync.Mutex // guards what the followers share of the Move

	cursor, saved string
	savedAt       time.Time
	mappings      object // the source's, as the copy last got them
	// given, unless nil, has the documents that the feed has given since its start. The copy may have others.
	given map[xxh3.Uint128]struct{}
}

type feedPage struct {
	Changes []struct {
		Op      string
		ID      string          `json:"_id"`
		Routing string          `json:"_routing"`
		Source  json.RawMessage `json:"_source"`
	}
	Cursor string
	More   bool
}

func (f *follower) run(ctx context.Context) error {
	if err := f.From.Call(ctx, http.MethodGet, client.Path(f.name, "_changes")+"?since=now", nil, nil); err != nil {
		return fmt.Errorf("--follow needs the change feed that only Sinan has: %w", err)
	}
	if err := f.prepare(ctx, f.index); err != nil {
		return err
	}
	if f.exists {
		if err := f.recall(ctx); err != nil {
			return err
		}
	}
	for wait := time.Duration(0); ; {
		var page feedPage
		path := fmt.Sprintf("%s?size=10000&wait=%ds&since=%s", client.Path(f.name, "_changes"), wait/time.Second, f.cursor)
		err := f.From.Call(ctx, http.MethodGet, path, nil, &page)
		if client.Status(err) == http.StatusGone {
			f.Meter.Say("%s: copying it again, as its history does not reach back to where %s is", f.name, f.target)
			f.cursor, f.given, wait = "start", map[xxh3.Uint128]struct{}{}, 0
			continue
		}
		if err == nil {
			err = f.apply(ctx, &page)
		}
		if err == nil && !page.More && wait == 0 {
			wait, err = saveEvery, f.arrive(ctx)
		}
		if err == nil && time.Since(f.savedAt) >= saveEvery {
			err = f.save(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func mappingsOf(ctx context.Context, c *client.Client, name string) (object, error) {
	var found map[string]struct{ Mappings object }
	err := c.Call(ctx, http.MethodGet, client.Path(name, "_mapping"), nil, &found)
	return found[name].Mappings, err
}

// recall finds how far a copy that exists has followed.
func (f *follower) recall(ctx context.Context) error {
	mappings, err := mappingsOf(ctx, f.To, f.target)
	meta, _ := mappings["_meta"].(object)
	if f.saved, _ = meta[cursorKey].(string); f.saved != "" {
		f.cursor = f.saved
	} else {
		f.given = map[xxh3.Uint128]struct{}{}
	}
	return err
}

// putMapping gives the copy some of the source's mappings, and the source's _meta with a cursor.
func (f *follower) putMapping(ctx context.Context, some, source object, cursor string) error {
	body, meta := object{}, object{}
	theirs, _ := source["_meta"].(object)
	maps.Copy(body, some)
	maps.Copy(meta, theirs)
	delete(body, "_data_stream_timestamp")
	meta[cursorKey], body["_meta"] = cursor, meta
	return f.To.Call(ctx, http.MethodPut, client.Path(f.target, "_mapping"), body, nil)
}

// save stores the cursor, unless the copy still has documents to lose.
func (f *follower) save(ctx context.Context) error {
	if f.given != nil || f.mappings == nil || f.cursor == f.saved || f.cursor == "start" {
		return nil
	}
	err := f.putMapping(ctx, nil, f.mappings, f.cursor)
	if err == nil {
		f.saved, f.savedAt = f.cursor, time.Now()
	}
	return err
}

// followMappings gives the copy the source's new fields, before their values can be taken for something else.
func (f *follower) followMappings(ctx context.Context) error {
	now, err := mappingsOf(ctx, f.From, f.name)
	if err != nil || f.mappings != nil && reflect.DeepEqual(now, f.mappings) {
		return err
	}
	if err := f.putMapping(ctx, now, now, f.saved); err != nil {
		return fmt.Errorf("[%s] cannot take its mapping; make them agree, and go on with --follow --resume: %w", f.target, err)
	}
	f.mappings = now
	return nil
}

func placeOf(r *datafile.Record) xxh3.Uint128 {
	return xxh3.Hash128Seed(r.ID, xxh3.Hash(r.Routing))
}

// apply takes the copy past a page.
func (f *follower) apply(ctx context.Context, page *feedPage) error {
	if err := f.followMappings(ctx); err != nil {
		return err
	}
	records := make([]datafile.Record, len(page.Changes))
	for i, c := range page.Changes {
		r := &records[i]
		*r = datafile.Record{Action: c.Op, Index: []byte(f.target), ID: []byte(c.ID), Routing: []byte(c.Routing), Source: c.Source}
		if c.Op != "delete" && c.Source == nil {
			return errors.New("its _source has been disabled")
		}
		r.Source = bytes.ReplaceAll(r.Source, []byte("\n"), []byte(" ")) // in JSON, that can only be white space
		if f.given != nil {
			f.given[placeOf(r)] = struct{}{}
		}
	}
	if err := f.write(ctx, records); err != nil {
		return err
	}
	f.cursor = page.Cursor
	return nil
}

func (f *follower) write(ctx context.Context, records []datafile.Record) (err error) {
	sender := send.New(ctx, f.To, client.Path(f.target, "_bulk")+"?pipeline=_none", f.Workers)
	finished := func(b *send.Batch) error {
		f.counting.Lock()
		defer f.counting.Unlock()
		if len(b.Rejected) > 0 && f.Rejects.Path == "" { // to go on would leave the copy out of step, unnoticed
			line, _ := rawjson.Cut(b.Rejected)
			return fmt.Errorf("[%s] refuses a change; make it fit and go on with --follow --resume, or pass over such changes with --rejects FILE: %.500s",
				f.target, rawjson.Text(rawjson.Get(line, "_rejected", "reason")))
		}
		return f.finished(b)
	}
	batch := sender.Batch()
	for i := 0; i < len(records) && err == nil; i++ {
		if batch.Add(f.name, &records[i], false); sender.Full(batch) || i == len(records)-1 {
			err, batch = sender.Send(batch, finished), sender.Batch()
		}
	}
	return cmp.Or(sender.Wait(), err)
}

// arrive finishes a copy that has caught up: it loses what the source no longer has, and gets the aliases.
func (f *follower) arrive(ctx context.Context) error {
	if f.given != nil {
		err := scan.Run(ctx, f.To, scan.Request{Index: f.target, Slices: 1, Total: new(atomic.Int64)}, func(page []datafile.Record) error {
			var deletes []datafile.Record
			for i, r := range page {
				if _, given := f.given[placeOf(&page[i])]; !given {
					deletes = append(deletes, datafile.Record{Action: "delete", Index: []byte(f.target), ID: r.ID, Routing: r.Routing})
				}
			}
			return f.write(ctx, deletes)
		})
		if err != nil {
			return err
		}
		f.given = nil
	}
	f.counting.Lock()
	f.addPipelines(ctx, f.index)
	f.counting.Unlock()
	if err := cmp.Or(f.addAliases(ctx, f.index), f.save(ctx)); err != nil {
		return err
	}
	f.Meter.Say("%s: %s is in step, and follows it", f.name, f.target)
	return nil
}
