import { actOnIndex, getIndex, listIndices } from '../../api/indices';
import { t } from '../../i18n';
import { bytes, number } from '../../i18n/format';
import { useLoad } from '../../lib/load';
import { addressState, go, href } from '../../lib/router';
import { Button } from '../../ui/Button';
import { FormDialog, open } from '../../ui/dialog';
import { Badge, HealthMark, Page, Stat, Tabs } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Aliases } from './Aliases';
import { DeleteIndex } from './IndexList';
import { Mapping } from './Mapping';
import { RebuildProgress, ShardsDialog } from './Rebuild';
import { Settings } from './Settings';

export function Detail({ name }: { name: string }) {
  const [{ tab }] = addressState({ tab: 'mapping' });
  const load = useLoad((signal) => getIndex(name, signal), null, 2000);
  const rows = useLoad((signal) => listIndices(true, signal, name), null, 2000);
  const row = rows.data?.[0],
    closed = row?.status === 'close';
  const toggle = () => actOnIndex(name, closed ? '_open' : '_close').then(rows.reload);
  const askToClose = () =>
    open(
      <FormDialog title={name} action={t('Close the index')} onSubmit={toggle}>
        <p>{t('A closed index keeps its data, and refuses reads and writes until it is opened.')}</p>
      </FormDialog>,
    );
  const Part = tab === 'settings' ? Settings : tab === 'aliases' ? Aliases : Mapping;
  return (
    <Page
      title={
        <>
          <a href="#/indices">{t('Indices')}</a>
          <span class="clip">{name}</span>
        </>
      }
      actions={
        load.data &&
        !load.error && (
          <>
            <Button icon="search" onClick={() => go('discover', { index: name })}>
              {t('Open in Discover')}
            </Button>
            <Button onClick={() => open(<ShardsDialog name={name} shards={row?.pri} />)}>
              {t('Change the shard count')}
            </Button>
            <Button onClick={closed ? toggle : askToClose}>
              {closed ? t('Open the index') : t('Close the index')}
            </Button>
            <DeleteIndex spelt name={name} done={() => go('indices')} />
          </>
        )
      }
    >
      <Loaded
        from={load}
        missing={
          <Empty
            icon="database"
            title={t('There is no index named “{name}”', { name })}
            hint={t('It may have been deleted.')}
          />
        }
      >
        {(index) => (
          <>
            <div class="stats">
              <Stat label={t('Health')}>
                {closed ? <Badge>{t('Closed')}</Badge> : row?.health ? <HealthMark status={row.health} /> : '–'}
              </Stat>
              <Stat label={t('Documents')}>{row?.['docs.count'] ? number(Number(row['docs.count'])) : '–'}</Stat>
              <Stat label={t('Size')}>{row?.['store.size'] ? bytes(Number(row['store.size'])) : '–'}</Stat>
              <Stat label={t('Shards × copies')}>{row ? `${row.pri} × ${Number(row.rep) + 1}` : '–'}</Stat>
            </div>
            <RebuildProgress name={name} />
            <Tabs
              tabs={{ mapping: 'Mapping', settings: 'Settings', aliases: 'Aliases' }}
              current={tab}
              link={(to) => href('indices/detail', { name, tab: to })}
            />
            <Part name={name} index={index} onChange={load.reload} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
