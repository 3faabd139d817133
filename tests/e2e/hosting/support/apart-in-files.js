// Tests that links and archives in a site lead to nothing of anyone else's, whoever follows them. Each attempt is
// also made on what is the site's own, where it must succeed.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { readZip, untar, writeZip } from './archives.js';
import { foreignText, ownText } from './neighbours.js';
import { accepted, fileApi, treeOf } from './site-files.js';

const unpacked = (bytes) => String(bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes);

function assertRefused({ status, bytes }, what) {
  assert.ok([400, 403, 404, 409].includes(status), `${what}: ${status} ${bytes}`);
}

/** Takes what `startNeighbours` gives. */
export function testFiles({ panel, site, neighbour, installation, disk, markers, spellings, assertUntouched }) {
  const { list, read, save, post } = fileApi(panel, site);
  const get = (action, query) => panel.api('GET', `${site.path}/files/${action}`, { query });
  const theirFolder = dirname(markers[0]);

  /** Gives the job's status, or the answer's if it started none. */
  async function outcome(answer) {
    return answer.status === 202 ? (await panel.finished(answer.body.job.id)).status : answer.status;
  }

  // links/ has a link to each marker and to its folder, in both spellings.
  const linksTo = (kind, targets) =>
    targets
      .flatMap((target) => spellings(target, 'links'))
      .map((target, index) => {
        const link = `links/${kind}-${index}`;
        disk.put(link, `-> ${target}`);
        return link;
      });
  const fileLinks = linksTo('file', markers);
  const folderLinks = linksTo('folder', markers.map(dirname));
  const linkedMarkers = [...fileLinks, ...folderLinks.map((link) => `${link}/marker.txt`)];
  disk.put('links/own', '-> ../own');
  disk.put('links/plain.txt', ownText);
  for (const path of linkedMarkers) assert.equal(disk.text(path), foreignText);

  describe('the file API', () => {
    test('takes no path that leaves the folder', async () => {
      assert.equal(await site.read('own/marker.txt'), ownText);
      for (const path of [...spellings(markers[0]), `own/../${spellings(markers[0])[1]}`, 'own/marker.txt\0']) {
        assertRefused(await read(path), path);
        assertRefused(await save(path, 'changed'), path);
      }
      assertUntouched();
    });

    test('reads and lists nothing through a link', async () => {
      assert.equal(await site.read('links/own/marker.txt'), ownText);
      assert.equal(accepted(await list('links/own')).entries[0].name, 'marker.txt');
      for (const path of linkedMarkers) assertRefused(await read(path), path);
      for (const path of folderLinks) assertRefused(await list(path), path);
      for (const path of [...fileLinks.slice(0, 2), ...folderLinks.slice(0, 2)]) {
        assertRefused(await get('download', { path }), path);
      }
    });

    test('searches, downloads, copies and packs a folder without what its links lead to', async () => {
      const { matches } = accepted(await get('search', { path: 'links', q: 'marker of', mode: 'content' }));
      assert.deepEqual([...new Set(matches.map(({ text }) => text))], [ownText]);

      accepted(await post('copy', { from: 'links', to: 'copied' }));
      await panel.job('POST', `${site.path}/files/compress`, { body: { paths: ['links'], to: 'packed.zip' } });
      const results = {
        download: unpacked((await get('download', { path: 'links' })).bytes),
        copy: JSON.stringify(disk.tree('copied')),
        zip: JSON.stringify(await readZip(disk.path('packed.zip'))),
      };
      for (const [name, text] of Object.entries(results)) {
        assert.deepEqual([text.includes(ownText), text.includes(foreignText)], [true, false], name);
      }
    });

    test('changes nothing through a link', async () => {
      await writeZip(disk.path('stray.zip'), { 'stray.txt': 'stray' });
      const changes = {
        save: (folder) => save(`${folder}/marker.txt`, 'changed'),
        create: (folder) => save(`${folder}/new.txt`, 'new'),
        upload: (folder) =>
          panel.api('PUT', `${site.path}/files/uploads/0123456789abcdef`, {
            query: { path: `${folder}/upload.txt`, offset: 0, size: 2 },
            body: Buffer.from('up'),
          }),
        mkdir: (folder) => post('mkdir', { path: `${folder}/made` }),
        chmod: (folder) => post('chmod', { path: `${folder}/marker.txt`, mode: '600' }),
        copyIn: (folder) => post('copy', { from: 'own/marker.txt', to: `${folder}/copy.txt` }),
        copyOut: (folder) => post('copy', { from: `${folder}/marker.txt`, to: `${disk.folder()}/taken.txt` }),
        extract: (folder) => post('extract', { path: 'stray.zip', to: folder }),
        moveIn: (folder) => post('move', { from: disk.folder(), to: `${folder}/moved` }),
        moveOut: (folder) => post('move', { from: `${folder}/marker.txt`, to: `${disk.folder()}/taken.txt` }),
        delete: (folder) => post('delete', { paths: [`${folder}/marker.txt`] }),
      };
      for (const [name, change] of Object.entries(changes)) {
        const own = `${disk.folder({ 'real/marker.txt': ownText, link: '-> real' })}/link`;
        assert.match(String(await outcome(await change(own))), /^(20[01]|succeeded)$/, name);
        for (const link of folderLinks.slice(0, 2)) {
          assert.match(String(await outcome(await change(link))), /^(40[0349]|failed)$/, `${name} through ${link}`);
        }
      }
      assertUntouched();
    });

    test('does not pass on to its target what is done to a link', async () => {
      const folder = disk.folder({ file: `-> ${markers[0]}`, folder: `-> ${theirFolder}` });
      await post('chmod', { path: `${folder}/file`, mode: '600' });
      await save(`${folder}/file`, 'changed');
      accepted(await post('fix-ownership', { path: folder }));
      accepted(await post('delete', { paths: [`${folder}/file`, `${folder}/folder`] }));
      assert.deepEqual(disk.tree(folder), {});
      assertUntouched();
    });

    test('undoes no change into a folder that has become a link', async () => {
      const folder = disk.folder({ 'marker.txt': 'before' });
      const { changeId } = await site.write(`${folder}/marker.txt`, foreignText);
      const undo = () => panel.api('POST', `/api/changes/${changeId}/undo`, { body: { force: true } });
      fs.renameSync(disk.path(folder), disk.path('aside'));
      disk.put(folder, `-> ${theirFolder}`);
      assertRefused(await undo(), 'undo');
      assertUntouched();

      disk.remove(folder);
      fs.renameSync(disk.path('aside'), disk.path(folder));
      accepted(await undo());
      assert.equal(disk.text(`${folder}/marker.txt`), 'before');
    });

    test('unpacks nothing outside the folder, by a name or by a link', async () => {
      async function extract(tree, existing) {
        const folder = disk.folder(existing);
        await writeZip(disk.path(`${folder}.zip`), { 'plain.txt': 'plain', ...tree });
        const status = await outcome(await post('extract', { path: `${folder}.zip`, to: folder, overwrite: true }));
        assertUntouched();
        return [status, disk.tree(folder)];
      }
      assert.deepEqual(await extract({}), ['succeeded', { 'plain.txt': 'plain' }]);
      for (const name of spellings(join(theirFolder, 'stray.txt'), 'own')) {
        assert.deepEqual(await extract({ [name]: 'stray' }), ['failed', {}]);
      }
      const [, made] = await extract({ link: `-> ${theirFolder}`, 'link/stray.txt': 'stray' });
      assert.ok(!made.link?.startsWith('-> '));
      await extract({ 'link/stray.txt': 'stray', file: 'changed' }, { link: `-> ${theirFolder}`, file: `-> ${markers[0]}` });
    });
  });

  describe('the web server', () => {
    test('follows no link', async () => {
      assert.equal(await (await site.fetch('/links/plain.txt')).text(), ownText);
      for (const path of linkedMarkers) {
        assert.ok(!(await (await site.fetch(`/${path}`)).text()).includes(foreignText), path);
      }
    });

    test("finds another site's file by no path", async () => {
      assert.equal(await (await neighbour.fetch('/theirs/marker.txt')).text(), foreignText);
      for (const up of ['..%2f', '%2e%2e%2f', '..%5c', '%252e%252e%252f']) {
        const path = `/${up}${up}pierx1/html/theirs/marker.txt`;
        assert.ok(!(await (await site.fetch(path)).text()).includes(foreignText), path);
      }
    });

    test("runs no other site's PHP through a link", async () => {
      const script = '<?php echo "ran as ", gethostname();';
      disk.put('whose.php', script);
      await neighbour.write('whose.php', script);
      disk.put('theirs.php', `-> ${spellings(join(neighbour.folder, 'whose.php'))[1]}`);
      assert.equal(await (await site.fetch('/whose.php')).text(), 'ran as pier-1');
      assert.doesNotMatch(await (await site.fetch('/theirs.php')).text(), /ran as/);
    });

    test("is not led to another site's PHP by a link in place of the socket", async (t) => {
      const socketOf = async (which) => (await installation.find('-type', 's', '-path', `${dirname(which.folder)}/*`))[0];
      const [ours, theirs] = [await socketOf(site), await socketOf(neighbour)];
      fs.renameSync(ours, `${ours}.aside`);
      t.after(() => fs.renameSync(`${ours}.aside`, ours));
      fs.symlinkSync(spellings(theirs, '../run')[1], ours);
      assert.ok(fs.statSync(ours).isSocket());
      const response = await site.fetch('/whose.php');
      assert.doesNotMatch(await response.text(), /ran as/);
      assert.ok(response.status >= 500);
    });
  });

  describe('backups', () => {
    let backup;
    test("hold a site's links as links, and nothing of another site's", async (t) => {
      await neighbour.wp('option', 'update', 'marker', foreignText);
      await site.wp('option', 'update', 'marker', ownText);
      await panel.job('POST', `${site.path}/backups`);
      [backup] = (await panel.ok('GET', `${site.path}/backups`)).items;
      const folder = await untar(t, (await panel.api('GET', `/api/backups/${backup.id}/download`)).bytes);
      for (const name of ['files.tar.gz', 'db.sql.gz']) {
        const bytes = gunzipSync(fs.readFileSync(join(folder, name)));
        assert.deepEqual([bytes.includes(ownText), bytes.includes(foreignText)], [true, false], name);
      }
    });

    test('are restored through no link, and bring links back as links', async () => {
      const links = treeOf(disk.path('links'));
      disk.remove('links');
      disk.remove('own');
      disk.put('own', `-> ${theirFolder}`);
      await panel.job('POST', `/api/backups/${backup.id}/restore`, { body: { skipPreRestoreBackup: true } });
      assert.ok(disk.stat('own').isDirectory());
      assert.equal(await (await site.fetch('/own/marker.txt')).text(), ownText);
      assert.deepEqual(treeOf(disk.path('links')), links);
      assert.equal((await site.wp('option', 'get', 'marker')).trim(), ownText);
      assert.equal((await neighbour.wp('option', 'get', 'marker')).trim(), foreignText);
      assertUntouched();
    });
  });

  test('deleting a site removes its links and read-only folders, and not what the links lead to', async () => {
    disk.chmod('links', 0o500);
    await panel.job('DELETE', site.path, { query: { finalBackup: false } });
    assert.deepEqual(installation.names('sites'), [neighbour.slug]);
    assert.equal(installation.databases().length, 1);
    assert.equal((await neighbour.fetch('/')).status, 200);
    assertUntouched();
  });
}
