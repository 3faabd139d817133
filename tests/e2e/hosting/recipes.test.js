// Recipes, their secrets and hooks, and their signed catalog.
import assert from 'node:assert/strict';
import { generateKeyPairSync, sign } from 'node:crypto';
import { after, before, describe, test } from 'node:test';

import { allJobsEnd, jobOf, logOf } from './support/components.js';
import { faults, pluginFiles, startDirectory, startService } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { watchArguments } from './support/process-watch.js';
import { assertRefused } from './support/refusals.js';
import { sitePhp } from './support/site-php.js';

const key = `K'3y "{{url}}" $(x);?>-7788`;
const keys = generateKeyPairSync('ed25519');
let panel, directory, vendor, catalog, published, site, reader;

const tell = (word) => ({
  run: 'wp',
  args: ['charts', word, '{{inputs.key}}', '{{oldUrl}}', '{{newUrl}}'],
  expect: '^Done',
});
const recipe = {
  ...{ type: 'plugin-recipe', typeVersion: 1, id: 'charts-pro', name: 'Charts Pro', plugin: 'charts' },
  inputs: [
    { id: 'key', label: 'Licence key', constant: 'CHARTS_KEY' },
    { id: 'email', label: 'Account', secret: false },
  ],
  hooks: {
    afterInstall: [
      { run: 'wp', args: ['no-such-command'], optional: true },
      { ...tell('activate'), label: 'Activating' },
    ],
    afterUrlChange: [tell('move')],
    beforeRemove: [tell('release')],
    verify: [
      {
        run: 'php',
        code: `exit(getenv('WPL7_INPUT_KEY') === CHARTS_KEY && getenv('WPL7_SITE_URL') === home_url() ? 0 : 1);`,
      },
    ],
  },
};

/** It passes its words on to its vendor, and echoes the key when that refuses. */
const plugin = () => `defined('WP_CLI') && WP_CLI::add_command('charts', function ($words) {
  $reply = wp_remote_post('${vendor.url}', ['body' => json_encode($words)]);
  echo wp_remote_retrieve_response_code($reply) === 200 ? "Checked\\nDone" : 'Vendor refuses ' . strtoupper($words[1]);
});`;

const told = () => vendor.requests.splice(0).map(({ body }) => JSON.parse(body));
const recipes = async (token) =>
  Object.fromEntries((await panel.ok('GET', '/api/recipes', { token })).items.map((one) => [one.id, one]));
const state = async (token) => (await panel.ok('GET', `${site.path}/wp/recipes`, { token })).items[0];
const apply = (body) => jobOf(panel, 'POST', `${site.path}/wp/recipes/apply`, body);
const setInput = (name, value) => panel.ok('PUT', `/api/recipes/charts-pro/inputs/${name}`, { body: { value } });
const constant = async () =>
  (await allJobsEnd(panel)) && sitePhp(site, `return defined('CHARTS_KEY') ? CHARTS_KEY : null;`);

before(async () => {
  [directory, vendor, catalog] = await Promise.all([
    startDirectory(),
    startService(() => ({})),
    startService(({ pathname }) => published?.[pathname]),
  ]);
  const feeds = {
    PLATEN_FEEDS_RECIPES: `${catalog.url}/index.json`,
    PLATEN_FEEDS_RECIPES_KEY: keys.publicKey.export({ type: 'spki', format: 'pem' }),
  };
  panel = await startPanel({ env: { ...directory.env, ...feeds } });
  await directory.release('plugin', 'charts', '1.0', pluginFiles('charts', '1.0', plugin()));
  reader = await panel.key();
});

after(async () => {
  await panel?.stop();
  await Promise.all([directory, vendor, catalog].map((server) => server?.stop()));
});

