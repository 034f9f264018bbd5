package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/sinan-search/sinan/ingest/client"
)

// A stream's indices are copied one by one, as their mappings may differ and their ids repeat, and then added to a new
// stream. The prefix keeps their names apart from those that it makes itself.
const backingPrefix = "copied-"

// A stream is a data stream, as its cluster describes it.
type stream struct {
	Name, Template string
	Lifecycle      object
	Indices        []struct {
		Name string `json:"index_name"`
	}
}

// findStream returns nil if there is none.
func findStream(ctx context.Context, c *client.Client, name string) (*stream, error) {
	var found struct {
		Streams []*stream `json:"data_streams"`
	}
	err := c.Call(ctx, http.MethodGet, client.Path("_data_stream", name), nil, &found)
	if len(found.Streams) > 0 {
		return found.Streams[0], nil
	} else if client.Status(err) == http.StatusNotFound {
		err = nil
	}
	return nil, err
}

// place returns where an index is among the stream's, or -1.
func (s *stream) place(name string) int {
	for i := 0; s != nil && i < len(s.Indices); i++ {
		if s.Indices[i].Name == name {
			return i
		}
	}
	return -1
}

// copyStream copies some indices of one stream. Those that an earlier copy added leave it while they are written to.
func (m *Move) copyStream(ctx context.Context, name string, indices []*index) error {
	source, fromErr := findStream(ctx, m.From, name)
	target, toErr := findStream(ctx, m.To, name)
	if err := cmp.Or(fromErr, toErr); err != nil || source == nil {
		return cmp.Or(err, errors.New("it has been deleted"))
	}
	slices.SortFunc(indices, func(a, b *index) int { return source.place(b.name) - source.place(a.name) }) // each is added as the oldest
	modify := func(action string, x *index) error {
		body := object{"actions": []object{{action: object{"data_stream": name, "index": x.target}}}}
		return m.To.Call(context.WithoutCancel(ctx), http.MethodPost, "/_data_stream/_modify", body, nil) // an interrupt leaves none outside
	}
	for i, x := range indices {
		joined := target.place(x.target) >= 0
		if joined {
			if err := modify("remove_backing_index", x); err != nil {
				return err
			}
		}
		err := m.copyIndex(ctx, x)
		if err == nil && i == 0 && target == nil {
			err = m.createStream(ctx, source, x)
		}
		if err == nil || joined {
			err = errors.Join(err, modify("add_backing_index", x))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", x.name, err)
		}
	}
	whole := &index{name: name, target: name}
	if source.Lifecycle["data_retention"] != nil {
		retention := object{"data_retention": source.Lifecycle["data_retention"], "enabled": source.Lifecycle["enabled"] != false}
		if err := m.To.Call(ctx, http.MethodPut, client.Path("_data_stream", name, "_lifecycle"), retention, nil); err != nil {
			m.left(whole, "its retention: %v", err)
		}
	}
	var found map[string]struct{ Aliases map[string]object }
	if err := m.From.Call(ctx, http.MethodGet, client.Path(name, "_alias"), nil, &found); err != nil && client.Status(err) != http.StatusNotFound {
		m.left(whole, "its aliases, if it has any: %v", err)
	}
	whole.Aliases = found[name].Aliases
	return m.addAliases(ctx, whole)
}

// createStream uses the target's own template, or else the source's, or else one made from the copy of the newest index.
func (m *Move) createStream(ctx context.Context, source *stream, newest *index) error {
	create := func() error {
		return m.To.Call(ctx, http.MethodPut, client.Path("_data_stream", source.Name), nil, nil)
	}
	err := create()
	if client.Status(err) != http.StatusBadRequest {
		return err
	}
	if err = m.carry(ctx, templates, source.Template); err == nil {
		if err = create(); client.Status(err) != http.StatusBadRequest {
			return err
		}
	}
	m.Meter.Say("%s: not carried over: its template, for %v; it gets one of its own name, with the mapping of its newest index", source.Name, err)
	var found map[string]struct {
		Mappings object
		Settings struct{ Index object }
	}
	if err := m.To.Call(ctx, http.MethodGet, client.Path(newest.target), nil, &found); err != nil {
		return err
	}
	like, settings := found[newest.target], object{}
	for _, key := range []string{"number_of_shards", "analysis", "similarity", "mapping"} {
		if value := like.Settings.Index[key]; value != nil {
			settings[key] = value
		}
	}
	const aboveOthers = 10_000
	if err := m.To.Call(ctx, http.MethodPut, templates.path+client.Path(source.Name)+"?create=true", object{
		"index_patterns": []string{source.Name}, "priority": aboveOthers, "data_stream": object{},
		"template": object{"settings": object{"index": settings}, "mappings": like.Mappings},
	}, nil); err != nil {
		return err
	}
	return create()
}
