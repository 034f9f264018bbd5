package ratelimit

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/internal/jsonx"
)

var algorithms = []string{tokenBucket, leakyBucket, fixedWindow, slidingWindow}

// A world is some rules, and a clock that starts at a whole second.
type world struct {
	now   time.Time
	state *state.State
}

func newWorld(t testing.TB, rules ...string) *world {
	t.Helper()
	stored := map[string]string{}
	for i, text := range rules {
		v, _ := jsonx.Parse([]byte(text))
		r, err := Parse(v)
		if err != nil {
			t.Fatal(err)
		}
		puts, _ := Put(new(state.State), fmt.Sprint("r", i), r)
		stored[puts[0].Name] = puts[0].Value
	}
	return &world{time.Unix(1_800_000_000, 0), &state.State{Version: 1, Tables: map[state.Kind]*state.Table{Kind: {Records: stored}}}}
}

func (w *world) node() *Limiter       { return New(func() time.Time { return w.now }) }
func (w *world) pass(d time.Duration) { w.now = w.now.Add(d) }

func (w *world) write(l *Limiter, who caller.Caller, parts ...Part) (time.Duration, *apierr.Error) {
	b := l.Bill(caller.With(context.Background(), who), w.state, Write)
	if b == nil {
		return 0, nil
	}
	b.Add(0, parts...)
	return b.try(false)
}

var alice = caller.Caller{User: "alice"}

// drain returns how many requests are admitted at once, and the wait that the next is told.
func (w *world) drain(l *Limiter, who caller.Caller) (admitted int, wait time.Duration) {
	for ; admitted < 1000; admitted++ {
		if wait, refusal := w.write(l, who); refusal != nil {
			return admitted, wait
		}
	}
	return admitted, 0
}

func TestAlgorithms(t *testing.T) {
	const ms = time.Millisecond
	type step struct {
		after    time.Duration
		admitted int
		wait     time.Duration
	}
	for rule, steps := range map[string][]step{
		`{"rate":10,"burst":20}`:                           {{0, 20, 100 * ms}, {250 * ms, 2, 50 * ms}, {time.Hour, 20, 100 * ms}, {-time.Minute, 0, 100 * ms}},
		`{"rate":10,"burst":3,"algorithm":"leaky_bucket"}`: {{0, 4, 100 * ms}, {200 * ms, 2, 100 * ms}},
		`{"rate":10,"algorithm":"fixed_window"}`:           {{900 * ms, 10, 100 * ms}, {100 * ms, 10, 1000 * ms}, {time.Hour + 999*ms, 10, ms}},
		`{"rate":10,"period":"32s","algorithm":"sliding_window"}`: {
			{31 * time.Second, 10, 33 * time.Second}, {2 * time.Second, 0, 31 * time.Second}, {31 * time.Second, 10, 33 * time.Second},
		},
	} {
		w := newWorld(t, rule)
		l := w.node()
		for i, s := range steps {
			w.pass(s.after)
			if admitted, wait := w.drain(l, alice); admitted != s.admitted || wait != s.wait {
				t.Errorf("%s, step %d: admitted %d and then a wait of %v, want %+v", rule, i, admitted, wait, s)
			}
		}
	}
}

func TestALeakyBucketReleasesEvenly(t *testing.T) {
	w := newWorld(t, `{"rate":10,"algorithm":"leaky_bucket"}`)
	l := w.node()
	for i := range 11 {
		if delay, refusal := w.write(l, alice); refusal != nil || delay != time.Duration(i)*100*time.Millisecond {
			t.Errorf("request %d is held for %v, %v", i, delay, refusal)
		}
	}
}

func TestNoPeriodOfASlidingWindowHoldsTooMuchAndEveryWaitIsEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, algorithm := range algorithms {
		w := newWorld(t, `{"rate":20,"unit":"documents","algorithm":"`+algorithm+`"}`)
		l := w.node()
		var times []time.Time
		for range 3000 {
			w.pass(time.Duration(random.ExpFloat64() * float64(100*time.Millisecond)))
			part := Part{Index: "a", Documents: 1 + random.IntN(20)}
			if wait, refusal := w.write(l, alice, part); refusal != nil {
				w.pass(wait)
				if _, refusal = w.write(l, alice, part); refusal != nil {
					t.Fatalf("%s: after the wait of %v: %v", algorithm, wait, refusal)
				}
			}
			times = append(times, slices.Repeat([]time.Time{w.now}, part.Documents)...)
		}
		for i := 20; algorithm == slidingWindow && i < len(times); i++ {
			if span := times[i].Sub(times[i-20]); span < time.Second {
				t.Fatalf("21 documents in %v", span)
			}
		}
	}
}

func TestNodesKeepOneRateHoweverTheLoadIsSpread(t *testing.T) {
	spreads := map[string]func(i int) int{
		"one": func(int) int { return 0 }, "all": func(i int) int { return i % 5 }, "moving": func(i int) int { return i / 700 % 5 },
	}
	for _, algorithm := range algorithms {
		for name, spread := range spreads {
			w := newWorld(t, `{"rate":200,"algorithm":"`+algorithm+`"}`)
			nodes := []*Limiter{w.node(), w.node(), w.node(), w.node(), w.node()}
			admitted := 0
			for i := range 2000 * 60 {
				w.pass(time.Second / 2000)
				if _, refusal := w.write(nodes[spread(i)], alice); refusal == nil {
					admitted++
				}
				if from := i / 40 % 5; i%40 == 0 { // each node tells the others every 100 ms
					spent := nodes[from].untold()
					for to := 1; to < 5; to++ {
						nodes[(from+to)%5].hear(w.state, spent)
					}
				}
			}
			if rate := float64(admitted) / 60; math.Abs(rate-200) > 10 {
				t.Errorf("%s to %s: %.1f a second", algorithm, name, rate)
			}
		}
	}
}

