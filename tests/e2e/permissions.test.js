// What each WordPress role and each level is refused, and that Read only neither writes nor sees secrets.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { callsOf, keys, png, startGateway, unknownId } from './abilities-support.js';
import { basicAuth } from './support/wordpress.js';

const secrets = {
  postPassword: 'open-sesame',
  pluginKey: 'sk-live-harbour',
  commenterAddress: '203.0.113.7',
  mail: '@example.test',
};

const { site, platen, client, stored, create, requestsDuring, succeed } = await startGateway({
  plugin: `
    add_action('init', fn() => register_setting('general', 'mailer_api_key',
      ['show_in_rest' => true, 'type' => 'string', 'default' => '${secrets.pluginKey}']));
    add_action('rest_api_init', function () {
      $route = fn($namespace, $path, $callback) => register_rest_route($namespace, $path,
        ['methods' => 'GET, POST', 'callback' => $callback, 'permission_callback' => '__return_true']);
      $act = fn() => update_option('blogdescription', 'Purged');
      $route('cache/v1', '/purge', $act);
      $route('wp/v2', '/purge', $act);
      $route('wp/v2', '/posts/(?P<id>\\\\d+)/duplicate', $act);
      $route('mailer/v1', '/config', fn() => ['key' => '${secrets.pluginKey}']);
      foreach (['/tides', '/tides/today', '/tides-admin'] as $path) $route('marina/v1', $path, fn() => 'High');
    });`,
});
const { mcpUrl } = await platen.serve();
const readKey = await platen.createKey();
const reader = callsOf(await platen.httpClient(mcpUrl, { token: readKey }));
const locked = await create('posts', { title: 'Locked', status: 'publish', password: secrets.postPassword });
const comment = await create('comments', {
  post: 1,
  content: 'Ahoy',
  author_name: 'Ann',
  author_email: `ann${secrets.mail}`,
  author_ip: secrets.commenterAddress,
});

// Each ability with the lowest role that may use it, whether it writes, and parameters that change nothing.
const id = unknownId;
const draft = { title: 'Trial', content: 'Text', dry_run: true };
const abilities = [
  ['blu-posts-search', 'contributor', 'reads'],
  ['blu-get-post', 'contributor', 'reads', { id: 1 }],
  ['blu-add-post', 'contributor', 'writes', draft],
  ['blu-update-post', 'contributor', 'writes', { id, title: 'Trial' }],
  ['blu-delete-post', 'contributor', 'writes', { id }],
  ['blu-list-categories', 'contributor', 'reads'],
  ['blu-add-category', 'editor', 'writes', { name: 'Trial', dry_run: true }],
  ['blu-update-category', 'editor', 'writes', { id, name: 'Trial' }],
  ['blu-delete-category', 'editor', 'writes', { id }],
  ['blu-list-tags', 'contributor', 'reads'],
  ['blu-add-tag', 'editor', 'writes', { name: 'Trial', dry_run: true }],
  ['blu-update-tag', 'editor', 'writes', { id, name: 'Trial' }],
  ['blu-delete-tag', 'editor', 'writes', { id }],
  ['blu-pages-search', 'editor', 'reads'],
  ['blu-get-page', 'editor', 'reads', { id: 2 }],
  ['blu-add-page', 'editor', 'writes', draft],
  ['blu-update-page', 'editor', 'writes', { id, title: 'Trial' }],
  ['blu-delete-page', 'editor', 'writes', { id }],
  ['blu-list-media', 'author', 'reads'],
  ['blu-get-media', 'author', 'reads', { id }],
  ['blu-get-media-file', 'author', 'reads', { id }],
  ['blu-upload-media', 'author', 'writes', { file: png.toString('base64'), dry_run: true }],
  ['blu-update-media', 'author', 'writes', { id, title: 'Trial' }],
  ['blu-delete-media', 'contributor', 'writes', { id }],
  ['blu-search-media', 'author', 'reads'],
  ['blu-list-post-types', 'contributor', 'reads'],
  ['blu-cpt-search', 'contributor', 'reads', { post_type: 'post' }],
  ['blu-get-cpt', 'contributor', 'reads', { post_type: 'post', id: 1 }],
  ['blu-add-cpt', 'contributor', 'writes', { post_type: 'post', ...draft }],
  ['blu-update-cpt', 'contributor', 'writes', { post_type: 'post', id, title: 'Trial' }],
  ['blu-delete-cpt', 'contributor', 'writes', { post_type: 'post', id }],
  ['blu-users-search', 'administrator', 'reads'],
  ['blu-get-user', 'administrator', 'reads', { id: 1 }],
  [
    'blu-add-user',
    'administrator',
    'writes',
    { username: 'trial', email: 'trial@example.test', password: 'trial', roles: ['author'], dry_run: true },
  ],
  ['blu-update-user', 'administrator', 'writes', { id, first_name: 'Trial' }],
  ['blu-delete-user', 'administrator', 'writes', { id }],
  ['blu-get-general-settings', 'administrator', 'reads'],
  ['blu-update-general-settings', 'administrator', 'writes', { title: 'Trial', dry_run: true }],
  ['blu-get-site-info', 'administrator', 'reads'],
  ['blu-get-global-styles', 'administrator', 'reads', { id }],
  ['blu-update-global-styles', 'administrator', 'writes', { styles: { color: { text: 'red' } }, dry_run: true }],
  ['blu-get-active-global-styles', 'administrator', 'reads'],
  ['blu-get-active-global-styles-id', 'administrator', 'reads'],
  ['platen-get-design', 'administrator', 'reads'],
  ['blu-get-active-theme', 'administrator', 'reads'],
  ['blu-list-api-functions', 'contributor', 'reads', { search: 'tags' }],
  ['blu-get-function-details', 'contributor', 'reads', { route: '/wp/v2/tags', method: 'GET' }],
  ['blu-run-api-function', 'contributor', 'reads', { route: '/wp/v2/tags', method: 'GET' }],
  ['platen-edit-content', 'contributor', 'writes', { id, post_type: 'post', edits: [{ find: 'a', replace: 'b' }] }],
  ['platen-outline-content', 'contributor', 'reads', { id, post_type: 'post' }],
  ['platen-list-changes', 'contributor', 'reads'],
  ['platen-undo-change', 'contributor', 'writes', { change_id: id }],
  ['platen-list-sites', 'contributor', 'reads'],
].map(([name, role, effect, parameters]) => ({ name, role, writes: effect === 'writes', parameters }));

