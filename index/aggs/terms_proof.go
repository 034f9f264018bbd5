package aggs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// This file makes a terms aggregation exact over many shards, if it is ordered by count, or by key with a min_doc_count.
//
// Each shard says how many documents a key that it left out can have. From that the merge either proves the top buckets,
// or notes what it lacks: the counts down to a floor, so that no unseen key can win, and the whole buckets of the keys
// that still might. The search then runs again with those demands, which terms_demand.go meets. A round's answer rests on
// that round alone, so it shows one view of each shard even if they have changed since the last.

// maxCounted is the most counts that all the shards together send in one round, beyond their best buckets.
// Tests lower it.
var maxCounted = 8 * MaxBuckets

// A demand is what a round asks of one terms aggregation, in every bucket of its parent.
type demand struct {
	_     struct{} `cbor:",toarray"`
	Floor uint32   // unless zero, send the count of every key that has as many documents
	Room  int      // but raise the floor until they are at most so many
	Keys  []key    // send the buckets of these; in order
}

func (d *demand) wants(k *key) bool {
	_, found := slices.BinarySearchFunc(d.Keys, k, func(own key, k *key) int { return compareKeys(&own, k) })
	return found
}

// A Proof follows a search's terms aggregations from round to round. Its zero value is ready for the first.
type Proof struct {
	asked   map[int]demand // of the current round, by node
	lacking map[int]demand // what that did not bring
	unfit   bool
}

// NeedsProof reports whether an answer from several shards may take further rounds. A nil Request does not.
func (r *Request) NeedsProof() bool { return r != nil && r.provable }

// Unfit reports whether the answer that was just written must not be given: it may lack some shards' sub-aggregations.
// That of the first round never is.
func (p *Proof) Unfit() bool { return p.unfit }

// Next begins another round on so many shards, and returns their Shard.Demands. It returns nil if the answer that was just
// written is exact, or cannot be made so within the limits.
func (p *Proof) Next(shards int) []byte {
	if len(p.lacking) == 0 {
		return nil
	}
	next := map[int]demand{}
	maps.Copy(next, p.asked)
	for id, more := range p.lacking {
		d := next[id]
		d.Floor, d.Keys = cmp.Or(more.Floor, d.Floor), slices.Concat(d.Keys, more.Keys)
		slices.SortFunc(d.Keys, func(a, b key) int { return compareKeys(&a, &b) })
		if d.Keys = slices.CompactFunc(d.Keys, func(a, b key) bool { return compareKeys(&a, &b) == 0 }); len(d.Keys) > MaxBuckets {
			return nil
		}
		next[id] = d
	}
	for id, d := range next {
		d.Room = maxCounted / shards / len(next)
		next[id] = d
	}
	*p = Proof{asked: next}
	data, err := encoding.Marshal(next)
	if err != nil {
		panic(err) // only a type that CBOR cannot hold fails
	}
	return data
}

func decodeDemands(data []byte) (demands map[int]demand, _ error) {
	if len(data) == 0 {
		return nil, nil
	}
	if err := decoding.Unmarshal(data, &demands); err != nil {
		return nil, fmt.Errorf("aggs: reading what a round demands: %w", err)
	}
	return demands, nil
}

// lack notes a floor, unless that is zero, and keys.
func (p *Proof) lack(id int, floor uint32, keys []key) {
	if p.lacking == nil {
		p.lacking = map[int]demand{}
	}
	d := p.lacking[id]
	d.Floor, d.Keys = min(cmp.Or(d.Floor, floor), cmp.Or(floor, d.Floor)), append(d.Keys, keys...)
	p.lacking[id] = d
}

// prove reports whether the first of the sorted buckets are the true ones, and whole. If not, it notes what would help.
// bound is the most documents that a key can have which no shard sent, or -1.
func (t *terms) prove(p *Proof, buckets []merged, bound int64, parts int) bool {
	asked := p.asked[t.id]
	least, last := int64(max(t.minCount, 1)), -1 // what it takes to be in the answer, and the last bucket that is
	for i, n := 0, 0; i < len(buckets) && last < 0; i++ {
		if buckets[i].count >= int64(t.minCount) {
			if n++; n == t.size {
				least, last = buckets[i].count, i
			}
		}
	}
	if t.order[0].by == byKey && last == t.size-1 { // every shard sent these
		return true
	}
	// Half of what would just do leaves few keys in doubt afterwards.
	open, floor := bound >= max(least, 1), uint32(min(max(least-1, 0)/int64(2*parts), 1<<31)+1)
	if !t.order.mostFirst() {
		open, floor = bound != 0, 1
	}
	var doubtful []key
	for i := range buckets {
		b := &buckets[i]
		if b.slack == 0 && !b.bare || !t.contends(buckets, i, last) || asked.wants(b.key) {
			continue
		}
		if p.unfit = p.unfit || b.bare; !open || i < t.shardSize && t.order.mostFirst() {
			doubtful = append(doubtful, *b.key)
		}
	}
	switch {
	case !open && doubtful == nil:
		return true
	case !open:
		p.lack(t.id, 0, doubtful)
	case asked.Floor == 0 || floor < asked.Floor: // or else the shards had no room for it
		p.lack(t.id, floor, doubtful)
	}
	return false
}

// contends reports whether the i-th bucket may belong in an answer that for now ends with the last, unless that is -1.
func (t *terms) contends(buckets []merged, i, last int) bool {
	b := &buckets[i]
	most := b.count + max(b.slack, 0)
	switch {
	case most < int64(t.minCount):
		return false
	case last < 0 || i <= last:
		return true
	}
	rival := &buckets[last]
	if most == rival.count && t.order.usesSubs() {
		return true
	}
	return t.order.compare(compareKeys(b.key, rival.key), cmp.Compare(most, rival.count), b.measures, rival.measures) < 0
}
