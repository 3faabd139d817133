// MCP's stateless revision, 2026-07-28.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

import { abilityCall, hold, messagesIn, request, send, toolNames } from './json-rpc.js';
import { binary, newPlaten } from './support/platen.js';
import { startProxy } from './support/proxy.js';
import { startWordPress } from './support/wordpress.js';

const revision = '2026-07-28';
const revisions = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', revision];
const versionKey = 'io.modelcontextprotocol/protocolVersion';
const capabilitiesKey = 'io.modelcontextprotocol/clientCapabilities';
const getPost = abilityCall(1, 'blu-get-post', { id: 1 });

let site, proxy, platen, server, authorization;

const withMeta = (message, meta) => ({
  ...message,
  params: { ...message.params, _meta: { [versionKey]: revision, [capabilitiesKey]: {}, ...meta } },
});

/** Sends a message with the `_meta` and headers that the revision asks for, unless they are overridden. */
function post(message, { meta, headers, signal, url = server.mcpUrl } = {}) {
  const required = {
    authorization,
    'mcp-protocol-version': revision,
    'mcp-method': message.method,
    'mcp-name': message.params?.name ?? message.params?.uri,
  };
  return send(url, withMeta(message, meta), { headers: { ...required, ...headers }, signal });
}

before(async () => {
  site = await startWordPress();
  proxy = await startProxy(site.url, undefined, { rewrite: true });
  platen = newPlaten();
  await platen.connect(site, { url: proxy.url });
  server = await platen.serve();
  authorization = `Bearer ${await platen.createKey({ access: 'manage' })}`;
});

after(async () => {
  await proxy?.stop();
  await platen?.stop();
  await site?.stop();
});

describe('the official client', () => {
  const transports = {
    HTTP: () =>
      new StreamableHTTPClientTransport(new URL(server.mcpUrl), { requestInit: { headers: { authorization } } }),
    stdio: () => new StdioClientTransport({ command: binary, args: ['stdio'], env: platen.env }),
  };
  for (const [name, transport] of Object.entries(transports)) {
    for (const mode of ['auto', { pin: revision }]) {
      test(`it creates a post over ${name} when it ${mode.pin ? 'demands' : 'negotiates'} the revision`, async (t) => {
        const client = new Client({ name: 'tests', version: '1' }, { versionNegotiation: { mode } });
        t.after(() => client.close());
        await client.connect(transport());
        assert.equal(client.getNegotiatedProtocolVersion(), revision);
        assert.deepEqual(
          (await client.listTools()).tools.map((tool) => tool.name),
          toolNames,
        );
        const result = await client.callTool(abilityCall(1, 'blu-add-post', { title: name, content: 'x' }).params);
        const { body } = await site.rest('GET', `/wp/v2/posts/${result.structuredContent.message.id}`);
        assert.equal(body.title.rendered, name);
      });
    }
  }
});

describe('results', () => {
  test('server/discover names all five revisions and the capabilities', async () => {
    const { result } = (await post(request(1, 'server/discover'))).body;
    assert.deepEqual(result.supportedVersions.toSorted(), revisions);
    assert.deepEqual(result.capabilities, { tools: {}, resources: {}, prompts: {} });
  });

  for (const method of ['server/discover', 'tools/list', 'prompts/list', 'resources/list']) {
    test(`${method} is complete, names the server and says how it may be cached`, async () => {
      const { result } = (await post(request(1, method))).body;
      assert.deepEqual([result.resultType, result.cacheScope], ['complete', 'private']);
      assert.ok(Number.isInteger(result.ttlMs) && result.ttlMs >= 0);
      assert.equal(result._meta['io.modelcontextprotocol/serverInfo'].name, 'platen');
    });
  }

  test('a call needs no session, opens none, and is not to be cached', async () => {
    const stored = await platen.sql('SELECT count(*) FROM sessions');
    const { body, headers } = await post(getPost, { headers: { 'mcp-session-id': 'left-over' } });
    assert.equal(body.result.structuredContent.message.id, 1);
    assert.deepEqual([body.result.resultType, body.result.ttlMs], ['complete', undefined]);
    assert.equal(headers['mcp-session-id'], undefined);
    assert.equal(await platen.sql('SELECT count(*) FROM sessions'), stored);
  });

  test('a name in base64 matches the body', async () => {
    const { status } = await post(getPost, { headers: { 'mcp-name': `=?base64?${btoa('blu-call-ability')}?=` } });
    assert.equal(status, 200);
  });
});

