// Package dates reads, writes and rounds instants as Elasticsearch does.
//
// An instant is milliseconds since 1970 in UTC. A nil *time.Location means UTC everywhere, and errors are apierr errors.
// Start at format.go: pattern.go compiles a pattern to elements, parse.go and print.go run them, and iso.go is the
// short cut for the common case.
package dates

import (
	"slices"
	"strings"
	"time"

	"github.com/sinan-search/sinan/internal/apierr"
)

const maxFormatBytes = 1000

// A Format is a `||` list of built-in formats and Java patterns. It is safe for concurrent use.
type Format struct {
	spec    string
	layouts []layout
}

// A layout is one entry of a Format's list.
type layout struct {
	read, write []element
	iso         bool  // it reads everything that parseISO does, to the same instant
	writesISO   bool  // it writes what appendISO does
	allDigits   bool  // it writes as many digits of a second as the instant has, and at least three
	epoch       int64 // if not zero, the text counts units of so many milliseconds
}

var (
	// Default is strict_date_optional_time||epoch_millis.
	Default = MustParseFormat("strict_date_optional_time||epoch_millis")
	// EpochMillis is epoch_millis.
	EpochMillis = MustParseFormat("epoch_millis")
)

// ParseFormat compiles a format.
func ParseFormat(spec string) (*Format, error) {
	if len(spec) > maxFormatBytes {
		return nil, apierr.IllegalArgument("Invalid format: it is longer than %d bytes", maxFormatBytes)
	}
	f := &Format{spec: spec}
	// A leading 8 once chose Java's syntax over Joda's, and old mappings still have it.
	for name := range strings.SplitSeq(strings.TrimPrefix(spec, "8"), "||") {
		if name = strings.TrimSpace(name); name == "" {
			return nil, apierr.IllegalArgument("Invalid format: [%s]: Cannot have empty element in multi date format pattern", spec)
		}
		l, ok := builtIn(name)
		if !ok {
			elements, err := compile(name, javaSyntax)
			if err != nil {
				return nil, apierr.IllegalArgument("Invalid format: [%s]: %v", spec, err)
			}
			l = layout{read: elements, write: elements}
		}
		l.writesISO = slices.Contains([]string{"date_optional_time", "date_time"}, strings.TrimPrefix(name, "strict_"))
		f.layouts = append(f.layouts, l)
	}
	return f, nil
}

// MustParseFormat is ParseFormat for a format that is known to be sound.
func MustParseFormat(spec string) *Format {
	f, err := ParseFormat(spec)
	if err != nil {
		panic(err)
	}
	return f
}

// String returns the format as it was written.
func (f *Format) String() string { return f.spec }

// Parse reads a date. The zone applies if the text names none.
func (f *Format) Parse(text []byte, zone *time.Location) (int64, error) {
	return f.parse(text, zone, false)
}

// parse reads a date. With roundUp, the parts of the time of day that are left out take their highest values.
func (f *Format) parse(text []byte, zone *time.Location, roundUp bool) (int64, error) {
	for i := range f.layouts {
		if millis, ok := f.layouts[i].parse(text, zone, roundUp); ok {
			return millis, nil
		}
	}
	if len(text) == 0 {
		return 0, apierr.IllegalArgument("cannot parse empty datetime")
	}
	return 0, apierr.IllegalArgument("failed to parse date field [%.200s] with format [%s]", string(text), f.spec)
}

func (l *layout) parse(text []byte, zone *time.Location, roundUp bool) (int64, bool) {
	if l.epoch != 0 {
		return parseEpoch(text, l.epoch, roundUp)
	}
	if l.iso {
		if millis, ok := parseISO(text, zone, roundUp); ok {
			return millis, true
		}
	}
	var r reading
	if rest, ok := r.read(l.read, text); !ok || len(rest) > 0 || len(text) == 0 {
		return 0, false
	}
	return r.instant(zone, roundUp)
}

// Append writes an instant in the first format of the list. The text is not quoted or escaped.
func (f *Format) Append(dst []byte, millis int64, zone *time.Location) []byte {
	l := &f.layouts[0]
	if l.epoch != 0 {
		return appendEpoch(dst, millis, l.epoch)
	}
	if l.writesISO {
		if text, ok := appendISO(dst, millis, zone); ok {
			return text
		}
	}
	c := clockAt(millis, zone)
	return c.write(dst, l.write)
}
