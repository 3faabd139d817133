// A full disk fails a job and harms nothing, whether it is full beforehand or fills once the job has checked it.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, afterEach, describe, test } from 'node:test';

import { runSchedule } from './support/components.js';
import { backupsOf, Editions } from './support/editions.js';
import { until } from './support/held-job.js';
import { freezeTrees, Installation } from './support/installation.js';
import { startWebhook } from './support/outside.js';
import { Database } from './support/site-database.js';
import { Disk, fileApi, mebibyte } from './support/site-files.js';
import { startPanelOnSmallDisk } from './support/small-disk.js';

const { panel, fill, free, stop } = await startPanelOnSmallDisk(1800);
after(stop);
const site = await panel.createSite({ slug: 'harbour' });
const installation = new Installation(panel.dataDir);
const editions = new Editions(panel, site);
const disk = new Disk(site);

const backUp = ['POST', `${site.path}/backups`];
await editions.write('first');
await panel.job(...backUp);
const [backup] = await backupsOf(panel, site.slug);
await editions.write('second');
const before = installation.inventory();

const requests = {
  'a backup': backUp,
  'a restore': ['POST', `/api/backups/${backup.id}/restore`, { body: { skipPreRestoreBackup: true } }],
  'a new site': ['POST', '/api/sites', { body: { slug: 'quay', title: 'Quay', adminUser: 'admin' } }],
};

async function assertFailedHarmlessly({ status, error }) {
  assert.equal(status, 'failed');
  assert.match(error, /disk|space/i);
  assert.equal(await editions.read(), 'second');
  assert.deepEqual((await panel.ok('GET', '/api/sites')).items.map(({ slug }) => slug), [site.slug]);
  assert.deepEqual((await backupsOf(panel, site.slug)).filter(({ status }) => status !== 'failed'), [backup]);
  await until('no runsv is left over', () => installation.inventory().supervised === before.supervised);
  assert.deepEqual(installation.inventory(), before);
}

describe('with little space', () => {
  afterEach(free);

  for (const [name, request] of Object.entries(requests)) {
    test(`${name} fails and says why`, async () => {
      await fill(20);
      await assertFailedHarmlessly(await panel.finished((await panel.ok(...request)).job.id));
    });
  }

  test('a file is not left half saved', async () => {
    await fill(2);
    const names = disk.names('');
    const { status, body } = await fileApi(panel, site).save('0-edition.txt', randomBytes(4 * mebibyte));
    assert.ok(status >= 400);
    assert.match(body.error.message, /disk|space/i);
    assert.deepEqual(disk.names(''), names);
    assert.equal(await editions.read(), 'second');
  });

  test('a site cannot be deleted without its final backup', async () => {
    await fill(20);
    await assertFailedHarmlessly(await panel.finished((await panel.ok('DELETE', site.path)).job.id));
  });
});

test('one alert says that the disk is filling up, and one that it has room again', async (t) => {
  for (const key of ['disk', 'stats']) await runSchedule(panel, key);
  const webhook = await startWebhook(panel);
  t.after(() => panel.ok('PUT', '/api/settings', { body: { alertWebhook: null } }).finally(() => webhook.stop()));
  await fill(500);
  for (const step of [() => {}, () => {}, free]) {
    step();
    await runSchedule(panel, 'stats');
  }
  await until('the alerts come', () => webhook.alerts().at(-1)?.event === 'disk.ok');
  const alerts = webhook.alerts();
  assert.deepEqual(alerts.map(({ event }) => event), ['disk.low', 'disk.ok']);
  assert.match(alerts[0].text, /has \d+ MB of disk free. Its largest site is harbour, with [1-9]\d+ MB/);
});

describe('when the space goes in the middle of a job', () => {
  afterEach(free);

  /** Holds Platen and its commands still while the disk is filled, so that the job cannot outrun that. */
  async function fillOnce(ready, left) {
    await until('the job is under way', ready);
    const thaw = freezeTrees(panel.server.pid);
    await fill(left).finally(() => thaw('SIGCONT'));
  }

  test('a backup fails', async (t) => {
    disk.put('film.bin', randomBytes(24 * mebibyte));
    t.after(() => disk.remove('film.bin'));
    const release = await new Database(site, disk).holdUpDumps();
    const { id } = (await panel.ok(...backUp)).job;
    await fillOnce(async () => (await backupsOf(panel, site.slug))[0].jobId === id, 8).finally(release);
    await assertFailedHarmlessly(await panel.finished(id));
  });

  test('a restore fails', async () => {
    const { id } = (await panel.ok(...requests['a restore'])).job;
    await fillOnce(() => installation.names('sites/harbour').includes('restore'), 4);
    await assertFailedHarmlessly(await panel.finished(id));
  });

  test('a new site fails', async () => {
    const { id } = (await panel.ok(...requests['a new site'])).job;
    await fillOnce(() => installation.names('sites').includes('quay'), 1);
    await assertFailedHarmlessly(await panel.finished(id));
  });
});

describe("with no space at all, even for Platen's own records", () => {
  afterEach(free);

  test('sites are served and the panel can be read', async () => {
    await fill(0);
    assert.equal(await editions.read(), 'second');
  });

  test('a job is refused or fails, and does not keep its site busy', async () => {
    await fill(0);
    const { status, body } = await panel.api(...backUp);
    if (status !== 202) return assertFailedHarmlessly({ status: 'failed', error: body.error.message });
    await assertFailedHarmlessly(await panel.finished(body.job.id));
  });
});

test('once there is space again, every job works, and the old backup is whole', async () => {
  for (const request of Object.values(requests)) await panel.job(...request);
  assert.equal(await editions.read(), 'first');
});
