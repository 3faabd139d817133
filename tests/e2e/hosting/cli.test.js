// The hosting commands: api, site create, down, doctor and reference.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { request } from '../json-rpc.js';
import { root } from '../support/process.js';
import { absent, endpoints } from './support/endpoints.js';
import { until } from './support/held-job.js';
import { HostedSite } from './support/hosted-site.js';
import { isAlive } from './support/installation.js';
import { answerOf } from './support/panel-clients.js';
import { startPanel } from './support/panel.js';
import { argumentsOf } from './support/process-watch.js';

let panel, site;

const cli = (args, options) => panel.platen.cli(typeof args === 'string' ? args.split(' ') : args, options);

async function json(args, options) {
  const { code, stdout, stderr } = await cli(args, options);
  assert.equal(code, 0, stderr + stdout);
  return JSON.parse(stdout);
}

const shell = (command, ...flags) =>
  cli(['api', 'POST', `${site.path}/shell`, JSON.stringify({ command, checkpoint: false }), ...flags]);

async function signsIn({ adminUser, adminPassword }, to) {
  const body = new URLSearchParams({ log: adminUser, pwd: adminPassword }).toString();
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  return (await to.fetch('/wp-login.php', { method: 'POST', body, headers })).status === 302;
}

before(async () => {
  panel = await startPanel();
});

after(() => panel?.stop());

for (const command of ['api', 'site create', 'down']) {
  test(`${command} --help has an example`, async () => {
    assert.match((await cli(`${command} --help`)).stdout, new RegExp(`Examples:\n +platen ${command}`));
  });
}

test('docs/api.md is what `platen reference api` prints, and has every endpoint', async () => {
  const { stdout } = await cli('reference api');
  assert.deepEqual(
    endpoints.filter(({ name }) => !stdout.includes(name)),
    [],
  );
  assert.equal(readFileSync(join(root, 'docs/api.md'), 'utf8'), stdout);
});

test('client-config --panel gives a second server, which starts and offers the seven tools', async () => {
  const { mcpServers } = await json('client-config cursor --panel');
  assert.deepEqual(Object.keys(mcpServers), ['platen-panel']);
  const { args } = mcpServers['platen-panel'];
  const client = await panel.platen.stdioClient({ args: args.slice(args.indexOf('stdio') + 1) });
  assert.equal((await client.listTools()).tools.length, 7);
  await client.close();
  assert.equal((await json(`client-config cursor --panel --url ${panel.url}`)).mcpServers['platen-panel'].url, `${panel.url}/mcp`);
});

describe('beside a running server', () => {
  test('site create shows its steps on standard error, and prints an address and a password that work', async () => {
    const options = ['--title', 'Ana’s Quay', '--admin-user', 'ana', '--admin-email', 'ana@example.test'];
    const { code, stdout, stderr } = await cli(['site', 'create', 'quay', ...options]);
    assert.equal(code, 0, stderr);
    const [{ id, origin, result }] = (await panel.ok('GET', '/api/jobs')).items;
    assert.ok(stdout.includes(result.url) && stdout.includes(result.adminPassword), stdout);
    assert.ok(stderr.includes((await panel.finished(id)).logs[0].message) && !stderr.includes(result.adminPassword), stderr);
    site = new HostedSite(panel, { slug: 'quay', adminUser: 'ana', ...result });
    assert.ok(await signsIn(site, site));
    const { title, adminEmail } = await panel.ok('GET', site.path);
    assert.deepEqual([origin, title, adminEmail], ['user', 'Ana’s Quay', 'ana@example.test']);
  });

  test('api prints the body that REST answers, and takes a query in the path', async () => {
    assert.deepEqual(await json('api GET /api/jobs/types?limit=2&offset=1'), await panel.ok('GET', '/api/jobs/types?limit=2&offset=1'));
  });

  test('api takes a body as an argument or from standard input, and the server sees the change', async () => {
    await json('api PUT /api/settings {"backupRetention":4}');
    await json('api PUT /api/settings -', { input: '{"jobsRetentionDays":5}' });
    const { settings } = await panel.ok('GET', '/api/settings');
    assert.deepEqual([settings.backupRetention, settings.jobsRetentionDays], [4, 5]);
  });

  test('api saves and prints a file’s bytes', async () => {
    const path = `${site.path}/files/content?path=tide%20table.txt`;
    await json(['api', 'PUT', path, '-'], { input: 'High at noon' });
    assert.equal(await site.read('tide table.txt'), 'High at noon');
    assert.equal((await cli(['api', 'GET', path])).stdout, 'High at noon');
  });

  test('api leaves a job to the server, or with --wait ends as the job does', async () => {
    const { job } = JSON.parse((await shell('echo one > left.txt')).stdout);
    assert.equal((await panel.finished(job.id)).status, 'succeeded');
    const [good, bad] = [await shell('cat left.txt', '--wait'), await shell('exit 3', '--wait')];
    assert.deepEqual([good.code, JSON.parse(good.stdout).job.status], [0, 'succeeded']);
    assert.match(good.stderr, /^one$/m);
    assert.deepEqual([bad.code, JSON.parse(bad.stdout).job.result], [1, { exitCode: 3 }]);
  });

  const mistakes = [
    [`api GET /api/sites/${absent.slug}`, /no-such-site/],
    ['api GET /api/zeppelins', /zeppelins/],
    ['api GET', /PATH/],
    ['api PUT /api/settings {backupRetention:4}', /JSON/],
    ['api POST /api/sites/quay/stop --access read', /Read only/],
    [`api GET /api/sites --site ${absent.slug}`, /no-such-site/],
    ['site create quay', /quay/],
    ['site create Not_A_Slug', /slug/],
    ['site create admin', /admin/],
    ['site disconnect quay', /DELETE \/api\/sites|hosted|hosts/],
  ];
  for (const [line, reason] of mistakes) {
    test(`"platen ${line}" fails, says why and leaves the sites as they are`, async () => {
      const { code, stdout, stderr } = await cli(line);
      assert.ok(code > 0, `exit code ${code}`);
      assert.match(stderr + stdout, reason);
      const { items } = await panel.ok('GET', '/api/sites');
      assert.deepEqual(
        items.map(({ slug, status }) => [slug, status]),
        [['quay', 'running']],
      );
    });
  }

  test('doctor finds no fault, and says whether the limits on memory and processes apply', async () => {
    const findings = await json('doctor --json');
    assert.deepEqual(
      findings.filter(({ status }) => status === 'failed'),
      [],
    );
    for (const subject of [/memory/i, /process/i]) assert.ok(findings.some(({ message }) => subject.test(message)));
    assert.ok(findings.some(({ subject }) => subject.includes('quay')));
  });

  test('doctor names a source of WordPress that is not there', async () => {
    const { code, stdout } = await cli('doctor', { env: { PLATEN_HOSTING_WORDPRESS: join(panel.dataDir, 'mislaid') } });
    assert.equal(code, 1);
    assert.match(stdout, /mislaid/);
  });
});

