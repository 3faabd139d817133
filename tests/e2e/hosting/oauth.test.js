// Apps that connect by OAuth: the official client through a real browser, and then each rule by hand.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';

import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import { GatewayClient } from '../support/client.js';
import { root, run } from '../support/process.js';
import { startBrowser } from './support/browser.js';
import { assertSound, openPage, press, signIn } from './support/dashboard.js';
import { startService } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { authorization, newAccount, postForm } from './support/session.js';

const panel = await startPanel({ env: { PLATEN_LIMITS_FAILED_SIGN_INS_PER_MINUTE: '100' } });
after(() => panel.stop());
const [owner] = await Promise.all([
  newAccount(panel, 'ana'),
  ...['harbour', 'quay'].map((slug) => panel.createSite({ slug })),
]);
const state = () => owner.ok('GET', '/api/mcp');
const openWindow = () => owner.ok('POST', '/api/mcp/connect-window');

describe('the official client', () => {
  for (const path of ['/mcp', '/wp-json/blu/mcp']) {
    test(`at ${path} is approved in a browser, calls a tool, refreshes its token, and is cut off`, async (t) => {
      const [browser, app] = await Promise.all([startBrowser(), startService(() => ({}))]);
      t.after(() => Promise.all([browser.close(), app.stop()]));
      const page = await openPage(browser);
      const name = `<img src=x onerror=alert(1)> ${path}`;
      const kept = {};
      const authProvider = {
        redirectUrl: `${app.url}/back`,
        clientMetadata: { client_name: name, redirect_uris: [`${app.url}/back`] },
        clientInformation: () => kept.client,
        saveClientInformation: (client) => (kept.client = client),
        tokens: () => kept.tokens,
        saveTokens: (tokens) => (kept.tokens = tokens),
        codeVerifier: () => kept.verifier,
        saveCodeVerifier: (verifier) => (kept.verifier = verifier),
        redirectToAuthorization: (address) => (kept.address = String(address)),
        invalidateCredentials: () => delete kept.tokens,
      };
      const transport = () => new StreamableHTTPClientTransport(new URL(panel.url + path), { authProvider });
      await assert.rejects(new GatewayClient().connect(transport()), /not waiting for a new app/);
      await openWindow();
      const first = transport();
      await assert.rejects(new GatewayClient().connect(first), UnauthorizedError);

      await page.goto(kept.address);
      await signIn(page, 'ana');
      await page.getByText(name).waitFor();
      assert.ok(await page.getByLabel('Read only').isChecked());
      await page.getByLabel('Manage').check();
      await page.getByLabel('Only those that I choose').check();
      await page.getByLabel('harbour').check();
      await assertSound(page, 'consent');
      await press(page, 'Allow');
      await page.waitForURL(`${app.url}/**`);
      const answer = new URL(page.url()).searchParams;
      assert.equal(answer.get('iss'), panel.url);
      await first.finishAuth(answer.get('code'));

      const client = new GatewayClient();
      await client.connect(transport());
      t.after(() => client.close());
      async function titles() {
        if (path !== '/mcp') return [(await client.ability('blu-get-general-settings', {})).message.title];
        return (await client.tool('wpl7_api_get', { path: '/api/sites' })).body.items.map(({ title }) => title);
      }
      assert.deepEqual(await titles(), ['harbour']);
      const { window, connections } = await state();
      const { id, access, sites, askFirst, approvedBy, redirectHost, lastUsedAt } = connections.find(
        (one) => one.name === name,
      );
      assert.ok(lastUsedAt > 0);
      assert.deepEqual(
        [window, access, sites, askFirst, approvedBy, redirectHost],
        [null, 'manage', ['harbour'], true, 'ana', '127.0.0.1'],
      );

      const before = kept.tokens;
      await panel.platen.sql(`UPDATE oauth_tokens SET expires_at = expires_at - 3600000 WHERE kind = 'access'`);
      assert.deepEqual(await titles(), ['harbour']);
      assert.notEqual(kept.tokens.refresh_token, before.refresh_token);

      await page.goto(`${panel.url}/assistants`);
      await page.getByText(name).waitFor();
      await assertSound(page, 'assistants');
      await press(page, 'Disconnect');
      await press(page.getByRole('dialog'), 'Disconnect');
      await page.getByText('No app is connected').waitFor();
      await assert.rejects(titles(), UnauthorizedError);
      assertRefused(await owner.api('DELETE', `/api/mcp/connections/${id}`), 404);
    });
  }
});

