package segment

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/kernel"
)

// FormatVersion numbers the byte layout of a segment.
//
// A file is its parts, then its table of contents in CBOR, then kernel.Slack zero bytes, then a footer:
//
//	offset of the table  8 bytes
//	xxh3 of the table    8
//	FormatVersion        4
//	"SNSG"               4
//	xxh3 of all before   8
//
// Numbers are little-endian and are read in place. Each part's file describes its layout.
const FormatVersion = 1

const (
	magic      = "SNSG"
	footerSize = 32
)

// ErrCorrupt marks a segment whose bytes are not the ones that were written.
var ErrCorrupt = errors.New("segment is damaged")

// A span locates bytes, counted from the Base of the part that holds it.
type span struct {
	_        struct{} `cbor:",toarray"`
	Off, Len uint64
}

// contents is the table of contents.
type contents struct {
	UID    [16]byte
	Docs   uint32
	Keys   keysMeta
	Source sourceMeta
	Fields []fieldMeta
	Nested []nestedMeta
}

// keysMeta locates what identifies each document.
type keysMeta struct {
	Base                 uint64
	SeqNo, Term, Version packedMeta
	IDs, Routing         listMeta
	Lookup               lookupMeta
}

type fieldMeta struct {
	Base        uint64
	Size        uint64 // of all its bytes
	Name        string
	Nested      string
	Kind        document.Kind
	Docs        uint32
	TotalLength uint64
	// ImpactLength is the average length that the postings' impacts were computed with.
	ImpactLength float32
	NoNorms      bool // every norm stands for a length of 1
	Present      span // empty if every document has a value
	Norms        span
	Lengths      packedMeta
	Terms        dictionaryMeta
	Values       packedMeta
	Starts       packedMeta // only where some document has several values
}

// A sink gathers a segment, or one part of it. With a writer it passes its bytes on as it goes.
type sink struct {
	buf    []byte
	w      io.Writer
	hash   *xxh3.Hasher // of what was passed on, if that is a whole segment
	passed uint64
	cancel <-chan struct{}
	err    error
}

func (s *sink) offset() uint64 { return s.passed + uint64(len(s.buf)) }

func (s *sink) since(off uint64) span { return span{Off: off, Len: s.offset() - off} }

func (s *sink) align() uint64 {
	s.buf = append(s.buf, make([]byte, -s.offset()&7)...)
	return s.offset()
}

// put writes aligned bytes.
func (s *sink) put(b []byte) span {
	off := s.align()
	s.add(b)
	return s.since(off)
}

func (s *sink) add(b []byte) {
	if s.w != nil && len(b) >= spillSize {
		s.pass()
		for chunk := range slices.Chunk(b, spillSize) { // so that a buffered writer keeps its own rhythm
			s.write(chunk)
		}
	} else {
		s.buf = append(s.buf, b...)
		s.spill()
	}
}

const spillSize = 128 << 10

// spill passes on the bytes once there are enough of them. Long loops call it often.
func (s *sink) spill() {
	if s.w != nil && len(s.buf) >= spillSize {
		s.pass()
	}
}

func (s *sink) pass() {
	s.write(s.buf)
	s.buf = s.buf[:0]
}

func (s *sink) write(b []byte) {
	select {
	case <-s.cancel:
		s.err = ErrCancelled
	default:
	}
	if s.hash != nil {
		_, _ = s.hash.Write(b) // never fails
	}
	if s.err == nil {
		_, s.err = s.w.Write(b)
	}
	s.passed += uint64(len(b))
}

// finish gives the segment its identity, and writes the table of contents and the footer.
func (s *sink) finish(c *contents) {
	_, _ = rand.Read(c.UID[:]) // never fails
	table, err := cbor.Marshal(c)
	if err != nil {
		panic(err) // the table holds plain data only
	}
	at := s.put(table)
	s.buf = append(s.buf, make([]byte, kernel.Slack)...)
	s.buf = binary.LittleEndian.AppendUint64(s.buf, at.Off)
	s.buf = binary.LittleEndian.AppendUint64(s.buf, xxh3.Hash(table))
	s.buf = binary.LittleEndian.AppendUint32(s.buf, FormatVersion)
	s.buf = append(s.buf, magic...)
	if s.w == nil {
		s.buf = binary.LittleEndian.AppendUint64(s.buf, xxh3.Hash(s.buf))
		return
	}
	s.pass()
	s.buf = binary.LittleEndian.AppendUint64(s.buf, s.hash.Sum64())
	s.pass()
}