describe('with no server', () => {
  let second;

  before(() => panel.server.stop());

  test('site create makes a site that goes on serving after the command has ended', async () => {
    const made = await json('site create jetty --domain jetty.test --domain www.jetty.test --json');
    assert.deepEqual(Object.keys(made), ['slug', 'url', 'adminUser', 'adminPassword']);
    assert.equal(made.url, `http://jetty.test:${panel.port}`);
    second = new HostedSite(panel, made);
    assert.ok(await signsIn(made, second));
    assert.ok((await json('api GET /api/sites/jetty')).domains.includes('www.jetty.test'));
  });

  test('api does not leave a job undone, even without --wait', async () => {
    const { job } = JSON.parse((await shell('echo done > alone.txt')).stdout);
    assert.equal((await json(`api GET /api/jobs/${job.id}`)).job.status, 'succeeded');
    assert.equal(await (await site.fetch('/alone.txt')).text(), 'done\n');
  });

  test('stdio --panel runs the jobs that it is asked for', async () => {
    const client = await panel.platen.stdioClient({ args: ['--panel', '--access', 'manage'] });
    const call = async (name, args) => answerOf(await client.callTool({ name, arguments: args }));
    const { body } = await call('wpl7_api_dangerous', { method: 'POST', path: `${second.path}/stop` });
    assert.equal((await call('wpl7_wait_for_job', { jobId: body.job.id })).status, 'succeeded');
    assert.equal((await second.fetch('/')).status, 503);
    await client.close();
  });

  test('a job is seen through though the assistant kills stdio --panel', async () => {
    const server = panel.platen.spawn(['stdio', '--panel']);
    const command = 'touch began; while test -e began; do sleep 0.05; done; touch ended';
    const args = { method: 'POST', path: `${site.path}/shell`, body: { command, checkpoint: false } };
    const message = request(1, 'tools/call', { name: 'wpl7_api_dangerous', arguments: args });
    server.child.stdin.write(`${JSON.stringify(message)}\n`);
    await until('the job has begun', () => existsSync(join(site.folder, 'began')));
    server.child.kill('SIGKILL');
    await until('the server has ended', () => !isAlive(server.pid));
    rmSync(join(site.folder, 'began'));
    await until('the job has gone on to its end', () => existsSync(join(site.folder, 'ended')));
    await server.exited;
    assert.equal((await json('api GET /api/jobs?limit=1')).items[0].status, 'succeeded');
  });

  test('down stops everything, twice if asked, and serve brings back the sites that were running', async () => {
    const supervisor = readFileSync(join(panel.dataDir, 'hosting/supervisor.pid'), 'utf8').trim();
    for (let count = 0; count < 2; count++) assert.equal((await cli('down')).code, 0);
    await assert.rejects(site.fetch('/'));
    assert.equal(argumentsOf(supervisor), '');
    await panel.restart();
    await until('the site is back', async () => (await site.fetch('/').catch(() => null))?.status === 200);
    assert.equal((await second.fetch('/')).status, 503);
  });
});
