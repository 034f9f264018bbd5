package cell

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// An Order is how a date that does not start with a four-digit year is laid out.
type Order string

// The orders. Under None, only a date that needs no order is read.
const (
	None Order = ""
	DMY  Order = "dmy"
	MDY  Order = "mdy"
	YMD  Order = "ymd"
)

// Orders lists the orders that a user can choose.
var Orders = []Order{DMY, MDY, YMD}

// AppendDate appends a date, or a date and a time, in ISO 8601 form. An offset is kept. A time without one gets that of
// zone, unless zone is nil.
func AppendDate(dst, text []byte, order Order, zone *time.Location) (_ []byte, ok bool) {
	if IsISO(text) && (len(text) == dateLength || text[len(text)-1] == 'Z') {
		return append(dst, text...), true
	}
	if len(text) < 6 || len(text) > 64 {
		return dst, false
	}
	s := string(narrow(text))
	if strings.ContainsAny(s, "年'") {
		s = wordsToMarks().Replace(s)
	}
	year, month, day, rest, ok := cutDay(s, order)
	if !ok || !exists(year, month, day) {
		return dst, false
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if rest == "" {
		return date.AppendFormat(dst, time.DateOnly), true
	}
	c, ok := parseClock(rest)
	if !ok {
		return dst, false
	}
	if c.offset == "" && zone != nil {
		c.offset = time.Date(year, time.Month(month), day, 0, 0, c.seconds, 0, zone).Format("Z07:00")
	}
	dst = date.Add(time.Duration(c.seconds)*time.Second).AppendFormat(dst, "2006-01-02T15:04:05")
	if c.fraction != "" {
		dst = append(append(dst, '.'), c.fraction...)
	}
	return append(dst, c.offset...), true
}

const dateLength = len(time.DateOnly)

var wordsToMarks = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(" 年 ", "-", " 月 ", "-", " 日", " ", "年", "-", "月", "-", "日", " ", "号", " ",
		"时", ":", "点", ":", "分", ":", "秒", "", "'", " ")
})

func exists(year, month, day int) bool {
	return year >= 1 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || day <= time.Date(year, time.Month(month)+1, 0, 0, 0, 0, 0, time.UTC).Day())
}

// IsISO reports whether text is 2006-01-02, or that with T15:04:05, perhaps a fraction and perhaps Z or an offset.
func IsISO(text []byte) bool {
	if len(text) < dateLength || text[4] != '-' || text[7] != '-' ||
		!exists(100*pair(text, 0, 99)+pair(text, 2, 99), pair(text, 5, 12), pair(text, 8, 31)) {
		return false
	}
	if text = text[dateLength:]; len(text) == 0 {
		return true
	}
	if len(text) < 9 || text[0] != 'T' || text[3] != ':' || text[6] != ':' || pair(text, 1, 23)|pair(text, 4, 59)|pair(text, 7, 59) < 0 {
		return false
	}
	if text = text[9:]; firstByte(text) == '.' {
		n := leadingDigits(text[1:])
		if text = text[1+n:]; n < 1 || n > 9 {
			return false
		}
	}
	return len(text) == 0 || string(text) == "Z" ||
		len(text) == 6 && (text[0] == '+' || text[0] == '-') && text[3] == ':' && pair(text, 1, 17)|pair(text, 4, 59) >= 0
}

// pair reads two digits at a place. If they are none, or over a limit, it returns less than any year can make up for.
func pair(text []byte, at, limit int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if n := int(tens)*10 + int(ones); ones <= 9 && n <= limit {
		return n
	}
	return -10_000
}

func value(digits string) (n int) {
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && s[n] >= '0' && s[n] <= '9' {
		n++
	}
	return s[:n], s[n:]
}

