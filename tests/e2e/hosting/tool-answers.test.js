// What the tools that take a path accept and answer: path rules, select, the cap on an answer, and hints.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { absent } from './support/endpoints.js';
import { holdJob } from './support/held-job.js';
import { startPanel } from './support/panel.js';

const cap = 40_000;

let panel, site, client;

const get = (path, more) => client.tool('wpl7_api_get', { path, ...more });
const change = (path, body) => client.tool('wpl7_api_change', { method: 'POST', path, body });
const dangerous = (path, body) => client.tool('wpl7_api_dangerous', { method: 'POST', path, body });

/** The answer of a call, which must keep within the cap. */
async function capped(name, args) {
  const [{ text }] = (await client.callTool({ name, arguments: args })).content;
  assert.ok(text.length <= cap, `${text.length} characters`);
  return JSON.parse(text);
}

before(async () => {
  panel = await startPanel();
  site = await panel.createSite({ slug: 'dock' });
  client = await panel.mcp();
});

after(() => panel?.stop());

describe('arguments', () => {
  const paths = [
    'api/sites',
    '/mcp',
    '/wp-json/blu/mcp',
    '/api/sites?limit=1',
    '/api/sites#top',
    '/api/%73ites',
    '/api/sites/../api-keys',
    '/api/./sites',
    `/api/${'a'.repeat(396)}`,
  ];
  const mistakes = [
    ...paths.map((path) => ({ path })),
    {},
    { path: '/api/jobs', query: { status: ['failed'] } },
    { path: '/api/jobs', query: { q: { like: 'x' } } },
    { path: '/api/jobs', select: Array.from({ length: 21 }, (_, index) => `field${index}`) },
    { path: '/api/jobs', body: {} },
  ];
  for (const args of mistakes) {
    test(`${JSON.stringify(args).slice(0, 70)} is a validation error`, async () => {
      const { isError, status, error } = await client.tool('wpl7_api_get', args);
      assert.deepEqual([isError, status, error.code], [true, 400, 'validation_error']);
    });
  }

  test('a query takes strings, numbers and booleans, which need no escaping', async () => {
    const name = 'a b&c=d%20#e+é';
    await site.write(`${name}.txt`, '');
    const { body } = await get(`${site.path}/files/search`, { query: { q: name, case: true, limit: 1 } });
    assert.equal(body.matches[0].path, `${name}.txt`);
  });

  test('objects and lists that a client sends as JSON text are understood', async () => {
    assert.equal((await change(`${site.path}/files/mkdir`, '{"path":"from-text"}')).body.entry.name, 'from-text');
    const { body } = await get('/api/jobs', { query: '{"type":"site.create"}', select: '["siteSlug"]' });
    assert.deepEqual(body.items, [{ siteSlug: 'dock' }]);
  });

  test('a body may be left out, and a 202 says how to follow its job', async () => {
    const { status, endpoint, body, next } = await change(`${site.path}/restart`);
    assert.deepEqual([status, endpoint, body.job.origin], [202, 'POST /api/sites/:slug/restart', 'mcp']);
    assert.match(next, new RegExp(`wpl7_wait_for_job.*\\b${body.job.id}\\b`));
    assert.equal((await panel.finished(body.job.id)).status, 'succeeded');
  });
});

describe('select', () => {
  test('it keeps the named fields of each item, nested ones too, and all beside the list', async () => {
    const { items, ...beside } = await panel.ok('GET', '/api/sites');
    const { body } = await get('/api/sites', { select: ['slug', 'wp.updates', 'wp.vulnerable', 'nothing', 'slug.x'] });
    const { updates, vulnerable } = items[0].wp;
    assert.deepEqual(body, { ...beside, items: [{ slug: 'dock', wp: { updates, vulnerable } }] });
  });

  test('it leaves a single record and a list of strings alone', async () => {
    const { body } = await get(site.path, { select: ['slug'] });
    assert.deepEqual([body.title, body.domains], ['dock', ['dock.localhost']]);
  });
});

