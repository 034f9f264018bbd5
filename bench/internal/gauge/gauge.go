// Package gauge watches how much memory or disk a server uses.
package gauge

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

var anonymous = regexp.MustCompile(`RssAnon:\s*(\d+)`)

// Anonymous returns the bytes of a process's resident memory, mapped files aside. It needs Linux, and is zero for a
// process that has gone.
func Anonymous(pid int) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	m := anonymous.FindSubmatch(text)
	if m == nil {
		return 0
	}
	kilobytes, _ := strconv.Atoi(string(m[1]))
	return kilobytes << 10
}

// Watch takes a reading at every interval until stop is called, which takes a last one and returns them all.
func Watch(every time.Duration, read func() int) (stop func() []int) {
	stopping, readings := make(chan struct{}), make(chan []int)
	go func() {
		var all []int
		for tick := time.Tick(every); ; {
			select {
			case <-tick:
				all = append(all, read())
			case <-stopping:
				readings <- append(all, read())
				return
			}
		}
	}()
	return func() []int {
		close(stopping)
		return <-readings
	}
}
