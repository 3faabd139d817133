// The REST catalog: finding a route, reading its parameters, running it, and the routes that are never run.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { ids, keys, startGateway } from './abilities-support.js';
import { startMock } from './support/proxy.js';

const { site, stored, create, requestsDuring, call, succeed, refuse, refuseInput } = await startGateway({
  plugin: `add_action('rest_api_init', function () {
    $route = fn($namespace, $path, $methods, $callback, $more = []) => register_rest_route($namespace, $path,
      [['methods' => $methods, 'callback' => $callback, 'permission_callback' => '__return_true'] + $more]);
    $echo = fn($request) => [
      'method' => $request->get_method(),
      'query' => (object) $request->get_query_params(),
      'body' => $request->get_body() === '' ? null : json_decode($request->get_body()),
    ];
    $route('marina', '/v10', 'GET', $echo);
    $route('marina/v1', '/echo', 'GET, POST, PUT, PATCH, DELETE', $echo);
    $route('marina/v1', '/twice', 'GET', $echo, ['args' => ['first' => ['type' => 'string']]]);
    $route('marina/v1', '/twice', 'GET', $echo, ['args' => ['second' => ['type' => 'string']]]);
    $route('marina/v1', '/hidden', 'GET', fn() => 'found', ['show_in_index' => false]);
    $route('marina/v1', '/empty', 'POST', fn() => new WP_REST_Response(null, 204));
    $route('marina/v1', '/full', 'GET', fn() => new WP_Error('full', 'No berth.', ['status' => 409]));
    $route('marina/v1', '/page', 'GET', function () { header('Content-Type: text/html'); exit('<h1>Closed</h1>'); });
    $route('jwt-auth/v1', '/token', 'POST', $echo);
    $route('blu', '/mcp', 'GET, POST', $echo);
  });`,
});
const elsewhere = await startMock(() => ({ body: {} }));
after(elsewhere.stop);
const index = (await site.rest('GET', '/')).body;

const list = async (filters) => (await succeed('blu-list-api-functions', filters)).message;
const details = async (route, method) => (await succeed('blu-get-function-details', { route, method })).message;
const run = (method, route, data) => succeed('blu-run-api-function', { method, route, data });
const lines = (rows) => rows.map(({ method, route }) => `${method} ${route}`);

describe('blu-list-api-functions', () => {
  test("its pages hold each route and method once, in the index's order, less those that are left out", async () => {
    const rows = [];
    for (let page = 1, pages = 1; page <= pages; page++) {
      const answer = await succeed('blu-list-api-functions', { page });
      rows.push(...answer.message);
      pages = answer.pages;
    }
    const leftOut = /^(\/|\/batch\/v1|\/blu\/mcp)$|oembed|autosaves|revisions|jwt-auth/;
    const expected = Object.entries(index.routes)
      .filter(([route]) => !leftOut.test(route))
      .flatMap(([route, { methods }]) => [...new Set(methods)].map((method) => `${method} ${route}`));
    assert.deepEqual(lines(rows), expected);
    assert.deepEqual(keys(rows[0]), ['method', 'namespace', 'route']);
  });

  test("a route's namespace is the longest that ends at a segment's boundary", async () => {
    const namespaces = Object.fromEntries((await list({ search: 'marina' })).map((row) => [row.route, row.namespace]));
    assert.deepEqual([namespaces['/marina/v10'], namespaces['/marina/v1/echo']], ['marina', 'marina/v1']);
  });

  for (const [filters, expected] of [
    [{ namespace: 'marina' }, ['GET /marina', 'GET /marina/v10']],
    [{ namespace: '/marina/' }, ['GET /marina', 'GET /marina/v10']],
    [{ namespace: 'wp' }, []],
    [{ namespace: 'marina/v1', methods: ['POST'] }, ['POST /marina/v1/echo', 'POST /marina/v1/empty']],
    [{ search: 'V1/ECHO', methods: ['DELETE', 'GET'] }, ['GET /marina/v1/echo', 'DELETE /marina/v1/echo']],
    [{ search: 'twice', methods: [] }, ['GET /marina/v1/twice']],
    [{ search: 'PATCH' }, []],
    [{ search: 'hidden' }, []],
    [{ search: 'twice', page: 2 }, []],
  ]) {
    test(`${JSON.stringify(filters)} finds ${expected.join(', ') || 'nothing'}`, async () => {
      assert.deepEqual(lines(await list(filters)), expected);
    });
  }

  for (const [culprit, value] of [
    ['namespace', ''],
    ['namespace', 'wp/v2?x'],
    ['namespace', 'n'.repeat(101)],
    ['methods', ['PUT']],
    ['methods', ['GET', 'GET']],
    ['search', ''],
    ['search', 's'.repeat(201)],
    ['colour', 'red'],
  ]) {
    test(`it refuses ${JSON.stringify(value).slice(0, 20)} as ${culprit}`, () =>
      refuseInput('blu-list-api-functions', { [culprit]: value }, culprit));
  }
});

