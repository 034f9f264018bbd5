package datafile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/sinan-search/sinan/internal/datafile/cell"
	"github.com/sinan-search/sinan/internal/datafile/schema"
	"github.com/sinan-search/sinan/internal/jsonx"
)

var marks = [...]cell.Mark{cell.Point, cell.Comma}

// exactDigits is as many digits as any program keeps of a number. A longer whole number is an id.
const exactDigits = 15

// evidence counts the ways in which a column's cells can be read.
type evidence struct {
	values, typed, booleans int
	numbers                 [2]int  // by marks
	fraction                [2]bool // by marks
	dates                   [3]int  // by cell.Orders
	codes                   bool
	twoNumbers, twoDates    string // a cell whose readings differ
	shortened               string // a cell like 1.10101E+17
	word                    string // the first cell that is only text
	wordLine                int
}

func (e *evidence) add(text []byte, line int) {
	if text = bytes.TrimSpace(text); cell.Missing(text) {
		return
	}
	e.values++
	if _, ok := cell.Bool(text); ok {
		e.booleans++
	} else if len(text) > 64 || !e.addNumber(text) && !e.addDate(text) {
		if e.word == "" {
			e.word, e.wordLine = string(text), line
		}
		return
	}
	e.typed++
}

func (e *evidence) addNumber(text []byte) (found bool) {
	var buffers [2][80]byte
	var first []byte
	for i, mark := range marks {
		read, n, ok := cell.AppendNumber(buffers[i][:0], text, mark)
		if !ok || n.Grouped && !n.Fraction && bytes.Count(text, []byte{'.'}) == 3 { // an IP address
			continue
		}
		if at := len(text) - len("E+17"); at >= 5 && at <= 7 && e.shortened == "" && bytes.HasPrefix(text[at:], []byte("E+1")) {
			e.shortened = string(text)
		}
		e.numbers[i]++
		e.fraction[i] = e.fraction[i] || n.Fraction
		e.codes = e.codes || n.Code || !n.Fraction && n.Digits > exactDigits
		if found && e.twoNumbers == "" && !bytes.Equal(first, read) {
			e.twoNumbers = string(text)
		}
		first, found = read, true
	}
	return found
}

func (e *evidence) addDate(text []byte) (found bool) {
	var buffers [3][48]byte
	if _, ok := cell.AppendDate(buffers[0][:0], text, cell.None, nil); ok {
		e.dates = [3]int{e.dates[0] + 1, e.dates[1] + 1, e.dates[2] + 1}
		return true
	}
	var first []byte
	for i, order := range cell.Orders {
		if read, ok := cell.AppendDate(buffers[i][:0], text, order, nil); ok {
			e.dates[i]++
			if found && e.twoDates == "" && !bytes.Equal(first, read) {
				e.twoDates = string(text)
			}
			first, found = read, true
		}
	}
	return found
}

// isAmount reports whether text is a number with a currency or a percent sign.
func isAmount(text string) bool { return isTyped([]byte(strings.Trim(text, "$€£¥￥元% "))) }

// marks returns those under which the most cells are numbers.
func (e *evidence) marks() (best []cell.Mark) {
	for i, mark := range marks {
		if e.numbers[i] == slices.Max(e.numbers[:]) {
			best = append(best, mark)
		}
	}
	return best
}

// orders returns those under which the most cells are dates.
func (e *evidence) orders() (best []cell.Order) {
	for i, order := range cell.Orders {
		if e.dates[i] == slices.Max(e.dates[:]) {
			best = append(best, order)
		}
	}
	return best
}

// kind is the one kind that holds every cell whole.
func (e *evidence) kind(mark cell.Mark, order cell.Order) schema.Kind {
	number, date := slices.Index(marks[:], cmp.Or(mark, e.marks()[0])), slices.Index(cell.Orders, cmp.Or(order, e.orders()[0]))
	switch {
	case e.values == 0 || e.codes:
		return schema.String
	case e.booleans == e.values:
		return schema.Boolean
	case e.numbers[number] == e.values:
		return schema.Number
	case e.dates[date] == e.values:
		return schema.Date
	}
	return schema.String
}

