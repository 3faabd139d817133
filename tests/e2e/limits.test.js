// Each limit: what is within it works, what is past it is refused by name, and the next call works.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { after, before, describe, test } from 'node:test';

import { abilityCall, hold, initialize, messagesIn, openSession, request, send } from './json-rpc.js';
import { newPlaten } from './support/platen.js';
import { startProxy } from './support/proxy.js';
import { basicAuth, startWordPress } from './support/wordpress.js';

const megabyte = 1024 * 1024;
const ping = request(1, 'ping');
const pings = (count) => Array(count).fill(ping);
const pingOfSize = (bytes) => JSON.stringify(ping).padEnd(bytes);
const pingOfDepth = (depth) =>
  `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}}`;

let site, proxy, platen, authorization;

async function serve(env) {
  const server = await platen.serve({ env });
  return { server, session: await openSession(server.mcpUrl, authorization) };
}

async function openSocket(server) {
  const socket = connect(new URL(server.url).port, '127.0.0.1');
  await once(socket, 'connect');
  return socket;
}

const postHead = (more) =>
  `POST /wp-json/blu/mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: ${authorization}\r\n${more}\r\n\r\n`;

/** Sends bytes without ending the connection, and gives all that comes back until the server closes it. */
async function rawReply(server, bytes) {
  const socket = await openSocket(server);
  socket.write(bytes);
  return text(socket);
}

before(async () => {
  site = await startWordPress();
  proxy = await startProxy(site.url, undefined, { rewrite: true });
  platen = newPlaten();
  await platen.connect(site, { url: proxy.url });
  await platen.connect(site, { name: 'other' });
  authorization = `Bearer ${await platen.createKey({ sites: ['main'] })}`;
});

after(async () => {
  await proxy?.stop();
  await platen?.stop();
  await site?.stop();
});

describe('the size and shape of a request', () => {
  const env = { PLATEN_LIMITS_REQUEST_MEGABYTES: '1' };
  let server, session;
  before(async () => ({ server, session } = await serve(env)));

  const limits = [
    ['size', pingOfSize(megabyte), pingOfSize(megabyte + 1), 413, /1 MB.*limits\.request_megabytes/],
    ['nesting', pingOfDepth(128), pingOfDepth(129), 400, /128/],
    ['nesting, by far', pingOfDepth(3), pingOfDepth(400_000), 400, /128/],
    ['batch length', JSON.stringify(pings(100)), JSON.stringify(pings(101)), 400, /100/],
  ];
  for (const [name, within, past, status, words] of limits) {
    test(`HTTP refuses what passes the limit on ${name}`, async () => {
      const refused = await session.send(past);
      assert.equal(refused.status, status);
      assert.match(refused.body.error.message, words);
      assert.deepEqual([(await session.send(within)).body].flat().at(-1).result, {});
    });

    test(`stdio refuses what passes the limit on ${name}`, async () => {
      const [refused, served] = messagesIn(
        (await platen.cli(['stdio'], { input: `${past}\n${within}\n`, env })).stdout,
      );
      assert.match(refused.error.message, words);
      assert.deepEqual([served].flat().at(-1).result, {});
    });
  }

  test('a body that is announced as too large is refused before it is sent', async () => {
    const reply = await rawReply(server, postHead('Content-Length: 99999999999\r\nExpect: 100-continue'));
    assert.match(reply, /^HTTP\/1.1 413 /);
  });

  test('a body in chunks has the same limit', async () => {
    const headers = { 'transfer-encoding': 'chunked' };
    assert.equal((await session.send(pingOfSize(megabyte + 1), { headers })).status, 413);
    assert.equal((await session.send(pingOfSize(megabyte), { headers })).status, 200);
  });

  test('headers may hold 16 KB', async () => {
    const refused = await session.send(ping, { headers: { cookie: 'a'.repeat(17_000) } });
    assert.equal(refused.status, 431);
    assert.match(refused.body.error.message, /16 KB/);
    assert.equal((await session.send(ping, { headers: { cookie: 'a'.repeat(15_500) } })).status, 200);
  });

  test('many small headers count together', async () => {
    const many = Array.from({ length: 400 }, (_, index) => `X-${index}: ${'a'.repeat(100)}`).join('\r\n');
    assert.match(await rawReply(server, postHead(`Connection: close\r\n${many}`)), /^HTTP\/1.1 431 /);
  });

  test('bytes that are not HTTP are 400', async () => {
    assert.match(await rawReply(server, '\x16\x03\x01 hello\r\n\r\n'), /^HTTP\/1.1 400 /);
    assert.equal((await session.send(ping)).status, 200);
  });
});

test('a message of too many values is refused before it is parsed', async () => {
  const { session } = await serve();
  const pingOf = (count) => request(1, 'ping', { a: Array(count).fill(0) });
  const refused = await session.send(pingOf(2_000_000));
  assert.equal(refused.status, 413);
  assert.match(refused.body.error.message, /2,000,000 JSON values/);
  assert.deepEqual((await session.send(pingOf(1_999_990))).body.result, {});
});

