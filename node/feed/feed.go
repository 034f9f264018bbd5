// Package feed reads the acknowledged changes of an index, for a consumer that holds a cursor.
//
// Nothing is stored for a consumer: its cursor has a position in each shard, which means the same on every copy.
// Start reading at feed.go; package replica's changes.go reads one shard.
package feed

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/answer"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/node/replica"
)

const (
	// pageBytes is about the most that one Read gives, on a node with enough memory.
	pageBytes      = 8 << 20
	parallelShards = 16
)

// Now returns the cursor after every write to an index that has been acknowledged.
func Now(ctx context.Context, shards *replica.Manager, x *state.Index) (*Cursor, error) {
	c := &Cursor{UUID: x.UUID, Shards: make([]replica.Position, len(x.Shards))}
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(parallelShards)
	for n := range x.Shards {
		all.Go(func() error {
			page, err := shards.Changes(ctx, x.ShardID(n), replica.ChangesOptions{})
			c.Shards[n] = page.Head
			return err
		})
	}
	return c, all.Wait()
}

// Start returns the cursor that first gives every document of an index.
func Start(ctx context.Context, shards *replica.Manager, x *state.Index) (*Cursor, error) {
	c, err := Now(ctx, shards, x)
	for n, p := range c.Shards {
		c.Shards[n] = p.FromNothing()
	}
	return c, err
}

// Read gives up to size changes of x, which is an index of s, and moves the cursor past them. It reports whether it
// stopped before their end. If a shard fails after others have given changes, the error is left to the next Read.
func Read(ctx context.Context, shards *replica.Manager, s *state.State, x *state.Index, c *Cursor, size int, give func(*replica.Change)) (more bool, err error) {
	r := reading{shards: shards, cursor: c, count: size, bytes: min(pageBytes, answer.MaxBytes()/8), give: give}
	if c.UUID != x.UUID && c.cross(x) && c.UUID != x.UUID {
		if old, _ := s.Shard(state.ShardID{UUID: c.UUID}); old != nil {
			more, err = r.read(ctx, old)
			c.cross(x)
		}
	}
	if !more && err == nil {
		more, err = r.read(ctx, x)
	}
	switch {
	case err != nil && r.count < size:
		return true, nil
	case apierr.Is(err, replica.ErrGone):
		gone := *apierr.From(err)
		gone.Reason += "; start again with [since=start], which first gives every document, and forget those that it does not give"
		return false, &gone
	}
	return more, err
}

// A reading is a page being filled. count and bytes are the room that is left.
type reading struct {
	shards       *replica.Manager
	cursor       *Cursor
	count, bytes int
	give         func(*replica.Change)
}

func (r *reading) read(ctx context.Context, x *state.Index) (more bool, _ error) {
	c := r.cursor
	if c.UUID != x.UUID || len(c.Shards) != len(x.Shards) {
		return false, apierr.New(http.StatusGone, replica.ErrGone, "the cursor is not of [%s] as it is now: "+
			"it is of another index, or this one has since been rebuilt, restored or created again", x.Name).With("index", x.Name)
	}
	for range c.Shards {
		n := c.Turn
		for caughtUp := false; !caughtUp; {
			if r.count <= 0 || r.bytes <= 0 {
				return true, nil
			}
			c.Turn = (n + 1) % len(c.Shards)
			page, err := r.shards.Changes(ctx, x.ShardID(n), replica.ChangesOptions{From: &c.Shards[n], Count: r.count, Bytes: r.bytes})
			if err != nil {
				return false, err
			}
			for change := range page.Changes() {
				if !change.Delete || !change.Fresh { // to delete what is not there changes nothing
					r.count, r.bytes = r.count-1, r.bytes-len(change.ID)-len(change.Source)
					r.give(change)
				}
			}
			c.Shards[n], caughtUp = page.Next, page.CaughtUp()
		}
	}
	return false, nil
}

// Await returns once a Read of x may give something, or fail. It waits no longer than limit.
func Await(ctx context.Context, shards *replica.Manager, x *state.Index, c *Cursor, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var all sync.WaitGroup
	for n := range c.Shards {
		all.Go(func() {
			defer cancel()
			_, _ = shards.Changes(ctx, x.ShardID(n), replica.ChangesOptions{From: &c.Shards[n], Wait: limit})
		})
	}
	all.Wait()
}
