// MCP over Streamable HTTP, in the revisions that have a handshake and sessions.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { abilityCall, hold, initialize, notification, openSession, request, send, toolNames } from './json-rpc.js';
import { newPlaten } from './support/platen.js';
import { startProxy } from './support/proxy.js';
import { basicAuth, startWordPress } from './support/wordpress.js';

const ping = request(7, 'ping');
const failure = (id, code, message) => ({ jsonrpc: '2.0', id, error: { code, message } });
const deadSession = failure(7, -32005, 'Session not found: Invalid or expired session');

let site, proxy, platen, server, authorization, session;

const newCredential = async () => `Bearer ${await platen.createKey({ access: 'manage' })}`;
const titled = async (title) => (await site.rest('GET', `/wp/v2/posts?status=any&search=${title}`)).body;

before(async () => {
  site = await startWordPress();
  proxy = await startProxy(site.url, undefined, { rewrite: true });
  platen = newPlaten({ env: { PLATEN_SERVER_ORIGINS: 'https://app.localhost' } });
  await platen.connect(site, { url: proxy.url });
  server = await platen.serve();
  authorization = await newCredential();
  session = await openSession(server.mcpUrl, authorization);
});

after(async () => {
  await proxy?.stop();
  await platen?.stop();
  await site?.stop();
});

describe('the endpoint', () => {
  test('the official client finds an ability, reads its schema and creates a post', async () => {
    const client = await platen.httpClient(server.mcpUrl, { authorization });
    const found = await client.callTool({ name: 'blu-list-abilities', arguments: { name_prefix: 'blu/add-post' } });
    const [{ name }] = found.structuredContent.message;
    const described = await client.callTool({ name: 'blu-get-ability-schema', arguments: { ability_name: name } });
    assert.ok(described.structuredContent.message.input_schema.properties.title);
    const { message } = await client.ability(name, { title: 'Tide tables', content: 'High water at six.' });
    assert.equal((await site.rest('GET', `/wp/v2/posts/${message.id}?context=edit`)).body.title.raw, 'Tide tables');
  });

  for (const accept of [undefined, 'text/html', 'text/event-stream', 'application/json, text/event-stream']) {
    test(`it answers in JSON when Accept is ${accept ?? 'absent'}`, async () => {
      const { status, headers, body } = await session.send(ping, { headers: { accept } });
      assert.equal(status, 200);
      assert.match(headers['content-type'], /^application\/json/);
      assert.deepEqual(body, { jsonrpc: '2.0', id: 7, result: {} });
    });
  }

  test('GET is 405 without a body', async () => {
    const { status, text } = await session.send(undefined, { method: 'GET' });
    assert.deepEqual([status, text], [405, '']);
  });

  test('a site has an address of its own, and an unknown site has none', async () => {
    const own = await openSession(`${server.url}/sites/main/mcp`, authorization);
    const { body } = await own.send(abilityCall(1, 'blu-get-post', { id: 1 }));
    assert.equal(body.result.structuredContent.message.id, 1);
    const unknown = await send(`${server.url}/sites/other/mcp`, initialize(), { headers: { authorization } });
    assert.equal(unknown.status, 404);
    assert.match(unknown.body.message, /other/);
  });

  test('the health check needs no credential, and another path names the right one', async () => {
    assert.equal((await send(`${server.url}/api/health`, undefined, { method: 'GET' })).status, 200);
    const lost = await send(`${server.url}/sse`, initialize());
    assert.equal(lost.status, 404);
    assert.match(lost.text, /\/wp-json\/blu\/mcp/);
  });
});

