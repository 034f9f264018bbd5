package match

import (
	"bytes"
	"cmp"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/cache"
)

// A Request is one search of one shard.
type Request struct {
	Query Query
	// Size is the number of best hits wanted.
	Size int
	// Sort orders the hits; without it they go by score. Ties go by sequence number, so every copy pages alike.
	Sort []SortKey
	// After, if set, has a value for each sort key, and keeps only the hits that sort strictly after it.
	After []SortValue
	// Scores asks for the hits' scores and the highest score even though no sort key needs them.
	Scores bool
	// CountUpTo is how far matches are counted exactly.
	CountUpTo int64
	// Stats, if set, are scored by in place of the shard's own.
	Stats *Stats
	// Filters, if set, keeps the matches of costly filters between searches.
	Filters *cache.Shelf
	// NewVisitor, if set, is called once for each goroutine that shares the search, never concurrently.
	// Between them the visitors see every match once.
	NewVisitor func() Visitor
}

// A Visitor is shown matching documents, a window at a time, in no particular order of segments or windows.
type Visitor interface {
	// Enter says which segment the following windows belong to. A segment may be entered more than once.
	Enter(s *segment.Segment) error
	// Visit shows the count matches, at least one, of the window at base. It must neither change nor keep docs.
	Visit(base uint32, docs *kernel.Bits, count int) error
}

// SortBy says what a sort key reads.
type SortBy uint8

// What a sort key can read.
const (
	ByScore  SortBy = iota // Num holds the float32's bits
	ByOrder                // Num holds the sequence number
	ByNumber               // Num holds the stored number
	ByTerm                 // Term holds the keyword
)

// A SortKey is one level of a sort.
type SortKey struct {
	By    SortBy
	Field string
	Desc  bool
	// Max picks the largest of a document's values rather than the smallest.
	Max bool
	// Reduce, if set, makes one number of a document's several, which it gets in ascending order, in place of Max.
	// A lone value stands for itself.
	Reduce func(values []int64) int64
	// Compute, if set, gives the values of a ByNumber or ByTerm key in place of Field. It is called by each goroutine
	// for each segment. NeedsScore says that the function reads the score.
	Compute    func(s *segment.Segment) (Computer, error)
	NeedsScore bool
	// Rivals, if set beside Compute, is called like it. Its Narrower, which may be nil, spares documents the computing.
	Rivals func(s *segment.Segment) (Narrower, error)
	// Missing stands in for a document without a value. For ByNumber its Num is always used. For ByTerm it may be
	// Absent, and then MissingFirst places it, whichever the direction.
	Missing      SortValue
	MissingFirst bool
}

// A Computer returns a document's sort value, or an Absent one. The value's bytes are copied.
type Computer func(doc uint32, score float32) (SortValue, error)

// A SortValue is what one hit has for one sort key.
type SortValue struct {
	Num    int64
	Term   []byte
	Absent bool
}

// Compare returns a negative number if a sorts before b under the key, a positive one if after, and else zero.
func (k *SortKey) Compare(a, b SortValue) int {
	if a.Absent || b.Absent {
		return (btoi(a.Absent) - btoi(b.Absent)) * (1 - 2*btoi(k.MissingFirst))
	}
	order := cmp.Compare(a.Num, b.Num)
	if k.By == ByTerm {
		order = bytes.Compare(a.Term, b.Term)
	}
	if k.Desc {
		return -order
	}
	return order
}

// A Hit is one matching document.
type Hit struct {
	Segment *segment.Segment
	Doc     uint32
	Score   float32 // zero if the search needed no scores
	SeqNo   int64
	Sort    []SortValue // one for each key of Request.Sort
}

// A Result is what one shard found.
type Result struct {
	Hits []Hit // best first
	// Total is the number of matches if that is at most CountUpTo, and else some number above CountUpTo.
	Total int64
	// MaxScore is the best score of any match, if the hits go by score or Scores was set.
	MaxScore float32
}
