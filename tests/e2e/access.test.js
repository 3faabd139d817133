// Who is let in over HTTP, as whom, and what Platen keeps of their secrets.
import assert from 'node:assert/strict';
import { createHmac, generateKeyPairSync, sign } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { abilityCall, initialize, openSession, request, send } from './json-rpc.js';
import { newPlaten } from './support/platen.js';
import { startMock, startProxy } from './support/proxy.js';
import { basicAuth, startWordPress } from './support/wordpress.js';

let site, proxy, platen, server, mainUrl;

const signIn = (url, authorization, headers) => send(url, initialize(), { headers: { authorization, ...headers } });
const unspaced = (text) => text.replaceAll(' ', '');
const tagsNamed = async (name) => (await site.rest('GET', `/wp/v2/tags?search=${name}`)).body;

function assertRefused({ status, body, headers }, words) {
  assert.deepEqual([status, body.code, body.data], [401, 'rest_forbidden', { status: 401 }]);
  assert.match(body.message, words);
  assert.equal(headers['mcp-session-id'], undefined);
}

/** The login of the WordPress user that a client's calls run as. */
async function whoIs(client, options) {
  const route = { route: '/wp/v2/users/me', method: 'GET' };
  return (await client.ability('blu-run-api-function', route, options)).message.slug;
}

// The site is connected twice, under two addresses and as two users, so that each call shows which one it used.
before(async () => {
  site = await startWordPress();
  proxy = await startProxy(site.url, undefined, { rewrite: true });
  platen = newPlaten({ env: { PLATEN_LIMITS_FAILED_SIGN_INS_PER_MINUTE: '1000' } });
  await platen.connect(site, { url: proxy.url });
  await platen.connect(site, { name: 'blog', as: 'editor' });
  server = await platen.serve();
  mainUrl = `${server.url}/sites/main/mcp`;
});

after(async () => {
  await proxy?.stop();
  await platen?.stop();
  await site?.stop();
});

describe('requests without a usable credential', () => {
  const headers = [undefined, '', 'Bearer', 'Bearer nonsense', 'Digest abc', 'Basic !!!', `Basic ${btoa('no-colon')}`];
  for (const authorization of headers) {
    test(`Authorization: ${JSON.stringify(authorization)} is refused with the way to get a key`, async () => {
      assertRefused(await signIn(mainUrl, authorization), /platen key create/);
    });
  }

  test('the credential is checked before the method, the body or the name of the site', async () => {
    for (const method of ['GET', 'DELETE']) assertRefused(await send(mainUrl, undefined, { method }), /credential/);
    assertRefused(await send(mainUrl, '{not json'), /credential/);
    assertRefused(await signIn(`${server.url}/sites/unknown/mcp`), /credential/);
  });
});

describe('Application Passwords', () => {
  test('the caller’s own credential reaches WordPress, and never the stored one', async () => {
    const seen = proxy.requests.length;
    const client = await platen.httpClient(mainUrl, { authorization: basicAuth(site.users.author) });
    const { message } = await client.ability('blu-add-post', { title: 'Mine', content: 'x' });
    assert.equal((await site.rest('GET', `/wp/v2/posts/${message.id}`)).body.author, site.users.author.id);
    const sent = proxy.requests.slice(seen).map(({ headers }) => unspaced(atob(headers.authorization.slice(6))));
    assert.deepEqual(new Set(sent), new Set([`author:${unspaced(site.users.author.password)}`]));
  });

  test('a password works without its spaces, and with the e-mail address as the user', async () => {
    const credential = basicAuth({ login: 'editor@example.test', password: unspaced(site.users.editor.password) });
    assert.equal(await whoIs(await platen.httpClient(mainUrl, { authorization: credential })), 'editor');
  });

  test('the verdict is remembered, for that password alone', async () => {
    const session = await openSession(mainUrl, basicAuth(site.users.contributor));
    const seen = proxy.requests.length;
    assert.equal((await session.send(request(1, 'ping'))).status, 200);
    assert.equal(proxy.requests.length, seen);
    assertRefused(await signIn(mainUrl, basicAuth({ login: 'contributor', password: 'x'.repeat(24) })), /wrong/);
  });

  test('the login password is refused, with where to get the right kind', async () => {
    const { login, loginPassword } = site.users.editor;
    const reply = await signIn(mainUrl, basicAuth({ login, password: loginPassword }));
    assertRefused(reply, /Users > Profile > Application Passwords/);
    assert.ok(!reply.text.includes(loginPassword));
  });

  test('a user who may not edit posts is denied every tool', async () => {
    const session = await openSession(mainUrl, basicAuth(site.users.subscriber));
    const { result } = (await session.send(abilityCall(1, 'blu-get-post', { id: 1 }))).body;
    assert.equal(result.isError, true);
    assert.match(result.content[0].text, /^Access denied for tool: blu-call-ability/);
  });

  test('with two sites the address must name one, and no site is sent the password until it does', async () => {
    const credential = basicAuth(site.users.administrator);
    const seen = site.requests().length;
    assertRefused(await signIn(server.mcpUrl, credential), /\/sites\/SLUG\/mcp/);
    assert.equal(site.requests().length, seen);
    assert.equal((await signIn(server.mcpUrl, credential, { host: 'blog.localhost' })).status, 200);
  });

  test('a password for one site does not reach another', async () => {
    const client = await platen.httpClient(mainUrl, { authorization: basicAuth(site.users.administrator) });
    const { params } = abilityCall(1, 'blu-add-tag', { name: 'Strayed' });
    assert.equal(
      (await client.callTool({ ...params, arguments: { ...params.arguments, site: 'blog' } })).isError,
      true,
    );
    assert.deepEqual(await tagsNamed('Strayed'), []);
  });

  test('a site that is down is not blamed on the password', async (t) => {
    proxy.handler = () => ({ status: 502, body: 'Bad gateway' });
    t.after(() => (proxy.handler = () => {}));
    const { status, body } = await signIn(mainUrl, basicAuth({ ...site.users.author, login: 'author@example.test' }));
    assert.equal(status, 502);
    assert.doesNotMatch(body.message, /password/i);
  });
});

