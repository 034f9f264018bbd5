import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { until } from './cluster.js';
import { withConsole } from './harness.js';

const test = withConsole();

test('a CSV file is previewed, its doubt settled, and loaded', async ({ page, cluster, visit, click, see }) => {
  await visit('indices/upload');
  const buffer = Buffer.from('\ufeffname,sold,day\r\n"茶, 一斤",9007199254740993,01/02/2025\r\npot,2,03/04/2025\r\n');
  await page.getByLabel('Upload a file').setInputFiles({ name: 'My Sales.csv', mimeType: 'text/csv', buffer });
  await click('dmy');
  await see('9007199254740993');
  assert.equal(await page.getByRole('row', { name: /^day/ }).getByLabel('Type').inputValue(), 'date');
  await assert.rejects(cluster.call('GET', 'my-sales'), /404/);
  await click('Load');
  await see('Loaded 2 of 2 documents');
  await click('Open in Discover');
  await see('茶, 一斤');
  assert.equal((await cluster.call('GET', 'my-sales/_count?q=sold:9007199254740993 AND day:2025-02-01')).count, 1);
});

test('times without a zone are read in the one that is chosen', async ({
  page,
  cluster,
  visit,
  click,
  choose,
  see,
}) => {
  await visit('indices/upload');
  const buffer = Buffer.from('what,at\nopened,2025-01-02 08:00:00\n');
  await page.getByLabel('Upload a file').setInputFiles({ name: 'times.csv', mimeType: 'text/csv', buffer });
  await choose('Times without a zone are in', 'Asia/Shanghai');
  await see('2025-01-02T08:00:00+08:00');
  await click('Load');
  await click('Open in Discover');
  await see('2025-01-02 08:00:00');
  assert.equal((await cluster.call('GET', 'times/_count?q=at:"2025-01-02T00:00:00Z"')).count, 1);
});

test('an NDJSON file keeps its ids, and names the lines that are left out', async ({
  page,
  cluster,
  visit,
  click,
  see,
}) => {
  await visit('indices/upload');
  const buffer = Buffer.from('{"_id":"a","n":1}\n{"_id":"b","n":2}\n{"n":\n');
  await page.getByLabel('Upload a file').setInputFiles({ name: 'rows.ndjson', mimeType: 'text/plain', buffer });
  await click('Load');
  await see('Loaded 2 of 3 documents');
  await see('1 record is left out');
  assert.deepEqual(await cluster.call('GET', 'rows/_source/b'), { n: 2 });
});

test('a new word changes the tokens, and a miss is explained', async ({
  page,
  cluster,
  visit,
  click,
  fill,
  shows,
  see,
  closed,
}) => {
  await visit('analysis/dictionaries', { text: '司南云搜' });
  await page.locator('.tokens li').nth(1).waitFor();
  await fill('New words, with commas between them', '司南云搜');
  await page.keyboard.press('Enter');
  await shows('.tokens li', ['司南云搜']);
  await click('Delete 司南云搜');
  await page.locator('.tokens li').nth(1).waitFor();

  await click('New dictionary');
  await fill('Name', 'own');
  await click('Save');
  await closed();
  await see('This one applies to the analyzers that name it.');
  await cluster.call('PUT', '_dictionaries/own/words/司南云搜');
  await page.reload();
  await shows('.tokens li', ['司南云搜']);

  await click('Synonyms', 'link');
  await click('New synonym set');
  await fill('Name', 'food');
  await click('Save');
  await closed();
  await click('Add a rule');
  await fill('Rule', '土豆，马铃薯');
  await click('Save');
  await see('土豆,马铃薯');

  await cluster.call('PUT', 'notes/_doc/1?refresh', { text: 'The quick fox' });
  await visit('analysis/explain', { index: 'notes', id: '1', field: 'text', query: 'Quick dog' });
  await see('It matches');
  await shows('.tokens .marked', ['quick', 'quick']);
  await fill('Query', 'foxes');
  await click('Explain');
  await see('It does not match');
});

test('an index is created, snapshotted, deleted by name and restored', async ({
  page,
  cluster,
  visit,
  click,
  fill,
  see,
  closed,
}) => {
  await visit('indices');
  await click('Create an index');
  await fill('Name', 'books');
  await fill('Field', 'title');
  await click('Create');
  await see('analyzer: "chinese"');
  await cluster.call('PUT', 'books/_doc/1?refresh', { title: '史记' });

  await click('Settings', 'link');
  await click('Edit index.number_of_replicas');
  await fill('Value', '2');
  await click('Apply');
  await see('1 × 3');
  await click('Aliases', 'link');
  await click('Add an alias');
  await fill('Name', 'library');
  await click('Save');
  await closed();
  assert.equal((await cluster.call('GET', 'library/_count')).count, 1);

  await visit('indices/snapshots');
  await click('Add a repository');
  await fill('Name', 'backups');
  await fill('Folder', 'backups');
  await click('Add');
  await closed();
  await click('Take a snapshot');
  await fill('Indices', 'books');
  await click('Start');
  await see('Complete');

  await visit('indices');
  await click('Delete books');
  await fill('Type its name to confirm', 'book');
  assert.ok(await page.locator('dialog [type=submit]').isDisabled());
  await fill('Type its name to confirm', 'books');
  await click('Delete');
  await closed();
  await assert.rejects(cluster.call('GET', 'books'), /404/);

  await visit('indices/snapshots');
  await click('Restore');
  await click('Restore');
  await until(async () => (await cluster.call('GET', 'restored-books/_count')).count === 1);
  await cluster.call('DELETE', 'restored-books'); // with a copy on every node, it would let none be drained
});

