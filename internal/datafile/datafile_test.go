package datafile

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/sinan-search/sinan/internal/jsonx"
)

// read returns a file's documents and rejects as lines, or its error.
func read(t testing.TB, name, content string, o Options) string {
	c, err := Convert(t.Context(), name, []byte(content), -1, o)
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, d := range c.Documents {
		lines = append(lines, strings.TrimSpace(d.ID+" "+d.Routing+" "+d.Source))
	}
	for _, d := range c.Rejected {
		lines = append(lines, fmt.Sprintf("%d: %s", d.Line, d.Reason))
	}
	return strings.Join(lines, "\n")
}

func encoded(e encoding.Encoding, text string) string {
	out, _ := e.NewEncoder().String(text)
	return out
}

func packed[W io.WriteCloser](text string, writer func(io.Writer) W) string {
	var out bytes.Buffer
	w := writer(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

// workbookOf makes an xlsx file. Style 1 is a date, 2 is 00000 and 3 a date with a time.
func workbookOf(properties string, sheets ...string) string {
	const kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	parts := map[string]string{
		"xl/strings.xml": `<sst><si><r><t>北</t></r><r><t>京</t></r><rPh><t>bei</t></rPh></si></sst>`,
		"xl/styles.xml": `<s><numFmts><numFmt numFmtId="164" formatCode="00000"/><numFmt numFmtId="165" formatCode="yyyy&quot;年&quot;m h:mm"/></numFmts>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></s>`,
	}
	entries, links := "", `<Relationship Type="`+kind+`/sharedStrings" Target="strings.xml"/><Relationship Type="`+kind+`/styles" Target="/xl/styles.xml"/>`
	for i, rows := range sheets {
		entries += fmt.Sprintf(`<sheet name="S%d" r:id="r%[1]d"/>`, i)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="%s/worksheet" Target="%[1]d.xml"/>`, i, kind)
		parts[fmt.Sprintf("xl/%d.xml", i)] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
	}
	parts["xl/workbook.xml"] = `<workbook xmlns:r="` + kind + `">` + properties + `<sheets>` + entries + `</sheets></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range parts {
		w, _ := archive.Create(name)
		_, _ = io.WriteString(w, text)
	}
	_ = archive.Close()
	return out.String()
}

func textCells(texts ...string) string {
	return `<c t="inlineStr"><is><t>` + strings.Join(texts, `</t></is></c><c t="inlineStr"><is><t>`) + `</t></is></c>`
}

func parquetOf[T any](rows ...T) string {
	var out bytes.Buffer
	_ = parquet.Write(&out, rows, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1))
	return out.String()
}

const (
	clean  = "city,zip,day,price\n北京,01234,2025-01-02,1234.5\nParis,75001,2025-01-31,-0.25\n"
	first  = `{"city":"北京","zip":"01234","day":"2025-01-02","price":1234.5}`
	second = `{"city":"Paris","zip":"75001","day":"2025-01-31","price":-0.25}`
)

type form struct {
	name, content string
	options       Options
}

func forms() []form {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	sheet := func(day int) string {
		return `<row>` + textCells("Sales") + `</row><row r="3">` + textCells("city", "zip", "day", "price") + `</row>` +
			fmt.Sprintf(`<row><c t="s"><v>0</v></c><c s="2"><v>1234</v></c><c s="1"><v>%d</v></c><c><v>1234.5</v></c></row>`, day) +
			`<row>` + textCells("Paris", "75001", "2025/1/31") + `<c r="D5"><f>1-1.25</f><v>-2.5E-1</v></c></row>`
	}
	type record struct {
		City  string  `parquet:"city"`
		Zip   string  `parquet:"zip"`
		Day   int32   `parquet:"day,date"`
		Price float64 `parquet:"price"`
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte("["+first+","+second+"]"), "", "  ")
	return []form{
		{name: "clean.csv", content: clean},
		{name: "no name", content: clean},
		{name: "mark.CSV", content: "\uFEFF" + clean},
		{name: "crlf.csv", content: with("\n", "\r\n")},
		{name: "cr.csv", content: with("\n", "\r")},
		{name: "tabs.tsv", content: with(",", "\t")},
		{name: "bars.txt", content: with(",", "|")},
		{name: "german.csv", content: with(",", ";", "1234.5", "1.234,5", ".", ",", "2025-01-02", "02.01.2025", "2025-01-31", "31.01.2025")},
		{name: "american.csv", content: with("1234.5", `"1,234.5"`, "2025-01-02", "1/2/2025", "2025-01-31", "1/31/2025")},
		{name: "chinese dates.csv", content: with("2025-01-02", "2025年1月2日", "2025-01-31", "2025/1/31")},
		{name: "padded.csv", content: with(",", " , ", "Paris", ` "Paris"`)},
		{name: "blank rows.csv", content: "\n" + with("\n", ",\n\n,,,,\n  \n")},
		{name: "title.csv", content: "Sales in 2025\nExported:,2025-02-01\n\n" + clean},
		{name: "title and total.csv", content: "Sales,,,\nPlace,,Deal,\n" + clean + "合计,,,1234.25\n"},
		{name: "notes.csv", content: clean + "合 计,,,1234.25\n制表人：王五,,审核：赵六,\n"},
		{name: "bill.csv", content: "账单\n" + clean + "------\n共2笔记录\n已收入:0笔,0.00元\n"},
		{name: "sqlcmd.csv", content: with("price\n", "price\n----,---,-,-----\n") + "\n(2 rows affected)\n"},
		{name: "dos.csv", content: clean + "\x1a"},
		{name: "formulas.csv", content: with("01234", `="01234"`, "75001", `"=""75001"""`)},
		{name: "guarded.csv", content: with("01234", "'01234", "2025-01-02", "\"\t2025-01-02\"")},
		{name: "backquotes.csv", content: "city,zip,day,price\n`北京,`01234,`2025-01-02,`1234.5\n`Paris,`75001,`2025-01-31,`-0.25\n"},
		{name: "hint.csv", content: "sep=;\r\n" + with(",", ";")},
		{name: "joined.csv", content: with("Paris", "\uFEFFcity,zip,day,price\nParis")},
		{name: "utf-16.txt", content: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), with(",", "\t"))},
		{"gb.csv", encoded(simplifiedchinese.GB18030, clean), Options{Encoding: "GB18030"}},
		{"big5.csv", encoded(traditionalchinese.Big5, clean), Options{Encoding: "big5"}},
		{name: "a.csv.gz", content: packed(clean, gzip.NewWriter)},
		{name: "a.ndjson.zst", content: packed(first+"\n"+second, func(w io.Writer) *zstd.Encoder { e, _ := zstd.NewWriter(w); return e })},
		{name: "lines.json", content: "\uFEFF" + first + "\r\n\r\n" + second + "\r\n"},
		{name: "array", content: "[" + first + "," + second + "]"},
		{name: "indented.json", content: indented.String()},
		{name: "objects.json", content: strings.Trim(strings.Replace(indented.String(), "},", "}", 1), "[]")},
		{name: "bulk.json", content: `{"index":{}}` + "\n" + first + "\n" + `{ "create" : {"_index":"a"} }` + "\n" + second + "\n"},
		{name: "dump.json", content: `{"_index":"a","_source":` + first + "}\n" + `{"_score":1,"_source":` + second + "}\n"},
		{name: "a.xlsx", content: workbookOf("", sheet(45659), "")},
		{name: "1904.xlsx", content: workbookOf(`<workbookPr date1904="1"/>`, "<row>"+textCells("Notes")+"</row>", sheet(45659-1462))},
		{"sheets.xlsx", workbookOf("", sheet(1), sheet(45659)), Options{Sheet: "S1"}},
		{name: "a.parquet", content: parquetOf(record{"北京", "01234", 20090, 1234.5}, record{"Paris", "75001", 20119, -0.25})},
	}
}

