// Package datafile reads people's files as JSON documents.
//
// Nothing is changed silently. A record that cannot be read comes with a Fault, a file that can be read in two ways
// gives an Ambiguity, and whatever is left out is told to Options.Warn. Start reading at Open; each format has a file,
// and table.go has what CSV and xlsx share.
package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/sinan-search/sinan/internal/datafile/cell"
	"github.com/sinan-search/sinan/internal/datafile/schema"
)

// MaxRecordBytes is the size of the largest record: that of the largest request.
const MaxRecordBytes = 100 << 20

// A sample is a file's first records, up to a number and a size.
const (
	sampleRecords = 20_000
	sampleBytes   = 8 << 20
)

// A Record is one document, or one action of a bulk file. Its bytes are valid until the next is read.
type Record struct {
	Line   int    // or row
	Source []byte // JSON on one line; empty for a delete
	Action string // empty for index
	// Index, ID and Routing are empty unless the file gives them.
	Index, ID, Routing []byte
	Options            []byte // the other members of its action, each after a comma
	Fault              string // why it cannot be loaded
}

// CheckSyntax finds the fault in a record's JSON, which a load leaves to the server.
func (r *Record) CheckSyntax() {
	if r.Fault == "" && len(r.Source) > 0 && !json.Valid(r.Source) {
		r.Fault = json.Unmarshal(r.Source, new(json.RawMessage)).Error()
	}
}

// A File is bytes that can be read from the start more than once.
type File struct {
	Name string
	Open func() (io.ReadCloser, error)
	// Stream is set if it is costly to read far, as all that is read has to be kept.
	Stream bool
}

// Options settle what a file does not say itself. Their names in messages are those of the loader's flags.
type Options struct {
	Format    string // one of Formats
	Encoding  string
	Delimiter string
	Header    string // the number of the row, or "none"
	Sheet     string
	DateOrder string
	Decimal   string // "point" or "comma"
	Timezone  string
	Text      []string // fields that are kept as written

	Known    schema.Fields // the fields whose types are settled
	MaxBytes int64         // the most that a file may unpack to; 0 for no limit
	Warn     func(string)
}

// Formats lists the values of Options.Format. The json format is any JSON; those after it force one shape.
var Formats = []string{"csv", "tsv", "xlsx", "parquet", "lines", "json", "ndjson", "bulk", "elasticdump"}

// Check refuses options that have no meaning.
func (o Options) Check() error {
	for _, option := range []struct {
		name, value string
		choices     []string
	}{
		{"format", o.Format, Formats},
		{"date-order", o.DateOrder, []string{"dmy", "mdy", "ymd"}},
		{"decimal", o.Decimal, []string{"point", "comma"}},
	} {
		if option.value != "" && !slices.Contains(option.choices, option.value) {
			return fmt.Errorf("--%s is [%s]; it must be one of %s", option.name, option.value, strings.Join(option.choices, ", "))
		}
	}
	_, encodingErr := o.encoding()
	_, delimiterErr := o.delimiter()
	_, headerErr := o.headerRow()
	_, zoneErr := o.zone()
	return cmp.Or(encodingErr, delimiterErr, headerErr, zoneErr)
}

func (o Options) zone() (*time.Location, error) {
	if o.Timezone == "" {
		return nil, nil
	}
	if t, err := time.Parse("Z07:00", o.Timezone); err == nil {
		_, offset := t.Zone()
		return time.FixedZone("", offset), nil
	}
	zone, err := time.LoadLocation(o.Timezone)
	if err != nil {
		return nil, fmt.Errorf("--timezone is [%s]; it must be like Asia/Shanghai or +08:00", o.Timezone)
	}
	return zone, nil
}

// Rules returns what the options say to an inference.
func (o Options) Rules() schema.Rules {
	return schema.Rules{Text: o.Text, Known: o.Known, Order: cell.Order(o.DateOrder), Warn: o.Warn}
}

func (o Options) mark() cell.Mark {
	return map[string]cell.Mark{"point": cell.Point, "comma": cell.Comma}[o.Decimal]
}

func (o Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// An Ambiguity is something about a file that only its owner can settle.
type Ambiguity struct {
	Reason  string
	Option  string
	Choices []string
}

func (a *Ambiguity) Error() string {
	return fmt.Sprintf("%s; say which with --%s %s", a.Reason, a.Option, strings.Join(a.Choices, "|"))
}

// A Reader reads one file's records.
type Reader struct {
	Format string
	io.Closer
	next  func(*Record) error
	guard *schema.Guard
}

// Next reads a record, or returns io.EOF. Any other error is the end of the file too.
func (r *Reader) Next(record *Record) error {
	*record = Record{}
	err := r.next(record)
	if err == nil && record.Fault == "" && record.Action != "update" {
		record.Fault = r.guard.Check(record.Source)
	}
	return err
}

// Open starts to read a file, in the format that its name or else its content shows.
func Open(file File, o Options) (_ *Reader, err error) {
	in, err := unpack(file, o)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = in.Close()
		}
	}()
	r := &Reader{Closer: in}
	if r.Format, err = in.format(); err != nil {
		return nil, err
	}
	switch r.Format {
	case "csv", "tsv", "xlsx":
		r.next, err = openTable(in, r.Format) // which checks its own cells
		return r, err
	case "parquet":
		r.next, err = openParquet(in)
	case "lines":
		r.next = openLines(in)
	default:
		r.next = openJSON(in, r.Format)
	}
	r.guard = schema.NewGuard(o.Known)
	return r, err
}

