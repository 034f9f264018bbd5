package search

import (
	"cmp"
	"context"
	"net/url"

	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/hits"
	"github.com/sinan-search/sinan/index/match"
	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/index/suggest"
	"github.com/sinan-search/sinan/internal/answer"
	"github.com/sinan-search/sinan/internal/cache"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// readSuggest reads suggest. A search that asks for nothing else finds no hits.
func (r *Request) readSuggest(o *jsonx.Object) {
	r.suggest = hits.Option(o, "suggest", suggest.Parse)
	if r.suggest != nil && o.Value("query") == nil && o.Value("aggs") == nil && o.Value("aggregations") == nil {
		var err error
		r.query, err = query.Parse(fastjson.MustParse(`{"match_none":{}}`))
		o.Fail(err)
	}
}

// suggestFromURL reads the term suggestion of suggest_field and its companions.
func suggestFromURL(params url.Values) (*suggest.Request, error) {
	field := params.Get("suggest_field")
	body := append(jsonx.Key([]byte("{"), field), '{')
	body = append(jsonx.StringMember(body, "text", cmp.Or(params.Get("suggest_text"), params.Get("q"))), `,"term":{`...)
	body = jsonx.StringMember(jsonx.StringMember(body, "field", field), "size", cmp.Or(params.Get("suggest_size"), "5"))
	v, err := jsonx.Parse(append(jsonx.StringMember(body, "suggest_mode", cmp.Or(params.Get("suggest_mode"), "missing")), "}}}"...))
	if err != nil {
		return nil, err
	}
	return suggest.Parse(v)
}

func (p *Plan) suggest(ctx context.Context, filters *cache.Shelf, result *Result) error {
	views, budget := result.shard.Views, answer.BudgetOf(ctx)
	return hits.WithWriter(func(w *hits.Writer) (err error) {
		result.Suggested, err = p.request.suggest.Run(ctx, suggest.Shard{
			Views: views, Filters: filters, Mapping: p.context.Mapping, Context: &p.context,
			AppendHit: func(dst []byte, view int, doc uint32, score float32) ([]byte, error) {
				out, err := w.AppendSuggested(dst, p.hits, &result.shard, &match.Hit{Segment: views[view].Segment, Doc: doc, Score: score})
				if err != nil {
					return nil, err
				}
				return out, budget.Spend(len(out) - len(dst))
			},
		})
		return err
	})
}

func (r *Request) appendSuggest(dst []byte, o *Outcome) []byte {
	var parts []suggest.Partial
	for _, result := range o.Results {
		if result != nil && result.Suggested != nil {
			parts = append(parts, result.Suggested)
		}
	}
	if parts == nil {
		return dst
	}
	return r.suggest.AppendJSON(append(dst, `,"suggest":`...), parts, r.typedKeys)
}
