import type { Json, JsonObject } from '../lib/json';
import { byName } from '../lib/lists';
import { call, get, path } from './client';
import type { Status } from './cluster';

export interface IndexRow {
  index: string;
  health: Status | null;
  status: 'open' | 'close';
  pri: string;
  rep: string;
  'docs.count': string | null;
  'store.size': string | null;
}
export const listIndices = (hidden: boolean, signal?: AbortSignal, name = '*') =>
  get<IndexRow[]>(
    `${path`_cat/indices/${name}`}?format=json&bytes=b&s=index&expand_wildcards=${hidden ? 'all' : 'open,closed'}`,
    signal,
  );

export interface Source {
  name: string;
  kind: 'indices' | 'aliases' | 'data_streams';
}

/** All that can be searched by name. */
export async function listSources(signal?: AbortSignal): Promise<Source[]> {
  const all = await get<Record<Source['kind'], { name: string; attributes?: string[] }[]>>('_resolve/index/*', signal);
  return (['indices', 'aliases', 'data_streams'] as const)
    .flatMap((kind) =>
      all[kind].filter(({ attributes }) => !attributes?.includes('closed')).map(({ name }) => ({ name, kind })),
    )
    .sort((a, b) => byName(a.name, b.name));
}

export interface Property {
  type?: string;
  analyzer?: string;
  search_analyzer?: string;
  format?: string;
  properties?: Record<string, Property>;
  fields?: Record<string, Property>;
}
export interface Index {
  aliases: Record<string, { filter?: Json; is_write_index?: boolean }>;
  mappings: Property;
  settings: JsonObject;
}

/** The index of that name, or the last of those that the name stands for. */
export async function getIndex(name: string, signal?: AbortSignal): Promise<Index> {
  return (
    Object.values(await get<Record<string, Index>>(path`${name}?flat_settings=true`, signal)).at(-1) ?? {
      aliases: {},
      mappings: {},
      settings: {},
    }
  );
}

/** The analyzers that an index defines for itself. */
export const ownAnalyzers = ({ settings }: Index): string[] => [
  ...new Set(Object.keys(settings).flatMap((key) => /^index\.analysis\.analyzer\.([^.]+)/.exec(key)?.[1] ?? [])),
];

/** Every mapped field by its dotted name, sub-fields too. */
export function mappedFields(parent: Property, prefix = ''): [string, Property][] {
  return Object.entries({ ...parent.properties, ...parent.fields }).flatMap(([name, field]): [string, Property][] => [
    [prefix + name, field],
    ...mappedFields(field, `${prefix}${name}.`),
  ]);
}

/** The part of a mapping that leads to the field of a dotted name, with that field set or, for null, dropped. */
export function withField(parent: Property, name: string, field: Property | null): object {
  const holder = parent.type && parent.type !== 'object' && parent.type !== 'nested' ? 'fields' : 'properties';
  const above = Object.entries(parent[holder] ?? {}).find(([key]) => name.startsWith(`${key}.`));
  const changed = above
    ? { [above[0]]: withField(above[1], name.slice(above[0].length + 1), field) }
    : { [name]: field };
  // A rebuild replaces a field whole, so a parent keeps its options and its other children.
  if (!parent.type) return { properties: changed };
  const children = Object.entries({ ...parent[holder], ...changed }).filter(
    ([, child]) => child || holder !== 'fields',
  );
  return { ...parent, [holder]: Object.fromEntries(children) };
}

export const createIndex = (name: string, body: object) => call('PUT', path`${name}`, body);
export const deleteIndex = (name: string) => call('DELETE', path`${name}`);
export const actOnIndex = (name: string, action: '_open' | '_close' | '_refresh') =>
  call('POST', path`${name}/${action}`);
export const putMapping = (name: string, mapping: object) => call('PUT', path`${name}/_mapping`, mapping);
export const putSettings = (name: string, settings: JsonObject) => call('PUT', path`${name}/_settings`, settings);
export const editAlias = (action: 'add' | 'remove', index: string, alias: string) =>
  call('POST', '_aliases', { actions: [{ [action]: { index, alias } }] });