func TestEveryFormGivesTheSameDocuments(t *testing.T) {
	for _, f := range forms() {
		if got := read(t, f.name, f.content, f.options); got != first+"\n"+second {
			t.Errorf("%s:\n%s", f.name, got)
		}
	}
}

func TestValuesAndFaults(t *testing.T) {
	type nested struct {
		Tags   []string         `parquet:"tags,list"`
		Grid   [][]int32        `parquet:"grid,list"`
		Labels map[string]int64 `parquet:"labels"`
		Note   *string          `parquet:"note,optional"`
		Cost   int64            `parquet:"cost,decimal(2:18)"`
		At     time.Time        `parquet:"at,timestamp(microsecond)"`
		Big    uint64           `parquet:"big"`
	}
	at := time.Date(2025, 1, 2, 3, 4, 5, 6000, time.UTC)
	gzipped := packed(clean, gzip.NewWriter)
	table := "<row>" + textCells("a", "b") + `</row><row><c s="3"><v>45659.75</v></c><c t="b"><v>1</v></c></row>`
	for _, c := range []struct {
		form
		want string
	}{
		{form{name: "a.csv", content: "id,tel,n\n110101199003071234,+8613800138000,N/A\n110101199003071235,+8613800138001,7\n"},
			`{"id":"110101199003071234","tel":"+8613800138000"}` + "\n" + `{"id":"110101199003071235","tel":"+8613800138001","n":7}`},
		{form{name: "a.csv", content: "a,b\r\n\"x\r\n\"\"y\"\"\",NA\r\n5\" disk,\"so\" he said\r\n"},
			`{"a":"x\u000d\n\"y\"","b":"NA"}` + "\n" + `{"a":"5\" disk","b":"\"so\" he said"}`},
		{form{name: "a.csv", content: " a ,a,,a_2,No.,_index\n1,2,3,4,5,6\n"}, `{"a":1,"a_3":2,"column_3":3,"a_2":4,"No":5,"index":6}`},
		{form{name: "a.csv", content: "a,b\nx,1\nx,y,2\n\"z,3\n"}, `{"a":"x","b":1}` + "\n3: the row has 3 cells, and the header 2; " +
			"a cell that holds the delimiter needs quotes\n4: a quote opens a cell and never closes"},
		{form{name: "a.csv", content: "a,n\nx,\"1,500\"\ny,\"(1,200)\"\n"}, `{"a":"x","n":1500}` + "\n" + `{"a":"y","n":-1200}`},
		{form{name: "a.csv", content: "a,n\nTotal,1\nNote: x,\n`b,2\nlast,\n"},
			`{"a":"Total","n":1}` + "\n" + `{"a":"Note: x"}` + "\n{\"a\":\"`b\",\"n\":2}\n" + `{"a":"last"}`},
		{form{name: "a.tsv", content: "a\tday\n\\N\t2025-01-02\nx\t0000-00-00\n"}, `{"day":"2025-01-02"}` + "\n" + `{"a":"x"}`},
		{form{name: "a.csv", content: "name\nSmith, John\nLee\n"}, "error: line 1 can be a title, or the header of one column; say which with --header 1|2"},
		{form{name: "a.xls", content: "<html><table>"}, "error: this is a web page or XML; open it in a spreadsheet, and save it as .xlsx or CSV"},
		{form{name: "a.csv", content: "price\n1,5\n"}, "2: the row has 2 cells, and the header 1; a cell that holds the delimiter needs quotes"},
		{form{name: "a.csv", content: "a,day\nx,01/02/2025\n"}, "error: column [day]: [01/02/2025] can be more than one date; say which with --date-order dmy|mdy"},
		{form{"a.csv", "a,day\nx,01/02/2025\n", Options{DateOrder: "dmy"}}, `{"a":"x","day":"2025-02-01"}`},
		{form{name: "a.csv", content: "from,to\n01/02/2025,13/02/2025\n"}, `{"from":"2025-02-01","to":"2025-02-13"}`},
		{form{name: "a.csv", content: "a;n\nx;1.234\n"}, "error: column [n]: [1.234] can have a decimal mark or a thousands separator; say which with --decimal point|comma"},
		{form{"a.csv", "a;n\nx;1.234\n", Options{Decimal: "comma"}}, `{"a":"x","n":1234}`},
		{form{"a.csv", "v,ip\n1.10,192.168.100.200\n", Options{Text: []string{"v"}}}, `{"v":"1.10","ip":"192.168.100.200"}`},
		{form{name: "a.csv", content: "x,1\ny,2\n"}, "error: line 1 holds values, and can be the header or the first record; say which with --header 1|none"},
		{form{"a.csv", "x,1\n", Options{Header: "none"}}, `{"column_1":"x","column_2":1}`},
		{form{name: "a.csv", content: encoded(simplifiedchinese.GB18030, clean)}, "error: line 2 is not UTF-8 text, so the file has another encoding; " +
			"say which with --encoding gb18030|big5|shift_jis|euc-kr|windows-1252|utf-16le"},
		{form{name: "a.csv.gz", content: gzipped[:len(gzipped)-12]}, "error: the file is damaged or cut short: unexpected EOF"},
		{form{name: "a.json", content: `[{"a":1},`}, "error: the file is damaged or cut short: its array has no closing bracket"},
		{form{name: "a.json", content: "{\"a\":1\n{\"a\":2}\n7\n"}, `{"a":2}` + "\n1: unexpected end of JSON input\n3: this is not a JSON object"},
		{form{name: "a.json", content: `{"_source":{}}` + "\n" + `{"_source":{}}{"_source":{}}` + "\n" + `{"_id":"1","_source":{"a":1}`},
			"{}\n2: this is not one JSON object\n3: this is not one JSON object"},
		{form{name: "a.json", content: `{"_id":{"$oid":"5f"},"a":1}`}, `5f  {"a":1}`},
		{form{name: "a.json", content: `{"index":{"_id":7,"routing":"r"}}` + "\n" + `{"a":1}`}, `7 r {"a":1}`},
		{form{name: "app", content: "[2025-01-02 03:04:05,123] up, at last\r\n\n[2025-01-02 03:04:06,000] \"down\", again\n"},
			`{"message":"[2025-01-02 03:04:05,123] up, at last"}` + "\n" + `{"message":"[2025-01-02 03:04:06,000] \"down\", again"}`},
		{form{name: "a.xlsx", content: workbookOf("", table)}, `{"a":"2025-01-02T18:00:00","b":true}`},
		{form{name: "a.xlsx", content: workbookOf("", table, table)}, "error: the workbook has more than one sheet with a table; say which with --sheet S0|S1"},
		{form{name: "a.parquet", content: parquetOf(nested{[]string{"a", "b"}, [][]int32{{1, 2}, {}, {3}}, map[string]int64{"k": 1}, nil, -105, at, 1 << 63})},
			`{"tags":["a","b"],"grid":[[1,2],[],[3]],"labels":{"k":1},"cost":-1.05,"at":"2025-01-02T03:04:05.000006Z","big":9223372036854775808}`},
	} {
		if got := read(t, c.name, c.content, c.options); got != c.want {
			t.Errorf("%.80q:\n got %s\nwant %s", c.content, got, c.want)
		}
	}
}

