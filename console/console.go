// Package console serves the web console: a bundle of static files that talks to the public REST API and nothing else.
//
// The TypeScript is in src, and `npm run build` writes the bundle to dist, which is committed so that Go alone builds
// Sinan. The files hold no data, so they need no login.
package console

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

const root = "/_console"

// policy allows the bundle's own files and calls to the node. No inline script or style runs, and no string can become
// markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed dist
var bundle embed.FS

// Before serves the console at /_console/, leads a browser there from /, and leaves every other request to api.
func Before(api http.Handler) http.Handler { return front{api} }

type front struct{ api http.Handler }

func (f front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch p := r.URL.Path; {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		f.api.ServeHTTP(w, r)
	case strings.HasPrefix(p, root+"/"):
		serve(w, r, p[len(root)+1:])
	case p == root || p == "/" && r.URL.RawQuery == "" && fromBrowser(r):
		w.Header().Set("Location", root[1:]+"/") // relative, so that it holds behind a proxy's prefix
		w.WriteHeader(http.StatusFound)
	default:
		f.api.ServeHTTP(w, r)
	}
}

// fromBrowser tells a page load from an API call. Java's own client also asks for text/html, but never for XHTML.
func fromBrowser(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Accept"), "text/html,application/xhtml+xml")
}

func serve(w http.ResponseWriter, r *http.Request, name string) {
	if name == "" {
		name = "index.html"
	}
	content, err := bundle.ReadFile("dist/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	h := w.Header()
	h.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Vary", "Accept-Encoding")
	h.Set("Cache-Control", "no-cache")
	if strings.HasPrefix(name, "assets/") { // named by their content
		h.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		h.Set("Content-Encoding", "gzip")
		content = compressed(name, content)
	}
	h.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// gzipped holds each file that has been asked for, by name.
var gzipped sync.Map

func compressed(name string, content []byte) []byte {
	if known, ok := gzipped.Load(name); ok {
		return known.([]byte)
	}
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write(content) // a Buffer takes every write
	_ = z.Close()
	gzipped.Store(name, out.Bytes())
	return out.Bytes()
}
