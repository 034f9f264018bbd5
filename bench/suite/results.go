package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sinan-search/sinan/bench/internal/duel"
)

// results is the folder that the stages write in.
type results string

// read returns whether a stage left figures under a name.
func (all results) read(stage, name string, into any) bool {
	path := filepath.Join(string(all), stage, name+".json")
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Printf("leaving out %s: %v", path, err)
	}
	return err == nil
}

// report returns a run of race or ops, if there was one that timed anything.
func (all results) report(stage, name string) (r duel.Report, ok bool) {
	ok = all.read(stage, name, &r)
	return r, ok && len(r.Rows) > 0
}

func (all results) memory() (peak duel.Pair, ok bool) {
	ok = all.read("races", "memory", &peak)
	return peak, ok && peak.Ours > 0
}

// grouped rounds a number, and writes it with commas.
func grouped(v float64) string {
	digits := strconv.Itoa(int(math.Round(v)))
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
