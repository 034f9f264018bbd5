package datafile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sinan-search/sinan/internal/datafile/cell"
)

// A body gives the rows that hold data: not blank ones, nor the totals and notes that end a table.
type body struct {
	*input
	rows  rowReader
	width int
	held  []row // they looked like the end, and were not
	err   error // what followed them
}

func (b *body) filled() (row, error) {
	for {
		r, err := b.rows()
		if extent := r.extent(); err != nil || extent > 0 {
			b.width = max(b.width, extent)
			return r, err
		}
	}
}

func (b *body) next() (r row, err error) {
	if len(b.held) > 0 {
		r, b.held = b.held[0], b.held[1:]
		return r, nil
	} else if b.err != nil {
		return r, b.err
	}
	if r, err = b.filled(); err != nil || b.Header != "" || !b.startsFooter(r) {
		return r, err
	}
	for b.held = append(b.held, r.clone()); len(b.held) <= maxTitleRows; {
		if r, b.err = b.filled(); errors.Is(b.err, io.EOF) {
			b.warn("line %d and any after it are taken as totals or notes, and left out; with --header they are records", b.held[0].line)
			b.held = nil
		}
		if b.err != nil {
			break
		}
		if b.held = append(b.held, r.clone()); !b.startsFooter(r) && !b.isRemark(r) {
			break
		}
	}
	return b.next()
}

func (r row) firstFilled() int {
	return slices.IndexFunc(r.cells, func(text []byte) bool { return len(text) > 0 })
}

// A note is a rule, DOS's end of file, a count of rows, or a remark under one of the usual labels.
var note = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:[-=_\x60]{3,}$|\x1a$|\(\d+ (?:rows?|行)[^)]*\)$|\d+ rows? selected|共 ?\d+ ?[笔条行]|` +
		`(?:notes?|(?:data )?sources?|(?:generated|exported|printed)[a-z ]*|备?注|说明|(?:数据|资料)?来源|(?:制表|填表|导出|打印|审核)\p{Han}*) ?[:：])`)
})

func (b *body) startsFooter(r row) bool {
	at := r.firstFilled()
	first := r.cells[at]
	if first[0] >= '0' && first[0] <= '9' && len(r.cells) > 1 || b.width < 2 {
		return false
	}
	if len(first) <= 12 {
		switch strings.TrimRight(strings.ToLower(string(first)), ":：") {
		case "total", "totals", "grand total", "sum", "合计", "合 计", "合　计", "合  计", "总计", "合計", "總計":
			return r.filled() > 1 && !slices.ContainsFunc(r.cells[at+1:], func(text []byte) bool { return !cell.Missing(text) && !isTyped(text) })
		}
	}
	return (r.extent() == at+1 || b.isRemark(r)) && note().Match(first)
}

// isRemark reports whether a row is narrower than the table, and has a label in its first cell.
func (b *body) isRemark(r row) bool {
	first := r.cells[r.firstFilled()]
	return r.filled() < min(b.width, 4) && (bytes.IndexByte(first, ':') > 0 || bytes.Contains(first, []byte("："))) && !isTyped(first)
}
