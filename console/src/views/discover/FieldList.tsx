import { useState } from 'preact/hooks';
import type { Field } from '../../api/fields';
import { bucketValue, search, type Buckets } from '../../api/search';
import { t } from '../../i18n';
import { percent } from '../../i18n/format';
import { asLabel } from '../../lib/json';
import { useLoad } from '../../lib/load';
import type { Filter } from '../../query/scope';
import { Button } from '../../ui/Button';
import { contains, Finder } from '../../ui/form';
import { Meter } from '../../ui/layout';
import { Loaded } from '../../ui/states';

const signs = { text: 'T', keyword: 'K', number: '#', date: 'D', other: '·' };
const otherSigns: Record<string, string> = { boolean: 'B', ip: 'IP', geo_point: 'G', geo_shape: 'G' };
const mostShown = 300;

export function FilterButtons({ filter, onFilter }: { filter: Filter; onFilter: (filter: Filter) => void }) {
  const value = asLabel(filter.value ?? '').slice(0, 60);
  return (
    <span class="row tight">
      <Button icon="plus" label={t('Only {value}', { value })} onClick={() => onFilter(filter)} />
      <Button icon="minus" label={t('Without {value}', { value })} onClick={() => onFilter({ ...filter, not: true })} />
    </span>
  );
}

interface Source {
  index: string;
  query: object;
  onFilter: (filter: Filter) => void;
}

function TopValues({ index, query, field, type, onFilter }: Source & { field: string; type: string }) {
  const load = useLoad(
    (signal) =>
      search<{ top: Buckets }>(
        index,
        { size: 0, track_total_hits: true, query, aggs: { top: { terms: { field, size: 5 } } } },
        signal,
      ),
    query,
  );
  return (
    <Loaded from={load}>
      {({ hits, aggregations }) =>
        aggregations?.top.buckets.length ? (
          aggregations.top.buckets.map((bucket, i) => {
            const value = bucketValue(bucket, type),
              share = bucket.doc_count / hits.total.value;
            return (
              <div key={i} class="row top-value">
                <div class="grow">
                  <div class="row spread">
                    <span class="clip" title={asLabel(value)}>
                      {asLabel(value)}
                    </span>
                    <span class="muted">{percent(share)}</span>
                  </div>
                  <Meter label={asLabel(value)} share={share} />
                </div>
                <FilterButtons filter={{ field, value }} onFilter={onFilter} />
              </div>
            );
          })
        ) : (
          <small class="muted">{t('No values')}</small>
        )
      }
    </Loaded>
  );
}

export function FieldList({
  fields,
  columns,
  onToggle,
  ...source
}: Source & { fields: Field[]; columns: string[]; onToggle: (name: string) => void }) {
  const [find, setFind] = useState('');
  const [opened, setOpened] = useState('');
  const matching = fields.filter(({ name, derived }) => !derived && contains(name, find));
  return (
    <aside class="card fields">
      <Finder label={t('Find a field')} value={find} onInput={setFind} />
      <ul>
        {matching.slice(0, mostShown).map(({ name, type, kind, exact, nested }) => (
          <li key={name}>
            <div class={columns.includes(name) ? 'row chosen' : 'row'}>
              <button
                type="button"
                class="row grow"
                title={`${name} (${type})`}
                aria-expanded={opened === name}
                onClick={() => setOpened(opened === name ? '' : name)}
              >
                <i class={`kind ${kind}`} aria-hidden="true">
                  {otherSigns[type] ?? signs[kind]}
                </i>
                <span class="clip">{name}</span>
              </button>
              <Button
                icon={columns.includes(name) ? 'check' : 'plus'}
                label={
                  columns.includes(name)
                    ? t('Remove the column {name}', { name })
                    : t('Add the column {name}', { name })
                }
                onClick={() => onToggle(name)}
              />
            </div>
            {opened === name && (
              <div class="top-values">
                {exact ? (
                  <TopValues {...source} field={exact} type={type} />
                ) : (
                  <small class="muted">{t('A field of this type has no top values.')}</small>
                )}
                <button type="button" class="link" onClick={() => source.onFilter({ field: name, nested })}>
                  {t('Only documents that have it')}
                </button>
              </div>
            )}
          </li>
        ))}
        {matching.length > mostShown && <li class="muted">{t('and {n} more', { n: matching.length - mostShown })}</li>}
      </ul>
    </aside>
  );
}
