// Making a site: what it starts with, what is refused, and what a failure leaves.
import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { connectHttp } from '../support/client.js';
import { visit } from '../support/visit.js';
import { until } from './support/held-job.js';
import { Installation } from './support/installation.js';
import { startPanel, wordpressFolder } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { signIn } from './support/sign-in.js';
import { sitePhp } from './support/site-php.js';

// What a release from wordpress.org has and Debian's lacks, and a way to break an installation near its end.
const additions = {
  'wp-content/plugins/hello.php': '<?php // Plugin Name: Hello Dolly',
  'wp-content/plugins/akismet/akismet.php': '<?php // Plugin Name: Akismet',
  'wp-content/mu-plugins/doom.php': `<?php
    add_action('wp_install', function () {
      if (get_option('blogname') !== 'Doomed') return;
      for (touch(ABSPATH . 'held'); file_exists(ABSPATH . 'held'); clearstatcache()) usleep(20000);
      throw new RuntimeException('The installation is doomed.');
    });`,
};

let source, panel, plain, custom;

const create = (fields) => panel.api('POST', '/api/sites', { body: { title: 'New', adminUser: 'admin', ...fields } });
const slugs = async () => (await panel.ok('GET', '/api/sites')).items.map(({ slug }) => slug);
const options = (site, ...names) => sitePhp(site, `return array_map('get_option', ${JSON.stringify(names)});`);

before(async () => {
  source = mkdtempSync(join(tmpdir(), 'platen-source-'));
  cpSync(wordpressFolder, source, { recursive: true });
  for (const [path, content] of Object.entries(additions)) {
    mkdirSync(dirname(join(source, path)), { recursive: true });
    writeFileSync(join(source, path), content);
  }
  panel = await startPanel({ env: { PLATEN_HOSTING_WORDPRESS: source } });
  [plain, custom] = await Promise.all([
    panel.createSite({ title: 'Tide Tables' }),
    panel.createSite({
      slug: 'harbour',
      title: 'Café du Port',
      domainMode: 'custom',
      domains: ['harbour.example', 'www.harbour.example'],
      adminUser: 'keeper',
      adminEmail: 'keeper@example.test',
      adminPassword: 'a password of my own',
      discourageSearchEngines: false,
      phpVersion: '8.2',
      serverId: 1,
    }),
  ]);
});

after(async () => {
  await panel?.stop();
  rmSync(source, { recursive: true });
});

