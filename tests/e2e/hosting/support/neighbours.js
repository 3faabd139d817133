// Two sites of one Platen, and marker files in all that the first must not reach.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { after } from 'node:test';

import { Installation } from './installation.js';
import { startPanel } from './panel.js';
import { Disk } from './site-files.js';

export const ownText = 'marker of this site';
export const foreignText = 'marker of someone else';

/** Starts the Platen, which stops when the file's tests end. `user` is that of `startPanel`. */
export async function startNeighbours({ user }) {
  // A site has a /tmp of its own, which would hide a data folder in /tmp even if nothing else did.
  process.env.TMPDIR = '/var/tmp';
  const panel = await startPanel({ user, env: { MARKER_OF_PLATEN: foreignText } });
  after(() => panel.stop());
  // In a database's name the dash may become "_", which in a grant stands for any character.
  const [site, neighbour] = await Promise.all(['pier-1', 'pierx1'].map((slug) => panel.createSite({ slug })));
  const installation = new Installation(panel.dataDir);
  const disk = new Disk(site);
  disk.put('own/marker.txt', ownText);

  const folders = [
    join(neighbour.folder, 'theirs'),
    ...['etc', 'tmp'].map((name) => join(dirname(neighbour.folder), name)),
    panel.dataDir,
    ...['.', 'backups', 'logs', 'caddy/etc', 'mariadb/data', 'mail/etc'].map((name) => installation.path(name)),
  ];
  new Disk(neighbour).put('theirs', null);
  await panel.job('POST', `${neighbour.path}/backups`);
  // No mail is sent. With a provider there is a mail service, and a password for it.
  const smtp = { host: '127.0.0.1', port: panel.port, user: 'a', password: 'b', from: 'a@example.test', tls: 'none' };
  const { jobs } = await panel.ok('PUT', '/api/settings', { body: { smtp } });
  await Promise.all(jobs.map(({ id }) => panel.finished(id)));
  const markers = folders.map((folder) => join(folder, 'marker.txt'));
  for (const marker of markers) {
    fs.writeFileSync(marker, foreignText);
    // So that no marker is kept safe by its own mode.
    fs.chmodSync(marker, 0o666);
  }

  return {
    panel,
    site,
    neighbour,
    installation,
    disk,
    markers,

    /** The ways to write a path of the machine from a folder of the site: whole, and by going up. */
    spellings: (path, from = '') => [path, relative(disk.path(from), path)],

    /** Checks that every marker is as it was planted, and that the neighbour's has nothing beside it. */
    assertUntouched() {
      for (const marker of markers) {
        const { mode, uid } = fs.statSync(marker);
        const found = [fs.readFileSync(marker, 'utf8'), mode & 0o777, uid];
        assert.deepEqual(found, [foreignText, 0o666, process.getuid()], marker);
      }
      assert.deepEqual(fs.readdirSync(folders[0]), ['marker.txt']);
      assert.deepEqual(folders.filter((folder) => fs.existsSync(join(folder, 'stray.txt'))), []);
    },
  };
}