describe('a local recipe', () => {
  test('is stored, and runs nowhere until its inputs are set', async () => {
    await panel.ok('POST', '/api/recipes/local', { body: { recipe } });
    assert.deepEqual(await panel.ok('GET', '/api/recipes/charts-pro/definition', { token: reader }), recipe);
    site = await panel.createSite({ slug: 'harbour', plugins: { extraWporgSlugs: ['charts'] } });
    const { status, message } = await state();
    assert.deepEqual([status, message, told()], ['not-set-up', 'It needs: Licence key, Account.', []]);
  });

  test('never shows a secret input, and below Full no input', async () => {
    await setInput('key', ` ${key}\n`);
    await setInput('email', 'ana@example.test');
    const shown = async (token) =>
      (await recipes(token))['charts-pro'].inputs.map(({ set, display }) => [set, display]);
    assert.deepEqual(await shown(), [
      [true, '•••7788'],
      [true, 'ana@example.test'],
    ]);
    assert.deepEqual(await shown(await panel.key({ access: 'manage' })), [
      [true, null],
      [true, null],
    ]);
    assert.ok(!(await panel.platen.storedText()).includes(key));
    assertRefused(
      await panel.api('PUT', '/api/recipes/charts-pro/inputs/other', { body: { value: 'a' } }),
      404,
      /no input other/,
    );
    assert.equal(await constant(), key);
  });

  test('is applied, with the key as it is and in no argument list', async () => {
    const watch = watchArguments();
    const job = await apply({ recipeId: 'charts-pro' });
    assert.deepEqual(
      [job.status, job.result],
      ['succeeded', { recipes: [{ recipeId: 'charts-pro', status: 'active' }] }],
      logOf(job),
    );
    assert.deepEqual([told(), (await state()).status], [[['activate', key, site.url, site.url]], 'active']);
    assert.deepEqual(
      watch.stop().filter((words) => words.includes('7788') && words.includes("K'3y")),
      [],
    );
    await apply({ hook: 'verify' });
    assert.deepEqual(told(), []);
  });

  test('fails when its output is not as expected, which hides the key, and from Read only all', async (t) => {
    vendor.fault = faults['an error'];
    t.after(() => (vendor.fault = null));
    const job = await apply();
    assert.deepEqual([job.status, told().length], ['failed', 1]);
    assert.match(logOf(job), /Vendor refuses •••$/m);
    const { status, message, output } = await state();
    assert.deepEqual(
      [status, message, output],
      ['failed', '"Activating" did not print what was expected.', 'Vendor refuses •••'],
    );
    for (const path of [`/api/jobs/${job.id}`, `${site.path}/wp/recipes`]) {
      assert.doesNotMatch(String((await panel.api('GET', path, { token: reader })).bytes), /refuses/);
    }
  });

  test('runs as its plugin is activated, and not while that is inactive', async () => {
    await panel.job('POST', `${site.path}/wp/plugins/charts/deactivate`);
    await apply();
    assert.deepEqual([(await state()).status, told()], ['inactive', []]);
    await panel.job('POST', `${site.path}/wp/plugins/charts/activate`);
    assert.deepEqual([(await state()).status, told().length], ['active', 1]);
  });

  test('runs for a new site, when that goes live, and before it is deleted', async () => {
    const other = await panel.createSite({ slug: 'bakery', plugins: { extraWporgSlugs: ['charts'] } });
    const { url } = (await panel.job('POST', `${other.path}/go-live`, { body: { domains: ['rye.localhost'] } })).result;
    assert.equal((await recipes())['charts-pro'].sites, 2);
    await panel.job('DELETE', other.path, { query: { finalBackup: false } });
    assert.deepEqual(told(), [
      ['activate', key, other.url, other.url],
      ['move', key, other.url, url],
      ['release', key, url, url],
    ]);
  });

  test('leaves the live site’s licence alone on a staging copy', async () => {
    await panel.job('POST', `${site.path}/clone`, { body: { slug: 'rehearsal' } });
    assertRefused(await panel.api('POST', '/api/sites/rehearsal/wp/recipes/apply'), 409, /staging copy/);
    const job = await panel.job('DELETE', '/api/sites/rehearsal', { query: { finalBackup: false } });
    assert.deepEqual([told(), /Charts Pro/.test(logOf(job))], [[], false]);
  });

  test('takes its constant off the sites when it is disabled, or its input erased', async () => {
    const enable = (enabled) => panel.ok('PUT', '/api/recipes/charts-pro/enabled', { body: { enabled } });
    await enable(false);
    assert.deepEqual([await constant(), await state()], [null, undefined]);
    await enable(true);
    assert.equal(await constant(), key);
    await panel.ok('DELETE', '/api/recipes/charts-pro/inputs/key');
    assert.deepEqual([await constant(), (await state()).status], [null, 'not-set-up']);
  });

  test('is erased with its inputs', async () => {
    assert.deepEqual(await panel.ok('DELETE', '/api/recipes/charts-pro/install'), { recipe: null });
    const again = await panel.ok('POST', '/api/recipes/local', { body: { recipe } });
    assert.deepEqual(
      again.recipe.inputs.map(({ set }) => set),
      [false, false],
    );
  });

  const step = (fields) => ({ hooks: { verify: [{ run: 'wp', args: ['a'], ...fields }] } });
  const refused = {
    'a newer version': [{ typeVersion: 2 }, /typeVersion/],
    'an unknown hook': [{ hooks: { afterinstall: [] } }, /afterinstall/],
    'an input that it does not declare': [step({ args: ['{{inputs.kye}}'] }), /no \{\{inputs\.kye\}\}/],
    'a step without its code': [step({ run: 'php' }), /needs code/],
    'a broken expectation': [step({ expect: '(' }), /no regular expression/],
    'a line for a list of words': [step({ args: 'a b' }), /\[0\]\.args has the wrong type/],
  };
  for (const [name, [fields, message]] of Object.entries(refused)) {
    test(`is refused with ${name}`, async () =>
      assertRefused(
        await panel.api('POST', '/api/recipes/local', { body: { recipe: { ...recipe, ...fields } } }),
        400,
        message,
      ));
  }
});

