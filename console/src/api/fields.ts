import { byName } from '../lib/lists';
import { get, path } from './client';

export type Kind = 'text' | 'keyword' | 'number' | 'date' | 'other';

export interface Field {
  name: string;
  type: string;
  kind: Kind;
  /** The field that sorts and aggregates for this one: itself, a keyword sub-field, or none. */
  exact?: string;
  /** The innermost nested object that holds it, without which a query does not find it. */
  nested?: string;
  /** Whether it is a sub-field, which has no value of its own in a document. */
  derived: boolean;
}

function kindOf(type: string): Kind {
  if (type.startsWith('date') && !type.endsWith('range')) return 'date';
  if (/(long|integer|short|byte|double|float)$/.test(type)) return 'number';
  if (/keyword|wildcard/.test(type)) return 'keyword';
  return type.endsWith('text') ? 'text' : 'other';
}

interface Capability {
  type: string;
  aggregatable: boolean;
  metadata_field?: boolean;
}

export async function getFields(index: string, signal?: AbortSignal): Promise<Field[]> {
  const { fields } = await get<{ fields: Record<string, Record<string, Capability>> }>(
    path`${index}/_field_caps?fields=*`,
    signal,
  );
  const leaves = new Map(
    Object.entries(fields)
      .map(([name, types]) => [name, Object.values(types)[0]!] as const)
      .filter(([, one]) => !one.metadata_field && one.type !== 'object' && one.type !== 'nested'),
  );
  const nests = Object.keys(fields)
    .filter((name) => fields[name]!.nested)
    .sort((a, b) => b.length - a.length);
  const parentOf = (name: string) => name.slice(0, Math.max(0, name.lastIndexOf('.')));
  const keywords = new Map(
    [...leaves].filter(([, one]) => one.type === 'keyword' && one.aggregatable).map(([name]) => [parentOf(name), name]),
  );
  return [...leaves]
    .map(([name, { type, aggregatable }]) => {
      const nested = nests.find((nest) => name.startsWith(`${nest}.`));
      return {
        name,
        type,
        nested,
        kind: kindOf(type),
        exact: nested || /geo|range/.test(type) ? undefined : aggregatable ? name : keywords.get(name),
        derived: leaves.has(parentOf(name)),
      };
    })
    .sort((a, b) => byName(a.name, b.name));
}
