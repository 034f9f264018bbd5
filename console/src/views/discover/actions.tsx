import { path } from '../../api/client';
import { asCurl } from '../../api/curl';
import type { Field } from '../../api/fields';
import { deleteSaved, getSaved, listSaved, save } from '../../api/saved';
import { scroll } from '../../api/search';
import { t } from '../../i18n';
import { moment } from '../../i18n/format';
import { download } from '../../lib/download';
import { pretty, type Json } from '../../lib/json';
import { useLoad } from '../../lib/load';
import { go, href } from '../../lib/router';
import { Button } from '../../ui/Button';
import { askName, close, DeleteButton, Dialog, open } from '../../ui/dialog';
import { Empty, Loaded } from '../../ui/states';
import { Table } from '../../ui/Table';
import { copy, toast } from '../../ui/toast';
import { csvLine } from './csv';
import { pageSize, selection, timeFieldOf, valuesOf, type View } from './model';

const csvLimit = 100_000;

async function downloadCsv(view: View, fields: Field[], total: number): Promise<void> {
  if (total > csvLimit)
    throw new Error(
      t('A download holds at most {n} documents. Narrow the search, or use sinan export.', { n: csvLimit }),
    );
  const rows: Map<string, Json[]>[] = [];
  const time = timeFieldOf(view, fields);
  const chosen = time && view.columns.length ? [...new Set([time, ...view.columns])] : view.columns;
  const parts = chosen.length ? { _source: chosen, fields: chosen } : {};
  for await (const hits of scroll(view.index, { ...selection(view, fields), ...parts }))
    rows.push(...hits.map((hit) => valuesOf(hit, chosen)));
  const columns = chosen.length ? chosen : [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const lines = rows.map((row) => csvLine(columns.map((name) => row.get(name) ?? [])));
  // Excel needs the byte order mark to read UTF-8.
  download(
    `${view.index}.csv`,
    new Blob(['\ufeff', csvLine(columns.map((name) => [name])), ...lines], { type: 'text/csv' }),
  );
}

/** Under its old name it replaces the saved search, and under another it is a new one. */
async function saveSearch({ saved, ...state }: View): Promise<void> {
  const old = saved ? await getSaved(saved).catch(() => undefined) : undefined;
  askName(t('Save this search'), old?.title ?? '', async (title) => {
    const { id } = await save('search', { ...(title === old?.title && old), title, state: { ...state, page: 0 } });
    go('discover', { ...state, saved: id }, 'replaceState');
    toast(t('Saved'));
  });
}

function SavedSearches() {
  return (
    <Dialog title={t('Saved searches')} size="wide">
      <Loaded from={useLoad(() => listSaved<View>('search'))}>
        {(searches) => (
          <Table
            rows={searches}
            empty={
              <Empty
                icon="save"
                title={t('No saved searches')}
                hint={t('Saved searches are kept in the cluster, for everyone who uses it.')}
              />
            }
            columns={[
              {
                title: t('Name'),
                cell: ({ id, title, state }) => (
                  <a href={href('discover', { ...state, saved: id })} onClick={close}>
                    {title}
                  </a>
                ),
              },
              { title: t('Index'), cell: ({ state }) => state.index },
              { title: t('Updated'), cell: ({ updated }) => moment(updated) },
              {
                title: '',
                end: true,
                cell: ({ id, title }) => (
                  <DeleteButton
                    name={title}
                    consequence={t('No documents are deleted.')}
                    remove={() => deleteSaved(id)}
                    done={() => open(<SavedSearches />)}
                  />
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Dialog>
  );
}

export function Actions({ view, fields, total }: { view: View; fields: Field[]; total: number }) {
  return (
    <>
      <Button look="quiet" icon="folder" onClick={() => open(<SavedSearches />)}>
        {t('Open')}
      </Button>
      <Button look="quiet" icon="save" onClick={() => saveSearch(view)}>
        {t('Save')}
      </Button>
      <Button look="quiet" icon="download" disabled={!total} onClick={() => downloadCsv(view, fields, total)}>
        {t('Download CSV')}
      </Button>
      <Button
        look="quiet"
        icon="copy"
        onClick={() =>
          copy(
            asCurl(
              'POST',
              path`${view.index}/_search`,
              pretty({ ...selection(view, fields), from: view.page * pageSize, size: pageSize }),
            ),
          )
        }
      >
        {t('Copy as curl')}
      </Button>
    </>
  );
}