describe('a site made with a title and a user alone', () => {
  test('takes its slug from the title, and serves its home page under that name', async () => {
    assert.equal(plain.url, `http://tide-tables.localhost:${panel.port}`);
    const home = await plain.fetch('/');
    assert.equal(home.status, 200);
    assert.match(await home.text(), /<title>Tide Tables<\/title>/);
  });

  test("has a generated password that signs in, and the panel's default email", async () => {
    assert.ok(plain.adminPassword.length >= 16);
    assert.ok(await signIn(plain));
    assert.deepEqual(await options(plain, 'admin_email'), ['admin@example.test']);
  });

  test('has permalinks by post name, and asks search engines to stay away', async () => {
    const post = await plain.fetch('/hello-world/');
    assert.equal(post.status, 200);
    assert.match(await post.text(), /<meta name='robots' content='noindex/);
    assert.equal((await plain.fetch('/no-such-post/')).status, 404);
  });

  test('has neither Akismet nor Hello Dolly', () => {
    assert.deepEqual(readdirSync(join(plain.folder, 'wp-content/plugins')), ['index.php']);
  });

  test('has a record that tells the truth', async () => {
    const record = await panel.ok('GET', plain.path);
    const [dbName, tablePrefix] = await sitePhp(plain, `return [DB_NAME, $GLOBALS['table_prefix']];`);
    assert.partialDeepStrictEqual(record, {
      slug: 'tide-tables',
      title: 'Tide Tables',
      kind: 'hosted',
      external: false,
      serverId: 1,
      primaryDomain: 'tide-tables.localhost',
      domains: ['tide-tables.localhost'],
      devHostname: 'tide-tables.localhost',
      isLive: false,
      phpVersion: '8.2',
      status: 'running',
      up: true,
      httpStatus: 200,
      url: plain.url,
      locale: 'en_US',
      adminUser: 'admin',
      adminEmail: 'admin@example.test',
      containerState: 'running',
      dbName,
      tablePrefix,
    });
    assert.ok(record.createdAt > Date.now() - 3_600_000 && record.createdAt <= Date.now());
  });
});

describe('a site made with every choice', () => {
  test('has its title, user, password and email, and is open to search engines', async () => {
    const values = await options(custom, 'blogname', 'admin_email', 'blog_public');
    assert.deepEqual(values, ['Café du Port', 'keeper@example.test', '1']);
    assert.ok(await signIn(custom, 'keeper', 'a password of my own'));
  });

  test('lives at its first domain, to which its other names lead', async () => {
    assert.equal(custom.url, `http://harbour.example:${panel.port}`);
    for (const name of ['www.harbour.example', 'harbour.localhost']) {
      const response = await visit(`http://${name}:${panel.port}/hello-world/?from=here`);
      assert.equal(response.status, 301, name);
      assert.equal(response.headers.get('location'), `${custom.url}/hello-world/?from=here`);
    }
  });
});

test('the list has each site with the fields that clients read, and pages', async () => {
  const { items, total } = await panel.ok('GET', '/api/sites', { query: { limit: 1 } });
  assert.equal(total, 2);
  assert.equal(items.length, 1);
  assert.partialDeepStrictEqual(items[0], { slug: 'harbour', primaryDomain: 'harbour.example', isLive: true });
  const fields = `id slug title kind external serverId serverName primaryDomain domains devHostname isLive phpVersion
    status up httpStatus lastCheckedAt diskBytes recentTraffic wp createdAt`.split(/\s+/);
  assert.deepEqual(Object.keys(items[0]).sort(), fields.sort());
});

test('a name that no site has gets no site', async () => {
  assertRefused(await panel.api('GET', '/api/sites/nowhere'), 404, /nowhere/);
  assert.equal((await visit(`http://nowhere.localhost:${panel.port}/`)).status, 404);
});

describe('a new site is a gateway site', () => {
  const addPost = async (client, title, where) => {
    const created = await client.ability('blu-add-post', { title, content: 'At six.', status: 'publish' }, where);
    assert.equal(created.statusCode, 201, JSON.stringify(created));
  };
  const shows = async (site, title) => (await (await site.fetch('/')).text()).includes(title);

  test("at Platen's own address, though its domain has no DNS", async () => {
    const client = await panel.platen.httpClient(panel.server.mcpUrl, { token: panel.token });
    await addPost(client, 'High water', { site: custom.slug });
    assert.deepEqual([await shows(custom, 'High water'), await shows(plain, 'High water')], [true, false]);
  });

  test('at its own /wp-json/blu/mcp, which means that site', async (t) => {
    const headers = { authorization: `Bearer ${panel.token}` };
    const client = await connectHttp(`${plain.url}/wp-json/blu/mcp`, headers, { fetch: visit });
    t.after(() => client.close());
    await addPost(client, 'Low water');
    assert.deepEqual([await shows(custom, 'Low water'), await shows(plain, 'Low water')], [false, true]);
  });

  test('where a key is still needed, and the panel is not to be had', async () => {
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    assert.equal((await plain.fetch('/wp-json/blu/mcp', { method: 'POST', headers, body: '{}' })).status, 401);
    const response = await plain.fetch('/api/sites', { headers: { authorization: `Bearer ${panel.token}` } });
    assert.equal(response.status, 404);
  });
});

describe('creation refuses, and makes nothing of,', () => {
  const custom = (domains) => ({ domainMode: 'custom', domains });
  const cases = [
    ['no title', { title: undefined }, 400, /title/],
    ['a title of 201 characters', { title: 'x'.repeat(201) }, 400, /title/],
    ['no user', { adminUser: undefined }, 400, /adminUser/],
    ['a user name that WordPress would alter', { adminUser: '<b>me</b>' }, 400, /adminUser/],
    ['a short slug', { slug: 'ab' }, 400, /slug/],
    ['a long slug', { slug: 'a'.repeat(33) }, 400, /slug/],
    ['a slug with capitals', { slug: 'Shop' }, 400, /slug/],
    ['a slug that ends in a dash', { slug: 'shop-' }, 400, /slug/],
    ['a reserved slug', { slug: 'admin' }, 400, /reserved/],
    ['a slug that is taken', { slug: 'harbour' }, 409, /harbour/],
    ['a short password', { adminPassword: 'too short' }, 400, /adminPassword/],
    ['an email that is none', { adminEmail: 'keeper' }, 400, /adminEmail/],
    ['a PHP that is not installed', { phpVersion: '5.6' }, 400, /8\.2/],
    ['an unknown server', { serverId: 2 }, 400, /server/i],
    ['an unknown field', { theme: 'blue' }, 400, /theme/],
    ['an unknown plugin of the catalog', { plugins: { catalogIds: [99] } }, 400, /99/],
    ['custom domains without any', custom(undefined), 400, /domains/],
    ['eleven domains', custom([...Array(11).keys()].map((n) => `d${n}.example`)), 400, /domains/],
    ['an address in place of a domain', custom(['https://shop.example/']), 400, /domain/],
    ["another site's domain", custom(['WWW.harbour.example']), 409, /www\.harbour\.example/i],
    ["another site's development name", custom(['tide-tables.localhost']), 409, /tide-tables\.localhost/],
  ];
  for (const [name, fields, status, pattern] of cases) {
    test(name, async () => {
      assertRefused(await create(fields), status, pattern);
      assert.deepEqual(await slugs(), ['harbour', 'tide-tables']);
    });
  }

  test('no email, when the panel has no default', async (t) => {
    const setEmail = (defaultAdminEmail) => panel.ok('PUT', '/api/settings', { body: { defaultAdminEmail } });
    await setEmail('');
    t.after(() => setEmail('admin@example.test'));
    assertRefused(await create(), 400, /adminEmail/);
    assert.deepEqual(await slugs(), ['harbour', 'tide-tables']);
  });
});

test('a site is unreachable while it is made, and a failure leaves nothing of it', async () => {
  const fields = { slug: 'doomed', domainMode: 'custom', domains: ['doomed.example'] };
  const folder = join(panel.dataDir, 'hosting/sites/doomed');
  const installer = `http://doomed.example:${panel.port}/wp-admin/install.php`;
  const installation = new Installation(panel.dataDir);
  const earlier = installation.inventory();

  const { status, headers, body } = await create({ ...fields, title: 'Doomed' });
  assert.deepEqual([status, headers.location], [202, `/api/jobs/${body.job.id}`]);
  await until('WordPress is nearly installed', () => existsSync(join(folder, 'html/held')));
  try {
    assert.equal((await panel.ok('GET', '/api/sites/doomed')).status, 'provisioning');
    assert.equal((await visit(installer)).status, 503);
    assert.equal(installation.databases().length, earlier.databases.length + 1);
  } finally {
    rmSync(join(folder, 'html/held'));
  }

  const job = await panel.finished(body.job.id);
  assert.equal(job.status, 'failed');
  assert.match(job.error, /The installation is doomed/);
  assert.deepEqual(await slugs(), ['harbour', 'tide-tables']);
  assert.deepEqual(installation.inventory(), earlier);
  assert.equal((await visit(installer)).status, 404);

  const again = await panel.createSite(fields);
  assert.match(await (await again.fetch('/')).text(), /<title>doomed<\/title>/);
});
