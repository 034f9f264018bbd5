package aggs

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/sinan-search/sinan/index/dates"
	"github.com/sinan-search/sinan/index/match"
)

// On 29 October 2006, the clocks of St John's went from 00:01 back to 23:01.
func TestADayGoesOnWhenClocksGoBackOverMidnight(t *testing.T) {
	times := []string{"2006-10-28T12:00:00-02:30", "2006-10-29T00:00:30-02:30", "2006-10-28T23:30:00-03:30", "2006-11-20T12:00:00-03:30"}
	days := []string{"10-28", "10-29", "10-29", "11-20"}
	for chosen := 1; chosen < 1<<len(times); chosen++ {
		var docs []string
		var want []any
		for i, day := range days {
			if chosen>>i&1 == 0 {
				continue
			}
			docs = append(docs, fmt.Sprintf(`{"time":%q}`, times[i]))
			if i == 2 && chosen&2 != 0 {
				want[len(want)-1].(object)["doc_count"] = 2
			} else {
				want = append(want, object{"key_as_string": day, "doc_count": 1, otherMembers: true})
			}
		}
		body := `{"a":{"date_histogram":{"field":"time","calendar_interval":"day","time_zone":"America/St_Johns","min_doc_count":1,"format":"MM-dd"}}}`
		got := must(search(t, body, match.All{}, false, newShard(randomProperties, docs)))
		if fault := differ("", decode(got), object{"a": object{"buckets": want}}); fault != "" {
			t.Errorf("%s: %s", docs, fault)
		}
	}
}

func TestEachInstantLiesWithinItsInterval(t *testing.T) {
	for _, name := range []string{"America/St_Johns", "America/Juneau", "America/Havana", "Antarctica/Casey", "Pacific/Apia", "Australia/Lord_Howe"} {
		zone := must(dates.Zone(name))
		rulers := []dateRuler{{dates.Rounding{Interval: 86_400_000, Zone: zone}}, {dates.Rounding{Unit: dates.Day, Zone: zone, Offset: 3_600_000}}}
		for unit := dates.Hour; unit <= dates.Year; unit++ {
			rulers = append(rulers, dateRuler{dates.Rounding{Unit: unit, Zone: zone}})
		}
		for _, change := time.Date(1860, 1, 1, 0, 0, 0, 0, zone).ZoneBounds(); !change.IsZero() && change.Year() < 2013; _, change = change.ZoneBounds() {
			for _, r := range rulers {
				last := int64(math.MinInt64)
				for _, minutes := range []int64{-1500, -61, -1, 0, 1, 30, 59, 60, 90, 200, 1500} {
					at := change.UnixMilli() + minutes*60_000
					start := r.Round(at)
					if start < last || start > at || r.Next(start) <= at {
						t.Fatalf("%+v puts %d minutes after %v in an interval from %v", r, minutes, change, time.UnixMilli(start).In(zone))
					}
					last = start
				}
			}
		}
	}
}
