package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sinan-search/sinan/node/snapshot/blob"
)

// putDamaged uploads a segment whose check fails.
func putDamaged(t *testing.T, store blob.Store, size int64) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	checked := func() error {
		time.AfterFunc(300*time.Millisecond, cancel) // spares the S3 client's retries
		return errors.New("it fails its checksum")
	}
	content := &source{ctx: ctx, file: bytes.NewReader(make([]byte, size)), size: size, checked: checked, read: new(atomic.Int64)}
	if err := store.Put(ctx, "data/segment", io.NewSectionReader(content, 0, size)); err == nil {
		t.Errorf("a damaged segment of %d bytes was taken", size)
	}
}

func TestADamagedSegmentNeverBecomesAFile(t *testing.T) {
	store, _, err := blob.Access{Roots: []string{t.TempDir()}}.Open(blob.Definition{Type: "fs", Settings: map[string]string{"location": "r"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int64{1, 256 << 10, 1<<20 + 1} {
		putDamaged(t, store, size)
		if left, err := store.List(t.Context(), "data"); err != nil || len(left) > 0 {
			t.Errorf("it left %v, %v", left, err)
		}
	}
}

func TestADamagedSegmentNeverBecomesAnObject(t *testing.T) {
	t.Parallel()
	var parts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, err := io.Copy(io.Discard, r.Body); {
		case err != nil, r.Method == http.MethodDelete:
			w.WriteHeader(http.StatusNoContent)
		case r.URL.Query().Has("uploads"):
			_, _ = io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
		case r.URL.Query().Has("partNumber"):
			parts.Add(1)
		default:
			t.Errorf("%s %s made an object", r.Method, r.URL)
		}
	}))
	defer server.Close()
	client := new(blob.S3Client)
	if err := errors.Join(client.Set("access_key", "key"), client.Set("secret_key", "secret")); err != nil {
		t.Fatal(err)
	}
	access := blob.Access{S3: map[string]*blob.S3Client{"default": client}}
	store, _, err := access.Open(blob.Definition{Type: "s3", Settings: map[string]string{
		"endpoint": server.URL, "bucket": "bucket", "path_style_access": "true", "region": "us-east-1", "buffer_size": "5mb",
	}})
	if err != nil {
		t.Fatal(err)
	}
	putDamaged(t, store, 100<<10)
	if putDamaged(t, store, 5<<20+1); parts.Load() > 1 {
		t.Error("the last part was sent")
	}
}
