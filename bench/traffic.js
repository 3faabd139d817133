// Memory while access logs are taken in. The lines are a real one, from 50,000 addresses to 5,000 pages. Needs 4 GB of disk.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';

import { runSchedule } from '../tests/e2e/hosting/support/components.js';
import { until } from '../tests/e2e/hosting/support/held-job.js';
import { compared } from './support/figures.js';
import { familyOf, peakMemory } from './support/processes.js';

export async function traffic(stage) {
  const panel = await stage.panel();
  const site = await panel.createSite({ slug: 'harbour' });
  for (const key of ['uptime', 'wp-cron', 'stats', 'traffic'])
    await panel.ok('PATCH', `/api/schedules/${key}`, { body: { enabled: false } });
  await site.fetch('/', {
    headers: { 'user-agent': 'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0' },
  });
  const log = join(panel.dataDir, 'hosting/logs/access/harbour/access.log');
  const real = JSON.parse(
    await until('the visit is logged', () => /.*Firefox.*\n/.exec(readFileSync(log, 'utf8'))?.[0]),
  );
  let written = 0;

  async function peakFor(count) {
    for (const end = written + count; written < end;) {
      const lines = Array.from({ length: 50_000 }, () => {
        const visitor = (++written * 7919) % 50_000;
        const request = {
          ...real.request,
          remote_ip: `10.0.${visitor >> 8}.${visitor % 256}`,
          uri: `/post-${written % 5000}/`,
        };
        return `${JSON.stringify({ ...real, ts: real.ts - 20 * 86_400 + written / 10, request })}\n`;
      });
      await appendFile(log, lines.join(''));
    }
    let peak = 0;
    const sampler = setInterval(() => (peak = Math.max(peak, peakMemory(familyOf(panel.server.pid)))), 10);
    const began = performance.now();
    await runSchedule(panel, 'traffic').finally(() => clearInterval(sampler));
    const seconds = Math.round((performance.now() - began) / 1000);
    assert.equal((await panel.ok('GET', `${site.path}/traffic`)).totals.requests, written + 1);
    return { peak, seconds };
  }
  const [few, many] = [await peakFor(1_000_000), await peakFor(10_000_000)];
  return [
    compared(`Peak memory while 10 million log lines are taken in, in ${many.seconds} s`, {
      value: many.peak,
      baseline: few.peak,
      against: '1 million',
      unit: 'MB',
      atMost: 1.2,
    }),
  ];
}
