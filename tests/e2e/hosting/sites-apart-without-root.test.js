// Without root all sites have one user, and the sandboxes alone keep them apart. These tests also take a site
// through its life: created, edited, backed up, restored and deleted.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';

import { testCode } from './support/apart-in-code.js';
import { testFiles } from './support/apart-in-files.js';
import { startNeighbours } from './support/neighbours.js';

const neighbours = await startNeighbours({ user: true });
const { panel, site, neighbour } = neighbours;
await testCode(neighbours);

test('Platen and both sites have one user, which is not root', () => {
  const [platen, ...sites] = [`/proc/${panel.server.pid}`, site.folder, neighbour.folder].map((p) => statSync(p).uid);
  assert.notEqual(platen, 0);
  assert.deepEqual(sites, [platen, platen]);
});

testFiles(neighbours);