describe('the catalog', () => {
  const maps = { ...recipe, id: 'maps', name: 'Maps', plugin: 'maps' };
  const refresh = () => panel.ok('POST', '/api/catalog/refresh');

  function publish(generatedAt, entries, { privateKey } = keys) {
    const index = Buffer.from(JSON.stringify({ generatedAt, entries }));
    published = {
      '/index.json': index,
      '/index.json.sig': { keyId: 'one', signature: sign(null, index, privateKey).toString('base64') },
    };
  }

  async function assertKept(message) {
    const { outcome, catalog: now } = await refresh();
    assert.deepEqual([outcome, (await recipes()).maps.name], ['failed', 'Maps 2']);
    assert.match(now.error, message);
  }

  test('offers its recipes, but for those of a newer kind and those that a local one replaces', async () => {
    publish('2026-05-01T10:00:00.000Z', [
      maps,
      { ...recipe, name: 'Theirs' },
      { ...maps, id: 'later', typeVersion: 2 },
    ]);
    assert.deepEqual([(await refresh()).outcome, (await refresh()).outcome], ['updated', 'unchanged']);
    const { entries, unsupported, keyId, error } = await panel.ok('GET', '/api/catalog');
    assert.deepEqual([entries, unsupported, keyId, error], [2, 1, 'one', null]);
    assert.deepEqual(
      Object.values(await recipes()).map(({ name, source, installed }) => [name, source, installed]),
      [
        ['Charts Pro', 'local', true],
        ['Maps', 'catalog', false],
      ],
    );
  });

  test('a recipe is installed from it, and follows it', async () => {
    assertRefused(
      await panel.api('PUT', '/api/recipes/maps/enabled', { body: { enabled: true } }),
      409,
      /not installed/,
    );
    await panel.ok('POST', '/api/recipes/maps/install');
    publish('2026-06-01T10:00:00.000Z', [{ ...maps, name: 'Maps 2' }]);
    await refresh();
    const { name, enabled } = (await recipes()).maps;
    assert.deepEqual([name, enabled], ['Maps 2', true]);
  });

  test('one that another key signed, that was changed, or that is older, is not used', async () => {
    publish('2026-07-01T10:00:00Z', [maps], generateKeyPairSync('ed25519'));
    await assertKept(/signature/);
    publish('2026-07-01T10:00:00Z', [maps]);
    published['/index.json'] = Buffer.from(String(published['/index.json']).replace('Maps', 'Mops'));
    await assertKept(/signature/);
    publish('2026-05-01T10:00:00Z', [maps]);
    await assertKept(/older/);
  });

  for (const [name, fault] of Object.entries(faults)) {
    test(`with ${name}, the last good copy stays`, async (t) => {
      catalog.fault = fault;
      t.after(() => (catalog.fault = null));
      await assertKept(/^The catalog cannot be used/);
    });
  }

  test('without an address, there is none', async () => {
    await panel.restart({ env: { PLATEN_FEEDS_RECIPES: '' } });
    assert.deepEqual([(await refresh()).outcome, Object.keys(await recipes())], ['disabled', ['charts-pro']]);
  });
});
