package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEachFieldGetsTheTypeThatHoldsItsValues(t *testing.T) {
	const keyword, short = `{"type":"keyword"}`, `"fields":{"keyword":{"ignore_above":256,"type":"keyword"}},"type":"text"}`
	for values, want := range map[string]string{
		`1|110101199003071234|null`: `{"type":"long"}`, `1|[2.5]`: `{"type":"double"}`, `true|false`: `{"type":"boolean"}`,
		`110101199003071234|0.5`: keyword, `99999999999999999999`: keyword, `"007"|8`: keyword, `"北京"|"上海"`: keyword,
		`"10.0.0.1"|"::1"`: `{"type":"ip"}`, `{"lat":1,"lon":2.5}`: `{"type":"geo_point"}`,
		`{"lat":100,"lon":2}`:                       `{"properties":{"lat":{"type":"long"},"lon":{"type":"long"}}}`,
		`{"a.b":1}`:                                 `{"properties":{"a":{"properties":{"b":{"type":"long"}}}}}`,
		`"2025-01-02"|"2025-01-02T03:04:05.6Z"`:     `{"type":"date"}`,
		`"2025年1月2日"|"2025/1/2 3:04:05"`:            `{"format":"strict_date_optional_time||yyyy年M月d日||yyyy/M/d H:mm:ss","type":"date"}`,
		`"01/02/2025"|"13/02/2025 3:04"`:            `{"format":"strict_date_optional_time||d/M/yyyy||d/M/yyyy H:mm","type":"date"}`,
		`"01/02/2025"`:                              keyword,
		`"the south-pointing chariot"`:              `{` + short,
		`"司南是中国古代的指南针"`:                             `{"analyzer":"chinese",` + short,
		strings.Repeat(`"Not Found"|`, 40) + `"OK"`: keyword,
	} {
		var in Inference
		for value := range strings.SplitSeq(values, "|") {
			in.Add([]byte(`{"f":` + value + `}`))
		}
		if got, _ := json.Marshal(Properties(in.Mapping(Rules{}))["f"]); string(got) != want {
			t.Errorf("%s: %s, want %s", values, got, want)
		}
	}
}

func TestGuardFindsFractionsInWholeNumbers(t *testing.T) {
	g := NewGuard(FieldsOf(Mapping{"properties": Mapping{"a": Mapping{"properties": Mapping{"n": Mapping{"type": "long"}}}}}))
	for source, fits := range map[string]bool{
		`{"a":{"n":1},"n":1.5}`: true, `{"a":{"n":2.0}}`: true, `{"a":{"n":1e3}}`: true,
		`{"a":{"n" : 1.5}}`: false, `{"a.n":"1.5"}`: false, `{"a":[{"n":[1,2.5]}]}`: false,
	} {
		if fault := g.Check([]byte(source)); (fault == "") != fits {
			t.Errorf("%s: %q", source, fault)
		}
	}
}
