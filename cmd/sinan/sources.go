package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A source is the values that one place gives, by any name of a setting.
type source struct {
	place  string
	values map[string]string
}

const envPrefix = "SINAN_"

func variable(flag string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func defineFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	for _, s := range settings {
		switch {
		case s.flag == "":
		case strings.Contains(s.usage, "`"):
			flags.String(s.flag, s.initial, s.usage)
		default:
			flags.Bool(s.flag, false, s.usage)
		}
	}
	flags.StringArray("set", nil, "a setting by Elasticsearch's name, as `KEY=VALUE`; may be repeated")
	flags.String("config", "", "a YAML `FILE` of settings")
}

// readOptions applies the defaults, the file, the variables, --set and the flags, each over those before it.
func readOptions(flags *pflag.FlagSet, getenv func(string) string) (*options, error) {
	initial, env, given := map[string]string{}, map[string]string{}, map[string]string{}
	for _, s := range settings {
		if s.flag == "" {
			continue
		}
		initial[s.flag] = s.initial
		if value := getenv(variable(s.flag)); value != "" {
			env[s.flag] = value
		}
		if flags.Changed(s.flag) {
			given[s.flag] = flags.Lookup(s.flag).Value.String()
		}
	}
	path := cmp.Or(flags.Lookup("config").Value.String(), getenv(variable("config")))
	file, fileErr := readFile(path, getenv)
	envSet, envErr := readPairs(variable("set"), splitPairs(getenv(variable("set"))))
	flagSet, flagErr := readPairs("--set", flags.Lookup("set").Value.(pflag.SliceValue).GetSlice())
	if err := cmp.Or(fileErr, envErr, flagErr); err != nil {
		return nil, err
	}
	o := &options{}
	o.node.Attributes = map[string]string{}
	for _, from := range []source{
		{"the defaults", initial}, {path, file}, envSet, {"the " + envPrefix + " variables", env}, flagSet, {"the flags", given},
	} {
		if err := from.apply(o); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (from source) apply(o *options) error {
	left := maps.Clone(from.values)
	for _, s := range settings {
		keys := slices.DeleteFunc([]string{s.flag, s.name}, func(key string) bool {
			_, ok := left[key]
			return !ok || key == ""
		})
		if len(keys) > 1 {
			return fmt.Errorf("[%s] and [%s] in %s are the same setting; keep one", s.flag, s.name, from.place)
		}
		for _, key := range keys {
			if err := s.set(o, left[key]); err != nil {
				return fmt.Errorf("bad value [%s] for [%s] in %s: %w", left[key], key, from.place, err)
			}
			delete(left, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		if name, ok := strings.CutPrefix(key, s3Prefix); ok {
			if err := setS3(o, name, left[key]); err != nil {
				return fmt.Errorf("bad setting [%s] in %s: %w", hideKey(key), from.place, err)
			}
			continue
		}
		attribute, ok := strings.CutPrefix(key, attributePrefix)
		if !ok || attribute == "" {
			return fmt.Errorf("unknown setting [%s] in %s; %s", key, from.place, insteadOf(key))
		}
		o.node.Attributes[attribute] = left[key]
	}
	return nil
}

var secretTail = regexp.MustCompile(`(?s)([-_]key|_token|password).+`)

// hideKey cuts short a mistyped setting that may hold a secret.
func hideKey(text string) string { return secretTail.ReplaceAllString(text, "$1...") }

func knownSettings() (names []string) {
	for _, s := range settings {
		names = append(names, s.name, s.flag)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// splitPairs cuts "a=1,b=2,3" at the commas that start a pair.
func splitPairs(text string) (pairs []string) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		if strings.Contains(piece, "=") || len(pairs) == 0 {
			pairs = append(pairs, piece)
		} else {
			pairs[len(pairs)-1] += "," + piece
		}
	}
	return pairs
}

func readPairs(place string, pairs []string) (source, error) {
	from := source{place, map[string]string{}}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return from, fmt.Errorf("[%s] in %s is not KEY=VALUE", hideKey(pair), place)
		}
		from.values[strings.TrimSpace(key)] = value
	}
	return from, nil
}

// Kubernetes sets such variables for a service named sinan, so unknown ones get a warning and not a refusal.
var serviceVariable = regexp.MustCompile(`^\w+_(SERVICE_|PORT_\d|PORT=\w+://)`)

func knownVariables() []string {
	names := []string{variable("set"), variable("config")}
	for _, s := range settings {
		if s.flag != "" {
			names = append(names, variable(s.flag))
		}
	}
	return names
}

// strayVariables returns the names of the SINAN_ variables that set nothing.
func strayVariables(environ []string) (names []string) {
	known := knownVariables()
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, envPrefix) && !slices.Contains(known, name) && !serviceVariable.MatchString(entry) {
			names = append(names, name)
		}
	}
	return names
}
