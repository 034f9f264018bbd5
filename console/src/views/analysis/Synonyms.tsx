import {
  createSynonymSet,
  deleteSynonyms,
  deleteSynonymSet,
  getSynonyms,
  listSynonymSets,
  putSynonyms,
  type SynonymRule,
} from '../../api/analysis';
import { t } from '../../i18n';
import { useLoad } from '../../lib/load';
import { addressState } from '../../lib/router';
import { Button } from '../../ui/Button';
import { askName, DeleteButton, FormDialog, open } from '../../ui/dialog';
import { contains, Finder, Input, Select } from '../../ui/form';
import { Card } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Table } from '../../ui/Table';

const newId = () => `${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 8)}`;

function Rules({ set, find, onFind }: { set: string; find: string; onFind: (text: string) => void }) {
  const load = useLoad(() => getSynonyms(set));
  const edit = ({ id, synonyms }: SynonymRule) =>
    open(
      <FormDialog
        title={t('Synonyms')}
        action={t('Save')}
        onSubmit={(values) =>
          putSynonyms(set, { id, synonyms: values.text('rule').replaceAll('，', ',') }).then(load.reload)
        }
      >
        <Input
          label={t('Rule')}
          name="rule"
          defaultValue={synonyms}
          required
          placeholder="土豆, 马铃薯, potato"
          hint={t('“a, b, c” makes them equal. “a => b” replaces a with b.')}
        />
      </FormDialog>,
    );
  return (
    <Card
      flush
      title={load.data && t('{n} rule|{n} rules', { n: load.data.length })}
      actions={
        <>
          <Finder label={t('Find a word')} value={find} onInput={onFind} />
          <Button icon="plus" onClick={() => edit({ id: newId(), synonyms: '' })}>
            {t('Add a rule')}
          </Button>
        </>
      }
    >
      <Loaded from={load}>
        {(rules) => (
          <Table
            rows={rules.filter(({ synonyms }) => contains(synonyms, find))}
            empty={<Empty icon="text" title={rules.length ? t('Nothing matches') : t('No rules yet')} />}
            columns={[
              { title: t('Rule'), cell: ({ synonyms }) => synonyms },
              {
                title: '',
                end: true,
                cell: (rule) => (
                  <>
                    <Button icon="edit" label={t('Edit')} onClick={() => edit(rule)} />
                    <DeleteButton
                      name={rule.synonyms}
                      consequence={t('This cannot be undone.')}
                      remove={() => deleteSynonyms(set, rule.id)}
                      done={load.reload}
                    />
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function Synonyms() {
  const [{ set: wanted, find }, update] = addressState({ set: '', find: '' });
  const load = useLoad(listSynonymSets);
  const create = async (set: string) => {
    if ((await listSynonymSets()).includes(set)) throw new Error(t('That name is taken.'));
    await createSynonymSet(set);
    update({ set });
    load.reload();
  };
  const add = (
    <Button icon="plus" onClick={() => askName(t('New synonym set'), '', create)}>
      {t('New synonym set')}
    </Button>
  );
  const hint = t('A set applies to the search analyzers that name it in synonyms_set.');
  return (
    <Loaded from={load}>
      {(sets) => {
        const set = sets.includes(wanted) ? wanted : sets[0];
        return set ? (
          <>
            <div class="row">
              <Select
                bare
                label={t('Synonyms')}
                value={set}
                options={sets}
                onChange={(next) => update({ set: next })}
              />
              <span class="muted grow">{hint}</span>
              <DeleteButton
                spelt
                byName
                name={set}
                consequence={t('This cannot be undone.')}
                remove={() => deleteSynonymSet(set)}
                done={load.reload}
              />
              {add}
            </div>
            <Rules key={set} set={set} find={find} onFind={(text) => update({ find: text }, 'replaceState')} />
          </>
        ) : (
          <div class="card">
            <Empty icon="text" title={t('No synonym sets')} hint={hint}>
              {add}
            </Empty>
          </div>
        );
      }}
    </Loaded>
  );
}
