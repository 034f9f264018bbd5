import type { Field } from '../../api/fields';
import { search, type Buckets, type Hit } from '../../api/search';
import { flatten, type Json } from '../../lib/json';
import { planHistogram } from '../../query/histogram';
import { defaultTimeField, everything, toQuery, type Scope } from '../../query/scope';
import { markEnd, markStart } from './marks';

export interface View extends Scope {
  index: string;
  /** The time field: empty for the index's likeliest, and `-` for none. */
  time: string;
  columns: string[];
  sort: [field: string, direction: 'asc' | 'desc'] | [];
  page: number;
  /** The id of the saved search that this came from. */
  saved: string;
}

export const blank: View = { ...everything, index: '', time: '', columns: [], sort: [], page: 0, saved: '' };
export const pageSize = 50;
export const resultWindow = 10_000;

export const timeFieldOf = ({ time }: View, fields: Field[]) =>
  time === '-' ? undefined : time || defaultTimeField(fields);

/** Unless told otherwise, words rank by relevance, which is no sort, and anything else is newest first. */
export function sortOf(view: View, fields: Field[]): View['sort'] {
  const time = timeFieldOf(view, fields);
  return view.sort.length || view.query || !time ? view.sort : [time, 'desc'];
}

/** The view's query and order. */
export function selection(view: View, fields: Field[]) {
  const time = timeFieldOf(view, fields);
  const [name, order = 'desc'] = sortOf(view, fields);
  const field = fields.find((one) => one.name === name);
  const sorted = (by: string, unmapped_type?: string) => ({ [by]: { order, unmapped_type } });
  const sort = field?.exact
    ? [sorted(field.exact, field.exact === field.name ? field.type : 'keyword')]
    : time
      ? ['_score', sorted(time, 'date')]
      : undefined;
  return { query: toQuery(view, time), sort };
}

export function hitsRequest(view: View, fields: Field[]): object {
  const time = timeFieldOf(view, fields);
  const highlight = view.query
    ? {
        fields: { '*': {} },
        number_of_fragments: 0,
        pre_tags: [markStart],
        post_tags: [markEnd],
        highlight_query: toQuery({ ...everything, query: view.query }),
      }
    : undefined;
  return {
    ...selection(view, fields),
    from: view.page * pageSize,
    size: pageSize,
    track_total_hits: true,
    highlight,
    fields: [
      ...view.columns.filter((name) => name !== time),
      ...(time ? [{ field: time, format: 'epoch_millis' }] : []),
    ],
  };
}

export async function loadHistogram(view: View, field: string, signal: AbortSignal) {
  const query = toQuery(view, field);
  const plan = await planHistogram(view.index, query, field, view, 100, signal);
  const buckets = plan
    ? ((await search<{ time: Buckets }>(view.index, { size: 0, query, aggs: { time: plan.aggregation } }, signal))
        .aggregations?.time.buckets ?? [])
    : [];
  return {
    step: plan?.step ?? 0,
    times: buckets.map(({ key }) => Number(key)),
    counts: buckets.map(({ doc_count }) => doc_count),
  };
}

/** A hit's values. A column that its source lacks, such as an alias, has those that the search gave as `fields`. */
export function valuesOf({ _source = {}, fields = {} }: Hit, columns: string[] = []): Map<string, Json[]> {
  const values = flatten(_source, columns);
  for (const name of columns) if (!values.has(name) && Object.hasOwn(fields, name)) values.set(name, fields[name]!);
  return values;
}
