package proximity

import (
	"math"
	"math/rand/v2"
	"testing"
)

func randomRule(random *rand.Rand, depth int) Rule {
	if depth <= 0 {
		return Word(random.IntN(5))
	}
	parts := make([]Rule, 2+random.IntN(2))
	for i := range parts {
		parts[i] = randomRule(random, depth-1-random.IntN(2))
	}
	gaps, ordered := []int{-1, 0, 1, 3, 20, 70}[random.IntN(6)], random.IntN(2) == 0
	return []Rule{
		Any(parts), Minimal{Any(parts)}, All(parts, ordered, gaps), Near(parts, gaps, ordered), Apart(parts, gaps),
		Near([]Rule{parts[0], Gap(2), parts[1]}, gaps, true), Padded{parts[0], 2}, Limit{parts[0], math.MaxInt, random.IntN(90)},
		Unhidden(Filter{Rule: parts[0], Other: parts[1], Relation: Relation(random.IntN(5)), Not: ordered}),
	}[random.IntN(9)]
}

func TestAScreenPassesEveryMatchAndLittleElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	docs := make([][5][]uint32, 50)
	for i := range docs {
		for at := range uint32(random.IntN(200)) {
			for range 2 { // words may share a position
				if word := random.IntN(80); word < 5 && random.IntN(2) == 0 {
					docs[i][word] = append(docs[i][word], at)
				}
			}
		}
	}
	screen := Screen{Keep: func(word, end int, places []uint64) {
		for i := range places {
			var own uint64
			for _, at := range docs[i][word] {
				if int(at) < end {
					own |= 1 << (at % 64)
				}
			}
			places[i] &= own
		}
	}}
	places, misses, passed := make([]uint64, len(docs)), 0, 0
	for range 4000 {
		r := randomRule(random, 1+random.IntN(3))
		screen.Sift(r, places)
		for i := range docs {
			text := Text{Positions: func(word int, dst []uint32) []uint32 { return append(dst, docs[i][word]...) }}
			most := 0
			for _, word := range Leads(nil, r) {
				most += len(docs[i][word])
			}
			if found := text.Find(r); len(found) > most {
				t.Fatalf("%#v finds %v in %v, more than %d", r, found, docs[i], most)
			} else if len(found) > 0 && places[i] == 0 {
				t.Fatalf("%#v finds %v in %v, which is ruled out", r, found, docs[i])
			} else if len(found) == 0 {
				if misses++; places[i] != 0 {
					passed++
				}
			}
		}
	}
	if passed > misses/2 {
		t.Errorf("%d of %d documents without a match pass", passed, misses)
	}
}
