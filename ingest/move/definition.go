package move

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/ingest/client"
)

// The settings that start with these describe an index in its own cluster, and mean nothing in another.
var private = []string{
	"uuid", "version.", "creation_date", "provided_name", "history.uuid", "resize.", "shrink.", "verified_before_close",
	"number_of_replicas", "auto_expand_replicas", "replication.type", "routing.allocation.include._tier_preference",
	"routing.allocation.initial_recovery", "soft_deletes.",
	"default_pipeline", "final_pipeline", // these are added once the documents are there
}

// And with these, they would refuse the documents or wait for what the other cluster has.
var local = []string{"blocks.", "routing.allocation.", "lifecycle.", "plugins.", "opendistro."}

func hasPrefix(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, "index."+prefix) })
}

// A piece is a part of an index's definition that can be left out: some members of the object at a path.
type piece struct {
	what    string
	path    []string
	members object
	field   bool
	rank    int // a piece may need those of a lower rank
}

func (m *Move) settingPieces(x *index) (pieces []piece) {
	places := map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(x.Settings)) {
		p := piece{what: "setting [" + key + "]", path: []string{"settings"}, members: object{}, rank: 2}
		switch parts := strings.Split(key, "."); {
		case hasPrefix(key, private):
			continue
		case hasPrefix(key, local):
			m.left(x, "setting [%s]: %v", key, x.Settings[key])
			continue
		case hasPrefix(key, []string{"analysis.analyzer.", "analysis.normalizer."}) && len(parts) > 4:
			p.what, p.rank = parts[2]+" ["+parts[3]+"]", 4
		case hasPrefix(key, []string{"analysis."}) && len(parts) > 4:
			p.what, p.rank = parts[2]+" ["+parts[3]+"]", 3
		case hasPrefix(key, []string{"similarity."}) && len(parts) > 3:
			p.what = "similarity [" + parts[2] + "]"
		case hasPrefix(key, []string{"sort."}):
			p.what, p.rank = "the index's sort", 9
		case key == "index.number_of_shards":
			p.rank = 1
		case key == "index.routing_partition_size":
			p.rank = 9
		}
		if _, ok := places[p.what]; !ok {
			places[p.what], pieces = len(pieces), append(pieces, p)
		}
		pieces[places[p.what]].members[key] = x.Settings[key]
	}
	return pieces
}

func mappingPieces(mappings object) (pieces []piece) {
	for name, typed := range mappings { // before version 7, a mapping was below the name of its type
		if typed, _ := typed.(object); len(mappings) == 1 && name != "properties" && name != "_meta" && typed["properties"] != nil {
			mappings = typed
		}
	}
	for _, key := range slices.Sorted(maps.Keys(mappings)) {
		if key != "properties" && key != "_data_stream_timestamp" {
			pieces = append(pieces, piece{what: "the mapping's [" + key + "]", path: []string{"mappings"}, members: object{key: mappings[key]}, rank: 8})
		}
	}
	return append(pieces, fieldPieces("", []string{"mappings"}, mappings)...)
}

// fieldPieces lists each field before the fields below it.
func fieldPieces(prefix string, path []string, parent object) (pieces []piece) {
	for _, below := range []string{"properties", "fields"} {
		fields, _ := parent[below].(object)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			field, _ := fields[name].(object)
			p := piece{"field [" + prefix + name + "]", append(slices.Clone(path), below, name), maps.Clone(field), true, 5}
			delete(p.members, "properties")
			delete(p.members, "fields")
			if field["type"] == "alias" {
				p.rank = 6
			}
			pieces = append(append(pieces, p), fieldPieces(prefix+name+".", p.path, field)...)
		}
	}
	return pieces
}

func assemble(pieces []piece) object {
	body := object{}
	for _, p := range pieces {
		at := body
		for _, key := range p.path {
			if at[key] == nil {
				at[key] = object{}
			}
			at = at[key].(object)
		}
		maps.Copy(at, p.members)
	}
	return body
}

// create makes the index with as much of its definition as the target accepts.
func (m *Move) create(ctx context.Context, x *index) error {
	pieces := append(m.settingPieces(x), mappingPieces(x.Mappings)...)
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.rank, b.rank) })
	err := m.To.Call(ctx, http.MethodPut, client.Path(x.target), assemble(pieces), nil)
	if client.Status(err) != http.StatusBadRequest {
		return err
	}
	t := &trial{Move: m, ctx: ctx, index: x}
	if refusal, err := t.try(); refusal != nil || err != nil { // the name is at fault
		return cmp.Or(refusal, err)
	}
	if err := t.admit(pieces); err != nil {
		return err
	}
	return m.To.Call(ctx, http.MethodPut, client.Path(x.target), assemble(t.accepted), nil)
}

// A trial finds the pieces that a cluster accepts, by making the empty index with them and deleting it again.
type trial struct {
	*Move
	ctx      context.Context
	index    *index
	accepted []piece
	unmapped [][]string // the paths of fields that are left out, with those below them
}

// try accepts the pieces if the cluster does.
func (t *trial) try(pieces ...piece) (refusal, err error) {
	all, path := append(slices.Clone(t.accepted), pieces...), client.Path(t.index.target)
	if err := t.To.Call(t.ctx, http.MethodPut, path+"?wait_for_active_shards=0", assemble(all), nil); client.Status(err) == http.StatusBadRequest {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	t.accepted = all
	// Even after an interrupt: a resumed copy would take what is left for the whole definition.
	return nil, t.To.Call(context.WithoutCancel(t.ctx), http.MethodDelete, path, nil, nil)
}

// admit halves the pieces until those at fault stand alone.
func (t *trial) admit(pieces []piece) error {
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool {
		return slices.ContainsFunc(t.unmapped, func(path []string) bool { return len(p.path) > len(path) && slices.Equal(p.path[:len(path)], path) })
	})
	refusal, err := t.try(pieces...)
	switch {
	case refusal == nil || len(pieces) == 0:
		return cmp.Or(err, refusal)
	case len(pieces) > 1:
		if err := t.admit(pieces[:len(pieces)/2]); err != nil {
			return err
		}
		return t.admit(pieces[len(pieces)/2:])
	case pieces[0].field:
		return t.admitField(pieces[0], refusal)
	}
	t.left(t.index, "%s: %v", pieces[0].what, refusal)
	return nil
}

// admitField keeps a field's type with the parameters that are accepted, or else keeps its values in the source alone.
func (t *trial) admitField(p piece, cause error) error {
	with := func(members object) piece { return piece{path: p.path, members: members} }
	bare := object{"type": cmp.Or(p.members["type"], any("object"))}
	refusal, err := t.try(with(bare))
	if refusal != nil {
		t.unmapped = append(t.unmapped, p.path)
		t.left(t.index, "%s, whose values are kept but cannot be searched: %v", p.what, cause)
		if p.path[len(p.path)-2] == "properties" && p.members["type"] != "alias" {
			_, err = t.try(with(object{"type": "object", "enabled": false}))
		}
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(p.members)) {
		if err != nil || key == "type" {
			continue
		}
		if refusal, err = t.try(with(object{key: p.members[key]})); refusal != nil {
			t.left(t.index, "[%s] of %s: %v", key, p.what, refusal)
		}
	}
	return err
}
