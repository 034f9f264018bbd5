package datafile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/sinan-search/sinan/internal/datafile/cell"
	"github.com/sinan-search/sinan/internal/datafile/schema"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// MaxColumns is as many as a spreadsheet has.
const MaxColumns = 16_384

// A row's cells are nil where they are empty, unless they were quoted.
type row struct {
	line     int
	cells    [][]byte
	unclosed bool // it has a quote that never closes
}

// A rowReader's row is valid until the next is read.
type rowReader func() (row, error)

func (r row) cell(i int) []byte {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return nil
}

func (r row) filled() (n int) {
	for _, text := range r.cells {
		n += min(len(text), 1)
	}
	return n
}

// extent is the number of cells up to the last that is filled.
func (r row) extent() int {
	n := len(r.cells)
	for n > 0 && len(r.cells[n-1]) == 0 {
		n--
	}
	return n
}

func (r row) clone() row {
	all := bytes.Join(r.cells, nil)
	r.cells = slices.Clone(r.cells)
	for i, text := range r.cells {
		if n := len(text); text != nil {
			r.cells[i], all = all[:n:n], all[n:]
		}
	}
	return r
}

// A table turns rows into documents, each column as its cells in the sample allow.
type table struct {
	*input
	format    string
	rows      rowReader
	delimiter byte // 0 for a sheet
	header    row
	sample    []row
	end       error // what followed the sample
	columns   []column
	exported  bool
	source    []byte
}

func openRows(in *input, format string) (_ rowReader, delimiter byte, err error) {
	var rows rowReader
	if format != "xlsx" {
		rows, delimiter = openCSV(in, format)
	} else if rows, err = openSheet(in); err != nil {
		return nil, 0, err
	}
	return (&body{input: in, rows: rows}).next, delimiter, nil
}

func openTable(in *input, format string) (_ func(*Record) error, err error) {
	t := &table{input: in, format: format}
	if t.rows, t.delimiter, err = openRows(in, format); err != nil {
		return nil, err
	}
	for size := 0; len(t.sample) < sampleRecords+maxTitleRows && size < 2*sampleBytes; {
		var r row
		if r, t.end = t.rows(); t.end != nil {
			break
		}
		t.sample = append(t.sample, r.clone())
		for _, text := range r.cells {
			size += len(text) + 24
		}
	}
	if t.end != nil && !errors.Is(t.end, io.EOF) {
		return nil, t.end
	}
	if len(t.sample) == 0 {
		return t.next, nil
	}
	if err := t.takeHeader(); err != nil {
		return nil, err
	}
	return t.next, t.makeColumns()
}

func (t *table) makeColumns() error {
	width := len(t.header.cells)
	if width == 0 || t.delimiter == 0 {
		for _, r := range t.sample {
			width = max(width, r.extent())
		}
	}
	if width > MaxColumns {
		return fmt.Errorf("the table has over %d columns", MaxColumns)
	}
	t.exported = string(t.header.cell(0)) == "_id"
	names := fieldNames(t.header, width)
	t.columns = make([]column, width)
	for i := 0; i < width && t.delimiter != 0 && !t.exported; i++ {
		t.columns[i].wrapped = isWrapped(t.sample, i)
	}
	for _, r := range t.sample {
		if t.isHeader(r) || r.extent() > width {
			continue
		}
		for i, text := range r.cells[:r.extent()] {
			if c := &t.columns[i]; c.values-c.typed < 20 && (!t.exported || !isJSONCell(text)) {
				c.add(c.unwrap(text), r.line)
			}
		}
	}
	zone, _ := t.zone()
	for i, name := range names {
		name = string(unguard([]byte(name)))
		c := &t.columns[i]
		c.name, c.key, c.zone = name, append(jsonx.AppendString(nil, name), ':'), zone
		c.mark, c.order = t.mark(), cell.Order(t.DateOrder)
		if t.delimiter == 0 || t.exported {
			c.mark = cmp.Or(c.mark, cell.Point)
		}
		t.chooseKind(c)
		c.verbatim = c.kind == schema.String && !t.exported && !c.wrapped && name != "_id" && name != "_routing"
	}
	return t.settle()
}

func (t *table) chooseKind(c *column) {
	known, isKnown := t.Known[c.name]
	switch c.kind = c.evidence.kind(c.mark, c.order); {
	case isKnown:
		c.kind = known.Kind
	case slices.Contains(t.Text, c.name) || c.name == "_id" || c.name == "_routing":
		c.kind = schema.String
	case c.kind == schema.Number && t.delimiter == ',' && c.mark == 0 && c.numbers[0] < c.values && !c.fraction[1]:
		c.kind = schema.String // 1.200.300 and 400 800 123 are codes where commas separate cells
	case c.kind == schema.String && !c.codes && c.word != "" && (c.typed*2 > c.values || isAmount(c.word)):
		t.warn("column [%s] is kept as text, for line %d has [%.40s]", c.name, c.wordLine, c.word)
	case c.kind == schema.String && !c.codes && c.typed == c.values && c.values > 0:
		t.warn("column [%s] is kept as text, for its values are not all written in one way; --decimal or --date-order may settle it", c.name)
	}
	if c.shortened != "" {
		t.warn("column [%s]: if [%s] was an id, a spreadsheet has cut its last digits; save that column as text", c.name, c.shortened)
	}
}

