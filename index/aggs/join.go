package aggs

import (
	"cmp"
	"math"
	"slices"
	"unsafe"
)

func compareBuckets(a, b bucket) int { return compareKeys(&a.Key, &b.Key) }

// tidy readies a piece's result for add.
func (r *result) tidy() {
	if d := r.Distinct; d != nil {
		if d.settle(defaultThreshold); d.Registers != nil {
			check(errUnfit)
		}
	}
	slices.SortFunc(r.Buckets, compareBuckets)
	for i := range r.Buckets {
		for j := range r.Buckets[i].Subs {
			r.Buckets[i].Subs[j].tidy()
		}
	}
}

// size returns about how many bytes a tidy result holds.
func (r *result) size() int {
	bytes := int(unsafe.Sizeof(*r)+unsafe.Sizeof(summary{})) + 8*len(r.Sums)
	if r.Points != nil {
		bytes += 12 * len(r.Points.Values)
	}
	if r.Distinct != nil {
		bytes += 8 * cap(r.Distinct.Hashes)
	}
	for i := range r.Buckets {
		b := &r.Buckets[i]
		bytes += int(unsafe.Sizeof(*b)) + len(b.Key.Term)
		for j := range b.Subs {
			bytes += b.Subs[j].size()
		}
	}
	return bytes
}

// joinAll returns the sum of some tidy results, which is tidy too.
func joinAll(parts []*result) *result {
	all := new(result)
	for _, part := range parts {
		all.add(part)
	}
	return all
}

// add joins a tidy result to r, which shares with it only what nobody changes.
func (r *result) add(o *result) {
	if o.Summary != nil {
		r.Summary = cmp.Or(r.Summary, &noSummary).plus(o.Summary)
	}
	if r.Sums == nil {
		r.Sums = o.Sums
	} else if o.Sums != nil {
		sum, rest := addExactly(r.Sums[0], r.Sums[1], o.Sums[0], o.Sums[1])
		r.Sums = []float64{sum, rest}
	}
	if o.Points != nil {
		r.addPoints(o.Points)
	}
	if r.Distinct == nil {
		r.Distinct = o.Distinct
	} else if o.Distinct != nil && !slices.Equal(r.Distinct.Hashes, o.Distinct.Hashes) {
		// Beyond the threshold one pass may still count exactly, where sketches cannot.
		if r.Distinct = (&distinct{Hashes: union(r.Distinct.Hashes, o.Distinct.Hashes)}); len(r.Distinct.Hashes) > defaultThreshold {
			check(errUnfit)
		}
	}
	if len(o.Buckets) > 0 {
		r.addBuckets(o.Buckets)
	}
}

// addPoints counts in place where it can: pieces have the same bins, so most values are known.
func (r *result) addPoints(more *points) {
	if r.Points == nil {
		r.Points = (&points{Values: slices.Clone(more.Values), Counts: slices.Clone(more.Counts)}).compact()
		return
	}
	own, others, at := r.Points, new(points), 0
	for i, value := range more.Values {
		for at < len(own.Values) && own.Values[at] < value {
			at++
		}
		if at < len(own.Values) && math.Float64bits(own.Values[at]) == math.Float64bits(value) {
			own.Counts[at] += more.Counts[i]
		} else {
			others.Values, others.Counts = append(others.Values, value), append(others.Counts, more.Counts[i])
		}
	}
	if others.Values != nil {
		r.Points = poolPoints([]*result{r, {Points: others}}).compact()
	}
}

func (r *result) addBuckets(more []bucket) {
	known := len(r.Buckets)
	at, _ := slices.BinarySearchFunc(r.Buckets, more[0], compareBuckets)
	var spare []result // for the new buckets
	for i := range more {
		from, order := &more[i], 1
		for ; at < known; at++ {
			if order = compareKeys(&r.Buckets[at].Key, &from.Key); order >= 0 {
				break
			}
		}
		into := at
		if order != 0 {
			subs, sure := len(from.Subs), 1
			if at == known { // all that follow are new too
				sure = len(more) - i
			}
			if r.Buckets = slices.Grow(r.Buckets, sure); len(spare) < subs {
				spare = make([]result, sure*subs)
			}
			into, r.Buckets, spare = len(r.Buckets), append(r.Buckets, bucket{Key: from.Key, Subs: spare[:subs:subs]}), spare[subs:]
		}
		b := &r.Buckets[into]
		b.Count += from.Count
		for j := range from.Subs {
			b.Subs[j].add(&from.Subs[j])
		}
	}
	if known > 0 && known < len(r.Buckets) && compareBuckets(r.Buckets[known-1], r.Buckets[known]) > 0 {
		r.Buckets = mergeSorted(r.Buckets[:known], r.Buckets[known:])
	}
}

