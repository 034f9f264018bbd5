package segment

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/index/document"
)

// docsPerWord gives the bloom filter 16 bits a document, which lets about one absent id in 200 through.
const docsPerWord = 4

// lookupMeta locates a hash table from ids to documents. Each bucket has one word of a bloom filter, so that an
// absent id nearly always costs one read, and a run of Docs that begins at its entry in Starts.
type lookupMeta struct {
	Filter          span
	Starts, Docs    packedMeta
	Least, Greatest []byte // bounds on the ids, if any are given
}

type lookup struct {
	filter          []uint64
	starts, docs    packed
	least, greatest []byte
}

func (m *lookupMeta) load(p part) lookup {
	return lookup{filter: asSlice[uint64](p.exact(m.Filter)), starts: m.Starts.load(p), docs: m.Docs.load(p), least: m.Least, greatest: m.Greatest}
}

// HashID returns the hash that Find needs. It is part of the format.
func HashID(id []byte) uint64 { return xxh3.Hash(id) }

func bucketOf(hash uint64, buckets int) uint32 {
	bucket, _ := bits.Mul64(hash, uint64(buckets))
	return uint32(bucket)
}

func filterBits(h uint64) uint64 {
	return 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63) | 1<<(h>>24&63) | 1<<(h>>30&63)
}

// Find returns the document with an id, deleted or not.
func (s *Segment) Find(id []byte, hash uint64) (doc uint32, ok bool) {
	l := &s.lookup
	bucket, want := bucketOf(hash, len(l.filter)), filterBits(hash)
	if l.filter[bucket]&want != want {
		return 0, false
	}
	for i, end := l.starts.at(bucket), l.starts.at(bucket+1); i < end; i++ {
		if doc := uint32(l.docs.at(uint32(i))); s.ids.equals(doc, id) {
			return doc, true
		}
	}
	return 0, false
}

// equals reports whether the i-th string is s, without building it.
func (l *list) equals(i uint32, s []byte) bool {
	if l.groups == nil {
		return len(s) == 0
	}
	matched, at := 0, int(l.groups[i/groupSize]) // how much of s the current string starts with
	for left := i % groupSize; ; left-- {
		shared, rest, next := readCoded(l.data, at)
		if left == 0 {
			return shared <= matched && bytes.Equal(rest, s[shared:])
		}
		if shared <= matched {
			for matched = shared; matched < len(s) && matched-shared < len(rest) && rest[matched-shared] == s[matched]; {
				matched++
			}
		}
		at = next
	}
}

// A keysWriter takes each document's id, routing and stamp, in order. Nothing else may write to its sink meanwhile.
type keysWriter struct {
	seqNo, term, version packedWriter
	ids, routing         listWriter
	least, greatest      []byte
	filter               []uint64
	buckets              []uint32 // of each document
}

func newKeysWriter(s *sink, docs uint32) *keysWriter {
	w := &keysWriter{filter: make([]uint64, docs/docsPerWord+1), buckets: make([]uint32, 0, docs)}
	w.ids.to = s
	return w
}

func (w *keysWriter) add(id, routing []byte, stamp document.Stamp) {
	w.seqNo.add(stamp.SeqNo - int64(len(w.buckets))) // so that consecutive ones take no bits
	w.term.add(stamp.Term)
	w.version.add(stamp.Version)
	w.ids.add(id)
	w.routing.add(routing)
	w.least, w.greatest = widen(w.least, w.greatest, id)
	hash := HashID(id)
	bucket := bucketOf(hash, len(w.filter))
	w.filter[bucket] |= filterBits(hash)
	w.buckets = append(w.buckets, bucket)
}

func (w *keysWriter) finish(s *sink) keysMeta {
	m := keysMeta{
		IDs: w.ids.finish(s), Routing: w.routing.finish(s),
		SeqNo: w.seqNo.finish(s), Term: w.term.finish(s), Version: w.version.finish(s),
		Lookup: lookupMeta{Filter: s.put(asBytes(w.filter)), Least: w.least, Greatest: w.greatest},
	}
	buckets, count := w.buckets, len(w.filter)
	*w = keysWriter{} // in a large merge, what is written is worth collecting
	m.Lookup.Starts, m.Lookup.Docs = writeBuckets(s, buckets, count)
	return m
}

// writeBuckets lists the documents by their buckets, of which there are count. Many take a few passes, to save memory.
func writeBuckets(s *sink, buckets []uint32, count int) (starts, docs packedMeta) {
	const leastPassBuckets, mostPasses = 1 << 17, 8
	next := make([]uint32, count+1)
	for _, bucket := range buckets {
		next[bucket]++
	}
	w, sum := packedWriter{outflow: outflow{to: s}}, uint32(0)
	for bucket, n := range next {
		w.add(int64(sum))
		next[bucket], sum = sum, sum+n
	}
	starts, w = w.finish(s), packedWriter{outflow: outflow{to: s}}
	var sorted []uint32
	for first, step := 0, max(leastPassBuckets, count/mostPasses+1); first < count; first += step {
		end := min(first+step, count)
		own, before := next[first:end], next[first]
		sorted = slices.Grow(sorted[:0], int(next[end]-before))[:next[end]-before]
		for doc, bucket := range buckets {
			if i := int(bucket) - first; uint(i) < uint(len(own)) {
				sorted[own[i]-before] = uint32(doc)
				own[i]++
			}
		}
		for _, doc := range sorted {
			w.add(int64(doc))
		}
	}
	return starts, w.finish(s)
}
