package rest

import (
	"encoding/base64"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
	"github.com/sinan-search/sinan/internal/wildcard"
	"github.com/sinan-search/sinan/node/access"
)

// This file decides whether a request may reach its route, before its body is read. The node then holds the caller to
// the route's privilege on each index that the request names.

// maxOpenBody bounds what is read from someone who has not logged in.
const maxOpenBody = 4 << 10

// admit checks where a request comes from and who sends it, and puts the caller in its context.
func (s *server) admit(c *call, needs privilege) (err error) {
	r, login := c.request, s.node.Login()
	if err := s.checkOrigin(r); err != nil {
		return err
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := from.Addr().Unmap()
	var who caller.Caller
	switch {
	case needs == privilege{}:
		err = forbidden("the route for [%s] declares no privilege, so it is open to no one", r.URL.Path)
	case needs.noLogin && (r.ContentLength < 0 || r.ContentLength > maxOpenBody):
		err = apierr.New(http.StatusRequestEntityTooLarge, "content_too_long_exception",
			"a body for [%s] must have a Content-Length of at most %d", r.URL.Path, maxOpenBody)
	case needs.noLogin:
		who.Grant = nothing{}
	case login == nil:
		err = s.checkHost(r.Host)
	default:
		if c.identity, err = c.identify(login, address); err == nil {
			who = c.identity.Caller()
			err = needs.check(who, c.identity)
		}
	}
	if err != nil {
		c.challenge(err)
		return err
	}
	who.Address, who.Needs = address, needs.indices
	c.request = r.WithContext(caller.With(r.Context(), who))
	return nil
}

// nothing is the grant of one who has not logged in.
type nothing struct{}

func (nothing) Cluster(string) bool    { return false }
func (nothing) Index(_, _ string) bool { return false }

func (p privilege) check(who caller.Caller, identity *access.Identity) error {
	switch {
	case p.cluster != "":
		return who.Require(p.cluster)
	case p.indices != "" && who.Grant != nil && !identity.Somewhere(p.indices):
		return who.Refuse("this action is granted by the index privilege [%s]", p.indices)
	}
	return nil
}

func forbidden(format string, args ...any) error {
	return apierr.New(http.StatusForbidden, "security_exception", format, args...)
}

// checkOrigin refuses all that a web page of another origin sends, except that its reader may follow a link. A body
// needs no Content-Type, so such a page could otherwise post; and it could time a search that it cannot read.
func (s *server) checkOrigin(r *http.Request) error {
	if r.Header["Origin"] == nil && r.Header["Sec-Fetch-Site"] == nil ||
		r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return nil
	}
	asPost := *r // the library passes every GET
	asPost.Method = http.MethodPost
	if err := s.origins.Check(&asPost); err != nil {
		return forbidden("a web page from another origin may not call this node: %v", err)
	}
	return nil
}

// checkHost refuses a name that another site could have pointed at this node, to make its own pages same-origin.
// With login there is no need: the browser has no credentials for that name.
func (s *server) checkHost(header string) error {
	host := strings.ToLower(strings.TrimSuffix((&url.URL{Host: header}).Hostname(), "."))
	if host == "localhost" || host == "" || strings.HasSuffix(host, ".localhost") {
		return nil
	}
	if _, err := netip.ParseAddr(host); err == nil || slices.ContainsFunc(s.node.Hosts(), func(p string) bool { return wildcard.Match(p, host) }) {
		return nil
	}
	return forbidden("this node has no login, so it answers only to localhost and IP addresses, not to the Host [%.100s]; "+
		"add the name with --allowed-hosts, or set SINAN_ADMIN_PASSWORD", host)
}

// identify checks a request's Authorization header or, without one, its session cookie.
func (c *call) identify(login *access.Login, from netip.Addr) (*access.Identity, error) {
	r := c.request
	header := r.Header["Authorization"]
	if header == nil {
		if cookie, err := r.Cookie(c.cookieName()); err == nil {
			return login.Session(r.Context(), cookie.Value)
		}
		return nil, access.Unauthenticated("missing authentication credentials for REST request [%.200s]", r.URL.Path)
	}
	scheme, encoded, _ := strings.Cut(header[0], " ")
	pair, err := base64.RawStdEncoding.AppendDecode(make([]byte, 0, 128), []byte(strings.Trim(encoded, " =")))
	name, secret, ok := strings.Cut(string(pair), ":")
	switch {
	case err != nil || !ok:
	case strings.EqualFold(scheme, "Basic"):
		return login.Password(r.Context(), name, secret, from)
	case strings.EqualFold(scheme, "ApiKey"):
		return login.APIKey(r.Context(), name, secret)
	}
	return nil, access.Unauthenticated("the Authorization header must be Basic with USER:PASSWORD or ApiKey with ID:KEY, in base64")
}

// challenge adds the headers that go with a failure to log in. A page's script says with X-Requested-With that it has
// a form of its own, and is spared the challenge that makes a browser prompt.
func (c *call) challenge(err error) {
	switch apierr.From(err).Status {
	case http.StatusTooManyRequests:
		c.header.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		if c.request.Header["X-Requested-With"] == nil {
			c.header.Add("WWW-Authenticate", `Basic realm="security", charset="UTF-8"`)
		}
		c.header.Add("WWW-Authenticate", "ApiKey")
	}
}

func (c *call) caller() caller.Caller { return caller.From(c.request.Context()) }
