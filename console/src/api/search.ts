import type { Json, JsonObject, Scalar } from '../lib/json';
import { call, callForText, describe, get, path, type Cause } from './client';

export interface DocumentId {
  _index: string;
  _id: string;
  _routing?: string;
}
export interface Hit extends DocumentId {
  _score: number | null;
  _source?: JsonObject;
  fields?: Record<string, Json[]>;
  highlight?: Record<string, string[]>;
}
export interface Bucket {
  key: Scalar;
  key_as_string?: string;
  doc_count: number;
}
export interface Buckets<B = Bucket> {
  buckets: B[];
  sum_other_doc_count?: number;
}
export interface Answer<A = undefined> {
  took: number;
  hits: { total: { value: number }; hits: Hit[] };
  aggregations?: A;
  _scroll_id?: string;
}

export const search = <A = undefined>(index: string, body: object, signal?: AbortSignal) =>
  call<Answer<A>>('POST', path`${index}/_search`, body, { signal });

/** Every hit of a search, a page at a time. */
export async function* scroll(index: string, body: object): AsyncGenerator<Hit[]> {
  let page = await call<Answer>('POST', path`${index}/_search?scroll=1m`, { ...body, size: 2000 });
  try {
    while (page.hits.hits.length) {
      yield page.hits.hits;
      page = await call<Answer>('POST', '_search/scroll', { scroll: '1m', scroll_id: page._scroll_id });
    }
  } finally {
    await call('DELETE', '_search/scroll', { scroll_id: page._scroll_id }).catch(() => undefined); // it expires anyway
  }
}

/** A bucket's key as a query would name it. A float's comes widened, as 1.100000023841858 for 1.1. */
export function bucketValue({ key, key_as_string }: Bucket, type?: string): Scalar {
  if (type === 'float' && typeof key === 'number')
    for (let digits = 1; digits <= 9; digits++)
      if (Math.fround(Number(key.toPrecision(digits))) === key) return Number(key.toPrecision(digits));
  return key_as_string ?? key;
}

function documentPath(id: DocumentId, endpoint: string, params: Record<string, string> = {}): string {
  return `${path`${id._index}/${endpoint}/${id._id}`}?${new URLSearchParams(id._routing ? { ...params, routing: id._routing } : params)}`;
}

export interface Revision {
  _seq_no: number;
  _primary_term: number;
  text: string;
}

/** A document's own bytes. Its numbers are read first, so a write in between makes a later save conflict. */
export async function getDocument(id: DocumentId): Promise<Revision> {
  const numbers = await get<Revision>(documentPath(id, '_doc', { _source: 'false' }));
  return { ...numbers, text: await callForText('GET', documentPath(id, '_source')) };
}

const unchanged = (since: Revision) => ({
  if_seq_no: String(since._seq_no),
  if_primary_term: String(since._primary_term),
  refresh: 'true',
});
/** The text has been through the index's default pipeline once, and is not put through it again. */
export const putDocument = (id: DocumentId, since: Revision, text: string) =>
  call('PUT', documentPath(id, '_doc', { ...unchanged(since), pipeline: '_none' }), text);
export const deleteDocument = (id: DocumentId, since: Revision) =>
  call('DELETE', documentPath(id, '_doc', unchanged(since)));

export interface Reason {
  value: number;
  description: string;
  details?: Reason[];
}
export const explain = (id: DocumentId, query: object) =>
  call<{ matched: boolean; explanation: Reason }>('POST', documentPath(id, '_explain'), { query });

/** Writes documents under their places in the list, and fails if any does. */
export async function putDocuments(index: string, documents: object[]): Promise<void> {
  const lines = documents.map((one, i) => `{"index":{"_id":"${i + 1}"}}\n${JSON.stringify(one)}\n`).join('');
  const { items = [] } = await call<{ items?: { index: { error: Cause } }[] }>(
    'POST',
    path`${index}/_bulk?refresh=true&filter_path=items.*.error`,
    lines,
  );
  if (items[0]) throw new Error(describe(items[0].index.error));
}
