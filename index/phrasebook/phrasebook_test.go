package phrasebook_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sinan-search/sinan/index/phrasebook"
)

func texts(seed uint64, n int) (all [][]byte) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for range n {
		all = append(all, fmt.Appendf(nil, `{"城市":"%s","note":"%s","n":%d}`,
			[]string{"北京", "上海", "\x00\x00", ""}[rng.IntN(4)], bytes.Repeat([]byte("a long phrase "), rng.IntN(40)), rng.IntN(100)))
	}
	return all
}

func TestTextsLikeTheSampleShrinkAndComeBack(t *testing.T) {
	e := phrasebook.Train(texts(1, 2000), 10<<20)
	plain, coded := 0, 0
	for _, text := range texts(2, 500) {
		codes := e.Append(nil, text)
		if got, err := e.Book.Append([]byte("before"), codes); err != nil || string(got) != "before"+string(text) {
			t.Fatalf("%q came back as %q, %v", text, got, err)
		}
		plain, coded = plain+len(text), coded+len(codes)
	}
	if coded*20 > plain {
		t.Errorf("%d bytes took %d", plain, coded)
	}
}

func FuzzAnyTextComesBack(f *testing.F) {
	f.Add([]byte("abababababababababab\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"), []byte("abababababab\x00\x00\x00"))
	f.Add([]byte{}, []byte("\xff北"))
	f.Fuzz(func(t *testing.T, sample, text []byte) {
		e := phrasebook.Train([][]byte{sample, sample, text, sample, sample}, 1<<20)
		if got, err := e.Book.Append(nil, e.Append(nil, text)); err != nil || !bytes.Equal(got, text) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzDamagedBooksAreRefusedOrBounded(f *testing.F) {
	book := phrasebook.Train(texts(1, 20), 1<<20).Book
	f.Add([]byte(book), []byte("a\x00\x00\x01"))
	f.Add([]byte(book[:1100]), []byte("\xff\x00"))
	f.Add([]byte("\xff\xff\xff\xff"), []byte("\xff\xff"))
	f.Fuzz(func(t *testing.T, book, codes []byte) {
		if got, err := phrasebook.Book(book).Append(nil, codes); err == nil && len(got) > 255*len(codes)/2 {
			t.Fatalf("%d bytes of codes gave %d", len(codes), len(got))
		}
	})
}
