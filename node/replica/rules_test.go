package replica

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/translog"
	"github.com/sinan-search/sinan/internal/apierr"
)

var twoReplicas = state.Settings{state.SettingReplicas: "2"}

func (w *world) awaitDurable(n *node, seqNo int64) {
	w.Helper()
	w.until("the log to grow", func() bool { return w.copyOn(n).log.Bounds().Synced >= seqNo })
}

func (w *world) stillWaits(outcomes ...<-chan string) {
	w.Helper()
	pause(w.ctx, 100*time.Millisecond, nil)
	for _, outcome := range outcomes {
		if len(outcome) > 0 {
			w.Fatal("answered early: " + <-outcome)
		}
	}
}

func TestEntriesAreReplayedWithTheirOwnMapping(t *testing.T) {
	w := newWorld(t, 1, state.Settings{"index.refresh_interval": "-1"}, `{"dynamic":false}`)
	n := w.nodes[0]
	w.write(n, put("a", `{}`))
	n.Flush(w.ctx, w.indices(n)) // the batch that carried the mapping leaves the log
	w.write(n, put("b", `{"n":"no number"}`))
	_, err := n.cluster.UpdateMapping(w.ctx, w.indices(n)[0], func(*state.Index) ([]byte, error) { return []byte(numbers), nil })
	w.must(err)
	w.crash(n)
	w.start(n)
	w.everywhere(`v1{}|v1{"n":"no number"}`, "a", "b")
}

func TestNothingAboveTheWatermarkShows(t *testing.T) {
	w := newWorld(t, 3, nil, numbers)
	nodes := w.roles()
	resume := w.stall(nodes[1])
	created := w.writeLater(nodes[2], put("a", `{}`))
	w.awaitDurable(nodes[0], 0)
	refused := w.writeLater(nodes[0], as(Create, put("a", `{}`)))
	unchanged := w.writeLater(nodes[0], update("a", `{}`, UpdateOptions{}))
	w.expect(w.get(nodes[0], GetOptions{Refresh: true}, "a"), "-")
	w.stillWaits(created, refused, unchanged)
	resume()
	w.expect(<-created+"|"+<-refused+"|"+<-unchanged, "created s0 v1|"+conflict+"|noop s0 v1")
}

func TestOlderTermsAreRefused(t *testing.T) {
	w := newWorld(t, 3, nil, numbers)
	replica := w.roles()[1]
	c := w.copyOn(replica)
	to := address{w.id, c.placed.Assigned, 7}
	_, err := replica.handleMatch(w.ctx, matchRequest{to, translog.Terms{{Term: 0, First: -1}, {Term: 7}}})
	w.must(err)
	to.Term = 1
	b := translog.NewBuilder(translog.Header{Term: 1}, 0)
	b.Add(&translog.Entry{ID: []byte("a"), Delete: true})
	if _, err := replica.handleAppend(w.ctx, append(appendHead(appendRequest{to, -1}), b.Finish()...)); err == nil || c.log.Bounds().Last != -1 {
		t.Error("the replica took a batch of an older term")
	}
	if _, err := replica.handleMatch(w.ctx, matchRequest{to, translog.Terms{{Term: 0, First: -1}, {Term: 1}}}); err == nil {
		t.Error("the replica followed an older term")
	}
	if saved, err := readLabel(c.m.disk, c.dir); err != nil || saved.Term != 7 {
		t.Errorf("a restart would forget the term: %+v %v", saved, err)
	}
}

func TestDeadReplicaLeavesTheSetAndCatchesUpFromTheLog(t *testing.T) {
	w := newWorld(t, 3, nil, numbers)
	nodes := w.roles()
	w.write(nodes[0], put("a", `{}`))
	nodes[0].Flush(w.ctx, w.indices(nodes[0]))
	w.crash(nodes[1])
	w.write(nodes[0], as(Delete, put("a", "")))
	if set := w.shard(nodes[0]).InSync; len(set) != 1 {
		t.Fatalf("acknowledged with the set %v", set)
	}
	nodes[0].Flush(w.ctx, w.indices(nodes[0]))
	stop := w.load(nodes[2], "d")
	w.start(nodes[1])
	w.green()
	w.holdAll(stop())
	if replica := w.copyOn(w.roles()[1]); replica.counts.deleted.Load() != 1 {
		t.Error("the replica did not replay the log")
	}
}

