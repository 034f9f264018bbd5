package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blevesearch/bleve/v2/index/scorch"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/vfs"
)

// segmentSuffix ends the name that scorch gives to a segment's file, whatever its format.
const segmentSuffix = ".zap"

// prepare makes a folder safe for scorch to open: it verifies the engine there, or starts a new one.
func prepare(opts Options) (checkpoint int64, err error) {
	disk, dir := opts.Disk, opts.Dir
	if opts.Installed {
		return readCheckpoint(disk, dir)
	}
	entries, err := disk.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	// The checkpoint is the last file that a new engine writes and comes before any segment.
	exists := slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == checkpointFile || strings.HasSuffix(e.Name(), segmentSuffix)
	})
	if !exists {
		return create(disk, dir)
	}
	checkpoint, err = verify(disk, dir)
	for _, entry := range entries {
		if err == nil && strings.HasSuffix(entry.Name(), vfs.TempSuffix) {
			err = disk.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return checkpoint, err
}

func create(disk vfs.Disk, dir string) (checkpoint int64, err error) {
	checkpoint = NoSeqNo
	if err := disk.RemoveAll(filepath.Join(dir, rootFile)); err != nil { // left by a start that was cut short
		return checkpoint, err
	}
	if err := disk.MkdirAll(dir); err != nil {
		return checkpoint, err
	}
	index, err := openScorch(dir, false, map[string]any{})
	if err != nil {
		return checkpoint, err
	}
	if err := errors.Join(index.Close(), disk.SyncDir(dir)); err != nil {
		return checkpoint, err
	}
	return checkpoint, writeCheckpoint(disk, dir, checkpoint)
}

// verify checks every file of the engine in dir without changing any. Left to itself, scorch would open a damaged
// index as an older or empty one and delete the rest.
func verify(disk vfs.Disk, dir string) (checkpoint int64, err error) {
	checkpoint, err = readCheckpoint(disk, dir)
	if err == nil {
		err = verifyIndex(dir, checkpoint)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return checkpoint, err
}

func verifyIndex(dir string, checkpoint int64) error {
	root, err := os.ReadFile(filepath.Join(dir, rootFile))
	if err != nil {
		return err
	}
	if !soundRoot(root) {
		return fmt.Errorf("%w: the pages of %s do not fit together", ErrCorrupt, filepath.Join(dir, rootFile))
	}
	var unopened error
	index, err := openScorch(dir, true, map[string]any{verifyKey: func(err error) { unopened = errors.Join(unopened, err) }})
	if err != nil {
		if errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, fs.ErrPermission) {
			return err // somebody else has the file, which is no sign of damage
		}
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if err = unopened; err == nil {
		err = withSnapshot(index, func(snapshot *scorch.IndexSnapshot) error {
			return catchFaults(func() error { return verifySnapshot(dir, snapshot, checkpoint) })
		})
	}
	return errors.Join(err, index.Close())
}

func verifySegment(path string) error {
	s, err := segment.Open(path)
	if err != nil {
		return err
	}
	if err = catchFaults(s.Verify); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return errors.Join(err, s.Close())
}

func verifySnapshot(dir string, snapshot *scorch.IndexSnapshot, checkpoint int64) error {
	r, err := readSnapshot(snapshot, nil)
	if err != nil {
		return err
	}
	defer r.Release()
	if err := r.commit.reaches(checkpoint, dir); err != nil {
		return err
	}
	var digest uint64
	for _, v := range r.Views {
		for doc, seqNo := range v.SeqNos {
			if v.Deleted == nil || !v.Deleted.Has(doc) {
				digest += scramble(seqNo)
			}
		}
	}
	if digest != r.commit.Digest {
		return fmt.Errorf("%w: %s does not list the documents that were committed", ErrCorrupt, filepath.Join(dir, rootFile))
	}
	return nil
}

func (c commit) reaches(checkpoint int64, dir string) error {
	if c.SeqNo < checkpoint {
		return fmt.Errorf("%w: %s ends at operation %d, but %d was flushed", ErrCorrupt, filepath.Join(dir, rootFile), c.SeqNo, checkpoint)
	}
	return nil
}
