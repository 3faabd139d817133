// What hosted and connected sites have installed, what a feed knows against it, and searching wordpress.org.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { startWordPress } from '../support/wordpress.js';
import { pluginVersions, putComponent, runSchedule } from './support/components.js';
import { advisory, faults, pluginFiles, startDirectory, startFeed } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';

let panel, directory, feed, external, bakery, harbour;

const known = {
  'plugin/tides': {
    vulnerability: [
      advisory('1001', { max_version: '1.10', max_operator: 'lt' }),
      advisory(
        '1002',
        { min_version: '1.5', min_operator: 'ge', max_version: '2.0', max_operator: 'le' },
        { score: '9.8', severity: 'c' },
      ),
      advisory('1003', { max_version: '0.9', max_operator: 'le' }),
    ],
  },
  'plugin/clean': {},
  'plugin/forsaken': {
    closed: 1,
    closed_reason: 'security-issue',
    vulnerability: [
      advisory('1004', { max_version: '0.5', max_operator: 'le', unfixed: '1' }, { severity: '' }),
      advisory('1005', { max_version: '3', max_operator: 'about' }),
    ],
  },
};

const inventory = (query, token) => panel.ok('GET', '/api/wp/inventory', { query, token });
const rowsOf = async (query) => Object.fromEntries((await inventory(query)).rows.map((row) => [row.slug, row]));
const pluginsOf = async (site) =>
  Object.fromEntries((await panel.ok('GET', `${site.path}/wp/status`)).plugins.map((one) => [one.slug, one]));
const scan = () => panel.job('POST', '/api/wp/scan');
const ageAnswers = (hours) =>
  panel.platen.sql(`UPDATE advisories SET answered_at = ${Date.now() - hours * 3_600_000} WHERE answer IS NOT NULL`);

before(async () => {
  [directory, feed, external] = await Promise.all([
    startDirectory(),
    startFeed(known),
    startWordPress({ version: '7.1' }),
  ]);
  panel = await startPanel({ env: { ...directory.env, ...feed.env } });
  [bakery, harbour] = await Promise.all(['bakery', 'harbour'].map((slug) => panel.createSite({ slug })));
  const installed = [
    [bakery, 'tides', '1.2'],
    [bakery, 'clean', '1.0'],
    [bakery, 'bespoke', '1.0'],
    [harbour, 'tides', '1.10'],
    [harbour, 'forsaken', '1.0'],
  ];
  for (const [site, slug, version] of installed) putComponent(site, 'plugin', slug, pluginFiles(slug, version));
  await bakery.wp('plugin', 'activate', 'tides');
  await external.php(
    `mkdir(WP_PLUGIN_DIR . '/tides'); file_put_contents(WP_PLUGIN_DIR . '/tides/tides.php', "<?php /*\\nPlugin Name: tides\\nVersion: 1.6\\n*/");`,
  );
  await panel.platen.connect(external, { name: 'elsewhere' });
  await Promise.all([
    directory.release('plugin', 'tides', '2.1', pluginFiles('tides', '2.1')),
    directory.release('plugin', 'clean', '1.0'),
  ]);
});

after(async () => {
  await panel?.stop();
  await Promise.all([directory, feed, external].map((server) => server?.stop()));
});

test('before the feed has been asked, nothing is shown as safe', async () => {
  const { fleet, rows } = await inventory({ kind: 'theme' });
  assert.deepEqual(
    [fleet.neverScanned, fleet.sitesVulnerable, rows[0].vulnerable, rows[0].feedCoverage],
    [1, null, null, 'pending'],
  );
});

