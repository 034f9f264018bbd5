import type { ComponentChildren } from 'preact';
import { describe } from '../../api/client';
import { cancelRebuild, getRebuild, startRebuild } from '../../api/rebuild';
import { t } from '../../i18n';
import { moment } from '../../i18n/format';
import { useLoad } from '../../lib/load';
import { stored } from '../../lib/stored';
import { Button } from '../../ui/Button';
import { FormDialog } from '../../ui/dialog';
import { Input, type Values } from '../../ui/form';
import { Meter } from '../../ui/layout';

interface Props {
  name: string;
  title?: string;
  change: (values: Values) => object;
  /** Says or asks what changes. */
  children: ComponentChildren;
}

export function RebuildDialog({ name, title = t('This change needs a rebuild'), change, children }: Props) {
  return (
    <FormDialog title={title} action={t('Rebuild')} onSubmit={(values) => startRebuild(name, change(values))}>
      {children}
      <p class="muted">
        {t(
          'Sinan builds a second copy of the index and switches to it under the same name, while reads and writes go on. It needs disk space for both. If a document does not fit, the index stays as it was.',
        )}
      </p>
    </FormDialog>
  );
}

export const Change = ({ of, from, to }: { of: string; from: string; to: string }) => (
  <div class="notice accent">
    <b>{of}</b>
    <code>
      {from} → {to}
    </code>
  </div>
);

export const ShardsDialog = ({ name, shards }: { name: string; shards?: string }) => (
  <RebuildDialog
    name={name}
    title={t('Change the shard count')}
    change={(values) => ({ settings: { number_of_shards: Number(values.text('shards')) } })}
  >
    <Input label={t('Shards')} name="shards" type="number" min={1} max={1024} defaultValue={shards} required />
  </RebuildDialog>
);

/** When the rebuilds began whose outcomes have been read and closed. */
const dismissed = stored<number[]>('rebuilds', []);

export function RebuildProgress({ name }: { name: string }) {
  const { data: rebuild, reload } = useLoad((signal) => getRebuild(name, signal), null, 1000);
  if (!rebuild || rebuild.state === 'cancelled') return null;
  const { state, copied, total, error = {}, start_time_in_millis: began } = rebuild;
  if (state === 'running')
    return (
      <div class="notice accent" role="status">
        {t('Rebuilding: {done} of {total} documents', { done: copied, total })}
        <span class="grow">
          <Meter label={t('Progress')} share={copied / (total || 1)} />
        </span>
        <Button onClick={() => cancelRebuild(name).then(reload)}>{t('Cancel')}</Button>
      </div>
    );
  return dismissed.value.includes(began) ? null : (
    <div class={state === 'done' ? 'notice good' : 'notice bad'} role="status">
      <span class="grow">
        {state === 'done'
          ? t('The index has been rebuilt.')
          : t('The rebuild stopped: {reason}', { reason: describe(error) })}
      </span>
      <small>{moment(began)}</small>
      <Button
        icon="close"
        label={t('Close')}
        onClick={() => (dismissed.value = [began, ...dismissed.value.slice(0, 50)])}
      />
    </div>
  );
}