describe('keys', () => {
  const listed = async (name) =>
    JSON.parse((await platen.cli(['key', 'list', '--json'])).stdout).findLast((key) => key.name === name);

  for (const [access, writes] of [
    [undefined, false],
    ['read', false],
    ['manage', true],
    ['full', true],
  ]) {
    test(`a key of level ${access ?? 'unstated'} reads, and ${writes ? 'writes' : 'does not write'}`, async () => {
      const client = await platen.httpClient(mainUrl, { token: await platen.createKey({ access }) });
      assert.equal((await client.ability('blu-get-post', { id: 1 })).statusCode, 200);
      const name = `by-${access}`;
      assert.equal((await client.ability('blu-add-tag', { name })).statusCode, writes ? 201 : 403);
      assert.equal((await tagsNamed(name)).length, writes ? 1 : 0);
    });
  }

  test('a key uses each site’s stored credential, and is itself never sent on', async () => {
    const token = await platen.createKey({ access: 'manage' });
    const client = await platen.httpClient(server.mcpUrl, { authorization: `bEaReR ${token}` });
    assert.deepEqual(
      [await whoIs(client, { site: 'main' }), await whoIs(client, { site: 'blog' })],
      ['admin', 'editor'],
    );
    assert.ok(!JSON.stringify(proxy.requests).includes(token));
  });

  test('a key for one site cannot tell another from one that does not exist', async () => {
    const token = await platen.createKey({ access: 'manage', sites: ['blog'] });
    assert.equal(await whoIs(await platen.httpClient(server.mcpUrl, { token })), 'editor');
    const hidden = await signIn(mainUrl, `Bearer ${token}`);
    const unknown = await signIn(`${server.url}/sites/unknown/mcp`, `Bearer ${token}`);
    assert.deepEqual([hidden.status, hidden.text], [404, unknown.text.replace('unknown', 'main')]);
  });

  test('a revoked key stops at once, in an open session too, and its name is free again', async () => {
    const session = await openSession(mainUrl, `Bearer ${await platen.createKey({ name: 'leaver' })}`);
    assert.equal((await platen.cli(['key', 'revoke', 'leaver'])).code, 0);
    assertRefused(await session.send(request(1, 'ping')), /revoked/);
    assert.equal((await listed('leaver')).state, 'revoked');
    const authorization = `Bearer ${await platen.createKey({ name: 'leaver' })}`;
    assert.equal((await session.send(request(1, 'ping'), { headers: { authorization } })).status, 404);
  });

  test('a key works until it expires', async () => {
    const credential = `Bearer ${await platen.createKey({ name: 'visitor', expires: '30d' })}`;
    assert.equal((await signIn(mainUrl, credential)).status, 200);
    await platen.sql(`UPDATE keys SET expires_at = expires_at - ${29 * 86_400_000} WHERE name = 'visitor'`);
    assert.equal((await signIn(mainUrl, credential)).status, 200);
    await platen.sql(`UPDATE keys SET expires_at = expires_at - 86400000 WHERE name = 'visitor'`);
    assertRefused(await signIn(mainUrl, credential), /expired/);
    assert.equal((await listed('visitor')).state, 'expired');
  });

  const mistakes = [
    [['--access', 'admin'], /read.*manage.*full/],
    [['--site', 'shop'], /shop/],
    [['--expires', 'soon'], /30d/],
    [['--expires', '2020-01-01'], /passed/],
    [['--expires', '2099-02-30'], /not a time/],
    [['--expires', ''], /30d|--expires/],
    [['--site', ''], /site/],
  ];
  for (const [index, [options, words]] of mistakes.entries()) {
    test(`${options[0]} "${options[1]}" makes no key`, async () => {
      const { code, stdout, stderr } = await platen.cli(['key', 'create', `mistake-${index}`, ...options]);
      assert.notEqual(code, 0);
      assert.deepEqual([stdout, await listed(`mistake-${index}`)], ['', undefined]);
      assert.match(stderr, words);
    });
  }

  test('two active keys cannot share a name', async () => {
    await platen.createKey({ name: 'twin' });
    await assert.rejects(platen.createKey({ name: 'twin' }), /already a key named "twin"/);
  });
});

