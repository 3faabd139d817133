// Jobs: the record, its log, the history, one job at a time for a site, and cancelling.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { absent } from './support/endpoints.js';
import { holdJob } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { Database } from './support/site-database.js';
import { Disk, refusal } from './support/site-files.js';

let panel, north, south;

const history = (query) => panel.ok('GET', '/api/jobs', { query });
const idsOf = async (query) => (await history(query)).items.map(({ id }) => id);
const shell = (site, command, options) =>
  panel.api('POST', `${site.path}/shell`, { body: { command, checkpoint: false }, ...options });
const ran = async (...args) => panel.finished((await shell(...args)).body.job.id);
const cancel = (id) => panel.api('POST', `/api/jobs/${id}/cancel`, { body: {} });

/** Queues a job behind the site's running one, as bulk work does. */
async function queueBehind(site) {
  const token = await panel.key({ access: 'manage', sites: [site.slug] });
  return (await panel.ok('POST', '/api/sites/reconcile-all', { body: {}, token })).jobs[0];
}

before(async () => {
  panel = await startPanel();
  [north, south] = await Promise.all(['north', 'south'].map((slug) => panel.createSite({ slug })));
});

after(() => panel?.stop());

describe('a job', () => {
  test('it is answered with 202 and its address, and records who asked for what, and when', async () => {
    const { token } = await panel.ok('POST', '/api/api-keys', { body: { name: 'Robot', access: 'manage' } });
    const { status, headers, body } = await shell(north, 'echo ebb', { token });
    assert.deepEqual([status, headers.location], [202, `/api/jobs/${body.job.id}`]);
    const { createdAt, startedAt, finishedAt, summary, createdBy, logs, ...rest } = await panel.finished(body.job.id);
    assert.deepEqual(rest, {
      id: body.job.id,
      type: 'site.shell',
      status: 'succeeded',
      siteSlug: 'north',
      serverId: 1,
      batchId: null,
      scheduleId: null,
      origin: 'api',
      error: null,
      result: { exitCode: 0 },
      cancelRequested: false,
    });
    assert.match(summary, /echo ebb/);
    assert.match(createdBy, /Robot/);
    const times = [createdAt, startedAt, ...logs.map(({ ts }) => ts), finishedAt, Date.now()];
    assert.deepEqual(times, times.toSorted());
  });

  test('its log comes 500 lines at a time, each once, and lastSeq leads to the next', async () => {
    const { id } = await ran(north, 'seq 700');
    const poll = (logAfter) => panel.ok('GET', `/api/jobs/${id}`, { query: { logAfter } });
    const first = await poll(0);
    const second = await poll(first.lastSeq);
    assert.deepEqual([first.logs.length, first.lastSeq], [500, first.logs.at(-1).seq]);
    assert.deepEqual(Object.keys(first.logs[0]).sort(), ['level', 'message', 'seq', 'ts']);
    assert.deepEqual(
      [...first.logs, ...second.logs].map(({ message }) => Number(message)).filter(Boolean),
      Array.from({ length: 700 }, (_, index) => index + 1),
    );
    const { logs, lastSeq } = await poll(second.lastSeq + 5);
    assert.deepEqual([logs, lastSeq], [[], second.lastSeq + 5]);
  });

  test('one that does not exist is 404, and a bad id or logAfter is 400', async () => {
    refusal(await panel.api('GET', `/api/jobs/${absent.id}`), 404);
    refusal(await cancel(absent.id), 404);
    refusal(await panel.api('GET', '/api/jobs/first'), 400);
    refusal(await panel.api('GET', '/api/jobs/1', { query: { logAfter: -1 } }), 400);
  });

  test('the types are described, each with its time limit', async () => {
    const { items } = await panel.ok('GET', '/api/jobs/types');
    const expected = `site.create site.delete site.start site.stop site.restart site.reconcile site.shell backup.create
      backup.restore backup.delete wp.pluginTask wp.themeTask wp.cli wp.rest files.extract files.compress`;
    assert.deepEqual(
      expected.split(/\s+/).filter((name) => !items.some(({ type }) => type === name)),
      [],
    );
    for (const { type, label, description, category, internal, timeoutMs } of items) {
      assert.ok(label && description && category && typeof internal === 'boolean' && timeoutMs >= 60_000, type);
    }
    assert.equal(items.find(({ type }) => type === 'site.restart').timeoutMs, 30 * 60_000);
  });
});

