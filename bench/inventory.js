// Reading the stored inventory of many sites.
import assert from 'node:assert/strict';

import { compared } from './support/figures.js';
import { panelWithSites } from './support/many-sites.js';
import { race } from './support/measure.js';

async function contender(stage, count) {
  const panel = await panelWithSites(stage, count);
  const headers = { authorization: `Bearer ${panel.token}` };
  return {
    run: async () => (await fetch(`${panel.url}/api/wp/inventory`, { headers })).text(),
    check(text) {
      const { fleet, rows } = JSON.parse(text);
      assert.deepEqual([fleet.sites, rows.reduce((sum, row) => sum + row.sites, 0)], [count, (count - 1) * 20]);
    },
  };
}

export async function inventory(stage) {
  const { few, many } = await race(
    { few: await contender(stage, 100), many: await contender(stage, 1000) },
    { rounds: 15, warmUp: 2 },
  );
  return [
    compared('The inventory of 1,000 sites', {
      value: many.ms,
      baseline: few.ms,
      against: '100 sites',
      unit: 'ms',
      atMost: 10,
    }),
  ];
}