// mergeSorted returns the buckets of two sorted lists that share no key, in order.
func mergeSorted(a, b []bucket) []bucket {
	all := make([]bucket, 0, len(a)+len(b))
	for _, next := range b {
		n, _ := slices.BinarySearchFunc(a, next, compareBuckets)
		all, a = append(append(all, a[:n]...), next), a[n:]
	}
	return append(all, a...)
}

func union(a, b []uint64) []uint64 {
	all := make([]uint64, 0, max(len(a), len(b)))
	for _, hash := range b {
		for ; len(a) > 0 && a[0] <= hash; a = a[1:] {
			if a[0] < hash {
				all = append(all, a[0])
			}
		}
		all = append(all, hash)
	}
	return append(all, a...)
}

// compact makes one point of those with equal values, in place.
func (p *points) compact() *points {
	n := 0
	for i, value := range p.Values {
		if n > 0 && orderedBits(p.Values[n-1]) == orderedBits(value) {
			p.Counts[n-1] += p.Counts[i]
			continue
		}
		p.Values[n], p.Counts[n] = value, p.Counts[i]
		n++
	}
	p.Values, p.Counts = p.Values[:n], p.Counts[:n]
	return p
}

var noSummary summary

// plus returns the summary of both. It may be one of them.
func (s *summary) plus(o *summary) *summary {
	if s.Count == 0 {
		return o
	} else if o.Count == 0 {
		return s
	}
	all := &summary{Count: s.Count + o.Count, Min: min(s.Min, o.Min), Max: max(s.Max, o.Max)}
	all.Sum, all.rest = addExactly(s.Sum, s.rest, o.Sum, o.rest)
	return all
}

// addExactly adds two sums, each with what rounding took from it, so that it does not matter where pieces end.
func addExactly(a, aRest, b, bRest float64) (sum, rest float64) {
	t := tally{sum: a, lost: aRest + bRest}
	t.addFloat(b)
	return t.total(), t.rest()
}

// rest returns what total leaves out.
func (t *tally) rest() float64 { return t.lost - (t.total() - t.sum) }

// rank drops from a joined result the buckets that one pass would not have kept, and returns how many are left.
func (r *result) rank(n *node, only bool) int {
	if t, ok := n.kind.(*terms); ok {
		t.keepBest(r, only)
	}
	left := len(r.Buckets)
	for i := range r.Buckets {
		for j := range r.Buckets[i].Subs {
			left += r.Buckets[i].Subs[j].rank(n.subs[j], only)
		}
	}
	return left
}

func (t *terms) keepBest(r *result, only bool) {
	all := mergeBuckets([]*result{r}, compareKeys)
	all = slices.DeleteFunc(all, func(b merged) bool { return b.count < t.leastWanted(only) })
	for _, b := range all {
		r.Other += b.count
	}
	all = slices.DeleteFunc(all, func(b merged) bool { return b.count < int64(t.shardMinCount) })
	if t.order.sort(all); len(all) >= t.shardSize && t.isLevel(only, all[t.size-1].count, all[t.shardSize-1].count, r.Other) {
		t = t.widened()
	}
	if len(all) >= t.shardSize {
		r.Error = t.errorAfter(cell{count: uint32(all[t.shardSize-1].count)})
	}
	keep, _ := t.keeping(only)
	r.Buckets = make([]bucket, min(len(all), keep))
	for i := range r.Buckets {
		r.Buckets[i] = *all[i].parts[0]
		r.Other -= all[i].count
	}
}

// unranked returns the aggregation as it runs on a piece: it keeps every bucket.
func (t *terms) unranked() *terms {
	all := *t
	all.order, all.shardMinCount = order{{by: byKey}}, 0
	all.size, all.shardSize = maxPieceBuckets+1, maxPieceBuckets+1
	return &all
}