func TestDoubtsAreTold(t *testing.T) {
	for content, want := range map[string]string{
		`{"hits":{"hits":[{"a":1},{"a":2}]}}`: `jq -c '."hits"."hits"[]'`,
		`{"day":"01/02/2025"}`:                "field [day] is kept as text",
		"name,id\na,1.10101E+17\n":            "a spreadsheet has cut its last digits",
	} {
		if c, err := Convert(t.Context(), "", []byte(content), -1, Options{}); err != nil || len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], want) {
			t.Errorf("%s: %v, %v", content, c, err)
		}
	}
}

func TestWhatComesAfterTheSample(t *testing.T) {
	t.Parallel()
	const n = sampleRecords + 100
	got := read(t, "a.csv", "n,day\n"+strings.Repeat("1,01/02/2025\n", n)+"2.0,13/02/2025\n1.5,\n007,\n", Options{})
	want := fmt.Sprintf(`{"n":1,"day":"2025-02-01"}`+"\n"+`{"n":2,"day":"2025-02-13"}`+"\n%d: column [n]: [1.5] is not a whole number\n"+
		"%d: column [n]: [007] is not a plain number; --text keeps a column as it is written", n+3, n+4)
	if !strings.HasSuffix(got, want) {
		t.Error(got[max(len(got)-400, 0):])
	}
	if got = read(t, "a.json", strings.Repeat(`{"n":1}`+"\n", n)+`{"n":1.5}`, Options{}); !strings.HasSuffix(got, "field [n]: [1.5] is not a whole number") {
		t.Error(got[max(len(got)-400, 0):])
	}
}

