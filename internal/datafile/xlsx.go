package datafile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/sinan-search/sinan/internal/datafile/cell"
)

// A workbook gives a sheet's cells as the text that a careful person would type: every digit of a number, and dates in
// ISO form. That takes each cell's type and number format, which the libraries' streaming readers do not hand out.
type workbook struct {
	*input
	archive *zip.Reader
	epoch   time.Time
	shared  [][]byte
	styles  []numberFormat
}

type numberFormat struct {
	date, clock bool
	zeros       int // the digits that a format such as 00000 pads to
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
}

var escapedUnit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

// unescaped returns a cell's text, with the characters that XML cannot hold.
func unescaped(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return bytes.Clone(text)
	}
	return escapedUnit().ReplaceAllFunc(text, func(escape []byte) []byte {
		unit, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
		return []byte(string(rune(unit)))
	})
}

func openSheet(in *input) (rowReader, error) {
	at, size, err := in.whole()
	if err != nil {
		return nil, err
	}
	w := &workbook{input: in}
	if w.archive, err = zip.NewReader(at, size); err != nil {
		return nil, damaged(err)
	}
	w.archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	if err := cmp.Or(w.decodePart("xl/workbook.xml", &book), w.decodePart("xl/_rels/workbook.xml.rels", &links)); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("this zip archive is no xlsx workbook; unpack it first")
	} else if err != nil {
		return nil, err
	}
	if w.epoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC); book.Properties.Date1904 {
		w.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	sheets := map[string]string{}
	for _, link := range links.Relationship {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		switch path.Base(link.Type) {
		case "sharedStrings":
			err = cmp.Or(err, w.readStrings(part))
		case "styles":
			err = cmp.Or(err, w.readStyles(part))
		case "worksheet":
			sheets[link.ID] = part
		}
	}
	if err != nil {
		return nil, err
	}
	name, err := w.choose(book.Sheets, sheets)
	if err != nil {
		return nil, err
	}
	return w.rows(name)
}

// choose returns the part of the sheet that was asked for, or else of the only visible one that holds a table.
func (w *workbook) choose(entries []sheetEntry, parts map[string]string) (string, error) {
	var all, tables []string
	var first, chosen string
	for _, sheet := range entries {
		part := parts[sheet.ID]
		if all = append(all, sheet.Name); part == "" || w.Sheet != sheet.Name && (w.Sheet != "" || strings.HasSuffix(strings.ToLower(sheet.State), "hidden")) {
			continue
		}
		rows, err := w.rows(part)
		wide, filled := 0, 0
		for n := 0; n < 100 && err == nil; n++ {
			var r row
			r, err = rows()
			wide, filled = wide+min(r.filled()/2, 1), filled+r.filled()
		}
		if first == "" && filled > 0 || w.Sheet != "" {
			first = part
		}
		if wide > 1 || filled > maxTitleRows {
			chosen, tables = part, append(tables, sheet.Name)
		}
	}
	switch {
	case len(tables) > 1:
		return "", &Ambiguity{"the workbook has more than one sheet with a table", "sheet", tables}
	case first == "" && w.Sheet != "":
		return "", &Ambiguity{fmt.Sprintf("the workbook has no sheet [%s]", w.Sheet), "sheet", all}
	case first == "":
		return "", errors.New("the workbook is empty")
	case len(all) > 1 && len(tables) == 1 && w.Sheet == "":
		w.warn("only the sheet [%s] is read; --sheet chooses another", tables[0])
	}
	return cmp.Or(chosen, first), nil
}

func (w *workbook) openPart(name string) (io.Reader, error) {
	part, err := w.archive.Open(name)
	if err != nil {
		return nil, damaged(err)
	}
	w.closers = append(w.closers, part)
	return w.bounded(part), nil
}

func (w *workbook) decodePart(name string, into any) error {
	part, err := w.openPart(name)
	if err != nil {
		return err
	}
	if err := xml.NewDecoder(part).Decode(into); err != nil {
		return fmt.Errorf("%s: %v", name, err) //nolint:errorlint // an io.EOF here is no end of the records
	}
	return nil
}

func (w *workbook) readStrings(name string) error {
	part, err := w.openPart(name)
	for t := newTags(part); err == nil; {
		if err = t.next(); errors.Is(err, io.EOF) {
			return nil
		} else if t.closes && string(t.name) == "si" {
			w.shared = append(w.shared, unescaped(t.value))
		}
	}
	return err
}

var formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\[[^]]*]|[\\_*].|general`) })

func (w *workbook) readStyles(name string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	if err := w.decodePart(name, &styles); err != nil {
		return err
	}
	formats := map[int]numberFormat{22: {date: true, clock: true}}
	for _, id := range []int{14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58} { // from 27, the Chinese ones
		formats[id] = numberFormat{date: true}
	}
	for _, id := range []int{18, 19, 20, 21, 32, 33, 34, 35, 45, 46, 47, 55, 56} {
		formats[id] = numberFormat{clock: true}
	}
	for _, f := range styles.Formats {
		code := formatLiterals().ReplaceAllString(strings.ToLower(f.Code), "")
		n := numberFormat{clock: strings.ContainsAny(code, "hs") || strings.Contains(code, ":m")}
		if n.date = strings.ContainsAny(code, "yd") || !n.clock && strings.Contains(code, "m"); strings.Trim(f.Code, "0") == "" {
			n.zeros = min(len(code), 64)
		}
		formats[f.ID] = n
	}
	for _, style := range styles.Cells {
		w.styles = append(w.styles, formats[style.ID])
	}
	return nil
}

func (w *workbook) rows(name string) (rowReader, error) {
	part, err := w.openPart(name)
	t, r := newTags(part), row{}
	var kind []byte
	var style int
	return func() (row, error) {
		for r.cells = r.cells[:0]; ; {
			if err := t.next(); err != nil {
				return row{}, err
			}
			switch string(t.name) {
			case "row":
				if t.opens {
					r.line = cmp.Or(digitsOf(t.attribute('r')), r.line+1)
				}
				if t.closes {
					return r, nil
				}
			case "c":
				if t.opens {
					for column := columnOf(t.attribute('r')); len(r.cells) < column-1; {
						r.cells = append(r.cells, nil)
					}
					kind, style = append(kind[:0], t.attribute('t')...), digitsOf(t.attribute('s'))
				}
				if t.closes {
					r.cells = append(r.cells, bytes.TrimSpace(w.text(kind, style, t.value)))
				}
			}
		}
	}, err
}

// digitsOf returns 0 for what is no whole number.
func digitsOf(text []byte) (n int) {
	if len(text) > 0 {
		n, _ = strconv.Atoi(string(text))
	}
	return max(n, 0)
}

// columnOf returns 2 for B7.
func columnOf(place []byte) (column int) {
	for i := 0; i < len(place) && place[i] >= 'A'; i++ {
		column = min(column*26+int(place[i]-'A')+1, MaxColumns)
	}
	return column
}

func (w *workbook) text(kind []byte, style int, value []byte) []byte {
	switch string(kind) {
	case "s":
		if n, err := strconv.Atoi(string(value)); err == nil && n >= 0 && n < len(w.shared) {
			return w.shared[n]
		}
	case "b":
		if len(value) > 0 {
			return strconv.AppendBool(nil, string(value) == "1" || string(value) == "true")
		}
	case "", "n":
		if number, err := strconv.ParseFloat(string(value), 64); err == nil {
			return []byte(w.number(string(value), number, style))
		}
	}
	return unescaped(value)
}

func (w *workbook) number(text string, number float64, style int) string {
	var format numberFormat
	if style < len(w.styles) {
		format = w.styles[style]
	}
	switch {
	case (format.date || format.clock) && number >= 0 && number < 3e6:
		return w.date(number, format)
	case strings.Trim(text, "0123456789") == "":
		return strings.Repeat("0", max(format.zeros-len(text), 0)) + text
	case w.mark() == cell.Comma:
		return strings.Replace(strconv.FormatFloat(number, 'f', -1, 64), ".", ",", 1)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// date reads a number of days.
func (w *workbook) date(days float64, format numberFormat) string {
	const dayMillis = 24 * 60 * 60 * 1000
	millis := int64(math.Round(days * dayMillis))
	if w.epoch.Year() == 1899 && days < 60 && format.date { // Excel counts a 29 February 1900
		millis += dayMillis
	}
	t := time.UnixMilli(w.epoch.UnixMilli() + millis).UTC()
	switch {
	case !format.date && days < 366: // a time of day, or a length of time
		return fmt.Sprintf("%02d:%s", millis/(dayMillis/24), t.Format("04:05.999"))
	case !format.clock && millis%dayMillis == 0:
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02T15:04:05.999")
}
