// Several Platens on one PostgreSQL.
import { addServer, ownAddress, resolver, startOwnSshd } from './support/network.js';

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';

import { newPlaten } from '../support/platen.js';
import { startPostgres } from '../support/postgres.js';
import { allJobsEnd, logOf } from '../hosting/support/components.js';
import { until } from '../hosting/support/held-job.js';
import { startStorage } from '../hosting/support/servers.js';
import { newAccount } from '../hosting/support/session.js';
import { startFirstServer, visitAt } from './support/fleet.js';

let postgres, panel, url, north, site, home, other, otherServer, sshd, changeId;

/** Each connection goes to the first of these ports that answers. */
async function startBalancer(ports) {
  const pass = (client, [port, ...rest]) => {
    if (!port) return client.destroy();
    const server = connect(port, '127.0.0.1', () => client.pipe(server).pipe(client));
    server.on('error', ({ code }) => (code === 'ECONNREFUSED' ? pass(client, rest) : client.destroy()));
  };
  const balancer = createServer((client) =>
    pass(
      client.on('error', () => {}),
      ports,
    ),
  );
  await once(balancer.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${balancer.address().port}`;
}

/** The same panel, by way of another address. */
const through = (address) => Object.assign(Object.create(panel), { url: address });

before(async () => {
  postgres = await startPostgres();
  url = postgres.newDatabase();
  panel = await startFirstServer();
  north = await addServer(panel, 'north');
  [site, home] = await Promise.all([
    panel.createSite({ slug: 'harbour', serverId: north.id }),
    panel.createSite({ slug: 'home' }),
  ]);
  ({ changeId } = await home.write('note.txt', 'High water'));
});
after(async () => {
  await other?.stop();
  await panel?.stop();
  await Promise.all([north?.stop(), sshd?.stop(), postgres?.stop()]);
});

describe('platen database move', () => {
  const failureOf = async (...args) => {
    const { code, stderr } = await panel.platen.cli(args);
    assert.equal(code, 1);
    return stderr;
  };
  const snapshot = () =>
    Promise.all(
      ['/api/api-keys', '/api/changes', '/api/settings'].map(async (path) =>
        JSON.stringify(await panel.ok('GET', path), (key, value) => (key === 'lastUsedAt' ? 0 : value)),
      ),
    );
  const setUrl = (text) => writeFileSync(join(panel.dataDir, 'platen.toml'), text && `[database]\nurl = "${text}"\n`);

  it('refuses a bad address without repeating it, and a store that is in use', async () => {
    assert.match(await failureOf('database', 'move'), /database.url is not set/);
    setUrl('postgresql://platen:hunter2@[oops/db');
    assert.match(await failureOf('database', 'move'), /^(?!.*hunter2).*not a PostgreSQL address/s);
    setUrl(url);
    assert.match(await failureOf('site', 'list'), /platen database move/);
    assert.match(await failureOf('database', 'move'), /Another Platen is using/);
  });

  it('takes the whole installation over, and back, and over again', async () => {
    setUrl('');
    await newAccount(panel, 'ana');
    const before = await snapshot();
    async function moveTo(store, ...options) {
      await panel.server.stop();
      setUrl(url);
      const { code, stderr } = await panel.platen.cli(['database', 'move', ...options]);
      assert.equal(code, 0, stderr);
      if (store === 'sqlite') setUrl('');
      await panel.restart();
      assert.equal((await panel.ok('GET', '/api/system/about')).store, store);
      assert.deepEqual(await snapshot(), before);
    }
    await moveTo('postgresql');
    await moveTo('sqlite', '--back');
    setUrl(url);
    assert.match(await failureOf('database', 'move'), /holds a panel already/);
    url = postgres.newDatabase();
    await moveTo('postgresql');
    setUrl('');
    assert.match(await failureOf('site', 'list'), /store is in PostgreSQL/);
    setUrl(url);

    await panel.ok('POST', `/api/changes/${changeId}/undo`);
    assert.ok(!existsSync(join(home.folder, 'note.txt')));
    assert.match(await site.read('index.php'), /WordPress/);
  });
});

describe('a second Platen, with a data folder of its own', () => {
  it('needs the key to the secrets', async () => {
    const { PLATEN_DATA: ownFolder, ...env } = panel.platen.env;
    other = newPlaten({ env: { ...env, PLATEN_DATABASE_URL: url, PLATEN_HOSTING_RESOLVER: resolver } });
    assert.match((await other.cli(['site', 'list'])).stderr, /Copy secret.key/);
    copyFileSync(join(ownFolder, 'secret.key'), join(other.dataDir, 'secret.key'));
    assert.match((await other.cli(['site', 'list'])).stdout, /harbour/);
  });

  it('needs a way to the first server, and never takes its own machine for that', async () => {
    assert.match((await other.cli(['serve', '--listen', '127.0.0.1:0'])).stderr, /no way to it.*sshHost/s);
    sshd = await startOwnSshd((await panel.ok('GET', '/api/servers/ssh-public-key')).publicKey);
    await panel.ok('PATCH', '/api/servers/1', { body: { sshHost: '127.0.0.1' } });
    otherServer = await other.serve();
    assert.equal((await panel.ok('GET', '/api/system/about')).instances, 2);

    const second = through(otherServer.url);
    for (const { path } of [site, home]) {
      await second.ok('PUT', `${path}/files/content`, { query: { path: 'second.txt' }, body: Buffer.from('Ebb') });
      assert.equal((await second.ok('POST', `${path}/wp/rest`, { body: { route: 'wp/v2/posts' } })).status, 200);
      await second.job('POST', `${path}/restart`);
    }
    assert.equal(readFileSync(join(home.folder, 'second.txt'), 'utf8'), 'Ebb');
    assert.ok(!existsSync(join(other.dataDir, 'hosting')));
    assert.equal((await visitAt(ownAddress, home.url)).status, 200);
  });

  it('fires a schedule once, and shares the sessions of people', async () => {
    const body = {
      name: 'Once',
      action: 'site.shell',
      target: { kind: 'sites', slugs: ['harbour'] },
      runAt: Date.now() + 2000,
      params: { command: 'echo x >>fired', checkpoint: false },
    };
    await panel.ok('POST', '/api/schedules', { body });
    await until(
      'it has fired',
      async () => (await panel.api('GET', `${site.path}/files/content`, { query: { path: 'fired' } })).status === 200,
    );
    await allJobsEnd(panel);
    assert.equal(await site.read('fired'), 'x\n');

    const session = await newAccount(panel, 'ben');
    session.panel = through(otherServer.url);
    assert.equal(await session.isOpen(), true);
  });

  it('ends the job of one that is killed, while the client carries on with its session', async () => {
    const runnerOf = (id) =>
      panel.platen.sql(
        `SELECT row_number FROM (SELECT id, row_number() OVER (ORDER BY started_at) FROM runners) AS r WHERE id = (SELECT runner FROM jobs WHERE id = ${id})`,
        url,
      );
    // A change of domains is finished by its recovery. This holds its step in WordPress, and notes any two at once.
    await site.write(
      'wp-content/mu-plugins/hold.php',
      `<?php if (PHP_SAPI === 'cli' && is_file('/tmp/hold')) {
      $GLOBALS['step'] = fopen('/tmp/step', 'c');
      file_put_contents('/tmp/steps', flock($GLOBALS['step'], LOCK_EX | LOCK_NB) ? 'alone ' : 'overlap ', FILE_APPEND);
      while (is_file('/tmp/hold')) { usleep(50000); clearstatcache(); }
    }`,
    );
    const tmp = '/var/lib/platen/hosting/sites/harbour/tmp';
    const steps = () => north.sh(`cat ${tmp}/steps 2>/dev/null; true`);
    await north.sh(`touch ${tmp}/hold`);
    const { job } = await panel.ok('PUT', `${site.path}/domains`, { body: { domains: ['harbour.test'] } });
    await until('the job is held', steps);

    const [doomed, survivor] =
      (await runnerOf(job.id)) === '1' ? [panel.server, otherServer] : [otherServer, panel.server];
    const balanced = await startBalancer([doomed, survivor].map((server) => new URL(server.url).port));
    const gateway = await other.httpClient(`${balanced}/sites/harbour/mcp`, { token: panel.token });
    const tools = await other.httpClient(`${balanced}/mcp`, { token: panel.token });
    const { sessionId } = gateway.transport;
    await doomed.stop('SIGKILL');
    await until('the step is begun again', async () => (await steps()) !== 'alone ');
    assert.equal(await steps(), 'alone alone ');
    await north.sh(`rm ${tmp}/hold`);

    const waited = await tools.callTool({
      name: 'wpl7_wait_for_job',
      arguments: { jobId: job.id, timeoutSeconds: 50 },
    });
    assert.equal(JSON.parse(waited.content[0].text).status, 'succeeded');
    assert.match(logOf(await through(balanced).finished(job.id)), /now recovers it/);
    const post = await gateway.callTool({
      name: 'blu-call-ability',
      arguments: { ability_name: 'blu-get-post', parameters: { id: 1 } },
    });
    assert.match(post.content[0].text, /harbour\.test/);
    assert.ok(sessionId && gateway.transport.sessionId === sessionId);
    site.url = `http://harbour.test:${panel.port}`;
    await otherServer.stop();
    await panel.restart();
  });
});

