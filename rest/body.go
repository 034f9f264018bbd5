package rest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/internal/units"
	"github.com/sinan-search/sinan/rest/httpd"
)

// MaxBodyBytes is the size of the largest request body, as sent and once decompressed, on a node with enough memory.
const MaxBodyBytes = 100 << 20

func bodyLimit() int64 { return min(MaxBodyBytes, memory.Bodies.Bytes()/2) }

// A bodyRule says whether an endpoint takes a body.
type bodyRule uint8

const (
	noBody bodyRule = iota
	optionalBody
	requiredBody
)

func errTooLarge() error {
	return apierr.New(http.StatusRequestEntityTooLarge, "content_too_long_exception",
		"the request body is over the limit of %s; send it in smaller requests", units.FormatBytes(bodyLimit()))
}

// readBody reads the whole body, without a byte order mark. One that holds only white space counts as none.
func (c *call) readBody(rule bodyRule) error {
	r := c.request
	if r.ContentLength != 0 {
		if err := c.receive(); err != nil {
			return err
		}
	}
	if source, ok := c.params.lookup("source"); ok && len(c.in) == 0 {
		media, ok := c.params.lookup("source_content_type")
		if !ok {
			return apierr.IllegalArgument("source and source_content_type parameters are required")
		}
		if c.in = append(c.in, source...); !strings.Contains(media, "json") {
			return errMediaType(media)
		}
	} else if ok {
		return apierr.IllegalArgument("request [%s] has both a body and a [source] parameter; send one of them", r.URL.Path)
	}
	if body := bytes.TrimPrefix(c.in, []byte("\uFEFF")); len(bytes.TrimSpace(body)) > 0 {
		c.body = body
	}
	switch {
	case rule == requiredBody && c.body == nil:
		return apierr.BadRequest("parse_exception", "request body is required")
	case rule == noBody && c.body != nil:
		return apierr.IllegalArgument("request [%s %s] does not support having a body", r.Method, r.URL.Path)
	}
	return nil
}

func errMediaType(media string) error {
	return apierr.New(http.StatusNotAcceptable, "media_type_header_exception", "Content-Type header [%s] is not supported; send JSON", media)
}

func (c *call) receive() error {
	r := c.request
	if media := r.Header.Get("Content-Type"); strings.Contains(media, "yaml") || strings.Contains(media, "cbor") || strings.Contains(media, "smile") {
		return errMediaType(media)
	}
	limit := bodyLimit()
	if r.ContentLength > limit {
		return errTooLarge()
	}
	sent := &io.LimitedReader{R: r.Body, N: limit + 1}
	plain, expected := sent, r.ContentLength+1
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		unzipped, err := gzip.NewReader(sent)
		if err != nil {
			return errUnread("the request body is not gzip, as Content-Encoding says", err)
		}
		plain, expected = &io.LimitedReader{R: unzipped, N: limit + 1}, 4*expected
	default:
		return apierr.New(http.StatusUnsupportedMediaType, "illegal_argument_exception",
			"Content-Encoding [%s] is not supported; use gzip", encoding)
	}
	for size := max(expected, bytes.MinRead); ; size *= 2 {
		size = min(size, limit+1)
		if err := c.holdBody(size); err != nil {
			// A client that is still sending would see a broken connection in place of the refusal.
			if len(c.in) > 0 || r.Header.Get("Expect") == "" {
				_, _ = io.Copy(io.Discard, sent)
			}
			return err
		}
		switch err := c.fill(plain, int(size)); {
		case sent.N == 0 || plain.N == 0:
			return errTooLarge()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return errUnread("failed to read the request body", err)
		}
	}
}

// fill reads until the buffer holds size bytes.
func (c *call) fill(from io.Reader, size int) (err error) {
	c.in = slices.Grow(c.in, size-len(c.in))
	for len(c.in) < size && err == nil {
		var n int
		n, err = from.Read(c.in[len(c.in):size])
		c.in = c.in[:len(c.in)+n]
	}
	return err
}

func errUnread(what string, err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return apierr.New(http.StatusRequestTimeout, "timeout_exception", "the request body stalled, or came at under %s a second", units.FormatBytes(httpd.LeastPace))
	}
	return apierr.BadRequest("parse_exception", "%s: %v", what, err)
}

func (c *call) holdBody(size int64) error {
	switch {
	case size <= memory.Small:
		return nil
	case c.bodyHold.Bytes() == 0:
		return c.bodyHold.Wait(c.request.Context(), size)
	}
	return c.bodyHold.GrowTo(size)
}

// What parsing costs beside the text: for a line of a bulk, and for a value of any other body.
const lineBytes, valueBytes = 400, 100

// awaitRoom holds the memory that a large body will take once it is parsed.
func (c *call) awaitRoom(work *memory.Hold, isBulk bool) error {
	size := int64(len(c.body))
	if size <= memory.Small {
		return nil
	}
	need := memory.Expansion * size
	if isBulk {
		const shortestLine = 8 // on average, unless it is blank
		need += lineBytes * min(int64(bytes.Count(c.body, []byte{'\n'})), size/shortestLine)
	} else {
		need += valueBytes * int64(bytes.Count(c.body, []byte{','}))
	}
	if most := 3 * memory.Work.Bytes(); need > most {
		return apierr.New(http.StatusRequestEntityTooLarge, "content_too_long_exception",
			"the request would take %s of memory, and this node has %s for one; send it in smaller requests",
			units.FormatBytes(need), units.FormatBytes(most))
	}
	return work.Wait(c.request.Context(), need)
}

// json parses the body. It returns nil if there is none.
func (c *call) json() (*jsonx.Value, error) {
	if c.body == nil {
		return nil, nil
	}
	return jsonx.ParseRequest(c.body)
}
