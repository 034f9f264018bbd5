package cluster

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// An addressBook holds, for each node, the address of the latest incarnation that gossip or the state has told of.
type addressBook struct {
	mu      sync.Mutex
	entries map[string]bookEntry
}

type bookEntry struct {
	incarnation uint64
	addr        string
	alive       bool      // by gossip
	vacant      time.Time // when its port last refused a connection
}

func newAddressBook(remembered map[string]string) *addressBook {
	b := &addressBook{entries: map[string]bookEntry{}}
	for id, addr := range remembered {
		b.entries[id] = bookEntry{addr: addr}
	}
	return b
}

func (b *addressBook) learn(node string, incarnation uint64, addr string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if incarnation > b.entries[node].incarnation {
		b.entries[node] = bookEntry{incarnation: incarnation, addr: addr}
	}
}

// setAlive records gossip's word, and reports whether it was about the latest incarnation.
func (b *addressBook) setAlive(node string, incarnation uint64, addr string, alive bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if incarnation < b.entries[node].incarnation {
		return false
	}
	b.entries[node] = bookEntry{incarnation: incarnation, addr: addr, alive: alive}
	return true
}

func (b *addressBook) noteVacant(node string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.entries[node]
	e.vacant = time.Now()
	b.entries[node] = e
}

func (b *addressBook) entry(node string) bookEntry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.entries[node]
}

func (b *addressBook) resolve(node string) string   { return b.entry(node).addr }
func (b *addressBook) alive(node string) bool       { return b.entry(node).alive }
func (b *addressBook) vacant(node string) time.Time { return b.entry(node).vacant }

// living returns the nodes that gossip takes to be alive, this one too, in order of id.
func (b *addressBook) living() (nodes []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, e := range b.entries {
		if e.alive {
			nodes = append(nodes, id)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// anyAlive returns a random living node other than self, or "".
func (b *addressBook) anyAlive(self string) string {
	nodes := slices.DeleteFunc(b.living(), func(id string) bool { return id == self })
	if len(nodes) == 0 {
		return ""
	}
	return nodes[rand.IntN(len(nodes))]
}
