// The dashboard in Chromium: what its first page loads, and how long it takes to show a page of a very long list.
import assert from 'node:assert/strict';

import { startBrowser } from '../tests/e2e/hosting/support/browser.js';
import { openPage, signIn } from '../tests/e2e/hosting/support/dashboard.js';
import { newAccount } from '../tests/e2e/hosting/support/session.js';
import { bounded, compared } from './support/figures.js';
import { panelWithSites } from './support/many-sites.js';
import { race } from './support/measure.js';

/** The changes are copies of a real one, spread over the sites. */
async function contender(stage, browser, sites, changes) {
  const panel = await panelWithSites(stage, sites);
  await panel.platen.cli(['call', 'blu-update-post', '{"id": 1, "title": "Tides"}', '--site', 'harbour']);
  await panel.platen
    .sql(`BEGIN; INSERT INTO changes SELECT value, 1 + value / 10 % ${sites}, made_at, actor, user_id, ability
       FROM generate_series(2, ${changes}), changes WHERE id = 1;
     INSERT INTO steps SELECT value, value, undoes, outcome, action, kind, collection, item, title, no_undo, fields
       FROM generate_series(2, ${changes}), steps WHERE id = 1; COMMIT;`);
  await newAccount(panel, 'ana');
  const page = await openPage(browser);
  await page.goto(`${panel.url}/sites`);
  await signIn(page, 'ana');
  await page.getByText('1–50 of').waitFor();
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, one) => sum + (one.transferSize ?? 0), 0),
  );
  const showing = (path, total) => ({
    async run() {
      await page.goto(panel.url + path);
      return page.evaluate(async () => {
        const pager = () => globalThis.document.querySelector('.pager span');
        while (!pager()) await new Promise(globalThis.requestAnimationFrame);
        return pager().textContent;
      });
    },
    check: (text) => assert.equal(text, `1–50 of ${total.toLocaleString('en')}`),
  });
  return { bytes, sites: showing('/sites', sites), activity: showing('/activity', changes) };
}

export async function dashboard(stage) {
  const browser = await startBrowser();
  try {
    const [few, many] = [await contender(stage, browser, 60, 100), await contender(stage, browser, 1000, 100_000)];
    const figures = [
      bounded('All that the first page loads, with 60 sites', { value: few.bytes / 1000, unit: 'KB', atMost: 150 }),
    ];
    for (const [list, name, against] of [
      ['sites', 'Showing the sites page with 1,000 sites', '60 sites'],
      ['activity', 'Showing the activity with 100,000 changes on them', '100 changes'],
    ]) {
      const times = await race({ few: few[list], many: many[list] }, { rounds: 11, warmUp: 2 });
      figures.push(compared(name, { value: times.many.ms, baseline: times.few.ms, against, unit: 'ms', atMost: 3 }));
    }
    return figures;
  } finally {
    await browser.close();
  }
}
