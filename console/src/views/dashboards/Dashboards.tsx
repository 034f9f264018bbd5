import { deleteSaved, getSaved, listSaved, type Saved } from '../../api/saved';
import { t } from '../../i18n';
import { moment } from '../../i18n/format';
import { useLoad } from '../../lib/load';
import { go, href, route } from '../../lib/router';
import { everything } from '../../query/scope';
import { Button } from '../../ui/Button';
import { DeleteButton } from '../../ui/dialog';
import { Card, Page } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Table } from '../../ui/Table';
import { Dashboard } from './Dashboard';
import type { Board } from './model';

const fresh: Saved<Board> = { id: '', title: '', updated: 0, state: { ...everything, refresh: 30, panels: [] } };

function Opened({ id }: { id: string }) {
  const load = useLoad(() => getSaved<Board>(id));
  return load.data ? (
    <Dashboard initial={load.data} />
  ) : (
    <Page title={t('Dashboards')}>
      <Loaded
        from={load}
        missing={
          <Empty icon="chart" title={t('There is no such dashboard')} hint={t('It may have been deleted.')}>
            <a href="#/dashboards">{t('All dashboards')}</a>
          </Empty>
        }
      >
        {() => null}
      </Loaded>
    </Page>
  );
}

function List() {
  const load = useLoad(() => listSaved<Board>('dashboard'));
  return (
    <Page
      title={t('Dashboards')}
      actions={
        <Button look="primary" icon="plus" onClick={() => go('dashboards/new')}>
          {t('New dashboard')}
        </Button>
      }
    >
      <Loaded from={load}>
        {(boards) => (
          <Card flush>
            <Table
              rows={boards}
              empty={
                <Empty
                  icon="chart"
                  title={t('No dashboards')}
                  hint={t('Build charts from your fields, without writing JSON.')}
                />
              }
              columns={[
                {
                  title: t('Name'),
                  order: ({ title }) => title,
                  cell: ({ id, title }) => <a href={href('dashboards', { id })}>{title}</a>,
                },
                {
                  title: t('Indices'),
                  cell: ({ state }) => [...new Set(state.panels.map(({ index }) => index))].join(', '),
                },
                { title: t('Panels'), end: true, cell: ({ state }) => state.panels.length },
                {
                  title: t('Updated'),
                  end: true,
                  order: ({ updated }) => updated,
                  cell: ({ updated }) => moment(updated),
                },
                {
                  title: '',
                  end: true,
                  cell: ({ id, title }) => (
                    <DeleteButton
                      name={title}
                      consequence={t('No documents are deleted.')}
                      remove={() => deleteSaved(id)}
                      done={load.reload}
                    />
                  ),
                },
              ]}
            />
          </Card>
        )}
      </Loaded>
    </Page>
  );
}

export function Dashboards() {
  const id = route.value.params.get('id');
  return id ? <Opened key={id} id={id} /> : route.value.tab === 'new' ? <Dashboard initial={fresh} /> : <List />;
}
