// Updates on real sites, from a stand-in for wordpress.org.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { givePlugins, jobOf, logOf, pluginVersions, putComponent, runSchedule } from './support/components.js';
import { until } from './support/held-job.js';
import { Installation, killTrees } from './support/installation.js';
import { pluginFiles, startDirectory, themeFiles } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { Disk } from './support/site-files.js';
import { sitePhp } from './support/site-php.js';

let directory, panel, sites, site;

const release = (slug, version, code, headers) =>
  directory.release('plugin', slug, version, pluginFiles(slug, version, code, headers));
const scan = () => panel.job('POST', '/api/wp/scan');
const outcomes = (job) => Object.fromEntries(job.result.ops.map((op) => [op.slug, [op.ok, op.rolledBack, op.to]]));
const updateEverything = (options) =>
  panel.ok('POST', '/api/wp/bulk', {
    body: { action: 'update', targets: sites.map(({ slug }) => ({ siteSlug: slug, kind: 'plugin' })), ...options },
  });
const comment = (one, text) =>
  one.fetch('/wp-comments-post.php', {
    method: 'POST',
    body: new URLSearchParams({ comment_post_ID: 1, author: text, email: `${text}@example.test`, comment: text }),
  });

/** It changes the database as it loads, and then breaks every page. */
const fatal = `update_option('bad_schema', 2); $GLOBALS['wpdb']->query('CREATE TABLE IF NOT EXISTS bad_table (id INT)');
  no_such_function();`;

async function assertGoodInAndBadOut(jobs, version) {
  for (const [index, one] of sites.entries()) {
    const job = jobs.find(({ siteSlug }) => siteSlug === one.slug);
    assert.deepEqual(outcomes(job), {
      anchor: [true, false, version],
      bad: [false, true, version],
      tides: [true, false, version],
    });
    assert.deepEqual([job.status, job.result.healthy], ['failed', true]);
    assert.match(job.error, new RegExp(`^bad was rolled back: With bad ${version}, the home page answers 500`));
    assert.deepEqual(
      await pluginVersions(panel, one),
      { anchor: version, bad: '1.0', tides: version },
      `site ${index}`,
    );
    for (const path of ['/', '/hello-world/', '/wp-login.php', '/wp-json/'])
      assert.equal((await one.fetch(path)).status, 200);
    const state = `return [get_option('bad_schema'), $GLOBALS['wpdb']->get_var("SHOW TABLES LIKE 'bad_table'"),
      count(get_option('active_plugins'))];`;
    assert.deepEqual(await sitePhp(one, state), [false, null, 3]);
  }
}

before(async () => {
  directory = await startDirectory();
  panel = await startPanel({ env: directory.env });
  sites = await Promise.all(['bakery', 'harbour', 'pottery'].map((slug) => panel.createSite({ slug })));
  [site] = sites;
  await Promise.all(sites.map((one) => givePlugins(one, 'anchor', 'bad', 'tides')));
});

after(async () => {
  await panel?.stop();
  await directory?.stop();
});

