import assert from 'node:assert/strict';
import { test } from 'node:test';
import { asCurl } from '../../src/api/curl';
import { compact, indent } from '../../src/lib/jsonText';
import { completePath } from '../../src/views/dev/endpoints';
import { fromCurl } from '../../src/views/dev/fromCurl';
import { keysAt, wordsAt } from '../../src/views/dev/grammar';
import { positionIn } from '../../src/views/dev/position';
import { parseRequests, readsByPost, requestsAt, wireBody, withoutSecrets } from '../../src/views/dev/requests';
import { anyJson, noise, seeded } from './random';

globalThis.location = { href: 'http://localhost:9200/_console/' };
const sent = (text) => parseRequests(text).map((one) => [one.method, one.path, wireBody(one)]);

test('requests are split, and comments and long strings become JSON', () => {
  const text =
    '# note\nget logs-*/_search # why\n{"s": """a "b"\nDELETE x\n""", // c\n "n": 9223372036854775807}\n/*\nDELETE y\n*/\nPOST _bulk\n{"index":\n{}}\n{"u":"http://a#b"}\n';
  assert.deepEqual(sent(text), [
    ['GET', 'logs-*/_search', '{"s":"a \\"b\\"\\nDELETE x\\n","n":9223372036854775807}'],
    ['POST', '_bulk', '{"index":{}}\n{"u":"http://a#b"}\n'],
  ]);
  assert.deepEqual(compact('[1 2]'), ['[1 2]']);
});

test('a selection that ends where a request starts does not send it', () => {
  const requests = parseRequests('GET a\n\nDELETE b');
  const paths = (from, to) => requestsAt(requests, from, to).map(({ path }) => path);
  assert.deepEqual([paths(0, 7), paths(6, 6), paths(7, 7), paths(0, 8)], [['a'], ['a'], ['b'], ['a', 'b']]);
});

test('GET with a body never becomes a write', () => {
  assert.deepEqual(
    [
      'a/_search?x',
      '/_count',
      'a/_doc/_search',
      'a/_doc/1',
      '_scripts/_search',
      '_dictionaries/_count',
      'a/_mapping',
    ].map(readsByPost),
    [true, true, false, false, false, false, false],
  );
});

test('any JSON survives formatting and a trip through curl', () => {
  const below = seeded(1);
  for (let i = 0; i < 2000; i++) {
    const value = { v: anyJson(below) },
      line = JSON.stringify(value);
    assert.equal(indent(line), JSON.stringify(value, null, 2));
    assert.deepEqual(sent(fromCurl(asCurl('PUT', 'a/_doc/1?x=1&y', line))), [['PUT', '/a/_doc/1?x=1&y', line]]);
  }
});

test('no text makes a reader throw', () => {
  const below = seeded(2);
  for (let i = 0; i < 20_000; i++)
    for (const read of [sent, indent, positionIn, (text) => fromCurl(`curl ${text}`)])
      assert.doesNotThrow(() => read(noise(below)));
});

test('curl commands are read, or left alone', () => {
  assert.equal(fromCurl('$ curl -sXDELETE -u a:b https://host:9200/x | jq'), 'DELETE /x');
  assert.equal(fromCurl(`curl localhost:9200/_count -d'{}'`), 'POST /_count\n{}');
  assert.equal(fromCurl('curl host/a | jq .\ncurl host/b -d curl'), 'GET /a\n\nPOST /b\ncurl');
  for (const other of ['curl host/_bulk --data-binary @file', 'curl host/a\nrm b', 'curly'])
    assert.equal(fromCurl(other), undefined);
});

test('completion knows where it is', () => {
  assert.deepEqual(positionIn('{"size":1,"query":{"bool":{"must":[{'), { parents: ['query', 'bool', 'must'] });
  assert.deepEqual(positionIn('{"aggs":{"a":{"terms":{"field":'), { parents: ['aggs', 'a', 'terms'], holder: 'field' });
  assert.ok(keysAt('a/_search', ['query', 'bool', 'must']).some(({ name }) => name === 'range'));
  assert.deepEqual(wordsAt('a/_search', ['aggs', 'a', 'terms'], 'field'), ['@']);
  assert.ok(completePath('PUT', 'books/_ma', []).words.includes('_mapping'));
});

test('passwords are not kept', () =>
  assert.equal(withoutSecrets('{"password": "a\\"b", "x": "y"}'), '{"password": "", "x": "y"}'));
