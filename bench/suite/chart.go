package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"text/template"

	"github.com/sinan-search/sinan/bench/internal/duel"
)

//go:embed chart.svg.tmpl
var chartText string

var chartTemplate = template.Must(template.New("chart").Parse(chartText))

// The chart's measures, in pixels.
const (
	margin     = 28
	panelWidth = 256
	panelGap   = 32
	longestBar = 188
	headHeight = 132 // down to the first comparison
	rowHeight  = 74
)

// A panel is a column of comparisons.
type panel struct {
	Title, Unit string
	X           int
	Rows        []comparison
}

// A comparison is two bars, the longer of which has the full length.
type comparison struct {
	Label, Ratio string
	Y            int
	Ours, Peer   bar
}

type bar struct {
	Length int
	Value  string
}

func (p *panel) add(label, ratio string, figures duel.Pair, unit string) {
	draw := func(v float64) bar {
		return bar{max(2, int(math.Round(longestBar*v/max(figures.Ours, figures.Peer)))), grouped(v) + unit}
	}
	p.Rows = append(p.Rows, comparison{label, ratio, headHeight + rowHeight*len(p.Rows), draw(figures.Ours), draw(figures.Peer)})
}

func (p *panel) addRate(label string, rates duel.Pair) {
	p.add(label, fmt.Sprintf("%.1f×", rates.More()), rates, "")
}

func (p *panel) addSize(label string, bytes duel.Pair) {
	p.add(label, fmt.Sprintf("%.0f%%", 100*bytes.More()), duel.Pair{Ours: bytes.Ours / 1e6, Peer: bytes.Peer / 1e6}, " MB")
}

// searchRates are the geometric means of the searches that one client gets through in a second.
func searchRates(rows duel.Rows) duel.Pair {
	sum := 0.0
	for _, r := range rows {
		sum += math.Log(1000 / r.Mean.Ours)
	}
	ours := math.Exp(sum / float64(len(rows)))
	return duel.Pair{Ours: ours, Peer: ours / rows.Geomean()}
}

// draw returns the chart of the races on one node, as SVG.
func (all results) draw() ([]byte, error) {
	loading := &panel{Title: "Loading", Unit: "documents a second"}
	searching := &panel{Title: "Searching", Unit: "searches a second, geometric mean"}
	footprint := &panel{Title: "Footprint", Unit: "less is better"}
	labels := map[string]string{"english": "English text", "chinese": "Chinese text", "logs": "Web logs"}
	var disk duel.Pair
	for _, name := range headlines {
		r, ok := all.report("races", name)
		if !ok {
			continue
		}
		if r.Wrong != nil {
			return nil, fmt.Errorf("no chart is drawn while the answers on %s differ", name)
		}
		loading.addRate(labels[name], r.Load)
		searching.addRate(labels[name], searchRates(r.Rows))
		disk = duel.Pair{Ours: disk.Ours + r.Disk.Ours, Peer: disk.Peer + r.Disk.Peer}
	}
	if loading.Rows == nil {
		return nil, errors.New("the chart needs the results of the stage races")
	}
	if peak, ok := all.memory(); ok {
		footprint.addSize("Peak memory", peak)
	}
	footprint.addSize("Disk", disk)
	panels := []*panel{loading, searching, footprint}
	for i, p := range panels {
		p.X = margin + i*(panelWidth+panelGap)
	}
	rows := len(slices.MaxFunc(panels, func(a, b *panel) int { return len(a.Rows) - len(b.Rows) }).Rows)
	var svg bytes.Buffer
	err := chartTemplate.Execute(&svg, map[string]any{
		"Width": 2*margin + 3*panelWidth + 2*panelGap, "Height": headHeight + rows*rowHeight, "PanelWidth": panelWidth, "Panels": panels,
	})
	return svg.Bytes(), err
}
