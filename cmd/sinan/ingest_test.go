package main

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// A desk is a folder in which a user runs the loader.
type desk struct {
	t   *testing.T
	dir string
}

func (d desk) write(name, content string) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d desk) command(line string) *exec.Cmd {
	cmd := sinan(d.t, strings.Fields(line)...)
	cmd.Path, _ = os.Executable()
	cmd.Dir, cmd.Env = d.dir, append(cmd.Env, "HOME="+d.dir)
	return cmd
}

// run returns the output of a command, which must succeed or fail as told, and say each of want.
func (d desk) run(ok bool, line string, want ...string) string {
	d.t.Helper()
	cmd, said := d.command(line), &bytes.Buffer{}
	cmd.Stderr = said
	out, err := cmd.Output()
	if (err == nil) != ok || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(said.String(), part) }) {
		d.t.Fatalf("sinan %s: %v\n%s\nwant %q", line, err, said, want)
	}
	return string(out)
}

func (d desk) holds(url, index, flags string, want ...string) {
	d.t.Helper()
	got := slices.Sorted(strings.Lines(d.run(true, "export --url "+url+" --index "+index+" "+flags)))
	if want := slices.Sorted(strings.Lines(strings.Join(want, "\n") + "\n")); !slices.Equal(got, want) {
		d.t.Fatalf("%s holds %d documents, want %d:\n%.200q\n%.200q", index, len(got), len(want), got[:min(len(got), 5)], want[:min(len(want), 5)])
	}
}

// relay passes a request on to a node, with a body.
func relay(url string, r *http.Request, body []byte) (int, []byte) {
	request, _ := http.NewRequest(r.Method, url+r.URL.RequestURI(), bytes.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return http.StatusBadGateway, nil
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, answer
}

func between(answer func(r *http.Request, body []byte) (int, []byte)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			status, text := answer(r, body)
			w.WriteHeader(status)
			_, _ = w.Write(text)
		}
	})
}

func middleman(t *testing.T, answer func(r *http.Request, body []byte) (int, []byte)) string {
	s := httptest.NewServer(between(answer))
	t.Cleanup(s.Close)
	return s.URL
}

