import { useState } from 'preact/hooks';
import { getFields, type Field } from '../../api/fields';
import { t, translated } from '../../i18n';
import { useLoad, useSettled } from '../../lib/load';
import { IndexPicker } from '../../query/IndexPicker';
import { defaultTimeField, type Scope } from '../../query/scope';
import { FormDialog } from '../../ui/dialog';
import { Input, Labelled, Select } from '../../ui/form';
import { Card } from '../../ui/layout';
import { Empty, Failure } from '../../ui/states';
import { isComplete, metrics, titleOf, types, type Panel } from './model';
import { PanelBody } from './PanelBody';

const widths = { 3: 'A quarter', 4: 'A third', 6: 'Half', 8: 'Two thirds', 12: 'Full' } as const;

/** The fields that each of a panel's choices can take. */
function choices({ type, metric }: Panel, fields: Field[]) {
  const names = (fits: (field: Field) => boolean) =>
    fields.filter((field) => field.exact === field.name && fits(field)).map(({ name }) => name);
  return {
    of: names(({ kind }) => metric === 'cardinality' || kind === 'number'),
    by: names(({ kind }) => (type === 'line' ? kind === 'date' : type === 'bar' || kind !== 'date')),
    split: names(({ kind }) => kind !== 'date'),
  };
}

export function PanelEditor({
  initial,
  scope,
  onDone,
}: {
  initial: Panel;
  scope: Scope;
  onDone: (panel: Panel) => void;
}) {
  const [draft, setDraft] = useState(initial);

  const fields = useLoad(async (signal) => (draft.index ? getFields(draft.index, signal) : []), draft.index);
  const all = fields.data ?? [];
  const can = choices(draft, all);
  const fitting = (key: keyof typeof can, otherwise = '') => (can[key].includes(draft[key]) ? draft[key] : otherwise);
  const likeliest = [
    defaultTimeField(all),
    all.find(({ kind, exact }) => kind === 'keyword' && exact)?.name,
    can.by[0],
  ].find((name) => name && can.by.includes(name));
  const panel = { ...draft, of: fitting('of', can.of[0]), by: fitting('by', likeliest), split: fitting('split') };
  const query = useSettled(panel.query, 500);
  const { type } = panel;
  const ready = isComplete(panel) && !fields.loading && !fields.error;
  const set = (change: Partial<Panel>) => setDraft({ ...(ready ? panel : draft), ...change });
  const counted = type === 'line' ? !!panel.split : type !== 'number' && can.split.includes(panel.by);
  // Only what adds up can be a share of a whole.
  const usable = translated(metrics).filter(([key]) => type !== 'pie' || key === 'count' || key === 'sum');
  return (
    <FormDialog size="wide" title={t('Panel')} action={t('Apply')} disabled={!ready} onSubmit={() => onDone(panel)}>
      <div class="panel-editor">
        <div class="stack">
          <Input
            label={t('Title')}
            placeholder={ready ? titleOf(panel) : ''}
            value={panel.title}
            onInput={(event) => set({ title: event.currentTarget.value })}
          />
          <Labelled label={t('Index')}>
            <IndexPicker value={panel.index} onChange={(index) => set({ index })} />
          </Labelled>
          <div class="pair">
            <Select
              label={t('Type')}
              value={type}
              options={translated(types)}
              onChange={(next) =>
                set({ type: next, metric: next === 'pie' && panel.metric !== 'sum' ? 'count' : panel.metric })
              }
            />
            <Select
              label={t('Width')}
              value={String(panel.width)}
              options={translated<string>(widths)}
              onChange={(width) => set({ width: Number(width) })}
            />
            <Select label={t('Measure')} value={panel.metric} options={usable} onChange={(metric) => set({ metric })} />
            {panel.metric !== 'count' && (
              <Select label={t('Of the field')} value={panel.of} options={can.of} onChange={(of) => set({ of })} />
            )}
            {type !== 'number' && (
              <Select
                label={type === 'line' ? t('Time field') : t('Group by')}
                value={panel.by}
                options={can.by}
                onChange={(by) => set({ by })}
              />
            )}
            {type === 'line' && (
              <Select
                label={t('A line for each')}
                value={panel.split}
                options={[['', '–'], ...can.split]}
                onChange={(split) => set({ split })}
              />
            )}
            {counted && (
              <Select
                label={t('Top values')}
                value={String(panel.size)}
                options={['3', '5', '6', '8', ...(type === 'bar' || type === 'table' ? ['10', '20', '50', '100'] : [])]}
                onChange={(size) => set({ size: Number(size) })}
              />
            )}
          </div>
          <Input
            label={t('Query for this panel alone')}
            value={panel.query}
            placeholder={t('Search for words, or field:value')}
            onInput={(event) => set({ query: event.currentTarget.value })}
          />
        </div>
        <Card class="panel" title={ready ? titleOf(panel) : t('Preview')}>
          <Failure error={fields.error} />
          {ready ? (
            <PanelBody key={type} panel={{ ...panel, query }} scope={scope} />
          ) : (
            !fields.loading && (
              <Empty
                icon="chart"
                title={t('Nothing to draw yet')}
                hint={t('Choose an index that has fields for this type of panel.')}
              />
            )
          )}
        </Card>
      </div>
    </FormDialog>
  );
}
