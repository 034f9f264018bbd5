import { Prec } from '@codemirror/state';
import { keymap, type EditorView } from '@codemirror/view';
import { signal } from '@preact/signals';
import { useRef, useState } from 'preact/hooks';
import { asCurl } from '../../api/curl';
import { Editor } from '../../editor/Editor';
import { t } from '../../i18n';
import { duration, moment } from '../../i18n/format';
import { sum } from '../../lib/lists';
import { stored } from '../../lib/stored';
import { Button } from '../../ui/Button';
import { close, Dialog, open } from '../../ui/dialog';
import { Badge, Card, Page } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { copy } from '../../ui/toast';
import { completion } from './completion';
import { append, chosen, format, pastingCurl, shading } from './editing';
import { wireBody, withoutSecrets } from './requests';
import { past, run, type Outcome } from './run';

const draft = stored<string | null>('requests', null);
/** The last answers, which outlast a visit to another view. */
const answered = signal<Outcome[]>([]);

const examples = `GET _cluster/health

GET _cat/indices?v

POST _analyze
{
  "analyzer": "chinese",
  "text": "司南是指南针的前身"
}

GET _search
{
  "size": 3,
  "query": { "match_all": {} }
}
`;

function History({ onPick }: { onPick: (text: string) => void }) {
  return (
    <Dialog size="drawer" title={t('History')}>
      {past.value.length ? (
        <div class="row">
          <Button icon="trash" onClick={() => (past.value = [])}>
            {t('Clear the history')}
          </Button>
        </div>
      ) : (
        <Empty icon="clock" title={t('No requests yet')} />
      )}
      {past.value.map(({ at, text }) => (
        <button
          key={text}
          type="button"
          class="card past"
          onClick={() => {
            onPick(text);
            close();
          }}
        >
          <small class="muted">{moment(at)}</small>
          <pre>{text.slice(0, 400)}</pre>
        </button>
      ))}
    </Dialog>
  );
}

function Answers({ outcomes }: { outcomes: Outcome[] }) {
  const text = outcomes
    .map((one) => (outcomes.length > 1 ? `# ${one.title} (${one.status})\n${one.text}` : one.text))
    .join('\n\n');
  const status = (outcomes.find((one) => !one.status || one.status >= 400) ?? outcomes[0])?.status;
  return (
    <Card
      flush
      title={t('Response')}
      actions={
        status !== undefined && (
          <>
            <Badge tone={status && status < 400 ? 'good' : 'bad'}>{status || t('Failed')}</Badge>
            <span class="muted">{duration(sum(outcomes.map(({ millis }) => millis)))}</span>
            <Button icon="copy" label={t('Copy')} onClick={() => copy(text)} />
          </>
        )
      }
    >
      {outcomes.length ? (
        <Editor label={t('Response')} value={text} plain={outcomes.every(({ plain }) => plain)} />
      ) : (
        <Empty
          icon="terminal"
          title={t('Send a request')}
          hint={t(
            'Ctrl+Enter sends the one at the cursor, or all that are selected. Ctrl+Space completes, Ctrl+I formats, and a pasted curl command becomes a request.',
          )}
        />
      )}
    </Card>
  );
}

export function DevTools() {
  const view = useRef<EditorView>(null!);
  const running = useRef<AbortController | undefined>(undefined);
  const [initial] = useState(draft.peek() ?? examples);
  const [busy, setBusy] = useState(false);
  const sendChosen = async () => {
    if (running.current) return;
    const stop = (running.current = new AbortController()).signal;
    const done: Outcome[] = [];
    setBusy(true);
    for (const request of chosen(view.current.state)) if (!stop.aborted) done.push(await run(request, stop));
    running.current = undefined;
    answered.value = done;
    setBusy(false);
  };
  const keys = Prec.highest(
    keymap.of([
      { key: 'Mod-Enter', run: () => !!sendChosen() },
      { key: 'Ctrl-Enter', run: () => !!sendChosen() },
      { key: 'Mod-i', run: format },
    ]),
  );
  const copyAsCurl = () =>
    copy(
      chosen(view.current.state)
        .map((one) => asCurl(one.method, one.path, wireBody(one)))
        .join('\n'),
    );
  return (
    <Page
      fill
      title={t('Dev tools')}
      actions={
        <Button
          look="quiet"
          icon="clock"
          onClick={() => open(<History onPick={(text) => append(view.current, text)} />)}
        >
          {t('History')}
        </Button>
      }
    >
      <div class="split">
        <Card
          flush
          title={t('Requests')}
          actions={
            <>
              <Button look="quiet" onClick={() => format(view.current)}>
                {t('Format')}
              </Button>
              <Button look="quiet" onClick={copyAsCurl}>
                {t('Copy as curl')}
              </Button>
              <Button
                look="primary"
                icon="play"
                busy={busy}
                onClick={() => void (busy ? running.current?.abort() : sendChosen())}
              >
                {busy ? t('Cancel') : t('Send')}
              </Button>
            </>
          }
        >
          <Editor
            label={t('Requests')}
            value={initial}
            extensions={[keys, completion, shading, pastingCurl]}
            onChange={(text) => (draft.value = withoutSecrets(text))}
            onReady={(ready) => {
              view.current = ready;
              ready.focus();
            }}
          />
        </Card>
        <Answers outcomes={answered.value} />
      </div>
    </Page>
  );
}
