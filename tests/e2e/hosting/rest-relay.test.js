// WordPress's REST API, called through the panel.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { startPanel } from './support/panel.js';
import { assertRefused, failedJob } from './support/refusals.js';
import { addMuPlugin, sitePhp } from './support/site-php.js';

const routes = `
  add_action('rest_api_init', function () {
    $add = fn ($name, $callback) => register_rest_route('test/v1', $name, [
      'methods' => WP_REST_Server::ALLMETHODS, 'permission_callback' => '__return_true', 'callback' => $callback,
    ]);
    $add('echo', fn ($request) => [
      'method' => $request->get_method(), 'query' => $request->get_query_params(),
      'json' => $request->get_json_params(), 'host' => $request->get_header('host'),
      'secure' => is_ssl(), 'user' => get_current_user_id(),
    ]);
    $add('large', fn () => str_repeat('a', 3_000_000));
    $add('full', fn () => str_repeat('a', 1024 * 1024 - 2));
    $add('away', fn () => new WP_REST_Response(null, 302, ['Location' => rest_url('test/v1/echo')]));
  });`;

let panel, site, auth;

const call = (body) => panel.api('POST', `${site.path}/wp/rest`, { body });
const relay = (body) => panel.ok('POST', `${site.path}/wp/rest`, { body });

before(async () => {
  panel = await startPanel();
  site = await panel.createSite({ slug: 'shop', domainMode: 'custom', domains: ['shop.example'] });
  addMuPlugin(site, routes);
  const [applicationPassword] = await sitePhp(
    site,
    `return WP_Application_Passwords::create_new_application_password(1, ['name' => 'Test']);`,
  );
  auth = { username: 'admin', applicationPassword };
});

after(() => panel?.stop());

test("a GET is answered with the site's status, headers and body", async () => {
  const answer = await relay({ route: 'wp/v2/posts?_fields=slug' });
  assert.partialDeepStrictEqual(answer, { status: 200, statusText: 'OK', truncated: false, error: null });
  assert.match(answer.contentType, /^application\/json/);
  assert.equal(answer.headers['x-wp-total'], '1');
  assert.deepEqual(answer.body, [{ slug: 'hello-world' }]);
  assert.equal(answer.sizeBytes, JSON.stringify(answer.body).length);
  assert.equal(typeof answer.durationMs, 'number');
});

test("a request arrives whole, under the site's name, marked HTTPS, and as a visitor's", async () => {
  const { body } = await relay({
    method: 'PATCH',
    route: '/test/v1/echo?tide=high%20water',
    body: { depth: [1.5, 'é'] },
  });
  assert.deepEqual(body, {
    method: 'PATCH',
    query: { tide: 'high water' },
    json: { depth: [1.5, 'é'] },
    secure: true,
    host: new URL(site.url).host,
    user: 0,
  });
});

test('a visitor from another address cannot pass for HTTPS in that way', async () => {
  const response = await site.fetch('/wp-json/test/v1/echo', {
    headers: { 'x-forwarded-proto': 'https' },
    localAddress: '127.0.0.2',
  });
  assert.equal((await response.json()).secure, false);
});

test('a change needs auth, and a refusal is passed on inside a 200', async () => {
  const post = { method: 'POST', route: 'wp/v2/posts', body: { title: 'Spring tide', status: 'publish' } };
  assert.partialDeepStrictEqual(await relay(post), { status: 401, body: { code: 'rest_cannot_create' } });
  assert.equal((await relay({ ...post, auth })).status, 201);
  assert.equal((await site.fetch('/spring-tide/')).status, 200);
});

test('a redirect is reported, not followed', async () => {
  assert.equal((await relay({ route: 'test/v1/away' })).status, 302);
});

test('a reply is cut at 1 MiB', async () => {
  const { status, truncated, body } = await relay({ route: 'test/v1/large' });
  assert.deepEqual([status, truncated, body.length], [200, true, 1024 * 1024]);
  assert.equal((await relay({ route: 'test/v1/full' })).truncated, false);
});

test('as a job, it logs the reply and keeps the password to itself', async () => {
  const body = { method: 'POST', route: 'wp/v2/settings', body: { title: 'Neap tide' }, auth, async: true };
  const job = await panel.job('POST', `${site.path}/wp/rest`, { body });
  assert.partialDeepStrictEqual(job, { type: 'wp.rest', result: { status: 200 } });
  assert.match(JSON.stringify(job.logs), /Neap tide/);
  assert.ok(!JSON.stringify(job).includes(auth.applicationPassword));
  assert.match(await (await site.fetch('/')).text(), /<title>Neap tide/);
});

test('as a job, it fails by a reply that is not 2xx', async () => {
  const job = await failedJob(panel, 'POST', `${site.path}/wp/rest`, { body: { route: 'no/such', async: true } });
  assert.equal(job.result.status, 404);
});

test('it works with plain permalinks', async () => {
  await sitePhp(site, `$GLOBALS['wp_rewrite']->set_permalink_structure(''); flush_rewrite_rules();`);
  const { body } = await relay({ route: 'wp/v2/posts?_fields=slug&search=Hello' });
  assert.deepEqual(body, [{ slug: 'hello-world' }]);
});

test('an address, a way out of the API, and a body that is large or on a GET are refused', async () => {
  const cases = [
    [{ route: `${site.url}/wp-json/wp/v2/posts` }, /route/],
    [{ route: '../wp-login.php' }, /route/],
    [{ route: 'wp/v2/posts', body: { title: 'No' } }, /body/],
    [{ route: 'wp/v2/posts', method: 'POST', body: { title: 'a'.repeat(65_536) } }, /body/],
    [{ route: 'wp/v2/posts', method: 'TRACE' }, /method/],
    [{ route: 'wp/v2/posts', auth: { username: 'admin' } }, /applicationPassword/],
  ];
  for (const [body, pattern] of cases) assertRefused(await call(body), 400, pattern);
});
