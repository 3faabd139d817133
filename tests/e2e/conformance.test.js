// The official MCP conformance suite. It cannot send a credential, so a proxy adds one.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, test } from 'node:test';

import { cleanEnvironment, newPlaten } from './support/platen.js';
import { root, run } from './support/process.js';
import { startProxy } from './support/proxy.js';

const suite = join(root, 'node_modules/.bin/conformance');
const baseline = join(import.meta.dirname, 'conformance-baseline.yml');

let platen, proxy, outcome;

before(async () => {
  platen = newPlaten();
  const token = await platen.createKey({ access: 'manage' });
  const server = await platen.serve();
  proxy = await startProxy(server.url, (request) => {
    request.headers.authorization = `Bearer ${token}`;
  });
  const args = [suite, 'server', '--url', `${proxy.url}/wp-json/blu/mcp`, '--expected-failures', baseline];
  outcome = await run(process.execPath, args, { cwd: platen.dataDir, env: { ...cleanEnvironment(), NO_COLOR: '1' } });
});

after(async () => {
  await proxy?.stop();
  await platen?.stop();
});

for (const scenario of [
  'server-initialize',
  'ping',
  'tools-list',
  'resources-list',
  'prompts-list',
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
]) {
  test(`the scenario ${scenario} passes`, () => {
    assert.match(outcome.stdout, new RegExp(`✓ ${scenario}: [1-9]\\d* passed, 0 failed`));
  });
}

test('the scenarios that fail or warn are exactly those of the baseline', () => {
  assert.equal(outcome.code, 0, outcome.stdout + outcome.stderr);
});
