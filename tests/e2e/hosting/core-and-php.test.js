// Updating WordPress itself, from 6.1 to 7.1, and switching between two real versions of PHP.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { binary } from '../support/platen.js';
import { root, succeed } from '../support/process.js';
import { jobOf, logOf } from './support/components.js';
import { until } from './support/held-job.js';
import { killTrees } from './support/installation.js';
import { startDirectory } from './support/outside.js';
import { startPanel, wordpressFolder } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { Disk } from './support/site-files.js';
import { addMuPlugin, sitePhp } from './support/site-php.js';

let directory, panel, site;

/** Platen, in a mount namespace of its own where PHP 8.4 is installed in /usr/local. */
function withSecondPhp() {
  const asUser = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const line = `mount --bind "$0" /usr/local && exec ${asUser.length ? 'setpriv --ambient-caps=-all ' : ''}"$@"`;
  return ['unshare', '--mount', ...asUser, 'sh', '-c', line, join(root, '.cache/php-8.4'), binary];
}

async function zipOfWordPress() {
  const folder = mkdtempSync(join(tmpdir(), 'platen-core-'));
  const code = `$zip = new ZipArchive(); $zip->open($argv[1], ZipArchive::CREATE);
    foreach (new RecursiveIteratorIterator(new RecursiveDirectoryIterator('.', FilesystemIterator::SKIP_DOTS)) as $path) {
      $zip->addFile($path, 'wordpress' . substr($path, 1));
      $zip->setCompressionIndex($zip->lastId, ZipArchive::CM_STORE);
    }`;
  await succeed('php8.2', ['-r', code, join(folder, 'a.zip')], { cwd: wordpressFolder });
  const bytes = readFileSync(join(folder, 'a.zip'));
  rmSync(folder, { recursive: true });
  return bytes;
}

before(async () => {
  directory = await startDirectory();
  const env = { ...directory.env, PLATEN_HOSTING_WORDPRESS: join(root, '.cache/wordpress/6.1') };
  panel = await startPanel({ env, command: withSecondPhp() });
  site = await panel.createSite({ slug: 'harbour', phpVersion: '8.2' });
});

after(async () => {
  await panel?.stop();
  await directory?.stop();
});

describe('WordPress', () => {
  const versions = () =>
    sitePhp(site, `return [get_bloginfo('version'), (int) get_option('db_version'), $GLOBALS['wp_db_version']];`);
  let latest;

  before(async () => {
    [, latest] = /\$wp_version = '(.*)'/.exec(readFileSync(join(wordpressFolder, 'wp-includes/version.php'), 'utf8'));
    directory.core = { version: latest, zip: await zipOfWordPress() };
  });

  test('a release that the site cannot bear is rolled back, with its tables and every file', async (t) => {
    t.after(
      addMuPlugin(site, `PHP_SAPI === 'cli' || str_starts_with($GLOBALS['wp_version'], '6.1') || no_such_function();`),
    );
    const disk = new Disk(site);
    const [before, names] = [await versions(), disk.names('wp-includes')];
    const { core } = await panel.ok('POST', `${site.path}/wp/scan`);
    assert.deepEqual([core.updateVersion, core.updateType], [latest, 'major']);

    const targets = [{ siteSlug: site.slug, kind: 'core' }];
    const { jobs } = await panel.ok('POST', '/api/wp/bulk', {
      body: { action: 'core-update', targets, backupFirst: false },
    });
    const job = await panel.finished(jobs[0].id);
    assert.match(job.error, /^WordPress was rolled back: With WordPress 7.*answers 500/, logOf(job));
    assert.deepEqual([await versions(), disk.names('wp-includes')], [before, names]);
  });

  test('is updated, with its tables', async () => {
    const { type, result } = await panel.job('POST', `${site.path}/wp/core-update`);
    assert.deepEqual([type, result.ops[0].to], ['wp.coreUpdate', latest]);
    const [version, tables, wanted] = await versions();
    assert.deepEqual([version, tables], [latest, wanted]);
    assert.equal((await panel.ok('GET', site.path)).wp.coreUpdate, null);
  });
});

describe('PHP', () => {
  const switchTo = (phpVersion) => jobOf(panel, 'PUT', `${site.path}/php`, { phpVersion });
  const inUse = async () => [
    (await panel.ok('GET', site.path)).phpVersion,
    (await sitePhp(site, 'return PHP_VERSION;')).slice(0, 3),
    (await site.wp('eval', 'echo PHP_VERSION;')).slice(0, 3),
  ];

  test('only an installed version can be chosen', async () => {
    assert.deepEqual((await panel.ok('GET', '/api/meta')).phpVersions, ['8.2', '8.4']);
    assertRefused(await panel.api('PUT', `${site.path}/php`, { body: { phpVersion: '7.4' } }), 400, /8\.2, 8\.4/);
  });

  test('a site that fails on the new one goes back', async (t) => {
    // PHP has had a function of this name since 8.4.
    t.after(addMuPlugin(site, 'function request_parse_body() {}'));
    const job = await switchTo('8.4');
    assert.match(job.error, /With PHP 8\.4, the home page answers 500, so the site is back on 8\.2.*redeclare/s);
    assert.deepEqual(await inUse(), ['8.2', '8.2', '8.2']);
  });

  test('so does one whose Platen is killed during the check', async (t) => {
    const disk = new Disk(site);
    t.after(addMuPlugin(site, `if (PHP_MINOR_VERSION === 4) { touch(ABSPATH . 'checked'); sleep(3); }`));
    const { job } = await panel.ok('PUT', `${site.path}/php`, { body: { phpVersion: '8.4' } });
    await until('the site is checked', () => disk.has('checked'));
    await killTrees(panel.server.pid);
    await panel.restart();
    assert.match((await panel.finished(job.id)).error, /on PHP 8\.2, as it was/);
    assert.deepEqual(await inUse(), ['8.2', '8.2', '8.2']);
  });

  test('pages and commands switch together, and a restore brings back the backup’s', async () => {
    const { result } = await panel.job('POST', `${site.path}/backups`);
    const job = await switchTo('8.4');
    assert.equal(job.status, 'succeeded', job.error);
    assert.deepEqual(await inUse(), ['8.4', '8.4', '8.4']);
    await panel.job('POST', `/api/backups/${result.backupId}/restore`, { body: { skipPreRestoreBackup: true } });
    assert.deepEqual(await inUse(), ['8.2', '8.2', '8.2']);
  });
});
