package jsonx

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestErrorsNameThePlace(t *testing.T) {
	for body, want := range map[string]string{
		"{\n  \"size\": }":                  "[2:11] malformed JSON",
		`{"name": "a", "size": "many"}`:     "[page] [size] must be a 32-bit integer, but is [many]",
		`{"name": "a", "size": 3000000000}`: "[page] [size] must be a 32-bit integer",
		`{"name": "a", "exact": 1}`:         "[page] [exact] must be true or false",
		`{"name": "a", "colour": "red"}`:    "[page] unknown field [colour]",
		`{"name": "a", "name": "b"}`:        "Duplicate field 'name'",
		`{"name": ["a"]}`:                   "[page] [name] must be a string, but is an array",
		`{"name": "a", "side": "up"}`:       "[side] does not support [up]: it takes left, right",
		`{"name": null}`:                    "[page] requires [name]",
		`[]`:                                "[page] must be an object, but is an array",
		"{\"name\": \"\xff\"}":              "Invalid UTF-8",

		strings.Repeat("[", 400) + strings.Repeat("]", 400): "nested more than 300 levels",
	} {
		v, err := Parse([]byte(body))
		if err == nil {
			o := NewObject("page", v)
			o.RequiredString("name")
			o.Int("size", 0)
			o.Bool("exact", false)
			o.Choice("side", "", "left", "right")
			err = o.Finish()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", body, err, want)
		}
	}
}

func TestOptionsMayBeStrings(t *testing.T) {
	v, _ := Parse([]byte(`{"size": "5", "exact": "true", "id": "9007199254740993", "name": 1.50}`))
	o := NewObject("page", v)
	if o.Int("size", 0) != 5 || !o.Bool("exact", false) || o.Int64("id", 0) != 9007199254740993 || o.String("name", "") != "1.50" || o.Finish() != nil {
		t.Fatalf("read wrongly: %v", o.Finish())
	}
}

func TestFloatsReadBackAsFloats(t *testing.T) {
	for f, want := range map[float64]string{1: "1.0", 0.25: "0.25", -3e21: "-3E+21", 1e-7: "1E-07", math.Inf(1): `"Infinity"`} {
		if got := string(AppendFloat(nil, f, 64)); got != want {
			t.Errorf("%v is written %s, want %s", f, got, want)
		}
	}
}

func FuzzStringsSurviveWritingAndParsing(f *testing.F) {
	for _, s := range []string{"", "司南", "a\"b\\c\n\t\x00\x1f", "\xff\xe4\xb8", `{"a":[1,"\ud83d"]}`} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if _, err := Parse([]byte(s)); err == nil && !json.Valid([]byte(s)) {
			t.Fatalf("accepted %q", s)
		}
		v, err := Parse(AppendString(nil, s))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := Scalar(v); utf8.ValidString(s) && got != s {
			t.Fatalf("%q came back as %q", s, got)
		}
	})
}
