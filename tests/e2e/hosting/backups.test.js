// Taking, listing, downloading and deleting backups. restore.test.js puts them back.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { run } from '../support/process.js';
import { untar } from './support/archives.js';
import { until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { Database } from './support/site-database.js';
import { accepted, bytesUnder, Disk, fileApi, mebibyte, refusal } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const [site, gone] = await Promise.all([
  panel.createSite({ slug: 'harbour', title: 'Harbour news' }),
  panel.createSite({ slug: 'gone' }),
]);
const disk = new Disk(site);
const database = new Database(site, disk);

const listed = (query) => panel.ok('GET', '/api/backups', { query });
const idsOf = ({ items }) => items.map(({ id }) => id);
const download = (id, part) => panel.api('GET', `/api/backups/${id}/download`, { query: part && { part } });
const recordOf = async (job) => (await listed()).items.find(({ jobId }) => jobId === job.id);
const take = async (body) => recordOf(await panel.job('POST', `${site.path}/backups`, { body }));

async function dumpOf(backup) {
  const answer = await download(backup.id, 'database');
  accepted(answer);
  return String(gunzipSync(answer.bytes));
}

const storedBytes = () => bytesUnder(join(panel.dataDir, 'hosting/backups'));

disk.put('wp-content/uploads/港 map.txt', 'North');
const began = Date.now();
const [first] = await Promise.all([take({ note: 'Before the "refit" 🌊' }), panel.job('DELETE', gone.path)]);
const [final] = (await listed({ siteSlug: 'gone' })).items;
disk.put('wp-content/uploads/港 map.txt', 'South');

describe('taking', () => {
  test('a backup is recorded with what it is of', async () => {
    const { id, jobId, sizeBytes, createdAt, rootPath, ...record } = first;
    const { version } = await panel.ok('GET', `${site.path}/wp/version`);
    assert.deepEqual(record, {
      ...{ siteSlug: 'harbour', serverId: 1, type: 'manual', status: 'complete', note: 'Before the "refit" 🌊' },
      ...{ wpVersion: version, phpVersion: '8.2', filesPresent: true, copies: [], deletingJobId: null },
    });
    assert.ok(id > 0 && rootPath && sizeBytes > 10 * mebibyte && createdAt >= began && createdAt <= Date.now());
    assert.equal((await panel.finished(jobId)).type, 'backup.create');
  });

  test('meanwhile the site serves and takes saves, and the backup cannot be used', async () => {
    const release = await database.holdUpDumps();
    const { job } = await panel.ok('POST', `${site.path}/backups`);
    try {
      const backup = await until('the backup is listed', () => recordOf(job));
      assert.equal(backup.status, 'creating');
      assert.equal((await site.fetch('/')).status, 200);
      accepted(await fileApi(panel, site).save('meanwhile.txt', 'saved'));
      assert.equal(disk.text('meanwhile.txt'), 'saved');
      refusal(await panel.api('POST', `${site.path}/backups`), 409, 'job_conflict');
      refusal(await download(backup.id), 409);
      refusal(await panel.api('DELETE', `/api/backups/${backup.id}`), 409);
      assert.ok(!idsOf(await panel.ok('GET', '/api/backups/ids')).includes(backup.id));
    } finally {
      await release();
      await panel.finished(job.id);
    }
    assert.equal((await recordOf(job)).status, 'complete');
  });

  // A dump goes through the tables by name, and the ballast keeps it between the two for many writes.
  for (const [engine, begin, end] of [
    ['InnoDB', 'BEGIN', 'COMMIT'],
    ['MyISAM', 'LOCK TABLES a_ledger WRITE, z_ledger WRITE', 'UNLOCK TABLES'],
  ]) {
    test(`two ${engine} tables that are being written together agree in the dump`, async () => {
      const ledgers = ['a_ledger', 'z_ledger'];
      await database.query(
        "CREATE TABLE IF NOT EXISTS ballast SELECT seq, REPEAT('x', 100) AS text FROM seq_1_to_30000",
        ...ledgers.map((name) => `CREATE OR REPLACE TABLE ${name} ENGINE=${engine} SELECT REPEAT('0', 20) AS entry`),
      );
      const writes = ledgers.map((name) => `UPDATE ${name} SET entry = CONCAT('entry-', @count)`);
      const stop = await database.keepRunning({
        first: ['SET @count = 0'],
        repeated: ['SET @count = @count + 1', begin, ...writes, end],
      });
      const backup = await take().finally(stop);

      const counts = [...(await dumpOf(backup)).matchAll(/'entry-(\d+)'/g)].map(([, count]) => Number(count));
      assert.deepEqual(counts, [counts[0], counts[0]]);
      assert.ok(counts[0] < Number(await database.value('SELECT SUBSTR(entry, 7) FROM a_ledger')), 'It kept writing.');
    });
  }
});

describe('listing', () => {
  test("the newest is first, and a site's list has its own alone", async () => {
    const { items } = await panel.ok('GET', `${site.path}/backups`);
    assert.deepEqual(items.at(-1), first);
    assert.deepEqual(items, (await listed({ siteSlug: 'harbour' })).items);
    assert.deepEqual(
      items,
      items.toSorted((a, b) => b.createdAt - a.createdAt),
    );
    refusal(await panel.api('GET', '/api/sites/nowhere/backups'), 404);
  });

  test("a deleted site's last backup stays", async () => {
    assert.deepEqual([final.type, final.status, final.siteSlug], ['final', 'complete', 'gone']);
    assert.match(JSON.stringify((await listed()).deletedSites), /^\[[^,]*"gone"/);
    assert.match(await dumpOf(final), /gone\.localhost/);
  });

  test('both lists take the same filters', async () => {
    const all = idsOf(await listed());
    const others = all.filter((id) => id !== final.id);
    for (const [query, expected] of [
      [{}, all],
      [{ siteSlug: 'gone' }, [final.id]],
      [{ siteSlug: 'nowhere' }, []],
      [{ deleted: true }, [final.id]],
      [{ deleted: false }, others],
      [{ type: 'manual' }, others],
      [{ type: 'final', siteSlug: 'harbour' }, []],
      [{ serverId: 1 }, all],
      [{ serverId: 2 }, []],
    ]) {
      for (const path of ['/api/backups', '/api/backups/ids']) {
        const list = await panel.ok('GET', path, { query });
        assert.deepEqual([idsOf(list), list.total], [expected, expected.length], `${path} ${JSON.stringify(query)}`);
      }
    }
    refusal(await panel.api('GET', '/api/backups', { query: { type: 'weekly' } }), 400);
  });

  test('a page has the total of all', async () => {
    const all = idsOf(await listed());
    const page = await listed({ limit: 1, offset: 1 });
    assert.deepEqual([idsOf(page), page.total], [[all[1]], all.length]);
  });
});

describe('downloading', () => {
  test('the tar has four members, and its checksums are right', async (t) => {
    const { bytes, headers } = await download(first.id);
    assert.match(headers['content-disposition'], /^attachment;.*harbour.*\.tar\b/);
    const folder = await untar(t, bytes);
    const member = (name) => readFileSync(join(folder, name));
    assert.deepEqual(readdirSync(folder).sort(), ['db.sql.gz', 'files.tar.gz', 'manifest.json', 'sha256sums']);
    const { code, stdout } = await run('sha256sum', ['--check', '--strict', 'sha256sums'], { cwd: folder });
    assert.equal(code, 0, stdout);
    assert.deepEqual(stdout.match(/^[^:]+(?=:)/gm).sort(), ['db.sql.gz', 'files.tar.gz', 'manifest.json']);

    const manifest = Object.values(JSON.parse(member('manifest.json')));
    for (const fact of ['harbour', site.url, first.wpVersion]) assert.ok(manifest.includes(fact), fact);
    assert.match(String(gunzipSync(member('db.sql.gz'))), /'blogname','Harbour news'/);
    const files = await untar(t, member('files.tar.gz'));
    assert.equal(readFileSync(join(files, 'wp-content/uploads/港 map.txt'), 'utf8'), 'North');
    assert.equal(readFileSync(join(files, 'wp-login.php'), 'utf8'), disk.text('wp-login.php'));
  });

  test('the files come alone as a tar.gz', async (t) => {
    const files = await untar(t, (await download(first.id, 'files')).bytes);
    assert.equal(readFileSync(join(files, 'wp-content/uploads/港 map.txt'), 'utf8'), 'North');
  });

  test('an unknown backup is 404, and an unknown part 400', async () => {
    refusal(await download(9999), 404);
    refusal(await download(first.id, 'mail'), 400);
  });
});

describe('deleting', () => {
  test('it frees what only that backup held, and the others stay whole', async () => {
    disk.put('film.bin', randomBytes(20 * mebibyte));
    const { id } = await take();
    disk.remove('film.bin');
    const before = storedBytes();
    assert.equal((await panel.api('DELETE', `/api/backups/${id}`)).status, 204);
    assert.ok(storedBytes() < before - 15 * mebibyte);
    assert.ok(!idsOf(await listed()).includes(id));
    refusal(await download(id), 404);
    refusal(await panel.api('DELETE', `/api/backups/${id}`), 404);
    assert.match(await dumpOf(first), /Harbour news/);
  });

  test('keepOffsite answers that there was no copy to keep', async () => {
    const { id } = await take();
    const { status, body } = await panel.api('DELETE', `/api/backups/${id}`, { query: { keepOffsite: true } });
    assert.deepEqual([status, body], [200, { keptOffsite: 0 }]);
    assert.ok(!idsOf(await listed()).includes(id));
  });

  test('a bulk deletion takes 1 to 5,000 ids', async () => {
    const many = Array.from({ length: 5001 }, (_, n) => n + 1);
    for (const ids of [[], many]) refusal(await panel.api('POST', '/api/backups/bulk-delete', { body: { ids } }), 400);
  });

  test('a bulk deletion spans sites, and leaves the backups that it does not name', async () => {
    const ids = idsOf(await listed()).filter((id) => id !== first.id);
    const before = storedBytes();
    const { job, count } = await panel.ok('POST', '/api/backups/bulk-delete', { body: { ids } });
    assert.deepEqual([job.type, count], ['backup.delete', ids.length]);
    assert.equal((await panel.finished(job.id)).status, 'succeeded');
    assert.deepEqual(await listed(), { items: [first], total: 1, deletedSites: [] });
    assert.ok(storedBytes() < 0.6 * before);
    assert.match(await dumpOf(first), /Harbour news/);
  });
});
