// A site whose files and database each say which edition they are, to tell a whole restore from half of one.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

import { untar } from './archives.js';
import { Database } from './site-database.js';
import { Disk } from './site-files.js';

// At both ends of any order in which files or tables are copied.
const files = ['0-edition.txt', 'wp-content/uploads/edition.txt', 'zz-edition.txt'];
const tables = ['a_edition', 'z_edition'];

export class Editions {
  #panel;
  #site;
  #disk;
  #database;

  constructor(panel, site) {
    this.#panel = panel;
    this.#site = site;
    this.#disk = new Disk(site);
    this.#database = new Database(site, this.#disk);
  }

  async write(edition) {
    for (const file of files) this.#disk.put(file, edition);
    await this.#database.query(...tables.map((name) => `CREATE OR REPLACE TABLE ${name} SELECT '${edition}' AS name`));
  }

  /** Checks that the site is served, all of it in one edition, and gives that. */
  async read() {
    const site = this.#site;
    assert.equal((await this.#panel.ok('GET', site.path)).status, 'running');
    assert.equal((await site.fetch('/')).status, 200);
    const found = await Promise.all([
      ...files.map(async (file) => (await site.fetch(`/${file}`)).text()),
      ...tables.map((name) => this.#database.value(`SELECT name FROM ${name}`)),
    ]);
    assert.equal(new Set(found).size, 1, `The editions are mixed: ${found}`);
    return found[0];
  }

  /** Checks that a backup can be read to its end, and that its files and database are of this edition. */
  async assertInBackup(t, id, edition) {
    const { status, bytes } = await this.#panel.api('GET', `/api/backups/${id}/download`);
    assert.equal(status, 200, `backup ${id}: ${bytes.subarray(0, 500)}`);
    const folder = await untar(t, bytes);
    assert.ok(gunzipSync(readFileSync(join(folder, 'db.sql.gz'))).includes(`('${edition}')`));
    const unpacked = await untar(t, readFileSync(join(folder, 'files.tar.gz')), ['--wildcards', '*zz-edition.txt']);
    assert.equal(readFileSync(join(unpacked, 'zz-edition.txt'), 'utf8'), edition);
  }
}

/** A site's backups, the newest first. The site may have been deleted. */
export async function backupsOf(panel, siteSlug) {
  return (await panel.ok('GET', '/api/backups', { query: { siteSlug } })).items;
}
