package main

import (
	"fmt"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/duel"
	"github.com/sinan-search/sinan/bench/internal/workload"
)

const batch = 500 // loaded documents that one bulk changes

// writes end with those that make the index much larger.
var writes = []operation{
	{name: "index", about: "one new document", fsync: true, next: indexOne("")},
	{name: "index-refresh", about: "the same with refresh=true", fsync: true, next: indexOne("?refresh=true")},
	{name: "update", about: "one field of one document", fsync: true, touches: 1, next: updateOne(partial)},
	{name: "update-script", about: "the same by a script", fsync: true, touches: 1, next: updateOne(scripted)},
	{name: "delete", about: "one document", fsync: true, touches: 1, deletes: true, next: func(b *bench) duel.Request {
		return duel.Call("DELETE", fmt.Sprint("/_doc/", b.loadedID()), nil)
	}},
	{name: "bulk-replace", about: "500 documents over their old versions", heavy: true, touches: batch,
		next: func(b *bench) duel.Request { return bulk(b.indexing(batch, b.loadedID)) }},
	{name: "bulk-update", about: "one field of 500 documents", heavy: true, touches: batch, next: updateMany(partial)},
	{name: "bulk-update-script", about: "the same by a script", heavy: true, touches: batch, next: updateMany(scripted)},
	{name: "bulk-delete", about: "500 documents", heavy: true, touches: batch, deletes: true, next: deleteMany},
	{name: "bulk-10", about: "10 new documents", fsync: true, next: indexMany(10)},
	{name: "generated-ids", about: "2,000 new documents without ids", heavy: true, ignore: []string{"_id"}, next: withoutIDs},
	{name: "bulk-20000", about: "20,000 new documents", heavy: true, next: indexMany(20000)},
	{name: "dynamic", about: "2,000 new documents, in an index that began without mappings", heavy: true, next: indexMany(client.BulkDocs),
		mappings: func(*bench) []byte { return []byte("{}") }},
	{name: "nested", about: "400 new documents of five nested objects, in an index that began empty", heavy: true, next: nested,
		mappings: func(b *bench) []byte {
			return fmt.Appendf(nil, `{"properties":{"serial":{"type":"long"},"items":{"type":"nested",%s}}`, b.Mappings[1:])
		}},
}

func bulk(body []byte) duel.Request {
	return func(s client.Server, dst []byte) ([]byte, error) { return s.Bulk(dst, "", body) }
}

func indexOne(params string) func(*bench) duel.Request {
	return func(b *bench) duel.Request {
		id := b.newID()
		return duel.Call("PUT", fmt.Sprint("/_doc/", id, params), b.line(id))
	}
}

func indexMany(n int) func(*bench) duel.Request {
	return func(b *bench) duel.Request { return bulk(b.indexing(n, b.newID)) }
}

func partial(b *bench) []byte {
	return fmt.Appendf(nil, `{"doc":{%q:%d}}`, b.number, b.rand.IntN(100000))
}

func scripted(b *bench) []byte {
	return fmt.Appendf(nil, `{"script":{"source":"ctx._source.%s += params.n","params":{"n":%d}}}`, b.number, 1+b.rand.IntN(9))
}

func updateOne(change func(*bench) []byte) func(*bench) duel.Request {
	return func(b *bench) duel.Request {
		return duel.Call("POST", fmt.Sprint("/_update/", b.loadedID()), change(b))
	}
}

func updateMany(change func(*bench) []byte) func(*bench) duel.Request {
	return func(b *bench) duel.Request {
		var body []byte
		for range batch {
			body = fmt.Appendf(body, "{\"update\":{\"_id\":\"%d\"}}\n%s\n", b.loadedID(), change(b))
		}
		return bulk(body)
	}
}

func deleteMany(b *bench) duel.Request {
	var body []byte
	for range batch {
		body = fmt.Appendf(body, "{\"delete\":{\"_id\":\"%d\"}}\n", b.loadedID())
	}
	return bulk(body)
}

func withoutIDs(b *bench) duel.Request {
	var body []byte
	for range client.BulkDocs {
		body = fmt.Appendf(body, "{\"index\":{}}\n%s\n", b.line(b.newID()))
	}
	return bulk(body)
}

func nested(b *bench) duel.Request {
	items := make([][]byte, client.BulkDocs)
	for i := range items {
		items[i] = b.line(b.newID())
	}
	var body []byte
	for _, document := range (workload.Workload{Bundle: 5}).Documents(items) {
		body = client.AppendIndex(body, b.newID(), document)
	}
	return bulk(body)
}
