package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readFile returns a YAML file's values under dotted keys, with the variables that they name filled in.
func readFile(path string, getenv func(string) string) (map[string]string, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	values, err := parseYAML(data)
	if err == nil {
		err = fillVariables(values, getenv)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

var placeholder = regexp.MustCompile(`\$\{([^{}:]+)(:[^{}]*)?\}`)

// fillVariables replaces ${NAME} and ${NAME:DEFAULT}, as Elasticsearch does.
func fillVariables(values map[string]string, getenv func(string) string) (err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		values[key] = placeholder.ReplaceAllStringFunc(values[key], func(text string) string {
			name, fallback, optional := strings.Cut(text[len("${"):len(text)-len("}")], ":")
			value := getenv(name)
			if value == "" && name == "HOSTNAME" { // shells set it without exporting it
				value, _ = os.Hostname()
			}
			if value == "" && !optional {
				err = cmp.Or(err, fmt.Errorf("[%s] needs the variable %s; set it, or write ${%[2]s:DEFAULT}", key, name))
			}
			return cmp.Or(value, fallback)
		})
	}
	return err
}

func parseYAML(data []byte) (map[string]string, error) {
	values := map[string]string{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		if err := flatten(values, "", document.Content[0]); err != nil {
			return nil, err
		}
	}
}

func flatten(values map[string]string, key string, n *yaml.Node) error {
	switch {
	case n.Kind == yaml.MappingNode:
		if key == "set" { // as the flag of that name
			key = ""
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if err := flatten(values, strings.TrimPrefix(key+"."+pair[0].Value, "."), pair[1]); err != nil {
				return err
			}
		}
		return nil
	case n.Tag == "!!null" && key == "":
		return nil
	case key == "":
		return fmt.Errorf("line %d: expected KEY: VALUE", n.Line)
	case n.Tag == "!!null":
		return fmt.Errorf("line %d: [%s] has no value", n.Line, key)
	}
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	var texts []string
	for _, item := range items {
		if item = cmp.Or(item.Alias, item); item.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: [%s] must be a plain value or a list of them", n.Line, key)
		}
		texts = append(texts, item.Value)
	}
	if _, again := values[key]; again {
		return fmt.Errorf("line %d: [%s] is set twice", n.Line, key)
	}
	values[key] = strings.Join(texts, ",")
	return nil
}
