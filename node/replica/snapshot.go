package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/node/history"
)

const (
	// parallelRestores bounds the files that a node restores at once.
	parallelRestores = 4
	// restoreChunkBytes is small enough to stay in the processor's cache between reading and writing.
	restoreChunkBytes = 512 << 10
)

// Pinned is the files of a primary, with every write that was acknowledged before they were asked for.
type Pinned struct {
	*engine.Snapshot
	Term int64 // of the entry SeqNo
	copy *shardCopy
}

// Pin returns the files of this node's primary of a term. The caller, who saw that in a state of some version, closes
// them. Retryable tells the errors after which another primary may do.
func (m *Manager) Pin(ctx context.Context, id state.ShardID, term int64, version uint64) (*Pinned, error) {
	p, err := m.enterPrimary(ctx, route{id, term, version})
	if err != nil {
		return nil, err
	}
	defer p.leave()
	watermark, err := p.freshWatermark(ctx)
	if err == nil {
		err = p.awaitApplied(ctx, watermark)
	}
	if err != nil {
		return nil, err
	}
	terms := p.log.Terms() // the log may be trimmed past the snapshot's end meanwhile
	snapshot, err := p.engine.Snapshot()
	if err != nil {
		return nil, p.failed(err)
	}
	return &Pinned{snapshot, max(terms.At(snapshot.SeqNo), p.log.Terms().At(snapshot.SeqNo), 0), p.shardCopy}, nil
}

// Check checksums a file. If that is damaged it fails the copy, so that a sound one takes over.
func (p *Pinned) Check(f engine.File) error {
	if err := p.Verify(f); err != nil {
		return p.copy.failed(err)
	}
	return nil
}

// Retryable reports whether a call to a shard may succeed later, perhaps on another node.
func Retryable(err error) bool { return retryable(err) }

// An Image is the files of a shard in a snapshot.
type Image struct {
	Files []engine.File
	// Open reads one of them from an offset on.
	Open func(ctx context.Context, f engine.File, offset int64) (io.ReadCloser, error)
}

// restore fills the folder of a new primary from its snapshot, and reports whether it can now be opened. The caller
// holds mu.
func (s *slot) restore(shard *state.Shard, placed state.Copy) bool {
	ctx, cancel := context.WithCancel(s.m.ctx)
	defer cancel()
	go func() {
		defer cancel()
		_, _ = s.m.cluster.Wait(ctx, func(now *state.State) bool {
			_, shard := now.Shard(s.id)
			return shard == nil || shard.Primary().State == state.Unassigned || shard.Primary().Assigned != placed.Assigned
		})
	}()
	from := shard.Restore
	err := guard(func() error { return s.installImage(ctx, from, label{Copy: placed.ID, Term: shard.Term}) })
	if err != nil && ctx.Err() == nil {
		s.report(placed, fmt.Errorf("failed to restore from snapshot [%s:%s]: %w", from.Repository, from.Snapshot, err))
	}
	return err == nil
}

// installImage fetches what the folder lacks. What an earlier try has fetched is used again.
func (s *slot) installImage(ctx context.Context, from *state.Restore, l label) error {
	m, dir, t := s.m, s.m.shardDir(s.id), s.recovery.Load()
	image, err := m.snapshots(ctx, from)
	if err != nil {
		return err
	}
	if err := errors.Join(m.disk.MkdirAll(dir), m.disk.SyncDir(m.dir)); err != nil {
		return err
	}
	in, err := engine.NewInstaller(m.disk, filepath.Join(dir, segmentsDir), image.Files)
	if err != nil {
		return err
	}
	t.copying(image.Files, in.Missing())
	t.note(func() { t.Files.Total-- }) // the engine's two small files count as one, for one blob holds both
	all, fetching := errgroup.WithContext(ctx)
	for _, gap := range in.Missing() {
		if m.restoring.Acquire(fetching, 1) != nil {
			break
		}
		all.Go(func() error {
			defer m.restoring.Release(1)
			return fetchFile(fetching, image, gap, in, t)
		})
	}
	if err := errors.Join(all.Wait(), ctx.Err()); err != nil {
		return err
	}
	t.note(func() { t.Files.Recovered++ })
	saved, err := history.After(from.SeqNo).Encode()
	if err != nil {
		return err
	}
	return m.adoptFiles(dir, "", in, saved, from.SeqNo, from.Term, l)
}

func fetchFile(ctx context.Context, image *Image, gap engine.Gap, in *engine.Installer, t *tracker) error {
	content, err := image.Open(ctx, gap.File, gap.Have)
	if err != nil {
		return err
	}
	defer content.Close()
	chunk := make([]byte, min(gap.Size-gap.Have, restoreChunkBytes))
	for offset := gap.Have; offset < gap.Size; offset += int64(len(chunk)) {
		chunk = chunk[:min(gap.Size-offset, int64(len(chunk)))]
		if _, err := io.ReadFull(content, chunk); err != nil {
			return fmt.Errorf("reading the %d bytes of %s: %w", gap.Size, gap.Name, err)
		}
		if err := in.Write(gap.Name, offset, chunk); err != nil {
			return err
		}
		t.copied(gap.Name, len(chunk))
	}
	if gap.IsSegment() {
		t.note(func() { t.Files.Recovered++ })
	}
	return nil
}
