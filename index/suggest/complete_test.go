package suggest

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAFuzzyCompletionLeapsOverNoNearKey(t *testing.T) {
	words := rapid.StringOfN(rapid.SampledFrom([]rune("abcé书")), 0, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		c := completer{fuzzy: true, swaps: true, characters: rapid.Bool().Draw(t, "characters"), edits: rapid.IntRange(0, 2).Draw(t, "edits")}
		typed := []byte(words.Draw(t, "typed"))
		prefix, test := c.matcher(typed)
		var target []byte
		for _, text := range slices.Sorted(slices.Values(rapid.SliceOfN(words, 60, 60).Draw(t, "keys"))) {
			key := append(slices.Clip(prefix), text...)
			_, fresh := c.matcher(typed)
			want, near, _ := fresh(key)
			var got float32
			var ok bool
			if bytes.Compare(key, target) >= 0 {
				got, ok, target = test(key)
			}
			if got != want || ok != near {
				t.Fatalf("%q: %v, %v; want %v, %v", key, got, ok, want, near)
			}
		}
	})
}
