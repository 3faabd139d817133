// Custom schedules, and what can be done to the built-in ones.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { allJobsEnd, backdate, logOf, runSchedule } from './support/components.js';
import { holdJob, until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';

const day = 86_400_000;
const timeZone = 'Australia/Lord_Howe';
let panel, bakery, harbour, manage;

const onBakery = { kind: 'sites', slugs: ['bakery'] };
const base = {
  name: 'Test',
  action: 'site.shell',
  target: onBakery,
  params: { command: 'echo ran', checkpoint: false },
  cron: '0 4 29 2 *',
};
const ask = (body, token) => panel.api('POST', '/api/schedules', { body: { ...base, ...body }, token });
const create = async (body) => (await panel.ok('POST', '/api/schedules', { body: { ...base, ...body } })).schedule;
const show = async (id, token) => (await panel.ok('GET', `/api/schedules/${id}`, { token })).schedule;
const edit = async (id, body) => (await panel.ok('PATCH', `/api/schedules/${id}`, { body })).schedule;
const jobsOf = async (scheduleId) => (await panel.ok('GET', '/api/jobs', { query: { scheduleId } })).items;
const wallClock = (time) => new Date(time).toLocaleTimeString('en-GB', { timeZone });
/** Half a day from now, so that no real run falls into a test. */
const daily = `30 ${(Number.parseInt(wallClock(Date.now())) + 12) % 24} * * *`;

/** Waits for two rounds of the scheduler, so that what is due has been taken up. */
async function round() {
  for (let count = 0; count < 2; count++) {
    const { id, lastRunAt } = await show('stats');
    await backdate(panel, id, day);
    await until('the scheduler looks', async () => (await show('stats')).lastRunAt > lastRunAt);
  }
}

before(async () => {
  panel = await startPanel({ env: { TZ: timeZone } });
  await panel.ok('PUT', '/api/settings', { body: { backupCron: daily } });
  [bakery, harbour] = await Promise.all(['bakery', 'harbour'].map((slug) => panel.createSite({ slug })));
  manage = await panel.key({ access: 'manage' });
});

after(() => panel?.stop());

describe('when a custom schedule runs', () => {
  test('by the clock of the panel’s time zone', async () => {
    const { nextRunAt, cadence } = await create({ cron: '15 9 1 7 *' });
    assert.deepEqual(
      [wallClock(nextRunAt), new Date(nextRunAt).toISOString().slice(5, 16), cadence.cron],
      ['09:15:00', '06-30T22:45', '15 9 1 7 *'],
    );
    assert.equal((await panel.ok('GET', '/api/schedules/actions')).timezone, timeZone);
  });

  test('once, at runAt', async () => {
    const runAt = Date.now() + 1500;
    const { id } = await create({ cron: undefined, runAt });
    const job = await panel.finished((await until('it runs', async () => (await jobsOf(id))[0])).id);
    assert.deepEqual([job.origin, job.scheduleId, job.createdAt >= runAt, logOf(job)], ['schedule', id, true, 'ran']);
    await round();
    const { nextRunAt, lastOutcome, lastResult, running } = await show(id);
    assert.deepEqual(
      [nextRunAt, lastOutcome, lastResult.jobs, running, (await jobsOf(id)).length],
      [null, 'ok', 1, false, 1],
    );
  });

  test('once for all the runs that were missed, and never while it is paused', async () => {
    const [missed, paused] = [await create({ cron: daily }), await create({ cron: daily, enabled: false })];
    await panel.server.stop();
    for (const { id } of [missed, paused]) await backdate(panel, id, 5 * day);
    await panel.restart();
    await round();
    assert.equal(paused.nextRunAt, null);
    assert.ok((await edit(paused.id, { enabled: true })).nextRunAt > Date.now());
    await round();
    assert.deepEqual([(await jobsOf(missed.id)).length, (await jobsOf(paused.id)).length], [1, 0]);
  });

  test('not once the key that saved it has ended, unless it keeps sites safe or another takes it over', async () => {
    const token = await panel.key({ name: 'leaver', access: 'manage' });
    const save = async (body) => (await ask({ cron: daily, ...body }, token)).body.schedule;
    const [command, scan] = [await save({}), await save({ action: 'wp.scan', params: {} })];
    async function runsWhenDue() {
      for (const { id } of [command, scan]) await backdate(panel, id, 2 * day);
      await round();
      await allJobsEnd(panel);
      return [(await jobsOf(command.id)).length, (await jobsOf(scan.id)).length];
    }
    assert.deepEqual(await runsWhenDue(), [1, 1]);
    await panel.platen.cli(['key', 'revoke', 'leaver']);
    assert.deepEqual(await runsWhenDue(), [1, 2]);
    const { enabled, lastResult } = await show(command.id);
    assert.deepEqual([enabled, /key that saved it has ended/.test(lastResult.message)], [false, true]);
    await edit(command.id, { enabled: true });
    assert.deepEqual(await runsWhenDue(), [2, 3]);
  });

  test('behind a running job, but not behind its own last run', async (t) => {
    const { id } = await create();
    await allJobsEnd(panel);
    const held = await holdJob(t, panel, bakery);
    const [first, second] = [
      await panel.ok('POST', `/api/schedules/${id}/run`),
      await panel.ok('POST', `/api/schedules/${id}/run`),
    ];
    assert.deepEqual([first.jobs[0].status, first.running, (await show(id)).running], ['queued', true, true]);
    assert.deepEqual(second, {
      jobs: [],
      skipped: [{ siteSlug: 'bakery', reason: 'Its last run has not ended.' }],
      running: false,
    });
    await held.release();
    assert.equal((await panel.finished(first.jobs[0].id)).status, 'succeeded');
  });
});

describe('each action', () => {
  async function run(action, params, target = onBakery) {
    const jobs = await runSchedule(panel, (await create({ action, params, target })).id);
    for (const job of jobs) assert.equal(job.status, 'succeeded', job.error);
    return jobs;
  }
  const types = async (siteSlug) =>
    (await panel.ok('GET', '/api/backups', { query: { siteSlug } })).items.map(({ type }) => type);

  test('is listed with the schema of its params', async () => {
    const { actions, minGapMinutes, maxCustomSchedules, targetSchema, createBodySchema } = await panel.ok(
      'GET',
      '/api/schedules/actions',
    );
    const schemas = Object.fromEntries(actions.map(({ action, paramsSchema }) => [action, paramsSchema]));
    assert.deepEqual(
      Object.keys(schemas).sort(),
      'backup panel.snapshot site.restart site.shell site.start site.stop wp.cli wp.rest wp.scan wp.update'.split(' '),
    );
    assert.deepEqual([schemas['wp.cli'].required, schemas['wp.update'].properties.core.default], [['args'], false]);
    assert.deepEqual([minGapMinutes, maxCustomSchedules, createBodySchema.properties.target], [5, 100, targetSchema]);
  });

  test('wp.cli, after a checkpoint', async () => {
    await run('wp.cli', { args: ['wp', 'option', 'update', 'blogname'], stdin: 'Rye' });
    assert.deepEqual([await bakery.wp('option', 'get', 'blogname'), await types('bakery')], ['Rye\n', ['checkpoint']]);
  });

  test('wp.rest, whose password is kept through an edit and never shown', async () => {
    const applicationPassword = (
      await bakery.wp('user', 'application-password', 'create', 'admin', 'cron', '--porcelain')
    ).trim();
    const params = {
      method: 'POST',
      route: 'wp/v2/settings',
      body: { title: 'Spelt' },
      auth: { username: 'admin', applicationPassword },
    };
    const made = await create({ action: 'wp.rest', params });
    assert.deepEqual(made.params.auth, { username: 'admin' });
    await edit(made.id, { params: { ...made.params, body: { title: 'Barley' } } });
    await runSchedule(panel, made.id);
    assert.equal(await bakery.wp('option', 'get', 'blogname'), 'Barley\n');
    assert.equal((await show(made.id, await panel.key())).params, null);
  });

  test('backup and panel.snapshot', async () => {
    await run('backup', {}, { kind: 'sites', slugs: ['harbour'] });
    await run('panel.snapshot', {}, { kind: 'panel' });
    assert.deepEqual([await types('harbour'), await types('panel')], [['scheduled'], ['panel']]);
  });

  test('wp.scan', async () => {
    const began = Date.now();
    await run('wp.scan', {});
    const scanned = async (site) => (await panel.ok('GET', site.path)).wp.scannedAt >= began;
    assert.deepEqual([await scanned(bakery), await scanned(harbour)], [true, false]);
  });

  test('site.stop, site.restart and site.start, which skip what they do not apply to', async () => {
    const slugs = (jobs) => jobs.map(({ siteSlug }) => siteSlug);
    await run('site.stop', {});
    assert.equal((await bakery.fetch('/')).status, 503);
    assert.deepEqual(slugs(await run('site.restart', {}, { kind: 'all' })), ['harbour']);
    assert.deepEqual(slugs(await run('site.start', {}, { kind: 'server', serverId: 1 })), ['bakery']);
    assert.equal((await bakery.fetch('/')).status, 200);
  });
});

describe('built-in schedules', () => {
  test('are listed, and found by key or number', async () => {
    const { items } = await panel.ok('GET', '/api/schedules');
    const builtIn = Object.fromEntries(items.filter(({ kind }) => kind === 'builtin').map((one) => [one.key, one]));
    for (const key of ['backups', 'wp-scan', 'offsite', 'housekeeping', 'wp-cron', 'uptime'])
      assert.ok(builtIn[key].nextRunAt, key);
    assert.deepEqual([builtIn.backups.cadence.cron, builtIn.uptime.cadence.everyMs], [daily, 60_000]);
    assert.deepEqual(await show(builtIn.backups.id), await show('backups'));
  });

  test('can be paused, and nothing else', async () => {
    const { id, nextRunAt } = await edit('backups', { enabled: false });
    await backdate(panel, id, 5 * day);
    await round();
    assert.deepEqual([nextRunAt, await jobsOf(id)], [null, []]);
    assertRefused(await panel.api('PATCH', '/api/schedules/backups', { body: { cron: daily } }), 400, /only enabled/);
    assertRefused(
      await panel.api('PATCH', '/api/schedules/housekeeping', { body: { enabled: false } }),
      400,
      /cannot be paused/,
    );
    assertRefused(await panel.api('DELETE', '/api/schedules/backups'), 400, /cannot be deleted/);
  });

  test('the backups leave out a site that is switched off for them', async () => {
    await panel.ok('PUT', `${bakery.path}/backups-enabled`, { body: { enabled: false } });
    assert.equal((await panel.ok('GET', bakery.path)).backupsEnabled, false);
    const jobs = await runSchedule(panel, 'backups');
    assert.deepEqual(
      jobs.map(({ siteSlug, status }) => [siteSlug, status]),
      [['harbour', 'succeeded']],
    );
    assert.match((await show('backups')).lastResult.skipped[0].reason, /switched off/);
  });
});

test('Manage cannot touch a built-in schedule, or one that takes backups', async () => {
  const backups = await create({ action: 'backup', params: {} });
  const own = (await ask({}, manage)).body.schedule;
  assertRefused(await ask({ action: 'backup', params: {} }, manage), 403, /Full/);
  assertRefused(
    await panel.api('PATCH', `/api/schedules/${own.id}`, { body: { action: 'backup' }, token: manage }),
    403,
  );
  for (const id of ['backups', backups.id]) {
    for (const [method, path] of [
      ['PATCH', ''],
      ['DELETE', ''],
      ['POST', '/run'],
    ]) {
      assertRefused(await panel.api(method, `/api/schedules/${id}${path}`, { token: manage }), 403, /Full/);
    }
  }
});

describe('a schedule is refused', () => {
  const cases = {
    'with both kinds of time': [{ runAt: Date.now() + day }, /one of cron and runAt/],
    'with neither': [{ cron: null }, /one of cron and runAt/],
    'with runAt in seconds': [{ cron: null, runAt: Math.round(Date.now() / 1000) }, /1970.*milliseconds/],
    'with runs under five minutes apart': [{ cron: '58,1 * * * *' }, /5 minutes apart/],
    'with a day that never comes': [{ cron: '0 0 30 2 *' }, /never comes/],
    'with six fields': [{ cron: '0 0 0 * * *' }, /6 fields/],
    'for a site that is not there': [{ target: { kind: 'sites', slugs: ['nowhere'] } }, /no site "nowhere"/],
    'for no site': [{ target: { kind: 'sites' } }, /target\.slugs/],
    'for a target that its action has not': [{ target: { kind: 'panel' } }, /sites or server or all/],
    'with params of another action': [{ action: 'wp.cli' }, /In params/],
    'for a godmode command that waits': [
      { action: 'wp.cli', params: { args: ['godmode', 'chat', 'wait', 'a'] } },
      /waits/,
    ],
    'with a URL for a route': [{ action: 'wp.rest', params: { route: 'https://example.test/' } }, /route/],
  };
  for (const [name, [body, message]] of Object.entries(cases))
    test(name, async () => assertRefused(await ask(body), 400, message));
});

test('an edit changes what it names, and a deletion keeps the jobs', async () => {
  const { id } = await create({ target: { kind: 'sites', slugs: ['bakery', 'harbour'] } });
  const runAt = Date.now() + day;
  const edited = await edit(id, { name: 'Renamed', runAt });
  assert.deepEqual(
    [edited.name, edited.cadence.cron, edited.nextRunAt, edited.params.command],
    ['Renamed', null, runAt, 'echo ran'],
  );
  await panel.job('DELETE', harbour.path, { query: { finalBackup: false } });
  await runSchedule(panel, id);
  const { lastResult, nextRunAt } = await show(id);
  assert.deepEqual(
    [lastResult.skipped, nextRunAt],
    [[{ siteSlug: 'harbour', reason: 'There is no such site.' }], runAt],
  );
  assert.equal((await panel.api('DELETE', `/api/schedules/${id}`)).status, 204);
  assert.deepEqual([(await panel.api('GET', `/api/schedules/${id}`)).status, (await jobsOf(id)).length], [404, 1]);
});

test('the 101st is refused', async () => {
  const { items } = await panel.ok('GET', '/api/schedules');
  for (let count = items.filter(({ kind }) => kind === 'custom').length; count < 100; count++) await create();
  assertRefused(await ask(), 409, /100 custom/);
});
