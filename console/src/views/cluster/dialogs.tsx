import { explainCopy, moveCopy, setDrained } from '../../api/cluster';
import { t, type Text } from '../../i18n';
import { useLoad } from '../../lib/load';
import { Button } from '../../ui/Button';
import { close, Dialog, FormDialog } from '../../ui/dialog';
import { Meter } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { Table } from '../../ui/Table';
import { loadLayout, type Copy, type Member } from './layout';

export const copyName = ({ index, shard, primary }: Copy) =>
  `${index} [${shard}] ${primary ? t('Primary') : t('Replica')}`;

const causes: Record<string, Text> = {
  INDEX_CREATED: 'The index is new.',
  REPLICA_ADDED: 'More replicas were asked for.',
  NODE_LEFT: 'Its node left the cluster.',
  NODE_RESTARTING: 'Its node is restarting.',
  ALLOCATION_FAILED: 'It failed on its node.',
  PRIMARY_FAILED: 'Its primary failed.',
  NEW_INDEX_RESTORED: 'It is being restored from a snapshot.',
};

function WhyUnassigned({ copy }: { copy: Copy }) {
  return (
    <Loaded from={useLoad(() => explainCopy(copy))}>
      {({ allocate_explanation, unassigned_info, node_allocation_decisions = [] }) =>
        unassigned_info ? (
          <>
            <p>
              {causes[unassigned_info.reason] ? t(causes[unassigned_info.reason]!) : unassigned_info.reason}{' '}
              <span class="muted">{unassigned_info.details}</span>
            </p>
            <div class="notice warn">{allocate_explanation}</div>
            <Table
              rows={node_allocation_decisions}
              columns={[
                { title: t('Node'), cell: (row) => <b class="nowrap">{row.node_name}</b> },
                { title: t('Objection'), cell: (row) => row.deciders?.map((one) => one.explanation).join('; ') || '–' },
              ]}
            />
          </>
        ) : (
          <p>{t('This copy has been assigned meanwhile.')}</p>
        )
      }
    </Loaded>
  );
}

function Move({ copy, onChange }: { copy: Copy; onChange: () => void }) {
  const move = async (to: string) => {
    await moveCopy(copy, to);
    close();
    onChange();
  };
  return (
    <Loaded from={useLoad(loadLayout)}>
      {({ members, copies }) => {
        const holders = copies
          .filter(({ index, shard }) => index === copy.index && shard === copy.shard)
          .map(({ node }) => node);
        const free = members.filter(({ id, away, drained }) => !away && !drained && !holders.includes(id));
        return (
          <>
            <p>
              {free.length
                ? t('It keeps serving while it moves. Rebalancing may later move it again.')
                : t('It has nowhere to go: every other node holds this shard, is away or is drained.')}
            </p>
            <div class="row wrap">
              {free.map(({ id, name }) => (
                <Button key={id} icon="right" onClick={() => move(id)}>
                  {t('Move to {name}', { name })}
                </Button>
              ))}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function Progress({ copy }: { copy: Copy }) {
  return (
    <Loaded from={useLoad(loadLayout, null, 1000)} live>
      {({ rows, members }) => {
        const cells = rows.find(({ index }) => index === copy.index)?.cells ?? {};
        const building = Object.values(cells)
          .flat()
          .filter(({ shard, state }) => shard === copy.shard && state === 'INITIALIZING');
        return building.length ? (
          building.map(({ node, progress = 0 }) => (
            <div key={node} class="stack">
              <p>
                {t('Being built on {name}', { name: members.find(({ id }) => id === node)?.name ?? '' })} · {progress}%
              </p>
              <Meter label={t('Progress')} share={progress / 100} />
            </div>
          ))
        ) : (
          <p>{t('The recovery has ended.')}</p>
        );
      }}
    </Loaded>
  );
}

export function CopyDialog({ copy, onChange }: { copy: Copy; onChange: () => void }) {
  return (
    <Dialog title={copyName(copy)}>
      {copy.state === 'UNASSIGNED' ? (
        <WhyUnassigned copy={copy} />
      ) : copy.state === 'STARTED' ? (
        <Move copy={copy} onChange={onChange} />
      ) : (
        <Progress copy={copy} />
      )}
    </Dialog>
  );
}

export function NodeDialog({ member: { name, drained, away }, onChange }: { member: Member; onChange: () => void }) {
  const effect = away
    ? t('This node is away. Draining it removes it from the cluster, and its copies are rebuilt elsewhere.')
    : t('Draining moves every shard off this node, so that it can be stopped. Reads and writes go on.');
  return (
    <FormDialog
      title={name}
      action={drained ? t('Stop draining') : t('Drain this node')}
      onSubmit={() => setDrained(name, !drained).then(onChange)}
    >
      <p>{drained ? t('This node is given no shards. Stop draining it, and it gets its share again.') : effect}</p>
    </FormDialog>
  );
}