describe('three sites, and one release that is fatal', () => {
  let batch, jobs;

  async function publish(version) {
    await Promise.all([release('anchor', version), release('bad', version, fatal), release('tides', version)]);
    await scan();
  }

  test('the good updates stay, the bad one is rolled back and named, and no comment is lost', async () => {
    await publish('2.0');
    await site.write(
      'wp-content/mu-plugins/no-flood.php',
      `<?php add_filter('wp_is_comment_flood', '__return_false', 99);`,
    );
    const answers = [];
    let isUpdating = true;
    const visitors = (async () => {
      for (let count = 0; isUpdating; await sleep(150))
        answers.push([`c${++count}`, (await comment(site, `c${count}`)).status]);
    })();
    await until('a comment is taken', () => answers.length);

    const answer = await updateEverything();
    batch = answer.batch;
    jobs = await Promise.all(answer.jobs.map(({ id }) => panel.finished(id)));
    await until('comments are taken again', () => answers.at(-1)[1] === 302);
    isUpdating = false;
    await visitors;
    await panel.ok('POST', `${site.path}/files/delete`, { body: { paths: ['wp-content/mu-plugins/no-flood.php'] } });
    await assertGoodInAndBadOut(jobs, '2.0');

    assert.deepEqual([...new Set(answers.map(([, status]) => status))], [302, 503]);
    const stored = await sitePhp(
      site,
      `return $GLOBALS['wpdb']->get_col('SELECT comment_content FROM wp_comments WHERE comment_ID > 1');`,
    );
    assert.deepEqual(stored.sort(), answers.flatMap(([text, status]) => (status === 302 ? [text] : [])).sort());
  });

  test('each job took a backup first, and its log has the fatal error, but not for Read only', async () => {
    const [{ id, result }] = jobs;
    const { items } = await panel.ok('GET', '/api/backups', { query: { type: 'pre_update' } });
    assert.deepEqual([items.length, items.find((one) => one.id === result.backupId).jobId], [3, id]);
    assert.match(logOf(jobs[0]), /undefined function no_such_function\(\) in \S+bad\.php/);
    const { bytes } = await panel.api('GET', `/api/jobs/${id}`, { token: await panel.key() });
    assert.match(String(bytes), /bad was rolled back/);
    assert.doesNotMatch(String(bytes), /no_such_function/);
  });

  test('the batch counts its jobs, and a key for one site sees its share', async () => {
    const shown = await panel.ok('GET', `/api/wp/batches/${batch.id}`);
    assert.deepEqual([shown.batch.targets, shown.batch.totalJobs, shown.batch.counts.failed], [9, 3, 3]);
    assert.deepEqual(
      shown.jobs.map(({ id, batchId }) => [id, batchId]),
      jobs.map(({ id }) => [id, batch.id]),
    );
    assert.deepEqual((await panel.ok('GET', '/api/wp/batches')).items, [shown.batch]);
    assert.equal((await panel.ok('GET', '/api/jobs', { query: { batchId: batch.id } })).total, 3);

    const token = await panel.key({ access: 'manage', sites: ['harbour'] });
    const own = await panel.ok('GET', `/api/wp/batches/${batch.id}`, { token });
    assert.deepEqual([own.batch.targets, own.jobs.map(({ siteSlug }) => siteSlug)], [3, ['harbour']]);
    const body = { action: 'update', targets: [{ siteSlug: 'bakery', kind: 'plugin', slug: 'bad' }] };
    assertRefused(await panel.api('POST', '/api/wp/bulk', { body, token }), 400, /no site "bakery"/);
  });

  test('it ends the same when Platen is killed with the fatal release in place', async () => {
    const installation = new Installation(panel.dataDir);
    const before = installation.inventory();
    await publish('3.0');
    await release(
      'bad',
      '3.0',
      `if (PHP_SAPI !== 'cli' && is_file('/tmp/hold')) { touch('/tmp/held');
      for (; is_file('/tmp/hold'); clearstatcache()) usleep(50000); } ${fatal}`,
    );
    const tmp = new Disk({ folder: installation.path('sites', site.slug, 'tmp') });
    tmp.put('hold', '');
    const queued = (await updateEverything({ backupFirst: false })).jobs;
    await until('the fatal release is being checked', () => tmp.has('held'));
    await killTrees(panel.server.pid);
    tmp.remove('hold');
    assert.equal((await site.fetch('/?visitor')).status, 503);

    await panel.restart();
    const ended = await Promise.all(queued.map(({ id }) => panel.finished(id)));
    assert.match(logOf(ended[0]), /now recovers it/);
    await assertGoodInAndBadOut(ended, '3.0');
    assert.equal(ended[0].result.backupId, null);
    assert.deepEqual(installation.inventory(), before);
  });
});