describe('the cap', () => {
  const names = Array.from({ length: 600 }, (_, index) => `${String(index).padStart(3, '0')}-${'x'.repeat(100)}`);
  const listing = (more, query) =>
    capped('wpl7_api_get', { path: `${site.path}/files`, query: { path: 'many', ...query }, ...more });
  const php = (code) =>
    capped('wpl7_api_dangerous', {
      method: 'POST',
      path: `${site.path}/wp/cli`,
      body: { args: ['eval', code, '--skip-wordpress'], checkpoint: false },
    });

  before(() => {
    mkdirSync(join(site.folder, 'many'));
    for (const name of names) writeFileSync(join(site.folder, 'many', name), '');
  });

  test('a long list loses its tail, and the offsets lead through all of it', async () => {
    const seen = [];
    let pages = 0;
    for (let offset = 0; offset !== undefined; pages++) {
      const { body, truncated: [cut] = [] } = await listing({}, { offset });
      if (cut) assert.deepEqual([cut.field, cut.returned], ['entries', body.entries.length]);
      seen.push(...body.entries.map(({ name }) => name));
      offset = cut?.offset;
    }
    assert.deepEqual([seen, pages > 1], [names, true]);
  });

  test('select comes first, so that more items fit', async () => {
    const { body, truncated } = await listing({ select: ['type'] });
    assert.deepEqual([body.entries.length, truncated], [600, undefined]);
  });

  test('a long string is whole while the answer fits, and else clipped between characters', async () => {
    assert.equal((await php('echo str_repeat("a", 30000);')).body.stdout.length, 30_000);
    const { body } = await php('echo str_repeat("潮", 50000);');
    assert.match(body.stdout, /^潮{1900,2000}[^潮\uFFFD]{0,100}$/);
    assert.equal(body.exitCode, 0);
  });
});

describe('a failure has the status, the endpoint, the error and what to do next', () => {
  async function expectFailure(call, [status, code, endpoint], hint) {
    const answer = await call;
    assert.deepEqual([answer.isError, answer.status, answer.error.code, answer.endpoint], [true, status, code, endpoint]);
    assert.match(answer.hint, hint);
    return answer;
  }

  test('bad input points to the schema', () =>
    expectFailure(change('/api/sites', { title: 7 }), [400, 'validation_error', 'POST /api/sites'], /wpl7_api_docs/));

  test('a missing site points to the list', () =>
    expectFailure(get(`/api/sites/${absent.slug}`), [404, 'not_found', 'GET /api/sites/:slug'], /list|\/api\/sites/i));

  test('an unknown path points to the reference', async () => {
    const { isError, status, hint } = await get('/api/zeppelins');
    assert.deepEqual([isError, status], [true, 404]);
    assert.match(hint, /wpl7_api_docs/);
  });

  test('too low a level is not worth a retry, and the call does nothing', async () => {
    const manager = await panel.mcp({ token: await panel.key({ access: 'manage' }) });
    const call = manager.tool('wpl7_api_dangerous', { method: 'DELETE', path: site.path });
    await expectFailure(call, [403, 'forbidden', 'DELETE /api/sites/:slug'], /level|key/i);
    assert.equal((await panel.ok('GET', '/api/jobs', { query: { type: 'site.delete' } })).total, 0);
  });

  test('the wrong tool is told the right one, and the call does nothing', async () => {
    await site.write('kept.txt', 'kept');
    const { status, error } = await change(`${site.path}/files/delete`, { paths: ['kept.txt'] });
    assert.equal(status, 403);
    assert.match(error.message, /wpl7_api_dangerous/);
    assert.equal(await site.read('kept.txt'), 'kept');
  });

  test('a busy site points to its job', async (t) => {
    const { id } = await holdJob(t, panel, site);
    const call = dangerous(`${site.path}/stop`);
    const { error } = await expectFailure(call, [409, 'job_conflict', 'POST /api/sites/:slug/stop'], /wait/i);
    assert.equal(error.details.jobId, id);
  });

  test('an endpoint’s own rate limit says how long to wait', async () => {
    const own = await panel.mcp({ token: await panel.key({ access: 'manage' }) });
    const search = () => own.tool('wpl7_api_get', { path: `${site.path}/files/search`, query: { q: 'x', path: 'wp-content/plugins' } });
    for (let count = 0; count < 30; count++) assert.equal((await search()).status, 200);
    let answer = await search();
    for (let count = 0; count < 60 && !answer.isError; count++) answer = await search();
    await expectFailure(answer, [429, 'rate_limited', 'GET /api/sites/:slug/files/search'], /\d+ s/);
  });
});
