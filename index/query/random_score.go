package query

import (
	"encoding/binary"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

func init() {
	functionParsers["random_score"] = func(o *jsonx.Object) function { return randomScore{o.String("seed", ""), o.String("field", "")} }
}

// randomScore is a function from 0 up to 1. It hashes a seed with a field's lowest value, or else with the document's id.
type randomScore struct{ seed, field string }

func (r randomScore) compile(s *scope) (compiledFunction, error) {
	if r.seed == "" {
		s.Scripts.Taint.Add()
		if r.seed = strconv.FormatInt(s.Now, 10); r.field == "" {
			return compiledFunction{most: atMostOne, bind: func(l match.Leaf) computation { return shuffled(l, s.Now) }}, nil
		}
	}
	seed, nested := xxh3.HashString(s.Index+"/"+r.seed), s.Nested != ""
	if r.field == "" || r.field == "_id" || r.field == "_seq_no" {
		return compiledFunction{most: atMostOne, bind: func(l match.Leaf) computation {
			var key []byte
			return func(doc uint32, _ float32) (float64, error) {
				if nested { // an object has no id
					key = binary.LittleEndian.AppendUint32(key[:0], doc)
				} else {
					key = l.AppendID(key[:0], doc)
				}
				return uniform(key, seed)
			}
		}}, nil
	}
	f := s.Mapping.Field(r.field)
	if f == nil {
		return compiledFunction{}, apierr.IllegalArgument("Field [%s] is not mapped on [%s] and cannot be used as a source of random numbers.",
			r.field, s.Index)
	}
	return compiledFunction{most: atMostOne, bind: func(l match.Leaf) computation {
		column := openColumn(l, f.Column())
		var key []byte
		return func(doc uint32, _ float32) (float64, error) {
			switch values := column.values(doc); {
			case len(values) == 0:
				key = key[:0]
			case column.field.Terms != nil:
				key = column.field.Terms.AppendTerm(key[:0], int(values[0]))
			default:
				key = binary.LittleEndian.AppendUint64(key[:0], uint64(values[0]))
			}
			return uniform(key, seed)
		}
	}}, f.CheckColumn()
}

// shuffled hashes where a document is, which is quicker than reading its id, and will do where no search can be repeated.
func shuffled(l match.Leaf, now int64) computation {
	uid := l.UID()
	seed := xxh3.HashSeed(uid[:], uint64(now))
	var key [4]byte
	return func(doc uint32, _ float32) (float64, error) {
		binary.LittleEndian.PutUint32(key[:], doc)
		return uniform(key[:], seed)
	}
}

func uniform(key []byte, seed uint64) (float64, error) {
	return float64(xxh3.HashSeed(key, seed)>>40) / (1 << 24), nil
}
