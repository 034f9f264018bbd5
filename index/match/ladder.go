package match

import (
	"math"
	"sync"
)

// A rung is a 128th of an octave of scores, from 2^-16 up to 2^16. The lowest and the highest take what lies beyond.
const (
	rungShift = 23 - 7
	firstRung = (127 - 16) << 7
	rungs     = 32 << 7
)

// A ladder counts matches by their scores. It gives a deep search a floor without putting any hits in order, and its
// goroutines share it, so that each need not find a whole page by itself.
type ladder struct {
	mu     sync.Mutex
	size   int // the hits wanted
	rung   int // the highest on or above which there are that many matches, or else 0
	above  int // the matches above it
	counts [rungs]uint32
}

// add counts the scores that reach a floor, each of another match. It returns a score that enough matches reach.
func (l *ladder) add(scores []float32, floor float32) float32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, score := range scores {
		if score >= floor {
			rung := min(max(int(int32(math.Float32bits(score))>>rungShift)-firstRung, 0), rungs-1)
			l.counts[rung]++
			l.above += btoi(rung > l.rung)
		}
	}
	for l.above >= l.size {
		l.rung++
		l.above -= int(l.counts[l.rung])
	}
	if l.rung == 0 {
		return 0
	}
	return math.Float32frombits(uint32(l.rung+firstRung) << rungShift)
}

// sweep moves the hits that reach a floor to the front, in the same order, and returns them.
func sweep(hits []Hit, floor float32) []Hit {
	kept := 0
	for i := range hits {
		if hits[i].Score >= floor {
			hits[kept], hits[i] = hits[i], hits[kept] // each keeps its own buffers
			kept++
		}
	}
	return hits[:kept]
}
