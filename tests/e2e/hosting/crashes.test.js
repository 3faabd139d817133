// Jobs that are cut short. Platen is killed at each step, and the steps are learnt from the same job left alone.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { backupsOf, Editions } from './support/editions.js';
import { until } from './support/held-job.js';
import { Installation, isAlive, killTrees, processTree, untilServing } from './support/installation.js';
import { startPanel } from './support/panel.js';

const panel = await startPanel();
after(() => panel.stop());
const site = await panel.createSite({ slug: 'harbour' });
const installation = new Installation(panel.dataDir);
const editions = new Editions(panel, site);

// The shortest time limit is a minute, which passes on a second Platen while the first is being killed.
const patient = await startPanel();
after(() => patient.stop());
const slowSite = await patient.createSite({ slug: 'slow' });
const slowCommand = { command: 'trap "" TERM; sleep 600 & sleep 600', timeoutMin: 1, checkpoint: false };
const slowJob = (await patient.ok('POST', `${slowSite.path}/shell`, { body: slowCommand })).job;
const sleepers = await until('the slow command runs', () => {
  const found = processTree(patient.server.pid).filter(({ name }) => name === 'sleep');
  return found.length === 2 && found;
});

const kill = () => panel.restart({ signal: 'SIGKILL' });

/** As when the machine loses power, except that what was written reaches the disk. */
async function killEverything() {
  await killTrees(panel.server.pid, installation.supervisor());
  await panel.restart();
  await untilServing(site);
}

/** The second time falls in the recovery from the first. */
async function killTwice() {
  await kill();
  await sleep(100);
  await kill();
}

/** Runs a request's job, and gives its steps: where each is in the log, and how long it took. */
async function stepsOf(request) {
  const { logs, finishedAt } = await panel.job(...request);
  return logs.map(({ message, ts }, index) => ({ message, index, ms: (logs[index + 1]?.ts ?? finishedAt) - ts }));
}

/** Starts a request's job, crashes about halfway through the step, and gives the job once it has been recovered. */
async function crashIn(step, request, crash = kill) {
  const { id } = (await panel.ok(...request)).job;
  for (; ; await sleep(10)) {
    const { job, logs } = await panel.ok('GET', `/api/jobs/${id}`);
    if (logs.length > step.index || job.finishedAt) break;
  }
  await sleep(step.ms / 2);
  await crash();
  const job = await panel.finished(id);
  if (job.status !== 'succeeded') assert.match(job.error, /Platen (was )?stopped/);
  return job;
}

const longest = (steps) => steps.toSorted((a, b) => b.ms - a.ms)[0];

/** Makes a subtest of each step, in which `check` is given a function that crashes a request's job there. */
async function atEachStep(t, steps, check) {
  for (const step of steps) await t.test(step.message, () => check((request) => crashIn(step, request)));
}

/** A removed service's runsv takes a moment to end. */
async function assertInventory(expected) {
  await until('no runsv is left over', () => installation.inventory().supervised <= expected.supervised).catch(() => {});
  assert.deepEqual(installation.inventory(), expected);
}

await editions.write('first');
const backUp = ['POST', `${site.path}/backups`];
await panel.job(...backUp);
const [firstBackup] = await backupsOf(panel, site.slug);
const oneSite = installation.inventory();

