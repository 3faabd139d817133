// JSON-RPC as it is on the wire, for what an SDK client would hide or refuse to send.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

export const toolNames = ['blu-list-abilities', 'blu-get-ability-schema', 'blu-call-ability'];

export const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
export const notification = (method, params) => ({ jsonrpc: '2.0', method, params });

export const initialize = (id = 1, protocolVersion = '2025-11-25') =>
  request(id, 'initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'tests', version: '1' } });

export const abilityCall = (id, name, parameters) =>
  request(id, 'tools/call', { name: 'blu-call-ability', arguments: { ability_name: name, parameters } });

/**
 * One HTTP request on a connection of its own. A body that is no string is sent as JSON.
 *
 * @returns {Promise<{status: number, headers: object, text: string, body: any}>} `body` is the parsed text, if any.
 */
export async function send(url, body, { method = 'POST', headers = {}, signal } = {}) {
  const given = Object.entries({ 'content-type': 'application/json', ...headers });
  const outgoing = http.request(url, {
    method,
    headers: Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    agent: false,
    signal,
  });
  const [incoming] = await once(outgoing.end(typeof body === 'string' ? body : JSON.stringify(body)), 'response');
  const answer = await text(incoming);
  return { status: incoming.statusCode, headers: incoming.headers, text: answer, body: answer && JSON.parse(answer) };
}

/** Opens a session. Its `send` adds the credential and the session's id. */
export async function openSession(url, authorization) {
  const reply = await send(url, initialize(), { headers: { authorization } });
  assert.equal(reply.status, 200, reply.text);
  const id = reply.headers['mcp-session-id'];
  const own = { authorization, 'mcp-session-id': id };
  return {
    id,
    send: (body, { headers, ...options } = {}) => send(url, body, { ...options, headers: { ...own, ...headers } }),
  };
}

/** Starts `platen stdio` for a dialogue in lines. */
export function openStdio(platen, options) {
  const server = platen.spawn(['stdio'], options);
  return Object.assign(server, {
    write: (message) => server.child.stdin.write(`${JSON.stringify(message)}\n`),
    answerTo: async (id) => JSON.parse((await server.waitFor(new RegExp(`^(.*"id":${id},.*)\n`, 'm')))[1]),
    end: () => (server.child.stdin.end(), server.exited),
  });
}

/** The messages in a stdio server's output, which must be whole lines of JSON. */
export function messagesIn(stdout) {
  assert.match(stdout, /(^|\n)$/);
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Makes a proxy hold the requests whose address has `marker`. `arrived` settles once it holds `count`. */
export function hold(proxy, marker, count = 1) {
  const arrival = Promise.withResolvers();
  const gate = Promise.withResolvers();
  proxy.handler = async ({ url }) => {
    if (!url.includes(marker)) return;
    if (--count === 0) arrival.resolve();
    await gate.promise;
  };
  return { arrived: arrival.promise, release: gate.resolve };
}
