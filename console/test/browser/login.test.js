import assert from 'node:assert/strict';
import { withConsole } from './harness.js';

const password = 'correct 马 battery';
const test = withConsole({ password });

test('an administrator logs in, and makes a role, a user and a key', async ({
  page,
  cluster,
  visit,
  click,
  fill,
  see,
  closed,
  texts,
  shows,
}) => {
  const logIn = async (name, secret) => {
    await fill('User name', name);
    await fill('Password', secret);
    await click('Log in');
  };
  for (const index of ['public', 'private'])
    await cluster.call('PUT', `${index}/_doc/1?refresh`, { text: `${index} words` });
  await page.goto(cluster.url);
  await logIn('admin', 'wrong password');
  await see('The user name or password is wrong.');
  await logIn('admin', password);
  await see('Shards by node');
  await page.reload();
  await click('Access', 'link');
  assert.ok(
    !(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie]))).includes('battery'),
  );

  const indices = [{ names: ['.tasks'], privileges: ['read'], allow_restricted_indices: true }];
  await cluster.call('PUT', '_security/role/auditor', { indices });
  await click('Roles', 'link');
  await click('Edit auditor');
  await fill('Cluster privileges', 'monitor');
  await click('Save');
  await closed();
  const { auditor } = await cluster.call('GET', '_security/role/auditor');
  assert.deepEqual([auditor.cluster, auditor.indices], [['monitor'], indices]);
  await click('Add a role');
  await fill('Name', 'reader');
  await fill('Indices', 'public');
  await click('Save');
  await closed();

  await click('Users', 'link');
  await click('Add a user');
  await page.locator('dialog').waitFor();
  await fill('User name', 'mei');
  await fill('Password', 'a long secret');
  await click('reader', 'checkbox');
  await click('Save');
  await closed();

  await click('API keys', 'link');
  await click('Create an API key');
  await fill('Name', 'shipper');
  await click('Create');
  await page.locator('.secret').waitFor();
  const headers = Object.fromEntries((await texts('.secret')).map((line) => line.split(': ')));
  assert.equal((await cluster.call('GET', 'private/_count', undefined, headers)).count, 1);
  await click('Close');
  await click('Delete shipper');
  await click('Delete');
  await see('No API keys');
  await assert.rejects(cluster.call('GET', 'private/_count', undefined, headers), /401/);

  await visit('');
  await click('Log out');
  await logIn('mei', 'a long secret');

  await see('public words');
  await page.getByRole('combobox', { name: 'Index' }).click();
  await shows('[role=option]:visible .clip', ['public']);
  await visit('traffic');
  await see('Ask an administrator for the privilege monitor.');
  await visit('dashboards');
  await see('Ask an administrator for the privilege read on .sinan-console.');

  await visit('access');
  await click('Change my password');
  await fill('New password', 'another secret');
  await fill('Once more', 'another secret');
  await click('Save');
  await see('Saved');
  await click('Log out');
  await logIn('mei', 'another secret');
  await see('mei');
});
