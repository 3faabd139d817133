// Accounts and sessions. Each person comes from an address of their own, as a proxy would tell it.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { URI } from 'otpauth';

import { allJobsEnd } from './support/components.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { Session, accountLink, newAccount, password } from './support/session.js';
import { startSmtp } from './support/smtp.js';

const origin = 'https://panel.example.test';
const smtp = await startSmtp('secret');
const panel = await startPanel({ env: { PLATEN_SERVER_URL: origin, PLATEN_SERVER_BEHIND_PROXY: 'true' } });
after(() => Promise.all([panel.stop(), smtp.stop()]));

let addresses = 0;
const proxied = () => ({ 'x-forwarded-for': `192.0.2.${++addresses}` });
const visitor = () => new Session(panel, proxied());
const account = (name) => newAccount(panel, name, proxied());
const reset = (token, newPassword) => visitor().api('POST', '/api/auth/reset-password', { token, newPassword });
let owner;

async function signedIn(username) {
  const session = visitor();
  assert.equal((await session.signIn(username)).status, 200);
  return session;
}

describe('the first owner', () => {
  test('cannot be made over the API, and has no password until the link is used, once', async () => {
    assertRefused(
      await panel.api('POST', '/api/users', { body: { username: 'eve', password } }),
      409,
      /platen account create/,
    );
    const link = await accountLink(panel, 'create', 'Ana');
    assert.equal(link.origin + link.pathname, `${origin}/choose-password`);
    assertRefused(await visitor().signIn('Ana', ''), 401);

    const token = link.hash.slice(1);
    assertRefused(await reset(token, 'too short'), 400, /10 characters/);
    const answers = await Promise.all([reset(token, password), reset(token, password)]);
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 400]);
    assert.deepEqual(answers.find(({ status }) => status === 200).body, { ok: true, username: 'Ana' });
  });

  test('signs in, whatever the case of the name, and gets a cookie that only its host can set or see', async () => {
    owner = visitor();
    const { body, cookies } = await owner.signIn(' ana ');
    assert.deepEqual(body, { ok: true, totpRequired: false });
    assert.match(
      cookies[0],
      /^__Host-platen_session=[\w-]{43}; Path=\/; Max-Age=1209600; HttpOnly; SameSite=Strict; Secure$/,
    );
    const { user, authVia } = await owner.ok('GET', '/api/auth/me');
    assert.deepEqual([user.username, user.isOwner, authVia, user.lastLoginAt > 0], ['Ana', true, 'session', true]);
    assert.deepEqual(await panel.ok('GET', '/api/auth/me'), { user: null, authVia: 'apiKey' });
  });

  test('the store has an Argon2id hash, and neither the password nor the cookie', async () => {
    const stored = await panel.platen.storedText();
    assert.ok(stored.includes('$argon2id$'));
    for (const secret of [password, ...owner.cookies.values()]) assert.ok(!stored.includes(secret));
  });
});

describe('a session', () => {
  test('changes nothing without X-CSRF, and does nothing for another page', async () => {
    assertRefused(await owner.api('PUT', '/api/settings', {}, { 'x-csrf': '' }), 403, /X-CSRF/);
    const others = [{ origin: 'https://shop.example.test' }, { origin: 'http://127.0.0.1:7781' }, { origin: 'null' }];
    for (const headers of [...others, { 'sec-fetch-site': 'same-site' }]) {
      assertRefused(await owner.api('GET', '/api/sites', undefined, headers), 403);
      assertRefused(await visitor().api('POST', '/api/auth/login', { username: 'ana', password }, headers), 403);
    }
    await owner.ok('PUT', '/api/settings', {}, { origin, 'sec-fetch-site': 'same-origin' });
  });

  test('is not a cookie that a sibling could set, and is no key for MCP', async () => {
    const [[name, token]] = owner.cookies;
    assertRefused(
      await owner.api('GET', '/api/sites', undefined, { cookie: `${name.replace('__Host-', '')}=${token}` }),
      401,
    );
    assertRefused(await owner.api('POST', '/mcp', {}), 401);
  });

  test('ends by logout, with all the others by logout-all, and after 14 days', async () => {
    const own = await account('ben');
    const [second, third] = [await signedIn('ben'), await signedIn('ben')];
    const kept = new Map(own.cookies);
    assert.equal((await own.api('POST', '/api/auth/logout')).status, 204);
    own.cookies = kept;
    assert.deepEqual([await own.isOpen(), await second.isOpen()], [false, true]);
    assert.equal((await second.api('POST', '/api/auth/logout-all')).status, 204);
    assert.deepEqual([await third.isOpen(), await owner.isOpen()], [false, true]);

    const last = await signedIn('ben');
    await panel.platen.sql(`UPDATE tickets SET expires_at = expires_at - 14 * 86400000 WHERE account_id = ${own.id}`);
    assert.equal(await last.isOpen(), false);
  });
});

