import { useState } from 'preact/hooks';
import { putLimit, type Rule } from '../../api/limits';
import { t, translated } from '../../i18n';
import { splitList } from '../../lib/lists';
import { FormDialog } from '../../ui/dialog';
import { Check, Input, Select, type Values } from '../../ui/form';

export const pers = { all: 'All together', user: 'Each user', address: 'Each address', index: 'Each index' } as const;
export const units = { requests: 'Requests', documents: 'Documents', bytes: 'Bytes' } as const;
export const algorithms = {
  token_bucket: 'Token bucket',
  leaky_bucket: 'Leaky bucket',
  fixed_window: 'Fixed window',
  sliding_window: 'Sliding window',
} as const;
const actions = { search: 'Searches', read: 'Reads', write: 'Writes', admin: 'Administration' } as const;
const lists = { indices: 'Indices', users: 'Users', addresses: 'Addresses' } as const;

const blank: Rule = {
  match: { actions: ['search'] },
  per: 'all',
  unit: 'requests',
  algorithm: 'token_bucket',
  rate: 100,
  period: '1s',
};

export function RuleDialog({
  name,
  initial = blank,
  taken = [],
  onDone,
}: {
  name?: string;
  initial?: Rule;
  taken?: string[];
  onDone: () => void;
}) {
  const [rule, setRule] = useState(initial);
  const save = async (values: Values) => {
    if (taken.includes(values.text('name'))) throw new Error(t('That name is taken.'));
    if (!values.all('actions').length) throw new Error(t('Choose at least one.'));
    const match = [
      ['actions', values.all('actions')],
      ...Object.keys(lists).map((key) => [key, splitList(values.text(key))] as const),
    ] as const;
    await putLimit(name ?? values.text('name'), {
      ...rule,
      match: Object.fromEntries(match.filter(([, list]) => list.length)),
      rate: Number(values.text('rate')),
      period: values.text('period'),
      burst: Number(values.text('burst')) || undefined,
    });
    onDone();
  };
  const everyAction = !initial.match?.actions?.length;
  return (
    <FormDialog title={name ?? t('Add a rule')} action={t('Save')} onSubmit={save}>
      {!name && <Input label={t('Name')} name="name" required />}
      <h3>{t('Applies to')}</h3>
      <div class="row wrap">
        {translated(actions).map(([key, label]) => (
          <Check
            key={key}
            label={label}
            name="actions"
            value={key}
            defaultChecked={everyAction || initial.match?.actions?.includes(key)}
          />
        ))}
      </div>
      <div class="triple">
        {translated(lists).map(([key, label]) => (
          <Input
            key={key}
            label={label}
            name={key}
            placeholder={t('All')}
            defaultValue={initial.match?.[key]?.join(', ')}
          />
        ))}
      </div>
      <h3>{t('Allowance')}</h3>
      <div class="triple">
        <Input label={t('Limit')} name="rate" type="number" min={1} required defaultValue={String(initial.rate)} />
        <Select
          label={t('Unit')}
          value={rule.unit}
          options={translated(units)}
          onChange={(unit) => setRule({ ...rule, unit })}
        />
        <Input label={t('Period')} name="period" required defaultValue={initial.period} />
        <Select
          label={t('Counted for')}
          value={rule.per}
          options={translated(pers)}
          onChange={(per) => setRule({ ...rule, per })}
        />
        <Select
          label={t('Algorithm')}
          value={rule.algorithm}
          options={translated(algorithms)}
          onChange={(algorithm) => setRule({ ...rule, algorithm })}
        />
        {rule.algorithm.endsWith('bucket') && (
          <Input
            label={t('Burst')}
            name="burst"
            type="number"
            min={1}
            placeholder={t('Automatic')}
            defaultValue={initial.burst === initial.rate ? '' : initial.burst?.toString()}
          />
        )}
      </div>
    </FormDialog>
  );
}
