import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { describe, path } from '../../src/api/client';
import { bucketValue } from '../../src/api/search';
import { zh } from '../../src/i18n/zh';
import { flatten, parse } from '../../src/lib/json';
import { escapeField, quoteValue, typing } from '../../src/query/complete';
import { describeRange, stepFor, toMillis } from '../../src/query/time';
import { csvLine } from '../../src/views/discover/csv';
import { markEnd, markStart, pieces } from '../../src/views/discover/marks';

test('64-bit integers keep every digit', () => {
  const text = '{"a":[9007199254740993,-9223372036854775808,1.5],"__proto__":{"rawJSON":"1"}}';
  assert.equal(JSON.stringify(parse(text)), text);
  assert.deepEqual([...flatten(parse(text)).keys()], ['a', '__proto__.rawJSON']);
});

test('CSV keeps text as text', () => {
  assert.equal(
    csvLine([['=1+1'], [-1], ['a"b,'], [], ['x', 1], [' @a'], [parse('9007199254740993')]]),
    `'=1+1,-1,"a""b,",,"[""x"",1]",' @a,9007199254740993\r\n`,
  );
});

test('a long value is cut around its highlight', () => {
  const lead = 'x'.repeat(1000);
  assert.deepEqual(pieces(`${lead}fox!`, ['other', `${lead}${markStart}fox${markEnd}!`]), [
    `…${'x'.repeat(40)}`,
    'fox',
    '!',
  ]);
});

test('the query bar knows what is being typed', () => {
  assert.deepEqual(typing('a AND -sta'), { start: 7, prefix: 'sta', field: undefined });
  assert.deepEqual(typing('(my\\ city:"New Y'), { start: 10, prefix: 'New Y', field: 'my city' });
  assert.equal(typing('"a phra'), undefined);
  assert.equal(typing('a:"done"'), undefined);
  assert.equal(`${escapeField('a b:c')}:${quoteValue('say "OR"')}`, 'a\\ b\\:c:"say \\"OR\\""');
});

test('times and intervals', () => {
  assert.deepEqual([toMillis('now-15m', 1e6), toMillis(''), stepFor(86_400_000, 50)], [100_000, undefined, 1_800_000]);
});

test('a range within a minute shows its seconds, and its day once', () =>
  assert.equal(
    describeRange({ from: '2025-01-02T03:04:05', to: '2025-01-02T03:04:50' }),
    '2025-01-02 03:04:05 → 03:04:50',
  ));

test('a float is named as it was written', () =>
  assert.deepEqual(
    ['float', 'double'].map((type) => bucketValue({ key: Math.fround(19.99) }, type)),
    [19.99, 19.989999771118164],
  ));

test('an error says each thing once', () => {
  const caused_by = {
    reason: 'Failed to parse [(]: it ends early',
    caused_by: { reason: "Cannot parse '(': it ends early" },
  };
  assert.equal(
    describe({ type: 'search_phase_execution_exception', reason: 'all shards failed', caused_by }),
    caused_by.reason,
  );
});

test('a name cannot change a path', () => {
  assert.equal(path`${'a,b'}/_doc/${'x/y?z#'}`, 'a,b/_doc/x%2Fy%3Fz%23');
  assert.throws(() => path`${'a'}/_doc/${''}`, /missing/);
});

test('each Chinese text is used, and has the places of its English', () => {
  const files = readdirSync('src', { recursive: true }).filter(
    (name) => /\.tsx?$/.test(name) && !name.endsWith('zh.ts'),
  );
  const source = files.map((name) => readFileSync(`src/${name}`, 'utf8')).join('');
  const places = (text) => new Set(text.match(/\{\w+\}/g));
  for (const [english, chinese] of Object.entries(zh)) {
    assert.ok(source.includes(`'${english}'`), `unused: ${english}`);
    assert.deepEqual(places(chinese), places(english));
  }
});
