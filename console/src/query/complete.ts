// Completion of fields and values in Lucene's query syntax.
import type { Field } from '../api/fields';
import { bucketValue, search, type Buckets } from '../api/search';
import { asText } from '../lib/json';
import type { Suggestion } from '../ui/Combo';

export const escapeField = (name: string) => name.replace(/[+\-=&|><!(){}[\]^"~*?:\\/\s]/g, '\\$&');
export const quoteValue = (value: string) =>
  /^[\p{L}\p{N}_.]+$/u.test(value) && !/^(AND|OR|NOT)$/.test(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`;
const unescape = (text: string) => text.replace(/\\(.)/g, '$1');

/** What is being typed at the end of the text: where it starts, and the field if it is a value. */
export function typing(text: string): { start: number; prefix: string; field?: string } | undefined {
  const last = [...text.matchAll(/[+-]?(?:((?:\\.|[^\s():"\\])+):)?("(?:\\.|[^"\\])*("?)|(?:\\.|[^\s()"\\])*)/g)].find(
    (one) => one.index + one[0].length === text.length,
  );
  if (!last || last[3] || (!last[1] && last[2]!.startsWith('"'))) return undefined;
  return {
    start: text.length - last[2]!.length,
    prefix: unescape(last[2]!.replace(/^"/, '')),
    field: last[1] && unescape(last[1]),
  };
}

async function valuesOf(index: string, field: Field, prefix: string, signal: AbortSignal): Promise<string[]> {
  const strings = field.kind === 'keyword' || field.kind === 'text';
  const include = strings && prefix ? `${prefix.replace(/[^\p{L}\p{N}]/gu, '\\$&')}.*` : undefined;
  const { aggregations } = await search<{ top: Buckets }>(
    index,
    {
      size: 0,
      track_total_hits: false,
      terminate_after: 100_000,
      query: include && { prefix: { [field.exact!]: prefix } },
      aggs: { top: { terms: { field: field.exact, size: strings ? 10 : 100, include } } },
    },
    signal,
  );
  return (aggregations?.top.buckets ?? [])
    .map((bucket) => asText(bucketValue(bucket, field.type)))
    .filter((value) => value.startsWith(prefix))
    .slice(0, 10);
}

export async function suggest(
  index: string,
  fields: Field[],
  text: string,
  caret: number,
  signal: AbortSignal,
): Promise<Suggestion[]> {
  const at = typing(text.slice(0, caret));
  if (!at) return [];
  const put = (word: string) => text.slice(0, at.start) + word + text.slice(caret);
  if (at.field === undefined) {
    return fields
      .filter(({ name }) => name.toLowerCase().includes(at.prefix.toLowerCase()))
      .slice(0, 50)
      .map(({ name, type }) => ({ label: name, detail: type, text: put(`${escapeField(name)}:`) }));
  }
  const field = fields.find(({ name }) => name === at.field);
  if (!field?.exact || field.kind === 'date') return [];
  return (await valuesOf(index, field, at.prefix, signal)).map((value) => ({
    label: value,
    text: put(quoteValue(value)),
  }));
}
