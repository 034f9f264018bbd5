package dates

import (
	"math/rand/v2"
	"testing"
)

func TestISOIsWrittenAsItsElementsAre(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, name := range []string{"UTC", "+05:30", "-00:45", "America/New_York", "Europe/Amsterdam"} {
		zone, err := Zone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range []string{"strict_date_optional_time", "date_optional_time", "strict_date_time", "date_time"} {
			f := MustParseFormat(spec)
			for range 500 {
				millis := (rng.Int64N(1<<50) - 1<<49) >> rng.IntN(12)
				c := clockAt(millis, zone)
				if got, want := f.Append(nil, millis, zone), c.write(nil, f.layouts[0].write); string(got) != string(want) {
					t.Fatalf("%s in %s: got %s, want %s", spec, name, got, want)
				}
			}
		}
	}
}
