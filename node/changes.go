package node

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/sinan-search/sinan/cluster"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/answer"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/node/feed"
	"github.com/sinan-search/sinan/node/ratelimit"
	"github.com/sinan-search/sinan/node/replica"
)

// The limits of a request for changes.
const (
	MaxChanges     = 10000
	MaxChangesWait = 5 * time.Minute
	// recheckEvery is how often a request that waits resolves its name again, and so its caller's right to it.
	recheckEvery = 10 * time.Second
)

// A ChangesRequest asks for a page of an index's change feed.
type ChangesRequest struct {
	Index string
	Since string // start, now, or a cursor
	Size  int
	Wait  time.Duration // for the first change
}

// Changes appends the JSON of the acknowledged changes that follow a cursor, and the cursor that follows them.
func (n *Node) Changes(ctx context.Context, dst []byte, r ChangesRequest) ([]byte, error) {
	if r.Size < 1 || r.Size > MaxChanges || r.Wait > MaxChangesWait {
		return nil, apierr.IllegalArgument("[size] must be from 1 to %d, and [wait] at most [%dm]", MaxChanges, MaxChangesWait/time.Minute)
	}
	cursor, err := n.openFeed(ctx, r)
	if err != nil {
		return nil, err
	}
	var budget answer.Budget
	defer budget.Open().Close()
	dst = append(dst, `{"changes":[`...)
	for empty, deadline := len(dst), time.Now().Add(r.Wait); ; {
		s := n.State()
		t, err := n.locateWhole(ctx, s, r.Index, state.ReadData)
		if err != nil {
			return nil, err
		}
		page, noRoom := ratelimit.Part{Index: t.index.Name}, error(nil)
		more, err := feed.Read(ctx, n.shards, s, t.index, cursor, r.Size, func(c *replica.Change) {
			if noRoom = cmp.Or(noRoom, budget.Spend(len(c.Source))); noRoom == nil {
				dst = appendChange(dst, c, t)
				page.Documents, page.Bytes = page.Documents+1, page.Bytes+len(c.ID)
			}
		})
		if err = cmp.Or(err, noRoom); err == nil {
			err = n.paceChanges(ctx, page)
		}
		if err != nil {
			return nil, err
		}
		left := time.Until(deadline)
		if len(dst) > empty || left <= 0 || n.waits.Err() != nil {
			cursor.Seen = int64(s.Version)
			dst = jsonx.StringMember(append(dst, ']'), "cursor", cursor.String())
			dst = strconv.AppendBool(jsonx.Key(dst, "more"), more)
			return append(strconv.AppendBool(jsonx.Key(dst, "listing"), cursor.Listing()), '}'), nil
		}
		n.awaitChanges(ctx, t.index, cursor, min(left, recheckEvery))
	}
}

func appendChange(dst []byte, c *replica.Change, t *target) []byte {
	op := `{"op":"index"`
	if c.Delete {
		op = `{"op":"delete"`
	}
	dst = jsonx.IntMember(jsonx.StringMember(append(jsonx.Comma(dst), op...), "_id", c.ID), "_version", c.Version)
	if dst = jsonx.IntMember(jsonx.IntMember(dst, "_seq_no", c.SeqNo), "_primary_term", c.Term); len(c.Routing) > 0 {
		dst = jsonx.StringMember(dst, "_routing", c.Routing)
	}
	if !c.Delete {
		if source := t.mapping.Shown(c.Source); source != nil {
			dst = append(jsonx.Key(dst, "_source"), source...)
		}
	}
	return append(dst, '}')
}

// openFeed has the index's copies keep their history from now on, and returns the cursor that a request starts from.
func (n *Node) openFeed(ctx context.Context, r ChangesRequest) (cursor *feed.Cursor, err error) {
	if r.Since != "start" && r.Since != "now" {
		if cursor, err = feed.Parse(r.Since); err != nil {
			return nil, err
		}
	}
	s, err := n.Joined(ctx)
	if err != nil {
		return nil, err
	}
	t, err := n.locateWhole(ctx, s, r.Index, state.ReadData)
	if err == nil && t.index.Notes[replica.NoteFeed] == "" {
		_, err = n.edit(ctx, Timeouts{}, func(s *state.State) (e state.Edit, err error) {
			if t, err = n.locateWhole(ctx, s, r.Index, state.ReadData); err == nil {
				e.Rely(s, t.index.Name)
				e.Notes = []state.SetNotes{{Index: t.index.Name, Notes: state.Settings{replica.NoteFeed: "open"}}}
			}
			return e, err
		})
	}
	switch {
	case err != nil:
		return nil, err
	case cursor != nil && cursor.UUID != t.index.UUID:
		return cursor, n.catchUpWith(ctx, cursor)
	case cursor != nil:
		return cursor, nil
	case r.Since == "now":
		return feed.Now(ctx, n.shards, t.index)
	}
	return feed.Start(ctx, n.shards, t.index)
}

// catchUpWith waits until this node knows as much as the one that gave a cursor, which may be of an index that has been
// rebuilt. A node that has a master and stays behind is of another cluster.
func (n *Node) catchUpWith(ctx context.Context, c *feed.Cursor) error {
	s, ok := n.wait(ctx, 5*time.Second, func(s *state.State) bool { return int64(s.Version) >= c.Seen })
	if !ok && (s.Master == "" || ctx.Err() != nil) {
		return apierr.New(http.StatusServiceUnavailable, cluster.ErrNoMaster, "this node is behind the one that gave the cursor; try another")
	}
	return nil
}

// EndWaits answers the requests that wait for changes, now and from now on, so that they do not hold up a stop.
func (n *Node) EndWaits() { n.endWaits() }

// awaitChanges waits until an index has something after a cursor, or has been replaced.
func (n *Node) awaitChanges(ctx context.Context, x *state.Index, c *feed.Cursor, limit time.Duration) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.waits, cancel)()
	go func() {
		defer cancel()
		_, _ = n.cluster.Wait(ctx, func(s *state.State) bool { now := s.Indices[x.Name]; return now == nil || now.UUID != x.UUID })
	}()
	feed.Await(ctx, n.shards, x, c, limit)
}
