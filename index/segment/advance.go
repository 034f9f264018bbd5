package segment

// Advance moves on to the first later term that is at or after target, and reports whether there is one. It is
// quickest when that term is near.
func (it *TermIter) Advance(target []byte) bool {
	d, key := it.d, sortKey(target)
	// Gallop to the last group whose first term is surely below the target.
	below, step := it.next.ord/groupSize, 1
	for ; below+step < len(d.keys) && d.keys[below+step] < key; step *= 2 {
		below += step
	}
	for step /= 2; step > 0; step /= 2 {
		if below+step < len(d.keys) && d.keys[below+step] < key {
			below += step
		}
	}
	if below+2 < len(d.keys) && d.keys[below+2] == key { // many terms share these eight bytes
		ord, _ := d.Seek(target)
		below = min(ord, d.terms-1) / groupSize
	}
	matched := 0
	if below*groupSize > it.next.ord {
		it.next = d.group(below)
	} else if matched = commonLength(it.term, target); matched == len(target) || matched < len(it.term) && it.term[matched] > target[matched] {
		return it.Next()
	}
	shared, rest, info := it.next.reach(d.data, d.terms, target, matched)
	if info.DocFreq == 0 {
		return false
	}
	it.term, it.info = append(append(it.term[:0], target[:shared]...), rest...), info
	return true
}

// SkipTo moves to the term with an ordinal. It is quickest when that is a little way ahead.
func (it *TermIter) SkipTo(ord int) {
	if ord/groupSize*groupSize > it.next.ord || ord < it.Ord() {
		it.next = it.d.group(ord / groupSize)
	}
	for range ord + 1 - it.next.ord {
		it.Next()
	}
}

// reach reads on to the first entry before end that is at or after target, without putting terms together. The last
// entry read is below the target, and starts with so many of its bytes. The one found is target[:shared] and then rest,
// and its info is zero if there is none.
func (r *entryReader) reach(data []byte, end int, target []byte, matched int) (shared int, rest []byte, info TermInfo) {
	for r.ord < end {
		if shared, rest, info = r.read(data); shared > matched {
			continue
		}
		n := commonLength(rest, target[shared:])
		if matched = shared + n; matched == len(target) || n < len(rest) && rest[n] > target[matched] {
			return shared, rest, info
		}
	}
	return 0, nil, TermInfo{}
}

func commonLength(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