describe('refusals', () => {
  const cases = [
    ['no version in _meta', getPost, { meta: { [versionKey]: undefined } }, 400, -32602],
    ['no capabilities in _meta', getPost, { meta: { [capabilitiesKey]: undefined } }, 400, -32602],
    ['no version header', getPost, { headers: { 'mcp-protocol-version': undefined } }, 400, -32020],
    ['another version header', getPost, { headers: { 'mcp-protocol-version': '2025-11-25' } }, 400, -32020],
    ['no method header', getPost, { headers: { 'mcp-method': undefined } }, 400, -32020],
    ['another method header', getPost, { headers: { 'mcp-method': 'tools/list' } }, 400, -32020],
    ['a method header in capitals', getPost, { headers: { 'mcp-method': 'TOOLS/CALL' } }, 400, -32020],
    ['no name header', getPost, { headers: { 'mcp-name': undefined } }, 400, -32020],
    ['another name header', getPost, { headers: { 'mcp-name': toolNames[0] } }, 400, -32020],
    ['a name header in broken base64', getPost, { headers: { 'mcp-name': '=?base64?!!?=' } }, 400, -32020],
    ['another prompt’s name', request(1, 'prompts/get', { name: 'a' }), { headers: { 'mcp-name': 'b' } }, 400, -32020],
    ['another URI', request(1, 'resources/read', { uri: 'urn:a' }), { headers: { 'mcp-name': 'urn:b' } }, 400, -32020],
    ['an unknown tool', request(1, 'tools/call', { name: 'hammer' }), {}, 200, -32602],
    ...['tools/sharpen', 'ping', 'initialize', 'logging/setLevel'].map((m) => [m, request(1, m), {}, 404, -32601]),
  ];
  for (const [name, message, options, status, code] of cases) {
    test(`${name} is HTTP ${status} with ${code}`, async () => {
      const reply = await post(message, options);
      assert.deepEqual([reply.status, reply.body.id, reply.body.error?.code], [status, 1, code]);
    });
  }

  test('an unknown revision is told the supported ones', async () => {
    const requested = '2099-01-01';
    const { status, body } = await post(getPost, {
      meta: { [versionKey]: requested },
      headers: { 'mcp-protocol-version': requested },
    });
    assert.deepEqual([status, body.error.code, body.error.data.requested], [400, -32022, requested]);
    assert.deepEqual(body.error.data.supported.toSorted(), revisions);
  });

  test('a request still needs a credential', async () => {
    assert.equal((await post(getPost, { headers: { authorization: undefined } })).status, 401);
  });

  test('over stdio the same rules hold, without headers', async () => {
    const messages = [
      withMeta(request(1, 'server/discover')),
      withMeta(request(2, 'ping')),
      withMeta(request(3, 'prompts/list'), { [versionKey]: '2099-01-01' }),
      withMeta(request(4, 'prompts/list'), { [capabilitiesKey]: undefined }),
    ];
    const { stdout } = await platen.cli(['stdio'], { input: messages.map((one) => JSON.stringify(one)).join('\n') });
    assert.deepEqual(
      messagesIn(stdout).map(({ result, error }) => result?.resultType ?? error.code),
      ['complete', -32601, -32022, -32602],
    );
  });
});

describe('closed connections', () => {
  test('a client that hangs up cancels its write', async (t) => {
    const { id } = (await site.rest('POST', '/wp/v2/posts', { title: 'Kept' })).body;
    const held = hold(proxy, `/posts/${id}`);
    t.after(held.release);
    const hangUp = new AbortController();
    const pending = post(abilityCall(1, 'blu-update-post', { id, title: 'Lost' }), { signal: hangUp.signal });
    await held.arrived;
    hangUp.abort();
    await assert.rejects(pending, { name: 'AbortError' });
    held.release();
    // Writes to one post take turns, so the first has ended once this one has.
    await post(abilityCall(2, 'blu-update-post', { id, excerpt: 'Later' }));
    const { body } = await site.rest('GET', `/wp/v2/posts/${id}?context=edit`);
    assert.deepEqual([body.title.raw, body.excerpt.raw], ['Kept', 'Later']);
  });

  test('a server that is told to stop finishes the write under way', async () => {
    const { id } = (await site.rest('POST', '/wp/v2/posts', { title: 'Old' })).body;
    const stopping = await platen.serve();
    const held = hold(proxy, `/posts/${id}`);
    const pending = post(abilityCall(1, 'blu-update-post', { id, title: 'New' }), { url: stopping.mcpUrl });
    await held.arrived;
    const stopped = stopping.stop();
    while (await send(stopping.url, '').catch(() => false));
    held.release();
    const { body, text } = await pending;
    assert.equal(body.result?.structuredContent.statusCode, 200, text);
    assert.equal((await site.rest('GET', `/wp/v2/posts/${id}`)).body.title.rendered, 'New');
    assert.equal((await stopped).code, 0);
  });
});