describe('guessing', () => {
  test('an unknown name and a wrong password get the same answer, and an address gets ten tries', async () => {
    const guesser = visitor();
    assert.deepEqual((await guesser.signIn('nobody')).body, (await guesser.signIn('ana', 'wrong')).body);
    const answers = await Promise.all(Array.from({ length: 10 }, () => guesser.signIn('ana', 'wrong')));
    assert.equal(answers.filter(({ status }) => status === 401).length, 8);
    assertRefused(await guesser.signIn('ana'), 429);
    const disguised = { 'x-forwarded-for': `198.51.100.1, ${guesser.headers['x-forwarded-for']}` };
    assertRefused(await new Session(panel, disguised).signIn('ana'), 429);
    await signedIn('ana');
  });

  test('many addresses together get thirty for one name', async () => {
    const answers = await Promise.all(Array.from({ length: 32 }, () => visitor().signIn('target', 'wrong')));
    assert.equal(answers.filter(({ status }) => status === 429).length, 2);
  });
});

describe('accounts', () => {
  test('are made, listed, shown and removed, which ends their sessions', async () => {
    const { status, body: made } = await owner.api('POST', '/api/users', { username: 'cleo', password });
    assert.deepEqual(
      [status, made.username, made.isOwner, made.email, made.twoFactor],
      [201, 'cleo', false, null, false],
    );
    assert.deepEqual(await owner.ok('GET', `/api/users/${made.id}`), made);
    assert.deepEqual((await owner.ok('GET', '/api/users')).items.at(-1), made);
    assertRefused(await owner.api('POST', '/api/users', { username: 'CLEO', password }), 409);
    assertRefused(await owner.api('POST', '/api/users', { username: 'a\nb', password }), 400);

    const cleo = await signedIn('cleo');
    assertRefused(await cleo.api('DELETE', `/api/users/${made.id}`), 403, /your own/);
    assertRefused(await cleo.api('DELETE', '/api/users/1'), 403, /owner/);
    assert.equal((await owner.api('DELETE', `/api/users/${made.id}`)).status, 204);
    assert.equal(await cleo.isOpen(), false);
    assertRefused(await owner.api('GET', `/api/users/${made.id}`), 404);
  });

  test('a name and a password change with the caller’s own password, and the owner’s only by the owner', async () => {
    const dora = await account('dora');
    const other = await signedIn('dora');
    assertRefused(
      await dora.api('PUT', `${dora.path}/username`, { username: 'dot', password: 'wrong' }),
      403,
      /password/,
    );
    assertRefused(await dora.api('PUT', `${dora.path}/username`, { username: 'ana', password }), 409);
    assertRefused(await dora.api('PUT', '/api/users/1/password', { password, newPassword: password }), 403, /Only Ana/);
    await dora.ok('PUT', `${dora.path}/username`, { username: 'dot', password });
    await dora.ok('PUT', `${dora.path}/password`, { password, newPassword: ' übersetzt 🌊 ' });
    assert.deepEqual([await dora.isOpen(), await other.isOpen()], [true, false]);
    assertRefused(await other.signIn('dot'), 401);
    assert.equal((await other.signIn('dot', ' übersetzt 🌊 ')).status, 200);
  });
});

