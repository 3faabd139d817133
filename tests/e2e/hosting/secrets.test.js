// Secrets are planted wherever the panel takes or makes one, then looked for wherever none may show.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { endpoints, pathOf } from './support/endpoints.js';
import { until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { watchArguments } from './support/process-watch.js';
import { startSmtp } from './support/smtp.js';

const planted = ['file', 'wpArgument', 'shellLine', 'stdin', 'output', 'restBody', 'adminPassword', 'smtpPassword'];
// The secrets that the panel and WordPress make are added as they appear.
const secrets = Object.fromEntries(planted.map((name) => [name, randomBytes(12).toString('hex')]));

let panel, smtp, site, token, client, argumentLists;

/** The names of the secrets that a text, or a value's JSON, holds. */
function secretsIn(value, among = Object.keys(secrets)) {
  const text = typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value);
  return among.filter((name) => text.includes(secrets[name]));
}

const ids = async (list) => (await panel.ok('GET', list, { query: { limit: 200 } })).items.map(({ id }) => id);
const cli = (body) => panel.ok('POST', `${site.path}/wp/cli`, { body: { checkpoint: false, ...body } });
const ended = async (answer) => panel.finished((await answer).job.id);

async function plantInFiles() {
  await site.write('settings.php', `<?php // ${secrets.file}\n`);
  await site.write('settings.php', `<?php // ${secrets.file}, changed\n`);
  await site.write('output.txt', secrets.output);
  const body = Buffer.from(`<?php 1 ${secrets.file}`);
  const query = { path: 'broken.php', lint: 'php' };
  assert.equal((await panel.api('PUT', `${site.path}/files/content`, { query, body })).status, 422);
}

async function plantInCommands() {
  await site.wp('option', 'add', 'planted', secrets.wpArgument);
  const failing = `echo file_get_contents('php://stdin'); WP_CLI::error(file_get_contents('output.txt'));`;
  const args = ['eval', `${failing} // ${secrets.wpArgument}`];
  const job = await ended(cli({ args, stdin: secrets.stdin, async: true }));
  assert.deepEqual(secretsIn(job.logs, ['stdin', 'output']), ['stdin', 'output']);
  const { output } = await site.shell(`: ${secrets.shellLine}; cat output.txt; cat output.txt >&2; exit 3`);
  assert.deepEqual(secretsIn(output, ['output']), ['output']);
}

async function plantInRest() {
  const create = ['user', 'application-password', 'create', site.adminUser, 'planted', '--porcelain'];
  const applicationPassword = (secrets.applicationPassword = (await site.wp(...create)).trim());
  secrets.basicHeader = btoa(`${site.adminUser}:${applicationPassword}`);
  const auth = { username: site.adminUser, applicationPassword };
  const body = { method: 'POST', route: 'wp/v2/posts', body: { title: secrets.restBody }, auth };
  assert.equal((await panel.ok('POST', `${site.path}/wp/rest`, { body })).status, 201);
  await panel.job('POST', `${site.path}/wp/rest`, { body: { ...body, async: true } });
  const elsewhere = { url: `${site.url}/nowhere`, user: 'nobody', applicationPassword };
  assert.ok((await panel.api('POST', '/api/sites/connect', { body: elsewhere })).status >= 400);
}

async function plantInSignIns() {
  const link = new URL((await panel.ok('POST', `${site.path}/wp/admin-login`, { body: {} })).url);
  [secrets.signInToken] = link.href.match(/[\w-]{32,}/);
  const response = await site.fetch(link.pathname + link.search);
  assert.equal(response.status, 302);
  await site.fetch('/after-sign-in', { headers: { referer: link.href } });
  const body = { user: site.adminUser };
  secrets.newPassword = (await panel.ok('POST', `${site.path}/wp/users/reset-password`, { body })).newPassword;
}

async function plantInMail() {
  const account = { user: 'mailer', password: secrets.smtpPassword, from: 'sites@example.com' };
  const body = { smtp: { host: '127.0.0.1', port: smtp.port, tls: 'none', ...account } };
  const { jobs } = await panel.ok('PUT', '/api/settings', { body });
  await Promise.all(jobs.map(({ id }) => panel.finished(id)));
  await site.wp('eval', `wp_mail('ana@example.com', 'Hello', 'Hello');`);
  await until('the mail arrives', () => smtp.mail.length);
}

before(async () => {
  [panel, smtp] = await Promise.all([startPanel(), startSmtp(secrets.smtpPassword)]);
  const watch = watchArguments();
  token = await panel.key({ access: 'read' });
  client = await panel.mcp({ token });
  site = await panel.createSite({ slug: 'vault', adminPassword: secrets.adminPassword });
  secrets.fullKey = panel.token;
  secrets.databasePassword = (await site.wp('eval', 'echo DB_PASSWORD;')).trim();
  for (const plant of [plantInFiles, plantInCommands, plantInRest, plantInSignIns, plantInMail]) await plant();
  await panel.job('POST', `${site.path}/backups`, { body: {} });
  argumentLists = watch.stop();
});

after(async () => {
  await panel?.stop();
  await smtp?.stop();
});

