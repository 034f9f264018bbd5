package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/index/segment"
	"github.com/sinan-search/sinan/internal/vfs"
)

// An Installer receives the files of a Snapshot beside an engine's folder, and then puts them in its place.
// Until Commit, the folder is left as it is. What an abandoned Installer has received of a segment serves the next.
type Installer struct {
	disk         vfs.Disk
	dir, staging string
	files        []File
	missing      []Gap
}

// A Gap is a file of which only the first Have bytes are there.
type Gap struct {
	File
	Have int64
}

// staged returns a file's name until Commit. A segment goes by its identity, which is the same from any copy.
func (f File) staged() string {
	if !f.IsSegment() {
		return f.Name
	}
	return fmt.Sprintf("%x-%016x", f.UID, f.Checksum)
}

func stagingDir(dir string) string  { return filepath.Clean(dir) + ".incoming" }
func outgoingDir(dir string) string { return filepath.Clean(dir) + ".outgoing" }

// NewInstaller prepares to replace the engine in dir, which need not exist.
// It takes the segments that dir already has, whole, from there.
func NewInstaller(disk vfs.Disk, dir string, files []File) (*Installer, error) {
	in := &Installer{disk: disk, dir: dir, staging: stagingDir(dir), files: files}
	for _, f := range files {
		if f.Name != filepath.Base(f.Name) || !filepath.IsLocal(f.Name) {
			return nil, fmt.Errorf("%q is not the name of a shard's file", f.Name)
		}
	}
	if err := errors.Join(disk.RemoveAll(outgoingDir(dir)), disk.MkdirAll(in.staging)); err != nil {
		return nil, err
	}
	have, err := in.leftovers()
	if err != nil {
		return nil, err
	}
	local := localSegments(dir, files)
	for _, f := range files {
		if path, ok := local[f.UID]; ok && disk.Link(path, in.path(f)) == nil {
			continue
		}
		if gap := (Gap{f, have[f.staged()]}); gap.Have < f.Size {
			in.missing = append(in.missing, gap)
		}
	}
	return in, nil
}

func (in *Installer) path(f File) string { return filepath.Join(in.staging, f.staged()) }

// leftovers returns the sizes of the wanted segments that an earlier try began, and removes whatever else it left.
func (in *Installer) leftovers() (map[string]int64, error) {
	entries, err := in.disk.ReadDir(in.staging)
	have := map[string]int64{}
	for _, entry := range entries {
		wanted := func(f File) bool { return f.staged() == entry.Name() && f.staged() != f.Name }
		if info, unread := entry.Info(); unread == nil && slices.ContainsFunc(in.files, wanted) {
			have[entry.Name()] = info.Size()
		} else {
			err = errors.Join(err, in.disk.Remove(filepath.Join(in.staging, entry.Name())))
		}
	}
	return have, err
}

// localSegments returns the paths of the wanted segments that dir holds undamaged, by UID.
func localSegments(dir string, wanted []File) map[[16]byte]string {
	paths := map[[16]byte]string{}
	entries, _ := os.ReadDir(dir) // what cannot be read is copied instead
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(path, segmentSuffix) {
			continue
		}
		if s, err := segment.Open(path); err == nil {
			same := func(f File) bool { return f.UID == s.UID() && f.Checksum == s.Checksum() }
			if slices.ContainsFunc(wanted, same) && s.Verify() == nil {
				paths[s.UID()] = path
			}
			_ = s.Close() // unmapping our own mapping does not fail
		}
	}
	return paths
}

// Missing returns the files that have to be written.
func (in *Installer) Missing() []Gap { return in.missing }

// Write stores a piece of one of the missing files. The pieces of a file must come in order, but several files may
// be written at once.
func (in *Installer) Write(name string, off int64, data []byte) error {
	i := slices.IndexFunc(in.missing, func(g Gap) bool { return g.Name == name && off >= 0 && off <= g.Size-int64(len(data)) })
	if i < 0 {
		return fmt.Errorf("%d bytes at %d of %q are no part of the files being copied", len(data), off, name)
	}
	f, err := in.disk.OpenFile(in.path(in.missing[i].File), os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	_, err = vfs.WriterFrom(f, off).Write(data)
	return errors.Join(err, f.Close())
}

// Commit verifies the files and makes them the engine in dir, where none may be open. If it fails, nothing that was
// received is kept. A power cut meanwhile leaves the old engine, the new one, or none.
func (in *Installer) Commit() (err error) {
	defer func() { err = errors.Join(err, AbandonInstall(in.disk, in.dir)) }()
	for _, f := range in.files {
		if f.staged() != f.Name {
			if err := in.disk.Rename(in.path(f), filepath.Join(in.staging, f.Name)); err != nil {
				return err
			}
		}
	}
	if _, err := verify(in.disk, in.staging); err != nil {
		return err
	}
	for _, f := range in.files { // the device has been at work on them meanwhile
		if err := in.disk.SyncFile(filepath.Join(in.staging, f.Name)); err != nil {
			return err
		}
	}
	if err := in.disk.SyncDir(in.staging); err != nil {
		return err
	}
	if err := in.disk.Rename(in.dir, outgoingDir(in.dir)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := in.disk.Rename(in.staging, in.dir); err != nil {
		return err
	}
	return in.disk.SyncDir(filepath.Dir(in.staging))
}

// AbandonInstall removes what Installers have left beside the engine in dir.
func AbandonInstall(disk vfs.Disk, dir string) (err error) {
	for _, left := range []string{stagingDir(dir), outgoingDir(dir)} {
		if _, absent := disk.Stat(left); absent == nil {
			err = errors.Join(err, disk.RemoveAll(left))
		}
	}
	return err
}
