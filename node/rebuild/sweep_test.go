package rebuild

import (
	"slices"
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
)

func TestAnOpenScrollKeepsAReplacedIndex(t *testing.T) {
	now := time.Now()
	s := &state.State{Indices: map[string]*state.Index{"a": {Name: "a", UUID: "live"}}}
	for uuid, retired := range map[string]int64{"abandoned": 0, "recent": now.UnixMilli(), "scrolled": 1, "idle": 1} {
		s.Indices[uuid] = &state.Index{Name: uuid, UUID: uuid, StandsFor: "a", Retired: retired}
	}
	var deleted []string
	for _, d := range leavings(s, now, func() map[string]bool { return map[string]bool{"scrolled": true} }).Delete {
		deleted = append(deleted, d.UUID)
	}
	if slices.Sort(deleted); !slices.Equal(deleted, []string{"abandoned", "idle"}) {
		t.Errorf("deleted %v", deleted)
	}
}
