// The ways in which real hosts and plugins get between Platen and WordPress.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { after, afterEach, before, beforeEach, describe, test } from 'node:test';
import { createServer as createTlsServer } from 'node:tls';

import { newPlaten } from './support/platen.js';
import { run } from './support/process.js';
import { DROP, startMock, startProxy } from './support/proxy.js';
import { phpValue, startWordPress } from './support/wordpress.js';

let site, proxy, platen;

const html = (status, body, headers) => ({ status, body, headers: { 'content-type': 'text/html', ...headers } });
const output = ({ stdout, stderr }) => stdout + stderr;
const connect = (url = proxy.url, ...options) =>
  platen.cli(['site', 'connect', url, '--user', 'admin', '--name', 'main', ...options], {
    input: site.users.administrator.password,
  });
const call = async (name, parameters = {}) =>
  JSON.parse((await platen.cli(['call', name, JSON.stringify(parameters)])).stdout);
const postsTitled = (title) =>
  site.php(`return get_posts(['title' => ${phpValue(title)}, 'post_status' => 'any', 'fields' => 'ids']);`);

// Each of these sets a fault up, and gives the function that ends it.
const plugin = (php) => () => site.addMuPlugin('fault', php);
const inFront = (handler) => () => {
  proxy.handler = handler;
  return () => (proxy.handler = () => {});
};
const file = (name, content) => () => {
  writeFileSync(join(site.dir, name), content);
  return () => rmSync(join(site.dir, name), { force: true });
};
const byPhp = (begin, end) => async () => {
  const earlier = await site.php(begin);
  return () => site.php(`$earlier = ${phpValue(earlier)}; ${end}`);
};

const plainPermalinks = byPhp(
  `$earlier = get_option('permalink_structure');
   update_option('permalink_structure', ''); delete_option('rewrite_rules'); return $earlier;`,
  `update_option('permalink_structure', $earlier); delete_option('rewrite_rules');`,
);
const warnings = (count) =>
  plugin(`
    if (PHP_SAPI === 'cli') return;
    $warn = fn() => print(str_repeat('<br /><b>Warning</b>: Bad key {"a":[1]} in {closure}() [] on line 3<br />', ${count}));
    add_action('init', $warn);
    add_action('shutdown', $warn);`);

async function during(setUp, action) {
  const end = await setUp();
  try {
    return await action();
  } finally {
    await end();
  }
}

function assertNames(text, words) {
  for (const pattern of words) assert.match(text, pattern);
  assert.doesNotMatch(text, /Stack trace/);
  assert.ok(!text.replaceAll(' ', '').includes(site.users.administrator.password.replaceAll(' ', '')));
}

