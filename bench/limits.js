// Each limit of size, at its value and one past it: the memory and the time that the two take.
import assert from 'node:assert/strict';

import { gatewayEdges } from './limits/gateway.js';
import { panelEdges } from './limits/panel.js';
import { bounded } from './support/figures.js';
import { peakDuring } from './support/hosting.js';

export async function limits(stage) {
  const panel = await stage.panel();
  const site = await panel.createSite({ slug: 'harbour' });
  const edges = [...(await gatewayEdges(panel, site)), ...panelEdges(panel, site)];
  const results = [];
  for (const { name, limit, prepare, attempt, past } of edges) {
    for (const size of [limit, limit + 1]) {
      const prepared = await prepare?.(size);
      let answer, seconds;
      const megabytes = await peakDuring(panel, async () => {
        const began = performance.now();
        answer = JSON.stringify(await attempt(size, prepared));
        seconds = (performance.now() - began) / 1000;
      });
      console.error(`  ${name}, ${size}: ${megabytes.toFixed(0)} MB, ${seconds.toFixed(1)} s`);
      const shown = `${name}, ${size}: ${answer.slice(0, 500)}`;
      if (size > limit) assert.match(answer, past, shown);
      else assert.ok(!past.test(answer) && !/"status":"(error|failed)"|"error":\{/.test(answer), shown);
      results.push({ name, megabytes, seconds });
    }
  }
  const worst = (key) => results.toSorted((a, b) => b[key] - a[key])[0];
  const [largest, slowest] = [worst('megabytes'), worst('seconds')];
  return [
    bounded(`Most memory at any of ${edges.length} limits (${largest.name})`, {
      value: largest.megabytes,
      unit: 'MB',
      under: 500,
    }),
    bounded(`Most time at any of them (${slowest.name})`, { value: slowest.seconds, unit: 's', under: 60 }),
  ];
}