const roles = ['contributor', 'author', 'editor', 'administrator'];
const names = (items) => items.map((item) => item.name);
const writing = abilities.filter((ability) => ability.writes);

/** Calls every ability, and gives the message of each that was refused, by name. The others must have run. */
async function refusalsFor(caller) {
  const refusals = {};
  const attempt = async ({ name, parameters }) => {
    const answer = await callsOf(caller).call(name, parameters);
    if (answer.statusCode === 403) refusals[name] = answer.message;
    else if (JSON.stringify(parameters ?? {}).includes(unknownId)) assert.equal(answer.statusCode, 404, name);
    else assert.equal(answer.status, 'success', `${name}: ${JSON.stringify(answer)}`);
  };
  await Promise.all(abilities.map(attempt));
  return refusals;
}

function refusalsOfRole(role) {
  const beyond = abilities.filter((ability) => roles.indexOf(ability.role) > roles.indexOf(role));
  return Object.fromEntries(
    beyond.map(({ name }) => [name, `Ability "${name.replace('-', '/')}" does not have necessary permission.`]),
  );
}

test('the table of abilities in this file is complete', async () => {
  const { structuredContent } = await client.callTool({ name: 'blu-list-abilities' });
  assert.deepEqual(names(abilities).sort(), names(structuredContent.message).sort());
});

