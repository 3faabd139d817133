// Callers who must ask first, on both surfaces.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { endpoints, pathOf } from './support/endpoints.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { newAccount, password } from './support/session.js';

const panel = await startPanel();
after(() => panel.stop());
const [site, owner] = await Promise.all([panel.createSite({ slug: 'harbour' }), newAccount(panel, 'ana')]);

const asker = async (name, access = 'manage') =>
  (await panel.platen.cli(['key', 'create', name, '--access', access, '--ask-first'])).stdout.trim();
const token = await asker('helper');
const decision = (id, approve) => owner.api('POST', `/api/approvals/${id}/decision`, { approve });
const pending = async () => (await owner.ok('GET', '/api/approvals?status=pending')).items;
const approval = async (id) => (await owner.ok('GET', '/api/approvals?limit=200')).items.find((one) => one.id === id);

async function decide(id, approve = true) {
  assert.equal((await decision(id, approve)).body.approval.status, approve ? 'approved' : 'refused');
  return panel.finished(id);
}

async function held(method, path, body, as = token) {
  const { status, body: answer, bytes } = await panel.api(method, path, { body, token: as });
  assert.deepEqual([status, answer.job?.type, answer.job?.status], [202, 'approval', 'queued'], `${path}: ${bytes}`);
  return answer.job.id;
}

describe('the panel', () => {
  const command = (word) => ({
    args: ['eval', `file_put_contents('runs.txt', '${word} ', FILE_APPEND);`],
    checkpoint: false,
  });
  const cli = `${site.path}/wp/cli`;

  test('holds a call, through a restart, and then makes exactly that one, once', async () => {
    await site.write('runs.txt', '');
    const id = await held('POST', cli, command('one'));
    assert.equal(await held('POST', cli, command('one')), id);
    const other = await held('POST', cli, command('two'));
    const { summary, siteSlug, createdBy, preview } = await approval(id);
    assert.deepEqual(
      [summary, siteSlug, createdBy, preview.input.args],
      [`POST ${cli}`, 'harbour', 'helper', command('one').args],
    );
    await panel.job('POST', `${site.path}/restart`);
    await panel.restart({ signal: 'SIGKILL' });
    assert.equal(await site.read('runs.txt'), '');

    const answers = await Promise.all([decision(id, true), decision(id, true)]);
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 409]);
    assert.equal((await panel.finished(id)).status, 'succeeded');
    const { result } = (await panel.ok('GET', `/api/jobs/${id}`, { token })).job;
    assert.deepEqual([result.status, result.body.exitCode], [200, 0]);
    assert.match((await decide(other, false)).error, /^ana refused/);
    assertRefused(await decision(other, true), 409, /refused/);
    const again = await held('POST', cli, command('one'));
    assert.notEqual(again, id);
    await decide(again, false);
    assert.equal(await site.read('runs.txt'), 'one ');
  });

  test('no key decides or sees approvals, nor does the command line', async () => {
    const id = await held('POST', `${site.path}/stop`);
    for (const key of [await asker('full', 'full'), panel.token]) {
      assertRefused(
        await panel.api('POST', `/api/approvals/${id}/decision`, { body: { approve: true }, token: key }),
        403,
        /signed in/,
      );
    }
    assert.equal(
      (await panel.platen.cli(['api', 'POST', `/api/approvals/${id}/decision`, '{"approve": true}'])).code,
      1,
    );
    await panel.ok('POST', `/api/jobs/${id}/cancel`);
    assertRefused(await decision(id, true), 409, /withdrawn/);
  });

  test('holds what grants access, and only the caller gets what was granted', async () => {
    const id = await held('POST', `${site.path}/wp/admin-login`);
    assert.equal((await decide(id)).result, null);
    assert.match((await panel.ok('GET', `/api/jobs/${id}`, { token })).job.result.body.url, /platen_login/);

    const full = await asker('admin', 'full');
    const calls = [
      ['POST', '/api/api-keys', { name: 'free', access: 'full' }],
      ['POST', '/api/users', { username: 'mole', password }],
      ['PATCH', '/api/mcp/connections/1', { access: 'full', askFirst: false }],
      ['POST', '/api/backup-destinations', { name: 'a', provider: 'ftp', config: {}, secrets: { pass: password } }],
      ['PUT', '/api/settings', {}],
      ['POST', `${site.path}/files/copy`, { from: 'runs.txt', to: 'runs.php' }],
      ['POST', `${site.path}/wp/plugins`, { source: { kind: 'wporg', slug: 'file-manager' } }],
    ];
    for (const call of calls) await held(...call, full);
    assert.ok(!JSON.stringify(await pending()).includes(password));
    const { id: keyId } = (await owner.ok('GET', '/api/api-keys')).items.find(({ name }) => name === 'admin');
    await owner.ok('DELETE', `/api/api-keys/${keyId}`);
    assert.deepEqual(await pending(), []);
  });

  test('no endpoint that deletes, or that the dangerous tool reaches, runs unasked', async () => {
    const full = await asker('walker', 'full');
    const harmless = ['DELETE /api/sites/:slug/cache', 'DELETE /api/sites/:slug/files/uploads/:id'];
    for (const endpoint of endpoints.filter(
      ({ method, tool, name }) => (method === 'DELETE' || tool === 'dangerous') && !harmless.includes(name),
    )) {
      const { status, body } = await panel.api(endpoint.method, pathOf(endpoint, site), { token: full });
      if (status === 202) await decide(body.job.id, false);
      else assert.ok(status === 403 || /required/.test(body?.error.message), `${endpoint.name}: ${status}`);
    }
  });

  test('does not hold what destroys nothing, or what would be refused', async () => {
    await panel.ok('POST', `${site.path}/files/mkdir`, { body: { path: 'made' }, token });
    assertRefused(await panel.api('DELETE', site.path, { token }), 403);
    assertRefused(await panel.api('POST', cli, { body: {}, token }), 400);
    assert.deepEqual(await pending(), []);
  });

  test('a save over MCP is shown as a diff, and loses to a later one', async () => {
    const client = await panel.mcp({ token });
    await site.write('note.txt', 'high tide\n');
    const file = { site: 'harbour', path: 'note.txt' };
    const { etag } = await client.tool('wpl7_read_site_file', file);
    const save = (replace) =>
      client.tool('wpl7_write_site_file', { ...file, etag, edits: [{ find: 'high', replace }] });
    const [first, second] = [await save('low'), await save('no')];
    assert.match(first.next, /tell the user to approve/);
    assert.equal(
      (await approval(first.body.job.id)).preview.diff[0].patch,
      '@@ -1,2 +1,2 @@\n-high tide\n+low tide\n \n',
    );

    const waited = client.tool('wpl7_wait_for_job', { jobId: first.body.job.id });
    await decide(first.body.job.id);
    assert.match(JSON.stringify(await waited), /"changeId":\d+/);
    assert.match((await decide(second.body.job.id)).error, /approved, and answered 412/);
    assert.equal(await site.read('note.txt'), 'low tide\n');
  });

  test('a caller has at most 50 waiting, and each expires after a day', async () => {
    const ids = [];
    for (let count = 0; count < 50; ++count) ids.push(await held('POST', cli, command(count)));
    assertRefused(await panel.api('POST', cli, { body: command('more'), token }), 429);
    await panel.platen.sql('UPDATE jobs SET created_at = created_at - 86400001');
    assertRefused(await decision(ids[0], true), 409, /expired/);
    assert.match((await panel.finished(ids[49])).error, /in time/);
  });
});

