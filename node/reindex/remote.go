package reindex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/index/document"
	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/internal/wildcard"
	"github.com/sinan-search/sinan/node/searching"
)

// Whitelist is the name of the node setting that lists the addresses a reindex may read from.
const Whitelist = "reindex.remote.whitelist"

const (
	maxRemoteBytes = 100 << 20
	maxRemoteKeep  = 24 * time.Hour // the most that Elasticsearch allows by default
)

// A Remote is another cluster, reached through its REST API.
type Remote struct {
	base                  *url.URL
	username, password    string
	headers               http.Header
	connect, socket, keep time.Duration
}

func parseTimeout(name, text string) (time.Duration, error) {
	d, err := dates.ParseDuration(name, text)
	if err == nil && d <= 0 {
		err = apierr.IllegalArgument("[%s] must be above zero, but is [%s]", name, text)
	}
	return d, err
}

func parseRemote(v *jsonx.Value) (_ *Remote, err error) {
	o := newObject("remote", v)
	r := &Remote{username: o.String("username", ""), password: o.String("password", ""), headers: http.Header{}, keep: 5 * time.Minute}
	r.base, err = url.Parse(o.RequiredString("host"))
	if u := r.base; err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Port() == "" ||
		u.User != nil || u.RawQuery != "" || u.ForceQuery || u.Fragment != "" {
		o.Fail(apierr.IllegalArgument("[host] must be of the form [scheme]://[host]:[port](/[pathPrefix])?"))
	}
	headers := newObject("headers", o.Value("headers"))
	for name := range headers.Rest() {
		r.headers.Set(name, headers.String(name, ""))
	}
	o.Fail(headers.Finish())
	r.connect, err = parseTimeout("connect_timeout", o.String("connect_timeout", "30s"))
	o.Fail(err)
	r.socket, err = parseTimeout("socket_timeout", o.String("socket_timeout", "30s"))
	o.Fail(err)
	return r, o.Finish()
}

// Address returns HOST:PORT.
func (r *Remote) Address() string { return strings.ToLower(r.base.Host) }

// Permit returns an error unless the address fits one of the wildcard patterns.
func (r *Remote) Permit(patterns []string) error {
	if !slices.ContainsFunc(patterns, func(p string) bool { return wildcard.Match(strings.ToLower(p), r.Address()) }) {
		return apierr.IllegalArgument("[%s] not whitelisted in %s", r.Address(), Whitelist)
	}
	return nil
}

// A remoteFeed is a scroll on another cluster.
type remoteFeed struct {
	*Remote
	client   *http.Client
	indices  string
	search   []byte
	pause    func() time.Duration // how long it may be until the next page is asked for
	scrollID string
	seen     int64
}

func (r *Remote) open(indices string, search []byte, pause func() time.Duration) *remoteFeed {
	dialer := net.Dialer{Timeout: r.connect}
	return &remoteFeed{Remote: r, indices: indices, search: search, pause: pause, client: &http.Client{
		Transport: &http.Transport{DialContext: dialer.DialContext, TLSHandshakeTimeout: r.connect}, // and no proxy
		// A redirect could lead to an address that is not on the list.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// A remotePage is what is read of a search's answer.
type remotePage struct {
	ScrollID string               `json:"_scroll_id"`
	TimedOut bool                 `json:"timed_out"`
	Shards   struct{ Failed int } `json:"_shards"`
	Hits     *struct {
		Total remoteTotal
		Hits  []struct {
			Index   string          `json:"_index"`
			ID      string          `json:"_id"`
			Routing string          `json:"_routing"`
			Version int64           `json:"_version"`
			Source  json.RawMessage `json:"_source"`
		}
	}
}

// A remoteTotal is a number before Elasticsearch 7, and an object since.
type remoteTotal struct{ Value int64 }

func (t *remoteTotal) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, (*struct{ Value int64 })(t))
	}
	return json.Unmarshal(text, &t.Value)
}

