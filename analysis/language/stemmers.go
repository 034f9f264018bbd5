package language

import (
	"bytes"
	"unicode/utf8"

	bleve "github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/ckb"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/fa"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/in"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	porter "github.com/blevesearch/go-porterstemmer"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/turkish"
)

// A Func appends what it makes of a term.
type Func = func(dst, term []byte) []byte

// Snowball are the stemmers of the snowball filter.
var Snowball = map[string]Func{
	"danish":     snowball(danish.Stem),
	"dutch":      snowball(dutch.Stem),
	"english":    snowball(english.Stem),
	"finnish":    snowball(finnish.Stem),
	"french":     snowball(french.Stem),
	"german":     snowball(german.Stem),
	"hungarian":  snowball(hungarian.Stem),
	"irish":      snowball(irish.Stem),
	"italian":    snowball(italian.Stem),
	"norwegian":  snowball(norwegian.Stem),
	"portuguese": snowball(portuguese.Stem),
	"romanian":   snowball(romanian.Stem),
	"russian":    snowball(russian.Stem),
	"spanish":    snowball(spanish.Stem),
	"swedish":    snowball(swedish.Stem),
	"turkish":    snowball(turkish.Stem),
}

// Stemmers are those that the stemmer filter has beside Snowball's, or in place of them.
var Stemmers = map[string]Func{
	"english":            guarded(appendPorter),
	"porter":             guarded(appendPorter),
	"porter2":            Snowball["english"],
	"minimal_english":    appendSingular,
	"possessive_english": func(dst, term []byte) []byte { return append(dst, term[:Unpossessed(term)]...) },
	"arabic":             filtered(ar.NewArabicStemmerFilter()),
	"hindi":              filtered(hi.NewHindiStemmerFilter()),
	"sorani":             filtered(ckb.NewSoraniStemmerFilter()),
	"czech":              onWord(stemCzech),
	"bulgarian":          onWord(stemBulgarian),
	"indonesian":         onWord(stemIndonesian),
	"light_english":      onWord(stemInflections),
	"kstem":              onWord(stemInflections),
	"light_french":       filtered(fr.NewFrenchLightStemmerFilter()),
	"minimal_french":     filtered(fr.NewFrenchMinimalStemmerFilter()),
	"light_german":       filtered(de.NewGermanLightStemmerFilter()),
	"light_italian":      filtered(it.NewItalianLightStemmerFilterFilter()),
	"light_portuguese":   filtered(pt.NewPortugueseLightStemmerFilter()),
	"light_spanish":      filtered(es.NewSpanishNormalizeFilter(), es.NewSpanishLightStemmerFilter()),
}

// Filters are the stemmers that have a filter of their own, by its name.
var Filters = map[string]Func{
	"porter_stem": Stemmers["porter"], "kstem": Stemmers["kstem"], "arabic_stem": Stemmers["arabic"], "czech_stem": Stemmers["czech"],
	"dutch_stem": Snowball["dutch"], "french_stem": Snowball["french"], "russian_stem": Snowball["russian"], "german_stem": onWord(stemGerman),
}

// Normalizers unify the spellings of a language, by the name of their filter.
var Normalizers = map[string]Func{
	"arabic_normalization":       filtered(ar.NewArabicNormalizeFilter()),
	"german_normalization":       filtered(de.NewGermanNormalizeFilter()),
	"hindi_normalization":        filtered(hi.NewHindiNormalizeFilter()),
	"indic_normalization":        filtered(in.NewIndicNormalizeFilter()),
	"persian_normalization":      filtered(fa.NewPersianNormalizeFilter()),
	"scandinavian_folding":       replacing(scandinavianFolds),
	"scandinavian_normalization": replacing(scandinavianLetters),
	"serbian_normalization":      replacing(serbianLetters),
	"sorani_normalization":       filtered(ckb.NewSoraniNormalizeFilter()),
}

// maxWordBytes is the length of the longest term that is stemmed or normalized: the libraries take quadratic time.
const maxWordBytes = 1024

// guarded leaves a term as it is if it is too long, or if f panics on it, as some of the libraries' do on odd words.
func guarded(f Func) Func {
	return func(dst, term []byte) (out []byte) {
		if len(term) > maxWordBytes {
			return append(dst, term...)
		}
		defer func() {
			if recover() != nil {
				out = append(dst, term...)
			}
		}()
		return f(dst, term)
	}
}

func snowball(stem func(*snowballstem.Env) bool) Func {
	return guarded(func(dst, term []byte) []byte {
		env := snowballstem.NewEnv(string(term))
		stem(env)
		return append(dst, env.Current()...)
	})
}

func filtered(filters ...bleve.TokenFilter) Func {
	return guarded(func(dst, term []byte) []byte {
		tokens := bleve.TokenStream{{Term: bytes.Clone(term)}}
		for _, f := range filters {
			tokens = f.Filter(tokens)
		}
		return append(dst, tokens[0].Term...)
	})
}

func appendPorter(dst, term []byte) []byte {
	switch string(term) { // the library misses a suffix that is the whole word
	case "eed", "eeds":
		return append(dst, "eed"...)
	case "ies", "sses":
		return append(dst, term[:len(term)-2]...)
	}
	return append(dst, string(porter.StemWithoutLowerCasing(bytes.Runes(term)))...)
}

// appendSingular is Harman's S stemmer.
func appendSingular(dst, term []byte) []byte {
	n := len(term)
	switch {
	case n < 3 || term[n-1] != 's' || term[n-2] == 'u' || term[n-2] == 's':
	case n > 3 && string(term[n-3:]) == "ies" && term[n-4] != 'a' && term[n-4] != 'e':
		return append(append(dst, term[:n-3]...), 'y')
	case term[n-2] != 'e' || bytes.IndexByte([]byte("iaoe"), term[n-3]) < 0:
		n--
	}
	return append(dst, term[:n]...)
}

// Unpossessed returns the size of an English word without its 's.
func Unpossessed(term []byte) int {
	if n := len(term) - 1; n > 0 && term[n]|0x20 == 's' {
		if r, size := utf8.DecodeLastRune(term[:n]); r == '\'' || r == '’' || r == '＇' {
			return n - size
		}
	}
	return len(term)
}
