// What the benchmarks of hosting share.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { textOf } from './clients.js';
import { familyOf, peakMemory } from './processes.js';

/** Creates a site and gives its address. It waits as an assistant does, since polling would add to the time. */
export async function createSite(panel, slug) {
  const { job } = await panel.ok('POST', '/api/sites', { body: { slug, title: slug, adminUser: 'admin' } });
  let answer;
  do answer = JSON.parse(textOf(await panel.session.callTool('wpl7_wait_for_job', { jobId: job.id })));
  while (!answer.done);
  assert.equal(answer.status, 'succeeded', answer.job.error);
  return answer.job.result.url;
}

/** The most that a fresh `platen serve` and the processes that it runs hold together during `work`. */
export async function peakDuring(panel, work) {
  await panel.restart();
  const services = new Set(familyOf(Number(readFileSync(join(panel.dataDir, 'hosting/supervisor.pid'), 'utf8'))));
  let peak = 0;
  const sample = () => {
    peak = Math.max(peak, peakMemory(familyOf(panel.server.pid).filter((pid) => !services.has(pid))));
  };
  const sampler = setInterval(sample, 5);
  await work().finally(() => clearInterval(sampler));
  sample();
  return peak;
}