// A column turns cells into members of documents.
type column struct {
	evidence
	name   string
	key    []byte // as JSON, with its colon
	kind   schema.Kind
	mark   cell.Mark  // 0 if nothing has settled it
	order  cell.Order // the same
	zone   *time.Location
	warned bool

	wrapped  bool
	verbatim bool // each cell is a member as it is
}

// undecided reports whether the cells seen so far can be read in two ways.
func (c *column) undecided() bool {
	if c.kind == schema.Date {
		return c.order == cell.None && c.twoDates != "" && len(c.orders()) > 1
	}
	return c.kind.Numeric() && c.mark == 0 && c.twoNumbers != "" && len(c.marks()) > 1
}

func (c *column) ambiguity() *Ambiguity {
	if c.kind != schema.Date {
		return &Ambiguity{fmt.Sprintf("column [%s]: [%s] can have a decimal mark or a thousands separator", c.name, c.twoNumbers),
			"decimal", []string{"point", "comma"}}
	}
	a := &Ambiguity{Reason: fmt.Sprintf("column [%s]: [%s] can be more than one date", c.name, c.twoDates), Option: "date-order"}
	for _, order := range c.orders() {
		a.Choices = append(a.Choices, string(order))
	}
	return a
}

// appendValue appends a cell as the column's kind, or else returns what it should have been.
func (c *column) appendValue(dst, text []byte) (_ []byte, want string) {
	switch c.kind {
	case schema.Boolean:
		if value, ok := cell.Bool(text); value || string(text) == "1" {
			return append(dst, "true"...), ""
		} else if ok || string(text) == "0" {
			return append(dst, "false"...), ""
		}
		return dst, "true or false"
	case schema.Date:
		return c.appendDate(dst, text)
	default:
		return c.appendNumber(dst, text)
	}
}

func (c *column) appendNumber(dst, text []byte) (_ []byte, want string) {
	begin := len(dst)
	dst, n, ok := cell.AppendNumber(dst, text, cmp.Or(c.mark, cell.Point))
	if c.mark == 0 && (!ok || n.Fraction || n.Grouped) {
		other, m, alsoOK := cell.AppendNumber(nil, text, cell.Comma)
		if ok && alsoOK && !bytes.Equal(other, dst[begin:]) {
			return dst[:begin], "a number that can be read without --decimal"
		} else if alsoOK && !ok {
			dst, n, ok = append(dst, other...), m, true
		}
	}
	switch {
	case !ok:
		return dst, "a number"
	case n.Code:
		return dst[:begin], "a plain number; --text keeps a column as it is written"
	case c.kind == schema.Integer && n.Fraction:
		whole, _ := new(big.Rat).SetString(string(dst[begin:]))
		if !whole.IsInt() {
			return dst[:begin], "a whole number"
		}
		return whole.Num().Append(dst[:begin], 10), ""
	case c.kind == schema.Number && !n.Fraction && n.Digits > exactDigits:
		return dst[:begin], "short enough to keep every digit; --text keeps a column as it is written"
	}
	return dst, ""
}

func (c *column) appendDate(dst, text []byte) (_ []byte, want string) {
	if read, ok := cell.AppendDate(append(dst, '"'), text, c.order, c.zone); ok {
		return append(read, '"'), ""
	}
	if _, n, ok := cell.AppendNumber(nil, text, cell.Point); ok && !n.Fraction && !n.Grouped {
		if day, err := time.Parse("20060102", string(text)); err == nil {
			return jsonx.AppendString(dst, day.Format(time.DateOnly)), ""
		} else if n.Digits == 12 || n.Digits == 13 { // milliseconds since 1970
			return jsonx.AppendString(dst, text), ""
		}
	}
	var e evidence
	if c.order != cell.None || !e.addDate(text) {
		return dst, "a date"
	} else if e.twoDates != "" {
		return dst, "a date that can be read without --date-order"
	}
	dst, _ = cell.AppendDate(append(dst, '"'), text, e.orders()[0], c.zone)
	return append(dst, '"'), ""
}