describe('initialize', () => {
  const revisions = [
    ...['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'].map((known) => [known, known]),
    ...['2026-07-28', '1999-01-01', 5, null].map((other) => [other, '2025-11-25']),
  ];
  for (const [asked, agreed] of revisions) {
    test(`asked for ${asked}, it agrees on ${agreed} and then serves it`, async () => {
      const { body, headers } = await send(server.mcpUrl, initialize(1, asked), { headers: { authorization } });
      assert.equal(body.result.protocolVersion, agreed);
      const listed = await session.send(request(2, 'tools/list'), {
        headers: { 'mcp-session-id': headers['mcp-session-id'], 'mcp-protocol-version': agreed },
      });
      assert.deepEqual(
        listed.body.result.tools.map(({ name }) => name),
        toolNames,
      );
    });
  }

  test('it describes the server and issues a version 4 UUID', async () => {
    const { body, headers } = await send(server.mcpUrl, initialize(), { headers: { authorization } });
    const { instructions, ...rest } = body.result;
    const [version] = /\d+\.\d+\.\d+\S*/.exec((await platen.cli(['--version'])).stdout);
    assert.deepEqual(rest, {
      protocolVersion: '2025-11-25',
      serverInfo: { name: 'platen', version },
      capabilities: { tools: {}, resources: {}, prompts: {} },
    });
    assert.match(instructions, /^.{1,2048}$/s);
    assert.match(headers['mcp-session-id'], /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  });

  test('sent within a session, it opens no other', async () => {
    const { status, headers } = await session.send(initialize());
    assert.deepEqual([status, headers['mcp-session-id']], [200, undefined]);
  });
});

describe('messages', () => {
  for (const id of [0, -1, 2 ** 53 - 1, '', '7', 'é "quoted"\n']) {
    test(`the id ${JSON.stringify(id)} is echoed unchanged`, async () => {
      assert.deepEqual((await session.send(request(id, 'ping'))).body, { jsonrpc: '2.0', id, result: {} });
    });
  }

  test('an id too large for a double keeps its digits', async () => {
    const { text } = await session.send('{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}');
    assert.match(text, /"id":9007199254740993[,}]/);
  });

  test('tools/list/all is tools/list, and the other lists are empty', async () => {
    const result = async (method) => (await session.send(request(1, method))).body.result;
    assert.deepEqual(await result('tools/list/all'), await result('tools/list'));
    assert.deepEqual(await result('prompts/list'), { prompts: [] });
    assert.deepEqual(await result('resources/list'), { resources: [] });
  });

  const unanswered = {
    'notifications/initialized': notification('notifications/initialized'),
    'an unknown notification': notification('notifications/unheard-of'),
    'a request whose id is null': request(null, 'ping'),
    'a result from the client': { jsonrpc: '2.0', id: 1, result: {} },
    'an error from the client': failure(1, -1, 'No'),
    'a batch of notifications': [notification('notifications/initialized'), notification('ping')],
  };
  for (const [name, message] of Object.entries(unanswered)) {
    test(`${name} is 202 without a body`, async () => {
      const { status, text } = await session.send(message);
      assert.deepEqual([status, text], [202, '']);
    });
  }

  test('a tool call without an id runs nothing', async () => {
    for (const id of [undefined, null]) {
      const { status } = await session.send(abilityCall(id, 'blu-add-post', { title: 'Unasked', content: 'x' }));
      assert.equal(status, 202);
    }
    assert.deepEqual(await titled('Unasked'), []);
  });

  const notJson = failure(null, -32700, 'Parse error: Invalid JSON in request body');
  const wrongVersion = failure(null, -32600, 'Invalid Request: jsonrpc version must be "2.0"');
  const noMethod = failure(null, -32600, 'Invalid Request: Message must have either method or result/error field');
  const badArguments = failure(1, -32602, 'Invalid params: arguments must be an object');
  const call = (params) => request(1, 'tools/call', params);
  const errors = [
    ['a body that is not JSON', '{"jsonrpc":', 400, notJson],
    ['an empty body', '', 400, notJson],
    ['two messages in one body', JSON.stringify(ping).repeat(2), 400, notJson],
    ['JSON-RPC 1.0', { ...ping, jsonrpc: '1.0' }, 400, wrongVersion],
    ['a message without jsonrpc', { id: 1, method: 'ping' }, 400, wrongVersion],
    ['a message without method, result or error', { jsonrpc: '2.0', id: 1 }, 400, noMethod],
    ['an unknown method', request(1, 'tools/sharpen'), 200, failure(1, -32601, 'Method not found: tools/sharpen')],
    ['a call without a name', call({}), 200, failure(1, -32602, 'Missing required parameter: tool name')],
    ['a call without params', call(), 200, failure(1, -32602, 'Missing required parameter: tool name')],
    ['arguments in a list', call({ name: toolNames[0], arguments: ['a'] }), 200, badArguments],
    ['arguments as a number', call({ name: toolNames[0], arguments: 5 }), 200, badArguments],
    ['an unknown tool', call({ name: 'hammer' }), 200, failure(1, -32602, 'Tool not found: hammer')],
    ['an ability as a tool', call({ name: 'blu-get-post' }), 200, failure(1, -32602, 'Tool not found: blu-get-post')],
    ['an unknown prompt', request(1, 'prompts/get', { name: 'ode' }), 200, failure(1, -32602, 'Prompt not found: ode')],
    [
      'an unknown resource',
      request(1, 'resources/read', { uri: 'urn:none' }),
      200,
      failure(1, -32002, 'Resource not found: urn:none'),
    ],
  ];
  for (const [name, message, status, expected] of errors) {
    test(`${name} is HTTP ${status} with ${expected.error.code}`, async () => {
      const reply = await session.send(message);
      assert.deepEqual([reply.status, reply.body], [status, expected]);
    });
  }

  for (const message of ['5', 'null', '"ping"', '[]', JSON.stringify({ ...ping, id: {} })]) {
    test(`${message} is an invalid request`, async () => {
      const { status, body } = await session.send(message);
      assert.deepEqual([status, body.id, body.error.code], [400, null, -32600]);
    });
  }

  test('an unsupported version header is 400 and lists the supported ones', async () => {
    const { status, body } = await session.send(ping, { headers: { 'mcp-protocol-version': '1999-01-01' } });
    assert.deepEqual([status, body.error.code], [400, -32600]);
    assert.match(
      body.error.message,
      /^Bad Request: Unsupported protocol version: 1999-01-01 \(supported versions: .*2025-11-25.*\)$/,
    );
  });

  test('a store that fails is 503 with the cause, and the next request works', async () => {
    await platen.sql('ALTER TABLE sessions RENAME TO mislaid');
    const { status, body } = await session
      .send(ping)
      .finally(() => platen.sql('ALTER TABLE mislaid RENAME TO sessions'));
    assert.deepEqual([status, body.id, body.error.code], [503, 7, -32603]);
    assert.match(body.error.message, /cannot use its store/);
    assert.equal((await session.send(ping)).status, 200);
  });
});

