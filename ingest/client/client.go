// Package client calls a cluster's REST API: Sinan's, Elasticsearch's or OpenSearch's.
//
// It spreads requests over the nodes, and repeats one that meets a busy or lost node. Its errors never hold a secret.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/internal/rawjson"
)

// Config says where a cluster is, and how to log in.
type Config struct {
	URLs           []string // each may hold a user and a password
	User, Password string
	APIKey         string        // encoded, or as ID:KEY
	CAFile         string        // the certificates to trust instead of the system's
	Patience       time.Duration // how long to repeat a request for
}

// A Client is safe for concurrent use.
type Client struct {
	http          *http.Client
	nodes         []node
	authorization string
	patience      time.Duration
	turn          atomic.Uint32
	reached       atomic.Bool // until then, a node that does not answer is a wrong address
}

type node struct {
	url       string
	restUntil *atomic.Int64 // a node that failed is passed over for a while
}

// New checks a Config. It sends nothing.
func New(config Config) (*Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression, transport.MaxIdleConnsPerHost, transport.ResponseHeaderTimeout = true, 64, 2*time.Minute
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return wideConn{conn}, err
	}
	if config.CAFile != "" {
		pem, err := os.ReadFile(config.CAFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", config.CAFile)
		}
	}
	c := &Client{patience: config.Patience, http: &http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, text := range config.URLs {
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, errors.New("an address must be like http://HOST:9200; in it, escape a password's / ? # and % as %2F and so on")
		}
		if u.User != nil {
			password, _ := u.User.Password()
			config.User, config.Password = u.User.Username(), cmp.Or(password, config.Password)
		}
		c.nodes = append(c.nodes, node{u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"), new(atomic.Int64)})
	}
	if user, password, ok := strings.Cut(config.User, ":"); ok {
		config.User, config.Password = user, password
	}
	switch encode := base64.StdEncoding.EncodeToString; {
	case len(c.nodes) == 0:
		return nil, errors.New("no address is given")
	case config.APIKey != "" && config.User != "":
		return nil, errors.New("both a user and an API key are given; keep one")
	case strings.Contains(config.APIKey, ":"):
		c.authorization = "ApiKey " + encode([]byte(config.APIKey))
	case config.APIKey != "":
		c.authorization = "ApiKey " + strings.TrimSpace(config.APIKey)
	case config.User != "":
		c.authorization = "Basic " + encode([]byte(config.User+":"+config.Password))
	}
	return c, nil
}

// A wideConn writes a body straight from its bytes. To copy it in pieces of 32 kB costs a load a tenth of its processor time.
type wideConn struct{ net.Conn }

func (c wideConn) ReadFrom(body io.Reader) (int64, error) {
	if limited, ok := body.(*io.LimitedReader); ok { // to the Content-Length, which is always that of the whole body
		body = limited.R
	}
	return io.Copy(c.Conn, body)
}

// Path joins escaped parts into a path.
func Path(parts ...string) string {
	var path strings.Builder
	for _, part := range parts {
		path.WriteString("/" + url.PathEscape(part))
	}
	return path.String()
}

// An Error is an answer that is no success.
type Error struct {
	Status       int
	Type, Reason string
	RetryAfter   time.Duration
}

func (e *Error) Error() string {
	if e.Status == http.StatusUnauthorized {
		return e.Reason + "; log in with a user and a password, or an API key"
	}
	return strings.TrimPrefix(e.Type+": "+e.Reason, ": ")
}

// ErrorOf reads the error member of an answer or of a bulk item.
func ErrorOf(status int, object []byte) *Error {
	e := &Error{Status: status, Type: string(rawjson.Text(rawjson.Get(object, "type")))}
	if rawjson.Is(object, '"') {
		e.Reason = string(rawjson.Text(object))
	}
	for ; rawjson.Is(object, '{'); object = rawjson.Get(object, "caused_by") {
		if reason := string(rawjson.Text(rawjson.Get(object, "reason"))); reason != "null" && !strings.Contains(e.Reason, reason) {
			e.Reason = strings.TrimPrefix(e.Reason+": "+reason, ": ")
		}
	}
	e.Reason = cmp.Or(e.Reason, fmt.Sprintf("the server answered %d %s", status, http.StatusText(status)))
	return e
}

// Status returns the status of the answer that an error stands for, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// Refused reports whether the server understood a request and will not do it.
func Refused(err error) bool { return Status(err) >= 400 && Status(err) < 500 && !Passing(err) }

// Passing reports whether an error may go away: the server is busy, or a node is lost.
func Passing(err error) bool {
	switch Status(err) {
	case http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return errors.Is(err, errNoAnswer)
}

var errNoAnswer = errors.New("no answer")

// Try makes a request to one node, or to each in turn until the cluster has answered once. It appends the answer to dst.
func (c *Client) Try(ctx context.Context, dst []byte, method, path string, body []byte) (_ []byte, err error) {
	for range c.nodes {
		n := c.pick()
		if dst, err = c.exchange(ctx, dst, method, n.url+path, body); err == nil || Status(err) != 0 {
			c.reached.Store(true)
			return dst, err
		} else if ctx.Err() != nil {
			return dst, context.Cause(ctx)
		}
		n.restUntil.Store(time.Now().Add(5 * time.Second).UnixNano())
		if err = fmt.Errorf("from %s: %w", n.url, cmp.Or(errors.Unwrap(err), err)); c.reached.Load() {
			return dst, fmt.Errorf("%w %w", errNoAnswer, err)
		}
	}
	return dst, fmt.Errorf("no answer %w", err)
}

func (c *Client) pick() (n node) {
	turn := int(c.turn.Add(1))
	for i := range len(c.nodes) + 1 {
		if n = c.nodes[(turn+i)%len(c.nodes)]; n.restUntil.Load() < time.Now().UnixNano() {
			break
		}
	}
	return n
}

func (c *Client) exchange(ctx context.Context, dst []byte, method, address string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return dst, err
	}
	if request.Header.Set("Content-Type", "application/json"); c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return dst, err
	}
	defer response.Body.Close()
	answer := bytes.NewBuffer(dst)
	answer.Grow(int(min(response.ContentLength, 64<<20)) + bytes.MinRead)
	if _, err := answer.ReadFrom(response.Body); err != nil {
		return dst, err
	}
	if response.StatusCode >= 300 {
		e := ErrorOf(response.StatusCode, rawjson.Get(answer.Bytes()[len(dst):], "error"))
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		e.RetryAfter = time.Duration(seconds) * time.Second
		return dst, e
	}
	return answer.Bytes(), nil
}

