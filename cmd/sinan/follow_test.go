package main

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFollowKeepsACopyInStep(t *testing.T) {
	from, to := startNode(t, "--data", t.TempDir()), startNode(t, "--data", t.TempDir())
	await := func(path, want string) {
		t.Helper()
		for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
			if _, answer := to.call("GET", path, ""); strings.Contains(answer, want) {
				return
			} else if time.Since(began) > time.Minute {
				t.Fatalf("%s: %s, want %s", path, answer, want)
			}
		}
	}
	follow := func(until string, more ...string) (stop func()) {
		cmd := sinan(t, append([]string{"ingest", "--from", from.url, "--url", to.url, "--index", "books", "--follow"}, more...)...)
		var said strings.Builder
		if cmd.Stderr = &said; cmd.Start() != nil {
			t.Fatal("cannot start it")
		}
		await("/books/_doc/"+until, `"found":true`)
		return func() {
			if _ = cmd.Process.Signal(syscall.SIGTERM); cmd.Wait() != nil {
				t.Fatal(said.String())
			}
		}
	}
	from.expect("PUT", "/books/_doc/1?routing=r", "{\n\"n\":1\n}", "created")
	from.expect("PUT", "/books/_doc/2", `{"n":2}`, "created")
	stop := follow("2")
	from.expect("PUT", "/books/_mapping", `{"properties":{"at":{"type":"ip"}}}`, "true")
	from.expect("DELETE", "/books/_doc/2", "", "deleted")
	from.expect("PUT", "/books/_doc/3", `{"at":"10.0.0.1"}`, "created")
	await("/books/_doc/3", `"found":true`)
	await("/books/_mapping", `"sinan_follow":"A`)
	await("/books/_doc/2", `"found":false`)
	to.expect("GET", "/books/_mapping", "", `"type":"ip"`)
	stop()

	// It goes on where it stopped, without copying again.
	from.expect("PUT", "/books/_doc/4", `{}`, "created")
	follow("4", "--resume")()
	to.expect("GET", "/books/_doc/1?routing=r", "", `"_version":1,`)

	// Its cursor is of no use with a new index, so it copies that and drops the rest.
	from.expect("DELETE", "/books", "", "true")
	from.expect("PUT", "/books/_doc/5", `{}`, "created")
	stop = follow("5", "--resume")
	await("/books/_doc/1?routing=r", `"found":false`)
	await("/books/_count", `"count":1,`)
	stop()

	// A change that the copy refuses stops it, and is not passed over.
	from.expect("PUT", "/books/_mapping", `{"properties":{"k":{"type":"nested"}}}`, "true")
	to.expect("PUT", "/books/_settings", `{"mapping.nested_objects.limit":1}`, "true")
	from.expect("PUT", "/books/_doc/6", `{"k":[{},{}]}`, "created")
	said, err := sinan(t, "ingest", "--from", from.url, "--url", to.url, "--index", "books", "--follow", "--resume").CombinedOutput()
	if err == nil || !strings.Contains(string(said), "refuses a change") || !strings.Contains(string(said), "nested") {
		t.Fatalf("%v: %s", err, said)
	}
	to.expect("PUT", "/books/_settings", `{"mapping.nested_objects.limit":null}`, "true")
	follow("6", "--resume")()
}
