package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"html"
	"io"
	"unicode/utf8"
)

// maxTagBytes bounds a tag with the text before it. A cell has at most 32,767 characters.
const maxTagBytes = 1 << 20

// tags reads the XML of a sheet or its shared strings, and gathers the text of each cell. With encoding/xml, that takes
// several times as long as the server takes to index the rows.
type tags struct {
	scanner *bufio.Scanner
	start   int // of the tag, in the scanner's token
	depth   int

	name, attributes []byte // the name is without its prefix
	opens, closes    bool   // both for <c/>

	value            []byte // of the cell or the string so far
	inText, phonetic bool
}

func newTags(r io.Reader) *tags {
	t := &tags{scanner: bufio.NewScanner(r)}
	t.scanner.Buffer(make([]byte, 64<<10), maxTagBytes)
	t.scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if t.start = bytes.IndexByte(data, '<'); t.start >= 0 {
			if n := tagLength(data[t.start:]); n > 0 {
				return t.start + n, data[:t.start+n], nil
			}
		}
		return 0, nil, nil
	})
	return t
}

const openLiteral, closeLiteral = "<![CDATA[", "]]>"

// tagLength returns 0 if the data ends inside the tag that it starts with.
func tagLength(data []byte) int {
	if len(data) > 1 && (data[1] == '!' || data[1] == '?') {
		for _, marks := range [][2]string{{"<!--", "-->"}, {openLiteral, closeLiteral}, {"<?", "?>"}} {
			if rest, ok := bytes.CutPrefix(data, []byte(marks[0])); ok {
				if _, after, found := bytes.Cut(rest, []byte(marks[1])); found {
					return len(data) - len(after)
				}
				return 0
			}
		}
	}
	var quote byte
	for i, c := range data {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			return i + 1
		}
	}
	return 0
}

// next moves to the next tag of an element, or returns io.EOF.
func (t *tags) next() error {
	for t.scanner.Scan() {
		text, tag := t.scanner.Bytes()[:t.start], t.scanner.Bytes()[t.start:]
		if t.inText {
			if !utf8.Valid(t.scanner.Bytes()) {
				return damaged(errors.New("a cell is not UTF-8 text"))
			}
			t.gather(text, tag)
		}
		if tag[1] != '!' && tag[1] != '?' {
			t.enter(tag[1 : len(tag)-1])
			return nil
		}
	}
	if errors.Is(t.scanner.Err(), bufio.ErrTooLong) || t.scanner.Err() == nil && t.depth != 0 {
		return damaged(errors.New("a tag or a cell does not end"))
	}
	return cmp.Or(t.scanner.Err(), io.EOF)
}

func (t *tags) gather(text, tag []byte) {
	if bytes.IndexByte(text, '&') >= 0 {
		t.value = append(t.value, html.UnescapeString(string(withLineFeeds(text)))...)
	} else {
		t.value = append(t.value, withLineFeeds(text)...)
	}
	if literal, ok := bytes.CutPrefix(tag, []byte(openLiteral)); ok {
		t.value = append(t.value, withLineFeeds(literal[:len(literal)-len(closeLiteral)])...)
	}
}

// withLineFeeds ends lines as XML does.
func withLineFeeds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

func (t *tags) enter(tag []byte) {
	t.opens, t.closes = true, false
	if n := len(tag); n > 0 && tag[0] == '/' {
		tag, t.opens, t.closes, t.depth = tag[1:], false, true, t.depth-1
	} else if n > 0 && tag[n-1] == '/' {
		tag, t.closes = tag[:n-1], true
	} else {
		t.depth++
	}
	from, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			from = end + 1
		}
	}
	t.name, t.attributes, t.inText = tag[from:end], tag[end:], false
	switch string(t.name) {
	case "c", "si", "is":
		if t.opens {
			t.value = t.value[:0]
		}
	case "rPh": // a guide to how the text is spoken
		t.phonetic = !t.closes
	case "t", "v":
		t.inText = !t.closes && !t.phonetic
	}
}

// attribute returns the value of an attribute whose name is one letter, as those of rows and cells are.
func (t *tags) attribute(name byte) []byte {
	for rest, last := t.attributes, 0; ; {
		at := 0
		for ; at < len(rest) && rest[at] != '"' && rest[at] != '\''; at++ {
			if rest[at] > ' ' && rest[at] != '=' {
				last = at
			}
		}
		if at == len(rest) {
			return nil
		}
		value, after, _ := bytes.Cut(rest[at+1:], rest[at:at+1])
		if last > 0 && rest[last] == name && rest[last-1] <= ' ' {
			return value
		}
		rest, last = after, 0
	}
}
