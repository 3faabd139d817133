// Traffic from Caddy's logs, samples of what is used, and alerts.
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';

import { jobOf, runSchedule } from './support/components.js';
import { until } from './support/held-job.js';
import { Installation } from './support/installation.js';
import { faults, startWebhook } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { Disk } from './support/site-files.js';
import { addMuPlugin, sitePhp } from './support/site-php.js';

const day = 86_400_000;
const firefox = 'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0';
let panel, site, quiet, installation;

const traffic = (one, days = 30) => panel.ok('GET', `${one.path}/traffic`, { query: { days } });
const logOf = (one) => installation.path('logs/access', one.slug, 'access.log');

before(async () => {
  panel = await startPanel();
  [site, quiet] = await Promise.all(['harbour', 'quiet'].map((slug) => panel.createSite({ slug })));
  installation = new Installation(panel.dataDir);
  for (const key of ['uptime', 'wp-cron'])
    await panel.ok('PATCH', `/api/schedules/${key}`, { body: { enabled: false } });
});

after(() => panel?.stop());

describe('traffic', () => {
  const browse = (path, localAddress, headers) =>
    site.fetch(path, { localAddress, headers: { 'user-agent': firefox, ...headers } });

  test('counts people’s pages, cached or not, apart from files, crawlers and Platen’s own requests', async () => {
    new Disk(site).put('broken.php', '<?php no_such_function();');
    await browse('/', '127.0.0.5', {
      referer: 'https://ana:pw@www.Search.example/?q=private-words',
      'x-api-key': 'private-key',
    });
    await browse('/hello-world/?utm=1', '127.0.0.5', { referer: `${site.url}/` });
    await browse('/', '127.0.0.6');
    await browse('/', '127.0.0.6', { 'user-agent': 'Mozilla/5.0 (Linux; Android 10; CUBOT X30) Chrome/120.0' });
    for (const path of ['/wp-includes/css/dashicons.css', '/wp-json/', '/wp-login.php', '/missing/', '/broken.php'])
      await browse(path, '127.0.0.5');
    await browse('/', '127.0.0.7', {
      'user-agent': 'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)',
    });
    await browse('/', '127.0.0.7', { 'user-agent': 'curl/7.88.1' });
    await runSchedule(panel, 'uptime');

    const found = await until(
      'all are counted',
      async () => (await traffic(site)).totals.requests >= 11 && traffic(site),
    );
    const { bytes, avgMs, ...totals } = found.totals;
    assert.deepEqual(totals, { requests: 11, pageViews: 4, visitors: 3, botRequests: 2, errors: 1 });
    assert.ok(bytes > 100_000 && avgMs >= 0);
    assert.deepEqual(found.topPages, [
      { path: '/', views: 3 },
      { path: '/hello-world/', views: 1 },
    ]);
    assert.deepEqual(found.topReferrers, [{ referrer: 'search.example', views: 1 }]);
    assert.deepEqual(
      found.topCrawlers.map(({ crawler }) => crawler),
      ['Googlebot', 'curl'],
    );
    assert.deepEqual(found.topIps.map(({ ip, requests, errors }) => [ip, requests, errors])[0], ['127.0.0.5', 7, 1]);
    assert.deepEqual((await panel.ok('GET', site.path)).recentTraffic, { visitors: 3, pageViews: 4 });
    assert.doesNotMatch(readFileSync(logOf(site), 'utf8'), /private-|ana:pw/);
  });

  test('what it is counted by does not reach PHP as a user', async () => {
    assert.equal(await sitePhp(site, `return $_SERVER['REMOTE_USER'] ?? '';`), '');
  });

  test('has a point for each day, or for each hour of two', async () => {
    const [daily, hourly] = [await traffic(quiet, 7), await traffic(quiet, 2)];
    assert.deepEqual([daily.bucket, daily.series.length, hourly.bucket, hourly.series.length], ['day', 7, 'hour', 48]);
    assert.deepEqual(daily.series[1], {
      ts: daily.since + day,
      requests: 0,
      pageViews: 0,
      visitors: 0,
      botRequests: 0,
      errors: 0,
      bytes: 0,
      avgMs: null,
    });
    assert.equal(hourly.series.at(-1).ts <= Date.now(), true);
  });

  describe('from lines of other days and countries, written as Caddy writes them', () => {
    const noon = (daysAgo) => (Math.floor(Date.now() / day) - daysAgo + 0.5) * day;
    let template;
    const line = (time, remote_ip) =>
      `${JSON.stringify({ ...template, ts: time / 1000, request: { ...template.request, remote_ip } })}\n`;

    before(() => {
      template = JSON.parse(
        readFileSync(logOf(site), 'utf8')
          .split('\n')
          .find((text) => text.includes('127.0.0.6')),
      );
    });

    test('a visitor counts once a day, and has a country', async () => {
      const lines = [
        [noon(3), '130.149.7.201'],
        [noon(3) + 7_200_000, '130.149.7.201'],
        [noon(2), '130.149.7.201'],
        [noon(2), '2001:200::1'],
      ];
      appendFileSync(logOf(quiet), `${lines.map((one) => line(...one)).join('')}not JSON\n`);
      const { series, totals, topCountries, countryData } = await traffic(quiet, 4);
      assert.deepEqual(
        [series.map(({ visitors }) => visitors), totals.visitors, totals.pageViews],
        [[1, 2, 0, 0], 3, 4],
      );
      assert.deepEqual(
        [topCountries, countryData],
        [
          [
            { country: 'DE', visitors: 2 },
            { country: 'JP', visitors: 1 },
          ],
          true,
        ],
      );
    });

    test('each line counts once: through a new file, a half-written line and readers side by side', async () => {
      appendFileSync(logOf(quiet), line(noon(1), '192.0.2.1').repeat(25_000));
      renameSync(logOf(quiet), logOf(quiet).replace('.log', '-2026-01-01T00-00-00.000.log'));
      const last = line(noon(1) + 1, '192.0.2.2');
      writeFileSync(logOf(quiet), last + last.slice(0, 50));
      await Promise.all([traffic(quiet), traffic(quiet), runSchedule(panel, 'traffic')]);
      assert.equal((await traffic(quiet)).totals.requests, 25_005);
      appendFileSync(logOf(quiet), last.slice(50));
      assert.equal((await traffic(quiet)).totals.requests, 25_006);
    });

    test('addresses go after 7 days, counters after 90, and salts once their day is over', async () => {
      appendFileSync(logOf(quiet), line(noon(8), '192.0.2.8') + line(noon(91), '192.0.2.91'));
      assert.equal((await traffic(quiet, 365)).totals.requests, 25_008);
      await runSchedule(panel, 'housekeeping');
      const { totals, topIps } = await traffic(quiet, 365);
      assert.deepEqual(
        [totals.requests, topIps.length, topIps.some(({ ip }) => ip === '192.0.2.8')],
        [25_007, 4, false],
      );
      assert.equal(await panel.platen.sql(`SELECT count(*) FROM traffic_visitors WHERE day < ${noon(2)}`), '0');
    });

    test('with trafficStoreIps off, none is stored or kept', async () => {
      await panel.ok('PUT', '/api/settings', { body: { trafficStoreIps: false } });
      appendFileSync(logOf(quiet), line(Date.now(), '192.0.2.9'));
      const { topIps, ipsCollected, totals } = await traffic(quiet);
      assert.deepEqual([topIps, ipsCollected, totals.requests], [[], false, 25_008]);
    });
  });
});

