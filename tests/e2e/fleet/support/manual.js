// The blocks of commands in the docs, run as a reader would paste them.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { root, run } from '../../support/process.js';

const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)];

const blocks = pages
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) =>
    [...readFileSync(join(root, page), 'utf8').matchAll(/^```sh\n(.*?)^```/gms)].map(([, text]) => ({ page, text })),
  );

export class Manual {
  /** The reader's working folder. It has `build/platen`, which is also in the path, and `scripts`. */
  folder = mkdtempSync(join(tmpdir(), 'platen-reader-'));

  #left = new Set(blocks);
  #env;

  constructor(program, env) {
    mkdirSync(join(this.folder, 'build'));
    symlinkSync(program, join(this.folder, 'build/platen'));
    symlinkSync(join(root, 'scripts'), join(this.folder, 'scripts'));
    this.#env = { ...env, PATH: `${this.folder}/build:${env.PATH}` };
  }

  /**
   * Runs the first block of a page that holds `words`. Each command must succeed. `platen serve` is left out, as
   * the test runs that.
   *
   * @param {Record<string, string>} [own] What the reader puts in place of the examples' values.
   * @returns {Promise<string>} The standard output.
   */
  async follow(page, words, own = {}, { input, env } = {}) {
    let text = this.#take(page, words).replace(/^platen serve\b.*/m, '');
    for (const [example, value] of Object.entries(own)) {
      assert.ok(text.includes(example), `${page} no longer has ${example}`);
      text = text.replaceAll(example, () => value);
    }
    const options = { cwd: this.folder, env: { ...this.#env, ...env }, input };
    const { code, stdout, stderr } = await run('bash', ['-e', '-x', '-o', 'pipefail', '-c', text], options);
    assert.equal(code, 0, `${page}:\n${stderr}${stdout.slice(-2000)}`);
    return stdout;
  }

  /** Leaves a block to another test. */
  leave(page, words) {
    this.#take(page, words);
  }

  /** The blocks that have been neither run nor left. */
  get untried() {
    return [...this.#left];
  }

  remove() {
    rmSync(this.folder, { recursive: true });
  }

  #take(page, words) {
    const block = blocks.find((one) => one.page.endsWith(`${page}.md`) && one.text.includes(words));
    assert.ok(block, `${page} has no block with ${words}`);
    this.#left.delete(block);
    return block.text;
  }
}
