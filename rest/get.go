package rest

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/sinan-search/sinan/index/source"
	"github.com/sinan-search/sinan/internal/answer"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/jsonx"
	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/rest/bulk"
)

func init() {
	register(
		route{"GET HEAD", "/:index/_doc/:id", onIndices("read"), getDocument},
		route{"GET HEAD", "/:index/_source/:id", onIndices("read"), getSource},
		route{"GET POST", "/_mget /:index/_mget", onIndices("read"), getMany},
	)
}

var (
	readParams = sourceParams.and(accepts{
		"routing": anyText, "preference": anyText, "realtime": boolean, "refresh": boolean, "stored_fields": anyText,
	})
	versionType   = oneOf("internal", "external", "external_gte") // a read compares for equality under each
	readOneParams = readParams.and(accepts{"version": atLeast(0), "version_type": versionType})
)

// A view is what an answer shows of a document.
type view struct {
	source *source.Filter
	stored []string
}

// newView returns a view in which asking for stored fields leaves the source out, unless it is named.
func newView(filter *source.Filter, stored []string) view {
	if filter == nil && len(stored) > 0 && !slices.Contains(stored, "_source") {
		filter = &source.Filter{Off: true}
	}
	return view{filter, stored}
}

func (c *call) read(reads []node.Read) {
	c.node.Read(c.request.Context(), reads, node.ReadOptions{
		Preference: c.params.get("preference"), Searched: c.params.off("realtime"), Refresh: c.params.flag("refresh"),
	})
}

func (c *call) readOne() (*node.Read, view) {
	reads := []node.Read{{Index: c.path.get("index"), ID: c.path.get("id"), Routing: c.params.get("routing")}}
	if version := c.params.int("version", -1); version >= 0 {
		reads[0].Version = &version
	}
	c.read(reads)
	return &reads[0], newView(source.FilterFromParams(c.params.values()), c.params.list("stored_fields"))
}

func (c *call) appendDocument(dst []byte, r *node.Read, shown view) []byte {
	dst = jsonx.StringMember(jsonx.StringMember(append(dst, '{'), "_index", r.Index), "_id", r.ID)
	d := &r.Document
	switch {
	case r.Err != nil:
		return append(c.appendError(append(dst, `,"error":`...), r.Err), '}')
	case !d.Found:
		return append(dst, `,"found":false}`...)
	}
	dst = bulk.AppendStamp(jsonx.IntMember(dst, "_version", d.Version), d.Stamp)
	if len(d.Routing) > 0 {
		dst = jsonx.StringMember(dst, "_routing", d.Routing)
	}
	dst = append(dst, `,"found":true`...)
	if src := r.Mapping.Shown(d.Source); src != nil && !shown.source.Disabled() {
		dst = shown.source.Append(append(dst, `,"_source":`...), src)
	}
	return append(r.Mapping.AppendStored(dst, d.Source, shown.stored), '}')
}

var getDocument = endpoint{params: readOneParams, handle: func(c *call) error {
	r, shown := c.readOne()
	if r.Err != nil {
		return r.Err
	}
	if !r.Document.Found {
		c.status = http.StatusNotFound
	}
	c.out = c.appendDocument(c.out, r, shown)
	return nil
}}

var getSource = endpoint{params: readOneParams, handle: func(c *call) error {
	r, shown := c.readOne()
	switch {
	case shown.source.Disabled():
		return node.ErrValidation("fetching source can not be disabled")
	case r.Err != nil:
		return r.Err
	case !r.Document.Found:
		return apierr.New(http.StatusNotFound, "resource_not_found_exception", "Document not found [%s]/[%s]", r.Index, r.ID)
	}
	src := r.Mapping.Shown(r.Document.Source)
	if src == nil {
		return apierr.New(http.StatusNotFound, "resource_not_found_exception", "Source not found [%s]/[%s]", r.Index, r.ID)
	}
	c.out = shown.source.Append(c.out, src)
	return nil
}}

var getMany = endpoint{params: readParams, body: requiredBody, handle: func(c *call) error {
	reads, shown, err := c.parseReads()
	if err != nil {
		return err
	}
	c.read(reads)
	size := 0
	for i := range reads {
		if err := reads[i].Err; limited(err) || err != nil && err.Status == http.StatusTooManyRequests { // or one shard's alone were too many
			return err
		}
		size += len(reads[i].Document.Source)
	}
	var budget answer.Budget
	defer budget.Open().Close()
	if err := budget.Spend(size); err != nil {
		return err
	}
	c.out = append(slices.Grow(c.out, size), `{"docs":[`...)
	for i := range reads {
		c.out = c.appendDocument(jsonx.Comma(c.out), &reads[i], shown[i])
		if err := answer.CheckSize(len(c.out)); err != nil {
			return err
		}
	}
	c.out = append(c.out, "]}"...)
	return nil
}}

// parseReads reads the body of an _mget, and what to show of each document's source.
func (c *call) parseReads() (reads []node.Read, shown []view, err error) {
	body, err := c.json()
	if err != nil {
		return nil, nil, err
	}
	index, routing := c.path.get("index"), c.params.get("routing")
	filter, stored := source.FilterFromParams(c.params.values()), c.params.list("stored_fields")
	o := jsonx.NewObject("mget", body)
	for _, v := range jsonx.List(o.Value("docs")) {
		doc := jsonx.NewObject("docs", v)
		r := node.Read{Index: doc.String("_index", index), ID: doc.String("_id", ""), Routing: doc.String("routing", routing)}
		if version := doc.Int64("version", -1); version >= 0 {
			r.Version = &version
		}
		doc.Fail(versionType("version_type", doc.String("version_type", "internal")))
		ownFilter, err := source.ParseFilter(doc.Value("_source"))
		doc.Fail(err)
		ownStored := doc.Strings("stored_fields")
		if ownStored == nil {
			ownStored = stored
		}
		o.Fail(doc.Finish())
		reads, shown = append(reads, r), append(shown, newView(cmp.Or(ownFilter, filter), ownStored))
	}
	for _, id := range o.Strings("ids") {
		reads, shown = append(reads, node.Read{Index: index, ID: id, Routing: routing}), append(shown, newView(filter, stored))
	}
	for i, r := range reads {
		if r.Index == "" {
			o.Fail(node.ErrValidation("index is missing for doc %d", i))
		} else if r.ID == "" {
			o.Fail(node.ErrValidation("id is missing for doc %d", i))
		}
	}
	if err = o.Finish(); err == nil && len(reads) == 0 {
		err = node.ErrValidation("no documents to get")
	}
	return reads, shown, err
}
