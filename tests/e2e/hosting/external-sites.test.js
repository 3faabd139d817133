// Sites that are hosted elsewhere and connected through the panel.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { freePort } from '../support/process.js';
import { startWordPress } from '../support/wordpress.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';

const path = '/api/sites/elsewhere';
let panel, wordpress;

function connect(fields) {
  const { login, password } = wordpress.users.administrator;
  const body = { url: wordpress.url, user: login, applicationPassword: password, slug: 'elsewhere', ...fields };
  return panel.api('POST', '/api/sites/connect', { body });
}

before(async () => {
  panel = await startPanel();
  wordpress = await startWordPress({ title: 'Far Shore' });
});

after(() => Promise.all([panel?.stop(), wordpress?.stop()]));

test("a wrong password or address connects nothing, and is not taken for a fault of the caller's key", async () => {
  assertRefused(await connect({ applicationPassword: 'aaaa bbbb cccc dddd eeee ffff' }), 400, /password/i);
  assertRefused(await connect({ url: `http://127.0.0.1:${await freePort()}` }), 502);
  assertRefused(await connect({ url: undefined }), 400, /url/);
  assert.equal((await panel.ok('GET', '/api/sites')).total, 0);
});

test('connecting lists the site as external, and never shows its password', async () => {
  const { status, bytes } = await connect();
  assert.equal(status, 201, String(bytes));
  const record = await panel.ok('GET', path);
  const expected = { slug: 'elsewhere', title: 'Far Shore', kind: 'external', external: true };
  assert.partialDeepStrictEqual(record, { ...expected, url: wordpress.url });
  assert.partialDeepStrictEqual((await panel.ok('GET', '/api/sites')).items, [expected]);
  assert.ok(!(bytes + JSON.stringify(record)).includes(wordpress.users.administrator.password));
});

test('it is a gateway site', async () => {
  const client = await panel.platen.httpClient(panel.server.mcpUrl, { token: panel.token });
  const { message } = await client.ability('blu-add-post', { title: 'From afar', content: 'Ahoy.' });
  assert.equal((await wordpress.rest('GET', `/wp/v2/posts/${message.id}`)).body.title.rendered, 'From afar');
});

test('a hosted site cannot take its slug', async () => {
  const body = { slug: 'elsewhere', title: 'Twin', adminUser: 'admin' };
  assertRefused(await panel.api('POST', '/api/sites', { body }), 409, /elsewhere/);
});

test('it has an inventory', async () => {
  await wordpress.php(
    `file_put_contents(WP_PLUGIN_DIR . '/buoy.php', "<?php\n// Plugin Name: Buoy\n// Version: 2.5");`,
  );
  assert.equal((await panel.ok('GET', `${path}/wp/status`)).scannedAt, null);
  await panel.ok('POST', `${path}/wp/scan`);
  const { scannedAt, plugins, themes } = await panel.ok('GET', `${path}/wp/status`);
  assert.ok(scannedAt > 0);
  assert.partialDeepStrictEqual(plugins, [{ slug: 'buoy', title: 'Buoy', version: '2.5', status: 'inactive' }]);
  assert.partialDeepStrictEqual(themes, [{ slug: await wordpress.php('return get_stylesheet();'), status: 'active' }]);
});

test('REST calls reach it, as a visitor or as the user that they name', async () => {
  const call = (body) => panel.ok('POST', `${path}/wp/rest`, { body: { route: 'wp/v2/users/me', ...body } });
  const { login, password, id } = wordpress.users.editor;
  assert.equal((await call()).status, 401);
  const answer = await call({ auth: { username: login, applicationPassword: password } });
  assert.deepEqual([answer.status, answer.body.id], [200, id]);
});

test('what needs its server is 409, with the reason', async () => {
  const calls = [
    ...['start', 'stop', 'restart', 'reconcile', 'backups', 'wp/admin-login'].map((name) => ['POST', name]),
    ...['logs', 'files', 'wp/maintenance', 'wp/cli/help', 'godmode/agents'].map((name) => ['GET', name]),
    ['POST', 'wp/cli', { args: ['core', 'version'] }],
    ['POST', 'shell', { command: 'true' }],
    ['POST', 'wp/plugins/buoy/activate'],
    ['POST', 'wp/users/reset-password', { user: 'admin' }],
  ];
  for (const [method, name, body] of calls) {
    assertRefused(await panel.api(method, `${path}/${name}`, { body }), 409, /external/);
  }
  assert.deepEqual((await panel.ok('POST', '/api/sites/reconcile-all')).jobs, []);
  assert.equal((await panel.ok('GET', '/api/jobs', { query: { siteSlug: 'elsewhere' } })).total, 0);
});

test('deleting it disconnects it, and leaves the site itself alone', async () => {
  await panel.job('DELETE', path);
  assertRefused(await panel.api('GET', path), 404);
  assert.equal((await wordpress.rest('GET', '/wp/v2/users/me')).status, 200);
});