// An input is a file's bytes, decompressed.
type input struct {
	*bufio.Reader
	Options
	file    File
	plain   io.Reader // the file itself, unless it is compressed
	closers []io.Closer
	decoded bool // from another encoding than UTF-8
}

const headBytes = 64 << 10

func unpack(file File, o Options) (*input, error) {
	raw, err := file.Open()
	if err != nil {
		return nil, err
	}
	in := &input{Reader: bufio.NewReaderSize(raw, headBytes), Options: o, file: file, plain: raw, closers: []io.Closer{raw}}
	var unpacked io.ReadCloser
	switch {
	case in.startsWith("\x1f\x8b"):
		unpacked, err = gzip.NewReader(in.Reader)
	case in.startsWith("\x28\xb5\x2f\xfd"), in.startsWith("\x50\x2a\x4d\x18"):
		var d *zstd.Decoder
		if d, err = zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(cmp.Or(o.MaxBytes, 1<<31)))); err == nil {
			unpacked = d.IOReadCloser()
		}
	default:
		return in, nil
	}
	if err != nil {
		return nil, errors.Join(damaged(err), raw.Close())
	}
	in.Reader, in.plain, in.closers = bufio.NewReaderSize(in.bounded(unpacked), headBytes), nil, append(in.closers, unpacked)
	return in, nil
}

func damaged(err error) error { return fmt.Errorf("the file is damaged or cut short: %w", err) }

func (in *input) Close() (err error) {
	for _, c := range slices.Backward(in.closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}

func (in *input) head() []byte {
	head, _ := in.Peek(headBytes) // reading meets the error again
	return head
}

func (in *input) startsWith(magic string) bool { return bytes.HasPrefix(in.head(), []byte(magic)) }

// bounded returns what a decompressor gives, up to MaxBytes. Its first error stays.
func (in *input) bounded(r io.Reader) io.Reader {
	var read int64
	var failed error
	return readerFunc(func(p []byte) (n int, _ error) {
		if failed == nil {
			if n, failed = r.Read(p); failed != nil && !errors.Is(failed, io.EOF) {
				failed = damaged(failed)
			}
			if read += int64(n); in.MaxBytes > 0 && read > in.MaxBytes {
				failed = fmt.Errorf("the file unpacks to more than %d MB", in.MaxBytes>>20)
			}
		}
		return n, failed
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// whole gives random access: to the file itself if it allows that, else to a copy in memory.
func (in *input) whole() (io.ReaderAt, int64, error) {
	if f, ok := in.plain.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		size, err := f.Seek(0, io.SeekEnd)
		return f, size, err
	}
	all, err := io.ReadAll(in)
	return bytes.NewReader(all), int64(len(all)), err
}

// format names the format, and makes text UTF-8.
func (in *input) format() (string, error) {
	switch {
	case in.Format == "xlsx" || in.Format == "parquet":
		return in.Format, nil
	case in.startsWith("PK\x03\x04"):
		return "xlsx", nil
	case in.startsWith("PAR1\x15"), in.startsWith("PAR1") && in.extension() == ".parquet":
		return "parquet", nil
	case in.startsWith("\xd0\xcf\x11\xe0"):
		return "", errors.New("this is an old .xls workbook, or one with a password; save it as .xlsx or CSV without one")
	case in.startsWith("\xfd7zXZ"), in.startsWith("BZh") && in.extension() == ".bz2", in.extension() == ".tar", in.extension() == ".tgz":
		return "", errors.New("only gzip and zstd are unpacked; unpack this file first")
	}
	if err := in.decode(); err != nil || in.Format != "" {
		return in.Format, err
	}
	switch extension := in.extension(); {
	case extension == ".sql":
		return "", errors.New("SQL is not read; have the database write CSV or JSON")
	case slices.Contains([]string{".xls", ".xlsx", ".xml", ".html", ".htm"}, extension) && bytes.HasPrefix(bytes.TrimSpace(in.head()), []byte("<")):
		return "", errors.New("this is a web page or XML; open it in a spreadsheet, and save it as .xlsx or CSV")
	case extension == ".csv" || extension == ".tsv":
		return extension[1:], nil
	case extension == ".json" || extension == ".ndjson" || extension == ".jsonl" || looksLikeJSON(in.head()):
		return "json", nil
	case in.Delimiter != "" || in.Header != "" || extension != ".log" && looksLikeTable(in.head()):
		return "csv", nil
	}
	return "lines", nil
}

func (in *input) extension() string {
	name := strings.ToLower(in.file.Name)
	for _, packed := range []string{".gz", ".zst", ".zstd"} {
		name = strings.TrimSuffix(name, packed)
	}
	return filepath.Ext(name)
}

// Sample shows a file's first records to an inference, and to see if it is not nil. It returns the file's format.
func Sample(file File, o Options, into *schema.Inference, see func(*Record)) (format string, _ error) {
	r, err := Open(file, o)
	if err != nil {
		return "", err
	}
	defer r.Close()
	var record Record
	for n, size := 0, 0; n < sampleRecords && size < sampleBytes; n, size = n+1, size+len(record.Source) {
		if err := r.Next(&record); err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return r.Format, err
		}
		if record.Fault == "" && record.Action != "update" {
			into.Add(record.Source)
		}
		if see != nil {
			see(&record)
		}
	}
	into.Partial = true
	return r.Format, nil
}