func TestJoiningCopyCountsBeforeItIsInTheSet(t *testing.T) {
	w := newWorld(t, 3, nil, numbers)
	nodes := w.roles()
	p := w.copyOn(nodes[0]).primary.Load()
	joiner := &follower{p: p, id: "joiner", cancel: func() {}}
	p.mu.Lock()
	p.followers = append(p.followers, joiner)
	p.mu.Unlock()
	w.write(nodes[0], put("a", `{}`)) // it does not count while it is behind
	joiner.acknowledge(0, &standing{})
	outcome := w.writeLater(nodes[0], put("b", `{}`))
	w.awaitDurable(nodes[1], 1)
	w.stillWaits(outcome)
	joiner.acknowledge(1, &standing{last: 1})
	w.expect(<-outcome, "created s1 v1")
}

// One replica gets a write and the other does not, and then the primary dies.
func TestPromotionSettlesAWriteInFlightOnce(t *testing.T) {
	for behind := 1; behind <= 2; behind++ {
		t.Run(fmt.Sprint(behind), func(t *testing.T) {
			w := newWorld(t, 3, twoReplicas, numbers)
			nodes := w.roles()
			resume := w.stall(nodes[behind])
			first := w.writeLater(nodes[1], as(Create, put("a", `{}`)))
			w.awaitDurable(nodes[3-behind], 0)
			second := w.writeLater(nodes[2], as(Create, put("b", `{}`))) // not yet sent to the stalled one
			w.awaitDurable(nodes[3-behind], 1)
			w.crash(nodes[0])
			resume()
			if got := <-first + "|" + <-second; got != "created s1 v1|created s0 v1" {
				w.expect(got, "created s0 v1|created s1 v1")
			}
			w.start(nodes[0])
			w.holdAll(2)
			w.everywhere("v1{}|v1{}", "a", "b")
		})
	}
}

func TestIsolatedPrimaryShowsNothingAndIsCutBack(t *testing.T) {
	w := newWorld(t, 3, nil, numbers)
	nodes := w.roles()
	w.write(nodes[0], put("a", `{"n":1}`))
	w.cut.Store(nodes[0].cfg.Name, true)
	ctx, giveUp := context.WithCancel(w.ctx)
	abandoned := make(chan error)
	go func() {
		_, err := nodes[0].Write(ctx, w.id, []Item{put("never", `{}`)}, WriteOptions{})
		abandoned <- err
	}()
	w.awaitDurable(nodes[0], 1)
	if giveUp(); <-abandoned == nil {
		t.Fatal("an isolated primary acknowledged a write")
	}
	w.awaitShard(nodes[2], "the promotion", func(s *state.Shard) bool { return s.Term > 1 })
	w.expect(w.write(nodes[2], put("a", `{"n":2}`)), "updated s1 v2")

	ctx, cancel := context.WithTimeout(w.ctx, 100*time.Millisecond)
	defer cancel()
	if docs, err := nodes[0].Get(ctx, w.id, [][]byte{[]byte("a")}, GetOptions{}); err == nil && docs[0].Version != 2 {
		t.Fatalf("a deposed primary answered %+v", docs)
	}
	w.cut.Clear()
	w.holdAll(1)
	w.everywhere(`v2{"n":2}|-`, "a", "never")
}