describe('roles', () => {
  const asUser = (role) =>
    platen.httpClient(mcpUrl.replace('wp-json/blu', 'sites/main'), { authorization: basicAuth(site.users[role]) });

  async function asStored(t, role, options) {
    const name = await platen.connect(site, { name: `as-${role}`, as: role });
    t.after(() => platen.cli(['site', 'disconnect', name]));
    return platen.stdioClient({ args: ['--site', name], ...options });
  }

  for (const role of roles) {
    const expected = refusalsOfRole(role);
    const count = keys(expected).length;

    test(`the ${role}'s Application Password is refused ${count} abilities`, async () => {
      assert.deepEqual(await refusalsFor(await asUser(role)), expected);
    });

    test(`the ${role} as the stored credential is refused the same ${count}`, async (t) => {
      assert.deepEqual(await refusalsFor(await asStored(t, role)), expected);
    });
  }

  test('a subscriber is denied each tool', async () => {
    const subscriber = await asUser('subscriber');
    for (const [name, input] of [
      ['blu-list-abilities', {}],
      ['blu-get-ability-schema', { ability_name: 'blu-get-post' }],
      ...abilities.map(({ name, parameters }) => ['blu-call-ability', { ability_name: name, parameters }]),
    ]) {
      const { isError, content } = await subscriber.callTool({ name, arguments: input });
      assert.deepEqual([isError, content[0].text], [true, `Access denied for tool: ${name}`]);
    }
  });

  test("a subscriber's password is not accepted as the stored credential", () =>
    assert.rejects(platen.connect(site, { name: 'as-subscriber', as: 'subscriber' }), /edit_posts|edit posts|role/i));

  test("WordPress decides the rest, by the caller's own credential", async () => {
    const contributor = callsOf(await asUser('contributor'));
    const { message } = await contributor.succeed('blu-add-post', { title: 'Mine', content: 'Text' });
    await contributor.refuse(403, 'blu-update-post', { id: message.id, status: 'publish' });
    await contributor.refuse(403, 'blu-delete-post', { id: 1 });
    await contributor.refuse(403, 'blu-run-api-function', { method: 'GET', route: '/wp/v2/settings' });
    const [own, other] = [await stored(`posts/${message.id}`), await stored('posts/1')];
    assert.deepEqual([own.author, own.status, other.status], [site.users.contributor.id, 'draft', 'publish']);
  });

  test('in legacy mode a missing capability is a plain tool failure', async (t) => {
    const author = await asStored(t, 'author', { env: { PLATEN_GATEWAY_LEGACY: 'true' } });
    const { isError, structuredContent, content } = await author.callTool({ name: 'blu-users-search' });
    assert.deepEqual([isError, structuredContent], [true, undefined]);
    assert.match(content[0].text, /denied|permission/);
  });
});

describe('levels', () => {
  for (const [access, expected] of [
    ['read', writing],
    ['manage', []],
    ['full', []],
  ]) {
    test(`a key at the level ${access} is refused ${expected.length} abilities`, async () => {
      const caller = await platen.httpClient(mcpUrl, { token: await platen.createKey({ access }) });
      assert.deepEqual(keys(await refusalsFor(caller)), names(expected).sort());
      const { annotations } = (await caller.listTools()).tools.find((tool) => tool.name === 'blu-call-ability');
      assert.deepEqual([annotations.readOnlyHint, annotations.destructiveHint], [access === 'read', access !== 'read']);
    });
  }
});

