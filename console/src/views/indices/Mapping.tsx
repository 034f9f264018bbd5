import { useState } from 'preact/hooks';
import { mappedFields, ownAnalyzers, putMapping, withField, type Property } from '../../api/indices';
import { t } from '../../i18n';
import { pretty } from '../../lib/json';
import { asError } from '../../lib/load';
import { Button } from '../../ui/Button';
import { FormDialog, open } from '../../ui/dialog';
import { Input, type Values } from '../../ui/form';
import { Badge, Card } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { Table } from '../../ui/Table';
import { copy } from '../../ui/toast';
import { TypeInputs } from './FieldInputs';
import type { PartProps } from './part';
import { Change, RebuildDialog } from './Rebuild';

const summary = ({ type = 'object', analyzer }: Property) => (analyzer ? `${type} (${analyzer})` : type);

function FieldDialog({ name, index, onChange, field, initial }: PartProps & { field?: string; initial: Property }) {
  const [property, setProperty] = useState(initial);
  const apply = async (values: Values) => {
    const named = field ?? values.text('name');
    if (!field && mappedFields(index.mappings).some(([other]) => other === named))
      throw new Error(t('That name is taken.'));
    const mappings = withField(index.mappings, named, property);
    try {
      await putMapping(name, mappings);
      onChange();
    } catch (error) {
      if (!asError(error).message.includes('_rebuild')) throw error;
      open(
        <RebuildDialog name={name} change={() => ({ mappings })}>
          <Change of={named} from={summary(initial)} to={summary(property)} />
        </RebuildDialog>,
      );
    }
  };
  return (
    <FormDialog title={field ?? t('Add a field')} action={t('Apply')} onSubmit={apply}>
      {!field && <Input label={t('Name')} name="name" required />}
      <div class="pair">
        <TypeInputs analyzers={ownAnalyzers(index)} value={property} onChange={setProperty} />
      </div>
    </FormDialog>
  );
}

const options = ({ type: _type, properties: _properties, fields: _fields, ...rest }: Property) =>
  Object.entries(rest)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
    .join(', ');

export function Mapping(props: PartProps) {
  const { mappings } = props.index;
  const fields = mappedFields(mappings);
  const drop = (field: string) =>
    open(
      <RebuildDialog
        name={props.name}
        title={t('Stop indexing {name}', { name: field })}
        change={() => ({ mappings: withField(mappings, field, null) })}
      >
        <p>{t('Searches will no longer find this field. Its values stay in the documents.')}</p>
      </RebuildDialog>,
    );
  return (
    <Card
      flush
      title={t('{n} field|{n} fields', { n: fields.length })}
      actions={
        <>
          <Button look="quiet" icon="copy" onClick={() => copy(pretty(mappings))}>
            {t('Copy as JSON')}
          </Button>
          <Button icon="plus" onClick={() => open(<FieldDialog {...props} initial={{ type: 'keyword' }} />)}>
            {t('Add a field')}
          </Button>
        </>
      }
    >
      <Table
        rows={fields}
        empty={<Empty icon="text" title={t('No fields yet')} hint={t('Fields are mapped as documents bring them.')} />}
        columns={[
          { title: t('Field'), order: ([name]) => name, cell: ([name]) => name },
          {
            title: t('Type'),
            order: ([, field]) => field.type ?? '',
            cell: ([, field]) => <Badge>{field.type ?? 'object'}</Badge>,
          },
          { title: t('Options'), cell: ([, field]) => <code class="muted">{options(field)}</code> },
          {
            title: '',
            end: true,
            cell: ([name, field]) =>
              !field.properties && (
                <>
                  <Button
                    icon="edit"
                    label={t('Edit {name}', { name })}
                    onClick={() => open(<FieldDialog {...props} field={name} initial={field} />)}
                  />
                  <Button icon="trash" label={t('Stop indexing {name}', { name })} onClick={() => drop(name)} />
                </>
              ),
          },
        ]}
      />
    </Card>
  );
}
