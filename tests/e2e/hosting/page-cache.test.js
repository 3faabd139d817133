// Each rule of the page cache.
import assert from 'node:assert/strict';
import { readdirSync, renameSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { basicAuth } from '../support/wordpress.js';
import { runSchedule } from './support/components.js';
import { until } from './support/held-job.js';
import { Installation } from './support/installation.js';
import { startPanel } from './support/panel.js';
import { signIn } from './support/sign-in.js';
import { Disk } from './support/site-files.js';

let panel, site, disk, installation, cookie;

/** It stamps each page that PHP makes, and does to a page what its path's file in acts/ says. */
const plugin = `<?php
  add_action('wp_footer', fn () => print('<!-- made ' . bin2hex(random_bytes(8)) . ' -->'));
  add_action('template_redirect', fn () => is_file($act = ABSPATH . 'acts' . rtrim($_SERVER['REQUEST_URI'], '/')) && require $act);`;

async function get(path = '/hello-world/', headers = {}) {
  const response = await site.fetch(path, { headers });
  const text = await response.text();
  return {
    status: response.status,
    headers: response.headers,
    text,
    made: /made (\w+)/.exec(text)?.[1],
    hit: response.headers.has('x-platen-cache'),
  };
}

const empty = () => panel.ok('DELETE', `${site.path}/cache`);

/** Gives the page once it comes from the cache. */
async function cached(path) {
  await get(path);
  const page = await get(path);
  assert.ok(page.hit, `${path} is not cached`);
  return page;
}

async function assertNeverCached(path, headers) {
  const [first, second] = [await get(path, headers), await get(path, headers)];
  assert.deepEqual([first.hit, second.hit], [false, false]);
  assert.ok(first.made === undefined || first.made !== second.made);
  return second;
}

before(async () => {
  panel = await startPanel();
  site = await panel.createSite({ slug: 'harbour' });
  disk = new Disk(site);
  installation = new Installation(panel.dataDir);
  disk.put('wp-content/mu-plugins/stamp.php', plugin);
  await panel.ok('PATCH', '/api/schedules/wp-cron', { body: { enabled: false } });
  cookie = await signIn(site);
  // The first view of each kind of page makes a post, such as the menu.
  for (const path of ['/', '/hello-world/', '/sample-page/']) await get(path, { cookie });
});

after(() => panel?.stop());

describe('a page for any visitor', () => {
  test('is made once, and then served with PHP stopped', async (t) => {
    await empty();
    const first = await get();
    const php = installation.daemon(`php-${site.slug}`);
    process.kill(php, 'SIGSTOP');
    t.after(() => process.kill(php, 'SIGCONT'));
    const second = await get();
    assert.deepEqual([first.hit, second.hit, second.text], [false, true, first.text]);
    assert.match(second.headers.get('content-type'), /^text\/html; charset=utf-8/i);
    assert.deepEqual([second.headers.get('cache-control'), first.headers.get('cache-control')], ['no-cache', null]);
  });

  test('comes compressed to a browser that takes that', async () => {
    const { text } = await cached('/');
    const response = await site.fetch('/', { headers: { 'accept-encoding': 'gzip, br' } });
    assert.deepEqual(
      [response.headers.get('x-platen-cache'), response.headers.get('content-encoding')],
      ['hit', 'gzip'],
    );
    assert.equal(gunzipSync(await response.arrayBuffer()).toString(), text);
  });

  test('is served to a visitor who has only the cookies of statistics', async () => {
    await cached();
    assert.ok((await get(undefined, { cookie: '_ga=GA1.1; _ga_X1=2; sbjs_first=a%3Db' })).hit);
  });

  test('may have a name in any script', async () => {
    await site.wp('post', 'create', '--post_title=Приливы', '--post_status=publish');
    assert.match((await cached(`/${encodeURIComponent('приливы')}/`)).text, /Приливы/);
  });

  test('is not served for another path or name, which still redirect', async () => {
    await cached();
    assert.equal((await get('/hello-world')).status, 301);
    assert.equal((await get(`/${'long'.repeat(100)}/`)).status, 404);
    await empty();
    await get('/hello%2Dworld/');
    await get(undefined, { host: `${site.slug}.localhost:1` });
    assert.equal((await get()).hit, false);
  });

  test('is kept for at most an hour, with nothing running but the web server', async () => {
    await empty();
    const period = Math.floor(Date.now() / 1e6);
    await cached();
    const pages = installation.path('sites', site.slug, 'cache/pages');
    const periods = readdirSync(pages).map(Number).sort();
    assert.ok(periods[0] >= period && (periods.at(-1) + 1 - periods[0]) * 1000 <= 3600, String(periods));
    // As they would be named an hour from now.
    for (const one of periods) renameSync(`${pages}/${one}`, `${pages}/${one - 3}`);
    assert.equal((await get()).hit, false);
    assert.equal(readdirSync(pages).length, 3);
  });
});

describe('the cache is never used', () => {
  const requests = {
    'for a signed-in visitor': () => ({ cookie }),
    'for a cart': () => ({ cookie: '_ga=1; woocommerce_items_in_cart=1' }),
    'for a cookie that it does not know': () => ({ cookie: 'currency=EUR' }),
    'for a request with a password': () => ({ authorization: 'Bearer a' }),
    'for a reload that asks for none': () => ({ 'cache-control': 'no-cache' }),
  };
  for (const [name, headers] of Object.entries(requests)) {
    test(`${name}, to read or to write`, async () => {
      await empty();
      await assertNeverCached(undefined, headers());
      assert.equal((await get()).hit, false);
      await cached();
      await assertNeverCached(undefined, headers());
    });
  }

  test('for a query string', async () => {
    await cached();
    await assertNeverCached('/hello-world/?utm_source=a');
  });

  test('for a POST', async () => {
    await cached();
    assert.equal((await site.fetch('/hello-world/', { method: 'POST' })).headers.has('x-platen-cache'), false);
  });

  for (const path of ['/no-such-page/', '/feed/', '/wp-json/', '/wp-login.php', '/wp-admin/']) {
    test(`for ${path}`, () => assertNeverCached(path));
  }

  const replies = {
    'sets a cookie': `setcookie('visit', '1');`,
    'starts a session': 'session_start();',
    'says not to': 'nocache_headers();',
    'defines DONOTCACHEPAGE': `define('DONOTCACHEPAGE', true);`,
    'varies by language': `header('Vary: Accept-Language');`,
    'has a header that the cache could not send': `header("Content-Security-Policy: default-src 'self'");`,
    'depends on the device': 'wp_is_mobile();',
    'is for a user whom a plugin signed in': 'wp_set_current_user(1);',
    'breaks halfway': `add_action('wp_footer', fn () => no_such_function(), 99);`,
  };
  for (const [name, code] of Object.entries(replies)) {
    test(`for a reply that ${name}`, async (t) => {
      disk.put('acts/sample-page', `<?php ${code}`);
      t.after(() => disk.remove('acts/sample-page'));
      await empty();
      await assertNeverCached('/sample-page/');
    });
  }

  test('in maintenance, or once the site is stopped', async () => {
    await cached();
    await panel.ok('PUT', `${site.path}/wp/maintenance`, { body: { enabled: true } });
    assert.equal((await get()).status, 503);
    await panel.ok('PUT', `${site.path}/wp/maintenance`, { body: { enabled: false } });
    await cached();
    await panel.job('POST', `${site.path}/stop`);
    assert.equal((await get()).status, 503);
    await panel.job('POST', `${site.path}/start`);
  });

  test('by the probe, which sees a site fail behind its cached home page', async (t) => {
    await cached('/');
    disk.put('wp-content/mu-plugins/broken.php', '<?php no_such_function();');
    t.after(() => disk.remove('wp-content/mu-plugins/broken.php'));
    await runSchedule(panel, 'uptime');
    assert.deepEqual([(await get('/')).status, (await panel.ok('GET', site.path)).up], [200, false]);
  });
});

describe('the cache is emptied by', () => {
  const post = (path, fields, headers) =>
    site.fetch(path, { method: 'POST', body: new URLSearchParams(fields), headers });
  const changes = {
    async 'wp-admin'(word) {
      const form = await (await site.fetch('/wp-admin/edit.php', { headers: { cookie } })).text();
      const [, _inline_edit] = /name="_inline_edit" value="(\w+)"/.exec(form);
      const fields = {
        action: 'inline-save',
        post_ID: 1,
        post_type: 'post',
        post_name: 'hello-world',
        comment_status: 'open',
        screen: 'edit-post',
        post_view: 'list',
      };
      await post('/wp-admin/admin-ajax.php', { ...fields, post_title: word, _inline_edit }, { cookie });
    },
    async REST(word) {
      await post('/wp-json/wp/v2/posts/1', { title: word }, { authorization });
    },
    'the gateway': (word) => panel.platen.cli(['call', 'blu-update-post', JSON.stringify({ id: 1, title: word })]),
    'WP-CLI': (word) => site.wp('option', 'update', 'blogname', word),
    'SQL that WordPress never sees': (word) =>
      site.shell(
        `mariadb --defaults-file=/etc/platen/client.cnf site1 -e "UPDATE wp_posts SET post_title = '${word}' WHERE ID = 1"`,
      ),
    'the file API': (word) =>
      site.write('wp-content/mu-plugins/word.php', `<?php add_action('wp_footer', fn () => print('${word}'));`),
    'a visitor’s comment': (word) =>
      post('/wp-comments-post.php', { comment_post_ID: 1, author: 'Ana', email: 'ana@example.test', comment: word }),
    async 'a post that cron publishes'(word) {
      disk.put(
        'wp-content/mu-plugins/later.php',
        `<?php add_action('later', fn () => wp_update_post(['ID' => 1, 'post_title' => '${word}']));
        wp_doing_cron() && add_action('init', fn () => wp_schedule_single_event(time() - 9, 'later'));`,
      );
      await runSchedule(panel, 'wp-cron');
      await until('cron has run', async () => (await get('/hello-world/?fresh')).text.includes(word));
      disk.remove('wp-content/mu-plugins/later.php');
    },
  };
  let authorization;

  before(async () => {
    const password = (await site.wp('user', 'application-password', 'create', 'admin', 'tests', '--porcelain')).trim();
    authorization = basicAuth({ login: 'admin', password });
    await site.wp('option', 'update', 'comment_previously_approved', '0');
  });

  for (const [index, [name, change]] of Object.entries(changes).entries()) {
    test(name, async () => {
      const word = `Change${index}`;
      assert.ok(!(await cached()).text.includes(word));
      await change(word);
      assert.ok((await get()).text.includes(word));
    });
  }

  test('an undo of a change to files', async () => {
    const { changeId } = await changes['the file API']('Undone');
    assert.match((await cached()).text, /Undone/);
    await panel.ok('POST', `/api/changes/${changeId}/undo`);
    assert.doesNotMatch((await get()).text, /Undone/);
  });

  test('DELETE /cache', async () => {
    await cached();
    assert.equal((await panel.api('DELETE', `${site.path}/cache`)).status, 204);
    assert.equal((await get()).hit, false);
  });

  test('a change that comes while a page is being made, which is then not stored', async (t) => {
    disk.put(
      'acts/hello-world',
      `<?php touch(ABSPATH . 'making'); for (; is_file(ABSPATH . 'making'); clearstatcache()) usleep(20000);`,
    );
    t.after(() => disk.has('making') && disk.remove('making'));
    await empty();
    const stale = get();
    await until('the page is being made', () => disk.has('making'));
    disk.remove('acts/hello-world');
    await changes.REST('Meanwhile');
    disk.remove('making');
    assert.doesNotMatch((await stale).text, /<title>Meanwhile/);
    assert.match((await get()).text, /<title>Meanwhile/);
  });

  test('neither a sign-in, a transient, a scan nor a backup', async () => {
    const { made } = await cached();
    await signIn(site);
    disk.put('acts/sample-page', `<?php set_transient('weather', microtime(), 60);`);
    await get('/sample-page/');
    await site.fetch('/wp-json/wp/v2/users/me', { headers: { authorization } });
    await panel.ok('POST', `${site.path}/wp/scan`);
    await panel.job('POST', `${site.path}/backups`);
    assert.equal((await get()).made, made);
  });

  test('a restore', async () => {
    const [{ id }] = (await panel.ok('GET', `${site.path}/backups`)).items;
    await changes.REST('Afterwards');
    assert.match((await cached()).text, /Afterwards/);
    await panel.job('POST', `/api/backups/${id}/restore`, { body: { skipPreRestoreBackup: true } });
    assert.doesNotMatch((await get()).text, /Afterwards/);
  });
});
