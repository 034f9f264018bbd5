package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sinan-search/sinan/bench/internal/duel"
)

func TestTablesAndChart(t *testing.T) {
	all := results(t.TempDir())
	if _, err := all.draw(); err == nil {
		t.Error("a chart was drawn of nothing")
	}
	races := filepath.Join(string(all), "races")
	if err := os.Mkdir(races, 0o750); err != nil {
		t.Fatal(err)
	}
	if err := duel.Save(filepath.Join(races, "logs.json"), duel.Report{
		Documents: 1000000, Load: duel.Pair{Ours: 300000, Peer: 60000}, Disk: duel.Pair{Ours: 100e6, Peer: 125e6},
		Rows: duel.Rows{
			{Name: "quick", Clients: 1, Mean: duel.Pair{Ours: 1, Peer: 6}, P99: duel.Pair{Ours: 2, Peer: 9}},
			{Name: "slow", Clients: 1, Mean: duel.Pair{Ours: 4, Peer: 6}, P99: duel.Pair{Ours: 10, Peer: 9}},
		},
	}); err != nil {
		t.Fatal(err)
	}
	var tables strings.Builder
	if err := all.writeTables(&tables); err != nil {
		t.Fatal(err)
	}
	svg, err := all.draw()
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(svg, new(struct{})); err != nil {
		t.Error(err)
	}
	for _, want := range []string{
		"| logs | 1,000,000 | 5.0: 300,000 (60,000) | 1.25: 100 (125) | 3.0 | 1.5, `slow` | 1 of 2 | 0 |\n",
		"| races/logs | slow | 1 | 1.5 | 4.00 (6.00) | 10.00 (9.00) |\n",
		">5.0×<", ">3.0×<", ">80%<", "Web logs, 500 against 167.",
	} {
		if got := tables.String() + string(svg); !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}
