package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// TempSuffix ends the name of a file that is still being written. One left by a crash can be deleted.
const TempSuffix = ".tmp"

// WriteFile replaces path with data. After a crash the file is whole, old or new; after a nil return it is new.
// Writes to one path must not run at once.
func (d Disk) WriteFile(path string, data []byte) error {
	return d.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write is WriteFile for content that fill streams, unbuffered. If fill fails, path is untouched.
func (d Disk) Write(path string, fill func(io.Writer) error) error {
	temp := path + TempSuffix
	f, err := d.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if err = fill(WriterFrom(f, 0)); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = d.Rename(temp, path)
	}
	if err != nil {
		_ = d.Remove(temp)
		return err
	}
	return d.SyncDir(filepath.Dir(path))
}

// SyncFile makes a file's content durable.
func (d Disk) SyncFile(path string) error {
	f, err := d.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// SyncDir makes the creations, renames and removals in a folder durable.
func (d Disk) SyncDir(dir string) error { return d.SyncFile(dir) }

// MkdirAll durably creates a folder and any missing parents.
func (d Disk) MkdirAll(dir string) error {
	isDir := func() bool { info, err := d.Stat(dir); return err == nil && info.IsDir() }
	if isDir() {
		return nil
	}
	parent := filepath.Dir(filepath.Clean(dir))
	if parent != dir {
		if err := d.MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := d.calls().Mkdir(dir); err != nil && !isDir() {
		return err
	}
	return d.SyncDir(parent)
}

// RemoveAll durably removes a file or a folder with its content. A missing path is no error.
func (d Disk) RemoveAll(path string) error {
	if err := d.removeTree(path); err != nil {
		return err
	}
	if err := d.SyncDir(filepath.Dir(filepath.Clean(path))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d Disk) removeTree(path string) error {
	err := d.Remove(path)
	if errors.Is(err, syscall.ENOTEMPTY) {
		var entries []fs.DirEntry
		entries, err = d.ReadDir(path)
		for _, entry := range entries {
			err = errors.Join(err, d.removeTree(filepath.Join(path, entry.Name())))
		}
		if err == nil {
			err = d.Remove(path)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