describe('a second factor', () => {
  let eli, app, codes;
  const code = (steps) => app.generate({ timestamp: Date.now() + steps * 30_000 });

  async function withCode(typed) {
    const session = visitor();
    assert.deepEqual((await session.signIn('eli')).body, { ok: true, totpRequired: true });
    assert.equal(await session.isOpen(), false);
    const { status } = await session.api('POST', '/api/auth/login/totp', { code: typed });
    assert.equal(await session.isOpen(), status === 200);
    return status;
  }

  test('counts once a code of the app has been given', async () => {
    eli = await account('eli');
    assertRefused(await owner.api('POST', `${eli.path}/totp/setup`, { password }), 403, /Only eli/);
    const { secret, otpauthUrl } = await eli.ok('POST', `${eli.path}/totp/setup`, { password });
    app = URI.parse(otpauthUrl);
    assert.deepEqual([app.issuer, app.label, app.secret.base32], ['Platen', 'eli', secret]);
    const other = await signedIn('eli');
    assertRefused(await eli.api('POST', `${eli.path}/totp/enable`, { code: code(5) }), 400);
    codes = (await eli.ok('POST', `${eli.path}/totp/enable`, { code: code(0) })).recoveryCodes;
    assert.deepEqual([new Set(codes).size, await other.isOpen()], [10, false]);
    assertRefused(await eli.api('POST', `${eli.path}/totp/setup`, { password }), 409);
  });

  test('each code works once, as people type it, and only after the password, for five minutes', async () => {
    const next = code(1);
    assertRefused(await visitor().api('POST', '/api/auth/login/totp', { code: next }), 401, /password/);
    assert.deepEqual([await withCode(next.replace(/.../, '$& ')), await withCode(next)], [200, 401]);
    assert.deepEqual([await withCode(` ${codes[0].toUpperCase()}`), await withCode(codes[0])], [200, 401]);

    const slow = visitor();
    await slow.signIn('eli');
    await panel.platen.sql(`UPDATE tickets SET expires_at = expires_at - 300000 WHERE kind = 'second-factor'`);
    assertRefused(await slow.api('POST', '/api/auth/login/totp', { code: codes[1] }), 401, /five minutes/);
  });

  test('new recovery codes replace the old, and five wrong codes pause the account', async () => {
    const { recoveryCodes } = await eli.ok('POST', `${eli.path}/totp/recovery-codes`, { password });
    assert.equal(await withCode(recoveryCodes[0]), 200);
    for (const old of codes.slice(1, 6)) assert.equal(await withCode(old), 401);
    assert.equal(await withCode(recoveryCodes[1]), 429);
  });

  test('outlasts a new password, and is switched off by an administrator or on the server', async () => {
    await reset((await accountLink(panel, 'reset', 'eli')).hash.slice(1), password);
    assert.equal((await visitor().signIn('eli')).body.totpRequired, true);
    await owner.ok('DELETE', `${eli.path}/totp`, { password });
    const again = await signedIn('eli');
    app = URI.parse((await again.ok('POST', `${eli.path}/totp/setup`, { password })).otpauthUrl);
    await again.ok('POST', `${eli.path}/totp/enable`, { code: code(0) });
    await accountLink(panel, 'reset', 'eli', '--second-factor');
    assert.equal((await visitor().signIn('eli')).body.totpRequired, false);
    assert.match((await panel.platen.cli(['account', 'list'])).stdout, /Ana +owner[^]*eli +administrator +off/);
  });
});

describe('mail', () => {
  let fay;
  const email = 'fay@example.test';
  const forgot = (login) => visitor().ok('POST', '/api/auth/forgot-password', { login });
  const letters = async () => (await allJobsEnd(panel)) && smtp.mail.splice(0);
  const tokenIn = ({ text }, page) => new RegExp(`^${origin}/${page}#(\\S+)$`, 'm').exec(text)[1];

  test('an address counts once it is confirmed, and is hidden from Read only', async () => {
    fay = await account('fay');
    assertRefused(await fay.api('PUT', `${fay.path}/email`, { email, password }), 409, /mail/);
    const provider = {
      host: '127.0.0.1',
      port: smtp.port,
      tls: 'none',
      user: 'u',
      password: 'secret',
      from: 'platen@example.test',
    };
    await owner.ok('PUT', '/api/settings', { smtp: provider });
    assertRefused(await fay.api('PUT', `${fay.path}/email`, { email: `${email}\nBcc: e@example.test`, password }), 400);
    await fay.ok('PUT', `${fay.path}/email`, { email, password });
    await forgot('fay');
    const [letter, ...more] = await letters();
    assert.deepEqual([letter.to, more, (await fay.ok('GET', fay.path)).pendingEmail], [[email], [], email]);

    const confirm = () => visitor().api('POST', '/api/auth/confirm-email', { token: tokenIn(letter, 'confirm-email') });
    assertRefused(await reset(tokenIn(letter, 'confirm-email'), password), 400);
    assert.deepEqual((await confirm()).body, { username: 'fay', email });
    assertRefused(await confirm(), 400);
    assert.equal((await panel.ok('GET', fay.path, { token: await panel.key() })).email, '•••');
  });

  test('a forgotten password gets one link, which ends the sessions, and the answer tells nothing', async () => {
    for (const login of ['nobody', 'FAY@example.test', 'fay']) assert.deepEqual(await forgot(login), { ok: true });
    const [letter, ...more] = await letters();
    assert.deepEqual([letter.to, more], [[email], []]);
    assert.equal((await reset(tokenIn(letter, 'choose-password'), password)).status, 200);
    assert.equal(await fay.isOpen(), false);
  });

  test('a link ends after 30 minutes, and with its address', async () => {
    await forgot('fay');
    await panel.platen.sql(`UPDATE tickets SET expires_at = expires_at - 1800000 WHERE kind = 'reset'`);
    assertRefused(await reset(tokenIn((await letters())[0], 'choose-password'), password), 400, /expired/);
    await forgot('fay');
    await owner.ok('DELETE', `${fay.path}/email`, { password });
    assertRefused(await reset(tokenIn((await letters())[0], 'choose-password'), password), 400);
    assert.equal((await owner.ok('GET', fay.path)).email, null);
  });
});
