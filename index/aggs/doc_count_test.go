package aggs

import (
	"testing"

	"github.com/sinan-search/sinan/index/kernel"
)

// The first segment's terms come from its dictionary, and the second, which has a deletion, is left to be counted.
func TestCardinalityIgnoresDocCounts(t *testing.T) {
	const heavy = `{"k":"b","_doc_count":2000000000}`
	shard := newShard(`{"k":{"type":"keyword"}}`, []string{`{"k":"a"}`}, []string{`{"k":"a"}`, heavy, heavy, heavy})
	second := &shard.Views[1]
	second.Deleted, second.Live = kernel.NewBitmap(second.Count()), second.Live-1
	second.Deleted.Set(0)
	expect(t, `{"cardinality":{"field":"k"}}`, `{"value":2}`, shard)
}
