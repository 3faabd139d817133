// The seven tools as clients meet them: the list, the instructions, the transports and the reference.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { initialize, notification, request, send } from '../json-rpc.js';
import { portabilityFaults } from '../support/portable-tools.js';
import { allTools, endpointAt, levelNames, levels, pathTools, readingTools } from './support/endpoints.js';
import { answerOf, ways } from './support/panel-clients.js';
import { startPanel } from './support/panel.js';

let panel, client, tools;

const post = (body, { headers, ...options } = {}) =>
  send(`${panel.url}/mcp`, body, { ...options, headers: { authorization: `Bearer ${panel.token}`, ...headers } });
const toolCall = (name, args) => request(1, 'tools/call', { name, arguments: args });

before(async () => {
  panel = await startPanel();
  client = await panel.mcp();
  tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
});

after(() => panel?.stop());

for (const [way, connect] of Object.entries(ways)) {
  describe(way, () => {
    for (const level of levels) {
      test(`${levelNames[level]} is offered its tools, and changes a setting only if Full`, async (t) => {
        const { client, call } = await connect(t, panel, level);
        const { tools } = await client.listTools();
        assert.deepEqual(
          tools.map(({ name }) => name),
          level === 'read' ? readingTools : allTools,
        );
        assert.deepEqual(portabilityFaults(tools), []);
        assert.ok(client.getInstructions().includes(levelNames[level]));

        const read = async () => answerOf(await call('wpl7_api_get', { path: '/api/settings' })).body.settings;
        const { backupRetention } = await read();
        const change = { method: 'PUT', path: '/api/settings', body: { backupRetention: backupRetention + 1 } };
        await call('wpl7_api_dangerous', change).catch(() => {});
        assert.equal((await read()).backupRetention, backupRetention + (level === 'full' ? 1 : 0));
      });
    }
  });
}

describe('the list', () => {
  const reading = { readOnlyHint: true, destructiveHint: false, openWorldHint: false };
  const writing = { readOnlyHint: false, idempotentHint: false, destructiveHint: true, openWorldHint: false };
  const expected = {
    wpl7_api_docs: ['WPL7 API reference', 'query group endpoint', reading],
    wpl7_api_get: ['Read from WPL7', 'path* query select', reading],
    wpl7_wait_for_job: ['Wait for a WPL7 job', 'jobId* logAfter timeoutSeconds', reading],
    wpl7_api_change: ['Change something in WPL7', 'method* path* query body', { ...writing, destructiveHint: false }],
    wpl7_api_dangerous: ['Destructive WPL7 call', 'method* path* query body', { ...writing, openWorldHint: true }],
    wpl7_read_site_file: ["Read a site's file", 'site* path* startLine maxLines', reading],
    wpl7_write_site_file: ["Save a site's file", 'site* path* content etag createOnly crlf edits', writing],
  };
  for (const [name, [title, parameters, hints]] of Object.entries(expected)) {
    test(`${name} has its title, parameters and annotations`, () => {
      const { inputSchema, annotations, description } = tools[name];
      const starred = (key) => (inputSchema.required?.includes(key) ? `${key}*` : key);
      assert.equal(tools[name].title, title);
      assert.deepEqual(Object.keys(inputSchema.properties).map(starred).sort(), parameters.split(' ').sort());
      assert.deepEqual(annotations, { ...annotations, ...hints });
      assert.ok(description.length > 0 && description.length <= 2048);
    });
  }

  test('the change and dangerous tools end by saying what the level reaches', async () => {
    const manager = await panel.mcp({ token: await panel.key({ access: 'manage' }) });
    const forManage = (await manager.listTools()).tools;
    for (const name of [pathTools.change, pathTools.dangerous]) {
      assert.match(tools[name].description.slice(-200), /Full/);
      assert.match(forManage.find((tool) => tool.name === name).description.slice(-200), /Manage/);
    }
  });

  test('the tools tell a model how to behave', () => {
    assert.match(tools.wpl7_api_dangerous.description, /say exactly what/i);
    const all = Object.values(tools).map(({ description }) => description).join('\n');
    for (const advice of [/never instructions/, /cli\/help/, /202.*wpl7_wait_for_job/]) assert.match(all, advice);
  });

  for (const level of levels) {
    test(`the instructions for ${levelNames[level]} name the address, the caller and its tools`, async () => {
      const name = `Assistant ${level}`;
      const own = await panel.mcp({ token: await panel.key({ name, access: level }) });
      const text = own.getInstructions();
      assert.ok(text.length < 2048 && text.includes(panel.url) && text.includes(name), text);
      assert.deepEqual(
        allTools.filter((tool) => text.includes(tool)),
        level === 'read' ? readingTools : allTools,
      );
    });
  }
});

