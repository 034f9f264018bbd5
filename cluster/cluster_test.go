package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
)

// A testNet lets a test cut nodes off: their TCP bytes vanish, as behind a firewall.
type testNet struct {
	t   *testing.T
	ctx context.Context
	cut sync.Map // transport address
	// refused holds the pairs of addresses from the first of which the second's port seems vacant.
	refused sync.Map
}

type member struct {
	*Cluster
	cfg Config
}

func newNet(t *testing.T) *testNet {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	return &testNet{t: t, ctx: ctx}
}

type cuttable struct {
	net.Conn
	cut func() bool
}

func (c cuttable) Write(p []byte) (int, error) {
	if c.cut() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (n *testNet) start(cfg Config) member {
	n.t.Helper()
	if cfg.DataDir == "" {
		cfg.DataDir = n.t.TempDir()
	}
	if cfg.Transport == "" {
		cfg.Transport = "127.0.0.1:0"
	}
	if testing.Verbose() {
		cfg.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil)).With("test", n.t.Name(), "on", cfg.Name)
	}
	var own atomic.Value
	own.Store("")
	cfg.Dial = func(ctx context.Context, addr string) (net.Conn, error) {
		if _, ok := n.refused.Load([2]any{own.Load(), addr}); ok {
			return nil, syscall.ECONNREFUSED
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		return cuttable{conn, func() bool {
			_, from := n.cut.Load(own.Load())
			_, to := n.cut.Load(addr)
			return from || to
		}}, err
	}
	c, err := Start(cfg)
	n.must(err)
	own.Store(c.Self().Transport)
	n.t.Cleanup(func() { n.must(c.Close()) })
	return member{c, cfg}
}

func (n *testNet) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *testNet) await(m member, what string, ok func(*state.State) bool) *state.State {
	n.t.Helper()
	s, err := m.Wait(n.ctx, ok)
	if err != nil {
		n.t.Fatalf("%s waited in vain for %s: %+v", m.Self().Name, what, s)
	}
	return s
}

// poll waits for something that no channel announces.
func (n *testNet) poll(what string, ok func() bool) {
	n.t.Helper()
	for !ok() {
		if pause(n.ctx, 5*time.Millisecond); n.ctx.Err() != nil {
			n.t.Fatal("waited in vain for " + what)
		}
	}
}

func (n *testNet) formed(members ...member) {
	n.t.Helper()
	for _, m := range members {
		n.await(m, "the others", func(s *state.State) bool { return s.Master != "" && len(s.PresentNodes()) == len(members) })
	}
}

// three returns a cluster of three, its master first.
func (n *testNet) three() []member {
	all := []member{n.start(Config{Name: "a", BootstrapExpect: 3})}
	for _, name := range []string{"b", "c"} {
		all = append(all, n.start(Config{Name: name, BootstrapExpect: 3, Seeds: []string{all[0].Self().Transport}}))
	}
	n.formed(all...)
	master := n.await(all[0], "a master", func(s *state.State) bool { return s.Master != "" }).Master
	i := slices.IndexFunc(all, func(m member) bool { return m.ID() == master })
	all[0], all[i] = all[i], all[0]
	return all
}

// green plays the part of the shards until every copy has started.
func (n *testNet) green(m member) *state.State {
	n.t.Helper()
	return n.await(m, "green", func(s *state.State) bool {
		for _, x := range s.Indices {
			for number, shard := range x.Shards {
				for _, c := range shard.Copies {
					if c.State == state.Initializing && c.Primary {
						_ = m.StartCopy(n.ctx, x.ShardID(number), c)
					} else if c.State == state.Initializing {
						_ = m.AddInSync(n.ctx, state.SetChange{Shard: x.ShardID(number), Term: shard.Term, Version: shard.InSyncVersion, Copy: c.ID})
					}
				}
			}
		}
		return s.Health().Status == state.Green
	})
}

func (n *testNet) create(m member, name, shards string) *state.Index {
	n.t.Helper()
	_, err := m.CreateIndex(n.ctx, name, state.Settings{state.SettingShards: shards}, []byte("{}"))
	n.must(err)
	return n.green(m).Indices[name]
}

