package jsonx

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/internal/apierr"
)

// An Object reads the options of one JSON object. Getters return their default after a fault; Finish reports the first.
// Numbers and booleans may be sent as strings, as Elasticsearch allows.
type Object struct {
	// ErrorType is the type of the errors that the Object makes; it starts as parsing_exception.
	ErrorType string

	place   string
	members []member
	fault   string
	err     error
}

type member struct {
	key   string
	value *Value
	read  bool
	like  string // a key that was asked for and is one slip of the hand from this one
}

// NewObject starts reading v, which errors call [place]. A nil v reads as an empty object.
func NewObject(place string, v *Value) *Object {
	o := &Object{ErrorType: "parsing_exception", place: place}
	if v == nil {
		return o
	}
	object, err := v.Object()
	if err != nil {
		o.fault = "must be an object, but is " + Describe(v)
		return o
	}
	o.members = make([]member, 0, object.Len())
	seen := map[string]bool{}
	object.Visit(func(key []byte, value *Value) {
		m := member{key: string(key), value: value}
		if seen[m.key] {
			o.fail("has a Duplicate field '" + m.key + "'")
		}
		seen[m.key] = true
		o.members = append(o.members, m)
	})
	return o
}

// Describe names a value's kind for an error message.
func Describe(v *Value) string {
	if text, ok := Scalar(v); ok {
		return "[" + text[:min(len(text), 100)] + "]"
	}
	if v.Type() == fastjson.TypeNull {
		return "null"
	}
	return "an " + v.Type().String()
}

func (o *Object) fail(fault string) {
	if o.fault == "" && o.err == nil {
		o.fault = fault
	}
}

func (o *Object) mistyped(key, want string, v *Value) {
	o.fail("[" + key + "] must be " + want + ", but is " + Describe(v))
}

// Fail records err, unless it is nil or a fault came before it.
func (o *Object) Fail(err error) {
	if o.fault == "" && o.err == nil {
		o.err = err
	}
}

// Len returns the number of keys.
func (o *Object) Len() int { return len(o.members) }

// Value returns the value of key, or nil if it is absent or null.
func (o *Object) Value(key string) *Value {
	for i := range o.members {
		if m := &o.members[i]; m.key == key {
			if m.read = true; m.value.Type() != fastjson.TypeNull {
				return m.value
			}
		} else if !m.read && OneSlipApart(m.key, key) {
			m.like = key
		}
	}
	return nil
}

// OneSlipApart reports whether one letter added, dropped, changed or swapped with the next makes one word of the other.
func OneSlipApart(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(a) > len(b)+1 || len(a) < 3 {
		return false
	}
	for b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) > len(b) {
		return a[1:] == b
	}
	return len(a) < 2 || a[1:] == b[1:] || a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
}

// Required is Value for a key that must be there. It returns nil after recording the fault.
func (o *Object) Required(key string) *Value {
	v := o.Value(key)
	if v == nil {
		o.fail("requires [" + key + "]")
	}
	return v
}

// Rest yields the keys that have not been read, in the order sent, and marks them read.
func (o *Object) Rest() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		for i := range o.members {
			if m := &o.members[i]; !m.read {
				if m.read = true; !yield(m.key, m.value) {
					return
				}
			}
		}
	}
}

func scalar[T any](o *Object, key, want string, fallback T, convert func(string) (T, bool)) T {
	v := o.Value(key)
	if v == nil {
		return fallback
	}
	if text, ok := Scalar(v); ok {
		if converted, ok := convert(text); ok {
			return converted
		}
	}
	o.mistyped(key, want, v)
	return fallback
}

// String returns the text of a string, number or boolean.
func (o *Object) String(key, fallback string) string {
	return scalar(o, key, "a string", fallback, func(s string) (string, bool) { return s, true })
}

// RequiredString is String for a key that must be there.
func (o *Object) RequiredString(key string) string {
	o.Required(key)
	return o.String(key, "")
}

// Choice returns which of a few words an option is, in any case. The first is the default, and may be empty.
func (o *Object) Choice(key string, words ...string) string {
	text := o.String(key, words[0])
	for _, word := range words {
		if strings.EqualFold(text, word) {
			return word
		}
	}
	err := apierr.IllegalArgument("[%s] does not support [%.100s]: it takes %s", key, text, strings.TrimPrefix(strings.Join(words, ", "), ", "))
	if o.ErrorType == "x_content_parse_exception" { // which only wraps its cause
		err = apierr.BadRequest(o.ErrorType, "%s", err.Reason).CausedBy(err)
	}
	o.Fail(err)
	return words[0]
}

// Strings returns a list of strings, or a lone string as a list of one.
func (o *Object) Strings(key string) []string {
	var list []string
	for _, v := range List(o.Value(key)) {
		text, ok := Scalar(v)
		if !ok {
			o.mistyped(key, "a list of strings", v)
		}
		list = append(list, text)
	}
	return list
}

// Bool returns true or false.
func (o *Object) Bool(key string, fallback bool) bool {
	return scalar(o, key, "true or false", fallback, func(s string) (bool, bool) { return s == "true", s == "true" || s == "false" })
}

// Float returns a finite number.
func (o *Object) Float(key string, fallback float64) float64 {
	return scalar(o, key, "a number", fallback, func(s string) (float64, bool) {
		f, err := strconv.ParseFloat(s, 64)
		return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
	})
}

// Int returns a 32-bit integer, so sums of a few cannot overflow.
func (o *Object) Int(key string, fallback int) int {
	return scalar(o, key, "a 32-bit integer", fallback, func(s string) (int, bool) {
		f, err := strconv.ParseFloat(s, 64)
		return int(f), err == nil && f >= math.MinInt32 && f <= math.MaxInt32
	})
}

// Int64 returns a 64-bit integer with every digit.
func (o *Object) Int64(key string, fallback int64) int64 {
	return scalar(o, key, "an integer", fallback, func(s string) (int64, bool) {
		n, err := strconv.ParseInt(s, 10, 64)
		return n, err == nil
	})
}

// Finish returns the first fault, or else an error that names a key that was never read.
func (o *Object) Finish() error {
	for _, m := range o.members {
		if !m.read && m.like != "" {
			o.fail("unknown field [" + m.key + "] did you mean [" + m.like + "]?")
		} else if !m.read {
			o.fail("unknown field [" + m.key + "]")
		}
	}
	if o.fault != "" {
		return apierr.BadRequest(o.ErrorType, "[%s] %s", o.place, o.fault)
	}
	return o.err
}