func TestExportedTextComesBackAndIsNoFormula(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("'=+-@\t\r\n ,;\"[]1a中\\N"))).Draw(r, "text")
		value := jsonx.AppendString(nil, text)
		line := string(AppendCell([]byte("1,"), value)) + `,"[1,2]"`
		if cells, err := csv.NewReader(strings.NewReader(line)).Read(); err != nil || strings.IndexAny(cells[1], "=+-@\t\r") == 0 {
			r.Fatalf("%q: %v", cells, err)
		}
		if got, want := read(t, "a.csv", "_id,a.b,c\r\n"+line, Options{Text: []string{"a.b"}}), `1  {"a":{"b":`+string(value)+`},"c":[1,2]}`; got != want {
			r.Fatalf("%s, want %s", got, want)
		}
	})
}

func TestSplitterAgreesWithEncodingCSV(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a,\"\n"))), 2, 5).Draw(r, "cells")
		var line bytes.Buffer
		_ = csv.NewWriter(&line).WriteAll([][]string{want, {"next"}})
		s := splitter{delimiter: ',', lineEnd: '\n'}
		for end := 0; s.cut(line.Bytes()[:end], false) == 0; { // however the input arrives
			end++
		}
		if !slices.EqualFunc(s.cells, want, func(a []byte, b string) bool { return string(a) == b }) {
			r.Fatalf("%q", s.cells)
		}
	})
}