const redirect_uri = 'https://app.test/back?x=1';
let client_id;

async function register(metadata = { client_name: 'Quill', redirect_uris: [redirect_uri, 'http://localhost:1/back'] }) {
  const { status, body } = await panel.api('POST', '/oauth/register', { body: metadata, token: null });
  return { status, ...body };
}

const request = (fields) => authorization({ client_id, redirect_uri, ...fields });
const check = (fields) => owner.ok('POST', '/api/oauth/authorize/check', { query: request(fields).query });
const token = (fields) => postForm(`${panel.url}/oauth/token`, { client_id, ...fields });
const refresh = ({ refresh_token }) => token({ grant_type: 'refresh_token', refresh_token });

/** Gives the fields that exchange the code. */
async function consent(fields, rights) {
  const { query, verifier } = request(fields);
  const { redirectTo } = await owner.ok('POST', '/api/oauth/authorize/decision', { query, approve: true, ...rights });
  return {
    grant_type: 'authorization_code',
    code: new URL(redirectTo).searchParams.get('code'),
    code_verifier: verifier,
    redirect_uri,
  };
}

async function statusAt(path, { access_token }) {
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  return (
    await panel.api('POST', path, {
      token: access_token,
      body: { jsonrpc: '2.0', id: 1, method: 'initialize', params },
    })
  ).status;
}

describe('registration', () => {
  test('takes one app while the window is open, which can be rejected, closed or run out', async () => {
    assert.equal((await register()).status, 403);
    const { window } = await openWindow();
    assert.equal(Math.round((window.expiresAt - Date.now()) / 60_000), 10);
    const answers = await Promise.all([register(), register()]);
    assert.deepEqual(answers.map(({ status }) => status).sort(), [201, 403]);
    assert.deepEqual((await state()).window.registration, { name: 'Quill', redirectHosts: ['app.test', 'localhost'] });

    const endings = [
      () => owner.ok('DELETE', '/api/mcp/connect-window/registration'),
      () => owner.ok('DELETE', '/api/mcp/connect-window'),
      () => panel.platen.sql('UPDATE connect_window SET expires_at = expires_at - 600000'),
    ];
    client_id = answers.find(({ status }) => status === 201).client_id;
    for (const end of endings) {
      assert.equal((await check()).status, 'ready');
      await end();
      assert.deepEqual(await check(), { status: 'closed' });
      await openWindow();
      ({ client_id } = await register());
    }
  });

  test('takes only safe redirect addresses', async () => {
    const unsafe = [
      'http://app.test/',
      'http://shop.localhost/',
      'http://localhost@app.test/',
      'https://app.test@evil.test/',
      'https://app.test\\.evil.test/',
      'javascript://x/%0aalert(1)',
      'https://app.test/#a',
      'https://app.test/\n',
    ];
    for (const redirect_uris of [[], Array(6).fill(redirect_uri), ...unsafe.map((one) => [one])]) {
      assert.equal((await register({ redirect_uris })).error, 'invalid_redirect_uri', String(redirect_uris));
    }
    assert.equal(
      (await register({ redirect_uris: ['cursor://a/b', 'vscode://a', 'http://[::1]:5/'] })).error,
      'access_denied',
    );
  });
});