describe('blu-get-function-details', () => {
  test('it gives the endpoint with that method, its methods as a map', async () => {
    const route = '/wp/v2/tags/(?P<id>[\\d]+)';
    const endpoint = index.routes[route].endpoints.find(({ methods }) => methods.includes('PATCH'));
    const { methods, args, ...rest } = await details(route, 'PATCH');
    assert.deepEqual([methods, rest], [{ POST: true, PUT: true, PATCH: true }, { allow_batch: endpoint.allow_batch }]);
    assert.deepEqual([keys(args), args.name.type], [keys(endpoint.args), 'string']);
  });

  test('of two endpoints with the method it gives the first', async () => {
    assert.deepEqual(keys((await details('/marina/v1/twice', 'GET')).args), ['first']);
  });

  test('a route that takes nothing has an empty object as its args', async () => {
    assert.deepEqual(await details('/marina/v1/full', 'GET'), { methods: { GET: true }, args: {} });
  });

  for (const [route, method, message] of [
    ['/wp/v2/none', 'GET', 'Route not found'],
    ['/wp/v2/posts/1', 'GET', 'Route not found'],
    ['/wp/v2/posts', 'DELETE', 'Method not found for this route'],
  ]) {
    test(`${method} ${route} is "${message}"`, async () => {
      assert.equal((await refuse(404, 'blu-get-function-details', { route, method })).message, message);
    });
  }

  test('a route that is registered later is found at once', async (t) => {
    const php = `add_action('rest_api_init', fn() => register_rest_route('late/v1', '/news',
      ['callback' => '__return_true', 'permission_callback' => '__return_true']));`;
    t.after(site.addMuPlugin('late', php));
    assert.deepEqual((await details('/late/v1/news', 'GET')).methods, { GET: true });
  });
});

