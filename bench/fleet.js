// What each of a hundred sites costs when idle, and whether the last is slower to make. Needs 12 GB of disk.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { visit } from '../tests/e2e/support/visit.js';
import { bounded, compared } from './support/figures.js';
import { createSite } from './support/hosting.js';
import { median, race } from './support/measure.js';
import { familyOf, parentOf, proportionalMemory, sharedMemory } from './support/processes.js';

const siteCount = 100;

/** The median time to make one more site. The warm-up of the first also starts the services that sites share. */
async function timeOfNext(panel) {
  const run = () => createSite(panel, 'next');
  const check = () => panel.job('DELETE', '/api/sites/next', { query: { finalBackup: false } });
  return (await race({ next: { run, check } }, { rounds: 3, warmUp: 1 })).next.ms;
}

export async function fleet(stage) {
  const panel = await stage.panel();
  const slugs = Array.from({ length: siteCount }, (_, n) => `site${n + 1}`);
  const urls = [];
  const first = await timeOfNext(panel);
  const sharedBefore = sharedMemory();
  for (const slug of slugs.slice(0, -1)) urls.push(await createSite(panel, slug));
  const last = await timeOfNext(panel);
  urls.push(await createSite(panel, slugs.at(-1)));
  for (const url of urls) assert.match(await (await visit(url)).text(), /Hello world!/);

  const pidIn = (file) => Number(readFileSync(join(panel.dataDir, 'hosting', file), 'utf8'));
  const ofSite = (slug) => familyOf(parentOf(pidIn(`services/php-${slug}/supervise/pid`)));
  const everything = () => [...new Set([pidIn('supervisor.pid'), panel.server.pid].flatMap(familyOf))];
  // Over a minute, so that the samples have their share of the cron runs and probes that no site is without.
  const samples = [];
  for (let sample = 0; sample < 12; sample++) {
    await sleep(5000);
    const shared = sharedMemory() - sharedBefore;
    samples.push([slugs.flatMap(ofSite), everything()].map((pids) => (proportionalMemory(pids) + shared) / siteCount));
  }
  const [own, withShare] = [0, 1].map((index) => median(samples.map((sample) => sample[index])));

  return [
    bounded(`Memory of each of ${siteCount} sites, idle after a visit`, { value: own, unit: 'MB', atMost: 40 }),
    bounded('With its share of MariaDB, Caddy and Platen', { value: withShare, unit: 'MB', atMost: 40 }),
    compared(`Making the ${siteCount}th site`, {
      value: last,
      baseline: first,
      against: 'the first',
      unit: 'ms',
      atMost: 2,
    }),
  ];
}
