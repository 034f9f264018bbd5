package datafile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var errSize = errors.New("it states a size that it cannot hold")

// checkParquetSizes reads a file's footer and the headers of its pages. The library allocates whatever they state, and
// to run out of memory is no panic that can be recovered from.
func checkParquetSizes(at io.ReaderAt, size, maxBytes int64) error {
	limit := cmp.Or(maxBytes, 1<<31)
	maxHeader := limit / 32 // which takes many times that once it is decoded
	buffer := bufio.NewReaderSize(nil, 1024)
	decode := func(from, length int64, into any) (end int64, _ error) {
		section := io.NewSectionReader(at, from, min(length, maxHeader))
		buffer.Reset(section)
		err := thrift.NewDecoder(&sizedReader{new(thrift.CompactProtocol).NewReader(buffer), section.Size()}).Decode(into)
		read, _ := section.Seek(0, io.SeekCurrent)
		return from + read - int64(buffer.Buffered()), err
	}
	var tail [8]byte
	if _, err := at.ReadAt(tail[:], size-8); err != nil || string(tail[4:]) != "PAR1" {
		return errors.New("it does not end as a Parquet file does, or is encrypted")
	}
	var metadata format.FileMetaData
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > size-8 {
		return errSize
	} else if length > maxHeader {
		return fmt.Errorf("its footer is over the limit of %d MB", maxHeader>>20)
	} else if _, err := decode(size-8-length, length, &metadata); err != nil {
		return err
	}
	left := size
	for _, group := range metadata.RowGroups {
		for i := 0; i < len(group.Columns) && group.NumRows != 0; i++ {
			chunk := &group.Columns[i].MetaData
			from := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
			if left -= chunk.TotalCompressedSize; left < 0 || chunk.TotalCompressedSize < 0 {
				return errSize
			}
			for end := from + chunk.TotalCompressedSize; from < end; {
				var page format.PageHeader
				data, err := decode(from, end-from, &page)
				if from = data + int64(page.CompressedPageSize); err != nil || from < data || from > end {
					return cmp.Or(err, errSize)
				} else if max(int64(page.UncompressedPageSize), 8*int64(valuesOf(&page))) > limit {
					return fmt.Errorf("a page unpacks to more than %d MB", limit>>20)
				}
			}
		}
	}
	return nil
}

func valuesOf(page *format.PageHeader) (n int32) {
	if page.DataPageHeader != nil {
		n = page.DataPageHeader.NumValues
	}
	if page.DataPageHeaderV2 != nil {
		n = max(n, page.DataPageHeaderV2.NumValues)
	}
	if page.DictionaryPageHeader != nil {
		n = max(n, page.DictionaryPageHeader.NumValues)
	}
	return n
}

type thriftReader = thrift.Reader

// A sizedReader refuses lists and strings that come to more than there is to read.
type sizedReader struct {
	thriftReader
	left int64
}

func (r *sizedReader) take(n int) error {
	if r.left -= int64(n); r.left < 0 || n < 0 {
		return errSize
	}
	return nil
}

func (r *sizedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	return list, cmp.Or(err, r.take(int(list.Size)))
}

func (r *sizedReader) ReadBytes() ([]byte, error) {
	n, err := r.ReadLength()
	if err := cmp.Or(err, r.take(n)); err != nil {
		return nil, err
	}
	text := make([]byte, n)
	_, err = io.ReadFull(r.Reader(), text)
	return text, err
}

func (r *sizedReader) ReadString() (string, error) {
	text, err := r.ReadBytes()
	return string(text), err
}
