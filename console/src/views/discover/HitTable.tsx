import { Fragment } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Field } from '../../api/fields';
import type { Hit } from '../../api/search';
import { t } from '../../i18n';
import { moment } from '../../i18n/format';
import { asText, parse, type Json } from '../../lib/json';
import { toggled } from '../../lib/lists';
import { Button } from '../../ui/Button';
import { SortButton } from '../../ui/Table';
import { pieces } from './marks';
import { sortOf, timeFieldOf, valuesOf, type View } from './model';

export const highlightsOf = ({ highlight = {} }: Hit, field: string) =>
  Object.hasOwn(highlight, field) ? highlight[field] : undefined;

export function Values({ values = [], highlights, limit }: { values?: Json[]; highlights?: string[]; limit?: number }) {
  const shown = limit ? values : values.slice(0, 20);
  if (!shown.length) return <span class="muted">–</span>;
  return (
    <>
      {shown.map((value, v) => (
        <Fragment key={v}>
          {v > 0 && ', '}
          {pieces(asText(value), highlights, limit).map((piece, i) => (i % 2 ? <mark key={i}>{piece}</mark> : piece))}
        </Fragment>
      ))}
      {shown.length < values.length && ', …'}
    </>
  );
}

/** A document's first fields on a few lines, with those that match in front. */
function Summary({ hit, except }: { hit: Hit; except?: string }) {
  const entries = [...valuesOf(hit)]
    .filter(([name]) => name !== except)
    .sort(([a], [b]) => Number(!highlightsOf(hit, a)) - Number(!highlightsOf(hit, b)));
  return (
    <div class="clamp">
      {entries.slice(0, 20).map(([name, values]) => (
        <Fragment key={name}>
          <span class="key">{name}</span>&nbsp;
          <span class="value">
            <Values values={values} highlights={highlightsOf(hit, name)} />
          </span>{' '}
        </Fragment>
      ))}
    </div>
  );
}

/** Whether a cell reads better on one line. */
const isBrief = (values: Json[] = []) => values.length < 2 && asText(values[0] ?? '').length <= 20;

/** A date without a time is shown as written: west of Greenwich its moment falls on the day before. */
const dayOf = ([value]: Json[] = []) =>
  typeof value === 'string' && /^\d{4}[-/]\d\d[-/]\d\d$/.test(value) ? value : undefined;

function Row({ hit, time, columns }: { hit: Hit; time?: string; columns: string[] }) {
  const values = valuesOf(hit, columns),
    at = time && hit.fields?.[time]?.[0];
  return (
    <tr>
      <td class="narrow">
        <Button icon="expand" label={t('Open the document')} />
      </td>
      {time && <td class="narrow muted">{dayOf(values.get(time)) ?? (at ? moment(Number(at)) : '–')}</td>}
      {columns.length ? (
        columns.map((name) => (
          <td key={name}>
            <div class={isBrief(values.get(name)) ? 'nowrap' : 'clamp'}>
              <Values values={values.get(name)} highlights={highlightsOf(hit, name)} />
            </div>
          </td>
        ))
      ) : (
        <td>
          <Summary hit={hit} except={time} />
        </td>
      )}
    </tr>
  );
}

interface Props {
  hits: Hit[];
  view: View;
  fields: Field[];
  onChange: (change: Partial<View>) => void;
  onOpen: (hit: Hit) => void;
}

export function HitTable({ hits, view, fields, onChange, onOpen }: Props) {
  const time = timeFieldOf(view, fields);
  const columns = view.columns.filter((name) => name !== time);
  const names = JSON.stringify(columns);
  const rows = useMemo(
    () => hits.map((hit, i) => <Row key={i} hit={hit} time={time} columns={parse<string[]>(names)} />),
    [hits, time, names],
  );
  const openRow = ({ target }: MouseEvent) => {
    const row = (target as Element).closest('tr');
    if (row && ((target as Element).closest('button') || getSelection()?.isCollapsed))
      onOpen(hits[row.sectionRowIndex]!); // but not on selecting text
  };
  const sorting = view.sort.join();
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    scroller.current!.scrollTop = 0;
  }, [view.page, view.query, sorting]);
  const head = (name: string) => {
    const [sorted, order] = sortOf(view, fields);
    const direction = sorted === name ? order : undefined;
    const [first, second] = name === time ? (['desc', 'asc'] as const) : (['asc', 'desc'] as const);
    const next: View['sort'] = direction === second ? [] : [name, direction ? second : first];
    return (
      <th key={name} aria-sort={direction && `${direction}ending`}>
        {fields.some((field) => field.name === name && field.exact) ? (
          <SortButton direction={direction} onClick={() => onChange({ sort: next })}>
            {name}
          </SortButton>
        ) : (
          name
        )}
        {name !== time && (
          <Button
            icon="close"
            label={t('Remove the column {name}', { name })}
            onClick={() => onChange({ columns: toggled(view.columns, name), page: view.page })}
          />
        )}
      </th>
    );
  };
  return (
    <div ref={scroller} class="table hits">
      <table>
        <thead>
          <tr>
            <th class="narrow" />
            {time && head(time)}
            {columns.length ? columns.map(head) : <th>{t('Document')}</th>}
          </tr>
        </thead>
        <tbody onClick={openRow}>{rows}</tbody>
      </table>
    </div>
  );
}
