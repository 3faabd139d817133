// Another host's export is imported, and goes live over HTTPS with Pebble as the certificate authority.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { freePort, succeed } from '../support/process.js';
import { basicAuth } from '../support/wordpress.js';
import { writeZip } from './support/archives.js';
import { jobOf, logOf } from './support/components.js';
import { makeExport, oldHome, pixel } from './support/export.js';
import { HostedSite } from './support/hosted-site.js';
import { Installation } from './support/installation.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { getSecurely, startPebble } from './support/servers.js';
import { Disk } from './support/site-files.js';

let panel, pebble, source, site, stray;

const file = (name) => join(source.folder, name);
const evaluate = async (code) => JSON.parse(await site.wp('eval', `echo json_encode(${code});`));

before(async () => {
  const port = await freePort();
  source = await makeExport();
  pebble = await startPebble(port);
  panel = await startPanel({ env: pebble.env, port });
  await succeed('tar', ['--create', '--file', file('Old Harbour.tar'), '--directory', source.folder, 'backup 1']);
  writeFileSync(file('dump.sql.gz'), gzipSync(source.sql));

  // It waits 90 s for its certificate, while the other tests run.
  await pebble.misdirect('astray.test');
  const { path } = await panel.createSite({ slug: 'astray' });
  stray = (await panel.ok('POST', `${path}/go-live`, { body: { domains: ['astray.test'] } })).job;
});

after(async () => {
  await panel?.stop();
  await pebble?.stop();
  source?.remove();
});