func (f *remoteFeed) Next(ctx context.Context, dst []searching.Document) ([]searching.Document, int64, error) {
	keep := fmt.Sprintf("%dms", max(f.keep, min(f.keep+f.pause(), maxRemoteKeep)).Milliseconds())
	path, body := "/"+url.PathEscape(f.indices)+"/_search?scroll="+keep, f.search
	if f.scrollID != "" {
		path, body = "/_search/scroll?scroll="+keep, f.scrollBody()
	}
	answer, err := f.call(ctx, http.MethodPost, path, body)
	if err != nil {
		return dst, 0, err
	}
	var page remotePage
	if json.Unmarshal(answer, &page) != nil || page.Hits == nil || page.ScrollID == "" && len(page.Hits.Hits) > 0 {
		return dst, 0, f.failed("did not answer as Elasticsearch answers a scroll")
	}
	f.scrollID, f.seen = cmp.Or(page.ScrollID, f.scrollID), f.seen+int64(len(page.Hits.Hits))
	switch total := page.Hits.Total.Value; {
	case page.TimedOut || page.Shards.Failed > 0:
		return dst, 0, f.failed("timed out or lost shards, so its answer lacks documents")
	case len(page.Hits.Hits) == 0 && f.seen < total:
		return dst, 0, f.failed("ended its scroll after %d of %d documents", f.seen, total)
	}
	for _, hit := range page.Hits.Hits {
		if len(hit.Source) == 0 || hit.Source[0] != '{' {
			return dst, 0, apierr.IllegalArgument("[%s][%s] didn't store _source", hit.Index, hit.ID)
		}
		dst = append(dst, searching.Document{Index: hit.Index, Record: hits.Record{
			Stamp: document.Stamp{Version: hit.Version}, ID: []byte(hit.ID), Routing: []byte(hit.Routing), Source: hit.Source,
		}})
	}
	return dst, page.Hits.Total.Value, nil
}

func (f *remoteFeed) scrollBody() []byte {
	return append(jsonx.StringMember([]byte{'{'}, "scroll_id", f.scrollID), '}')
}

func (f *remoteFeed) failed(format string, args ...any) *apierr.Error {
	return apierr.New(http.StatusBadGateway, "status_exception", "the remote [%s] %s", f.Address(), fmt.Sprintf(format, args...))
}

// A watchedReader restarts a timer at each read.
type watchedReader struct {
	io.Reader
	timer *time.Timer
	limit time.Duration
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.limit)
	return r.Reader.Read(p)
}

func (f *remoteFeed) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(f.socket, func() { cancel(fmt.Errorf("it was silent for the [socket_timeout] of %s", f.socket)) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(f.base.String(), "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = f.headers.Clone()
	if request.Header.Set("Content-Type", "application/json"); f.username != "" {
		request.SetBasicAuth(f.username, f.password)
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, f.failed("cannot be reached: %v", err)
	}
	defer response.Body.Close()
	limit := int(min(maxRemoteBytes, memory.Batches.Bytes()))
	answer, err := io.ReadAll(watchedReader{io.LimitReader(response.Body, int64(limit)+1), silence, f.socket})
	switch status := response.StatusCode; {
	case err != nil:
		return nil, f.failed("broke off its answer: %v", err)
	case len(answer) > limit:
		return nil, apierr.IllegalArgument("Remote responded with a chunk that was too large. Use a smaller batch size.")
	case status/100 == 3:
		return nil, f.failed("answered with a redirect, which is not followed")
	case status != http.StatusOK:
		e := f.failed("answered %d: %.1000s", status, answer)
		if status/100 == 4 {
			e.Status = status
		}
		return nil, e
	}
	return answer, nil
}

func (f *remoteFeed) close(ctx context.Context) {
	if f.scrollID != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeGrace)
		defer cancel()
		_, _ = f.call(ctx, http.MethodDelete, "/_search/scroll", f.scrollBody()) // or it expires
	}
	f.client.CloseIdleConnections()
}