// A Backoff spaces the repeats of one piece of work.
type Backoff struct {
	patience, pause time.Duration
	since           time.Time
}

// Backoff starts the clock of the client's patience.
func (c *Client) Backoff() *Backoff {
	return &Backoff{patience: c.patience, pause: 50 * time.Millisecond, since: time.Now()}
}

// Wait pauses after an error, longer each time. It returns an error once patience has run out.
func (b *Backoff) Wait(ctx context.Context, cause error) error {
	if time.Since(b.since) >= b.patience {
		return fmt.Errorf("gave up after %s: %w", b.patience, cause)
	}
	pause := b.pause/2 + rand.N(b.pause/2)
	if e, ok := errors.AsType[*Error](cause); ok {
		pause = max(pause, min(e.RetryAfter, time.Minute))
	}
	b.pause = min(2*b.pause, 5*time.Second)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

// Call makes a request, and repeats it after errors that may pass. It sends a body and decodes the answer as JSON, with
// numbers as json.Number. Either may be nil.
func (c *Client) Call(ctx context.Context, method, path string, body, into any) (err error) {
	var text []byte
	if body != nil {
		if text, err = json.Marshal(body); err != nil {
			return err
		}
	}
	for backoff := c.Backoff(); ; {
		answer, err := c.Try(ctx, nil, method, path, text)
		if err == nil && into != nil {
			if err := Decode(answer, into); err != nil {
				return fmt.Errorf("the answer to %s %s is not a search server's: %w", method, path, err)
			}
		}
		if !Passing(err) {
			return err
		}
		if err := backoff.Wait(ctx, err); err != nil {
			return err
		}
	}
}

// Decode reads JSON, with numbers as json.Number.
func Decode(text []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	return d.Decode(into)
}
