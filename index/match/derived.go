package match

import (
	"iter"

	"github.com/sinan-search/sinan/index/kernel"
	"github.com/sinan-search/sinan/index/segment"
)

// This file has what directories and censuses share. Both are derived from a column alone, never from a query.

// worthDeriving reports whether a column, which may be nil, is slow enough to scan.
func worthDeriving(column *segment.Column, docs uint32) bool {
	const leastDocs = 4 * kernel.Window
	return docs >= leastDocs && column != nil && !inOrder(column, docs)
}

// derived returns the described thing if it is kept. Otherwise it notes that so many scans are made for want of it, and
// builds it once they have cost as much as that will, provided that the cache has room for so many bytes.
func derived[T any](s *scope, in *segment.Segment, description []byte, scans uint32, bytes int, build func() (*T, int)) *T {
	const scansPerBuild = 32
	key := s.key(description).In(in.UID(), [16]byte{})
	if kept, ok := s.filters.Get(key).(*T); ok {
		return kept
	}
	if s.filters.Spend(key, scans) < scansPerBuild || !s.filters.Cache.Fits(bytes) {
		return nil
	}
	s.filters.Forget(key) // so that no other search makes it meanwhile
	made, bytes := build()
	s.filters.Put(key, in.UID(), made, bytes)
	return made
}

// windowsOfNumbers yields all of a column's values, a window at a time, after the document of each.
func windowsOfNumbers(column *segment.Column, docs uint32) iter.Seq2[[]uint32, []int64] {
	return func(yield func([]uint32, []int64) bool) {
		var owners []uint32
		var values []int64
		for base := uint32(0); base < docs; base += kernel.Window {
			if owners, values = owners[:0], values[:0]; column.Multi() {
				for doc := base; doc < min(base+kernel.Window, docs); doc++ {
					for values = column.Values(doc, values); len(owners) < len(values); {
						owners = append(owners, doc)
					}
				}
			} else {
				var present kernel.Bits
				present.Fill(docs - base)
				column.Narrow(base, &present, lowest, highest)
				owners, values = present.Docs(base, owners), column.Gather(base, &present, values)
			}
			if !yield(owners, values) {
				return
			}
		}
	}
}
