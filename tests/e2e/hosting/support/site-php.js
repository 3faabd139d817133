// PHP that a hosted site runs for a test.
import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

let fileCount = 0;

/** Runs PHP (no `<?php`) in a web request with WordPress loaded, and gives what it returns. */
export async function sitePhp(site, code) {
  const name = `script-${++fileCount}.php`;
  const file = join(site.folder, name);
  writeFileSync(file, `<?php require __DIR__ . '/wp-load.php'; echo json_encode((function () { ${code} })());`);
  const response = await site.fetch(`/${name}`).finally(() => rmSync(file));
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return JSON.parse(text);
}

/** Adds a must-use plugin (no `<?php`), and gives a function that removes it. Not async. */
export function addMuPlugin(site, code) {
  const folder = join(site.folder, 'wp-content/mu-plugins');
  const file = join(folder, `test-${++fileCount}.php`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, `<?php ${code}`);
  return () => rmSync(file, { force: true });
}
