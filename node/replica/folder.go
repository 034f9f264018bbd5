package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/index/translog"
	"github.com/sinan-search/sinan/internal/vfs"
	"github.com/sinan-search/sinan/node/history"
)

// What a shard's folder holds.
const (
	labelFile   = "copy.json" // written last: without it the rest counts for nothing
	failedFile  = "failed"    // why the copy failed; its data is no head start for a new one
	historyFile = "history"
	logDir      = "log"
	segmentsDir = "segments"

	folderFormat = 1
)

// A label says whose data a folder holds, and the highest term that it has heard of.
type label struct {
	Format int    `json:"format"`
	Copy   string `json:"copy"`
	Term   int64  `json:"term"`
	// Async is set while the copy runs with async durability. At a start, it means that acknowledged writes may be missing.
	Async bool `json:"async,omitempty"`
}

// A storedLabel is a label with the CRC-32 of its own JSON.
type storedLabel struct {
	label
	Checksum uint32 `json:"checksum"`
}

func (l label) stored() storedLabel {
	data, _ := json.Marshal(l) // it holds only plain values
	return storedLabel{l, crc32.ChecksumIEEE(data)}
}

func readLabel(disk vfs.Disk, dir string) (label, error) {
	path := filepath.Join(dir, labelFile)
	data, err := disk.ReadFile(path)
	if err != nil {
		return label{}, err
	}
	var l storedLabel
	switch err := json.Unmarshal(data, &l); {
	case err == nil && l.Format > folderFormat:
		return label{}, fmt.Errorf("%s has format %d, but this version of Sinan reads only format %d", dir, l.Format, folderFormat)
	case err != nil || l != l.stored():
		return label{}, fmt.Errorf("%s fails its checksum", path)
	}
	return l.label, nil
}

func writeLabel(disk vfs.Disk, dir string, l label) error {
	l.Format = folderFormat
	data, err := json.Marshal(l.stored())
	if err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(dir, labelFile), data)
}

func (c *shardCopy) saveLabel(term int64, async bool) error {
	return writeLabel(c.m.disk, c.dir, label{Copy: c.placed.ID, Term: term, Async: async})
}

func markFailed(disk vfs.Disk, dir string, cause error) error {
	return disk.WriteFile(filepath.Join(dir, failedFile), []byte(cause.Error()+"\n"))
}

// openCopy opens the data for an assignment. An in-sync copy must be there and sound. Any other takes what it finds
// as a head start, or else starts empty. Files that were restored a moment ago are not verified again.
func openCopy(m *Manager, id state.ShardID, x *state.Index, placed state.Copy, restored bool) (*shardCopy, error) {
	dir, shard := m.shardDir(id), x.Shards[id.Number]
	found, err := readLabel(m.disk, dir)
	want := label{Format: folderFormat, Copy: placed.ID, Term: shard.Term}
	if found.Copy == placed.ID { // a primary may have told it of a term that the node's state does not show yet
		want.Term = max(want.Term, found.Term)
	}
	open := func() (*shardCopy, error) {
		c := newCopy(m, id, placed, want.Term)
		err := guard(func() error { return c.load(restored) })
		if err == nil && found != want {
			err = writeLabel(m.disk, dir, want)
		}
		if err != nil {
			return nil, errors.Join(err, c.close(false))
		}
		return c, nil
	}

	if shard.IsInSync(placed.ID) && (!shard.Fresh || shard.Restore != nil) {
		switch {
		case err != nil:
			return nil, fmt.Errorf("the data of an in-sync copy is missing or unreadable: %w", err)
		case found.Copy != placed.ID:
			return nil, fmt.Errorf("%s holds copy [%s], not the in-sync copy [%s]", dir, found.Copy, placed.ID)
		case found.Async && len(shard.InSync) > 1:
			return nil, errors.New("the copy stopped uncleanly under async durability, so another may hold more")
		case found.Async:
			m.logger.Warn("the last in-sync copy stopped uncleanly under async durability; a power cut may have taken its last writes", "shard", id.String())
		}
		if err := m.disk.RemoveAll(filepath.Join(dir, failedFile)); err != nil {
			return nil, err
		}
		return open()
	}
	if _, failed := m.disk.Stat(filepath.Join(dir, failedFile)); err == nil && errors.Is(failed, fs.ErrNotExist) && !shard.Fresh {
		c, err := open()
		if err == nil {
			return c, nil
		}
		m.logger.Warn("discarding the damaged data of a replica", "shard", id.String(), "error", err)
	}
	found = label{}
	if err := errors.Join(m.disk.RemoveAll(filepath.Join(dir, labelFile)), m.disk.RemoveAll(dir)); err != nil {
		return nil, err
	}
	// The index's folder may be there already and yet not durable, if another shard or a failed try made it.
	if err := errors.Join(m.disk.MkdirAll(dir), m.disk.SyncDir(m.dir)); err != nil {
		return nil, err
	}
	if err := translog.Create(m.disk, filepath.Join(dir, logDir), 0, 0); err != nil {
		return nil, err
	}
	return open()
}

// load opens the engine, the history and the log, and checks that together they leave no gap.
func (c *shardCopy) load(installed bool) (err error) {
	c.engine, err = engine.Open(engine.Options{
		Dir: filepath.Join(c.dir, segmentsDir), Disk: c.m.disk, Budget: c.m.budget, OnFailure: c.fail, Installed: installed,
		BeforeCommit: func(seqNo int64) error { return c.log.Sync(seqNo) },
	})
	if err != nil {
		return err
	}
	saved, err := c.m.disk.ReadFile(filepath.Join(c.dir, historyFile))
	if errors.Is(err, fs.ErrNotExist) {
		c.history, err = history.New(), nil
	} else if err == nil {
		c.history, err = history.Decode(saved)
	}
	if err != nil {
		return err
	}
	indexed, remembered := c.engine.Applied(), c.history.Last()
	if c.log, err = translog.Open(c.m.disk, filepath.Join(c.dir, logDir), max(indexed, remembered)); err != nil {
		return err
	}
	if torn := c.log.Torn(); torn > 0 {
		c.m.logger.Warn("trimmed a torn last write from the log", "shard", c.id.String(), "bytes", torn)
	}
	bounds := c.log.Bounds()
	c.applied, c.refreshed, c.watermark = min(indexed, remembered), -1, bounds.Watermark
	if c.applied+1 < bounds.First {
		return fmt.Errorf("%s has lost data: its segments end at entry %d and its history at %d, but its log starts at %d",
			c.dir, indexed, remembered, bounds.First)
	}
	return nil
}
