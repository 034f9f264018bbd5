package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sinan-search/sinan/internal/datafile/cell"
)

// A reading counts the strings that are dates in one order of day and month.
type reading struct {
	dates   int
	formats []string
}

var readingOrders = [2]cell.Order{cell.DMY, cell.MDY}

func (s *seen) addDate(text []byte) {
	for i := range s.readings {
		if r := &s.readings[i]; r.dates == s.strings-1 {
			if format, ok := dateFormat(text, readingOrders[i]); ok {
				if r.dates++; format != "" && !slices.Contains(r.formats, format) {
					r.formats = append(r.formats, format)
				}
			}
		}
	}
}

// dateMapping returns nil unless the values are dates, in one order that they or the rules show.
func (s *seen) dateMapping(path string, rules Rules) Mapping {
	var fitting [][]string
	for i, r := range s.readings {
		if r.dates == s.scalars && rules.Order != readingOrders[1-i] {
			fitting = append(fitting, r.formats)
		}
	}
	switch {
	case len(fitting) == 0:
		return nil
	case len(fitting) == 2 && !slices.Equal(fitting[0], fitting[1]):
		if rules.Warn != nil {
			rules.Warn("field [" + path + "] is kept as text, for its dates can be read in two ways; --date-order dmy|mdy settles that")
		}
		return nil
	case len(fitting[0]) == 0:
		return Mapping{"type": "date"}
	}
	return Mapping{"type": "date", "format": "strict_date_optional_time||" + strings.Join(fitting[0], "||")}
}

var numericDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\d{4}([-/年])\d\d?([-/月])\d\d?(日?)|\d\d?([-/.])\d\d?[-/.]\d{4})` +
		`(?:([ T])\d\d?:\d\d(:\d\d(?:[.,]\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?)?$`)
})

// dateFormat returns the Java pattern that reads a date with a whole year, or "" for an ISO one.
func dateFormat(text []byte, order cell.Order) (format string, ok bool) {
	if cell.IsISO(text) {
		return "", true
	}
	m := numericDate().FindStringSubmatch(string(text[:min(len(text), 64)]))
	if m == nil {
		return "", false
	} else if _, ok := cell.AppendDate(nil, text, order, nil); !ok {
		return "", false
	}
	separator, beforeTime, seconds, offset := m[4], m[5], m[6], m[7]
	switch {
	case separator == "":
		format = "yyyy" + m[1] + "M" + m[2] + "d" + m[3]
	case order == cell.DMY:
		format = "d" + separator + "M" + separator + "yyyy"
	default:
		format = "M" + separator + "d" + separator + "yyyy"
	}
	if beforeTime != "" {
		format += strings.Replace(beforeTime, "T", "'T'", 1) + "H:mm" + ":ss"[:min(len(seconds), 3)]
	}
	if len(seconds) > 3 {
		format += seconds[3:4] + strings.Repeat("S", len(seconds)-4)
	}
	return format + map[int]string{1: "XXX", 5: "XX", 6: "XXX"}[len(offset)], true
}