func FuzzAnyFileGivesJSONOrAnError(f *testing.F) {
	for _, form := range forms() {
		f.Add(form.name, []byte(form.content))
	}
	f.Fuzz(func(t *testing.T, name string, content []byte) {
		c, err := Convert(t.Context(), name, content, 1000, Options{MaxBytes: 1 << 20})
		if err != nil {
			return
		}
		for _, d := range c.Documents {
			if !json.Valid([]byte(d.Source)) || strings.Contains(d.Source, "\n") {
				t.Fatalf("%q", d.Source)
			}
		}
		for _, d := range c.Rejected {
			if (c.Format == "csv" || c.Format == "tsv") && !json.Valid([]byte(d.Source)) {
				t.Fatalf("%q", d.Source)
			}
		}
	})
}

func TestDamagedParquetTakesLittleMemory(t *testing.T) {
	whole := parquetOf(struct{ City, Zip string }{"北京", "01234"})
	var before, after runtime.MemStats
	for at := 4; at < len(whole); at++ {
		for _, huge := range []string{"\xfe\xff\xff\xff\x03", "\xfc\xff\xff\xff\x7f"} { // a number, and the length of a list
			content := []byte(whole)
			copy(content[at:len(content)-1], huge)
			runtime.ReadMemStats(&before)
			got := read(t, "a.parquet", string(content), Options{MaxBytes: 1 << 20})
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 50<<20 {
				t.Fatalf("%q at %d takes %d MB: %s", huge, at, (after.TotalAlloc-before.TotalAlloc)>>20, got)
			}
		}
	}
}

// The file is pyarrow's, with a column of the null type and a timestamp as Spark writes it.
func TestParquetFromAnotherWriter(t *testing.T) {
	content, _ := os.ReadFile("testdata/arrow.parquet")
	if got := read(t, "", string(content), Options{}); got != `{"at":"2025-01-02T03:04:05Z","items":[{"a":1,"b":["x"]},null]}`+"\n"+`{"items":[]}` {
		t.Error(got)
	}
}
