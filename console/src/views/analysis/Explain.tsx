import { useLayoutEffect, useState } from 'preact/hooks';
import { hasStatus } from '../../api/client';
import { getFields } from '../../api/fields';
import type { Reason } from '../../api/search';
import { t } from '../../i18n';
import { number } from '../../i18n/format';
import { useLoad } from '../../lib/load';
import { addressState } from '../../lib/router';
import { IndexPicker } from '../../query/IndexPicker';
import { Button } from '../../ui/Button';
import { Input, Labelled, Select, useSubmit } from '../../ui/form';
import { Icon } from '../../ui/Icon';
import { Card } from '../../ui/layout';
import { Empty, Failure, Loaded } from '../../ui/states';
import { diagnose, type Question } from './diagnose';
import { TokenList } from './TokenList';

function Tree({ reason: { value, description, details = [] }, depth }: { reason: Reason; depth: number }) {
  const line = (
    <>
      <b>{number(value)}</b> {description}
    </>
  );
  return details.length ? (
    <details class="reason" open={depth < 2}>
      <summary>{line}</summary>
      {details.map((one, i) => (
        <Tree key={i} reason={one} depth={depth + 1} />
      ))}
    </details>
  ) : (
    <div class="reason leaf">{line}</div>
  );
}

function Verdict({ question }: { question: Question }) {
  const load = useLoad(() => diagnose(question));
  if (hasStatus(load.error, 404) && !load.error.details.type)
    return <Failure error={new Error(t('The index has no document with this id.'))} />;
  return (
    <Loaded from={load}>
      {({ matched, explanation, words }) => (
        <>
          <div class={matched ? 'notice good' : 'notice warn'} role="status">
            <Icon name={matched ? 'check' : 'close'} />
            <b>{matched ? t('It matches') : t('It does not match')}</b>
          </div>
          {words && (
            <div class="columns">
              <Card
                title={t('The query’s words')}
                actions={<small class="muted">{t('Marked ones are in the document')}</small>}
              >
                <TokenList tokens={words.asked} marked={words.found} />
              </Card>
              <Card title={t('The document’s words')}>
                <TokenList tokens={words.held} marked={words.found} />
              </Card>
            </div>
          )}
          <Card title={matched ? t('Score') : t('Reason')}>
            <Tree reason={explanation} depth={0} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

export function Explain() {
  const [question, update] = addressState<Question>({ index: '', id: '', routing: '', field: '', query: '' });
  const { index, id, field, query } = question;
  const [round, setRound] = useState(0);
  const fields =
    useLoad(async () => (index ? getFields(index) : []), index).data?.filter(
      ({ kind }) => kind === 'text' || kind === 'keyword',
    ) ?? [];
  const [typed, setTyped] = useState({ id, query });
  useLayoutEffect(() => setTyped({ id, query }), [id, query]);
  const form = useSubmit((values) => {
    update({ id: values.exact('id'), query: values.text('query') });
    setRound(round + 1);
  });
  return (
    <>
      <Card>
        <form class="row bottom wrap" onSubmit={form.onSubmit}>
          <Labelled label={t('Index')}>
            <IndexPicker value={index} onChange={(next) => update({ index: next, field: '', routing: '' })} />
          </Labelled>
          <Input
            label={t('Document id')}
            name="id"
            value={typed.id}
            onInput={(event) => setTyped({ ...typed, id: event.currentTarget.value })}
            required
          />
          <Select
            label={t('Field')}
            value={field}
            options={[['', t('Any, by query syntax')], ...fields.map(({ name }) => name)]}
            onChange={(next) => update({ field: next })}
          />
          <div class="grow">
            <Input
              label={t('Query')}
              name="query"
              value={typed.query}
              onInput={(event) => setTyped({ ...typed, query: event.currentTarget.value })}
              placeholder={t('Words, or a query in JSON')}
              required
            />
          </div>
          <Button submit look="primary" disabled={!index}>
            {t('Explain')}
          </Button>
        </form>
      </Card>
      {index && id && query ? (
        <Verdict key={JSON.stringify([question, round])} question={question} />
      ) : (
        <div class="card">
          <Empty
            icon="search"
            title={t('Why did it match, or why not?')}
            hint={t('Name a document and a query. Choose a field to see their words side by side.')}
          />
        </div>
      )}
    </>
  );
}