it('recovers from its off-site backup into SQLite, and leaves the database and the other servers alone', async (t) => {
  const storage = await startStorage('rclone');
  const { PLATEN_DATA: ownFolder, ...env } = panel.platen.env;
  const recovered = newPlaten({ env: { ...env, PLATEN_HOSTING_HTTP_PORT: '8080' } });
  t.after(async () => (await recovered.cli(['down']), await recovered.stop(), storage.stop()));
  const { id, crypt } = await panel.ok('POST', '/api/backup-destinations', { body: storage.destination });
  await panel.job('POST', `${home.path}/backups`);
  await allJobsEnd(panel);
  await panel.ok('DELETE', `/api/backup-destinations/${id}`);
  const file = join(ownFolder, 'destination.json');
  writeFileSync(file, JSON.stringify(storage.destination));

  const { code, stdout, stderr } = await recovered.cli(['recover', file, '--json'], { input: crypt.password });
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    JSON.parse(stdout).sites.map(({ siteSlug, status }) => [siteSlug, status]),
    [['home', 'succeeded']],
  );
  assert.equal((await visitAt(ownAddress, 'http://home.first.agency.test:8080/')).status, 200);
  assert.match((await recovered.cli(['api', 'GET', `${site.path}/files/content?path=second.txt`])).stdout, /Ebb/);
  assert.equal((await panel.ok('GET', '/api/jobs', { query: { type: 'site.recover' } })).total, 0);
});

