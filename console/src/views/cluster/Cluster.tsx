import { useEffect } from 'preact/hooks';
import { hasStatus } from '../../api/client';
import { getHealth, getNodeStats } from '../../api/cluster';
import { listIndices } from '../../api/indices';
import { t } from '../../i18n';
import { bytes, number } from '../../i18n/format';
import { sum } from '../../lib/lists';
import { useLoad } from '../../lib/load';
import { go, route } from '../../lib/router';
import { Welcome } from '../../sample/Welcome';
import { HealthMark, Page, Stat } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { loadLayout } from './layout';
import { LiveCharts, record } from './LiveCharts';
import { ShardGrid } from './ShardGrid';

export function Cluster() {
  const state = useLoad((signal) => Promise.all([getHealth(signal), loadLayout(signal)]), null, 1000);
  const indices = useLoad((signal) => listIndices(false, signal), null, 5000).data;
  const samples = useLoad(async (signal) => record(await getNodeStats(signal)), null, 2000).data;
  // Someone who may only search is better off starting there.
  const misplaced = !route.value.view && hasStatus(state.error, 403);
  useEffect(() => void (misplaced && go('discover', {}, 'replaceState')), [misplaced]);
  const total = (column: 'docs.count' | 'store.size') => sum(indices?.map((row) => Number(row[column])) ?? []);
  return (
    <Page wide title={t('Cluster')}>
      <Loaded from={state} live>
        {([health, layout]) => (
          <>
            <div class="stats">
              <Stat
                label={t('Health')}
                note={
                  health.unassigned_shards
                    ? t('{n} copy is unassigned|{n} copies are unassigned', { n: health.unassigned_shards })
                    : t('Every copy is assigned')
                }
              >
                <HealthMark status={health.status} />
              </Stat>
              <Stat
                label={t('Nodes')}
                note={t('Master: {name}', { name: layout.members.find(({ master }) => master)?.name ?? '–' })}
              >
                {health.number_of_nodes}
              </Stat>
              <Stat
                label={t('Shards')}
                note={t('{n} recovering or moving', { n: health.initializing_shards + health.relocating_shards })}
              >
                {number(health.active_shards)}
              </Stat>
              <Stat
                label={t('Documents')}
                note={
                  indices &&
                  t('{n} index, {size}|{n} indices, {size}', { n: indices.length, size: bytes(total('store.size')) })
                }
              >
                {indices ? number(total('docs.count')) : '–'}
              </Stat>
            </div>
            {indices?.length === 0 && <Welcome />}
            <LiveCharts samples={samples} />
            <ShardGrid layout={layout} onChange={state.reload} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
