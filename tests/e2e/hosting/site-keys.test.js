// A key that is held to one site: the other site exists nowhere for it.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { absent, endpoints, pathOf, pathTools } from './support/endpoints.js';
import { holdJob } from './support/held-job.js';
import { startPanel } from './support/panel.js';

const panelWide = [
  'POST /api/sites',
  'POST /api/sites/connect',
  'POST /api/sites/import',
  'POST /api/sites/:slug/clone',
  'PUT /api/uploads/:id',
  'GET /api/backups/overview',
  ...endpoints
    .filter(
      ({ path, method, needsSession }) =>
        (!needsSession && /^\/api\/(mcp|users)/.test(path)) ||
        /^\/api\/(settings|api-keys|schedules|backup-destinations|monitor\/servers)/.test(path) ||
        /^\/api\/(servers|dns|system|mail\/(?!messages|stats))/.test(path) ||
        (method !== 'GET' && /^\/api\/(plugins|recipes|catalog)/.test(path)),
    )
    .map(({ name }) => name),
];

let panel, own, other, token, client, ownIds, otherIds;

const get = (path, query) => panel.ok('GET', path, { query, token });

/** Gives a site a job, a backup and a change, and gives their ids as `pathOf` takes them. */
async function furnish(site) {
  const job = await panel.job('POST', `${site.path}/backups`, { body: { note: `Of ${site.slug}` } });
  await site.write('note.txt', site.slug);
  const newest = async (list) => (await panel.ok('GET', list, { query: { siteSlug: site.slug } })).items[0].id;
  return {
    slug: site.slug,
    jobs: job.id,
    backups: await newest('/api/backups'),
    changes: await newest('/api/changes'),
  };
}

before(async () => {
  panel = await startPanel();
  [own, other] = await Promise.all(['bakery', 'harbour'].map((slug) => panel.createSite({ slug, title: slug })));
  [ownIds, otherIds] = await Promise.all([own, other].map(furnish));
  token = await panel.key({ access: 'full', sites: [own.slug] });
  client = await panel.mcp({ token });
});

after(() => panel?.stop());

test('every endpoint answers for the other site’s things just as for things that do not exist', async () => {
  const aimed = endpoints.filter(
    (endpoint) => pathOf(endpoint, otherIds) !== pathOf(endpoint) && !panelWide.includes(endpoint.name),
  );
  assert.equal(aimed.length, 78);
  const anonymous = (answer) =>
    JSON.stringify(answer).replace(new RegExp(`${other.slug}|${absent.slug}|\\d+`, 'g'), '?');
  for (const endpoint of aimed) {
    const { name, method, tool } = endpoint;
    const body = name.endsWith('/fetch') ? { destinationId: 1 } : undefined;
    const ways = [
      async (path) => {
        const answer = await panel.api(method, path, { token, body });
        return { status: answer.status, body: answer.body };
      },
    ];
    if (tool in pathTools)
      ways.push((path) => client.tool(pathTools[tool], { path, ...(tool !== 'get' && { method, body }) }));
    for (const ask of ways) {
      const answer = await ask(pathOf(endpoint, otherIds));
      assert.equal(answer.status, 404, name);
      assert.equal(anonymous(answer), anonymous(await ask(pathOf(endpoint))), name);
    }
  }
  assert.equal((await other.fetch('/')).status, 200);
  assert.equal(await other.read('note.txt'), other.slug);
});

test('its own site, job, backup and change are there', async () => {
  for (const path of ['sites/:slug', 'jobs/:id', 'changes/:id']) await get(pathOf({ path: `/api/${path}` }, ownIds));
  assert.equal((await get(`${own.path}/backups`)).items[0].id, ownIds.backups);
});

test('the wait and the file tools find nothing of the other site', async () => {
  const calls = {
    wpl7_wait_for_job: { jobId: otherIds.jobs },
    wpl7_read_site_file: { site: other.slug, path: 'note.txt' },
    wpl7_write_site_file: { site: other.slug, path: 'new.txt', content: 'x', createOnly: true },
  };
  for (const [name, args] of Object.entries(calls)) assert.equal((await client.tool(name, args)).status, 404, name);
  assert.equal((await other.fetch('/new.txt')).status, 404);
});

test('no answer names the other site', async () => {
  for (const endpoint of endpoints.filter(({ method, path }) => method === 'GET' && !path.includes(':'))) {
    const { bytes } = await panel.api('GET', endpoint.path, { token });
    assert.ok(!String(bytes).includes(other.slug), endpoint.name);
  }
  assert.ok(!JSON.stringify([client.getInstructions(), await client.tool('wpl7_api_docs', {})]).includes(other.slug));
});

