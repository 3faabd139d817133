// What Platen does by itself: WordPress's cron, probes, nightly backups and housekeeping.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { holdJob, until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { refusal } from './support/site-files.js';

const day = 86_400_000;

let panel, site;

const set = (body) => panel.ok('PUT', '/api/settings', { body });
const record = () => panel.ok('GET', site.path);
const jobs = async (query) => (await panel.ok('GET', '/api/jobs', { query })).items;
const backups = async (type) => (await panel.ok('GET', '/api/backups', { query: { type } })).items;
const lastRun = async (key) => Number(await panel.platen.sql(`SELECT last_run_at FROM schedules WHERE key = '${key}'`));

const backdate = (key) =>
  panel.platen.sql(`UPDATE schedules SET last_run_at = ${Date.now() - 3 * day} WHERE key = '${key}'`);

/** Makes it three days since a task ran, and waits until the scheduler has taken it up. */
async function runTask(key) {
  const now = Date.now();
  await backdate(key);
  await until(`${key} runs`, async () => (await lastRun(key)) >= now);
}

/** Waits for a whole round of the scheduler, so that what is due now has been taken up. */
async function round() {
  await runTask('uptime');
  await runTask('uptime');
}

const allJobsEnd = () => until('all jobs end', async () => (await jobs({ status: 'queued,running' })).length === 0);

before(async () => {
  panel = await startPanel();
  // Half a day away, so that no real nightly run falls into the tests.
  await set({ backupCron: `0 ${(new Date().getHours() + 12) % 24} * * *` });
  site = await panel.createSite({ slug: 'clock' });
});

after(() => panel?.stop());

describe('WordPress’s cron', () => {
  const rings = async () => (await site.read('rings.txt')).split('\n').filter(Boolean);
  const schedule = (word) => site.wp('eval', `wp_schedule_single_event(time() - 60, 'ring', ['${word}']);`);

  before(async () => {
    await site.write('rings.txt', '');
    await site.write(
      'wp-content/mu-plugins/bell.php',
      `<?php add_action('ring', fn ($word) => file_put_contents(ABSPATH . 'rings.txt', "$word\\n", FILE_APPEND));`,
    );
  });

  test('a due event runs once without a visitor, even while the site has a job, and makes no job', async (t) => {
    await schedule('first');
    const held = await holdJob(t, panel, site);
    await runTask('wp-cron');
    await until('the event runs', async () => (await rings()).length);
    assert.equal((await jobs())[0].id, held.id);
    await held.release();
    await schedule('second');
    await until('the next event runs', async () => {
      await runTask('wp-cron');
      return (await rings()).includes('second');
    });
    assert.deepEqual(await rings(), ['first', 'second']);
  });
});

describe('probes', () => {
  async function verdictAfterProbe() {
    const now = Date.now();
    await runTask('uptime');
    const { up, httpStatus, status } = await until('the site is probed', async () => {
      const found = await record();
      return found.lastCheckedAt >= now && found;
    });
    return { up, httpStatus, status };
  }

  test('a site that breaks is seen to be down, and to be up again once mended', async () => {
    await site.write('wp-content/mu-plugins/broken.php', '<?php no_such_function();');
    assert.deepEqual(await verdictAfterProbe(), { up: false, httpStatus: 500, status: 'running' });
    await panel.ok('POST', `${site.path}/files/delete`, { body: { paths: ['wp-content/mu-plugins/broken.php'] } });
    assert.deepEqual(await verdictAfterProbe(), { up: true, httpStatus: 200, status: 'running' });
  });

  test('a shorter interval applies without a restart', async (t) => {
    const { monitorUptimeIntervalSec } = (await panel.ok('GET', '/api/settings')).settings;
    t.after(() => set({ monitorUptimeIntervalSec }));
    await set({ monitorUptimeIntervalSec: 86_400 });
    const { lastCheckedAt } = await record();
    await set({ monitorUptimeIntervalSec: 2 });
    await until('the site is probed again', async () => (await record()).lastCheckedAt > lastCheckedAt);
  });

  test('the size on disk follows the files', async (t) => {
    await runTask('disk');
    const size = await until('the site is measured', async () => (await record()).diskBytes);
    const ballast = join(site.folder, 'ballast');
    writeFileSync(ballast, Buffer.alloc(20e6, 1));
    t.after(() => rmSync(ballast));
    await until('the site is measured again', async () => {
      await runTask('disk');
      return (await record()).diskBytes > size + 19e6;
    });
  });

  test('the inventory finds a plugin that came by other ways', async () => {
    await site.write('wp-content/plugins/stowaway.php', '<?php /* Plugin Name: Stowaway */');
    await runTask('wp-scan');
    await until('the plugin is listed', async () =>
      (await panel.ok('GET', `${site.path}/wp/status`)).plugins.some(({ slug }) => slug === 'stowaway'),
    );
    await allJobsEnd();
  });
});

