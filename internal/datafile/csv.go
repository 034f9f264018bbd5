package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"
)

func (o Options) delimiter() (byte, error) {
	switch d := o.Delimiter; {
	case d == "":
		return 0, nil
	case d == "tab" || d == `\t`:
		return '\t', nil
	case len(d) == 1 && d != `"` && d != "\n" && d != "\r" && d[0] < utf8.RuneSelf:
		return d[0], nil
	}
	return 0, fmt.Errorf("--delimiter is [%s]; it must be one ASCII character, or tab", o.Delimiter)
}

// A splitter cuts delimited text into cells. Unlike encoding/csv it copies nothing, allows spaces around quotes, and
// takes a quote that does not close a cell properly as plain text, so that one stray quote swallows no rows.
type splitter struct {
	delimiter, lineEnd byte
	cells              [][]byte
	unescaped          []byte
	unclosed           bool
}

// cut is a cutter that leaves the row's cells behind.
func (s *splitter) cut(data []byte, atEOF bool) int {
	s.cells, s.unescaped, s.unclosed = s.cells[:0], s.unescaped[:0], false
	for at, end := 0, -1; ; {
		if at > end {
			if end = at + bytes.IndexByte(data[at:], s.lineEnd); end < at && !atEOF {
				return 0
			} else if end < at {
				end = len(data)
			}
		}
		at = s.skipSpaces(data, at)
		next := -1
		if at < end && data[at] == '"' {
			if next = s.quoted(data, at+1); next == len(data)+1 && atEOF {
				next, s.unclosed = -1, s.delimiter != '\t'
			} else if next >= len(data) && !atEOF {
				return 0
			}
		}
		if next < 0 {
			if next = at + bytes.IndexByte(data[at:end], s.delimiter); next < at {
				next = end
			}
			text := data[at:next]
			if n := len(text); n == 0 || !isGraphic(text[0]) || !isGraphic(text[n-1]) {
				text = bytes.TrimSpace(text) // nil if it is empty
			}
			if string(text) == dumpedNull {
				text = nil
			}
			s.cells = append(s.cells, text)
		}
		if at = next + 1; next == len(data) || data[next] == s.lineEnd {
			return min(at, len(data))
		}
	}
}

// dumpedNull is how MySQL, PostgreSQL and Hive write a null.
const dumpedNull = `\N`

func isGraphic(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

func (s *splitter) skipSpaces(data []byte, at int) int {
	for at < len(data) && (data[at] == ' ' || data[at] == '\r') && data[at] != s.delimiter && data[at] != s.lineEnd {
		at++
	}
	return at
}

// quoted adds the cell that starts after a quote, and returns where it ends. That is -1 if other text follows its
// closing quote, and past the data if there is no such quote.
func (s *splitter) quoted(data []byte, from int) int {
	begin := len(s.unescaped)
	for {
		at := from + bytes.IndexByte(data[from:], '"')
		if at < from {
			return len(data) + 1
		}
		if at+1 < len(data) && data[at+1] == '"' {
			s.unescaped, from = append(s.unescaped, data[from:at+1]...), at+2
			continue
		}
		next := s.skipSpaces(data, at+1)
		if next < len(data) && data[next] != s.delimiter && data[next] != s.lineEnd {
			return -1
		}
		text := data[from:at]
		if len(s.unescaped) > begin {
			s.unescaped = append(s.unescaped, text...)
			text = s.unescaped[begin:]
		}
		s.cells = append(s.cells, text)
		return next
	}
}

// firstRows splits the whole lines of a file's head.
func firstRows(head []byte, delimiter byte) (rows []row) {
	s := splitter{delimiter: delimiter, lineEnd: lineEnd(head)}
	for atEOF := len(head) < headBytes-len(byteOrderMark); len(head) > 0 && len(rows) < 100; {
		n := s.cut(head, atEOF || len(rows) == 0)
		if n == 0 {
			break
		}
		if r := (row{cells: s.cells}); r.filled() > 0 {
			rows = append(rows, r.clone())
		}
		head = head[n:]
	}
	return rows
}

// guessDelimiter returns the delimiter that gives the most rows one width, and the share of the rows that have it. Of
// two that do equally well the rarer in text wins: 1,5;2,5 has two cells. A delimiter must split a header too.
func guessDelimiter(head []byte) (best byte, share float64) {
	bestScore := 0.0
	for _, delimiter := range []byte("\t;,|") {
		rows := firstRows(head, delimiter)
		widths := map[int]int{}
		for _, r := range rows {
			widths[len(r.cells)]++
		}
		for width, n := range widths {
			score := float64(n) / float64(len(rows))
			if width == 1 || len(rows[0].cells) == 1 && !slices.ContainsFunc(rows[:min(len(rows), maxTitleRows)], func(r row) bool {
				return len(r.cells) > 1 && r.typed() == 0
			}) {
				continue
			}
			if len(rows[0].cells) > 1 {
				score += 0.5
			}
			if score > bestScore {
				best, share, bestScore = delimiter, float64(n)/float64(len(rows)), score
			}
		}
	}
	return best, share
}

// looksLikeTable tells a table from log lines, in a file whose name does not say.
func looksLikeTable(head []byte) bool {
	delimiter, share := guessDelimiter(head)
	if share < 0.6 {
		return false
	}
	rows := firstRows(head, delimiter)
	header := rows[findHeader(rows)]
	return len(rows) > 1 && !slices.ContainsFunc(header.cells, func(name []byte) bool {
		return len(name) > 60 || bytes.Count(name, []byte{':'}) > 1
	}) || len(header.cells) > 1 && header.typed() > 0 && share == 1
}

// openCSV returns the rows of delimited text, and its delimiter.
func openCSV(in *input, format string) (rowReader, byte) {
	delimiter, _ := in.delimiter()
	line := 1
	if first, _, _ := bufio.ScanLines(in.head(), true); in.startsWith("sep=") && first >= 6 && first <= 7 { // Excel's hint
		delimiter, line = cmp.Or(delimiter, in.head()[4]), 2
		_, _ = in.Discard(first)
	}
	if delimiter == 0 {
		if delimiter, _ = guessDelimiter(in.head()); delimiter == 0 && format == "tsv" {
			delimiter = '\t'
		}
	}
	split := &splitter{delimiter: cmp.Or(delimiter, ','), lineEnd: lineEnd(in.head())}
	s := newScanner(in, split.cut)
	s.after = line
	return func() (row, error) {
		if _, err := s.next(); err != nil {
			return row{}, err
		}
		return row{line: s.line, cells: split.cells, unclosed: split.unclosed}, nil
	}, split.delimiter
}
