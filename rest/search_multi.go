package rest

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sinan-search/sinan/internal/answer"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/node/searching"
)

func init() {
	register(
		route{"GET POST", "/_msearch /:index/_msearch", onIndices("read"), multiSearch(nil)},
	)
}

// maxSearches bounds the memory of a body of tiny searches, each of which needs far more than its text.
const maxSearches = 10_000

// headerParams may stand in the header of one search of many, or in the URL for all.
var headerParams = selectorParams.and(accepts{
	"search_type": anyText, "routing": anyText, "preference": anyText, "request_cache": boolean, "ignore_throttled": boolean,
	"allow_partial_search_results": boolean, "ccs_minimize_roundtrips": boolean,
})

// multiSearch serves searches that each take a header line and a body line. If render is set, it makes the search's
// body of that line.
func multiSearch(render func(c *call, body []byte) ([]byte, error)) endpoint {
	params := headerParams.and(accepts{
		"typed_keys": boolean, "rest_total_hits_as_int": boolean, "include_named_queries_score": boolean,
		"max_concurrent_searches": atLeast(1), "max_concurrent_shard_requests": atLeast(1), "pre_filter_shard_size": atLeast(1),
	})
	return endpoint{params: params, body: requiredBody, handle: func(c *call) error {
		start := time.Now()
		searches, err := c.splitSearches(render != nil)
		if err == nil {
			err = c.admitSearches(searches, render)
		}
		if err != nil {
			return err
		}
		// Hits are counted while they are written, by all searches together, and the rest as each search ends.
		var hits, whole answer.Budget
		defer hits.Open().Close()
		all, ctx := errgroup.WithContext(hits.Share(c.request.Context()))
		request := c.request.WithContext(ctx)
		all.SetLimit(int(min(c.params.int("max_concurrent_searches", 1<<10), int64(2*runtime.GOMAXPROCS(0)))))
		for _, one := range searches {
			all.Go(func() error {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				one.request = request
				if one.searchAlone(render) != nil && render == nil && one.checkSearch() != nil {
					return firstUnreadable(searches)
				}
				return cmp.Or(hits.Spend(0), whole.Spend(len(one.out)))
			})
		}
		if err := all.Wait(); err != nil { // any other error is a search's own
			return err
		}
		size := len(`{"took":9223372036854775807,"responses":[]}`)
		for _, one := range searches {
			size += len(one.out) + 1
		}
		c.out = slices.Grow(c.out, size)
		c.out = append(jsonx.IntMember(append(c.out, '{'), "took", time.Since(start).Milliseconds()), `,"responses":[`...)
		for _, one := range searches {
			c.out = append(jsonx.Comma(c.out), one.out...)
		}
		c.out = append(c.out, "]}"...)
		return nil
	}}
}

func (c *call) checkSearch() error { return searching.Check(c.body, c.params.values()) }

// firstUnreadable returns the error of the first search that cannot be read, which fails them all. It is looked for only
// once there is known to be one, so that a good search is parsed once, and a cached one not at all.
func firstUnreadable(searches []*call) error {
	for _, one := range searches {
		if err := one.checkSearch(); err != nil {
			return err
		}
	}
	return nil
}

// searchAlone runs one search of many, and leaves its answer or error in out.
func (c *call) searchAlone(render func(c *call, body []byte) ([]byte, error)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the search panicked: %v", cause)
		}
		if err != nil {
			c.fail(err)
		}
	}()
	if render != nil {
		if c.body, err = render(c, c.body); err != nil {
			return err
		}
	}
	room := smallCalls.get(c.node, c.request) // in which the answer grows
	defer smallCalls.put(room)
	if room.out, err = c.node.Search(c.request.Context(), room.out, c.search()); err == nil {
		room.out = append(jsonx.IntMember(room.out[:len(room.out)-1], "status", http.StatusOK), '}')
		if c.out = room.out; cap(room.out) <= smallCalls.maxBytes {
			c.out = bytes.Clone(room.out)
		}
	}
	return err
}

// splitSearches makes a call of each pair of lines. With templates, one that cannot be read fails them all.
func (c *call) splitSearches(templates bool) (searches []*call, _ error) {
	lines := bytes.SplitN(bytes.TrimSpace(c.body), []byte{'\n'}, 2*maxSearches+1)
	if len(lines) > 2*maxSearches {
		return nil, apierr.New(http.StatusRequestEntityTooLarge, "content_too_long_exception",
			"the request has more than %d searches; send them in smaller requests", maxSearches)
	}
	if len(lines)%2 == 1 && c.body[0] <= ' ' { // an empty first line is an empty header
		lines = slices.Insert(lines, 0, nil)
	}
	if len(lines)%2 == 1 {
		return nil, apierr.IllegalArgument("each search of an msearch takes a header line and a body line, but there are %d lines", len(lines))
	}
	for pair := range slices.Chunk(lines, 2) {
		one := &call{node: c.node, request: c.request, path: slices.Clone(c.path), params: slices.Clone(c.params)}
		if len(bytes.TrimSpace(pair[0])) > 0 {
			one.body = pair[0]
		}
		err := one.readHeader()
		if one.body = pair[1]; err == nil && templates {
			_, err = parseTemplate(one.body, "")
		}
		if err != nil {
			return nil, err
		}
		searches = append(searches, one)
	}
	return searches, nil
}

func (c *call) readHeader() error {
	o := c.options("msearch header")
	for _, key := range []string{"index", "indices"} {
		if names := o.Strings(key); len(names) > 0 {
			c.path.set("index", strings.Join(names, ","))
		}
	}
	for name, check := range headerParams {
		if o.Value(name) != nil {
			value := strings.Join(o.Strings(name), ",")
			o.Fail(check(name, value))
			c.params.set(name, value)
		}
	}
	for key := range o.Rest() {
		o.Fail(apierr.IllegalArgument("key [%s] is not supported in the metadata section", key))
	}
	return o.Finish()
}
