// Every block of commands in the README and the docs works as it is written. One installation goes through them all.
import { ownAddress, resolver, startMachine, untilStatus } from './support/network.js';

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';

import { startPostgres } from '../support/postgres.js';
import { start, succeed } from '../support/process.js';
import { startWordPress } from '../support/wordpress.js';
import { writeZip } from '../hosting/support/archives.js';
import { allJobsEnd, givePlugins, putComponent } from '../hosting/support/components.js';
import { until } from '../hosting/support/held-job.js';
import { HostedSite } from '../hosting/support/hosted-site.js';
import { pluginFiles, startDirectory } from '../hosting/support/outside.js';
import { startPebble, startStorage, storagePassword } from '../hosting/support/servers.js';
import { cloudflareToken, startCloudflare, startDns } from './support/dns.js';
import { startFirstServer } from './support/fleet.js';
import { Manual } from './support/manual.js';
import { programAs, startReleases } from './support/releases.js';
import { startReceiver } from './support/receiver.js';

let panel, manual, dns, directory, releases, vault, shop, passphrase;
const started = [];
const keep = async (starting) => started[started.push(await starting) - 1];
const json = (text) => JSON.stringify(text).slice(1, -1);
const hosted = async (slug) => new HostedSite(panel, await panel.ok('GET', `/api/sites/${slug}`));

async function follow(...block) {
  await allJobsEnd(panel);
  return manual.follow(...block);
}

before(async () => {
  dns = await keep(startDns());
  await dns.add('A', '*.first.agency.test', '127.0.0.1');
  const cloudflare = await keep(startCloudflare(dns, 'example.com', 'example.org', 'agency.test'));
  const pebble = await keep(startPebble(7781, `${resolver}:53`));
  [directory, releases, vault] = [
    await keep(startDirectory()),
    await keep(startReleases()),
    await keep(startStorage('sftp')),
  ];
  const env = { ...cloudflare.env, ...pebble.env, ...directory.env, ...releases.env };
  panel = await startFirstServer({ port: 7781, env, command: [releases.program] });
  await panel.restart(); // At a port that a new release takes again.
  manual = new Manual(releases.program, panel.platen.env);
});
after(async () => {
  await panel?.stop();
  await Promise.all(started.map((server) => server.stop()));
  manual?.remove();
});

test('hosting a site, and changing it through the gateway', async () => {
  await follow('hosting', 'site create');
  shop = await hosted('shop');
  assert.match(await follow('getting-started', 'platen call'), /Tide tables/);
  await follow('hosting', '/wp/cli');
  await writeZip(join(manual.folder, 'premium.zip'), {
    'premium/premium.php': pluginFiles('premium', '1.0')['premium.php'],
  });
  const uploading = [{ 'http://127.0.0.1:7780': panel.url }, { env: { FULL_KEY: panel.token } }];
  assert.match(await follow('hosting', 'premium.zip', ...uploading), /"slug":"premium"/);
  await until('the page is cached', async () => (await shop.fetch('/')).headers.has('x-platen-cache'));
  await follow('page-cache', 'curl', { 'shop.localhost': 'shop.first.agency.test' });
  await follow('page-cache', 'DELETE');
});

test('keys, clients and undo', async () => {
  await follow('access', 'key create');
  await follow('clients', 'PLATEN_TOKEN');
  await follow('dashboard', 'account create');
  const token = await panel.key({ name: 'cursor', access: 'manage' });
  const cursor = await panel.platen.httpClient(panel.server.mcpUrl, { token });
  const addPost = async () => (await cursor.ability('blu-add-post', { title: 'Tides', content: 'At six.' })).change_id;
  await addPost();
  await follow('changes', 'platen undo', { 12: await addPost() });
  assert.equal(await shop.wp('post', 'list', '--post_status=draft', '--format=count'), '0');
  // The approval in a browser is in connect.test.js.
  await follow('README', 'site connect', { 'build/platen site connect example.com': '', 12: await addPost() });
  manual.leave('getting-started', 'site connect example.com\n');

  const elsewhere = await keep(startWordPress());
  const { login, password } = elsewhere.users.editor;
  await follow(
    'getting-started',
    '--user',
    { 'example.com': elsewhere.url, maria: login, shop: 'elsewhere' },
    { input: password },
  );
});

test('backups, staging copies and imports', async () => {
  const { backupId } = (await panel.job('POST', `${shop.path}/backups`)).result;
  await follow('backups', '/restore', { 7: backupId });
  await succeed('sh', ['-c', 'tar -xf shop.tar && mv files.tar.gz shop.zip && mv db.sql.gz shop.sql.gz'], {
    cwd: manual.folder,
  });
  await follow('going-live', 'site import', { '--name shop': '--name imported' });
  await follow('going-live', '/clone');
  for (const slug of ['imported', 'shop-test'])
    await panel.job('DELETE', `/api/sites/${slug}`, { query: { finalBackup: false } });
});

