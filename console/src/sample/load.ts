import { createIndex } from '../api/indices';
import { save } from '../api/saved';
import { putDocuments } from '../api/search';
import { t } from '../i18n';
import { everything } from '../query/scope';
import { blankPanel, type Board, type Panel } from '../views/dashboards/model';
import { mappings, orders } from './orders';

const index = 'sample-orders';

/** Creates the sample's index, a saved search and a dashboard, and returns the dashboard's id. */
export async function loadSample(): Promise<string> {
  await createIndex(index, { settings: { number_of_shards: 3 }, mappings });
  await putDocuments(index, orders(3000, new Date().setHours(0, 0, 0, 0)));
  const panel = (own: Partial<Panel>): Panel => ({ ...blankPanel(index), ...own });
  const state: Board = {
    ...everything,
    refresh: 30,
    panels: [
      panel({ title: t('Orders'), type: 'number', width: 3 }),
      panel({ title: t('Revenue'), type: 'number', width: 3, metric: 'sum', of: 'amount' }),
      panel({ title: t('Average order'), type: 'number', width: 3, metric: 'avg', of: 'amount' }),
      panel({ title: t('Average rating'), type: 'number', width: 3, metric: 'avg', of: 'rating' }),
      panel({ title: t('Orders by channel'), type: 'line', width: 8, by: '@timestamp', split: 'channel' }),
      panel({ title: t('Orders by category'), type: 'pie', width: 4, by: 'category' }),
      panel({ title: t('Revenue by city'), type: 'bar', metric: 'sum', of: 'amount', by: 'city' }),
      panel({ title: t('Best sellers'), type: 'table', by: 'product.keyword', size: 6 }),
    ],
  };
  await save('search', {
    id: 'sample-search',
    title: t('Reviews that mention a compass'),
    state: { index, query: 'review:(指南针 compass)', columns: ['product', 'review', 'rating'] },
  });
  return (await save('dashboard', { id: 'sample', title: t('Sample shop'), state })).id;
}
