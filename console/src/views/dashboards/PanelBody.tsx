import { Bars, Pie, type Category } from '../../charts/categories';
import { Legend, TimeChart } from '../../charts/TimeChart';
import { t } from '../../i18n';
import { number } from '../../i18n/format';
import { asLabel } from '../../lib/json';
import { useLoad } from '../../lib/load';
import { withFilter, type Scope } from '../../query/scope';
import { between } from '../../query/time';
import { Loaded } from '../../ui/states';
import { Table } from '../../ui/Table';
import { loadPanel, type PanelData } from './data';
import { fieldName, metricName, titleOf, type Panel } from './model';

interface Props {
  panel: Panel;
  scope: Scope;
  onChange?: (change: Partial<Scope>) => void;
}

function Drawing({ panel, scope, onChange, data }: Props & { data: PanelData }) {
  if (data.shape === 'single') return <strong class="figure">{data.value === null ? '–' : number(data.value)}</strong>;
  if (!(data.shape === 'time' ? data.times : data.rows).length)
    return <p class="muted nothing">{t('Nothing matches')}</p>;
  if (data.shape === 'time') {
    return (
      <>
        <TimeChart
          label={titleOf(panel)}
          times={data.times}
          series={data.series}
          bars={panel.type === 'bar'}
          step={panel.type === 'bar' ? data.step : 0}
          onBrush={onChange && ((from, to) => onChange(between(from, to)))}
        />
        {data.series.length > 1 && <Legend names={data.series.map(({ name }) => name)} />}
      </>
    );
  }
  const items = data.rows.flatMap(({ key, value }): Category[] =>
    value === null
      ? []
      : [
          {
            name: asLabel(key),
            value,
            pick: onChange && (() => onChange({ filters: withFilter(scope.filters, { field: panel.by, value: key }) })),
          },
        ],
  );
  if (panel.type === 'pie')
    return <Pie items={data.rest > 0 ? [...items, { name: t('Other'), value: data.rest, rest: true }] : items} />;
  if (panel.type !== 'table') return <Bars items={items} />;
  return (
    <Table
      rows={items}
      columns={[
        {
          title: fieldName(panel.by),
          order: ({ name }) => name,
          cell: ({ name, pick }) => (
            <button type="button" onClick={pick}>
              {name}
            </button>
          ),
        },
        { title: metricName(panel), end: true, order: ({ value }) => value, cell: ({ value }) => number(value) },
      ]}
    />
  );
}

export function PanelBody({ refresh = 0, round = 0, ...props }: Props & { refresh?: number; round?: number }) {
  const { panel, scope } = props;
  const load = useLoad(
    (signal) => loadPanel(panel, scope, signal),
    [{ ...panel, title: '', width: 0 }, scope, round],
    refresh * 1000,
  );
  return <Loaded from={load}>{(data) => <Drawing {...props} data={data} />}</Loaded>;
}