describe('slow clients', { concurrency: true }, () => {
  let server, session;
  before(async () => ({ server, session } = await serve({ PLATEN_LIMITS_REQUEST_SECONDS: '1' })));

  const unfinished = {
    headers: () => 'POST /wp-json/blu/mcp HTTP/1.1\r\nHost: local',
    body: () => `${postHead('Content-Length: 100')}{`,
  };
  for (const [part, bytes] of Object.entries(unfinished)) {
    test(`a request that stalls in its ${part} is 408`, async () => {
      assert.match(await rawReply(server, bytes()), /^HTTP\/1.1 408 .*(1 s|limits\.request_seconds)/s);
      assert.equal((await session.send(ping)).status, 200);
    });
  }

  test('a trickle of bytes does not keep a request alive', async (t) => {
    const socket = await openSocket(server);
    socket.write(postHead('Content-Length: 100000'));
    const trickle = setInterval(() => socket.writable && socket.write(' '), 100);
    t.after(() => clearInterval(trickle));
    assert.match(await text(socket), /^HTTP\/1.1 408 /);
  });

  test('an idle connection is closed without a word', async () => {
    assert.equal(await rawReply(server, ''), '');
  });

  test('the time that a site takes does not count', async () => {
    const held = hold(proxy, 'search=held');
    const pending = session.send(abilityCall(1, 'blu-posts-search', { search: 'held' }));
    await held.arrived;
    await rawReply(server, '');
    held.release();
    assert.equal((await pending).body.result.structuredContent.statusCode, 200);
  });
});

test('a connection past the limit is 503, until another closes', async () => {
  const server = await platen.serve({ env: { PLATEN_LIMITS_CONNECTIONS: '3' } });
  const health = () => send(`${server.url}/api/health`, undefined, { method: 'GET' });
  const open = [await openSocket(server), await openSocket(server), await openSocket(server)];
  for (const socket of open) {
    socket.write('GET /api/health HTTP/1.1\r\nHost: localhost\r\n\r\n');
    assert.match(String(await once(socket, 'data')), /^HTTP\/1.1 200 /);
  }
  const refused = await health();
  assert.deepEqual([refused.status, refused.headers['retry-after']], [503, '1']);
  assert.match(refused.body.error.message, /limits\.connections/);
  await Promise.all(open.map((socket) => once(socket.end(), 'close')));
  let status;
  do ({ status } = await health());
  while (status === 503);
  assert.equal(status, 200);
});

describe('requests per minute', () => {
  const env = { PLATEN_LIMITS_REQUESTS_PER_MINUTE: '10' };

  test('the request past the limit is 429, for that credential alone', async () => {
    const { server, session } = await serve(env);
    for (const message of pings(9)) assert.equal((await session.send(message)).status, 200);
    const { status, headers, body } = await session.send(ping);
    assert.equal(status, 429);
    assert.ok(headers['retry-after'] > 0);
    assert.match(body.message, /10 requests.*limits\.requests_per_minute/);
    const another = await openSession(server.mcpUrl, `Bearer ${await platen.createKey()}`);
    assert.equal((await another.send(ping)).status, 200);
  });

  test('each message of a batch counts', async () => {
    assert.equal((await (await serve(env)).session.send(pings(9))).status, 200);
    assert.equal((await (await serve(env)).session.send(pings(10))).status, 429);
  });
});

describe('failed sign-ins', () => {
  const env = { PLATEN_LIMITS_FAILED_SIGN_INS_PER_MINUTE: '3' };
  const signIn = (server, credential) =>
    send(`${server.url}/sites/main/mcp`, initialize(), { headers: { authorization: credential } });
  const wrong = {
    passwords: (number) => basicAuth({ login: 'admin', password: String(number).repeat(24) }),
    keys: (number) => `${authorization}${number}`,
  };

  for (const [kind, credential] of Object.entries(wrong)) {
    test(`past the limit wrong ${kind} are 429 and do not reach the site, and right ones still pass`, async () => {
      const server = await platen.serve({ env });
      const editor = basicAuth(site.users.editor);
      assert.equal((await signIn(server, editor)).status, 200);
      for (const number of [1, 2, 3]) assert.equal((await signIn(server, credential(number))).status, 401);
      const seen = proxy.requests.length;
      const refused = await signIn(server, credential(4));
      assert.deepEqual([refused.status, proxy.requests.length], [429, seen]);
      for (const right of [editor, authorization]) assert.equal((await signIn(server, right)).status, 200);
      assert.match(refused.body.message, /limits\.failed_sign_ins_per_minute/);
    });
  }

  test('right passwords are not counted', async () => {
    const server = await platen.serve({ env });
    for (const user of Object.values(site.users)) assert.equal((await signIn(server, basicAuth(user))).status, 200);
  });

  test('a client that starts with many requests at once is let in', async () => {
    const server = await platen.serve({ env });
    const replies = await Promise.all(pings(10).map(() => signIn(server, basicAuth(site.users.author))));
    assert.deepEqual(
      replies.map(({ status }) => status),
      Array(10).fill(200),
    );
  });
});

test('a call past the limit for one site is 503, and other sites still answer', async () => {
  const client = await platen.stdioClient({ env: { PLATEN_LIMITS_CALLS_PER_SITE: '2' } });
  const search = (slug, words) => client.ability('blu-posts-search', { search: words }, { site: slug });
  const held = hold(proxy, 'search=held', 2);
  const pending = [search('main', 'held'), search('main', 'held')];
  await held.arrived;
  const refused = await search('main', 'third');
  assert.equal(refused.statusCode, 503);
  assert.match(`${refused.message} ${refused.hint}`, /limits\.calls_per_site/);
  assert.equal((await search('other', 'third')).statusCode, 200);
  held.release();
  for (const { statusCode } of await Promise.all(pending)) assert.equal(statusCode, 200);
  assert.equal((await search('main', 'third')).statusCode, 200);
});
