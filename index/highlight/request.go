package highlight

import (
	"github.com/valyala/fastjson"

	"github.com/sinan-search/sinan/index/query"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// maxTagBytes bounds a tag, which an answer repeats for every mark.
const maxTagBytes = 1024

// A Request is a search's highlight object. It never changes, and keeps nothing of the JSON that it came from.
type Request struct {
	patterns []pattern
}

// A pattern is one entry of "fields".
type pattern struct {
	name string
	options
}

// options are the settings of a request, each of which a field can override.
type options struct {
	pre, post     string
	fragmentSize  int // in UTF-16 units; 0 for whole sentences
	fragments     int // 0 for whole values
	noMatchSize   int
	byScore       bool
	anyField      bool // mark the terms of every field of the query
	html          bool
	plain         bool        // the type is plain
	byWords       bool        // a fragment is a word
	maxOffset     int         // where marking stops, in UTF-16 units; 0 for nowhere
	matchedFields []string    // whose matches are marked in the field too
	query         query.Query // instead of the search's
}

// Parse reads a search's highlight object.
func Parse(v *jsonx.Value) (*Request, error) {
	o := newObject("highlight", v)
	shared := options{pre: "<em>", post: "</em>", fragmentSize: 100, fragments: 5}.override(o)
	r := &Request{}
	fields := o.Value("fields")
	for _, item := range jsonx.List(fields) {
		group := newObject("fields", item)
		if fields.Type() == fastjson.TypeArray && group.Len() > 1 {
			o.Fail(apierr.BadRequest(o.ErrorType, "[highlight] each object in a [fields] array must name a single field"))
		}
		for name, body := range group.Rest() {
			field := newObject("highlight_field", body)
			r.patterns = append(r.patterns, pattern{name, shared.override(field)})
			group.Fail(field.Finish())
		}
		o.Fail(group.Finish())
	}
	if err := o.Finish(); err != nil {
		return nil, err
	}
	return r, nil
}

// Lookups lists the documents that the request's own queries read.
func (r *Request) Lookups() (lookups []query.Lookup) {
	for _, p := range r.patterns {
		if p.query != nil {
			lookups = append(lookups, p.query.Lookups()...)
		}
	}
	return lookups
}

func newObject(place string, v *jsonx.Value) *jsonx.Object {
	o := jsonx.NewObject(place, v)
	o.ErrorType = "x_content_parse_exception"
	return o
}

// override returns the options with those that o sets.
func (opts options) override(o *jsonx.Object) options {
	if kind := o.Choice("type", "", "unified", "plain", "fvh"); kind != "" {
		opts.plain = kind == "plain"
	}
	if scanner := o.Choice("boundary_scanner", "", "sentence", "word"); scanner != "" {
		opts.byWords = scanner == "word"
	}
	// These change nothing in the unified highlighter.
	o.Choice("fragmenter", "", "span", "simple")
	o.Bool("force_source", false)
	o.Int("phrase_limit", 0)
	opts.maxOffset = size(o, "max_analyzed_offset", size(o, "max_analyzer_offset", opts.maxOffset))
	if fields := o.Strings("matched_fields"); fields != nil {
		opts.matchedFields = fields
	}
	switch o.Choice("tags_schema", "", "default", "styled") {
	case "default":
		opts.pre, opts.post = "<em>", "</em>"
	case "styled":
		opts.pre, opts.post = `<em class="hlt1">`, "</em>"
	}
	if o.Value("pre_tags") != nil && o.Value("post_tags") == nil {
		o.Fail(apierr.Parsing("pre_tags are set but post_tags are not set"))
	}
	opts.pre, opts.post = firstTag(o, "pre_tags", opts.pre), firstTag(o, "post_tags", opts.post)
	opts.fragmentSize = size(o, "fragment_size", opts.fragmentSize)
	opts.fragments = size(o, "number_of_fragments", opts.fragments)
	opts.noMatchSize = size(o, "no_match_size", opts.noMatchSize)
	opts.anyField = !o.Bool("require_field_match", !opts.anyField)
	if order := o.Choice("order", "", "none", "score"); order != "" {
		opts.byScore = order == "score"
	}
	if encoder := o.Choice("encoder", "", "default", "html"); encoder != "" {
		opts.html = encoder == "html"
	}
	if v := o.Value("highlight_query"); v != nil {
		var err error
		opts.query, err = query.Parse(v)
		o.Fail(err)
	}
	return opts
}

// size reads a count, for which -1 stands for the default.
func size(o *jsonx.Object, key string, fallback int) int {
	n := o.Int(key, -1)
	if n < -1 {
		o.Fail(apierr.IllegalArgument("[highlight] [%s] must not be negative, but is [%d]", key, n))
	}
	if n < 0 {
		return fallback
	}
	return n
}

// firstTag reads a list of tags, of which the unified highlighter uses the first.
func firstTag(o *jsonx.Object, key, fallback string) string {
	switch tags := o.Strings(key); {
	case o.Value(key) == nil:
	case len(tags) == 0:
		o.Fail(apierr.Parsing("pre_tags or post_tags must not be empty"))
	case len(tags[0]) > maxTagBytes:
		o.Fail(apierr.IllegalArgument("[highlight] a tag in [%s] has %d bytes, and the limit is %d", key, len(tags[0]), maxTagBytes))
	default:
		return tags[0]
	}
	return fallback
}