func TestARefusalChargesNoRule(t *testing.T) {
	w := newWorld(t, `{"rate":5}`, `{"rate":1,"match":{"indices":["b*"]}}`)
	l := w.node()
	for i := range 4 {
		if _, refusal := w.write(l, alice, Part{Index: "a"}, Part{Index: "b1"}, Part{Index: "b2"}); (refusal != nil) != (i > 0) || i > 0 && refusal.Meta["rule"] != "r1" {
			t.Errorf("request %d: %v", i, refusal)
		}
	}
	if admitted, _ := w.drain(l, alice); admitted != 4 {
		t.Errorf("%d were left of the other rule", admitted)
	}
}

func TestWhoIsCounted(t *testing.T) {
	from := func(address string) caller.Caller { return caller.Caller{Address: netip.MustParseAddr(address)} }
	for _, c := range []struct {
		rule    string
		callers []caller.Caller
		want    []int
	}{
		{`"per":"user"`, []caller.Caller{alice, {User: "bob"}, alice, {}}, []int{2, 2, 0, 1000}},
		{`"match":{"users":["a*"]}`, []caller.Caller{alice, {User: "anne"}, {User: "bob"}}, []int{2, 0, 1000}},
		{`"match":{"addresses":["10.0.0.0/8"]}`, []caller.Caller{from("10.1.1.1"), from("10.2.2.2"), from("11.0.0.1")}, []int{2, 0, 1000}},
		{`"per":"address"`, []caller.Caller{from("10.0.0.1"), from("10.0.0.2"), from("2001:db8::1"), from("2001:db8::2")}, []int{2, 2, 2, 0}},
		{`"match":{"actions":["read"]}`, []caller.Caller{alice}, []int{1000}},
	} {
		w := newWorld(t, `{"rate":2,`+c.rule+`}`)
		l := w.node()
		for i, who := range c.callers {
			if admitted, _ := w.drain(l, who); admitted != c.want[i] {
				t.Errorf("%s: caller %d had %d admitted, want %d", c.rule, i, admitted, c.want[i])
			}
		}
	}
}

func TestKeysAreBoundedAndNoneIsForgiven(t *testing.T) {
	w := newWorld(t, `{"rate":1,"period":"1m","per":"user"}`)
	l := w.node()
	w.drain(l, alice)
	for i := range 2 * maxKeys {
		_, _ = w.write(l, caller.Caller{User: fmt.Sprint(i)})
	}
	if admitted, _ := w.drain(l, alice); admitted != 0 || l.Reports(w.state, nil)["r0"].Keys != maxKeys+1 {
		t.Errorf("%d admitted, with %d keys", admitted, l.Reports(w.state, nil)["r0"].Keys)
	}
	w.pass(2 * time.Minute)
	w.drain(l, caller.Caller{User: "new"})
	for _, b := range l.books {
		if len(b.meters) != 1 {
			t.Errorf("%d meters are left", len(b.meters))
		}
	}
}

func TestANewNodeLearnsWhatWasSpent(t *testing.T) {
	for _, algorithm := range algorithms {
		w := newWorld(t, `{"rate":5,"period":"1d","algorithm":"`+algorithm+`"}`)
		old, fresh := w.node(), w.node()
		w.drain(old, alice)
		fresh.adopt(w.state, old.meters())
		if admitted, _ := w.drain(fresh, alice); admitted != 0 {
			t.Errorf("%s: %d admitted", algorithm, admitted)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"match":{"indices":["a*"],"actions":["write"],"addresses":["::1"]},"per":"index","unit":"bytes","rate":3,"period":"1ms","burst":9}`)
	f.Add(`{"algorithm":"sliding_window","rate":1e15,"period":"366d"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := jsonx.Parse([]byte(text)); err == nil {
			if _, err := Parse(v); err == nil {
				w := newWorld(t, text)
				if _, refusal := w.write(w.node(), alice, Part{"a", 1, 1}); refusal != nil {
					t.Errorf("%s refuses its first unit: %v", text, refusal)
				}
			}
		}
	})
}

func BenchmarkThreeRules(b *testing.B) {
	const rest = `,"match":{"indices":["book*"]},"rate":1e12}`
	w := newWorld(b, `{"per":"user"`+rest, `{"per":"address"`+rest, `{"per":"index"`+rest)
	l, ctx := New(time.Now), caller.With(context.Background(), caller.Caller{User: "alice", Address: netip.MustParseAddr("10.0.0.1")})
	for b.Loop() {
		bill := l.Bill(ctx, w.state, Search)
		bill.Add(100, Part{Index: "books"})
		if err := bill.Pay(ctx); err != nil {
			b.Fatal(err)
		}
	}
}
