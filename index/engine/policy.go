package engine

import (
	"cmp"
	"slices"

	"github.com/sinan-search/sinan/internal/memory"
)

// What the merge policy aims for.
const (
	// No merge that nobody asked for makes a larger segment.
	maxMergedBytes = 2 << 30
	maxMergedDocs  = 30 << 20
	// Merges up to this size are worth it on a quiet shard, however lopsided.
	trivialBytes = 256 << 10
	// While writes go on, only merges of at least busyFanIn segments run: cheap ones at any time, and others once the
	// shard is crowded.
	busyFanIn  = 10
	cheapBytes = 8 << 20
	crowded    = 40
	// A segment of this size that was written in a hurry is written again at leisure.
	worthPolishing = 4 << 20
)

// A candidate is what the policy knows of a segment.
type candidate struct {
	id         uint64
	docs, live int64
	bytes      int64 // of the live documents
	hurried    bool
}

// phrasebookHeap is the most that a merge needs besides, to choose a phrasebook.
const phrasebookHeap = 32 << 20

// mergeHeap returns about how much memory it takes to merge segments of this size.
func mergeHeap(bytes, docs int64) int64 { return bytes/16 + 32*docs }

// A span is the segments from start on, to be merged into one, of a list that rank has ordered.
type span struct{ start, count int }

// rank orders segments as scorch's planner does, most live documents first, for it merges only neighbours.
func rank(segments []candidate) {
	slices.SortFunc(segments, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.live, a.live), cmp.Compare(a.id, b.id)) })
}

// due returns the merge that a shard should have next, or an empty span.
func due(ranked []candidate, quiet, leisure bool) span {
	chosen := choose(ranked, quiet)
	var bytes int64
	for _, s := range ranked {
		bytes += s.bytes
	}
	switch {
	case quiet && leisure && chosen.count == 0:
		return unpolished(ranked)
	case quiet && !leisure && chosen.count == len(ranked) && chosen.count > 1 && bytes >= worthPolishing:
		return choose(ranked[:len(ranked)-1], true) // the smallest stays, for the rest to be polished with
	default:
		return chosen
	}
}

// choose returns the merge that the segments' sizes call for, or an empty span.
//
// A segment is rewritten only with enough others to grow it by half on a quiet shard, or eightfold on a busy one.
// So a document is rewritten a logarithmic number of times, and a trickle of writes never moves a large segment.
func choose(ranked []candidate, quiet bool) span {
	for start := range ranked {
		var bytes, docs, largest int64
		count := 0
		for _, s := range ranked[start:] {
			if !fits(bytes+s.bytes, docs+s.live) {
				break
			}
			bytes, docs, largest, count = bytes+s.bytes, docs+s.live, max(largest, s.bytes), count+1
		}
		switch {
		case quiet && count >= 2 && (2*bytes >= 3*largest || bytes <= trivialBytes),
			count >= busyFanIn && bytes >= 8*largest && (bytes <= cheapBytes || len(ranked) >= crowded),
			count >= busyFanIn && bytes <= trivialBytes:
			return span{start, count}
		}
	}
	if quiet {
		return wasteful(ranked, 20)
	}
	return wasteful(ranked, 50)
}

// unpolished returns a segment that a merge at leisure would make smaller, with the next one: scorch rewrites none alone
// unless it has deletions.
func unpolished(ranked []candidate) span {
	for i := len(ranked) - 2; i >= 0; i-- {
		s, next := ranked[i], ranked[i+1]
		if s.hurried && s.bytes >= worthPolishing && fits(s.bytes+next.bytes, s.live+next.live) {
			return span{i, 2}
		}
	}
	return span{}
}

// fits reports whether a merge that nobody asked for may be this large.
func fits(bytes, docs int64) bool {
	return bytes <= maxMergedBytes && docs <= maxMergedDocs && mergeHeap(bytes, docs) <= memory.Merges.Bytes()
}

// wasteful returns a segment that has deletions, of at least that many percent of its documents.
func wasteful(ranked []candidate, percent int64) span {
	for i, s := range ranked {
		if s.live < s.docs && 100*(s.docs-s.live) >= percent*s.docs {
			return span{i, 1}
		}
	}
	return span{}
}

// downTo returns the next merge on the way to at most n segments; a lone one is left without deletions too.
func downTo(ranked []candidate, n int) span {
	switch {
	case len(ranked) > n:
		return span{n - 1, len(ranked) - n + 1}
	case n == 1:
		return wasteful(ranked, 0)
	default:
		return span{}
	}
}
