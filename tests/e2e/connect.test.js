// `platen site connect`, with addresses and passwords as people give them, and the list of sites.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, before, beforeEach, describe, test } from 'node:test';

import { newPlaten } from './support/platen.js';
import { startMock, startProxy } from './support/proxy.js';
import { phpValue, startWordPress } from './support/wordpress.js';

let site, proxy, platen, admin;

const connect = (url, { user = admin.login, input = `${admin.password}\n`, options = [] } = {}) =>
  platen.cli(['site', 'connect', url, '--user', user, ...options], { input });
const sites = async () => JSON.parse((await platen.cli(['site', 'list', '--json'])).stdout);

/** Asserts that the command succeeded, and that the one stored site works at this address as this user. */
async function assertConnected({ code, stderr }, { url = site.url, user = 'admin' } = {}) {
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    (await sites()).map((one) => [one.url, one.title]),
    [[url, 'Tides & Marées']],
  );
  const { stdout } = await platen.cli(['call', 'blu-run-api-function', '{"route":"/wp/v2/users/me","method":"GET"}']);
  assert.equal(JSON.parse(stdout).message.slug, user, stdout);
}

async function assertRefused({ code, stdout, stderr }, words) {
  assert.deepEqual([code, stdout, await sites()], [1, '', []]);
  assert.match(stderr, words);
  for (const secret of [admin.password, admin.password.replaceAll(' ', ''), admin.loginPassword]) {
    assert.ok(!stderr.includes(secret), stderr);
  }
}

before(async () => {
  site = await startWordPress({ title: 'Tides & Marées' });
  admin = { ...site.users.administrator, loginPassword: 'Spring-tide-1953!' };
  await site.php(`wp_set_password(${phpValue(admin.loginPassword)}, 1);`);
  proxy = await startProxy(site.url, undefined, { rewrite: true });
});

beforeEach(() => {
  proxy.handler = () => {};
  platen = newPlaten();
});

afterEach(() => platen.stop());

after(async () => {
  await proxy?.stop();
  await site?.stop();
});

describe('addresses', () => {
  for (const typed of [
    'HOST',
    'HOST/',
    'HOST/wp-admin',
    'HTTP://HOST//',
    ' <http://HOST/>\r',
    'http://HOST/#top',
    'http://HOST/wp-admin/post.php?post=1&action=edit',
    'http://HOST/wp-login.php?redirect_to=http://localhost/wp-admin/&reauth=1',
    'http://HOST/wp-json/wp/v2/posts',
    'http://HOST/?rest_route=/',
    'http://HOST/?p=1',
    'http://HOST/hello-world/',
    'http://HOST/no/such/page',
    'http://HOST/admin',
  ]) {
    test(`${JSON.stringify(typed)} is read as the site's address`, async () => {
      await assertConnected(await connect(typed.replace('HOST', new URL(site.url).host)));
    });
  }

  test('a redirect to www is followed', async () => {
    const www = `www.localhost:${proxy.port}`;
    proxy.handler = ({ headers, url }) =>
      headers.host === www ? undefined : { status: 301, headers: { location: `http://${www}${url}` } };
    await assertConnected(await connect(`localhost:${proxy.port}`), { url: `http://${www}` });
  });

  test('a site in a folder is found from its admin address', async (t) => {
    const url = `${site.url}/blog`;
    const link = join(site.dir, 'blog');
    symlinkSync('.', link);
    t.after(() => rmSync(link));
    t.after(
      site.addMuPlugin(
        'folder',
        `foreach (['home', 'siteurl'] as $o) add_filter("option_$o", fn() => ${phpValue(url)});`,
      ),
    );
    await assertConnected(await connect(`${url}/wp-admin/`), { url });
  });

  for (const typed of ['', 'http://', 'localhost:port', 'localhost:99999', 'ftp://localhost']) {
    test(`"${typed}" is refused as no web address`, async () => {
      await assertRefused(await connect(typed), /not a web address/);
    });
  }

  test('a password in the address is refused without being shown', async () => {
    const url = site.url.replace('//', `//admin:${admin.password.replaceAll(' ', '')}@`);
    await assertRefused(await connect(url), /--user/);
  });

  const strangers = {
    'web pages': { body: '<h1>Welcome</h1>' },
    'JSON of its own': { body: { status: 'ok' } },
    'only 404': { status: 404, body: 'Not found' },
  };
  for (const [name, reply] of Object.entries(strangers)) {
    test(`a server with ${name} is not taken for WordPress, and gets no credential`, async (t) => {
      const stranger = await startMock(() => reply);
      t.after(() => stranger.stop());
      await assertRefused(await connect(stranger.url), /Check that this is a WordPress site/);
      assert.ok(stranger.requests.every(({ headers }) => !headers.authorization));
    });
  }

  test('a Link header that names another server does not draw the credential there', async (t) => {
    const other = await startMock(() => ({ body: { namespaces: ['wp/v2'] } }));
    t.after(() => other.stop());
    proxy.handler = async (request, forward) => {
      const reply = await forward();
      return { ...reply, headers: { ...reply.headers, link: `<${other.url}/wp-json/>; rel="https://api.w.org/"` } };
    };
    await assertConnected(await connect(proxy.url), { url: proxy.url });
    assert.deepEqual(other.requests, []);
  });
});

