package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Each archive in testdata/stored holds a data folder and a repository as some build wrote them. Every later build must
// open them whole, so one that has been released is never written again.
var store = flag.String("store", "", "write testdata/stored/`NAME`.zip with this build")

const storedPassword = "stored-password"

func startStored(t *testing.T, dir, data string) process {
	p := startNode(t, "--data", filepath.Join(dir, data), "--repo", filepath.Join(dir, "repo"), "--admin-password", storedPassword)
	p.url = strings.Replace(p.url, "//", "//admin:"+storedPassword+"@", 1)
	return p
}

// play sends the requests of a file. A line is METHOD PATH [BODY] [=> TEXT THAT THE ANSWER HAS].
func (p process) play(name string) {
	p.t.Helper()
	script, err := os.ReadFile(filepath.Join("testdata", "stored", name))
	if err != nil {
		p.t.Fatal(err)
	}
	for line := range strings.Lines(string(script)) {
		request, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if words := append(strings.SplitN(request, " ", 3), ""); request != "" && request[0] != '#' {
			p.expect(words[0], words[1], words[2], want)
		}
	}
}

func TestStore(t *testing.T) {
	if *store == "" {
		t.Skip("writes a new archive when given -store")
	}
	dir := t.TempDir()
	p := startStored(t, dir, "data")
	p.writePhrases()
	p.play("write.txt")
	for i := 0; ; i++ { // raft takes a snapshot only of a long log
		p.expect(http.MethodPut, "/_cluster/settings", fmt.Sprintf(`{"persistent":{"cluster.metadata.count":%d}}`, i), "")
		if found, _ := filepath.Glob(dir + "/data/cluster/snapshots/*[0-9]/state.bin"); found != nil {
			break
		} else if i > 1100 {
			time.Sleep(time.Second)
		}
	}
	p.play("write-last.txt")
	_ = p.stop(syscall.SIGKILL) // so that the last writes are only in the log
	expectPhrasebook(t, dir+"/data")
	expectPhrasebook(t, dir+"/repo")
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), os.WriteFile("testdata/stored/"+*store+".zip", archive.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// eachStored runs a test on a copy of each archive.
func eachStored(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/stored/*.zip")
	if paths == nil {
		t.Fatal("there is no archive")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			if err := errors.Join(os.CopyFS(dir, archive), archive.Close()); err != nil {
				t.Fatal(err)
			}
			test(t, dir)
		})
	}
}

func (p process) readWhole() {
	p.t.Helper()
	p.expect("GET", "/_cluster/health?wait_for_status=green", "", "")
	p.expect("POST", "/_refresh", "", `"failed":0`)
	read := func() {
		if p.play("read.txt"); !strings.HasSuffix(p.t.Name(), "/1.zip") { // which has no phrasebook
			p.readPhrases()
		}
	}
	read()
	p.expect("POST", "/books,phrases*/_forcemerge?max_num_segments=1", "", `"failed":0`) // reads every part of every segment
	read()
}

func TestAStoredFolderOpensWhole(t *testing.T) {
	eachStored(t, func(t *testing.T, dir string) {
		p := startStored(t, dir, "data")
		p.readWhole()
		p.play("read-last.txt")
		p.url = strings.Replace(p.url, "admin:"+storedPassword, "li:li-password", 1)
		p.expect("GET", "/books/_doc/1", "", "司南")
	})
}

const registerStored = `{"type":"fs","settings":{"location":"main"}}`

func TestAStoredSnapshotRestoresWhole(t *testing.T) {
	eachStored(t, func(t *testing.T, dir string) {
		p := startStored(t, dir, "empty")
		p.expect("PUT", "/_snapshot/main", registerStored, "")
		p.expect("POST", "/_snapshot/main/first/_restore?wait_for_completion=true", `{"include_global_state":true}`, `"failed":0`)
		p.readWhole()
	})
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestANewerFolderIsRefusedUntouched(t *testing.T) {
	eachStored(t, func(t *testing.T, dir string) {
		path := dir + "/data/cluster/node.json"
		if err := os.WriteFile(path, []byte(strings.Replace(contents(t, dir)[path], `"format": `, `"format": 99`, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		before := contents(t, dir)
		out, err := sinan(t, "serve", "--data", dir+"/data").CombinedOutput()
		if err == nil || !strings.Contains(string(out), "run a newer one") || !maps.Equal(before, contents(t, dir)) {
			t.Errorf("the folder was changed, or else: %s, %v", out, err)
		}
	})
}

func TestANewerRepositoryIsRefusedUntouched(t *testing.T) {
	eachStored(t, func(t *testing.T, dir string) {
		var newer bytes.Buffer
		w := gzip.NewWriter(&newer)
		_, err := io.WriteString(w, `{"format":99,"body":{}}`)
		catalogs, _ := filepath.Glob(dir + "/repo/main/catalog/*")
		if err := errors.Join(err, w.Close(), os.WriteFile(catalogs[len(catalogs)-1], newer.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		before, p := contents(t, dir+"/repo"), startStored(t, dir, "empty")
		p.expect("PUT", "/_snapshot/main?verify=false", registerStored, "")
		for _, r := range []string{"GET first", "PUT second?wait_for_completion=true", "DELETE first", "POST _cleanup"} {
			method, name, _ := strings.Cut(r, " ")
			request, _ := http.NewRequest(method, p.url+"/_snapshot/main/"+name, nil)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			answer, _ := io.ReadAll(response.Body)
			if _ = response.Body.Close(); !strings.Contains(string(answer), "has format 99") {
				t.Errorf("%s: %s", r, answer)
			}
		}
		if !maps.Equal(before, contents(t, dir+"/repo")) {
			t.Error("the repository was changed")
		}
	})
}