func TestSingleNodeKeepsItsStateAndTakesANewTerm(t *testing.T) {
	n := newNet(t)
	first := n.start(Config{Name: "a"})
	if first.State().Master != first.ID() {
		t.Fatal("Start returned before the node was master")
	}
	before := n.create(first, "books", "2")
	n.must(first.raft.node.Snapshot().Error())
	n.create(first, "after-snapshot", "1")
	if _, err := first.CreateIndex(n.ctx, "books", nil, nil); !apierr.Is(err, "resource_already_exists_exception") {
		t.Fatal(err)
	}
	if _, err := Start(first.cfg); err == nil || !strings.Contains(err.Error(), "another Sinan node is running") {
		t.Fatal(err)
	}
	n.must(first.Close())

	second := n.start(first.cfg)
	s := second.State()
	shard, was := s.Indices["books"].Shards[1], before.Shards[1]
	if second.ID() != first.ID() || len(s.Indices) != 2 || s.Health().Status != state.Red ||
		shard.Term != was.Term+1 || shard.Primary().ID != was.Primary().ID || shard.Primary().State != state.Initializing {
		t.Fatalf("%+v\n%+v", s, shard)
	}
	n.green(second)
}

func TestOthersJoinASingleNode(t *testing.T) {
	n := newNet(t)
	a := n.start(Config{Name: "a"})
	n.create(a, "books", "1")
	_, port, _ := net.SplitHostPort(a.Self().Transport)
	b := n.start(Config{Name: "b", Seeds: []string{"localhost:" + port}})
	n.formed(a, b)
	if x := n.green(b).Indices["books"]; x.Replicas() != 1 || len(a.Voters()) != 1 {
		t.Fatal(x.Replicas(), a.Voters())
	}
	c := n.start(Config{Name: "c", Seeds: []string{b.Self().Transport}, BootstrapExpect: 1})
	n.formed(a, b, c)
	n.poll("three voters", func() bool { return len(c.Voters()) == 3 })
}

func TestJoiningOverASlowLink(t *testing.T) {
	n := newNet(t)
	first := n.start(Config{Name: "a"})
	n.formed(first)
	second, err := Start(Config{
		Name: "b", DataDir: t.TempDir(), Transport: "127.0.0.1:0", Seeds: []string{first.Self().Transport},
		Dial: func(ctx context.Context, addr string) (net.Conn, error) {
			pause(ctx, 2*renewInterval)
			return new(net.Dialer).DialContext(ctx, "tcp", addr)
		},
	})
	n.must(err)
	t.Cleanup(func() { n.must(second.Close()) })
	n.formed(first, member{Cluster: second})
}

func TestConcurrentMappingUpdatesAllLand(t *testing.T) {
	n := newNet(t)
	all := n.three()
	x := n.create(all[1], "books", "1")
	var wg sync.WaitGroup
	for i := range 9 {
		wg.Go(func() {
			m, mark := all[i%3], fmt.Sprint(i)
			_, err := m.Wait(n.ctx, func(s *state.State) bool { return s.Indices["books"] != nil })
			got, updateErr := m.UpdateMapping(n.ctx, x, func(x *state.Index) ([]byte, error) {
				if strings.Contains(string(x.Mapping), mark) {
					return x.Mapping, nil
				}
				return []byte(string(x.Mapping) + mark), nil
			})
			if err = errors.Join(err, updateErr, m.AwaitAll(n.ctx)); err != nil || !strings.Contains(string(got.Mapping), mark) {
				t.Error(got, err)
			}
		})
	}
	wg.Wait()
	for _, m := range all {
		if x := m.State().Indices["books"]; len(x.Mapping) != 11 || x.MappingVersion != 10 {
			t.Fatalf("%s, version %d", x.Mapping, x.MappingVersion)
		}
	}
}

