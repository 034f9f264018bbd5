// Saved searches and dashboards are documents in one hidden index.
import { t } from '../i18n';
import { parse } from '../lib/json';
import { ApiError, call, get, hasStatus, ifMissing, path } from './client';
import { createIndex } from './indices';
import { search } from './search';

const index = '.sinan-console';
const format = 1;

export type SavedKind = 'search' | 'dashboard';
export interface Saved<T> {
  id: string;
  title: string;
  updated: number;
  state: T;
  revision?: string;
}
interface Stored {
  format: number;
  kind: SavedKind;
  title: string;
  updated: number;
  state: string;
}
interface Written {
  _id: string;
  _seq_no: number;
  _primary_term: number;
}

const revisionOf = (one: Written) => `if_seq_no=${one._seq_no}&if_primary_term=${one._primary_term}`;
const read = <T>(id: string, { title, updated, state }: Stored): Saved<T> => ({
  id,
  title,
  updated,
  state: parse<T>(state),
});

export async function listSaved<T>(kind: SavedKind): Promise<Saved<T>[]> {
  const found = await search(index, { size: 10_000, query: { term: { kind } } }).catch(ifMissing(undefined));
  return (found?.hits.hits ?? [])
    .map((hit) => read<T>(hit._id, hit._source as unknown as Stored))
    .sort((a, b) => b.updated - a.updated);
}

export async function getSaved<T>(id: string): Promise<Saved<T>> {
  const found = await get<Written & { _source: Stored }>(path`${index}/_doc/${id}`);
  return { ...read<T>(id, found._source), revision: revisionOf(found) };
}

async function ensureIndex(): Promise<void> {
  if (await get(`${index}/_count`).catch(ifMissing(undefined))) return;
  await createIndex(index, {
    settings: { hidden: true, auto_expand_replicas: '0-1' },
    mappings: { dynamic: false, properties: { kind: { type: 'keyword' } } },
  }).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.details.type === 'resource_already_exists_exception')) throw error;
  });
}

/** Stores it, under a new id if it has none. With a revision, it fails if someone else has saved since. */
export async function save<T>(
  kind: SavedKind,
  { id, title, state, revision = '' }: Pick<Saved<T>, 'title' | 'state'> & Partial<Saved<T>>,
): Promise<Saved<T>> {
  await ensureIndex();
  const body: Stored = { format, kind, title, updated: Date.now(), state: JSON.stringify(state) };
  const written = await call<Written>(
    'POST',
    `${id ? path`${index}/_doc/${id}` : `${index}/_doc`}?refresh=true${revision && `&${revision}`}`,
    body,
  ).catch((error: unknown) => {
    throw hasStatus(error, 409)
      ? new Error(t('Someone else has saved it since you opened it. Reload the page to see their version.'))
      : error;
  });
  return { ...read<T>(written._id, body), revision: revisionOf(written) };
}

export const deleteSaved = (id: string) => call('DELETE', path`${index}/_doc/${id}?refresh=true`);
