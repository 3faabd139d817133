// The journal through /api/changes: changes to files and to content, and taking them back.
import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { after, describe, test } from 'node:test';

import { startPanel } from './support/panel.js';
import { accepted, Disk, fileApi, mebibyte, refusal, sha256 } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const [site, other] = await Promise.all(['harbour', 'other'].map((slug) => panel.createSite({ slug })));
const disk = new Disk(site);
const files = fileApi(panel, site);

const save = async (path, content, options) => accepted(await files.save(path, content, options)).changeId;
const move = async (from, to, more) => (await files.done('move', { from, to, ...more })).changeId;
const remove = async (...paths) => (await files.done('delete', { paths })).changeId;
const tryUndo = (id, body) => panel.api('POST', `/api/changes/${id}/undo`, { body });
const undo = async (id, body) => accepted(await tryUndo(id, body)).changeId;
const changeOf = (id) => panel.ok('GET', `/api/changes/${id}`);
const listed = (query) => panel.ok('GET', '/api/changes', { query });
const idsOf = async (query) => (await listed(query)).items.map(({ id }) => id);

describe('undoing a change to files', () => {
  const tree = {
    ...{ a: '\ufeffA\r\n', b: 'B', 'sub/run.sh': 'C', 'sub/deep/.港': 'D', 'sub/empty': null },
    ...{ 'sub/link': '-> run.sh', link: '-> a' },
  };
  const changes = {
    'a save': (at) => save(at('a'), 'new'),
    'a save through a link': (at) => save(at('link'), 'new'),
    'a new file': (at) => save(at('c'), 'new'),
    'a move': (at) => move(at('a'), at('sub/a')),
    'a move over a file': (at) => move(at('a'), at('sub/run.sh'), { overwrite: true }),
    'a move of a folder': (at) => move(at('sub'), at('moved')),
    'a deletion of files, a link and a folder': (at) => remove(at('a'), at('link'), at('sub')),
    'a deletion of a folder and something in it': (at) => remove(at('sub'), at('sub/run.sh')),
  };
  for (const [name, change] of Object.entries(changes)) {
    test(`${name} is undone, and so is the undo`, async () => {
      const dir = disk.folder(tree);
      disk.chmod(`${dir}/sub/run.sh`, 0o750);
      disk.chmod(`${dir}/a`, 0o600);
      const state = () =>
        Object.entries(disk.tree(dir))
          .map(([path, content]) => [path, content, disk.mode(`${dir}/${path}`), disk.stat(`${dir}/${path}`).uid])
          .sort();
      const before = state();
      const id = await change((path) => `${dir}/${path}`);
      const changed = state();
      assert.notDeepEqual(changed, before);

      const undoId = await undo(id);
      assert.deepEqual(state(), before);
      assert.equal((await changeOf(id)).undoneBy, undoId);
      await undo(undoId);
      assert.deepEqual(state(), changed);
    });
  }

  test('saves are undone one by one, newest first', async () => {
    const path = `${disk.folder({ a: '0' })}/a`;
    const ids = [await save(path, '1'), await save(path, '2'), await save(path, '3')];
    for (const version of [2, 1, 0]) {
      await undo(ids[version]);
      assert.equal(disk.text(path), String(version));
    }
  });

  test('a large binary file comes back, after a deletion or an upload over it', async () => {
    const content = randomBytes(12 * mebibyte);
    const path = `${disk.folder({ 'film.bin': content })}/film.bin`;
    await undo(await remove(path));
    assert.equal(sha256(disk.bytes(path)), sha256(content));
    const query = { path, offset: 0, size: 3, overwrite: true };
    const address = `${site.path}/files/uploads/${randomUUID()}`;
    await undo((await panel.ok('PUT', address, { query, body: Buffer.from('new') })).changeId);
    assert.equal(sha256(disk.bytes(path)), sha256(content));
  });

  test('a plugin that broke the site is undone, also after Platen has restarted', async () => {
    disk.put('wp-content/mu-plugins', null);
    const id = await save('wp-content/mu-plugins/broken.php', '<?php undefined_function();');
    assert.equal((await site.fetch('/')).status, 500);
    await panel.restart();
    await undo(id);
    assert.equal((await site.fetch('/')).status, 200);
  });

  test('a change is undone once, however many ask', async () => {
    const dir = disk.folder({ a: 'old' });
    const id = await save(`${dir}/a`, 'new');
    const answers = await Promise.all([1, 2, 3].map(() => tryUndo(id)));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 409, 409]);
    assert.deepEqual(disk.tree(dir), { a: 'old' });
  });

  test('`platen changes` lists it and `platen undo` takes it back', async () => {
    const path = `${disk.folder({ a: 'old' })}/a`;
    const id = await save(path, 'new');
    const { stdout } = await panel.platen.cli(['changes', '--site', site.slug]);
    assert.match(stdout, new RegExp(`^${id} .* harbour .*${path}`, 'm'));
    const { code, stderr } = await panel.platen.cli(['undo', String(id)]);
    assert.deepEqual([code, disk.text(path)], [0, 'old'], stderr);
  });
});

