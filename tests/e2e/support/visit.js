// A visitor to sites that have names, which needs no DNS.
import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';

/**
 * As `fetch`, but always connects to 127.0.0.1, sends the address's host as `Host` unless `init.headers` has one,
 * and follows no redirect.
 *
 * @param {string | URL} address
 * @param {RequestInit & {localAddress?: string}} [init] `localAddress` is the loopback address to come from.
 * @returns {Promise<Response>}
 */
export async function visit(address, init = {}) {
  const { host, port, pathname, search } = new URL(address);
  // A Request writes out any kind of body, and gives it its content type.
  const prepared = new Request(address, init);
  const body = prepared.body ? Buffer.from(await prepared.arrayBuffer()) : undefined;
  const outgoing = request({
    host: init.connectTo ?? '127.0.0.1',
    port,
    method: prepared.method,
    path: pathname + search,
    headers: { host, ...Object.fromEntries(prepared.headers) },
    localAddress: init.localAddress,
    signal: init.signal,
    agent: false,
  });
  const [incoming] = await once(outgoing.end(body), 'response');
  const bytes = await buffer(incoming);
  const headers = Object.entries(incoming.headersDistinct).flatMap(([name, values]) => values.map((v) => [name, v]));
  return new Response(bytes.length ? bytes : null, { status: incoming.statusCode, headers });
}
