package simulation

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/faults"
	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/node/settings"
)

// A fault does something to a victim. It lasts until the world is healed.
type fault struct {
	name  string
	begin func(w *world, victim *machine)
}

var cut = faults.Link{Cut: true}

var diskFaults = []fault{
	{"power cut", func(w *world, m *machine) { w.crashMidway(true, m) }},
	{"power cut of all", func(w *world, _ *machine) { w.crash(true, w.machines...) }},
	{"kill", func(w *world, m *machine) { w.crashMidway(false, m) }},
	{"kill, then power cut", func(w *world, m *machine) {
		w.crashMidway(false, m)
		w.start(m)
		w.sleep(0, 1500*time.Millisecond)
		w.crashMidway(true, m)
	}},
	{"orderly stop", (*world).stop},
	{"full disk", func(_ *world, m *machine) { m.disk.Set(faults.Trouble{Full: true}) }},
	{"failing calls", func(w *world, m *machine) { m.disk.Set(faults.Trouble{FailCalls: pick(w.random, 0.02, 0.1, 1)}) }},
	{"failing fsyncs", func(w *world, m *machine) { m.disk.Set(faults.Trouble{FailSyncs: pick(w.random, 0.05, 0.3, 1)}) }},
	{"failing fsyncs of all", func(w *world, _ *machine) {
		for _, m := range w.machines {
			m.disk.Set(faults.Trouble{FailSyncs: 0.1})
		}
	}},
	{"stalled disk", func(w *world, m *machine) { m.disk.StallAfter(w.random.IntN(20)) }},
}

var networkFaults = []fault{
	{"isolation", func(w *world, m *machine) { w.setLinks(m, cut, cut) }},
	{"mute", func(w *world, m *machine) { w.setLinks(m, cut, faults.Link{}) }},
	{"deaf", func(w *world, m *machine) { w.setLinks(m, faults.Link{}, cut) }},
	{"taken for dead", func(w *world, m *machine) { w.setLinks(m, faults.Link{Refuse: true}, faults.Link{Refuse: true}) }},
	{"refused by the master", func(w *world, m *machine) { w.setLinkToMaster(m, faults.Link{Refuse: true}) }},
	{"cut from the master", (*world).cutFromMaster},
	{"deposed unawares", (*world).depose},
	{"deposed unawares", (*world).depose},
	{"one direction cut", func(w *world, m *machine) { w.net.Set(m.number, w.other(m).number, cut) }},
	{"delay", func(w *world, m *machine) {
		slow := faults.Link{Delay: pick(w.random, 30*time.Millisecond, 300*time.Millisecond, 1500*time.Millisecond)}
		w.setLinks(m, slow, slow)
	}},
	{"loss", func(w *world, m *machine) {
		lossy := faults.Link{Delay: 5 * time.Millisecond, Loss: pick(w.random, 0.02, 0.1, 0.3)}
		w.setLinks(m, lossy, lossy)
	}},
}

// changes are what an operator does, in the midst of the faults.
var changes = []fault{
	{"replicas changed", func(w *world, m *machine) {
		set := state.Settings{"index.number_of_replicas": strconv.Itoa(pick(w.random, w.replicas...))}
		w.ask(m, func(r *run) error {
			_, err := r.PutSettings(r.ctx, theIndex, settings.Change{Set: set}, node.SettingsOptions{}, briefly)
			return err
		})
	}},
	{"drained", func(w *world, m *machine) {
		w.configure(m, state.SettingsChange{Set: state.Settings{drainSetting: m.String()}})
	}},
}

const drainSetting = "cluster.routing.allocation.exclude._name"

func (w *world) configure(m *machine, change state.SettingsChange) {
	w.ask(m, func(r *run) error {
		_, err := r.Configure(r.ctx, state.Configure{Persistent: change}, briefly)
		return err
	})
}

var briefly = node.Timeouts{Master: time.Second, Nodes: time.Millisecond}

// ask makes a change through a machine, if it can.
func (w *world) ask(m *machine, change func(*run) error) {
	if r := m.run.Load(); r != nil {
		w.note("the change ended with %v", change(r))
	}
}