// An outflow gathers the bytes of one span. Given a sink, which must take nothing else until finish, it holds few of them.
type outflow struct {
	data   []byte
	to     *sink
	passed uint64
}

func (o *outflow) size() uint64 { return o.passed + uint64(len(o.data)) }

func (o *outflow) spill() {
	if o.to != nil && len(o.data) >= spillSize {
		o.pass(o.to)
	}
}

func (o *outflow) pass(s *sink) {
	if o.passed == 0 {
		s.align()
	}
	s.add(o.data)
	o.passed, o.data = o.size(), o.data[:0]
}

func (o *outflow) finish(s *sink) span {
	o.pass(s)
	return s.since(s.offset() - o.passed)
}

func checkFooter(footer []byte) error {
	if string(footer[20:24]) != magic {
		return fmt.Errorf("%w: its footer is missing", ErrCorrupt)
	}
	if version := binary.LittleEndian.Uint32(footer[16:]); version != FormatVersion {
		return fmt.Errorf("segment has format %d, and this version of Sinan reads format %d", version, FormatVersion)
	}
	return nil
}

// VerifyStream checks, without keeping them, that r's bytes are the segment of this size and checksum.
func VerifyStream(r io.Reader, size int64, checksum uint64) error {
	hash, footer := xxh3.New(), make([]byte, footerSize)
	_, err := io.CopyN(hash, r, size-footerSize)
	if err == nil {
		_, err = io.ReadFull(r, footer)
	}
	if err != nil {
		return fmt.Errorf("reading its %d bytes: %w", size, err)
	}
	_, _ = hash.Write(footer[:footerSize-8]) // never fails
	if hash.Sum64() != checksum || binary.LittleEndian.Uint64(footer[footerSize-8:]) != checksum {
		return fmt.Errorf("%w: it fails its checksum", ErrCorrupt)
	}
	return checkFooter(footer)
}

func readContents(image []byte) (*contents, error) {
	if len(image) < footerSize+kernel.Slack {
		return nil, fmt.Errorf("%w: it is only %d bytes long", ErrCorrupt, len(image))
	}
	footer := image[len(image)-footerSize:]
	if err := checkFooter(footer); err != nil {
		return nil, err
	}
	begin, end := binary.LittleEndian.Uint64(footer), uint64(len(image)-footerSize-kernel.Slack)
	if begin > end || xxh3.Hash(image[begin:end]) != binary.LittleEndian.Uint64(footer[8:]) {
		return nil, fmt.Errorf("%w: its table of contents fails its checksum", ErrCorrupt)
	}
	var c contents
	if err := cbor.Unmarshal(image[begin:end], &c); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return &c, nil
}

// A part is a segment's bytes from some part's Base to the end of the file.
type part []byte

// exact returns a span's bytes.
func (p part) exact(s span) []byte { return p[s.Off : s.Off+s.Len] }

// from returns a span's bytes and all that follow, for kernels that read a little beyond their input.
func (p part) from(s span) []byte { return p[s.Off:] }

// asBytes views pointer-free values as the bytes that a file holds.
func asBytes[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// asSlice is the inverse of asBytes. It returns nil for no bytes.
func asSlice[T any](b []byte) []T {
	if len(b) == 0 {
		return nil
	}
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/int(unsafe.Sizeof(zero)))
}

// uvarint reads a number from b[at:], and returns it with the place after it.
func uvarint(b []byte, at int) (uint64, int) {
	var v uint64
	for shift := 0; ; shift += 7 {
		c := b[at]
		at++
		if v |= uint64(c&0x7f) << (shift & 63); c < 0x80 {
			return v, at
		}
	}
}

// roomFor doubles b if it has no room for n more bytes. Append alone would grow a large slice by a quarter at a time.
func roomFor(b []byte, n int) []byte {
	if cap(b)-len(b) < n {
		return slices.Grow(b, len(b)+n)
	}
	return b
}
