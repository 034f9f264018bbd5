package export

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sinan-search/sinan/internal/datafile"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/rawjson"
)

// A table has a column for each field that any document has, mapped or not.
type table struct {
	sourceOnly bool
	names      []string
	places     map[string]int
	path       [256]byte // room for a column's name
}

// writeTable writes the hits that fill gives as CSV. They wait in a temporary file until the header is known.
func writeTable(out io.Writer, sourceOnly bool, fill func(io.Writer) error) error {
	spool, err := os.CreateTemp("", "sinan-export")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := cmp.Or(os.Remove(spool.Name()), fill(spool)); err != nil {
		return err
	}
	t := table{sourceOnly: sourceOnly, places: map[string]int{}}
	if !sourceOnly {
		t.place([]byte("_id"), nil)
	}
	if err := eachLine(spool, func(hit []byte) error { t.cells(hit, t.place); return nil }); err != nil {
		return err
	}
	if len(t.names) > datafile.MaxColumns {
		return fmt.Errorf("the documents have over %d fields; choose some with --fields", datafile.MaxColumns)
	}
	w := bufio.NewWriterSize(out, 256<<10)
	values := make([][]byte, len(t.names))
	for i, name := range t.names {
		values[i] = jsonx.AppendString(nil, name)
	}
	_, _ = w.WriteString("\uFEFF") // or Excel takes the text for the system's encoding
	if err := writeRow(w, values); err != nil {
		return err
	}
	return errors.Join(eachLine(spool, func(hit []byte) error {
		clear(values)
		t.cells(hit, func(name, value []byte) {
			if at := t.places[string(name)]; values[at] == nil {
				values[at] = value
			} else { // both "a.b" and "a": {"b": ...}
				values[at] = fmt.Appendf(nil, "[%s,%s]", values[at], value)
			}
		})
		return writeRow(w, values)
	}), w.Flush())
}

func (t *table) place(name, _ []byte) {
	if _, ok := t.places[string(name)]; !ok {
		t.places[string(name)], t.names = len(t.names), append(t.names, string(name))
	}
}

func (t *table) cells(hit []byte, add func(name, value []byte)) {
	for key, value := range rawjson.Members(hit) {
		if string(key) == "_source" {
			datafile.Flatten(t.path[:0], value, add)
		} else if string(key) != "_index" && !t.sourceOnly {
			add(key, value)
		}
	}
}

func writeRow(w *bufio.Writer, values [][]byte) error {
	row := w.AvailableBuffer()
	for i, value := range values {
		if i > 0 {
			row = append(row, ',')
		}
		if value != nil {
			row = datafile.AppendCell(row, value)
		}
	}
	_, err := w.Write(append(row, '\r', '\n'))
	return err
}

func eachLine(f *os.File, each func([]byte) error) error {
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	lines := bufio.NewScanner(f)
	for lines.Buffer(make([]byte, 256<<10), 2*datafile.MaxRecordBytes); lines.Scan(); {
		if err := each(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}