describe('Read only does not write', () => {
  const contents = () =>
    site.php(`return [
      $wpdb->get_results("CHECKSUM TABLE $wpdb->posts, $wpdb->terms, $wpdb->users, $wpdb->comments"),
      get_option('blogname'), get_option('blogdescription'),
    ];`);

  /** Holds that while `action` runs WordPress gets plain GETs alone, none of which acts, and nothing changes. */
  async function assertHarmless(action) {
    const before = await contents();
    const requests = await requestsDuring(action);
    assert.deepEqual(
      requests.filter(({ method, uri }) => method !== 'GET' || /method|purge|duplicate/i.test(uri)),
      [],
    );
    assert.deepEqual(await contents(), before);
  }

  /** The parameters of the table, made to act: on an item that exists, and with no preview. */
  const inEarnest = ({ dry_run, ...parameters }) => ({ ...parameters, ...(parameters.id && { id: 1 }) });

  async function assertRefused(parameters) {
    const { statusCode } = await reader.call('blu-run-api-function', parameters);
    assert.ok([400, 403].includes(statusCode), `${JSON.stringify(parameters)} gave ${statusCode}`);
  }

  test('by any ability, with a key or over stdio', async () => {
    const overStdio = callsOf(await platen.stdioClient({ args: ['--access', 'read'] }));
    await assertHarmless(async () => {
      for (const caller of [reader, overStdio]) {
        for (const { name, parameters } of writing) {
          const { message, hint } = await caller.refuse(403, name, inEarnest(parameters));
          assert.match(`${message} ${hint}`, /Read only/i);
        }
      }
    });
  });

  test('by undoing what another caller did', async () => {
    const { change_id } = await succeed('blu-add-tag', { name: 'Kept' });
    await assertHarmless(() => reader.refuse(403, 'platen-undo-change', { change_id }));
  });

  test('in legacy mode', async () => {
    const server = await platen.serve({ env: { PLATEN_GATEWAY_LEGACY: 'true' } });
    const legacy = await platen.httpClient(server.mcpUrl, { token: readKey });
    const route = { name: 'blu-run-api-function', parameters: { method: 'DELETE', route: '/wp/v2/posts/1' } };
    await assertHarmless(async () => {
      for (const { name, parameters } of [...writing, route]) {
        const { isError } = await legacy.callTool({ name, arguments: inEarnest(parameters) });
        assert.equal(isError, true, name);
      }
    });
  });

  test('from the command line', () =>
    assertHarmless(async () => {
      const { code, stdout, stderr } = await platen.cli(['call', '--access', 'read', 'blu-delete-post', '{"id":1}']);
      assert.notEqual(code, 0);
      assert.match(stdout + stderr, /Read only/i);
    }));

  test('by a method other than GET, or a batch', () =>
    assertHarmless(async () => {
      const requests = [{ method: 'DELETE', path: '/wp/v2/posts/1' }];
      for (const method of ['POST', 'PATCH', 'DELETE', 'PUT', 'delete', ' POST']) {
        await assertRefused({ method, route: '/wp/v2/posts/1', data: { title: 'Changed' } });
      }
      for (const method of ['POST', 'GET']) await assertRefused({ method, route: '/batch/v1', data: { requests } });
    }));

  test('by a parameter that overrides the method or the route, in any spelling', () =>
    assertHarmless(async () => {
      const route = '/wp/v2/posts/1';
      for (const [value, spellings] of [
        [
          'DELETE',
          ['_method', '%5Fmethod', '_%6Dethod', '.method', '%2Emethod', '+_method', '+.method', '_method%00x'],
        ],
        ['/cache/v1/purge', ['rest_route', 'rest.route', 'rest+route', 'rest%20route', 'rest[route', '%20rest_route']],
      ]) {
        for (const spelling of spellings) {
          const data = Object.fromEntries(new URLSearchParams(`${spelling}=${value}`));
          await assertRefused({ method: 'GET', route: `${route}?a=1&${spelling}=${value}` });
          await assertRefused({ method: 'GET', route, data });
          await reader.refuse(400, 'blu-get-post', { id: 1, ...data });
          await reader.refuse(400, 'blu-cpt-search', { post_type: 'post', ...data });
        }
      }
    }));

  test('by a parameter that is hidden in a value or in the path', async () => {
    const before = await contents();
    const hidden = '&_method=DELETE';
    await reader.call('blu-get-post', { id: 1, _fields: `id${hidden}` });
    await reader.call('blu-get-cpt', { post_type: 'post', id: `1?${hidden}` });
    await reader.call('blu-run-api-function', {
      method: 'GET',
      route: '/wp/v2/posts/1',
      data: { [`a${hidden}&b`]: 1 },
    });
    for (const joint of ['', '%3F', '#', ';']) {
      await reader.call('blu-run-api-function', { method: 'GET', route: `/wp/v2/posts/1${joint}${hidden}` });
    }
    assert.deepEqual(await contents(), before);
  });

  for (const route of ['/cache/v1/purge', '/wp/v2/purge', '/wp/v2/posts/1/duplicate']) {
    test(`by ${route}, a plugin's GET route that acts`, () =>
      assertHarmless(async () => {
        for (const spelling of [route, `/wp/v2/posts/../../..${route}`, `/wp/v2/posts/%2e%2e/%2e%2e/%2e%2e${route}`]) {
          await assertRefused({ method: 'GET', route: spelling });
        }
      }));
  }
});