describe('sessions', () => {
  const age = (id, seconds) => platen.sql(`UPDATE sessions SET used_at = used_at - ${seconds}000 WHERE id = '${id}'`);

  test('POST and DELETE without the header are 400', async () => {
    const message = 'Invalid Request: Missing Mcp-Session-Id header';
    const posted = await send(server.mcpUrl, ping, { headers: { authorization } });
    assert.deepEqual([posted.status, posted.body], [400, failure(7, -32600, message)]);
    const deleted = await send(server.mcpUrl, undefined, { method: 'DELETE', headers: { authorization } });
    assert.deepEqual([deleted.status, deleted.body], [400, failure(null, -32600, message)]);
  });

  test('an unknown session is 404', async () => {
    const { status, body } = await session.send(ping, { headers: { 'mcp-session-id': crypto.randomUUID() } });
    assert.deepEqual([status, body], [404, deadSession]);
  });

  test('a session id is no credential', async () => {
    assert.equal((await session.send(ping, { headers: { authorization: undefined } })).status, 401);
  });

  test('nobody else can use or end a session', async () => {
    const editors = await openSession(server.mcpUrl, basicAuth(site.users.editor));
    for (const [owned, stranger] of [
      [session, await newCredential()],
      [session, basicAuth(site.users.administrator)],
      [editors, basicAuth(site.users.author)],
    ]) {
      const headers = { authorization: stranger };
      const { status, body } = await owned.send(ping, { headers });
      assert.deepEqual([status, body], [404, deadSession]);
      assert.equal((await owned.send(undefined, { method: 'DELETE', headers })).status, 200);
      assert.equal((await owned.send(ping)).status, 200);
    }
  });

  test('DELETE ends a session, and may be repeated', async () => {
    const ending = await openSession(server.mcpUrl, authorization);
    for (const round of [1, 2]) {
      const { status, text } = await ending.send(undefined, { method: 'DELETE' });
      assert.deepEqual([round, status, text], [round, 200, '']);
    }
    assert.deepEqual((await ending.send(ping)).body, deadSession);
  });

  test('the 33rd session of a user evicts the one idle longest, and no other', async () => {
    const credential = await newCredential();
    const opened = [];
    while (opened.length < 32) opened.push(await openSession(server.mcpUrl, credential));
    await opened[0].send(ping);
    opened.push(await openSession(server.mcpUrl, credential));
    const statuses = await Promise.all([...opened, session].map(async (one) => (await one.send(ping)).status));
    assert.deepEqual(statuses, Array(34).fill(200).with(1, 404));
  });

  test('a session expires after a day without use, and use starts the day anew', async () => {
    const idle = await openSession(server.mcpUrl, authorization);
    for (const round of [1, 2]) {
      await age(idle.id, 86_000);
      assert.equal((await idle.send(ping)).status, 200, `round ${round}`);
    }
    await age(idle.id, 86_401);
    const { status, body } = await idle.send(ping);
    assert.deepEqual([status, body], [404, deadSession]);
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`a session outlives a restart by ${signal}`, async () => {
      const first = await platen.serve();
      const lasting = await openSession(first.mcpUrl, authorization);
      await first.stop(signal);
      const second = await platen.serve({ port: new URL(first.url).port });
      assert.equal((await lasting.send(ping)).status, 200);
      assert.equal((await second.stop()).code, 0);
    });
  }
});

