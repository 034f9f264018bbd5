package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/spf13/pflag"

	"github.com/sinan-search/sinan/node"
)

func read(t *testing.T, file string, env map[string]string, args ...string) (*options, error) {
	path := filepath.Join(t.TempDir(), "sinan.yml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	defineFlags(flags)
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	return readOptions(flags, func(name string) string { return env[name] })
}

func TestDefaults(t *testing.T) {
	for _, file := range []string{"", "# nothing\n", "---\n"} {
		o, err := read(t, file, nil)
		if err != nil || o.node.HTTP != "127.0.0.1:9200" || o.node.Transport != "127.0.0.1:9300" || o.node.DataDir != "./data" || o.insecure {
			t.Fatalf("%+v, %v", o, err)
		}
	}
}

func TestFlagsWinOverVariablesOverTheFile(t *testing.T) {
	o, err := read(t, `
data: from-file
name: 007
cluster.name: from-file
discovery:
  seed_hosts: [a, "b:1"]
node.attr: {zone: a, rack: 1.10}
set: {http.port: 1}
insecure: true
`, map[string]string{
		"SINAN_DATA": "from-env", "SINAN_CLUSTER_NAME": "from-env", "SINAN_BOOTSTRAP_EXPECT": "3",
		"SINAN_SET": "node.attr.tags=x,y,transport.port=2",
	}, "--data", "from-flag", "--set", "node.attr.zone=b=c", "--set", "network.host=::1", "--insecure=false")
	want := node.Config{
		DataDir: "from-flag", Name: "007", ClusterName: "from-env", HTTP: "[::1]:1", Transport: "[::1]:2", BootstrapExpect: 3,
		Seeds: []string{"a", "b:1"}, Attributes: map[string]string{"zone": "b=c", "rack": "1.10", "tags": "x,y"},
	}
	if err != nil || !reflect.DeepEqual(o.node, want) || o.insecure {
		t.Fatalf("%+v, %v", o, err)
	}
}

func TestTheFileReadsVariables(t *testing.T) {
	o, err := read(t, "name: ${HOSTNAME}\nhttp: ${HOST}:${PORT:1}\nseeds: ${SEEDS:}\nadmin-password: a$b${SECRET}",
		map[string]string{"HOST": "localhost", "SECRET": "${HOST}"})
	if err != nil {
		t.Fatal(err)
	}
	host, _ := os.Hostname()
	if n := o.node; n.Name != host || n.HTTP != "localhost:1" || len(n.Seeds) > 0 || n.Security.AdminPassword != "a$b${HOST}" {
		t.Errorf("%+v", n)
	}
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	const clean = "name: 司南\ndata: d\n"
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, file := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), string(wide)} {
		if o, err := read(t, file, nil); err != nil || o.node.Name != "司南" || o.node.DataDir != "d" {
			t.Errorf("%q: %+v, %v", file, o, err)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, c := range []struct{ file, set, want string }{
		{set: "path.dta=x", want: "unknown setting [path.dta] in --set"},
		{set: "=x", want: "unknown setting []"},
		{set: "node.name", want: "is not KEY=VALUE"},
		{set: "http.port=9200-9300", want: "not a port number"},
		{file: "node:\n  nam: x", want: "unknown setting [node.nam]"},
		{file: "http: 9200", want: "bad value [9200] for [http]"},
		{file: "bootstrap-expect: -1", want: "a number of nodes"},
		{file: "insecure: maybe", want: "true or false"},
		{file: "data: a\npath.data: b", want: "the same setting"},
		{file: "name: a\n---\nname: b", want: "line 3: [name] is set twice"},
		{file: "data:", want: "[data] has no value"},
		{file: "data=x", want: "line 1: expected KEY: VALUE"},
		{file: "seeds: [[a]]", want: "a plain value"},
		{file: "data: [a, b]", want: "one folder"},
		{file: "data: ~/sinan", want: "give the whole path"},
		{set: "path.repo=/a, ~/b", want: "give the whole path"},
		{file: "admin-password: ${PASSWORD}", want: "[admin-password] needs the variable PASSWORD"},
		{file: "discovery.type: single-node", want: "a cluster of one"},
		{file: "cluster.max_shards_per_node: 5", want: "PUT /_cluster/settings"},
		{file: "name: [", want: "sinan.yml: yaml"},
	} {
		var args []string
		if c.set != "" {
			args = []string{"--set", c.set}
		}
		if _, err := read(t, c.file, nil, args...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestStrayVariables(t *testing.T) {
	got := strayVariables([]string{
		"PATH=/bin", "SINAN_DATA=d", "SINAN_SEED=a", "SINAN_HTTP_PORT=1", "SINAN_PORT=tcp://service:1", "SINAN_SERVICE_HOST=h", "SINAN_PORT_9200_TCP_PROTO=tcp",
	})
	if !slices.Equal(got, []string{"SINAN_SEED", "SINAN_HTTP_PORT"}) {
		t.Fatal(got)
	}
}

func TestOnlyLoopbackIsOpenByDefault(t *testing.T) {
	for addr, ok := range map[string]bool{"127.0.0.1:1": true, "127.0.0.12:1": true, "[::1]:1": true, "localhost:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false} {
		if err := (&options{node: node.Config{HTTP: addr, Transport: "127.0.0.1:0"}}).settleSecurity(slog.Default()); (err == nil) != ok || !ok && !strings.Contains(err.Error(), "--insecure") {
			t.Errorf("%s: %v", addr, err)
		}
	}
}

func FuzzSettingsFile(f *testing.F) {
	f.Add([]byte("a: &x {b: [c, *x]}\nname: n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if values, err := parseYAML(data); err == nil {
			if _, ok := values[""]; ok {
				t.Fatal("a value has no key")
			}
			_ = fillVariables(values, strings.ToLower)
		}
	})
}
