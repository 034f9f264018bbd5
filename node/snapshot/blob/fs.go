package blob

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sinan-search/sinan/internal/vfs"
)

// A folder is a Store below one of the roots. Every access goes through an os.Root, so no link leads out of that.
type folder struct{ root, within string }

func (a Access) openFolder(s *settings) (Store, error) {
	location := s.text("location", "")
	if location == "" {
		return nil, errors.New("missing location")
	}
	if len(a.Roots) == 0 {
		return nil, fmt.Errorf("location [%s] doesn't match any of the locations specified by path.repo because this setting is empty", location)
	}
	for _, root := range a.Roots {
		root, err := filepath.Abs(root)
		if err != nil {
			return nil, err
		}
		path := location
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		if within, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(within) {
			return folder{root, within}, nil
		}
	}
	return nil, fmt.Errorf("location [%s] doesn't match any of the locations specified by path.repo", location)
}

func (f folder) Place() string { return "fs:" + filepath.Join(f.root, f.within) }

func (f folder) path(name string) string { return filepath.Join(f.within, name) }

func (f folder) Put(ctx context.Context, name string, content *io.SectionReader) error {
	if err := (vfs.Disk{}).MkdirAll(f.root); err != nil {
		return err
	}
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	defer root.Close()
	path := f.path(name)
	if err := makeFolder(root, filepath.Dir(path)); err != nil {
		return err
	}
	temp := path + "." + rand.Text() + vfs.TempSuffix // two nodes may write one blob at once
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(vfs.WriterFrom(file, 0), content, make([]byte, min(content.Size()+1, 256<<10)))
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close(), ctx.Err()); err == nil {
		err = root.Rename(temp, path)
	}
	if err != nil {
		_ = root.Remove(temp) // or else the next deletion sweeps it up
		return err
	}
	return syncFolder(root, filepath.Dir(path))
}

// makeFolder durably creates a folder and its parents.
func makeFolder(root *os.Root, dir string) error {
	if _, err := root.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == "." {
		return err
	}
	if err := makeFolder(root, filepath.Dir(dir)); err != nil {
		return err
	}
	if err := root.Mkdir(dir, 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(root, filepath.Dir(dir))
}

func syncFolder(root *os.Root, dir string) error {
	file, err := root.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (f folder) Get(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	file, err := os.OpenInRoot(f.root, f.path(name))
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f folder) List(_ context.Context, dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	file, err := os.OpenInRoot(f.root, f.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return sizes, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.Readdir(0)
	for _, entry := range entries {
		if entry.Mode().IsRegular() {
			sizes[entry.Name()] = entry.Size()
		}
	}
	return sizes, err
}

func (f folder) Delete(ctx context.Context, names []string) error {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := root.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return ctx.Err()
}
