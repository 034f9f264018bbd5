package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// A block is a piece of code in the manual, with the mark before it. docs/testing.md has the marks.
type block struct {
	line           int
	language, text string
	mark, detail   string
}

var (
	markLine = regexp.MustCompile(`^\s*<!-- test: (\w+) ?(.*) -->$`)
	fence    = regexp.MustCompile("^( *)```(\\w*)$")
	listItem = regexp.MustCompile(`^(- |\d+\. )`)
)

// readBlocks finds a page's fenced blocks, and its indented ones, which are shell.
func readBlocks(page string) (blocks []block) {
	lines := append(strings.Split(page, "\n"), "", "")
	var next block
	margin := "" // of the list item that the line is in
	for i := 0; i < len(lines); i++ {
		line, start := lines[i], i
		if m := markLine.FindStringSubmatch(line); m != nil {
			next.mark, next.detail = m[1], m[2]
			continue
		}
		indent := margin + "    "
		if m := fence.FindStringSubmatch(line); m != nil {
			indent, next.language, start = m[1], m[2], i+1
			for i++; i < len(lines) && !fence.MatchString(lines[i]); {
				i++
			}
		} else if strings.HasPrefix(line, indent) && i > 0 && lines[i-1] == "" {
			for next.language = "sh"; strings.HasPrefix(lines[i], indent) || lines[i] == "" && strings.HasPrefix(lines[i+1], indent); {
				i++
			}
		} else {
			if line != "" && line[0] != ' ' {
				margin = strings.Repeat(" ", len(listItem.FindString(line)))
			}
			continue
		}
		for _, line := range lines[start:i] {
			next.text += strings.TrimPrefix(line, indent) + "\n"
		}
		next.line = start + 1
		blocks, next = append(blocks, next), block{}
	}
	return blocks
}

var (
	hostOfURL      = regexp.MustCompile(`https?://(?:[^/@\s]*@)?([\w.-]+)`)
	requestLine    = regexp.MustCompile(`(?m)^(GET|PUT|POST|DELETE) +(/\S*)`)
	absoluteFolder = regexp.MustCompile(`(--(data|repo|secrets)|path\.(data|repo))[ =]/\S*`)
	serves         = regexp.MustCompile(`sinan serve\b`)
)

// asCurl turns requests, each a method and a path with its body below, into commands.
func asCurl(requests string) (commands string) {
	lines, bodies := requestLine.FindAllStringSubmatch(requests, -1), requestLine.Split(requests, -1)
	for i, m := range lines {
		commands += fmt.Sprintf("curl -X %s 'localhost:9200%s' --data-binary @- <<'END'\n%s\nEND\n", m[1], m[2], strings.TrimSpace(bodies[i+1]))
	}
	return commands
}

// script returns the shell that tries a block, if there is any to run.
func (b block) script() (string, error) {
	if requestLine.MatchString(b.text) && slices.Contains([]string{"sh", "http"}, b.language) {
		b.language, b.text = "sh", asCurl(b.text)
	}
	switch {
	case b.mark == "skip" && b.detail != "":
		return "", nil
	case b.mark == "send" && b.language == "json":
		return "up\n" + asCurl(b.detail+"\n"+b.text), nil
	case b.mark == "settings" && b.language == "yaml":
		values, err := parseYAML([]byte(b.text))
		if err == nil {
			o := new(options)
			o.node.Attributes = map[string]string{}
			err = source{"the block", values}.apply(o)
		}
		return "", err
	case b.mark == "shown" && b.language == "json":
		return "", json.Unmarshal([]byte(b.text), new(any))
	case b.mark == "shown" && b.language == "yaml":
		return "", yaml.Unmarshal([]byte(b.text), new(any))
	case b.mark == "" && b.language == "text":
		return "", nil
	case b.language != "sh" || !slices.Contains([]string{"", "given", "prints"}, b.mark):
		return "", fmt.Errorf("a block of [%s] with the mark [%s] is neither run nor marked", b.language, b.mark)
	}
	for _, m := range hostOfURL.FindAllStringSubmatch(b.text, -1) {
		if m[1] != "localhost" && m[1] != "127.0.0.1" {
			return "", fmt.Errorf("it would call %s: use localhost, or mark it", m[1])
		}
	}
	if m := absoluteFolder.FindString(b.text); m != "" {
		return "", fmt.Errorf("[%s] is outside the test's folder: use a relative path, or mark it", m)
	}
	before := "up\n"
	if serves.MatchString(b.text) && b.detail != "up" {
		before = "down\n"
	}
	switch b.mark {
	case "given":
		return before + b.detail + "\n" + b.text, nil
	case "prints":
		return fmt.Sprintf("%s{\n%s} >printed\ncat printed\ngrep -qF %q printed\n", before, b.text, b.detail), nil
	}
	return before + b.text, nil
}