func isBulk(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/_bulk") }

func TestIngestResumesExactlyOnce(t *testing.T) {
	t.Parallel()
	d, data := desk{t, t.TempDir()}, t.TempDir()
	p := startNode(t, "--data", data)
	var lines []string
	for i := range 40_000 { // each twice, for equal records are still two
		lines = append(lines, fmt.Sprintf(`{"n":%d,"pad":"%0100d"}`, i/2, 0))
	}
	text := "broken\n" + strings.Join(lines, "\n") + "\n"
	d.write("a.ndjson", text)

	var url atomic.Value
	var allowed atomic.Int64
	url.Store(p.url)
	stored := make(chan struct{}, 1000)
	load := "ingest --index a a.ndjson --url " + middleman(t, func(r *http.Request, body []byte) (int, []byte) {
		status, answer := relay(url.Load().(string), r, body)
		if isBulk(r) && allowed.Add(-1) < 0 { // stored, but not acknowledged
			stored <- struct{}{}
			return http.StatusBadGateway, nil
		}
		return status, answer
	})
	start := func(flags string) *exec.Cmd {
		for len(stored) > 0 {
			<-stored
		}
		allowed.Store(2)
		cmd := d.command(load + flags)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		<-stored
		return cmd
	}
	for i, signal := range []os.Signal{syscall.SIGKILL, syscall.SIGINT} {
		cmd := start([]string{"", " --resume"}[i])
		if _ = cmd.Process.Signal(signal); cmd.Wait() == nil {
			t.Fatal("the load ended well")
		}
	}
	d.run(false, load, "did not finish", "--resume")
	d.write("a.ndjson", strings.Replace(text, `"n":7,`, `"n":-7,`, 1))
	d.run(false, load+" --resume", "reads differently")

	lines = append(lines, `{"n":-1}`)
	d.write("a.ndjson", text+`{"n":-1}`)
	cmd := start(" --resume")
	_ = p.stop(syscall.SIGKILL)
	p = startNode(t, "--data", data)
	url.Store(p.url)
	allowed.Store(1 << 30)
	_ = cmd.Wait()
	d.run(false, load+" --resume", "loaded 0 records", "after 40001 before", "1 rejected")
	d.holds(p.url, "a", "--source-only", lines...)
	d.run(false, load+" --resume --state elsewhere", "no journal")
}

func TestIngestResendsOnlyWhatWasRefusedAndKeepsOrder(t *testing.T) {
	t.Parallel()
	d, p := desk{t, t.TempDir()}, startNode(t, "--data", t.TempDir())
	var text strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&text, `{"id":%d,"n":%d,"pad":"%0100d"}`+"\n", min(i, 3000+i%3), i, 0)
	}
	d.write("a.ndjson", text.String())
	var mu sync.Mutex
	sent := map[string]int{}
	url := middleman(t, func(r *http.Request, body []byte) (int, []byte) {
		if !isBulk(r) {
			return relay(p.url, r, body)
		} else if len(body) > 200<<10 {
			return http.StatusRequestEntityTooLarge, nil
		}
		mu.Lock()
		defer mu.Unlock()
		var passed []byte
		var items []string
		for pair := range slices.Chunk(slices.Collect(bytes.Lines(body)), 2) {
			_, n, _ := strings.Cut(string(pair[1]), `"n":`)
			n, _, _ = strings.Cut(n, ",")
			if sent[n]++; sent[n] == 1 && (n == "5" || n == "5990") {
				items = append(items, `{"index":{"status":429,"error":{"type":"es_rejected_execution_exception"}}}`)
			} else {
				items, passed = append(items, `{"index":{"status":201}}`), slices.Concat(passed, pair[0], pair[1])
			}
		}
		relay(p.url, r, passed)
		return http.StatusOK, []byte(`{"errors":true,"items":[` + strings.Join(items, ",") + `]}`)
	})
	gone := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer gone.Close()
	d.run(true, "ingest --index a --id id a.ndjson --url "+gone.URL+","+url, "loaded 6000 records")
	if sent["4"] != 1 || sent["5"] != 2 || sent["6"] != 1 {
		t.Error("sent", sent["4"], sent["5"], sent["6"], "times")
	}
	d.holds(p.url, "a", `--source-only --fields n --query {"range":{"id":{"gte":3000}}}`, `{"n":5997}`, `{"n":5998}`, `{"n":5999}`)
}

func TestMovingInBringsStreamsAndWhatIndicesNeed(t *testing.T) {
	t.Parallel()
	d, old, p := desk{t, t.TempDir()}, startNode(t, "--data", t.TempDir()), startNode(t, "--data", t.TempDir())
	for _, put := range [][2]string{
		{"/_ingest/pipeline/count", `{"processors":[{"script":{"source":"ctx.n += 1"}}]}`},
		{"/_ingest/pipeline/outer", `{"processors":[{"pipeline":{"name":"count"}}]}`},
		{"/_ingest/pipeline/unused", `{"processors":[]}`},
		{"/_component_template/base", `{"template":{"settings":{"final_pipeline":"outer"}}}`},
		{"/_index_template/web", `{"index_patterns":["web-*"],"data_stream":{},"composed_of":["base"]}`},
		{"/_index_template/odd", `{"index_patterns":["odd"],"data_stream":{},"template":{"mappings":{"properties":{"b":{"type":"binary"},"n":{"type":"byte"}}}}}`},
		{"/plain", `{"settings":{"final_pipeline":"outer"}}`},
		{"/_data_stream/odd", ""},
	} {
		old.expect("PUT", put[0], put[1], "true")
	}
	const document = `{"@timestamp":"2025-01-02","n":0}`
	old.expect("PUT", "/plain/_create/1", document, "created")
	old.expect("PUT", "/web-a/_create/1", document, "created")
	old.expect("POST", "/web-a/_rollover", "", "true")
	old.expect("PUT", "/web-a/_create/1", document, "created")
	old.expect("POST", "/_aliases", `{"actions":[{"add":{"index":"web-a","alias":"site"}}]}`, "true")
	from := "ingest --url " + p.url + " --from " + middleman(t, func(r *http.Request, body []byte) (int, []byte) {
		status, answer := relay(old.url, r, body)
		return status, bytes.ReplaceAll(answer, []byte(`"binary"`), []byte(`"hologram"`))
	})
	d.run(true, from, "not carried over: pipeline [unused]\n", "odd: not carried over: its template")
	d.run(false, from+" --index web-a", "[web-a] exists already")
	d.run(true, from+" --resume")
	p.expect("GET", "/_index_template/odd", "", `"n":{"type":"byte"}`)
	once := `{"n":1}`
	for index, want := range map[string][]string{"plain": {once, once}, "web-a": {once, once, once}} {
		p.expect("PUT", "/"+index+"/_create/2", document, "created")
		d.holds(p.url, index, "--source-only --fields n", want...)
	}
	p.expect("GET", "/site/_count", "", `"count":3`)
}

