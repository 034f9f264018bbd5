import type { Field } from '../../api/fields';
import { TimeChart } from '../../charts/TimeChart';
import { t } from '../../i18n';
import { useLoad } from '../../lib/load';
import { toQuery } from '../../query/scope';
import { between, type TimeRange } from '../../query/time';
import { Select } from '../../ui/form';
import { Loaded } from '../../ui/states';
import { loadHistogram, type View } from './model';

export function Histogram({
  view,
  field,
  round,
  onBrush,
}: {
  view: View;
  field: string;
  round: number;
  onBrush: (range: TimeRange) => void;
}) {
  const load = useLoad((signal) => loadHistogram(view, field, signal), [toQuery(view, field), field, round]);
  return (
    <div class="histogram">
      <Loaded from={load}>
        {({ times, counts, step }) => (
          <TimeChart
            bars
            label={t('Documents over time. Drag to zoom in.')}
            times={times}
            step={step}
            series={[{ name: t('Documents'), values: counts }]}
            onBrush={(from, to) => onBrush(between(from, to))}
          />
        )}
      </Loaded>
    </div>
  );
}

export function TimeFieldSelect({
  fields,
  value = '-',
  onChange,
}: {
  fields: Field[];
  value?: string;
  onChange: (name: string) => void;
}) {
  const dates = fields.filter(({ kind, exact }) => kind === 'date' && exact).map(({ name }) => name);
  return dates.length ? (
    <Select
      bare
      label={t('Time field')}
      value={value}
      options={[...dates, ['-', t('No time field')]]}
      onChange={onChange}
    />
  ) : null;
}
