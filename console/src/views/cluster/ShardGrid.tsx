import { useMemo } from 'preact/hooks';
import { t } from '../../i18n';
import { addressState, href } from '../../lib/router';
import { open } from '../../ui/dialog';
import { Check, contains, Finder } from '../../ui/form';
import { Badge, Card } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { CopyDialog, copyName, NodeDialog } from './dialogs';
import type { Copy, Layout, Member, Row } from './layout';

const states = {
  STARTED: 'Started',
  INITIALIZING: 'Recovering',
  RELOCATING: 'Moving',
  UNASSIGNED: 'Unassigned',
} as const;

/** The grid is one stop for Tab in each row, and the arrow keys walk its shards. */
function walk(event: KeyboardEvent): void {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!step) return;
  const all = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>('.shard')];
  all[all.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}

interface RowProps {
  row: Row;
  columns: string[];
  onPick: (copy: Copy) => void;
}

function drawRow({ row, columns, onPick }: RowProps) {
  const first = columns.map((id) => row.cells[id]?.[0]).find(Boolean);
  return (
    <div class="grid-row" role="row">
      <div role="rowheader">
        <a class="clip" title={row.index} href={href('indices/detail', { name: row.index })}>
          {row.index}
        </a>
      </div>
      {columns.map((id) => (
        <div key={id} role="cell">
          {row.cells[id]?.map((copy, i) => {
            const label = `${copyName(copy)} · ${t(states[copy.state])}${copy.progress === undefined ? '' : ` ${copy.progress}%`}`;
            return (
              <button
                key={i}
                type="button"
                class={`shard ${copy.primary ? 'primary' : 'replica'} ${copy.state.toLowerCase()}`}
                style={{ '--done': `${copy.progress ?? 0}%` }}
                tabIndex={copy === first ? 0 : -1}
                title={label}
                aria-label={label}
                onClick={() => onPick(copy)}
              >
                {copy.shard}
              </button>
            );
          })}
        </div>
      ))}
    </div>
  );
}

/** Only a row that has changed is drawn again. */
function IndexRow(props: RowProps) {
  const content = JSON.stringify(props);
  // oxlint-disable-next-line react-hooks/exhaustive-deps -- each poll brings equal rows as new objects
  return useMemo(() => drawRow(props), [content]);
}

function NodeHead({ member, onChange }: { member: Member; onChange: () => void }) {
  return (
    <div role="columnheader">
      <button type="button" class="node" onClick={() => open(<NodeDialog member={member} onChange={onChange} />)}>
        <span class="row">
          <b class="clip">{member.name}</b>
          {member.master && <Badge tone="accent">{t('Master')}</Badge>}
          {member.away && <Badge tone="bad">{t('Away')}</Badge>}
          {member.drained && <Badge tone="warn">{member.copies ? t('Draining') : t('Drained')}</Badge>}
        </span>
        <small class="muted clip">
          {member.address} · {t('{n} shard|{n} shards', { n: member.copies })}
        </small>
      </button>
    </div>
  );
}

export function ShardGrid({ layout, onChange }: { layout: Layout; onChange: () => void }) {
  const [{ find, troubled }, update] = addressState({ find: '', troubled: false });
  const unassigned = layout.rows.some(({ cells }) => cells['']);
  const columns = [...layout.members.map(({ id }) => id), ...(unassigned ? [''] : [])];
  const rows = layout.rows.filter((row) => contains(row.index, find) && (row.troubled || !troubled));
  const pick = (copy: Copy) => open(<CopyDialog copy={copy} onChange={onChange} />);
  return (
    <Card
      flush
      title={t('Shards by node')}
      actions={
        <>
          <Check
            label={t('Only those in trouble')}
            checked={troubled}
            onChange={() => update({ troubled: !troubled })}
          />
          <Finder label={t('Find an index')} value={find} onInput={(text) => update({ find: text }, 'replaceState')} />
        </>
      }
    >
      <div
        class="grid"
        role="table"
        aria-label={t('Shards by node')}
        style={{ '--columns': columns.length }}
        onKeyDown={walk}
      >
        <div class="grid-row head" role="row">
          <div role="columnheader" class="muted">
            {t('Index')}
          </div>
          {layout.members.map((member) => (
            <NodeHead key={member.name} member={member} onChange={onChange} />
          ))}
          {unassigned && (
            <div role="columnheader">
              <Badge tone="warn">{t('Unassigned')}</Badge>
            </div>
          )}
        </div>
        {rows.map((row) => (
          <IndexRow key={row.index} row={row} columns={columns} onPick={pick} />
        ))}
      </div>
      {!rows.length &&
        layout.rows.length > 0 &&
        (find ? (
          <Empty icon="search" title={t('Nothing matches')} />
        ) : (
          <Empty icon="check" title={t('Every copy is assigned')} />
        ))}
      <footer class="legend">
        <span>
          <i class="shard primary" />
          {t('Primary')}
        </span>
        <span>
          <i class="shard replica" />
          {t('Replica')}
        </span>
        {(['INITIALIZING', 'RELOCATING', 'UNASSIGNED'] as const).map((state) => (
          <span key={state}>
            <i class={`shard ${state.toLowerCase()}`} />
            {t(states[state])}
          </span>
        ))}
        <span class="hint">{t('Click a shard to move it, or a node to drain it.')}</span>
      </footer>
    </Card>
  );
}
