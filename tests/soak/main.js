// Runs the soak and prints what it found. The exit status is 1 if anything was lost, leaked or left unexplained.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import { seededRandom } from '../../bench/support/content.js';
import { until } from '../e2e/hosting/support/held-job.js';
import { untilServing } from '../e2e/hosting/support/installation.js';
import { startPanelOnSmallDisk } from '../e2e/hosting/support/small-disk.js';
import { succeed } from '../e2e/support/process.js';
import { Faults } from './faults.js';
import { Gauges } from './gauges.js';
import { Owner } from './owner.js';
import { Tally } from './tally.js';

const number = (value) => ({ type: 'string', default: String(value) });
const { values } = parseArgs({
  options: { minutes: number(30), sites: number(20), seed: number(1), help: { type: 'boolean' } },
});
if (values.help) {
  console.error(
    'Usage: scripts/soak [--minutes 30] [--sites 20] [--seed 1]\nIts disk is in memory: 2 GB, and 250 MB for each site.',
  );
  process.exit(0);
}

const clientCount = 4;
const random = seededRandom(Number(values.seed));
const disk = await startPanelOnSmallDisk(2000 + 250 * values.sites);
const { panel } = disk;
const tally = new Tally();

/** Each client takes whichever site is free, so that the writes to one site have an order. */
async function work(idle, end) {
  while (Date.now() < end) {
    const [owner] = idle.splice(Math.floor(random() * idle.length), 1);
    await owner?.doSomething(random);
    if (owner) idle.push(owner);
    await sleep(300);
  }
}

async function findProblems(owners) {
  for (const { site } of owners) await untilServing(site);
  const active = async (status) => (await panel.ok('GET', '/api/jobs', { query: { status } })).total;
  await until('every job has ended', async () => (await active('queued')) + (await active('running')) === 0);
  const problems = [];
  for (const owner of owners) problems.push(...(await owner.findLosses()));
  const store = await succeed('sqlite3', [
    join(panel.dataDir, 'platen.db'),
    'PRAGMA integrity_check; PRAGMA foreign_key_check',
  ]);
  if (store.trim() !== 'ok') problems.push(`The store is damaged: ${store}`);
  return problems;
}

try {
  panel.platen.env.PLATEN_LIMITS_REQUESTS_PER_MINUTE = '6000000';
  await panel.restart();
  console.error(`Creating ${values.sites} sites...`);
  const owners = [];
  for (let n = 1; n <= values.sites; n++) owners.push(await Owner.of(panel, `site${n}`, tally));

  console.error(`Working for ${values.minutes} minutes...`);
  const half = Date.now() + values.minutes * 30_000;
  const end = half + values.minutes * 30_000;
  const idle = [...owners];
  const faults = new Faults(
    disk,
    owners.map(({ site }) => site),
    seededRandom(Number(values.seed) + 1),
  );
  const gauges = new Gauges();
  // Platen lives through the second half, since a restart would hide a leak.
  const trouble = async () => {
    await faults.cause({ until: half });
    await Promise.all([faults.cause({ until: end, sparePlaten: true }), gauges.watch(panel.server.pid, end)]);
  };
  await Promise.all([trouble(), ...Array.from({ length: clientCount }, () => work(idle, end))]);

  console.log([faults, tally, gauges].map((part) => part.report()).join('\n\n'));
  const problems = [...(await findProblems(owners)), ...faults.problems, ...tally.problems(), ...gauges.problems()];
  console.log(`\n${problems.join('\n') || 'Nothing that was acknowledged is lost.'}`);
  process.exitCode = problems.length ? 1 : 0;
} finally {
  await disk.stop();
}
