package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A memoryCap is a control group below this process's own, whose memory the kernel limits.
type memoryCap struct {
	dir string
	cgroupVersion
}

// A cgroupVersion says how to find a process's group, and names that group's files.
type cgroupVersion struct {
	own                              *regexp.Regexp // in /proc/self/cgroup
	mount, limit, swap, peak, events string
	swapIncludesMemory               bool
}

var cgroupVersions = []cgroupVersion{
	{
		regexp.MustCompile(`(?m)^\d+:memory:(.*)$`), "/sys/fs/cgroup/memory",
		"memory.limit_in_bytes", "memory.memsw.limit_in_bytes", "memory.max_usage_in_bytes", "memory.oom_control", true,
	},
	{regexp.MustCompile(`(?m)^0::(.*)$`), "/sys/fs/cgroup", "memory.max", "memory.swap.max", "memory.peak", "memory.events", false},
}

// newMemoryCap makes a group. It changes nothing in those that exist, so it fails where they do not already allow that.
func newMemoryCap(bytes int) (*memoryCap, error) {
	groups, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	for _, v := range cgroupVersions {
		own := v.own.FindSubmatch(groups)
		if own == nil {
			continue
		}
		m := &memoryCap{cgroupVersion: v}
		if m.dir, err = os.MkdirTemp(filepath.Join(v.mount, string(own[1])), "sinan-"); err != nil {
			return nil, err
		}
		if err := m.limitTo(bytes); err != nil {
			return nil, errors.Join(err, m.remove())
		}
		return m, nil
	}
	return nil, errors.New("this process is in no memory cgroup")
}

func (m *memoryCap) limitTo(bytes int) error {
	set := func(file string, value int) error {
		return os.WriteFile(filepath.Join(m.dir, file), []byte(strconv.Itoa(value)), 0o600)
	}
	if err := set(m.limit, bytes); err != nil || m.read(m.swap) == "" { // a kernel need not count swap
		return err
	}
	if m.swapIncludesMemory {
		return set(m.swap, bytes)
	}
	return set(m.swap, 0)
}

// launcher returns a command that runs its arguments in the group from their first instruction.
func (m *memoryCap) launcher() []string {
	return []string{"sh", "-c", `echo $$ >"$0" && exec "$@"`, filepath.Join(m.dir, "cgroup.procs")}
}

// read returns "" for a file that this kernel lacks.
func (m *memoryCap) read(file string) string {
	text, _ := os.ReadFile(filepath.Join(m.dir, file))
	return strings.TrimSpace(string(text))
}

// peakMegabytes includes the files' pages, which the kernel takes back as it needs.
func (m *memoryCap) peakMegabytes() int {
	bytes, _ := strconv.Atoi(m.read(m.peak))
	return bytes >> 20
}

// killed reports whether the kernel has ended a process for want of memory.
func (m *memoryCap) killed() bool {
	return regexp.MustCompile(`(?m)^oom_kill [1-9]`).MatchString(m.read(m.events))
}

// remove needs the group's processes to have ended.
func (m *memoryCap) remove() error { return os.Remove(m.dir) }
