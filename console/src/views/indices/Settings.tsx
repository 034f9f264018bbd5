import { putSettings } from '../../api/indices';
import { t } from '../../i18n';
import { asText, parse } from '../../lib/json';
import { asError } from '../../lib/load';
import { Button } from '../../ui/Button';
import { FormDialog, open } from '../../ui/dialog';
import { Input, type Values } from '../../ui/form';
import { Card } from '../../ui/layout';
import { Table } from '../../ui/Table';
import type { PartProps } from './part';
import { Change, RebuildDialog } from './Rebuild';

const fixed = /^index\.(creation_date|uuid|provided_name|version\.|number_of_routing_shards)/;

export function Settings({ name, index, onChange }: PartProps) {
  const apply = async (values: Values) => {
    const key = values.text('key'),
      value = values.text('value');
    const settings = { [key]: value.startsWith('[') ? parse(value) : value || null };
    try {
      await putSettings(name, settings);
      onChange();
    } catch (error) {
      if (!asError(error).message.includes('non dynamic settings')) throw error;
      const old = index.settings[key] ?? index.settings[`index.${key}`];
      open(
        <RebuildDialog name={name} change={() => ({ settings })}>
          <Change of={key} from={asText(old ?? t('Default'))} to={value || t('Default')} />
        </RebuildDialog>,
      );
    }
  };
  const edit = (key = '', value = '') =>
    open(
      <FormDialog title={t('Change a setting')} action={t('Apply')} onSubmit={apply}>
        <Input label={t('Setting')} name="key" defaultValue={key} placeholder="index.refresh_interval" required />
        <Input label={t('Value')} name="value" defaultValue={value} hint={t('Leave it empty for the default.')} />
      </FormDialog>,
    );
  return (
    <Card
      flush
      title={t('Settings')}
      actions={
        <Button icon="edit" onClick={() => edit()}>
          {t('Change a setting')}
        </Button>
      }
    >
      <Table
        rows={Object.entries(index.settings)}
        columns={[
          { title: t('Setting'), cell: ([key]) => key },
          { title: t('Value'), cell: ([, value]) => <code>{asText(value)}</code> },
          {
            title: '',
            end: true,
            cell: ([key, value]) =>
              !fixed.test(key) && (
                <Button icon="edit" label={t('Edit {name}', { name: key })} onClick={() => edit(key, asText(value))} />
              ),
          },
        ]}
      />
    </Card>
  );
}