describe('an imported site', () => {
  let stagingUrl, live;
  const secure = (address, headers) => getSecurely(new URL(address, live), pebble.root, headers);

  test('starts as a staging copy, with its own prefix, users and salts, and nothing of its old host', async () => {
    const { code, stdout, stderr } = await panel.platen.cli([
      '--json',
      'site',
      'import',
      file('Old Harbour.tar'),
      file('dump.sql.gz'),
    ]);
    assert.equal(code, 0, stderr);
    assert.match(stderr, /hb7_keyless\.tight that could not take the new address: 1/);
    assert.match(stderr, /hb7_many\.link that could not take the new address: 1\./);
    const made = JSON.parse(stdout);
    site = new HostedSite(panel, made);
    stagingUrl = made.url;
    assert.equal((await site.fetch('/')).status, 401);
    const page = await site.fetch('/tides/', {
      headers: { authorization: basicAuth({ login: made.visitorUser, password: made.visitorPassword }) },
    });
    assert.match(await page.text(), /Tides 🌊/);

    const record = await panel.ok('GET', '/api/sites/old-harbour');
    assert.deepEqual(
      [record.title, record.tablePrefix, record.isLive, record.up, record.importSource.url, record.adminUser],
      ['Old & Harbour', 'hb7_', false, true, oldHome, source.user.login],
    );
    assert.deepEqual(await evaluate('[AUTH_KEY, SHOP_MODE, WP_CACHE, wp_get_environment_type()]'), [
      "it's {the} old $key",
      'on',
      false,
      'staging',
    ]);
    const authorization = basicAuth({ login: made.visitorUser, password: made.visitorPassword });
    assert.equal((await site.fetch('/wp-config.php.imported', { headers: { authorization } })).status, 404);
  });

  test('goes live, and the job says that it has no way to send mail', async () => {
    const job = await panel.job('POST', `${site.path}/go-live`, {
      body: { domains: ['Harbour.test', 'www.harbour.test'] },
    });
    live = `https://harbour.test:${pebble.httpsPort}`;
    const { url, https, up, canSendMail } = job.result;
    assert.deepEqual({ url, https, up, canSendMail }, { url: live, https: true, up: true, canSendMail: false });
    assert.ok(
      job.logs.some(({ level, message }) => level === 'warn' && /no way to send this site's mail/.test(message)),
    );
    assert.deepEqual(await evaluate(`[wp_get_environment_type(), get_option('blog_public')]`), ['production', '1']);
    assert.equal((await panel.ok('GET', site.path)).isLive, true);
  });

  test('has every link and image right, over HTTPS', async () => {
    for (const path of ['/', '/tides/']) {
      const { status, text } = await secure(path);
      assert.equal(status, 200);
      assert.doesNotMatch(text, /old-harbour\.(test(?!\.example)|localhost)/);
      const links = [...text.matchAll(/(?:src|href)=["']([^"'#]+)/g)].map(
        ([, link]) => new URL(link.replaceAll('&#038;', '&'), live),
      );
      const own = links.filter(({ hostname }) => hostname === 'harbour.test');
      assert.ok(own.length > 5);
      for (const link of own) {
        assert.equal(link.origin, live);
        assert.ok([200, 301].includes((await secure(link)).status), link.href);
      }
    }
    assert.equal((await secure(source.image)).bytes.toString('base64'), pixel);
    assert.equal((await secure('/tides/')).headers['x-platen-cache'], 'hit');
  });

  test('has them right in serialised data, JSON and style sheets, and keeps GUIDs and other text', async () => {
    const post = `get_page_by_path('tides', OBJECT, 'post')`;
    const [links, builder, css, guid, content] = await evaluate(`[get_option('links'), ${post}->_elementor_data,
      ${post}->_elementor_css, get_the_guid(get_post_thumbnail_id(${post})), ${post}->post_content]`);
    assert.equal(links.logo, live + source.image);
    assert.equal(links.share, `https://social.example/?u=${encodeURIComponent(`${live}/tides/`)}`);
    assert.ok(links.nested.includes(`s:${live.length + 6}:"${live}/shop/"`), links.nested);
    assert.deepEqual([JSON.parse(builder), css, guid], [[{ url: `${live}/tides/` }], '', oldHome + source.image]);
    assert.match(content, /old-harbour\.test\.example\/x.*COLLATE utf8mb4_0900_ai_ci, DEFINER=`a`@`b`/);
    assert.equal(
      await evaluate(`serialize(get_option('abandoned'))`),
      `O:4:"Gone":1:{s:3:"url";s:${live.length}:"${live}";}`,
    );
    assert.deepEqual(await evaluate(`$GLOBALS['wpdb']->get_results('SELECT * FROM hb7_keyless', ARRAY_N)`), [
      [`${live}/café`, '//old-harbour.test/a'],
      [`${live}/CAFÉ`, ''],
    ]);
    const astray = `SELECT place FROM hb7_many WHERE link <> concat("${live}/", place)`;
    assert.deepEqual(await evaluate(`$GLOBALS['wpdb']->get_col('${astray}')`), ['150']);
    const disk = new Disk(site);
    assert.equal(disk.has('wp-content/uploads/elementor/css/post-1.css'), false);
    assert.ok(disk.text('wp-content/uploads/oxygen/css/1.css').includes(live + source.image));
  });

  test('redirects its staging address, plain HTTP and its other name', async () => {
    for (const address of [stagingUrl, `http://harbour.test:${panel.port}`]) {
      const response = await site.fetch(`${address}/tides/?a=1`);
      assert.deepEqual([response.status, response.headers.get('location')], [301, `${live}/tides/?a=1`]);
    }
    assert.equal(
      (await secure(`https://www.harbour.test:${pebble.httpsPort}/tides/`)).headers.location,
      `${live}/tides/`,
    );
  });

  test('takes its users’ passwords, and the gateway’s calls', async () => {
    assert.equal((await secure('/wp-json/wp/v2/users/me', { authorization: basicAuth(source.user) })).status, 200);
    const { stdout } = await panel.platen.cli([
      'call',
      'blu-update-post',
      '{"id": 1, "title": "Moved"}',
      '--site',
      site.slug,
    ]);
    assert.match((await secure('/hello-world/')).text, /<title>Moved/, stdout);
  });

  test('changes its domains, and gives up the earlier ones', async () => {
    assertRefused(
      await panel.api('PUT', `${site.path}/domains`, { body: { domains: ['astray.test'] } }),
      409,
      /belongs to the site astray/,
    );
    assertRefused(
      await panel.api('PUT', `${site.path}/domains`, { body: { domains: ['https://a.test/'] } }),
      400,
      /name alone/,
    );
    const earlier = `http://harbour.test:${panel.port}/`;
    live = (await panel.job('PUT', `${site.path}/domains`, { body: { domains: ['marina.test'] } })).result.url;
    assert.ok((await secure('/tides/')).text.includes(`https://marina.test:${pebble.httpsPort}${source.image}`));
    assert.equal((await site.fetch(earlier)).status, 404);

    await panel.job('POST', `${site.path}/go-live`, {
      body: { domains: ['marina.test'], keepDevAlias: false, allowSearchEngines: false },
    });
    assert.deepEqual([(await site.fetch('/')).status, await evaluate(`get_option('blog_public')`)], [404, '0']);
  });
});

describe('uploads and other exports', () => {
  const piece = (id, bytes, offset, size) =>
    panel.api('PUT', `/api/uploads/${id}`, { query: { offset, size }, body: bytes });

  async function upload(bytes) {
    const id = randomUUID();
    for (let offset = 0; offset < bytes.length; offset += 2 ** 23) {
      assert.equal((await piece(id, bytes.subarray(offset, offset + 2 ** 23), offset, bytes.length)).status, 200);
    }
    return id;
  }

  async function zipOf(tree) {
    const zip = file(`${randomUUID()}.zip`);
    await writeZip(zip, tree);
    return upload(readFileSync(zip));
  }

  test('an upload goes on from where it is, and its last piece may be sent again', async () => {
    const id = randomUUID();
    assert.deepEqual((await piece(id, Buffer.from('abc'), 0, 6)).body, { received: 3, written: false });
    assert.equal(assertRefused(await piece(id, Buffer.from('f'), 5, 6), 409).details.received, 3);
    assertRefused(
      await panel.api('POST', '/api/sites/import', { body: { slug: 'half', archive: id } }),
      400,
      /no finished upload/,
    );
    for (let count = 0; count < 2; count++)
      assert.deepEqual((await piece(id, Buffer.from('def'), 3, 6)).body, { received: 6, written: true });
    assertRefused(await piece(id, Buffer.from('defg'), 3, 6), 400, /past the size/);
  });

  test('a zip from Windows of wp-content alone, with its dump inside and a BOM, gets a WordPress', async () => {
    const archive = await zipOf({
      'site\\wp-content\\themes\\sail\\style.css': '/* Theme Name: Sail */',
      'site\\wp-content\\plugins\\maps\\schema.sql': 'not the dump',
      'site\\database.sql': `\uFEFF${source.sql.replace(/;\n/g, ';\r\n')}`,
    });
    const job = await panel.job('POST', '/api/sites/import', { body: { slug: 'content-only', archive } });
    const copy = new HostedSite(panel, { slug: 'content-only', url: job.result.url });
    assert.match(await copy.wp('post', 'list', '--field=post_title'), /Tides 🌊/);
    assert.equal(new Disk(copy).has('database.sql'), false);
  });

  const wordpress = { 'wp-includes/version.php': '', 'wp-content/themes/a': '' };
  const refused = {
    'no WordPress': [{ 'notes.txt': '' }, 'SELECT 1;', /holds no WordPress/],
    'two sites': [
      { 'a/wp-includes/version.php': '', 'b/wp-includes/version.php': '' },
      'SELECT 1;',
      /several sites: a, b/,
    ],
    'an entry outside its folder': [{ ...wordpress, '../escape': '' }, 'SELECT 1;', /outside its folder/],
    'no dump': [wordpress, undefined, /no \.sql file/],
    'a dump that is cut short': [wordpress, '-- MySQL dump 10.13\nCREATE TABLE a (id INT);\n', /cut short/],
    'a dump in UTF-16': [wordpress, Buffer.from('\uFEFFSELECT 1;', 'utf16le'), /UTF-16/],
    'a dump that is no SQL': [wordpress, '<html>Sign in</html>', /refuses the dump.*syntax/s],
    'a dump that reaches for another database': [wordpress, 'DROP TABLE site1.wp_posts;', /denied/],
    'a dump without WordPress': [wordpress, 'CREATE TABLE a (id INT);', /no WordPress tables/],
  };
  for (const [name, [tree, dump, message]] of Object.entries(refused)) {
    test(`an export with ${name} fails with the cause, and leaves nothing`, async () => {
      const installation = new Installation(panel.dataDir);
      const before = installation.inventory();
      const body = { slug: 'refused', archive: await zipOf(tree), dump: dump && (await upload(Buffer.from(dump))) };
      assert.match((await jobOf(panel, 'POST', '/api/sites/import', body)).error, message);
      assert.deepEqual(installation.inventory(), before);
    });
  }
});

test('a domain whose DNS leads elsewhere only warns', async () => {
  const job = await panel.finished(stray.id);
  assert.deepEqual(
    [job.status, job.result.https, job.result.withoutCertificate],
    ['succeeded', false, ['astray.test']],
  );
  assert.match(logOf(job), /no certificate for astray\.test yet.*127\.0\.0\.2/s);
});