describe('a request for consent', () => {
  test('with a wrong redirect address is sent nowhere, but a loopback one may have any port', async () => {
    for (const wrong of [
      'https://app.test/back',
      'https://app.test:8/back?x=1',
      'http://localhost:1/other',
      undefined,
    ]) {
      const { status, redirectTo } = await check({ redirect_uri: wrong });
      assert.deepEqual([status, redirectTo], ['error', null], wrong);
      assertRefused(
        await owner.api('POST', '/api/oauth/authorize/decision', {
          query: request({ redirect_uri: wrong }).query,
          approve: true,
        }),
        400,
      );
    }
    const { status, requestedAccess } = await check({
      redirect_uri: 'http://localhost:4567/back',
      scope: 'wpl7:manage',
    });
    assert.deepEqual([status, requestedAccess], ['ready', 'manage']);
  });

  const faults = [
    [{ code_challenge: undefined }, 'invalid_request'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ response_type: 'token' }, 'unsupported_response_type'],
    ...['https://app.test/mcp', `${panel.url}0/mcp`, `${panel.url}/api`, `${panel.url}/sites/none/mcp`].map(
      (resource) => [{ resource }, 'invalid_target'],
    ),
  ];
  test('without PKCE, or for another resource, is refused', async () => {
    for (const [fields, error] of faults) {
      assert.equal(new URL((await check(fields)).redirectTo).searchParams.get('error'), error);
      assertRefused(
        await owner.api('POST', '/api/oauth/authorize/decision', { query: request(fields).query, approve: true }),
        400,
      );
    }
  });

  test('that is denied tells the app, and makes no connection', async () => {
    const { redirectTo } = await owner.ok('POST', '/api/oauth/authorize/decision', {
      query: request().query,
      approve: false,
    });
    assert.deepEqual(Object.fromEntries(new URL(redirectTo).searchParams), {
      x: '1',
      error: 'access_denied',
      state: 'a b&c',
      iss: panel.url,
    });
    assert.deepEqual((await state()).connections, []);
  });
});

describe('tokens', () => {
  test('a code needs its verifier, client, address and resource, and gives Read only whatever was asked', async () => {
    const fields = await consent({ scope: 'platen:full' });
    for (const wrong of [
      { code_verifier: 'a'.repeat(43) },
      { code_verifier: '' },
      { client_id: 'other' },
      { redirect_uri: 'http://localhost:1/back' },
    ]) {
      assert.equal((await token({ ...fields, ...wrong })).error, 'invalid_grant');
    }
    assert.equal((await token({ ...fields, resource: `${panel.url}/wp-json/blu/mcp` })).error, 'invalid_target');
    const { scope, expires_in } = await token(fields);
    assert.deepEqual([scope, expires_in], ['platen:read', 3600]);
  });

  test('a code lasts two minutes, and its second use ends the connection', async () => {
    const late = await consent();
    await panel.platen.sql(`UPDATE oauth_tokens SET expires_at = expires_at - 120000 WHERE kind = 'code'`);
    assert.equal((await token(late)).error, 'invalid_grant');
    const fields = await consent();
    const tokens = await token(fields);
    assert.equal(await statusAt('/mcp', tokens), 200);
    assert.equal((await token(fields)).error, 'invalid_grant');
    assert.deepEqual([await statusAt('/mcp', tokens), (await refresh(tokens)).error], [401, 'invalid_grant']);
  });

  test('a refresh token may be repeated for a minute, and after that ends the connection', async () => {
    const first = await token(await consent());
    const [second, third] = [await refresh(first), await refresh(first)];
    assert.deepEqual([await statusAt('/mcp', second), await statusAt('/mcp', third)], [200, 200]);
    assert.equal(await statusAt('/mcp', { access_token: third.refresh_token }), 401);
    await panel.platen.sql('UPDATE oauth_tokens SET used_at = used_at - 60000');
    assert.equal((await refresh(first)).error, 'invalid_grant');
    assert.deepEqual([await statusAt('/mcp', third), (await refresh(third)).error], [401, 'invalid_grant']);
  });

  test('work only at the address that they were issued for, and never on REST', async () => {
    const paths = ['/mcp', '/wp-json/blu/mcp', '/sites/harbour/mcp', '/sites/quay/mcp'];
    for (const own of paths) {
      const tokens = await token(await consent({ resource: `${panel.url}${own}/` }, { access: 'full' }));
      for (const path of paths)
        assert.equal(await statusAt(path, tokens), path === own ? 200 : 401, `${own} at ${path}`);
      assertRefused(await panel.api('GET', '/api/sites', { token: tokens.access_token }), 401, /only at/);
    }
    assert.deepEqual((await state()).connections.at(-1).sites, ['quay']);
  });

  test('follow a change of level from the next call, are audited, and are revoked by the app', async () => {
    const tokens = await token(await consent({}, { sites: ['quay'] }));
    const client = await panel.mcp({ token: tokens.access_token });
    assert.equal((await client.listTools()).tools.length, 3);
    const { id, name } = (await state()).connections.at(-1);
    const { connection } = await owner.ok('PATCH', `/api/mcp/connections/${id}`, { access: 'manage' });
    assert.deepEqual(
      [connection.access, connection.sites, (await client.listTools()).tools.length],
      ['manage', ['quay'], 7],
    );
    await owner.ok('PATCH', `/api/mcp/connections/${id}`, { access: 'manage', sites: null });
    assert.equal((await client.tool('wpl7_api_get', { path: '/api/sites' })).body.total, 2);
    assert.equal((await state()).activity[0].keyName, name);
    assert.deepEqual(
      (await owner.ok('GET', '/api/api-keys')).items.map((key) => key.name),
      ['tests'],
    );

    for (const revoked of ['unknown', tokens.refresh_token])
      assert.equal((await postForm(`${panel.url}/oauth/revoke`, { token: revoked })).status, 200);
    assert.equal(await statusAt('/mcp', tokens), 401);
  });
});

