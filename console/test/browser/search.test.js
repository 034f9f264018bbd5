// From an empty cluster to searches and dashboards. The first test loads the sample, which the others use.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { until } from './cluster.js';
import { withConsole } from './harness.js';

const test = withConsole();
const count = async (cluster, query) => (await cluster.call('POST', 'sample-orders/_count', { query })).count;
const total = (page, n) =>
  page.locator('.results h2', { hasText: new RegExp(`^${n.toLocaleString('en')} document`) }).waitFor();

async function csv(page, click) {
  const [download] = await Promise.all([page.waitForEvent('download'), click('Download CSV')]);
  return readFile(await download.path(), 'utf8');
}

test('the first run leads from the sample to a search to a saved dashboard', async ({
  page,
  cluster,
  click,
  fill,
  choose,
  see,
  shows,
  closed,
}) => {
  await page.goto(cluster.url);
  await click('Load the sample');
  await see('3,000');
  await page.locator('.panel canvas').waitFor();

  await click('Discover', 'link');
  await total(page, 3000);
  await fill('Query', 'review:指南针');
  await page.keyboard.press('Enter');
  await total(page, await count(cluster, { match: { review: '指南针' } }));
  assert.equal(await page.locator('.hits mark').first().textContent(), '指南针');

  await click('Dashboards', 'link');
  await click('New dashboard');
  await click('Add a panel');
  await choose('Type', 'table');
  await choose('Group by', 'language');
  await click('Apply');
  await closed();
  await click('Save');
  await fill('Name', 'Languages');
  await click('Save');
  await closed();
  await page.reload();
  const [zh, en] = await Promise.all(
    ['zh', 'en'].map(async (language) => (await count(cluster, { term: { language } })).toLocaleString('en')),
  );
  await shows('.panel td', ['zh', zh, 'en', en]);
  await click('en');
  await shows('.panel td', ['en', en]);
});

test('each type of panel draws each of its measures, within the time range', async ({
  page,
  cluster,
  visit,
  click,
  choose,
  closed,
  see,
  texts,
}) => {
  await visit('dashboards/new');
  await click('Add a panel');
  const drawings = { line: 'canvas', bar: 'canvas', pie: 'circle', table: 'td', number: '.figure' };
  for (const [type, drawing] of Object.entries(drawings)) {
    await choose('Type', type);
    if (type === 'table') await choose('Group by', 'city');
    for (const measure of type === 'pie' ? ['sum'] : ['p95', 'cardinality', 'max']) {
      const asked = `"${measure === 'p95' ? 'percentiles' : measure}":{"field":"amount"`;
      const [answer] = await Promise.all([
        page.waitForResponse((one) => !!one.request().postData()?.includes(asked)),
        choose('Measure', measure),
      ]);
      assert.equal(answer.status(), 200, `${type} of ${measure}`);
      await page.locator(`dialog .panel ${drawing}`).first().waitFor();
    }
  }
  await choose('Measure', 'count');
  await click('Apply');
  await closed();
  await see('3,000');
  await click('All time');
  await click('Last 7 days');
  await until(
    async () =>
      (await texts('.figure'))[0] ===
      (await count(cluster, { range: { '@timestamp': { gte: 'now-7d' } } })).toLocaleString('en'),
  );
});

test('a dashboard refreshes by itself', async ({ visit, cluster, see }) => {
  await visit('dashboards', { id: 'sample', refresh: 1 });
  await see('3,000');
  await cluster.call('PUT', 'sample-orders/_doc/extra?refresh', { amount: 1 });
  await see('3,001');
  await cluster.call('DELETE', 'sample-orders/_doc/extra?refresh');
});