describe('credentials', () => {
  const spellings = {
    'without spaces or a line end': (password) => password.replaceAll(' ', ''),
    'with CRLF and spaces around it': (password) => `  ${password} \r\n`,
    'with no-break spaces': (password) => `${password.replaceAll(' ', '\u00A0')}\n`,
    'after a byte order mark': (password) => `\uFEFF${password}\r\n`,
  };
  for (const [name, spell] of Object.entries(spellings)) {
    test(`a password ${name} is accepted`, async () => {
      await assertConnected(await connect(site.url, { input: spell(admin.password) }));
    });
  }

  test('the user may be given by e-mail address', async () => {
    const given = { user: 'editor@example.test', input: site.users.editor.password };
    await assertConnected(await connect(site.url, given), { user: 'editor' });
  });

  const where = /Users > Profile > Application Passwords/;
  const mistakes = {
    'the login password': [() => ({ input: admin.loginPassword }), /login password/i],
    'the password’s label as the user': [() => ({ user: 'Platen' }), /not the name that you gave/],
    'another user’s password': [() => ({ user: 'editor' }), /wrong/],
    'a password that lacks its last part': [() => ({ input: admin.password.slice(0, -5) }), /24/],
    'no password': [() => ({ input: '' }), /no Application Password/],
  };
  for (const [name, [given, words]] of Object.entries(mistakes)) {
    test(`${name} is refused, with what is needed and where to create it`, async () => {
      const result = await connect(site.url, given());
      await assertRefused(result, words);
      assert.match(result.stderr, where);
    });
  }

  test('a subscriber is refused, with the roles that would do', async () => {
    const given = { user: 'subscriber', input: site.users.subscriber.password };
    await assertRefused(await connect(site.url, given), /edit_posts.*contributor/s);
  });
});

