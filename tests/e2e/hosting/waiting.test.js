// wpl7_wait_for_job: its answer, its time limit, progress and cancellation.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { messagesIn, notification, request } from '../json-rpc.js';
import { absent } from './support/endpoints.js';
import { holdJob, until } from './support/held-job.js';
import { answerOf, ways } from './support/panel-clients.js';
import { startPanel } from './support/panel.js';

const name = 'wpl7_wait_for_job';

let panel, site, client;

const wait = (jobId, more) => client.tool(name, { jobId, ...more });
const waitCall = (jobId, _meta) => request(1, 'tools/call', { name, arguments: { jobId, timeoutSeconds: 50 }, _meta });

async function shell(command) {
  return (await panel.ok('POST', `${site.path}/shell`, { body: { command, checkpoint: false } })).job.id;
}

function postMcp(message) {
  const headers = {
    authorization: `Bearer ${panel.token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  return fetch(`${panel.url}/mcp`, { method: 'POST', headers, body: JSON.stringify(message) });
}

before(async () => {
  panel = await startPanel();
  site = await panel.createSite({ slug: 'pier' });
  client = await panel.mcp();
});

after(() => panel?.stop());

describe('the answer', () => {
  test('a failed job is an answer, not an error, and its log marks what is not plain', async () => {
    const id = await shell('echo calm; echo storm >&2; exit 2');
    const { isError, done, status, job, log, lastSeq } = await wait(id);
    const { type, summary, createdBy, error, result, startedAt, finishedAt, logs } = await panel.finished(id);
    assert.deepEqual([Boolean(isError), done, status, lastSeq], [false, true, 'failed', logs.at(-1).seq]);
    assert.deepEqual(job, { id, type, site: 'pier', summary, startedBy: createdBy, error, result, startedAt, finishedAt });
    assert.deepEqual(
      log,
      logs.map(({ level, message }) => (level === 'info' ? message : `[${level}] ${message}`)),
    );
    assert.ok(log.includes('calm') && log.some((line) => /^\[(warn|error)\] /.test(line)), log.join('\n'));
  });

  test('out of time it is not done, and logAfter then gives only the new lines', async (t) => {
    const held = await holdJob(t, panel, site);
    const early = await wait(held.id, { timeoutSeconds: 1 });
    assert.deepEqual([early.done, early.status, early.log.at(-1), early.job.finishedAt], [false, 'running', 'held', null]);
    const [late] = await Promise.all([wait(held.id, { logAfter: early.lastSeq }), held.release()]);
    assert.deepEqual([late.done, late.status, late.log[0]], [true, 'succeeded', 'released']);
    const again = await wait(held.id, { logAfter: late.lastSeq });
    assert.deepEqual([again.done, again.log, again.lastSeq], [true, [], late.lastSeq]);
  });

  test('of a long log it has the newest 30,000 characters, up to the last line', async () => {
    const id = await shell(`seq -f '%099g' 900`);
    const { done, log, logsOmitted, lastSeq } = await wait(id);
    const { logs } = await panel.finished(id);
    assert.deepEqual([done, lastSeq, logsOmitted], [true, logs.at(-1).seq, logs.length - log.length]);
    assert.deepEqual(
      log,
      logs.slice(-log.length).map(({ message }) => message),
    );
    const { length } = log.join('');
    assert.ok(length > 28_000 && length <= 30_000, `${length} characters`);
  });

  test('a log that grows when written as JSON still keeps within the cap of an answer', async () => {
    const jobId = await shell(`yes '${'"'.repeat(99)}' | head -n 600; echo last`);
    const result = await client.callTool({ name, arguments: { jobId } });
    assert.ok(result.content[0].text.length <= 40_000, `${result.content[0].text.length} characters`);
    assert.ok(answerOf(result).log.includes('last'));
  });

  const mistakes = [
    [{ jobId: absent.id }, 404],
    [{ jobId: 0 }, 400],
    [{ logAfter: -1 }, 400],
    [{ timeoutSeconds: 0 }, 400],
    [{ timeoutSeconds: 51 }, 400],
  ];
  for (const [mistake, status] of mistakes) {
    test(`${JSON.stringify(mistake)} is ${status}`, async () => {
      const answer = await wait(1, mistake);
      assert.deepEqual([answer.isError, answer.status], [true, status]);
    });
  }

  test('an id that comes as a string is understood', async () => {
    assert.equal((await wait('1')).job.type, 'site.create');
  });

  test('cancelling a job ends every wait for it, and calls are served meanwhile', async (t) => {
    const { id } = await holdJob(t, panel, site);
    const waits = Array.from({ length: 100 }, () => wait(id, { timeoutSeconds: 50 }));
    await client.tool('wpl7_api_dangerous', { method: 'POST', path: `/api/jobs/${id}/cancel` });
    for (const { done, status } of await Promise.all(waits)) assert.deepEqual([done, status], [true, 'canceled']);
  });
});

