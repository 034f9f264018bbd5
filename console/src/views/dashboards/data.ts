// From a panel to aggregations, and from their answer to what is drawn.
import { getFields } from '../../api/fields';
import { bucketValue, search, type Bucket, type Buckets } from '../../api/search';
import type { Series } from '../../charts/TimeChart';
import { asLabel, type Scalar } from '../../lib/json';
import { planHistogram } from '../../query/histogram';
import { defaultTimeField, everything, toQuery, type Scope } from '../../query/scope';
import { metricName, type Panel } from './model';

export type PanelData =
  | { shape: 'single'; value: number | null }
  | {
      shape: 'top';
      rows: { key: Scalar; value: number | null }[];
      /** The metric of all other values, where it adds up. */ rest: number;
    }
  | { shape: 'time'; times: number[]; step: number; series: Series[] };

interface Measured {
  m?: { value?: number | null; values?: Record<string, number | null> };
}
type Cell = Bucket & Measured;

const percentOf = ({ metric }: Panel) => /^p(\d+)$/.exec(metric)?.[1];

function metricAggs(panel: Panel): object | undefined {
  const percent = percentOf(panel),
    field = panel.of;
  return panel.metric === 'count'
    ? undefined
    : { m: percent ? { percentiles: { field, percents: [Number(percent)] } } : { [panel.metric]: { field } } };
}

function measure({ m, doc_count }: Measured & { doc_count: number }): number | null {
  return m ? (m.value ?? Object.values(m.values ?? {})[0] ?? null) : doc_count;
}

export async function loadPanel(panel: Panel, scope: Scope, signal: AbortSignal): Promise<PanelData> {
  const fields = await getFields(panel.index, signal);
  const overTime = panel.type !== 'number' && fields.some(({ name, kind }) => name === panel.by && kind === 'date');
  const query = {
    bool: {
      filter: [
        toQuery(scope, overTime ? panel.by : defaultTimeField(fields)),
        toQuery({ ...everything, query: panel.query }),
      ],
    },
  };
  const ask = <A>(aggs?: object) => search<A>(panel.index, { size: 0, track_total_hits: true, query, aggs }, signal);
  const aggs = metricAggs(panel);
  const keyOf = (bucket: Bucket, field: string) => bucketValue(bucket, fields.find(({ name }) => name === field)?.type);

  if (panel.type === 'number') {
    const { hits, aggregations } = await ask<Measured>(aggs);
    return {
      shape: 'single',
      value: aggs && !aggregations ? null : measure({ ...aggregations, doc_count: hits.total.value }),
    };
  }

  if (!overTime) {
    const percent = percentOf(panel);
    const order = aggs && { [percent ? `m.${percent}` : 'm']: 'desc' };
    const { aggregations } = await ask<{ top: Buckets<Cell> } & Measured>({
      top: { terms: { field: panel.by, size: panel.size, order }, aggs },
      ...(panel.metric === 'sum' && aggs),
    });
    const rows = (aggregations?.top.buckets ?? []).map((cell) => ({
      key: keyOf(cell, panel.by),
      value: measure(cell),
    }));
    const others = aggregations?.top.sum_other_doc_count ?? 0;
    const rest = !aggs
      ? others
      : others && aggregations?.m
        ? rows.reduce((left, row) => left - (row.value ?? 0), aggregations.m.value ?? 0)
        : 0;
    return { shape: 'top', rows, rest };
  }

  const plan = await planHistogram(panel.index, query, panel.by, scope, 50, signal);
  if (!plan) return { shape: 'time', times: [], step: 0, series: [] };
  type Timeline = { time: Buckets<Cell> };
  const time = { ...plan.aggregation, aggs };
  const split = panel.type === 'line' && panel.split;
  const { aggregations } = await ask<Timeline & { top: Buckets<Bucket & Timeline> }>(
    split ? { top: { terms: { field: split, size: panel.size }, aggs: { time } } } : { time },
  );
  const lines = !aggregations
    ? []
    : split
      ? aggregations.top.buckets.map((one) => ({ name: asLabel(keyOf(one, split)), cells: one.time.buckets }))
      : [{ name: metricName(panel), cells: aggregations.time.buckets }];
  // A document that arrives after the plan can give one line a bucket that the others lack.
  const times = [...new Set(lines.flatMap(({ cells }) => cells.map(({ key }) => Number(key))))].sort((a, b) => a - b);
  const series = lines.map(({ name, cells }) => {
    const values = new Map(cells.map((cell) => [Number(cell.key), measure(cell)]));
    return { name, values: times.map((at) => values.get(at) ?? null) };
  });
  return { shape: 'time', step: plan.step, times, series };
}
