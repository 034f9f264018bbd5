// Package client is how the benchmarks call a server and load a corpus into it.
package client

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

// A Server is a base URL, which may have a path.
type Server struct {
	URL    string
	root   string // URL without an index
	client *http.Client
}

// New returns the server at a URL. The benchmarks delete indices, so it must be on this machine.
func New(base string) (Server, error) {
	u, err := url.Parse(base)
	if err != nil {
		return Server{}, err
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err != nil || !addr.IsLoopback() {
		return Server{}, fmt.Errorf("%s is not a loopback address", base)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}
	return Server{base, base, &http.Client{Transport: transport, Timeout: 30 * time.Minute}}, nil
}

// Index returns the server with its paths below an index.
func (s Server) Index(name string) Server { return Server{s.URL + "/" + name, s.root, s.client} }

// Root undoes Index.
func (s Server) Root() Server { return Server{s.root, s.root, s.client} }

// Send makes a request, and appends the reply to dst whatever its status.
func (s Server) Send(dst []byte, method, path string, body []byte) (status int, _ []byte, _ error) {
	request, err := http.NewRequest(method, s.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply := bytes.NewBuffer(dst)
	_, err = reply.ReadFrom(response.Body)
	return response.StatusCode, reply.Bytes(), err
}

// Append is Send for a request that must get a 2xx.
func (s Server) Append(dst []byte, method, path string, body []byte) ([]byte, error) {
	status, reply, err := s.Send(dst, method, path, body)
	if err == nil && status/100 != 2 {
		err = fmt.Errorf("%s %s%s: %d: %.300s", method, s.URL, path, status, reply)
	}
	return reply, err
}

// Call returns the body of a 2xx reply.
func (s Server) Call(method, path string, body []byte) ([]byte, error) {
	return s.Append(nil, method, path, body)
}

// Decode is Call for a reply that is read as JSON.
func (s Server) Decode(method, path string, body []byte, into any) error {
	reply, err := s.Call(method, path, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, into)
}
