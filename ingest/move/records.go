package move

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/ingest/client"
)

// A kind is a sort of thing that a cluster stores by name.
type kind struct {
	what, path string
	member     string // that holds the definition, where an answer has more
}

var (
	pipelines  = kind{"pipeline", "/_ingest/pipeline", ""}
	templates  = kind{"index template", "/_index_template", "index_template"}
	components = kind{"component template", "/_component_template", "component_template"}
	kinds      = []kind{templates, components, {"legacy template", "/_template", ""}, pipelines, {"lifecycle policy", "/_ilm/policy", "policy"}}
)

// all returns what a cluster has of the kind: nothing, if it has no such API.
func (k kind) all(ctx context.Context, c *client.Client) (map[string]object, error) {
	var answer object
	if err := c.Call(ctx, http.MethodGet, k.path, nil, &answer); err != nil && (!client.Refused(err) || client.Status(err) == http.StatusForbidden) {
		return nil, err
	}
	if list, ok := answer[k.member+"s"].([]any); ok {
		answer = object{}
		for _, entry := range list {
			entry, _ := entry.(object)
			answer[fmt.Sprint(entry["name"])] = entry
		}
	}
	found := map[string]object{}
	for name, entry := range answer {
		definition, _ := entry.(object)
		if k.member != "" {
			definition, _ = definition[k.member].(object)
		}
		maps.DeleteFunc(definition, func(key string, _ any) bool {
			return strings.HasPrefix(key, "created_date") || strings.HasPrefix(key, "modified_date")
		})
		found[name] = definition
	}
	return found, nil
}

// A shelf is what both clusters have of a kind.
type shelf struct{ there, here map[string]object }

func (m *Move) shelf(ctx context.Context, k kind) (shelf, error) {
	if s, ok := m.shelves[k]; ok {
		return s, nil
	}
	there, fromErr := k.all(ctx, m.From)
	here, toErr := k.all(ctx, m.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return shelf{}, err
	}
	m.shelves[k] = shelf{there, here}
	return m.shelves[k], nil
}

// carry copies a pipeline or a template, after those that it uses. It replaces nothing.
func (m *Move) carry(ctx context.Context, k kind, name string) (err error) {
	s, err := m.shelf(ctx, k)
	definition, ours := s.there[name], s.here[name]
	switch {
	case err != nil:
		return err
	case k == pipelines && ours != nil && definition != nil && !reflect.DeepEqual(ours["processors"], definition["processors"]):
		return fmt.Errorf("the target has another pipeline named [%s]", name)
	case ours != nil || definition == nil: // it may be optional, or its name made for each document
		return nil
	}
	s.here[name] = definition // pipelines may call each other
	uses(definition, func(k kind, name string) {
		if err == nil {
			err = m.carry(ctx, k, name)
		}
	})
	if err == nil {
		err = m.To.Call(ctx, http.MethodPut, k.path+client.Path(name), definition, nil)
	}
	if err != nil {
		delete(s.here, name)
		return fmt.Errorf("%s [%s]: %w", k.what, name, err)
	}
	m.Meter.Say("copied the %s [%s]", k.what, name)
	return nil
}

// uses calls each with the components and pipelines that a part of a definition names.
func uses(part any, each func(kind, string)) {
	items, _ := part.([]any)
	for _, item := range items {
		uses(item, each)
	}
	members, _ := part.(object)
	for key, value := range members {
		inner, _ := value.(object)
		switch {
		case key == "mappings" || key == "_meta":
		case key == "composed_of":
			names, _ := value.([]any)
			for _, name := range names {
				each(components, fmt.Sprint(name))
			}
		case strings.HasSuffix(key, "default_pipeline") || strings.HasSuffix(key, "final_pipeline"):
			each(pipelines, fmt.Sprint(value))
		case key == "pipeline" && inner != nil:
			each(pipelines, fmt.Sprint(inner["name"]))
		default:
			uses(value, each)
		}
	}
}

const defaultPipeline, finalPipeline = "index.default_pipeline", "index.final_pipeline"

// withoutFinalPipeline does a job while the copy has no final pipeline, which no request can turn off. It may have one
// from an earlier copy, or from a template.
func (m *Move) withoutFinalPipeline(ctx context.Context, x *index, job func() error) error {
	var found map[string]struct{ Settings object }
	path := client.Path(x.target, "_settings")
	if err := m.To.Call(ctx, http.MethodGet, path+"?flat_settings=true", nil, &found); err != nil {
		return err
	}
	name := found[x.target].Settings[finalPipeline]
	if name == nil {
		return job()
	}
	if err := m.To.Call(ctx, http.MethodPut, path, object{finalPipeline: "_none"}, nil); err != nil {
		return err
	}
	return errors.Join(job(), m.To.Call(context.WithoutCancel(ctx), http.MethodPut, path, object{finalPipeline: name}, nil))
}

// addPipelines gives a copy the pipelines that its source's writes go through.
func (m *Move) addPipelines(ctx context.Context, x *index) {
	for _, key := range []string{defaultPipeline, finalPipeline} {
		name, _ := x.Settings[key].(string)
		if name == "" || name == "_none" || x.backs != "" {
			continue
		}
		err := errors.New("it would change the documents that are followed")
		if !m.Follow || key == defaultPipeline {
			err = m.carry(ctx, pipelines, name)
		}
		if err == nil {
			err = m.To.Call(ctx, http.MethodPut, client.Path(x.target, "_settings"), object{key: name}, nil)
		}
		if err != nil {
			m.left(x, "setting [%s]: %s: %v", key, name, err)
		}
	}
}

// nameTheRest names what the source has and the target lacks, but for what a server installs itself.
func (m *Move) nameTheRest(ctx context.Context) {
	for _, k := range kinds {
		s, err := m.shelf(ctx, k)
		if err != nil {
			m.Meter.Say("not carried over: any %s, as they cannot be listed: %v", k.what, err)
		}
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.there)), func(name string) bool {
			meta, _ := s.there[name]["_meta"].(object)
			return s.here[name] != nil || meta["managed"] == true || strings.HasPrefix(name, ".")
		})
		if len(names) > 0 {
			m.Meter.Say("not carried over: %s [%s]", k.what, strings.Join(names, "], ["))
		}
	}
}
