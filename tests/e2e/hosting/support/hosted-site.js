// A site that Platen hosts, as a visitor and the panel's client see it.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { visit } from '../../support/visit.js';

export class HostedSite {
  slug;
  /** @type {string} Such as `http://shop.localhost:41234`. */
  url;
  adminUser;
  adminPassword;
  /** @type {string} Such as `/api/sites/shop`. */
  path;
  /** @type {string} The WordPress folder on disk. */
  folder;

  #panel;

  constructor(panel, { slug, url, adminUser, adminPassword }) {
    Object.assign(this, { slug, url, adminUser, adminPassword });
    this.#panel = panel;
    this.path = `/api/sites/${slug}`;
    this.folder = join(panel.dataDir, 'hosting/sites', slug, 'html');
  }

  /** Requests a path of the site, or a whole address on its port. See `visit`. */
  fetch(path, init) {
    return visit(path.startsWith('/') ? this.url + path : path, init);
  }

  /** Runs WP-CLI, which must succeed, and gives its standard output as it is. */
  async wp(...args) {
    const answer = await this.#panel.ok('POST', `${this.path}/wp/cli`, { body: { args, checkpoint: false } });
    assert.equal(answer.exitCode, 0, `wp ${args.join(' ')}:\n${answer.stderr}${answer.stdout}`);
    return answer.stdout;
  }

  /**
   * Runs a shell line, whose output is its job's log. A failure is not thrown.
   *
   * @returns {Promise<{status: 'succeeded' | 'failed', exitCode?: number, output: string}>}
   */
  async shell(command) {
    const { job } = await this.#panel.ok('POST', `${this.path}/shell`, { body: { command, checkpoint: false } });
    const { status, result, logs } = await this.#panel.finished(job.id);
    return { status, exitCode: result?.exitCode, output: logs.map(({ message }) => message).join('\n') };
  }

  /** Saves a string or a Buffer through the file API, and gives the answer. */
  write(path, content) {
    return this.#panel.ok('PUT', `${this.path}/files/content`, { query: { path }, body: Buffer.from(content) });
  }

  async read(path) {
    const { status, bytes } = await this.#panel.api('GET', `${this.path}/files/content`, { query: { path } });
    assert.equal(status, 200, `${path}: ${bytes}`);
    return bytes.toString();
  }
}