describe('the gateway', async () => {
  const gateway = (key) => panel.platen.httpClient(panel.server.mcpUrl, { token: key });
  const client = await gateway(token);
  const newPost = async (title) =>
    (await client.ability('blu-add-post', { title, content: 'Low', status: 'publish' })).message.id;
  const statusOf = async (id) => (await site.wp('post', 'get', String(id), '--field=post_status')).trim();
  const raw = (method, route, data) => ['blu-run-api-function', { method, route, data }];

  test('writes and previews at once, and holds a deletion until it is approved', async () => {
    const id = await newPost('Tides');
    assert.equal((await client.ability('blu-update-post', { id, content: 'High' })).statusCode, 200);
    assert.equal((await client.ability('blu-delete-post', { id, dry_run: true })).dry_run, true);
    const { statusCode, approval_id } = await client.ability('blu-delete-post', { id });
    const { summary, preview } = await approval(approval_id);
    assert.deepEqual([statusCode, summary, await statusOf(id)], [202, `trash post ${id} "Tides"`, 'publish']);
    assert.deepEqual(preview.diff[0], { path: 'status', from: 'publish', to: 'trash' });

    const waited = client.ability('platen-wait-for-approval', { id: approval_id });
    await decide(approval_id);
    const { change_id } = await waited;
    assert.deepEqual(
      [await statusOf(id), (await panel.ok('GET', `/api/changes/${change_id}`)).createdBy],
      ['trash', 'helper'],
    );
    assert.equal(
      (await (await gateway(await asker('second'))).ability('platen-wait-for-approval', { id: approval_id }))
        .statusCode,
      404,
    );
  });

  test('holds each way to destroy or grant, with the rest of its batch, and tells of a refusal', async () => {
    const id = await newPost('Ferries');
    const requests = [
      { method: 'POST', path: `/wp/v2/posts/${id}`, body: { title: 'Gone' } },
      { method: 'DELETE', path: `/wp/v2/posts/${id}` },
    ];
    const calls = [
      ['blu-add-user', { username: 'mole', email: 'mole@example.test', password, roles: ['administrator'] }],
      ['blu-update-user', { id: 1, password }],
      ['blu-update-user', { id: 1, email: 'mole@example.test' }],
      ['blu-update-post', { id, content: '', replace_all: true }],
      ['blu-delete-post', { id, dry_run: 'false' }],
      raw('DELETE', `/wp/v2/posts/${id}?force=true`),
      raw('POST', '/wp/v2/users/me?roles=subscriber'),
      raw('POST', '/wp/v2/settings', { email: 'mole@example.test' }),
      raw('POST', '/wp/v2/plugins', { slug: 'anything' }),
      raw('POST', '/batch/v1', { requests }),
    ];
    const changes = async () => (await panel.ok('GET', '/api/changes')).total;
    const before = await changes();
    for (const call of calls) {
      const answer = await client.ability(...call);
      assert.equal(answer.statusCode, 202, JSON.stringify([call, answer]));
      assert.ok(!JSON.stringify(await approval(answer.approval_id)).includes(password));
      await decide(answer.approval_id, false);
      const { statusCode, message } = await client.ability('platen-wait-for-approval', { id: answer.approval_id });
      assert.deepEqual([statusCode, message.startsWith('ana refused')], [403, true]);
    }
    assert.deepEqual([await changes(), await statusOf(id)], [before, 'publish']);
  });

  test('a caller who need not ask is not held, and is not offered the wait', async () => {
    const free = await gateway(panel.token);
    assert.equal((await free.ability('blu-delete-post', { id: await newPost('Old') })).statusCode, 200);
    assert.equal((await free.ability('platen-wait-for-approval', { id: 1 })).statusCode, 404);
  });
});
