package segment

import "github.com/sinan-search/sinan/index/kernel"

// A Ref names a document.
type Ref struct {
	Segment *Segment
	Doc     uint32
}

// mostPrefetched is how much of a block is prefetched. The processor sees by itself that a longer one is read in order.
const mostPrefetched = 1 << 10

// Prefetch readies the ids of a few documents, and with sources those too. Each is three dependent reads away, so it
// takes each step for all of them before the next.
func Prefetch(docs []Ref, sources bool) {
	for _, d := range docs {
		if ids := &d.Segment.ids; ids.groups != nil {
			kernel.Prefetch(ids.groups[d.Doc/groupSize:][:1])
		}
		if guide := d.Segment.source.guide; sources && len(guide) > 0 {
			kernel.Prefetch(guide[d.Doc/guideStep:][:1])
		}
	}
	for _, d := range docs {
		if ids := &d.Segment.ids; ids.groups != nil {
			prefetchSome(ids.data[ids.groups[d.Doc/groupSize]:], 4*groupSize)
		}
		if src := &d.Segment.source; sources && len(src.guide) > 0 {
			first, end := src.blocksAround(d.Doc)
			kernel.Prefetch(src.heads[first:end])
		}
	}
	for i := 0; sources && i < len(docs); i++ {
		src := &docs[i].Segment.source
		prefetchSome(src.compressed(src.blockOf(docs[i].Doc)), mostPrefetched)
	}
}

func prefetchSome(data []byte, most int) { kernel.Prefetch(data[:min(len(data), most)]) }
