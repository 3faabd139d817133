// From nothing to a signed-in browser, as an assistant does it: the official client, and only the seven tools.
// Each test goes on from the one before.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { startBrowser } from './support/browser.js';
import { startPanel } from './support/panel.js';

const site = '/api/sites/shop';
const footer = { site: 'shop', path: 'wp-content/themes/twentytwentyfive/parts/footer.html' };

let panel, client, browser, url, backupId;

async function use(tool, args) {
  const answer = await client.tool(tool, args);
  assert.ok(!answer.isError, JSON.stringify(answer));
  return answer;
}

const post = (tool, path, body) => use(tool, { method: 'POST', path, body });

/** Follows a 202 to its end, and gives the job's result. */
async function follow({ status, body, next }) {
  assert.equal(status, 202);
  assert.match(next, /wpl7_wait_for_job/);
  let waited = { lastSeq: 0 };
  while (!waited.done) waited = await use('wpl7_wait_for_job', { jobId: body.job.id, logAfter: waited.lastSeq });
  assert.equal(waited.status, 'succeeded', JSON.stringify(waited));
  return waited.job.result;
}

async function wp(...args) {
  const { body } = await post('wpl7_api_dangerous', `${site}/wp/cli`, { args });
  assert.equal(body.exitCode, 0, body.stderr);
  return body.stdout.trim();
}

async function addToFooter(words) {
  const { text, etag } = await use('wpl7_read_site_file', footer);
  await use('wpl7_write_site_file', { ...footer, etag, content: `${text}\n<p>${words}</p>\n` });
}

/** A page of a new visitor, who has no cookies. */
async function visit(address) {
  const page = await browser.newPage();
  await page.goto(address);
  return page;
}

before(async () => {
  [panel, browser] = await Promise.all([startPanel(), startBrowser()]);
  client = await panel.mcp({ token: await panel.key({ access: 'manage' }) });
});

after(async () => {
  await browser?.close();
  await panel?.stop();
});

test('it looks up how to make a site, makes one and waits for the job', async () => {
  const { tool, schema } = await use('wpl7_api_docs', { endpoint: 'POST /api/sites' });
  assert.deepEqual(schema.body.required.toSorted(), ['adminUser', 'title']);
  ({ url } = await follow(await post(tool, '/api/sites', { slug: 'shop', title: 'Tide Shop', adminUser: 'ana' })));
  const { body } = await use('wpl7_api_get', { path: '/api/sites', select: ['slug', 'status'] });
  assert.deepEqual(body.items, [{ slug: 'shop', status: 'running' }]);
});

test('it edits a theme file', () => addToFooter('Open at low tide'));

test('it reads the help of WP-CLI, then publishes a post', async () => {
  const { body } = await use('wpl7_api_get', { path: `${site}/wp/cli/help`, query: { command: 'post create' } });
  assert.match(body.help, /--post_title/);
  await wp('post', 'create', '--post_title=Fresh mussels', '--post_status=publish');
});

test('it takes a backup', async () => {
  await follow(await post('wpl7_api_change', `${site}/backups`, { note: 'Opening day' }));
  const { body } = await use('wpl7_api_get', { path: `${site}/backups` });
  backupId = body.items.find(({ note }) => note === 'Opening day').id;
});

test('it spoils the site, and a visitor sees that', async () => {
  await addToFooter('Closed for good');
  await wp('option', 'update', 'blogname', 'Wreck');
  const page = await visit(url);
  assert.equal(await page.title(), 'Wreck');
  assert.match(await page.innerText('body'), /Closed for good/);
});

test('it restores the backup, and a visitor sees the site as it was', async () => {
  await follow(await post('wpl7_api_dangerous', `/api/backups/${backupId}/restore`));
  const page = await visit(url);
  assert.equal(await page.title(), 'Tide Shop');
  assert.match(await page.innerText('body'), /Fresh mussels.*Open at low tide/s);
  assert.doesNotMatch(await page.innerText('body'), /Closed for good/);
  await page.getByRole('link', { name: 'Fresh mussels' }).first().click();
  await page.waitForURL(`${url}/fresh-mussels/`);
  assert.equal(await page.innerText('h1'), 'Fresh mussels');
});

test('its sign-in link takes a browser to wp-admin, once', async () => {
  const { body: link } = await post('wpl7_api_change', `${site}/wp/admin-login`);
  const page = await visit(link.url);
  assert.equal(page.url(), `${url}/wp-admin/`);
  assert.match(await page.innerText('#wp-admin-bar-my-account'), /ana/);
  await page.goto(`${url}/wp-admin/options-general.php`);
  assert.equal(await page.inputValue('#blogname'), 'Tide Shop');

  const latecomer = await visit(link.url);
  await latecomer.goto(`${url}/wp-admin/`);
  assert.match(latecomer.url(), /wp-login\.php/);
});