describe('a site is whole or gone', () => {
  const create = ['POST', '/api/sites', { body: { slug: 'quay', title: 'Quay', adminUser: 'admin' } }];
  const remove = (query) => ['DELETE', '/api/sites/quay', { query }];
  const visit = () => site.fetch(`http://quay.localhost:${panel.port}/`);
  const exists = async () => (await panel.api('GET', '/api/sites/quay')).status !== 404;

  async function assertWhole() {
    assert.equal((await panel.ok('GET', '/api/sites/quay')).status, 'running');
    assert.match(await (await visit()).text(), /<title>Quay/);
  }

  async function assertGone() {
    assert.ok(!(await exists()));
    assert.equal((await visit()).status, 404);
    await assertInventory(oneSite);
    assert.equal(await editions.read(), 'first');
  }

  test('after a crash while it is created', async (t) => {
    const steps = await stepsOf(create);
    const outcomes = new Set();
    async function check(crash) {
      if (await exists()) await panel.job(...remove({ finalBackup: false }));
      const { status, result } = await crash(create);
      outcomes.add(status);
      if (status !== 'succeeded') return assertGone();
      assert.ok(result.adminPassword);
      await assertWhole();
    }
    await atEachStep(t, steps, check);
    await t.test('with every service', () => check((request) => crashIn(longest(steps), request, killEverything)));
    await t.test('and again', () => check((request) => crashIn(longest(steps), request, killTwice)));
    assert.ok(outcomes.has('failed'), 'No job was interrupted.');
  });

  test('after a crash while it is deleted, and never gone without its final backup', async (t) => {
    const finalBackups = async () => (await backupsOf(panel, 'quay')).filter(({ status }) => status === 'complete');
    if (!(await exists())) await panel.job(...create);
    await atEachStep(t, await stepsOf(remove()), async (crash) => {
      if (!(await exists())) await panel.job(...create);
      const before = await finalBackups();
      if ((await crash(remove())).status !== 'succeeded') return assertWhole();
      await assertGone();
      assert.equal((await finalBackups()).length, before.length + 1);
    });
    if (await exists()) await panel.job(...remove({ finalBackup: false }));
    await assertGone();
  });
});

test('a backup is complete or failed after a crash, and those before it are kept', async (t) => {
  await editions.write('second');
  const steps = await stepsOf(backUp);
  const outcomes = new Set();
  async function check(crash) {
    const before = await backupsOf(panel, site.slug);
    const job = await crash(backUp);
    outcomes.add(job.status);
    const backups = await backupsOf(panel, site.slug);
    assert.deepEqual(
      backups.filter(({ jobId }) => jobId !== job.id),
      before,
    );
    const made = backups.find(({ jobId }) => jobId === job.id);
    assert.equal(made?.status ?? 'failed', job.status === 'succeeded' ? 'complete' : 'failed');
    if (job.status === 'succeeded') await editions.assertInBackup(t, made.id, 'second');
    assert.equal(await editions.read(), 'second');
    await assertInventory(oneSite);
  }
  await atEachStep(t, steps, check);
  await t.test('with every service', () => check((request) => crashIn(longest(steps), request, killEverything)));
  assert.ok(outcomes.has('failed'), 'No job was interrupted.');

  await t.test('and no lock that is left stops a backup from being taken, deleted or read', async () => {
    await panel.job(...backUp);
    const [latest] = await backupsOf(panel, site.slug);
    await panel.ok('DELETE', `/api/backups/${latest.id}`);
    await editions.assertInBackup(t, firstBackup.id, 'first');
  });
});

test('a site is wholly as it was or wholly restored after a crash', async (t) => {
  const restore = (body) => ['POST', `/api/backups/${firstBackup.id}/restore`, { body }];
  const quickly = restore({ skipPreRestoreBackup: true });
  const steps = await stepsOf(quickly);
  const outcomes = new Set();
  async function check(crash, request = quickly) {
    await editions.write('third');
    const { status } = await crash(request);
    outcomes.add(status);
    assert.equal(await editions.read(), status === 'succeeded' ? 'first' : 'third');
    await assertInventory(oneSite);
  }
  await atEachStep(t, steps, check);
  const nearTheEnd = steps.at(-2);
  await t.test('with every service', () => check((request) => crashIn(nearTheEnd, request, killEverything)));
  await t.test('and again', () => check((request) => crashIn(nearTheEnd, request, killTwice)));
  await t.test('in the backup that comes first', async () => {
    await check((request) => crashIn({ index: 1, ms: 200 }, request), restore({}));
    assert.ok((await backupsOf(panel, site.slug)).every(({ status }) => status !== 'creating'));
  });
  assert.ok(outcomes.has('failed'), 'No job was interrupted.');
});

test('a job that runs past its time limit fails, its processes end, and its site is free again', async () => {
  const { status, error, startedAt, finishedAt } = await patient.finished(slowJob.id);
  assert.equal(status, 'failed');
  assert.match(error, /limit|minute/);
  assert.ok(finishedAt - startedAt >= 59_000, 'It was ended before its minute was over.');
  await until('its processes have ended', () => !sleepers.some(({ pid }) => isAlive(pid)));
  assert.equal((await slowSite.shell('true')).status, 'succeeded');
});