describe('blu-run-api-function', () => {
  const data = { b: 'new & 潮', deep: { list: [1, 2], on: true }, price: 19.99 };

  for (const method of ['GET', 'DELETE']) {
    test(`for ${method}, data is merged over the route's query`, async () => {
      const { message } = await run(method, '/marina/v1/echo?a=x%20y+z&b=old', data);
      const { a, b, deep, price } = message.query;
      assert.deepEqual([message.method, message.body], [method, null]);
      assert.deepEqual([a, b, deep.list, price], ['x y z', data.b, ['1', '2'], '19.99']);
      assert.match(deep.on, /^(true|1)$/);
    });
  }

  test("a list in data replaces the list in the route's query", async () => {
    const { message } = await run('GET', '/marina/v1/echo?tag[]=1&tag[]=2&tag[]=3&keep[]=4&keep[]=5', { tag: [9] });
    assert.deepEqual([message.query.tag, message.query.keep], [['9'], ['4', '5']]);
  });

  for (const method of ['POST', 'PATCH']) {
    test(`for ${method}, data is the body and the route's query is kept`, async () => {
      const body = { ...data, none: null, object: {}, array: [] };
      const { message } = await run(method, '/marina/v1/echo?a=1', body);
      assert.deepEqual([message.method, message.query.a, message.body], [method, '1', body]);
    });
  }

  test('it creates, changes and deletes what no ability covers', async () => {
    const created = await run('POST', '/wp/v2/comments', { post: 1, content: 'Ahoy' });
    const route = `comments/${created.message.id}`;
    assert.deepEqual([created.statusCode, (await stored(route)).content.raw], [201, 'Ahoy']);
    await run('PATCH', `/wp/v2/${route}`, { content: 'Avast' });
    assert.equal((await stored(route)).content.raw, 'Avast');
    await run('DELETE', `/wp/v2/${route}`, { force: true });
    assert.equal((await stored(route)).data.status, 404);
  });

  test("its answer is WordPress's reply less _links, with a list's totals", async () => {
    const { _links, ...post } = (await site.rest('GET', '/wp/v2/posts/1')).body;
    assert.ok(_links);
    assert.deepEqual((await run('GET', '/wp/v2/posts/1')).message, post);
    const { message, total, page, pages } = await run('GET', '/wp/v2/posts', { include: [1] });
    assert.deepEqual([message, total, page, pages], [[post], 1, 1, 1]);
  });

  test('it runs routes that the catalog does not list', async () => {
    assert.equal((await run('GET', '/marina/v1/hidden')).message, 'found');
    assert.deepEqual((await run('GET', '/wp/v2/posts/1/revisions')).message, []);
  });

  test('it runs a batch', async () => {
    const requests = ['Port', 'Starboard'].map((name) => ({ method: 'POST', path: '/wp/v2/tags', body: { name } }));
    const { statusCode, message } = await run('POST', '/batch/v1', { requests });
    assert.deepEqual([statusCode, ids(message.responses.map((reply) => reply.body))], [207, ids(await stored('tags'))]);
  });

  test('a reply without a body is a success', async () => {
    assert.equal((await run('POST', '/marina/v1/empty')).statusCode, 204);
  });

  test("a route's error keeps its status and its object", async () => {
    const { message } = await refuse(409, 'blu-run-api-function', { method: 'GET', route: '/marina/v1/full' });
    assert.deepEqual(message, { code: 'full', message: 'No berth.', data: { status: 409 } });
    const unknown = await refuse(404, 'blu-run-api-function', { method: 'GET', route: '/marina/v1/none' });
    assert.equal(unknown.message.code, 'rest_no_route');
    assert.match(unknown.hint, /blu-list-api-functions/);
  });

  test('a reply that is not JSON is 502, with the cause', async () => {
    const { message } = await refuse(502, 'blu-run-api-function', { method: 'GET', route: '/marina/v1/page' });
    assert.match(message, /JSON|HTML|web page/);
  });

  for (const [parameters, culprit] of [
    [{ method: 'GET' }, 'route'],
    [{ route: '/wp/v2/posts' }, 'method'],
    [{ route: '/wp/v2/posts', method: 'TRACE' }, 'method'],
    [{ route: '/wp/v2/posts', method: 'GET', data: 5 }, 'data'],
    [{ route: '/wp/v2/posts', method: 'POST', title: 'Beside data' }, 'title'],
  ]) {
    test(`it refuses ${JSON.stringify(parameters)}`, () => refuseInput('blu-run-api-function', parameters, culprit));
  }
});

