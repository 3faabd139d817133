// What the page cache gains, beside the same page made by PHP and as a plain file.
import assert from 'node:assert/strict';

import { Disk } from '../tests/e2e/hosting/support/site-files.js';
import { succeed } from '../tests/e2e/support/process.js';
import { compared } from './support/figures.js';
import { median } from './support/measure.js';

export async function cache(stage) {
  const panel = await stage.panel();
  const site = await panel.createSite({ slug: 'harbour' });
  await site.fetch('/');
  const page = await site.fetch('/');
  assert.equal(page.headers.get('x-platen-cache'), 'hit');
  new Disk(site).put('copy.html', await page.text());
  // Counting the visits would take the processor from whichever came next.
  await panel.ok('PATCH', '/api/schedules/traffic', { body: { enabled: false } });

  async function rate(path) {
    const options = ['--threads=1', '--connections=8', '--duration=4s', `--header=Host: ${new URL(site.url).host}`];
    const report = await succeed('wrk', [...options, `http://127.0.0.1:${panel.port}${path}`]);
    assert.doesNotMatch(report, /Non-2xx|Socket errors/);
    return Number(/Requests\/sec:\s+([\d.]+)/.exec(report)[1]);
  }
  const rounds = [];
  for (let round = 0; round < 5; round++)
    rounds.push([await rate('/?uncached'), await rate('/'), await rate('/copy.html')]);
  const [uncached, value, file] = [0, 1, 2].map((index) => Math.round(median(rounds.map((rates) => rates[index]))));
  const unit = 'requests/s';
  return [
    compared('A cached home page', { value, baseline: uncached, against: 'made by PHP', unit, atLeast: 100 }),
    compared('A cached home page', { value, baseline: file, against: 'a static file of its size', unit, atLeast: 0.5 }),
  ];
}