test('an app cannot take the name of a person, a key or Platen', async () => {
  for (const client_name of ['ANA', 'tests', 'Platen']) {
    await openWindow();
    ({ client_id } = await register({ client_name, redirect_uris: [redirect_uri] }));
    await consent();
    assert.equal((await state()).connections.at(-1).name, `${client_name} (2)`);
  }
});

test('with mcpEnabled off, the paths of OAuth are 404', async (t) => {
  await owner.ok('PUT', '/api/settings', { mcpEnabled: false });
  t.after(() => owner.ok('PUT', '/api/settings', { mcpEnabled: true }));
  const calls = [
    'GET /.well-known/oauth-authorization-server',
    'GET /.well-known/oauth-protected-resource',
    'GET /oauth/authorize',
    'POST /oauth/token',
    'POST /oauth/register',
  ];
  for (const call of calls)
    assert.equal((await panel.api(...call.split(' '), { headers: { accept: 'text/html' } })).status, 404, call);
});

test('an app’s metadata document is fetched only when asked for, and only from a public address', async () => {
  const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
  const program = join(root, 'tests/e2e/hosting/support/client-documents.js');
  const { code, stdout, stderr } = await run('unshare', ['--net', ...asRoot, process.execPath, program]);
  assert.equal(code, 0, stderr);
  const { asked, refused, ...rest } = JSON.parse(stdout);
  assert.deepEqual(asked.client, { name: 'Quill', redirectHost: 'app.test', publisher: '11.0.0.1' });
  assert.deepEqual(rest, {
    unasked: { status: 'closed' },
    reachedUnasked: [],
    tools: 3,
    again: [null, 'ready'],
    reached: ['11.0.0.1'],
  });
  for (const host of ['10.0.0.1', '127.0.0.1', 'localhost']) assert.match(refused[host], /not a public one/);
  assert.match(refused['/other'], /does not repeat/);
  assert.match(refused['/large'], /over 16 KB/);
  assert.match(refused['/moved'], /does not give it/);
});
