// The panel's own endpoints: settings, keys and the audit; and what all endpoints share: errors and rate limits.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { initialize, send } from '../json-rpc.js';
import { absent } from './support/endpoints.js';
import { until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { refusal } from './support/site-files.js';

let panel;

const settings = async () => (await panel.ok('GET', '/api/settings')).settings;
const set = (body) => panel.api('PUT', '/api/settings', { body });
const issue = (body) => panel.ok('POST', '/api/api-keys', { body });
const statusFor = async (token) => (await panel.api('GET', '/api/sites', { token })).status;
const activity = (query) => panel.ok('GET', '/api/api-keys/activity', { query });
const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

before(async () => {
  panel = await startPanel();
});

after(() => panel?.stop());

test('the health check needs no key, and tells nothing else', async () => {
  assert.deepEqual(await (await fetch(`${panel.url}/api/health`)).json(), { ok: true });
});

test('the choices of /api/meta hold the defaults of the settings', async () => {
  const [meta, current] = [await panel.ok('GET', '/api/meta'), await settings()];
  assert.ok(meta.phpVersions.includes(current.defaultPhpVersion));
  assert.ok(JSON.stringify(meta.locales).includes(current.defaultLocale));
  assert.deepEqual([meta.servers.map(({ id }) => id), meta.defaultServerId], [[1], 1]);
  assert.ok(new Intl.DateTimeFormat('en', { timeZone: meta.timezone }));
});

describe('settings', () => {
  test('they start as documented', async () => {
    const { backupCron, backupRetention, jobsRetentionDays, apiActivityRetentionDays, mcpEnabled, smtp } =
      await settings();
    assert.deepEqual(
      [backupCron, backupRetention, jobsRetentionDays, apiActivityRetentionDays, mcpEnabled, smtp],
      ['0 3 * * *', 10, 90, 30, true, null],
    );
  });

  test('a change is merged, answered and kept over a restart', async () => {
    const change = { backupCron: '30 4 * * 1-5', jobsRetentionDays: 14, siteCpuLimit: 1.5 };
    const expected = { ...(await settings()), ...change };
    assert.deepEqual((await set(change)).body, { settings: expected, jobs: [] });
    await panel.restart();
    assert.deepEqual(await settings(), expected);
    assert.equal((await panel.ok('GET', '/api/jobs')).retentionDays, 14);
  });

  test('what was read can be sent back', async () => {
    const current = await settings();
    assert.deepEqual((await set(current)).body.settings, current);
  });

  const mistakes = [
    { backupCron: 'nightly' },
    { backupCron: '61 3 * * *' },
    { backupCron: '0 3 31 2 *' },
    { backupRetention: -1 },
    { monitorUptimeIntervalSec: 1 },
    { siteMemoryLimitMb: 'plenty' },
    { defaultAdminEmail: 'nobody' },
    { defaultPhpVersion: '5.2' },
    { defaultLocale: '../en' },
    { defaultServerId: 2 },
    { smtp: { port: 25 } },
    { ftpEnabled: true },
  ];
  for (const mistake of mistakes) {
    test(`${JSON.stringify(mistake)} is 400, names the field and changes nothing`, async () => {
      const before = await settings();
      const { message } = refusal(await set({ wpScanIntervalHours: 7, ...mistake }), 400);
      assert.ok(message.includes(Object.keys(mistake)[0]), message);
      assert.deepEqual(await settings(), before);
    });
  }

  test('a site needs an administrator’s address, from the request or from the settings', async () => {
    assert.equal((await set({ defaultAdminEmail: '' })).status, 200);
    const answer = await panel.api('POST', '/api/sites', { body: { title: 'Quay', adminUser: 'ana' } });
    assert.match(refusal(answer, 400).message, /adminEmail/);
  });

  test('with mcpEnabled off /mcp is 404, and REST can switch it on again', async () => {
    const greet = async () => (await send(`${panel.url}/mcp`, initialize(), bearer(panel.token))).status;
    await set({ mcpEnabled: false });
    assert.equal(await greet(), 404);
    await set({ mcpEnabled: true });
    assert.equal(await greet(), 200);
  });
});

describe('keys', () => {
  const listed = async (id) => (await panel.ok('GET', '/api/api-keys')).items.find((key) => key.id === id);

  test('a new key is Read only, and its token is shown once', async () => {
    const { status, body } = await panel.api('POST', '/api/api-keys', { body: { name: 'Reader' } });
    assert.deepEqual([status, body.key.name, body.key.access], [201, 'Reader', 'read']);
    assert.match(body.token, /^platen_[\w-]{32,}$/);
    assert.deepEqual(await listed(body.key.id), body.key);
    assert.ok(!JSON.stringify(await panel.ok('GET', '/api/api-keys')).includes(body.token.slice(12)));
    assert.equal(await statusFor(body.token), 200);
    refusal(await panel.api('POST', '/api/sites', { body: {}, token: body.token }), 403);
    assert.ok((await listed(body.key.id)).lastUsedAt >= body.key.createdAt);
    assert.match((await panel.platen.cli(['key', 'list'])).stdout, /Reader/);
  });

  test('a deleted key stops working at once, on REST and for a connected client', async () => {
    const { key, token } = await issue({ name: 'Leaver', access: 'full' });
    const client = await panel.mcp({ token });
    assert.equal(await statusFor(token), 200);
    await panel.ok('DELETE', `/api/api-keys/${key.id}`);
    assert.equal(await statusFor(token), 401);
    await assert.rejects(client.listTools(), { code: 401 });
    refusal(await panel.api('DELETE', `/api/api-keys/${absent.id}`), 404);
  });

  test('a key stops working when it expires', async () => {
    const lasting = await issue({ name: 'Lasting', expiresAt: Date.now() + 3_600_000 });
    const { key, token } = await issue({ name: 'Brief', expiresAt: Date.now() + 1500 });
    await until('it has expired', () => Date.now() > key.expiresAt);
    assert.deepEqual([await statusFor(lasting.token), await statusFor(token)], [200, 401]);
  });

  const mistakes = [{ name: '' }, { access: 'root' }, { expiresAt: 1 }, { sites: [] }, { askFirst: 'maybe' }];
  for (const [mistake, status] of [...mistakes.map((one) => [one, 400]), [{ sites: [absent.slug] }, 404]]) {
    test(`${JSON.stringify(mistake)} is ${status}, and makes no key`, async () => {
      const { total } = await panel.ok('GET', '/api/api-keys');
      refusal(await panel.api('POST', '/api/api-keys', { body: { name: 'Mistake', ...mistake } }), status);
      assert.equal((await panel.ok('GET', '/api/api-keys')).total, total);
    });
  }

  test('only a bearer key is taken, and a 401 says so', async () => {
    for (const authorization of [`Basic ${btoa(`admin:${panel.token}`)}`, 'Bearer platen_wrong', panel.token]) {
      const answer = await send(`${panel.url}/api/sites`, '', { method: 'GET', headers: { authorization } });
      refusal(answer, 401, 'unauthorized');
      assert.match(answer.headers['www-authenticate'], /^Bearer/);
    }
  });
});

describe('the audit', () => {
  let key, token;
  const seen = async (query) =>
    (await activity({ keyId: key.id, ...query })).items.map(
      ({ method, path, status }) => `${method} ${path} ${status}`,
    );
  const requests = [
    'GET /api/jobs/types 200',
    `GET /api/sites/${absent.slug} 404`,
    'PUT /api/settings 403',
    'GET /api/jobs 200',
  ];

  before(async () => {
    ({ key, token } = await issue({ name: 'Audited' }));
    await panel.api('GET', '/api/jobs', { query: { q: 'private words' }, token });
    await panel.api('PUT', '/api/settings', { body: {}, token });
    await panel.api('GET', `/api/sites/${absent.slug}`, { token });
    await (await panel.mcp({ token })).tool('wpl7_api_get', { path: '/api/jobs/types' });
  });

  test('it has each request, newest first, refusals and tool calls too, with 12 characters of the token', async () => {
    assert.deepEqual(await seen(), requests);
    const { items, total, last24h, retentionDays, maxRows } = await activity({ keyId: key.id });
    assert.deepEqual(
      items.map(({ via, outcome }) => `${via} ${outcome}`),
      ['mcp ok', 'api error', 'api denied', 'api ok'],
    );
    assert.deepEqual(
      [items[0].keyName, items[0].tokenPrefix, items[0].ip],
      ['Audited', token.slice(0, 12), '127.0.0.1'],
    );
    assert.deepEqual([total, retentionDays, maxRows], [4, 30, 100_000]);
    assert.ok(last24h);
  });

  test('it is filtered and paged', async () => {
    assert.deepEqual(await seen({ outcome: 'denied' }), [requests[2]]);
    assert.deepEqual(await seen({ method: 'PUT' }), [requests[2]]);
    assert.deepEqual(await seen({ search: 'JOBS' }), [requests[0], requests[3]]);
    assert.deepEqual(await seen({ limit: 2, offset: 1 }), requests.slice(1, 3));
    await panel.platen.sql(`UPDATE audit SET made_at = made_at - 7200000 WHERE key_id = ${key.id} AND via = 'api'`);
    assert.deepEqual([await seen({ hours: 1 }), await seen({ hours: 3 })], [[requests[0]], requests]);
  });

  test('it has the tries of a wrong token, on REST and MCP', async () => {
    const wrong = 'platen_0123456789abcdefghijklmnopqrstuvwxyz';
    await statusFor(wrong);
    await send(`${panel.url}/mcp`, initialize(), bearer(wrong));
    const { items } = await activity({ search: wrong.slice(0, 12) });
    assert.deepEqual(
      items.map(({ keyId, tokenPrefix, path, status }) => [keyId, tokenPrefix, path, status]),
      ['/mcp', '/api/sites'].map((path) => [null, wrong.slice(0, 12), path, 401]),
    );
  });

  test('clearing it leaves the record of who cleared it', async () => {
    const { total } = await activity();
    assert.deepEqual(await panel.ok('DELETE', '/api/api-keys/activity'), { removed: total + 1 });
    assert.deepEqual(
      (await activity()).items.map(({ method, path }) => `${method} ${path}`),
      ['DELETE /api/api-keys/activity'],
    );
  });
});

describe('errors', () => {
  const cases = [
    ['an unknown path', 'GET', '/api/nothing', '', 404, /\/api\/nothing/],
    ['a wrong method', 'PUT', '/api/sites/shop/restart', '', 404, /There is POST \/api\/sites\/:slug\/restart/],
    ['a path of a feature that is not built', 'GET', '/api/security', '', 404, /\/api\/security/],
    ['an unknown query field', 'GET', '/api/sites?colour=red', '', 400, /colour/],
    ['an unknown body field', 'POST', '/api/api-keys', { name: 'x', colour: 'red' }, 400, /colour/],
    ['a missing field', 'POST', '/api/api-keys', {}, 400, /name/],
    ['a body that is not JSON', 'POST', '/api/api-keys', '{"name":', 400, /JSON/],
    ['a body that is no object', 'POST', '/api/api-keys', '[]', 400, /object/],
    ['bytes in the path that are not UTF-8', 'GET', '/api/sites/%ff%00', '', 404, /./],
  ];
  for (const [name, method, path, body, status, reason] of cases) {
    test(`${name} is ${status}, as {error:{code,message}}`, async () => {
      const answer = await send(panel.url + path, body, { method, ...bearer(panel.token) });
      assert.match(refusal(answer, status).message, reason);
      assert.match(answer.headers['content-type'], /^application\/json/);
      assert.deepEqual(Object.keys(answer.body), ['error']);
    });
  }

  test('a web page of another origin, or another Host, is refused', async () => {
    for (const header of [{ origin: 'https://elsewhere.example' }, { host: 'elsewhere.example' }]) {
      const headers = { ...bearer(panel.token).headers, ...header };
      refusal(await send(`${panel.url}/api/sites`, '', { method: 'GET', headers }), 403);
    }
  });
});

describe('rate limits', () => {
  /** Repeats a request until it is refused as too many. Gives that answer, and how many passed before it. */
  async function exhaust(ask) {
    for (let passed = 0; passed < 200; passed++) {
      const answer = await ask();
      if (answer.status === 429) return { passed, answer };
    }
    assert.fail('No request was refused');
  }

  let server;
  const ask = (token) => send(`${server.url}/api/sites`, '', { method: 'GET', ...bearer(token) });

  before(async () => {
    const env = { PLATEN_LIMITS_REQUESTS_PER_MINUTE: '5', PLATEN_LIMITS_FAILED_SIGN_INS_PER_MINUTE: '3' };
    server = await panel.platen.serve({ env });
  });

  test('a key has one allowance for REST and MCP, and other keys have their own', async () => {
    const [busy, calm] = [await panel.key({ access: 'read' }), await panel.key({ access: 'read' })];
    const { passed, answer } = await exhaust(() => ask(busy));
    assert.ok(passed >= 5);
    refusal(answer, 429, 'rate_limited');
    assert.match(answer.headers['retry-after'], /^[1-9]\d*$/);
    assert.equal((await send(`${server.url}/mcp`, initialize(), bearer(busy))).status, 429);
    assert.equal((await ask(calm)).status, 200);
    assert.ok((await activity({ search: busy.slice(0, 12), outcome: 'denied' })).total > 0);
  });

  test('wrong tokens are soon refused unread, while a key in use still works', async () => {
    const token = await panel.key({ access: 'read' });
    await ask(token);
    assert.ok((await exhaust(() => ask('platen_wrong'))).passed >= 3);
    assert.equal((await ask(token)).status, 200);
  });
});