// freePorts returns a number P such that the ports P00 to P03 and P10 to P13 are free, below those that the system
// hands out. The test holds P99 to its end, which keeps other pages, and other runs, from choosing the same.
func freePorts(t *testing.T) string {
	for {
		prefix, free := fmt.Sprint(200+rand.IntN(120)), true
		claim, err := net.Listen("tcp", "127.0.0.1:"+prefix+"99")
		if err != nil {
			continue
		}
		for _, end := range strings.Fields("00 01 02 03 10 11 12 13") {
			if l, err := net.Listen("tcp", "127.0.0.1:"+prefix+end); err != nil || l.Close() != nil {
				free = false
			}
		}
		if free {
			t.Cleanup(func() { _ = claim.Close() })
			return prefix
		}
		_ = claim.Close()
	}
}

var (
	httpPort      = regexp.MustCompile(`(localhost|127\.0\.0\.1|0\.0\.0\.0):920`)
	transportPort = regexp.MustCompile(`(localhost|127\.0\.0\.1|0\.0\.0\.0):930`)
	otherPort     = regexp.MustCompile(`(localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{1,2}|[0-8]\d+|9[014-9]\d+|9[23][1-9]\d*)\b`)
)

// runPage runs a page's shell in an empty folder, on ports of its own.
func runPage(t *testing.T, script string) {
	prelude, err := os.ReadFile("testdata/manual.sh")
	if err != nil {
		t.Fatal(err)
	}
	if addr := otherPort.FindString(script); addr != "" {
		t.Fatalf("%s is not a port of the page's own nodes: use 9200 to 9203 and 9300 to 9303, or mark the block", addr)
	}
	ports := freePorts(t)
	script = httpPort.ReplaceAllString(transportPort.ReplaceAllString(string(prelude)+script, "127.0.0.1:"+ports+"1"), "127.0.0.1:"+ports+"0")
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	self, _ := os.Executable()
	cmd := exec.CommandContext(ctx, "bash", "-c", strings.ReplaceAll(script, "go run ./cmd/sinan", "sinan"))
	cmd.Dir, cmd.Env = t.TempDir(), []string{"RUN_AS_SINAN=1", "BINARY=" + self, "PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out[max(len(out)-2500, 0):])
	}
}

// TestManual runs each page's blocks in order, against a node of the page's own.
func TestManual(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(pages, "../../README.md", "../../README.zh.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var all strings.Builder
			for _, b := range readBlocks(string(page)) {
				if script, err := b.script(); err != nil {
					t.Errorf("line %d: %v; see docs/testing.md", b.line, err)
				} else if script != "" {
					fmt.Fprintf(&all, "at %d\n%s", b.line, script)
				}
			}
			if all.Len() > 0 {
				runPage(t, all.String()+"at end\n")
			}
			for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[^)]*)?\)`).FindAllStringSubmatch(string(page), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
					t.Errorf("a link leads nowhere: %s", link[1])
				}
			}
		})
	}
}

// The requests in sentences and tables have placeholders, so the node is only asked whether it serves them.
func TestRequestsNamedInTheManualAreServed(t *testing.T) {
	t.Parallel()
	p, named := startNode(t, "--data", t.TempDir()), regexp.MustCompile("`(GET|HEAD|PUT|POST|DELETE) ([/[][^ `?]*)")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range pages {
		page, _ := os.ReadFile(path) // TestManual reports one that cannot be read
		for _, m := range named.FindAllStringSubmatch(string(page), -1) {
			request, _ := http.NewRequest(http.MethodOptions, p.url+strings.NewReplacer("[", "", "]", "").Replace(m[2]), nil)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if _ = response.Body.Close(); !strings.Contains(response.Header.Get("Allow"), m[1]) {
				t.Errorf("%s: %s %s is not served", filepath.Base(path), m[1], m[2])
			}
		}
	}
}

func TestBlocksThatCannotRunMustSaySo(t *testing.T) {
	for _, page := range []string{
		"```python\nprint(1)\n```", "```\nls\n```", "```json\n{}\n```", "<!-- test: skip -->\n```sh\nls\n```",
		"<!-- test: shown -->\n```json\n{\n```", "<!-- test: settings -->\n```yaml\ncolour: red\n```",
		"```sh\nsinan serve --repo /backups\n```", "- item\n\n      curl https://example.com",
	} {
		if blocks := readBlocks(page); len(blocks) != 1 {
			t.Errorf("%q has the blocks %v", page, blocks)
		} else if _, err := blocks[0].script(); err == nil {
			t.Errorf("%q passes", page)
		}
	}
}
