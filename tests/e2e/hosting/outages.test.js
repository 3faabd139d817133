// Sites outlive the death of a service, of Platen, and of everything at once.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { Editions } from './support/editions.js';
import { holdJob, until } from './support/held-job.js';
import { Installation, isAlive, killTrees, processTree, untilServing } from './support/installation.js';
import { startPanel } from './support/panel.js';
import { Disk } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const [site, stopped] = await Promise.all(['harbour', 'quay'].map((slug) => panel.createSite({ slug })));
await panel.job('POST', `${stopped.path}/stop`);
const installation = new Installation(panel.dataDir);
const editions = new Editions(panel, site);
const disk = new Disk(site);

const services = { PHP: 'php-harbour', Caddy: 'caddy', MariaDB: 'mariadb' };
const daemons = () => Object.values(services).map((service) => installation.daemon(service));

async function killAndAwaitReturn(service) {
  const pid = installation.daemon(service);
  process.kill(pid, 'SIGKILL');
  await until(`${service} is started again`, () => ![pid, undefined].includes(installation.daemon(service)));
  await untilServing(site);
}

async function assertStillStopped() {
  assert.equal((await panel.ok('GET', stopped.path)).status, 'stopped');
  assert.equal((await stopped.fetch('/')).status, 503);
  assert.equal(installation.daemon('php-quay'), undefined);
}

describe('a service that is killed', () => {
  for (const [name, service] of Object.entries(services)) {
    test(`${name} comes back, and what was saved is still there`, async () => {
      await editions.write(name);
      await killAndAwaitReturn(service);
      assert.equal(await editions.read(), name);
      await assertStillStopped();
    });
  }
});

describe('while Platen is down', () => {
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`after ${signal}, sites are served, and its return disturbs nothing`, async () => {
      const before = daemons();
      await panel.server.stop(signal);
      assert.equal((await site.fetch('/')).status, 200);
      await panel.restart();
      await site.wp('option', 'get', 'home');
      assert.deepEqual(daemons(), before);
    });
  }

  test('a killed service still comes back', async (t) => {
    await panel.server.stop('SIGKILL');
    t.after(() => panel.restart());
    await killAndAwaitReturn(services.PHP);
  });
});

describe('after a crash', () => {
  test('a command that was running has ended and is not run again, and a queued job still runs', async (t) => {
    const held = await holdJob(t, panel, site, { first: 'echo once >>runs.txt' });
    const { jobs } = await panel.ok('POST', '/api/sites/reconcile-all');
    const queued = jobs.find(({ siteSlug }) => siteSlug === site.slug);
    assert.equal((await panel.ok('GET', `/api/jobs/${queued.id}`)).job.status, 'queued');
    const command = processTree(panel.server.pid).filter(({ name }) => name === 'sh');
    assert.notDeepEqual(command, []);

    await panel.restart({ signal: 'SIGKILL' });
    assert.equal((await panel.finished(held.id)).status, 'failed');
    assert.equal((await panel.finished(queued.id)).status, 'succeeded');
    await until('the command has ended', () => !command.some(({ pid }) => isAlive(pid)));
    assert.equal(disk.text('runs.txt'), 'once\n');
    await Promise.all(jobs.map(({ id }) => panel.finished(id)));
    await assertStillStopped();
  });
});

describe('sites come back with Platen, and a stopped one stays stopped', () => {
  const outages = {
    'after a reboot': () => killTrees(panel.server.pid, installation.supervisor()),
    'after `platen down`': async () => {
      const processes = processTree(installation.supervisor());
      await panel.server.stop();
      assert.equal((await panel.platen.cli(['down'])).code, 0);
      assert.deepEqual(processes.filter(({ pid }) => isAlive(pid)), []);
    },
  };
  for (const [name, outage] of Object.entries(outages)) {
    test(name, async () => {
      await editions.write(name);
      await outage();
      await assert.rejects(site.fetch('/'), { code: 'ECONNREFUSED' });
      await panel.restart();
      await untilServing(site);
      assert.equal(await editions.read(), name);
      await assertStillStopped();
    });
  }

  test('which can then be started', async () => {
    await panel.job('POST', `${stopped.path}/start`);
    assert.equal((await stopped.fetch('/')).status, 200);
  });
});
