// Plugins and themes: the catalog, and what a site has installed.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { writeZip } from './support/archives.js';
import { startPanel } from './support/panel.js';
import { assertRefused, failedJob, reasonOfFailure } from './support/refusals.js';
import { addMuPlugin, sitePhp } from './support/site-php.js';

let scratch, panel, site;
let zipCount = 0;
const offered = {};

async function zipOf(tree) {
  const file = join(scratch, `${++zipCount}.zip`);
  await writeZip(file, tree);
  return readFileSync(file);
}

/** A plugin that signs every page, and notes who activated it. */
function plugin(slug, { version = '1.0' } = {}) {
  return {
    [`${slug}/${slug}.php`]: `<?php
      // Plugin Name: The ${slug}
      // Version: ${version}
      add_action('wp_footer', fn () => print('<!-- ${slug} ${version} is on -->'));
      register_activation_hook(__FILE__, fn () => update_option('activator', wp_get_current_user()->user_login));`,
  };
}

function theme(slug, header = '') {
  return {
    [`${slug}/style.css`]: `/*\nTheme Name: The ${slug}\nVersion: 3.1\n${header}\n*/`,
    [`${slug}/index.php`]: `Drawn by ${slug}`,
  };
}

function upload(bytes, { name = 'download (1).zip', field = 'file' } = {}) {
  const body = new FormData();
  body.append(field, new Blob([bytes]), name);
  return panel.api('POST', '/api/plugins/upload', { body });
}

async function offer(tree) {
  const { status, body, bytes } = await upload(await zipOf(tree));
  assert.equal(status, 201, String(bytes));
  return (offered[body.plugin.slug] = body.plugin);
}

const catalog = async () => (await panel.ok('GET', '/api/plugins')).items;
const home = async (which = site) => (await which.fetch('/')).text();
const isOn = async (slug, which) => new RegExp(`<!-- ${slug} \\S+ is on`).test(await home(which));
const isInstalled = (folder) => existsSync(join(site.folder, 'wp-content', folder));
const fromCatalog = (slug, more) => ({ body: { source: { kind: 'catalog', id: offered[slug].id }, ...more } });
const inventory = () => panel.ok('GET', `${site.path}/wp/status`);

before(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'platen-zips-'));
  panel = await startPanel();
});

after(async () => {
  await panel?.stop();
  rmSync(scratch, { recursive: true });
});

describe('the catalog', () => {
  test('names an upload after the plugin in it', async () => {
    await offer(plugin('anchor'));
    await offer(plugin('buoy'));
    assert.partialDeepStrictEqual(await catalog(), [
      { id: offered.anchor.id, slug: 'anchor', name: 'The anchor', isDefault: false },
      { id: offered.buoy.id, slug: 'buoy', name: 'The buoy', isDefault: false },
    ]);
  });

  test('refuses what is not the zip of a plugin', async () => {
    assertRefused(await upload('Not a zip.'), 400, /zip/i);
    assertRefused(await upload(await zipOf({ 'notes/readme.txt': 'No plugin here.' })), 400, /plugin/i);
    assertRefused(await upload(await zipOf(plugin('cleat')), { field: 'attachment' }), 400, /file/);
    assertRefused(await panel.api('POST', '/api/plugins/upload', { body: {} }), 400, /multipart/);
    assert.equal((await catalog()).length, 2);
  });

  test('offers a plugin of wordpress.org once, and offline only by force', async () => {
    const add = (more) => panel.api('POST', '/api/plugins', { body: { kind: 'wporg', slug: 'sextant', ...more } });
    assertRefused(await add(), 502, /force/);
    assertRefused(await add({ slug: 'https://example.test/a.zip', force: true }), 400, /slug/);
    const { status, body } = await add({ force: true, name: 'Sextant', isDefault: true });
    assert.equal(status, 201);
    offered.sextant = body.plugin;
    assert.partialDeepStrictEqual(await catalog(), [
      { kind: 'wporg', slug: 'sextant', name: 'Sextant', isDefault: true },
    ]);
    assertRefused(await add({ force: true }), 409, /sextant/);
  });

  test('changes only the fields given, and needs one', async () => {
    const path = `/api/plugins/${offered.anchor.id}`;
    await panel.ok('PUT', path, { body: { isDefault: true } });
    await panel.ok('PUT', path, { body: { name: 'Our anchor' } });
    assert.partialDeepStrictEqual(await catalog(), [{ slug: 'anchor', name: 'Our anchor', isDefault: true }]);
    assertRefused(await panel.api('PUT', path, { body: {} }), 400);
    assertRefused(await panel.api('PUT', '/api/plugins/999', { body: { name: 'None' } }), 404);
  });

  test('gives a new site its defaults, of which one that fails only warns', async () => {
    site = await panel.createSite({ slug: 'shop', adminUser: 'keeper' });
    assert.deepEqual([await isOn('anchor'), isInstalled('plugins/buoy')], [true, false]);
    const [{ id }] = (await panel.ok('GET', '/api/jobs', { query: { type: 'site.create' } })).items;
    const warnings = (await panel.finished(id)).logs.filter(({ level }) => level === 'warn');
    assert.match(warnings.map(({ message }) => message).join('\n'), /sextant.*offline/i);
  });

  test('gives a new site the plugins that it names, in place of the defaults', async () => {
    const chosen = await panel.createSite({ slug: 'blog', plugins: { catalogIds: [offered.buoy.id] } });
    assert.deepEqual([await isOn('anchor', chosen), await isOn('buoy', chosen)], [false, true]);
  });

  test('withdraws a plugin with its zip, and sites keep their copies', async () => {
    await panel.ok('DELETE', `/api/plugins/${offered.anchor.id}`);
    assert.deepEqual((await catalog()).map(({ slug }) => slug).sort(), ['buoy', 'sextant']);
    assert.equal(await panel.platen.sql('SELECT plugin_id FROM catalog_zips'), String(offered.buoy.id));
    assert.equal(await isOn('anchor'), true);
    assertRefused(await panel.api('POST', `${site.path}/wp/plugins`, fromCatalog('anchor')), 404);
  });
});

