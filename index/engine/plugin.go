package engine

import (
	"bufio"
	"errors"
	"io"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"
	bleveindex "github.com/blevesearch/bleve_index_api"
	api "github.com/blevesearch/scorch_segment_api/v2"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/vfs"
)

// pluginName is the segment type that scorch records in its files.
const pluginName = "sinan"

func init() { scorch.RegisterSegmentPlugin(plugin{}, false) }

// A plugin lets scorch keep our segments. Scorch never looks inside them: it counts documents and finds them by id.
type plugin struct{}

func (plugin) Type() string    { return pluginName }
func (plugin) Version() uint32 { return segment.FormatVersion }

func (p plugin) New(docs []bleveindex.Document) (api.Segment, uint64, error) {
	return p.NewUsing(docs, nil)
}

func (plugin) NewUsing(docs []bleveindex.Document, config map[string]any) (api.Segment, uint64, error) {
	p := newPart(docs[0].(carrier).seg, "")
	return heapPart{p, diskOf(config)}, uint64(p.Size()), nil
}

func (plugin) Open(path string) (api.Segment, error) {
	s, err := segment.Open(path)
	if err != nil {
		return nil, err
	}
	return filePart{newPart(s, path)}, nil
}

// OpenUsing verifies the file first if the config has a function under verifyKey, which hears the outcome, because
// scorch would only log it.
func (p plugin) OpenUsing(path string, config map[string]any) (api.Segment, error) {
	if report, ok := config[verifyKey].(func(error)); ok {
		if err := verifySegment(path); err != nil {
			report(err)
			return nil, err
		}
	}
	return p.Open(path)
}

const (
	verifyKey  = "verify"
	diskKey    = "disk"
	leisureKey = "leisure"
)

func diskOf(config map[string]any) vfs.Disk {
	disk, _ := config[diskKey].(vfs.Disk)
	return disk
}

// hugePage is how much of a merged segment is written at a time. Linux may then cache and map it in pages of that size,
// which spares searches most misses of the address cache.
const hugePage = 2 << 20

func (plugin) MergeUsing(
	inputs []api.Segment, drops []*roaring.Bitmap, path string, cancel chan struct{}, _ api.StatsReporter, config map[string]any,
) (newDocs [][]uint64, size uint64, err error) {
	views := make([]segment.View, len(inputs))
	bytes := 0
	for i, input := range inputs {
		s := partOf(input).seg
		bytes += len(s.Bytes())
		views[i] = segment.View{Segment: s, Deleted: toBitmap(s, drops[i]), Live: s.Count()}
		if drops[i] != nil {
			views[i].Live -= uint32(drops[i].GetCardinality())
		}
	}
	err = diskOf(config).Write(path, func(w io.Writer) error {
		return catch(func() (err error) {
			buffered := bufio.NewWriterSize(w, min(bytes, hugePage))
			if newDocs, size, err = segment.Merge(buffered, views, config[leisureKey].(func() bool), cancel); err != nil {
				return err
			}
			return buffered.Flush()
		})
	})
	if errors.Is(err, segment.ErrCancelled) {
		err = api.ErrClosed // scorch compares with ==
	}
	return newDocs, size, err
}

func (p plugin) Merge(
	inputs []api.Segment, drops []*roaring.Bitmap, path string, cancel chan struct{}, r api.StatsReporter,
) ([][]uint64, uint64, error) {
	return p.MergeUsing(inputs, drops, path, cancel, r, map[string]any{leisureKey: func() bool { return false }})
}

// A part is a segment with a count of the scorch snapshots and readers that use it.
type part struct {
	seg  *segment.Segment
	path string // empty while the segment is on the heap
	// count is the number of documents as scorch sees it, and first and last bound their sequence numbers.
	count       uint64
	first, last int64
	refs        atomic.Int64
}

func newPart(s *segment.Segment, path string) *part {
	p := &part{seg: s, path: path, count: uint64(s.Count()), first: s.SeqNo(0), last: s.SeqNo(s.Count() - 1)}
	if s.Stamp(0).Term == fillerTerm {
		p.count = 0
	}
	p.refs.Store(1)
	return p
}

// Scorch tells what is on disk by the methods that a segment has, hence two types.
type (
	heapPart struct {
		*part
		disk vfs.Disk
	}
	filePart struct{ *part }
)

func partOf(s api.Segment) *part {
	if p, ok := s.(heapPart); ok {
		return p.part
	}
	return s.(filePart).part
}

func (p filePart) Path() string { return p.path }

func (p heapPart) Persist(path string) error { return p.disk.WriteFile(path, p.seg.Bytes()) }

func (p heapPart) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(p.seg.Bytes())
	return int64(n), err
}

func (p *part) AddRef() { p.refs.Add(1) }

func (p *part) DecRef() error {
	if p.refs.Add(-1) > 0 || p.path == "" {
		return nil
	}
	return p.seg.Close()
}

// Close gives up one reference, for that is what scorch means by it.
func (p *part) Close() error { return p.DecRef() }

// newFiller returns a segment that scorch takes for empty. Scorch plans no merge for a lone segment, however many of
// its documents are deleted; with a filler beside it, it does, and drops the filler as it goes.
func newFiller() *segment.Segment {
	return segment.Build([]*document.Doc{{
		ID: []byte("filler"), Source: []byte("{}"), Stamp: document.Stamp{Term: fillerTerm},
		Fields: document.Fields{Schema: &document.Schema{}},
	}})
}

// fillerTerm is a primary term that no real document has.
const fillerTerm = -1

func (p *part) Count() uint64 { return p.count }

func (p *part) DocNumbers(ids []string) (*roaring.Bitmap, error) {
	docs := roaring.New()
	if p.Count() == 0 {
		return docs, nil
	}
	return docs, catch(func() error {
		var id []byte
		for _, text := range ids {
			if text == carrierID {
				continue
			}
			id = append(id[:0], text...)
			if doc, ok := p.seg.Find(id, segment.HashID(id)); ok {
				docs.Add(doc)
			}
		}
		return nil
	})
}

func (p *part) DocID(doc uint64) ([]byte, error) { return p.seg.AppendID(nil, uint32(doc)), nil }
func (p *part) Size() int                        { return len(p.seg.Bytes()) }

// Only bleve's own searchers and statistics, which Sinan does not use, call these.

func (*part) Dictionary(string) (api.TermDictionary, error) { return nil, errors.ErrUnsupported }
func (*part) Fields() []string                              { return nil }
func (*part) BytesRead() uint64                             { return 0 }
func (*part) ResetBytesRead(uint64)                         {}
func (*part) BytesWritten() uint64                          { return 0 }
func (*part) VisitStoredFields(uint64, api.StoredFieldValueVisitor) error {
	return errors.ErrUnsupported
}

// A carrier is the one entry of a batch on which a whole built segment rides into scorch.
type carrier struct{ seg *segment.Segment }

// carrierID is the one id that no document has.
const carrierID = ""

func (carrier) ID() string                                      { return carrierID }
func (carrier) Size() int                                       { return 0 }
func (carrier) VisitFields(bleveindex.FieldVisitor)             {}
func (carrier) VisitComposite(bleveindex.CompositeFieldVisitor) {}
func (carrier) HasComposite() bool                              { return false }
func (carrier) NumPlainTextBytes() uint64                       { return 0 }
func (carrier) AddIDField()                                     {}
func (carrier) StoredFieldsBytes() uint64                       { return 0 }
func (carrier) Indexed() bool                                   { return true }