// loseData empties a node's disk, or flips a bit in one of its shards' files, while another node has every write.
func (w *world) loseData() {
	w.sleep(500*time.Millisecond, 1500*time.Millisecond)
	if len(w.machines) == 1 {
		return
	}
	m := w.victim()
	w.awaitGreen()
	w.crash(false, m)
	var files []string
	for _, pattern := range []string{"*/*/*", "*/*/*/*"} {
		found, _ := filepath.Glob(filepath.Join(m.disk.Dir(), "indices", pattern))
		files = append(files, slices.DeleteFunc(found, func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || info.IsDir() || info.Size() == 0
		})...)
	}
	what := "disk emptied"
	if w.random.IntN(3) == 0 || len(files) == 0 {
		m.disk = w.newDisk()
	} else {
		path := pick(w.random, files...)
		data, err := os.ReadFile(path)
		w.must(err)
		at, bit := w.random.IntN(len(data)), w.random.IntN(8)
		data[at] ^= 1 << bit
		w.must(os.WriteFile(path, data, 0o600))
		w.note("bit %d of byte %d of %s", bit, at, path)
		what = "bit flipped"
	}
	w.note("%s: %s", what, m)
	w.sum.add(what)
	w.heal()
	w.awaitGreen()
}

// round lets one or two faults overlap, for less or for more time than a failover takes. Most rounds end by healing,
// and none waits for the cluster to recover.
func (w *world) round() {
	for range pick(w.random, 1, 1, 2) {
		kinds := pick(w.random, diskFaults, diskFaults, diskFaults, networkFaults, networkFaults, networkFaults, changes)
		if len(w.machines) == 1 {
			kinds = diskFaults
		}
		f, victim := pick(w.random, kinds...), w.victim()
		w.note("%s: %s", f.name, victim)
		w.sum.add(f.name)
		f.begin(w, victim)
		w.sleep(0, 500*time.Millisecond)
	}
	if long := w.random.IntN(2) == 0; long && len(w.machines) > 1 {
		w.sleep(2500*time.Millisecond, 4*time.Second)
	}
	if w.random.IntN(5) > 0 {
		w.heal()
		w.sleep(0, 1500*time.Millisecond)
	}
}

// crashMidway crashes a machine just before one of its next few calls to the disk.
func (w *world) crashMidway(powerCut bool, m *machine) {
	select {
	case <-m.disk.StallAfter(w.random.IntN(30)):
		w.sleep(0, 20*time.Millisecond)
	case <-time.After(500 * time.Millisecond):
	}
	w.crash(powerCut, m)
}

func (w *world) setLinks(m *machine, out, in faults.Link) {
	for _, other := range w.machines {
		if other != m {
			w.net.Set(m.number, other.number, out)
			w.net.Set(other.number, m.number, in)
		}
	}
}

// depose leaves a primary talking to the other copies while the master replaces it, and for a while after.
func (w *world) depose(m *machine) {
	if primary := w.holder(primaryOf(0)); primary != nil {
		m = primary
	}
	w.cutFromMaster(m)
	for began := time.Now(); w.holder(primaryOf(0)) == m && time.Since(began) < 4*time.Second; {
		time.Sleep(50 * time.Millisecond)
	}
	time.Sleep(500 * time.Millisecond)
}

func (w *world) cutFromMaster(m *machine) { w.setLinkToMaster(m, cut) }

func (w *world) setLinkToMaster(m *machine, l faults.Link) {
	other := w.other(m)
	if master := w.holder(theMaster); master != nil && master != m {
		other = master
	}
	w.net.Set(m.number, other.number, l)
	w.net.Set(other.number, m.number, l)
}

func (w *world) other(m *machine) *machine {
	return w.machines[(m.number+1+w.random.IntN(len(w.machines)-1))%len(w.machines)]
}

// victim picks a primary half the time, and otherwise the master or any node.
func (w *world) victim() *machine {
	anyone := pick(w.random, w.machines...)
	return cmp.Or(pick(w.random, w.holder(primaryOf(0)), w.holder(primaryOf(1)), w.holder(theMaster), anyone), anyone)
}

func theMaster(s *state.State) string { return s.Master }

func primaryOf(shard int) func(*state.State) string {
	return func(s *state.State) string {
		if x := s.Indices[indexName]; x != nil {
			return x.Shards[shard%len(x.Shards)].Primary().Node
		}
		return ""
	}
}

// holder returns the running machine that has a role in the newest state, or nil.
func (w *world) holder(role func(*state.State) string) *machine {
	newest, byID := new(state.State), map[string]*machine{}
	for _, m := range w.machines {
		if r := m.run.Load(); r != nil {
			if byID[r.Self().ID] = m; r.State().Version > newest.Version {
				newest = r.State()
			}
		}
	}
	return byID[role(newest)]
}
