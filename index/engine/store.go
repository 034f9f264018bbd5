package engine

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	bleveindex "github.com/blevesearch/bleve_index_api"

	"github.com/sinan-search/sinan/index/segment"
)

// rootFile is where scorch lists the segments and their deletions.
const rootFile = "root.bolt"

// A store is an open scorch index. It keeps callers from scorch once that is closed, when its methods hang or panic.
type store struct {
	dir     string
	index   *scorch.Scorch
	fail    func(error)
	closing chan struct{}
	mu      sync.RWMutex // read-locked by whoever uses index
}

// stores finds a store by its folder, which is all that scorch says about where an error happened.
var stores sync.Map

func init() {
	scorch.RegistryAsyncErrorCallbacks[pluginName] = func(err error, dir string) {
		if s, ok := stores.Load(dir); ok {
			s.(*store).fail(err)
			<-s.(*store).closing // scorch would try again at once, for ever
		}
	}
}

// analysisQueue is where scorch sends each carrier to be analysed, which takes no work.
var analysisQueue = sync.OnceValue(func() *bleveindex.AnalysisQueue { return bleveindex.NewAnalysisQueue(1) })

func openScorch(dir string, readOnly bool, segmentConfig map[string]any) (*scorch.Scorch, error) {
	index, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":                   dir,
		"read_only":              readOnly,
		"bolt_timeout":           "1s",
		"unsafe_batch":           true, // a batch returns before it is on disk
		"forceSegmentType":       pluginName,
		"forceSegmentVersion":    int(segment.FormatVersion),
		"segmentConfig":          segmentConfig,
		"asyncErrorCallbackName": pluginName,
		// Scorch merges nothing unasked, in memory or on disk: policy.go decides.
		"scorchPersisterOptions": map[string]any{"MemoryPressurePauseThreshold": 0},
		"scorchMergePlanOptions": map[string]any{"MaxSegmentSize": 0},
	}, analysisQueue())
	if err != nil {
		return nil, err
	}
	if err := catchFaults(index.Open); err != nil {
		return nil, fmt.Errorf("opening %s: %w", filepath.Join(dir, rootFile), err)
	}
	return index.(*scorch.Scorch), nil
}

// catchFaults runs work that reads mapped files, and reports a panic or a memory fault as damage.
func catchFaults(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	if panicked := catch(func() error { err = work(); return nil }); panicked != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, panicked)
	}
	return err
}

func openStore(opts Options, atLeisure func() bool, fail func(error)) (*store, error) {
	dir := opts.Dir
	s := &store{dir: dir, fail: fail, closing: make(chan struct{})}
	if _, taken := stores.LoadOrStore(dir, s); taken {
		return nil, fmt.Errorf("the shard in %s is already open", dir)
	}
	var err error
	if s.index, err = openScorch(dir, false, map[string]any{diskKey: opts.Disk, leisureKey: atLeisure}); err != nil {
		stores.Delete(dir)
		return nil, err
	}
	return s, nil
}

func (s *store) close() error {
	close(s.closing)
	s.mu.Lock()
	defer s.mu.Unlock()
	defer stores.Delete(s.dir)
	return s.index.Close()
}

// whileOpen runs work unless the store is closing, and keeps it open meanwhile.
func (s *store) whileOpen(work func() error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	select {
	case <-s.closing:
		return ErrClosed
	default:
		return work()
	}
}

// introduce deletes the obsolete ids and adds the built segment and the commit, at once; each may be nil.
// The channel is closed when the change is on disk.
func (s *store) introduce(built *segment.Segment, obsolete []string, c *commit) (<-chan struct{}, error) {
	batch := bleveindex.NewBatch()
	for _, id := range obsolete {
		batch.Delete(id)
	}
	if built != nil {
		batch.Update(carrier{built})
	}
	if c != nil {
		batch.SetInternal(commitKey, c.encode())
	}
	onDisk := make(chan struct{})
	batch.SetPersistedCallback(func(error) { close(onDisk) }) // failures go to the asynchronous callback instead
	return onDisk, s.whileOpen(func() error { return s.index.Batch(batch) })
}

// withSnapshot shows work what scorch holds now.
func (s *store) withSnapshot(work func(*scorch.IndexSnapshot) error) error {
	return s.whileOpen(func() error { return withSnapshot(s.index, work) })
}

func withSnapshot(index *scorch.Scorch, work func(*scorch.IndexSnapshot) error) error {
	snapshot, err := index.Reader()
	if err != nil {
		return err
	}
	return errors.Join(work(snapshot.(*scorch.IndexSnapshot)), snapshot.Close())
}

// read returns a reader of what scorch holds now. It shares bitmaps with previous, which may be nil.
func (s *store) read(previous *Reader) (r *Reader, err error) {
	err = s.withSnapshot(func(snapshot *scorch.IndexSnapshot) error {
		r, err = readSnapshot(snapshot, previous)
		return err
	})
	return r, err
}

// readSnapshot holds on to the segments rather than the snapshot, so that a long search keeps no file from going.
func readSnapshot(snapshot *scorch.IndexSnapshot, previous *Reader) (*Reader, error) {
	stored, err := snapshot.GetInternal(commitKey)
	if err != nil {
		return nil, err
	}
	c, err := decodeCommit(stored)
	if err != nil {
		return nil, err
	}
	r := newReader(c, len(snapshot.Segments()))
	oldestFirst := slices.Clone(snapshot.Segments())
	slices.SortFunc(oldestFirst, func(a, b *scorch.SegmentSnapshot) int {
		return cmp.Compare(partOf(a.Segment()).first, partOf(b.Segment()).first)
	})
	for _, s := range oldestFirst {
		if p, live := partOf(s.Segment()), uint32(s.Count()); live > 0 {
			r.add(p, previous.viewOf(p, s.Deleted(), live))
		}
	}
	return r, nil
}