describe('JWT', () => {
  const newPair = () => generateKeyPairSync('rsa', { modulusLength: 2048 });
  const { privateKey, publicKey } = newPair();
  const pem = publicKey.export({ type: 'spki', format: 'pem' });
  const now = Math.floor(Date.now() / 1000);
  const settings = {
    PLATEN_JWT_ISSUER: 'jarvis-jwt',
    PLATEN_JWT_AUDIENCES: 'production,qa',
    PLATEN_JWT_CALLERS: '42,43',
    PLATEN_JWT_SITE: 'blog',
  };
  const signWith = (key) => (text) => sign('sha256', Buffer.from(text), key);

  function bearer(claims, { alg = 'RS256', signature = signWith(privateKey) } = {}) {
    const usual = { iss: 'jarvis-jwt', aud: 'qa', sub: 'urn:user:42', nbf: now - 60, exp: now + 3600 };
    const parts = [
      { alg, typ: 'JWT' },
      { ...usual, ...claims },
    ];
    const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    return `Bearer ${text}.${Buffer.from(signature(text)).toString('base64url')}`;
  }

  const serve = async (key, env) => (await platen.serve({ env: { ...settings, PLATEN_JWT_KEY: key, ...env } })).mcpUrl;
  let keyFile, url;
  before(async () => {
    keyFile = join(platen.dataDir, 'issuer.pem');
    writeFileSync(keyFile, `\uFEFF${pem.replaceAll('\n', '\r\n')}`, { mode: 0o600 });
    url = await serve(keyFile);
  });

  const accepted = {
    'the usual claims': {},
    'several audiences': { aud: ['elsewhere', 'production'] },
    'a known actor for an unknown subject': { sub: 'urn:user:99', act: { sub: 'urn:agent:43' } },
    'a subject without colons': { sub: '42' },
    'no nbf': { nbf: undefined },
  };
  for (const [name, claims] of Object.entries(accepted)) {
    test(`a token with ${name} is let in`, async () => {
      const { status, text } = await signIn(url, bearer(claims));
      assert.equal(status, 200, text);
    });
  }

  const refused = [
    ['has expired', { exp: now - 600 }, {}, /expired/],
    ['never expires', { exp: undefined }, {}, /exp/],
    ['has exp as text', { exp: String(now + 3600) }, {}, /exp/],
    ['is not valid yet', { nbf: now + 3000 }, {}, /not valid yet/],
    ['has another issuer', { iss: 'jarvis' }, {}, /issuer/],
    ['has no issuer', { iss: undefined }, {}, /issuer/],
    ['has another audience', { aud: 'q' }, {}, /audience/],
    ['has no audience', { aud: undefined }, {}, /audience/],
    ['has an unknown subject', { sub: 'urn:42:142' }, {}, /jwt\.callers/],
    ['has no subject', { sub: undefined }, {}, /jwt\.callers/],
    ['has an unknown actor for a known subject', { act: { sub: 'urn:agent:99' } }, {}, /jwt\.callers/],
    ['is signed with another key', {}, { signature: signWith(newPair().privateKey) }, /signature/],
    ['has a signature of one byte', {}, { signature: () => 'x' }, /signature/],
    ['is unsigned', {}, { alg: 'none', signature: () => '' }, /signed/],
    ['uses HS256', {}, { alg: 'HS256', signature: (text) => createHmac('sha256', pem).update(text).digest() }, /RS256/],
  ];
  for (const [name, claims, options, words] of refused) {
    test(`a token that ${name} is refused`, async () => {
      assertRefused(await signIn(url, bearer(claims, options)), words);
    });
  }

  test('without the settings every token is refused', async () => {
    assertRefused(await signIn(server.mcpUrl, bearer()), /jwt\.key/);
    assertRefused(await signIn(await serve(keyFile, { PLATEN_JWT_CALLERS: '' }), bearer()), /jwt\.callers/);
  });

  test('the site and the level come from the settings', async () => {
    const reader = await platen.httpClient(url, { authorization: bearer({ level: 'full' }) });
    assert.equal((await reader.ability('blu-add-tag', { name: 'Signed' })).statusCode, 403);
    assert.equal((await signIn(new URL('/sites/main/mcp', url), bearer())).status, 404);
    const managing = await serve(keyFile, { PLATEN_JWT_LEVEL: 'manage' });
    const manager = await platen.httpClient(managing, { authorization: bearer().replace('Bearer', 'bearer') });
    await manager.ability('blu-add-tag', { name: 'Signed' });
    assert.deepEqual([await whoIs(manager), (await tagsNamed('Signed')).length], ['editor', 1]);
  });

  test('a session belongs to the caller, whichever token it brings', async () => {
    const session = await openSession(url, bearer());
    const ping = (claims) => session.send(request(1, 'ping'), { headers: { authorization: bearer(claims) } });
    assert.equal((await ping({ exp: now + 7200 })).status, 200);
    assert.equal((await ping({ sub: '43' })).status, 404);
  });

  test('a key at a URL is fetched again after a failure, and then kept', async (t) => {
    const issuer = await startMock(() => ({ status: 500, body: 'Down' }));
    t.after(() => issuer.stop());
    const fetching = await serve(`${issuer.url}/key.pem`);
    assertRefused(await signIn(fetching, bearer()), /jwt\.key/);
    issuer.handler = () => ({ body: pem });
    for (const sub of ['42', '43']) assert.equal((await signIn(fetching, bearer({ sub }))).status, 200);
    assert.equal(issuer.requests.length, 2);
  });

  test('a damaged key refuses tokens, and names the setting', async (t) => {
    const issuer = await startMock(() => ({ body: pem.replace(/\n.*\n/, '\n') }));
    t.after(() => issuer.stop());
    assertRefused(await signIn(await serve(issuer.url), bearer()), /jwt\.key/);
  });
});

