// A hosted site after its creation: stopping, starting, repairing, its logs, and its end.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { freePort } from '../support/process.js';
import { visit } from '../support/visit.js';
import { holdJob, until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { argumentsOf } from './support/process-watch.js';
import { assertRefused } from './support/refusals.js';
import { sitePhp } from './support/site-php.js';

let panel, site, other;

const statusOf = async (which, path = '/') => (await which.fetch(path)).status;
const service = ({ slug }) => join(panel.dataDir, 'hosting/services', `php-${slug}`);
const phpPid = (which) => readFileSync(join(service(which), 'supervise/pid'), 'utf8').trim();
const backupsOf = async ({ slug }) => (await panel.ok('GET', '/api/backups', { query: { siteSlug: slug } })).items;

before(async () => {
  panel = await startPanel();
  [site, other] = await Promise.all(['shop', 'blog'].map((slug) => panel.createSite({ slug })));
});

after(() => panel?.stop());

describe('a stopped site', () => {
  let pid;

  before(async () => {
    pid = phpPid(site);
    assert.equal((await panel.job('POST', `${site.path}/stop`)).type, 'site.stop');
  });

  test('runs no PHP and answers 503 for everything, while others serve', async () => {
    assert.equal(argumentsOf(pid), '');
    assert.deepEqual([await statusOf(site), await statusOf(site, '/wp-includes/images/blank.gif')], [503, 503]);
    assert.equal(await statusOf(other), 200);
    const record = await panel.ok('GET', site.path);
    assert.partialDeepStrictEqual(record, { status: 'stopped', containerState: 'exited' });
    assert.notEqual(record.up, true);
  });

  test('takes no commands, and says how to go on', async () => {
    const calls = [
      ['POST', '/wp/cli', { args: ['core', 'version'] }],
      ['POST', '/shell', { command: 'true' }],
      ['POST', '/wp/rest', { route: 'wp/v2/posts' }],
      ['POST', '/wp/admin-login'],
      ['POST', '/wp/scan'],
      ['GET', '/wp/plugins'],
      ['GET', '/godmode/chats'],
    ];
    for (const [method, path, body] of calls) {
      assertRefused(await panel.api(method, site.path + path, { body }), 409, /start/i);
    }
  });

  test('still has its inventory and its logs', async () => {
    await panel.ok('GET', `${site.path}/wp/status`);
    await panel.ok('GET', `${site.path}/logs`);
  });

  test('stays stopped through a reconcile and a restart of Platen', async () => {
    await panel.job('POST', `${site.path}/reconcile`);
    await panel.restart();
    await panel.job('POST', `${other.path}/reconcile`);
    assert.equal(await statusOf(site), 503);
  });

  test('serves again as soon as its start has succeeded', async () => {
    assert.equal((await panel.job('POST', `${site.path}/start`)).type, 'site.start');
    assert.equal(await statusOf(site), 200);
    const record = await panel.ok('GET', site.path);
    assert.partialDeepStrictEqual(record, { status: 'running', containerState: 'running', up: true });
  });
});

test('starting a running site disturbs nothing', async () => {
  const pid = phpPid(site);
  await panel.job('POST', `${site.path}/start`);
  assert.equal(phpPid(site), pid);
});

test("a restart replaces that site's PHP, and no other's", async () => {
  const [own, others] = [phpPid(site), phpPid(other)];
  assert.equal((await panel.job('POST', `${site.path}/restart`)).type, 'site.restart');
  assert.equal(await statusOf(site), 200);
  assert.equal(argumentsOf(own), '');
  assert.equal(phpPid(other), others);
});

test('a busy site is neither stopped nor deleted', async (t) => {
  const { id } = await holdJob(t, panel, site);
  for (const [method, path] of [
    ['POST', `${site.path}/stop`],
    ['DELETE', site.path],
  ]) {
    const error = assertRefused(await panel.api(method, path), 409, new RegExp(`#${id}`));
    assert.partialDeepStrictEqual(error, { code: 'job_conflict', details: { jobId: id } });
  }
  assert.equal(await statusOf(site), 200);
});

describe('reconciling', () => {
  async function breakConfiguration(which) {
    rmSync(join(dirname(which.folder), 'etc/site.php'));
    await until('the site fails', async () => (await which.fetch('/?uncached')).status === 500);
    await panel.ok('DELETE', `${which.path}/cache`);
  }

  test("writes a site's configuration anew", async () => {
    await breakConfiguration(site);
    assert.equal((await panel.job('POST', `${site.path}/reconcile`)).type, 'site.reconcile');
    assert.equal(await statusOf(site), 200);
  });

  test('all gives each site a job', async () => {
    await Promise.all([site, other].map(breakConfiguration));
    const { status, body } = await panel.api('POST', '/api/sites/reconcile-all');
    assert.equal(status, 202);
    const jobs = await Promise.all(body.jobs.map(({ id }) => panel.finished(id)));
    assert.deepEqual(jobs.map((job) => `${job.siteSlug} ${job.status}`).sort(), ['blog succeeded', 'shop succeeded']);
    assert.deepEqual([await statusOf(site), await statusOf(other)], [200, 200]);
  });
});

test('the limits on memory and processes hold just where doctor says that they do', async () => {
  const findings = JSON.parse((await panel.platen.cli(['doctor', '--json'])).stdout);
  const applies = (what) => findings.find(({ message }) => message.includes(`site's ${what}`)).status === 'ok';
  const greedy = {
    memory: `php -d memory_limit=-1 -r 'str_repeat("x", 300 << 20);'`,
    processes: 'for n in $(seq 100); do sleep 60 & done',
  };
  const outcomes = async () => {
    const statuses = [];
    for (const line of Object.values(greedy)) statuses.push((await other.shell(line)).status);
    return statuses;
  };
  async function setLimits(siteMemoryLimitMb, sitePidsLimit) {
    const { jobs } = await panel.ok('PUT', '/api/settings', { body: { siteMemoryLimitMb, sitePidsLimit } });
    await Promise.all(jobs.map(({ id }) => panel.finished(id)));
  }

  await setLimits(200, 64);
  assert.deepEqual(await outcomes(), Object.keys(greedy).map((what) => (applies(what) ? 'failed' : 'succeeded')));
  assert.equal(await statusOf(other), 200);
  await setLimits(1024, 256);
  assert.deepEqual(await outcomes(), ['succeeded', 'succeeded']);
});

describe('logs', () => {
  const lines = async (which, query) => (await panel.ok('GET', `${which.path}/logs`, { query })).lines;

  test("the PHP log has a site's own errors, which visitors do not see", async () => {
    writeFileSync(join(site.folder, 'fault.php'), '<?php echo $missing_rope; no_such_anchor();');
    const response = await site.fetch('/fault.php');
    assert.equal(response.status, 500);
    assert.doesNotMatch(await response.text(), /missing_rope|no_such_anchor/);

    const answer = await panel.ok('GET', `${site.path}/logs`);
    assert.equal(answer.kind, 'php');
    assert.match(answer.lines.join('\n'), /Undefined variable \$missing_rope[^]*undefined function no_such_anchor/);
    assert.doesNotMatch((await lines(other, { kind: 'php' })).join('\n'), /no_such_anchor/);
  });

  test('lines keeps the newest, and search looks further back than they reach', async () => {
    await sitePhp(site, `error_log('Beacon lit'); foreach (range(1, 300) as $n) error_log("Entry $n");`);
    const newest = await lines(site, { lines: 2 });
    assert.deepEqual(
      newest.map((line) => /Entry \d+$/.exec(line)?.[0]),
      ['Entry 299', 'Entry 300'],
    );
    const found = await lines(site, { lines: 2, search: 'beacon' });
    assert.equal(found.length, 1);
    assert.match(found[0], /Beacon lit/);
  });

  test("the access log has a site's own requests, without their credentials", async () => {
    await site.fetch('/lost-buoy/', { headers: { cookie: 'token=crumb', authorization: 'Bearer crumb' } });
    const query = { kind: 'access', search: 'lost-buoy' };
    const [line] = await until('the request is logged', async () => {
      const found = await lines(site, query);
      return found.length > 0 && found;
    });
    assert.match(line, /GET.*\/lost-buoy\/.*404/);
    assert.doesNotMatch(line, /crumb/);
    assert.deepEqual(await lines(other, query), []);
  });

  test('there is no other kind', async () => {
    assertRefused(await panel.api('GET', `${site.path}/logs`, { query: { kind: 'mail' } }), 400, /access/);
  });
});

describe('deleting', () => {
  test('is the only way to be rid of a hosted site', async () => {
    const { code, stderr } = await panel.platen.cli(['site', 'disconnect', site.slug]);
    assert.notEqual(code, 0);
    assert.match(stderr, /DELETE \/api\/sites\/shop/);
    assert.equal(await statusOf(site), 200);
  });

  test('takes a last backup, and leaves no file, database, process or address', async () => {
    const { dbName } = await panel.ok('GET', site.path);
    const database = join(panel.dataDir, 'hosting/mariadb/data', dbName);
    const pid = phpPid(site);
    assert.ok(existsSync(database));

    assert.equal((await panel.job('DELETE', site.path)).type, 'site.delete');
    assert.deepEqual([dirname(site.folder), service(site), database].filter(existsSync), []);
    assert.equal(argumentsOf(pid), '');
    assert.equal(await statusOf(site), 404);
    assertRefused(await panel.api('GET', site.path), 404);
    assert.doesNotMatch((await panel.platen.cli(['site', 'list'])).stdout, /shop/);
    assert.partialDeepStrictEqual(await backupsOf(site), [{ type: 'final', status: 'complete' }]);
    assert.equal(await statusOf(other), 200);
  });

  test('frees the slug for a site that inherits nothing', async () => {
    site = await panel.createSite({ slug: 'shop' });
    assert.equal(await statusOf(site, '/fault.php'), 404);
    for (const [kind, search] of [
      ['php', 'Beacon'],
      ['access', 'lost-buoy'],
    ]) {
      assert.deepEqual((await panel.ok('GET', `${site.path}/logs`, { query: { kind, search } })).lines, []);
    }
  });

  test('a stopped site can take its backups with it', async () => {
    const repositories = () => readdirSync(join(panel.dataDir, 'hosting/backups'));
    const earlier = repositories();
    await panel.job('POST', `${other.path}/backups`);
    await panel.job('POST', `${other.path}/stop`);
    await panel.job('DELETE', other.path, { query: { finalBackup: false, deleteBackups: true } });
    assert.deepEqual(await backupsOf(other), []);
    assert.deepEqual(repositories(), earlier);
    assert.equal(existsSync(other.folder), false);
  });
});

test('sites move with hosting.http_port', async () => {
  const port = await freePort();
  const url = `http://shop.localhost:${port}`;
  await panel.restart({ env: { PLATEN_HOSTING_HTTP_PORT: String(port) } });
  const answer = () =>
    visit(url).then(
      (response) => response.status === 200 && response.text(),
      () => false,
    );
  assert.ok((await until('the site answers at the new port', answer)).includes(`${url}/hello-world/`));
  await until('its record has the new address', async () => (await panel.ok('GET', site.path)).url === url);
  await assert.rejects(site.fetch('/'), { code: 'ECONNREFUSED' });
});
