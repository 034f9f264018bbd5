package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestHeadersJustUnderAndFarOverTheLimit(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--data", t.TempDir())
	for size, want := range map[int]int{63 << 10: http.StatusOK, 128 << 10: http.StatusRequestHeaderFieldsTooLarge} {
		if status, answer := p.call("GET", "/_count?q="+strings.Repeat("a", size), ""); status != want {
			t.Errorf("a request line of %d bytes: %d %.200s", size, status, answer)
		}
	}
}
