// Platen under a name of its own, through Caddy, with Pebble as the certificate authority.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { freePort } from '../support/process.js';
import { visit } from '../support/visit.js';
import { startBrowser } from './support/browser.js';
import { openPage, signIn } from './support/dashboard.js';
import { until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { getSecurely, startPebble } from './support/servers.js';
import { newAccount } from './support/session.js';

const port = await freePort();
const pebble = await startPebble(port);
const origin = `https://panel.agency.test:${pebble.httpsPort}`;
const panel = await startPanel({ env: { ...pebble.env, PLATEN_SERVER_URL: `${origin.toUpperCase()}/` }, port });
after(() => panel.stop().finally(() => pebble.stop()));
const secure = (path, headers) => getSecurely(origin + path, pebble.root, headers);

test('one setting serves Platen over HTTPS, before there is any site', async () => {
  const page = await until('it has a certificate', () => secure('/').catch(() => null));
  assert.deepEqual([page.status, page.headers['strict-transport-security']], [200, 'max-age=31536000']);
  assert.match(page.headers['content-security-policy'], /^default-src 'none'; script-src 'self'; style-src 'self';/);
  const plain = await visit(`http://panel.agency.test:${port}/sites?a=1`);
  assert.deepEqual([plain.status, plain.headers.get('location')], [308, `${origin}/sites?a=1`]);
});

test('OAuth names that address, and the audit has the client’s own', async () => {
  const { headers } = await secure('/mcp');
  const [, address] = /resource_metadata="(.*?)"/.exec(headers['www-authenticate']);
  assert.equal(address, `${origin}/.well-known/oauth-protected-resource/mcp`);
  assert.equal(JSON.parse((await secure(new URL(address).pathname)).text).resource, `${origin}/mcp`);
  assert.equal(JSON.parse((await secure('/.well-known/oauth-authorization-server')).text).issuer, origin);

  const { text } = await secure('/api/mcp', { authorization: `Bearer ${panel.token}`, 'x-forwarded-for': '192.0.2.1' });
  assert.deepEqual([JSON.parse(text).url, JSON.parse(text).unavailable], [`${origin}/mcp`, null]);
  assert.equal((await panel.ok('GET', '/api/api-keys/activity')).items[0].ip, '127.0.0.1');
});

test('the API’s answers are compressed there', async () => {
  const headers = { authorization: `Bearer ${panel.token}`, 'accept-encoding': 'gzip' };
  const answer = await secure('/api/schedules/actions', headers);
  assert.deepEqual(JSON.parse(gunzipSync(answer.bytes)), await panel.ok('GET', '/api/schedules/actions'));
});

test('a hosted site on a sibling name can neither use nor set the session, nor take the name', async (t) => {
  const site = await panel.createSite({ slug: 'shop', domains: ['shop.agency.test'] });
  assertRefused(
    await panel.api('PUT', `${site.path}/domains`, { body: { domains: ['panel.agency.test'] } }),
    409,
    /own address/,
  );
  assert.equal((await secure('/', { host: 'shop.localhost' })).status, 421);
  const [, mole] = [await newAccount(panel, 'ana'), await newAccount(panel, 'mole')];
  await site.write('page.html', '<!doctype html><title>Shop</title>');

  const browser = await startBrowser();
  t.after(() => browser.close());
  const page = await openPage(browser, { ignoreHTTPSErrors: true });
  await page.goto(`${origin}/accounts`);
  await signIn(page, 'ana');
  await page.getByText('Your account').waitFor();

  const sibling = await page.context().newPage();
  await sibling.goto(`${site.url}/page.html`);
  const seen = await sibling.evaluate(
    async ([address, token]) => {
      for (const name of ['platen_session', '__Host-platen_session', '__host-platen_session']) {
        globalThis.document.cookie = `${name}=${token}; Domain=agency.test; Path=/api; Secure`;
      }
      const body = JSON.stringify({ username: 'spy', password: 'a long password' });
      const attempts = [
        fetch(`${address}/api/users`, { credentials: 'include' }),
        fetch(`${address}/api/users`, { method: 'POST', credentials: 'include', body, headers: { 'x-csrf': '1' } }),
        fetch(`${address}/api/users`, { method: 'POST', credentials: 'include', body, mode: 'no-cors' }).then(
          ({ type }) => type,
        ),
      ];
      return (await Promise.allSettled(attempts)).map(({ status, value }) => value ?? status);
    },
    [origin, [...mole.cookies.values()][0]],
  );
  assert.deepEqual(seen, ['rejected', 'rejected', 'opaque']);
  assert.equal((await panel.ok('GET', '/api/users')).total, 2);
  assert.equal(await page.evaluate(async () => (await (await fetch('/api/auth/me')).json()).user.username), 'ana');
});

test('an address that is not https, or has a path, is refused at start', async () => {
  for (const url of ['http://panel.agency.test', 'https://agency.test/platen']) {
    const { code, stderr } = await panel.platen.cli(['site', 'list'], { env: { PLATEN_SERVER_URL: url } });
    assert.deepEqual([code, /server\.url must be/.test(stderr)], [1, true]);
  }
});
