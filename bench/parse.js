// Whether the block parser's time grows in line with its input.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { binary } from '../tests/e2e/support/platen.js';
import { run } from '../tests/e2e/support/process.js';
import { page, seededRandom } from './support/content.js';
import { compared } from './support/figures.js';
import { median, race } from './support/measure.js';

const sizes = { '100 KB': 1e5, '1 MB': 1e6, '10 MB': 1e7 };
// Linear growth is 1 and quadratic up to 100. The margin is for the small input fitting the processor's cache.
const allowedGrowth = 2;

function parser(folder, bytes) {
  const markup = page(seededRandom(1), bytes);
  const file = join(folder, `${bytes}.html`);
  writeFileSync(file, markup);
  return {
    run: () => run(join(dirname(binary), 'block_tree'), ['--time', file]),
    // The program's own clock leaves out its start and the reading of the file.
    check({ code, stdout, stderr }) {
      assert.equal(code, 0, stderr);
      return (Number(stdout) * 1000) / (markup.length / 1e6);
    },
  };
}

export async function parse() {
  const folder = mkdtempSync(join(tmpdir(), 'platen-bench-'));
  try {
    const parsers = Object.fromEntries(Object.entries(sizes).map(([name, bytes]) => [name, parser(folder, bytes)]));
    const results = await race(parsers, { rounds: 9, warmUp: 1 });
    const [smallest, ...larger] = Object.keys(sizes);
    return larger.map((name) =>
      compared(`Parsing ${name} of blocks`, {
        value: median(results[name].checked),
        baseline: median(results[smallest].checked),
        against: smallest,
        unit: 'ms/MB',
        atMost: allowedGrowth,
      }),
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}
