package datafile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/rawjson"
)

// A parquetField is a node of a file's schema. Its leaves are the columns from first up to end.
type parquetField struct {
	*parquet.Column
	children   []*parquetField
	first, end int
	isList     bool
	isMap      bool
	logical    format.LogicalType
}

// A parquetFile assembles rows from their leaves' values and levels.
type parquetFile struct {
	*input
	elements []format.SchemaElement // those not yet in the tree, depth first
	columns  [][]parquet.Value      // what is left of the row
	zone     *time.Location
	fault    string
}

// survive turns the library's panics at a damaged file into errors.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("cannot read the Parquet file: %v", cause)
	}
}

// openParquetFile opens a file. The library cannot read a column of the null type, which pandas writes for one without
// values, so it is shown a footer without that type. Its versions that can add 20 MB to the binary.
func openParquetFile(at io.ReaderAt, size int64) (*parquet.File, error) {
	file, err := parquet.OpenFile(at, size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return nil, err
	}
	metadata, changed := file.Metadata(), false
	for i, element := range metadata.Schema {
		if element.LogicalType != nil && element.LogicalType.Unknown != nil {
			metadata.Schema[i].LogicalType, changed = nil, true
		}
	}
	if !changed {
		return file, nil
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), metadata)
	if err != nil {
		return nil, err
	}
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), "PAR1"...)
	return openParquetFile(withFooter{at, size, bytes.NewReader(footer)}, size+int64(len(footer)))
}

// withFooter is a file with another footer after its end.
type withFooter struct {
	file   io.ReaderAt
	size   int64
	footer io.ReaderAt
}

func (w withFooter) ReadAt(p []byte, at int64) (int, error) {
	if at >= w.size {
		return w.footer.ReadAt(p, at-w.size)
	}
	return w.file.ReadAt(p, at)
}

func openParquet(in *input) (_ func(*Record) error, err error) {
	defer survive(&err)
	at, size, err := in.whole()
	if err != nil {
		return nil, err
	}
	var file *parquet.File
	if err = checkParquetSizes(at, size, in.MaxBytes); err == nil {
		file, err = openParquetFile(at, size)
	}
	if err != nil {
		return nil, damaged(errors.New(err.Error()))
	}
	p := &parquetFile{input: in, elements: file.Metadata().Schema}
	p.zone, _ = in.zone()
	root, groups := p.field(file.Root()), slices.DeleteFunc(slices.Clone(file.RowGroups()), func(g parquet.RowGroup) bool { return g.NumRows() == 0 })
	var rows parquet.Rows
	var source []byte
	buffer, line := make([]parquet.Row, 64), 0
	var waiting []parquet.Row
	return func(r *Record) (err error) {
		defer survive(&err)
		for len(waiting) == 0 {
			if rows == nil {
				if len(groups) == 0 {
					return io.EOF
				}
				rows, groups = groups[0].Rows(), groups[1:]
			}
			n, err := rows.ReadRows(buffer)
			if waiting = buffer[:n]; err != nil && !errors.Is(err, io.EOF) {
				return damaged(err)
			} else if n == 0 {
				_, rows = rows.Close(), nil
			}
		}
		p.columns, p.fault = p.columns[:0], ""
		waiting[0].Range(func(_ int, values []parquet.Value) bool {
			p.columns = append(p.columns, values)
			return true
		})
		waiting, line, source = waiting[1:], line+1, p.appendObject(source[:0], root)
		r.Line, r.Source, r.Fault = line, source, p.fault
		return nil
	}, nil
}

func (p *parquetFile) field(c *parquet.Column) *parquetField {
	element := p.elements[0]
	p.elements = p.elements[1:]
	f := &parquetField{Column: c, first: c.Index(), end: c.Index() + 1}
	for _, child := range c.Columns() {
		f.children = append(f.children, p.field(child))
		f.first, f.end = f.children[0].first, f.children[len(f.children)-1].end
	}
	if element.LogicalType != nil {
		f.logical = *element.LogicalType
	} else if c.Leaf() && c.Type().LogicalType() != nil {
		f.logical = *c.Type().LogicalType()
	}
	if len(f.children) == 1 && f.children[0].Repeated() {
		converted := func(t deprecated.ConvertedType) bool {
			return element.ConvertedType != nil && *element.ConvertedType == t
		}
		f.isList = f.logical.List != nil || converted(deprecated.List)
		f.isMap = (f.logical.Map != nil || converted(deprecated.Map)) && len(f.children[0].children) == 2
	}
	return f
}

// absent reports whether the field is null or empty here, and if so passes it.
func (p *parquetFile) absent(f *parquetField) bool {
	if p.columns[f.first][0].DefinitionLevel() >= f.MaxDefinitionLevel() {
		return false
	}
	for i := f.first; i < f.end; i++ {
		p.columns[i] = p.columns[i][1:]
	}
	return true
}

// repeat calls each for every repetition of a field.
func (p *parquetFile) repeat(f *parquetField, each func()) {
	for more := !p.absent(f); more; more = len(p.columns[f.first]) > 0 && p.columns[f.first][0].RepetitionLevel() == f.MaxRepetitionLevel() {
		each()
	}
}

