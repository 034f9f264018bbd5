package snapshot

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/cluster/transport"
	"github.com/sinan-search/sinan/index/engine"
	"github.com/sinan-search/sinan/node/replica"
	"github.com/sinan-search/sinan/node/snapshot/blob"
	"github.com/sinan-search/sinan/node/snapshot/repo"
)

const (
	uploadCall transport.Method[uploadRequest, repo.Shard] = "snapshot/upload"

	// parallelUploads bounds the segments that a node sends at once.
	parallelUploads = 4
)

// An uploadRequest asks the primary of a term for the files of its shard.
type uploadRequest struct {
	Repository string
	Definition blob.Definition
	Snapshot   string // UUID
	Shard      state.ShardID
	Term       int64
	State      uint64 // the version of the master's
	// Earlier has the blobs of other snapshots that may be used. One with a Commit is of this very shard, and whole.
	Earlier []repo.Shard
	Sent    []string // blobs of this snapshot that are there already
}

func (s *Service) upload(ctx context.Context, u uploadRequest) (repo.Shard, error) {
	r, err := s.open(u.Repository, u.Definition)
	if err != nil {
		return repo.Shard{}, err
	}
	pinned, err := s.shards.Pin(ctx, u.Shard, u.Term, u.State)
	if err != nil {
		return repo.Shard{}, err
	}
	defer pinned.Close()
	present := map[string]string{} // blobs by key
	note := func(name string) { _, key := repo.SplitName(name); present[key] = name }
	for _, name := range u.Sent {
		note(name)
	}
	for _, earlier := range u.Earlier {
		if earlier.Commit != "" && earlier.SeqNo == pinned.SeqNo && earlier.Term == pinned.Term {
			return earlier, nil // the same documents, however merges have rearranged them since
		}
		for name := range earlier.Blobs {
			note(name)
		}
	}

	shard, commit := repo.Shard{SeqNo: pinned.SeqNo, Term: pinned.Term, Blobs: map[string]int64{}}, &repo.Commit{}
	var lacking []engine.File
	for _, f := range pinned.Files {
		file := repo.File{Name: f.Name, Size: f.Size}
		if key := repo.SegmentKey(f.UID, f.Checksum); f.IsSegment() {
			if present[key] == "" {
				present[key], lacking = repo.BlobName(u.Snapshot, key), append(lacking, f)
			}
			file.Blob, file.UID, file.Checksum, shard.Blobs[present[key]] = present[key], f.UID[:], f.Checksum, f.Size
		} else if file.Content, err = pinned.Read(f.Name, 0, int(f.Size)); err != nil {
			return repo.Shard{}, err
		}
		commit.Files = append(commit.Files, file)
	}
	t := &transfer{snapshot: u.Snapshot, ShardStatus: ShardStatus{
		Index: u.Shard.Index, Shard: u.Shard.Number, Stage: Started, Node: s.Cluster.ID(), Stats: statsOf(u.Snapshot, shard),
	}}
	t.Start, t.Processed = time.Now().UnixMilli(), Amount{}
	defer s.board.show(t)()
	if err := s.sendSegments(ctx, r, pinned, lacking, t); err != nil {
		return repo.Shard{}, err
	}
	name, size, err := r.PutCommit(ctx, u.Snapshot, commit)
	shard.Commit, shard.Blobs[name] = name, size
	return shard, err
}

func (s *Service) sendSegments(ctx context.Context, r *repository, pinned *replica.Pinned, files []engine.File, t *transfer) error {
	all, sending := errgroup.WithContext(ctx)
	for _, f := range files {
		if s.uploading.Acquire(sending, 1) != nil {
			break
		}
		all.Go(func() error {
			defer s.uploading.Release(1)
			checked := sync.OnceValue(func() error { return pinned.Check(f) })
			all.Go(checked)
			content := &source{sending, pinned.Open(f), f.Size, checked, s.limiter(r.name, "snapshot", r.SnapshotRate), &t.bytes}
			err := r.PutSegment(sending, repo.BlobName(t.snapshot, repo.SegmentKey(f.UID, f.Checksum)), io.NewSectionReader(content, 0, f.Size))
			t.files.Add(1)
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// A source reads a segment at the repository's rate, and counts.
type source struct {
	ctx     context.Context
	file    io.ReaderAt
	size    int64
	checked func() error // the last byte waits for it, so that a damaged segment never becomes a blob
	limiter *rate.Limiter
	read    *atomic.Int64
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if err := throttle(s.ctx, s.limiter, len(p)); err != nil {
		return 0, err
	}
	if offset+int64(len(p)) >= s.size {
		if err := s.checked(); err != nil {
			return 0, err
		}
	}
	n, err := s.file.ReadAt(p, offset)
	s.read.Add(int64(n))
	return n, err
}

type limiterKey struct {
	repository, direction string
	perSecond             int64
}

// limiter returns the node's one for a repository and direction, or nil if there is no bound.
func (s *Service) limiter(repository, direction string, perSecond int64) *rate.Limiter {
	if perSecond == 0 {
		return nil
	}
	l, _ := s.limiters.LoadOrStore(limiterKey{repository, direction, perSecond}, rate.NewLimiter(rate.Limit(perSecond), int(perSecond/10+1)))
	return l.(*rate.Limiter)
}

// throttle waits until n bytes may pass.
func throttle(ctx context.Context, l *rate.Limiter, n int) error {
	for ; l != nil && n > 0; n -= l.Burst() {
		if err := l.WaitN(ctx, min(n, l.Burst())); err != nil {
			return err
		}
	}
	return ctx.Err()
}
