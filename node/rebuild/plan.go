package rebuild

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"strings"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/node/settings"
)

// Settings returns the settings of the index that the job makes from a source.
func (j *Job) Settings(source *state.Index) state.Settings {
	made := settings.Change{Set: j.Set, Reset: j.Reset}.For(source.Settings, false).Applied(source.Settings)
	made[state.SettingShards] = cmp.Or(made[state.SettingShards], "1")
	shards, _ := made.Int(state.SettingShards, 1, 1, state.MaxShards) // both have been checked
	routing, _ := made.Int(state.SettingRoutingShards, shards, 1, math.MaxInt32)
	if j.Set[state.SettingRoutingShards] == "" && routing%shards != 0 {
		delete(made, state.SettingRoutingShards)
	}
	return made
}

// offstage returns an index's settings without those that would act on it while it is offstage.
func offstage(of state.Settings) state.Settings {
	kept := maps.Clone(of)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return strings.HasPrefix(name, state.BlockPrefix) || strings.HasPrefix(name, "index.lifecycle.")
	})
	kept[state.SettingHidden] = "true"
	return kept
}

// streamMark is the part of a mapping that makes each document have a timestamp.
const streamMark = "_data_stream_timestamp"

// Mapping returns the mapping of the index that the job makes from a source.
func (j *Job) Mapping(source *state.Index) (*mapping.Mapping, error) {
	text := source.Mapping
	if len(j.Patch) > 0 {
		old, patch := object{}, object{}
		if err := cmp.Or(decode(text, &old), decode(j.Patch, &patch)); err != nil {
			return nil, apierr.BadRequest("mapper_parsing_exception", "[mappings] must be an object")
		}
		if stamp, given := patch[streamMark]; given && source.Stream.Name != "" && !reflect.DeepEqual(stamp, old[streamMark]) {
			return nil, apierr.IllegalArgument("[%s] backs data stream [%s], so its [%s] must stay", source.Name, source.Stream.Name, streamMark)
		}
		if dynamic := patch["dynamic"]; patch["properties"] != nil && (dynamic == false || dynamic == "false" || dynamic == "strict") {
			delete(old, "properties") // it says that only the fields which it lists are indexed
		}
		lay(old, patch)
		text, _ = json.Marshal(old) // it came from JSON
	}
	return mapping.Compose([][]byte{text}, false, settings.ForMapping(j.Settings(source)))
}

type object = map[string]any

func decode(text []byte, into *object) error {
	if len(text) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// lay puts a patch over the definition of an object. Null removes a parameter.
func lay(old, patch object) {
	for key, value := range patch {
		fields, ok := value.(object)
		switch {
		case key == "properties" && ok:
			for name, field := range fields {
				layField(old, name, field)
			}
		case value == nil:
			delete(old, key)
		default:
			old[key] = value
		}
	}
}

// layField replaces a field whole, and merges an object. Null leaves something that is not indexed.
func layField(parent object, name string, patch any) {
	siblings := member(parent, "properties")
	head, rest, dotted := strings.Cut(name, ".")
	outer, within := siblings[head].(object)
	switch within = within && dotted && siblings[name] == nil; {
	case within && holdsFields(outer):
		layField(outer, rest, patch)
	case within: // a sub-field has no values of its own, so null needs to leave nothing
		subfields := member(outer, "fields")
		if subfields[rest] = patch; patch == nil {
			delete(subfields, rest)
		}
	case patch == nil:
		siblings[name] = object{"type": "object", "enabled": false}
	case holdsFields(patch):
		if !holdsFields(siblings[name]) || patch.(object)["enabled"] == false {
			siblings[name] = object{}
		}
		lay(siblings[name].(object), patch.(object))
	default:
		siblings[name] = patch
	}
}

// member returns an object's member that is an object, which it adds if need be.
func member(of object, key string) object {
	if _, ok := of[key].(object); !ok {
		of[key] = object{}
	}
	return of[key].(object)
}

func holdsFields(definition any) bool {
	d, ok := definition.(object)
	return ok && (d["type"] == nil || d["type"] == "object" || d["type"] == "nested")
}

// termMargin is how far the terms of a rebuilt index start above those of its source. No stamp of the one is then a
// stamp of the other, unless the source has had so many primaries meanwhile, which the switch checks.
const termMargin = 100

func highestTerm(x *state.Index) (term int64) {
	for _, shard := range x.Shards {
		term = max(term, shard.Term)
	}
	return term
}

// Offstage returns the change that creates an index for the job to build.
func (j *Job) Offstage(source *state.Index, uuid string) (state.CreateIndex, error) {
	m, err := j.Mapping(source)
	if err != nil {
		return state.CreateIndex{}, err
	}
	c := state.CreateIndex{Name: state.OffstageName(uuid), UUID: uuid, StandsFor: j.Target, Settings: offstage(j.Settings(source)), Mapping: m.JSON()}
	c.Settings[settings.RefreshInterval], c.Settings[settings.Durability] = "-1", "request"
	if j.inPlace() {
		c.Term = highestTerm(source) + termMargin
	}
	return c, nil
}
