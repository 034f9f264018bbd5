package duel

import (
	"errors"
	"fmt"
	"time"

	"github.com/sinan-search/sinan/bench/internal/workload"
)

const checkedDraws = 12

// SearchRound is the Round that suits searches and other quick requests.
const SearchRound = 100 * time.Millisecond

// Searching returns a function that draws one request of a search.
func Searching(s workload.Search, values *workload.Sampler) func() Request {
	return func() Request { return Call("POST", workload.SearchPath, values.Fill(s.Body)) }
}

// Agree reports the first difference between the sides' answers to a few draws of a search.
func (sides Sides) Agree(s workload.Search, values *workload.Sampler) error {
	for range checkedDraws {
		body := values.Fill(s.Body)
		if err := sides.Check(Call("POST", workload.SearchPath, body), s.Compare); err != nil {
			return fmt.Errorf("%w, for %s", err, body)
		}
	}
	return nil
}

// Heat gives each search equal slices of time on all sides. Errors are left for Agree to report.
func (sides Sides) Heat(total time.Duration, searches []workload.Search, values *workload.Sampler) {
	const slice = 50 * time.Millisecond
	for start := time.Now(); len(searches) > 0 && time.Since(start) < total; {
		for _, s := range searches {
			for turn := time.Now(); time.Since(turn) < slice; {
				request := Searching(s, values)()
				for _, side := range sides {
					_, _ = request(side, nil)
				}
			}
		}
	}
}

// Passed records the outcome of a check, and returns whether the thing checked is worth timing.
func (r *Report) Passed(name string, err error) bool {
	if errors.Is(err, ErrPeer) {
		fmt.Printf("%-30s skipped: %v\n", name, err)
		r.Skipped = append(r.Skipped, name)
	} else if err != nil {
		fmt.Printf("%-30s WRONG: %v\n", name, err)
		r.Wrong = append(r.Wrong, name)
	}
	return err == nil
}