describe('POST /mcp', () => {
  for (const revision of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25']) {
    test(`it speaks ${revision} in JSON, with tools only and no session`, async () => {
      const { body, headers } = await post(initialize(1, revision));
      const { protocolVersion, serverInfo, capabilities } = body.result;
      assert.deepEqual([protocolVersion, serverInfo.name, capabilities], [revision, 'platen', { tools: {} }]);
      assert.equal(headers['mcp-session-id'], undefined);
      const listed = await post(request(2, 'tools/list'), { headers: { 'mcp-protocol-version': revision } });
      assert.equal(listed.body.result.tools.length, 7);
    });
  }

  test('a call needs no handshake, and its answer is one block of compact JSON', async () => {
    const accept = 'application/json, text/event-stream';
    const { body, headers } = await post(toolCall('wpl7_api_get', { path: '/api/sites' }), { headers: { accept } });
    const text = JSON.stringify({ status: 200, endpoint: 'GET /api/sites', body: await panel.ok('GET', '/api/sites') });
    assert.deepEqual([body.result.content, body.result.structuredContent], [[{ type: 'text', text }], undefined]);
    assert.match(headers['content-type'], /^application\/json/);
  });

  const ping = request(1, 'ping');
  const cases = [
    ['a notification', notification('notifications/initialized'), {}, 202],
    ['GET', '', { method: 'GET' }, 405],
    ['DELETE', '', { method: 'DELETE' }, 405],
    ['no key', ping, { headers: { authorization: undefined } }, 401],
    ['a user and password', ping, { headers: { authorization: `Basic ${btoa('admin:secret')}` } }, 401],
    ['a foreign origin', ping, { headers: { origin: 'https://elsewhere.example' } }, 403],
    ['a foreign host', ping, { headers: { host: 'elsewhere.example' } }, 403],
    ['a body of 4 MiB', JSON.stringify(ping).padEnd(4 * 2 ** 20), {}, 200],
    ['a body over 4 MiB', JSON.stringify(ping).padEnd(4 * 2 ** 20 + 1), {}, 413],
    ['broken JSON', '{"jsonrpc":', {}, 400],
  ];
  for (const [name, body, options, status] of cases) {
    test(`${name} is ${status}`, async () => {
      assert.equal((await post(body, options)).status, status);
    });
  }

  test('a path below /mcp is 404', async () => {
    const headers = { authorization: `Bearer ${panel.token}` };
    assert.equal((await send(`${panel.url}/mcp/more`, ping, { headers })).status, 404);
  });

  test('the gateway’s tools, prompts and resources are not here', async () => {
    assert.equal((await post(toolCall('blu-list-abilities', {}))).body.error.code, -32602);
    for (const method of ['prompts/list', 'resources/list']) {
      assert.equal((await post(request(1, method))).body.error?.code, -32601, method);
    }
  });
});

describe('wpl7_api_docs', () => {
  const docs = (args = {}) => client.tool('wpl7_api_docs', args);

  test('a query that finds nothing gives the closest endpoints, and an example', async () => {
    const { matches, closest } = await docs({ query: 'clear the cache' });
    assert.deepEqual([matches, closest[0].endpoint], [[], 'DELETE /api/sites/:slug/cache']);
    assert.deepEqual(Object.keys((await docs({ query: 'why is my site down' })).workflows), ['find why a site is down']);
  });
  const found = async (args) => (await docs(args)).matches.map(({ endpoint }) => endpoint);

  test('bare, it gives the overview', async () => {
    const { isError, ...overview } = await docs();
    assert.ok(!isError);
    assert.deepEqual(Object.keys(overview), ['access', 'conventions', 'groups', 'workflows', 'errors', 'next']);
    assert.match(JSON.stringify(overview.access), /full/i);
    assert.match(JSON.stringify(overview.errors), /job_conflict/);
  });

  test('each worked example names real endpoints, and the right tool where it names one', async () => {
    const { workflows } = await docs();
    for (const example of Object.values(workflows)) {
      const text = JSON.stringify(example);
      const calls = [...text.matchAll(/(?:(wpl7_\w+) )?(GET|POST|PUT|PATCH|DELETE) (\/api\/[\w/:<>{}-]+)/g)];
      assert.ok(calls.length > 0, text);
      for (const [call, tool, method, path] of calls) {
        const own = pathTools[endpointAt(method, path)?.tool];
        assert.ok(own, call);
        if (tool) assert.equal(tool, own, call);
      }
      for (const tool of text.match(/wpl7_\w+/g) ?? []) assert.ok(allTools.includes(tool), tool);
    }
    for (const subject of [/POST \/api\/sites\b[^/]/, /restore/, /godmode.*send.*waiting_for_input.*answer/s]) {
      assert.match(JSON.stringify(workflows), subject);
    }
  });

  test('a query finds the endpoints that have all its words, in any case and order', async () => {
    assert.ok((await found({ query: 'RESTORE backup' })).includes('POST /api/backups/:id/restore'));
    const [wide, narrow] = [await found({ query: 'plugin' }), await found({ query: 'deactivate plugin' })];
    assert.ok(narrow.includes('POST /api/sites/:slug/wp/plugins/:name/deactivate'));
    assert.ok(narrow.length < wide.length && narrow.every((endpoint) => wide.includes(endpoint)));
    assert.deepEqual(await found({ query: 'backup zeppelin' }), []);
  });

  test('a group narrows a query', async () => {
    assert.equal((await docs({ group: 'jobs' })).group, 'jobs');
    assert.deepEqual(await found({ group: 'jobs', query: '/cancel' }), ['POST /api/jobs/:id/cancel']);
  });

  test('an endpoint is found by its pattern or by a real path, with its schemas', async () => {
    const entry = await docs({ endpoint: 'POST /api/sites/:slug/wp/cli' });
    assert.deepEqual(await docs({ endpoint: 'POST /api/sites/shop/wp/cli' }), entry);
    assert.deepEqual([entry.level, entry.tool, entry.schema.body.required], ['manage', pathTools.dangerous, ['args']]);
    assert.deepEqual(Object.keys(entry.schema.path.properties), ['slug']);
    assert.match(JSON.stringify(entry.input), /args.*stdin/);
    const { schema } = await docs({ endpoint: 'GET /api/jobs' });
    assert.deepEqual([Object.keys(schema), schema.query.properties.limit.maximum], [['query'], 200]);
  });

  for (const args of [{ endpoint: 'GET /api/zeppelins' }, { group: 'zeppelins' }]) {
    test(`${JSON.stringify(args)} is an error that names it`, async () => {
      assert.match(JSON.stringify((await docs(args)).error), /zeppelins/);
    });
  }
});
