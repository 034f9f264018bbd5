import { t } from '../i18n';
import { moment } from '../i18n/format';
import { close, FormDialog } from '../ui/dialog';
import { Input, type Values } from '../ui/form';
import { timeZone } from './scope';
import { between, presets, toMillis, type TimeRange } from './time';

export function TimeDialog({ range, onChange }: { range: TimeRange; onChange: (range: TimeRange) => void }) {
  const local = (end: string, ago: number) => moment(toMillis(end) ?? Date.now() - ago).replace(' ', 'T');
  const apply = (values: Values) => {
    const from = Date.parse(values.text('from')),
      to = Date.parse(values.text('to'));
    if (from >= to) throw new Error(t('The start must come before the end.'));
    onChange(between(from, to));
  };
  return (
    <FormDialog title={t('Time range')} action={t('Apply')} onSubmit={apply}>
      <div class="presets">
        {presets.map(([from, name]) => (
          <button
            key={from}
            type="button"
            class="toggle"
            aria-pressed={range.from === from && range.to === (from && 'now')}
            onClick={() => {
              onChange({ from, to: from && 'now' });
              close();
            }}
          >
            {t(name)}
          </button>
        ))}
      </div>
      <div class="pair">
        <Input
          label={t('From')}
          name="from"
          type="datetime-local"
          step={1}
          required
          defaultValue={local(range.from, 86_400_000)}
        />
        <Input label={t('To')} name="to" type="datetime-local" step={1} required defaultValue={local(range.to, 0)} />
      </div>
      <small class="muted">{t('Times are in {zone}.', { zone: timeZone() })}</small>
    </FormDialog>
  );
}