describe('the history', () => {
  let since, jobs;

  before(async () => {
    const client = await panel.mcp({ token: panel.token });
    const byTool = { method: 'POST', path: `${south.path}/shell`, body: { command: 'true', checkpoint: false } };
    jobs = {
      good: await ran(north, ': 100% Herring'),
      bad: await ran(south, 'exit 4'),
      byTool: await panel.finished((await client.tool('wpl7_api_dangerous', byTool)).body.job.id),
      zip: await panel.job('POST', `${north.path}/files/compress`, { body: { paths: ['index.php'], to: 'a.zip' } }),
    };
    since = jobs.good.createdAt;
  });

  const filters = [
    [{}, 'zip byTool bad good'],
    [{ status: 'failed' }, 'bad'],
    [{ status: 'failed,succeeded', siteSlug: 'south' }, 'byTool bad'],
    [{ type: 'files.compress' }, 'zip'],
    [{ category: 'files' }, 'zip'],
    [{ category: 'files', type: 'site.shell' }, ''],
    [{ origin: 'mcp' }, 'byTool'],
    [{ siteSlug: 'north' }, 'zip good'],
    [{ q: 'herring' }, 'good'],
    [{ q: '%' }, 'good'],
    [{ q: 'south' }, 'byTool bad'],
    [{ serverId: 1 }, 'zip byTool bad good'],
    [{ serverId: 2 }, ''],
    [{ batchId: 1 }, ''],
    [{ scheduleId: 1 }, ''],
  ];
  for (const [query, names] of filters) {
    test(`${JSON.stringify(query)} finds ${names || 'nothing'}`, async () => {
      const { items, total } = await history({ since, ...query });
      const expected = names.split(' ').filter(Boolean);
      assert.deepEqual(
        [items.map(({ id }) => id), total],
        [expected.map((name) => jobs[name].id), expected.length],
      );
    });
  }

  test('since and until bound the time of creation', async () => {
    const query = { since: jobs.bad.createdAt, until: jobs.zip.createdAt - 1 };
    assert.deepEqual(await idsOf(query), [jobs.byTool.id, jobs.bad.id]);
  });

  test('counts follow the filters, but for the status', async () => {
    const { counts, retentionDays } = await history({ since, siteSlug: 'south', status: 'failed' });
    assert.deepEqual(counts, { queued: 0, running: 0, succeeded: 1, failed: 1, canceled: 0 });
    assert.equal(retentionDays, 90);
  });

  test('limit and offset page it, and the total stays', async () => {
    const all = await idsOf({ since });
    assert.deepEqual([...(await idsOf({ since, limit: 3 })), ...(await idsOf({ since, limit: 3, offset: 3 }))], all);
    const { items, total } = await history({ since, offset: 50 });
    assert.deepEqual([items, total], [[], 4]);
  });

  for (const query of [{ status: 'done' }, { origin: 'robot' }, { limit: 0 }, { limit: 201 }, { offset: -1 }, { since: 'May' }]) {
    test(`${JSON.stringify(query)} is 400, and names the field`, async () => {
      const { message } = refusal(await panel.api('GET', '/api/jobs', { query }), 400);
      assert.ok(message.includes(Object.keys(query)[0]), message);
    });
  }
});

