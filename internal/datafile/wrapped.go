package datafile

import "bytes"

// Programs that write CSV for Excel wrap a value to save its digits: ="007", '007, a tab beside it, or, in WeChat Pay's
// bills, a backquote before every cell.

// cutWrapper returns a cell's value, and whether it was wrapped.
func cutWrapper(text []byte) ([]byte, bool) {
	switch last := len(text) - 1; {
	case last < 0:
	case text[0] == '=' && last > 1 && text[1] == '"' && bytes.IndexByte(text[2:], '"') == last-2:
		return text[2:last], true
	case text[0] == '`' && bytes.IndexByte(text[1:], '`') < 0:
		return text[1:], true
	case text[0] == '\'' && last > 2 && len(bytes.TrimLeft(text[1:], "0123456789Xx")) == 0:
		return text[1:], true
	case text[0] == '\t' || text[last] == '\t':
		return bytes.Trim(text, "\t"), true
	}
	return text, false
}

// isWrapped reports whether a column has a wrapped number or date, or is in a table whose every cell is wrapped.
func isWrapped(rows []row, column int) bool {
	for _, r := range rows {
		if text, wrapped := cutWrapper(r.cell(column)); wrapped && (isTyped(text) || len(r.cells) > 1 && r.allWrapped()) {
			return true
		}
	}
	return false
}

func (r row) allWrapped() bool {
	for _, text := range r.cells {
		if _, wrapped := cutWrapper(text); !wrapped {
			return false
		}
	}
	return true
}

func (c *column) unwrap(text []byte) []byte {
	if c.wrapped {
		text, _ = cutWrapper(text)
	}
	return text
}
