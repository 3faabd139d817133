// A real browser that reaches Platen and its sites, and nothing else.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

import { chromium } from 'playwright-core';

import { cleanEnvironment } from '../../support/platen.js';

/** Starts the `chromium` on the PATH, and gives Playwright's `Browser`. Call `close()` when done. */
export function startBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  assert.ok(executablePath, 'There is no chromium on the PATH.');
  return chromium.launch({
    executablePath,
    env: cleanEnvironment(),
    args: [
      // Pages ask for avatars and emoji elsewhere, so no other name resolves.
      '--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP *.agency.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      '--no-proxy-server',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-domain-reliability',
      '--disable-sync',
      '--no-pings',
    ],
  });
}
