// Putting a backup back.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { startPanel } from './support/panel.js';
import { Database } from './support/site-database.js';
import { accepted, Disk, refusal } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const site = await panel.createSite({ slug: 'harbour', title: 'Old title' });
const disk = new Disk(site);
const database = new Database(site, disk);

const backups = async (type) => (await panel.ok('GET', '/api/backups', { query: { type } })).items;
const request = (id, body) => panel.api('POST', `/api/backups/${id}/restore`, { body });
const restore = (id, body) =>
  panel.job('POST', `/api/backups/${id}/restore`, { body: { skipPreRestoreBackup: true, ...body } });

const addUser = (login) => `INSERT INTO wp_users (user_login, user_registered) VALUES ('${login}', UTC_TIMESTAMP())`;
const addComment = `INSERT INTO wp_comments (comment_post_ID, comment_content, comment_date, comment_date_gmt)
  VALUES (1, 'Ahoy', UTC_TIMESTAMP(), UTC_TIMESTAMP())`;
const addOrder = `INSERT INTO wp_posts (post_type, post_status, post_date, post_date_gmt)
  VALUES ('shop_order', 'wc-processing', UTC_TIMESTAMP(), UTC_TIMESTAMP())`;

/** Changes the title, which is in the database, and a file. */
async function setState(word) {
  disk.put('state.txt', `${word} file`);
  await database.query(`UPDATE wp_options SET option_value = '${word} title' WHERE option_name = 'blogname'`);
}

/** The title and the file, as a visitor gets them. */
async function state(of = site) {
  const [home, file] = await Promise.all(['/', '/state.txt'].map(async (path) => (await of.fetch(path)).text()));
  return [/<title>(\w+ title)/.exec(home)?.[1], file];
}

const oddities = () =>
  database.query('SELECT HEX(bytes), text, HEX(latin), missing, stamp, (SELECT COUNT(*) FROM odd_view) FROM odd');

await setState('Old');
const dir = disk.folder({
  ...{ '.hidden': 'A', '港 "map".txt': 'B', empty: null, link: '-> .hidden', lost: '-> nowhere' },
  'page.php': "<?php echo 'old';",
});
disk.chmod(`${dir}/.hidden`, 0o600);
await database.query(
  'CREATE TABLE odd (bytes BLOB, text TEXT CHARSET utf8mb4, latin TEXT CHARSET latin1, missing INT, stamp DATETIME)',
  "INSERT INTO odd VALUES (0x00ff0d0a5c27, '潮 🌊 \\\\ '';\n-- x', 0xe9, NULL, '0000-00-00 00:00:00')",
  'CREATE VIEW odd_view AS SELECT * FROM odd',
  'CREATE TRIGGER odd_trigger BEFORE INSERT ON odd FOR EACH ROW SET NEW.missing = 7',
  // These are in the backup, however soon it follows, so they are not newer than it.
  ...[addUser('early'), addComment, addOrder],
);
const original = { tree: disk.tree(dir), rows: await oddities() };
await panel.job('POST', `${site.path}/backups`);
const [{ id }] = await backups('manual');

async function assertOriginal() {
  assert.deepEqual(await state(), ['Old title', 'Old file']);
  assert.deepEqual({ tree: disk.tree(dir), rows: await oddities() }, original);
  assert.deepEqual([disk.mode(`${dir}/.hidden`), disk.stat(`${dir}/.hidden`).uid], ['600', disk.stat('').uid]);
}

test('files and database come back exactly, and what was added goes', async () => {
  await setState('New');
  disk.remove(dir);
  disk.put(`${dir}/added.txt`, 'Added');
  disk.put(`${dir}/page.php`, "<?php echo 'new';");
  assert.equal(await (await site.fetch(`/${dir}/page.php`)).text(), 'new');
  await database.query('DROP VIEW odd_view', 'DROP TABLE odd', 'CREATE TABLE added (id INT)');

  const release = await database.holdUpDumps();
  const { job } = accepted(await request(id));
  const deletion = await panel.api('DELETE', `/api/backups/${id}`).finally(release);
  const { type, status, error } = await panel.finished(job.id);
  assert.deepEqual([type, status, error], ['backup.restore', 'succeeded', null]);
  refusal(deletion, 409);

  await assertOriginal();
  assert.equal(await (await site.fetch(`/${dir}/page.php`)).text(), 'old');
  assert.deepEqual(await database.query("SHOW TABLES LIKE 'added'"), []);
  assert.equal(await database.value('SHOW TRIGGERS'), 'odd_trigger');
});