describe('nightly backups', () => {
  const nightly = () => jobs({ type: 'backup.create', origin: 'schedule' });

  async function night() {
    const { length } = await nightly();
    await runTask('backups');
    return until('the backup is queued', async () => {
      const found = await nightly();
      return found.length > length && found[0];
    });
  }

  test('three nights missed while Platen was off are made up once', async () => {
    await panel.server.stop();
    await backdate('backups');
    await panel.restart();
    await round();
    await allJobsEnd();
    const [job, ...more] = await nightly();
    assert.deepEqual([job.status, job.siteSlug, more], ['succeeded', site.slug, []]);
    assert.deepEqual(
      (await backups('scheduled')).map(({ status, jobId }) => [status, jobId]),
      [['complete', job.id]],
    );
  });

  test('one waits behind a running job, and only Full may cancel it', async (t) => {
    const held = await holdJob(t, panel, site);
    const { id, status } = await night();
    assert.equal(status, 'queued');
    const cancel = (token) => panel.api('POST', `/api/jobs/${id}/cancel`, { body: {}, token });
    assert.match(
      refusal(await cancel(await panel.key({ access: 'manage' })), 403).message,
      /Manage.*Full|Full.*Manage/,
    );
    assert.equal((await cancel(panel.token)).body.job.status, 'canceled');
    await held.release();
    assert.equal((await backups('scheduled')).length, 1);
  });

  test('only the newest are kept, and a manual backup is never pruned', async () => {
    await panel.job('POST', `${site.path}/backups`, { body: {} });
    await set({ backupRetention: 2 });
    const newest = [];
    for (let count = 0; count < 2; count++) {
      newest.unshift((await night()).id);
      await allJobsEnd();
    }
    assert.deepEqual(
      (await backups('scheduled')).map(({ jobId }) => jobId),
      newest,
    );
    assert.equal((await backups('manual')).length, 1);
  });

  test('none is taken when no time of backupCron has passed', async () => {
    const { length } = await nightly();
    await set({ backupCron: `0 3 1 ${((new Date().getMonth() + 6) % 12) + 1} *` });
    await backdate('backups');
    await round();
    assert.equal((await nightly()).length, length);
  });
});

describe('housekeeping', () => {
  const age = (table, column, days, where) =>
    panel.platen.sql(`UPDATE ${table} SET ${column} = ${column} - ${days * day} WHERE ${where}`);

  test('jobs and audit rows go once they are past their settings', async () => {
    await set({ jobsRetentionDays: 20, apiActivityRetentionDays: 5 });
    const [young, old] = await jobs({ type: 'site.shell' });
    await age('jobs', 'finished_at', 19, `id = ${young.id}`);
    await age('jobs', 'finished_at', 21, `id = ${old.id}`);
    await age('audit', 'made_at', 4, `method = 'PUT'`);
    await age('audit', 'made_at', 6, `method = 'POST'`);
    const audited = async (method) => (await panel.ok('GET', '/api/api-keys/activity', { query: { method } })).total;

    await runTask('housekeeping');
    await until('the old job is gone', async () => (await panel.api('GET', `/api/jobs/${old.id}`)).status === 404);
    await until('the old audit rows are gone', async () => (await audited('POST')) === 0);
    assert.ok((await panel.finished(young.id)).logs.length > 0);
    assert.ok((await audited('PUT')) > 0);
  });

  test('a checkpoint goes after 7 days, and a manual backup stays', async () => {
    await age('backups', 'created_at', 8, 'true');
    const { checkpointBackupId } = await panel.ok('POST', `${site.path}/wp/cli`, {
      body: { args: ['cli', 'version'] },
    });
    const keptAfter = async (days) => {
      await age('backups', 'created_at', days, `id = ${checkpointBackupId}`);
      await runTask('housekeeping');
      await runTask('housekeeping');
      await allJobsEnd();
      return (await backups('checkpoint')).length;
    };
    assert.deepEqual([await keptAfter(6), await keptAfter(2)], [1, 0]);
    assert.equal((await backups('manual')).length, 1);
  });
});

test('a stopped site is left alone: no backup, no failed job, and it stays stopped', async () => {
  await set({ backupCron: '0 3 * * *' });
  const { id } = await panel.job('POST', `${site.path}/stop`, { body: {} });
  await Promise.all(['backups', 'wp-cron', 'wp-scan', 'services'].map(runTask));
  await round();
  await allJobsEnd();
  assert.equal((await jobs({ siteSlug: site.slug }))[0].id, id);
  assert.equal((await site.fetch('/')).status, 503);
});