for (const list of ['/api/jobs', '/api/backups', '/api/backups/ids', '/api/changes']) {
  test(`${list} lists and counts its own site alone`, async () => {
    const seen = await get(list);
    assert.ok(seen.total > 0);
    assert.deepEqual(seen, await panel.ok('GET', list, { query: { siteSlug: own.slug } }));
    const filtered = (siteSlug) => panel.api('GET', list, { query: { siteSlug }, token });
    const [ofOther, ofAbsent] = [await filtered(other.slug), await filtered(absent.slug)];
    assert.equal(ofOther.status, ofAbsent.status);
    assert.equal(String(ofOther.bytes).replace(other.slug, absent.slug), String(ofAbsent.bytes));
  });
}

test('the sites and the servers count one site', async () => {
  const { items, total } = await get('/api/sites');
  assert.deepEqual([items.map(({ slug }) => slug), total], [[own.slug], 1]);
  for (const { sitesCount = 1 } of (await get('/api/meta')).servers) assert.equal(sitesCount, 1);
});

test('a search of jobs finds nothing of the other site, not even in its counts', async (t) => {
  await holdJob(t, panel, other, { first: ': lighthouse' });
  for (const q of [other.slug, 'lighthouse']) {
    assert.ok((await panel.ok('GET', '/api/jobs', { query: { q } })).total > 0, q);
    const { total, counts } = await get('/api/jobs', { q });
    assert.deepEqual([total, Object.values(counts).filter(Boolean)], [0, []], q);
  }
});

test('what concerns the whole panel is refused, though the key is Full', async () => {
  for (const endpoint of endpoints.filter(({ name }) => panelWide.includes(name))) {
    const { status } = await panel.api(endpoint.method, pathOf(endpoint), { token });
    assert.equal(status, 403, endpoint.name);
  }
});

test('reconciling all sites reconciles its own', async () => {
  const { jobs } = await panel.ok('POST', '/api/sites/reconcile-all', { body: {}, token });
  await Promise.all(jobs.map(({ id }) => panel.finished(id)));
  const { items } = await panel.ok('GET', '/api/jobs', { query: { type: 'site.reconcile' } });
  assert.deepEqual(
    items.map(({ siteSlug }) => siteSlug),
    [own.slug],
  );
});

test('a bulk delete cannot take the other site’s backup', async () => {
  const { status } = await panel.api('POST', '/api/backups/bulk-delete', { body: { ids: [otherIds.backups] }, token });
  assert.equal(status, 404);
  const [backup] = (await panel.ok('GET', `${other.path}/backups`)).items;
  assert.deepEqual([backup.id, backup.status, backup.deletingJobId], [otherIds.backups, 'complete', null]);
});

test('platen stdio and platen api are held by --site in the same way', async () => {
  const stdio = await panel.platen.stdioClient({ args: ['--panel', '--site', own.slug] });
  const { content } = await stdio.callTool({ name: 'wpl7_api_get', arguments: { path: '/api/sites' } });
  const { stdout } = await panel.platen.cli(['api', 'GET', '/api/sites', '--site', own.slug]);
  for (const { items } of [JSON.parse(content[0].text).body, JSON.parse(stdout)]) {
    assert.deepEqual(
      items.map(({ slug }) => slug),
      [own.slug],
    );
  }
});

test('once the other site is deleted, its backups and jobs still do not show', async () => {
  const before = [await get('/api/backups'), await get('/api/jobs')];
  await panel.job('DELETE', other.path, { query: { finalBackup: false } });
  assert.ok(JSON.stringify((await panel.ok('GET', '/api/backups')).deletedSites).includes(other.slug));
  assert.deepEqual([await get('/api/backups'), await get('/api/jobs')], before);
  assert.equal((await get('/api/backups', { deleted: true })).total, 0);
});

test('a new site that takes the slug of the key’s site is not the key’s', async () => {
  await panel.job('DELETE', own.path, { query: { finalBackup: false } });
  await panel.createSite({ slug: own.slug });
  assert.equal((await panel.api('GET', own.path, { token })).status, 404);
  assert.deepEqual((await get('/api/sites')).items, []);
  const { status } = await panel.api('POST', `/api/backups/${ownIds.backups}/restore`, { body: {}, token });
  assert.ok([404, 409].includes(status), `${status}`);
});