// cutDay reads three numbers with one separator, or a date with a month's name.
func cutDay(s string, order Order) (year, month, day int, rest string, ok bool) {
	a, rest := cutDigits(s)
	if a == "" || len(rest) < 2 || !strings.Contains("-/.", rest[:1]) || rest[1] > '9' || rest[1] < '0' {
		return cutNamedDay(s)
	}
	separator := rest[:1]
	b, rest := cutDigits(rest[1:])
	rest, ok = strings.CutPrefix(rest, separator)
	c, rest := cutDigits(rest)
	switch {
	case !ok || len(b) > 2:
		return 0, 0, 0, "", false
	case len(a) == 4 || order == YMD:
	case order == DMY:
		a, c = c, a
	case order == MDY:
		a, b, c = c, a, b
	default:
		return 0, 0, 0, "", false
	}
	// 1.2.10 is a version
	return fullYear(a), value(b), value(c), strings.TrimSpace(rest),
		len(c) <= 2 && (len(a) == 4 || len(a) == 2 && (separator != "." || len(b)+len(c) == 4))
}

// fullYear reads two digits as Excel does.
func fullYear(digits string) int {
	switch year := value(digits); {
	case len(digits) > 2:
		return year
	case year < 30:
		return 2000 + year
	default:
		return 1900 + year
	}
}

var namedDay = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?` +
		`(?:(\d\d?)(?:st|nd|rd|th|\.)?[ /-]([a-z]{3,9})\.?|([a-z]{3,9})\.?[ /-](\d\d?)(?:st|nd|rd|th)?),?[ /-](\d{4}|\d\d)(?:$|,? |:(?:\b))(.*)`)
})

func cutNamedDay(s string) (year, month, day int, rest string, ok bool) {
	m := namedDay().FindStringSubmatch(s)
	if m == nil {
		return 0, 0, 0, "", false
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(m[2]+m[3])) {
			return fullYear(m[5]), int(month), value(m[1] + m[4]), m[6], true
		}
	}
	return 0, 0, 0, "", false
}

type clock struct {
	seconds          int
	fraction, offset string
}

func parseClock(s string) (c clock, ok bool) {
	s = strings.TrimLeft(s, "T, ")
	half := ""
	for _, word := range [][2]string{{"上午", "AM"}, {"下午", "PM"}} {
		if rest, found := strings.CutPrefix(s, word[0]); found {
			s, half = strings.TrimSpace(rest), word[1]
		}
	}
	var parts [3]int
	for i := range parts {
		digits, rest := cutDigits(s)
		if len(digits) > 2 || digits == "" && i < 2 {
			return c, false
		}
		parts[i] = value(digits)
		if s, ok = strings.CutPrefix(rest, ":"); !ok && i == 0 {
			return c, false
		} else if i == 2 && len(s) > 1 && (s[0] == '.' || s[0] == ',') {
			c.fraction, s = cutDigits(s[1:])
		}
	}
	if s = strings.ToUpper(strings.TrimSpace(s)); strings.HasPrefix(s, "AM") || strings.HasPrefix(s, "PM") {
		half, s = s[:2], strings.TrimSpace(s[2:])
	}
	if half == "PM" && parts[0] < 12 || half == "AM" && parts[0] == 12 {
		parts[0] = (parts[0] + 12) % 24
	}
	c.seconds = parts[0]*3600 + parts[1]*60 + parts[2]
	c.offset, ok = parseOffset(s)
	return c, ok && parts[0] < 24 && parts[1] < 60 && parts[2] < 60 && len(c.fraction) <= 9
}

func parseOffset(s string) (offset string, ok bool) {
	if s == "" {
		return "", true
	}
	if s = strings.TrimPrefix(strings.TrimPrefix(s, "UTC"), "GMT"); s == "" || s == "Z" {
		return "Z", true
	}
	digits := []byte(strings.Replace(s[1:], ":", "", 1))
	if len(digits)%2 == 1 {
		digits = append([]byte{'0'}, digits...)
	}
	if len(digits) == 2 {
		digits = append(digits, "00"...)
	}
	if _, err := strconv.ParseUint(string(digits), 10, 16); err != nil || len(digits) != 4 || s[0] != '+' && s[0] != '-' {
		return "", false
	}
	if bytes.Equal(digits, []byte("0000")) {
		return "Z", true
	}
	return s[:1] + string(digits[:2]) + ":" + string(digits[2:]), pair(digits, 0, 17) >= 0 && digits[2] < '6'
}
