package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/bench/internal/duel"
)

// goal is the ratio that every search and operation should reach, unless it waits for the disk.
const goal = 2

// writeTables writes a section for each stage that has results.
func (all results) writeTables(w io.Writer) error {
	scale, _ := os.ReadFile(filepath.Join(string(all), "scale", "scale.md")) // missing until that stage has run
	var memory string
	if peak, ok := all.memory(); ok {
		memory = fmt.Sprintf("Resident memory, mapped files aside, peaked at %s MB; the peer's at %s MB.\n", grouped(peak.Ours/1e6), grouped(peak.Peer/1e6))
	}
	for _, section := range [][2]string{
		{"One node", all.raceTable("races", headlines)},
		{"Memory", memory},
		{"One node, a small index", all.raceTable("small", headlines)},
		{"The other workloads", all.raceTable("families", slices.Concat(families...))},
		{"Three nodes, three shards, one replica", all.raceTable("cluster", headlines)},
		{"Operations on one node", all.operationTable("operations")},
		{"Operations on three nodes", all.operationTable("cluster-operations")},
		{"Short of the goals", all.shortfalls()},
		{"Growth and updates", string(scale)},
	} {
		if section[1] != "" {
			if _, err := fmt.Fprintf(w, "## %s\n\n%s\n", section[0], section[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// table leaves out the columns that are empty, and is itself empty without rows.
func table(heading []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	for _, row := range slices.Concat([][]string{heading, slices.Repeat([]string{"---"}, len(heading))}, rows) {
		for i, cell := range row {
			if slices.ContainsFunc(rows, func(r []string) bool { return r[i] != "" }) {
				fmt.Fprintf(&text, "| %s ", cell)
			}
		}
		text.WriteString("|\n")
	}
	return text.String()
}

func worst(rows duel.Rows) string {
	return fmt.Sprintf("%.1f, `%s`", rows.Worst().Mean.Less(), rows.Worst().Name)
}

func (all results) raceTable(stage string, workloads []string) string {
	var rows [][]string
	for _, name := range workloads {
		r, ok := all.report(stage, name)
		if !ok {
			continue
		}
		var load, disk, crowded string
		if r.Load.Peer > 0 && stage != "small" { // so short a load is all noise
			load = fmt.Sprintf("%.1f: %s (%s)", r.Load.More(), grouped(r.Load.Ours), grouped(r.Load.Peer))
			disk = fmt.Sprintf("%.2f: %s (%s)", r.Disk.Less(), grouped(r.Disk.Ours/1e6), grouped(r.Disk.Peer/1e6))
		}
		eight, ok := all.report(stage, name+"-8")
		if ok {
			crowded = fmt.Sprintf("%.1f; worst %s", eight.Rows.Geomean(), worst(eight.Rows))
		}
		both := slices.Concat(r.Rows, eight.Rows)
		rows = append(rows, []string{
			name, grouped(float64(r.Documents)), load, disk, fmt.Sprintf("%.1f", r.Rows.Geomean()), worst(r.Rows), crowded,
			fmt.Sprintf("%d of %d", len(both)-len(both.SlowTails()), len(both)), fmt.Sprint(len(r.Wrong) + len(eight.Wrong)),
		})
	}
	return table([]string{
		"workload", "documents", "load: a second (peer)", "disk: MB (peer)", "search", "worst search", "8 clients", "p99 below the peer's", "wrong",
	}, rows)
}

// group is the line of the table that an operation belongs to: the searches of a changing index share one.
func group(r duel.Row) string {
	if prefix, _, ok := strings.Cut(r.Name, "/"); ok && r.Name != "writing/bulk" {
		return prefix + "/*"
	}
	return r.Name
}

func (all results) operationTable(stage string) string {
	small, _ := all.report(stage, "small")
	large, _ := all.report(stage, "large")
	var rows [][]string
	seen := map[string]bool{}
	for _, first := range slices.Concat(large.Rows, small.Rows) {
		name := group(first)
		if seen[name] {
			continue
		}
		seen[name] = true
		of := func(r duel.Report, clients int) duel.Rows {
			return r.Rows.Where(func(r duel.Row) bool { return group(r) == name && r.Clients == clients })
		}
		var mean, p99 string
		if one := of(large, 1); len(one) == 1 {
			mean, p99 = milliseconds(one[0].Mean), milliseconds(one[0].P99)
		}
		label := "`" + name + "`"
		if first.Fsync {
			label += " (fsync)"
		}
		rows = append(rows, []string{label, ratio(of(small, 1)), ratio(of(small, 8)), ratio(of(large, 1)), ratio(of(large, 8)), mean, p99})
	}
	return table([]string{"operation", "small", "small, 8 clients", "large", "large, 8 clients", "large: ms (peer)", "p99 (peer)"}, rows)
}

func milliseconds(p duel.Pair) string { return fmt.Sprintf("%.2f (%.2f)", p.Ours, p.Peer) }

func ratio(rows duel.Rows) string {
	switch len(rows) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%.1f", rows.Geomean())
	}
	return fmt.Sprintf("%.1f; worst %.1f", rows.Geomean(), rows.Worst().Mean.Less())
}

// shortfalls lists, from all stages, what was wrong or skipped, is under the goal, or has a p99 that is not below the peer's.
func (all results) shortfalls() string {
	var rows [][]string
	for _, s := range stages {
		files, _ := filepath.Glob(filepath.Join(string(all), s.name, "*.json")) // a folder that is not there has none
		for _, file := range files {
			name := strings.TrimSuffix(filepath.Base(file), ".json")
			var r duel.Report
			if name == "warm-up" || !all.read(s.name, name, &r) {
				continue
			}
			run := s.name + "/" + name
			for _, wrong := range r.Wrong {
				rows = append(rows, []string{run, wrong, "", "the answers differ", "", ""})
			}
			for _, skipped := range r.Skipped {
				rows = append(rows, []string{run, skipped, "", "the peer fails", "", ""})
			}
			short := r.Rows.Where(func(r duel.Row) bool {
				return r.Mean.Less() < goal && !r.Fsync || r.Mean.Less() < 1 || r.P99.Less() <= 1
			})
			slices.SortFunc(short, func(a, b duel.Row) int { return cmp.Compare(a.Mean.Less(), b.Mean.Less()) })
			for _, r := range short {
				rows = append(rows, []string{run, r.Name, fmt.Sprint(r.Clients), ratio(duel.Rows{r}), milliseconds(r.Mean), milliseconds(r.P99)})
			}
		}
	}
	return table([]string{"run", "name", "clients", "ratio", "ms (peer)", "p99 (peer)"}, rows)
}