describe('Read only sees no secret', () => {
  const get = (route, data) => ['blu-run-api-function', { method: 'GET', route, data }];
  const edit = { context: 'edit' };

  for (const [name, parameters] of [
    ['blu-get-post', { id: locked.id }],
    ['blu-get-post', { id: locked.id, _fields: '*' }],
    ['blu-get-post', { id: locked.id, _fields: 'password' }],
    ['blu-get-post', { id: locked.id, _fields: 'password', offset: 1 }],
    ['blu-posts-search', { ...edit, _fields: 'id,password' }],
    ['blu-get-cpt', { post_type: 'post', id: locked.id, _fields: '*' }],
    ['blu-users-search', {}],
    ['blu-users-search', { _fields: 'email' }],
    ['blu-get-user', { id: 1, _fields: '*' }],
    ['blu-get-user', { id: 1, _fields: 'email', offset: 1 }],
    ['blu-get-general-settings', {}],
    ['blu-get-general-settings', { _fields: '*' }],
    ['blu-get-general-settings', { _fields: 'mailer_api_key' }],
    ['blu-get-site-info', {}],
    get(`/wp/v2/posts/${locked.id}`, edit),
    get('/wp/v2/posts', { ...edit, _envelope: 1 }),
    get('/wp/v2/posts/1', { ...edit, _embed: 1 }),
    get('/wp/v2/users', edit),
    get('/WP/V2/Users/me/', edit),
    get('/wp/v2/comments', edit),
    get(`/wp/v2/comments/${comment.id}`, { ...edit, _fields: 'author_email,author_ip' }),
    get('/wp/v2/settings'),
    get('/wp/v2/settings', { _envelope: 1 }),
    get('/mailer/v1/config'),
  ]) {
    test(`in ${name} ${JSON.stringify(parameters)}`, async () => {
      const text = JSON.stringify(await reader.call(name, parameters));
      for (const secret of Object.values(secrets)) assert.ok(!text.includes(secret.slice(1)), text.slice(0, 600));
    });
  }

  test('in the slug, link or part of the name of a user whose name is an e-mail address', async () => {
    const email = 'ann.lee@harbour.test';
    const { id } = await create('users', { username: email, email, password: 'trial', roles: ['author'] });
    for (const [name, parameters] of [
      ['blu-get-user', { id }],
      ['blu-get-user', { id, _fields: 'slug,link' }],
      ['blu-get-user', { id, _fields: 'username', offset: email.indexOf('@') }],
      get(`/wp/v2/users/${id}`),
    ]) {
      assert.doesNotMatch(JSON.stringify(await reader.call(name, parameters)), /harbour/);
    }
  });

  test('in the history of changes', async () => {
    const { id } = site.users.subscriber;
    for (const [name, parameters] of [
      ['blu-update-user', { id, email: `moved${secrets.mail}` }],
      ['blu-update-post', { id: locked.id, password: `${secrets.postPassword}-2` }],
      ['blu-update-general-settings', { mailer_api_key: `${secrets.pluginKey}-2` }],
    ]) {
      const { change_id } = await succeed(name, parameters);
      const text = JSON.stringify(await reader.call('platen-list-changes', { id: change_id }));
      for (const secret of Object.values(secrets)) assert.ok(!text.includes(secret), text);
    }
  });

  test("in the list of a user's Application Passwords", () =>
    reader.refuse(403, ...get('/wp/v2/users/1/application-passwords')));

  test('but does see the rest of those items, as Manage sees the secrets', async () => {
    assert.equal((await reader.succeed('blu-get-post', { id: locked.id })).message.title.raw, 'Locked');
    assert.deepEqual((await reader.succeed('blu-get-user', { id: 1 })).message.roles, ['administrator']);
    assert.equal((await reader.succeed('blu-get-general-settings')).message.title, 'Test site');
    assert.equal((await reader.succeed(...get(`/wp/v2/comments/${comment.id}`))).message.author_name, 'Ann');
    assert.equal((await succeed('blu-get-user', { id: 1 })).message.email, `admin${secrets.mail}`);
    assert.equal((await succeed(...get('/mailer/v1/config'))).message.key, secrets.pluginKey);
  });
});

test('gateway.read_routes lets Read only GET a route and what is below it, and nothing more', async () => {
  const { message, hint } = await reader.refuse(403, 'blu-run-api-function', {
    method: 'GET',
    route: '/marina/v1/tides',
  });
  assert.match(`${message} ${hint}`, /read_routes/);

  const env = { PLATEN_GATEWAY_READ_ROUTES: '/marina/v1/tides' };
  const { call } = callsOf(await platen.stdioClient({ args: ['--access', 'read'], env }));
  for (const [method, route, status] of [
    ['GET', '/marina/v1/tides', 200],
    ['GET', '/marina/v1/tides/today', 200],
    ['GET', '/wp/v2/posts', 200],
    ['GET', '/marina/v1/tides-admin', 403],
    ['POST', '/marina/v1/tides', 403],
  ]) {
    assert.equal((await call('blu-run-api-function', { method, route })).statusCode, status, `${method} ${route}`);
  }
});