describe("a site's plugins", () => {
  const path = (rest = '') => `${site.path}/wp/plugins${rest}`;

  test('one is installed without being activated, on request', async () => {
    const job = await panel.job('POST', path(), fromCatalog('buoy', { activate: false }));
    assert.equal(job.type, 'wp.pluginTask');
    assert.deepEqual([isInstalled('plugins/buoy'), await isOn('buoy')], [true, false]);
    assert.equal(statSync(join(site.folder, 'wp-content/plugins/buoy/buoy.php')).uid, statSync(site.folder).uid);
    const { items } = await panel.ok('GET', path());
    assert.partialDeepStrictEqual(items, [
      { name: 'anchor', status: 'active', version: '1.0' },
      { name: 'buoy', status: 'inactive', version: '1.0' },
    ]);
  });

  test("it is activated by the site's administrator, and the inventory follows", async () => {
    await panel.job('POST', path('/buoy/activate'));
    assert.equal(await isOn('buoy'), true);
    assert.equal(await sitePhp(site, `return get_option('activator');`), 'keeper');
    assert.partialDeepStrictEqual((await inventory()).plugins, [{ slug: 'buoy', status: 'active' }]);
  });

  test('it is deactivated', async () => {
    await panel.job('POST', path('/buoy/deactivate'));
    assert.deepEqual([isInstalled('plugins/buoy'), await isOn('buoy')], [true, false]);
  });

  test('a newer upload replaces it, and is activated by default', async () => {
    await offer(plugin('buoy', { version: '2.0' }));
    await panel.job('POST', path(), fromCatalog('buoy'));
    assert.match(await home(), /buoy 2\.0 is on/);
  });

  test('one that breaks the site can still be deactivated', async () => {
    await site.write('wp-content/plugins/buoy/buoy.php', '<?php // Plugin Name: The buoy\nno_such_function();');
    assert.equal((await site.fetch('/')).status, 500);
    await panel.job('POST', path('/buoy/deactivate'));
    assert.equal((await site.fetch('/')).status, 200);
  });

  test('one that fails as it is activated stays off, and the job says why', async () => {
    assert.match((await failedJob(panel, 'POST', path('/buoy/activate'))).error, /no_such_function/);
    assert.equal((await site.fetch('/')).status, 200);
  });

  test('an active one is deleted', async () => {
    await panel.job('DELETE', path('/anchor'));
    assert.equal(isInstalled('plugins/anchor'), false);
    assert.deepEqual(await sitePhp(site, `return array_values(get_option('active_plugins'));`), []);
  });

  test('one that is not there is named in the failure', async () => {
    assert.match(await reasonOfFailure(panel, 'POST', path('/kraken/activate')), /kraken/);
    assert.match(await reasonOfFailure(panel, 'DELETE', path('/kraken')), /kraken/);
  });

  test('a name is never taken for an option', async () => {
    assertRefused(await panel.api('DELETE', path('/--all')), 400);
    assert.equal(isInstalled('plugins/buoy'), true);
  });

  test('offline, wordpress.org is not tried', async () => {
    const body = { source: { kind: 'wporg', slug: 'sextant' } };
    assert.match(await reasonOfFailure(panel, 'POST', path(), { body }), /offline/i);
    assert.match(await reasonOfFailure(panel, 'POST', `${site.path}/wp/themes`, { body }), /offline/i);
  });
});