test('a rebuild retypes a field, drops some and changes the shards, or says why not', async ({
  page,
  cluster,
  visit,
  click,
  choose,
  fill,
  see,
  closed,
}) => {
  await cluster.call('PUT', 'codes/_doc/1?refresh', { http: { status: 404, size: 1 }, note: 'gone' });
  await visit('indices/detail', { name: 'codes' });
  await click('Edit http.status');
  await choose('Type', 'keyword');
  await click('Apply');
  await see('long → keyword');
  const rebuild = async (outcome = 'The index has been rebuilt.') => {
    await click('Rebuild');
    await closed();
    await page.getByText(outcome).waitFor();
    await click('Close');
  };
  await rebuild();
  const properties = async () => (await cluster.call('GET', 'codes/_mapping')).codes.mappings.properties;
  assert.deepEqual((await properties()).http.properties, { status: { type: 'keyword' }, size: { type: 'long' } });

  await click('Stop indexing note.keyword');
  await rebuild();
  assert.deepEqual((await properties()).note, { type: 'text' });
  await click('Stop indexing http.size');
  await rebuild();
  assert.equal((await cluster.call('GET', 'codes/_count?q=http.size:1')).count, 0);
  assert.equal((await cluster.call('GET', 'codes/_source/1')).http.size, 1);

  await click('Edit note');
  await choose('Type', 'long');
  await click('Apply');
  await rebuild('document [1] of [codes] does not fit');

  await click('Settings', 'link');
  await click('Edit index.number_of_shards');
  await fill('Value', '2');
  await click('Apply');
  await rebuild();
  await see('2 × 2');
});

test('a rate limit shows its refusals, and a task is cancelled', async ({
  page,
  cluster,
  visit,
  click,
  fill,
  closed,
  shows,
  see,
}) => {
  await cluster.call('POST', 'busy/_bulk?refresh', '{"index":{}}\n{"n":1}\n'.repeat(5));
  await visit('traffic');
  await click('Add a rule');
  for (const [label, value] of Object.entries({ Name: 'slow', Indices: 'busy', Limit: '3', Period: '1h' }))
    await fill(label, value);
  await click('Save');
  await closed();
  const outcomes = [];
  for (let i = 0; i < 8; i++)
    outcomes.push(
      await cluster.call('GET', 'busy/_search').then(
        () => true,
        () => false,
      ),
    );
  const admitted = outcomes.filter(Boolean).length;
  assert.ok(admitted < 8);
  await shows('tr:has-text("slow") td.end:not(:last-child)', [String(admitted), String(8 - admitted)]);
  await cluster.call('DELETE', '_limits/slow');

  const { task } = await cluster.call(
    'POST',
    'busy/_update_by_query?wait_for_completion=false&scroll_size=1&requests_per_second=0.001',
  );
  await page.getByRole('row', { name: 'byquery' }).getByRole('button', { name: 'Cancel' }).click();
  await see('Nothing is running');
  assert.ok((await cluster.call('GET', `_tasks/${task}`)).completed);
});

test('a shard is moved and a node drained by clicking', async ({ page, cluster, visit, click, see, closed }) => {
  await cluster.call('PUT', '_cluster/settings', { persistent: { 'cluster.routing.rebalance.enable': 'none' } });
  await cluster.call('PUT', 'lone', { settings: { number_of_replicas: 0 } });
  await cluster.settled();
  const holder = async () => (await cluster.call('GET', '_cat/shards/lone?format=json'))[0].node;
  const target = (await holder()) === 'node-2' ? 'node-3' : 'node-2';
  await visit('cluster');
  await click('lone [0] Primary · Started');
  await click(`Move to ${target}`);
  await until(async () => (await holder()) === target);

  await page.locator('.node', { hasText: target }).click();
  await click('Drain this node');
  await see('Drained');
  assert.notEqual(await holder(), target);
  await page.locator('.node', { hasText: target }).click();
  await click('Stop draining');
  await closed();
});

test('a recovery is watched as it goes, from the keyboard', async ({ page, cluster, visit, see }) => {
  const throttle = (rate) =>
    cluster.call('PUT', '_cluster/settings', { persistent: { 'indices.recovery.max_bytes_per_sec': rate } });
  await cluster.call('PUT', 'bulky', { settings: { number_of_replicas: 0 }, mappings: { dynamic: false } });
  await cluster.call(
    'POST',
    'bulky/_bulk?refresh',
    Array.from({ length: 2000 }, () => `{"index":{}}\n{"x":"${randomBytes(1000).toString('hex')}"}\n`).join(''),
  );
  await cluster.call('POST', 'bulky/_flush');
  await throttle('100kb');
  await visit('cluster');
  await cluster.call('PUT', 'bulky/_settings', { number_of_replicas: 1 });
  await page.getByRole('button', { name: /^bulky .* Recovering [1-9]\d?(\.\d)?%/ }).press('Enter');
  await page.getByRole('meter').waitFor();
  await throttle(null);
  await see('The recovery has ended.');
});

test('a killed node is seen to go and to return', async ({ page, cluster, visit, click, see, shows }) => {
  await cluster.call('PUT', 'everywhere', { settings: { number_of_replicas: 2 } });
  await cluster.settled();
  await visit('cluster');
  await shows('.stat:nth-child(-n+2) strong', ['Healthy', '3']);
  await cluster.nodes[2].kill();
  await page.locator('.node', { hasText: 'node-3' }).getByText('Away').waitFor({ timeout: 60_000 });
  await click('everywhere [0] Replica · Unassigned');
  await see('Its node left the cluster. node [node-3] left');
  await page.keyboard.press('Escape');
  cluster.nodes[2].start();
  await cluster.settled();
  await shows('.stat:nth-child(-n+2) strong', ['Healthy', '3']);
  await shows('.grid :is(.unassigned, .badge.bad)', []);
});
