package main

import (
	"fmt"
	"strings"
	"testing"
)

// The index phrases of a stored archive is large enough to be coded with a phrasebook. Its documents never change.
const phraseCount = 1500

func phraseSource(n int) string {
	if n%500 == 250 { // one that s2 keeps, among the others
		return fmt.Sprintf(`{"n":%d,"text":"%s"}`, n, strings.Repeat(string(rune(0x4e00+n)), 3000))
	}
	words := []string{"司南", "指南针", "a spoon ", "on a bronze plate ", "points south ", "whichever way the chariot turns, ", "磁石", "é"}
	var text strings.Builder
	for x := uint32(n); text.Len() < 900; {
		x = x*1664525 + 1013904223
		text.WriteString(words[x>>29])
	}
	return fmt.Sprintf(`{"n":%d,"text":"%s"}`, n, text.String())
}

// writePhrases leaves one merged segment, and a small one that a forced merge can join to it.
func (p process) writePhrases() {
	p.expect("PUT", "/phrases", `{"mappings":{"dynamic":false,"properties":{"n":{"type":"integer"}}}}`, "true")
	for _, part := range [][2]int{{0, phraseCount - 2}, {phraseCount - 2, phraseCount - 1}, {phraseCount - 1, phraseCount}} {
		p.expect("POST", "/phrases/_forcemerge?max_num_segments=1", "", `"failed":0`)
		var bulk strings.Builder
		for n := part[0]; n < part[1]; n++ {
			fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", n, phraseSource(n))
		}
		p.expect("POST", "/phrases/_bulk?refresh&filter_path=errors", bulk.String(), `"errors":false`)
	}
}

func (p process) readPhrases() {
	p.t.Helper()
	rest := p.expect("GET", "/phrases/_search?size=10000&sort=n", "", "")
	for n := range phraseCount {
		var found bool
		if _, rest, found = strings.Cut(rest, `"_source":`+phraseSource(n)); !found {
			p.t.Fatalf("document %d of phrases is not as it was written", n)
		}
	}
}

// expectPhrasebook looks for the phrases that every book starts with.
func expectPhrasebook(t *testing.T, dir string) {
	var singles [256]byte
	for i := range singles {
		singles[i] = byte(i)
	}
	for _, content := range contents(t, dir) {
		if strings.Contains(content, string(singles[:])) {
			return
		}
	}
	t.Fatalf("%s has no phrasebook", dir)
}
