import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { t } from '../i18n';
import { number } from '../i18n/format';
import { byName } from '../lib/lists';
import { Button } from './Button';
import { Icon } from './Icon';

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  end?: boolean;
  order?: (row: T) => number | string;
}

export function SortButton({
  direction,
  onClick,
  children,
}: {
  direction?: 'asc' | 'desc';
  onClick: () => void;
  children: ComponentChildren;
}) {
  return (
    <button type="button" class="sort" onClick={onClick}>
      {children}
      {direction && <Icon name={direction === 'asc' ? 'up' : 'down'} />}
    </button>
  );
}

export function Pager({
  page,
  size,
  total,
  onChange,
}: {
  page: number;
  size: number;
  total: number;
  onChange: (page: number) => void;
}) {
  return total <= size ? null : (
    <div class="row pager">
      <span class="muted">
        {number(page * size + 1)}–{number(Math.min(total, (page + 1) * size))}
      </span>
      <Button icon="left" label={t('Previous page')} disabled={!page} onClick={() => onChange(page - 1)} />
      <Button
        icon="right"
        label={t('Next page')}
        disabled={(page + 1) * size >= total}
        onClick={() => onChange(page + 1)}
      />
    </div>
  );
}

const pageSize = 100;

/** Rows in pages, sortable by each column that has an `order`. */
export function Table<T>({
  rows,
  columns,
  empty,
  rowKey,
}: {
  rows: T[];
  columns: Column<T>[];
  empty?: ComponentChildren;
  rowKey?: (row: T) => string;
}) {
  const [sort, setSort] = useState({ column: -1, sign: 1 });
  const [wanted, setPage] = useState(0);
  if (!rows.length && empty) return <>{empty}</>;
  const order = columns[sort.column]?.order;
  const compare = (a: number | string, b: number | string) =>
    typeof a === 'number' ? a - Number(b) : byName(a, String(b));
  const sorted = order ? rows.toSorted((a, b) => sort.sign * compare(order(a), order(b))) : rows;
  const page = wanted * pageSize < rows.length ? wanted : 0;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column, i) => (
              <th
                key={i}
                class={!column.title ? 'tools' : column.end ? 'end' : undefined}
                aria-sort={sort.column !== i ? undefined : sort.sign > 0 ? 'ascending' : 'descending'}
              >
                {column.order ? (
                  <SortButton
                    direction={sort.column !== i ? undefined : sort.sign > 0 ? 'asc' : 'desc'}
                    onClick={() => setSort({ column: i, sign: sort.column === i ? -sort.sign : column.end ? -1 : 1 })}
                  >
                    {column.title}
                  </SortButton>
                ) : (
                  column.title
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.slice(page * pageSize, (page + 1) * pageSize).map((row, r) => (
            <tr key={rowKey?.(row) ?? r}>
              {columns.map((column, i) => (
                <td key={i} class={column.end ? 'end' : undefined}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <Pager page={page} size={pageSize} total={rows.length} onChange={setPage} />
    </div>
  );
}