func TestIngestAndExport(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--data", t.TempDir())
	test := func(name string, f func(d desk, load string)) {
		t.Run(name, func(t *testing.T) { f(desk{t, t.TempDir()}, "ingest --url "+p.url+" --index "+name+" ") })
	}
	test("rejects", func(d desk, load string) {
		d.write("mapping", `{"properties":{"n":{"type":"byte"}}}`)
		d.write("a.csv", "name,n\na,1\nb,1.5\nc,300\n")
		d.run(false, load+"--mapping mapping a.csv", "2 rejected", "a.csv, line 3: column [n]: [1.5] is not a whole number")
		rejects, _ := os.ReadFile(filepath.Join(d.dir, "rejects.rejects.ndjson"))
		d.write("mended", strings.NewReplacer(`"n":"1.5"`, `"n":2`, `"n":300`, `"n":3`).Replace(string(rejects)))
		d.run(true, load+"mended")
		d.run(true, load+"mended", "2 replaced")
		d.holds(p.url, "rejects", "--source-only", `{"name":"a","n":1}`, `{"name":"b","n":2}`, `{"name":"c","n":3}`)
	})
	test("folder", func(d desk, load string) {
		d.write("a.csv", "name,zip\na,75001\n")
		d.write("b.csv", "name,zip\nb,01234\n")
		d.write(".hidden", "x")
		cmd := d.command(load + "--state " + filepath.Join(d.t.TempDir(), "state") + " . -")
		cmd.Stdin = strings.NewReader("name\tzip\nc\t10001\n")
		if out, err := cmd.CombinedOutput(); err != nil {
			d.t.Fatal(string(out))
		}
		d.holds(p.url, "folder", "--source-only", `{"name":"a","zip":"75001"}`, `{"name":"b","zip":"01234"}`, `{"name":"c","zip":"10001"}`)
	})
	test("trip", func(d desk, load string) {
		source := `{"f":"=1+1","n":-9007199254740993,"o":{"tags":["a"],"text":" two\nlines"}}`
		d.write("a", `{"index":{"_id":"@1","routing":"r"}}`+"\n"+source+"\n"+`{"index":{"_id":"2"}}`+"\n{}\n"+`{"delete":{"_id":"2"}}`)
		d.run(true, load+"a")
		mapping := p.expect("GET", "/trip/_mapping", "", "long")
		for _, format := range []string{"ndjson", "csv"} {
			d.write("mapping", mapping)
			d.write("out", d.run(true, "export --index trip --format "+format+" --url "+p.url))
			d.run(true, load+"--mapping mapping --index trip-"+format+" out")
			d.holds(p.url, "trip-"+format, "", `{"_index":"trip-`+format+`","_id":"@1","_routing":"r","_source":`+source+`}`)
		}
		d.holds(p.url, "trip", "--format csv", "\uFEFF_id,_routing,f,n,o.tags,o.text\r", `'@1,r,'=1+1,-9007199254740993,"[""a""]"," two`, "lines\"\r")
	})
	test("stream", func(d desk, load string) {
		p.expect("PUT", "/_index_template/stream", `{"index_patterns":["stream"],"data_stream":{}}`, "true")
		p.expect("PUT", "/_ingest/pipeline/split", `{"processors":[{"dissect":{"field":"message","pattern":"%{@timestamp} %{ip}"}}]}`, "true")
		d.write("a.log", "2025-01-02T03:04:05Z 10.0.0.1\n")
		d.run(true, load+"--pipeline split a.log", "loaded 1 records")
		p.expect("GET", "/stream/_mapping", "", `"ip":{"type":"ip"}`)
	})
	test("login", func(d desk, _ string) {
		s := httptest.NewTLSServer(between(func(r *http.Request, body []byte) (int, []byte) {
			if _, password, _ := r.BasicAuth(); password != "se,cret" && r.Header.Get("Authorization") != "ApiKey YTpi" {
				return http.StatusUnauthorized, nil
			}
			return relay(p.url, r, body)
		}))
		defer s.Close()
		d.write("ca", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
		d.write("a", `{"a":1}`)
		load := "ingest --index login a --ca-file ca --url "
		d.run(true, load+strings.Replace(s.URL, "//", "//me:se,cret@", 1))
		d.run(true, load+s.URL+" --api-key a:b")
		d.run(false, "ingest --index login a --url "+s.URL, "certificate")
		for _, password := range []string{"wrong", "wrong%"} {
			if out, err := d.command(load + strings.Replace(s.URL, "//", "//me:"+password+"@", 1)).CombinedOutput(); err == nil || bytes.Contains(out, []byte("wrong")) {
				d.t.Errorf("%s", out)
			}
		}
	})
	test("books", func(d desk, load string) {
		p.expect("PUT", "/books", `{"aliases":{"shelf":{"filter":{"term":{"n":1}}}},"settings":{"number_of_shards":2,"analysis":{"analyzer":{"own":{"tokenizer":"whitespace"}}}},
			"mappings":{"properties":{"a":{"type":"text","analyzer":"own"},"b":{"type":"text","analyzer":"simple"},"c":{"type":"binary"},"n":{"type":"long"}}}}`, "true")
		p.expect("PUT", "/books/_doc/1?routing=r", "{\"a\":\"X-y\",\n\"c\":\"AA==\",\"n\":1}", "created")
		// A server with plugins, and without points in time.
		old := middleman(t, func(r *http.Request, body []byte) (int, []byte) {
			if strings.HasSuffix(r.URL.Path, "/_pit") || strings.HasSuffix(r.URL.Path, "/point_in_time") {
				return http.StatusMethodNotAllowed, nil
			}
			status, answer := relay(p.url, r, body)
			return status, []byte(strings.NewReplacer(`"simple"`, `"plugged"`, `"binary"`, `"hologram"`, `"settings":{`, `"settings":{"index.odd":"1",`).Replace(string(answer)))
		})
		d.run(false, load+"--from "+old, "exists already")
		d.run(true, load+"--as copied --from "+old, "setting [index.odd]", "[analyzer] of field [b]", "field [c], whose values are kept", "1 documents are in copied")
		d.run(true, load+"--as copied --resume --from "+p.url)
		d.holds(p.url, "copied", "", `{"_index":"copied","_id":"1","_routing":"r","_source":{"a":"X-y","c":"AA==","n":1}}`)
		var copied map[string]json.RawMessage
		_ = json.Unmarshal([]byte(p.expect("GET", "/shelf", "", "copied")), &copied)
		for _, part := range []string{`"number_of_shards":"2"`, `"analyzer":"own"`, `"filter":{"term"`, `"whitespace"`} {
			if !bytes.Contains(copied["copied"], []byte(part)) {
				d.t.Errorf("no %s in %s", part, copied["copied"])
			}
		}
	})
}
