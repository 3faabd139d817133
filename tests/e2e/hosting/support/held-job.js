// A job that runs for as long as a test wants, and waiting for what has no event.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

let holdCount = 0;

/** Asks until the answer is truthy, and gives it. */
export async function until(what, ask) {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(50)) {
    const answer = await ask();
    if (answer) return answer;
  }
  assert.fail(`Waited in vain until ${what}`);
}

/**
 * Starts a shell job that prints "held", stays running, and prints "released" as it ends. `first` and `last` are
 * shell lines to run before and after that. It is released when the test `t` ends, if not before.
 *
 * @returns {Promise<{id: number, release: () => Promise<object>}>} `release` gives the finished job.
 */
export async function holdJob(t, panel, site, { first = ':', last = ':' } = {}) {
  const flag = `hold-${++holdCount}`;
  writeFileSync(join(site.folder, flag), '');
  const command = `${first}; echo held; while test -e ${flag}; do sleep 0.05; done; echo released; ${last}`;
  const { id } = (await panel.ok('POST', `${site.path}/shell`, { body: { command, checkpoint: false } })).job;
  const release = () => {
    rmSync(join(site.folder, flag), { force: true });
    return panel.finished(id);
  };
  t.after(release);
  await until('the command runs', async () => {
    const { job, logs } = await panel.ok('GET', `/api/jobs/${id}`);
    assert.equal(job.finishedAt, null, JSON.stringify({ job, logs }));
    return logs.some(({ message }) => message === 'held');
  });
  return { id, release };
}