/** Every GET that the table has, on each job, backup and change that exists, as Read only by REST and by tool. */
async function readOnlyLeaks() {
  const paths = new Set();
  const existing = {
    jobs: await ids('/api/jobs'),
    backups: await ids('/api/backups'),
    changes: await ids('/api/changes'),
  };
  for (const endpoint of endpoints.filter(({ method }) => method === 'GET')) {
    for (const [list, all] of Object.entries(existing)) {
      for (const id of all) paths.add(pathOf(endpoint, { slug: site.slug, [list]: id }));
    }
  }
  const answers = {};
  for (const path of paths) {
    const query = /\/files\/(content|download)$/.test(path) ? { path: 'settings.php' } : undefined;
    const [rest, tool] = await Promise.all([
      panel.api('GET', path, { query, token }),
      client.tool('wpl7_api_get', { path, query }),
    ]);
    answers[path] = [String(rest.bytes), tool];
  }
  for (const jobId of existing.jobs) answers[`wait ${jobId}`] = await client.tool('wpl7_wait_for_job', { jobId });
  answers.docs = [client.getInstructions(), await client.tool('wpl7_api_docs', {})];
  return Object.entries(answers).flatMap(([where, answer]) => secretsIn(answer).map((name) => `${name} in ${where}`));
}

describe('Read only', () => {
  test('no answer of any endpoint or tool holds a secret', async () => {
    assert.deepEqual(await readOnlyLeaks(), []);
  });

  test('a search finds no secret, which would let it be guessed letter by letter', async () => {
    assert.equal((await panel.ok('GET', '/api/jobs', { query: { q: secrets.shellLine } })).total, 1);
    for (const [name, secret] of Object.entries(secrets)) {
      const { total, counts } = await panel.ok('GET', '/api/jobs', { query: { q: secret }, token });
      assert.deepEqual([total, Object.values(counts).filter(Boolean)], [0, []], name);
      assert.equal(
        (await panel.ok('GET', '/api/api-keys/activity', { query: { search: secret }, token })).total,
        0,
        name,
      );
    }
  });

  test('a command’s job has no summary and no log, and says so', async () => {
    const { items } = await panel.ok('GET', '/api/jobs', { query: { type: 'wp.cli,site.shell,wp.rest' }, token });
    assert.equal(items.length, 3);
    for (const { id } of items) {
      const { job, logs, logsWithheld } = await panel.ok('GET', `/api/jobs/${id}`, { token });
      assert.deepEqual([job.summary, logs, logsWithheld], [null, [], true]);
      assert.equal(Boolean(job.error), job.status === 'failed');
      const waited = await client.tool('wpl7_wait_for_job', { jobId: id });
      assert.deepEqual([waited.done, waited.job.summary, waited.log, waited.logsWithheld], [true, null, [], true]);
    }
  });

  test('the password in the result of a new site is masked, and Manage sees it', async () => {
    const resultFor = async (token) =>
      (await panel.ok('GET', '/api/jobs', { query: { type: 'site.create' }, token })).items[0].result;
    assert.deepEqual(await resultFor(token), { url: site.url, adminPassword: '•••' });
    assert.equal((await resultFor(await panel.key({ access: 'manage' }))).adminPassword, secrets.adminPassword);
  });

  test('nor does a secret show when the site prints it and fails, in a job or in a direct call', async () => {
    const noisy = `<?php $said = file_get_contents(ABSPATH . 'output.txt');
      if (defined('WP_CLI')) { echo $said; fwrite(STDERR, $said); exit(1); }`;
    await site.write('wp-content/mu-plugins/noisy.php', noisy);
    const job = await ended(panel.ok('POST', `${site.path}/wp/themes/twentytwentyfour/activate`, { body: {} }));
    assert.deepEqual([job.status, secretsIn(job)], ['failed', ['output']]);
    await panel.api('POST', `${site.path}/wp/scan`, { body: {} });
    assert.deepEqual(await readOnlyLeaks(), []);
    assert.equal((await panel.ok('GET', '/api/jobs', { query: { q: secrets.output }, token })).total, 0);
  });
});

test('not even Full is given the SMTP password, an application password or a key again', async () => {
  const answers = [];
  for (const path of ['/api/settings', '/api/api-keys', ...(await ids('/api/jobs')).map((id) => `/api/jobs/${id}`)]) {
    answers.push(await panel.ok('GET', path));
  }
  assert.deepEqual(secretsIn(answers, ['smtpPassword', 'applicationPassword', 'basicHeader', 'fullKey']), []);
});

test('no argument list held one', () => {
  assert.ok(argumentLists.some((list) => list.includes('/etc/platen/task.php')));
  const leaks = argumentLists.flatMap((list) => secretsIn(list).map((name) => `${name} in ${list}`));
  assert.deepEqual(leaks, []);
});

test('the audit log holds none', async () => {
  const rows = await panel.platen.sql('SELECT * FROM audit');
  assert.match(rows, /wp\/cli/);
  assert.deepEqual(secretsIn(rows), []);
});

test('the store holds no password, key or sign-in token in the clear', async () => {
  const credentials = Object.keys(secrets).filter((name) => /Password|Key|Token|Header/.test(name));
  assert.deepEqual(secretsIn(await panel.platen.storedText(), credentials), []);
});

test('no log file of a service holds one', async () => {
  await until('the access log is written', async () => {
    const { lines } = await panel.ok('GET', `${site.path}/logs`, { query: { kind: 'access' } });
    return lines.some((line) => line.includes('/after-sign-in'));
  });
  const logs = readdirSync(join(panel.dataDir, 'hosting'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => /\/logs?\/|\.(log|err)$/.test(path));
  assert.ok(logs.length > 0);
  assert.deepEqual(
    logs.flatMap((path) => secretsIn(readFileSync(path)).map((name) => `${name} in ${path}`)),
    [],
  );
});

test('Platen printed none', () => {
  assert.deepEqual(secretsIn(panel.server.stdout + panel.server.stderr), []);
});