func TestNoPromotionWhileTheLeaseHolds(t *testing.T) {
	for victim, name := range []string{"master", "follower"} {
		t.Run(name, func(t *testing.T) {
			n := newNet(t)
			all := n.three()
			old, witness := all[victim], all[2]
			x := n.create(witness, "books", "3")
			number := slices.IndexFunc(x.Shards, func(s *state.Shard) bool { return s.Primary().Node == old.ID() })
			was := x.Shards[number]
			n.poll("a lease", old.HasLease)
			n.cut.Store(old.Self().Transport, true)
			began := time.Now()
			n.await(witness, "a promotion", func(s *state.State) bool { return s.Indices["books"].Shards[number].Term > was.Term })
			if old.HasLease() {
				t.Fatal("the deposed primary's node still holds its lease")
			}
			t.Log("promoted after", time.Since(began))
			if s := n.await(old, "isolation", func(s *state.State) bool { return s.Master == "" }); s.Health().Status != state.Red {
				t.Fatal("stale health")
			}

			n.cut.Clear()
			n.poll("a lease", old.HasLease)
			if old.State().Indices["books"].Shards[number].Term == was.Term {
				t.Fatal("the lease came before the news of the promotion")
			}
			err := old.RemoveInSync(n.ctx, state.SetChange{Shard: x.ShardID(number), Term: was.Term, Version: was.InSyncVersion, Copy: was.Copies[1].ID}, "")
			if !apierr.Is(err, state.ErrStaleTerm) {
				t.Fatal(err)
			}
			if n.green(old).Indices["books"].Shards[number].On(old.ID()) == nil {
				t.Fatal("the node did not get its copy back")
			}
		})
	}
}

func TestDroppingReplicasKeepsTheLiveCopyOfAJustLostPrimary(t *testing.T) {
	n := newNet(t)
	all := n.three()
	master, lost := all[0], all[1]
	x := n.create(master, "books", "3")
	n.cut.Store(lost.Self().Transport, true)
	n.must(master.UpdateSettings(n.ctx, x, state.Settings{state.SettingReplicas: "0"}, nil))
	for number, shard := range master.State().Indices["books"].Shards {
		if shard.Primary().Node == lost.ID() || !x.Shards[number].IsInSync(shard.Primary().ID) {
			t.Errorf("shard %d kept %+v", number, shard.Copies)
		}
	}
	n.cut.Clear()
}

func TestUpdatesOutliveTheMasterAndNodesChangeAddress(t *testing.T) {
	n := newNet(t)
	all := n.three()
	n.must(all[0].Close())
	_, err := all[1].CreateIndex(n.ctx, "books", nil, nil)
	n.must(err)
	all[0].cfg.Seeds = []string{all[1].Self().Transport}
	back := n.start(all[0].cfg) // on another port
	n.formed(back, all[1], all[2])
	if s := back.State(); s.Indices["books"] == nil || len(s.Nodes) != 3 || s.Nodes[all[0].ID()].Transport != back.Self().Transport {
		t.Fatalf("%+v", s)
	}
}

func TestRestartedNodeShowsNothingUntilItHasJoined(t *testing.T) {
	n := newNet(t)
	all := n.three()
	n.create(all[0], "books", "1")
	n.must(all[0].raft.node.Snapshot().Error())
	for _, m := range all {
		n.must(m.Close())
	}
	all[0].cfg.Seeds = nil
	a := n.start(all[0].cfg)
	if s := a.State(); s.Version != 0 || len(s.Indices) != 0 || a.HasLease() || a.raft.fsm.state().Indices["books"] == nil {
		t.Fatalf("%+v", s)
	}
	all[1].cfg.Seeds = []string{a.Self().Transport}
	b := n.start(all[1].cfg)
	n.formed(a, b)
	if b.State().Indices["books"] == nil {
		t.Fatal("the index is lost")
	}
}

func TestWipedNodeIsANewMember(t *testing.T) {
	n := newNet(t)
	all := n.three()
	n.create(all[0], "books", "3")
	n.must(all[2].Close())
	wiped := n.start(Config{Name: all[2].cfg.Name, BootstrapExpect: 3, Seeds: []string{all[0].Self().Transport}})
	n.await(wiped, "the old self to be forgotten", func(s *state.State) bool { return s.Version > 0 && s.Nodes[all[2].ID()] == nil })
	n.green(wiped)
	if voters := all[0].Voters(); len(voters) != 3 || !slices.Contains(voters, wiped.ID()) || wiped.State().Nodes[wiped.ID()].Ordinal != 4 {
		t.Fatal(voters)
	}
}