describe('what counts as broken', () => {
  const bulk = (options) =>
    jobOf(panel, 'POST', `${site.path}/wp/bulk`, {
      ops: [{ kind: 'plugin', slug: 'bad', action: 'update' }],
      backupFirst: false,
      ...options,
    });
  const harms = {
    'a post answers 500': `add_action('template_redirect', fn () => is_single() && no_such_function());`,
    'the sign-in page answers 500': `add_action('login_init', fn () => no_such_function());`,
    'the REST API answers 404': `add_filter('rest_endpoints', '__return_empty_array');`,
    'wp-admin answers 500': `add_action('admin_init', fn () => no_such_function());`,
    'the home page is cut short': `add_action('wp_footer', fn () => exit);`,
    'the home page answers 302': `add_action('template_redirect', fn () => wp_redirect('/') && exit);`,
    // The page has gone out whole by then, and the site's own debug log is elsewhere.
    'PHP logs a fatal error': `add_action('shutdown', fn () => PHP_SAPI === 'cli' || did_action('wp_footer') && no_such_function(), 99);`,
  };
  for (const [finding, code] of Object.entries(harms)) {
    test(finding, async () => {
      await release('bad', '4.0', code);
      const job = await bulk();
      assert.deepEqual(outcomes(job), { bad: [false, true, '4.0'] }, logOf(job));
      assert.ok(job.result.ops[0].error.includes(finding), job.result.ops[0].error);
      assert.match(new Disk(site).text('wp-content/plugins/bad/bad.php'), /Version: 1\.0/);
    });
  }

  test('a release that cannot be downloaded, or needs a newer PHP, fails and changes nothing', async () => {
    await directory.release('plugin', 'bad', '4.1');
    assert.match((await bulk()).error, /^bad failed: .*download_failed/);
    await release('bad', '4.2', '', 'Requires PHP: 99\n');
    const job = await bulk();
    assert.match(job.error, /^bad failed: .*incompatible_php/);
    assert.deepEqual(outcomes(job), { bad: [false, false, '1.0'] });
  });

  test('without the health check, a broken release stays; an update then mends the broken site', async () => {
    await release('bad', '5.0', 'no_such_function();');
    const job = await bulk({ healthCheck: false });
    assert.deepEqual([outcomes(job), job.result.healthy], [{ bad: [true, false, '5.0'] }, null]);
    assert.equal((await site.fetch('/')).status, 500);

    await release('bad', '5.1', 'trigger_error("Old ways", E_USER_WARNING);');
    const { type, result } = await panel.job('POST', `${site.path}/wp/plugins/bad/update`);
    assert.deepEqual(
      [type, result.ops[0].from, result.ops[0].to, result.healthy],
      ['wp.pluginTask', '5.0', '5.1', true],
    );
    assert.ok(result.backupId);
  });
});