describe('batches', () => {
  const outline = (body) => body.map(({ id, error }) => [id, error?.code]);

  test('each request gets one response, in order, whatever errors the batch holds', async () => {
    const batch = [
      request('a', 'ping'),
      notification('ping'),
      5,
      request('b', 'nothing'),
      [ping],
      request('c', 'ping'),
    ];
    const { status, body } = await session.send(batch);
    assert.equal(status, 200);
    assert.deepEqual(outline(body), [
      ['a', undefined],
      [null, -32600],
      ['b', -32601],
      [null, -32600],
      ['c', undefined],
    ]);
  });

  test('a later call sees what an earlier one wrote', async () => {
    const { body } = await session.send([
      abilityCall(1, 'blu-add-tag', { name: 'Neap' }),
      abilityCall(2, 'blu-list-tags', { search: 'Neap' }),
    ]);
    const [stored] = (await site.rest('GET', '/wp/v2/tags?search=Neap')).body;
    assert.equal(body[1].result.structuredContent.message[0].id, stored.id);
  });

  test('an initialize does not serve its neighbours', async () => {
    const { status, body, headers } = await send(server.mcpUrl, [initialize(), ping], { headers: { authorization } });
    assert.equal(status, 200);
    assert.deepEqual(outline(body), [
      [1, undefined],
      [7, -32600],
    ]);
    assert.ok(headers['mcp-session-id']);
  });

  test('a dead session is an error in each response', async () => {
    const { status, body } = await session.send([ping, ping], { headers: { 'mcp-session-id': 'gone' } });
    assert.deepEqual([status, body], [200, [deadSession, deadSession]]);
  });
});

describe('cancellation', () => {
  const search = (id) => abilityCall(id, 'blu-posts-search', { search: 'held' });
  const cancel = (requestId) => notification('notifications/cancelled', { requestId });

  test('a cancelled call ends without an answer while the site is still silent', async (t) => {
    const held = hold(proxy, 'search=held');
    t.after(held.release);
    const pending = session.send(search(41));
    await held.arrived;
    assert.equal((await session.send(cancel(41))).status, 202);
    assert.equal((await pending).text, '');
    assert.equal((await session.send(ping)).status, 200);
  });

  test('a write that is cancelled before it is sent changes nothing', async (t) => {
    const { body: post } = await site.rest('POST', '/wp/v2/posts', { title: 'Kept' });
    const held = hold(proxy, `/posts/${post.id}`);
    t.after(held.release);
    const pending = session.send(abilityCall(42, 'blu-update-post', { id: post.id, title: 'Lost' }));
    await held.arrived;
    await session.send(cancel(42));
    held.release();
    assert.equal((await pending).text, '');
    assert.equal((await site.rest('GET', `/wp/v2/posts/${post.id}`)).body.title.rendered, 'Kept');
  });

  test('another session, another user or another id cancels nothing', async () => {
    const held = hold(proxy, 'search=held');
    const pending = session.send(search(43));
    await held.arrived;
    await (await openSession(server.mcpUrl, authorization)).send(cancel(43));
    await session.send(cancel(43), { headers: { authorization: await newCredential() } });
    await session.send(cancel('43'));
    held.release();
    assert.equal((await pending).body.result.structuredContent.statusCode, 200);
  });

  test('a call under way is answered before the server stops', async () => {
    const stopping = await platen.serve();
    const held = hold(proxy, 'search=held');
    const pending = (await openSession(stopping.mcpUrl, authorization)).send(search(44));
    await held.arrived;
    const stopped = stopping.stop();
    while (await send(stopping.url, '').catch(() => false));
    held.release();
    assert.equal((await pending).body.result.structuredContent.statusCode, 200);
    assert.equal((await stopped).code, 0);
  });
});

describe('Origin and Host', () => {
  const cases = [
    [{ origin: 'http://localhost:6274' }, 200],
    [{ origin: 'http://127.0.0.1:3000' }, 200],
    [{ origin: 'https://app.localhost' }, 200],
    [{ origin: 'http://app.localhost' }, 403],
    [{ origin: 'https://app.localhost:8443' }, 403],
    [{ origin: 'https://other.localhost' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:7780' }, 200],
    [{ host: 'LOCALHOST' }, 200],
    [{ host: 'main.localhost' }, 200],
    [{ host: 'user@localhost' }, 403],
  ];
  for (const [headers, status] of cases) {
    test(`${JSON.stringify(headers)} is ${status === 200 ? 'served' : 'refused, with the setting to change'}`, async () => {
      const reply = await session.send(ping, { headers });
      assert.equal(reply.status, status);
      if (status === 403) assert.match(reply.body.message, headers.host ? /server\.hosts/ : /server\.origins/);
    });
  }
});
