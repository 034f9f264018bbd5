import { useMemo } from 'preact/hooks';
import type { NodeStats } from '../../api/cluster';
import { Legend, TimeChart } from '../../charts/TimeChart';
import { t, type Text } from '../../i18n';
import { bytes, number } from '../../i18n/format';
import { byName, sum } from '../../lib/lists';
import { Card } from '../../ui/layout';

interface Sample {
  at: number;
  nodes: Map<string, NodeStats>;
}

let history: Sample[] = [];

/** Adds a sample to those of the last five minutes, which outlast a visit to another view. */
export function record(nodes: NodeStats[]): Sample[] {
  const at = Date.now();
  history = [
    ...history.filter((sample) => at - sample.at < 300_000),
    { at, nodes: new Map(nodes.map((node) => [node.name, node])) },
  ];
  return history;
}

/** A counter is shown by its rate, and anything else is a size. */
const measures: { name: Text; counter?: boolean; read: (node: NodeStats) => number }[] = [
  { name: 'Indexing', counter: true, read: (node) => node.indices.indexing.index_total },
  { name: 'Searching', counter: true, read: (node) => node.indices.search.query_total },
  { name: 'Memory', read: (node) => node.jvm.mem.heap_used_in_bytes },
  { name: 'Data on disk', read: (node) => node.indices.store.size_in_bytes },
];

function charts(samples: Sample[]) {
  const names = [...new Set(samples.flatMap(({ nodes }) => [...nodes.keys()]))].sort(byName);
  const times = samples.map(({ at }) => at);
  const free = Math.min(...[...(samples.at(-1)?.nodes.values() ?? [])].map(({ fs }) => fs.total.available_in_bytes));
  return (
    <section class="live">
      {measures.map(({ name, counter, read }) => {
        const valueAt = (node: string, i: number) => {
          const now = samples[i]!.nodes.get(node),
            before = samples[i - 1]?.nodes.get(node);
          if (!now || !counter) return now ? read(now) : null;
          return before ? (Math.max(0, read(now) - read(before)) * 1000) / (times[i]! - times[i - 1]!) : null;
        };
        const series = names.map((node) => ({ name: node, values: samples.map((_, i) => valueAt(node, i)) }));
        const latest = sum(series.map(({ values }) => values.at(-1) ?? 0));
        return (
          <Card
            key={name}
            title={t(name)}
            actions={<b>{counter ? t('{rate}/s', { rate: number(Math.round(latest)) }) : bytes(latest)}</b>}
          >
            <TimeChart label={t(name)} times={times} series={series} step={2000} inBytes={!counter} />
          </Card>
        );
      })}
      <footer class="row spread">
        <Legend names={names} />
        {Number.isFinite(free) && (
          <small class="muted">{t('The fullest disk has {size} free', { size: bytes(free) })}</small>
        )}
      </footer>
    </section>
  );
}

export const LiveCharts = ({ samples = history }: { samples?: Sample[] }) => useMemo(() => charts(samples), [samples]);