describe('when files have changed since', () => {
  const conflicts = {
    'a saved file was edited': [(at) => save(at('a'), 'new'), (at) => disk.put(at('a'), 'odd')],
    'a saved file was deleted': [(at) => save(at('a'), 'new'), (at) => disk.remove(at('a'))],
    'a new file was edited': [(at) => save(at('c'), 'new'), (at) => disk.put(at('c'), 'odd')],
    "a moved file's old name is in use": [(at) => move(at('a'), at('c')), (at) => disk.put(at('a'), 'odd')],
    "one deleted file's name is in use": [(at) => remove(at('sub'), at('a')), (at) => disk.put(at('a'), 'odd')],
    "a deleted folder's name is in use": [(at) => remove(at('sub')), (at) => disk.put(at('sub/c'), 'odd')],
  };
  for (const [name, [change, interfere]] of Object.entries(conflicts)) {
    test(`${name}: the undo needs force, and undoing that brings the later work back`, async () => {
      const dir = disk.folder({ a: 'old', 'sub/b': 'old' });
      const at = (path) => `${dir}/${path}`;
      const before = disk.tree(dir);
      const id = await change(at);
      interfere(at);
      const later = disk.tree(dir);

      assert.match(JSON.stringify(refusal(await tryUndo(id), 409)), /force/);
      assert.deepEqual(disk.tree(dir), later);
      const forced = await undo(id, { force: true });
      assert.deepEqual(disk.tree(dir), before);
      await undo(forced);
      assert.deepEqual(disk.tree(dir), later);
    });
  }

  test('a deleted file whose folder has gone too comes back with a folder', async () => {
    const dir = disk.folder({ 'sub/a': 'old' });
    const id = await remove(`${dir}/sub/a`);
    disk.remove(`${dir}/sub`);
    await undo(id, { force: true });
    assert.deepEqual(disk.tree(dir), { sub: null, 'sub/a': 'old' });
  });
});

describe('changes to content', () => {
  const titleOf = async () => (await (await site.fetch('/wp-json/wp/v2/posts/1')).json()).title.rendered;

  async function retitle(title) {
    const gateway = await panel.platen.httpClient(panel.server.mcpUrl, { token: panel.token });
    const answer = await gateway.ability('blu-update-post', { id: 1, title }, { site: site.slug });
    assert.equal(answer.status, 'success', JSON.stringify(answer));
    return answer.change_id;
  }

  test('one made through the gateway is listed with its diff, undone and made again', async () => {
    const id = await retitle('Tide tables');
    assert.equal((await idsOf({ siteSlug: site.slug }))[0], id);
    assert.deepEqual((await changeOf(id)).diff, [{ path: 'title', from: 'Hello world!', to: 'Tide tables' }]);
    const undoId = await undo(id);
    assert.equal(await titleOf(), 'Hello world!');
    await undo(undoId);
    assert.equal(await titleOf(), 'Tide tables');
  });

  test("a person's later edit is kept unless the undo is forced", async () => {
    const before = await titleOf();
    const id = await retitle('By an assistant');
    await site.wp('post', 'update', '1', '--post_title=By a person');
    refusal(await tryUndo(id), 409);
    assert.equal(await titleOf(), 'By a person');
    await undo(id, { force: true });
    assert.equal(await titleOf(), before);
  });
});

describe('the list', () => {
  test('a save has its diff when read alone, and none in the list', async () => {
    const path = `${disk.folder({ a: 'rope\nknot\nsail\n' })}/a`;
    const id = await save(path, 'rope\nhitch\nsail\n');
    const { diff, ...change } = await changeOf(id);
    assert.match(JSON.stringify(diff), /-knot\\n\+hitch/);
    assert.deepEqual((await listed({ limit: 1 })).items, [change]);
    assert.equal(change.siteSlug, 'harbour');
    assert.ok(change.summary.includes(path));
  });

  test('a save that is refused is not in it', async () => {
    const { total } = await listed();
    const path = `${disk.folder({ 'a.php': '' })}/a.php`;
    assert.equal((await files.save(path, '<?php (', { lint: 'php' })).status, 422);
    assert.equal((await files.save(path, 'new', { headers: { 'if-none-match': '*' } })).status, 412);
    assert.equal((await listed()).total, total);
  });

  test('it is filtered by site, key and time, and paged', async () => {
    const { key, token } = await panel.ok('POST', '/api/api-keys', { body: { name: 'writer', access: 'manage' } });
    const mine = await save(`${disk.folder()}/a`, 'new', { token });
    const elsewhere = accepted(await fileApi(panel, other).save('a.txt', 'new')).changeId;
    const [{ createdAt }] = (await listed({ keyId: key.id })).items;

    assert.deepEqual(await idsOf({ keyId: key.id }), [mine]);
    assert.deepEqual(await idsOf({ siteSlug: other.slug }), [elsewhere]);
    assert.deepEqual(await idsOf({ siteSlug: other.slug, keyId: key.id }), []);
    assert.deepEqual(await idsOf({ since: createdAt }), [elsewhere, mine]);
    assert.deepEqual(await idsOf({ since: Date.now() + 60_000 }), []);
    const page = await listed({ limit: 1, offset: 1 });
    assert.deepEqual([page.items.map(({ id }) => id), page.total], [[mine], (await idsOf({ limit: 200 })).length]);
  });

  test('an unknown change is 404', async () => {
    refusal(await panel.api('GET', '/api/changes/9999'), 404);
    refusal(await tryUndo(9999), 404);
  });
});
