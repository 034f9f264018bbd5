package match

import (
	"context"
	"math"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/cache"
)

// Stats are the figures that a query's scores rest on, of live documents. Summed over shards, they make all score alike.
type Stats struct {
	Fields map[string]FieldTotals
	// DocFreqs go by field, a zero byte, and term. The keys need not be UTF-8.
	DocFreqs map[string]uint64
}

// FieldTotals are the number of documents that have a field, and the sum of its lengths.
type FieldTotals struct{ Docs, Length uint64 }

func newStats() Stats { return Stats{Fields: map[string]FieldTotals{}, DocFreqs: map[string]uint64{}} }

// CollectStats returns one shard's figures for a query.
func CollectStats(views []segment.View, q Query) (*Stats, error) {
	stats := newStats()
	return &stats, guarded(func() { q.weigh(&scope{views: views, noted: &stats}, 1) })
}

// Add adds another shard's figures.
func (s *Stats) Add(o *Stats) {
	if s.Fields == nil || s.DocFreqs == nil {
		*s = newStats()
	}
	for field, totals := range o.Fields {
		s.Fields[field] = FieldTotals{s.Fields[field].Docs + totals.Docs, s.Fields[field].Length + totals.Length}
	}
	for term, docFreq := range o.DocFreqs {
		s.DocFreqs[term] += docFreq
	}
}

// A scope is the shard that queries are weighed for. Below a filter, boost is zero and nothing is scored.
type scope struct {
	filters *cache.Shelf    // nil unless filters are cached
	ctx     context.Context // set with it
	path    string          // of the nested objects that views holds, if it does

	views  []segment.View
	fields map[string]*fieldStats
	given  *Stats // to use in place of the shard's own
	noted  *Stats // to fill with the shard's own
}

type fieldStats struct {
	docs          uint64
	averageLength float32
	inverse       [256]float32
}

// scoredTotals are a field's totals in one view. As in Lucene, a boolean that a document repeats counts once.
func scoredTotals(v *segment.View, f *segment.Field) FieldTotals {
	docs, length := v.LiveTotals(f)
	if f.Kind == document.Flag {
		length = v.LivePostings(f)
	}
	return FieldTotals{uint64(docs), length}
}

func (s *scope) stats(field string) *fieldStats {
	if stats, ok := s.fields[field]; ok {
		return stats
	}
	var totals FieldTotals
	for i := range s.views {
		if f := s.views[i].Field(field); f != nil {
			own := scoredTotals(&s.views[i], f)
			totals = FieldTotals{totals.Docs + own.Docs, totals.Length + own.Length}
		}
	}
	if s.noted != nil {
		s.noted.Fields[field] = totals
	}
	if s.given != nil && s.given.Fields[field].Docs > 0 {
		totals = s.given.Fields[field]
	}
	stats := &fieldStats{docs: totals.Docs, averageLength: segment.AverageLength(totals.Length, totals.Docs)}
	segment.InverseNorms(&stats.inverse, stats.averageLength)
	if s.fields == nil {
		s.fields = map[string]*fieldStats{}
	}
	s.fields[field] = stats
	return stats
}

// lookup returns a term's info in each segment, and how many live documents hold it in all.
func (s *scope) lookup(field string, term []byte) (infos []segment.TermInfo, docFreq uint64) {
	return s.lookupFor(true, field, term)
}

// lookupFor is lookup, but spares what is not scored the work of leaving out deleted documents.
func (s *scope) lookupFor(scored bool, field string, term []byte) (infos []segment.TermInfo, docFreq uint64) {
	infos = make([]segment.TermInfo, len(s.views))
	for i := range s.views {
		v := &s.views[i]
		if f := v.Field(field); f != nil && f.Terms != nil {
			if infos[i] = f.Terms.Lookup(term); scored || s.noted != nil {
				docFreq += uint64(v.LiveDocFreq(f, infos[i]))
			} else {
				docFreq += uint64(infos[i].DocFreq)
			}
		}
	}
	if s.noted != nil {
		s.noted.DocFreqs[field+"\x00"+string(term)] = docFreq
		s.stats(field)
	}
	if s.given != nil {
		docFreq = max(docFreq, s.given.DocFreqs[field+"\x00"+string(term)])
	}
	return infos, docFreq
}

func (f *fieldStats) idf(docFreq uint64) float32 {
	docFreq = min(docFreq, f.docs)
	return float32(math.Log(1 + (float64(f.docs)-float64(docFreq)+0.5)/(float64(docFreq)+0.5)))
}
