package main

import (
	"bufio"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestStartUpErrorsAreOneSentenceWithARemedy(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	taken := busy.Addr().String()
	for args, want := range map[string]string{
		"--http " + taken:      taken + ": address already in use; stop the program that has it, or choose another address with --http",
		"--transport " + taken: "choose another address with --transport",
		"--data " + file:       "); choose another folder with --data",
		"--secrets " + file:    "or set SINAN_ADMIN_PASSWORD",
		"--sedes a":            "unknown flag: --sedes; did you mean --seeds?",
		"-data=a":              "did you mean --data?",
		"--insecure false":     "as --NAME=false",
		"--advertise 0.0.0.0":  "or leave it out",
		"--set path.dta=a":     "did you mean [path.data]?",
		"--set colour=red":     "docs/settings.md list them",
		"--log-format xml":     "it must be text or json",
	} {
		out, err := sinan(t, append([]string{"serve", "--data", t.TempDir()}, strings.Fields(args)...)...).CombinedOutput()
		if err == nil || !strings.HasSuffix(string(out), want+"\n") || strings.Count(string(out), "\n") != 1 {
			t.Errorf("%s: %s", args, out)
		}
	}
}

func TestANodeStopsInOrderWhenItsTerminalGoes(t *testing.T) {
	t.Parallel()
	cmd := sinan(t, "serve", "--data", t.TempDir())
	log, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		if strings.Contains(lines.Text(), "msg=serving") {
			break
		}
	}
	_ = log.Close()
	stop := syscall.SIGHUP
	if signal.Ignored(stop) { // the tests run under nohup
		stop = syscall.SIGTERM
	}
	if err := (process{cmd: cmd}).stop(stop); err != nil {
		t.Fatal(err)
	}
}

// awaitLine starts a node, and returns the first line of its log that has the message.
func awaitLine(t *testing.T, message string, meanwhile func(transport string), args ...string) string {
	cmd := sinan(t, append([]string{"serve", "--data", t.TempDir()}, args...)...)
	log, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	defer time.AfterFunc(time.Minute, func() { _ = log.Close() }).Stop()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, transport, ok := strings.Cut(lines.Text(), " transport="); ok {
			meanwhile(transport)
		}
		if strings.Contains(lines.Text(), message) {
			return lines.Text()
		}
	}
	t.Fatalf("the log never said %q", message)
	return ""
}

func TestTheLogSaysWhyThereIsNoMaster(t *testing.T) {
	t.Parallel()
	wrongPort := strings.TrimPrefix(startNode(t, "--data", t.TempDir()).url, "http://")
	line := awaitLine(t, "no master yet", func(string) {}, "--seeds", wrongPort)
	if !strings.Contains(line, `last_error="`+wrongPort) {
		t.Error(line)
	}
}

func TestTheLogWarnsOfTwoNodesWithOneName(t *testing.T) {
	t.Parallel()
	line := awaitLine(t, "two nodes have one name", func(seed string) {
		startNode(t, "--data", t.TempDir(), "--name", "twin", "--seeds", seed)
	}, "--name", "twin")
	if !strings.Contains(line, "node=twin") {
		t.Error(line)
	}
}

func TestNodesThatRaceShareOneSecret(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "secrets", keyName)
	var wg sync.WaitGroup
	read := make([]string, 8)
	for i := range read {
		wg.Go(func() {
			if _, err := makeSecret(path); err != nil {
				t.Error(err)
			} else if err := readSecret(&read[i], keyName, path); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for _, secret := range read {
		if secret != read[0] || len(secret) < 26 {
			t.Fatalf("they read %q", read)
		}
	}
	left, _ := os.ReadDir(filepath.Dir(path))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || len(left) != 1 {
		t.Errorf("the folder holds %v, and the secret is %v", left, info)
	}
}

func TestAMadePasswordLogsIn(t *testing.T) {
	t.Parallel()
	secrets := t.TempDir()
	p := startNode(t, "--data", t.TempDir(), "--secrets", secrets)
	addr := strings.TrimPrefix(p.url, "http://")
	password, err := sinan(t, "password", "--secrets", secrets).Output()
	if err != nil {
		t.Fatal(err)
	}
	p.url = "http://admin:" + strings.TrimSpace(string(password)) + "@" + addr
	p.expect("GET", "/_security/_authenticate", "", `"admin"`)
	if out, err := sinan(t, "health", "--http", addr).CombinedOutput(); err != nil {
		t.Errorf("a ready node: %s", out)
	}
}

func TestANodeWithoutAClusterIsNotHealthy(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--data", t.TempDir(), "--bootstrap-expect", "3")
	p.expect("GET", "/_live", "", "true")
	out, err := sinan(t, "health", "--http", strings.TrimPrefix(p.url, "http://")).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "not in touch with a master") {
		t.Errorf("%s, %v", out, err)
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range knownSettings() {
		if !strings.Contains(string(page), "`"+name+"`") && !strings.Contains(string(page), "`--"+name+"`") {
			t.Errorf("docs/settings.md lacks %s", name)
		}
	}
}
