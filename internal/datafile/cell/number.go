// Package cell reads the values that people type into tables: numbers, dates, booleans and marks for "no value".
//
// Nothing here rounds or guesses. A text that can be read in two ways is read under a Mark or an Order that the caller
// chooses.
package cell

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// A Mark is the character before a fraction.
type Mark byte

// The decimal marks.
const (
	Point Mark = '.'
	Comma Mark = ','
)

// A Number describes what AppendNumber read.
type Number struct {
	Digits   int  // before the mark, without leading zeros
	Fraction bool // it has a decimal mark or an exponent
	Grouped  bool // it has separators between thousands
	Code     bool // it may well be a code: it has leading zeros, or is like +8613800138000 or 12E3
}

// AppendNumber appends text as a JSON number with the same digits. Thousands must be in groups of three.
func AppendNumber(dst, text []byte, mark Mark) (_ []byte, n Number, ok bool) {
	// Most are plain: 123, or 123.45.
	if whole := leadingDigits(text); whole > 0 && text[0] != '0' {
		if whole == len(text) {
			return append(dst, text...), Number{Digits: whole}, true
		} else if fraction := len(text) - whole - 1; mark == Point && text[whole] == '.' && fraction > 0 && leadingDigits(text[whole+1:]) == fraction {
			return append(dst, text...), Number{Digits: whole, Fraction: true}, true
		}
	}
	begin := len(dst)
	text, sign := cutSign(narrow(text))
	if sign == '-' {
		dst = append(dst, '-')
	}
	whole := leadingDigits(text)
	start := len(dst)
	dst, text = append(dst, text[:whole]...), text[whole:]
	for group := firstByte(text); whole >= 1 && whole <= 3 && dst[start] != '0' && isGroup(group, mark) &&
		firstByte(text) == group && leadingDigits(text[1:]) == 3; text = text[4:] {
		dst, n.Grouped = append(dst, text[1:4]...), true
	}
	n.Digits = len(bytes.TrimLeft(dst[start:], "0"))
	n.Code = whole > 1 && dst[start] == '0' || sign == '+' && whole >= 7 && len(text) == 0
	if dst = append(dst[:start], dst[len(dst)-n.Digits:]...); n.Digits == 0 {
		dst = append(dst, '0')
	}
	fraction := 0
	if firstByte(text) == byte(mark) {
		if fraction = leadingDigits(text[1:]); fraction == 0 {
			return dst[:begin], n, false
		}
		dst = append(append(dst, '.'), text[1:1+fraction]...)
		text, n.Fraction = text[1+fraction:], true
	}
	if len(text) > 1 && text[0]|' ' == 'e' {
		digits := text[1:]
		if digits[0] == '+' || digits[0] == '-' {
			digits = digits[1:]
		} else if !n.Fraction {
			n.Code = true
		}
		if size := leadingDigits(digits); size == len(digits) && size >= 1 && (size <= 2 || size == 3 && digits[0] < '3') {
			dst, text, n.Fraction = append(dst, text...), nil, true
		}
	}
	if len(text) > 0 || whole+fraction == 0 {
		return dst[:begin], n, false
	}
	return dst, n, true
}

func isGroup(c byte, mark Mark) bool {
	return c == '\'' || mark == Point && c == ',' || mark == Comma && (c == '.' || c == ' ')
}

// cutSign takes accountants' (1.50) and 1.50- only where a point or a comma shows that they are amounts.
func cutSign(text []byte) (_ []byte, sign byte) {
	if len(text) < 2 {
		return text, 0
	}
	first, last := text[0], text[len(text)-1]
	switch {
	case first == '-' || first == '+':
		return text[1:], first
	case first == '(' && last == ')' && bytes.ContainsAny(text, ".,"):
		return text[1 : len(text)-1], '-'
	case last == '-' && bytes.ContainsAny(text, ".,"):
		return text[:len(text)-1], '-'
	}
	return text, 0
}

// narrow turns full-width forms, the minus sign and typographers' separators into ASCII.
func narrow(text []byte) []byte {
	for _, c := range text {
		if c >= utf8.RuneSelf {
			return bytes.Map(narrowRune, text)
		}
	}
	return text
}

func narrowRune(r rune) rune {
	switch {
	case r >= '！' && r <= '～' && r != '，': // which separates the items of a list
		return r - '！' + '!'
	case r == '−':
		return '-'
	case r == '\u00a0' || r == '\u202f' || r == '\u2009' || r == '’':
		return '\''
	}
	return r
}

func firstByte(text []byte) byte {
	if len(text) == 0 {
		return 0
	}
	return text[0]
}

func leadingDigits(text []byte) int {
	for i, c := range text {
		if c < '0' || c > '9' {
			return i
		}
	}
	return len(text)
}

// Bool reads true or false, in any case.
func Bool(text []byte) (value, ok bool) {
	value = bytes.EqualFold(text, []byte("true"))
	return value, value || bytes.EqualFold(text, []byte("false"))
}

// Missing reports whether text is a usual mark for "no value", or a spreadsheet's error.
func Missing(text []byte) bool {
	if len(text) > 7 {
		return bytes.HasPrefix(text, []byte("0000-00-00")) // MySQL's
	}
	switch strings.ToLower(string(text)) {
	case "", "-", "--", "—", "/", "na", "n/a", "nan", "nat", "null", "none", `\n`, "无",
		"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!":
		return true
	}
	return false
}
