// MCP over standard input and output.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { abilityCall, hold, initialize, messagesIn, notification, openStdio, request, toolNames } from './json-rpc.js';
import { newPlaten } from './support/platen.js';
import { startProxy } from './support/proxy.js';
import { startWordPress } from './support/wordpress.js';

const ping = (id) => JSON.stringify(request(id, 'ping'));
const pong = (id) => ({ jsonrpc: '2.0', id, result: {} });
const lines = (...messages) => messages.map((message) => `${JSON.stringify(message)}\n`).join('');
const heldSearch = (id) => abilityCall(id, 'blu-posts-search', { search: 'held' });

let site, proxy, platen;

/** What the server answers to this input, once it has ended by itself. */
async function answersTo(input, server = platen) {
  const { code, stdout, stderr } = await server.cli(['stdio'], { input });
  assert.equal(code, 0, stderr);
  return messagesIn(stdout);
}

before(async () => {
  site = await startWordPress();
  proxy = await startProxy(site.url, undefined, { rewrite: true });
  platen = newPlaten();
  await platen.connect(site, { url: proxy.url });
});

after(async () => {
  await proxy?.stop();
  await platen?.stop();
  await site?.stop();
});

test('the official client finds an ability, reads its schema and creates a post', async () => {
  const client = await platen.stdioClient();
  const found = await client.callTool({ name: 'blu-list-abilities', arguments: { name_prefix: 'blu/add-post' } });
  const [{ name }] = found.structuredContent.message;
  const described = await client.callTool({ name: 'blu-get-ability-schema', arguments: { ability_name: name } });
  assert.ok(described.structuredContent.message.input_schema.properties.title);
  const title = 'Marées 潮 🌊';
  const { message } = await client.ability(name, { title, content: 'One line\nand another' });
  assert.equal((await site.rest('GET', `/wp/v2/posts/${message.id}?context=edit`)).body.title.raw, title);
});

for (const revision of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25']) {
  test(`it speaks ${revision}, and prints only its answers`, async () => {
    const input = lines(initialize(1, revision), notification('notifications/initialized'), request(2, 'tools/list'));
    const [hello, list, ...more] = await answersTo(input);
    assert.equal(hello.result.protocolVersion, revision);
    assert.deepEqual(
      list.result.tools.map(({ name }) => name),
      toolNames,
    );
    assert.deepEqual(more, []);
  });
}

const framings = {
  'CRLF line ends': `${ping(1)}\r\n${ping(2)}\r\n`,
  'a byte order mark': `\uFEFF${ping(1)}\n${ping(2)}\n`,
  'blank lines': `\n \t\r\n${ping(1)}\n\n${ping(2)}\n\n`,
  'a last line without its end': `${ping(1)}\n${ping(2)}`,
};
for (const [name, input] of Object.entries(framings)) {
  test(`it reads input with ${name}`, async () => {
    assert.deepEqual(await answersTo(input), [pong(1), pong(2)]);
  });
}

const faults = [
  ['text that is not JSON', 'hello', -32700],
  ['bytes that are not UTF-8', Buffer.from([0x22, 0xff, 0xfe, 0x22]), -32700],
  ['a NUL byte', '\0', -32700],
  ['an empty batch', '[]', -32600],
  ['JSON-RPC 1.0', '{"jsonrpc":"1.0","id":1,"method":"ping"}', -32600],
];
for (const [name, line, code] of faults) {
  test(`${name} gets ${code}, and the next line is served`, async () => {
    const [error, next] = await answersTo(Buffer.concat([Buffer.from(line), Buffer.from(`\n${ping(2)}\n`)]));
    assert.deepEqual([error.id, error.error.code, next], [null, code, pong(2)]);
  });
}

test('a batch is answered on one line', async () => {
  const input = lines([request(1, 'ping'), notification('ping'), request(2, 'ping')], [notification('ping')]);
  assert.deepEqual(await answersTo(input), [[pong(1), pong(2)]]);
});

test('without input it prints nothing and ends', async () => {
  assert.deepEqual(await answersTo(''), []);
});

test('calls that are under way at the end of input are all answered, each on a whole line', async () => {
  const ids = Array.from({ length: 20 }, (_, index) => index);
  const answers = await answersTo(lines(...ids.map((id) => abilityCall(id, 'blu-get-post', { id: 1 }))));
  assert.deepEqual(new Set(answers.map(({ id }) => id)), new Set(ids));
  for (const { result } of answers) assert.equal(result.structuredContent.message.id, 1);
});

test('it starts and lists its tools without asking the site', async () => {
  const seen = proxy.requests.length;
  assert.equal((await answersTo(lines(initialize(), request(2, 'tools/list')))).length, 2);
  assert.deepEqual(proxy.requests.slice(seen), []);
});

test('with no site connected it starts, and a call says how to connect one', async (t) => {
  const empty = newPlaten();
  t.after(() => empty.stop());
  const [, { result }] = await answersTo(lines(initialize(), abilityCall(2, 'blu-get-post', { id: 1 })), empty);
  assert.equal(result.isError, true);
  assert.match(result.content[0].text, /platen site connect/);
});

test('a start that fails says why on standard error alone', async () => {
  const { code, stdout, stderr } = await platen.cli(['stdio', '--site', 'mian']);
  assert.deepEqual([code, stdout], [1, '']);
  assert.match(stderr, /mian/);
});

test('a slow call delays no other', async () => {
  const held = hold(proxy, 'search=held');
  const server = openStdio(platen);
  server.write(heldSearch(101));
  await held.arrived;
  server.write(abilityCall(102, 'blu-get-post', { id: 1 }));
  assert.equal((await server.answerTo(102)).result.structuredContent.statusCode, 200);
  held.release();
  assert.equal((await server.answerTo(101)).result.structuredContent.statusCode, 200);
});

test('a cancelled call is never answered, and does not keep the server from ending', async (t) => {
  const held = hold(proxy, 'search=held');
  t.after(held.release);
  const server = openStdio(platen);
  server.write(heldSearch(101));
  await held.arrived;
  server.write(notification('notifications/cancelled', { requestId: 101 }));
  server.write(request(102, 'ping'));
  const { code, stdout } = await server.end();
  assert.deepEqual([code, messagesIn(stdout)], [0, [pong(102)]]);
});

test('a write is finished although the client has stopped reading', async () => {
  const server = openStdio(platen);
  server.child.stdout.destroy();
  server.write(initialize());
  server.write(abilityCall(2, 'blu-add-tag', { name: 'Orphan' }));
  assert.equal((await server.end()).signal, null);
  assert.equal((await site.rest('GET', '/wp/v2/tags?search=Orphan')).body.length, 1);
});