describe('after a scan', () => {
  let job;
  before(async () => (job = await scan()));

  test('a row sums a plugin up over hosted and connected sites', async () => {
    const { siteRows, ...row } = (await rowsOf()).tides;
    assert.deepEqual(row, {
      ...{ kind: 'plugin', slug: 'tides', title: 'tides', sites: 3, updates: 2, vulnerable: 3, inactive: 2 },
      ...{ versions: ['1.2', '1.6', '1.10'], updateVersion: '2.1', worstSeverity: 'critical' },
      ...{ closedOnWporg: false, closedReason: null, feedCoverage: 'known' },
    });
    assert.deepEqual(
      siteRows.map((one) => [one.siteSlug, one.vulnerabilities.map(({ id }) => id), one.actionable.update]),
      [
        ['bakery', ['1001'], true],
        ['elsewhere', ['1001', '1002'], false],
        ['harbour', ['1002'], true],
      ],
    );
    const { fleet, scanJob } = await inventory();
    assert.deepEqual(
      [fleet.sites, fleet.sitesWithUpdates, fleet.sitesVulnerable, scanJob.id, job.result.scanned],
      [3, 2, 3, job.id, 3],
    );
  });

  test('a site’s status has each advisory, and whether the update mends it', async () => {
    const { tides } = await pluginsOf(bakery);
    assert.deepEqual(tides.vulnerabilities, [
      {
        ...{ id: '1001', title: 'Flaw 1001 < fixed', severity: 'high', cvss: 7.5, fixedIn: '1.10', unfixed: false },
        ...{
          cves: ['CVE-2026-1001'],
          link: 'https://example.test/1001',
          publishedAt: Date.UTC(2026, 2, 1),
          versionMatch: 'match',
        },
      },
    ]);
    assert.equal(tides.updateFixes, true);
    const { wp } = await panel.ok('GET', bakery.path);
    assert.deepEqual([wp.vulnerable, wp.worstSeverity, wp.unchecked], [1, 'high', 3]);
  });

  test('a plugin that the feed does not know is unknown, and one that it has nothing against is clean', async () => {
    const { bespoke, clean } = await pluginsOf(bakery);
    assert.deepEqual(
      [bespoke.vulnerabilities, bespoke.feedCoverage, bespoke.updateState],
      [null, 'unknown', 'unknown'],
    );
    assert.deepEqual([clean.vulnerabilities, clean.feedCoverage, clean.updateState], [[], 'known', 'none']);
  });

  test('a flaw that was never fixed, or whose range cannot be read, counts', async () => {
    const { forsaken } = await pluginsOf(harbour);
    assert.deepEqual(
      forsaken.vulnerabilities.map((one) => [one.severity, one.versionMatch]),
      [
        ['unknown', 'match'],
        ['high', 'unknown'],
      ],
    );
    assert.deepEqual([forsaken.closedOnWporg, forsaken.closedReason], [true, 'security-issue']);
  });

  test('filters, pages and a key for one site narrow it', async () => {
    const slugs = async (query) => Object.keys(await rowsOf(query));
    assert.deepEqual(await slugs({ filter: 'vulnerable' }), ['forsaken', 'tides']);
    assert.deepEqual(await slugs({ filter: 'closed' }), ['forsaken']);
    assert.deepEqual(await slugs({ q: 'BESP' }), ['bespoke']);
    assert.deepEqual(await slugs({ siteSlug: 'bakery', offset: 1, limit: 1 }), ['clean']);
    const sitesOf = async (query) => (await rowsOf(query)).tides.siteRows.map(({ siteSlug }) => siteSlug);
    assert.deepEqual(await sitesOf({ filter: 'updates,inactive' }), ['harbour']);
    assert.deepEqual(await sitesOf({ siteLimit: 1, siteOffset: 1 }), ['elsewhere']);
    assert.deepEqual(await sitesOf({ serverId: 1 }), ['bakery', 'harbour']);
    assert.equal((await inventory({ kind: 'core' })).rows[0].sites, 2);
    assert.doesNotMatch(
      JSON.stringify(await inventory({}, await panel.key({ sites: ['bakery'] }))),
      /harbour|elsewhere|forsaken/,
    );
  });

  test('the feed is asked once about each plugin, and not again so soon', async () => {
    await scan();
    assert.equal(feed.requests.filter(({ url }) => url.pathname === '/plugin/tides/').length, 1);
  });

  test('an update of a connected site is refused', async () => {
    const body = { action: 'update', targets: [{ siteSlug: 'elsewhere', kind: 'plugin', slug: 'tides' }] };
    assertRefused(await panel.api('POST', '/api/wp/bulk', { body }), 400, /external/);
  });
});

