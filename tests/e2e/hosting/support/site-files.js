// A site's files from both sides: through the panel, and straight on the disk to arrange and to check.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';

export const mebibyte = 2 ** 20;

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

const errorCodes = { 400: 'validation_error', 403: 'forbidden', 404: 'not_found', 409: 'conflict' };

/** Checks that an answer of `panel.api` is this failure, and gives its `error`. */
export function refusal(answer, status, code = errorCodes[status]) {
  const shown = String(answer.bytes).slice(0, 500);
  assert.deepEqual([answer.status, answer.body?.error?.code], [status, code], `${answer.status} ${shown}`);
  return answer.body.error;
}

/** All that is under a folder, by path: a file's text, `-> target` for a link, and null for a folder. */
export function treeOf(folder, prefix = '') {
  return Object.fromEntries(
    fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const [path, name] = [join(folder, entry.name), prefix + entry.name];
      if (entry.isDirectory()) return [[name, null], ...Object.entries(treeOf(path, `${name}/`))];
      return [[name, entry.isSymbolicLink() ? `-> ${fs.readlinkSync(path)}` : fs.readFileSync(path, 'utf8')]];
    }),
  );
}

/** The size of all the files under a folder. */
export function bytesUnder(folder) {
  const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, { parentPath, name }) => sum + fs.statSync(join(parentPath, name)).size, 0);
}

/** A site's WordPress folder on the disk. What is made here belongs to the site's user. Nothing is async. */
export class Disk {
  #folder;
  #folderCount = 0;

  constructor(site) {
    this.#folder = site.folder;
  }

  path = (path) => join(this.#folder, path);
  bytes = (path) => fs.readFileSync(this.path(path));
  text = (path) => fs.readFileSync(this.path(path), 'utf8');
  stat = (path) => fs.lstatSync(this.path(path));
  has = (path) => fs.lstatSync(this.path(path), { throwIfNoEntry: false }) !== undefined;
  mode = (path) => (this.stat(path).mode & 0o7777).toString(8);
  names = (path) => fs.readdirSync(this.path(path)).sort();
  tree = (path) => treeOf(this.path(path));
  chmod = (path, mode) => fs.chmodSync(this.path(path), mode);
  remove = (path) => fs.rmSync(this.path(path), { recursive: true });

  /** Makes what `content` describes, as in `treeOf`, and the folders above it. */
  put(path, content) {
    if (!this.has(dirname(path))) this.put(dirname(path), null);
    if (content === null) fs.mkdirSync(this.path(path), { recursive: true });
    else if (content.startsWith?.('-> ')) fs.symlinkSync(content.slice(3), this.path(path));
    else fs.writeFileSync(this.path(path), content);
    const { uid, gid } = this.stat('');
    fs.lchownSync(this.path(path), uid, gid);
  }

  /** A new folder for one test, holding `tree`. Gives its path. */
  folder(tree = {}) {
    const folder = `folder-${++this.#folderCount}`;
    this.put(folder, null);
    for (const [path, content] of Object.entries(tree)) this.put(`${folder}/${path}`, content);
    return folder;
  }
}

/** A site's file endpoints. Each gives the answer of `panel.api`, except `done`, which insists on success. */
export function fileApi(panel, site) {
  const base = `${site.path}/files`;
  return {
    list: (path, query) => panel.api('GET', base, { query: { path, ...query } }),
    read: (path) => panel.api('GET', `${base}/content`, { query: { path } }),
    save: (path, content, { headers, token, ...query } = {}) =>
      panel.api('PUT', `${base}/content`, { query: { path, ...query }, body: Buffer.from(content), headers, token }),
    post: (action, body) => panel.api('POST', `${base}/${action}`, { body }),
    done: (action, body) => panel.ok('POST', `${base}/${action}`, { body }),
  };
}

/** Checks that an answer of `panel.api` is a success, and gives its body. */
export function accepted(answer) {
  assert.ok(answer.status >= 200 && answer.status < 300, `${answer.status} ${String(answer.bytes).slice(0, 500)}`);
  return answer.body;
}
