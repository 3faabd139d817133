// Listing, reading, saving and arranging a site's files over REST.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { lchownSync, utimesSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { holdJob } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { accepted, Disk, fileApi, mebibyte, refusal, sha256 } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const site = await panel.createSite({ slug: 'harbour' });
const disk = new Disk(site);
const { list, read, save, post, done } = fileApi(panel, site);

const owner = disk.stat('').uid;
const visit = async (path) => (await site.fetch(`/${path}`)).text();
const ifMatch = (content) => ({ headers: { 'if-match': `"${sha256(content)}"` } });
const createOnly = { headers: { 'if-none-match': '*' } };
const stale = (answer) => refusal(answer, 412, 'precondition_failed');
const entriesOf = async (path) => Object.fromEntries(accepted(await list(path)).entries.map((e) => [e.name, e]));

describe('listing', () => {
  test('no path is the WordPress folder', async () => {
    const { path, writable, truncated, entries } = await panel.ok('GET', `${site.path}/files`);
    assert.deepEqual({ path, writable, truncated }, { path: '', writable: true, truncated: false });
    assert.deepEqual(entries.map(({ name }) => name).sort(), disk.names(''));
  });

  test('each entry is described as the disk has it', async () => {
    const dir = disk.folder({ 'a.txt': 'tide', '.hidden': '', sub: null, up: '-> sub', lost: '-> nowhere' });
    disk.chmod(`${dir}/a.txt`, 0o440);
    const { 'a.txt': file, sub, up, lost, ...others } = await entriesOf(dir);
    const { mtimeMs, uid, gid } = disk.stat(`${dir}/a.txt`);
    assert.ok(Math.abs(file.mtimeMs - mtimeMs) <= 1000);
    assert.deepEqual(file, {
      ...{ name: 'a.txt', nameOk: true, type: 'file', target: null, targetType: null, size: 4 },
      ...{ mtimeMs: file.mtimeMs, mode: '440', uid, gid, readable: true, writable: false },
    });
    assert.deepEqual([sub.type, sub.writable], ['dir', true]);
    assert.deepEqual([up.type, up.target, up.targetType], ['link', 'sub', 'dir']);
    assert.deepEqual([lost.type, lost.target, lost.targetType], ['link', 'nowhere', null]);
    assert.deepEqual(Object.keys(others), ['.hidden']);
  });

  test('a name that is not UTF-8 is marked, and the rest still listed', async () => {
    const dir = disk.folder({ 'good.txt': '' });
    writeFileSync(Buffer.concat([Buffer.from(disk.path(`${dir}/caf`)), Buffer.from([0xe9])]), '');
    assert.deepEqual(
      Object.values(await entriesOf(dir))
        .map(({ nameOk }) => nameOk)
        .sort(),
      [false, true],
    );
  });

  test('it ends at 10,000 entries, and says so', async () => {
    const dir = disk.folder();
    for (let n = 0; n < 10_000; n++) writeFileSync(disk.path(`${dir}/${n}`), '');
    const extent = ({ entries, truncated }) => [entries.length, truncated];
    assert.deepEqual(extent(accepted(await list(dir))), [10_000, false]);
    disk.put(`${dir}/one more`, '');
    assert.deepEqual(extent(accepted(await list(dir))), [10_000, true]);
    disk.remove(dir);
  });

  test('a missing folder is 404, and a file 409', async () => {
    refusal(await list('nowhere'), 404);
    refusal(await list('index.php'), 409);
  });
});

describe('paths', () => {
  test('one outer slash is tolerated', async () => {
    for (const path of ['/wp-content', 'wp-content/']) assert.equal(accepted(await list(path)).path, 'wp-content');
  });

  test('empty, dot and reserved segments are refused, and nothing is written', async () => {
    const dir = disk.folder({ sub: null });
    for (const path of ['/a', './a', 'sub/../a', '.platen-a', 'sub/.platen-a/b', 'a\0b']) {
      refusal(await save(`${dir}/${path}`, 'text'), 400);
    }
    assert.deepEqual(disk.tree(dir), { sub: null });
  });

  test('a path may have 2,048 bytes', async () => {
    const parent = [disk.folder(), ...Array(10).fill('é'.repeat(95))].join('/');
    disk.put(parent, null);
    const path = `${parent}/${'n'.repeat(2047 - Buffer.byteLength(parent))}`;
    accepted(await save(path, 'deep'));
    assert.equal(disk.text(path), 'deep');
    refusal(await save(`${path}n`, 'deeper'), 400);
  });

  test('awkward names are taken as they are', async () => {
    const dir = disk.folder();
    const names = ['-rf', 'a b+c%20&d=#?.txt', `it's "$HOME" *`, 'back\\slash', '港の地図 🌊.txt', '..dots', ' space '];
    for (const name of names) accepted(await save(`${dir}/${name}`, name));
    assert.deepEqual(disk.tree(dir), Object.fromEntries(names.map((name) => [name, name])));
    assert.deepEqual(Object.keys(await entriesOf(dir)).sort(), names.toSorted());
    await done('delete', { paths: names.map((name) => `${dir}/${name}`) });
    assert.deepEqual(disk.names(dir), []);
  });
});

