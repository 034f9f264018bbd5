package match

// Rank gives hits their values for the keys, and sorts them as a search would: by score if there are no keys.
// The caller has set the rest of each hit.
func Rank(hits []Hit, keys []SortKey) error {
	return guarded(func() {
		t := top{Request: &Request{Sort: keys, Size: len(hits)}}
		for i := range hits {
			h := &hits[i]
			if h.Segment != t.segment {
				t.enter(h.Segment)
			}
			t.offered, h.Sort = *h, make([]SortValue, len(keys))
			for k := range keys {
				t.read(k, &h.Sort[k])
			}
		}
		t.best(hits)
	})
}