func TestAnswersAndTombstonesSurvive(t *testing.T) {
	w := newWorld(t, 3, state.Settings{state.SettingReplicas: "0"}, numbers)
	n := w.roles()[0]
	request := translog.Request{Origin: 1, Number: 1, Settled: 1}
	items := []Item{as(Create, put("a", `{}`)), as(Create, put("a", `{}`))}
	const first = "created s0 v1|" + conflict
	w.expect(w.send(n, request, items...), first)
	w.write(n, as(Delete, put("a", "")))
	w.expect(w.send(n, request, items...), first)

	n.Flush(w.ctx, w.indices(n))
	w.crash(n)
	w.start(n)
	w.green()
	if w.expect(w.send(n, request, items...), first); w.copyOn(n).log.Bounds().First != 2 {
		t.Fatal("the log still has the request")
	}

	stop := w.load(n, "d") // a file copy, with writes going on
	w.must(n.cluster.UpdateSettings(w.ctx, w.indices(n)[0], state.Settings{state.SettingReplicas: "1"}, nil))
	w.green()
	count := stop()
	w.holdAll(count)
	heir := w.roles()[1]
	w.crash(n)
	w.expect(w.send(heir, request, items...), first)
	w.expect(w.write(heir, put("a", `{}`)), fmt.Sprintf("created s%d v3", count+2))

	w.send(heir, translog.Request{Origin: 1, Number: 3, Settled: 3}, put("b", `{}`))
	late := &writeRequest{To: route{Shard: w.id, Term: w.shard(heir).Term}, Request: translog.Request{Origin: 1, Number: 2, Settled: 2}}
	if _, err := heir.writeHere(w.ctx, late, []Item{put("c", `{}`)}); err == nil {
		t.Error("a request that its sender had given up was carried out")
	}
}

func TestFailoverAndFullRestartUnderLoad(t *testing.T) {
	w := newWorld(t, 3, nil, numbers)
	nodes := w.roles()
	w.write(nodes[0], put("before", `{}`))
	stopA, stopB := w.load(nodes[1], "a"), w.load(nodes[2], "b")
	w.crash(nodes[0])
	docs, err := nodes[2].Get(w.ctx, w.id, [][]byte{[]byte("before")}, GetOptions{Node: nodes[1].cluster.ID()})
	if w.must(err); !docs[0].Found {
		t.Error("a get during the failover missed a document")
	}
	w.write(nodes[2], put("after", `{}`))
	w.start(nodes[0])
	w.green()
	count := stopA() + stopB() + 2
	term := w.shard(nodes[0]).Term
	for _, n := range nodes {
		w.crash(n)
	}
	for _, n := range nodes {
		w.start(n)
	}
	if w.holdAll(count); w.shard(nodes[0]).Term <= term {
		t.Error("the restart took no new term")
	}
}

func TestDamagedCopyIsRebuilt(t *testing.T) {
	w := newWorld(t, 3, nil, numbers)
	nodes := w.roles()
	w.write(nodes[0], put("a", `{}`))
	nodes[0].Flush(w.ctx, w.indices(nodes[0]))
	for _, n := range nodes {
		w.crash(n)
	}
	w.must(os.RemoveAll(filepath.Join(nodes[0].shardDir(w.id), segmentsDir)))
	for _, n := range nodes {
		w.start(n)
	}
	w.holdAll(1)
}

func TestLastCopyIsNeverOpenedEmpty(t *testing.T) {
	for _, part := range []string{segmentsDir, logDir, historyFile, labelFile, "."} {
		t.Run(part, func(t *testing.T) {
			w := newWorld(t, 1, nil, numbers)
			n := w.nodes[0]
			w.write(n, put("a", `{}`))
			n.Flush(w.ctx, w.indices(n))
			w.crash(n)
			w.must(os.RemoveAll(filepath.Join(n.shardDir(w.id), part)))
			w.start(n)
			w.awaitShard(n, "the failure", func(s *state.Shard) bool { return s.Primary().Failures > 0 })
			_, err := n.Write(w.ctx, w.id, []Item{put("b", `{}`)}, WriteOptions{Timeout: time.Millisecond})
			if !apierr.Is(err, errUnavailable) || !strings.Contains(err.Error(), n.shardDir(w.id)) {
				t.Fatalf("want a refusal that names the folder, got %v", err)
			}
		})
	}
}
