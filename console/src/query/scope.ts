import type { Field } from '../api/fields';
import type { Scalar } from '../lib/json';
import type { TimeRange } from './time';

/** Documents in which a field has a value, or any value if none is given. */
export interface Filter {
  field: string;
  value?: Scalar;
  not?: boolean;
  /** The nested object that holds the field. */
  nested?: string;
}

/** What picks documents, in Discover and on a dashboard. */
export interface Scope extends TimeRange {
  query: string;
  filters: Filter[];
}

export const everything: Scope = { query: '', filters: [], from: '', to: '' };

function clause({ field, value, nested }: Filter): object {
  const query = value === undefined ? { exists: { field } } : { match_phrase: { [field]: value } };
  return nested ? { nested: { path: nested, query, ignore_unmapped: true } } : query;
}

export function toQuery({ query, filters, from, to }: Scope, timeField?: string): object {
  const filter: object[] = filters.filter((one) => !one.not).map(clause);
  if (timeField && (from || to))
    filter.push({
      range: { [timeField]: { gte: from || undefined, lte: to || undefined, format: 'strict_date_optional_time' } },
    });
  const must = query.trim() ? [{ query_string: { query, time_zone: timeZone() } }] : [];
  const parts = Object.entries({ must, filter, must_not: filters.filter((one) => one.not).map(clause) }).filter(
    ([, list]) => list.length,
  );
  return parts.length ? { bool: Object.fromEntries(parts) } : { match_all: {} };
}

export const timeZone = () => new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The filters with one more, which replaces itself or its opposite. */
export function withFilter(filters: Filter[], added: Filter): Filter[] {
  const subject = ({ field, value }: Filter) => JSON.stringify([field, value]);
  return [...filters.filter((one) => subject(one) !== subject(added)), added];
}

export function defaultTimeField(fields: Field[]): string | undefined {
  const dates = fields.filter((field) => field.kind === 'date' && field.exact).map((field) => field.name);
  return dates.includes('@timestamp') ? '@timestamp' : dates[0];
}