describe('one site', () => {
  test('a request that is under way ends before the point to go back to', async () => {
    await release('tides', '6.0', fatal);
    const disk = new Disk(site);
    const slow = sitePhp(
      site,
      `touch('began'); for (; is_file('began'); clearstatcache()) usleep(50000); return add_option('order', 'paid');`,
    );
    await until('the request runs', () => disk.has('began'));
    const { job } = await panel.ok('POST', `${site.path}/wp/plugins/tides/update`);
    await until('the site is closed', async () => (await site.fetch('/?visitor')).status === 503);
    await sleep(2000);
    disk.remove('began');
    assert.equal(await slow, true);
    assert.equal((await panel.finished(job.id)).result.ops[0].rolledBack, true);
    assert.equal(await sitePhp(site, `return get_option('order');`), 'paid');
  });

  test('a theme is updated, or rolled back, and the owner’s maintenance page stays as it was', async () => {
    putComponent(site, 'theme', 'sail', themeFiles('sail', '1.0'));
    await site.wp('theme', 'activate', 'sail');
    await panel.ok('PUT', `${site.path}/wp/maintenance`, { body: { enabled: true } });
    await directory.release('theme', 'sail', '2.0', themeFiles('sail', '2.0', 'no_such_function();'));
    assert.match((await jobOf(panel, 'POST', `${site.path}/wp/themes/sail/update`)).error, /^sail was rolled back/);
    assert.equal((await site.fetch('/')).status, 503);

    await panel.ok('PUT', `${site.path}/wp/maintenance`, { body: { enabled: false } });
    assert.match(await (await site.fetch('/')).text(), /sail 1\.0/);
    await directory.release('theme', 'sail', '2.1', themeFiles('sail', '2.1'));
    await panel.job('POST', `${site.path}/wp/themes/sail/update`);
    assert.match(await (await site.fetch('/')).text(), /sail 2\.1/);
  });

  test('a run that the inventory rules out is 400, and queues nothing', async () => {
    const { total } = await panel.ok('GET', '/api/jobs');
    const ops = [
      { kind: 'plugin', slug: 'anchor', action: 'deactivate' },
      { kind: 'plugin', slug: 'anchor', action: 'update' },
      { kind: 'plugin', slug: 'absent', action: 'delete' },
      { kind: 'theme', slug: 'sail', action: 'delete' },
      { kind: 'core', action: 'delete' },
    ];
    const { details } = assertRefused(
      await panel.api('POST', `${site.path}/wp/bulk`, { body: { ops } }),
      400,
      /no update/,
    );
    assert.equal(details.problems.length, 4);
    assert.equal((await panel.ok('GET', '/api/jobs')).total, total);
  });

  test('activating, deactivating and deleting go the same way', async () => {
    putComponent(site, 'plugin', 'mine', pluginFiles('mine', '1.0', `add_action('wp', fn () => no_such_function());`));
    await panel.ok('POST', `${site.path}/wp/scan`);
    const ops = Object.entries({ anchor: 'deactivate', mine: 'activate', bad: 'delete' }).map(([slug, action]) => ({
      kind: 'plugin',
      slug,
      action,
    }));
    const job = await jobOf(panel, 'POST', `${site.path}/wp/bulk`, { ops, backupFirst: false });
    assert.deepEqual(outcomes(job), {
      anchor: [true, false, '3.0'],
      mine: [false, true, '1.0'],
      bad: [true, false, null],
    });
    assert.deepEqual(await sitePhp(site, `return array_values(get_option('active_plugins'));`), ['tides/tides.php']);
    await panel.ok('POST', `/api/changes/${job.result.ops[2].changeId}/undo`);
    assert.equal((await pluginVersions(panel, site)).bad, '5.1');
  });

  test('a cancelled run keeps what has passed, and opens the site', async () => {
    await Promise.all([release('anchor', '7.0'), release('tides', '7.0'), release('bad', '5.1')]);
    await panel.ok('POST', `${site.path}/wp/scan`);
    const hold = directory.holdDownload('anchor');
    const { job } = await panel.ok('POST', `${site.path}/wp/bulk`, {
      body: { ops: [{ kind: 'plugin', action: 'update' }], backupFirst: false },
    });
    await hold.asked;
    await panel.api('POST', `/api/jobs/${job.id}/cancel`);
    hold.release();
    assert.equal((await panel.finished(job.id)).status, 'canceled');
    const { anchor, tides } = await pluginVersions(panel, site);
    assert.deepEqual([anchor, tides, (await site.fetch('/')).status], ['7.0', '3.0', 200]);
  });

  test('a schedule finds the updates when it runs', async () => {
    await release('tides', '8.0');
    const target = { kind: 'sites', slugs: [site.slug] };
    const body = { name: 'Nightly', action: 'wp.update', target, cron: '0 4 1 1 *', params: { backupFirst: false } };
    const { schedule } = await panel.ok('POST', '/api/schedules', { body });
    assert.deepEqual(outcomes((await runSchedule(panel, schedule.id))[0]), { tides: [true, false, '8.0'] });
    const [again] = await runSchedule(panel, schedule.id);
    assert.deepEqual([again.status, again.result.ops], ['succeeded', []]);
    assert.doesNotMatch(logOf(again), /maintenance/);
  });

  test('while wordpress.org is down, the answer says so', async (t) => {
    directory.fault = { status: 503, body: '' };
    t.after(() => (directory.fault = null));
    const job = await jobOf(panel, 'POST', `${site.path}/wp/plugins/tides/update`);
    assert.match(job.error, /wordpress\.org cannot be asked: it answers 503/);
    assert.equal((await site.fetch('/')).status, 200);
  });
});