describe('a busy site', () => {
  test('it refuses another job and names the one to wait for, while another site works on', async (t) => {
    const held = await holdJob(t, panel, north);
    const { message, details } = refusal(await shell(north, 'touch second'), 409, 'job_conflict');
    assert.deepEqual([details.jobId, message.includes(`#${held.id}`)], [held.id, true]);
    assert.equal((await ran(south, 'true')).status, 'succeeded');
    assert.deepEqual(await idsOf({ status: 'queued,running' }), [held.id]);
    await held.release();
    assert.equal((await ran(north, 'test ! -e second')).status, 'succeeded');
  });

  test('of ten requests at once, one becomes a job', async (t) => {
    t.after(async () => {
      for (const id of await idsOf({ status: 'queued,running' })) await cancel(id).then(() => panel.finished(id));
    });
    const answers = await Promise.all(Array.from({ length: 10 }, () => shell(north, 'sleep 600')));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [202, ...Array(9).fill(409)]);
  });

  test('bulk work waits its turn', async (t) => {
    const held = await holdJob(t, panel, north);
    const queued = await queueBehind(north);
    assert.deepEqual([queued.status, queued.startedAt], ['queued', null]);
    const [first, second] = [await held.release(), await panel.finished(queued.id)];
    assert.equal(second.status, 'succeeded');
    assert.ok(second.startedAt >= first.finishedAt);
  });
});

describe('cancelling', () => {
  test('a queued job is 200, and never starts', async (t) => {
    const held = await holdJob(t, panel, north);
    const { id } = await queueBehind(north);
    const { status, body } = await cancel(id);
    assert.deepEqual([status, body.job.id, body.job.status], [200, id, 'canceled']);
    assert.equal((await held.release()).status, 'succeeded');
    await ran(north, 'true');
    const job = await panel.finished(id);
    assert.deepEqual([job.status, job.startedAt], ['canceled', null]);
  });

  test('a site that is still waiting to be made goes with its job', async () => {
    const releases = await Promise.all([north, south].map((site) => new Database(site, new Disk(site)).holdUpDumps()));
    const backups = await Promise.all([north, south].map((site) => panel.ok('POST', `${site.path}/backups`)));
    try {
      const { job } = await panel.ok('POST', '/api/sites', { body: { title: 'East', adminUser: 'admin' } });
      assert.equal((await panel.ok('GET', '/api/sites/east')).status, 'provisioning');
      assert.equal((await cancel(job.id)).status, 200);
      refusal(await panel.api('GET', '/api/sites/east'), 404);
    } finally {
      await Promise.all(releases.map((release) => release()));
      await Promise.all(backups.map(({ job }) => panel.finished(job.id)));
    }
  });

  test('a deletion, which took Full to start, takes Full to cancel', async () => {
    const release = await new Database(south, new Disk(south)).holdUpDumps();
    const { job } = await panel.ok('DELETE', south.path);
    try {
      const token = await panel.key({ access: 'manage' });
      assert.match(refusal(await panel.api('POST', `/api/jobs/${job.id}/cancel`, { token }), 403).message, /Full/);
      await cancel(job.id);
    } finally {
      await release().catch(() => {});
    }
    assert.equal((await panel.finished(job.id)).status, 'canceled');
    assert.equal((await south.fetch('/')).status, 200);
  });

  test('a running job is 409, and then stops with all its processes', async (t) => {
    const held = await holdJob(t, panel, north, { first: '{ flock lock sleep 600 & }', last: 'touch went-on' });
    assert.equal(refusal(await cancel(held.id), 409).details.cancelRequested, true);
    const job = await panel.finished(held.id);
    assert.deepEqual([job.status, job.cancelRequested], ['canceled', true]);
    assert.equal((await ran(north, 'flock --timeout 30 lock true')).status, 'succeeded');
    assert.equal(existsSync(join(north.folder, 'went-on')), false);
  });

  test('a finished job is a plain 409, and stays as it was', async () => {
    const job = await ran(north, 'true');
    assert.equal(refusal(await cancel(job.id), 409).details?.cancelRequested, undefined);
    assert.deepEqual(await panel.finished(job.id), job);
  });
});