describe('reading and saving', () => {
  test('a new file belongs to the site, is served, and reads back with its etag', async () => {
    const path = `${disk.folder()}/tides.txt`;
    const saved = accepted(await save(path, 'High at six'));
    assert.deepEqual([saved.path, saved.etag, saved.entry.size], [path, sha256('High at six'), 11]);
    assert.deepEqual([disk.stat(path).uid, disk.mode(path)], [owner, '644']);
    assert.equal(await visit(path), 'High at six');
    const { bytes, headers } = await read(path);
    assert.deepEqual([String(bytes), headers.etag], ['High at six', `"${saved.etag}"`]);
  });

  test('any bytes up to 8 MiB pass unchanged, and one more does not', async () => {
    const path = `${disk.folder()}/chart.bin`;
    const largest = randomBytes(8 * mebibyte);
    for (const content of [Buffer.alloc(0), largest]) {
      accepted(await save(path, content));
      assert.equal(sha256(disk.bytes(path)), sha256(content));
      assert.equal(sha256((await read(path)).bytes), sha256(content));
    }
    const tooLarge = Buffer.concat([largest, Buffer.from('!')]);
    assert.equal((await save(path, tooLarge)).status, 413);
    assert.equal(disk.stat(path).size, largest.length);
    disk.put(path, tooLarge);
    refusal(await read(path), 409);
    disk.remove(path);
  });

  test('a folder is 409 and what is missing 404', async () => {
    const dir = disk.folder({ 'sub/a': 'kept' });
    refusal(await read(dir), 409);
    refusal(await read(`${dir}/b`), 404);
    refusal(await save(`${dir}/sub`, 'text'), 409);
    refusal(await save(`${dir}/nowhere/b`, 'text'), 404);
    assert.deepEqual(disk.tree(dir), { sub: null, 'sub/a': 'kept' });
  });

  test('a save keeps the mode', async () => {
    const path = `${disk.folder({ 'run.sh': '' })}/run.sh`;
    for (const mode of ['755', '600', '666']) {
      disk.chmod(path, mode);
      assert.equal(accepted(await save(path, mode)).entry.mode, mode);
      assert.deepEqual([disk.text(path), disk.mode(path)], [mode, mode]);
    }
  });

  test('a save through a link changes its target and keeps the link', async () => {
    const dir = disk.folder({ 'real.txt': 'old', link: '-> real.txt' });
    accepted(await save(`${dir}/link`, 'new', ifMatch('old')));
    assert.deepEqual(disk.tree(dir), { 'real.txt': 'new', link: '-> real.txt' });
  });

  test("the site user's rights apply", async () => {
    const dir = disk.folder({ secret: 'hidden', 'locked/a': 'old' });
    disk.chmod(`${dir}/secret`, 0o000);
    disk.chmod(`${dir}/locked`, 0o555);
    refusal(await read(`${dir}/secret`), 403);
    refusal(await save(`${dir}/locked/b`, 'new'), 403);
    assert.equal(accepted(await list(`${dir}/locked`)).writable, false);
    disk.chmod(`${dir}/locked`, 0o755);
    assert.deepEqual(disk.names(`${dir}/locked`), ['a']);
  });

  test('If-Match and If-None-Match decide whether a save happens', async () => {
    const dir = disk.folder({ a: 'one' });
    const anyVersion = { headers: { 'if-match': '*' } };
    stale(await save(`${dir}/a`, 'lost', ifMatch('other')));
    stale(await save(`${dir}/a`, 'lost', createOnly));
    stale(await save(`${dir}/b`, 'lost', anyVersion));
    stale(await save(`${dir}/b`, 'lost', ifMatch('')));
    assert.deepEqual(disk.tree(dir), { a: 'one' });
    accepted(await save(`${dir}/a`, 'two', ifMatch('one')));
    accepted(await save(`${dir}/a`, 'three', anyVersion));
    accepted(await save(`${dir}/b`, 'new', createOnly));
    assert.deepEqual(disk.tree(dir), { a: 'three', b: 'new' });
  });

  for (const [what, tree, condition] of [
    ['saves', { a: 'first' }, ifMatch('first')],
    ['creations', {}, createOnly],
  ]) {
    test(`of racing ${what} one wins`, async () => {
      const dir = disk.folder(tree);
      const answers = await Promise.all([...'01234567'].map((n) => save(`${dir}/a`, n.repeat(100_000), condition)));
      const [winner, ...losers] = answers.toSorted((a, b) => a.status - b.status);
      losers.forEach(stale);
      assert.equal(accepted(winner).etag, sha256(disk.bytes(`${dir}/a`)));
      assert.deepEqual(disk.names(dir), ['a']);
    });
  }

  test('a reader sees the old file or the new one, never a part or none', async () => {
    const versions = ['a', 'b'].map((letter) => Buffer.alloc(2 * mebibyte, letter));
    const path = `${disk.folder({ a: versions[0] })}/a`;
    let torn = 0;
    const reader = setInterval(() => {
      const seen = disk.has(path) ? disk.bytes(path) : Buffer.alloc(0);
      if (!versions.some((version) => version.equals(seen))) torn++;
    });
    try {
      for (let n = 1; n <= 6; n++) accepted(await save(path, versions[n % 2]));
    } finally {
      clearInterval(reader);
    }
    assert.equal(torn, 0);
  });

  test('the next visitor runs the PHP that was just saved, or put back, though both are of one second', async () => {
    const path = `${disk.folder()}/page.php`;
    // PHP does not cache a file that is under two seconds old.
    const earlier = new Date(Date.now() - 10_000);
    accepted(await save(path, `<?php echo 'one';`));
    utimesSync(disk.path(path), earlier, earlier);
    const { changeId } = accepted(await save(path, `<?php echo 'two';`));
    utimesSync(disk.path(path), earlier, earlier);
    assert.equal(await visit(path), 'two');
    await panel.ok('POST', `/api/changes/${changeId}/undo`);
    assert.equal(await visit(path), 'one');
    accepted(await save(path, `<?php echo 'six';`));
    assert.equal(await visit(path), 'six');
  });

  test('lint=php refuses a syntax error with its line, and runs nothing', async () => {
    const dir = disk.folder({ 'a.php': '<?php' });
    const broken = '<?php\n$a = 1;\n$b = ;\n';
    assert.equal(refusal(await save(`${dir}/a.php`, broken, { lint: 'php' }), 422, 'syntax_error').details.line, 3);
    assert.deepEqual(disk.tree(dir), { 'a.php': '<?php' });
    const sound = `<?php enum Tide { case High; } touch('${dir}/ran'); undefined_function();`;
    accepted(await save(`${dir}/a.php`, sound, { lint: 'php' }));
    accepted(await save(`${dir}/unchecked.php`, broken));
    assert.deepEqual(disk.tree(dir), { 'a.php': sound, 'unchecked.php': broken });
  });
});

