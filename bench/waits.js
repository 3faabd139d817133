// Many assistants waiting for one job: what they hold, and how soon they hear of its end.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { textOf } from './support/clients.js';
import { bounded } from './support/figures.js';
import { median, residentMemory } from './support/measure.js';
import { processorTicks } from './support/processes.js';

const waitCount = 1000;
const rounds = 5;

/** Sends a wait on a bare socket, which notes when the answer came and leaves reading it for later. */
async function park(panel, jobId) {
  const { host, hostname, port } = new URL(panel.url);
  const params = { name: 'wpl7_wait_for_job', arguments: { jobId, timeoutSeconds: 50 } };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  const head = [
    'POST /mcp HTTP/1.1',
    `Host: ${host}`,
    `Authorization: Bearer ${panel.token}`,
    'Accept: application/json, text/event-stream',
    'Content-Type: application/json',
    `Content-Length: ${body.length}`,
  ];
  const { promise: answered, resolve, reject } = Promise.withResolvers();
  // An answer is short, and comes in one piece.
  const onread = { buffer: Buffer.alloc(4096), callback: (length) => resolve({ at: Date.now(), length }) };
  const socket = connect({ host: hostname, port, onread }).on('error', reject);
  await once(socket, 'connect');
  socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  return { socket, answered, buffer: onread.buffer };
}

/** Not wholly idle: each wait looks now and then whether its client has hung up. */
async function untilIdle(pid) {
  for (let before = -Infinity; processorTicks(pid) - before > 3; await sleep(300)) before = processorTicks(pid);
}

/** The time from a job's end to the last answer. */
async function wakeAll(panel, site) {
  const flag = join(site.folder, 'hold');
  writeFileSync(flag, '');
  const body = { command: 'while test -e hold; do sleep 0.1; done', checkpoint: false };
  const { job } = await panel.ok('POST', `${site.path}/shell`, { body });
  const waits = [];
  try {
    while (waits.length < waitCount) waits.push(await park(panel, job.id));
    await untilIdle(panel.server.pid);
    rmSync(flag);
    const answers = await Promise.all(waits.map(({ answered }) => answered));
    const delays = answers.map(({ at, length }, index) => {
      const reply = waits[index].buffer.toString('utf8', 0, length).split('\r\n\r\n')[1];
      const answer = JSON.parse(textOf(reply));
      assert.deepEqual([answer.done, answer.status], [true, 'succeeded']);
      return at - answer.job.finishedAt;
    });
    return Math.max(...delays);
  } finally {
    for (const { socket } of waits) socket.destroy();
  }
}

export async function waits(stage) {
  const panel = await stage.panel();
  const site = await panel.createSite({ slug: 'harbour' });
  const delays = [];
  while (delays.length < rounds) delays.push(await wakeAll(panel, site));
  const name = `${waitCount.toLocaleString('en-US')} parked waits`;
  return [
    bounded(`Peak resident memory with ${name}`, {
      value: residentMemory(panel.server.pid).peak,
      unit: 'MB',
      atMost: 100,
    }),
    bounded("From the job's end to the last of their answers", { value: median(delays), unit: 'ms', atMost: 100 }),
  ];
}