test('Discover completes, filters, brushes, sorts, saves and exports', async ({
  page,
  cluster,
  visit,
  click,
  fill,
  shows,
  closed,
  clipboard,
  texts,
}) => {
  await visit('discover', { index: 'sample-orders' });
  await total(page, 3000);
  for (const [typed, offered] of [
    ['chan', 'channel'],
    ['st', 'store'],
  ]) {
    await page.getByLabel('Query').pressSequentially(typed);
    await shows('[role=option]:visible .clip', [offered]);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
  }
  await page.keyboard.press('Enter');
  const must = [{ term: { channel: 'store' } }];
  await total(page, await count(cluster, { bool: { must } }));

  await click('language');
  await click('Without zh');
  must.push({ term: { language: 'en' } });
  await total(page, await count(cluster, { bool: { must } }));

  const box = await page.locator('.histogram .u-over').boundingBox();
  await page.mouse.move(box.x + box.width * 0.3, box.y + 30);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.7, box.y + 30, { steps: 4 });
  await page.mouse.up();
  const range = await until(() => page.url().includes('from=') && new URLSearchParams(page.url().split('?')[1]));
  must.push({ range: { '@timestamp': { gte: range.get('from'), lte: range.get('to') } } });
  const expected = await count(cluster, { bool: { must } });
  await total(page, expected);

  await click('Add the column amount');
  await page.locator('th').getByRole('button', { name: 'amount', exact: true }).click();
  const orders = (
    await cluster.call('POST', 'sample-orders/_search', { size: 1000, query: { bool: { must } }, sort: 'amount' })
  ).hits.hits.map((hit) => hit._source);
  const sorted = orders.map(({ amount }) => String(amount));
  await shows('.hits td:last-child', sorted.slice(0, 50));
  const [head, ...lines] = (await csv(page, click)).trimEnd().split('\r\n');
  assert.equal(head, `\ufeff'@timestamp,amount`);
  assert.deepEqual(
    lines.map((line) => line.split(',')[1]),
    sorted,
  );
  assert.deepEqual(lines.toSorted(), orders.map((one) => `${one['@timestamp']},${one.amount}`).toSorted());

  await click('Copy as curl');
  assert.equal(JSON.parse(execSync(`${await clipboard()} -s --noproxy '*'`)).hits.total.value, expected);

  await click('Save');
  await page.locator('dialog').waitFor();
  await fill('Name', 'In store');
  await click('Save');
  await closed();
  await visit('discover', { index: 'sample-orders' });
  await total(page, 3000);
  await click('Open');
  await click('In store', 'link');
  await total(page, expected);
  assert.deepEqual(await texts('.chip b'), ['zh']);
  await shows('h1 .clip', ['In store']);

  await click('Dev tools', 'link');
  await click('Discover', 'link');
  await total(page, expected);
  await page.keyboard.press('/');
  await page.keyboard.press('End');
  await page.keyboard.type(' AND nowhere\n');
  await total(page, 0);
  await page.goBack();
  await total(page, expected);
  assert.equal(await page.getByLabel('Query').inputValue(), 'channel:store');
});

test('every kind of field shows, filters and exports', async ({ page, cluster, visit, click, shows, see }) => {
  const properties = {
    day: { type: 'date' },
    id: { type: 'long' },
    same: { type: 'alias', path: 'id' },
    place: { type: 'geo_point' },
    name: { type: 'text', fields: { raw: { type: 'keyword' } } },
    parts: { type: 'nested', properties: { sku: { type: 'keyword' } } },
  };
  await cluster.call('PUT', 'kinds', { mappings: { properties } });
  await visit('discover', { index: 'kinds', columns: '["same","place"]' });
  await see('This index has no documents yet');
  await cluster.call(
    'PUT',
    'kinds/_doc/1',
    '{"day":"2025-01-02","id":9007199254740993,"place":{"lat":1,"lon":2},"name":"Ann Lee","parts":[{"sku":"a"}]}',
  );
  await cluster.call('PUT', 'kinds/_doc/2?refresh', '{"day":"2025-01-01","id":9007199254740992}');
  await click('Search');
  await total(page, 2);
  await click('Open the document');
  await click('Only a');
  await shows('.hits td + td', ['2025-01-02', '9007199254740993', '{"lat":1,"lon":2}']);
  assert.equal(
    await csv(page, click),
    '\ufeffday,same,place\r\n2025-01-02,9007199254740993,"{""lat"":1,""lon"":2}"\r\n',
  );
  await click('name');
  await shows('.top-value .clip', ['Ann Lee']);
  await click('Remove this filter');
  await click('id');
  await click('Only 9007199254740992');
  await page.reload();
  await shows('.hits td + td', ['2025-01-01', '9007199254740992', '–']);
});

test('an edit keeps every digit, is not piped again, and does not overwrite another', async ({
  page,
  cluster,
  visit,
  click,
  see,
  closed,
}) => {
  await cluster.call('PUT', 'big/_doc/a%2Fb?refresh&routing=r', '{"n":9007199254740993,"f":1.0}');
  await cluster.call('PUT', '_ingest/pipeline/stamp', { processors: [{ set: { field: 'piped', value: true } }] });
  await cluster.call('PUT', 'big/_settings', { default_pipeline: 'stamp' });
  await visit('discover', { index: 'big' });
  await see('9007199254740993');
  const edit = async () => {
    await click('Open the document');
    await click('Edit');
    await page.locator('.cm-focused').waitFor();
    await page.keyboard.press('Control+Home');
    await page.keyboard.press('ArrowRight');
    await page.keyboard.insertText('"new":true,');
  };
  await edit();
  await click('Save');
  await closed();
  assert.equal(
    (await cluster.text('GET', 'big/_source/a%2Fb?routing=r')).replace(/\s/g, ''),
    '{"new":true,"n":9007199254740993,"f":1.0}',
  );
  await cluster.call('PUT', 'big/_doc/a%2Fb?refresh&routing=r', { n: 1 });
  await edit();
  await cluster.call('PUT', 'big/_doc/a%2Fb?refresh&routing=r', { n: 2 });
  await click('Save');
  await page.getByRole('alert').getByText('version conflict').waitFor();
});