describe('secrets', () => {
  const spellings = ({ login, password }) =>
    [password, unspaced(password)].flatMap((one) => [one, btoa(`${login}:${one}`)]);

  test('the data folder and all in it are private, even if the folder was not', async () => {
    chmodSync(platen.dataDir, 0o755);
    await platen.createKey();
    for (const name of ['.', ...readdirSync(platen.dataDir, { recursive: true })]) {
      assert.equal(statSync(join(platen.dataDir, name)).mode & 0o077, 0, name);
    }
  });

  test('no file, listing or log holds a password or a token', async () => {
    const token = await platen.createKey();
    await signIn(mainUrl, `Bearer ${token}`);
    await signIn(mainUrl, basicAuth(site.users.author));
    const places = { log: server.stdout + server.stderr, refusal: (await signIn(mainUrl, `Bearer ${token}x`)).text };
    for (const name of readdirSync(platen.dataDir)) places[name] = readFileSync(join(platen.dataDir, name), 'latin1');
    for (const command of [
      'site list',
      'key list',
      'doctor',
      'changes',
      'client-config cursor',
      `key revoke ${token}`,
    ]) {
      places[command] = JSON.stringify(await platen.cli([...command.split(' '), '--json']));
    }
    for (const [place, text] of Object.entries(places)) {
      for (const secret of [token.slice(-20), ...Object.values(site.users).flatMap(spellings)]) {
        assert.ok(!text.includes(secret), `${place} holds a secret`);
      }
    }
  });

  const mishaps = {
    lost: (file) => rmSync(file),
    replaced: (file) => writeFileSync(file, readFileSync(join(platen.dataDir, 'secret.key'))),
  };
  for (const [name, mishap] of Object.entries(mishaps)) {
    test(`a ${name} secret.key is named, and connecting again mends it`, async (t) => {
      // On SQLite. A store in PostgreSQL may be shared, and opens with no key but its own: see shared-store.test.js.
      const own = newPlaten({ env: { PLATEN_DATABASE_URL: '' } });
      t.after(() => own.stop());
      await own.connect(site);
      mishap(join(own.dataDir, 'secret.key'));
      for (const command of [['call', 'blu-posts-search'], ['doctor']]) {
        const { code, stdout, stderr } = await own.cli(command);
        assert.equal(code, 1);
        assert.match(stdout + stderr, /secret\.key/);
        assert.match(stdout + stderr, /platen site connect/);
      }
      await own.connect(site);
      assert.equal((await own.cli(['call', 'blu-posts-search'])).code, 0);
    });
  }
});