for (const [way, connect] of Object.entries(ways)) {
  describe(way, () => {
    test('progress rises with the log while the job runs, and the answer follows', async (t) => {
      const { call } = await connect(t, panel, 'manage');
      const held = await holdJob(t, panel, site);
      const notes = [];
      const waiting = call(name, { jobId: held.id, timeoutSeconds: 50 }, { onprogress: (note) => notes.push(note) });
      await until('progress arrives', () => notes.some(({ message }) => message?.includes('held')));
      await held.release();
      const { done, log } = answerOf(await waiting);
      assert.ok(done && log.includes('held') && log.includes('released'), log.join('\n'));
      assert.ok(notes.every(({ progress }, index) => index === 0 || progress > notes[index - 1].progress));
    });

    test('giving up on a wait leaves the job running and the client usable', async (t) => {
      const { call } = await connect(t, panel, 'manage');
      const held = await holdJob(t, panel, site);
      const giveUp = new AbortController();
      const options = { signal: giveUp.signal, onprogress: () => giveUp.abort() };
      await assert.rejects(call(name, { jobId: held.id, timeoutSeconds: 50 }, options));
      const { job } = answerOf(await call('wpl7_api_get', { path: `/api/jobs/${held.id}` })).body;
      assert.deepEqual([job.status, job.cancelRequested], ['running', false]);
      assert.equal((await held.release()).status, 'succeeded');
    });
  });
}

describe('on the wire', () => {
  test('only a wait that asks for progress is a stream', async (t) => {
    const held = await holdJob(t, panel, site);
    const plain = postMcp(waitCall(held.id));
    const stream = await postMcp(waitCall(held.id, { progressToken: 'tide' }));
    assert.match(stream.headers.get('content-type'), /^text\/event-stream/);
    assert.equal(stream.headers.get('x-accel-buffering'), 'no');
    await held.release();
    const events = [...(await stream.text()).matchAll(/^data: ?(.+)$/gm)].map(([, data]) => JSON.parse(data));
    assert.deepEqual(events.pop(), await (await plain).json());
    assert.deepEqual([...new Set(events.map(({ method, params }) => `${method} ${params.progressToken}`))], ['notifications/progress tide']);
  });

  test('progress tells Read only nothing of a command’s output', async (t) => {
    const reader = await panel.mcp({ token: await panel.key({ access: 'read' }) });
    const { id } = await holdJob(t, panel, site);
    const notes = [];
    const onprogress = (note) => notes.push(note);
    await reader.callTool({ name, arguments: { jobId: id, timeoutSeconds: 1 } }, undefined, { onprogress });
    assert.doesNotMatch(JSON.stringify(notes), /held/);
  });

  test('over stdio a cancelled wait gets no answer, and does not keep the process', async (t) => {
    const { id } = await holdJob(t, panel, site);
    const server = panel.platen.spawn(['stdio', '--panel']);
    server.child.stdin.write(`${JSON.stringify(waitCall(id, { progressToken: 1 }))}\n`);
    await server.waitFor(/notifications\/progress/);
    server.child.stdin.end(`${JSON.stringify(notification('notifications/cancelled', { requestId: 1 }))}\n`);
    const { code, stdout } = await server.exited;
    assert.deepEqual([code, messagesIn(stdout).filter((message) => 'id' in message)], [0, []]);
  });

  test('a server that is told to stop answers its waits first', async (t) => {
    const { id } = await holdJob(t, panel, site);
    const stream = await postMcp(waitCall(id, { progressToken: 1 }));
    const stopped = panel.server.exited;
    const [text] = await Promise.all([stream.text(), panel.restart()]);
    assert.match(text, /"result"/);
    assert.equal((await stopped).code, 0);
  });
});