describe('the approval page', () => {
  /** Starts the command, and gives it with its two links: one that leads back to it, and one that does not. */
  async function begin() {
    const command = platen.spawn(['site', 'connect', site.url]);
    const links = () => command.stderr.match(/http\S+authorize-application\S+(?=\n)/g) ?? [];
    while (links().length < 2) {
      const early = await Promise.race([once(command.child.stderr, 'data'), command.exited]);
      assert.equal(early.code, undefined, command.stderr);
    }
    const [returning, plain] = links();
    return { command, returning, plain };
  }

  /** Signs in as the editor and submits WordPress's form with one of its buttons, as a browser would. */
  async function press(button, link) {
    const { login, loginPassword } = site.users.editor;
    const post = (url, cookie, fields) =>
      fetch(url, { method: 'POST', redirect: 'manual', headers: { cookie }, body: new URLSearchParams(fields) });
    const signedIn = await post(`${site.url}/wp-login.php`, '', { log: login, pwd: loginPassword });
    const cookie = signedIn.headers
      .getSetCookie()
      .map((one) => one.split(';')[0])
      .join('; ');
    const page = await (await fetch(link, { headers: { cookie } })).text();
    const [form] = /<form action="[^"]*authorize-application.*?<\/form>/s.exec(page);
    const fields = [...form.matchAll(/<input[^>]*>/g)]
      .map(([input]) => ['type', 'name', 'value'].map((key) => new RegExp(` ${key}="([^"]*)"`).exec(input)?.[1]))
      .filter(([type, name]) => type !== 'submit' || name === button)
      .map(([, name, value]) => [name, value.replace(/&(amp|#038);/g, '&')]);
    return post(link, cookie, fields);
  }

  const passwordsRoute = () => `/wp/v2/users/${site.users.editor.id}/application-passwords`;
  const approvals = async () => (await site.rest('GET', passwordsRoute())).body.filter(({ app_id }) => app_id);

  afterEach(async () => {
    for (const { uuid } of await approvals()) await site.rest('DELETE', `${passwordsRoute()}/${uuid}`);
  });

  /** Answers the page, follows its redirect, and gives the command's result. */
  async function answer(button) {
    const { command, returning } = await begin();
    const page = await press(button, returning);
    assert.equal(page.status, 302, /notice-error.*?<\/div>/s.exec(await page.text())?.[0]);
    assert.match(await (await fetch(page.headers.get('location'))).text(), /terminal/);
    return command.exited;
  }

  // The editor has a password named "Platen" already, and WordPress 6.1 refuses a second of the same name.
  test('approving connects the user who signed in, the first time and again', async () => {
    for (const count of [1, 2]) {
      await assertConnected(await answer('approve'), { user: 'editor' });
      assert.equal((await approvals()).length, count);
    }
  });

  test('declining connects nothing', async () => {
    await assertRefused(await answer('reject'), /not approved/);
    assert.deepEqual(await approvals(), []);
  });

  // Only the page's script shows the password, so this sends the request that the script would.
  test('the password that WordPress shows may be pasted', async () => {
    const { command, plain } = await begin();
    const { app_id, app_name } = Object.fromEntries(new URL(plain).searchParams);
    const { status, body } = await site.rest('POST', passwordsRoute(), { app_id, name: app_name });
    assert.equal(status, 201, body.message);
    command.child.stdin.write(`${body.password}\r\neditor\r\n`);
    await assertConnected(await command.exited, { user: 'editor' });
  });

  test('the address that a browser on another machine fails to open may be pasted', async () => {
    const { command, returning } = await begin();
    const back = new URL(new URL(returning).searchParams.get('success_url'));
    back.search = new URLSearchParams({ site_url: site.url, user_login: 'admin', password: admin.password });
    command.child.stdin.write(`${back}\n`);
    await assertConnected(await command.exited);
  });

  test('a request that lacks the link’s secret part is ignored', async () => {
    const { command, returning } = await begin();
    const back = new URL(returning).searchParams.get('success_url');
    assert.equal((await fetch(new URL('/?success=false', back))).status, 404);
    await fetch(`${back}?${new URLSearchParams({ user_login: 'admin', password: admin.password })}`);
    await assertConnected(await command.exited);
  });

  test('a site without Application Passwords says so in place of a link', async () => {
    const remove = site.addMuPlugin('off', `add_filter('wp_is_application_passwords_available', '__return_false');`);
    const result = await platen.cli(['site', 'connect', site.url]).finally(remove);
    await assertRefused(result, /Application Passwords.*HTTPS/s);
  });
});

describe('the list of sites', () => {
  const slugs = async () => (await sites()).map(({ slug }) => slug).sort();

  test('connecting again replaces the credential, and keeps the name', async () => {
    await platen.connect(site, { name: 'shop' });
    const again = await connect(`${site.url}/wp-admin`, { user: 'author', input: site.users.author.password });
    await assertConnected(again, { user: 'author' });
    assert.deepEqual(await slugs(), ['shop']);
  });

  test('a failed attempt leaves the working credential', async () => {
    const first = await connect(site.url);
    assert.equal((await connect(site.url, { input: 'x'.repeat(24) })).code, 1);
    await assertConnected(first);
  });

  test('two sites on one host get different names', async () => {
    for (const url of [site.url, proxy.url]) await connect(url);
    assert.equal(new Set(await slugs()).size, 2);
  });

  test('a name that belongs to another site is refused', async () => {
    const first = await connect(site.url, { options: ['--name', 'shop'] });
    const clash = await connect(proxy.url, { options: ['--name', 'Shop'] });
    assert.equal(clash.code, 1);
    assert.match(clash.stderr, /shop belongs to.*--name/s);
    await assertConnected(first);
  });

  for (const name of ['my shop', '../shop', 'café', 'x'.repeat(33)]) {
    test(`"${name}" cannot name a site`, async () => {
      await assertRefused(await connect(site.url, { options: ['--name', name] }), /such as my-shop/);
    });
  }

  test('the list shows each site’s name, address, user and title', async () => {
    await platen.connect(site, { name: 'shop' });
    assert.match(
      (await platen.cli(['site', 'list'])).stdout,
      new RegExp(`^shop +${site.url} +admin +Tides & Marées$`, 'm'),
    );
  });

  test('a disconnected site is gone at once, for a running server too', async () => {
    await platen.connect(site, { name: 'shop' });
    const client = await platen.stdioClient();
    assert.equal((await client.ability('blu-get-post', { id: 1 })).statusCode, 200);
    const { code, stderr } = await platen.cli(['site', 'disconnect', 'shop']);
    assert.deepEqual([code, await slugs()], [0, []]);
    assert.match(stderr, /revoke/);
    assert.match(JSON.stringify(await client.ability('blu-get-post', { id: 1 })), /platen site connect/);
    await assertRefused(await platen.cli(['site', 'disconnect', 'shop']), /shop/);
  });

  test('a key for a disconnected site does not pass to the next site of that name', async () => {
    await platen.connect(site, { name: 'shop' });
    const token = await platen.createKey({ sites: ['shop'] });
    await platen.cli(['site', 'disconnect', 'shop']);
    await platen.connect(site, { name: 'shop', url: proxy.url });
    const client = await platen.httpClient((await platen.serve()).mcpUrl, { token });
    const seen = proxy.requests.length;
    assert.equal((await client.ability('blu-get-post', { id: 1 })).status, 'error');
    assert.equal(proxy.requests.length, seen);
  });
});
