import { useEffect, useState } from 'preact/hooks';
import { hasStatus } from '../../api/client';
import { getFields } from '../../api/fields';
import { getSaved } from '../../api/saved';
import { search } from '../../api/search';
import { t } from '../../i18n';
import { duration } from '../../i18n/format';
import { toggled } from '../../lib/lists';
import { useLoad } from '../../lib/load';
import { addressState, href, type Update } from '../../lib/router';
import { IndexPicker, lastIndex, likelyIndex } from '../../query/IndexPicker';
import { toQuery, withFilter, type Filter } from '../../query/scope';
import { ScopeBar } from '../../query/ScopeBar';
import { Welcome } from '../../sample/Welcome';
import { Button } from '../../ui/Button';
import { open } from '../../ui/dialog';
import { Page } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Pager } from '../../ui/Table';
import { Actions } from './actions';
import { DocumentDrawer } from './DocumentDrawer';
import { FieldList } from './FieldList';
import { Histogram, TimeFieldSelect } from './Histogram';
import { HitTable } from './HitTable';
import { blank, hitsRequest, pageSize, resultWindow, timeFieldOf, type View } from './model';
import { SyntaxHelp } from './SyntaxHelp';

function Nothing({ view, onChange }: { view: View; onChange: (part: Partial<View>) => void }) {
  const ranged = view.from || view.to;
  if (!ranged && !view.query && !view.filters.length)
    return <Empty icon="database" title={t('This index has no documents yet')} />;
  return (
    <Empty
      icon="search"
      title={t('Nothing matches')}
      hint={t('Widen the time range, remove a filter or try other words.')}
    >
      {ranged && <Button onClick={() => onChange({ from: '', to: '' })}>{t('Search all time')}</Button>}
    </Empty>
  );
}

function Search({ view, update }: { view: View; update: Update<View> }) {
  const [round, setRound] = useState(0);
  const refresh = () => setRound((n) => n + 1);
  const change = (part: Partial<View>) => update({ page: 0, ...part });
  const mapping = useLoad((signal) => getFields(view.index, signal), round);
  const fields = mapping.data ?? [];
  const time = timeFieldOf(view, fields);
  const request = mapping.data && hitsRequest(view, fields);
  const found = useLoad(async (signal) => request && search(view.index, request, signal), [request, round]);
  const total = found.error ? 0 : (found.data?.hits.total.value ?? 0);
  const title = useLoad(
    async () => view.saved && (await getSaved(view.saved).catch(() => undefined))?.title,
    view.saved,
  ).data;
  const filter = (added: Filter) => change({ filters: withFilter(view.filters, added) });
  return (
    <Page
      fill
      title={
        title ? (
          <>
            <a href={href('discover', { index: view.index })}>{t('Discover')}</a>
            <span class="clip">{title}</span>
          </>
        ) : (
          t('Discover')
        )
      }
      actions={<Actions view={view} fields={fields} total={total} />}
    >
      <ScopeBar index={view.index} fields={fields} scope={view} timed={!!time} onChange={change} onRefresh={refresh}>
        <IndexPicker
          value={view.index}
          onChange={(index) => update({ ...blank, index, query: view.query, from: view.from, to: view.to })}
        />
      </ScopeBar>
      {mapping.error ? (
        <Loaded
          from={mapping}
          missing={
            <Empty
              icon="database"
              title={t('There is no index named “{name}”', { name: view.index })}
              hint={t('Pick another one above.')}
            />
          }
        >
          {() => null}
        </Loaded>
      ) : (
        <div class="discover">
          <FieldList
            index={view.index}
            fields={fields}
            query={toQuery(view, time)}
            columns={view.columns}
            onToggle={(name) => update({ columns: toggled(view.columns, name) })}
            onFilter={filter}
          />
          <section class="card results" aria-busy={found.loading}>
            <Loaded from={found}>
              {({ hits, took }) => (
                <>
                  <header>
                    <h2>
                      {t('{n} document|{n} documents', { n: total })}{' '}
                      <small class="muted">
                        {duration(took)}
                        {total > 1 && view.query && !view.sort.length && ` · ${t('best match first')}`}
                      </small>
                    </h2>
                    <div class="row">
                      <TimeFieldSelect fields={fields} value={time} onChange={(name) => change({ time: name })} />
                      <Pager
                        page={view.page}
                        size={pageSize}
                        total={Math.min(total, resultWindow)}
                        onChange={(page) => update({ page })}
                      />
                    </div>
                  </header>
                  {time && total > 0 && <Histogram view={view} field={time} round={round} onBrush={change} />}
                  {total ? (
                    <HitTable
                      hits={hits.hits}
                      view={view}
                      fields={fields}
                      onChange={change}
                      onOpen={(hit) =>
                        open(
                          <DocumentDrawer
                            hit={hit}
                            query={view.query}
                            fields={fields}
                            onFilter={filter}
                            onChange={refresh}
                          />,
                        )
                      }
                    />
                  ) : (
                    <Nothing view={view} onChange={change} />
                  )}
                </>
              )}
            </Loaded>
            {view.query && hasStatus(found.error, 400) && <SyntaxHelp />}
          </section>
        </div>
      )}
    </Page>
  );
}

function Start({ update }: { update: Update<View> }) {
  const load = useLoad(likelyIndex);
  const index = load.data;
  useEffect(() => void (index && update({ index }, 'replaceState')), [index, update]);
  return (
    <Page title={t('Discover')}>
      <Loaded from={load}>{() => !index && <Welcome />}</Loaded>
    </Page>
  );
}

export function Discover() {
  const [view, update] = addressState(blank);
  useEffect(() => void (view.index && (lastIndex.value = view.index)), [view.index]);
  return view.index ? <Search key={view.index} view={view} update={update} /> : <Start update={update} />;
}
