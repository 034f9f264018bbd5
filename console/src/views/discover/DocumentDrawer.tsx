import type { Field } from '../../api/fields';
import { deleteDocument, getDocument, type Hit } from '../../api/search';
import { t } from '../../i18n';
import { pretty, type Scalar } from '../../lib/json';
import { href } from '../../lib/router';
import type { Filter } from '../../query/scope';
import { Button } from '../../ui/Button';
import { close, DeleteButton, Dialog, open } from '../../ui/dialog';
import { Table } from '../../ui/Table';
import { copy } from '../../ui/toast';
import { FilterButtons } from './FieldList';
import { highlightsOf, Values } from './HitTable';
import { valuesOf } from './model';

interface Props {
  hit: Hit;
  query: string;
  fields: Field[];
  onFilter: (filter: Filter) => void;
  onChange: () => void;
}

export function DocumentDrawer({ hit, query, fields, onFilter, onChange }: Props) {
  const edit = async () => {
    const [{ DocumentEditor }, revision] = await Promise.all([import('./DocumentEditor'), getDocument(hit)]);
    open(<DocumentEditor id={hit} revision={revision} onChange={onChange} />);
  };
  const mapped = new Map(fields.map((field) => [field.name, field]));
  return (
    <Dialog size="drawer" title={`${hit._index} / ${hit._id}`}>
      <div class="row">
        <Button icon="edit" onClick={edit}>
          {t('Edit')}
        </Button>
        <Button icon="copy" onClick={() => copy(pretty(hit._source))}>
          {t('Copy as JSON')}
        </Button>
        <DeleteButton
          spelt
          name={hit._id}
          consequence={t('This cannot be undone.')}
          remove={async () => deleteDocument(hit, await getDocument(hit))}
          done={onChange}
        />
        {query && (
          <a
            class="push"
            href={href('analysis/explain', { index: hit._index, id: hit._id, routing: hit._routing ?? '', query })}
          >
            {t('Why does it match?')}
          </a>
        )}
      </div>
      <Table
        rows={[...valuesOf(hit)]}
        columns={[
          { title: t('Field'), cell: ([name]) => <span class="muted name">{name}</span> },
          {
            title: t('Value'),
            cell: ([name, values]) => (
              <div class="prose">
                <Values values={values} highlights={highlightsOf(hit, name)} limit={Infinity} />
              </div>
            ),
          },
          {
            title: '',
            end: true,
            cell: ([field, values]) =>
              values.length === 1 &&
              mapped.has(field) && (
                <FilterButtons
                  filter={{ field, value: values[0] as Scalar, nested: mapped.get(field)?.nested }}
                  onFilter={(filter) => {
                    close();
                    onFilter(filter);
                  }}
                />
              ),
          },
        ]}
      />
    </Dialog>
  );
}
