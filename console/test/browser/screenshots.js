// Photographs every view, in both languages and themes and at two widths, for a person to look at.
// Usage: SINAN_BINARY=FILE node test/browser/screenshots.js FOLDER [PATTERN], where PATTERN picks among the files' names.
import { startCluster } from './cluster.js';
import { launch, steps } from './harness.js';

const [folder, pattern = ''] = process.argv.slice(2);
const password = 'screenshots';
const browser = await launch();
let cluster;
const index = 'sample-orders';
const press = (selector) => (page) => page.locator(selector).first().click();
const file = {
  name: 'stations.csv',
  mimeType: 'text/csv',
  buffer: Buffer.from(
    'station,note,opened,riders\n人民广场,三条线路在这里换乘,1995-04-10,712000\n陆家嘴,出站就是东方明珠,1999-09-20,208000\n',
  ),
};

const addReplicas = () => cluster.call('PUT', 'products/_settings', { number_of_replicas: 3 });

/** Each scene's address, and what to do there. */
const scenes = {
  cluster: ['cluster', {}, (page) => page.waitForTimeout(8000)],

  discover: ['discover', { index }, press('.fields li:nth-child(4) button')],
  search: [
    'discover',
    {
      index,
      query: 'review:(指南针 tea)',
      columns: '["product","review","city","amount"]',
      filters: '[{"field":"channel","value":"app"}]',
      sort: '["@timestamp","desc"]',
    },
    press('.fields li:nth-child(5) button'),
  ],
  document: ['discover', { index, query: '普洱茶' }, press('.hits td button')],
  time: ['discover', { index, from: 'now-7d', to: 'now' }, press('.scope > .plain')],
  mistake: ['discover', { index, query: 'review:(tea' }],
  dashboards: ['dashboards'],
  dashboard: ['dashboards', { id: 'sample' }],
  panel: ['dashboards', { id: 'sample' }, press('.is-line header button:nth-child(3)')],
  dev: [
    'dev',
    {},
    async (page) => {
      await page.locator('.cm-line').nth(6).click();
      await page.keyboard.press('Control+Enter');
    },
  ],
  indices: ['indices'],
  create: ['indices', {}, press('.page > header .primary')],
  index: ['indices/detail', { name: index }],
  settings: ['indices/detail', { name: index, tab: 'settings' }],
  aliases: ['indices/detail', { name: index, tab: 'aliases' }],
  rebuild: [
    'indices/detail',
    { name: index },
    async (page) => {
      await press('tbody tr:nth-child(2) button')(page);
      await page.locator('dialog select').selectOption('keyword');
      await press('dialog [type=submit]')(page);
    },
  ],
  drop: ['indices/upload'],
  upload: ['indices/upload', {}, (page) => page.locator('[type=file]').setInputFiles(file)],
  snapshots: ['indices/snapshots'],
  tokens: ['analysis'],
  dictionaries: ['analysis/dictionaries'],
  synonyms: ['analysis/synonyms'],
  explain: ['analysis/explain', { index, id: '1', field: 'review', query: 'fresh brews' }],
  traffic: ['traffic'],
  rule: ['traffic', {}, press('.card header button')],
  users: ['access'],
  roles: ['access/roles'],
  keys: ['access/keys'],
  unassigned: ['cluster', {}, (page) => addReplicas().then(() => press('.grid .unassigned')(page))],
};

async function furnish() {
  for (const [name, shards] of [
    ['logs-2025.01', 6],
    ['products', 2],
  ])
    await cluster.call('PUT', name, { settings: { number_of_shards: shards } });
  await cluster.call('PUT', `${index}/_alias/orders`);
  await cluster.call('PUT', '_dictionaries/default', { words: ['云原生', '螺蛳粉', '大模型', 'A股'] });
  await cluster.call('PUT', '_synonyms/shop', {
    synonyms_set: [{ synonyms: '土豆, 马铃薯, 洋芋' }, { synonyms: 'headphones, earphones, 耳机' }],
  });
  await cluster.call('PUT', '_snapshot/backups', { type: 'fs', settings: { location: 'backups' } });
  await cluster.call('PUT', '_snapshot/backups/nightly?wait_for_completion=true');
  await cluster.call('PUT', '_limits/product-searches', {
    match: { indices: ['products'], actions: ['search'] },
    per: 'user',
    rate: 100,
    period: '1m',
  });
  await cluster.call('PUT', '_security/role/analyst', {
    cluster: ['monitor'],
    indices: [{ names: ['logs-*'], privileges: ['read'] }],
  });
  await cluster.call('PUT', '_security/user/mei', { password, full_name: '林梅', roles: ['analyst'] });
  await cluster.call('POST', '_security/api_key', { name: 'log-shipper', expiration: '90d' });
  const work = () =>
    Promise.allSettled([
      cluster.call('GET', 'products/_search'),
      cluster.call('POST', 'logs-2025.01/_bulk', '{"index":{}}\n{"status":200}\n'.repeat(50)),
    ]);
  return setInterval(work, 400);
}

for (const locale of ['en', 'zh'])
  for (const colorScheme of ['light', 'dark']) {
    cluster = await startCluster({ password });
    const page = await (await browser.newContext({ locale, colorScheme, timezoneId: 'Asia/Shanghai' })).newPage();
    page.on('pageerror', console.error);
    const sizes = (scene) =>
      [
        [1280, 800],
        [1920, 1080],
      ]
        .map(([width, height]) => ({ width, height, path: `${folder}/${scene}-${locale}-${colorScheme}-${width}.png` }))
        .filter(({ path }) => path.match(pattern));
    const shoot = async (scene) => {
      for (const { path, ...size } of sizes(scene)) {
        await page.setViewportSize(size);
        await page.mouse.move(0, 0);
        await page.waitForTimeout(300);
        await page.locator('.spinner').first().waitFor({ state: 'detached' });
        await page.screenshot({ path });
      }
    };
    await page.goto(cluster.url);
    await page.locator('[name=username]').fill('admin');
    await page.locator('[name=password]').fill(password);
    await shoot('login');
    await page.keyboard.press('Enter');
    await page.locator('.grid').waitFor();
    await shoot('welcome');
    await press('.empty .primary')(page);
    await page.locator('.panels').waitFor();
    const traffic = await furnish();
    const { visit } = steps(page, cluster.url);
    for (const [scene, [path, state, act]] of Object.entries(scenes)) {
      if (!sizes(scene).length) continue;
      await visit('elsewhere');
      await visit(path, state);
      await act?.(page).catch(console.error);
      await shoot(scene);
    }
    await cluster.call('PUT', '_security/role/analyst', { indices: [{ names: ['logs-*'], privileges: ['read'] }] });
    await page.request.post(`${cluster.url}/_security/session`, { data: { username: 'mei', password } });
    await visit('analysis');
    await page.reload();
    await shoot('forbidden');
    clearInterval(traffic);
    await page.close();
    await cluster.stop();
  }
await browser.close();