before(async () => {
  site = await startWordPress();
  await site.php(`foreach ([1, 2, 3] as $n) wp_insert_post(['post_title' => "Tide $n", 'post_status' => 'publish']);`);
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

describe('quirks that Platen works around', () => {
  const quirks = {
    'plain permalinks': plainPermalinks,
    'a web server that answers 404 for /wp-json/': inFront(({ url }) =>
      url.startsWith('/wp-json') ? html(404, '<h1>Not Found</h1>') : undefined,
    ),
    'a renamed REST prefix': plugin(`
      add_filter('rest_url_prefix', fn() => 'api');
      add_filter('pre_option_rewrite_rules', fn() => [
        '^api/?$' => 'index.php?rest_route=/',
        '^api/(.*)?' => 'index.php?rest_route=/$matches[1]',
      ]);`),
    'a few PHP warnings with braces around the JSON': warnings(2),
    '6 KB of PHP warnings, which cost the status and the totals': warnings(90),
    'a byte order mark': plugin(`if (PHP_SAPI !== 'cli') echo "\\xEF\\xBB\\xBF";`),
    'a cache that adds a comment': plugin(`add_action('shutdown', fn() => print('<!-- Cached {"in": 0.2} -->'));`),
    'a web server that refuses PUT, PATCH and DELETE': inFront(({ method }) =>
      ['GET', 'POST'].includes(method) ? undefined : html(405, '<h1>405 Not Allowed</h1>'),
    ),
    'a hidden REST index': plugin(`add_filter('rest_endpoints', fn($all) => array_diff_key($all, ['/' => 1]));`),
    'an emptied REST index': plugin(`add_filter('rest_index', fn() => new WP_REST_Response([]));`),
    'a REST index with malformed entries': plugin(`
      add_filter('rest_index', function ($index) {
        $index->data['namespaces'][] = ['nested'];
        $index->data['routes'] = ['/a' => null, '/b/(?P<id' => ['endpoints' => 'none'], 5 => [],
          '/c' => ['methods' => 'GET', 'endpoints' => [7, ['methods' => null, 'args' => [null, 'x' => 1]]]],
        ] + ($index->data['routes'] ?? []);
        return $index;
      });`),
    'a REST API that is closed to visitors': plugin(`
      add_filter('rest_authentication_errors', fn($error) =>
        is_user_logged_in() ? $error : new WP_Error('rest_login_required', 'Sign in.', ['status' => 401]), 200);`),
    'a firewall that blocks empty and generic User-Agents': inFront(({ headers }) =>
      /^platen\//i.test(headers['user-agent']) ? undefined : html(403, '<h1>Forbidden</h1>'),
    ),
    'a home page that fails': inFront(({ url }) => (url === '/' ? html(500, 'Theme error') : undefined)),
  };

  async function assertWorks(client, title) {
    const found = await client.ability('blu-posts-search', { search: 'Tide', per_page: 2 });
    assert.deepEqual([found.message.length, found.total, found.pages], [2, 3, 2], JSON.stringify(found));
    const missing = await client.ability('blu-get-post', { id: 99999 });
    assert.deepEqual([missing.statusCode, missing.message.code], [404, 'rest_post_invalid_id']);
    const added = await client.ability('blu-add-post', { title: 'New', content: 'x' });
    assert.equal(added.statusCode, 201, JSON.stringify(added));
    const { id } = added.message;
    assert.equal((await client.ability('blu-update-post', { id, title })).statusCode, 200);
    assert.equal((await client.ability('blu-delete-post', { id })).statusCode, 200);
    return id;
  }

  async function assertTrashed(id, title) {
    const { body } = await site.rest('GET', `/wp/v2/posts/${id}?context=edit`);
    assert.deepEqual([body.title.raw, body.status], [title, 'trash']);
  }

  for (const [name, quirk] of Object.entries(quirks)) {
    test(`a site with ${name} connects, passes doctor, reads and writes`, async () => {
      const id = await during(quirk, async () => {
        for (const result of [await connect(), await platen.cli(['doctor'])])
          assert.equal(result.code, 0, output(result));
        return assertWorks(await platen.stdioClient(), 'Edited');
      });
      await assertTrashed(id, 'Edited');
    });
  }

  test('permalinks may be switched to plain and back under a running server', async () => {
    await connect();
    const client = await platen.stdioClient();
    await client.ability('blu-posts-search');
    await assertTrashed(await during(plainPermalinks, () => assertWorks(client, 'Plain')), 'Plain');
    await assertTrashed(await assertWorks(client, 'Pretty'), 'Pretty');
  });

  test('a write as the first call after permalinks were switched is made once', async () => {
    await connect();
    const added = await during(plainPermalinks, () => call('blu-add-post', { title: 'First', content: 'x' }));
    assert.deepEqual(await postsTitled('First'), [added.message.id]);
  });

  test('doctor warns of stray PHP output, with its fix', async () => {
    await connect();
    assert.match(output(await during(warnings(2), () => platen.cli(['doctor', 'main']))), /warning.*WP_DEBUG_DISPLAY/s);
  });

  test('the REST catalog lists what is sound in a malformed index', async () => {
    await connect();
    const { message } = await during(quirks['a REST index with malformed entries'], () =>
      call('blu-list-api-functions', { search: '/wp/v2/settings', methods: ['GET'] }),
    );
    assert.deepEqual(message, [{ route: '/wp/v2/settings', method: 'GET', namespace: 'wp/v2' }]);
  });

  test('a User-Agent that is set for a site is used from then on', async () => {
    proxy.handler = ({ headers }) => (headers['user-agent'] === 'Friend/1' ? undefined : html(403, 'Forbidden'));
    assert.equal((await connect(proxy.url, '--user-agent', 'Friend/1')).code, 0);
    assert.equal((await call('blu-posts-search')).statusCode, 200);
    assert.equal((await connect()).code, 0);
  });
});

describe('faults that Platen names', () => {
  // Where WordPress reports its own failure in JSON, its status is as right as 502.
  const faults = {
    'a fatal error in a plugin': [
      plugin(`add_action('init', fn() => no_such_function());`),
      [500, 502],
      /fatal error/,
      /error log/,
    ],
    'JSON that is cut short': [
      inFront(async (request, forward) => {
        const reply = await forward();
        return { ...reply, body: reply.body.subarray(0, -4) };
      }),
      502,
      /broken|cut/,
    ],
    'an empty reply': [inFront(() => html(200, '')), 502, /nothing|empty/],
    'a coming-soon page': [inFront(() => html(200, '<h1>Coming soon</h1><script>a = {"b": []}</script>')), 502, /page/],
    'a dropped connection': [inFront(() => DROP), 502, /broke off/],
    'a dropped Authorization header': [
      inFront(({ headers }) => void delete headers.authorization),
      401,
      /drops the Authorization header/,
      /Apache.*SetEnvIf/,
      /nginx.*fastcgi_param/,
    ],
    'Application Passwords being off': [
      plugin(`add_filter('wp_is_application_passwords_available', '__return_false');`),
      401,
      /switched off/,
      /HTTPS/,
    ],
    'a revoked password': [
      byPhp(
        `$earlier = get_user_meta(1, '_application_passwords', true);
         WP_Application_Passwords::delete_all_application_passwords(1); return $earlier;`,
        `update_user_meta(1, '_application_passwords', $earlier);`,
      ),
      401,
      /revoked/,
      /Users > Profile/,
    ],
    'a firewall': [inFront(() => html(403, '<h1>Access denied</h1>')), 502, /firewall/, /--user-agent/],
    'a firewall that answers in JSON': [inFront(() => ({ status: 403, body: { error: 'Blocked' } })), 502, /firewall/],
    'a browser challenge': [inFront(() => html(503, '<title>Just a moment...</title>')), 502, /firewall/],
    'a Basic Auth gate': [
      inFront(() => html(401, 'Unauthorized', { 'www-authenticate': 'Basic realm="Staging"' })),
      502,
      /Basic Auth gate/,
      /exemption/,
    ],
    'maintenance mode': [
      file('.maintenance', '<?php $upgrading = time();'),
      [502, 503],
      /maintenance mode/,
      /\.maintenance/,
    ],
    'a database that is down': [
      () => {
        const setting = join(site.dir, '../database-socket');
        const socket = readFileSync(setting, 'utf8');
        writeFileSync(setting, `${socket}.gone`);
        return () => writeFileSync(setting, socket);
      },
      [500, 502],
      /database/,
      /wp-config\.php/,
    ],
    'PHP being down': [inFront(() => html(502, '<h1>502 Bad Gateway</h1>')), 502, /no answer from PHP/],
    'a host’s rate limit': [inFront(() => html(429, 'Slow down')), 502, /rate/, /Wait/],
    'a redirect loop': [inFront(({ url }) => html(302, '', { location: url })), 502, /loop/],
  };

  for (const [name, [fault, status, ...words]] of Object.entries(faults)) {
    test(`${name} is named by a call, by doctor and by site connect, and the next call works`, async () => {
      await connect();
      const client = await platen.stdioClient();
      const read = () => client.ability('blu-get-post', { id: 1 });
      await read();
      const [answer, ...commands] = await during(fault, () => Promise.all([read(), platen.cli(['doctor']), connect()]));
      assertNames(JSON.stringify(answer), words);
      assert.ok([status].flat().includes(answer.statusCode), JSON.stringify(answer));
      for (const command of commands) {
        assertNames(output(command), words);
        assert.equal(command.code, 1);
      }
      assert.equal((await read()).statusCode, 200);
    });
  }

  test('a list that is cut short is not mistaken for its first rows', async () => {
    await connect();
    proxy.handler = async ({ url }, forward) => {
      const reply = await forward();
      return url.includes('/posts') ? { ...reply, body: reply.body.subarray(0, reply.body.indexOf('},{') + 1) } : reply;
    };
    assert.equal((await call('blu-posts-search')).statusCode, 502);
  });

  test('a refusal by WordPress is not blamed on a firewall', async () => {
    await platen.connect(site, { as: 'author' });
    const answer = await call('blu-run-api-function', { route: '/wp/v2/settings', method: 'GET' });
    assert.deepEqual([answer.statusCode, answer.message.code], [403, 'rest_forbidden']);
    assert.doesNotMatch(answer.hint, /firewall/);
  });

  test('a refused connection is named', async () => {
    const closing = await startProxy(site.url, undefined, { rewrite: true });
    await connect(closing.url);
    await closing.stop();
    assert.equal((await call('blu-posts-search')).statusCode, 502);
    for (const args of [['call', 'blu-posts-search'], ['doctor'], ['doctor', closing.url]]) {
      assertNames(output(await platen.cli(args)), [/refused/, /site is up/]);
    }
    assertNames(output(await connect(closing.url)), [/refused/, /site is up/]);
  });

  test('a site that never answers is 504, with the setting to raise', async () => {
    await connect();
    platen.env.PLATEN_SITES_TIMEOUT_SECONDS = '1';
    proxy.handler = () => new Promise(() => {});
    const [answer, ...commands] = await Promise.all([call('blu-posts-search'), platen.cli(['doctor']), connect()]);
    assert.equal(answer.statusCode, 504);
    for (const text of [JSON.stringify(answer), ...commands.map(output)]) {
      assertNames(text, [/timed out/, /sites\.timeout_seconds/]);
    }
  });

  test('a self-signed certificate is refused until sites.ca_folder trusts it', async (t) => {
    const [trusted, key] = [join(platen.dataDir, 'trusted'), join(platen.dataDir, 'site.key')];
    const cert = join(trusted, 'site.pem');
    mkdirSync(trusted);
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost';
    await run('openssl', [
      ...request.split(' '),
      '-addext',
      'subjectAltName=DNS:localhost',
      '-keyout',
      key,
      '-out',
      cert,
    ]);
    await run('openssl', ['rehash', trusted]);
    const secure = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) =>
      pipeline(socket, connectTcp(proxy.port, '127.0.0.1'), socket, () => {}),
    );
    t.after(() => secure.close());
    await once(secure.listen(0, '127.0.0.1'), 'listening');
    const { port } = secure.address();
    const words = [/certificate/, /sites\.ca_folder/];

    const seen = proxy.requests.length;
    assertNames(output(await connect(`https://localhost:${port}`)), words);
    platen.env.PLATEN_SITES_CA_FOLDER = trusted;
    assertNames(output(await connect(`https://127.0.0.1:${port}`)), words);
    assert.equal(proxy.requests.length, seen);

    assert.equal((await connect(`https://localhost:${port}`)).code, 0);
    assert.equal((await call('blu-posts-search')).statusCode, 200);
    delete platen.env.PLATEN_SITES_CA_FOLDER;
    assertNames(JSON.stringify(await call('blu-posts-search')), words);
    assertNames(output(await platen.cli(['doctor'])), words);
  });
});