describe('use', () => {
  test('the overview has the server, and each site’s share', async () => {
    await runSchedule(panel, 'stats');
    await sitePhp(site, 'for ($end = microtime(true) + 0.5; microtime(true) < $end;);');
    const { servers, sites } = await panel.ok('GET', '/api/monitor/overview');
    const memTotal = Number(/MemTotal: +(\d+)/.exec(readFileSync('/proc/meminfo', 'utf8'))[1]) * 1024;
    assert.deepEqual(
      [servers[0].serverId, servers[0].memTotal, servers[0].diskUsed < servers[0].diskTotal],
      [1, memTotal, true],
    );
    const [busy, idle] = sites;
    assert.deepEqual(
      [busy.slug, busy.up, busy.httpMs > 0, busy.memBytes > 1e6, busy.cpuPct > idle.cpuPct],
      [site.slug, true, true, true, true],
    );
    const own = await panel.ok('GET', '/api/monitor/overview', { token: await panel.key({ sites: [quiet.slug] }) });
    assert.deepEqual([own.servers, own.sites.map(({ slug }) => slug)], [[], [quiet.slug]]);
  });

  test('a history has the samples of its hours, averaged, until they are pruned', async () => {
    const start = Math.floor((Date.now() - 2 * day) / 5_040_000) * 5_040_000;
    const rows = [
      [start + 1, true, 100],
      [start + 2, false, 300],
      [Date.now() - 8 * day, true, 1],
    ];
    const id = (await panel.ok('GET', site.path)).id;
    await panel.platen.sql(
      rows
        .map(
          ([time, up, httpMs]) =>
            `INSERT INTO site_samples VALUES (${id}, ${time}, '${JSON.stringify({ up, httpMs })}');`,
        )
        .join(''),
    );
    const history = async (path, hours) =>
      (await panel.ok('GET', `/api/monitor/${path}/history`, { query: { hours } })).samples;
    assert.deepEqual((await history('sites/harbour', 168))[0], { ts: start, up: false, httpMs: 200 });
    assert.ok(
      (await history('sites/harbour', 1)).every(({ ts, memBytes }) => ts > start + day && memBytes !== undefined),
    );
    assert.ok((await history('servers/1', 1))[0].memUsed > 0);
    await runSchedule(panel, 'housekeeping');
    assert.equal(await panel.platen.sql(`SELECT min(made_at) FROM site_samples`), String(start + 1));
  });
});