describe('routes that are never run', () => {
  /** Expects a refusal that WordPress hears nothing of. */
  async function refuseUnsent(status, parameters, name = 'blu-run-api-function') {
    let answer;
    await succeed('blu-posts-search');
    const requests = await requestsDuring(async () => (answer = await refuse(status, name, parameters)));
    assert.deepEqual([requests, elsewhere.requests], [[], []]);
    return answer;
  }
  const batch = (request, route = '/batch/v1') => ({ method: 'POST', route, data: { requests: [request] } });

  for (const route of ['/blu/mcp', '/blu/mcp/', '/blu/mcp/x', '/BLU/Mcp', '/blu/%6dcp', '/blu%2Fmcp', '/blu/mcp?a=1']) {
    test(`${route} is the gateway itself, alone or in a batch`, async () => {
      for (const parameters of [{ method: 'POST', route }, batch({ method: 'POST', path: route })]) {
        const { message } = await refuseUnsent(400, parameters);
        assert.equal(message, 'Refusing to dispatch to the MCP transport route from within an ability.');
      }
    });
  }

  for (const route of [
    '/../wp-login.php',
    '/wp/v2/../../../wp-login.php',
    '/%2e%2e/wp-login.php',
    '/wp/v2/..%2f..%2f..%2fwp-login.php',
    '/..\\wp-login.php',
    '/wp/v2/posts\r\nX-HTTP-Method-Override: DELETE',
    '/wp/v2/posts%00',
  ]) {
    test(`${JSON.stringify(route)} leaves the REST root`, () => refuseUnsent(400, { method: 'GET', route }));
  }

  test('the address of another server leaves the REST root', () =>
    refuseUnsent(400, { method: 'GET', route: `${elsewhere.url}/wp-json/wp/v2/posts` }));

  for (const name of [
    '_method',
    '.method',
    ' _method',
    '[method',
    '_method[]',
    '_method\0',
    'rest_route',
    'rest.route',
    'rest route',
    'rest[route',
  ]) {
    test(`the parameter ${JSON.stringify(name)} is refused in a route, data, a batch and any ability`, async () => {
      const value = name.includes('method') ? 'DELETE' : '/wp/v2/users';
      const route = `/wp/v2/posts/1?${encodeURIComponent(name)}=${value}`;
      await refuseUnsent(400, { method: 'GET', route });
      await refuseUnsent(400, { method: 'GET', route: '/wp/v2/posts/1', data: { [name]: value } });
      await refuseUnsent(400, batch({ method: 'POST', path: route }));
      await refuseUnsent(400, { id: 1, [name]: value }, 'blu-get-post');
      await refuseUnsent(400, { id: 1, title: 'Kept', [name]: value }, 'blu-update-post');
    });
  }

  for (const route of [
    '/wp/v2/users/me/application-passwords',
    '/wp/v2/users/2/application-passwords/',
    '/WP/V2/Users/1/Application-Passwords',
    '/wp/v2/users/1/application%2Dpasswords?name=x',
  ]) {
    test(`POST ${route} does not create an Application Password, alone or in a batch`, async () => {
      await refuseUnsent(403, { method: 'POST', route, data: { name: 'Spare' } });
      await refuseUnsent(403, batch({ method: 'POST', path: route, body: { name: 'Spare' } }));
      await refuseUnsent(403, batch({ path: route, body: { name: 'Spare' } }, '/Batch/V1/'));
    });
  }

  test('a batch is checked when its requests are in the query', async () => {
    const route = '/batch/v1?requests[0][path]=/wp/v2/users/1/application-passwords&requests[0][body][name]=Spare';
    const requests = await requestsDuring(async () => {
      assert.equal((await call('blu-run-api-function', { method: 'POST', route })).status, 'error');
    });
    assert.deepEqual(requests, []);
  });

  test('a native ability outside the allow-list is not run through its route', async () => {
    const route = '/wp-abilities/v1/abilities/core/get-user-info/run';
    const requests = await requestsDuring(async () => {
      for (const spelling of [route, route.replace('wp-abilities', 'WP-Abilities'), `${route}/`]) {
        const { statusCode } = await call('blu-run-api-function', { method: 'GET', route: spelling });
        assert.ok([403, 404].includes(statusCode), `${spelling} gave ${statusCode}`);
      }
    });
    assert.deepEqual(
      requests.filter(({ uri }) => uri.includes('get-user-info')),
      [],
    );
  });

  test('the same words are harmless as values', async () => {
    const { id } = await create('posts', { title: 'On _method=DELETE and rest_route at /blu/mcp', status: 'publish' });
    const { message } = await run('GET', '/wp/v2/posts', { search: '_method=DELETE rest_route /blu/mcp' });
    assert.deepEqual(ids(message), [id]);
  });
});
