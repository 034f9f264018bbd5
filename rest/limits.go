package rest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/memory"
	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/node/ratelimit"
)

func init() {
	register(
		route{"PUT POST", "/_limits/:name", onCluster("manage"), putLimit},
		route{"GET", "/_limits /_limits/:name", onCluster("monitor"), getLimits},
		route{"DELETE", "/_limits/:name", onCluster("manage"), deleteLimit},
	)
}

var putLimit = endpoint{params: changeParams, body: requiredBody, handle: func(c *call) error {
	body, err := c.json()
	if err != nil {
		return err
	}
	rule, err := ratelimit.Parse(body)
	if err != nil {
		return err
	}
	return c.acknowledge(c.node.PutLimit(c.request.Context(), c.path.get("name"), rule, c.timeouts()))
}}

var getLimits = endpoint{handle: func(c *call) error {
	reports, members, err := c.node.Limits(c.request.Context(), c.path.get("name"))
	if err != nil {
		return err
	}
	answer, _ := membersAnswer(c, members)
	answer["limits"] = reports
	return c.answer(answer)
}}

var deleteLimit = endpoint{params: changeParams, handle: func(c *call) error {
	return c.acknowledge(c.node.DeleteLimit(c.request.Context(), c.path.get("name"), c.timeouts()))
}}

var (
	// neverLimited are the paths that no rule applies to, with all below them.
	neverLimited = []string{"/_cluster/health", "/_cat/health", "/_metrics", "/_limits"}
	// chargedByNode are the parts of the paths whose requests the node charges, once it knows all their indices.
	chargedByNode = strings.Fields("_search _msearch _count count _explain _validate _pit _rank_eval _terms_enum _termvectors _mtermvectors " +
		"_doc _source _mget _create _update _bulk _reindex _update_by_query _delete_by_query")
)

// A toll is what a route is charged as before it runs. The zero toll is nothing.
type toll struct {
	action    ratelimit.Action
	onIndices bool
}

// tollOf makes every route subject to rate limits, unless it is named above or holds no data.
func tollOf(path string, needs privilege) toll {
	t := toll{ratelimit.Admin, needs.indices != "" || strings.Contains(path, "/:index")}
	switch {
	case needs.noLogin || path == "/" || slices.ContainsFunc(neverLimited, func(free string) bool { return strings.HasPrefix(path, free) }):
		return toll{}
	case needs.cluster == "" && slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return slices.Contains(chargedByNode, part) }):
		return toll{}
	case needs.indices == "read":
		t.action = ratelimit.Read
	case needs.indices == "write":
		t.action = ratelimit.Write
	}
	return t
}

func (c *call) pay(t toll) error {
	if t.action == "" {
		return nil
	}
	return c.node.Admit(c.request.Context(), t.action, t.onIndices, c.path.get("index"), len(c.body))
}

// admitSearches charges the searches of an msearch together. If render is set, it makes their bodies.
func (c *call) admitSearches(searches []*call, render func(c *call, body []byte) ([]byte, error)) error {
	ctx, err := c.node.AdmitSearches(c.request.Context(), func(yield func(node.Search) bool) {
		for _, one := range searches {
			s := one.search()
			if render != nil {
				s.Body, _ = render(one, s.Body) // the search itself will fail
			}
			if !yield(s) {
				return
			}
		}
	})
	c.request = c.request.WithContext(ctx)
	return err
}

// limited reports whether an item's error is a rate limit's, which concerns the whole request.
func limited(e *apierr.Error) bool { return e != nil && e.Type == ratelimit.ErrorType }

func limitedWrites(writes []node.Write) error {
	for i := range writes {
		if e := writes[i].Result.Err; limited(e) {
			return e
		}
	}
	return nil
}

// retryAfter returns the header for an error that is worth another try, or nil.
func retryAfter(e *apierr.Error) []string {
	if e.Status != http.StatusTooManyRequests || !memory.Busy(e) {
		return nil
	}
	if seconds := rootCause(e).Meta["retry_after"]; seconds != "" {
		return []string{seconds}
	}
	return []string{"1"}
}