describe('alerts', () => {
  let webhook;
  const probe = () => runSchedule(panel, 'uptime');
  const events = async (count) =>
    (await until('the alerts come', () => webhook.alerts().length >= count && webhook.alerts())).map(
      ({ event, siteSlug }) => `${event} ${siteSlug}`,
    );

  before(async () => (webhook = await startWebhook(panel)));
  after(() => webhook?.stop());

  test('the webhook’s address is kept secret, and settings can be sent back as they are shown', async () => {
    const { alertWebhook } = (await panel.ok('GET', '/api/settings')).settings;
    assert.equal(alertWebhook, `${webhook.url}/•••`);
    await panel.ok('PUT', '/api/settings', { body: { alertWebhook } });
    assert.ok(!(await panel.platen.storedText()).includes('secret-path'));
    assertRefused(
      await panel.api('PUT', '/api/settings', { body: { alertWebhook: 'hooks.example/a' } }),
      400,
      /http or https/,
    );
  });

  test('one failed probe raises none, two raise one, and so does the recovery', async () => {
    for (const failures of [1, 3]) {
      const mend = addMuPlugin(site, 'no_such_function();');
      for (let count = 0; count < failures; count++) await probe();
      mend();
      await probe();
    }
    assert.deepEqual(await events(2), ['site.down harbour', 'site.up harbour']);
    assert.deepEqual(
      [webhook.alerts()[0].text, webhook.requests[0].url.pathname],
      [`${site.url} is down: it answers 500.`, '/hooks/secret-path'],
    );
  });

  test('a backup that fails raises one, which outlasts a webhook that is down and a restart', async () => {
    webhook.fault = faults['an error'];
    writeFileSync(installation.path('backups', String((await panel.ok('GET', quiet.path)).id)), 'no repository');
    assert.equal((await jobOf(panel, 'POST', `${quiet.path}/backups`)).status, 'failed');
    await until('it is tried', () => webhook.requests.some(({ refused }) => refused));
    const { stderr } = await panel.server.stop();
    assert.doesNotMatch(stderr, /secret-path/);
    webhook.fault = null;
    await panel.restart();
    assert.deepEqual((await events(3)).slice(2), ['backup.failed quiet']);
  });

  test('a backup that lacks a file names it, and raises one', async (t) => {
    // Its path is too long to open.
    const bury = 'mkdir deep && cd deep && n=$(printf %0200d 0) && for i in $(seq 21); do mkdir $n && cd -P $n; done';
    t.after(() => site.shell('rm -rf deep'));
    await site.shell(bury);
    const job = await panel.job('POST', `${site.path}/backups`);
    assert.match(job.logs.find(({ level }) => level === 'warn').message, /could not be read: deep\/0+/);
    assert.deepEqual((await events(4)).slice(3), ['backup.incomplete harbour']);
  });
});
