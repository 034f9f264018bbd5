package rest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/node/access"
	"github.com/sinan-search/sinan/rest/filterpath"
)

// A call is one request and its answer. A handler fills out, or returns an error. Calls are reused: nothing may keep
// body or out once the handler has returned.
type call struct {
	node    *node.Node
	request *http.Request
	writer  http.ResponseWriter
	path    pairs // the route's variables, unescaped
	params  pairs // checked against the endpoint's declaration
	body    []byte

	identity *access.Identity // nil without login

	header http.Header // of the answer
	status int
	out    []byte
	text   bool // out is plain text, not JSON

	in       []byte // the buffer behind body
	bodyHold memory.Hold
}

// A callPool keeps calls with their buffers, up to a size.
type callPool struct {
	pool     sync.Pool
	maxBytes int
}

// Bulk requests have their own pool, so that a stream of searches does not keep their large buffers alive.
var (
	smallCalls = &callPool{maxBytes: 256 << 10}
	bulkCalls  = &callPool{maxBytes: 32 << 20}
)

func (p *callPool) get(n *node.Node, r *http.Request) *call {
	c, ok := p.pool.Get().(*call)
	if !ok {
		c = &call{out: make([]byte, 0, 4<<10)}
	}
	c.node, c.request, c.status = n, r, http.StatusOK
	return c
}

func (p *callPool) put(c *call) {
	if cap(c.in) <= p.maxBytes && cap(c.out) <= p.maxBytes {
		*c = call{path: c.path[:0], params: c.params[:0], in: c.in[:0], out: c.out[:0]}
		p.pool.Put(c)
	}
}

// An object is part of an answer that is not on a hot path.
type object = map[string]any

// answer makes v the answer.
func (c *call) answer(v any) error {
	buffer := bytes.NewBuffer(c.out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	c.out = bytes.TrimSuffix(buffer.Bytes(), []byte{'\n'})
	return err
}

// fail makes err the answer.
func (c *call) fail(err error) {
	e := apierr.From(err)
	if after := retryAfter(e); after != nil && c.writer != nil {
		c.writer.Header()["Retry-After"] = after
	} else if after == nil && e.Status == http.StatusTooManyRequests {
		c.node.Meters().TooLarge.Add(1)
	}
	c.failWith(e)
}

func (c *call) failWith(e *apierr.Error) {
	c.status, c.text = e.Status, false
	c.out = c.appendError(append(c.out[:0], `{"error":`...), e)
	c.out = append(jsonx.IntMember(c.out, "status", e.Status), '}')
}

// failPlainly answers as Elasticsearch does when it finds no endpoint: the error is only a string.
func (c *call) failPlainly(status int, message string) {
	c.status = status
	c.out = append(jsonx.IntMember(jsonx.StringMember(append(c.out[:0], '{'), "error", message), "status", status), '}')
}

func rootCause(e *apierr.Error) *apierr.Error {
	for e.Cause != nil && (e.Type == "search_phase_execution_exception" || e.Type == "x_content_parse_exception") {
		e = e.Cause
	}
	return e
}

// appendError appends an error's object with its root_cause.
func (c *call) appendError(dst []byte, e *apierr.Error) []byte {
	root, trace := rootCause(e), c.params.flag("error_trace")
	dst = append(jsonx.ErrorMembers(append(dst, `{"root_cause":[{`...), root, trace), "}]"...)
	return append(jsonx.ErrorMembers(dst, e, trace), '}')
}

// filter applies filter_path to a JSON answer.
func (c *call) filter() error {
	paths := c.params.list("filter_path")
	if len(paths) == 0 || c.text || len(c.out) == 0 {
		return nil
	}
	filtered, err := filterpath.Append(nil, c.out, paths)
	c.out = append(c.out[:0], filtered...)
	return err
}

var (
	jsonType = []string{"application/json"}
	yamlType = []string{"application/yaml"}
	textType = []string{"text/plain; charset=UTF-8"}
	product  = []string{"Elasticsearch"} // the official clients refuse a server without it
)

// encoded returns the answer in the form that the client asked for, and its media type.
func (c *call) encoded() ([]byte, []string) {
	switch {
	case c.text:
		return c.out, textType
	case c.format() == "yaml":
		if out, err := toYAML(c.out); err == nil {
			return out, yamlType
		}
	case c.params.flag("pretty"):
		var indented bytes.Buffer
		if json.Indent(&indented, c.out, "", "  ") == nil {
			return append(indented.Bytes(), '\n'), jsonType
		}
	}
	return c.out, jsonType
}

// maxUncounted is the largest answer that is not charged to the node's memory while it is sent.
const maxUncounted = 64 << 10

func (c *call) send(w http.ResponseWriter) {
	out, media := c.encoded()
	header := w.Header()
	header["Content-Type"], header["X-Elastic-Product"] = media, product
	if id := c.request.Header["X-Opaque-Id"]; id != nil {
		header["X-Opaque-Id"] = id[:1]
	}
	if c.wantsGzip(len(out)) {
		out, header["Content-Encoding"], header["Vary"] = compress(out), []string{"gzip"}, []string{"Accept-Encoding"}
	}
	header["Content-Length"] = []string{strconv.Itoa(len(out))}
	w.WriteHeader(c.status)
	if len(out) > maxUncounted {
		unsent := memory.Hold{Pool: memory.Answers}
		unsent.Count(int64(len(out)))
		defer unsent.Release()
	}
	_, _ = w.Write(out) // fails only when the client has gone
}