describe('arranging', () => {
  test('mkdir makes a folder under an unused name', async () => {
    const dir = disk.folder({ a: 'kept' });
    const { entry } = await done('mkdir', { path: `${dir}/sub` });
    assert.deepEqual([entry.name, entry.type, entry.mode, entry.uid], ['sub', 'dir', '755', owner]);
    for (const name of ['sub', 'a']) refusal(await post('mkdir', { path: `${dir}/${name}` }), 409);
    assert.deepEqual(disk.tree(dir), { a: 'kept', sub: null });
  });

  test('move renames files and folders, and replaces a file only if told to', async () => {
    const dir = disk.folder({ a: 'A', b: 'B', 'sub/c': 'C' });
    const paths = (from, to) => ({ from: `${dir}/${from}`, to: `${dir}/${to}` });
    assert.equal((await done('move', paths('sub', 'moved'))).entry.name, 'moved');
    await done('move', paths('a', 'moved/a'));
    refusal(await post('move', paths('b', 'moved/c')), 409);
    assert.equal(disk.text(`${dir}/moved/c`), 'C');
    await done('move', { ...paths('b', 'moved/c'), overwrite: true });
    assert.deepEqual(disk.tree(dir), { moved: null, 'moved/a': 'A', 'moved/c': 'B' });
  });

  test('a move that cannot be made loses nothing', async () => {
    const dir = disk.folder({ a: 'A', 'sub/b': 'B', empty: null });
    const before = disk.tree(dir);
    const move = (from, to) => post('move', { from: `${dir}/${from}`, to: `${dir}/${to}`, overwrite: true });
    refusal(await move('a', 'sub'), 409);
    refusal(await move('sub', 'empty'), 409);
    refusal(await move('missing', 'a'), 404);
    refusal(await move('a', 'nowhere/a'), 404);
    refusal(await move('sub', 'sub/inner'), 400);
    refusal(await move('a', 'a'), 400);
    assert.deepEqual(disk.tree(dir), before);
  });

  test('copy duplicates a folder with its modes and links, to an unused name', async () => {
    const dir = disk.folder({ 'sub/run.sh': 'A', 'sub/deep/.b': 'B', 'sub/link': '-> run.sh', c: 'C' });
    const paths = (from, to) => ({ from: `${dir}/${from}`, to: `${dir}/${to}` });
    disk.chmod(`${dir}/sub/run.sh`, 0o750);
    assert.equal((await done('copy', paths('sub', 'twin'))).entry.type, 'dir');
    assert.deepEqual(disk.tree(`${dir}/twin`), disk.tree(`${dir}/sub`));
    assert.deepEqual([disk.mode(`${dir}/twin/run.sh`), disk.stat(`${dir}/twin/deep/.b`).uid], ['750', owner]);
    await done('copy', paths('c', 'd'));
    assert.equal(disk.text(`${dir}/d`), 'C');

    const before = disk.tree(dir);
    refusal(await post('copy', paths('c', 'sub/run.sh')), 409);
    refusal(await post('copy', paths('sub', 'twin')), 409);
    refusal(await post('copy', paths('sub', 'sub/deep/again')), 400);
    assert.deepEqual(disk.tree(dir), before);
  });

  test("delete removes files, folders and links, but not a link's target", async () => {
    const dir = disk.folder({ a: 'A', 'sub/deep/b': 'B', 'kept/c': 'C', link: '-> kept' });
    const { deleted } = await done('delete', { paths: ['a', 'sub', 'link'].map((name) => `${dir}/${name}`) });
    assert.equal(deleted, 3);
    assert.deepEqual(disk.tree(dir), { kept: null, 'kept/c': 'C' });
  });

  test('delete takes 200 paths, and removes none if one is wrong', async () => {
    const dir = disk.folder(Object.fromEntries(Array.from({ length: 201 }, (_, n) => [n, ''])));
    const paths = disk.names(dir).map((name) => `${dir}/${name}`);
    refusal(await post('delete', { paths }), 400);
    refusal(await post('delete', { paths: [paths[0], `${dir}/missing`] }), 404);
    for (const itself of ['', '/']) refusal(await post('delete', { paths: [paths[0], itself] }), 400);
    assert.equal(disk.names(dir).length, 201);
    await done('delete', { paths: paths.slice(1) });
    assert.deepEqual(disk.names(dir), ['0']);
  });

  test('chmod sets three octal digits and no more', async () => {
    const path = `${disk.folder({ a: '' })}/a`;
    for (const mode of ['000', '750']) {
      assert.equal((await done('chmod', { path, mode })).entry.mode, mode);
      assert.equal(disk.mode(path).padStart(3, '0'), mode);
    }
    for (const mode of ['4755', '75', '758', 'u+x']) refusal(await post('chmod', { path, mode }), 400);
    assert.equal(disk.mode(path), '750');
  });

  test("fix-ownership gives a folder's files back to the site", async () => {
    const dir = disk.folder({ 'sub/deep/a': 'A', other: 'B' });
    const paths = ['sub', 'sub/deep', 'sub/deep/a', 'other'].map((name) => `${dir}/${name}`);
    // Only root can make a file that is not its own.
    for (const path of paths) lchownSync(disk.path(path), process.getuid(), process.getgid());
    const owners = () => paths.map((path) => disk.stat(path).uid);
    assert.deepEqual(await done('fix-ownership', { path: `${dir}/sub` }), { ok: true });
    assert.deepEqual(owners(), [owner, owner, owner, process.getuid()]);
    await done('fix-ownership', {});
    assert.deepEqual(owners(), [owner, owner, owner, owner]);
  });
});

describe('the state of the site', () => {
  test('during a job files can be read and not changed', async (t) => {
    const dir = disk.folder({ a: 'A' });
    const job = await holdJob(t, panel, site);
    for (const answer of [
      await save(`${dir}/a`, 'B'),
      await post('mkdir', { path: `${dir}/b` }),
      await post('move', { from: `${dir}/a`, to: `${dir}/b` }),
      await post('copy', { from: `${dir}/a`, to: `${dir}/b` }),
      await post('chmod', { path: `${dir}/a`, mode: '600' }),
      await post('delete', { paths: [dir] }),
    ]) {
      assert.equal(refusal(answer, 409, 'job_conflict').details.jobId, job.id);
    }
    assert.equal(String((await read(`${dir}/a`)).bytes), 'A');
    assert.deepEqual(disk.tree(dir), { a: 'A' });
    await job.release();
    accepted(await save(`${dir}/a`, 'B'));
  });

  test('a stopped site is 409', async () => {
    await panel.job('POST', `${site.path}/stop`);
    for (const answer of [await list(''), await read('index.php'), await save('new.txt', '')]) {
      assert.match(refusal(answer, 409).message, /stopped/);
    }
    assert.ok(!disk.has('new.txt'));
  });
});
