package datafile

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sinan-search/sinan/internal/datafile/cell"
	"github.com/sinan-search/sinan/internal/datafile/schema"
)

const maxTitleRows = 20

// headerRow returns the option's row: 0 to find it, and -1 for none.
func (o Options) headerRow() (int, error) {
	n, err := strconv.Atoi(o.Header)
	switch {
	case o.Header == "none":
		return -1, nil
	case o.Header != "" && (err != nil || n < 1):
		return 0, fmt.Errorf("--header is [%s]; it must be the number of a line, or none", o.Header)
	}
	return n, nil
}

// isTyped reports whether text is a number, a date or a boolean in any reading.
func isTyped(text []byte) bool {
	var e evidence
	e.add(text, 0)
	return e.values > 0 && e.typed == e.values
}

// typed counts the cells that are values and so no names. A year can be a name.
func (r row) typed() (n int) {
	for _, text := range r.cells {
		if year, err := strconv.Atoi(string(text)); isTyped(text) && (err != nil || year < 1900 || year > 2100) {
			n++
		}
	}
	return n
}

// namesValues reports whether the first row has a word above a column of numbers, dates or booleans.
func namesValues(rows []row) bool {
	for i, name := range rows[0].cells {
		var below evidence
		for _, r := range rows[1:min(len(rows), 20)] {
			below.add(r.cell(i), 0)
		}
		if !cell.Missing(name) && !isTyped(name) && below.values > 0 && below.typed == below.values {
			return true
		}
	}
	return false
}

// findHeader returns the place of the first row that is no title, note or row of group names. No row is blank.
func findHeader(rows []row) int {
	rows = rows[:min(len(rows), 100)]
	width := 0
	for _, r := range rows[len(rows)/2:] {
		width = max(width, r.extent())
	}
	lead := rows[:min(len(rows)-1, maxTitleRows)]
	for i, r := range lead {
		filled := r.filled()
		apart := len(r.cells) < width || rows[i+1].line > r.line+1
		title := filled == 1 && width > 2 && len(r.cells[0]) > 0 || apart && filled*2 <= width || apart && bytes.HasPrefix(r.cells[0], []byte("# "))
		for j := i + 1; j < len(lead) && !title && filled < width; j++ {
			title = lead[j].filled() > filled && lead[j].typed() == 0 && namesValues(rows[j:])
		}
		if !title {
			return i
		}
	}
	if len(rows) > 1 && len(lead) < maxTitleRows && rows[len(lead)].typed() == 0 { // a title and a header alone
		return len(lead)
	}
	return 0
}

// takeHeader cuts the header, and what is above it, from the sample.
func (t *table) takeHeader() error {
	line, _ := t.headerRow()
	if line < 0 {
		return nil
	}
	at := slices.IndexFunc(t.sample, func(r row) bool { return r.line == line })
	if line > 0 && at < 0 {
		return fmt.Errorf("--header is %d, but no row starts at that line", line)
	} else if line == 0 {
		at = findHeader(t.sample)
		if r := t.sample[at]; r.typed() > 0 && !namesValues(t.sample[at:]) {
			return &Ambiguity{fmt.Sprintf("line %d holds values, and can be the header or the first record", r.line),
				"header", []string{strconv.Itoa(r.line), "none"}}
		}
		if at == 1 && t.delimiter != 0 && len(t.sample[0].cells) == 1 && !namesValues(t.sample[1:]) &&
			slices.ContainsFunc(t.sample[2:], func(r row) bool { return len(r.cells) == 1 }) {
			return &Ambiguity{fmt.Sprintf("line %d can be a title, or the header of one column", t.sample[0].line),
				"header", []string{strconv.Itoa(t.sample[0].line), strconv.Itoa(t.sample[1].line)}}
		}
		if at > 0 {
			t.warn("line %d is taken as the header, and what is above it is left out; --header overrides that", t.sample[at].line)
		}
	}
	if t.header, t.sample = t.sample[at], t.sample[at+1:]; len(t.sample) > 0 && t.sample[0].isRule() {
		t.sample = t.sample[1:]
	}
	return nil
}

// fieldNames makes distinct names that an index accepts from a header's cells.
func fieldNames(header row, width int) []string {
	names, written := make([]string, width), map[string]bool{}
	for i := range names {
		names[i] = strings.Join(strings.Fields(string(header.cell(i))), " ")
		written[names[i]] = true
	}
	taken, repeats := map[string]bool{}, map[string]int{}
	for i, name := range names {
		own := name
		// A dot makes an object of what is before it.
		for at, c := range own {
			if c == '.' && (at == 0 || at == len(own)-1 || written[own[:at]] || strings.ContainsAny(own[at-1:at]+own[at+1:at+2], ". )")) {
				name = strings.ReplaceAll(strings.Trim(own, "."), ".", "_")
				break
			}
		}
		if slices.Contains(schema.Reserved, name) && name != "_id" && name != "_routing" { // Kibana's exports have such columns
			name = name[1:]
		} else if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		for base := name; taken[name] || name != own && written[name]; {
			repeats[base]++
			name = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		names[i], taken[name] = name, true
	}
	return names
}

// isRule reports whether a row is the dashes that a database's shell prints under the header.
func (r row) isRule() bool {
	return r.filled() == len(r.cells) && bytes.Contains(bytes.Join(r.cells, []byte{','}), []byte("--")) &&
		!slices.ContainsFunc(r.cells, func(text []byte) bool { return len(bytes.Trim(text, "-")) > 0 })
}