describe('when a service is down', () => {
  for (const [name, fault] of Object.entries(faults)) {
    test(`with ${name} from the feed, its last answers stay, marked`, async (t) => {
      feed.fault = fault;
      t.after(() => (feed.fault = null));
      await ageAnswers(7);
      const status = await panel.ok('POST', `${bakery.path}/wp/scan`);
      assert.match(status.feed.error, /^The feed cannot be asked/);
      const { tides } = await pluginsOf(bakery);
      assert.deepEqual([tides.feedCoverage, tides.vulnerabilities.length, status.scanError], ['error', 1, null]);
    });

    test(`with ${name} from wordpress.org, a scan and a search say so`, async (t) => {
      directory.fault = fault;
      t.after(() => (directory.fault = null));
      const status = await panel.ok('POST', `${bakery.path}/wp/scan`);
      assert.match(status.scanError, /^wordpress\.org cannot be asked for updates/);
      assert.deepEqual([status.partial, (await pluginsOf(bakery)).tides.updateVersion], [true, '2.1']);
      assertRefused(
        await panel.api('GET', '/api/plugins/search', { query: { q: 'tides' } }),
        502,
        /wordpress\.org cannot be asked/,
      );
    });
  }

  test('the next scan mends that, and an answer that nobody renews is stale', async () => {
    await scan();
    assert.deepEqual([(await rowsOf()).tides.feedCoverage, (await inventory()).feed.error], ['known', undefined]);
    await ageAnswers(72);
    assert.equal((await rowsOf()).tides.feedCoverage, 'stale');
  });
});

test('a schedule updates only what is vulnerable', async () => {
  await directory.release('plugin', 'clean', '1.1', pluginFiles('clean', '1.1'));
  const params = { onlyVulnerable: true, backupFirst: false };
  const body = {
    name: 'Urgent',
    action: 'wp.update',
    target: { kind: 'sites', slugs: ['bakery'] },
    cron: '0 4 1 1 *',
    params,
  };
  await runSchedule(panel, (await panel.ok('POST', '/api/schedules', { body })).schedule.id);
  assert.deepEqual(await pluginVersions(panel, bakery), { bespoke: '1.0', clean: '1.0', tides: '2.1' });
  assert.equal((await panel.ok('GET', bakery.path)).wp.vulnerable, 0);
});

test('a stopped site is left out unless asked for, and a bulk run skips it', async () => {
  await panel.job('POST', `${harbour.path}/stop`);
  assert.deepEqual(
    [(await rowsOf()).forsaken, (await rowsOf({ includeStopped: true })).forsaken.sites],
    [undefined, 1],
  );
  const body = { action: 'update', targets: [{ siteSlug: 'harbour', kind: 'plugin', slug: 'tides' }] };
  const { jobs, skipped } = await panel.ok('POST', '/api/wp/bulk', { body });
  assert.deepEqual([jobs, skipped], [[], [{ siteSlug: 'harbour', reason: 'It is not running.' }]]);
});

test('with the setting off, the feed is not asked and all is unknown', async () => {
  await panel.ok('PUT', '/api/settings', { body: { vulnerabilityFeed: false } });
  await ageAnswers(72);
  const asked = feed.requests.length;
  await scan();
  const { tides } = await rowsOf();
  assert.deepEqual([feed.requests.length, tides.vulnerable, tides.feedCoverage], [asked, null, 'unknown']);
  assert.equal((await panel.ok('GET', harbour.path)).wp.vulnerable, null);
});

describe('wordpress.org’s plugins', () => {
  const search = (query) => panel.ok('GET', '/api/plugins/search', { query });

  test('are searched, a page at a time', async () => {
    for (let number = 1; number <= 21; number++) await directory.release('plugin', `map-${number}`, '1.0');
    const { items, ...counts } = await search({ q: 'map', page: 2 });
    assert.deepEqual(counts, { page: 2, pages: 2, total: 21 });
    const { slug, name, author, requiresWp, requiresPhp, activeInstalls } = items[0];
    assert.deepEqual(
      [slug, name, author, requiresWp, requiresPhp, activeInstalls],
      ['map-21', 'map-21 – for tides', 'Harbour & Co', '6.0', null, 1000],
    );
    assert.deepEqual(await search({ q: 'a&request[page]=9 é' }), { items: [], page: 1, pages: 0, total: 0 });
    assert.equal(directory.requests.at(-1).url.searchParams.get('request[search]'), 'a&request[page]=9 é');
  });

  test('are checked as they are added to the catalog', async () => {
    const offer = (slug) => panel.api('POST', '/api/plugins', { body: { kind: 'wporg', slug } });
    assert.equal((await offer('tides')).body.plugin.name, 'tides – for tides');
    assertRefused(await offer('absent'), 400, /no plugin with the slug absent/);
  });
});
