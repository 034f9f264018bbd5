package vfs

import "io"

// writebackBytes is how much of a long file is written before it is sent on its way to the device.
const writebackBytes = 4 << 20

// WriterFrom returns a writer to f from an offset on. It keeps the device busy as it goes, so that the closing Sync,
// and any other file's meanwhile, has little to wait for.
func WriterFrom(f File, offset int64) io.Writer { return &eagerWriter{f, offset} }

type eagerWriter struct {
	file   File
	offset int64
}

func (w *eagerWriter) Write(p []byte) (int, error) {
	before := w.offset
	n, err := w.file.WriteAt(p, before)
	if w.offset += int64(n); w.offset/writebackBytes > before/writebackBytes {
		startWriteback(w.file)
	}
	return n, err
}
