package stats

import (
	"context"
	"io"
	"net/http"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"time"

	"github.com/sinan-search/sinan/internal/apierr"
)

// MaxRecording bounds a recording, which is kept in memory.
const MaxRecording = 2 * time.Minute

// Profile writes one of Go's profiles of this process. "profile" (the CPU) and "trace" record for a time. The others
// are taken at once, as text if debug is above 0.
func Profile(ctx context.Context, w io.Writer, name string, lasting time.Duration, debug int) error {
	start, stop := pprof.StartCPUProfile, pprof.StopCPUProfile
	switch name {
	case "heap":
		runtime.GC() // or it would show the heap as it was at the last collection, minutes ago on an idle node
		fallthrough
	case "allocs", "goroutine":
		return pprof.Lookup(name).WriteTo(w, debug)
	case "trace":
		start, stop = trace.Start, trace.Stop
	case "profile":
	default:
		return apierr.IllegalArgument("there is no profile [%s]; ask for profile, trace, heap, allocs or goroutine", name)
	}
	if lasting > MaxRecording {
		return apierr.IllegalArgument("[seconds] may be at most %d", int(MaxRecording.Seconds()))
	}
	if err := start(w); err != nil {
		return apierr.New(http.StatusConflict, "illegal_state_exception", "%v; wait for that recording to end", err)
	}
	defer stop()
	select {
	case <-time.After(lasting):
	case <-ctx.Done():
	}
	return ctx.Err()
}
