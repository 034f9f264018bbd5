import { useEffect, useState } from 'preact/hooks';
import { getFields } from '../../api/fields';
import { save, type Saved } from '../../api/saved';
import { t } from '../../i18n';
import { duration } from '../../i18n/format';
import { useLoad } from '../../lib/load';
import { addressState, go } from '../../lib/router';
import { likelyIndex } from '../../query/IndexPicker';
import { ScopeBar } from '../../query/ScopeBar';
import { Button } from '../../ui/Button';
import { askName, open } from '../../ui/dialog';
import { Select } from '../../ui/form';
import { Badge, Card, Page } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { toast } from '../../ui/toast';
import { blankPanel, titleOf, type Board, type Panel } from './model';
import { PanelBody } from './PanelBody';
import { PanelEditor } from './PanelEditor';

/** Unsaved panels by dashboard, so that a look at another view loses nothing. */
const drafts = new Map<string, Panel[]>();
addEventListener('beforeunload', (event) => drafts.size > 0 && event.preventDefault());

export function Dashboard({ initial }: { initial: Saved<Board> }) {
  const [saved, setSaved] = useState(initial);
  const { panels: savedPanels, ...savedScope } = saved.state;
  const [{ id: _, refresh, ...scope }, update] = addressState({ id: '', ...savedScope });
  const [panels, setPanels] = useState(drafts.get(saved.id) ?? savedPanels);
  const [round, setRound] = useState(0);
  const changed = panels !== savedPanels;
  useEffect(() => void (changed ? drafts.set(saved.id, panels) : drafts.delete(saved.id)), [changed, panels, saved.id]);
  const indices = [...new Set(panels.map(({ index }) => index))].join(',');
  const fields = useLoad(async (signal) => (indices ? getFields(indices, signal) : []), indices).data ?? [];

  const edit = (at: number, panel: Panel) =>
    open(<PanelEditor initial={panel} scope={scope} onDone={(done) => setPanels(panels.toSpliced(at, 1, done))} />);
  const add = async () => edit(panels.length, blankPanel(panels.at(-1)?.index ?? (await likelyIndex())));
  const swap = (a: number, b: number) => setPanels(panels.with(a, panels[b]!).with(b, panels[a]!));
  const store = async (title: string) => {
    const stored = await save<Board>('dashboard', { ...saved, title, state: { ...scope, refresh, panels } });
    drafts.delete(saved.id);
    setSaved(stored);
    setPanels(stored.state.panels);
    go('dashboards', { id: stored.id }, 'replaceState');
    toast(t('Saved'));
  };
  const intervals = [0, 5, 30, 60, 300].map(
    (seconds) =>
      [
        String(seconds),
        seconds ? t('Refresh every {time}', { time: duration(seconds * 1000) }) : t('No refreshing'),
      ] as const,
  );
  const addButton = (
    <Button icon="plus" onClick={add}>
      {t('Add a panel')}
    </Button>
  );

  return (
    <Page
      wide
      title={
        <>
          <a href="#/dashboards">{t('Dashboards')}</a>
          {saved.title || t('New dashboard')}
          {changed && <Badge tone="warn">{t('Unsaved')}</Badge>}
        </>
      }
      actions={
        <>
          {changed && (
            <Button look="quiet" onClick={() => setPanels(savedPanels)}>
              {t('Discard changes')}
            </Button>
          )}
          <Select
            bare
            label={t('Refresh')}
            value={String(refresh)}
            options={intervals}
            onChange={(seconds) => update({ refresh: Number(seconds) })}
          />
          {addButton}
          <Button icon="save" onClick={() => askName(t('Save this dashboard'), saved.title, store)}>
            {t('Save')}
          </Button>
        </>
      }
    >
      <ScopeBar
        timed
        index={indices}
        fields={fields}
        scope={scope}
        onChange={update}
        onRefresh={() => setRound(round + 1)}
      />
      {!panels.length && (
        <div class="card">
          <Empty
            icon="chart"
            title={t('This dashboard is empty')}
            hint={t('Its panels share the query, the filters and the time range.')}
          >
            {addButton}
          </Empty>
        </div>
      )}
      <div class="panels">
        {panels.map((panel, i) => (
          <Card
            key={`${i} ${panel.type}`}
            class={`panel is-${panel.type} span-${panel.width}`}
            title={titleOf(panel)}
            actions={
              <>
                <Button icon="left" label={t('Move earlier')} disabled={!i} onClick={() => swap(i, i - 1)} />
                <Button
                  icon="right"
                  label={t('Move later')}
                  disabled={i === panels.length - 1}
                  onClick={() => swap(i, i + 1)}
                />
                <Button icon="edit" label={t('Edit')} onClick={() => edit(i, panel)} />
                <Button icon="trash" label={t('Remove')} onClick={() => setPanels(panels.toSpliced(i, 1))} />
              </>
            }
          >
            <PanelBody panel={panel} scope={scope} refresh={refresh} round={round} onChange={update} />
          </Card>
        ))}
      </div>
    </Page>
  );
}
