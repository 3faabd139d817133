// What the benchmarks of hosting share.
import assert from 'node:assert/strict';

import { textOf } from './clients.js';

/** Creates a site and gives its address. It waits as an assistant does, since polling would add to the time. */
export async function createSite(panel, slug) {
  const { job } = await panel.ok('POST', '/api/sites', { body: { slug, title: slug, adminUser: 'admin' } });
  let answer;
  do answer = JSON.parse(textOf(await panel.session.callTool('wpl7_wait_for_job', { jobId: job.id })));
  while (!answer.done);
  assert.equal(answer.status, 'succeeded', answer.job.error);
  return answer.job.result.url;
}
