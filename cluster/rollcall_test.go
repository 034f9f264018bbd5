package cluster

import (
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
)

func TestWhenASilentNodeIsExpelled(t *testing.T) {
	node := state.Node{ID: "n", Incarnation: 2, Present: true, Joined: 7}
	s := &state.State{Nodes: map[string]*state.Node{"n": &node, "self": {ID: "self", Present: true}}}
	current := func() *state.State { return s }
	for name, c := range map[string]struct {
		predecessor string
		alive       bool
		wiped       bool
		refused     time.Duration // after it was heard
		stalled     time.Duration
		want        time.Duration
	}{
		"gossip still hears it":   {alive: true, want: awayAfter},
		"gossip says it is dead":  {want: outwait},
		"it was the master":       {alive: true, predecessor: "n", want: outwait},
		"a new node has its name": {alive: true, wiped: true, want: outwait},
		"its port refuses":        {alive: true, refused: time.Millisecond, want: outwaitFirm},
		"it was heard after that": {alive: true, refused: -time.Millisecond, want: awayAfter},
		"the master was frozen":   {alive: true, stalled: time.Minute, want: time.Minute - tickInterval + awayAfter},
	} {
		s.Nodes["self"].FirstJoined = map[bool]uint64{true: 8}[c.wiped]
		r := newRollCall(&grant{master: c.predecessor})
		elapsed := c.stalled
		r.lastCall = r.since
		r.now = func() time.Time { return r.since.Add(elapsed) }
		signs := func(string) bookEntry { return bookEntry{alive: c.alive, vacant: r.since.Add(c.refused)} }
		for absent, next := r.expel(s, "self", signs); len(absent) == 0; absent, next = r.expel(s, "self", signs) {
			elapsed += next
		}
		if elapsed != c.want {
			t.Errorf("%s: expelled after %v, want %v", name, elapsed, c.want)
		}
		if joined, _ := r.hear(current, node); joined != 0 {
			t.Errorf("%s: got a lease while being expelled", name)
		}
	}

	r := newRollCall(nil)
	if joined, err := r.hear(current, node); joined != 7 || err != nil {
		t.Error(joined, err)
	}
	if _, err := r.hear(current, state.Node{ID: "n", Incarnation: 1}); err == nil {
		t.Error("an earlier incarnation was heard")
	}
	r.depart(node)
	if _, err := r.hear(current, node); err == nil {
		t.Error("a request that was overtaken by the goodbye was heard")
	}
}