describe('redirects', () => {
  for (const [status, host] of [
    [301, 'other.localhost'],
    [307, 'other.localhost'],
    [308, '127.0.0.1'],
  ]) {
    test(`a ${status} to another server at ${host} is named, and that server gets no credential`, async (t) => {
      const other = await startMock(() => ({ body: {} }));
      t.after(() => other.stop());
      await connect();
      const client = await platen.stdioClient();
      await client.ability('blu-add-tag', { name: `Before ${status}` });
      const target = `http://${host}:${other.port}`;
      proxy.handler = ({ url }) => html(status, '', { location: target + url });
      const texts = [
        JSON.stringify(await client.ability('blu-posts-search')),
        JSON.stringify(await client.ability('blu-add-tag', { name: 'Redirected' })),
        output(await platen.cli(['doctor'])),
        output(await connect()),
      ];
      for (const text of texts) assertNames(text, [/redirects/, new RegExp(target)]);
      assert.deepEqual(
        other.requests.filter(({ headers }) => headers.authorization),
        [],
      );
    });
  }
});

describe('a write whose reply is lost', () => {
  const losses = {
    'the connection drops': [() => DROP, 502],
    'a proxy gives up': [() => html(504, 'Gateway Time-out'), 502],
    'the reply is cut short': [(reply) => ({ ...reply, body: reply.body.subarray(0, 10) }), 502],
    'no reply comes': [() => new Promise(() => {}), 504],
  };
  for (const [title, [lose, status]] of Object.entries(losses)) {
    test(`when ${title} it is not sent again, and its outcome is said to be unknown`, async () => {
      await connect();
      const client = await platen.stdioClient({ env: { PLATEN_SITES_TIMEOUT_SECONDS: status === 504 ? '3' : '45' } });
      // This leaves a connection open, and HTTP libraries repeat a request that fails on a reused one.
      await client.ability('blu-posts-search');
      proxy.handler = async ({ method }, forward) => (method === 'GET' ? forward() : lose(await forward()));
      const seen = proxy.requests.length;
      const answer = await client.ability('blu-add-post', { title, content: 'x' });
      assert.equal(proxy.requests.slice(seen).filter(({ method }) => method !== 'GET').length, 1);
      assert.equal((await postsTitled(title)).length, 1);
      assert.equal(answer.statusCode, status);
      assert.match(JSON.stringify(answer), /unknown/);
      assert.doesNotMatch(answer.hint, /^Try again/);
    });
  }
});