test('updates, schedules, recipes and monitoring', async () => {
  await follow('README', 'site create', { shop: 'blog' });
  const blog = await hosted('blog');
  for (const site of [shop, blog]) await givePlugins(site, 'akismet');
  const release = (version) => directory.release('plugin', 'akismet', version, pluginFiles('akismet', version));
  await release('2.0');
  await follow('updates', '/inventory');
  // The last line has to wait for the first one's jobs, and needs a release of its own.
  const [bulk, single] = ['platen api POST /api/wp/bulk', 'platen api POST /api/sites/shop/wp/plugins/akismet/update'];
  await follow('updates', bulk, { [single]: ':' });
  await allJobsEnd(panel);
  await release('3.0');
  await follow('updates', single, { [bulk]: ':' });
  assert.equal(await shop.wp('plugin', 'get', 'akismet', '--field=version'), '3.0\n');
  // The switch to a second PHP is in core-and-php.test.js.
  manual.leave('updates', 'phpVersion');

  const created = `$(platen api GET /api/schedules | php8.2 -n -r 'echo max(array_column(json_decode(stream_get_contents(STDIN), true)["items"], "id"));')`;
  await follow('schedules', 'Nightly updates', { 17: created });
  await allJobsEnd(panel);
  const code = `defined('WP_CLI') && WP_CLI::add_command('charts', fn () => print('Done'));`;
  putComponent(shop, 'plugin', 'charts', pluginFiles('charts', '1.0', code));
  await shop.wp('plugin', 'activate', 'charts');
  await follow('recipes', 'charts-pro');
  for (const words of ['alertWebhook', '/overview', '/traffic']) await follow('monitoring', words);
  await panel.job('DELETE', blog.path, { query: { finalBackup: false } });
});

test('DNS, going live, mail and SFTP', async () => {
  await follow('dns', '/token', { '…': cloudflareToken });
  await follow('dns', '/wildcard');
  for (const name of ['example.com', 'www.example.com', 'example.org']) await dns.add('A', name, ownAddress);
  await follow('going-live', '/go-live');
  await follow('going-live', '/domains');
  await follow('sftp', '/ftp/users');

  await dns.add('MX', 'example.org', 'mx.example.org');
  await dns.add('A', 'mx.example.org', '127.0.0.25');
  const receiver = await keep(startReceiver('127.0.0.25'));
  await follow('mail', '/dkim', { '203.0.113.7': ownAddress });
  await receiver.mailTo('you@example.org');
  await follow('mail', '/mail-suspension');
  await follow('mail', '"smtp"');
});

test('a second server, its loss, and off-site copies', async () => {
  const { host, port } = vault.destination.config;
  const own = { '"vault.example.com"': `"${host}", "port": ${port}`, agency: 'ana', '…': json(storagePassword) };
  [, passphrase] = /"password": ?"([^"]+)"/.exec(await follow('backups', 'cat > destination.json', own));

  const north = await keep(startMachine());
  // Offline, a destination is on loopback, so each machine's own leads to the same one.
  await keep(start('socat', [`TCP-LISTEN:${port},fork,bind=${ownAddress}`, `TCP:127.0.0.1:${port}`]));
  await north.sh(
    `setsid socat TCP-LISTEN:${port},fork,bind=127.0.0.1 TCP:${ownAddress}:${port} </dev/null >/dev/null 2>&1 &`,
  );
  await north.admit((await panel.ok('GET', '/api/servers/ssh-public-key')).publicKey);
  await follow('servers', 'sshHost', { '203.0.113.7': north.sshHost, 'create shop': 'create pier' });
  await panel.job('DELETE', '/api/sites/pier', { query: { finalBackup: false } });
  await follow('servers', '/move');
  await panel.job('POST', `${shop.path}/move/finalize`);
  const { backupId: id } = (await panel.job('POST', `${shop.path}/backups`)).result;
  await allJobsEnd(panel);

  await north.stop();
  await panel.api('POST', '/api/servers/2/test');
  await untilStatus(panel, { name: 'north', api: '/api/servers/2' }, 'unreachable');
  await follow('servers', 'forget=true', { 'backups/7': `backups/${id}` });
  assert.equal(await shop.wp('plugin', 'get', 'akismet', '--field=version'), '3.0\n');
  await panel.ok('DELETE', '/api/servers/2', { query: { force: true } });
});

test('releases', async () => {
  await follow('installing', 'openssl genpkey');
  assert.ok(JSON.parse(readFileSync(join(manual.folder, 'releases/latest.json'))).sha256);
  await releases.publish(programAs('0.2.0'));
  await allJobsEnd(panel);
  const since = Date.now();
  await follow('installing', '/update/check');
  const version = () => panel.api('GET', '/api/system/version').catch(() => ({}));
  await until('the new release runs', async () => (await version()).body?.version === '0.2.0');
  const reconciling = () => panel.ok('GET', '/api/jobs', { query: { type: 'site.reconcile', since } });
  await until('it follows that on the sites', async () => (await reconciling()).total > 0);
});

test('recovering on another machine, and moving the store to PostgreSQL', async (t) => {
  await allJobsEnd(panel);
  await panel.job('POST', `${shop.path}/backups`);
  await allJobsEnd(panel);
  await panel.server.stop();
  await panel.platen.cli(['down']);
  const env = { PLATEN_DATA: join(manual.folder, 'recovered') };
  t.after(() => panel.platen.cli(['down'], { env }));
  mkdirSync(env.PLATEN_DATA);
  assert.match(await manual.follow('backups', 'platen recover', {}, { env, input: passphrase }), /shop/);

  const postgres = await keep(startPostgres());
  writeFileSync(join(env.PLATEN_DATA, 'platen.toml'), `[database]\nurl = "${postgres.newDatabase()}"\n`);
  await manual.follow('servers', 'database move', {}, { env });
  assert.match((await panel.platen.cli(['site', 'list'], { env })).stdout, /shop/);
});

test('no block is left but those that build or install', () => {
  // These are in run-script.test.js and package.test.js.
  const building = /^(scripts\/(run|package)|sudo apt install)/;
  assert.deepEqual(
    manual.untried.filter(({ text }) => !building.test(text)),
    [],
  );
});
