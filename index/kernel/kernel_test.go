package kernel

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomPacked(rng *rand.Rand, n int) (values []uint32, src []byte, width uint8) {
	width = Width(uint32(uint64(1)<<rng.IntN(33) - 1))
	for range n {
		values = append(values, uint32(rng.Uint64()&(1<<width-1)))
	}
	src = Pack(nil, values, width)
	for range Slack {
		src = append(src, byte(rng.Uint32()))
	}
	return values, src, width
}

func equal[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestUnpackAndPrefixSumAgreeWithTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		n, add := 1+rng.IntN(200), rng.Uint32N(3)
		values, src, width := randomPacked(rng, n)
		if len(src)-Slack != PackedSize(n, width) {
			t.Fatalf("%d values of %d bits took %d bytes", n, width, len(src)-Slack)
		}
		for i := range values {
			values[i] += add
		}
		got, twin := make([]uint32, n, n+Lanes), make([]uint32, n)
		Unpack(got, src, width, add)
		unpackGo(twin, src, width, add)
		equal(t, "Unpack", got, values)
		equal(t, "unpackGo", twin, values)

		base := rng.Uint32()
		PrefixSum(got, base)
		prefixSumGo(twin, base)
		equal(t, "PrefixSum", got, twin)
	}
}

func TestKeepRangeAgreesWithItsTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		values, src, width := randomPacked(rng, 512)
		lo, hi := min(values[0], values[1]), max(values[0], values[1])
		var got [8]uint64
		for i := range got {
			got[i] = rng.Uint64() * rng.Uint64N(2)
		}
		twin, want := got, got
		for i, v := range values {
			if v < lo || v > hi {
				want[i/64] &^= 1 << (i % 64)
			}
		}
		KeepRange(got[:], src, width, lo, hi-lo)
		keepRangeGo(twin[:], src, width, lo, hi-lo)
		equal(t, "KeepRange", got[:], want[:])
		equal(t, "keepRangeGo", twin[:], want[:])
	}
}

func TestIntersectAgreesWithItsTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		var docs, wanted []uint32
		var want []int32
		for doc := range 1 + rng.Uint32N(400) {
			at := int32(-1)
			if rng.IntN(3) == 0 {
				at, docs = int32(len(docs)), append(docs, doc)
			}
			if rng.IntN(4) == 0 {
				wanted, want = append(wanted, doc), append(want, at)
			}
		}
		for docs = append(docs, End); len(docs)%Lanes != 0; {
			docs = append(docs, End)
		}
		got, twin := make([]int32, len(wanted)), make([]int32, len(wanted))
		Intersect(got, docs, wanted)
		intersectGo(twin, docs, wanted)
		equal(t, "Intersect", got, want)
		equal(t, "intersectGo", twin, want)
	}
}

func TestScoreAgreesWithItsTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	var inverse [256]float32
	norms := make([]byte, 1000, 1000+Slack)
	for i := range norms {
		norms[i], inverse[i%256] = byte(rng.Uint32()), 3*rng.Float32()
	}
	for range 2000 {
		n, weight := 1+rng.IntN(128), 20*rng.Float32()
		var docs, freqs [128]uint32
		for i := range docs {
			docs[i], freqs[i] = rng.Uint32N(1100), 1+rng.Uint32N(50)
		}
		var got, twin [128]float32
		Score(got[:n], docs[:n], freqs[:n], norms, &inverse, weight)
		scoreGo(twin[:n], docs[:n], freqs[:n], norms, &inverse, weight)
		equal(t, "Score", got[:n], twin[:n])
	}
}

func TestExpandAndSelectAgreeWithTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for range 2000 {
		words := make([]uint64, 1+rng.IntN(4))
		for i := range words {
			words[i] = ^uint64(0)
			for range rng.IntN(7) {
				words[i] &= rng.Uint64()
			}
		}
		var docs, twinDocs [256 + Lanes]uint32
		var scores, twinScores [256 + Lanes]float32
		n := Expand(docs[:], words, 4096)
		equal(t, "Expand", docs[:n], twinDocs[:expandGo(twinDocs[:], words, 4096)])

		for i := range scores {
			scores[i] = float32(rng.IntN(9) - 1)
		}
		floor := float32(rng.IntN(9))
		kept := selectAboveGo(twinDocs[:], twinScores[:], docs[:n], scores[:], floor)
		n = Select(docs[:], scores[:], docs[:n], scores[:], floor)
		equal(t, "Select", docs[:n], twinDocs[:kept])
		equal(t, "Select", scores[:n], twinScores[:kept])
	}
}

func TestSetOperationsAgreeWithTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for name, pair := range map[string][2]func(b, o *Bits){"and": {and, andGo}, "andNot": {andNot, andNotGo}, "or": {or, orGo}} {
		var got, other Bits
		for i := range got {
			got[i], other[i] = rng.Uint64(), rng.Uint64()
		}
		twin := got
		pair[0](&got, &other)
		pair[1](&twin, &other)
		equal(t, name, got[:], twin[:])
	}
}

func TestFillHoldsTheFirstDocuments(t *testing.T) {
	for _, n := range []uint32{0, 1, 63, 64, 65, Window - 1, Window, Window + 1} {
		var b Bits
		b.Fill(n)
		var want []uint32
		for doc := range min(n, Window) {
			want = append(want, Window+doc)
		}
		equal(t, "Docs", b.Docs(Window, nil), want)
	}
}

func BenchmarkUnpack128(b *testing.B) {
	src, dst := make([]byte, 1024), make([]uint32, 128)
	for b.Loop() {
		Unpack(dst, src, 11, 1)
		PrefixSum(dst, 0)
	}
}

func BenchmarkScore128(b *testing.B) {
	var inverse [256]float32
	docs, scores, norms := make([]uint32, 128), make([]float32, 128), make([]byte, 10, 80)
	for b.Loop() {
		Score(scores, docs, docs, norms, &inverse, 1)
	}
}

func BenchmarkScore128Go(b *testing.B) {
	var inverse [256]float32
	docs, scores, norms := make([]uint32, 128), make([]float32, 128), make([]byte, 10, 80)
	for b.Loop() {
		scoreGo(scores, docs, docs, norms, &inverse, 1)
	}
}

func TestPhrasesAgreeWithTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	text := make([]byte, 1000)
	for i := range text {
		text[i] = byte(rng.Uint32())
	}
	refused := 0
	for range 2000 {
		var entries, codes []byte
		for range 50 {
			entries = binary.LittleEndian.AppendUint32(entries, rng.Uint32N(760)<<8|rng.Uint32N(1<<rng.IntN(9)))
		}
		for range 1 + rng.IntN(20) {
			codes = binary.LittleEndian.AppendUint16(codes, uint16(rng.IntN(51)))
		}
		found, twin := make([]uint32, len(codes)/2), make([]uint32, len(codes)/2)
		want, furthest := findPhrasesGo(twin, codes, entries, text)
		if furthest+PhraseStride > len(text) {
			want = -1
		}
		if size := FindPhrases(found, codes, entries, text); size != want {
			t.Fatalf("size %d, want %d", size, want)
		} else if size < 0 {
			refused++
			continue
		}
		got, twinText := make([]byte, want+PhraseStride), make([]byte, want+PhraseStride)
		CopyPhrases(got, found, text)
		copyPhrasesGo(twinText, twin, text)
		equal(t, "CopyPhrases", got[:want], twinText[:want])
	}
	if refused < 100 || refused > 1000 {
		t.Errorf("%d were refused", refused)
	}
}