// settle gives each column its decimal mark and its order of dates: by its own cells in the sample, by those of the
// other columns, by the rest of the file, or by the custom that goes with the delimiter.
func (t *table) settle() error {
	if t.share(); t.end == nil && !t.file.Stream && t.undecided() != nil {
		if err := t.readAhead(); err != nil {
			return err
		}
		t.share()
	}
	for i := range t.columns {
		c := &t.columns[i]
		if !c.kind.Numeric() || c.mark != 0 {
			continue
		}
		comma := slices.Contains([]byte(c.twoNumbers), ',')
		if t.delimiter == ',' || t.delimiter == ';' && comma || t.delimiter != ';' && c.twoNumbers != "" && !comma {
			if c.mark = cell.Point; t.delimiter == ';' {
				c.mark = cell.Comma
			}
			if comma {
				read, _, _ := cell.AppendNumber(nil, []byte(c.twoNumbers), c.mark)
				t.warn("column [%s]: [%s] is read as %s; --decimal overrides that", c.name, c.twoNumbers, read)
			}
		}
	}
	if c := t.undecided(); c != nil {
		return c.ambiguity()
	}
	return nil
}

func (t *table) undecided() *column {
	for i := range t.columns {
		if t.columns[i].undecided() {
			return &t.columns[i]
		}
	}
	return nil
}

// share settles the columns whose cells allow one reading, and then the others if all of those agree.
func (t *table) share() {
	var marks []cell.Mark
	var orders []cell.Order
	for i := range t.columns {
		switch c := &t.columns[i]; {
		case c.kind.Numeric() && len(c.marks()) == 1:
			c.mark = cmp.Or(c.mark, c.marks()[0])
			marks = append(marks, c.mark)
		case c.kind == schema.Date && len(c.orders()) == 1:
			c.order = cmp.Or(c.order, c.orders()[0])
			orders = append(orders, c.order)
		}
	}
	marks, orders = slices.Compact(marks), slices.Compact(orders)
	for i := range t.columns {
		c := &t.columns[i]
		if len(marks) == 1 && (t.delimiter != ',' || marks[0] == cell.Point || c.twoNumbers != "") {
			c.mark = cmp.Or(c.mark, marks[0])
		}
		if len(orders) == 1 && slices.Contains(c.orders(), orders[0]) {
			c.order = cmp.Or(c.order, orders[0])
		}
	}
}

// readAhead shows the undecided columns the rest of the file, until they are decided.
func (t *table) readAhead() error {
	quiet := t.Options
	quiet.Warn = nil
	in, err := unpack(t.file, quiet)
	if err != nil {
		return err
	}
	defer in.Close()
	if _, err := in.format(); err != nil {
		return err
	}
	rows, _, err := openRows(in, t.format)
	for last := t.sample[len(t.sample)-1].line; err == nil && t.undecided() != nil; {
		var r row
		if r, err = rows(); r.line <= last || r.extent() > len(t.columns) {
			continue
		}
		for i := range t.columns {
			if c := &t.columns[i]; c.undecided() {
				c.add(c.unwrap(r.cell(i)), r.line)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// isHeader reports whether a row repeats the header, as in files that were joined.
func (t *table) isHeader(r row) bool {
	return len(r.cells) > 1 && len(r.cells) == len(t.header.cells) && slices.EqualFunc(r.cells[1:], t.header.cells[1:], bytes.Equal) &&
		bytes.Equal(bytes.TrimPrefix(r.cells[0], []byte(byteOrderMark)), t.header.cells[0])
}

func (t *table) next(record *Record) (err error) {
	for {
		var r row
		if len(t.sample) > 0 {
			if r, t.sample = t.sample[0], t.sample[1:]; len(t.sample) == 0 {
				t.sample = nil
			}
		} else if t.end != nil {
			return t.end
		} else if r, err = t.rows(); err != nil {
			return err
		}
		if !t.isHeader(r) {
			t.convert(r, record)
			return nil
		}
	}
}

// convert makes a row's document. A cell that does not fit is the record's fault, and stays in it as text.
func (t *table) convert(r row, record *Record) {
	out := append(t.source[:0], '{')
	for i, text := range r.cells {
		switch {
		case text == nil || len(text) == 0 && (!t.exported || i >= len(t.columns)):
		case i >= len(t.columns):
			out = jsonx.StringMember(out, "column_"+strconv.Itoa(i+1), text)
			record.Fault = fmt.Sprintf("the row has %d cells, and the header %d; a cell that holds the delimiter needs quotes", r.extent(), len(t.columns))
		case t.columns[i].verbatim:
			out = jsonx.AppendString(append(jsonx.Comma(out), t.columns[i].key...), text)
		case t.columns[i].name == "_id":
			record.ID = unguard(text)
		case t.columns[i].name == "_routing":
			record.Routing = unguard(text)
		default:
			out = t.appendCell(out, &t.columns[i], text, r.line, record)
		}
	}
	t.source = append(out, '}')
	if record.Line, record.Source = r.line, t.source; r.unclosed {
		record.Fault = "a quote opens a cell and never closes"
	}
	if t.exported {
		record.Source = nest(t.source)
	}
}

func (t *table) appendCell(dst []byte, c *column, text []byte, line int, record *Record) []byte {
	member := append(jsonx.Comma(dst), c.key...)
	if t.exported {
		if isJSONCell(text) {
			return append(member, text...)
		}
		text = unguard(text)
	}
	if text = c.unwrap(text); c.wrapped && len(text) == 0 {
		return dst
	} else if c.kind == schema.String {
		return jsonx.AppendString(member, text)
	}
	text = bytes.TrimSpace(text)
	member, want := c.appendValue(member, text)
	switch {
	case want == "":
		return member
	case cell.Missing(text):
		if !c.warned && len(text) > 0 {
			c.warned = true
			t.warn("column [%s]: [%s] is taken as no value, first at line %d", c.name, text, line)
		}
		return dst
	}
	record.Fault = cmp.Or(record.Fault, fmt.Sprintf("column [%s]: [%.100s] is not %s", c.name, text, want))
	return jsonx.AppendString(member, text)
}