test('the backup that a restore takes first brings back what it replaced', async () => {
  const [before, ...others] = await backups('pre_restore');
  assert.deepEqual([before.status, others], ['complete', []]);
  await restore(before.id);
  assert.deepEqual(await state(), ['New title', 'New file']);
  assert.equal(disk.text(`${dir}/added.txt`), 'Added');
  assert.deepEqual(await backups('pre_restore'), [before]);
});

test('the files alone leave the database, with its newer users', async () => {
  await setState('New');
  await database.query(addUser('late'));
  await restore(id, { part: 'files' });
  assert.deepEqual(await state(), ['New title', 'Old file']);
  assert.equal(await database.value("SELECT COUNT(*) FROM wp_users WHERE user_login = 'late'"), '1');
});

test('a database with newer orders, users or comments is not replaced', async () => {
  await setState('New');
  await database.query(addComment, addComment, addOrder, addOrder, addOrder);
  for (const body of [{}, { part: 'database' }]) {
    const { message, details } = refusal(await request(id, body), 409);
    assert.deepEqual(details, { orders: 3, users: 1, comments: 2 });
    assert.match(message, /discardNewer/);
  }
  assert.deepEqual(await state(), ['New title', 'New file']);
});

test("orders in WooCommerce's own table count too", async () => {
  await database.query(
    "UPDATE wp_posts SET post_type = 'shop_order_placehold' WHERE post_type = 'shop_order'",
    'CREATE TABLE wp_wc_orders (id BIGINT PRIMARY KEY, status TEXT, type TEXT, date_created_gmt DATETIME)',
    "INSERT INTO wp_wc_orders VALUES (900, 'wc-processing', 'shop_order', UTC_TIMESTAMP())",
  );
  assert.equal(refusal(await request(id), 409).details.orders, 1);
});

test('discardNewer replaces the database, and the database alone leaves the files', async () => {
  await setState('New');
  await restore(id, { part: 'database', discardNewer: true });
  assert.deepEqual(await state(), ['Old title', 'New file']);
  assert.deepEqual(await database.query('SELECT user_login FROM wp_users WHERE ID > 1'), [['early']]);
});

test('a site that has lost its tables and its files can be restored', async () => {
  await database.query('DROP TABLE wp_options, wp_users, wp_comments, wp_posts');
  for (const name of disk.names('')) disk.remove(name);
  await restore(id);
  await assertOriginal();
});

test('an unknown backup is 404, and an unknown part 400', async () => {
  refusal(await request(9999), 404);
  refusal(await request(id, { part: 'mail' }), 400);
});

test('a backup outlives its site, and goes into a new one of that slug', async () => {
  await panel.job('DELETE', site.path, { query: { finalBackup: false } });
  assert.match(refusal(await request(id), 409).message, /harbour/);

  const again = await panel.createSite({
    slug: 'harbour',
    adminUser: 'newcomer',
    domainMode: 'custom',
    domains: ['quay.test'],
  });
  await restore(id, { discardNewer: true });
  assert.deepEqual(await state(again), ['Old title', 'Old file']);
  assert.deepEqual(disk.tree(dir), original.tree);
  assert.equal(disk.stat(`${dir}/.hidden`).uid, disk.stat('').uid);

  // The gateway signs in with a password that the restored database never held.
  const gateway = await panel.platen.httpClient(panel.server.mcpUrl, { token: panel.token });
  const page = await gateway.ability('blu-get-page', { id: 2 });
  assert.equal(page.status, 'success', JSON.stringify(page));
  assert.ok(JSON.stringify(page.message.content).includes(`${again.url}/wp-admin/`), 'Links have the new address.');
  assert.equal((await panel.ok('GET', again.path)).adminUser, site.adminUser);
});