describe("a site's themes", () => {
  const path = (rest = '') => `${site.path}/wp/themes${rest}`;

  async function install(slug, header, more) {
    await site.write(`${slug}.zip`, await zipOf(theme(slug, header)));
    return panel.job('POST', path(), { body: { source: { kind: 'file', path: `${slug}.zip` }, ...more } });
  }

  test("one is installed from a zip among the site's files, and then switched to", async () => {
    assert.equal((await install('hull', '', { activate: false })).type, 'wp.themeTask');
    assert.doesNotMatch(await home(), /Drawn by/);
    await panel.job('POST', path('/hull/activate'));
    assert.equal(await home(), 'Drawn by hull');
  });

  test('one is installed and switched to at once', async () => {
    await install('dinghy', 'Template: hull', { activate: true });
    assert.equal(await home(), 'Drawn by dinghy');
  });

  test('neither the active one nor its parent is deleted', async () => {
    assert.match(await reasonOfFailure(panel, 'DELETE', path('/dinghy')), /active/);
    assert.match(await reasonOfFailure(panel, 'DELETE', path('/hull')), /parent/);
    assert.deepEqual([isInstalled('themes/dinghy'), isInstalled('themes/hull')], [true, true]);
  });

  test('any other is', async () => {
    await panel.job('DELETE', path('/twentytwentyfive'));
    assert.equal(isInstalled('themes/twentytwentyfive'), false);
  });

  test('one that is not there changes nothing', async () => {
    assert.match(await reasonOfFailure(panel, 'POST', path('/kraken/activate')), /kraken/);
    const body = { source: { kind: 'file', path: 'kraken.zip' } };
    assert.match(await reasonOfFailure(panel, 'POST', path(), { body }), /kraken\.zip/);
    assert.equal(await home(), 'Drawn by dinghy');
  });
});

describe('the inventory', () => {
  test('has the version that WordPress reports', async () => {
    const version = await sitePhp(site, `return $GLOBALS['wp_version'];`);
    assert.deepEqual(await panel.ok('GET', `${site.path}/wp/version`), { version });
    assert.equal((await inventory()).core.version, version);
  });

  test('is stored, and a scan brings it up to date, with the updates that WordPress knows of', async (t) => {
    const update = `(object) ['slug' => 'cleat', 'plugin' => 'cleat.php', 'new_version' => '1.1', 'package' => '']`;
    const known = `(object) ['last_checked' => time(), 'response' => ['cleat.php' => ${update}]]`;
    t.after(addMuPlugin(site, `add_filter('pre_site_transient_update_plugins', fn () => ${known});`));
    await site.write('wp-content/plugins/cleat.php', '<?php\n// Plugin Name: The cleat\n// Version: 1.0\n');
    const earlier = await inventory();
    assert.ok(!earlier.plugins.some(({ slug }) => slug === 'cleat'));

    const scanned = await panel.ok('POST', `${site.path}/wp/scan`);
    assert.deepEqual(await inventory(), scanned);
    assert.ok(scanned.scannedAt > earlier.scannedAt);
    assert.partialDeepStrictEqual(scanned, {
      siteSlug: 'shop',
      scanError: null,
      plugins: [{ kind: 'plugin', slug: 'cleat', title: 'The cleat', version: '1.0', updateVersion: '1.1' }],
      themes: [
        { kind: 'theme', slug: 'dinghy', version: '3.1', status: 'active', actionable: { delete: false } },
        { kind: 'theme', slug: 'hull', actionable: { activate: true, delete: false } },
      ],
      counts: { updates: 1 },
    });
    assert.partialDeepStrictEqual((await panel.ok('GET', site.path)).wp, { scannedAt: scanned.scannedAt, updates: 1 });
    const { items } = await panel.ok('GET', `${site.path}/wp/plugins`);
    assert.partialDeepStrictEqual(items, [{ name: 'cleat', update_version: '1.1' }]);
  });

  test('outlasts a scan that fails, and says what went wrong', async (t) => {
    const { plugins } = await inventory();
    t.after(addMuPlugin(site, 'no_such_compass();'));
    await panel.api('POST', `${site.path}/wp/scan`);
    const kept = await inventory();
    assert.deepEqual(kept.plugins, plugins);
    assert.ok(kept.scanError);
  });
});