func (p *parquetFile) appendObject(dst []byte, f *parquetField) []byte {
	dst = append(dst, '{')
	for _, child := range f.children {
		if member := p.appendField(jsonx.Key(dst, child.Name()), child); string(member[max(len(member)-5, 0):]) != ":null" {
			dst = member
		}
	}
	return append(dst, '}')
}

func (p *parquetFile) appendField(dst []byte, f *parquetField) []byte {
	if f.Repeated() {
		dst = append(dst, '[')
		p.repeat(f, func() { dst = p.appendValue(jsonx.Comma(dst), f) })
		return append(dst, ']')
	} else if p.absent(f) {
		return append(dst, "null"...)
	}
	return p.appendValue(dst, f)
}

func (p *parquetFile) appendValue(dst []byte, f *parquetField) []byte {
	switch {
	case f.Leaf():
		v := p.columns[f.first][0]
		p.columns[f.first] = p.columns[f.first][1:]
		return p.appendLeaf(dst, f, v)
	case f.isMap:
		pair := f.children[0]
		dst = append(dst, '{')
		p.repeat(pair, func() {
			dst = p.appendField(jsonx.Key(dst, rawjson.Text(p.appendField(nil, pair.children[0]))), pair.children[1])
		})
		return append(dst, '}')
	case f.isList:
		list := f.children[0]
		if len(list.children) != 1 || list.Name() == "array" || list.Name() == f.Name()+"_tuple" { // the old two-level forms
			return p.appendField(dst, list)
		}
		dst = append(dst, '[')
		p.repeat(list, func() { dst = p.appendField(jsonx.Comma(dst), list.children[0]) })
		return append(dst, ']')
	}
	return p.appendObject(dst, f)
}

func (p *parquetFile) appendLeaf(dst []byte, f *parquetField, v parquet.Value) []byte {
	const julianEpoch, daySeconds = 2_440_588, 24 * 60 * 60
	switch logical, kind := &f.logical, v.Kind(); {
	case logical.Decimal != nil:
		return appendDecimal(dst, v, int(logical.Decimal.Scale))
	case logical.Date != nil:
		return jsonx.AppendString(dst, time.Unix(int64(v.Int32())*daySeconds, 0).UTC().Format(time.DateOnly))
	case logical.Time != nil:
		return jsonx.AppendString(dst, instant(v.Int64(), logical.Time.Unit).Format("15:04:05.999999999"))
	case logical.Timestamp != nil:
		t, layout := instant(v.Int64(), logical.Timestamp.Unit), time.RFC3339Nano
		if !logical.Timestamp.IsAdjustedToUTC && p.zone == nil {
			layout = "2006-01-02T15:04:05.999999999"
		} else if !logical.Timestamp.IsAdjustedToUTC {
			t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), p.zone)
		}
		return jsonx.AppendString(dst, t.Format(layout))
	case kind == parquet.Int96: // Spark's and Hive's timestamp
		n := v.Int96()
		return jsonx.AppendString(dst, time.Unix((int64(n[2])-julianEpoch)*daySeconds, int64(n[1])<<32|int64(n[0])).UTC().Format(time.RFC3339Nano))
	case kind == parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case logical.Integer != nil && !logical.Integer.IsSigned && kind == parquet.Int32:
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
	case logical.Integer != nil && !logical.Integer.IsSigned:
		return strconv.AppendUint(dst, v.Uint64(), 10)
	case kind == parquet.Int32:
		return strconv.AppendInt(dst, int64(v.Int32()), 10)
	case kind == parquet.Int64:
		return strconv.AppendInt(dst, v.Int64(), 10)
	case kind == parquet.Float:
		return appendFloat(dst, float64(v.Float()), 32)
	case kind == parquet.Double:
		return appendFloat(dst, v.Double(), 64)
	}
	switch b, logical := v.ByteArray(), &f.logical; {
	case logical.UUID != nil && len(b) == 16:
		return fmt.Appendf(dst, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case logical.Json != nil && len(b) > 0:
		return append(dst, rawjson.OneLine(b)...)
	case logical.Float16 != nil:
		p.fault = fmt.Sprintf("column [%s] has half-precision numbers, which are not read", f.Name())
	case utf8.Valid(b) && (v.Kind() == parquet.ByteArray || logical.UTF8 != nil):
		return jsonx.AppendString(dst, b)
	case logical.UTF8 != nil:
		p.fault = fmt.Sprintf("column [%s] has a string that is not UTF-8", f.Name())
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.ByteArray()), '"')
}

// appendFloat takes NaN as data frames mean it: no value.
func appendFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) {
		return append(dst, "null"...)
	}
	return jsonx.AppendFloat(dst, f, bits)
}

func instant(n int64, unit format.TimeUnit) time.Time {
	switch {
	case unit.Millis != nil:
		return time.UnixMilli(n).UTC()
	case unit.Micros != nil:
		return time.UnixMicro(n).UTC()
	}
	return time.Unix(0, n).UTC()
}

func appendDecimal(dst []byte, v parquet.Value, scale int) []byte {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default: // in two's complement
		if b := v.ByteArray(); n.SetBytes(b).BitLen() == 8*len(b) && len(b) > 0 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	scale = min(max(scale, 0), 1000)
	return append(dst, new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)...)
}
