// Who gets into a hosted site: the maintenance page, the one-time sign-in and new passwords.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { cookiesOf, signIn, userOf } from './support/sign-in.js';
import { sitePhp } from './support/site-php.js';

const password = 'the first password';
let panel, site, other;

const newLink = (which = site) => panel.ok('POST', `${which.path}/wp/admin-login`);
const follow = async (url, which = site) => userOf(which, cookiesOf(await which.fetch(url)));

before(async () => {
  panel = await startPanel();
  [site, other] = await Promise.all(['shop', 'blog'].map((slug) => panel.createSite({ slug, adminUser: 'keeper' })));
  await sitePhp(
    site,
    `
    foreach (['editor', 'subscriber'] as $role) {
      wp_insert_user(['user_login' => $role, 'user_pass' => '${password}', 'role' => $role,
        'user_email' => "$role@example.test"]);
    }`,
  );
});

after(() => panel?.stop());

describe('maintenance', () => {
  const set = (enabled) => panel.ok('PUT', `${site.path}/wp/maintenance`, { body: { enabled } });
  const get = () => panel.ok('GET', `${site.path}/wp/maintenance`);
  const homeStatus = async (cookie = '') => (await site.fetch('/', { headers: { cookie } })).status;

  test('shows visitors of that site a 503 page, which is not to be cached', async () => {
    assert.deepEqual(await get(), { enabled: false });
    assert.deepEqual(await set(true), { enabled: true });
    assert.deepEqual(await get(), { enabled: true });
    for (const path of ['/', '/hello-world/', '/feed/', '/wp-json/wp/v2/posts']) {
      const response = await site.fetch(path);
      assert.equal(response.status, 503, path);
      assert.ok(response.headers.has('retry-after'), path);
      assert.match(response.headers.get('cache-control'), /no-cache|no-store/);
      assert.match(await response.text(), /maintenance/i);
    }
    assert.equal((await other.fetch('/')).status, 200);
  });

  test('lets an editor sign in and see the site, but not a subscriber', async () => {
    assert.equal(await homeStatus(await signIn(site, 'editor', password)), 200);
    assert.equal(await homeStatus(await signIn(site, 'subscriber', password)), 503);
  });

  test('leaves the gateway, WP-CLI and the one-time link working', async () => {
    const client = await panel.platen.httpClient(panel.server.mcpUrl, { token: panel.token });
    assert.equal((await client.ability('blu-posts-search', {}, { site: site.slug })).total, 1);
    assert.equal(await site.wp('option', 'get', 'blogname'), 'shop\n');
    assert.equal(await follow((await newLink()).url), 'keeper');
  });

  test('outlasts a reconcile, and ends when switched off', async () => {
    await panel.job('POST', `${site.path}/reconcile`);
    assert.equal(await homeStatus(), 503);
    assert.deepEqual(await set(false), { enabled: false });
    assert.equal(await homeStatus(), 200);
  });
});

describe('the one-time link', () => {
  test('signs the administrator in to the dashboard, once', async () => {
    const link = await newLink();
    assert.partialDeepStrictEqual(link, { user: 'keeper', expiresInSeconds: 120 });
    assert.ok(link.url.startsWith(`${site.url}/`));
    const response = await site.fetch(link.url);
    assert.equal(response.headers.get('location'), `${site.url}/wp-admin/`);
    assert.equal(await userOf(site, cookiesOf(response)), 'keeper');
    assert.equal(await follow(link.url), null);
  });

  test('lets in one of several who follow it at once', async () => {
    const { url } = await newLink();
    const responses = await Promise.all([1, 2, 3, 4].map(() => site.fetch(url)));
    assert.equal(responses.filter((response) => cookiesOf(response).includes('wordpress_logged_in')).length, 1);
  });

  test('works neither altered nor on another site', async () => {
    const { url } = await newLink();
    assert.equal(await follow(url.slice(0, -1) + (url.endsWith('a') ? 'b' : 'a')), null);
    assert.equal(await follow(url.replace(site.url, other.url), other), null);
    assert.equal(await follow(url), 'keeper');
  });

  test('expires after 120 seconds', async () => {
    async function linkAged(seconds) {
      const { url } = await newLink();
      const ageing = `UPDATE wp_options SET option_value = option_value - ${seconds}
        WHERE option_name LIKE 'platen_sign_in_%'`;
      await sitePhp(site, `$GLOBALS['wpdb']->query("${ageing}");`);
      return url;
    }
    assert.equal(await follow(await linkAged(90)), 'keeper');
    const response = await site.fetch(await linkAged(121));
    assert.deepEqual([response.status, cookiesOf(response)], [403, '']);
    assert.match(await response.text(), /expired/);
  });

  test('is for another administrator once the first is gone', async () => {
    await sitePhp(
      other,
      `
      wp_insert_user(['user_login' => 'heir', 'user_pass' => '${password}', 'role' => 'administrator']);
      get_user_by('login', 'keeper')->set_role('subscriber');`,
    );
    const link = await newLink(other);
    assert.deepEqual([link.user, await follow(link.url, other)], ['heir', 'heir']);
  });
});

describe('resetting a password', () => {
  const reset = (user) => panel.api('POST', `${site.path}/wp/users/reset-password`, { body: { user } });

  test("ends the old one and the user's sessions", async () => {
    const session = await signIn(site, 'editor', password);
    const { body } = await reset('editor');
    assert.equal(body.user, 'editor');
    assert.ok(body.newPassword.length >= 16);
    assert.ok(await signIn(site, 'editor', body.newPassword));
    assert.equal(await signIn(site, 'editor', password), null);
    assert.equal(await userOf(site, session), null);
  });

  test('finds a user by email too', async () => {
    const { body } = await reset('subscriber@example.test');
    assert.ok(await signIn(site, 'subscriber', body.newPassword));
  });

  test("of the administrator leaves Platen's own access", async () => {
    assert.equal((await reset('keeper')).status, 200);
    const client = await panel.platen.httpClient(panel.server.mcpUrl, { token: panel.token });
    const created = await client.ability('blu-add-post', { title: 'Still in', content: 'Yes.' }, { site: site.slug });
    assert.equal(created.statusCode, 201);
  });

  test('of nobody is 404', async () => {
    assertRefused(await reset('kraken'), 404, /kraken/);
  });
});
