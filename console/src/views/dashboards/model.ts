import { t } from '../../i18n';
import type { Scope } from '../../query/scope';

export const types = { line: 'Line', bar: 'Bar', pie: 'Pie', table: 'Table', number: 'Number' } as const;
export const metrics = {
  count: 'Count',
  sum: 'Sum',
  avg: 'Average',
  min: 'Minimum',
  max: 'Maximum',
  cardinality: 'Distinct values',
  p50: 'Median',
  p95: '95th percentile',
  p99: '99th percentile',
} as const;

export interface Panel {
  title: string;
  type: keyof typeof types;
  index: string;
  /** In twelfths of the dashboard. */
  width: number;
  metric: keyof typeof metrics;
  /** The metric's field. */
  of: string;
  /** The field that makes the buckets: intervals if it is a date, and else its top `size` values. */
  by: string;
  size: number;
  /** The field whose top values each get a line. */
  split: string;
  /** Narrows this panel alone. */
  query: string;
}

export interface Board extends Scope {
  panels: Panel[];
  /** In seconds, or 0 for never. */ refresh: number;
}

export const blankPanel = (index: string): Panel => ({
  title: '',
  type: 'bar',
  index,
  width: 6,
  metric: 'count',
  of: '',
  by: '',
  size: 8,
  split: '',
  query: '',
});

/** A field as people know it, without the sub-field that is counted in its place. */
export const fieldName = (name: string) => name.replace(/\.keyword$/, '');
export const metricName = ({ metric, of }: Panel) =>
  metric === 'count' ? t('Count') : `${t(metrics[metric])} (${of})`;
export const titleOf = (panel: Panel) =>
  panel.title ||
  (panel.type === 'number'
    ? metricName(panel)
    : t('{metric} by {field}', { metric: metricName(panel), field: fieldName(panel.by) }));
export const isComplete = ({ index, type, metric, of, by }: Panel) =>
  !!index && (metric === 'count' || !!of) && (type === 'number' || !!by);
