package main

import (
	"errors"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/memory"
)

const leastMemory = 128 << 20

// parseMemory returns zero for no text.
func parseMemory(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	bytes, err := state.ParseBytes("memory", text)
	if err != nil || bytes < leastMemory {
		return 0, errors.New("it must be a size from 128mb up, such as 2gb")
	}
	return bytes, nil
}

// limitMemory settles the process's memory, found out if bytes is zero, and has the collector keep within it. A
// GOMEMLIMIT that is lower stands.
func limitMemory(bytes int64, log *slog.Logger) {
	if there := memory.Total(); bytes > there && os.Getenv("GOMEMLIMIT") == "" {
		log.Warn("--memory is more than there is, so the system may kill the node under load", "bytes", bytes, "available", there)
	}
	memory.SetTotal(bytes)
	if own := debug.SetMemoryLimit(-1); own > memory.Total() {
		debug.SetMemoryLimit(memory.Runtime.Bytes())
	}
}

// Go lets the heap double between collections. A searching node's heap is a few megabytes, so it would be collected
// hundreds of times a second; a loading node's is large, but nearly all bytes without pointers, and cheap to collect.
const (
	leastHeadroom = 48 << 20
	leastPercent  = 20
)

// gcPercent returns the GOGC that suits a live heap of that many bytes.
func gcPercent(live uint64) int {
	const smallestHeap = 4 << 20 // the runtime's own floor, which it scales by GOGC
	return int(max(leastPercent, 100*leastHeadroom/max(live, smallestHeap)))
}

// paceCollector sets the collector's pace anew after each collection, unless the user has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent(uint64(memory.Live())))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
