// What the panel answers when it says no.
import assert from 'node:assert/strict';

/** Asserts the status of an answer from `panel.api`, and that its message matches. Gives the error. */
export function assertRefused({ status, body, bytes }, expected, pattern = /./) {
  assert.equal(status, expected, String(bytes));
  assert.match(body.error.message, pattern);
  return body.error;
}

/** Makes a call that must start a job, which must fail. Gives the job. */
export async function failedJob(panel, method, path, options) {
  const job = await panel.finished((await panel.ok(method, path, options)).job.id);
  assert.equal(job.status, 'failed', JSON.stringify(job));
  return job;
}

/** Why a call came to nothing, whether it was refused at once or its job failed. */
export async function reasonOfFailure(panel, method, path, options) {
  const { status, body } = await panel.api(method, path, options);
  if (status >= 400 && status < 500) return body.error.message;
  assert.equal(status, 202, JSON.stringify(body));
  const job = await panel.finished(body.job.id);
  assert.equal(job.status, 'failed', JSON.stringify(job));
  return job.error;
}
