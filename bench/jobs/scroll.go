package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/valyala/fastjson"
	"golang.org/x/sync/errgroup"
)

func init() {
	register("scroll", scrollJob(`"size":1000,"sort":["_doc"]`, 1))
	register("scroll-large", scrollJob(`"size":10000,"sort":["_doc"]`, 1))
	register("scroll-unsorted", scrollJob(`"size":1000`, 1))
	register("scroll-sliced", scrollJob(`"size":1000,"sort":["_doc"]`, 2))
}

// scrollJob reads the whole corpus. The timed pass receives every page but parses none, so that the client's JSON parser
// is no part of the figure. A second pass with the same searches checks what they hold.
func scrollJob(options string, slices int) job {
	bodies := []string{"{" + options + "}"}
	if slices > 1 {
		bodies = nil
		for i := range slices {
			bodies = append(bodies, fmt.Sprintf(`{%s,"slice":{"id":%d,"max":%d}}`, options, i, slices))
		}
	}
	return func(s *side) (time.Duration, string, error) {
		start := time.Now()
		var readers errgroup.Group
		for _, body := range bodies {
			readers.Go(func() error {
				return s.Index(s.source).Scroll(body, func(page []byte) (bool, error) { return bytes.Contains(page, []byte(`"_source":`)), nil })
			})
		}
		err := readers.Wait()
		took := time.Since(start)
		content, unread := s.digestOf(s.source, bodies...)
		return took, content, cmp.Or(err, unread)
	}
}

// digest sums up the ids and sources of an index, whatever the order of documents and keys and the spelling of values.
func (s *side) digest(index string) (string, error) {
	return s.digestOf(index, `{"size":5000,"sort":["_doc"]}`)
}

func (s *side) digestOf(index string, searches ...string) (_ string, err error) {
	var parser fastjson.Parser
	var documents, sum uint64
	for _, body := range searches {
		err = errors.Join(err, s.Index(index).Scroll(body, func(page []byte) (bool, error) {
			v, err := parser.ParseBytes(page)
			hits := v.GetArray("hits", "hits")
			for _, hit := range hits {
				documents++
				sum += hashValue(crc32.ChecksumIEEE(hit.GetStringBytes("_id")), hit.Get("_source"))
			}
			return len(hits) > 0, err
		}))
	}
	return fmt.Sprintf("%d documents with the digest %x", documents, sum), err
}

func hashValue(seed uint32, v *fastjson.Value) (sum uint64) {
	switch v.Type() {
	case fastjson.TypeObject:
		v.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			sum += hashValue(crc32.Update(seed, crc32.IEEETable, key), member)
		})
	case fastjson.TypeArray:
		for i, item := range v.GetArray() {
			sum += hashValue(seed+uint32(i)+1, item)
		}
	case fastjson.TypeString:
		sum = uint64(crc32.Update(seed, crc32.IEEETable, v.GetStringBytes()))
	case fastjson.TypeNumber:
		sum = uint64(seed|1) * uint64(int64(1000*v.GetFloat64()))
	default:
		sum = uint64(seed) * uint64(v.Type()+1)
	}
	return sum
}
