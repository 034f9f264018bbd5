package aggs

import (
	"strconv"
	"strings"
	"time"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	registerBuckets("date_histogram", func(r *Request, n *node, o *jsonx.Object) kind {
		source := r.parseSource(n.typ, o, needsNumbers|needsDates|needsZone)
		return parseIntervals(n, o, source, parseDateRuler(o, source.zone))
	})
}

// A dateRuler cuts time into fixed or calendar intervals.
type dateRuler struct{ dates.Rounding }

func parseDateRuler(o *jsonx.Object, zone *time.Location) dateRuler {
	r := dateRuler{dates.Rounding{Zone: zone, Offset: parseOffset(o)}}
	calendar, fixed := o.String("calendar_interval", ""), o.String("fixed_interval", "")
	// OpenSearch still takes this older option, which means either.
	either := o.String("interval", "")
	if either != "" && calendar+fixed != "" {
		badOption(o, "Cannot use [interval] with [fixed_interval] or [calendar_interval] configuration options.")
	} else if _, isUnit := dates.ParseUnit(either); isUnit {
		calendar = either
	} else if either != "" {
		fixed = withUnit(either)
	}
	switch {
	case calendar != "" && fixed != "":
		badOption(o, "Cannot use [fixed_interval] with [calendar_interval] configuration option.")
	case calendar != "":
		var known bool
		if r.Unit, known = dates.ParseUnit(calendar); !known {
			badOption(o, "The supplied interval [%.100s] could not be parsed as a calendar interval.", calendar)
		}
	case fixed != "":
		length, err := dates.ParseDuration("date_histogram.fixedInterval", fixed)
		o.Fail(err)
		if r.Interval = length.Milliseconds(); r.Interval <= 0 {
			badOption(o, "Zero or negative time interval not supported in [fixed_interval]")
		}
	default:
		badOption(o, "Required one of fields [calendar_interval, fixed_interval], but none were specified.")
	}
	return r
}

// withUnit takes a bare number for milliseconds.
func withUnit(length string) string {
	if _, err := strconv.ParseInt(length, 10, 64); err == nil {
		return length + "ms"
	}
	return length
}

// parseOffset reads milliseconds, or a signed length of time such as +6h.
func parseOffset(o *jsonx.Object) int64 {
	text, negative := strings.CutPrefix(strings.TrimPrefix(withUnit(o.String("offset", "0")), "+"), "-")
	length, err := dates.ParseDuration("date_histogram.offset", text)
	if o.Fail(err); negative {
		return -length.Milliseconds()
	}
	return length.Milliseconds()
}

// maxInstant, about 146 million years, keeps a number that is read as a date from overflowing as it is rounded.
const maxInstant = 1 << 62

func instant(millis int64) int64 { return min(max(millis, -maxInstant), maxInstant) }

// Round never decreases, as bins require. Where the clocks go back over midnight, a day that has begun goes on.
func (r dateRuler) Round(millis int64) int64 {
	start := r.Rounding.Round(millis)
	if r.Unit >= dates.Day {
		if next := r.Next(start); next <= millis {
			return next
		}
	}
	return start
}

func (r dateRuler) bins(v *values, docs int) (*bins, func(int64) key) {
	if field := v.field; field.Floating() {
		return &bins{of: func(n int64) int64 { return r.Round(instant(truncate(field.Float(n)))) }}, integer
	}
	if v.lo == instant(v.lo) && v.hi == instant(v.hi) {
		if width, origin, even := r.Even(); even {
			origin = floorMod(origin, width)
			return evenBins(width, origin), func(bin int64) key { return integer(bin*width + origin) }
		}
		if starts := r.starts(v.lo, v.hi, min(16+docs/2, 4*MaxBuckets)); starts != nil {
			return edgeBins(starts[1:]), func(bin int64) key { return integer(starts[bin]) }
		}
	}
	return &bins{of: func(n int64) int64 { return r.Round(instant(n)) }}, integer
}

// starts lists the intervals that cover lo to hi, or returns nil if there are more than limit.
func (r dateRuler) starts(lo, hi int64, limit int) []int64 {
	starts := []int64{r.Round(lo)}
	for next := r.Next(starts[0]); next <= hi; next = r.Next(next) {
		// The average length so far shows early that the end is out of reach.
		if len(starts) >= limit || len(starts) == 8 && (hi-next)/((next-starts[0])/8) > int64(limit) {
			return nil
		}
		starts = append(starts, next)
	}
	if starts[len(starts)-1] != r.Round(hi) { // the calendar has ended
		return nil
	}
	return starts
}

func (r dateRuler) next(k key) key { return integer(r.Next(k.Num)) }

// bound rounds without the offset, as Elasticsearch does.
func (r dateRuler) bound(b *bound, source *boundSource, c *Collector) (float64, error) {
	var millis int64
	if b.number {
		f, err := parseFloat(b.text)
		if err != nil {
			return 0, err
		}
		millis = truncate(f)
	} else {
		var err error
		if millis, err = source.parseDate(b.text, c.Now); err != nil {
			return 0, err
		}
	}
	r.Offset = 0
	return float64(r.Round(instant(millis))), nil
}

func (r dateRuler) extend(bound float64) key { return integer(r.Round(int64(bound) + r.Offset)) }

func (dateRuler) outside(k key, lo, hi float64) int {
	switch {
	case k.float() < lo:
		return -1
	case k.float() >= hi:
		return 1
	}
	return 0
}
