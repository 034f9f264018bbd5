package datafile

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzTagsAgreeWithEncodingXML(f *testing.F) {
	f.Add(`r="A1" x:t='>' t = "s"`, "a &amp; &#20013;\r\n<!-- > --><![CDATA[<&]]><?b >?>")
	f.Add(`ref="'"`, `</v><v>`)
	f.Fuzz(func(t *testing.T, attributes, text string) {
		document := `<?xml version="1.0"?><x:c ` + attributes + `><v>` + text + `</v></x:c>`
		var kind string
		var err error
		tags, opened := newTags(iotest.OneByteReader(strings.NewReader(document))), 0
		for err = tags.next(); err == nil; err = tags.next() {
			if tags.opens {
				opened++
			}
			if opened == 1 && tags.opens {
				kind = string(tags.attribute('t'))
			}
		}
		var want struct {
			Attributes []xml.Attr `xml:",any,attr"`
			Value      string     `xml:"v"`
		}
		// No sheet has a document type or a second root, or control characters written as numbers.
		if opened != 2 || strings.ContainsAny(attributes, "&/\r") || strings.Count(document, "<!") != strings.Count(document, "<!--")+strings.Count(document, openLiteral) ||
			strings.Count(document, "</") != 2 || xml.Unmarshal([]byte(document), &want) != nil || strings.ContainsFunc(want.Value, func(r rune) bool { return r >= 0x80 && r < 0xa0 }) {
			return
		}
		if !errors.Is(err, io.EOF) || string(tags.value) != want.Value {
			t.Fatalf("%q, %v; want %q", tags.value, err, want.Value)
		}
		for _, a := range want.Attributes {
			if a.Name == (xml.Name{Local: "t"}) && strings.Count(attributes, "t") == 1 && !strings.Contains(attributes, `"t`) && !strings.Contains(attributes, `'t`) && a.Value != kind {
				t.Fatalf("t is %q, want %q", kind, a.Value)
			}
		}
	})
}