describe('a Platen that loses PostgreSQL', () => {
  it('answers 503 and then goes on, if it had no job', async () => {
    await allJobsEnd(panel);
    await postgres.pause();
    assert.equal((await panel.api('GET', '/api/sites')).status, 503);
    await postgres.resume();
    await panel.job('POST', `${site.path}/restart`);
  });

  it('stops with its commands if it had one, before another could take that over', async () => {
    const command = 'exec 9>/tmp/running; flock 9; echo held; sleep 600';
    const { job } = await panel.ok('POST', `${site.path}/shell`, { body: { command, checkpoint: false } });
    await until('the command runs', async () => /held/.test(logOf(await panel.ok('GET', `/api/jobs/${job.id}`))));
    await postgres.pause();
    const { code, stderr } = await panel.server.exited;
    assert.deepEqual([code, /lost touch with PostgreSQL/.test(stderr)], [1, true]);
    await north.sh('flock --wait 20 /var/lib/platen/hosting/sites/harbour/tmp/running true');
    await postgres.resume();
    await panel.restart();
    assert.match((await panel.finished(job.id)).error, /Platen stopped/);
    assert.ok(readFileSync(join(panel.dataDir, 'platen.db.moved')).length > 0);
  });
});

it('goes on without the key to its secrets, by way of SQLite', async () => {
  await allJobsEnd(panel);
  await panel.server.stop();
  rmSync(join(panel.dataDir, 'secret.key'));
  assert.match((await panel.platen.cli(['site', 'list'])).stderr, /lost for good.*database move --back/s);
  const { code, stderr } = await panel.platen.cli(['database', 'move', '--back']);
  assert.equal(code, 0, stderr);
  writeFileSync(join(panel.dataDir, 'platen.toml'), '');
  await panel.restart();
  await panel.job('POST', `${home.path}/reconcile`);
  const read = await panel.platen.cli(['call', 'blu-get-post', '{"id": 1}', '--site', 'home']);
  assert.match(read.stdout, /Hello world/, read.stderr);
});
