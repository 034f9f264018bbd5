package workload

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	reply := func(total int, hit string) []byte {
		return fmt.Appendf(nil, `{"hits":{"total":{"value":%d,"relation":"eq"},"hits":[{%s}]}}`, total, hit)
	}
	const hit = `"_id":"1","_score":2,"_source":{"a":1}`
	for _, c := range []struct {
		search Search
		ours   []byte
		want   string
	}{
		{Search{}, reply(5, hit), ""},
		{Search{}, reply(5, `"_id":"2","_score":2,"_source":{"a":7}`), ""}, // a tie, broken otherwise
		{Search{}, reply(6, hit), "hits.total"},
		{Search{Undercounted: true}, reply(6, hit), ""},
		{Search{Undercounted: true}, reply(4, hit), "hits.total"},
		{Search{}, reply(5, `"_id":"1","_score":2.1,"_source":{"a":1}`), "_score is 2.1, want 2"},
		{Search{Ignore: []string{"_score"}}, reply(5, `"_id":"1","_score":2.1,"_source":{"a":1}`), ""},
		{Search{}, reply(5, `"_id":"1","_score":2,"_source":{"a":7}`), "_source.a is 7, want 1"},
		{Search{}, reply(5, `"_id":"1","_score":2,"_source":{"a":1,"b":1}`), "keys of _source is 2, want 1"},
	} {
		err := c.search.Compare(c.ours, reply(5, hit))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.ours, err, c.want)
		}
	}
}

func TestWorkloadsNameEachSearchOnce(t *testing.T) {
	paths, _ := filepath.Glob("../../race/workloads/*.json")
	if len(paths) == 0 {
		t.Fatal("no workloads")
	}
	for _, path := range paths {
		w, err := Read(path)
		if err != nil {
			t.Fatal(path, err)
		}
		seen := map[string]bool{}
		for _, s := range w.Searches {
			if seen[s.Name] {
				t.Errorf("%s has %s twice", path, s.Name)
			}
			seen[s.Name] = true
		}
	}
}
