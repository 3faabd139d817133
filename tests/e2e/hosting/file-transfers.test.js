// Many or large files at once: uploads in pieces, downloads, searches and zips.
import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { after, describe, test } from 'node:test';

import { readZip, untar, writeZip } from './support/archives.js';
import { until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { accepted, Disk, fileApi, mebibyte, refusal, sha256, treeOf } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const site = await panel.createSite({ slug: 'harbour' });
const disk = new Disk(site);
const { list, post } = fileApi(panel, site);
const files = `${site.path}/files`;
const owner = disk.stat('').uid;

describe('uploads', () => {
  function upload(path, size, { id = randomUUID(), ...query } = {}) {
    const address = `${files}/uploads/${id}`;
    return {
      send: (offset, piece) =>
        panel.api('PUT', address, { query: { path, offset, size, ...query }, body: Buffer.from(piece) }),
      discard: () => panel.api('DELETE', address, { query: { path } }),
    };
  }

  test('the file appears whole with its last piece, which may be repeated', async () => {
    const dir = disk.folder();
    const content = randomBytes(8 * mebibyte + 1000);
    const { send } = upload(`${dir}/film.bin`, content.length);
    const first = accepted(await send(0, content.subarray(0, 8 * mebibyte)));
    assert.deepEqual([first.received, Boolean(first.written)], [8 * mebibyte, false]);
    assert.ok(!disk.has(`${dir}/film.bin`));
    assert.deepEqual(accepted(await list(dir)).entries, []);
    for (let time = 0; time < 2; time++) {
      const last = accepted(await send(8 * mebibyte, content.subarray(8 * mebibyte)));
      assert.deepEqual([last.received, Boolean(last.written)], [content.length, true]);
    }
    assert.deepEqual(disk.names(dir), ['film.bin']);
    assert.equal(sha256(disk.bytes(`${dir}/film.bin`)), sha256(content));
    assert.deepEqual([disk.stat(`${dir}/film.bin`).uid, disk.mode(`${dir}/film.bin`)], [owner, '644']);
  });

  test('a wrong offset says where to go on, also after Platen has restarted', async () => {
    const dir = disk.folder();
    const { send } = upload(`${dir}/a`, 9);
    assert.equal(refusal(await send(3, 'def'), 409).details.received, 0);
    accepted(await send(0, 'abc'));
    await panel.restart();
    for (const offset of [2, 4]) assert.equal(refusal(await send(offset, 'xyz'), 409).details.received, 3);
    accepted(await send(3, 'defghi'));
    assert.deepEqual(disk.tree(dir), { a: 'abcdefghi' });
  });

  test('of a piece that is sent several times at once, one copy is kept', async () => {
    const dir = disk.folder();
    const { send } = upload(`${dir}/a`, 9);
    accepted(await send(0, 'abc'));
    await Promise.all([1, 2, 3, 4].map(() => send(3, 'def')));
    accepted(await send(6, 'ghi'));
    assert.deepEqual(disk.tree(dir), { a: 'abcdefghi' });
  });

  test('a file is replaced only with overwrite, and only at the end', async () => {
    const dir = disk.folder({ a: 'old' });
    refusal(await upload(`${dir}/a`, 6).send(0, 'new'), 409);
    const { send } = upload(`${dir}/a`, 6, { overwrite: true });
    accepted(await send(0, 'new'));
    assert.equal(disk.text(`${dir}/a`), 'old');
    accepted(await send(3, 'est'));
    assert.deepEqual(disk.tree(dir), { a: 'newest' });
  });

  test('a file that came meanwhile is not replaced', async () => {
    const dir = disk.folder();
    const { send } = upload(`${dir}/a`, 6);
    accepted(await send(0, 'abc'));
    disk.put(`${dir}/a`, 'theirs');
    refusal(await send(3, 'def'), 409);
    assert.equal(disk.text(`${dir}/a`), 'theirs');
  });

  test('an empty file can be uploaded', async () => {
    const dir = disk.folder();
    assert.ok(accepted(await upload(`${dir}/a`, 0).send(0, '')).written);
    assert.deepEqual(disk.tree(dir), { a: '' });
  });

  test('a discarded upload leaves nothing', async () => {
    const dir = disk.folder();
    const { send, discard } = upload(`${dir}/a`, 6);
    accepted(await send(0, 'abc'));
    assert.equal((await discard()).status, 204);
    assert.deepEqual(disk.names(dir), []);
    assert.equal(refusal(await send(3, 'def'), 409).details.received, 0);
  });

  test('sizes and ids have limits', async () => {
    const dir = disk.folder();
    const path = `${dir}/a`;
    for (const [size, id] of [
      [2048 * mebibyte, 'a'.repeat(16)],
      [6, 'Z_-9'.repeat(16)],
    ]) {
      const { send, discard } = upload(path, size, { id });
      accepted(await send(0, 'abc'));
      await discard();
    }
    refusal(await upload(path, 2048 * mebibyte + 1).send(0, 'abc'), 400);
    refusal(await upload(path, 2).send(0, 'abc'), 400);
    for (const id of ['a'.repeat(15), 'a'.repeat(65), 'sixteen.letters.']) {
      refusal(await upload(path, 3, { id }).send(0, 'abc'), 400);
    }
    assert.equal((await upload(path, 9 * mebibyte).send(0, Buffer.alloc(8 * mebibyte + 1))).status, 413);
    assert.deepEqual(disk.names(dir), []);
  });
});

describe('downloads', () => {
  const download = (path) => panel.api('GET', `${files}/download`, { query: { path } });

  test('a file comes whole, however large, under its name', async () => {
    const content = randomBytes(9 * mebibyte);
    const { bytes, headers } = await download(`${disk.folder({ 'film.bin': content })}/film.bin`);
    assert.equal(sha256(bytes), sha256(content));
    assert.match(headers['content-disposition'], /^attachment;.*film\.bin/);
  });

  test('a folder comes as a tar.gz, with its links as links', async (t) => {
    const dir = disk.folder({ 'a b.txt': 'A', 'sub/.港': 'B', empty: null, link: '-> ../wp-config.php' });
    const { bytes, headers } = await download(dir);
    assert.match(headers['content-disposition'], new RegExp(`${dir}\\.tar\\.gz`));
    assert.deepEqual(treeOf(`${await untar(t, bytes)}/${dir}`), disk.tree(dir));
  });

  test('what is missing is 404', async () => {
    refusal(await download('nowhere'), 404);
  });

  test('three run at once, and one that is abandoned frees its place', async () => {
    const path = `${disk.folder({ a: Buffer.alloc(64 * mebibyte) })}/a`;
    const headers = { authorization: `Bearer ${panel.token}` };
    const begin = () => fetch(`${panel.url}${files}/download?path=${path}`, { headers });
    const running = [await begin(), await begin(), await begin()];
    assert.deepEqual(
      running.map(({ status }) => status),
      [200, 200, 200],
    );
    refusal(await download('index.php'), 429, 'rate_limited');
    for (const { body } of running) await body.cancel();
    await until('a place is free', async () => (await download('index.php')).status === 200);
    disk.remove(path);
  });
});

describe('searches', () => {
  const dir = disk.folder({
    'Tides.php': '<?php\n// High tide\necho "a.c";\n',
    'tides/notes.txt': 'abc\r\nLOW TIDE\r\nМаяк',
    'picture.png': 'tide\0\x01\x02',
  });
  const request = (query) => panel.api('GET', `${files}/search`, { query: { path: dir, ...query } });
  const search = async (query) => accepted(await request(query));
  const found = async (query) =>
    (await search(query)).matches
      .map(({ path, type, line, text }) => `${path.slice(dir.length + 1)} ${type ?? `${line} ${text}`}`)
      .sort();

  test('by name, whatever the case unless told', async () => {
    assert.deepEqual(await found({ q: 'tide' }), ['Tides.php file', 'tides dir']);
    assert.deepEqual(await found({ q: 'Tide', mode: 'name', case: true }), ['Tides.php file']);
    assert.deepEqual(await search({ q: 'nothing' }), {
      ...{ mode: 'name', path: dir, matches: [] },
      ...{ truncated: false, timedOut: false },
    });
  });

  test('by content, with line numbers, passing over binary files', async () => {
    const mode = 'content';
    assert.deepEqual(await found({ mode, q: 'tide' }), ['Tides.php 2 // High tide', 'tides/notes.txt 2 LOW TIDE']);
    assert.deepEqual(await found({ mode, q: 'TIDE', case: true }), ['tides/notes.txt 2 LOW TIDE']);
    assert.deepEqual(await found({ mode, q: 'tide', include: '*.php' }), ['Tides.php 2 // High tide']);
    assert.deepEqual(await found({ mode, q: 'маяк' }), ['tides/notes.txt 3 Маяк']);
  });

  test('the text is a pattern only with regex', async () => {
    const mode = 'content';
    assert.deepEqual(await found({ mode, q: 'a.c' }), ['Tides.php 3 echo "a.c";']);
    assert.deepEqual(await found({ mode, q: '^a.c', regex: true }), ['tides/notes.txt 1 abc']);
    assert.deepEqual(await found({ q: '\\.(png|txt)$', regex: true }), ['picture.png file', 'tides/notes.txt file']);
    refusal(await request({ mode, q: '(', regex: true }), 400);
  });

  test('with no path it covers the whole site', async () => {
    const query = { q: 'function wp_insert_post(', mode: 'content', include: '*.php' };
    const { matches } = await panel.ok('GET', `${files}/search`, { query });
    assert.deepEqual(
      matches.map(({ path }) => path),
      ['wp-includes/post.php'],
    );
  });

  test('it ends at 1,000 matches, and a long line shows the part that matched', async () => {
    const path = disk.folder({
      a: 'knot\n'.repeat(1000),
      'min.js': `${'x'.repeat(500_000)}buoy${'y'.repeat(500_000)}`,
    });
    const extent = ({ matches, truncated }) => [matches.length, truncated];
    assert.deepEqual(extent(await search({ path, q: 'knot', mode: 'content' })), [1000, false]);
    disk.put(`${path}/b`, 'knot');
    assert.deepEqual(extent(await search({ path, q: 'knot', mode: 'content' })), [1000, true]);
    const [{ text }] = (await search({ path, q: 'buoy', mode: 'content' })).matches;
    assert.ok(text.includes('buoy') && text.length < 2000, text.slice(0, 100));
  });

  test('a key may make 30 a minute', async () => {
    const token = await panel.key({ access: 'manage' });
    const again = () => panel.api('GET', `${files}/search`, { query: { path: dir, q: 'tide' }, token });
    const answers = await Promise.all(Array.from({ length: 30 }, again));
    answers.forEach(accepted);
    let answer;
    for (let more = 0; more < 30 && answer?.status !== 429; more++) answer = await again();
    refusal(answer, 429, 'rate_limited');
  });
});

describe('zips', () => {
  const tree = { 'a b.txt': 'A', sub: null, 'sub/.港': 'B'.repeat(5000), 'sub/empty': null };

  /** Why a request was refused or its job failed. */
  async function failure(action, body) {
    const answer = await post(action, body);
    if (answer.status !== 202) return answer.body.error.message;
    const job = await panel.finished(answer.body.job.id);
    assert.equal(job.status, 'failed');
    return job.error;
  }

  test('compress packs the chosen entries of a folder', async () => {
    const dir = disk.folder({ ...tree, other: 'C' });
    const body = { paths: [`${dir}/a b.txt`, `${dir}/sub`], to: `${dir}/all.zip` };
    assert.equal((await panel.job('POST', `${files}/compress`, { body })).type, 'files.compress');
    assert.deepEqual(await readZip(disk.path(body.to)), tree);
    assert.equal(disk.stat(body.to).uid, owner);
  });

  test('compress replaces a zip only if told to, and never packs it into itself', async () => {
    const dir = disk.folder({ a: 'A', 'all.zip': 'old' });
    const body = { paths: [dir], to: `${dir}/all.zip` };
    assert.match(await failure('compress', body), /exists/);
    assert.equal(disk.text(body.to), 'old');
    await panel.job('POST', `${files}/compress`, { body: { ...body, overwrite: true } });
    assert.deepEqual(await readZip(disk.path(body.to)), { [dir]: null, [`${dir}/a`]: 'A' });
  });

  test('compress takes 200 entries of one folder', async () => {
    const dir = disk.folder(Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`f${n}`, ''])));
    const paths = disk.names(dir).map((name) => `${dir}/${name}`);
    const to = `${dir}.zip`;
    refusal(await post('compress', { paths, to }), 400);
    refusal(await post('compress', { paths: [paths[0], 'index.php'], to }), 400);
    assert.match(await failure('compress', { paths: [paths[0], `${dir}/missing`], to }), /missing/);
    assert.ok(!disk.has(to));
    await panel.job('POST', `${files}/compress`, { body: { paths: paths.slice(1), to } });
    assert.equal(Object.keys(await readZip(disk.path(to))).length, 200);
  });

  test('extract unpacks beside the zip or where told, and skips links', async () => {
    const [dir, to] = [disk.folder(), disk.folder()];
    const path = `${dir}/all.zip`;
    await writeZip(disk.path(path), { ...tree, link: '-> a b.txt' });
    assert.equal((await panel.job('POST', `${files}/extract`, { body: { path, to } })).type, 'files.extract');
    assert.deepEqual(disk.tree(to), tree);
    assert.equal(disk.stat(`${to}/sub/.港`).uid, owner);
    await panel.job('POST', `${files}/extract`, { body: { path } });
    disk.remove(path);
    assert.deepEqual(disk.tree(dir), tree);
  });

  test('extract replaces files only if told to, and keeps the others', async () => {
    const to = disk.folder({ 'sub/z': 'old', 'sub/mine': 'kept' });
    const [path, before] = [`${to}.zip`, disk.tree(to)];
    await writeZip(disk.path(path), { a: 'new', 'sub/z': 'new' });
    assert.match(await failure('extract', { path, to }), /sub\/z/);
    assert.deepEqual(disk.tree(to), before);
    await panel.job('POST', `${files}/extract`, { body: { path, to, overwrite: true } });
    assert.deepEqual(disk.tree(to), { ...before, a: 'new', 'sub/z': 'new' });
  });

  test('a zip with one escaping entry, or a damaged one, unpacks nothing', async () => {
    const dir = disk.folder({ inner: null });
    const [path, to] = [`${dir}.zip`, `${dir}/inner`];
    await writeZip(disk.path(path), { a: 'A', '../b': 'B' });
    assert.match(await failure('extract', { path, to }), /\.\.\/b/);

    disk.remove(path);
    await writeZip(disk.path(path), { a: 'A', b: 'Short text' });
    disk.put(path, Buffer.from(disk.bytes(path).toString('latin1').replace('Short', 'Wrong'), 'latin1'));
    assert.match(await failure('extract', { path, to }), /damaged/);
    assert.match(await failure('extract', { path: 'index.php', to }), /zip/);
    assert.deepEqual(disk.tree(dir), { inner: null });
  });
});