test('markup in documents, fields, index names and highlights stays text', async ({
  page,
  cluster,
  visit,
  click,
  see,
  texts,
}) => {
  const index = "&lt;b&gt;'onx=1",
    field = '<img src=x onerror=alert(1)>',
    value = '<script>alert(2)</script> <em>fox</em> &amp;';
  await cluster.call('PUT', `${encodeURIComponent(index)}/_doc/${encodeURIComponent('<i>1</i>')}?refresh`, {
    [field]: value,
    formula: '=1+1',
  });
  await visit('cluster');
  await click(index, 'link');
  await see(field);
  await click('Open in Discover');
  await click(field);
  await page.locator('.top-value').getByText(value).waitFor();
  await visit('discover', { index, query: 'fox' });
  await page.locator('mark').waitFor();
  assert.deepEqual(await texts('mark'), ['fox']);
  await see(value);
  assert.equal(await csv(page, click), `\ufeff${field},formula\r\n"${value}",'=1+1\r\n`);
  await click('Open the document');
  await see(`${index} / <i>1</i>`);
  assert.equal(await page.locator(':is(main, dialog) :is(img, script, em)').count(), 0);
});

test('Dev tools completes a request, sends several, and trades them with curl', async ({
  page,
  cluster,
  visit,
  click,
  see,
  clipboard,
}) => {
  await visit('dev');
  const editor = page.getByRole('textbox', { name: 'Requests' });
  const replace = async (text) => {
    await editor.press('Control+a');
    await (text ? page.keyboard.insertText(text) : page.keyboard.press('Backspace'));
  };
  const answers = (text) => page.getByRole('textbox', { name: 'Response' }).filter({ hasText: text }).waitFor();
  const complete = async (typed, word) => {
    await page.keyboard.type(typed);
    await page
      .locator(
        '.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) [aria-selected=true] .cm-completionLabel',
        { hasText: new RegExp(`^${word}$`) },
      )
      .waitFor();
    await page.locator('.cm-tooltip-autocomplete [aria-selected=true]').click();
  };
  await replace('');
  await complete('GET sample-or', 'sample-orders');
  await complete('/_cou', '_count');
  await page.keyboard.type('\n{');
  await complete('"que', 'query');
  await complete('"match_ph', 'match_phrase');
  await complete('"rev', 'review');
  await page.keyboard.insertText('铁锅');
  await page.keyboard.press('Control+i');
  assert.equal(
    await editor.innerText(),
    'GET sample-orders/_count\n{\n  "query": {\n    "match_phrase": {\n      "review": "铁锅"\n    }\n  }\n}',
  );
  await page.keyboard.press('Control+Enter');
  await answers(`"count": ${await count(cluster, { match_phrase: { review: '铁锅' } })},`);

  await replace('PUT digits/_doc/1\n{"n": 9223372036854775807} # the largest\n\nGET digits/_source/1');
  await page.keyboard.press('Control+a');
  await click('Send');
  await answers('"n": 9223372036854775807');

  await replace('');
  await page.evaluate(
    (text) => navigator.clipboard.writeText(text),
    `curl -XPOST 'http://localhost:9200/_analyze' -H 'Content-Type: application/json' \\\n -d '{"text":"it'\\''s"}'`,
  );
  await page.keyboard.press('Control+v');
  await editor.filter({ hasText: 'POST /_analyze' }).waitFor();
  await click('Copy as curl');
  await see('Copied');
  assert.ok((await clipboard()).includes(cluster.url));
  assert.equal(JSON.parse(execSync(`${await clipboard()} -s --noproxy '*'`)).tokens[0].token, "it's");

  await replace('DELETE digits/_doc/..');
  await click('Send');
  await answers('only dots');
  await cluster.call('GET', 'digits');
  await click('History');
  await see('GET digits/_source/1');
});

test('the first load is small, and the console speaks Chinese', async ({ page, visit, click, see, t }) => {
  await visit('cluster');
  await see('Shards by node');
  const size = await page.evaluate(() =>
    performance
      .getEntries()
      .filter(({ name }) => name.includes('/_console/'))
      .reduce((sum, entry) => sum + (entry.encodedBodySize ?? 0), 0),
  );
  t.diagnostic(`first load: ${size} bytes`);
  assert.ok(size > 10_000 && size < 400_000);
  await click('中文');
  await page.reload();
  await see('分片分布');
});