func TestLeavingMasterHandsOver(t *testing.T) {
	n := newNet(t)
	all := n.three()
	n.create(all[0], "books", "3")
	all[0].Leave(n.ctx)
	if all[0].HasLease() {
		t.Fatal("the lease outlived Leave")
	}
	n.formed(all[1], all[2]) // though the node is still running
	if s := all[1].State(); s.Master == all[0].ID() || s.Health().ActivePrimaries != 3 {
		t.Fatalf("%+v", s)
	}
}

func TestUpdateWithoutAMasterHasAnUnknownOutcome(t *testing.T) {
	n := newNet(t)
	lonely := n.start(Config{BootstrapExpect: 2})
	ctx, cancel := context.WithTimeout(n.ctx, 50*time.Millisecond)
	defer cancel()
	if _, err := lonely.CreateIndex(ctx, "books", nil, nil); !apierr.Is(err, ErrNoMaster) {
		t.Fatal(err)
	}
}

func TestOnlyVoterPassesItsVoteOn(t *testing.T) {
	n := newNet(t)
	a := n.start(Config{Name: "a"})
	b := n.start(Config{Name: "b", Seeds: []string{a.Self().Transport}})
	n.formed(a, b)
	n.create(a, "books", "2")
	a.Leave(n.ctx)
	n.must(a.Close())
	n.formed(b)
	_, err := b.CreateIndex(n.ctx, "more", nil, nil)
	n.must(err)
}

func TestDrainedNodeIsForgottenWhenItStops(t *testing.T) {
	n := newNet(t)
	all := n.three()
	drain := state.SettingsChange{Set: state.Settings{"cluster.routing.allocation.exclude._name": all[0].Self().Name}}
	n.must(all[2].Configure(n.ctx, state.Configure{Persistent: drain}))
	all[0].Leave(n.ctx)
	n.must(all[0].Close())
	n.await(all[1], "two members", func(s *state.State) bool { return len(s.Nodes) == 2 })
	n.poll("one voter", func() bool { return len(all[1].Voters()) == 1 })
}

func TestRescueAfterLosingTheMajority(t *testing.T) {
	n := newNet(t)
	all := n.three()
	n.create(all[0], "books", "3")
	n.must(all[0].AwaitAll(n.ctx))
	if _, err := OpenSurvivor(all[0].cfg.DataDir); err == nil {
		t.Fatal("a running node's folder was opened")
	}
	for _, m := range all {
		n.must(m.Close())
	}
	first, err := OpenSurvivor(all[0].cfg.DataDir)
	n.must(err)
	id, err := first.Found()
	n.must(errors.Join(err, first.Close()))
	second, err := OpenSurvivor(all[1].cfg.DataDir)
	n.must(err)
	if second.Index == 0 || second.Join(second.Cluster) == nil {
		t.Fatalf("%+v", second)
	}
	n.must(errors.Join(second.Join(id), second.Close()))

	a := n.start(all[0].cfg)
	all[1].cfg.Seeds, all[2].cfg.Seeds = []string{a.Self().Transport}, []string{a.Self().Transport}
	b, stranger := n.start(all[1].cfg), n.start(all[2].cfg)
	n.formed(a, b)
	if s := b.State(); s.ClusterID != id || s.Health().Initializing < 3 || b.ID() != all[1].ID() || stranger.State().Version != 0 {
		t.Fatalf("%+v", s)
	}
}

func TestLeavingMasterPassesOverADeadVoter(t *testing.T) {
	n := newNet(t)
	all := n.three()
	heirs := slices.SortedFunc(slices.Values(all[1:]), func(a, b member) int { return strings.Compare(a.cfg.Name, b.cfg.Name) })
	n.must(heirs[0].Close())
	n.must(all[0].abdicate(n.ctx, all[0].State()))
	n.await(heirs[1], "the mastership", func(s *state.State) bool { return s.Master == heirs[1].ID() })
}
